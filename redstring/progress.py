"""Progress, as events for code and as a bar for people."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

TICK = 2.0  # seconds; a slow model takes a minute for a chunk, and the bar shows meanwhile that time passes


@dataclass(frozen=True)
class Progress:
    """A chunk has finished: `done` of the build's `total` have. `error` is empty unless it failed."""

    document: str
    chunk: int
    entities: int
    facts: int
    seconds: float
    error: str = ""
    done: int = 0
    total: int = 0


Listener = Callable[[Progress], object]


def bar(items: Iterable[Any] | None = None, **options: Any) -> Any:
    """A tqdm bar: a widget in a notebook, else text on standard error."""
    from tqdm.auto import tqdm

    return tqdm(items, **options)


class Tracker:
    """Counts finished chunks for what `progress=` asks for: the user's function, a bar, or silence."""

    def __init__(self, progress: bool | Listener, title: str = "Extracting") -> None:
        self.progress = progress
        self.title = title
        self.done = 0
        self.total = 0
        self._bar: Any = None

    def expect(self, chunks: int) -> None:
        """Add to the total, which grows while a corpus streams."""
        self.total += chunks
        if self._bar is not None:
            self._bar.total = self.total
        elif self.progress and not callable(self.progress):
            self._bar = bar(total=self.total, desc=self.title, unit="chunk", smoothing=0)
            self._ticking = asyncio.create_task(self._tick())

    def tell(self, event: Progress) -> None:
        """Count a chunk. The event is given this tracker's counts."""
        self.done += 1
        if callable(self.progress):
            self.progress(replace(event, done=self.done, total=self.total))
        elif self._bar is not None:
            self._bar.update()

    def close(self) -> None:
        if self._bar is not None:
            self._ticking.cancel()
            self._bar.close()

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(TICK)
            self._bar.refresh()
