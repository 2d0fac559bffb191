"""Asking a model about the pairs of names that the rules left open."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from more_itertools import chunked

from ..calls import Call
from ..graph import DocumentGraph
from ..models.base import BadReply, Reply, Request, Session
from ..models.caller import Caller
from ..records import Entity
from ..tasks import together
from .document import unclear_pairs
from .overrides import Overrides

BATCH = 8
MAX_PAIRS = 200  # for one document
CONTEXT = 120  # characters on each side of a name
VERDICTS = ["same", "different", "unsure"]
INSTRUCTIONS = (
    "Each numbered item shows two names from one document, each in a passage. Say whether they name the same "
    'real thing. Answer "same" only if the passages show it. Reply with a JSON object that maps each number '
    'to "same", "different" or "unsure".'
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
        numbered = {str(number): pair for number, pair in enumerate(batch, 1)}
        prompt = "\n\n".join(f"{number}.\n{show(a)}\n{show(b)}" for number, (a, b) in numbered.items())
        properties = {number: {"type": "string", "enum": VERDICTS} for number in numbered}
        schema = {
            "type": "object",
            "properties": properties,
            "required": [*numbered],
            "additionalProperties": False,
        }

        def read(reply: Reply, call: Call) -> list[tuple[str, str]]:
            verdicts = reply.json()
            if not all(verdicts.get(number) in VERDICTS for number in numbered):
                raise BadReply("the judge's reply lacks a verdict for some pair")
            return [(a.id, b.id) for number, (a, b) in numbered.items() if verdicts[number] == "same"]

        request = Request(INSTRUCTIONS, prompt, schema, max_tokens=2000, repeat=repeat)
        return await caller.ask(session, request, Call(part.document.source, None, "judge"), read)

    return [pair for same in await together(map(ask, chunked(pairs, BATCH))) for pair in same]
