"""Asking a model about the pairs of names that the rules left open."""

import asyncio
from collections.abc import Sequence
from itertools import islice

from more_itertools import chunked, flatten

from ..calls import Call
from ..graph import DocumentGraph
from ..models.base import Session
from ..models.caller import Caller
from ..models.questions import Question, ask_numbered
from ..overrides import NO_OVERRIDES
from ..records import JUDGED
from ..tasks import together
from .doubts import Doubt, doubts
from .groups import Groups

BATCH = 8
MAX_PAIRS = 200  # for one document
VERDICTS = ["same", "different", "unsure"]
INSTRUCTIONS = (
    "Each numbered item has two names from one document, and passages in which they are used. Say whether "
    'the document uses both for the same real thing. Answer "same" for a short form, another spelling, a '
    'translation, a nickname or a former name. Answer "different" for relatives, for a part and its whole, '
    'and for a thing and what it is named after. Answer "unsure" if you cannot tell.'
)


async def judge_pairs(
    part: DocumentGraph, caller: Caller, session: Session, repeat: int
) -> list[tuple[str, str]]:
    """The ids of the doubtful pairs that the model calls the same, for `consolidate`."""
    asked = await asyncio.to_thread(lambda: list(islice(doubts(part, NO_OVERRIDES), MAX_PAIRS)))
    about = Call(part.document.source, None, "judge")
    batches = chunked(map(_question, asked), BATCH)
    replies = await together(ask_numbered(caller, session, about, INSTRUCTIONS, b, repeat) for b in batches)
    return agreed(asked, list(flatten(replies)))


def _question(doubt: Doubt) -> Question:
    passages = dict.fromkeys((doubt.passage, doubt.other_passage))
    lines = [f'"{doubt.entity.name}" and "{doubt.other.name}"', *(f"Passage: {text}" for text in passages)]
    return Question("\n".join(lines), VERDICTS)


def agreed(asked: Sequence[Doubt], verdicts: Sequence[str]) -> list[tuple[str, str]]:
    """The pairs called the same, less each chain of them that leads between two called different."""
    same = [doubt for doubt, verdict in zip(asked, verdicts, strict=True) if verdict == "same"]
    different = [
        doubt.groups for doubt, verdict in zip(asked, verdicts, strict=True) if verdict == "different"
    ]
    chains = Groups(1 + max((max(doubt.groups) for doubt in asked), default=0))
    for doubt in same:
        chains.join(*doubt.groups, JUDGED)
    broken = {chains.of[a] for a, b in different if chains.of[a] == chains.of[b]}
    return [(doubt.entity.id, doubt.other.id) for doubt in same if chains.of[doubt.groups[0]] not in broken]
