"""The one way that a build calls a model: cached, limited, retried and recorded."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from time import perf_counter

from ..calls import Call
from ..errors import ModelError
from ..limiter import CallLimiter
from ..records import make_id
from .base import Reply, Request, Session
from .cache import ReplyCache
from .retry import with_retries


@dataclass
class Caller:
    """Makes calls under one limiter, and keeps a `Call` for every attempt in `log`."""

    limiter: CallLimiter
    cache: ReplyCache | None = None
    log: list[Call] = field(default_factory=list)
    began: float = field(default_factory=perf_counter)

    def now(self) -> float:
        return perf_counter() - self.began

    async def attempt[T](self, about: Call, job: Callable[[Call], Awaitable[T]]) -> T:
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
                    call.outcome = "failed"
                    call.error = str(error)
                    raise
                finally:
                    call.end = self.now()

        return await with_retries(once)

    async def ask[T](
        self, session: Session, request: Request, about: Call, read: Callable[[Reply, Call], T]
    ) -> T:
        """What `read` makes of the reply. A reply that it refuses with an error is not cached."""
        about = replace(about, system=request.system, prompt=request.prompt)
        about.cached = session.server.kind == "replay"  # a saved reply too, and so no timing
        cache = self.cache if session.server.identity else None
        key = _key(session, request)

        def record(reply: Reply, call: Call) -> T:
            call.reply = reply.text
            call.outcome = reply.outcome
            call.prompt_tokens = reply.prompt_tokens
            call.reply_tokens = reply.reply_tokens
            return read(reply, call)

        async def send(call: Call) -> T:
            reply = await session.complete(request)
            call.timings = reply.timings
            result = record(reply, call)
            if cache:
                cache.set(key, json.dumps(vars(reply)))
            return result

        if cache and (saved := cache.get(key)):
            about.queued = about.start = about.end = self.now()
            about.cached = True
            self.log.append(about)
            return record(Reply(**json.loads(saved)), about)
        return await self.attempt(about, send)

    async def forget(self, session: Session, request: Request) -> None:
        """Take back a cached reply that led nowhere, so that the next build asks again."""
        if self.cache:
            self.cache.delete(_key(session, request))


def _key(session: Session, request: Request) -> str:
    shape = (json.dumps(request.schema), request.grammar, request.max_tokens, *request.example)
    return make_id(session.server.identity, request.system, request.prompt, *shape, request.repeat)
