"""Writing several batches at once, with the result of writing them in order."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any

from ..records import Relation, Triple


async def write_batches(
    upsert: Callable[[Sequence[Any]], Awaitable[Any]], batches: Iterable[Sequence[Any]], limit: int
) -> None:
    """Give each batch to `upsert`, up to `limit` at once. An error waits for the batches before it."""
    tasks: dict[asyncio.Task[None], set[Any]] = {}  # oldest first, with the keys of their records
    busy: list[set[str]] = []  # the nodes of each batch that is being written
    turn = asyncio.Condition()

    async def write(batch: Sequence[Any], nodes: set[str], earlier: list[asyncio.Task[None]]) -> None:
        await asyncio.gather(*earlier)  # they share a key with this one, whose record must win
        async with turn:  # batches that share a node take turns, or they could deadlock
            await turn.wait_for(lambda: len(busy) < limit and all(map(nodes.isdisjoint, busy)))
            busy.append(nodes)
        try:
            await upsert(batch)
        finally:
            busy.remove(nodes)
            async with turn:
                turn.notify_all()

    async def finish(leaving: int) -> None:
        while len(tasks) > leaving:
            oldest = next(iter(tasks))
            await oldest
            del tasks[oldest]

    try:
        try:
            for batch in batches:
                if isinstance(batch[0], Triple | Relation):
                    keys = {(edge.source, edge.target) for edge in batch}
                    nodes = set().union(*keys)
                else:
                    keys = nodes = {node.id for node in batch}
                earlier = [task for task, theirs in tasks.items() if not keys.isdisjoint(theirs)]
                tasks[asyncio.create_task(write(batch, nodes, earlier))] = keys
                await asyncio.sleep(0)  # sends it, before the next is read
                await finish(leaving=limit + 1)
        except Exception:  # it may be from the caller's own iterator
            await finish(leaving=0)
            raise
        await finish(leaving=0)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
