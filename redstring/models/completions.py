"""Chat completions from one server, which learn what it refuses and whether its model thinks."""

import re
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from ..errors import ModelError, log
from .base import CallFailed, Reply, Request, Server, Transient, estimate_tokens, without_thinking
from .dialects import shape_fields, thinking_fields
from .http import Client, Refused, pick
from .listing import Listing
from .sampling import ServedModel
from .streaming import Assembly

THINKING_ROOM = 25_000  # tokens, as OpenAI advises
USUAL_TOKEN = 4  # characters
LONGEST_TOKEN = 16  # characters, on average over a reply; more means that the server ignores its cap
# Fields that a reply can do without, and the words in which a server refuses each.
OPTIONAL = {
    "temperature": "temperature",
    "max_tokens": "max_tokens",
    "seed": "seed",
    "stream_options": "stream_options",
    "stream": "stream|streaming",
    "reasoning_effort": "reasoning.effort|thinking",
    "response_format": "response_format",
}
_UNSUPPORTED = re.compile("(?i)unsupported|not supported|unrecognized|unknown|not permitted")
_ABOUT_SIZE = re.compile("(?i)token|context|length")
_NO_SUCH_MODEL = re.compile("(?i)not found|not exist|no such|unknown|invalid model|not a valid")


@dataclass
class Completions:
    """The calls of one session.

    Until a reply shows that the model does not think, each call leaves room for it, and an answer that
    outgrows its own share is stopped from this end.
    """

    model: ServedModel
    client: Client
    server: Server
    listing: Listing

    def __post_init__(self) -> None:
        options = self.model.options
        self._refused = {"max_tokens"} if self.server.kind == "openai" else set()
        self._ceiling: int | None = None  # the highest cap that the server takes
        self._effort = self.model.effort
        self._thinks: bool | None = None if self._effort in (None, "none") else True
        cap_in_options = pick(options, int, "max_tokens") or pick(options, int, "max_completion_tokens")
        self._users_cap = cap_in_options or self.model.max_tokens

    async def complete(self, request: Request) -> Reply:
        """One reply. A request that is refused for its cap or for a field of ours is sent again without."""
        may_think = self._thinks
        if may_think is None:
            may_think = "grammar" not in shape_fields(self.server, request, self._effort)
        least, first_cap = self._caps(request, may_think)
        cap = first_cap
        refused = set(self._refused)
        while True:
            body = self._body(request, cap, refused)
            longest_reply = cap * LONGEST_TOKEN
            longest_answer = least * USUAL_TOKEN if cap > least else longest_reply
            assembly = Assembly(self.client, request, self._check_model, longest_answer, longest_reply)
            try:
                reply = await assembly.receive(body)
                break
            except Refused as error:
                if error.status in (200, 404, 405) or 300 <= error.status < 400:
                    raise ModelError(f"{error}; {self.listing.advice}") from error
                is_about_size = _ABOUT_SIZE.search(f"{error.parameter} {error.reason}")
                if cap > least and is_about_size and not _UNSUPPORTED.search(error.reason):
                    cap = _lower_cap(least, cap, error.reason if cap == first_cap else "")
                else:
                    refused.add(self._refused_field(error, body))
        # Concessions are kept only once they have worked, so that one odd chunk does not make them for all.
        if "reasoning_effort" in refused - self._refused and self.model.effort:
            log.warning(f"{self.server.name} refused effort={self.model.effort!r}, so it is left out")
        self._refused |= refused
        if cap < first_cap:
            self._ceiling = cap
        self._learn(request, body, reply, may_think)
        return reply

    def _check_model(self, answered: object) -> None:
        if self.model.check_model and "models" not in self.model.options:  # which are models to fall back on
            self.listing.check(answered, self.server.kind)

    def _caps(self, request: Request, may_think: bool) -> tuple[int, int]:
        """The tokens for the answer alone, and for the answer with any thinking."""
        least = self._users_cap or request.max_tokens
        cap = least + THINKING_ROOM if may_think and not self._users_cap else least
        if self.server.context:
            prompt = estimate_tokens("".join([request.system, *request.example, request.prompt]))
            self._check_length(prompt)
            free = self.server.context - prompt
            least = min(least, free)
            cap = min(cap, free - prompt // 4)  # vLLM refuses a cap that overruns, and the count is a guess
        return least, max(least, min(cap, self._ceiling or cap))

    def _check_length(self, prompt_tokens: int) -> None:
        """Ollama would cut the prompt, and answer as if nothing had happened."""
        if self.server.context and prompt_tokens >= self.server.context:
            raise CallFailed(f"the prompt exceeds {self.server.context} tokens; lower chunk_size")

    def _body(self, request: Request, cap: int, refused: set[str]) -> dict[str, Any]:
        options = self.model.options
        turns = [("system", request.system), *zip(cycle(["user", "assistant"]), request.example)]
        body = {
            "model": self.listing.name,
            "messages": [
                {"role": role, "content": text} for role, text in [*turns, ("user", request.prompt)]
            ],
            "temperature": self.model.temperature,
            "seed": self.model.seed + request.repeat,
            **thinking_fields(self.server, self._effort),
            **shape_fields(self.server, request, self._effort),
        }
        if not options.keys() & {"max_tokens", "max_completion_tokens"}:
            body["max_completion_tokens" if "max_tokens" in refused else "max_tokens"] = cap
        if options.get("stream", "stream" not in refused):
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        return {**{field: body[field] for field in body if field not in refused}, **options}

    def _refused_field(self, error: Refused, body: dict[str, Any]) -> str:
        """The field of ours that a refusal names. If there is none, the refusal is raised."""
        if error.status == 402:
            raise ModelError(f"{error}; the account is out of quota") from error
        for field, words in OPTIONAL.items():
            is_ours = field in body and field not in self.model.options
            if is_ours and re.search(rf"(?i)\b({words})\b", error.parameter or error.reason):
                return field
        if not self.listing.entry and "model" in error.reason.lower() and _NO_SUCH_MODEL.search(error.reason):
            raise ModelError(f"{error}; {self.listing.advice}") from error
        raise error

    def _learn(self, request: Request, body: dict[str, Any], reply: Reply, had_room: bool | None) -> None:
        """Note whether the model thinks, and have the call made again if not knowing that spoilt it."""
        thinking = reply.text.removesuffix(without_thinking(reply.text))
        thought = reply.thought or len(thinking.split()) > 2  # more than the bare tags
        self._thinks = self._thinks or thought
        if self.server.kind == "ollama":
            self._check_length(reply.prompt_tokens or 0)
            told_not_to = (
                body.get("reasoning_effort") == "none" and "reasoning_effort" not in self.model.options
            )
            answer_was_due = request.schema or thought or (reply.reply_tokens or 0) > 1
            if told_not_to and answer_was_due and not reply.text.strip():
                self._effort = "low"
                self._thinks = True
                raise Transient("the model gave nothing with its thinking turned off")
        if thought and reply.outcome == "cut off" and not had_room and not self._users_cap:
            raise Transient("the model ran out of tokens while thinking")


def _lower_cap(least: int, cap: int, reason: str) -> int:
    """The limit that a refusal states, or else two thirds of the cap."""
    stated = map(int, re.findall(r"\d+", reason.replace(",", "")))
    return max((limit for limit in stated if least <= limit < cap), default=max(least, cap * 2 // 3))
