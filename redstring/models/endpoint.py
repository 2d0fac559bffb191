"""A model behind any OpenAI-compatible server."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

from ..errors import InputError, require_count
from ..records import make_id
from .address import Address
from .base import Model, Session
from .completions import Completions
from .dialects import EFFORTS
from .discovery import choose_model, describe
from .http import Connections


class Endpoint(Model):
    """A model on llama.cpp, vLLM, Ollama or a hosted API.

    Args:
        url: The server's address, such as `http://localhost:8080/v1`.
        name: The model or deployment. It may be left out if the server has one model.
        api_key: The key. By default `REDSTRING_API_KEY`, or `OPENAI_API_KEY` for OpenAI's own address.
        headers: Further HTTP headers, such as Azure's `api-key`. Their values are never printed.
        temperature: How freely the model samples.
        seed: The seed for its sampling.
        effort: How hard a reasoning model thinks: "none", "minimal", "low", "medium", "high" or "xhigh".
            By default thinking is off on llama.cpp, vLLM and Ollama, and left alone elsewhere.
        max_tokens: The cap on a reply, thinking included. By default it suits the chunk,
            with 25,000 more for a model that thinks.
        timeout: Seconds without progress before a call is tried again.
        check_model: Whether to stop when a reply says that another model wrote it.
        options: Further fields for every request, such as `{"top_p": 0.9}`.

    >>> Endpoint("http://localhost:11434/v1", "llama3.1", temperature=0.7)
    Endpoint('http://localhost:11434/v1', 'llama3.1')
    """

    def __init__(
        self,
        url: str,
        name: str | None = None,
        *,
        api_key: str | None = None,
        headers: Mapping[str, str] | None = None,
        temperature: float = 0.0,
        seed: int = 0,
        effort: str | None = None,
        max_tokens: int | None = None,
        timeout: float = 300.0,
        check_model: bool = True,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        if max_tokens is not None:
            require_count("max_tokens", max_tokens)
        if temperature < 0 or timeout <= 0:
            raise InputError("temperature must not be negative, and timeout must be above zero")
        if effort is not None and effort not in EFFORTS:
            raise InputError(f"effort must be one of {', '.join(EFFORTS)}, not {effort!r}")
        self.address = Address(url, api_key, headers)
        self.name = name
        self.temperature = temperature
        self.seed = seed
        self.effort = effort
        self.max_tokens = max_tokens
        self.timeout = timeout
        self.check_model = check_model
        self.options = dict(options or {})

    @property
    def sampling(self) -> str:
        """The settings that shape a reply, for the cache's key. Those not set add nothing to it."""
        settings: list[Any] = [self.temperature, self.seed, self.max_tokens, self.options]
        if self.effort:
            settings.append(self.effort)
        if self.address.routing:
            settings.append(make_id(*self.address.routing))
        if not self.check_model:
            settings.append("any model")
        return json.dumps(settings, sort_keys=True)

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Session]:
        async with Connections(self.address, self.timeout) as connections:
            listing = await choose_model(connections, self.name)
            server = await describe(connections, listing)
            if server.kind == "llama.cpp" and "status" in listing.entry:
                listing = await choose_model(connections, listing.name)  # its router has now loaded the model
            # Ollama keeps a name when its weights change, but dates them; llama.cpp describes them.
            entry = listing.entry
            weights = entry.get("created" if server.kind == "ollama" else "meta"), entry.get("root")
            identity = make_id(self.address, listing.name, weights, server.context, self.sampling)
            completions = Completions(self, connections, server, listing)
            yield Session(
                replace(server, identity=identity, temperature=self.temperature), completions.complete
            )

    def __repr__(self) -> str:
        return f"Endpoint({str(self.address)!r}, {self.name!r})"
