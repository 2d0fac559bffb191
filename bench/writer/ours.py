"""Timed writes with our own writer. Each starts from an empty store; making the records is not timed."""

import gc
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

import neo4j
import numpy as np

from redstring.graph import DocumentGraph, Graph
from redstring.records import Document, Entity, Triple
from redstring.store import open_store

from .workload import documents

DIMENSIONS = 384
PER_DOCUMENT = 100  # entities


def ask(server, cypher):
    driver = neo4j.GraphDatabase.driver(server.uri, auth=(server.user, server.password))
    with driver, driver.session(database="neo4j", notifications_min_severity="OFF") as session:
        return session.run(cypher).values()


def empty(server):
    """Delete the data of the benchmark's own server. Indexes stay, and with them the query plans."""
    ask(server, "MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS OF 5000 ROWS")
    ask(server, "MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 5000 ROWS")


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


def make_graph(entities, per_document=PER_DOCUMENT, *, vectors=False, with_facts=True):
    parts, rng = [], np.random.default_rng(0)
    for source, nodes, facts in documents(entities, per_document):
        document = Document("", source)
        embeddings = rng.random((len(nodes), DIMENSIONS), np.float32) if vectors else [None] * len(nodes)
        records = [
            Entity(node["id"], document.id, node["name"], node["type"], tuple(node["aliases"]), embedding)
            for node, embedding in zip(nodes, embeddings, strict=True)
        ]
        triples = [Triple(a, f["predicate"], b, *list(f.values())[1:]) for a, b, f in facts if with_facts]
        parts.append(DocumentGraph(document, entities=records, triples=triples))
    return Graph(parts)


async def write_graph(store, graph):
    await store.write_graph(graph)


async def write_plural(store, graph):
    await store.persist(store.upsert_entities, (e for part in graph.parts for e in part.entities))
    await store.persist(store.upsert_triples, (t for part in graph.parts for t in part.triples))


async def write_singular(store, graph):
    for part in graph.parts:
        for entity in part.entities:
            await store.upsert_entity(entity)
        for triple in part.triples:
            await store.upsert_triple(triple)


async def timed(write, store, graph):
    """The seconds that a write took, once the store is seen to hold the whole graph."""
    gc.collect()
    start = time.perf_counter()
    await write(store, graph)
    seconds = time.perf_counter() - start
    for name, pattern in (("entities", "(:Entity)"), ("triples", "()-[:RELATES]->()")):
        count = (await store.query(f"MATCH {pattern} RETURN count(*)")).values[0, 0]
        assert count == sum(len(getattr(part, name)) for part in graph.parts), f"{count} {name} were stored"
    return seconds
