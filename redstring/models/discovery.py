"""Asking a server what it is, which models it has, and what its limits are."""

from contextlib import suppress
from pathlib import PureWindowsPath
from typing import Any

from ..errors import ModelError
from .attribution import Listing, aliases
from .base import Busy, Server, Transient, Unreachable
from .http import Connections, KeyRefused, Refused
from .retry import retrying

KINDS = {"llamacpp": "llama.cpp", "vllm": "vllm"}
TIMEOUT = 10


async def _get(
    connections: Connections, route: str, timeout: float | None = TIMEOUT, **query: str
) -> dict[str, Any]:
    """The answer from a route, or nothing from a server that lacks it."""

    async def attempt() -> Any:
        try:
            return await connections.json(route, None, timeout, **query)
        except Busy as error:
            raise (error if error.passing else Unreachable(f"{error}; check the address")) from None

    try:
        return await retrying(connecting=True)(attempt)
    except Refused:
        return {}


async def _optional(connections: Connections, route: str) -> dict[str, Any]:
    """The answer from a route that only some servers have, and that a gateway may refuse in any way."""
    with suppress(ModelError):
        return await connections.json(route, timeout=TIMEOUT)
    return {}


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _limit(value: object) -> int | None:
    return value if isinstance(value, int) and value > 0 else None


async def choose_model(connections: Connections, name: str | None) -> Listing:
    """The model of this name, or the server's only one. A name that is not listed is still tried."""
    try:
        listed = (await _get(connections, "models")).get("data")
    except (KeyRefused, Transient) as error:
        if isinstance(error, Unreachable):
            raise
        if not name:
            raise ModelError(f"{error}; if it only cannot list its models, name the model") from error
        listed = []
    entries = {str(entry["id"]): entry for entry in _objects(listed) if entry.get("id") is not None}
    if name:
        for id, entry in sorted(entries.items(), key=lambda item: item[0] != name):
            if name in (id, id.removesuffix(":latest"), PureWindowsPath(id).name, *aliases(entry)):
                return Listing(entry, entries)
        return Listing({"id": name}, entries)
    if not entries:
        raise ModelError(f"{connections.address} lists no models; check the address, or name the model")
    listing = Listing(next(iter(entries.values())), entries)
    if len(entries) > 1:
        raise ModelError(f"{connections.address} has several models; name one of: {listing.choices}")
    return listing


def missing_model(error: Refused, listing: Listing) -> ModelError:
    """The error for a server that refuses the model's name, or the route."""
    if listing.entries and not listing.is_listed:
        return ModelError(f"{error}; it has no model {listing.name!r}; name one of: {listing.choices}")
    return ModelError(f"{error}; check the address and the model's name")


async def describe(connections: Connections, listing: Listing) -> Server:
    """The kind and limits of the server that holds this model."""
    entry = listing.entry if listing.is_listed else next(iter(listing.entries.values()), {})
    kind = KINDS.get(str(entry.get("owned_by")), "other")
    if kind == "llama.cpp":
        return await _describe_llama_cpp(connections, listing.name)
    if connections.address.url.host == "api.openai.com":
        return Server(listing.name, "openai")
    if kind == "other" and "models" in await _optional(connections, "/api/ps"):
        return await _describe_ollama(connections, listing)
    return Server(listing.name, kind, None, _limit(listing.entry.get("max_model_len")))


async def _describe_llama_cpp(connections: Connections, name: str) -> Server:
    props: dict[str, Any] = {}
    with suppress(KeyRefused):
        # In router mode it must be told which model, and may take a call's time to load it.
        props = await _get(connections, "/props", timeout=None, model=name)
    settings = props.get("default_generation_settings")
    context = settings.get("n_ctx") if isinstance(settings, dict) else None
    shown = PureWindowsPath(name).stem if name.endswith(".gguf") else name
    return Server(shown, "llama.cpp", _limit(props.get("total_slots")), _limit(context))


async def _describe_ollama(connections: Connections, listing: Listing) -> Server:
    try:
        await connections.json(
            "/api/generate", {"model": listing.name}
        )  # only a loaded model tells its context
    except Refused as error:
        raise missing_model(error, listing) from error
    names = (listing.name.lower(), f"{listing.name.lower()}:latest")
    loaded = _objects((await _get(connections, "/api/ps")).get("models"))
    contexts = (model.get("context_length") for model in loaded if str(model.get("name")).lower() in names)
    return Server(listing.name, "ollama", None, _limit(next(contexts, None)))
