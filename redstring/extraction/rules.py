"""The control arm: extraction with no model."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ..models.base import Model, Reply, Request, Server, Session
from ..rules.linking import link
from .passage import Passage
from .reply import write_reply


class RuleModel(Model):
    """Spotted names, linked by the words between them and spelled as the carryover says. It needs nothing.

    >>> graph = await build_graph("paper.txt", model=RuleModel())
    """

    replies = "guided"

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Session]:
        yield Session(Server("rules (no model)", "rules"), self._complete)

    async def _complete(self, request: Request) -> Reply:
        passage = request.subject
        if not isinstance(passage, Passage):
            return Reply(json.dumps(passage))  # the answers that came with the questions
        facts = await asyncio.to_thread(link, passage.text, passage.offered)
        return Reply(write_reply(passage.names, dict.fromkeys(fact[:3] for fact in facts)))

    def __repr__(self) -> str:
        return "RuleModel()"
