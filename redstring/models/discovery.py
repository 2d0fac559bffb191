"""Asking a server what it is, which models it has, and what its limits are."""

from contextlib import suppress
from pathlib import PureWindowsPath
from typing import Any

from ..errors import ModelError
from .base import Server, Transient, Unreachable
from .http import Client, KeyRefused, Refused, pick
from .listing import Listing, aliases
from .retry import with_retries

TIMEOUT = 10


async def _get(client: Client, route: str, timeout: float = TIMEOUT, **query: str) -> Any:
    """The answer from a route, or None from a server that lacks it."""
    with suppress(Refused):
        return await with_retries(lambda: client.send(route, None, None, timeout, **query), connecting=True)


async def choose_model(client: Client, name: str | None) -> Listing:
    """The model of this name, or the server's only one. A name that is not listed is still tried."""
    try:
        listed = pick(await _get(client, "models"), list, "data") or []
    except Unreachable:
        raise
    except (KeyRefused, Transient) as error:
        if not name:
            raise ModelError(f"{error}; if it only cannot list its models, name the model") from error
        listed = []
    entries = {str(entry["id"]): entry for entry in listed if pick(entry, str | int, "id")}
    if not name and len(entries) == 1:
        name = next(iter(entries))
    listing = Listing(client.address, name or "", entries)
    if not name:
        raise ModelError(f"{client.address} does not say which model to use: {listing.advice}")
    for listed_name, entry in entries.items():
        short_names = [listed_name.removesuffix(":latest"), PureWindowsPath(listed_name).name]
        if not listing.entry and name in short_names + aliases(entry):
            listing.name = listed_name
    return listing


async def describe(client: Client, listing: Listing) -> Server:
    """The kind and limits of the server that holds this model."""
    name = listing.name
    owner = pick(listing.entry or next(iter(listing.entries.values()), {}), str, "owned_by")
    if owner == "llamacpp":
        props = None
        with suppress(KeyRefused):
            # In router mode it must be told which model, and may take a call's time to load it.
            props = await _get(client, "/props", client.timeout, model=name)
        shown = PureWindowsPath(name).stem if name.endswith(".gguf") else name
        context = _limit(props, "default_generation_settings", "n_ctx")
        return Server(shown, "llama.cpp", _limit(props, "total_slots"), context)
    if client.address.url.host == "api.openai.com":
        return Server(name, "openai")
    if owner != "vllm" and await _is_ollama(client):
        return Server(name, "ollama", context=await _ollama_context(client, listing))
    return Server(
        name, "vllm" if owner == "vllm" else "other", context=_limit(listing.entry, "max_model_len")
    )


def _limit(found: object, *path: str) -> int | None:
    return max(0, pick(found, int, *path) or 0) or None


async def _is_ollama(client: Client) -> bool:
    with suppress(ModelError):  # a gateway may refuse this route in any way
        return "models" in await client.send("/api/ps", timeout=TIMEOUT)
    return False


async def _ollama_context(client: Client, listing: Listing) -> int | None:
    try:
        await client.send("/api/generate", {"model": listing.name})  # only a loaded model tells its context
    except Refused as error:
        raise ModelError(f"{error}; {listing.advice}") from error
    name = listing.name.lower()
    for model in pick(await _get(client, "/api/ps"), list, "models") or []:
        if str(pick(model, str, "name")).lower() in (name, f"{name}:latest"):
            return _limit(model, "context_length")
    return None
