"""One ceiling on the calls in flight."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from .errors import require_count


class Overloaded(Exception):
    """Marks an error that means too many calls at once: a 429 or a timeout."""


class CallLimiter:
    """Bounds the calls in flight, first come first served. Several builds can share one.

    An overloaded server halves `allowed`, and successes raise it back to `limit` one step at a time.

    Args:
        limit: The most calls that may be in flight at once.

    >>> limiter = rs.CallLimiter(2)
    >>> document = rs.sample.document(2000)
    >>> graph = await rs.build_graph(document, model=rs.RuleModel(), limiter=limiter, progress=False)
    >>> limiter
    <CallLimiter: 0 of 2 slots in use>
    """

    def __init__(self, limit: int) -> None:
        require_count("a CallLimiter's limit", limit)
        self.limit = limit
        self.allowed = limit
        self.in_flight = 0
        self.peak = 0
        self._waiting: deque[tuple[asyncio.Future[None], int]] = deque()
        self._cuts = 0
        self._successes = 0

    @asynccontextmanager
    async def slot(self, count: int = 1) -> AsyncIterator[None]:
        """Hold a slot for one attempt, or several for a worker that makes that many calls at once.

        Args:
            count: How many slots to hold.
        """
        await self._acquire(count)
        cuts = self._cuts
        try:
            yield
        except Overloaded:
            if cuts == self._cuts:  # calls that were in flight together count as one refusal
                self._cuts += 1
                self._allow(max(1, self.allowed // 2))
            raise
        else:
            self._successes += 1
            if self._successes >= self.allowed:
                self._allow(min(self.limit, self.allowed + 1))
        finally:
            self._release(count)

    def _allow(self, calls: int) -> None:
        self.allowed = calls
        self._successes = 0

    async def _acquire(self, count: int) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append((turn, count))
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            self._release(0 if turn.cancelled() else count)  # it may have been admitted in the same moment
            raise

    def _release(self, count: int) -> None:
        self.in_flight -= count
        self._admit()

    def _admit(self) -> None:
        while self._waiting:
            turn, count = self._waiting[0]
            if not turn.cancelled() and self.in_flight and self.in_flight + count > self.allowed:
                return
            self._waiting.popleft()
            if not turn.cancelled():
                turn.set_result(None)
                self.in_flight += count
                self.peak = max(self.peak, self.in_flight)

    def __repr__(self) -> str:
        return f"<CallLimiter: {self.in_flight} of {self.limit} slots in use>"
