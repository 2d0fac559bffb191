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
    last = {key(row): row for row in rows}
    return [last[found] for found in sorted(last)]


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
    async def merge_nodes(self, label: str, rows: Sequence[Row]) -> bool:
        """Create the missing nodes and overwrite the others, whose ids differ. True if all were missing."""

    @abstractmethod
    async def write_edges(self, type: str, ends: Pair, rows: Sequence[Row], new: bool) -> int:
        """Write edges whose keys differ, and count the rows that had both their ends."""

    async def each(self, cypher: str, columns: Sequence[str], rows: Iterable[Row]) -> list[Any]:
        """`run_batch` over any number of rows."""
        found = []
        for batch in batched(rows, self.batch_size):
            found += await self.run_batch(cypher, columns, batch)
        return found

    async def each_id(self, cypher: str, ids: Iterable[str]) -> list[Any]:
        return await self.each(cypher, ["id"], zip(ids))

    async def put_nodes(self, label: str, rows: Iterable[Row], *, new: bool = False) -> bool:
        """Write nodes, and say whether all were new. The last row for an id wins.

        `new` skips looking for them, and may raise Conflict.
        """
        unique = _distinct(rows, itemgetter(0))
        if not new:
            return await self.merge_nodes(label, unique)
        await self.create_nodes(label, unique)
        return True

    async def create_nodes(self, label: str, rows: Sequence[Row]) -> None:
        columns = NODES[label].split()
        await self.each(f"CREATE (:{label} {properties(columns)})", columns, rows)

    async def put_edges(self, type: str, ends: Pair, rows: Sequence[Row], *, new: bool = False) -> None:
        """Write edges; the last row for a key wins. `new` promises that no key is stored."""
        unique = _distinct(rows, itemgetter(slice(2 + len(EDGES[type].key))))
        # Both stores drop an edge with a missing end and say nothing.
        if await self.write_edges(type, ends, unique, new) < len(unique):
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
