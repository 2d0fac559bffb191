"""The vector of a topic or a question, and how near a graph's own vectors are to it."""

import asyncio
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import median_low

from ..errors import InputError
from ..graph import Graph
from ..limiter import CallLimiter
from ..models.caller import Caller
from ..models.embedding import EmbeddingModel
from ..models.onnx import DEFAULT_ENCODER
from ..records import Entity


def embedder_for(graph: Graph, given: EmbeddingModel | None) -> EmbeddingModel | None:
    """What can embed a text as the graph's vectors were. A graph holds no server's address or key."""
    if not isinstance(given, EmbeddingModel | None):
        raise InputError(f"embedder must be an EmbeddingModel, not {type(given).__name__}")
    names = {part.embedder for part in graph.parts} - {""}
    if given and graph.parts and not names:
        raise InputError("the graph has no vectors: build it with this embedder")
    if not names:
        return None
    return given or (EmbeddingModel() if names == {DEFAULT_ENCODER} else None)


async def vector_of(text: str, graph: Graph, embedder: EmbeddingModel, caller: Caller) -> list[float]:
    await embedder.connect()
    if others := {part.embedder for part in graph.parts} - {"", embedder.name}:
        raise InputError(f"the graph's vectors are from {min(others)!r}, not from {embedder.name!r}")
    return (await embedder.aget_text_embedding_batch([text], caller=caller))[0]


def cosine(one: Sequence[float], other: Sequence[float]) -> float:
    """Of two unit vectors. Turning a graph's lists into an array would take longer than this does."""
    if len(one) != len(other):
        raise InputError(f"the graph has vectors of {len(one)} numbers, and the embedder gives {len(other)}")
    return math.sumprod(one, other)


def near_in_meaning(
    graph: Graph, entities: list[Entity], named: list[Entity], topic: str, embedder: EmbeddingModel | None
) -> list[Entity]:
    """The entities that are over halfway from the typical one to the topic, whatever a model's scale is."""
    if embedder := embedder_for(graph, embedder):
        with ThreadPoolExecutor(1) as thread:  # a notebook's own thread has a running loop
            job = vector_of(topic, graph, embedder, Caller(CallLimiter(1)))
            vector = thread.submit(asyncio.run, job).result()
        made_by = embedder.name
    elif with_vectors := [entity for entity in named if entity.embedding is not None]:
        stand_in = min(with_vectors, key=lambda entity: (len(entity.name), entity.id))
        vector = list(stand_in.embedding or ())
        made_by = graph.part(stand_in.document_id).embedder
    else:
        return []
    documents = {part.document.id for part in graph.parts if part.embedder == made_by}
    scored = [
        (e, cosine(e.embedding, vector)) for e in entities if e.embedding and e.document_id in documents
    ]
    typical = median_low([score for _, score in scored] or [1])
    return [entity for entity, score in scored if score > (typical + 1) / 2]
