"""Phase 4, maturation: one description for each entity that recurs."""

import asyncio
from typing import Any

from more_itertools import map_reduce

from ..graph import Graph
from ..models.questions import Question, literal
from ..records import Mention
from ..rules import is_definition
from ..text.locating import Span
from .asker import BATCH, Asker
from .excerpts import excerpt, sentences_of

SHOWN = 2  # sentences for each entity
INSTRUCTIONS = (
    "Each numbered item names an entity and quotes a document about it. Answer with one short sentence "
    "that says who or what the entity is, using only what the quotations say."
)
_PREDICATE = r'" " ("is" | "was" | "are" | "were") " " [^"\\\x00-\x1f]{1,200}'


async def describe(graph: Graph, asker: Asker) -> dict[str, Any]:
    questions = await asyncio.to_thread(_questions, graph, asker.left * BATCH)
    answers = await asker.answers(INSTRUCTIONS, list(questions.values()))
    return {"descriptions": {id: answer for id, answer in zip(questions, answers, strict=True) if answer}}


def _questions(graph: Graph, limit: int) -> dict[str, Question]:
    """A question for each of the most mentioned entities, from the document that mentions it most."""
    sentences = {id: found for part in graph.parts for id, found in sentences_of(part).items()}
    entities = [entity for part in graph.parts for entity in part.joined_entities if entity.id in sentences]
    entities.sort(key=lambda entity: (-len(sentences[entity.id]), entity.name, entity.id))
    groups = map_reduce(entities, lambda entity: graph.heads.get(entity.id, entity.id)).values()
    recurring = [group[0] for group in groups if len(group) > 1 or len(sentences[group[0].id]) > 1]
    questions = {}
    for entity in recurring[:limit]:
        quotes = _most_telling(graph.part(entity.document_id).document.text, sentences[entity.id])
        text = "\n".join([*quotes, f'Entity: "{entity.name}"'])
        questions[entity.id] = Question(text, (), f"{literal(entity.name)} {_PREDICATE}", by_rule=quotes[0])
    return questions


def _most_telling(text: str, mentions: dict[Span, Mention]) -> list[str]:
    """Sentences that define the entity come first, then the earliest. A bare heading comes last."""

    def rank(sentence: Span) -> tuple[bool, bool]:
        mention = mentions[sentence]
        is_bare = (mention.start - sentence[0]) + (sentence[1] - mention.end) < 25
        return is_bare, not is_definition(text, mention.end)

    return [excerpt(text, sentence, mentions[sentence]) for sentence in sorted(mentions, key=rank)[:SHOWN]]
