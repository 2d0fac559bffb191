"""Putting a reply together from a server's events, and stopping one that runs away."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from .base import BadReply, CallFailed, Reply, Request, Transient, without_thinking
from .http import Client, pick

LOOK_EVERY = 240  # characters between two looks at a growing reply, or a quarter of it if that is more
THOUGHT = ("thinking", "reasoning")  # types of a part of the content
OUTCOMES = {"length": "cut off", "looped": "looped"}


# These are made for every token and hold no cycle, so the garbage collector is spared them.
class ContentPart(msgspec.Struct, gc=False):
    type: str = "text"
    text: str = ""
    thinking: Any = None


class Delta(msgspec.Struct, gc=False):
    content: str | list[ContentPart] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class Choice(msgspec.Struct, gc=False):
    delta: Delta | None = None
    message: Delta | None = None
    finish_reason: str | None = None


class Event(msgspec.Struct, gc=False):
    choices: list[Choice] | None = None
    model: Any = None
    usage: Any = None
    timings: Any = None
    error: None = None  # so that an error is not decoded as an event


_decode_event = msgspec.json.Decoder(Event).decode


class Runaway(Exception):
    """Ends the reading of a reply, with its `finish_reason` and how many of its characters to keep."""


@dataclass
class Assembly:
    """One reply. The answer may take `longest_answer` characters, and `longest_reply` with its thinking."""

    client: Client
    request: Request
    check_model: Callable[[object], None]
    longest_answer: int
    longest_reply: int
    text: str = ""
    thinking: int = 0  # characters that came apart from the text
    finish: str | None = None
    model: object = None
    usage: object = None
    timings: object = None
    next_look: int = LOOK_EVERY

    async def receive(self, body: dict[str, Any]) -> Reply:
        """Send the request's body, and give the reply."""
        end = None
        try:
            await self.client.send("chat/completions", body, self._add)
        except Runaway as runaway:
            self.finish, end = runaway.args
        if not self.finish or self.finish == "error":
            raise Transient(f"{self.client.address} ended the reply before it was finished")
        if self.finish == "content_filter":
            raise CallFailed("the server's content filter stopped the reply")
        # The two halves of an emoji may have come in two events.
        text = self.text[:end].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        timings = pick(self.timings, dict) or {}
        return Reply(
            text,
            OUTCOMES.get(self.finish, "ok"),
            pick(self.usage, int, "prompt_tokens"),
            pick(self.usage, int, "completion_tokens"),
            {name: value for name, value in timings.items() if isinstance(value, int | float)},
            thought=self._thought(),
        )

    def _add(self, events: list[bytes]) -> bool:
        """Take in events, and say whether they brought anything but blanks."""
        before = (self.thinking, self.finish)
        pieces = []
        for event in self._decoded(events):
            if event.model != self.model:
                self.model = event.model
                self.check_model(event.model)
            self.usage = event.usage or self.usage
            self.timings = event.timings or self.timings
            if event.choices:
                pieces.append(self._text_of(event.choices[0]))
        text = "".join(pieces)
        self.text += text
        if self.finish != "stop":  # a reply that has ended by itself has not run away
            self._look()
        has_progressed = bool(text.strip()) or before != (self.thinking, self.finish)
        if has_progressed and self.request.on_progress:
            self.request.on_progress()
        return has_progressed

    def _decoded(self, events: list[bytes]) -> list[Event]:
        with suppress(msgspec.DecodeError, ValueError, RecursionError):
            return list(map(_decode_event, events))
        try:  # the slow way reports a server's error, and takes half an emoji
            return msgspec.convert(list(map(self.client.decode, events)), list[Event])
        except (msgspec.ValidationError, UnicodeError) as error:
            raise BadReply(f"{self.client.address} sent what is not a chat completion: {error}") from None

    def _text_of(self, choice: Choice) -> str:
        """The text in a choice. Its thinking is counted, and its end is noted."""
        if choice.finish_reason or (choice.message and not choice.delta):
            self.finish = choice.finish_reason or "stop"
        delta = choice.delta or choice.message or Delta()
        if reasoning := delta.reasoning_content or delta.reasoning:
            self.thinking += len(str(reasoning).strip())
        content = delta.content or delta.refusal or ""
        if isinstance(content, str):
            return content
        self.thinking += sum(len(str(part.thinking or part.text)) for part in content if part.type in THOUGHT)
        return "".join(part.text for part in content if part.type not in THOUGHT)

    def _look(self) -> None:
        """Look at the reply at fixed lengths, so that where it is cut does not depend on how it arrived."""
        while self.next_look <= min(len(self.text), self.longest_reply):
            answer = without_thinking(self.text[: self.next_look])
            if self.request.looping and self.request.looping(answer):
                raise Runaway("looped", self.next_look)
            if len(answer) > self.longest_answer:
                raise Runaway("length", self.next_look)
            self.next_look += max(LOOK_EVERY, len(answer) // 4)
        if len(self.text) + self.thinking > self.longest_reply:
            raise Runaway("length", self.longest_reply)

    def _thought(self) -> bool:
        """Whether the server sent thinking, says that it kept some back, or spent too many tokens."""
        if self.thinking or pick(self.usage, int, "completion_tokens_details", "reasoning_tokens"):
            return True
        prompt, written, total = (
            pick(self.usage, int, name) or 0
            for name in ("prompt_tokens", "completion_tokens", "total_tokens")
        )
        most_tokens = len(self.text.encode(errors="replace")) + 100
        return max(written, total - prompt) > most_tokens or (self.finish == "length" and not self.text)
