"""Predicting a build's wall clock from real runs. See docs/tuning.md."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.optimize import nnls

from redstring import Document, Graph, InputError, Settings, plan_chunks, read_documents
from redstring.tools import AnyModel, Sources, require_count

from .grid import NOT_SETTINGS
from .sharing import USUAL_SLOWDOWN, fit_sharing
from .study import Study
from .sweep import sweep
from .timelines import Prediction, Timing, answered, simulate, timings

SIMULATED_CALLS = 300  # a short build is drawn again and again, up to about this many calls
LEAST_ERROR = 0.1  # of a prediction's logarithm, for what the simulator leaves out
GUESS_ERROR = 0.5  # the same, for a setting far from any that was fitted


@dataclass(frozen=True)
class Simulator:
    """A server as a few numbers, from which to predict a build's time. `fit` or `calibrate` finds them.

    Args:
        call_seconds: What any call takes when it has the server to itself.
        character_seconds: What it takes besides for each character of its chunk.
        slowdown: By what share each further call that is being served slows them all.
        slots: How many calls the server serves at once, or None if no limit is known.
        scatter: For each fitted call, its time over its predicted time.
        error: By what share it typically misses the runs that it was fitted to.
        most_calls: The most calls that were in flight in those runs.
        longest_chunk: The longest chunk in them. Far beyond this or `most_calls`, the band is wide.

    >>> simulator = await rs.Simulator.calibrate(rs.sample.document(), model=rs.RuleModel())
    >>> simulator.predict(rs.sample.document(), chunk_size=2000, concurrency=8, slots=4)
    about ... simulated
    """

    call_seconds: float
    character_seconds: float
    slowdown: float = USUAL_SLOWDOWN
    slots: int | None = None
    scatter: Sequence[float] = field(default=(1.0,), repr=False)
    error: float = LEAST_ERROR
    most_calls: float = math.inf
    longest_chunk: float = math.inf

    @classmethod
    async def calibrate(
        cls, sources: Sources, *, model: AnyModel | None = None, chunk_size: int = 2000, **settings: Any
    ) -> Simulator:
        """Time ten calls: two on short passages, one after the other, and then eight on long ones at once.

        Args:
            sources: The documents to take the passages from.
            model: The model to time.
            chunk_size: The length of the long passages. The short ones are half of it.
            settings: Other keywords of `sweep`.
        """
        documents = await asyncio.to_thread(read_documents, sources)
        study = Study()
        for count, size, concurrency in ((2, chunk_size // 2, 1), (8, chunk_size, 8)):
            settings.update(chunk_size=chunk_size, concurrency=concurrency, gleaning=0, progress=False)
            await sweep(passages(documents, count, size), model=model, study=study, **settings)
        return cls.fit(study)

    @classmethod
    def fit(cls, measured: Study | Graph) -> Simulator:
        """Fit to runs that were made already. If their server did not tell its slots, they are measured.

        Args:
            measured: A build's graph, or a study whose runs have one set-up and one kind of reply.
        """
        runs = _timed_runs(measured)
        slots = max(row.get("slots") or row.get("counted_slots", 0) for row, _ in runs)
        sharing = fit_sharing([calls for _, calls in runs], slots or None)
        lengths = [np.array([call.characters for call in calls]) for _, calls in runs]

        # A run's work is charged to the planned calls that were answered. So it includes any second attempts,
        # and a refusal, which takes no time, does not count as a fast call.
        counts = np.array(
            [min(answered(calls), row["chunks"] * (1 + row["gleaning"])) for row, calls in runs]
        )
        mean_work = np.array([work.sum() for work in sharing.work]) / counts
        mean_lengths = np.array([length.mean() for length in lengths])
        all_work = np.concatenate(sharing.work)
        all_lengths = np.concatenate(lengths)
        if mean_lengths.max() > 1.25 * mean_lengths.min():
            # Misses count as shares of the time, or the few longest calls would decide the fit.
            fixed, rate = _line(mean_lengths, mean_work, counts / mean_work**2)
        else:  # runs of one chunk size cannot tell a call's cost from a character's, but their calls may
            attempts = len(all_work) / counts.sum()
            fixed, rate = _line(all_lengths, all_work * attempts, np.ones_like(all_work))

        misses = np.log(mean_work / (fixed + rate * mean_lengths))
        least = GUESS_ERROR if sharing.is_guess else LEAST_ERROR
        error = max(least, math.sqrt(np.average(misses**2, weights=counts)))
        scatter = all_work / (fixed + rate * all_lengths)
        return cls(
            fixed,
            rate,
            sharing.slowdown,
            sharing.slots,
            scatter / scatter.mean(),
            error,
            sharing.most_calls,
            int(all_lengths.max()),
        )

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
        totals = []
        for _ in range(max(1, SIMULATED_CALLS // len(chunks))):
            drawn = work * np.resize(random.permutation(self.scatter), len(chunks))
            totals.append(drawn.sum())
            timelines.append(simulate(chunks, drawn.tolist(), chosen.concurrency, slots, self.slowdown))
        walls = np.array([max(call.end for call in calls) for calls in timelines])
        seconds = float(walls.mean() * work.sum() / np.mean(totals))  # the draws must not change the total
        typical = timelines[abs(walls - seconds).argmin()]

        # The errors of the prediction's logarithm: chance, in the fit and in the run, and the model's own.
        chance = np.std(self.scatter) * math.sqrt(1 / len(self.scatter) + 1 / len(chunks))
        served = min(chosen.concurrency, len(chunks), slots or len(chunks))
        longer = float(characters.mean() / self.longest_chunk)
        is_guess = served > self.most_calls or longer > 2
        band = math.exp(1.645 * math.hypot(chance, max(self.error, GUESS_ERROR) if is_guess else self.error))
        high = seconds * band
        if longer > 2:  # what short calls made look like a fixed time may grow with the chunk
            high *= longer
        return Prediction(seconds, seconds / band, high, typical, chosen, slots)


def _timed_runs(measured: Study | Graph) -> list[tuple[dict[str, Any], Sequence[Timing]]]:
    """The settings and the calls of each run that says something about the server's speed."""
    runs: list[Any]
    if isinstance(measured, Graph):
        runs = [(dict(measured.settings, chunks=len(measured.chunks)), timings(measured))]
    elif len({(row["setup"], row["replies"]) for row in measured.rows}) > 1:
        raise InputError("a simulator is for one set-up and one kind of reply: choose with study.select")
    else:
        runs = [(run.row, run.calls) for run in measured.records if not run.row.get("disturbed")]
    if sum(answered(calls) for _, calls in runs) < 2:
        raise InputError("a simulator needs two undisturbed calls that were answered, and not by the cache")
    return [(row, calls) for row, calls in runs if answered(calls)]


def _line(lengths: np.ndarray, work: np.ndarray, weights: np.ndarray) -> list[float]:
    """The seconds for a call and for a character, by least squares, with neither below zero."""
    root = np.sqrt(weights)
    return nnls(np.column_stack([root, root * lengths]), root * work)[0].tolist()


def passages(documents: Sequence[Document], count: int, size: int) -> list[Document]:
    """So many passages of at most `size` characters, spread evenly through the documents."""
    chunks = plan_chunks(documents, Settings(chunk_size=size, overlap=0))
    full = [chunk for chunk in chunks if chunk.characters > size / 2]
    if len(full) >= count:
        chunks = full
    found = []
    for n in range(count):
        chunk = chunks[int((n + 0.5) * len(chunks) / count)]
        text = documents[chunk.document].text[chunk.start : chunk.start + chunk.characters]
        found.append(Document(text, f"passage {n}"))
    return found
