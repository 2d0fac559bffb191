"""The Cypher that writes rows, shared by both stores."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import Any

from more_itertools import batched

from ..errors import StoreError
from .schema import EDGES, NODES, Pair, Row


class Conflict(StoreError):
    """A node that was taken to be new is in the store already."""


def properties(names: Sequence[str]) -> str:
    return "{" + ", ".join(f"{name}: row.{name}" for name in names) + "}" if names else ""


def assignments(names: Sequence[str]) -> str:
    return "SET " + ", ".join(f"n.{name} = row.{name}" for name in names) if names else ""


def _distinct(rows: Iterable[Row], key: Callable[[Row], Any]) -> list[Row]:
    """The last row for each key. They are sorted, so that two writers take their locks in one order."""
    return sorted({key(row): row for row in rows}.values(), key=key)


class Transaction(ABC):
    """One open transaction. Rows go to the store `batch_size` at a time."""

    def __init__(self, batch_size: int) -> None:
        self.batch_size = batch_size

    @abstractmethod
    async def run(self, cypher: str, **parameters: Any) -> list[Any]:
        """The rows that one statement returns."""

    @abstractmethod
    async def run_batch(self, cypher: str, columns: Sequence[str], batch: Sequence[Row]) -> list[Any]:
        """Run a statement for each row of a batch. It reads a column as `row.name`."""

    @abstractmethod
    async def merge_nodes(self, label: str, rows: Sequence[Row]) -> None:
        """Create the nodes that are missing and overwrite the others. No two rows have one id."""

    async def each(self, cypher: str, columns: Sequence[str], rows: Iterable[Row]) -> list[Any]:
        """`run_batch` over any number of rows."""
        found = []
        for batch in batched(rows, self.batch_size):
            found += await self.run_batch(cypher, columns, batch)
        return found

    async def each_id(self, cypher: str, ids: Iterable[str]) -> list[Any]:
        return await self.each(cypher, ["id"], zip(ids))

    async def put_nodes(self, label: str, rows: Iterable[Row], *, new: bool = False) -> None:
        """Write nodes; the last row for an id wins. `new` skips looking for them, and may raise Conflict."""
        await (self.create_nodes if new else self.merge_nodes)(label, _distinct(rows, itemgetter(0)))

    async def create_nodes(self, label: str, rows: Sequence[Row]) -> None:
        columns = NODES[label].split()
        await self.each(f"CREATE (:{label} {properties(columns)})", columns, rows)

    async def put_edges(self, type: str, ends: Pair, rows: Sequence[Row], *, new: bool = False) -> None:
        """Write edges; the last row for a key wins. `new` promises that no key is stored."""
        _, key, rest = EDGES[type]
        unique = _distinct(rows, itemgetter(slice(2 + len(key))))
        if new:
            write = f"CREATE (a)-[:{type} {properties(key + rest)}]->(b)"
        else:
            write = f"MERGE (a)-[n:{type} {properties(key)}]->(b) {assignments(rest)}"
        match = f"MATCH (a:{ends[0]} {{id: row.source}}) MATCH (b:{ends[1]} {{id: row.target}})"
        counts = await self.each(
            f"{match} {write} RETURN count(*)", ("source", "target", *key, *rest), unique
        )
        # Both stores drop an edge with a missing end and say nothing.
        if sum(count for (count,) in counts) < len(unique):
            for side, label in enumerate(ends):
                ids = {row[side] for row in unique}
                if missing := ids - await self.existing(label, ids):
                    raise StoreError(
                        f"a {type} edge needs the {label} {min(missing)!r}, which is not in the store: "
                        "write nodes before their edges"
                    )
            raise StoreError(f"another writer changed the ends of some {type} edges: write them again")

    async def existing(self, label: str, ids: Iterable[str]) -> set[str]:
        return {id for (id,) in await self.each_id(f"MATCH (n:{label} {{id: row.id}}) RETURN n.id", ids)}
