"""The calls that read one document's chunks: a first look, halves if that is cut off, and gleaning."""

from __future__ import annotations

from dataclasses import replace

from ..calls import Call
from ..errors import ModelError
from ..models.base import CallFailed, Reply, Request, Session, Transient, Unreachable
from ..models.caller import Caller
from .grounding import Findings, Grounder
from .passage import Passage
from .prompt import is_guided, make_request
from .reply import read_reply
from .settings import Settings

MAX_HALVINGS = 2


class ChunkReader:
    """Reads one chunk. What it has found so far is in `findings`, whatever happens."""

    def __init__(self, caller: Caller, session: Session, settings: Settings) -> None:
        self.caller, self.session, self.settings = caller, session, settings
        self.findings = Findings()
        self._cut_off: list[Request] = []

    async def read(self, passage: Passage) -> Findings:
        """A fault of this chunk alone goes into the findings; one that would stop every chunk is raised."""
        try:
            await self._look(passage, "extract")
            for _ in range(self.settings.gleaning):
                before = _size(self.findings)
                await self._look(passage, "glean")
                if _size(self.findings) == before:
                    break
        except ModelError as error:
            self.findings.error = str(error)
            if isinstance(error, Unreachable) or not isinstance(error, CallFailed | Transient):
                raise
            for request in self._cut_off:
                await self.caller.forget(self.session, request)
        return self.findings

    async def _look(self, passage: Passage, kind: str, halvings: int = 0) -> None:
        found = self.findings if kind == "glean" else None
        request = make_request(passage, self.settings, self.session.server, found)

        def read(reply: Reply, call: Call) -> str:
            guided = is_guided(passage, self.settings)
            grounder = Grounder(passage, self.settings, guided, self.findings.entities)
            self.findings.add(grounder.ground(read_reply(reply)))
            call.dropped = grounder.dropped
            return reply.outcome

        about = Call(passage.document.source, passage.chunk.index, kind, carryover=passage.carryover)
        if await self.caller.ask(self.session, request, about, read) == "cut off":
            self._cut_off.append(request)
            if halvings == MAX_HALVINGS or len(passage.text) < 4:
                raise CallFailed("the reply was cut off even for a quarter of the chunk; raise max_tokens")
            for half in _halves(passage):
                await self._look(half, kind, halvings + 1)


def _size(findings: Findings) -> tuple[int, int]:
    return len({entity.id for entity in findings.entities}), len({triple.key for triple in findings.triples})


def _halves(passage: Passage) -> tuple[Passage, Passage]:
    """The passage cut at the sentence edge nearest its middle, or failing that at a space."""
    middle, reach = (passage.start + passage.end) // 2, len(passage.text) // 4
    space = passage.document.text.find(" ", middle, middle + reach)
    edges = sorted(passage.index.sentence_at(middle), key=lambda edge: abs(edge - middle))
    at = next(edge for edge in (*edges, space, middle) if edge > 0 and abs(edge - middle) <= reach)
    return replace(passage, end=at), replace(passage, start=at)
