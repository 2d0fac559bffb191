"""A language model reached through the user's own client."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from ..errors import ModelError
from .base import BadReply, Model, Reply, Request, Session
from .functions import call, check_function, describe_function


@dataclass(eq=False)
class ChatModel(Model):
    """Any vendor's client as a model, with the limiter and retries that an `Endpoint` has.

    Args:
        complete: `complete(system, prompt)` gives the reply's text. It may be plain or async.
            A plain one is called from several threads at once.
        name: What graphs and studies call the model. Replies are cached only if it is given,
            under this name and the function's code, so an edited function is asked afresh.

    >>> rs.ChatModel(lambda system, prompt: "", name="silent")
    ChatModel(name='silent')
    """

    complete: Callable[[str, str], str | Awaitable[str]] = field(repr=False)
    name: str | None = None

    def __post_init__(self) -> None:
        check_function(self.complete, self.name, "(system, prompt)")

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Session]:
        yield Session(describe_function(self.complete, self.name, "chat"), self._reply)

    async def _reply(self, request: Request) -> Reply:
        text = await call(self.complete, request.system, request.prompt)
        if text is None:  # as vendors' clients give for one refused prompt, so other chunks go on
            raise BadReply("the model's function returned None; it must return the reply's text")
        if not isinstance(text, str):
            kind = type(text).__name__
            raise ModelError(f"the model's function returned {kind}; it must return the reply's text, a str")
        return Reply(text.encode(errors="replace").decode())
