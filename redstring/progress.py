"""Progress, as events for code and as a bar for people."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

TICK = 2.0  # seconds; a slow model takes a minute for a chunk, and the bar shows meanwhile that time passes


@dataclass(frozen=True)
class Progress:
    """A chunk has finished: `done` of the build's `total` have. `error` is empty unless it failed."""

    document: str
    chunk: int
    done: int
    total: int
    entities: int
    facts: int
    seconds: float
    error: str = ""


Listener = Callable[[Progress], object]


def bar(items: Iterable[Any] | None = None, **options: Any) -> Any:
    """A tqdm bar: a widget in a notebook, else text on standard error."""
    from tqdm.auto import tqdm

    return tqdm(items, **options)


@contextmanager
def listening(progress: bool | Listener, total: int | None, what: str = "Extracting") -> Iterator[Listener]:
    """The listener that a `progress=` argument asks for: the caller's own, a bar, or silence."""
    if callable(progress) or not progress:
        yield progress or (lambda event: None)
        return
    with bar(total=total, desc=what, unit="chunk", smoothing=0) as shown:

        def show(event: Progress) -> None:
            shown.total = event.total  # which grows while a corpus streams
            shown.update()

        async def tick() -> None:
            while True:
                await asyncio.sleep(TICK)
                shown.refresh()

        ticking = asyncio.create_task(tick())
        try:
            yield show
        finally:
            ticking.cancel()
