"""Phase 4, maturation: one description for each entity that recurs."""

import asyncio
import re
from collections import Counter
from typing import Any

from ..graph import Graph
from ..models.questions import Question, literal
from .asking import BATCH, Asker
from .contexts import excerpt, sentences_of

SHOWN = 2  # sentences for each entity
INSTRUCTIONS = (
    "Each numbered item names an entity and quotes a document about it. Answer with one short sentence "
    "that says who or what the entity is, using only what the quotations say."
)
_PREDICATE = r'" " ("is" | "was" | "are" | "were") " " [^"\\\x00-\x1f]{1,200}'
_DEFINING = re.compile(r"(?: \([^)]*\))?(?:,| is| was| are| were) (?:an?|the|one) ")


async def describe(graph: Graph, asker: Asker) -> dict[str, Any]:
    questions = await asyncio.to_thread(_questions, graph, asker.left * BATCH)
    answers = await asker.answers(INSTRUCTIONS, list(questions.values()))
    return {"descriptions": {id: answer for id, answer in zip(questions, answers, strict=True) if answer}}


def _questions(graph: Graph, limit: int) -> dict[str, Question]:
    """A question for each of the most mentioned entities, from the document that mentions it most."""
    recurring = []
    for part in graph.parts:
        sentences, facts = sentences_of(part), Counter[tuple[str, int]]()
        facts.update((id, t.start) for t in part.joined_triples for id in (t.source, t.target))
        recurring += [(e, part.document.text, sentences[e.id], facts) for e in part.joined_entities]
    counts = Counter[str]()
    for entity, _, mentions, _ in recurring:
        counts[graph.heads.get(entity.id, entity.id)] += len(mentions)
    best: dict[str, Any] = {}
    for entry in sorted(recurring, key=lambda entry: (-len(entry[2]), entry[0].name, entry[0].id)):
        if counts[head := graph.heads.get(entry[0].id, entry[0].id)] > 1:
            best.setdefault(head, entry)
    questions = {}
    for entity, text, mentions, facts in list(best.values())[:limit]:
        first = next(iter(mentions))
        # A sentence tells most if it defines, introduces or opens with the entity, or states its facts.
        telling = {
            span: 3 * bool(_DEFINING.match(text, m.end))
            + 2 * (span == first)
            + (m.start - span[0] < 12)
            + min(2, facts[entity.id, span[0]])
            - 5 * (span[1] - span[0] < 25 + m.end - m.start)
            for span, m in mentions.items()
        }
        quotes = [
            excerpt(text, span, mentions[span]) for span in sorted(telling, key=lambda s: -telling[s])[:SHOWN]
        ]
        questions[entity.id] = Question(
            "\n".join([*quotes, f'Entity: "{entity.name}"']),
            pattern=f"{literal(entity.name)} {_PREDICATE}",
            by_rule=quotes[0],
        )
    return questions
