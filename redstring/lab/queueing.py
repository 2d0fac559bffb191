"""Calls that share a server's slots: what measured ones met there, and when planned ones would end."""

import heapq
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from ..extraction.wavefront import waits_for
from ..settings import Settings
from .runs import Timing


def stretch(served: int, slowdown: float) -> float:
    return 1 + slowdown * (served - 1)


def company_of(calls: Sequence[Timing], slots: int | None) -> list[dict[int, float]]:
    """For each call, the seconds that it was served for, by how many were being served. Extra calls queue."""
    company: list[dict[int, float]] = [{} for _ in calls]
    edges = sorted((time, n) for n, call in enumerate(calls) for time in (call.start, call.end))
    open_calls: set[int] = set()
    for (now, n), (then, _) in pairwise(edges):
        open_calls ^= {n}
        # With more calls than slots, those that end first are taken to be the ones in the slots.
        served = sorted(open_calls, key=lambda n: calls[n].end)[:slots]
        for n in served:
            company[n][len(served)] = company[n].get(len(served), 0) + then - now
    return company


def simulate(
    work: Sequence[Sequence[float]], settings: Settings, slots: int | None, slowdown: float
) -> list[Timing]:
    """The calls of a build in which each document's chunks would take these seconds alone."""
    limit, unread = settings.concurrency, deque(range(len(work)))
    reading: dict[int, list[Any]] = {}  # document: chunks begun, leading chunks done, others done
    ready: deque[tuple[int, int]] = deque()  # waiting for the limiter
    sent: deque[tuple[int, int, float]] = deque()  # waiting in the server
    served: list[tuple[float, int, Timing]] = []  # by the progress at which each ends
    now = progress = 0.0
    calls = []
    while unread or reading:
        while unread and len(reading) < limit:
            reading[unread.popleft()] = [0, 0, set()]
        for document, (begun, leading, early) in reading.items():
            last = min(len(work[document]), leading + len(early) + limit)
            while begun < last and waits_for(begun, settings) <= leading:
                ready.append((document, begun))
                reading[document][0] = begun = begun + 1
        while ready and len(sent) + len(served) < limit:
            sent.append((*ready.popleft(), now))
        while sent and len(served) < (slots or limit):
            document, chunk, start = sent.popleft()
            entry = progress + work[document][chunk], document * 10**9 + chunk, Timing(chunk, start, now, now)
            heapq.heappush(served, entry)
        slowed = stretch(len(served), slowdown)
        reached, which, call = heapq.heappop(served)
        now, progress, document = now + (reached - progress) * slowed, reached, which // 10**9
        calls.append(replace(call, end=now))
        state = reading[document]
        state[2].add(call.chunk)
        while state[1] in state[2]:
            state[2].remove(state[1])
            state[1] += 1
        if state[1] == len(work[document]):
            del reading[document]
    return sorted(calls, key=lambda call: (call.start, call.chunk))
