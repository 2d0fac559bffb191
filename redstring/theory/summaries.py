"""Phase 5: a few sentences on each community, which cite its facts."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..graph import Graph
from ..models.questions import Question
from ..records import UNTYPED, CitedFact, Community, Summary, make_id
from ..rules import wording
from ..text.sentences import sentence_spans
from .asker import Asker

MOST_FACTS = 12  # that the model is shown of a community
# Citations come first, since a small model that must give them last rambles on to put that off.
INSTRUCTIONS = (
    "Each numbered item lists facts, each with a number in brackets. Answer with a summary of them in one to "
    "three sentences, using only those facts and their names. Begin each sentence with the numbers of the "
    'facts that it rests on, as in "[1][3] Ada Lovelace worked with Charles Babbage in London."'
)
_PATTERN = r'(" "? ("[" [1-9] [0-9]? "]"){1,6} " " [^"\\\x00-\x1f\[{}]{10,300} "."){1,3}'
_MARK = r" ?\[\d{1,3}(?:, ?\d{1,3})*\]"


class ShownFact(NamedTuple):
    cited: CitedFact
    names: tuple[str, str]
    digests: tuple[str, ...]  # of the texts that its wording and its names come from


async def summarise(graph: Graph, communities: Sequence[Community], asker: Asker) -> list[Community]:
    """The communities with summaries. One of the graph's is kept if it was written from the same facts."""
    earlier = {c.summary.facts: c.summary for c in graph.theory.communities if c.summary}
    if asker.by_rules and not earlier:
        return list(communities)
    shown = await asyncio.to_thread(_facts, graph, communities)
    keys = {id: make_id(*map(tuple, facts)) for id, facts in shown.items()}
    summaries = {id: earlier[key] for id, key in keys.items() if key in earlier}
    if not asker.by_rules:
        settled = {id for id, summary in summaries.items() if asker.has_paid(summary.writer)}
        asked = [c.id for c in communities if c.id in shown and c.id not in settled]
        questions = [_question(shown[id]) for id in asked]
        answers = await asker.answers(INSTRUCTIONS, questions, "communities without a new summary")
        for id, answer in zip(asked, answers, strict=True):
            if answer is not None:
                text, cited = _checked(answer, shown[id])
                digests = tuple(sorted({digest for fact in shown[id] for digest in fact.digests}))
                summaries[id] = Summary(text, cited, digests, keys[id], asker.stamp)
    return [replace(community, summary=summaries.get(community.id)) for community in communities]


def _facts(graph: Graph, communities: Sequence[Community]) -> dict[str, list[ShownFact]]:
    """For each community, the stated facts between its best-connected members."""
    entities = {entity.id: entity for entity in graph.joined_entities}
    digests = {chunk.id: part.document.digest for part in graph.parts for chunk in part.chunks}
    belongs = defaultdict(set)
    for community in communities:
        for id in community.members:
            belongs[id].add(community.id)
    stated = [t for t in graph.joined_triples if t.chunk_id in digests and not t.passages and not t.guessed]
    degrees = Counter(id for fact in stated for id in (fact.source, fact.target))
    ranked = []
    for fact in stated:
        source = entities[fact.source]
        target = entities[fact.target]
        cited = CitedFact(
            f"{source.name} {fact.predicate} {target.name}", fact.sentence, digests[fact.chunk_id]
        )
        naming = (graph.part(entity.document_id).document.digest for entity in (source, target))
        shown = ShownFact(cited, (source.name, target.name), (cited.digest, *naming))
        ranked.append((-degrees[source.id] * degrees[target.id], shown, source.id, target.id))
    found = defaultdict(list)
    for _, shown, a, b in sorted(ranked):
        for id in belongs[a] & belongs[b]:
            found[id].append(shown)
    return {id: facts[:MOST_FACTS] for id, facts in found.items()}


def _question(facts: Sequence[ShownFact]) -> Question:
    lines = (f"[{number}] {fact.cited.fact}" for number, fact in enumerate(facts, 1))
    return Question("\n".join(lines), pattern=_PATTERN)


def _checked(answer: str, facts: Sequence[ShownFact]) -> tuple[str, tuple[CitedFact, ...]]:
    """The sentences that cite a listed fact and speak of both its ends, and the facts, numbered anew."""
    listed = {str(number): fact for number, fact in enumerate(facts, 1)}
    if re.match(_MARK, answer):  # marks open their sentences, as was asked
        answer = re.sub(rf"\.((?:{_MARK})+)", r".\n\n\1", answer)
    else:  # they end them, and may follow the full stop
        answer = re.sub(rf"\.((?:{_MARK})+)\.?", r"\1.", answer)
    numbers: dict[CitedFact, int] = {}
    kept = []
    for start, end in sentence_spans(answer):
        marks = re.findall(r"\d+", "".join(re.findall(_MARK, answer[start:end])))
        sentence = re.sub(_MARK, "", answer[start:end]).strip().removesuffix(".")
        valid = [
            listed[mark].cited for mark in marks if mark in listed and _speaks_of(sentence, listed[mark])
        ]
        if valid:
            cited = {numbers.setdefault(fact, len(numbers) + 1) for fact in valid}
            kept.append(f"{sentence} {''.join(f'[{number}]' for number in sorted(cited))}.")
    return " ".join(kept), tuple(numbers)


def _speaks_of(sentence: str, fact: ShownFact) -> bool:
    """Whether it has both of the fact's ends. A pronoun may stand for one."""
    said = wording(sentence)
    named = [name in sentence or not said.stems.isdisjoint(wording(name).stems) for name in fact.names]
    return any(named) if said.pronouns_for(UNTYPED) else all(named)
