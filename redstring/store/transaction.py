"""The Cypher that writes and reads rows. This is Neo4j's; the embedded store changes a few statements."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any

from more_itertools import batched

from ..errors import StoreError
from .schema import TABLES, Row, Rows, Table

IDS_AT_ONCE = 10_000  # the embedded store may scan a table for each batch of ids
BULKY = ("text", "extracted", "withheld", "embedding")


class Conflict(StoreError):
    """A node that was taken to be new is in the store already."""


class Transaction:
    """One open transaction. Rows go to the database `batch_size` at a time."""

    def __init__(self, connection: Any, batch_size: int) -> None:
        self.connection = connection
        self.batch_size = batch_size

    # Writing

    async def write(self, rows: Rows, *, new: bool = False, strict: bool = True) -> bool:
        """Write nodes and then their edges, and say whether all the nodes were new.

        `new` skips looking for the nodes, and may raise Conflict.
        An edge with a missing end is an error if `strict`, and is otherwise left out.
        """
        created: set[str] = set()
        for table in TABLES:
            # They are sorted, so that two writers take their locks in one order.
            ordered = [rows[table][key] for key in sorted(rows[table])]
            if not ordered:
                continue
            if table.ends:
                are_new = all(edge.source in created for edge in ordered)
                if await self.write_edges(table, ordered, are_new) < len(ordered) and strict:
                    raise await self._missing_end(table, ordered)
            elif await self.write_nodes(table, ordered, new):
                created.update(rows[table])
        return created == rows.node_ids()

    async def write_nodes(self, table: Table, rows: Sequence[Row], new: bool) -> bool:
        """Returns whether all were new."""
        cypher = f"CREATE (n:{table.name} {properties(table.columns)})"
        if not new:
            cypher = f"MERGE (n:{table.name} {{id: row.id}}) ON CREATE SET n:{table.name} "
            cypher += assignments(table.rest)
        created = 0
        for batch in batched(rows, self.batch_size):
            result = await self._unwind(cypher, table.columns, batch)
            created += (await result.consume()).counters.nodes_created
        return created == len(rows)

    async def write_edges(self, table: Table, rows: Sequence[Row], new: bool) -> int:
        """Returns how many had both their ends. Both databases drop the others and say nothing."""
        # A batch's edges share their ends, so each end is sent and looked up once, and rows give its place.
        ends = []
        for label in dict.fromkeys(table.ends):
            find = f"MATCH (n:{label} {{id: id}}) USING INDEX n:{label}(id) RETURN n"
            ends.append(f"[id IN ${label} | COLLECT {{ {find} }}[0]] AS {label}")
        source, target = table.ends
        cypher = (
            f"WITH {', '.join(ends)} UNWIND $batch AS row "
            f"WITH row, {source}[row.source] AS a, {target}[row.target] AS b "
            f"WHERE a IS NOT NULL AND b IS NOT NULL {draw_edge(table, new)}"
        )
        cypher = _for_neo4j(cypher, *table.columns)
        count = 0
        for batch in batched(rows, self.batch_size):
            places: dict[str, dict[str, int]] = {label: {} for label in table.ends}
            placed = Unprinted(map(list, batch))
            for row in placed:
                row[0] = places[source].setdefault(row[0], len(places[source]))
                row[1] = places[target].setdefault(row[1], len(places[target]))
            ids = {label: Unprinted(found) for label, found in places.items()}
            result = await self.connection.run(cypher, ids, batch=placed)
            count += (await result.value())[0]
        return count

    async def _unwind(self, cypher: str, columns: Sequence[str], batch: Sequence[Row]) -> Any:
        rows = Unprinted(map(list, batch))  # the driver packs a list natively, and a tuple through Python
        return await self.connection.run(_for_neo4j(f"UNWIND $batch AS row {cypher}", *columns), batch=rows)

    async def _missing_end(self, table: Table, rows: Sequence[Row]) -> StoreError:
        for side, label in enumerate(table.ends):
            ids = {row[side] for row in rows}
            if missing := ids - await self.ids(label, "id", ids):
                return StoreError(
                    f"a {table.name} edge needs the {label} {min(missing)!r}, which is not in the store: "
                    "write nodes before their edges"
                )
        return StoreError(f"another writer changed the ends of some {table.name} edges: write them again")

    async def replace(self, old: Rows, new: Rows, *, strict: bool = True) -> None:
        """Put new rows in place of those that were read, touching only what differs.

        So a node that stays keeps the edges that were not read, such as the user's own.
        """
        gone = Rows(row for row in old if not new.like(row))
        gone_nodes = gone.node_ids()
        for table in TABLES:
            if table.ends:
                source, target = table.ends
                same = " AND ".join(["b.id = row.target", *(f"n.{key} = row.{key}" for key in table.key)])
                edge = f"(a:{source} {{id: row.source}})-[n:{table.name}]->(b:{target})"
                keys = [key for key in gone[table] if gone_nodes.isdisjoint(key[:2])]
                await self.each(f"MATCH {edge} WHERE {same} DELETE n", table.key_columns, keys)
            else:
                await self.each_id(f"MATCH (n:{table.name} {{id: row.id}}) DETACH DELETE n", gone[table])
        await self.write(Rows(row for row in new if old.like(row) != row), strict=strict)

    async def update(self, table: Table, column: str, values: Iterable[tuple[str, Any]]) -> None:
        """Set one property of some nodes. `values` are pairs of an id and its value."""
        cypher = f"MATCH (n:{table.name} {{id: row.id}}) {assignments([column])}"
        await self.each(cypher, ["id", column], values)

    async def lock(self, table: Table, ids: Iterable[str]) -> None:
        """Wait for any other writer of these nodes, and hold them until the transaction ends."""
        column = table.rest[0]
        await self.each_id(f"MATCH (n:{table.name} {{id: row.id}}) SET n.{column} = n.{column}", sorted(ids))

    # Reading

    async def read(
        self, table: Table, by: str, values: Collection[str], *, end: str = "a", light: bool = False
    ) -> list[Row]:
        """The nodes whose property `by` has one of these values, or the edges from such nodes.

        With `end="b"` they are the edges to such nodes. `light` leaves out texts and vectors.
        """
        if light and by != "id":  # as the embedded store scans, it reads every column that is asked for
            return await self.read(table, "id", await self.ids(table.name, by, values), light=True)
        columns = ["a.id", "b.id"] if table.ends else []
        columns += ("NULL" if light and name in BULKY else f"n.{name}" for name in table.key + table.rest)
        match = self.match(table, by, end)
        if table.ends:
            match += f" WHERE {is_whole(table)}"
        return list(map(table.row._make, await self.select(match, columns, values)))

    async def ids(self, label: str, by: str, values: Iterable[str]) -> set[str]:
        """The ids of the nodes whose property `by` has one of these values."""
        return {id for (id,) in await self.select(f"MATCH (n:{label} {{{by}: row.id}})", ["n.id"], values)}

    def match(self, table: Table, by: str, end: str = "a") -> str:
        """Cypher that finds as `n` what `read` gives for the value `row.id`. An edge joins `a` to `b`."""
        if not table.ends:
            return f"MATCH (n:{table.name} {{{by}: row.id}})"
        labels = dict(zip("ab", table.ends, strict=True))
        edge = f"(a:{labels['a']})-[n:{table.name}]->(b:{labels['b']})"
        return f"MATCH ({end}:{labels[end]} {{{by}: row.id}}) {self.follow(edge, by)}"

    def follow(self, edge: str, by: str) -> str:
        return f"MATCH {edge}"

    async def select(self, match: str, columns: Sequence[str], values: Iterable[str]) -> list[Any]:
        # The driver is slow for each record that it receives, so all the rows for a value come as one.
        found = await self.each_id(f"RETURN COLLECT {{ {match} RETURN [{', '.join(columns)}] }}", values)
        return [row for (rows,) in found for row in rows]

    # Any statement

    async def run(self, cypher: str, **parameters: Any) -> list[Any]:
        return await (await self.connection.run(_for_neo4j(cypher), parameters)).values()

    async def run_batch(self, cypher: str, columns: Sequence[str], batch: Sequence[Row]) -> list[Any]:
        return await (await self._unwind(cypher, columns, batch)).values()

    async def each(
        self, cypher: str, columns: Sequence[str], rows: Iterable[Row], size: int = 0
    ) -> list[Any]:
        """Run a statement for each row, and give what it returns. It reads a column as `row.name`."""
        found = []
        for batch in batched(rows, size or self.batch_size):
            found += await self.run_batch(cypher, columns, batch)
        return found

    async def each_id(self, cypher: str, ids: Iterable[str]) -> list[Any]:
        return await self.each(cypher, ["id"], zip(ids), IDS_AT_ONCE)


def properties(names: Sequence[str]) -> str:
    return "{" + ", ".join(f"{name}: row.{name}" for name in names) + "}" if names else ""


def assignments(names: Sequence[str]) -> str:
    return "SET " + ", ".join(f"n.{name} = row.{name}" for name in names) if names else ""


def draw_edge(table: Table, new: bool) -> str:
    """Cypher that writes a row's edge from `a` to `b`, and counts those that it wrote."""
    if new:
        return f"CREATE (a)-[:{table.name} {properties(table.key + table.rest)}]->(b) RETURN count(*)"
    return (
        f"MERGE (a)-[n:{table.name} {properties(table.key)}]->(b) {assignments(table.rest)} RETURN count(*)"
    )


def is_whole(table: Table) -> str:
    """Cypher for whether `n` has all that the table needs."""
    return " AND ".join(f"n.{name} IS NOT NULL" for name in table.needed) or "true"


@lru_cache(256)
def _for_neo4j(cypher: str, *columns: str) -> str:
    """A statement with our own labels, and reading a row's columns by position.

    Each node has its plain label, for users' queries, and one of ours, for our constraints and our queries.
    """
    cypher = re.sub(
        r":(Document|Chunk|Entity|TheoryAtom|Community|NameKey|Overrides)\b", r":Redstring\1", cypher
    )
    cypher = re.sub(r"(CREATE \(n|ON CREATE SET n):Redstring(\w+)", r"\1:\2:Redstring\2", cypher)
    # Name the index: Neo4j keeps a plan made while the store was small, which scans for every row.
    lookup = r"MATCH \((\w+:Redstring\w+) \{(\w+): \w+\.\w+\}\)\S*"
    cypher = re.sub(lookup, r"\g<0> USING INDEX \1(\2)", cypher)
    return re.sub(r"\brow\.(\w+)", lambda match: f"row[{columns.index(match[1])}]", cypher)


class Unprinted(list[Any]):
    """The driver formats parameters for its log even when that is off, which is slower than sending them."""

    def __repr__(self) -> str:
        return f"<{len(self)} rows>"
