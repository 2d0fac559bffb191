"""Sending rows to Neo4j."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import neo4j
from more_itertools import batched

from .schema import EDGES, NODES, Pair, Row
from .transaction import Transaction, assignments, properties

# Each node has its plain label, for users' queries, and one of ours, for our constraints and our queries.
OURS = {label: f"Redstring{label}" for label in NODES if label != "Redstring"}
LABEL = re.compile(rf":({'|'.join(OURS)})\b")
# A statement that only reads plain properties of what a document owns.
OF_DOCUMENT = re.compile(
    r"(?!.* (?:SET|DELETE|CREATE|MERGE) )(MATCH \S+ \{document_id: row\.id\}.*) RETURN ((?:\w+\.\w+(?:, )?)+)"
)


@lru_cache(256)
def _translate(cypher: str, columns: tuple[str, ...] = ()) -> str:
    """Shared Cypher as Neo4j needs it: with our own labels, and reading a row's columns by position."""
    cypher = LABEL.sub(r":Redstring\1", cypher)
    # Name the index: Neo4j keeps a plan made while the store was small, which scans for every row.
    cypher = re.sub(
        r"MATCH \((\w+:Redstring\w+) \{(\w+): \w+\.\w+\}\)\S*", r"\g<0> USING INDEX \1(\2)", cypher
    )
    cypher = re.sub(r"(CREATE \(|ON CREATE SET n):Redstring(\w+)", r"\1:\2:Redstring\2", cypher)
    return re.sub(r"\brow\.(\w+)", lambda match: f"row[{columns.index(match[1])}]", cypher)


@lru_cache(64)
def _edge_cypher(type: str, ends: Pair, new: bool) -> str:
    """The ids of the ends come in a parameter named for their label."""
    _, key, rest = EDGES[type]
    lookups = []
    for label in dict.fromkeys(ends):
        find = f"MATCH (n:{label} {{id: id}}) USING INDEX n:{label}(id) RETURN n"
        lookups.append(f"[id IN ${label} | COLLECT {{ {find} }}[0]] AS {label}")
    if new:
        write = f"CREATE (a)-[:{type} {properties(key + rest)}]->(b)"
    else:
        write = f"MERGE (a)-[n:{type} {properties(key)}]->(b) {assignments(rest)}"
    cypher = (
        f"WITH {', '.join(lookups)} UNWIND $batch AS row "
        f"WITH row, {ends[0]}[row.source] AS a, {ends[1]}[row.target] AS b "
        f"WHERE a IS NOT NULL AND b IS NOT NULL {write} RETURN count(*)"
    )
    return _translate(cypher, ("source", "target", *key, *rest))


class Unprinted(list[Any]):
    """The driver formats parameters for its log even when that is off, which is slower than sending them."""

    def __repr__(self) -> str:
        return f"<{len(self)} rows>"


class BoltTransaction(Transaction):
    def __init__(self, tx: neo4j.AsyncManagedTransaction, batch_size: int) -> None:
        super().__init__(batch_size)
        self.tx = tx

    async def run(self, cypher: str, **parameters: Any) -> list[Any]:
        return await (await self.tx.run(_translate(cypher), parameters)).values()

    async def run_batch(self, cypher: str, columns: Sequence[str], batch: Sequence[Row]) -> list[Any]:
        if read := OF_DOCUMENT.fullmatch(cypher):
            # The driver is slow for each record that it receives, so a document's rows come as one.
            result = await self._unwind(f"RETURN COLLECT {{ {read[1]} RETURN [{read[2]}] }}", columns, batch)
            return [row for (rows,) in await result.values() for row in rows]
        return await (await self._unwind(cypher, columns, batch)).values()

    async def _unwind(self, cypher: str, columns: Sequence[str], batch: Sequence[Row]) -> neo4j.AsyncResult:
        cypher = _translate(f"UNWIND $batch AS row {cypher}", tuple(columns))
        rows = Unprinted(map(list, batch))  # the driver packs a list natively, and a tuple through Python
        return await self.tx.run(cypher, batch=rows)

    async def merge_nodes(self, label: str, rows: Sequence[Row]) -> bool:
        columns = NODES[label].split()
        cypher = f"MERGE (n:{label} {{id: row.id}}) ON CREATE SET n:{label} {assignments(columns[1:])}"
        created = 0
        for batch in batched(rows, self.batch_size):
            summary = await (await self._unwind(cypher, columns, batch)).consume()
            created += summary.counters.nodes_created
        return created == len(rows)

    async def write_edges(self, type: str, ends: Pair, rows: Sequence[Row], new: bool) -> int:
        # A batch's edges share their ends, so each end is sent and looked up once, and rows give its place.
        cypher = _edge_cypher(type, ends, new)
        count = 0
        for batch in batched(rows, self.batch_size):
            sources: dict[str, int] = {}
            targets = sources if ends[0] == ends[1] else {}
            placed = Unprinted(map(list, batch))
            for row in placed:
                row[0] = sources.setdefault(row[0], len(sources))
                row[1] = targets.setdefault(row[1], len(targets))
            ids = {ends[0]: Unprinted(sources), ends[1]: Unprinted(targets)}
            result = await self.tx.run(cypher, ids, batch=placed)
            count += (await result.values())[0][0]
        return count
