"""A language model reached through the user's own client."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from ..errors import ModelError
from .base import BadReply, Model, Reply, Request, Session
from .functions import call, check_function, describe_function


class ChatModel(Model):
    """Any vendor's client as a model, with the limiter and retries that an `Endpoint` has.

    Args:
        complete: `complete(system, prompt)` gives the reply's text. It may be plain or async.
            A plain one is called from several threads at once.
        name: What graphs and studies call the model. Replies are cached only if it is given,
            under this name and the function's code, so an edited function is asked afresh.

    >>> ChatModel(lambda system, prompt: "", name="silent")
    ChatModel(name='silent')
    """

    def __init__(self, complete: Callable[[str, str], str | Awaitable[str]], name: str | None = None) -> None:
        self.complete = complete
        self.name = name
        check_function(complete, name, "(system, prompt)")

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Session]:
        yield Session(describe_function(self.complete, self.name, "chat"), self._reply)

    async def _reply(self, request: Request) -> Reply:
        text = await call(self.complete, request.system, request.prompt)
        if text is None:  # as vendors' clients give for one refused prompt, so other chunks go on
            raise BadReply("the model's function returned None; it must return the reply's text")
        if not isinstance(text, str):
            raise ModelError(
                f"the model's function returned {type(text).__name__}; it must return the reply's text, a str"
            )
        return Reply(text.encode(errors="replace").decode())

    def __repr__(self) -> str:
        return f"ChatModel(name={self.name!r})"
