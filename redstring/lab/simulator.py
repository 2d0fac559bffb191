"""Predicting a build's wall clock from a few real calls. See docs/tuning.md."""

from __future__ import annotations

import asyncio
import heapq
import math
import random
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import cycle, pairwise
from statistics import fmean, stdev
from typing import Any

from ..errors import InputError, require_count
from ..extraction.pipeline import chunks_of
from ..extraction.planning import expected_tokens
from ..extraction.schedule import waits_for
from ..extraction.settings import Settings
from ..graph import Graph
from ..models.base import Model, Server
from ..records import Document
from ..text.chunking import cut
from ..text.index import TextIndex
from ..text.reading import Sources, read_documents
from .runs import Timing, timings
from .study import Study
from .sweep import sweep

USUAL_SLOWDOWN = 0.24  # a published figure for llama.cpp on one GPU, used until calls have overlapped
SIMULATED_CALLS = 300  # a short build is drawn again and again, up to about this many calls


@dataclass(frozen=True, repr=False)
class Prediction:
    """A simulated wall clock in `seconds`, the 90% band from `low` to `high`, and one likely timeline."""

    seconds: float
    low: float
    high: float
    calls: Sequence[Timing]
    settings: Settings

    def __repr__(self) -> str:
        low, seconds, high = (f"{float(f'{t:.3g}'):g}" for t in (self.low, self.seconds, self.high))
        return f"about {seconds} s ({low} to {high} s), simulated"


@dataclass(frozen=True)
class Simulator:
    """A server as a few numbers. A call alone takes `call_seconds`, and more for each token that is planned.

    The planned reply is first raised to `reply_power`: replies grow more slowly than their chunks.

    Each further call being served slows all of them by `slowdown`. `scatter` is how the fitted calls
    compared with their predictions.

    >>> simulator = await Simulator.calibrate("paper.pdf", model=model)  # or Simulator.fit(study)
    >>> simulator.predict("paper.pdf", chunk_size=2000, concurrency=8, slots=4)
    """

    call_seconds: float
    prompt_token_seconds: float
    reply_token_seconds: float
    slowdown: float = USUAL_SLOWDOWN
    slots: int | None = None
    scatter: Sequence[float] = field(default=(), repr=False)
    slowdown_measured: bool = True
    reply_power: float = 1.0

    @classmethod
    async def calibrate(cls, sources: Sources, *, model: Model | None = None, **settings: Any) -> Simulator:
        """Time ten calls on long and short passages of the sources: two alone, then eight at once."""
        documents = await asyncio.to_thread(read_documents, sources)
        size = Settings(chunk_size=settings.pop("chunk_size", 2000)).chunk_size
        texts = [[d.text[a:b] for d in documents for a, b in cut(d.text, n, 0)] for n in (size, size // 2)]
        picked = [Document(texts[n % 2][n * len(texts[n % 2]) // 10], f"passage {n}") for n in range(10)]
        alone, study = picked[2::5], Study()
        for passages, concurrency in ((alone, 1), ([p for p in picked if p not in alone], 8)):
            fixed: dict[str, Any] = {
                "chunk_size": size,
                "concurrency": concurrency,
                "gleaning": 0,
                "progress": False,
            }
            await sweep(passages, model=model, study=study, **settings | fixed)
        return cls.fit(study)

    @classmethod
    def fit(cls, measured: Study | Graph) -> Simulator:
        """Fit to the calls of a build, or of a study's runs on one set-up with one kind of reply."""
        if isinstance(measured, Graph):
            return cls.from_calls([timings(measured)], measured.settings.get("slots"))
        if len({(row["setup"], row["replies"]) for row in measured.rows}) > 1:
            raise InputError("a simulator is for one set-up and one kind of reply: choose with study.select")
        slots = next((row["slots"] for row in measured.rows), None)
        return cls.from_calls([run.calls for run in measured.records], slots or None)

    @classmethod
    def from_calls(cls, groups: Iterable[Sequence[Timing]], slots: int | None) -> Simulator:
        """Fit to groups of calls. Each group holds all that its server was doing at the time."""
        import numpy as np
        from scipy.optimize import nnls

        pairs = [pair for group in groups for pair in zip(group, _company(group, slots), strict=True)]
        pairs = [(call, company) for call, company in pairs if call.reply and sum(company.values()) > 0]
        if len(pairs) < 2:
            raise InputError("a simulator needs at least two calls that were answered, and not by the cache")
        sizes = np.array([(1, call.prompt, call.reply) for call, _ in pairs], dtype=float)

        def fitted(slowdown: float) -> tuple[float, float, Any, Any]:
            alone = np.array(
                [sum(t / _stretch(n, slowdown) for n, t in company.items()) for _, company in pairs]
            )
            costs, misfit = nnls(sizes / alone[:, None], np.ones(len(alone)))
            return misfit, slowdown, costs, alone

        crowds = [fmean(company, company.values()) for _, company in pairs]
        measured = max(crowds) - min(crowds) > 0.5
        candidates = np.linspace(0, 1.2, 61) if measured else [USUAL_SLOWDOWN]
        _, slowdown, costs, alone = min(map(fitted, candidates), key=lambda fit: fit[0])
        planned = np.array([(1, call.expected_prompt, call.expected_reply) for call, _ in pairs], dtype=float)
        power = _elasticity(planned[:, 2], sizes[:, 2])
        planned[:, 2] **= power
        costs = costs * sizes.sum(axis=0) / planned.sum(axis=0)
        scatter = alone / (planned @ costs)
        each, prompt, reply = costs.tolist()
        luck = tuple((scatter / scatter.mean()).tolist())
        return cls(each, prompt, reply, float(slowdown), slots, luck, measured, power)

    def predict(self, sources: Sources, *, slots: int | None = None, **settings: Any) -> Prediction:
        """The time to extract the sources with these settings, on the fitted server or with other `slots`."""
        if slots is not None:
            require_count("slots", slots)
        slots = slots or self.slots
        chosen = Settings.from_keywords(settings).resolved(Server("", "other", slots), "open")
        work = [self._work(document, chosen) for document in read_documents(sources)]
        count, shuffler, scatter = sum(map(len, work)), random.Random(0), list(self.scatter or [1.0])
        timelines = []
        for _ in range(max(1, SIMULATED_CALLS // count)):
            luck = cycle(shuffler.sample(scatter, len(scatter)))
            drawn = [[seconds * next(luck) for seconds in document] for document in work]
            timelines.append(simulate(drawn, chosen, slots, self.slowdown))
        seconds = fmean(map(_wall, timelines))
        nearest = min(timelines, key=lambda calls: abs(_wall(calls) - seconds))
        band = math.exp(1.645 * self._doubt(count, min(chosen.concurrency, count, slots or count)))
        return Prediction(seconds, seconds / band, seconds * band, nearest, chosen)

    def _work(self, document: Document, settings: Settings) -> list[float]:
        """The seconds that each chunk would take alone."""
        index = _index(document.text, tuple(settings.glossary.items()))
        return [
            sum(
                times
                * (
                    self.call_seconds
                    + prompt * self.prompt_token_seconds
                    + reply**self.reply_power * self.reply_token_seconds
                )
                for times, (prompt, reply) in zip((1, settings.gleaning), looks, strict=True)
            )
            for looks in expected_tokens(chunks_of(document, settings), index, settings)
        ]

    def _doubt(self, count: int, served: int) -> float:
        """The standard error of a prediction's logarithm: from the fit, the run's own luck, and the model."""
        spread = stdev(self.scatter) if len(self.scatter) > 1 else 0.0
        unknown = served > 1 and not self.slowdown_measured
        return math.hypot(
            spread * math.sqrt(1 / max(1, len(self.scatter)) + 1 / count), 0.5 if unknown else 0.1
        )


@lru_cache(maxsize=64)  # a slider asks about the same text again and again
def _index(text: str, glossary: tuple[tuple[str, str], ...]) -> TextIndex:
    return TextIndex(text, dict(glossary))


def _elasticity(expected: Any, replies: Any) -> float:
    """The power by which replies follow their chunks' names. Some models write as much about any chunk.

    Few or noisy calls leave it near a half, which is about what the published runs show.
    """
    import numpy as np

    x, y = (np.log(sizes) - np.log(sizes).mean() for sizes in (expected, replies))
    noise = max(1e-6, ((y - x * (x @ y) / max(x @ x, 1e-9)) ** 2).sum() / max(1, len(x) - 2))
    return float(((x @ y / noise + 0.5 / 0.3**2) / (x @ x / noise + 1 / 0.3**2)).clip(0, 1))


def _wall(calls: Sequence[Timing]) -> float:
    return max(call.end for call in calls)


def _stretch(served: int, slowdown: float) -> float:
    return 1 + slowdown * (served - 1)


def _company(calls: Sequence[Timing], slots: int | None) -> list[dict[int, float]]:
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
        stretch = _stretch(len(served), slowdown)
        reached, which, call = heapq.heappop(served)
        now, progress, document = now + (reached - progress) * stretch, reached, which // 10**9
        calls.append(replace(call, end=now))
        state = reading[document]
        state[2].add(call.chunk)
        while state[1] in state[2]:
            state[2].remove(state[1])
            state[1] += 1
        if state[1] == len(work[document]):
            del reading[document]
    return sorted(calls, key=lambda call: (call.start, call.chunk))
