"""Asking a model about the pairs of names that the rules left open."""

import asyncio
from collections.abc import Sequence

from more_itertools import chunked

from ..calls import Call
from ..graph import DocumentGraph
from ..models.base import Session
from ..models.caller import Caller
from ..models.questions import Question, ask_numbered
from ..overrides import Overrides
from ..records import Entity
from ..tasks import together
from .document import unclear_pairs

BATCH = 8
MAX_PAIRS = 200  # for one document
CONTEXT = 120  # characters on each side of a name
VERDICTS = ["same", "different", "unsure"]
INSTRUCTIONS = (
    "Each numbered item shows two names from one document, each in a passage. Say whether they name the same "
    'real thing. Answer "same" only if the passages show it, and otherwise "different" or "unsure".'
)


async def judge_pairs(
    part: DocumentGraph, overrides: Overrides, caller: Caller, session: Session, repeat: int
) -> list[tuple[str, str]]:
    """The ids of the unclear pairs that the model calls the same, for `consolidate`."""
    pairs = (await asyncio.to_thread(unclear_pairs, part, overrides))[:MAX_PAIRS]
    first = {mention.entity_id: mention for mention in reversed(part.mentions)}

    def show(entity: Entity) -> str:
        at = first[entity.id]
        passage = part.document.text[max(0, at.start - CONTEXT) : at.end + CONTEXT]
        return f'"{entity.name}" ({entity.type}): ...{" ".join(passage.split())}...'

    async def ask(batch: Sequence[tuple[Entity, Entity]]) -> list[tuple[str, str]]:
        questions = [Question(f"{show(a)}\n{show(b)}", VERDICTS) for a, b in batch]
        about = Call(part.document.source, None, "judge")
        verdicts = await ask_numbered(caller, session, about, INSTRUCTIONS, questions, repeat)
        return [(a.id, b.id) for (a, b), verdict in zip(batch, verdicts, strict=True) if verdict == "same"]

    return [pair for same in await together(map(ask, chunked(pairs, BATCH))) for pair in same]
