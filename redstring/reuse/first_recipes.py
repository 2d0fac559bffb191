"""Recognising the `recipe` of a document in a store of schema 1, which is one hash of all its settings."""

import json
from dataclasses import replace
from functools import lru_cache
from itertools import product
from pathlib import Path

from ..extraction.extractor import Run
from ..graph import DocumentGraph
from ..models.local import DEFAULT_MODEL, LocalModel
from ..overrides import Overrides
from ..records import JUDGED, make_id
from .recipes import CHUNKING, Recipe

VERSIONS = ("0.1.0", "0.2.0")
FIRST_DEFAULT_MODEL = "SmolLM2-1.7B-Instruct"
MOST_AT_ONCE = 64  # a higher concurrency is recognised only by a build that has the same
SETTINGS = (  # cut at the settings that are tried in turn
    "Settings(chunk_size={s.chunk_size}, overlap={s.overlap}, \0"
    "carryover={s.carryover!r}, carryover_size={s.carryover_size}, gleaning={s.gleaning}, \0"
    "entity_types={s.entity_types}, relations={s.relations}, terms={s.terms}, "
    "instructions={s.instructions!r}, repeat={s.repeat})"
)


def translated(part: DocumentGraph, run: Run, reading: Recipe) -> DocumentGraph:
    """The part with the recipe `reading`, if its own stands for this run's model and settings."""
    settings = run.settings
    server = run.server
    if not part.recipe.isalnum() or settings.prompt or settings.chunker:
        return part
    identity = "" if server.kind == "rules" else server.identity
    plain = SETTINGS.format(s=settings)
    scheduled = (settings.concurrency, settings.schedule, settings.lag)
    for given in (settings.overrides, Overrides().added(part.overrides), Overrides()):
        written = f"Overrides(same={given.same}, different={given.different})"
        hashes = _hashes(identity, server.name, _spellings(plain, scheduled), written, part.embedder or None)
        if part.recipe in hashes:
            return replace(part, recipe=json.dumps(reading | hashes[part.recipe]))
    # The local model's default weights and context have changed, so its hash cannot be made again.
    names = [server.name]
    if server.name == Path(DEFAULT_MODEL).name:
        names.append(FIRST_DEFAULT_MODEL)
    if (
        isinstance(run.model, LocalModel)
        and part.model.rpartition(", ")[0] in names
        and reading.keys() <= {"model", *CHUNKING}
    ):
        judged = any(merge.reason == JUDGED for merge in part.merges)
        guess = {"chunk_size": "as its chunks show", "consolidate": True, "judge": judged}
        return replace(part, recipe=json.dumps(reading | guess))
    return part


@lru_cache(16)
def _spellings(plain: str, scheduled: tuple[int, str, int | None]) -> tuple[str, ...]:
    """Settings as they were written then, with either reply and under each way to schedule the work."""
    first, middle, last = plain.split("\0")
    schedules = [scheduled]
    for concurrency in range(1, MOST_AT_ONCE + 1):
        schedules += [(concurrency, "wavefront", None), (concurrency, "rolling", 2 * (concurrency - 1))]
    return tuple(
        f"{first}{concurrency=}, {schedule=}, {lag=}, {middle}{replies=}, {last}"
        for (concurrency, schedule, lag), replies in product(schedules, ("open", "guided"))
    )


@lru_cache(16)
def _hashes(
    identity: str, name: str, spellings: tuple[str, ...], overrides: str, embedder: str | None
) -> dict[str, dict[str, bool]]:
    """Each recipe that such a build could have had, with how it joined names."""
    found = {}
    for version, settings, consolidate, judge in product(VERSIONS, spellings, (True, False), (True, False)):
        recipe = make_id(version, identity, name, settings, consolidate, judge, overrides, embedder)
        found[recipe] = {"consolidate": consolidate, "judge": judge}
    return found
