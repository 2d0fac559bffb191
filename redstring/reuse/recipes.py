"""A document's recipe: hashes of the model and settings that made it, and whether a build wants others."""

import json
from dataclasses import replace
from typing import Any

from ..extraction.extractor import Run
from ..graph import DocumentGraph
from ..models.fingerprint import fingerprint
from ..records import Document, make_id
from ..settings import Settings
from ..text.chunking import chunked
from ..text.selection import spans_to_read

Recipe = dict[str, Any]
SCHEDULING = {"concurrency", "schedule", "lag"}
SELECTING = {"sections", "skip_sections"}
CHUNKING = {"chunk_size", "overlap", "chunker", *SELECTING}
PROMPTING = {"prompt", "instructions", "replies", "gleaning"}  # only a language model heeds these
JOINING = {"consolidate", "judge"}


def recipe_of(run: Run) -> Recipe:
    """A hash of the model, and of each setting that is not at its default and can change what is found."""
    settings = run.settings
    ignored = set(SCHEDULING)
    if not run.session:
        ignored |= PROMPTING
    if settings.carryover == "none":
        ignored.add("carryover_size")
    defaults = Settings(chunk_size=settings.chunk_size).resolved(1).of_extraction
    defaults["chunk_size"] = Settings.chunk_size
    recipe = {"model": make_id(run.server.identity, run.server.name) if run.server.identity else ""}
    for name, value in settings.of_extraction.items():
        if name not in ignored and value != defaults[name] and (value or defaults[name]):
            recipe[name] = _hashed(value)
    return recipe


def _hashed(value: Any) -> str:
    if callable(value):
        value = fingerprint(value)
    return make_id(int(value) if isinstance(value, bool) else value)[:12]


def stored_recipe(part: DocumentGraph) -> Recipe:
    """Empty if the part does not say how it was made."""
    try:
        found = json.loads(part.recipe)
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def why_read_again(stored: DocumentGraph, document: Document, wanted: Recipe, settings: Settings) -> str:
    """Why what was found in the same text is not what a build asks for, or "" if it is."""
    had = stored_recipe(stored)
    if not settings.cache:
        return "cache=False asks for a new reading"
    if stored.failed:
        return "some of its chunks had failed"
    if not wanted["model"]:
        return "a model without a name cannot be told from another"
    if not had:
        return "it was read with another model or other settings"
    changed = {name for name in had | wanted if had.get(name) != wanted.get(name)} - JOINING
    if "model" in changed:
        return "the model is another"
    # One that was stored before sections were known was cut without regard to them.
    versions = (
        [document] if SELECTING & (changed | wanted.keys()) else [document, replace(document, sections=())]
    )
    if changed & CHUNKING and any(_spans(chunked(v, settings)) == _spans(stored) for v in versions):
        changed -= CHUNKING
    if stored.document.sections and spans_to_read(stored.document, settings) != spans_to_read(
        document, settings
    ):
        changed.add("sections")
    carryovers = {had.get("carryover"), wanted.get("carryover")}
    if len(stored.chunks) == 1 and carryovers <= {None, _hashed("none")}:
        changed -= {"carryover", "carryover_size"}  # "recent" carries nothing into a first chunk
    return f"{' and '.join(sorted(changed))} changed" if changed else ""


def _spans(part: DocumentGraph) -> list[tuple[int, int]]:
    return [(chunk.start, chunk.end) for chunk in part.chunks]


def why_join_again(stored: DocumentGraph, settings: Settings) -> str:
    """Why its names must be joined afresh, or "". What a judge decided is kept by a build without one."""
    had = stored_recipe(stored)
    if had.get("consolidate") != settings.consolidate:
        return "consolidate changed"
    if settings.judge and not had.get("judge"):
        return "the judge was added"
    return ""
