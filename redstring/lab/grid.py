"""The grid of a sweep: each run that its arguments ask for."""

import inspect
import json
import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from importlib.metadata import version
from itertools import product
from typing import Any

from more_itertools import always_iterable

from redstring import Document, InputError, LocalModel, Overrides, Plan, Settings, plan
from redstring.tools import fingerprint, make_id

from .runs import AXES, WRITTEN, documents_hash, run_key

DEFAULTS = Settings()
MODEL_OPTIONS = ("seed", "effort", "max_tokens", "threads")
NOT_SETTINGS = ("embedder", "tenant", "cluster")  # keywords of a build that `Settings` does not hold


@dataclass(frozen=True)
class Job:
    """A run to be made."""

    model: Any
    plan: Plan
    settings: dict[str, Any]  # keywords for `build_graph`
    about: dict[str, Any]  # the start of its row


async def jobs_for(documents: list[Document], arguments: dict[str, Any]) -> dict[str, Job]:
    """Every run by its key, in the order in which it is made."""
    combinations = list(_combinations(arguments))
    grid = []
    for _, model in _levels("model", arguments["model"] or LocalModel()):
        # Planning starts no server, so a setting that does not suit a model is refused before it is started.
        plans = []
        for _, settings in combinations:
            taken = {name: settings[name] for name in settings.keys() & inspect.signature(plan).parameters}
            plans.append(await plan(documents, model=model, prices=arguments["prices"], **taken))
        shared = await _described(model)
        shared.update(documents=documents_hash(documents), version=version("redstring-lab"))
        for (names, settings), cost in zip(combinations, plans, strict=True):
            about = {"model": cost.model} | {axis: getattr(cost.settings, axis) for axis in AXES} | names
            others = {name: value for name, value in settings.items() if name not in AXES or name in names}
            about["other_settings"] = json.dumps(others, sort_keys=True, ensure_ascii=False, default=_plain)
            grid.append(Job(model, cost, settings, about | shared))

    shuffler = random.Random(0)
    jobs = {}
    for repeat in arguments["repeats"]:
        for job in shuffler.sample(grid, len(grid)):
            about = job.about | {"repeat": repeat}
            jobs[run_key(about)] = replace(job, about=about)
    return jobs


def _combinations(arguments: dict[str, Any]) -> Iterator[tuple[dict[str, str], dict[str, Any]]]:
    """For each combination, the names of the user's texts and functions, and what is not a default."""
    # A generator would be spent on the first combination.
    arguments = {
        name: list(value) if isinstance(value, Iterator) else value for name, value in arguments.items()
    }
    axes = {axis: _levels(axis, arguments[axis]) for axis in WRITTEN + AXES}
    for levels in product(*axes.values()):
        chosen = dict(arguments)
        names = {}
        for axis, (name, value) in zip(axes, levels, strict=True):
            chosen[axis] = value
            if name:
                names[axis] = name
        if chosen["schedule"] != "rolling" and ("", "rolling") in axes["schedule"]:
            chosen["lag"] = None  # it is meant for the rolling runs
        checked = Settings.from_arguments(chosen)
        settings = {name: chosen[name] for name in NOT_SETTINGS if chosen[name]}
        for name in Settings.__dataclass_fields__:
            value = getattr(checked, name)
            if name in names.keys() & AXES or value not in (None, getattr(DEFAULTS, name)):
                settings[name] = value
        yield names, settings


def _levels(axis: str, given: Any) -> list[tuple[str, Any]]:
    """The values to try, each with its name if it is a text or a function of the user's."""
    levels = []
    if isinstance(given, Mapping) and axis in ("carryover", *WRITTEN):
        levels = [(str(name), value) for name, value in given.items()]
    else:
        values: Any = [None] if given is None else always_iterable(given)
        for value in values:
            if callable(value):
                levels.append((getattr(value, "__name__", "your own"), value))
            elif axis == "prompt" and value:
                levels.append((f"{value!s:.30} #{make_id(value)[:4]}", value))  # prompts often open alike
            else:
                levels.append(("", value.item() if hasattr(value, "item") else value))  # a NumPy number
    if not levels:
        raise InputError(f"{axis} needs at least one value")
    return levels


async def _described(model: Any) -> dict[str, Any]:
    """The columns that say what a run was made on. A language model's server is asked."""
    if getattr(model, "session", None):
        async with model.session() as session:
            server = session.server
    else:
        server = model.describe()
    threads = [server.threads] if server.threads else []
    options = {name: getattr(model, name) for name in MODEL_OPTIONS if hasattr(model, name)}
    return {
        "model": server.name,
        "setup": make_id(server.identity, server.name, server.slots, *threads)[:8],
        "server": server.kind,
        "source": "replayed" if server.kind == "replay" else "measured",
        "slots": server.slots or 0,
        "context": server.context or 0,
        "temperature": server.temperature,
        "model_options": json.dumps(options, default=str),
    }


def _plain(value: Any) -> Any:
    """A function, overrides, a limiter, an embedder or a cluster, as what tells one from another."""
    if callable(value):
        return f"function {fingerprint(value)[:12]}"
    if isinstance(value, Overrides):  # the first studies knew only two kinds, and their runs must be found
        kinds = {field.name: getattr(value, field.name) for field in fields(value)}
        return {kind: given for kind, given in kinds.items() if given or kind in ("same", "different")}
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if hasattr(value, "nthreads"):
        return f"{len(value.nthreads())} Dask worker(s)"
    return getattr(value, "limit", None) or getattr(value, "name", None) or str(value)
