"""Building the same documents under several settings, to compare them."""

from __future__ import annotations

import asyncio
import json
import os
import random
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, fields, is_dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import product
from time import perf_counter
from typing import Any

from ..build import build_graph
from ..errors import InputError, log, require_count
from ..extraction.connection import connect, slots_of
from ..extraction.extractor import AnyModel
from ..models.base import Model, Server
from ..models.cache import cache_home
from ..models.local import LocalModel
from ..planning import Plan, plan
from ..progress import Listener, Tracker
from ..records import Document, make_id
from ..settings import Settings
from ..text.reading import Sources, read_documents
from .grading import Gold, grade, read_gold
from .runs import AXES, Run, documents_hash, measure, run_key
from .study import Study

BUILD = {"consolidate", "judge", "overrides", "tenant", "embedder", "cluster"}


@dataclass(frozen=True)
class _Job:
    """A run to be made. `about` is the start of its row."""

    model: AnyModel
    settings: dict[str, Any]
    plan: Plan
    about: dict[str, Any]


async def sweep(
    sources: Sources,
    *,
    model: AnyModel | Sequence[AnyModel] | None = None,
    repeats: int = 1,
    gold: str | os.PathLike[str] | Mapping[str, Any] | Iterable[Gold] | None = None,
    study: Study | str | os.PathLike[str] | None = None,
    time_cap: float | None = None,
    prices: tuple[float, float] | None = None,
    on_run: Callable[[Study], object] | None = None,
    progress: bool | Listener = True,
    **settings: Any,
) -> Study:
    """Build the sources `repeats` times under each combination of the models and settings given as lists.

    It states the cost, then makes the runs one at a time, in shuffled order and without the reply cache.
    Each is added to `study`, a `Study` or a folder, and runs that are there already are not made again.
    After an interrupt, or at `time_cap` seconds, the same call goes on from the last whole run.

    >>> study = await sweep("paper.pdf", model=model, chunk_size=[1500, 3000], concurrency=[1, 8], repeats=3)
    """
    require_count("repeats", repeats)
    if time_cap is not None and not (isinstance(time_cap, int | float) and time_cap >= 0):
        raise InputError(f"time_cap must be a number of seconds, not {time_cap!r}")
    for name in {"cache", "repeat", "store", "allow_partial"} & settings.keys():
        raise InputError(f"a sweep sets {name} itself")
    documents = await asyncio.to_thread(read_documents, sources)
    golds = await asyncio.to_thread(_labels, gold, documents)
    jobs = await _jobs(documents, _values("model", model or LocalModel()), settings, repeats, prices)
    wanted = {run_key(job.about) for job in jobs}
    # With no study of the user's, runs wait in the cache until the sweep is whole.
    unfinished = cache_home() / "sweeps" / make_id(*sorted(wanted))
    if study is None:
        unfinished.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # runs quote the user's documents
    kept = study if isinstance(study, Study) else await asyncio.to_thread(Study, study or unfinished)
    for job in jobs:
        setup = job.about["setup"], job.about["other_settings"]
        kept.makers[setup] = job.model, job.settings | {"gold": golds}
    ungraded = [run for run in kept.records if run.key in wanted and run.graph and "entity_f1" not in run.row]
    if golds and ungraded:
        await asyncio.to_thread(lambda: kept.add(*(_graded(run, golds) for run in ungraded)))
    done = {run.key for run in kept.records if not run.row["failed_chunks"]}
    left = [job for job in jobs if run_key(job.about) not in done]
    if progress is True:
        print(_cost(left, len(jobs)), file=sys.stderr)

    async def work() -> None:
        with closing(Tracker(progress, "Sweeping")) as tracker:
            tracker.expect(sum(job.plan.chunks for job in left))
            while left:
                run = await _run(left[0], documents, golds, tracker.tell)
                left.pop(0)
                await asyncio.to_thread(kept.add, run)
                if on_run:
                    on_run(kept)

    if left and time_cap != 0:
        await _until(time_cap, asyncio.create_task(work()))
    if left and time_cap:
        log.warning(f"the time cap left {len(left)} of {len(jobs)} runs undone: call sweep again to go on")
    if study is None and not left:
        kept.folder = None
        shutil.rmtree(unfinished, ignore_errors=True)
    return kept


async def _until(seconds: float | None, task: asyncio.Task[None]) -> None:
    # asyncio.timeout needs a current task, which there is not under nest-asyncio.
    try:
        await asyncio.wait([task], timeout=seconds)
    finally:
        task.cancel()
        await asyncio.wait([task])
    if not task.cancelled():
        task.result()


async def _jobs(
    documents: list[Document], models: Sequence[AnyModel], settings: dict[str, Any], repeats: int, prices: Any
) -> list[_Job]:
    """Every run, in the order in which it is made. A bad setting is refused before any server is started."""
    axes = {name: _values(name, settings[name]) for name in AXES if name in settings}
    prompts = _prompts(settings.get("prompt"))
    planned = []
    for model, prompt, *values in product(models, prompts, *axes.values()):
        chosen = settings | dict(zip(axes, values, strict=True)) | ({"prompt": prompt} if prompt else {})
        if chosen.get("schedule", "wavefront") != "rolling" and "rolling" in axes.get("schedule", ()):
            chosen.pop("lag", None)
        extraction = {name: value for name, value in chosen.items() if name not in BUILD}
        planned.append((model, chosen, await plan(documents, model=model, prices=prices, **extraction)))
    servers = {}
    for model in models:
        async with connect(model, Settings(cache=None)) as run:
            servers[model] = run.server
    shuffler, jobs = random.Random(0), {}
    for repeat in range(repeats):
        for model, chosen, cost in shuffler.sample(planned, len(planned)):
            about = _about(servers[model], chosen, documents) | {"repeat": repeat}
            about |= {"prompt": prompts[chosen["prompt"]]} if chosen.get("prompt") else {}
            jobs[run_key(about)] = _Job(model, chosen, cost, about)
    return list(jobs.values())


def _prompts(given: Any) -> dict[str, str]:
    """Each prompt's text, and its name: the key in a dict of them, or else its opening words."""
    if isinstance(given, Mapping):
        named = {text: str(name) for name, text in given.items()}
    else:
        named = {text: f"{text!s:.30}" for text in _values("prompt", given or "")}
    if not named or not all(isinstance(text, str) and (text or len(named) == 1) for text in named):
        raise InputError("prompt must be text, or a list or dict of texts that are not empty")
    return named


def _about(server: Server, chosen: dict[str, Any], documents: list[Document]) -> dict[str, Any]:
    given = Settings.from_arguments(chosen)
    resolved = given.resolved(slots_of(server))
    others = {
        name: given.of_extraction.get(name, value) for name, value in chosen.items() if name not in AXES
    }
    others = {name: value for name, value in others.items() if value is not None}
    return {
        "model": server.name,
        **{name: getattr(resolved, name) for name in AXES},
        "other_settings": json.dumps(others, sort_keys=True, ensure_ascii=False, default=_plain),
        "setup": make_id(server.identity, server.name, server.slots, *filter(None, [server.threads]))[:8],
        "server": server.kind,
        "slots": server.slots or 0,
        "context": server.context or 0,
        "temperature": server.temperature,
        "documents": documents_hash(documents),
        "version": version("redstring-lab"),
        "source": "measured",
    }


def _plain(value: Any) -> Any:
    """Overrides, a limiter, an embedder or a cluster, as what tells one from another."""
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if hasattr(value, "nthreads"):
        return f"{len(value.nthreads())} Dask worker(s)"
    return getattr(value, "limit", None) or getattr(value, "name", None) or str(value)


async def _run(job: _Job, documents: list[Document], golds: list[Gold], tell: Listener) -> Run:
    cold = isinstance(job.model, Model) and await job.model.clear_prompt_cache()
    about = job.about | {"prompt_cache": "cold" if cold else "warm", "started": datetime.now(UTC).isoformat()}
    settings: dict[str, Any] = job.settings | {
        "repeat": about["repeat"],
        "cache": None,
        "allow_partial": True,
    }
    began = perf_counter()
    graph = await build_graph(documents, model=job.model, progress=tell, **settings)
    run = await asyncio.to_thread(measure, about, graph, perf_counter() - began)
    return await asyncio.to_thread(_graded, run, golds)


def _graded(run: Run, golds: list[Gold]) -> Run:
    return replace(run, row=run.row | grade(run.graph, golds)) if golds and run.graph else run


def _values(name: str, given: Any) -> Sequence[Any]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    # A NumPy number, as from a row of `runs`, becomes a plain one.
    values = [value.item() if hasattr(value, "item") else value for value in (given if several else [given])]
    if not values:
        raise InputError(f"{name} needs at least one value")
    return values


def _labels(gold: Any, documents: Sequence[Document]) -> list[Gold]:
    if gold is None:
        return []
    if isinstance(gold, Mapping):
        gold = [Gold.from_dict({"id": "key", **gold})]
    golds = read_gold(gold) if isinstance(gold, str | os.PathLike) else list(gold)
    texts = {document.digest for document in documents}
    if not all(isinstance(labels, Gold) for labels in golds):
        raise InputError("gold must be a file of labels, one record of such a file, or what read_gold gives")
    if golds and not (golds := [labels for labels in golds if texts.intersection(labels.digests)]):
        raise InputError("gold labels none of these documents: its text must be exactly theirs")
    return golds


def _cost(jobs: Sequence[_Job], total: int) -> str:
    calls, prompt, reply, cost = (
        sum(getattr(job.plan, name) or 0 for job in jobs)
        for name in ("calls", "prompt_tokens", "reply_tokens", "cost")
    )
    said = f"{len(jobs)} run(s) to make{f' ({total - len(jobs)} made already)' * (len(jobs) < total)}"
    tokens = f", with an estimated {prompt:,} prompt tokens and {reply:,} reply tokens" * bool(prompt)
    return f"{said}: {calls:,} call(s){tokens}{f', costing about {cost:.3g}' * bool(cost)}."
