"""Recognising the `recipe` of a document in a store of schema 1, which is one hash of all its settings."""

import json
from dataclasses import replace
from functools import lru_cache
from itertools import product
from pathlib import Path

from ..extraction.extractor import Run
from ..graph import DocumentGraph
from ..models.local import DEFAULT_MODEL, LocalModel
from ..overrides import Overrides, as_overrides
from ..records import JUDGED, make_id
from .recipes import CHUNKING, Recipe

VERSIONS = ("0.1.0", "0.2.0")
FIRST_DEFAULT_MODEL = "SmolLM2-1.7B-Instruct"
MOST_AT_ONCE = 64  # a higher concurrency is recognised only by a build that has the same


def translated(part: DocumentGraph, run: Run, reading: Recipe) -> DocumentGraph:
    """The part with the recipe `reading`, if its own stands for this run's model and settings."""
    settings = run.settings
    server = run.server
    if not part.recipe.isalnum() or settings.prompt or settings.chunker:
        return part
    identity = "" if server.kind == "rules" else server.identity
    # The hash was of the settings as they printed. These are the parts between those that are tried in turn.
    printed = (
        f"Settings(chunk_size={settings.chunk_size}, overlap={settings.overlap}",
        f"carryover={settings.carryover!r}, carryover_size={settings.carryover_size}, "
        f"gleaning={settings.gleaning}",
        f"entity_types={settings.entity_types}, relations={settings.relations}, terms={settings.terms}, "
        f"instructions={settings.instructions!r}, repeat={settings.repeat})",
    )
    scheduled = (settings.concurrency, settings.schedule, settings.lag)
    for given in (settings.overrides, as_overrides(part.overrides), Overrides()):
        written = f"Overrides(same={given.same}, different={given.different})"
        hashes = _hashes(identity, server.name, printed, scheduled, written, part.embedder or None)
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
def _hashes(
    identity: str, name: str, printed: tuple[str, ...], scheduled: tuple, overrides: str, embedder: str | None
) -> dict[str, dict[str, bool]]:
    """Each recipe that such a build could have had, under any schedule, with how it joined names."""
    first, middle, last = printed
    schedules = [scheduled]
    for concurrency in range(1, MOST_AT_ONCE + 1):
        schedules += [(concurrency, "wavefront", None), (concurrency, "rolling", 2 * (concurrency - 1))]
    found = {}
    for (concurrency, schedule, lag), replies in product(schedules, ("open", "guided")):
        settings = f"{first}, {concurrency=}, {schedule=}, {lag=}, {middle}, {replies=}, {last}"
        for version, consolidate, judge in product(VERSIONS, (True, False), (True, False)):
            recipe = make_id(version, identity, name, settings, consolidate, judge, overrides, embedder)
            found[recipe] = {"consolidate": consolidate, "judge": judge}
    return found
