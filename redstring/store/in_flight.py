"""Writing several batches at once, with the result of writing them in order."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence, Set
from typing import Any

from ..records import Relation, Triple

Upsert = Callable[[Sequence[Any]], Awaitable[Any]]


class _Batch:
    def __init__(self, number: int, records: Sequence[Any]) -> None:
        self.number = number
        self.records = records
        self.keys: Set[Hashable]  # batches that share a key are written in order, so the last record wins
        self.nodes: Set[Hashable]  # batches that share a node take turns, or they could deadlock
        if isinstance(records[0], Triple | Relation):
            pairs = {(edge.source, edge.target) for edge in records}
            self.keys = pairs
            self.nodes = set().union(*pairs)
        else:
            self.keys = self.nodes = {node.id for node in records}


class _Flight:
    """The batches that are running, and a few that wait."""

    def __init__(self, upsert: Upsert, limit: int) -> None:
        self.upsert = upsert
        self.limit = limit
        self.waiting: list[_Batch] = []
        self.running: dict[asyncio.Future[Any], _Batch] = {}
        self.errors: dict[int, BaseException] = {}  # by the number of the batch

    def start_free(self) -> None:
        passed: list[_Batch] = []
        for batch in self.waiting:
            if (
                len(self.running) < self.limit
                and all(batch.nodes.isdisjoint(other.nodes) for other in self.running.values())
                and all(batch.keys.isdisjoint(earlier.keys) for earlier in passed)
            ):
                self.running[asyncio.ensure_future(self.upsert(batch.records))] = batch
            else:
                passed.append(batch)
        self.waiting = passed

    async def wait_for_one(self) -> None:
        done, _ = await asyncio.wait(self.running, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            number = self.running.pop(task).number
            if error := task.exception():
                self.errors[number] = error
                self.waiting = [batch for batch in self.waiting if batch.number < number]
        self.start_free()


async def write_batches(upsert: Upsert, batches: Iterable[Sequence[Any]], limit: int) -> None:
    """Give each batch to `upsert`, up to `limit` at once. An error waits for the batches before it."""
    flight = _Flight(upsert, limit)
    try:
        number = -1
        try:
            for number, records in enumerate(batches):
                flight.waiting.append(_Batch(number, records))
                flight.start_free()
                await asyncio.sleep(0)  # sends it, before the next is read
                while len(flight.waiting) >= limit:
                    await flight.wait_for_one()
                if flight.errors:
                    break
        except Exception as error:  # from the caller's own iterator
            flight.errors[number + 1] = error
        while flight.running:
            await flight.wait_for_one()
    finally:
        for task in flight.running:
            task.cancel()
        await asyncio.gather(*flight.running, return_exceptions=True)
    if flight.errors:
        raise flight.errors[min(flight.errors)]
