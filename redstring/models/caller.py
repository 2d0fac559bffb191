"""The one way that a build calls a model: cached, limited, retried and recorded."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass, field, replace
from time import perf_counter
from typing import TypeVar

from ..calls import Call
from ..errors import ModelError
from ..limiter import CallLimiter
from ..records import make_id
from .base import Reply, Request, Session
from .cache import ReplyCache
from .retry import retrying

T = TypeVar("T")


@dataclass
class Caller:
    """Makes calls under one limiter, and keeps a `Call` for every attempt in `log`."""

    limiter: CallLimiter
    cache: ReplyCache | None = None
    log: list[Call] = field(default_factory=list)
    began: float = field(default_factory=perf_counter)

    def now(self) -> float:
        return perf_counter() - self.began

    async def attempt(self, about: Call, job: Callable[[Call], Awaitable[T]]) -> T:
        """Run `job` in a slot until it succeeds or is given up. It fills in the record that it is given."""
        records: list[Call] = []

        async def once() -> T:
            if records:
                records[-1].outcome = "retried"
            call = replace(about, attempt=len(records) + 1, queued=self.now())
            async with self.limiter.slot():
                call.start = self.now()
                records.append(call)
                self.log.append(call)
                try:
                    return await job(call)
                except ModelError as error:
                    call.outcome, call.error = "failed", str(error)
                    raise
                finally:
                    call.end = self.now()

        return await retrying()(once)

    def replay(self, about: Call) -> Call:
        """Record a call that the cache answered."""
        now = self.now()
        self.log.append(call := replace(about, queued=now, start=now, end=now, cached=True, outcome="ok"))
        return call

    async def ask(
        self, session: Session, request: Request, about: Call, read: Callable[[Reply, Call], T]
    ) -> T:
        """What `read` makes of the reply. A reply that it refuses with an error is not cached."""
        about = replace(about, system=request.system, prompt=request.prompt)
        cache = self.cache if session.server.identity else None
        key = _key(session, request) if cache else ""

        def record(reply: Reply, call: Call) -> T:
            call.reply, call.outcome = reply.text, reply.outcome
            call.prompt_tokens, call.reply_tokens = reply.prompt_tokens, reply.reply_tokens
            call.timings = {} if call.cached else reply.timings
            return read(reply, call)

        async def send(call: Call) -> T:
            reply = await session.complete(request)
            result = record(reply, call)
            if cache:
                await cache.set_many({key: json.dumps(asdict(reply))})
            return result

        if cache and (saved := await cache.get_many([key])):
            return record(Reply(**json.loads(saved[key])), self.replay(about))
        return await self.attempt(about, send)

    async def forget(self, session: Session, request: Request) -> None:
        """Take back a cached reply that led nowhere, so that the next build asks again."""
        if self.cache:
            await self.cache.delete(_key(session, request))


def _key(session: Session, request: Request) -> str:
    shape = json.dumps(request.schema), request.grammar, request.max_tokens, *request.example
    return make_id(session.server.identity, request.system, request.prompt, *shape, request.repeat)
