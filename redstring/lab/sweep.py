"""Building one text under several settings, to compare them."""

from __future__ import annotations

import asyncio
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product
from time import perf_counter
from typing import TYPE_CHECKING, Any

from ..build import build_graph
from ..errors import InputError, require_count
from ..extraction.planning import plan
from ..graph import Graph
from ..models.base import Model
from ..models.local import LocalModel
from ..progress import bar
from ..text.reading import Sources, read_documents
from .drift import variant_pairs

if TYPE_CHECKING:
    import pandas as pd

AXES = ("chunk_size", "concurrency", "schedule", "carryover", "carryover_size", "gleaning", "replies")
BUILD_ONLY = ("consolidate", "judge", "overrides", "tenant", "embedder")


@dataclass(repr=False)
class Study:
    """The runs of a sweep. `graphs[i]` is the graph behind row `i` of `runs`."""

    rows: list[dict[str, Any]] = field(default_factory=list)
    graphs: list[Graph] = field(default_factory=list)

    @property
    def runs(self) -> pd.DataFrame:
        """A row a run: its settings, times, counts and drift. See docs/sweeps.md."""
        import pandas as pd

        return pd.DataFrame(self.rows)

    def __repr__(self) -> str:
        return f"<Study: {len(self.rows)} runs>"


async def sweep(
    sources: Sources,
    *,
    model: Model | None = None,
    repeats: int = 1,
    progress: bool = True,
    study: Study | None = None,
    **settings: Any,
) -> Study:
    """Build the sources once for every combination of the settings that are given as lists, `repeats` times.

    Runs are timed, so they go one at a time, in shuffled order, and never read the cache. Each is added to
    `study` as it ends: pass your own `Study()` to keep the finished runs through an interrupt.

    >>> study = await sweep("paper.pdf", model=model, chunk_size=[1500, 3000], concurrency=[1, 8], repeats=3)
    """
    require_count("repeats", repeats)
    for name in {"cache", "repeat", "store", "allow_partial"} & settings.keys():
        raise InputError(f"a sweep sets {name} itself")
    model, study = model or LocalModel(), study or Study()
    documents = await asyncio.to_thread(read_documents, sources)
    axes = {name: _values(name, settings.pop(name)) for name in AXES if name in settings}
    grid = [settings | dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    # Planning every setting first refuses a bad one before any time is spent on the others.
    extraction = ({name: value for name, value in s.items() if name not in BUILD_ONLY} for s in grid)
    chunks = sum([(await plan(documents, model=model, **setting)).chunks for setting in extraction])
    shuffler = random.Random(0)
    with bar(
        total=chunks * repeats, desc="Sweeping", unit="chunk", smoothing=0, disable=not progress
    ) as shown:
        for repeat in range(repeats):
            for setting in shuffler.sample(grid, len(grid)):
                cold = await model.clear_prompt_cache()
                began = perf_counter()
                graph = await build_graph(
                    documents,
                    model=model,
                    cache=False,
                    repeat=repeat,
                    allow_partial=True,
                    progress=lambda event: shown.update(),
                    **setting,
                )
                study.rows.append(await asyncio.to_thread(_row, graph, perf_counter() - began, cold))
                study.graphs.append(graph)
    return study


def _values(name: str, given: Any) -> Sequence[Any]:
    values = (
        list(dict.fromkeys(given)) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    )
    if not values:
        raise InputError(f"{name} needs at least one value")
    return values


def _row(graph: Graph, seconds: float, cold: bool) -> dict[str, Any]:
    calls, extracted = graph.call_log, graph.extracted
    return {
        "model": graph.parts[0].model,
        "slots": graph.settings["slots"],
        **{name: graph.settings[name] for name in (*AXES, "repeat")},
        "source": "measured",
        "prompt_cache": "cold" if cold else "warm",
        "chunks": sum(len(part.chunks) for part in graph.parts),
        "failed_chunks": sum(len(part.failed) for part in graph.parts),
        "wall_seconds": seconds,
        "overlap": sum(call.end - call.start for call in calls) / seconds,
        "prompt_tokens": sum(call.prompt_tokens or 0 for call in calls),
        "reply_tokens": sum(call.reply_tokens or 0 for call in calls),
        "entities_extracted": len(extracted.joined_entities),
        "entities": len(graph.joined_entities),
        "facts": len(graph.joined_triples),
        "variant_pairs_extracted": variant_pairs(entity.name for entity in extracted.joined_entities),
        "variant_pairs": variant_pairs(entity.name for entity in graph.joined_entities),
        "merges": len(graph.heads),
    }
