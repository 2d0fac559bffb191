"""Counting a server's slots by watching how many replies it writes at once. See docs/tuning.md."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import median
from time import perf_counter

import numpy as np

from redstring import Endpoint, LocalModel, ModelError
from redstring.tools import Request, Session

from .timelines import in_flight

# A short prompt with a long reply. Every call has the same one, so a slot need read it only once.
COUNTING = ("You count.", "Write the numbers from 1 to 500, with commas between them.")
LONGEST_REPLY = 400  # tokens
PIECES = 12  # A reply is stopped when it has come in so many pieces,
WATCHED = 2.0  # and for so many seconds.
GRADUAL = 0.25  # seconds. A reply that comes faster than this may have been written before it was sent.


class SeenEnough(Exception):
    """Ends a call that has shown that it is being served."""


@dataclass
class Watch:
    """Calls that were sent together, and when each piece of their replies came."""

    session: Session
    arrivals: list[list[float]] = field(default_factory=list)  # of each reply that has begun
    ended: list[list[float]] = field(default_factory=list)

    async def call(self) -> None:
        times: list[float] = []

        def note() -> None:
            if not times:
                self.arrivals.append(times)
            times.append(perf_counter())
            if len(times) >= PIECES and times[-1] - times[0] >= WATCHED:
                raise SeenEnough

        with suppress(SeenEnough):
            await self.session.complete(Request(*COUNTING, None, LONGEST_REPLY, on_progress=note))
        self.ended.append(times)

    async def send(self, count: int) -> None:
        """Send so many calls, and stop them all once the server has filled its slots twice."""
        calls = [asyncio.create_task(self.call()) for _ in range(count)]
        try:
            for call in asyncio.as_completed(calls):
                await call
                if len(self.arrivals) >= 2 * self.most_at_once() and len(self.ended) >= self.most_at_once():
                    return
        finally:
            for task in calls:
                task.cancel()
            await asyncio.gather(*calls, return_exceptions=True)

    def most_at_once(self) -> int:
        spans = np.array([(times[0], times[-1]) for times in self.arrivals]).reshape(-1, 2)
        return int(in_flight(spans)[1].max(initial=0))

    def is_gradual(self) -> bool:
        """Whether replies are sent while they are being written."""
        return bool(self.ended) and self.typical_seconds() >= GRADUAL

    def typical_seconds(self) -> float:
        return median(times[-1] - times[0] if times else 0 for times in self.ended)

    def slots(self) -> int | None:
        """The most replies at once, if each further one began soon after another had ended."""
        if not self.is_gradual():
            return None
        most = self.most_at_once()
        begins = [times[0] for times in self.arrivals[most:]]
        ends = sorted(times[-1] for times in self.ended if times)
        waits = [begin - end for begin, end in zip(begins, ends, strict=False)]
        if len(waits) < min(most, 2):  # one late call of many is no queue
            return None
        return most if median(waits) < self.typical_seconds() else None


async def count_slots(model: Endpoint | LocalModel, most_calls: int) -> int | None:
    """How many calls a server serves at once, or None if so many calls show no clear queue."""
    with suppress(ModelError):  # a server that turns calls away has no queue to watch
        async with model.session() as session:
            alone = Watch(session)
            await alone.send(1)
            if alone.is_gradual():
                together = Watch(session)
                await together.send(most_calls)
                return together.slots()
    return None
