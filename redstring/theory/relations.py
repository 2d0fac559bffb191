"""Phase 3: facts between entities that no chunk saw together."""

from __future__ import annotations

import asyncio
import heapq
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, permutations
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from ..corrections.withheld import dropped_facts, uncorrected
from ..errors import require_count
from ..graph import DocumentGraph, Graph, table
from ..models.questions import Question, literal
from ..records import Entity, Triple, normalise
from ..rules import plain_predicate
from ..text.locating import Span
from .asker import BATCH, Asker
from .excerpts import excerpt, sentences_of

if TYPE_CHECKING:
    import pandas as pd

# Only the most mentioned are paired, since pairs grow with the square of each number.
MOST_NEIGHBOURS = 40
MOST_VECTORS = 1000
ALIKE = 0.5  # a lower cosine says nothing
PHRASE = '[a-z]{1,16} (" " [a-z]{1,16}){0,3}'  # the grammar of a predicate
INSTRUCTIONS = (
    "Each numbered item names two entities and quotes passages of one document. If the passages together "
    "state or clearly imply a fact between the two, answer with one name, a short verb phrase and the other "
    'name, such as "Ada Lovelace worked in London". Use the names as given. Otherwise answer "none".'
)


class UnlinkedPair(NamedTuple):
    ends: list[Entity]
    score: float
    shared_neighbours: list[str]
    cosine: float
    part: DocumentGraph
    passages: dict[Span, str]

    @property
    def names(self) -> list[str]:
        return [entity.name for entity in self.ends]


def candidates(graph: Graph, limit: int = 100) -> pd.DataFrame:
    """The unlinked pairs that `infer_relations` would ask about, best first. Nothing is spent.

    Args:
        graph: What `build_graph` or a store's `read_graph` gives.
        limit: The most pairs to give.

    >>> graph = await rs.build_graph(rs.sample.document(), model=rs.RuleModel(), chunk_size=1000)
    >>> pairs = rs.theory.candidates(graph, limit=5)[["name", "other", "shared_neighbours"]]
    """
    require_count("limit", limit)
    rows = (
        (*p.names, p.score, p.shared_neighbours, p.cosine, p.part.document.source, list(p.passages.values()))
        for p in _ranked(graph, limit)
    )
    return table(rows, "name other score shared_neighbours cosine document passages")


async def infer(graph: Graph, asker: Asker) -> dict[str, Any]:
    pairs = await asyncio.to_thread(_ranked, graph, asker.left * BATCH)
    vocabulary = {plain_predicate(relation): relation for relation in asker.run.settings.relations}
    instructions = INSTRUCTIONS
    phrase = PHRASE
    if vocabulary:
        instructions += f" Use only these verb phrases: {'; '.join(vocabulary.values())}."
        phrase = f"({' | '.join(map(literal, vocabulary.values()))})"
    answers = await asker.answers(instructions, [_question(pair, phrase) for pair in pairs])
    facts = (_fact(pair, answer or "", vocabulary) for pair, answer in zip(pairs, answers, strict=True))
    dropped = set().union(*map(dropped_facts, graph.parts))
    wanted = [t for t in facts if t and (t.source, normalise(t.predicate), t.target) not in dropped]
    return {"inferred": sorted(wanted, key=lambda fact: fact.key)}


def _question(pair: UnlinkedPair, phrase: str) -> Question:
    facts = [f"{literal(a + ' ')} {phrase} {literal(' ' + b)}" for a, b in permutations(pair.names)]
    text = "\n".join([*pair.passages.values(), 'Entities: "{}" and "{}"'.format(*pair.names)])
    return Question(text, pattern=" | ".join(['"none"', *facts]), by_rule="none")


def _fact(pair: UnlinkedPair, answer: str, vocabulary: dict[str, str]) -> Triple | None:
    """The fact of an answer that is one name, a predicate and the other name."""
    said = normalise(answer).removesuffix(".")
    longer_first = sorted(pair.ends, key=lambda entity: -len(entity.name))  # one name may begin the other
    for source, target in permutations(longer_first):
        first = normalise(source.name)
        last = normalise(target.name).removesuffix(".")
        if said.startswith(first) and said.endswith(last):
            predicate = plain_predicate(said.removeprefix(first).removesuffix(last))
            if vocabulary:
                predicate = vocabulary.get(predicate, "")
            if not predicate:
                return None
            spans = tuple(pair.passages)
            start, end = spans[0]
            sentence = pair.part.document.text[start:end]
            return Triple(
                source.id, predicate, target.id, pair.part.chunk_at(start), start, end, sentence, spans
            )
    return None


def _ranked(graph: Graph, limit: int) -> list[UnlinkedPair]:
    """The best pairs of all documents. Two entities that several documents name are one pair."""
    stated = (fact for part in graph.parts for fact in (*part.triples, *uncorrected(part).triples))
    linked = {_heads(graph, [fact.source, fact.target]) for fact in stated}
    parts = [part for part in graph.parts if len(part.chunks) > 1]
    found = [pair for part in parts for pair in _of_document(graph, part, linked, limit)]
    best: dict[frozenset[str], UnlinkedPair] = {}
    for pair in sorted(found, key=lambda pair: (-pair.score, pair.names)):
        best.setdefault(_heads(graph, [entity.id for entity in pair.ends]), pair)
    return [pair for heads, pair in best.items() if len(heads) == 2][:limit]


def _heads(graph: Graph, ids: Iterable[str]) -> frozenset[str]:
    return frozenset(graph.heads.get(id, id) for id in ids)


def _of_document(
    graph: Graph, part: DocumentGraph, linked: set[frozenset[str]], limit: int
) -> Iterator[UnlinkedPair]:
    """A pair scores Adamic and Adar's index of its shared neighbours, plus its cosine if that is high."""
    sentences = sentences_of(part)
    entities = {entity.id: entity for entity in part.joined_entities}
    chunks = {id: {mention.chunk_id for mention in sentences[id].values()} for id in sentences}
    neighbours: dict[str, dict[str, int]] = defaultdict(dict)  # with where the first fact between them starts
    for fact in part.joined_triples:
        neighbours[fact.source].setdefault(fact.target, fact.start)
        neighbours[fact.target].setdefault(fact.source, fact.start)

    def most_mentioned(ids: Iterable[str], count: int) -> list[str]:
        mentioned = filter(sentences.get, ids)
        return sorted(heapq.nlargest(count, mentioned, key=lambda id: (len(sentences[id]), id)))

    embedded = most_mentioned([id for id in entities if entities[id].embedding is not None], MOST_VECTORS)
    cosines = _high_cosines([entities[id] for id in embedded])
    scores = defaultdict(float, cosines)
    shared = defaultdict(list)  # the rarest neighbour first
    for id in sorted(neighbours, key=lambda id: (len(neighbours[id]), id)):
        for pair in combinations(most_mentioned(neighbours[id], MOST_NEIGHBOURS), 2):
            scores[pair] += 1 / math.log(1 + len(neighbours[id]))
            shared[pair].append(id)
    apart = [
        (a, b) for a, b in scores if chunks[a].isdisjoint(chunks[b]) and _heads(graph, [a, b]) not in linked
    ]

    def rank(pair: tuple[str, str]) -> tuple[float, list[str]]:
        return -scores[pair], [entities[id].name for id in pair]

    spans = {id: list(sentences[id]) for id in sentences}
    for pair in heapq.nsmallest(limit, apart, key=rank):
        passages = {}
        for id in pair:
            # The sentence in which it meets the rarest shared neighbour, or else its first.
            meeting = neighbours[id][shared[pair][0]] if shared[pair] else 0
            span = spans[id][bisect_right(spans[id], meeting, key=itemgetter(0)) - 1]
            if not span[0] <= meeting < span[1]:
                span = spans[id][0]
            passages[span] = excerpt(part.document.text, span, sentences[id][span])
        ends = [entities[id] for id in pair]
        via = [entities[id].name for id in shared[pair]]
        cosine = cosines.get(pair, math.nan)
        yield UnlinkedPair(ends, scores[pair], via, cosine, part, dict(sorted(passages.items())))


def _high_cosines(entities: Sequence[Entity]) -> dict[tuple[str, str], float]:
    if len(entities) < 2:
        return {}
    import numpy as np

    vectors = np.array([entity.embedding for entity in entities], dtype=float)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    cosines = np.triu(vectors @ vectors.T, 1).round(4)
    alike = np.argwhere(cosines >= ALIKE).tolist()
    return {(entities[a].id, entities[b].id): float(cosines[a, b]) for a, b in alike}
