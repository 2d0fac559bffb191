"""One measured build, and what is counted about it. See docs/sweeps.md for the columns."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from statistics import fmean
from typing import Any

from redstring import Document, Graph, Plan
from redstring.tools import estimate_tokens, make_id, normalise

from .drift import variant_pairs
from .grading import ratio
from .timelines import Timing, server_wait, timings

AXES = ["chunk_size", "concurrency", "schedule", "carryover", "carryover_size", "gleaning", "replies"]
WRITTEN = ["prompt", "chunker"]  # axes whose column has a name, and `other_settings` what it stands for
CIRCUMSTANCES = ["other_settings", "documents", "version", "setup"]
SETTING: list[str] = CIRCUMSTANCES + AXES  # runs are repeats if they agree in all of these


@dataclass(frozen=True)
class MeasuredRun:
    """A `row` of a study, its calls, a hash of each name that it found, and its graph if that was kept.

    `measures` are the columns of the row that the user's own functions gave. `forecast` is a row of a
    summary, in which `tune` has predicted the whole documents' time at this run's chunk size.
    """

    row: dict[str, Any]
    calls: Sequence[Timing] = ()
    names: Sequence[str] = ()
    graph: Graph | None = None
    measures: Sequence[str] = ()
    forecast: dict[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return run_key(self.row)


def run_key(row: Mapping[str, Any]) -> str:
    return make_id(*(row[name] for name in SETTING), row["repeat"])[:16]


def origin(row: Mapping[str, Any]) -> str:
    """What the runs of one sweep with one model have in common."""
    return row["setup"] + row["documents"] + row["other_settings"]


def documents_hash(documents: Sequence[Document]) -> str:
    return make_id(*(document.digest for document in documents))[:12]


def measure(about: dict[str, Any], plan: Plan, graph: Graph, seconds: float) -> MeasuredRun:
    """The run that built `graph` in `seconds`. `about` is its settings and provenance."""
    calls = graph.call_log
    before = [entity.name for entity in graph.extracted.joined_entities]
    after = [entity.name for entity in graph.joined_entities]
    pairs_before = variant_pairs(before)
    pairs_after = variant_pairs(after)
    names = sorted({make_id(normalise(name))[:10] for name in before})
    timed = [call for call in calls if call.timings] or calls
    looped = sum(call.outcome == "looped" for call in calls)
    row = {
        "chunks": sum(len(part.chunks) for part in graph.parts),
        "failed_chunks": sum(len(part.failed) for part in graph.parts),
        "calls": len(calls),
        "looped_calls": looped,
        "wall_seconds": seconds,
        "first_entity_seconds": _first_entity(graph),
        "overlap": sum(call.end - call.start for call in calls) / seconds,
        "queue_seconds": fmean(call.start - call.queued + server_wait(call) for call in timed),
        "prompt_tokens": _tokens([(call.prompt_tokens, call.system + call.prompt) for call in calls], looped),
        "reply_tokens": _tokens([(call.reply_tokens, call.reply) for call in calls], looped),
        "names_extracted": len(names),
        "entities_extracted": len(before),
        "entities": len(after),
        "facts": len(graph.joined_triples),
        "coverage": _coverage(graph, plan),
        "variant_pairs_extracted": pairs_before,
        "variant_pairs": pairs_after,
        "drift_extracted": ratio(pairs_before, len(before)),
        "drift": ratio(pairs_after, len(after)),
        "merges": len(graph.heads),
    }
    return MeasuredRun(about | row, timings(graph), names, graph)


def _first_entity(graph: Graph) -> float:
    fruitful = set()
    for part in graph.parts:
        mentioned = {mention.chunk_id for mention in part.mentions}
        fruitful |= {(part.document.source, chunk.index) for chunk in part.chunks if chunk.id in mentioned}
    answered = [call for call in graph.call_log if call.reply and not call.error]
    return min((call.end for call in answered if (call.document, call.chunk) in fruitful), default=math.nan)


def _tokens(calls: Sequence[tuple[int | None, str]], looped: int) -> int:
    """The server's counts. A call that was stopped has none, and is estimated at the rate of the others."""
    estimate = sum(estimate_tokens(text) for _, text in calls)
    estimate_of_counted = sum(estimate_tokens(text) for count, text in calls if count)
    if estimate_of_counted:
        return round(sum(count or 0 for count, _ in calls) * estimate / estimate_of_counted)
    return estimate if looped else 0


def _coverage(graph: Graph, plan: Plan) -> float:
    """The share of the spotted names that some mention touches."""
    spotted = set()
    touched = set()
    for part in graph.parts:
        starts = [mention.start for mention in part.mentions]
        reach = [0, *accumulate((mention.end for mention in part.mentions), max)]  # of the first n mentions
        for spot in plan.spotted_names(part.document):
            name = part.document.id, normalise(spot.name)
            spotted.add(name)
            if reach[bisect_left(starts, spot.end)] > spot.start:
                touched.add(name)
    return ratio(len(touched), len(spotted))
