"""A model behind any OpenAI-compatible server."""

from __future__ import annotations

import json
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from typing import Any

import httpx

from ..errors import InputError, ModelError, require_count
from ..records import make_id
from .base import CallFailed, Model, Reply, Request, Server, Session, Transient, estimate_tokens
from .discovery import choose_model, describe
from .http import Address, Connections, Refused

NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
DIALECTS: dict[str, Mapping[str, Any]] = {
    "llama.cpp": NO_THINKING,
    "vllm": NO_THINKING,
    "ollama": {"reasoning_effort": "none"},
}
# Fields that some servers refuse, and that a reply can do without.
OPTIONAL = ("temperature", "max_tokens", "seed", "stream_options", "reasoning_effort", "response_format")
LOOP_CHECK = 240  # characters between two looks at a growing reply, or a quarter of it if that is more
_EVENT = re.compile(rb"^data: ?(\{.*)", re.MULTILINE)


class Endpoint(Model):
    """A model on llama.cpp, vLLM, Ollama or a hosted API. `name` may be left out if the server has one model.

    The key is `api_key`, else `REDSTRING_API_KEY`, else `OPENAI_API_KEY` for OpenAI's own address.
    `timeout` is the longest silence in seconds, and `options` are further fields for every request.

    >>> Endpoint("http://localhost:11434/v1", "llama3.1", temperature=0.7)
    """

    def __init__(
        self,
        url: str,
        name: str | None = None,
        *,
        api_key: str | None = None,
        temperature: float = 0.0,
        seed: int = 0,
        max_tokens: int | None = None,
        timeout: float = 300.0,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        if max_tokens is not None:
            require_count("max_tokens", max_tokens)
        if temperature < 0 or timeout <= 0:
            raise InputError("temperature must not be negative, and timeout must be above zero")
        self.address, self.name, self.timeout = Address(url, api_key), name, timeout
        self.temperature, self.seed, self.max_tokens = temperature, seed, max_tokens
        self.options = dict(options or {})

    @property
    def sampling(self) -> str:
        """The settings that shape a reply, for the cache's key."""
        return json.dumps([self.temperature, self.seed, self.max_tokens, self.options], sort_keys=True)

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Session]:
        async with Connections(self.address, self.timeout) as connections:
            entry = await choose_model(connections, self.name)
            server = await describe(connections, entry)
            # Ollama keeps a name when its weights change, but dates them; llama.cpp describes them.
            weights = entry.get("created" if server.kind == "ollama" else "meta"), entry.get("root")
            identity = make_id(self.address, entry["id"], weights, server.context, self.sampling)
            chat = _Chat(self, connections, server, entry["id"])
            yield Session(replace(server, identity=identity, temperature=self.temperature), chat.complete)

    def __repr__(self) -> str:
        return f"Endpoint({str(self.address)!r}, {self.name!r})"


class _Chat:
    """Chat completions in one server's dialect."""

    def __init__(self, endpoint: Endpoint, connections: Connections, server: Server, model: str) -> None:
        self.endpoint, self.connections, self.server, self.model = endpoint, connections, server, model
        self.refused = {"max_tokens"} if server.kind == "openai" else set()

    async def complete(self, request: Request) -> Reply:
        while True:
            body = self._body(request)
            try:
                async with self.connections.stream("chat/completions", body) as response:
                    return await self._read(response, request)
            except Refused as error:
                if error.status in (200, 404, 405) or 300 <= error.status < 400:
                    raise ModelError(f"{error}; check the address and the model's name") from error
                named = [field for field in OPTIONAL if field in (error.parameter or str(error))]
                if not (sent := [field for field in named if field in body.keys() - self.endpoint.options]):
                    raise
                self.refused.add(sent[0])

    def _body(self, request: Request) -> dict[str, Any]:
        cap = self.endpoint.max_tokens or request.max_tokens
        if self.server.context:
            # Checked here because Ollama would cut the prompt and answer as if nothing had happened.
            room = self.server.context - estimate_tokens(request.system + request.prompt)
            if room <= 0:
                raise CallFailed(f"the prompt exceeds {self.server.context} tokens; lower chunk_size")
            cap = min(cap, room)
        body = {
            "model": self.model,
            "messages": [
                {"role": "system", "content": request.system},
                {"role": "user", "content": request.prompt},
            ],
            "temperature": self.endpoint.temperature,
            "seed": self.endpoint.seed + request.repeat,
            "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens": cap,
            "stream": True,
            "stream_options": {"include_usage": True},
            **DIALECTS.get(self.server.kind, {}),
            **self._constraint(request),
        }
        return {field: body[field] for field in body if field not in self.refused} | self.endpoint.options

    def _constraint(self, request: Request) -> dict[str, Any]:
        if request.grammar and self.server.takes_grammar:
            grammar = {"grammar": request.grammar}
            return {"structured_outputs": grammar} if self.server.kind == "vllm" else grammar
        if request.schema is None:
            return {}
        schema = {"name": "reply", "strict": True, "schema": request.schema}
        return {"response_format": {"type": "json_schema", "json_schema": schema}}

    async def _events(self, response: httpx.Response) -> AsyncGenerator[list[bytes], None]:
        """The events of each read from the socket. A server that does not stream sends one."""
        if "text/event-stream" not in response.headers.get("content-type", ""):
            yield [await response.aread()]
            return
        rest = b""
        async for data in response.aiter_bytes():  # aiter_lines would also split at U+2028 in a name
            lines, _, rest = (rest + data).rpartition(b"\n")
            yield _EVENT.findall(lines)

    async def _read(self, response: httpx.Response, request: Request) -> Reply:
        text, finish, thought, checked = "", None, False, 0
        usage: dict[str, Any] = {}
        timings: dict[str, float] = {}
        async with aclosing(self._events(response)) as reads:
            async for events in reads:
                for event in map(self.connections.decode, events):
                    usage, timings = event.get("usage") or usage, event.get("timings") or timings
                    for choice in event.get("choices") or ():
                        piece = choice.get("delta") or choice.get("message") or {}
                        text += piece.get("content") or piece.get("refusal") or ""
                        thought = thought or bool(piece.get("reasoning_content") or piece.get("reasoning"))
                        finish = choice.get("finish_reason") or finish or ("message" in choice and "stop")
                if (
                    request.looping
                    and finish != "stop"
                    and len(text) >= checked + max(LOOP_CHECK, checked // 4)
                ):
                    checked = len(text)
                    if request.looping(text):
                        finish = "looped"
                        break
        if not finish:
            raise Transient(f"{self.connections.address} ended the reply before it was finished")
        if finish == "content_filter":
            raise CallFailed("the server's content filter stopped the reply")
        thought = thought or bool((usage.get("completion_tokens_details") or {}).get("reasoning_tokens"))
        outcome = {"length": "cut off", "looped": "looped"}.get(finish, "ok")
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return Reply(
            text, outcome, usage.get("prompt_tokens"), usage.get("completion_tokens"), timings, thought
        )
