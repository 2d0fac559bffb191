"""How each kind of server is told a reply's shape, and how hard to think."""

from typing import Any

from .base import SELF_HOSTED, Request, Server

THREE_LEVELS = {"minimal": "low", "xhigh": "high"}  # open models know only low, medium and high


def thinking_fields(server: Server, effort: str | None) -> dict[str, Any]:
    """With no `effort`, thinking is turned off on a self-hosted server and left alone on a hosted one."""
    if server.kind not in SELF_HOSTED:
        return {"reasoning_effort": effort} if effort else {}
    level = THREE_LEVELS.get(effort or "", effort or "none")
    if server.kind == "ollama":
        always_thinks = "gpt-oss" in server.name.lower()  # and gives nothing when told not to
        return {"reasoning_effort": "low" if always_thinks and level == "none" else level}
    if level == "none":
        return {"chat_template_kwargs": {"enable_thinking": False}}
    template = {"chat_template_kwargs": {"enable_thinking": True, "reasoning_effort": level}}
    return {**template, "reasoning_effort": level} if server.kind == "vllm" else template


def shape_fields(server: Server, request: Request, effort: str | None) -> dict[str, Any]:
    """The grammar where the server takes one, or else the schema."""
    if request.grammar and server.kind == "vllm":
        return {"structured_outputs": {"grammar": request.grammar}}
    # llama.cpp applies a grammar from the first token, which would leave no way to think.
    if request.grammar and server.kind == "llama.cpp" and effort in (None, "none"):
        return {"grammar": request.grammar}
    if request.schema is None:
        return {}
    schema = {"name": "reply", "strict": True, "schema": request.schema}
    return {"response_format": {"type": "json_schema", "json_schema": schema}}
