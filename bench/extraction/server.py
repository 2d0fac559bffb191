"""A simulated llama.cpp on loopback. It answers with prepared replies, and charges for the tokens."""

import asyncio
import json
import re
import time
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path

import psutil
from aiohttp import web

from redstring.models.local import DEFAULT_MODEL
from redstring.models.weights import hub_file

from .costs import Job, Slots

TICK = 0.001
TURNS = 10  # of the event loop: more than a new connection takes to reach its handler
CONTEXT = 32_768
SENTENCE_NUMBER = re.compile(r"\[\d+\]")
HEAD = {"id": "chatcmpl-simulated", "created": 0, "model": "model", "system_fingerprint": "simulated"}


@cache
def smollm_tokens():
    """A function from a text to the texts of its tokens, as the default local model cuts it."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(hub_file(DEFAULT_MODEL, "tokenizer.json")))
    tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    piece = cache(lambda id: tokenizer.decode([id], skip_special_tokens=False))

    def tokens(text):
        pieces, held = [], []
        for id in tokenizer.encode(text, add_special_tokens=False).ids:
            held.append(id)
            decoded = piece(id) if len(held) == 1 else tokenizer.decode(held, skip_special_tokens=False)
            if decoded.endswith("\ufffd") and len(held) < 4:  # part of a character
                pieces.append("")
            else:
                pieces.append(decoded)
                held = []
        return pieces

    return tokens


def chunk_finder(texts):
    """A function from a request to the longest of these texts that its last message holds, or None.

    Whitespace and numbers in square brackets are ignored, because a prompt may number the sentences.
    """
    longest_first = {_bare(text): text for text in sorted(texts, key=len, reverse=True)}

    def find(body):
        asked = _bare(body["messages"][-1]["content"])
        if asked in longest_first:
            return longest_first[asked]
        return next((text for bare, text in longest_first.items() if bare in asked), None)

    return find


def _bare(text):
    return "".join(SENTENCE_NUMBER.sub("", text).split())


@asynccontextmanager
async def listen(routes):
    """Serve these routes on a free loopback port, and give the address of their API."""
    application = web.Application()
    application.add_routes(routes)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    finally:
        await runner.cleanup()


class SimulatedServer:
    """`replies` maps a chunk's text to its reply, and `seconds`, if given, to the time that it takes alone.

    With `find`, a function from a request to a key, `replies` may have other keys. A request with no reply is
    refused, and a reply is cut off at the request's cap.

    Its clock is the real one, except that it jumps to the next event whenever the process `client` can only
    wait. So a client's own work costs what it really takes. `skipped` adds up the jumps.
    """

    def __init__(self, replies, profile, slots, *, find=None, client=None, seconds=None, tokens=None):
        self.tokens = tokens or smollm_tokens()
        # An empty reply still takes the token that ends it.
        self.replies = {key: self.tokens(reply) or [""] for key, reply in replies.items()}
        self.find = find or chunk_finder(replies)
        self.answered = set()  # keys of `replies`
        self.refused = 0
        self.cut_off = 0
        self.slots, self.seconds, self.skipped = Slots(profile, slots), seconds or {}, 0.0
        self._client = psutil.Process(client) if client else None
        self._now, self._watchers = time.perf_counter(), {}

    @asynccontextmanager
    async def running(self):
        models = {"object": "list", "data": [{"id": "model", "object": "model", "owned_by": "llamacpp"}]}
        props = {"total_slots": self.slots.count, "default_generation_settings": {"n_ctx": CONTEXT}}
        routes = [
            web.get("/v1/models", _always(models)),
            web.get("/props", _always(props)),
            web.post("/v1/chat/completions", self._complete),
        ]
        clock = asyncio.create_task(self._keep_time())
        try:
            async with listen(routes) as url:
                yield url
        finally:
            clock.cancel()

    async def _keep_time(self):
        """Jump only if the client slept through a whole tick, in which we took in all that it had sent."""
        before = None
        while True:
            await asyncio.sleep(TICK)
            for _ in range(TURNS):
                await asyncio.sleep(0)
            ended = self._catch_up()
            state = _asleep_at(self._client) if self._client and not ended else None
            if state and state == before:
                state, running = None, list(self.slots.running)
                while running and not any(job.done for job in running):
                    self.skipped += (jump := self.slots.until_change())
                    self.slots.advance(jump)
                self._catch_up()
            before = state

    def _catch_up(self):
        """Move the calls on to the present, and wake those with something to send. True if one ended."""
        before, self._now = self._now, time.perf_counter()
        self.slots.advance(self._now - before)
        for job, (wake, tokens) in self._watchers.items():
            if job.done or job.written >= tokens:
                wake.set()
        return any(job.done for job in self._watchers)

    async def _until(self, job, tokens):
        """Wait until the call has written this many tokens, or has ended."""
        if not job.done:
            self._watchers[job] = (wake := asyncio.Event()), tokens
            try:
                await wake.wait()
            finally:
                del self._watchers[job]

    async def _complete(self, request):
        body = await request.json()
        key = self.find(body)
        if key not in self.replies:
            self.refused += 1
            return web.json_response({"error": {"message": "there is no reply for this request"}}, status=400)
        self.answered.add(key)
        cap = body.get("max_tokens") or body.get("max_completion_tokens")
        pieces = self.replies[key][:cap]
        finish = "stop"
        if len(pieces) < len(self.replies[key]):
            finish = "length"
            self.cut_off += 1
        turns = "".join(f"<|im_start|>{m['role']}\n{m['content']}<|im_end|>\n" for m in body["messages"])
        job = Job(self.tokens(f"{turns}<|im_start|>assistant\n"), len(pieces), self.seconds.get(key))
        self._catch_up()
        self.slots.submit(job)
        if body.get("stream"):
            return await self._stream(request, job, pieces, finish)
        await self._until(job, len(pieces) + 1)
        message = {"role": "assistant", "content": "".join(pieces)}
        choice = {"index": 0, "finish_reason": finish, "message": message}
        return web.json_response(
            HEAD | {"object": "chat.completion", "choices": [choice], "usage": _usage(job)}
        )

    async def _stream(self, request, job, pieces, finish):
        """An event for each token, sent once the token is written."""
        response, sent = web.StreamResponse(headers={"Content-Type": "text/event-stream"}), 0
        await response.prepare(request)
        with suppress(ConnectionError):
            while sent < len(pieces):
                await self._until(job, sent + 1)
                due, sent = pieces[sent : job.written], job.written
                await response.write(b"".join(map(_token_event, due)))
            last = _event(choices=[{"index": 0, "finish_reason": finish, "delta": {}}])
            await response.write_eof(last + _event(choices=[], usage=_usage(job)) + b"data: [DONE]\n\n")
        return response


def _always(body):
    async def handle(request):
        return web.json_response(body)

    return handle


def _usage(job):
    counts = {"prompt_tokens": len(job.prompt), "completion_tokens": job.reply_tokens}
    return counts | {
        "total_tokens": sum(counts.values()),
        "prompt_tokens_details": {"cached_tokens": job.cached},
    }


def _event(**fields):
    event = fields | HEAD | {"object": "chat.completion.chunk"}
    return f"data: {json.dumps(event, separators=(',', ':'))}\n\n".encode()


@cache
def _token_event(piece):
    return _event(choices=[{"finish_reason": None, "index": 0, "delta": {"content": piece}}])


def _asleep_at(process):
    """Counts that change whenever the process wakes, or None if Linux shows one of its threads at work."""
    try:
        for file in Path(f"/proc/{process.pid}/task").glob("*/stat"):
            if file.read_bytes().rpartition(b") ")[2][:1] != b"S":
                return None
        return process.cpu_times()[:2], process.num_ctx_switches()
    except OSError, psutil.Error:  # a thread or the process has just ended
        return None
