"""A model behind any OpenAI-compatible server."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import KW_ONLY, InitVar, dataclass, replace

from ..records import make_id
from .address import Address
from .base import Session
from .completions import Completions
from .discovery import choose_model, describe
from .http import Client
from .sampling import ServedModel


@dataclass(eq=False)
class Endpoint(ServedModel):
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

    >>> rs.Endpoint("http://localhost:11434/v1", "llama3.1", temperature=0.7)
    Endpoint('http://localhost:11434/v1', 'llama3.1')
    """

    url: InitVar[str]
    name: str | None = None
    _: KW_ONLY
    api_key: InitVar[str | None] = None
    headers: InitVar[Mapping[str, str] | None] = None

    def __post_init__(self, url: str, api_key: str | None, headers: Mapping[str, str] | None) -> None:
        self._check_options()
        self.address = Address(url, api_key, headers)

    def session(self) -> AbstractAsyncContextManager[Session]:
        return open_session(self, self.name)

    def __repr__(self) -> str:
        return f"Endpoint({str(self.address)!r}, {self.name!r})"


@asynccontextmanager
async def open_session(model: ServedModel, name: str | None) -> AsyncIterator[Session]:
    """Connect to the model's server, and find out what it is."""
    async with Client(model.address, model.timeout) as client:
        listing = await choose_model(client, name)
        server = await describe(client, listing)
        if server.kind == "llama.cpp" and "status" in listing.entry:
            listing = await choose_model(client, listing.name)  # its router has now loaded the model
        # Ollama keeps a name when its weights change, but dates them; llama.cpp describes them.
        entry = listing.entry
        weights = (entry.get("created" if server.kind == "ollama" else "meta"), entry.get("root"))
        identity = make_id(model.address, listing.name, weights, server.context, model.sampling)
        server = replace(server, identity=identity, temperature=model.temperature)
        yield Session(server, Completions(model, client, server, listing).complete)
