"""Chat completions from one server, which learn what it refuses and whether its model thinks."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from itertools import cycle
from typing import TYPE_CHECKING, Any

from ..errors import ModelError, log
from .attribution import Attribution, Listing
from .base import CallFailed, Reply, Request, Server, Transient, estimate_tokens, without_thinking
from .dialects import shape_fields, thinking_fields
from .discovery import missing_model
from .http import Connections, Refused
from .streaming import Assembly

if TYPE_CHECKING:
    from .endpoint import Endpoint

THINKING_ROOM = 25_000  # tokens, as OpenAI advises
CHARACTERS_A_TOKEN = 4
CAPS = ("max_tokens", "max_completion_tokens")
# Fields that a reply can do without, and the words in which a server refuses each.
OPTIONAL = {
    "temperature": "temperature",
    "max_tokens": "max_tokens",
    "seed": "seed",
    "stream_options": "stream_options",
    "stream": "stream|streaming",
    "reasoning_effort": "reasoning_effort|reasoning.effort|thinking",
    "response_format": "response_format",
}
_UNSUPPORTED = re.compile("unsupported|not supported|unrecognized|unknown|not permitted", re.IGNORECASE)
_ABOUT_SIZE = re.compile("token|context|length", re.IGNORECASE)
_NO_SUCH_MODEL = re.compile("not found|not exist|no such|unknown|invalid model|not a valid", re.IGNORECASE)


@dataclass(frozen=True)
class Terms:
    """What a server accepts: no `refused` field, and no cap above `ceiling`."""

    refused: frozenset[str] = frozenset()
    ceiling: int | None = None


class Completions:
    """The calls of one session.

    Until a reply shows that the model does not think, each call leaves room for it, and an answer that
    outgrows its own share is stopped from this end.
    """

    def __init__(
        self, endpoint: Endpoint, connections: Connections, server: Server, listing: Listing
    ) -> None:
        self._endpoint = endpoint
        self._connections = connections
        self._server = server
        self._listing = listing
        self._attribution = None
        if endpoint.check_model and "models" not in endpoint.options:  # which names models to fall back on
            self._attribution = Attribution(connections.address, listing, server.kind)
        self._terms = Terms(frozenset({"max_tokens"} if server.kind == "openai" else ()))
        self._effort = endpoint.effort
        self._thinks: bool | None = None if endpoint.effort in (None, "none") else True
        caps = [endpoint.options[field] for field in CAPS if isinstance(endpoint.options.get(field), int)]
        self._own_cap = caps[0] if caps else endpoint.max_tokens

    async def complete(self, request: Request) -> Reply:
        terms = self._terms
        roomy = self._may_think(request)
        while True:
            least, cap = self._caps(request, roomy, terms)
            body = self._body(request, cap, terms)
            longest = least * CHARACTERS_A_TOKEN if cap > least else None
            assembly = Assembly(self._connections.address, request, cap, longest)
            try:
                async with self._connections.stream("chat/completions", body) as incoming:
                    reply = await assembly.read(incoming, self._attribution)
                break
            except Refused as error:
                terms = self._concede(error, body, terms, least, cap)
        self._keep(terms)
        self._learn(request, body, reply, roomy)
        if self._server.kind == "ollama" and (reply.prompt_tokens or 0) >= (
            self._server.context or float("inf")
        ):
            raise self._too_long()
        return reply

    def _may_think(self, request: Request) -> bool:
        if self._thinks is None:
            return "grammar" not in shape_fields(self._server, request, self._effort)
        return self._thinks

    def _caps(self, request: Request, roomy: bool, terms: Terms) -> tuple[int, int]:
        """The tokens for the answer alone, and for the answer with any thinking."""
        least = self._own_cap or request.max_tokens
        cap = least + THINKING_ROOM if roomy and not self._own_cap else least
        if self._server.context:
            # Checked here because Ollama would cut the prompt and answer as if nothing had happened.
            prompt = estimate_tokens("".join([request.system, *request.example, request.prompt]))
            free = self._server.context - prompt
            if free <= 0:
                raise self._too_long()
            least = min(least, free)
            cap = min(cap, free - prompt // 4)  # vLLM refuses a cap that overruns, and the count is a guess
        return least, max(least, min(cap, terms.ceiling or cap))

    def _too_long(self) -> CallFailed:
        return CallFailed(f"the prompt exceeds {self._server.context} tokens; lower chunk_size")

    def _body(self, request: Request, cap: int, terms: Terms) -> dict[str, Any]:
        options = self._endpoint.options
        body = {
            "model": self._listing.name,
            "messages": [
                {"role": "system", "content": request.system},
                *(
                    {"role": role, "content": text}
                    for role, text in zip(cycle(["user", "assistant"]), [*request.example, request.prompt])
                ),
            ],
            "temperature": self._endpoint.temperature,
            "seed": self._endpoint.seed + request.repeat,
            **thinking_fields(self._server, self._effort),
            **shape_fields(self._server, request, self._effort),
        }
        if options.keys().isdisjoint(CAPS):
            body["max_completion_tokens" if "max_tokens" in terms.refused else "max_tokens"] = cap
        if options.get("stream", "stream" not in terms.refused):
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        return {field: body[field] for field in body if field not in terms.refused} | options

    def _concede(self, error: Refused, body: dict[str, Any], terms: Terms, least: int, cap: int) -> Terms:
        """The terms to try after a refusal, which is raised if nothing of ours caused it."""
        unknown_name = "model" in error.reason.lower() and _NO_SUCH_MODEL.search(error.reason)
        if error.status in (200, 404, 405) or 300 <= error.status < 400:
            raise missing_model(error, self._listing) from error
        about = error.parameter or error.reason
        ours = body.keys() - self._endpoint.options.keys()
        named = [field for field in OPTIONAL if field in ours and _mentions(about, OPTIONAL[field])]
        about_size = _ABOUT_SIZE.search(f"{error.parameter} {error.reason}")
        if cap > least and about_size and not _UNSUPPORTED.search(error.reason):
            stated = [int(number) for number in re.findall(r"\d+", error.reason.replace(",", ""))]
            limits = [number for number in stated if least <= number < cap]
            first_try = terms.ceiling is None
            return replace(terms, ceiling=max(limits) if limits and first_try else cap * 2 // 3)
        if error.status == 402:
            raise ModelError(f"{error}; the account is out of quota") from error
        if named:
            return replace(terms, refused=terms.refused | {named[0]})
        if unknown_name and not self._listing.is_listed:
            raise missing_model(error, self._listing) from error
        raise error

    def _keep(self, terms: Terms) -> None:
        """Remember terms only once they have worked, so that one odd chunk does not set them for all."""
        newly_refused = terms.refused - self._terms.refused
        if "reasoning_effort" in newly_refused and self._endpoint.effort:
            log.warning(f"{self._server.name} refused effort={self._endpoint.effort!r}, so it is left out")
        self._terms = Terms(self._terms.refused | terms.refused, terms.ceiling or self._terms.ceiling)

    def _learn(self, request: Request, body: dict[str, Any], reply: Reply, roomy: bool) -> None:
        """Note whether the model thinks, and have the call made again if not knowing that spoilt it."""
        answer = without_thinking(reply.text)
        thought = reply.thought or bool(reply.text.removesuffix(answer).split()[2:])  # more than bare tags
        self._thinks = self._thinks or thought
        told_not_to = (
            body.get("reasoning_effort") == "none" and "reasoning_effort" not in self._endpoint.options
        )
        answer_was_due = request.schema is not None or thought or (reply.reply_tokens or 0) > 1
        if self._server.kind == "ollama" and told_not_to and answer_was_due and not reply.text.strip():
            self._effort = "low"
            self._thinks = True
            raise Transient("the model gave nothing with its thinking turned off")
        if thought and reply.outcome == "cut off" and not roomy and not self._own_cap:
            raise Transient("the model ran out of tokens while thinking")


def _mentions(text: str, words: str) -> bool:
    return bool(re.search(rf"\b({words})\b", text, re.IGNORECASE))
