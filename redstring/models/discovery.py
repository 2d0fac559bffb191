"""Asking a server what it is, which models it has, and what its limits are."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from ..errors import ModelError
from .base import Server, Transient, Unreachable
from .http import Client, KeyRefused, Refused, pick
from .retry import with_retries

TIMEOUT = 10


@dataclass
class Listing:
    """The name of the chosen model, and the `entries` that the server lists, by name."""

    name: str
    entries: dict[str, Any]

    @property
    def entry(self) -> dict[str, Any]:
        """Empty if the chosen model is not listed."""
        return self.entries.get(self.name, {})

    @property
    def advice(self) -> str:
        """What to tell a user whose name for the model is missing or refused."""
        if self.entry or not self.entries:
            return "check the address and the model's name"
        names = list(self.entries)
        if len(names) > 8:
            names[8:] = ["..."]
        problem = f"no model {self.name!r}" if self.name else "several models"
        return f"it has {problem}; name one of: {', '.join(names)}"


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
    listing = Listing(name or "", entries)
    if not name and len(entries) != 1:
        raise ModelError(f"{client.address} does not list exactly one model: {listing.advice}")
    for listed_name, entry in entries.items():
        short_names = [listed_name.removesuffix(":latest"), PureWindowsPath(listed_name).name]
        if not listing.entry and (not name or name in short_names + aliases(entry)):
            listing.name = listed_name
    return listing


def aliases(entry: object) -> list[str]:
    return pick(entry, list, "aliases") or []


async def describe(client: Client, listing: Listing) -> Server:
    """The kind and limits of the server that holds this model."""
    name = listing.name
    owner = pick(listing.entry or next(iter(listing.entries.values()), None), str, "owned_by")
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
