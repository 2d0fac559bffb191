"""How a server shares itself among calls, worked out from when they started and ended."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar, nnls

from .timelines import Timing, in_flight, stretch

USUAL_SLOWDOWN = 0.24  # a published figure for llama.cpp on one GPU, used until one is measured
CLEARLY_BETTER = 0.75  # a queue is believed if it leaves under this share of the misfit without one
INSTANT = 1e-6  # seconds


class Sharing(NamedTuple):
    """`work` holds, for each run, the seconds that each call would have taken alone."""

    misfit: float
    slots: int | None
    slowdown: float
    most_calls: int
    work: list[np.ndarray]
    is_guess: bool  # whether that rests on a slowdown that could not be measured


def fit_sharing(runs: Sequence[Sequence[Timing]], slots: int | None) -> Sharing:
    """The slowdown, and the slots unless they are given, by which the calls' times follow their tokens best.

    Calls that queue end in waves, and calls that share the server end together. If the calls show no
    queue, the slots stay unknown.
    """
    most = max(int(in_flight(_spans(calls))[1].max()) for calls in runs)
    fits = []
    for count in [slots] if slots else range(1, most):
        by_ends = _fit(runs, count, most)
        fits += [by_ends, _fit(runs, count, most, by_ends.slowdown)]
    unlimited = _fit(runs, None, most)
    best = min(fits, key=lambda fit: fit.misfit, default=unlimited)
    return best if slots or best.misfit < CLEARLY_BETTER * unlimited.misfit else unlimited


def _fit(
    runs: Sequence[Sequence[Timing]], slots: int | None, most: int, guess: float | None = None
) -> Sharing:
    served = [_served(calls, slots or most, guess) for calls in runs]
    tokens = np.array([(1, call.prompt, call.reply) for calls in runs for call in calls])
    is_answered = np.array([call.is_answered for calls in runs for call in calls])

    def work(slowdown: float) -> list[np.ndarray]:
        clocked = (_on_calls_clock(spans, slots or most, slowdown) for spans in served)
        return [np.maximum(spans[:, 1] - spans[:, 0], INSTANT) for spans in clocked]

    def misfit(slowdown: float) -> float:
        alone = np.concatenate(work(slowdown))
        return nnls((tokens / alone[:, None])[is_answered], np.ones(is_answered.sum()))[1]

    # The slowdown shows only if some calls had more company than others.
    crowds = np.concatenate(work(0)) / np.concatenate(work(1))
    is_measured = np.ptp(crowds) > 0.5
    slowdown = USUAL_SLOWDOWN
    if is_measured:
        slowdown = float(minimize_scalar(misfit, bounds=(0, 1.2), options={"xatol": 0.002}).x)
    return Sharing(
        misfit(slowdown), slots, slowdown, most, work(slowdown), not is_measured and crowds.max() > 1.5
    )


def _spans(calls: Sequence[Timing]) -> np.ndarray:
    return np.array([(call.start, call.end) for call in calls])


def _on_calls_clock(spans: np.ndarray, slots: int, slowdown: float) -> np.ndarray:
    """The spans by a clock that runs slower while calls slow each other. On it, each takes its time alone."""
    times, counts = in_flight(spans)
    steps = np.diff(times) / stretch(counts[:-1].clip(1, slots), slowdown)
    return np.interp(spans, times, np.cumsum([0, *steps]))


def _served(calls: Sequence[Timing], slots: int, slowdown: float | None) -> np.ndarray:
    """From when to when each call had one of so many slots.

    Calls that are sent together reach the server in any order. So the slots go to them in the order in
    which they ended or, given a guess at the slowdown, in which their lengths suggest that they began.
    """
    spans = _spans(calls)
    if in_flight(spans)[1].max() <= slots:
        return spans
    order = spans[:, 1]
    if slowdown is not None:
        clocked = _on_calls_clock(spans, slots, slowdown)
        times, counts = in_flight(clocked)
        all_work = np.diff(times) @ np.minimum(counts[:-1], slots)
        sizes = np.array([call.reply + call.prompt / 4 + 1 for call in calls])  # reading is the faster
        order = np.maximum(clocked[:, 0], clocked[:, 1] - all_work * sizes / sizes.sum())
    free_at = [0.0] * slots
    for n in np.argsort(order):
        spans[n, 0] = min(max(calls[n].start, free_at[0]), calls[n].end)
        heapq.heapreplace(free_at, calls[n].end)
    return spans
