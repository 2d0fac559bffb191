"""How a server shares itself among calls, worked out from when they started and ended."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar, nnls

from .timelines import Timing, in_flight, stretch

USUAL_SLOWDOWN = 0.24  # a published figure for llama.cpp on one GPU, used until calls have overlapped
CLEARLY_BETTER = 0.75  # a queue is believed if it leaves under this share of the misfit without one
INSTANT = 1e-6  # seconds


class Sharing(NamedTuple):
    """`work` holds, for each run, the seconds that each call would have taken alone."""

    misfit: float
    slots: int | None
    slowdown: float
    most_calls: int
    work: list[np.ndarray]


def fit_sharing(runs: Sequence[Sequence[Timing]], slots: int | None) -> Sharing:
    """The slowdown, and the slots unless they are given, by which the calls' times follow their tokens best.

    Calls that queue end in waves, and calls that share the server end together. If the calls show no
    queue, the slots stay unknown.
    """
    most = max(int(in_flight(_spans(calls))[1].max()) for calls in runs)
    unlimited = _fit(runs, None, most)
    candidates = [slots] if slots else range(1, most)
    fits = [_fit(runs, count, most, weight) for count in candidates for weight in (0, 1)]
    best = min(fits, key=lambda fit: fit.misfit, default=unlimited)
    return best if slots or best.misfit < CLEARLY_BETTER * unlimited.misfit else unlimited


def _fit(runs: Sequence[Sequence[Timing]], slots: int | None, most: int, weight: float = 0) -> Sharing:
    spans = [_served(calls, slots or most, weight) for calls in runs]
    crowds = [in_flight(served) for served in spans]
    tokens = np.array([(1, call.prompt, call.reply) for calls in runs for call in calls])
    is_answered = tokens[:, 2] > 0

    def work(slowdown: float) -> list[np.ndarray]:
        found = []
        for served, (times, counts) in zip(spans, crowds, strict=True):
            # A clock that runs as fast as each call advances.
            steps = np.diff(times) / stretch(np.maximum(counts[:-1], 1), slowdown)
            began, ended = np.interp(served.T, times, np.cumsum([0, *steps]))
            found.append(np.maximum(ended - began, INSTANT))
        return found

    def misfit(slowdown: float) -> float:
        alone = np.concatenate(work(slowdown))
        return nnls((tokens / alone[:, None])[is_answered], np.ones(is_answered.sum()))[1]

    slowdown = USUAL_SLOWDOWN
    if min(most, slots or most) > 1:
        slowdown = float(minimize_scalar(misfit, bounds=(0, 1.2), options={"xatol": 0.002}).x)
    return Sharing(misfit(slowdown), slots, slowdown, most, work(slowdown))


def _spans(calls: Sequence[Timing]) -> np.ndarray:
    return np.array([(call.start, call.end) for call in calls])


def _served(calls: Sequence[Timing], slots: int, weight: float) -> np.ndarray:
    """From when to when each call had one of so many slots.

    Calls that are sent together reach the server in any order. So the slots go to them in the order in
    which they seem to have begun: by their ends at a `weight` of 0, and allowing for their lengths at 1.
    """
    spans = _spans(calls)
    times, counts = in_flight(spans)
    if counts.max() <= slots:
        return spans
    busy = np.diff(times) @ np.minimum(counts[:-1], slots)
    sizes = np.array([call.reply + call.prompt / 10 + 1 for call in calls])  # reading is the faster
    began = spans[:, 1] - weight * busy * sizes / sizes.sum()
    free_at = [0.0] * slots
    for n in np.argsort(np.maximum(began, spans[:, 0])):
        spans[n, 0] = min(max(calls[n].start, free_at[0]), calls[n].end)
        heapq.heapreplace(free_at, calls[n].end)
    return spans
