"""The real llama.cpp server and the real Ollama, with a model so small that only its plumbing is tested."""

import asyncio
import os
import shutil
import socket
import subprocess
import time
from dataclasses import dataclass, replace
from pathlib import Path

import httpx
import psutil
import pytest

import redstring as rs
from redstring.extraction.prompt import REPLIES
from redstring.models.base import CallFailed, Request
from redstring.models.retry import with_retries
from redstring.models.weights import gguf_path
from redstring.settings import Settings

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT = 2048
SLOTS = 2
TEXT = "Marit Ellery was born in Estermouth. She joined the Brandvold Institute."
SHORT = Request("Be brief.", "Name a day of the week.", None, max_tokens=4)
OPENINGS = {"open": "[1] names:", "compact": '{"entities":['}
MODELFILE = '''FROM {weights}
TEMPLATE """{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
'''


@dataclass
class Real:
    """A running server, and what it should be found to be."""

    model: object
    url: str
    key: str
    kind: str
    slots: int | None

    def endpoint(self, **options):
        return rs.Endpoint(self.url, api_key=self.key, **options)


@pytest.fixture(scope="module")
def local():
    with rs.LocalModel(TINY, slots=SLOTS, context=CONTEXT, threads=1, max_tokens=16) as model:
        yield model


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    """The address of an Ollama with one slot, and a home and a model of its own."""
    program = shutil.which("ollama") or shutil.which(
        "ollama", path=Path.home() / ".cache/redstring/ollama/bin"
    )
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Ollama is not installed")
    home = tmp_path_factory.mktemp("ollama")
    (home / "Modelfile").write_text(MODELFILE.format(weights=gguf_path(TINY)))
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{free.getsockname()[1]}"
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "OLLAMA_HOST": url,
        "OLLAMA_MODELS": str(home / "models"),
        "OLLAMA_CONTEXT_LENGTH": str(CONTEXT),
        "OLLAMA_NUM_PARALLEL": "1",
        "OLLAMA_NO_CLOUD": "1",
    }
    with (
        (home / "log").open("w") as log,
        subprocess.Popen([program, "serve"], env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            while not answers(url):
                assert process.poll() is None, (home / "log").read_text()
                time.sleep(0.1)
            subprocess.run([program, "create", "tiny"], env=environment, cwd=home, check=True, stderr=log)
            yield url
        finally:
            process.terminate()  # which also stops the process that runs its model


async def complete(session, request):
    """With retries, since llama.cpp now and then closes an idle connection just as it is used again."""
    return await with_retries(lambda: session.complete(request))


def answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture(params=["local", "llama.cpp", "ollama"])
async def real(request):
    if request.param == "ollama":
        url = request.getfixturevalue("ollama")
        return Real(rs.Endpoint(url, max_tokens=16), url, "", "ollama", None)
    local = request.getfixturevalue("local")
    address = (await local.start()).address
    plain = rs.Endpoint(str(address), api_key=address.key, max_tokens=16)
    return Real(local if request.param == "local" else plain, str(address), address.key, "llama.cpp", SLOTS)


async def test_its_slots_and_context_are_told_and_more_calls_than_slots_queue(real):
    async with real.model.session() as session:
        replies = await asyncio.gather(*(complete(session, SHORT) for _ in range(SLOTS + 1)))
    server = session.server
    assert (server.kind, server.slots, server.context) == (real.kind, real.slots, CONTEXT)
    assert all(reply.text and 0 < reply.reply_tokens <= 16 and not reply.thought for reply in replies)


@pytest.mark.parametrize(
    "prompt", ["The boats came in. " * 600, "q;z'x,j!" * 400], ids=["prose", "more tokens than estimated"]
)
async def test_an_overlong_prompt_is_refused_and_not_cut(real, prompt):
    async with real.model.session() as session:
        with pytest.raises(CallFailed, match="lower chunk_size"):
            await complete(session, replace(SHORT, prompt=prompt))


async def test_cancelling_frees_the_servers_slots(real):
    """Every slot is held to a reply that is far longer than its context, and cancelled once it has begun."""
    sentence = {"const": "The boats came in, and the boats went out. " * 5}
    endless = replace(SHORT, schema={"type": "array", "items": sentence, "minItems": 500})
    writing = [asyncio.Event() for _ in range(real.slots or 1)]
    async with real.endpoint(options={"max_tokens": 100_000}).session() as session:
        requests = [replace(endless, looping=lambda text, begun=begun: begun.set()) for begun in writing]
        calls = [asyncio.create_task(complete(session, request)) for request in requests]
        all_begun = asyncio.gather(*(begun.wait() for begun in writing))
        await asyncio.wait([all_begun, *calls], return_when=asyncio.FIRST_COMPLETED)
        assert all(call.cancel() for call in calls)
        await asyncio.wait(calls)
    if real.kind == "llama.cpp":  # which would stop by itself with a full context, so see where it did
        assert all(slot["n_prompt_tokens"] < CONTEXT / 2 for slot in await idle_slots(real))
    async with real.model.session() as session:  # Ollama would write on for many minutes
        assert (await asyncio.wait_for(complete(session, SHORT), 60)).text


async def idle_slots(real):
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {real.key}"}, trust_env=False) as client:
        while True:
            slots = (await client.get(real.url.removesuffix("/v1") + "/slots", timeout=60)).json()
            if not any(slot["is_processing"] for slot in slots):
                return slots
            await asyncio.sleep(0.05)


@pytest.mark.parametrize("replies", ["open", "compact"])
async def test_the_server_accepts_each_kind_of_request(real, replies):
    settings = {"replies": replies, "allow_partial": True, "progress": False}
    graph = await rs.build_graph(rs.Document(TEXT), model=real.model, **settings)
    calls = [call for call in graph.call_log if "dropped the connection" not in call.error]
    assert calls and all(call.reply and call.prompt_tokens > 50 and call.reply_tokens for call in calls)
    assert real.kind != "llama.cpp" or all(call.reply.startswith(OPENINGS[replies]) for call in calls)


@pytest.mark.parametrize("replies", ["open", "compact"])
@pytest.mark.parametrize(
    ("sentences", "settings"),
    [
        ([TEXT], {}),
        (["The boats came in."] * 150, {}),
        ([("and the boats came in " * 140)[:3000]], {}),
        ([TEXT], {"relations": ["born in", 'a "b"\\', "住在"], "entity_types": ["größe", "a\tb"]}),
    ],
    ids=["plain", "150 short sentences", "a sentence of 3,000 characters", "odd vocabulary"],
)
async def test_llama_cpp_is_held_to_each_grammar(local, replies, sentences, settings):
    """It ignores a grammar that it cannot compile. Nothing else here tells the model a form."""
    grammar = REPLIES[replies].grammar(dict(enumerate(sentences, 1)), Settings(**settings))
    async with local.session() as session:
        free = await complete(session, SHORT)
        held = await complete(session, replace(SHORT, grammar=grammar))
    assert held.text.startswith(OPENINGS[replies]) and not free.text.startswith(OPENINGS[replies])


async def test_each_server_is_held_to_the_schema_of_the_compact_reply(real):
    async with real.model.session() as session:
        reply = await complete(session, replace(SHORT, schema=REPLIES["compact"].SCHEMA))
    assert "".join(reply.text.split()).startswith(OPENINGS["compact"])


def test_the_local_servers_threads_sleep_while_they_wait(monkeypatch):
    """Threads that spin instead would all but stop it whenever other programs want the cores."""
    monkeypatch.delenv("OMP_WAIT_POLICY", raising=False)
    with rs.LocalModel(TINY, slots=1, context=512) as model:
        before = set(psutil.Process().children())
        asyncio.run(model.start())
        (server,) = set(psutil.Process().children()) - before
        assert server.environ()["OMP_WAIT_POLICY"] == "PASSIVE"
