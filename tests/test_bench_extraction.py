"""The simulated server of `python -m bench extraction`: what it charges and what it answers."""

import asyncio
import json
import re
import sys

import httpx
import pytest

import redstring as rs
from bench.extraction import tools
from bench.extraction.costs import GPU, LOCAL, Job, Profile, Slots
from bench.extraction.formats import FORMATS
from bench.extraction.runners.ours import neutral
from bench.extraction.server import SimulatedServer
from bench.extraction.simulated import speed_ups
from bench.extraction.workloads import Workload, concatenate, paragraphs

INSTANT = Profile("instant", 1e9, 1e9)


def words(text):
    return re.findall(r"\w+|\W", text)


def seconds_for(profile, jobs, count=8):
    slots, elapsed = Slots(profile, count), 0
    for job in jobs:
        slots.submit(job)
    while slots.running:
        elapsed += (step := slots.until_change())
        slots.advance(step)
    return elapsed


def test_the_local_profile_has_the_measured_speeds():
    assert seconds_for(LOCAL, [Job(list(range(73)), 35)]) == pytest.approx(2)
    assert seconds_for(LOCAL, [Job([], 6) for _ in range(8)]) == pytest.approx(48 / 48)
    readers = [Job([number] * 73, 6) for number in range(8)]
    assert seconds_for(LOCAL, readers) == pytest.approx(8 + 1)


def test_each_further_call_slows_the_gpu_and_extra_calls_queue():
    alone = seconds_for(GPU, [Job([], 100)])
    assert seconds_for(GPU, [Job([], 100) for _ in range(3)]) == pytest.approx(alone * 1.48)
    assert seconds_for(GPU, [Job([], 100) for _ in range(3)], count=2) == pytest.approx(alone * (1.24 + 1))


def test_only_a_shared_prefix_is_free():
    slots = Slots(Profile("slow", 1, 1), 2)
    for prompt in ("abcd", "abxd"):
        slots.submit(Job(list(prompt), 1))
    slots.advance(100)
    assert (slots.read, slots.written, slots.work, slots.busy) == (6, 2, 8, 8)


async def test_streamed_and_whole_replies_agree_and_unknown_text_is_refused():
    server = SimulatedServer({"Ada": "one", "Ada wrote": "two and three"}, INSTANT, 2, tokens=words)
    async with server.running() as url, httpx.AsyncClient(trust_env=False) as client:

        async def ask(text, **fields):
            body = {"messages": [{"role": "user", "content": text}], **fields}
            return await client.post(f"{url}/chat/completions", json=body)

        whole = (await ask("Read this: Ada wrote.")).json()
        lines = (await ask("Read this: Ada wrote.", stream=True)).text.split("\n\n")
        assert (await ask("Charles")).status_code == 400
    *tokens, _, last = (json.loads(line.removeprefix("data: ")) for line in lines[:-2])
    assert whole["choices"][0]["message"]["content"] == "two and three"
    assert [event["choices"][0]["delta"]["content"] for event in tokens] == words("two and three")
    assert last["usage"]["completion_tokens"] == whole["usage"]["completion_tokens"] == 5
    assert last["usage"]["prompt_tokens_details"]["cached_tokens"] == whole["usage"]["prompt_tokens"]


CLIENT = """
import json, urllib.request as http
url, body = input(), json.dumps({"messages": [{"role": "user", "content": "Ada"}]}).encode()
for _ in range(2):
    http.build_opener(http.ProxyHandler({})).open(url + "/chat/completions", body, timeout=30).read()
"""


async def test_the_clock_skips_what_a_client_would_wait():
    client = await asyncio.create_subprocess_exec(sys.executable, "-c", CLIENT, stdin=asyncio.subprocess.PIPE)
    server = SimulatedServer({"Ada": "one"}, GPU, 1, client=client.pid, seconds={"Ada": 5000}, tokens=words)
    async with server.running() as url:
        await client.communicate(url.encode())
    assert (client.returncode, server.slots.busy) == (0, pytest.approx(10_000))
    assert server.skipped == pytest.approx(10_000, abs=60)


async def test_a_build_ends_with_the_answers_and_a_lost_fact_shows():
    load = Workload("opening", [concatenate(paragraphs(rs.sample.key()), 5000)], chunk_size=1000)
    replies = {text: FORMATS["ours"](a.entities, a.facts) for text, a in load.answers.items()}
    server = SimulatedServer(replies, INSTANT, 4, tokens=words)
    async with server.running() as url:
        pipeline = rs.ExtractionPipeline(rs.Endpoint(url), chunk_size=1000, concurrency="auto", cache=False)
        graph = await pipeline.extract(load.documents, progress=False)
    stored = neutral(graph.parts[0])
    scores = tools.score([stored], load.golds)
    assert (scores["entity_f1"], scores["pair_f1"], graph.settings["concurrency"]) == (1, 1, 4)
    assert server.slots.calls == len(replies) > 4
    assert tools.score([stored | {"facts": stored["facts"][:3]}], load.golds)["pair_f1"] < 1


def test_the_speed_up_is_against_the_fastest_peer_of_the_same_case():
    def row(tool, seconds, work, profile="GPU"):
        costs = {"seconds": seconds, "work_seconds": work}
        return {"workload": "w", "profile": profile, "tool": tool, "schedule": "rolling"} | costs

    (found,) = speed_ups(
        [row("a", 90, 100), row("b", 60, 200), row("c", 1, 1, "local"), row("ours", 20, 100)]
    )
    assert [found[key] for key in ("best_peer", "speed_up", "format", "scheduling")] == ["b", 3, 2, 1.5]
