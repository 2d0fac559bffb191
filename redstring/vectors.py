"""The vectors of a document's chunks and entities."""

from collections.abc import Sequence
from dataclasses import replace

from .graph import DocumentGraph
from .models.caller import Caller
from .models.embedding import EmbeddingModel
from .records import Entity


async def embedded(
    part: DocumentGraph, stored: DocumentGraph | None, embedder: EmbeddingModel | None, caller: Caller
) -> DocumentGraph:
    """The part with its stored version's vectors for the same texts, and the embedder's for the rest."""
    stored = stored or part
    name = embedder.name if embedder else stored.embedder
    if not name:
        return part
    known = _vectors(stored) if stored.embedder == name else {}
    vectors = {text: known.get(text) for text in _vectors(part)}
    missing = [text for text, vector in vectors.items() if vector is None]
    if embedder and missing:
        found = await embedder.aget_text_embedding_batch(
            missing, caller=caller, document=part.document.source
        )
        vectors.update(zip(missing, found, strict=True))
    elif len(missing) == len(vectors):
        name = ""
    of_heads = {entity.id: vectors[_wording(entity)] for entity in part.joined_entities}
    chunks = [replace(chunk, embedding=vectors[chunk.text]) for chunk in part.chunks]
    entities = [replace(entity, embedding=of_heads.get(entity.id)) for entity in part.entities]
    return replace(part, chunks=chunks, entities=entities, embedder=name)


def lacks_vectors(part: DocumentGraph) -> bool:
    return any(vector is None for vector in _vectors(part).values())


def _vectors(part: DocumentGraph) -> dict[str, Sequence[float] | None]:
    """Each text of a part that an embedder is given, with its vector if it has one."""
    chunks = {chunk.text: chunk.embedding for chunk in part.chunks}
    return chunks | {_wording(entity): entity.embedding for entity in part.joined_entities}


def _wording(entity: Entity) -> str:
    return ", ".join((entity.name, *entity.aliases))
