"""The least that Neo4j can do with our rows: the driver alone, on parameters that are made beforehand.

The first write only creates, so it is not idempotent. The second only looks each row up, and writes nothing.
"""

import asyncio

from more_itertools import batched, divide

from redstring.store.transaction import Unprinted

NODE = "id: r[0], document_id: r[1], name: r[2], type: r[3], aliases: r[4], embedding: r[5]"
FACT = "predicate: r[2], chunk_id: r[3], start_char: r[4], end_char: r[5], sentence: r[6]"
FIND = "MATCH (n:RedstringEntity {id: id}) USING INDEX n:RedstringEntity(id)"
ENDS = (
    f"WITH [id IN $ids | COLLECT {{ {FIND} RETURN n }}[0]] AS nodes "
    "UNWIND $rows AS r WITH r, nodes[r[0]] AS a, nodes[r[1]] AS b"
)
CYPHER = {
    "first": (
        f"UNWIND $rows AS r CREATE (:Entity:RedstringEntity {{{NODE}}})",
        f"{ENDS} CREATE (a)-[:RELATES {{{FACT}}}]->(b)",
    ),
    "again": (
        f"UNWIND $rows AS r WITH r[0] AS id {FIND} RETURN count(*)",
        f"{ENDS} MATCH (a)-[:RELATES {{predicate: r[2]}}]->(b) RETURN count(*)",
    ),
}


def prepare(graph, size):
    """The parameters of each batch of entities, and of each batch of facts."""
    nodes = []
    for entities in batched((e for part in graph.parts for e in part.entities), size):
        rows = Unprinted()
        for e in entities:
            vector = None if e.embedding is None else e.embedding.tolist()
            rows.append([e.id, e.document_id, e.name, e.type, list(e.aliases), vector])
        nodes.append({"rows": rows})
    edges = []
    for triples in batched((t for part in graph.parts for t in part.triples), size):
        places = {}
        rows = Unprinted()
        for t in triples:
            ends = [places.setdefault(id, len(places)) for id in (t.source, t.target)]
            rows.append([*ends, t.predicate, t.chunk_id, t.start, t.end, t.sentence])
        edges.append({"ids": Unprinted(places), "rows": rows})
    return nodes, edges


async def write(driver, batches, which, lanes):
    async def lane(cypher, share):
        for parameters in share:
            await driver.execute_query(cypher, parameters, database_="neo4j")

    nodes, edges = batches
    for_nodes, for_edges = CYPHER[which]
    await asyncio.gather(*(lane(for_nodes, share) for share in divide(lanes[0], nodes)))
    await asyncio.gather(*(lane(for_edges, share) for share in divide(lanes[1], edges)))
