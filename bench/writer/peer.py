"""One peer's own Neo4j writer, run in that peer's environment as `python -I peer.py NAME`.

Each line on standard input asks for one write of the workload, and is answered with the seconds it took.
Connecting, making indexes and building the peer's input objects are not timed.
"""

import asyncio
import json
import os
import runpy
import sys
import time
import uuid
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

import neo4j

documents = runpy.run_path(str(Path(__file__).with_name("workload.py")))["documents"]
URI, AUTH = os.environ["NEO4J_URI"], (os.environ["NEO4J_USERNAME"], os.environ["NEO4J_PASSWORD"])


async def in_batches(size, *steps):
    for upsert, rows in steps:
        for start in range(0, len(rows), size):
            await upsert(rows[start : start + size])


@asynccontextmanager
async def pypi_redstring(nodes, facts, size):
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
    async with Neo4jGraphStore.connect(URI, auth=AUTH, database="neo4j") as store:
        await store.ensure_schema()
        yield lambda: in_batches(size, (store.upsert_entities, entities), (store.upsert_relationships, edges))


@asynccontextmanager
async def graphrag(nodes, facts, size):
    from neo4j_graphrag.components.kg_writer import Neo4jWriter
    from neo4j_graphrag.components.types import Neo4jGraph

    graph = Neo4jGraph(
        nodes=[{"id": node["id"], "label": "Entity", "properties": node} for node in nodes],
        relationships=[
            {"start_node_id": a, "end_node_id": b, "type": "RELATES", "properties": fact}
            for a, b, fact in facts
        ],
    )
    with neo4j.GraphDatabase.driver(URI, auth=AUTH, notifications_min_severity="OFF") as driver:
        writer = Neo4jWriter(driver, neo4j_database="neo4j", batch_size=size)
        await writer.run(Neo4jGraph())  # makes its index
        yield lambda: writer.run(graph)


@asynccontextmanager
async def lightrag(nodes, facts, size):
    from lightrag.kg.neo4j_impl import Neo4JStorage
    from lightrag.kg.shared_storage import initialize_share_data

    initialize_share_data()
    rows = [(node["id"], {"entity_id" if key == "id" else key: node[key] for key in node}) for node in nodes]
    store = Neo4JStorage("graph", {}, None)
    await store.initialize()
    try:
        yield lambda: in_batches(size, (store.upsert_nodes_batch, rows), (store.upsert_edges_batch, facts))
    finally:
        await store.finalize()


async def write(writer, entities, per_document, batch_size):
    nodes, facts = [], []
    for document_id, its_nodes, its_facts in documents(entities, per_document):
        nodes += [node | {"document_id": document_id} for node in its_nodes]
        facts += its_facts
    async with writer(nodes, facts, batch_size) as persist:
        with neo4j.GraphDatabase.driver(URI, auth=AUTH) as driver:
            driver.execute_query("CALL db.awaitIndexes()")
        start = time.perf_counter()
        await persist()
        return time.perf_counter() - start


async def main():
    writer = {"redstring": pypi_redstring, "neo4j-graphrag": graphrag, "lightrag": lightrag}[sys.argv[1]]
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        print(await write(writer, **json.loads(line)), file=answers, flush=True)


if __name__ == "__main__":
    asyncio.run(main())
