"""Predicting a build's wall clock from a few real calls. See docs/tuning.md."""

from __future__ import annotations

import asyncio
import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from statistics import fmean, stdev
from typing import Any

from ..errors import InputError, require_count
from ..extraction.chunks import chunked
from ..extraction.extractor import AnyModel
from ..graph import Graph
from ..planning import expected_tokens
from ..records import Document
from ..settings import Settings
from ..text.chunking import cut
from ..text.reading import Sources, read_documents
from .queueing import company_of, simulate, stretch
from .runs import NOMINAL, Timing, timings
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
    async def calibrate(
        cls, sources: Sources, *, model: AnyModel | None = None, **settings: Any
    ) -> Simulator:
        """Time ten calls on long and short passages of the sources: two alone, then eight at once."""
        documents = await asyncio.to_thread(read_documents, sources)
        size = Settings(chunk_size=settings.pop("chunk_size", 2000)).chunk_size
        texts = [[d.text[a:b] for d in documents for a, b in cut(d.text, n, 0)] for n in (size, size // 2)]
        picked = [Document(texts[n % 2][n * len(texts[n % 2]) // 10], f"passage {n}") for n in range(10)]
        alone, study = picked[2::5], Study()
        settings |= {"chunk_size": size, "gleaning": 0, "progress": False}
        for passages, concurrency in ((alone, 1), ([p for p in picked if p not in alone], 8)):
            settings["concurrency"] = concurrency
            await sweep(passages, model=model, study=study, **settings)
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

        pairs = [pair for group in groups for pair in zip(group, company_of(group, slots), strict=True)]
        pairs = [(call, company) for call, company in pairs if call.reply and sum(company.values()) > 0]
        if len(pairs) < 2:
            raise InputError("a simulator needs at least two calls that were answered, and not by the cache")
        sizes = np.array([(1, call.prompt, call.reply) for call, _ in pairs], dtype=float)

        def fitted(slowdown: float) -> tuple[float, float, Any, Any]:
            alone = np.array(
                [sum(t / stretch(n, slowdown) for n, t in company.items()) for _, company in pairs]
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
        # Real prompts are longer than nominal ones by their instructions, and real replies in proportion.
        costs[0] += costs[1] * (sizes[:, 1] - planned[:, 1]).mean()
        costs[2] *= sizes[:, 2].sum() / planned[:, 2].sum()
        scatter = alone / (planned @ costs)
        each, prompt, reply = costs.tolist()
        luck = tuple((scatter / scatter.mean()).tolist())
        return cls(each, prompt, reply, float(slowdown), slots, luck, measured, power)

    def predict(self, sources: Sources, *, slots: int | None = None, **settings: Any) -> Prediction:
        """The time to extract the sources with these settings, on the fitted server or with other `slots`."""
        if slots is not None:
            require_count("slots", slots)
        slots = slots or self.slots
        chosen = Settings(**settings).resolved(slots or 8)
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

        def seconds(prompt: int, reply: int) -> float:
            writing = reply**self.reply_power * self.reply_token_seconds
            return self.call_seconds + prompt * self.prompt_token_seconds + writing

        looks = expected_tokens(document, chunked(document, settings).chunks, settings, NOMINAL)
        return [seconds(*first) + settings.gleaning * seconds(*again) for first, again in looks]

    def _doubt(self, count: int, served: int) -> float:
        """The standard error of a prediction's logarithm: from the fit, the run's own luck, and the model."""
        spread = stdev(self.scatter) if len(self.scatter) > 1 else 0.0
        unknown = served > 1 and not self.slowdown_measured
        return math.hypot(
            spread * math.sqrt(1 / max(1, len(self.scatter)) + 1 / count), 0.5 if unknown else 0.1
        )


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
