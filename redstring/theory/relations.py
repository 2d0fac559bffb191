"""Phase 3: facts between entities that no chunk saw together."""

from __future__ import annotations

import asyncio
import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

from ..errors import require_count
from ..graph import DocumentGraph, Graph, table
from ..models.questions import Question, literal
from ..records import Entity, Triple, normalise
from ..rules import plain_predicate
from ..text.locating import Span
from .asking import BATCH, Asker
from .contexts import excerpt, sentences_of

if TYPE_CHECKING:
    import pandas as pd

MOST_NEIGHBOURS, MOST_VECTORS = 40, 1000  # the most mentioned; pairs grow with the square of each
PHRASE = '[a-z]{1,16} (" " [a-z]{1,16}){0,3}'  # the grammar of a predicate
ALIKE = 0.5  # a lower cosine says nothing
INSTRUCTIONS = (
    "Each numbered item names two entities and quotes passages of one document. If the passages together "
    "state or clearly imply a fact between the two, answer with one name, a short verb phrase and the other "
    'name, such as "Ada Lovelace worked in London". Use the names as given. Otherwise answer "none".'
)


@dataclass(frozen=True)
class Candidate:
    score: float
    a: Entity
    b: Entity
    shared: tuple[str, ...]
    cosine: float
    document: str
    passages: dict[Span, str]


def candidates(graph: Graph, limit: int = 100) -> pd.DataFrame:
    """The unlinked pairs that `infer_relations` would ask about, best first. Nothing is spent."""
    require_count("limit", limit)
    rows = (
        (c.a.name, c.b.name, c.score, list(c.shared), c.cosine, c.document, list(c.passages.values()))
        for c in _ranked(graph, limit)
    )
    return table(rows, "name other score shared_neighbours cosine document passages")


def _ranked(graph: Graph, limit: int) -> list[Candidate]:
    def ends(a: str, b: str) -> frozenset[str]:
        return frozenset((graph.heads.get(a, a), graph.heads.get(b, b)))

    linked = {ends(t.source, t.target) for part in graph.parts for t in part.triples}
    found = (
        c for part in graph.parts for c in _of_document(part, limit, lambda a, b: ends(a, b) not in linked)
    )
    best: dict[frozenset[str], Candidate] = {}
    for c in sorted(found, key=lambda c: (-c.score, c.a.name, c.b.name)):
        best.setdefault(ends(c.a.id, c.b.id), c)
    return [c for pair, c in best.items() if len(pair) == 2][:limit]


def _of_document(
    part: DocumentGraph, limit: int, unlinked: Callable[[str, str], bool]
) -> Iterator[Candidate]:
    """A pair scores Adamic and Adar's index of its shared neighbours, plus its cosine if that is high."""
    if len(part.chunks) < 2:
        return
    sentences, entities = sentences_of(part), {entity.id: entity for entity in part.joined_entities}
    chunks, stated = defaultdict(set), defaultdict[str, dict[str, Span]](dict)
    for m in part.mentions:
        chunks[part.heads.get(m.entity_id, m.entity_id)].add(m.chunk_id)
    for t in part.joined_triples:
        stated[t.source].setdefault(t.target, (t.start, t.end))
        stated[t.target].setdefault(t.source, (t.start, t.end))

    def most_mentioned(ids: Iterable[str], count: int) -> list[str]:
        return sorted(
            heapq.nlargest(count, filter(sentences.get, ids), key=lambda id: (len(sentences[id]), id))
        )

    scores: dict[tuple[str, str], float] = defaultdict(float)
    shared = defaultdict(list)
    for id in sorted(stated, key=lambda id: (len(stated[id]), id)):
        for pair in combinations(most_mentioned(stated[id], MOST_NEIGHBOURS), 2):
            scores[pair] += 1 / math.log(1 + len(stated[id]))
            shared[pair].append(id)
    embedded = most_mentioned((id for id, e in entities.items() if e.embedding is not None), MOST_VECTORS)
    cosines = _alike([entities[id] for id in embedded])
    for pair, cosine in cosines.items():
        scores[pair] += cosine
    apart = (pair for pair in scores if chunks[pair[0]].isdisjoint(chunks[pair[1]]) and unlinked(*pair))
    for pair in heapq.nsmallest(
        limit, apart, key=lambda pair: (-scores[pair], *(entities[id].name for id in pair))
    ):
        passages = {}
        for id in pair:  # where it meets the rarest shared neighbour, and where it is introduced
            meetings = [stated[id][via][0] for via in shared[pair][:1]]
            met = [span for span in sentences[id] for at in meetings if span[0] <= at < span[1]]
            for span in (met or [*sentences[id]])[:1]:
                passages[span] = excerpt(part.document.text, span, sentences[id][span])
        via = tuple(entities[id].name for id in shared[pair])
        about = via, cosines.get(pair, math.nan), part.document.source, dict(sorted(passages.items()))
        yield Candidate(scores[pair], entities[pair[0]], entities[pair[1]], *about)


def _alike(entities: list[Entity]) -> dict[tuple[str, str], float]:
    if len(entities) < 2:
        return {}
    import numpy as np

    vectors = np.array([entity.embedding for entity in entities], dtype=float)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    cosines = np.triu(vectors @ vectors.T, 1).round(4)
    return {(entities[a].id, entities[b].id): float(cosines[a, b]) for a, b in np.argwhere(cosines >= ALIKE)}


async def infer(graph: Graph, asker: Asker) -> dict[str, Any]:
    ranked = await asyncio.to_thread(_ranked, graph, asker.left * BATCH)
    vocabulary = {plain_predicate(relation): relation for relation in asker.run.settings.relations}
    phrase = f"({' | '.join(map(literal, vocabulary.values()))})" if vocabulary else PHRASE
    questions = []
    for c in ranked:
        names = (c.a.name, c.b.name), (c.b.name, c.a.name)
        pattern = " | ".join(
            ['"none"', *(f"{literal(f'{a} ')} {phrase} {literal(f' {b}')}" for a, b in names)]
        )
        text = "\n".join([*c.passages.values(), f'Entities: "{c.a.name}" and "{c.b.name}"'])
        questions.append(Question(text, pattern=pattern, by_rule="none"))
    only = f" Use only these verb phrases: {'; '.join(vocabulary.values())}." * bool(vocabulary)
    inferred = []
    for c, answer in zip(ranked, await asker.answers(INSTRUCTIONS + only, questions), strict=True):
        for a, b in sorted([(c.a, c.b), (c.b, c.a)], key=lambda pair: -len(pair[0].name)):
            said, first, last = (
                normalise(answer or "").removesuffix("."),
                normalise(a.name),
                normalise(b.name),
            )
            if said.startswith(first) and said.endswith(last := last.removesuffix(".")):
                predicate = plain_predicate(said[len(first) : len(said) - len(last)])
                if predicate in vocabulary or (predicate and not vocabulary):
                    inferred.append(_triple(graph, c, a.id, vocabulary.get(predicate, predicate), b.id))
                break
    return {"inferred": sorted(inferred, key=lambda triple: triple.key)}


def _triple(graph: Graph, candidate: Candidate, source: str, predicate: str, target: str) -> Triple:
    part, (start, end) = graph.part(candidate.a.document_id), next(iter(candidate.passages))
    chunk = next(chunk for chunk in part.chunks if start < chunk.end)
    return Triple(
        source,
        predicate,
        target,
        chunk.id,
        start,
        end,
        part.document.text[start:end],
        tuple(candidate.passages),
    )
