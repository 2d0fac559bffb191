"""A chat and embedding server on loopback that answers as a test tells it to."""

import asyncio
import inspect
import json
import re
import threading
from contextlib import nullcontext
from dataclasses import dataclass, field

from aiohttp import web

from redstring.extraction import compact_reply, open_reply
from redstring.extraction.findings import Listed, Stated

PEOPLE = [
    f"{first} {last}" for first in ("Ada", "Ben", "Cy", "Di") for last in ("Orr", "Pym", "Quy", "Roe", "Sim")
]


def story(count):
    """A text that `chunk_size=60, overlap=0` cuts into `count` chunks, each with a person of its own."""
    return "\n\n".join(
        f"{PEOPLE[n % 20]}{'x' * (n // 20)} went off to Lisbon on day number {n}." for n in range(count)
    )


def honest(call):
    """Every capitalised name of the text, and a fact from the first to each of the others."""
    names = {}
    for number, sentence in call.sentences.items():
        for name in re.findall(r"[A-Z][a-z]+(?: [A-Z][a-z]+)*", sentence):
            names.setdefault(name, number)
    entities = [(name, "person" if " " in name else "place", number) for name, number in names.items()]
    first = next(iter(names), None)
    facts = [(first, "went off to", name, number) for name, number in names.items() if name != first]
    return call.reply(entities, facts)


@dataclass
class Received:
    body: dict
    headers: dict
    attempt: int  # how many times this prompt has come, this time included

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    @property
    def sentences(self):
        numbered = self.prompt.split("\n\nAlready found")[0]
        return {int(number): text for number, text in re.findall(r"^\[(\d+)\] (.*)", numbered, re.MULTILINE)}

    @property
    def text(self):
        """The chunk's sentences without their numbers, or the whole of any other question."""
        return " ".join(self.sentences.values()) if self.extracting else self.prompt

    @property
    def extracting(self):
        return open_reply.FORMAT in self.system or compact_reply.FORMAT in self.system

    @property
    def gleaning(self):
        return "Already found" in self.prompt

    @property
    def number(self):
        return int(re.search(r"number (\d+)", self.text)[1])

    def reply(self, names, facts=()):
        """These records in the form that was asked for. Each may end with its sentence's number."""
        form = compact_reply if compact_reply.FORMAT in self.system else open_reply
        listed = [Listed(*name) for name in names]
        return form.write_reply(listed, [Stated(*fact) for fact in facts], self.sentences)


@dataclass
class Stream:
    """A streamed reply. `finish=None` hangs up before the end, and `stall` waits after the content.

    `pause` is the time between two pieces. All of it is written while holding `slot`.
    """

    pieces: object
    finish: str | None = "stop"
    reasoning: str = ""
    stall: float = 0
    pause: float = 0.001
    slot: object = field(default_factory=nullcontext)


@dataclass
class Scripted:
    """`answer(call)`, plain or async, gives the reply's text, a `Stream`, or an aiohttp response."""

    answer: object = honest
    routes: dict = field(default_factory=lambda: {"/v1/models": {"data": [{"id": "scripted"}]}})
    embed: object = None
    calls: list = field(default_factory=list)
    batches: list = field(default_factory=list)
    in_flight: int = 0
    peak: int = 0
    pieces_sent: int = 0

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()
        self._run(self._start())
        return self

    def __exit__(self, *exception):
        self.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def stop(self):
        self._run(self._runner.cleanup())

    def _run(self, job):
        asyncio.run_coroutine_threadsafe(job, self._loop).result()

    async def _start(self):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    async def _handle(self, request):
        if request.path not in ("/v1/chat/completions", "/v1/embeddings"):
            found = self.routes.get(request.path) or web.Response(status=404)
            found = found(request) if callable(found) else found
            return web.json_response(found) if type(found) is dict else found
        body = await request.json()
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            reply = await (self._chat(body, request) if "messages" in body else self._embed(body["input"]))
        finally:
            self.in_flight -= 1
        return await self._stream(request, reply) if isinstance(reply, Stream) else reply

    async def _chat(self, body, request):
        attempt = 1 + sum(call.body["messages"] == body["messages"] for call in self.calls)
        self.calls.append(call := Received(body, dict(request.headers), attempt))
        reply = self.answer(call)
        reply = await reply if inspect.isawaitable(reply) else reply
        return Stream([reply]) if isinstance(reply, str) else reply

    async def _embed(self, texts):
        self.batches.append(texts)
        await asyncio.sleep(0.005)
        if self.embed and (refusal := self.embed(texts)):
            return refusal
        rows = [{"index": n, "embedding": [len(text), 1.0]} for n, text in enumerate(texts)]
        return web.json_response({"data": rows[::-1]})

    async def _stream(self, request, reply):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)

        async def send(**event):
            await response.write(f"data: {json.dumps(event, ensure_ascii=False)}\n\n".encode())

        await send(choices=[{"delta": {"reasoning_content": reply.reasoning}}])
        async with reply.slot:
            for piece in reply.pieces:
                await send(choices=[{"delta": {"content": piece}}])
                self.pieces_sent += 1
                await asyncio.sleep(reply.pause)
        await asyncio.sleep(reply.stall)
        if not reply.finish:
            request.transport.abort()
            return response
        await send(choices=[{"delta": {}, "finish_reason": reply.finish}])
        await send(
            choices=[], usage={"prompt_tokens": 7, "completion_tokens": 3}, timings={"predicted_ms": 2.0}
        )
        await response.write(b"data: [DONE]\n\n")
        return response


def refusal(status, message="no", headers=None, **error):
    return web.json_response({"error": {"message": message, **error}}, status=status, headers=headers)
