"""Comparing documents with their stored versions: what is kept, what is done again, and why."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..corrections.rejoining import unjoined
from ..corrections.withheld import uncorrected
from ..extraction.extractor import Run
from ..graph import DocumentGraph
from ..records import JUDGED, Change, Document
from ..settings import Settings
from ..store import Store, Stored
from ..store.counts import RESULTS
from ..vectors import lacks_vectors
from .first_recipes import translated
from .recipes import Recipe, stored_recipe, why_join_again, why_read_again
from .reshaping import moved

EXTRACTED = {"chunks", "entities", "mentions", "facts"}  # what only the model can give back


@dataclass(frozen=True)
class Earlier:
    """What the store has of a document, and what a build can use of it, both without the user's corrections.

    `usable` is None if the model must read the document, and has no recipe if its names must be joined again.
    `judged` are the pairs that a judge called the same, if one was asked. `change` counts once it is written.
    """

    stored: DocumentGraph | None = None
    usable: DocumentGraph | None = None
    judged: list[tuple[str, str]] | None = None
    change: Change | None = None
    is_current: bool = False  # whether there is nothing to write
    moved_from: str = ""  # the file that it was in, if that has gone


async def compare_with_store(
    documents: Sequence[Document], store: Store, run: Run, wanted: Recipe, embedder: str, read_all: bool
) -> dict[str, Earlier]:
    """For each document that has a stored version, by id. `embedder` names the one that is wanted, if any.

    Unless `read_all` is set, a document that plainly needs nothing is given without its records.
    """
    versions = await store.stored_versions(documents)
    found = {}
    unsettled = []
    for document in documents:
        stored = versions.get(document.id)
        if stored and not read_all and _is_plainly_current(document, stored, run.settings, wanted, embedder):
            found[document.id] = Earlier(stored.part, stored.part, is_current=True)
        elif stored:
            unsettled.append((document, stored))
    if not unsettled:
        return found
    graph = await store.read_documents({stored.part.document.id for _, stored in unsettled})
    parts = {part.document.id: part for part in graph.parts}
    for document, stored in unsettled:
        if part := parts.get(stored.part.document.id):
            stored = stored._replace(part=translated(uncorrected(part), run, wanted))
            earlier = _compare(document, stored, run, wanted, embedder)
            found[document.id] = replace(earlier, moved_from=part.document.path if stored.moved else "")
    return found


def _is_plainly_current(
    document: Document, stored: Stored, settings: Settings, wanted: Recipe, embedder: str
) -> bool:
    """Whether the same document was made in the same way and is whole, as far as counting can tell."""
    part = stored.part
    if stored.digest != document.digest or replace(part.document, text=document.text) != document:
        return False
    if stored.lacks or stored.joined or part.failed:
        return False
    if embedder and not (part.embedder == embedder and stored.has_vectors):
        return False
    recipe = wanted | {"consolidate": settings.consolidate, "judge": settings.judge}
    return bool(settings.cache and wanted["model"]) and stored_recipe(part) == recipe


def _compare(document: Document, stored: Stored, run: Run, wanted: Recipe, embedder: str) -> Earlier:
    settings = run.settings
    old = stored.part.document
    if change := _why_read(document, stored, run, wanted):
        is_new_copy = old.id != document.id and not stored.moved  # of a file, whose original stays
        return Earlier(stored.part, change=None if is_new_copy else change)

    part = moved(stored.part, document, settings.types)
    judged = None
    why_join = why_join_again(part, settings)
    if why_join:
        if settings.consolidate and stored_recipe(part).get("judge"):
            judged = [(merge.entity_id, merge.into) for merge in part.merges if merge.reason == JUDGED]
        part = replace(unjoined(part, settings.types), recipe="")

    if stored.moved:
        was = "known by its line" if old.path == document.path else f"in {old.path}"
        change = Change(document.source, "moved", f"it was {was}")
    elif stored.lacks:
        change = _mended(document, stored)
    elif why_join:
        change = Change(document.source, "updated", why_join)
    elif document.id == old.id and document.metadata != old.metadata:
        change = Change(document.source, "updated", "its metadata changed")
    needs_vectors = embedder and (part.embedder != embedder or lacks_vectors(part))
    return Earlier(
        stored.part, part, judged, change, is_current=not (change or needs_vectors or document != old)
    )


def _why_read(document: Document, stored: Stored, run: Run, wanted: Recipe) -> Change | None:
    """Why a document must go to the model again, or None if it need not."""
    old = stored.part.document
    if old.digest != document.digest:
        return Change(document.source, "replaced", "its text changed")
    if EXTRACTED.intersection(stored.lacks):
        return _mended(document, stored)
    if stored.joined:
        reason = "it was part of a joined copy"
    else:
        reason = why_read_again(stored.part, document, wanted, run.settings)
    if reason and stored.moved:
        reason += f", and it was in {old.path}"
    return Change(document.source, "replaced", reason) if reason else None


def _mended(document: Document, stored: Stored) -> Change:
    reason = f"some of its {', '.join(stored.lacks)} were missing from the store"
    if set(stored.lacks) & set(RESULTS.values()):
        reason += " (a theory phase's results come back when that phase is asked for)"
    return Change(document.source, "mended", reason)


def change_made(part: DocumentGraph, earlier: Earlier, dropped: Sequence[str]) -> Change | None:
    """The change that writing a part has made. `dropped` is what the store could not carry over."""
    reasons = [earlier.change.reason] if earlier.change else []
    if dropped:
        reasons.append(f"this dropped {' and '.join(dropped)}")
    if earlier.stored and earlier.stored.embedder:
        if lacks_vectors(part):
            reasons.append(f"its new texts have no vectors until it is built with {earlier.stored.embedder}")
        elif part.embedder != earlier.stored.embedder:
            reasons.append(f"vectors from {part.embedder} replaced those from {earlier.stored.embedder}")
    if not reasons:
        return None
    kind = earlier.change.kind if earlier.change else "replaced"
    return Change(part.document.source, kind, "; ".join(reasons))
