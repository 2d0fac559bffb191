"""Building the same documents under several settings, to compare them."""

import asyncio
import logging
import math
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise
from time import perf_counter
from typing import Any

from redstring import (
    CallLimiter,
    EmbeddingModel,
    Gold,
    Graph,
    InputError,
    Overrides,
    build_graph,
    read_documents,
)
from redstring.tools import (
    AnyModel,
    Sources,
    Tracker,
    cache_home,
    explains_settings,
    make_id,
    on_interrupt,
    require_count,
)

from .analysis import RESERVED, TIMES
from .grading import grade, labels_for
from .grid import Job, jobs_for
from .runs import MeasuredRun, measure, origin
from .study import Study

Measures = Mapping[str, Callable[[Graph], float]]
LONGEST_STALL = 1.0  # seconds. An event loop that is held up for longer may have spoilt a run's times.
log = logging.getLogger("redstring")


@explains_settings
async def sweep(
    sources: Sources,
    *,
    model: AnyModel | Sequence[AnyModel] | None = None,
    repeats: int | range = 1,
    gold: Any = None,
    measures: Measures | None = None,
    study: Study | str | os.PathLike[str] | None = None,
    time_cap: float | None = None,
    prices: tuple[float, float] | None = None,
    on_run: Callable[[Study], object] | None = None,
    progress: bool | Callable = True,
    text_column: str | None = None,
    chunk_size: int | Iterable[int] = 3000,
    concurrency: int | str | Iterable[int] = 1,
    schedule: str | Iterable[str] = "wavefront",
    carryover: Any = "recent",
    carryover_size: int | Iterable[int] = 32,
    gleaning: int | Iterable[int] = 0,
    replies: str | Iterable[str] = "open",
    prompt: str | Iterable[str] = "",
    chunker: Any = None,
    sections: str | Sequence[str] = "body",
    skip_sections: str | Sequence[str] = (),
    overlap: int | None = None,
    lag: int | None = None,
    entity_types: Sequence[str] = (),
    relations: Sequence[str] = (),
    terms: Iterable[str] = (),
    instructions: str = "",
    limiter: CallLimiter | None = None,
    cache: bool = False,
    consolidate: bool = True,
    judge: bool = False,
    overrides: Overrides | None = None,
    phases: int | str | Sequence[str] = 2,
    max_calls: int | None = None,
    seed: int = 0,
    semantics: str = "quadratic",
    base: float | Mapping[str, float] = 0.5,
    embedder: EmbeddingModel | None = None,
    tenant: str | None = None,
    cluster: Any = None,
) -> Study:
    """Build the sources under each combination of some settings, and measure every run.

    Give a list for any of `model`, `chunk_size`, `concurrency`, `schedule`, `carryover`, `carryover_size`,
    `gleaning` and `replies`. `prompt`, `chunker` and `carryover` also take a dict of name to text or
    function, and the runs are then known by those names.

    It states the cost, then makes the runs one at a time, in shuffled order.
    After an interrupt, or at `time_cap`, the same call goes on from the last whole run.

    Args:
        sources: Files, folders, globs, DataFrames or `Document`s.
        model: What reads the chunks, or a list of such. By default a `LocalModel`.
        text_column: The column of a table that has the texts. By default it is found.
        repeats: How many runs to make of each combination, each with a seed of its own.
            A range says which: `range(2, 4)` is the third and the fourth.
        gold: Labels to grade each run by: a file, one record of such a file, or what `read_gold` gives.
        measures: Your own columns, as a dict of name to a function that takes a graph and gives a number.
        study: A `Study` or a folder to add the runs to. Those that it has already are not made again.
        time_cap: The seconds after which to stop. 0 only states the cost.
        prices: What a million prompt tokens and a million reply tokens cost.
        on_run: A function that is given the study after each run.
        progress: Whether to state the cost and show a bar, or a function that is called after each chunk.
        cache: It must be false, since a saved reply is neither a timing nor a repeat.
        embedder: An `EmbeddingModel`, whose work then counts in each run's time.
        tenant: The tenant of the documents.
        cluster: A Dask `distributed.Client` whose workers read the documents.

    >>> study = await rs.sweep(
    ...     rs.sample.document(3000),
    ...     model=rs.RuleModel(),
    ...     chunk_size=[500, 1000],
    ...     measures={"people": lambda graph: sum(graph.entities["type"] == "person")},
    ... )
    >>> study.summary[["chunk_size", "drift", "people"]]
    """
    arguments = dict(locals())
    if not isinstance(repeats, range):
        require_count("repeats", repeats)
        arguments["repeats"] = range(repeats)
    elif min(repeats, default=-1) < 0:
        raise InputError(f"repeats must hold at least one number, and none below 0, not {repeats!r}")
    if time_cap is not None and not (isinstance(time_cap, int | float) and time_cap >= 0):
        raise InputError(f"time_cap must be a number of seconds, not {time_cap!r}")
    if arguments.pop("cache"):
        raise InputError("a sweep never uses the cache")
    measures = measures or {}
    if not isinstance(measures, Mapping) or not all(map(callable, measures.values())):
        raise InputError("measures must be a dict of name to a function of the graph")
    documents = await asyncio.to_thread(read_documents, sources, text_column=text_column)
    golds = await asyncio.to_thread(labels_for, documents, gold)
    jobs = await jobs_for(documents, arguments)

    # With no study of the user's, runs wait in the cache until the sweep is whole.
    unfinished = cache_home() / "sweeps" / make_id(*sorted(jobs))
    if study is None:
        unfinished.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # runs quote the user's documents
    kept = study if isinstance(study, Study) else await asyncio.to_thread(Study, study or unfinished)
    for job in jobs.values():
        kept.given[origin(job.about)] = dict(job.settings, model=job.model, gold=golds, measures=measures)

    def score(*runs: MeasuredRun) -> None:
        if golds or measures:
            kept.add(*(_scored(run, golds, measures) for run in runs))

    done = {run.key: run for run in kept.records if run.key in jobs and not run.row["failed_chunks"]}
    await asyncio.to_thread(score, *done.values())
    left = [job for key, job in jobs.items() if key not in done]
    if progress is True:
        print(_cost(left, len(done)), file=sys.stderr)

    async def work() -> None:
        with closing(Tracker(progress, "Sweeping")) as tracker:
            tracker.expect(sum(job.plan.chunks for job in left))
            while left:
                run = await _run(left[0], documents, tracker.tell)
                left.pop(0)
                await asyncio.to_thread(kept.add, run)  # first, so that a fault in a measure loses no run
                await asyncio.to_thread(score, run)
                if on_run:
                    on_run(kept)

    def advice() -> str:
        return f"{len(jobs) - len(left)} of {len(jobs)} runs are kept: run the same sweep again to go on."

    if left and time_cap != 0:
        with on_interrupt(advice):
            await until(time_cap, asyncio.create_task(work()))
    if left and time_cap:
        log.warning(f"the time cap left {len(left)} of {len(jobs)} runs undone: call sweep again to go on")
    if study is None and not left:
        kept.folder = None
        shutil.rmtree(unfinished, ignore_errors=True)
    return kept


async def until(seconds: float | None, task: asyncio.Task[None]) -> None:
    """Let a task run for at most so long."""
    # asyncio.timeout needs a current task, which there is not under nest-asyncio.
    try:
        await asyncio.wait([task], timeout=seconds)
    finally:
        task.cancel()
        await asyncio.wait([task])
    if not task.cancelled():
        task.result()


async def _run(job: Job, documents: Sources, tell: Callable) -> MeasuredRun:
    is_cold = hasattr(job.model, "clear_prompt_cache") and await job.model.clear_prompt_cache()
    about = job.about | {"prompt_cache": "cold" if is_cold else "warm"}
    about["started"] = datetime.now(UTC).isoformat()
    keywords: dict[str, Any] = dict(job.settings, repeat=about["repeat"], cache=None, allow_partial=True)
    ticks = [perf_counter()]
    ticking = asyncio.create_task(_tick(ticks))
    try:
        graph = await build_graph(documents, model=job.model, progress=tell, **keywords)
    finally:
        ticking.cancel()
    ticks.append(perf_counter())
    seconds = ticks[-1] - ticks[0]
    stalled = sum(after - before for before, after in pairwise(ticks) if after - before > LONGEST_STALL)
    about["disturbed"] = stalled > seconds / 10
    run = await asyncio.to_thread(measure, about, job.plan, graph, seconds)
    if about["disturbed"]:
        log.warning(f"other code held up the event loop for {stalled:.0f} s, so a run's times are left out")
    if about["disturbed"] or about["source"] == "replayed":
        return replace(run, row=run.row | dict.fromkeys(TIMES, math.nan), calls=())
    return run


async def _tick(ticks: list[float]) -> None:
    """Note the time, often. A gap means that no reply could be taken in, as while a notebook's cell runs."""
    while True:
        await asyncio.sleep(LONGEST_STALL / 5)
        ticks.append(perf_counter())


def _scored(run: MeasuredRun, golds: list[Gold], measures: Measures) -> MeasuredRun:
    """A run with its grades and the user's measures. They need only its graph, so they can come later."""
    if not run.graph:
        return run
    row = run.row | (grade(run.graph, golds) if golds else {})
    for name, function in measures.items():
        if name in (*row, *RESERVED) and name not in run.measures:
            raise InputError(f"a study has a column {name!r} already: give your measure another name")
        value = function(run.graph)
        if not hasattr(value, "__float__"):
            raise InputError(f"the measure {name!r} must give a number, not {value!r:.40}")
        row[name] = float(value)
    return replace(run, row=row, measures=list(dict.fromkeys([*run.measures, *measures])))


def _cost(left: Sequence[Job], done: int) -> str:
    plans = [job.plan for job in left]
    said = f"{len(left)} run(s) to make"
    if done:
        said += f" ({done} made already)"
    said += f": {sum(plan.calls for plan in plans):,} call(s)"
    if later := sum(sum(plan.phase_calls.values()) for plan in plans):
        said += f" and at most {later:,} for the later phases"
    if prompt := sum(plan.prompt_tokens for plan in plans):
        reply = sum(plan.reply_tokens for plan in plans)
        said += f", with an estimated {prompt:,} prompt tokens and {reply:,} reply tokens"
    if cost := sum(plan.cost or 0 for plan in plans):
        said += f", costing about {cost:.3g}"
    return f"{said}."
