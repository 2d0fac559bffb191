"""Recorded replies, given again. bench/replies.py records those of a real model."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from ..answers.statements import LINE
from ..errors import ModelError
from ..extraction.prompt import system_prompt
from ..models.base import Model, Reply, Request, Server, Session
from ..records import make_id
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
            if call["kind"] == "answer" and request.prompt.endswith(f"Question: {call['question']}"):
                return Reply(_renumbered(call["reply"], call["cited"], request.prompt))
            if call["prompt"] != request.prompt or request.repeat:
                continue
            # The prompt is made anew, so our wording may change, while a user's own prompt finds no reply.
            if call["kind"] != "extract" or request.system == system_prompt(Settings(), call["told"]):
                return Reply(call["reply"], call["outcome"])
        raise ModelError("no reply was recorded for this text, setting or repeat: choose another MODEL")


def _renumbered(reply: str, cited: dict[str, str], prompt: str) -> str:
    """An answer that cites the sentences that it did, which `cited` has as hashes, by their present numbers.

    One that the prompt no longer has gets the number 0, so that it bears nothing out.
    """
    numbers = {make_id(sentence): number for number, sentence in LINE.findall(prompt)}
    return re.sub(r"\[S(\d+)\]", lambda mark: f"[S{numbers.get(cited[mark[1]], 0)}]", reply)
