"""A stored document's records under a new source."""

from collections.abc import Sequence
from dataclasses import replace

from ..corrections.rejoining import types_as_found
from ..graph import DocumentGraph, in_order
from ..records import Document, make_id


def moved(part: DocumentGraph, document: Document, types: Sequence[str]) -> DocumentGraph:
    """The part as it would be had it been read from this document, which has the same text."""
    own = {entity.id for entity in part.entities}
    part = replace(part, triples=[t for t in part.triples if t.target in own])  # a user may have added others
    if document.id == part.document.id:
        return replace(part, document=document)
    found = types_as_found(part, types)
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
