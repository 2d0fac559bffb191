"""Servers that differ, refuse, stall and drop."""

import asyncio
import random
import socket
import traceback

import pytest
from aiohttp import web

import redstring as rs

from .conftest import same_graph
from .scripted import Stream, honest, refusal, story

KEY = "sk-very-secret"
LLAMA = {
    "/v1/models": {"data": [{"id": "/models/tiny.gguf", "owned_by": "llamacpp"}]},
    "/props": {"total_slots": 3, "default_generation_settings": {"n_ctx": 2048}},
}
VLLM = {"/v1/models": {"data": [{"id": "tiny", "owned_by": "vllm", "max_model_len": 2048}]}}
OLLAMA = {
    "/v1/models": {"data": [{"id": "tiny:latest", "owned_by": "library"}]},
    "/api/ps": {"models": [{"name": "tiny:latest", "context_length": 2048}]},
    "/api/generate": {"done": True},
}
FAULTS = [
    lambda: refusal(429, headers={"Retry-After": "0.01"}),
    lambda: refusal(500),
    lambda: refusal(503, "Loading model"),
    lambda: web.Response(status=502, text="<html>Bad gateway</html>"),
    lambda: Stream(["[1] names: Lis"], finish=None),
]


@pytest.mark.parametrize("schedule", ["wavefront", "rolling"])
async def test_a_fifth_of_calls_failing_changes_neither_graph_nor_prompts(server, build, schedule):
    def flaky(call):
        dice = random.Random(f"{call.number} {call.attempt}")
        return dice.choice(FAULTS)() if dice.random() < 0.2 else honest(call)

    clean = await build(60, concurrency=8, schedule=schedule)
    server.answer = flaky
    server.calls.clear()
    faulty = await build(60, concurrency=8, schedule=schedule)
    assert (faulty.calls["outcome"] == "retried").sum() >= 10 and same_graph(faulty, clean)
    assert {(c.chunk, c.system) for c in faulty.call_log} == {(c.chunk, c.system) for c in clean.call_log}


@pytest.mark.parametrize("header", [{"Retry-After": "0.3"}, {"retry-after-ms": "300", "Retry-After": "900"}])
async def test_a_call_waits_as_told_and_holds_no_slot_meanwhile(server, build, header):
    server.answer = lambda call: refusal(429, headers=header) if len(server.calls) == 1 else honest(call)
    first, other, again = (await build(2, concurrency=2, limiter=rs.CallLimiter(1))).call_log
    assert (first.chunk, other.chunk, again.chunk, again.attempt) == (0, 1, 0, 2)
    assert again.start - first.end >= 0.29


async def test_a_crowded_server_is_given_fewer_calls(server, build):
    async def two_at_a_time(call):
        if server.in_flight > 2:
            return refusal(429)
        await asyncio.sleep(0.01)
        return honest(call)

    server.answer, limiter = two_at_a_time, rs.CallLimiter(16)
    assert len((await build(40, concurrency=16, limiter=limiter)).entities) == 41
    assert limiter.allowed < 8


async def test_a_stalled_reply_is_given_up_and_asked_again(server, build):
    server.answer = lambda call: Stream(["{"], stall=60) if call.attempt == 1 else honest(call)
    graph = await build(1, model=rs.Endpoint(server.url, timeout=0.5))
    assert list(graph.calls["outcome"]) == ["retried", "ok"] and "sent nothing" in graph.calls["error"][0]


async def test_a_server_that_is_loading_is_waited_for(server, build):
    answers = iter([refusal(503), refusal(503), server.routes["/v1/models"]])
    server.routes["/v1/models"] = lambda request: next(answers)
    assert len((await build(1)).entities) == 2


async def test_a_server_that_ignores_streaming_is_understood(server, build):
    server.answer = lambda call: web.json_response({"choices": [{"message": {"content": honest(call)}}]})
    assert len((await build(1)).entities) == 2


async def test_a_failed_chunk_is_named_and_stored_only_when_asked(server, build, tmp_path):
    server.answer = lambda call: refusal(400, "too rude") if call.number == 1 else honest(call)
    async with rs.open_store(tmp_path / "graph.db") as store:
        with pytest.raises(rs.BuildError, match=r"1 of 3 chunks failed\. chunk 1 of .*too rude") as failure:
            await build(3, store=store)
        assert set(failure.value.graph.entities["name"]) == {"Ada Orr", "Ada Quy", "Lisbon"}
        assert not (await store.read_graph()).parts
        await build(3, store=store, allow_partial=True)
        assert [bool(error) for error in (await store.read_graph()).chunks["error"]] == [False, True, False]


async def test_a_server_that_goes_away_stops_the_build_and_keeps_what_finished(server, build):
    with pytest.raises(rs.BuildError, match=r"18 of 20 chunks failed.*cannot reach") as failure:
        await build(20, progress=lambda event: event.done == 2 and server.stop())
    assert set(failure.value.graph.calls["chunk"]) == {0, 1, 2} and len(failure.value.graph.entities) == 3


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (lambda call: refusal(401, f"Incorrect key {KEY}"), "set api_key or REDSTRING_API_KEY"),
        (lambda call: refusal(429, f"{KEY} is spent", code="insufficient_quota"), "out of quota"),
        (lambda call: refusal(404, "no such model"), "check the address and the model's name"),
        (lambda call: web.Response(text="<html>Welcome</html>"), "did not answer in JSON"),
    ],
)
async def test_a_fault_that_would_stop_every_chunk_costs_one_call_and_shows_no_key(
    server, build, answer, advice
):
    server.answer, model = answer, rs.Endpoint(server.url, api_key=KEY)
    with pytest.raises(rs.ModelError, match=advice) as failure:
        await build(5, model=model, allow_partial=True)
    shown = "".join(traceback.format_exception(failure.value)) + repr(model)
    assert len(server.calls) == 1 and KEY not in shown


async def test_an_address_with_no_server_is_one_line_without_its_secrets(build):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        model = rs.Endpoint(f"http://me:{KEY}@127.0.0.1:{unused.getsockname()[1]}/v1?key={KEY}")
        with pytest.raises(
            rs.ModelError, match=r"^cannot reach http://127\.0\.0\.1:\d+/v1 .*running$"
        ) as failure:
            await build(1, model=model)
    assert KEY not in str(failure.value) + repr(model)


@pytest.mark.parametrize(("name", "problem"), [("c", "has no model 'c'"), (None, "has several models")])
async def test_a_wrong_or_missing_model_name_lists_the_right_ones(server, build, name, problem):
    server.routes["/v1/models"] = {"data": [{"id": "a"}, {"id": "b"}]}
    server.answer = lambda call: refusal(400, "c is not a valid model ID")
    with pytest.raises(rs.ModelError, match=f"{problem}; name one of: a, b"):
        await build(3, model=rs.Endpoint(server.url, name))
    assert len(server.calls) == (1 if name else 0)


async def test_keys_come_from_the_argument_or_the_environment_and_openais_stays_with_openai(
    server, build, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "theirs")
    await build(1)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    await build(1)
    monkeypatch.setenv("REDSTRING_API_KEY", "ours\n")
    await build(1)
    await build(1, model=rs.Endpoint(server.url, api_key="given"))
    sent = [call.headers.get("Authorization") for call in server.calls]
    assert sent == [None, "Bearer theirs", "Bearer ours", "Bearer given"]


@pytest.mark.parametrize(
    ("routes", "replies", "fields", "auto"),
    [
        (LLAMA, "open", {"grammar", "chat_template_kwargs"}, 3),
        (LLAMA, "compact", {"grammar", "chat_template_kwargs"}, 3),
        (VLLM, "open", {"structured_outputs", "chat_template_kwargs"}, 8),
        (VLLM, "compact", {"structured_outputs", "chat_template_kwargs"}, 8),
        (OLLAMA, "open", {"reasoning_effort"}, 1),
        (OLLAMA, "compact", {"response_format", "reasoning_effort"}, 1),
    ],
)
async def test_each_server_is_asked_in_its_dialect_and_within_its_limits(
    server, build, routes, replies, fields, auto
):
    server.routes = routes
    with pytest.raises(rs.InputError, match=r"2048 tokens: set chunk_size to (\d+) or less") as failure:
        await build(story(80), replies=replies)
    assert not server.calls
    fits = int(str(failure.value).split(" to ")[1].split()[0])
    graph = await build(story(80), replies=replies, chunk_size=fits, concurrency="auto")
    common = {"model", "messages", "temperature", "seed", "max_tokens", "stream", "stream_options"}
    assert server.calls[0].body.keys() == common | fields and server.calls[0].body["max_tokens"] < 2048
    assert graph.settings["concurrency"] == auto


async def test_fields_that_a_reasoning_model_refuses_are_left_out(server, build):
    def fussy(call):
        refused = [field for field in ("max_tokens", "temperature") if field in call.body]
        return refusal(400, "Unsupported", param=refused[0]) if refused else honest(call)

    server.answer = fussy
    assert len((await build(3)).entities) == 4
    assert len(server.calls) == 5 and "max_completion_tokens" in server.calls[-1].body
