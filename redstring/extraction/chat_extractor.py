"""A language model as the extractor: a first look at a chunk, halves if that is cut off, and gleaning."""

from __future__ import annotations

from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from ..calls import Call
from ..models.base import CallFailed, Reply, Request, Server, Session
from ..models.caller import Caller
from ..settings import Settings
from . import compact_reply
from .extractor import Extractor, Run
from .findings import Findings
from .grounding import ground_reply
from .looping import is_looping
from .passage import Passage
from .prompt import REPLIES, example_turn, system_prompt, user_prompt

MAX_HALVINGS = 2


class ChatExtractor(Extractor):
    """Asks the model of an open session."""

    session: Session

    def __init__(self, session: Session) -> None:
        self.session = session

    def describe(self) -> Server:
        return self.session.server

    async def extract(self, passage: Passage, run: Run) -> AsyncIterator[Findings]:
        looks = _Looks(self.session, run.settings, run.caller)
        try:
            for kind in ["extract", *["glean"] * run.settings.gleaning]:
                before = looks.found.size
                async for findings in looks.at(passage, kind):
                    yield findings
                if kind == "glean" and looks.found.size == before:
                    break
        except CallFailed:
            for request in looks.cut_off:
                await run.caller.forget(self.session, request)
            raise


@dataclass
class _Looks:
    """The calls about one chunk."""

    session: Session
    settings: Settings
    caller: Caller
    found: Findings = field(default_factory=Findings)
    cut_off: list[Request] = field(default_factory=list)

    async def at(self, passage: Passage, kind: str, halvings: int = 0) -> AsyncIterator[Findings]:
        def read(reply: Reply, call: Call) -> tuple[Findings, str]:
            findings, call.dropped = ground_reply(reply, passage, self.settings, self.found.entities)
            return findings, reply.outcome

        request = self._request(passage, kind)
        findings, outcome = await self.caller.ask(self.session, request, passage.call(kind), read)
        self.found.add(findings)
        yield findings
        if outcome == "cut off":
            self.cut_off.append(request)
            if halvings == MAX_HALVINGS or len(passage.text) < 4:
                raise CallFailed("the reply was cut off even for a quarter of the chunk; raise max_tokens")
            for half in passage.halves():
                async for findings in self.at(half, kind, halvings + 1):
                    yield findings

    def _request(self, passage: Passage, kind: str) -> Request:
        settings = self.settings
        takes_grammar = self.session.server.takes_grammar
        takes_turns = self.session.server.takes_turns
        return Request(
            system_prompt(settings, passage.carryover, with_example=not takes_turns),
            user_prompt(passage.lines, self.found if kind == "glean" else None),
            schema=compact_reply.SCHEMA if settings.replies == "compact" else None,
            max_tokens=min(2048 + len(passage.chunk.text), 16000),
            grammar=REPLIES[settings.replies].grammar(passage.lines, settings) if takes_grammar else "",
            repeat=settings.repeat,
            looping=lambda text: is_looping(text, passage),
            example=example_turn(settings) if takes_turns else (),
        )
