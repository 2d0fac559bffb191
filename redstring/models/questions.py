"""Several short questions in one call, each answered by its number."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..calls import Call
from .base import BadReply, Reply, Request, Session
from .caller import Caller


@dataclass(frozen=True)
class Question:
    """The answer is one of `choices`, if there are any. `by_rule` is the answer when there is no model.

    Where a server takes grammars, a free answer must match `pattern`.
    """

    text: str
    choices: Sequence[str] = ()
    pattern: str = r'[^"\\\x00-\x1f]{1,400}'
    by_rule: str = ""


def literal(text: str) -> str:
    """The grammar for this text within a JSON string."""
    return json.dumps(json.dumps(text, ensure_ascii=False)[1:-1], ensure_ascii=False)


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


async def ask_numbered(
    caller: Caller,
    session: Session,
    about: Call,
    instructions: str,
    questions: Sequence[Question],
    repeat: int,
) -> list[str]:
    """The answers, in order. A reply that lacks one, or gives one that is no choice, is a bad reply."""
    numbered = {str(number): question for number, question in enumerate(questions, 1)}
    schemas: dict[str, Any] = {}
    members = []
    for number, question in numbered.items():
        schemas[number] = {"type": "string"}
        if question.choices:
            schemas[number]["enum"] = list(question.choices)
        allowed = " | ".join(map(literal, question.choices)) or question.pattern
        members.append(rf'"\"{number}\":\"" "" ({allowed}) "\""')

    def read(reply: Reply, call: Call) -> list[str]:
        found = reply.json()
        answers = []
        for number, question in numbered.items():
            answer = found.get(number)
            if not isinstance(answer, str) or (question.choices and answer.strip() not in question.choices):
                raise BadReply(f"the reply has no usable answer to item {number}")
            answers.append(answer.strip().encode(errors="replace").decode())
        return answers

    request = Request(
        f"{instructions} Reply with a JSON object that maps each item's number to its answer.",
        "\n\n".join(f"{number}.\n{question.text}" for number, question in numbered.items()),
        object_schema(schemas),
        max_tokens=max(2000, 40 * len(questions)),
        grammar='root ::= "{" ' + ' "," '.join(members) + ' "}"',
        repeat=repeat,
    )
    return await caller.ask(session, request, about, read)
