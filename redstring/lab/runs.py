"""One measured build, and what is counted about it. See docs/sweeps.md for the columns."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean
from typing import Any

from ..calls import Call
from ..graph import DocumentGraph, Graph
from ..models.base import estimate_tokens
from ..planning import Rates, expected_tokens
from ..records import Document, make_id, normalise
from ..rules.index import shared_index
from ..settings import Settings
from .drift import variant_pairs

AXES = ("chunk_size", "concurrency", "schedule", "carryover", "carryover_size", "gleaning", "replies")
CIRCUMSTANCES = ("other_settings", "documents", "version", "setup")
SETTING = (*CIRCUMSTANCES, *AXES)  # runs are repeats if they agree in all of these
# The simulator's unit of size. Saved runs hold it, so it does not follow the prompt: a fit scales it.
NOMINAL = Rates(instructions=144, a_name=20, least_share=0.2)


@dataclass(frozen=True, slots=True)
class Timing:
    """A call without its text. It waited in the server from `start` until `served`, as far as is known.

    The sizes are estimated tokens: of what was sent and received, and `NOMINAL` ones from the text alone.
    """

    chunk: int
    start: float
    served: float
    end: float
    outcome: str = "ok"
    prompt: int = 0
    reply: int = 0
    expected_prompt: int = 0
    expected_reply: int = 0


@dataclass(frozen=True)
class Run:
    """A `row` of a study, its calls, a hash of each name that it found, and its graph if that was kept."""

    row: dict[str, Any]
    calls: Sequence[Timing] = ()
    names: Sequence[str] = ()
    graph: Graph | None = None

    @property
    def key(self) -> str:
        return run_key(self.row)


def run_key(row: Mapping[str, Any]) -> str:
    return make_id(*(row[name] for name in (*SETTING, "repeat")))[:16]


def documents_hash(documents: Sequence[Document]) -> str:
    return make_id(*(document.digest for document in documents))[:12]


def measure(about: Mapping[str, Any], graph: Graph, seconds: float) -> Run:
    """The run that built `graph` in `seconds`. `about` is its settings and provenance."""
    calls, before, after = graph.call_log, graph.extracted.joined_entities, graph.joined_entities
    pairs = [variant_pairs(entity.name for entity in entities) for entities in (before, after)]
    settings = settings_of(graph)
    spotted = [_spotted(part, settings) for part in graph.parts]
    waits = [c.start - c.queued + _server_wait(c) for c in calls if c.timings] or [
        c.start - c.queued for c in calls
    ]
    names = sorted({make_id(normalise(entity.name))[:10] for entity in before})
    stopped = any(call.outcome == "looped" for call in calls)
    row = {
        "chunks": sum(len(part.chunks) for part in graph.parts),
        "failed_chunks": sum(len(part.failed) for part in graph.parts),
        "calls": len(calls),
        "looped_calls": sum(call.outcome == "looped" for call in calls),
        "wall_seconds": seconds,
        "first_entity_seconds": _first_entity(graph),
        "overlap": sum(call.end - call.start for call in calls) / seconds,
        "queue_seconds": fmean(waits),
        "prompt_tokens": _tokens(
            [(call.prompt_tokens, call.system + call.prompt) for call in calls], stopped
        ),
        "reply_tokens": _tokens([(call.reply_tokens, call.reply) for call in calls], stopped),
        "names_extracted": len(names),
        "entities_extracted": len(before),
        "entities": len(after),
        "facts": len(graph.joined_triples),
        "coverage": ratio(sum(found for found, _ in spotted), sum(seen for _, seen in spotted)),
        "variant_pairs_extracted": pairs[0],
        "variant_pairs": pairs[1],
        "drift_extracted": ratio(pairs[0], len(before)),
        "drift": ratio(pairs[1], len(after)),
        "merges": len(graph.heads),
    }
    return Run({**about, **row}, timings(graph), names, graph)


def timings(graph: Graph) -> list[Timing]:
    """The extraction calls that a model answered, in order of start. The cache's answers are no timings."""
    if not graph.call_log:
        return []
    settings = settings_of(graph)
    expected = {
        (part.document.source, index): tokens
        for part in graph.parts
        for index, tokens in enumerate(expected_tokens(part.document, part.chunks, settings, NOMINAL))
    }
    found = []
    for c in sorted(graph.call_log, key=lambda call: call.start):
        if not c.cached and c.chunk is not None and c.kind in ("extract", "glean"):
            start, served, end = (round(t, 4) for t in (c.start, c.start + _server_wait(c), c.end))
            sizes = estimate_tokens(c.system + c.prompt), estimate_tokens(c.reply)
            prompt, reply = expected[c.document, c.chunk][c.kind == "glean"]
            found.append(Timing(c.chunk, start, served, end, c.outcome, *sizes, prompt, reply))
    return found


def settings_of(graph: Graph) -> Settings:
    return Settings(**usable({k: v for k, v in graph.settings.items() if k in Settings.__dataclass_fields__}))


def usable(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Saved settings as a build takes them. Studies of format 1 may name a reply that is gone."""
    return {name: value for name, value in settings.items() if (name, value) != ("replies", "guided")}


def _server_wait(call: Call) -> float:
    worked = (call.timings.get("prompt_ms", 0) + call.timings.get("predicted_ms", 0)) / 1000
    return max(0.0, call.end - call.start - worked) if worked else 0.0


def _first_entity(graph: Graph) -> float:
    found = set()
    for part in graph.parts:
        mentioned = {mention.chunk_id for mention in part.mentions}
        found |= {(part.document.source, chunk.index) for chunk in part.chunks if chunk.id in mentioned}
    answered = (call for call in graph.call_log if call.reply and not call.error)
    return min((call.end for call in answered if (call.document, call.chunk) in found), default=math.nan)


def _tokens(calls: Sequence[tuple[int | None, str]], stopped: bool) -> int:
    """The server's counts. A call that was stopped has none, and is estimated at the rate of the others."""
    counted = sum(count or 0 for count, _ in calls)
    sizes = sum(estimate_tokens(text) for count, text in calls if count)
    return round(sum(estimate_tokens(text) for _, text in calls) * (counted / sizes if sizes else stopped))


def _spotted(part: DocumentGraph, settings: Settings) -> tuple[int, int]:
    """How many of the names that the spotter sees are touched by a mention, and how many it sees."""
    starts, reach = [m.start for m in part.mentions], [0, *accumulate((m.end for m in part.mentions), max)]
    found: dict[str, bool] = defaultdict(bool)
    for spot in shared_index(part.document, settings.glossary).spots:
        found[normalise(spot.name)] |= reach[bisect_left(starts, spot.end)] > spot.start
    return sum(found.values()), len(found)


def ratio(part: int, whole: int) -> float:
    return part / whole if whole else math.nan
