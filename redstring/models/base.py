"""The seam between the library and a model: one request in, one reply out."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any

import jiter

from ..errors import ModelError
from ..limiter import Overloaded

SELF_HOSTED = ("llama.cpp", "vllm", "ollama")  # kinds of server


class CallFailed(ModelError):
    """This call has no usable reply, though others may have."""


class BadReply(CallFailed):
    """The reply is not what was asked for. It is asked for once more."""


class Transient(ModelError):
    """A fault that may pass. `wait` is the server's own advice, in seconds.

    `passing` means that the server itself said so, as with a 429 or a 503, which earns it more patience.
    """

    def __init__(self, message: str, wait: float = 0.0, passing: bool = False) -> None:
        super().__init__(message)
        self.wait = wait
        self.passing = passing


class Busy(Transient, Overloaded):
    """A 429 or a timeout."""


class Unreachable(Transient):
    """Nothing answers at the address."""


@dataclass(frozen=True)
class Request:
    """A prompt and the shape of its reply. A server is given `grammar` if it takes one, else any `schema`.

    `max_tokens` bounds the answer. A model that thinks first is given room for that besides.
    """

    system: str
    prompt: str
    schema: Mapping[str, Any] | None
    max_tokens: int
    grammar: str = ""
    repeat: int = 0
    looping: Callable[[str], bool] | None = None  # tells from a reply so far that it should be stopped
    example: tuple[str, ...] = ()  # an earlier turn of the chat: a prompt and its reply
    on_progress: Callable[[], None] | None = None  # is called whenever a server sends more of the reply


@dataclass(frozen=True)
class Reply:
    """What a model wrote. `outcome` is "ok", "cut off" at the token cap, or "looped" and stopped."""

    text: str
    outcome: str = "ok"
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    timings: dict[str, float] = field(default_factory=dict)
    thought: bool = False

    @property
    def answer(self) -> str:
        """The text without the model's thinking. A reply that never got past thinking is a failure."""
        answer = without_thinking(self.text)
        thought = self.thought or answer != self.text
        if thought and self.outcome == "cut off" and not answer.strip():
            raise CallFailed("the model spent its whole reply on thinking; raise max_tokens or lower effort")
        if not answer and self.text.lstrip().startswith("<think>") and "</think>" not in self.text:
            raise BadReply("the reply ended before the model's thinking did")
        return answer

    def json(self) -> dict[str, Any]:
        """The JSON object in the reply, as far as it goes, whatever thinking or fence surrounds it."""
        answer = self.answer
        opening = re.search(r'\{\s*"', answer)
        if not opening:
            raise BadReply(f"the reply holds no JSON object: {answer.strip()[:60]!r}")
        answer = answer[opening.start() :]
        try:
            if self.outcome == "ok":
                return json.JSONDecoder(strict=False).raw_decode(answer)[0]
            # A number that was cut after its first digit would look whole.
            return jiter.from_json(answer.rstrip("0123456789").encode(errors="replace"), partial_mode=True)
        except (ValueError, RecursionError) as error:
            raise BadReply(f"the reply is not valid JSON: {error}") from error


def without_thinking(text: str) -> str:
    """What follows `</think>`, unless the reply opens with its answer and so only quotes the tag."""
    if re.match(r"\s*(\{|```|\[\d+\] *\w+:)", text):
        return text
    thinking, closed, answer = text.partition("</think>")
    return answer if closed or thinking.lstrip().startswith("<think>") else text


def estimate_tokens(text: str) -> int:
    """A little over the count for English. A digit may be a token, as may two bytes of other scripts."""
    plain = text.encode("ascii", "ignore")
    letters = len(plain.translate(None, b"0123456789"))
    digits = len(plain) - letters
    other_bytes = len(text.encode()) - len(plain)
    return round(letters / 3.8 + digits + other_bytes / 2)


@dataclass(frozen=True)
class Server:
    """What is known about a model before the first call. `context` is in tokens for one call."""

    name: str
    kind: str  # llama.cpp, vllm, ollama, openai, other, chat, replay, function or rules
    slots: int | None = None
    context: int | None = None
    identity: str = ""  # all that decides a reply besides the request; empty if replies are not cached
    temperature: float = 0.0
    threads: int | None = None  # of the local server, if the user set them

    @property
    def is_language_model(self) -> bool:
        return self.kind not in ("rules", "function")

    @property
    def takes_turns(self) -> bool:
        return self.kind != "chat"

    @property
    def takes_grammar(self) -> bool:
        return self.kind in ("llama.cpp", "vllm")


@dataclass(frozen=True)
class Session:
    """An open connection to a model. `complete` makes one attempt."""

    server: Server
    complete: Callable[[Request], Awaitable[Reply]]


class Model(ABC):
    """Anything that answers requests."""

    @abstractmethod
    def session(self) -> AbstractAsyncContextManager[Session]:
        """Connect, and fail at once if the address, key or name is wrong."""

    async def describe(self) -> Server:
        """The server's name and limits, at no cost in model time."""
        async with self.session() as session:
            return session.server

    async def clear_prompt_cache(self) -> bool:
        """Make the server forget earlier prompts, and say whether the next call starts cold."""
        return False
