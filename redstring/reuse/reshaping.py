"""A stored document's records under a new source, or as they were before their names were joined."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ..graph import DocumentGraph
from ..overrides import Overrides
from ..records import UNTYPED, Document, Triple, make_id, normalise
from ..settings import DEFAULT_TYPES
from ..store.snapshot import in_order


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
    merges = [replace(m, entity_id=ids[m.entity_id], into=ids[m.into]) for m in part.merges]
    part = replace(
        part,
        document=document,
        chunks=[replace(chunk, id=ids[chunk.id], document_id=document.id) for chunk in part.chunks],
        entities=[replace(e, id=ids[e.id], document_id=document.id) for e in part.entities],
        mentions=[replace(m, entity_id=ids[m.entity_id], chunk_id=ids[m.chunk_id]) for m in part.mentions],
        triples=triples,
        merges=sorted(merges, key=lambda merge: merge.entity_id),
    )
    return in_order(part)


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

    def named_in(fact: Triple, id: str) -> str:
        """The entity that stands for this one in the fact's sentence."""
        first = bisect_left(places[id], (fact.start, ""))
        last = bisect_left(places[id], (fact.end, ""))
        named = [now for _, now in places[id][first:last]]
        return id if id in named or not named else named[0]

    triples = [replace(t, source=named_in(t, t.source), target=named_in(t, t.target)) for t in part.triples]
    part = replace(part, entities=list(entities.values()), mentions=mentions, triples=triples)
    return in_order(replace(part, merges=[], overrides=()))
