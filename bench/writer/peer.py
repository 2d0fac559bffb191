"""One peer's own Neo4j writer, run in that peer's environment as `python -I peer.py NAME`.

A line on standard input asks it to get ready for a write, and the next to go. It answers with its time.
Connecting, making indexes and building the peer's input objects are not timed.
"""

import asyncio
import gc
import importlib
import json
import os
import runpy
import sys
import time
import uuid
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

import neo4j

documents = runpy.run_path(str(Path(__file__).with_name("workload.py")))["documents"]


@lru_cache(1)
def made(*load):
    return list(documents(*load))


def login():
    return os.environ["NEO4J_URI"], (os.environ["NEO4J_USERNAME"], os.environ["NEO4J_PASSWORD"])


async def in_batches(size, lanes, *steps):
    """Each lane takes a stretch of the batches, so that those in flight seldom share a node."""

    async def lane(upsert, batches):
        for batch in batches:
            await upsert(batch)

    for count, (upsert, rows) in zip(lanes, steps, strict=True):
        batches = [rows[start : start + size] for start in range(0, len(rows), size)]
        shares = (batches[len(batches) * n // count : len(batches) * (n + 1) // count] for n in range(count))
        await asyncio.gather(*(lane(upsert, share) for share in shares))


@asynccontextmanager
async def pypi_redstring(nodes, facts, size, lanes):
    from redstring.graph.adapters.neo4j import Neo4jGraphStore

    import redstring

    tenant = uuid.UUID(int=1)
    seen = {"observed_at": datetime(2026, 1, 1, tzinfo=UTC), "extraction_method": "manual", "confidence": 1}
    entities = [
        redstring.Entity(
            id=node["id"],
            tenant_id=tenant,
            name=node["name"],
            normalized_name=node["name"].lower(),
            entity_type=node["type"],
            properties={"aliases": node["aliases"]},
            provenance=redstring.Provenance(source_id=node["document_id"], **seen),
        )
        for node in nodes
    ]
    edges = [
        redstring.Relationship(
            id=uuid.uuid5(tenant, a + b),
            tenant_id=tenant,
            source_entity_id=a,
            target_entity_id=b,
            relationship_type=fact["predicate"],
            properties={key: value for key, value in fact.items() if key != "predicate"},
            confidence=1,
        )
        for a, b, fact in facts
    ]
    uri, auth = login()
    async with Neo4jGraphStore.connect(uri, auth=auth, database="neo4j") as store:
        await store.ensure_schema()
        yield lambda: in_batches(
            size, lanes, (store.upsert_entities, entities), (store.upsert_relationships, edges)
        )


@asynccontextmanager
async def graphrag(nodes, facts, size, lanes):
    from neo4j_graphrag.components.kg_writer import Neo4jWriter
    from neo4j_graphrag.components.types import Neo4jGraph

    records = []
    for node in nodes:
        vectors = {"embedding": node.pop("embedding")} if "embedding" in node else {}
        records.append(
            {"id": node["id"], "label": "Entity", "properties": node, "embedding_properties": vectors}
        )
    graph = Neo4jGraph(
        nodes=records,
        relationships=[
            {"start_node_id": a, "end_node_id": b, "type": "RELATES", "properties": fact}
            for a, b, fact in facts
        ],
    )
    uri, auth = login()
    with neo4j.GraphDatabase.driver(uri, auth=auth, notifications_min_severity="OFF") as driver:
        writer = Neo4jWriter(driver, neo4j_database="neo4j", batch_size=size)
        await writer.run(Neo4jGraph())  # makes its index
        yield lambda: writer.run(graph)


@asynccontextmanager
async def lightrag(nodes, facts, size, lanes):
    from lightrag.kg.neo4j_impl import Neo4JStorage
    from lightrag.kg.shared_storage import initialize_share_data

    initialize_share_data()
    rows = [(node["id"], {"entity_id" if key == "id" else key: node[key] for key in node}) for node in nodes]
    store = Neo4JStorage("graph", {}, None)
    await store.initialize()
    try:
        yield lambda: in_batches(
            size, lanes, (store.upsert_nodes_batch, rows), (store.upsert_edges_batch, facts)
        )
    finally:
        await store.finalize()


async def write(writer, answer, server, load, ids, size, lanes):
    os.environ.update(server)
    nodes = []
    facts = []
    for document_id, (_, its_nodes, its_facts) in zip(ids, made(*load), strict=True):
        nodes += [node | {"document_id": document_id} for node in its_nodes]
        facts += its_facts
    async with writer(nodes, facts, size, lanes) as persist:
        uri, auth = login()
        with neo4j.GraphDatabase.driver(uri, auth=auth) as driver:
            driver.execute_query("CALL db.awaitIndexes()")
        gc.freeze()
        answer("ready")
        sys.stdin.readline()
        start = time.perf_counter()
        cpu = time.process_time()
        await persist()
        answer([time.perf_counter() - start, time.process_time() - cpu])
        gc.unfreeze()


async def main():
    writer, module = {
        "redstring": (pypi_redstring, "redstring.graph.adapters.neo4j"),
        "neo4j-graphrag": (graphrag, "neo4j_graphrag.components.kg_writer"),
        "lightrag": (lightrag, "lightrag.kg.neo4j_impl"),
    }[sys.argv[1]]
    answers = sys.stdout
    sys.stdout = sys.stderr
    importlib.import_module(module)  # while the server starts
    for line in sys.stdin:
        await write(
            writer, lambda said: print(json.dumps(said), file=answers, flush=True), **json.loads(line)
        )


if __name__ == "__main__":
    asyncio.run(main())
