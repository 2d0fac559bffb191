"""Asking a server what it is, which models it has, and what its limits are."""

from contextlib import suppress
from pathlib import PureWindowsPath
from typing import Any

from ..errors import ModelError
from .base import Busy, Server, Unreachable
from .http import Connections, Refused
from .retry import retrying

KINDS = {"llamacpp": "llama.cpp", "vllm": "vllm"}
TIMEOUT = 10


async def _get(connections: Connections, route: str) -> dict[str, Any]:
    """The answer from a route, or nothing from a server that lacks it."""

    async def attempt() -> Any:
        try:
            return await connections.json(route, timeout=TIMEOUT)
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


async def choose_model(connections: Connections, name: str | None) -> dict[str, Any]:
    """The server's entry for the model of this name, or for its only model."""
    listed = (await _get(connections, "models")).get("data") or []
    entries = {str(entry["id"]): entry for entry in listed if isinstance(entry, dict) and "id" in entry}
    if not entries and name:
        return {"id": name}
    if not entries:
        raise ModelError(f"{connections.address} lists no models; check the address, or name the model")
    if not name and len(entries) == 1:
        return next(iter(entries.values()))
    for id, entry in sorted(entries.items(), key=lambda item: item[0] != name):
        if name in (id, id.removesuffix(":latest"), PureWindowsPath(id).name, *entry.get("aliases", ())):
            return entry
    problem = f"has no model {name!r}" if name else "has several models"
    choices = ", ".join(list(entries)[:8]) + (", ..." if len(entries) > 8 else "")
    raise ModelError(f"{connections.address} {problem}; name one of: {choices}")


async def describe(connections: Connections, entry: dict[str, Any]) -> Server:
    """The kind and limits of the server that holds this entry."""
    name, kind = entry["id"], KINDS.get(entry.get("owned_by", ""), "other")
    if kind == "llama.cpp":
        props = await _get(connections, "/props")
        context = props.get("default_generation_settings", {}).get("n_ctx")
        shown = PureWindowsPath(name).stem if name.endswith(".gguf") else name
        return Server(shown, kind, props.get("total_slots"), context)
    if connections.address.url.host == "api.openai.com":
        return Server(name, "openai")
    if kind == "other" and "models" in await _optional(connections, "/api/ps"):
        await connections.json("/api/generate", {"model": name})  # loads it: only then is its context told
        loaded = (await _get(connections, "/api/ps")).get("models", ())
        context = next((model.get("context_length") for model in loaded if model["name"] == name), None)
        return Server(name, "ollama", None, context)
    return Server(name, kind, None, entry.get("max_model_len"))
