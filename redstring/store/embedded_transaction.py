"""The statements that the embedded store needs in another form than Neo4j."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
from more_itertools import batched

from .schema import TYPES, Row, Table
from .transaction import IDS_AT_ONCE, Transaction, assignments, draw_edge, properties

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
    async def run(self, cypher: str, **parameters: Any) -> list[Any]:
        return self.connection.execute(cypher, parameters).get_all()

    async def run_batch(self, cypher: str, columns: Sequence[str], batch: Sequence[Row]) -> list[Any]:
        return self._load(cypher, columns, batch).get_all()

    def _load(self, cypher: str, columns: Sequence[str], batch: Sequence[Row]) -> Any:
        # This is UNWIND over an Arrow table, which is typed, and with vectors 15 times as fast as a list.
        arrays = {
            f"row_{name}": pa.array(values, ARROW[TYPES.get(name, "STRING")], from_pandas=False)
            for name, values in zip(columns, zip(*batch, strict=True), strict=True)
        }
        cypher = "LOAD FROM $batch " + cypher.replace("row.", "row_")
        return self.connection.execute(cypher, {"batch": pa.table(arrays)})

    async def select(self, match: str, columns: Sequence[str], values: Iterable[str]) -> list[Any]:
        # An id comes back with each of its edges, and a sentence with each of its facts. One copy is kept.
        texts: dict[str, str] = {}
        found = []
        for batch in batched(zip(values), IDS_AT_ONCE):
            for row in self._load(f"{match} RETURN {numbered(columns)}", ["id"], batch):
                found.append([texts.setdefault(x, x) if isinstance(x, str) else x for x in row])
        return found

    def follow(self, edge: str, by: str) -> str:
        if by == "id":  # with a plain MATCH, the plan would scan every edge
            return f"OPTIONAL MATCH {edge} WITH a, b, n WHERE id(n) IS NOT NULL WITH a, b, n"
        return f"MATCH {edge}"

    async def lock(self, table: Table, ids: Iterable[str]) -> None:
        """There is only one writer."""

    # MERGE scans the whole table here, and SET is slow. With one writer it is safe to look first,
    # create what is missing, and overwrite only what differs.

    async def write_nodes(self, table: Table, rows: Sequence[Row], new: bool) -> bool:
        match = f"MATCH (n:{table.name} {{id: row.id}})"
        is_same = {}
        if not new:
            tests = (f"coalesce(n.{x} = row.{x}, n.{x} IS NULL AND row.{x} IS NULL)" for x in table.rest)
            # For one row, planning the comparison would cost more than it saves.
            comparison = " AND ".join(tests) if len(rows) > 1 else "false"
            is_same = dict(await self.each(f"{match} RETURN n.id, {comparison}", table.columns, rows))
        changed = [row for row in rows if not is_same.get(row.id, True)]
        await self.each(f"{match} {assignments(table.rest)}", table.columns, changed)
        missing = [row for row in rows if row.id not in is_same]
        await self.each(f"CREATE (:{table.name} {properties(table.columns)})", table.columns, missing)
        return not is_same

    async def write_edges(self, table: Table, rows: Sequence[Row], new: bool) -> int:
        source, target = table.ends
        match = f"MATCH (a:{source} {{id: row.source}}) MATCH (b:{target} {{id: row.target}})"
        merge = f"{match} {draw_edge(table, new=False)}"
        if len(rows) == 1:  # one statement is faster than two
            return (await self.run_batch(merge, table.columns, rows))[0][0]
        stored = {}
        if not new:
            values = ", ".join(["a.id", "b.id", *(f"n.{name}" for name in table.key + table.rest)])
            look = f"{match} {self.follow(f'(a)-[n:{table.name}]->(b)', 'id')} RETURN {values}"
            found = await self.each(look, ["source", "target"], dict.fromkeys(row[:2] for row in rows))
            stored = {table.key_of(row): tuple(row) for row in found}
        changed = [row for row in rows if stored.get(table.key_of(row), row) != row]
        await self.each(merge, table.columns, changed)
        missing = [row for row in rows if table.key_of(row) not in stored]
        created = await self.each(f"{match} {draw_edge(table, new=True)}", table.columns, missing)
        return len(rows) - len(missing) + sum(count for (count,) in created)


def numbered(values: Iterable[str]) -> str:
    """What to RETURN, when two of the values may be written alike."""
    return ", ".join(f"{value} AS c{number}" for number, value in enumerate(values))
