"""Replies in the manner of particular servers, and a way to ask a model without a build."""

import asyncio
import json

from aiohttp import web

from redstring.calls import Call
from redstring.limiter import CallLimiter
from redstring.models.base import Request
from redstring.models.caller import Caller

REQUEST = Request("Be brief.", "Ada Orr went off to Lisbon.", None, max_tokens=2000)


async def ask(model, *requests):
    """The replies to these requests, made one after another in one session, with a build's retries."""
    caller = Caller(CallLimiter(1))
    about = Call("a document", 0, "extract")
    async with model.session() as session:
        return [
            await caller.ask(session, request, about, lambda reply, call: reply)
            for request in requests or [REQUEST]
        ]


def cap(call):
    return call.body.get("max_tokens") or call.body["max_completion_tokens"]


def event(finish=None, usage=None, **delta):
    found = {"choices": [{"delta": delta, "finish_reason": finish}], "usage": usage}
    return f"data: {json.dumps(found)}\n\n".encode()


def whole(content, **fields):
    """A reply that is not streamed."""
    return web.json_response({"choices": [{"message": {"content": content}}], **fields})


def sent(pieces, pause=0.0, content_type="text/event-stream", status=200):
    """A response of these bytes, which may never end."""

    async def body():
        for piece in pieces:
            yield piece
            await asyncio.sleep(pause)

    return web.Response(body=body(), content_type=content_type, status=status)


def thinker(call, tokens, manner, answer="Done."):
    """Thinks for so many tokens, in a field of that name, in "tags" or "unseen", within the request's cap."""
    spent = min(tokens, cap(call))
    thoughts = ["hmm " * 100] * (spent // 100)
    if manner == "tags":
        events = [event(content=text) for text in ["<think>", *thoughts]]
        answer = f"</think>{answer}"
    elif manner == "unseen":
        events = []
    else:
        events = [event(**{manner: text}) for text in thoughts]
    if spent < cap(call):
        return sent([*events, event("stop", {"completion_tokens": spent + 2}, content=answer)])
    return sent([*events, event("length", {"completion_tokens": spent})])
