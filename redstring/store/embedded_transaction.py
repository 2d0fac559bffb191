"""Sending rows to the embedded store."""

from collections.abc import Sequence
from typing import Any

import ladybug
import pyarrow as pa

from .schema import EDGES, NODES, TYPES, Pair, Row
from .transaction import Transaction, assignments, properties

ARROW = {
    "STRING": pa.string(),
    "INT64": pa.int64(),
    "BOOL": pa.bool_(),
    "DOUBLE": pa.float64(),
    "INT64[]": pa.list_(pa.int64()),
    "STRING[]": pa.list_(pa.string()),
    "FLOAT[]": pa.list_(pa.float32()),
}


class EmbeddedTransaction(Transaction):
    def __init__(self, connection: ladybug.Connection, batch_size: int) -> None:
        super().__init__(batch_size)
        self.connection: Any = connection

    async def run(self, cypher: str, **parameters: Any) -> list[Any]:
        return self.connection.execute(cypher, parameters).get_all()

    async def run_batch(self, cypher: str, columns: Sequence[str], batch: Sequence[Row]) -> list[Any]:
        # An Arrow table is typed, and with vectors it is read 15 times as fast as a list parameter.
        arrays = {
            f"row_{name}": pa.array(values, ARROW[TYPES.get(name, "STRING")], from_pandas=False)
            for name, values in zip(columns, zip(*batch, strict=True), strict=True)
        }
        return await self.run("LOAD FROM $batch " + cypher.replace("row.", "row_"), batch=pa.table(arrays))

    # MERGE scans the whole table here, and SET is slow. There is one writer, so it is safe to look first,
    # create what is missing, and overwrite only what differs.

    async def merge_nodes(self, label: str, rows: Sequence[Row]) -> bool:
        columns = NODES[label].split()
        match = f"MATCH (n:{label} {{id: row.id}})"
        if len(rows) == 1:  # planning the comparison would cost more than it saves
            same = dict.fromkeys(await self.existing(label, [rows[0][0]]), False)
        else:
            same = dict(await self.each(f"{match} RETURN n.id, {_same(columns[1:])}", columns, rows))
        changed = (row for row in rows if row[0] in same and not same[row[0]])
        await self.each(f"{match} {assignments(columns[1:])}", columns, changed)
        await self.create_nodes(label, [row for row in rows if row[0] not in same])
        return not same

    async def write_edges(self, type: str, ends: Pair, rows: Sequence[Row], new: bool) -> int:
        _, key, rest = EDGES[type]
        columns = ("source", "target", *key, *rest)
        match = f"MATCH (a:{ends[0]} {{id: row.source}}) MATCH (b:{ends[1]} {{id: row.target}})"
        merge = f"{match} MERGE (a)-[n:{type} {properties(key)}]->(b) {assignments(rest)}"
        if len(rows) == 1:  # one statement is faster than two
            return (await self.run_batch(f"{merge} RETURN count(*)", columns, rows))[0][0]
        size = 2 + len(key)
        stored = {}
        if not new:
            # With a plain MATCH, the plan would scan every edge.
            values = ", ".join(["a.id", "b.id", *(f"n.{name}" for name in key + rest)])
            look = f"{match} OPTIONAL MATCH (a)-[n:{type}]->(b) "
            look += f"WITH a, b, n WHERE id(n) IS NOT NULL RETURN {values}"
            found = await self.each(look, columns[:2], dict.fromkeys(row[:2] for row in rows))
            stored = {row[:size]: row for row in map(tuple, found)}
        missing = [row for row in rows if row[:size] not in stored]
        changed = [row for row in rows if stored.get(row[:size], row) != row]
        await self.each(merge, columns, changed)
        create = f"{match} CREATE (a)-[:{type} {properties(key + rest)}]->(b) RETURN count(*)"
        created = sum(count for (count,) in await self.each(create, columns, missing))
        return len(rows) - len(missing) + created


def _same(names: Sequence[str]) -> str:
    """Cypher for whether `n` has the row's values."""
    return " AND ".join(f"coalesce(n.{x} = row.{x}, n.{x} IS NULL AND row.{x} IS NULL)" for x in names)
