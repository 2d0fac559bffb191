"""A real model's recorded replies, given again. bench/replies.py records them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from ..errors import ModelError
from ..extraction.prompt import system_prompt
from ..models.base import Model, Reply, Request, Server, Session
from ..settings import Settings


@dataclass(eq=False, repr=False)
class Replay(Model):
    """Answers only what the model was really asked: the same sentences, with the same carryover."""

    model: str
    replies: list[dict[str, Any]]

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Session]:
        yield Session(Server(f"{self.model} (replayed)", "replay"), self._reply)

    async def _reply(self, request: Request) -> Reply:
        await asyncio.sleep(0)  # so that calls overlap, as they do on a server
        for call in self.replies:
            if call["prompt"] != request.prompt or request.repeat:
                continue
            # The prompt is made anew, so our wording may change, while a user's own prompt finds no reply.
            if call["kind"] != "extract" or request.system == system_prompt(Settings(), call["told"]):
                return Reply(call["reply"], call["outcome"])
        raise ModelError("no reply was recorded for this text, setting or repeat: choose another MODEL")
