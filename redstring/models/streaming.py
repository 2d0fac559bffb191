"""Putting a reply together from a server's events, and stopping one that runs away."""

from __future__ import annotations

from contextlib import aclosing
from typing import Any

from .address import Address
from .attribution import Attribution
from .base import BadReply, CallFailed, Reply, Request, Transient, without_thinking
from .http import Body

LOOP_CHECK = 240  # characters between two looks at a growing reply, or a quarter of it if that is more
LONGEST_TOKEN = 16  # characters, on average over a reply; more means that the server ignores its cap
OUTCOMES = {"length": "cut off", "looped": "looped"}


class Assembly:
    """One reply. `cap` is the tokens that the server was allowed, and `longest` the answer's characters."""

    def __init__(self, address: Address, request: Request, cap: int, longest: int | None) -> None:
        self._address = address
        self._request = request
        self._most = cap * LONGEST_TOKEN
        self._longest = longest or self._most
        self._text = ""
        self._thinking = 0  # characters that came apart from the text
        self._next_look = LOOP_CHECK
        self._finish = ""
        self._usage: dict[str, Any] = {}
        self._timings: dict[str, Any] = {}

    async def read(self, body: Body, attribution: Attribution | None) -> Reply:
        async with aclosing(body.events()) as events:
            async for event in events:
                if attribution:
                    attribution.check(event.get("model"))
                if self._add(event):
                    body.progressed()
                if self._finish != "stop" and (runaway := self._runaway()):
                    self._finish = runaway
                    break
        return self._reply()

    def _add(self, event: dict[str, Any]) -> bool:
        """Take in an event, and say whether it brought anything but blanks."""
        self._usage = _object(event.get("usage")) or self._usage
        self._timings = _object(event.get("timings")) or self._timings
        choices = self._expect(event.get("choices") or [], list, "choices")
        if not choices:
            return False
        choice = self._expect(choices[0], dict, "a choice")
        piece = self._expect(choice.get("delta") or choice.get("message") or {}, dict, "a message")
        text, thinking = self._content(piece.get("content") or piece.get("refusal") or "")
        thinking += str(piece.get("reasoning_content") or piece.get("reasoning") or "")
        self._text += text
        self._thinking += len(thinking)
        finish = choice.get("finish_reason") or ("stop" if choice.get("message") else "")
        ends = bool(finish) and not self._finish
        self._finish = self._expect(finish, str, "finish_reason") or self._finish
        return ends or bool((text + thinking).strip())

    def _content(self, content: object) -> tuple[str, str]:
        """The text and the thinking in a message's content, which is a string or a list of parts."""
        if isinstance(content, str):
            return content, ""
        text = ""
        thinking = ""
        for part in self._expect(content, list, "content"):
            if self._expect(part, dict, "a part of the content").get("type") in ("thinking", "reasoning"):
                thinking += str(part.get("thinking") or part.get("text") or "")
            else:
                text += self._expect(part.get("text"), str, "a part's text")
        return text, thinking

    def _expect(self, value: object, kind: type, what: str) -> Any:
        if not isinstance(value, kind):
            found = type(value).__name__
            raise BadReply(f"{self._address} sent {found} as {what}, which is not a chat completion")
        return value

    def _runaway(self) -> str | None:
        """Why the reply should be stopped here, if it should."""
        if len(self._text) >= self._next_look:
            answer = without_thinking(self._text)
            self._next_look = len(self._text) + max(LOOP_CHECK, len(answer) // 4)
            if self._request.looping and self._request.looping(answer):
                return "looped"
            if len(answer) > self._longest:
                return "length"
        return "length" if len(self._text) + self._thinking > self._most else None

    def _reply(self) -> Reply:
        if self._finish in ("", "error"):
            raise Transient(f"{self._address} ended the reply before it was finished")
        if self._finish == "content_filter":
            raise CallFailed("the server's content filter stopped the reply")
        text = self._text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        timings = {name: value for name, value in self._timings.items() if isinstance(value, int | float)}
        return Reply(
            text,
            OUTCOMES.get(self._finish, "ok"),
            _count(self._usage.get("prompt_tokens")),
            _count(self._usage.get("completion_tokens")),
            timings,
            thought=bool(self._thinking) or self._thought_unseen(text),
        )

    def _thought_unseen(self, text: str) -> bool:
        """Whether the server says that it kept thinking back, or spent far more tokens than the text has."""
        if _object(self._usage.get("completion_tokens_details")).get("reasoning_tokens"):
            return True
        prompt = _count(self._usage.get("prompt_tokens")) or 0
        total = _count(self._usage.get("total_tokens")) or 0
        spent = max(_count(self._usage.get("completion_tokens")) or 0, total - prompt)
        return spent > len(text.encode()) + 100 or (self._finish == "length" and not text)


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(value: object) -> int | None:
    return value if isinstance(value, int) else None
