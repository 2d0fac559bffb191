"""Finding a chunk size and a concurrency from a few short runs. See docs/tuning.md."""

import asyncio
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any

from more_itertools import always_iterable

from redstring import (
    Document,
    Endpoint,
    InputError,
    LocalModel,
    ModelError,
    Settings,
    plan_chunks,
    read_documents,
)
from redstring.tools import AnyModel, Sources, on_interrupt, require_count

from .runs import MeasuredRun
from .simulator import Simulator, passages
from .slots import count_slots
from .study import Study
from .sweep import sweep, until
from .timelines import answered, rounded

PROBE = 300  # characters in a passage that is read only to be timed
CHECKED_CHUNKS = 6
NEARLY_BEST = 1.03  # a higher K tells each chunk less, so it must save more than this


async def tune(
    sources: Sources,
    *,
    model: AnyModel | None = None,
    time_cap: float = 120,
    chunk_size: int | Iterable[int] = (1500, 2000, 3000),
    max_concurrency: int = 32,
    settings: Mapping[str, Any] | None = None,
    progress: bool = True,
) -> Study:
    """Measure a server with a few dozen calls, so that `study.recommend()` can choose settings for a build.

    It finds how many calls the server serves at once, compares chunk sizes on an excerpt, predicts the time
    of the whole sources, and checks a prediction with real calls.

    Args:
        sources: Files, folders, globs, DataFrames or `Document`s.
        model: What reads the chunks. By default a `LocalModel`.
        time_cap: The most seconds to spend on calls. Steps that would not fit are left out.
        chunk_size: The sizes to choose among.
        max_concurrency: The most calls to make at once, here and in the recommendation.
        settings: Other keywords of the build, such as `{"schedule": "rolling"}`.
        progress: Whether to say each run as it ends.

    >>> study = await rs.tune(rs.sample.document(), model=rs.RuleModel(), progress=False)
    >>> graph = await rs.build_graph(rs.sample.document(), model=rs.RuleModel(), **study.recommend().settings)
    """
    require_count("max_concurrency", max_concurrency)
    if not (isinstance(time_cap, int | float) and time_cap > 0):
        raise InputError(f"time_cap must be a number of seconds above zero, not {time_cap!r}")
    settings = dict(settings or {})
    if settings.keys() & {"chunk_size", "concurrency", "chunker"}:
        raise InputError("tune chooses chunk_size and concurrency, so settings cannot hold them or a chunker")
    study = Study()
    study.sources = await asyncio.to_thread(read_documents, sources)
    keywords: dict[str, Any] = dict(settings, model=model or LocalModel(), study=study, progress=False)
    sizes = list(always_iterable(chunk_size))
    await sweep(study.sources, chunk_size=sizes, time_cap=0, **keywords)  # checks them, and starts the server

    search = Search(study, keywords, sorted(set(sizes)), max_concurrency, perf_counter() + time_cap, progress)
    with on_interrupt(lambda: "Tuning keeps nothing: run it again, perhaps with a lower time cap."):
        await until(time_cap, asyncio.create_task(search.run()))
    if not study.records:
        raise ModelError(f"the model did not answer two short calls in {time_cap:g} s: raise time_cap")
    await asyncio.to_thread(search.forecast)
    return study


@dataclass
class Search:
    """The steps of one tuning. Each leaves its runs in the study, so it can be stopped at any point."""

    study: Study
    keywords: dict[str, Any]  # of every sweep
    sizes: list[int]
    most_calls: int  # the highest K that may be tried or recommended
    deadline: float
    progress: bool
    compared: list[MeasuredRun] = field(default_factory=list)  # the runs of one excerpt at each chunk size
    check: str = "There was no time to check a prediction."

    async def run(self) -> None:
        await self.find_slots()
        await self.compare_sizes()
        await asyncio.to_thread(self.forecast)
        try:
            best = self.study.recommend().row
        except InputError:  # no size found enough, which the user's own `recommend` will say
            return
        count = min(best["concurrency"], CHECKED_CHUNKS)
        await self.measure(passages(self.study.sources, count, best["chunk_size"]), best["chunk_size"], count)

    async def find_slots(self) -> None:
        """Time two calls alone, then four times as many at once, and so on until the slots are full."""
        size = min(PROBE, self.sizes[0])
        chunks = await asyncio.to_thread(plan_chunks, self.study.sources, Settings(chunk_size=self.sizes[0]))
        self.most_calls = min(self.most_calls, len(chunks))
        count = 2
        run = await self.measure(passages(self.study.sources, count, size), self.sizes[-1], 1)
        if not run:
            return
        slots = run.row["slots"] or await self.watch_replies(run)
        while run.calls:
            # Up to half of the time that is left, even if the server is no faster with more calls.
            affordable = count * (self.deadline - perf_counter()) / 2 / run.row["wall_seconds"]
            count = int(min(4 * count, affordable, self.most_calls, slots or self.most_calls))
            if count < 1.5 * run.row["concurrency"]:  # too few more to show anything new
                return
            run = await self.measure(passages(self.study.sources, count, size), self.sizes[-1], count)
            if not run:
                return
            first_calls = run.calls[:count]
            if answered(first_calls) < len(first_calls):  # this server has no queue, and turns calls away
                self.most_calls = max(1, answered(first_calls))
            elif not slots and Simulator.fit(self.study).slots:
                return

    async def watch_replies(self, first: MeasuredRun) -> int | None:
        """Count the slots of a server that streams, and note them on the first run for the simulator."""
        model = self.keywords["model"]
        if not isinstance(model, Endpoint) or self.keywords.get("limiter") or self.most_calls == 1:
            return None
        if slots := await count_slots(model, self.most_calls):
            self.study.add(replace(first, row=first.row | {"counted_slots": slots}))
        return slots

    async def compare_sizes(self) -> None:
        """Read one excerpt at each size, the largest first: two chunks of that, or if time is short, one."""
        simulator = Simulator.fit(self.study)
        concurrency = self.highest_concurrency(simulator)
        size = self.sizes[-1]
        excerpt = passages(self.study.sources, 1, size * 9 // 5)
        seconds = simulator.predict(excerpt, chunk_size=size, concurrency=concurrency).seconds
        if seconds * (len(self.sizes) + 1) > self.deadline - perf_counter():
            excerpt = passages(self.study.sources, 1, size)
        for size in reversed(self.sizes):
            chunks = len(plan_chunks(excerpt, Settings(chunk_size=size)))
            run = await self.measure(excerpt, size, min(concurrency, chunks))
            if run and not run.row["failed_chunks"]:
                self.compared.append(run)

    async def measure(self, documents: list[Document], size: int, concurrency: int) -> MeasuredRun | None:
        """Predict a run and then make it, unless it would pass the time cap or has been made."""
        setting: dict[str, Any] = {"chunk_size": size, "concurrency": concurrency}
        made = len(self.study.records)
        if made:
            built = self.study.settings_of(self.study.rows[0]) | setting
            predicted = Simulator.fit(self.study).predict(documents, **built).seconds
            if perf_counter() + predicted > self.deadline:
                return None
        await sweep(documents, **self.keywords, **setting)
        if len(self.study.records) == made:
            return None
        run = self.study.records[-1]
        if not made and run.graph and run.graph.failures and answered(run.calls) < 2:
            raise ModelError(run.graph.failures)
        said = f"{run.row['calls']} call(s), {concurrency} at once, took {rounded(run.row['wall_seconds'])} s"
        if made:
            said += f" against a predicted {rounded(predicted)} s"
            self.check = f"In the last check, {said}."
        if self.progress:
            print(f"{said}.", file=sys.stderr)
        return run

    def highest_concurrency(self, simulator: Simulator) -> int:
        """No more than the slots until they have been timed full, nor than was tried if they are unknown."""
        if simulator.slots and simulator.slots <= simulator.most_calls:
            return self.most_calls
        return int(min(self.most_calls, simulator.slots or simulator.most_calls))

    def forecast(self) -> None:
        """Give each compared run the best K at its chunk size, and the time of the whole sources with it."""
        simulator = Simulator.fit(self.study)
        if self.study.rows[0]["slots"]:
            server = f"The server says that it has {simulator.slots} slot(s)."
        elif simulator.slots:
            server = f"The server was measured to serve {simulator.slots} call(s) at once."
        else:
            server = f"The slots are unknown: {simulator.most_calls} call(s) at once showed no clear queue."
        sizes = [run.row["chunk_size"] for run in self.compared]
        if untried := [size for size in self.sizes if size not in sizes]:
            server += f" No whole run of chunk size {untried} fitted the time cap."
        self.study.records = [replace(run, forecast={}) for run in self.study.records]
        for run in self.compared or self.study.records[-1:]:
            built = self.study.settings_of(run.row)
            predictions = [
                simulator.predict(self.study.sources, **built | {"concurrency": k})
                for k in range(1, self.highest_concurrency(simulator) + 1)
            ]
            least = min(prediction.seconds for prediction in predictions)
            best = next(p for p in predictions if p.seconds <= NEARLY_BEST * least)
            row = dict(run.row, concurrency=best.settings.concurrency, wall_seconds=best.seconds)
            time = f"At K={row['concurrency']} the whole text takes {best}; the rest is from an excerpt."
            row.update(runs=1, source="simulated", note=f"\n{time}\n{server}\n{self.check}")
            self.study.add(replace(run, forecast=row))
