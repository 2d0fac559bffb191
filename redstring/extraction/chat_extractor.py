"""A language model as the extractor: a first look at a chunk, halves if that is cut off, and gleaning."""

from collections.abc import AsyncIterator

from ..calls import Call
from ..models.base import CallFailed, Reply, Request, Server, Session
from ..settings import Settings
from . import compact_reply
from .extractor import Extractor, Run
from .findings import Findings, Record
from .grounding import ground
from .looping import is_looping
from .passage import Passage
from .prompt import REPLIES, example_turn, system_prompt, user_prompt
from .replies import read_reply
from .screening import screen

MAX_HALVINGS = 2


class ChatExtractor(Extractor):
    """Asks the model of an open session."""

    session: Session

    def __init__(self, session: Session) -> None:
        self.session = session

    def describe(self) -> Server:
        return self.session.server

    async def extract(self, passage: Passage, run: Run) -> AsyncIterator[Findings]:
        found = Findings()
        cut_off = []

        async def look(passage: Passage, kind: str, halvings: int = 0) -> AsyncIterator[Findings]:
            request = self._request(passage, run.settings, found if kind == "glean" else None)
            records, call = await run.caller.ask(self.session, request, passage.call(kind), _parsed)
            records = screen(records, passage, run.settings, found.entities)
            findings, call.dropped = ground(records, passage, run.settings, found.entities)
            found.add(findings)
            yield findings
            if call.outcome == "cut off":
                cut_off.append(request)
                if halvings == MAX_HALVINGS or len(passage.text) < 4:
                    raise CallFailed(
                        "the reply was cut off even for a quarter of the chunk; raise max_tokens"
                    )
                for half in passage.halves():
                    async for findings in look(half, kind, halvings + 1):
                        yield findings

        try:
            for kind in ["extract", *["glean"] * run.settings.gleaning]:
                before = found.size
                async for findings in look(passage, kind):
                    yield findings
                if kind == "glean" and found.size == before:
                    break
        except CallFailed:
            for request in cut_off:  # or the cache would fail the chunk in the same way for ever
                await run.caller.forget(self.session, request)
            raise

    def _request(self, passage: Passage, settings: Settings, found: Findings | None) -> Request:
        server = self.session.server
        grammar = REPLIES[settings.replies].grammar(passage.lines, settings) if server.takes_grammar else ""
        return Request(
            system_prompt(settings, passage.carryover, with_example=not server.takes_turns),
            user_prompt(passage.lines, found),
            schema=compact_reply.SCHEMA if settings.replies == "compact" else None,
            max_tokens=min(2048 + len(passage.chunk.text), 16000),
            grammar=grammar,
            repeat=settings.repeat,
            looping=lambda text: is_looping(text, passage),
            example=example_turn(settings) if server.takes_turns else (),
        )


def _parsed(reply: Reply, call: Call) -> tuple[list[Record], Call]:
    """A reply's names and facts. One that cannot be read is asked for again, and is not cached."""
    return read_reply(reply), call
