"""Predicting a build's wall clock from real calls. See docs/tuning.md."""

from __future__ import annotations

import asyncio
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.optimize import nnls

from redstring import Document, Graph, InputError, Settings, plan_chunks, read_documents
from redstring.tools import AnyModel, Sources, require_count

from .grid import NOT_SETTINGS
from .study import Study
from .sweep import sweep
from .timelines import Prediction, Timing, simulate, stretch, timings

USUAL_SLOWDOWN = 0.24  # a published figure for llama.cpp on one GPU, used until calls have overlapped
SLOWDOWNS = [n / 50 for n in range(61)]  # those that a fit tries
SIMULATED_CALLS = 300  # a short build is drawn again and again, up to about this many calls


@dataclass(frozen=True)
class Simulator:
    """A server as a few numbers, from which to predict a build's time. `calibrate` or `fit` finds them.

    Args:
        call_seconds: What any call takes when it has the server to itself.
        character_seconds: What it takes besides for each character of its chunk.
        slowdown: By what share each further call that is being served slows them all.
        slots: How many calls the server serves at once, or None for any number.
        scatter: For each fitted call, its time over its predicted time.
        slowdown_measured: Whether the fitted calls showed the slowdown. If not, the band is wide.

    >>> simulator = await rs.Simulator.calibrate(rs.sample.document(), model=rs.RuleModel())
    >>> simulator.predict(rs.sample.document(), chunk_size=2000, concurrency=8, slots=4)
    about ... simulated
    """

    call_seconds: float
    character_seconds: float
    slowdown: float = USUAL_SLOWDOWN
    slots: int | None = None
    scatter: Sequence[float] = field(default=(1.0,), repr=False)
    slowdown_measured: bool = True

    @classmethod
    async def calibrate(
        cls, sources: Sources, *, model: AnyModel | None = None, chunk_size: int = 2000, **settings: Any
    ) -> Simulator:
        """Time ten calls on long and short passages: two alone, then eight at once.

        Args:
            sources: The documents to take the passages from.
            model: The model to time.
            chunk_size: The length of the long passages. The short ones are half of it.
            settings: Other keywords of `sweep`.
        """
        documents = await asyncio.to_thread(read_documents, sources)
        passages: list[Document] = []
        for size in (chunk_size, chunk_size // 2):
            chunks = plan_chunks(documents, Settings(chunk_size=size, overlap=0))
            for n in range(5):
                chunk = chunks[n * len(chunks) // 5]
                text = documents[chunk.document].text[chunk.start :][: chunk.characters]
                passages.append(Document(text, f"passage {len(passages)}"))
        alone = [passages.pop(7), passages.pop(2)]  # one of each length, from the middle of the text
        study = Study()
        for group, concurrency in ((alone, 1), (passages, 8)):
            settings.update(concurrency=concurrency, gleaning=0, progress=False)
            await sweep(group, model=model, study=study, chunk_size=chunk_size, **settings)
        return cls.fit(study)

    @classmethod
    def fit(cls, measured: Study | Graph) -> Simulator:
        """Fit to calls that were made already.

        Args:
            measured: A build's graph, or a study whose runs have one set-up and one kind of reply.
        """
        if isinstance(measured, Graph):
            return cls.from_calls([timings(measured)], measured.settings.get("slots"))
        if len({(row["setup"], row["replies"]) for row in measured.rows}) > 1:
            raise InputError("a simulator is for one set-up and one kind of reply: choose with study.select")
        slots = max((row["slots"] for row in measured.rows), default=0)
        return cls.from_calls([run.calls for run in measured.records], slots or None)

    @classmethod
    def from_calls(cls, groups: Iterable[Sequence[Timing]], slots: int | None) -> Simulator:
        """Fit to groups of calls, such as the `calls` of a study's `records`.

        Args:
            groups: Each holds all that the server was doing at the time.
            slots: How many calls the server serves at once, or None for any number.
        """
        calls = []
        companies = []
        for group in groups:
            for call, company in zip(group, _companies(group, slots), strict=True):
                if call.reply and company.total():
                    calls.append(call)
                    companies.append(company)
        if len(calls) < 2:
            raise InputError("a simulator needs at least two calls that were answered, and not by the cache")
        crowds = np.arange(1, max(map(max, companies)) + 1)
        seconds = np.array([[company[crowd] for crowd in crowds.tolist()] for company in companies])
        tokens = np.array([(1, call.prompt, call.reply) for call in calls])

        def alone(slowdown: float) -> np.ndarray:
            return seconds @ (1 / stretch(crowds, slowdown))

        def misfit(slowdown: float) -> float:
            """How far the times alone are from following what each call really read and wrote."""
            return nnls(tokens / alone(slowdown)[:, None], np.ones(len(calls)))[1]

        mean_crowds = seconds @ crowds / seconds.sum(axis=1)
        is_measured = bool(np.ptp(mean_crowds) > 0.5)
        slowdown = min(SLOWDOWNS, key=misfit) if is_measured else USUAL_SLOWDOWN
        # Before a call is made, only the length of its chunk is known.
        lengths = np.array([(1, call.characters) for call in calls])
        call_seconds, character_seconds = nnls(lengths, alone(slowdown))[0].tolist()
        scatter = alone(slowdown) / (lengths @ (call_seconds, character_seconds))
        return cls(call_seconds, character_seconds, slowdown, slots, scatter / scatter.mean(), is_measured)

    def predict(self, sources: Sources, *, slots: int | None = None, **settings: Any) -> Prediction:
        """The time that extraction would take.

        Args:
            sources: The documents.
            slots: The slots of another server, in place of the fitted one's.
            settings: Keywords of `build_graph`, such as `chunk_size`, `concurrency` and `schedule`.
        """
        if slots is not None:
            require_count("slots", slots)
        slots = slots or self.slots
        settings = {name: value for name, value in settings.items() if name not in NOT_SETTINGS}
        chosen = Settings(**settings).resolved(slots or 8)
        # In order of what they wait for, so that several documents fill each other's idle slots.
        chunks = sorted(plan_chunks(read_documents(sources), chosen))
        characters = np.array([chunk.characters for chunk in chunks])
        work = (self.call_seconds + self.character_seconds * characters) * (1 + chosen.gleaning)
        random = np.random.default_rng(0)
        timelines = []
        for _ in range(max(1, SIMULATED_CALLS // len(chunks))):
            luck = np.resize(random.permutation(self.scatter), len(chunks))
            timelines.append(
                simulate(chunks, (work * luck).tolist(), chosen.concurrency, slots, self.slowdown)
            )
        walls = np.array([max(call.end for call in calls) for calls in timelines])
        seconds = float(walls.mean())
        typical = timelines[abs(walls - seconds).argmin()]

        # The errors of the prediction's logarithm: chance, in the fit and in the run, and the model's form.
        chance = np.std(self.scatter) * math.sqrt(1 / len(self.scatter) + 1 / len(chunks))
        is_guess = not self.slowdown_measured and min(chosen.concurrency, len(chunks)) > 1 and slots != 1
        band = math.exp(1.645 * math.hypot(chance, 0.5 if is_guess else 0.1))
        return Prediction(seconds, seconds / band, seconds * band, typical, chosen)


def _companies(calls: Sequence[Timing], slots: int | None) -> list[Counter[int]]:
    """For each call, the seconds that it was served for, by how many calls were being served."""
    companies: list[Any] = [Counter() for _ in calls]
    edges = sorted((time, n) for n, call in enumerate(calls) for time in (call.start, call.end))
    in_flight: set[int] = set()
    for (now, n), (then, _) in pairwise(edges):
        in_flight ^= {n}  # it starts or ends
        # With more calls than slots, those that end first are taken to be the ones in the slots.
        served = sorted(in_flight, key=lambda n: calls[n].end)[:slots]
        for n in served:
            companies[n][len(served)] += then - now
    return companies
