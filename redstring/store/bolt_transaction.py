"""Sending rows to Neo4j."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import neo4j

from .schema import NODES, Row
from .transaction import Transaction, assignments

# Each node has its plain label, for users' queries, and one of ours, for our constraints and our queries.
OURS = {label: f"Redstring{label}" for label in NODES if label != "Redstring"}
LABEL = re.compile(rf":({'|'.join(OURS)})\b")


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


class BoltTransaction(Transaction):
    def __init__(self, tx: neo4j.AsyncManagedTransaction, batch_size: int) -> None:
        super().__init__(batch_size)
        self.tx = tx

    async def run(self, cypher: str, **parameters: Any) -> list[Any]:
        return await (await self.tx.run(_translate(cypher), parameters)).values()

    async def run_batch(self, cypher: str, columns: Sequence[str], batch: Sequence[Row]) -> list[Any]:
        cypher = _translate(f"UNWIND $batch AS row {cypher}", tuple(columns))
        rows = list(map(list, batch))  # the driver packs a list natively, and a tuple through Python
        return await (await self.tx.run(cypher, batch=rows)).values()

    async def merge_nodes(self, label: str, rows: Sequence[Row]) -> None:
        columns = NODES[label].split()
        cypher = f"MERGE (n:{label} {{id: row.id}}) ON CREATE SET n:{label} {assignments(columns[1:])}"
        await self.each(cypher, columns, rows)
