"""What a build can keep of a stored document, as plain functions of what is stored and what is asked for."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from .extraction.pipeline import chunks_of
from .graph import DocumentGraph
from .models.base import Server
from .overrides import Overrides
from .records import UNTYPED, Change, Document, Entity, Override, make_id, normalise
from .settings import DEFAULT_TYPES, Settings
from .store.base import Stored
from .store.snapshot import RESULTS

Reading = dict[str, Any]  # how a document is read and joined; a stored one's is its `recipe`
SCHEDULING = ("concurrency", "schedule", "lag")
CHUNKING = ("chunk_size", "overlap")
PROMPTING = ("prompt", "instructions", "replies", "gleaning")  # only a language model heeds these
JOINING = ("consolidate", "judge")
READ = ("chunks", "entities", "mentions", "facts")  # what only the model can give back
JUDGED = "the model judged them the same"


def reading_of(settings: Settings, server: Server) -> Reading:
    """A hash of the model, and of each setting that is not at its default and can change what is found."""
    ignored = [*SCHEDULING, "apart"]
    if not server.is_language_model:
        ignored += PROMPTING
    if settings.carryover == "none":
        ignored.append("carryover_size")
    defaults = Settings(chunk_size=settings.chunk_size).resolved(server)
    reading = {"model": make_id(server.identity, server.name) if server.identity else ""}
    for setting in fields(Settings):
        value = getattr(settings, setting.name)
        default = getattr(defaults, setting.name) if setting.name == "overlap" else setting.default
        if setting.name not in ignored and value != default and (value or default):
            reading[setting.name] = make_id(int(value) if isinstance(value, bool) else value)[:12]
    return reading


def stored_reading(part: DocumentGraph) -> Reading:
    """Empty if the part does not say how it was made."""
    try:
        found = json.loads(part.recipe)
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def why_read(
    document: Document, stored: Stored, wanted: Reading, settings: Settings, is_afresh: bool
) -> Change | None:
    """Why a document that has a stored version must go to the model again, or None if it need not."""
    old = stored.part.document
    if old.digest != document.digest:
        return Change(document.source, "replaced", "its text changed")
    if set(stored.lacks) & set(READ):
        return Change(document.source, "mended", _missing(stored))
    if stored.joined:
        reason = "it was part of a joined copy"
    elif is_afresh:
        reason = "cache=False asks for a new reading"
    else:
        reason = _why_another_reading(stored.part, wanted, settings)
    if reason and stored.moved:
        reason += f", and it was in {old.path}"
    return Change(document.source, "replaced", reason) if reason else None


def change_of(stored: Stored, why_join: str, document: Document) -> Change | None:
    """What is done to a stored document that is not read again."""
    old = stored.part.document
    if stored.moved and old.path != document.path:
        return Change(document.source, "moved", f"it was in {old.path}")
    if stored.moved:
        return Change(document.source, "moved", "it was known by its line")
    if stored.lacks:
        return Change(document.source, "mended", _missing(stored))
    return Change(document.source, "updated", why_join) if why_join else None


def outcome(
    intended: Change | None, earlier: DocumentGraph | None, part: DocumentGraph, dropped: Sequence[str]
) -> Change | None:
    """The change that writing a part has made. `dropped` is what the store could not carry over."""
    reasons = [intended.reason] if intended else []
    if dropped:
        reasons.append(f"this dropped {' and '.join(dropped)}")
    if earlier and earlier.embedder:
        if any(vector is None for vector in vectors_of(part).values()):
            reasons.append(f"its new texts have no vectors until it is built with {earlier.embedder}")
        elif part.embedder != earlier.embedder:
            reasons.append(f"vectors from {part.embedder} replaced those from {earlier.embedder}")
    if not reasons:
        return None
    return Change(part.document.source, intended.kind if intended else "replaced", "; ".join(reasons))


def _missing(stored: Stored) -> str:
    reason = f"some of its {', '.join(stored.lacks)} were missing from the store"
    if set(stored.lacks) & set(RESULTS.values()):
        reason += " (a theory phase's results come back when that phase is asked for)"
    return reason


def _why_another_reading(stored: DocumentGraph, wanted: Reading, settings: Settings) -> str:
    """Why what was found in the same text is not what a build asks for, or "" if it is."""
    had = stored_reading(stored)
    if stored.failed:
        return "some of its chunks had failed"
    if not wanted["model"]:
        return "a model without a name cannot be told from another"
    if not had:
        return "it was read with another model or other settings"
    changed = {name for name in {*had, *wanted} if had.get(name) != wanted.get(name)} - set(JOINING)
    if "model" in changed:
        return "the model is another"
    if changed & set(CHUNKING):
        spans = [(chunk.start, chunk.end) for chunk in chunks_of(stored.document, settings)]
        if spans == [(chunk.start, chunk.end) for chunk in stored.chunks]:
            changed -= set(CHUNKING)
    indexed = make_id("indexed")[:12]
    if len(stored.chunks) == 1 and indexed not in (had.get("carryover"), wanted.get("carryover")):
        changed -= {"carryover", "carryover_size"}  # nothing is carried into a first chunk
    return f"{' and '.join(sorted(changed))} changed" if changed else ""


def why_join_again(stored: DocumentGraph, consolidate: bool, judge: bool, overrides: Overrides) -> str:
    """Why its names must be joined afresh, or "". What a judge decided is kept by a build without one."""
    had = stored_reading(stored)
    if had.get("consolidate") != consolidate:
        return "consolidate changed"
    if judge and not had.get("judge"):
        return "the judge was added"
    names = (name for entity in stored.entities for name in (entity.name, *entity.aliases))
    if _meaning(overrides.about(names)) != _meaning(stored.overrides):
        return "the overrides that name its entities changed"
    return ""


def _meaning(overrides: Iterable[Override]) -> set[tuple[str, frozenset[str]]]:
    return {(kind, frozenset(map(normalise, names))) for kind, *names in overrides}


def judged_pairs(part: DocumentGraph) -> list[tuple[str, str]]:
    return [(merge.entity_id, merge.into) for merge in part.merges if merge.reason == JUDGED]


def free_source(row: Document, digests: Mapping[str, str]) -> Document:
    """A DataFrame's row under the source that it is stored with, or else one that no other text has.

    `digests` are those of the stored documents, by id.
    """
    for known in possible_sources(row):
        if digests.get(known.id) == row.digest:
            return known
    return row.known_by_text() if row.id in digests else row


def possible_sources(row: Document) -> tuple[Document, Document]:
    return row.known_by_text(), replace(row, source=row.row_id)


def _types_as_found(part: DocumentGraph, types: Sequence[str]) -> dict[str, str]:
    """For each entity the type that its id was made of. Joining may have given a head another."""
    known = dict.fromkeys([*(entity.type for entity in part.entities), *types, *DEFAULT_TYPES, UNTYPED])
    found = {}
    for entity in part.entities:
        for type in (entity.type, *known):
            if part.document.entity(entity.name, type).id == entity.id:
                found[entity.id] = type
                break
    return found


def moved(part: DocumentGraph, document: Document, types: Sequence[str]) -> DocumentGraph:
    """The part as it would be had it been read from this document, which has the same text."""
    own = {entity.id for entity in part.entities}
    part = replace(part, triples=[t for t in part.triples if t.target in own])  # a user may have added others
    if document.id == part.document.id:
        return replace(part, document=document)
    found = _types_as_found(part, types)
    ids = {chunk.id: make_id(document.id, chunk.start, chunk.end, chunk.text) for chunk in part.chunks}
    for entity in part.entities:
        if entity.id in found:
            ids[entity.id] = document.entity(entity.name, found[entity.id]).id
        else:
            ids[entity.id] = make_id(document.id, entity.id)
    triples = [
        replace(t, source=ids[t.source], target=ids[t.target], chunk_id=ids.get(t.chunk_id, ""))
        for t in part.triples
    ]
    return _in_order(
        part,
        document=document,
        chunks=[replace(chunk, id=ids[chunk.id], document_id=document.id) for chunk in part.chunks],
        entities=[replace(e, id=ids[e.id], document_id=document.id) for e in part.entities],
        mentions=[replace(m, entity_id=ids[m.entity_id], chunk_id=ids[m.chunk_id]) for m in part.mentions],
        triples=triples,
        merges=[replace(m, entity_id=ids[m.entity_id], into=ids[m.into]) for m in part.merges],
    )


def unjoined(part: DocumentGraph, overrides: Overrides, types: Sequence[str]) -> DocumentGraph:
    """The part as it was extracted. A short form that must differ from its full name gets its own entity."""
    found = _types_as_found(part, types)
    entities = {e.id: replace(e, type=found.get(e.id, e.type)) for e in part.entities}
    apart = {normalise(name) for pair in overrides.different for name in pair}
    written_as = [" ".join(part.document.text[m.start : m.end].split()) for m in part.mentions]
    spellings = defaultdict(set)
    for mention, written in zip(part.mentions, written_as, strict=True):
        spellings[mention.entity_id].add(normalise(written))
    mentions = []
    places: dict[str, list[tuple[int, str]]] = defaultdict(list)  # where an entity was, and which it is now
    for mention, written in zip(part.mentions, written_as, strict=True):
        entity = entities[mention.entity_id]
        short_forms = (spellings[entity.id] & apart) - {normalise(entity.name)}
        if normalise(written) in short_forms and spellings[entity.id] != short_forms:
            aliases = tuple(alias for alias in entity.aliases if normalise(alias) != normalise(written))
            entities[entity.id] = replace(entity, aliases=aliases)
            own = part.document.entity(written, entity.type)
            entity = entities.setdefault(own.id, own)
        places[mention.entity_id].append((mention.start, entity.id))
        mentions.append(replace(mention, entity_id=entity.id))

    def named_in(id: str, start: int, end: int) -> str:
        named = [now for at, now in places[id] if start <= at < end]
        return id if id in named or not named else named[0]

    triples = part.triples
    if mentions != list(part.mentions):
        triples = [
            replace(t, source=named_in(t.source, t.start, t.end), target=named_in(t.target, t.start, t.end))
            for t in triples
        ]
    changed = {"entities": entities.values(), "mentions": mentions, "triples": triples}
    return _in_order(part, merges=[], overrides=(), **changed)


def _in_order(part: DocumentGraph, **changed: Any) -> DocumentGraph:
    part = replace(part, **changed)
    return replace(
        part,
        entities=sorted(part.entities, key=lambda e: e.id),
        mentions=sorted(part.mentions, key=lambda m: (m.start, m.end, m.entity_id)),
        triples=sorted(part.triples, key=lambda t: (t.start, t.end, t.key)),
        merges=sorted(part.merges, key=lambda merge: merge.entity_id),
    )


def _wording(entity: Entity) -> str:
    return ", ".join((entity.name, *entity.aliases))


def vectors_of(part: DocumentGraph) -> dict[str, Sequence[float] | None]:
    """Each text of a part that an embedder is given, with its vector if it has one."""
    chunks = {chunk.text: chunk.embedding for chunk in part.chunks}
    return chunks | {_wording(entity): entity.embedding for entity in part.joined_entities}


def with_vectors(part: DocumentGraph, vectors: Mapping[str, Any], embedder: str) -> DocumentGraph:
    """The part with these vectors and no others."""
    of_heads = {entity.id: vectors.get(_wording(entity)) for entity in part.joined_entities}
    chunks = [replace(chunk, embedding=vectors.get(chunk.text)) for chunk in part.chunks]
    entities = [replace(entity, embedding=of_heads.get(entity.id)) for entity in part.entities]
    has_any = any(vectors.get(text) is not None for text in vectors_of(part))
    return replace(part, chunks=chunks, entities=entities, embedder=embedder if has_any else "")
