"""When each chunk of a document starts, and which results it is told. Neither depends on timing."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from ..settings import Settings
from ..tasks import together

T = TypeVar("T")


def waits_for(index: int, settings: Settings) -> int:
    """A chunk waits for this many leading chunks, and is told what exactly those found."""
    if settings.schedule == "rolling":
        return max(0, index - (settings.lag or 0))
    return index - index % settings.concurrency


async def run_in_order(
    count: int, settings: Settings, job: Callable[[int, Sequence[T]], Awaitable[T]]
) -> list[T]:
    """Run `job(index, earlier results)` for each index, `concurrency` at a time, as the schedule allows.

    Jobs start in order of index, and the results come back in it.
    """
    leading: list[T] = []
    early: dict[int, T] = {}
    advanced, turn = asyncio.Event(), asyncio.Lock()
    indexes = iter(range(count))

    async def work() -> None:
        while True:
            async with turn:
                if (index := next(indexes, None)) is None:
                    return
                while len(leading) < waits_for(index, settings):
                    advanced.clear()
                    await advanced.wait()
            early[index] = await job(index, leading[: waits_for(index, settings)])
            while len(leading) in early:
                leading.append(early.pop(len(leading)))
            advanced.set()

    await together(work() for _ in range(min(count, settings.concurrency)))
    return leading
