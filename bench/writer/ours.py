"""Timed writes with our own writer. Each starts from an empty store; making the records is not timed."""

import atexit
import gc
import tempfile
import time
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import neo4j
import numpy as np

from redstring.graph import DocumentGraph, Graph
from redstring.records import Document, Entity, Triple
from redstring.store import open_store

from .workload import documents

PER_DOCUMENT = 100  # entities


@lru_cache(1)
def _driver(server):
    driver = neo4j.GraphDatabase.driver(server.uri, auth=(server.user, server.password))
    atexit.register(driver.close)
    return driver


def ask(server, cypher):
    with _driver(server).session(database="neo4j", notifications_min_severity="OFF") as session:
        return session.run(cypher).values()


def empty(server):
    """Delete the data of the benchmark's own server. Indexes stay, and with them the query plans."""
    ask(server, "MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS OF 5000 ROWS")
    ask(server, "MATCH (n) WHERE NOT n:Redstring CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 5000 ROWS")


@asynccontextmanager
async def empty_store(server, batch_size=500):
    """Neo4j if there is a server, else the embedded store."""
    if server is None:
        with tempfile.TemporaryDirectory() as folder:
            async with open_store(Path(folder, "graph.db"), batch_size=batch_size) as store:
                yield store
    else:
        empty(server)
        login = {"user": server.user, "password": server.password, "database": "neo4j"}
        async with open_store(server.uri, **login, batch_size=batch_size) as store:
            await store.query("CALL db.awaitIndexes()")
            yield store


@lru_cache(1)
def make_graph(entities, per_document=PER_DOCUMENT, vectors=False, *, with_facts=True):
    parts = []
    for source, nodes, facts in documents(entities, per_document, vectors):
        document = Document("", source)
        records = []
        for node in nodes:
            embedding = np.array(node["embedding"], np.float32) if vectors else None
            aliases = tuple(node["aliases"])
            records.append(Entity(node["id"], document.id, node["name"], node["type"], aliases, embedding))
        triples = [Triple(a, f["predicate"], b, *list(f.values())[1:]) for a, b, f in facts if with_facts]
        parts.append(DocumentGraph(document, entities=records, triples=triples))
    return Graph(parts)


async def write_graph(store, graph):
    await store.write_graph(Graph([replace(part) for part in graph.parts]))  # without what they have cached


async def write_plural(store, graph):
    await store.persist(store.upsert_entities, (e for part in graph.parts for e in part.entities))
    await store.persist(store.upsert_triples, (t for part in graph.parts for t in part.triples))


async def write_singular(store, graph):
    for part in graph.parts:
        for entity in part.entities:
            await store.upsert_entity(entity)
        for triple in part.triples:
            await store.upsert_triple(triple)


async def clocked(job):
    """The seconds that a job took, and the CPU seconds that this process spent."""
    gc.freeze()  # or collecting the benchmark's own objects would be timed
    start = time.perf_counter()
    cpu = time.process_time()
    try:
        await job
        return time.perf_counter() - start, time.process_time() - cpu
    finally:
        gc.unfreeze()


async def timed(write, store, graph):
    """The seconds that a write took, once the store is seen to hold the whole graph."""
    seconds, _ = await clocked(write(store, graph))
    for name, pattern in (("entities", "(:Entity)"), ("triples", "()-[:RELATES]->()")):
        count = (await store.query(f"MATCH {pattern} RETURN count(*)")).values[0, 0]
        assert count == sum(len(getattr(part, name)) for part in graph.parts), f"{count} {name} were stored"
    return seconds
