"""When calls run: as a build measured it, and as planned ones would on a server with so many slots."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from redstring import Call, Graph, PlannedChunk, Settings
from redstring.tools import estimate_tokens


@dataclass
class Timing:
    """A call without its text. It waited in the server from `start` until `served`, as far as is known."""

    chunk: int
    start: float
    served: float
    end: float
    outcome: str = "ok"
    characters: int = 0  # of the chunk
    prompt: int = 0  # estimated tokens, of what was sent
    reply: int = 0  # and of what came back
    expected_prompt: int = 0  # what earlier versions saved in place of `characters`

    @property
    def is_answered(self) -> bool:
        return self.reply > 0 or self.outcome == "ok"  # rules that find nothing write nothing


@dataclass(frozen=True, repr=False)
class Prediction:
    """A simulated wall clock in `seconds`, the 90% band from `low` to `high`, and one likely timeline."""

    seconds: float
    low: float
    high: float
    calls: Sequence[Timing]
    settings: Settings
    slots: int | None

    def __repr__(self) -> str:
        return f"about {rounded(self.seconds)} s ({rounded(self.low)} to {rounded(self.high)} s), simulated"


def rounded(number: float) -> str:
    """Three significant digits, written without an exponent where they can be."""
    return f"{float(f'{number:.3g}'):g}"


def timings(graph: Graph) -> list[Timing]:
    """A build's extraction calls, in order of start. The cache's answers are no timings."""
    chunks = {part.document.source: part.chunks for part in graph.parts}
    found = []
    for call in sorted(graph.call_log, key=lambda call: call.start):
        if not call.cached and call.chunk is not None and call.kind in ("extract", "glean"):
            served = call.start + server_wait(call)
            characters = len(chunks[call.document][call.chunk].text)
            sizes = characters, estimate_tokens(call.system + call.prompt), estimate_tokens(call.reply)
            found.append(Timing(call.chunk, call.start, served, call.end, call.outcome, *sizes))
    return found


def answered(calls: Sequence[Timing]) -> int:
    return sum(call.is_answered for call in calls)


def server_wait(call: Call) -> float:
    """The seconds that a call spent in the server's queue. Only llama.cpp tells how long it worked."""
    worked = (call.timings.get("prompt_ms", 0) + call.timings.get("predicted_ms", 0)) / 1000
    return max(0, call.end - call.start - worked) if worked else 0


def in_flight(spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For rows of start and end: each moment at which one comes, and how many spans are open after it."""
    times = np.sort(spans, axis=None)
    starts, ends = np.sort(spans.T)
    return times, starts.searchsorted(times, "right") - ends.searchsorted(times, "right")


def stretch(served: Any, slowdown: float) -> Any:
    """How many times as long a call takes while so many are being served. `served` may be an array."""
    return 1 + slowdown * (served - 1)


def simulate(
    chunks: Sequence[PlannedChunk],
    work: Sequence[float],
    concurrency: int,
    slots: int | None,
    slowdown: float,
) -> list[Timing]:
    """The calls of a build whose chunks would each take these seconds of `work` alone.

    Chunks are sent in the given order. Those that find no free slot wait in the server.
    """
    left = dict(zip(chunks, work, strict=True))
    unsent = deque(chunks)
    in_flight: dict[PlannedChunk, Timing] = {}
    calls = []
    now = 0.0

    def must_wait(chunk: PlannedChunk) -> bool:
        return any(other.document == chunk.document and other.number < chunk.waits_for for other in in_flight)

    while unsent or in_flight:
        while unsent and len(in_flight) < concurrency and not must_wait(unsent[0]):
            chunk = unsent.popleft()
            in_flight[chunk] = Timing(chunk.number, now, now, now, characters=chunk.characters)
            calls.append(in_flight[chunk])
        # Move on to the moment when the next call ends.
        served = list(in_flight)[:slots]
        step = min(left[chunk] for chunk in served)
        now += step * stretch(len(served), slowdown)
        for queued in list(in_flight.values())[len(served) :]:
            queued.served = now
        for chunk in served:
            left[chunk] -= step
            if left[chunk] <= 0:
                in_flight.pop(chunk).end = now
    return calls
