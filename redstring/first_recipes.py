"""Recognising the `recipe` of a document in a store of schema 1, which is one hash of all its settings."""

import json
from dataclasses import replace
from functools import lru_cache
from itertools import product
from pathlib import Path

from .consolidation import Overrides
from .extraction.settings import Settings
from .graph import DocumentGraph
from .models.base import Server
from .models.local import DEFAULT_MODEL
from .records import make_id
from .reuse import CHUNKING, JUDGED, reading_of

VERSION = "0.1.0"
FIRST_DEFAULT_MODEL = "SmolLM2-1.7B-Instruct"
MOST_AT_ONCE = 64  # a higher concurrency is recognised only by a build that has the same
SETTINGS = (
    "Settings(chunk_size={s.chunk_size}, overlap={s.overlap}, concurrency={concurrency}, "
    "schedule={schedule!r}, lag={lag}, carryover={s.carryover!r}, carryover_size={s.carryover_size}, "
    "gleaning={s.gleaning}, replies={replies!r}, entity_types={s.entity_types}, relations={s.relations}, "
    "terms={s.terms}, instructions={s.instructions!r}, repeat={s.repeat})"
)


def translated(
    part: DocumentGraph, settings: Settings, server: Server, overrides: Overrides, is_local: bool
) -> DocumentGraph:
    """The part with a recipe of today's kind, if its own stands for this model and these settings."""
    if not part.recipe.isalnum() or settings.prompt:
        return part
    reading = reading_of(settings, server)
    identity = "" if server.kind == "rules" else server.identity
    for given in (overrides, Overrides().added(part.overrides), Overrides()):
        hashes = _hashes(identity, server.name, _spellings(settings), repr(given), part.embedder or None)
        if part.recipe in hashes:
            return replace(part, recipe=json.dumps(reading | hashes[part.recipe]))
    # The local model's default weights and context have changed, so its hash cannot be made again.
    names = [server.name]
    if server.name == Path(DEFAULT_MODEL).name:
        names.append(FIRST_DEFAULT_MODEL)
    if is_local and part.model.rpartition(", ")[0] in names and reading.keys() <= {"model", *CHUNKING}:
        judged = any(merge.reason == JUDGED for merge in part.merges)
        guess = {"chunk_size": "as its chunks show", "consolidate": True, "judge": judged}
        return replace(part, recipe=json.dumps(reading | guess))
    return part


def _spellings(s: Settings) -> tuple[str, ...]:
    """These settings as they were written then, under each way to schedule the work."""
    schedules = [(s.concurrency, s.schedule, s.lag)]
    for concurrency in range(1, MOST_AT_ONCE + 1):
        schedules += [(concurrency, "wavefront", None), (concurrency, "rolling", 2 * (concurrency - 1))]
    return tuple(
        SETTINGS.format(s=s, concurrency=concurrency, schedule=schedule, lag=lag, replies=replies)
        for (concurrency, schedule, lag), replies in product(schedules, ("open", "guided"))
    )


@lru_cache(16)
def _hashes(
    identity: str, name: str, spellings: tuple[str, ...], overrides: str, embedder: str | None
) -> dict[str, dict[str, bool]]:
    """Each recipe that such a build could have had, with how it joined names."""
    found = {}
    for settings, consolidate, judge in product(spellings, (True, False), (True, False)):
        recipe = make_id(VERSION, identity, name, settings, consolidate, judge, overrides, embedder)
        found[recipe] = {"consolidate": consolidate, "judge": judge}
    return found
