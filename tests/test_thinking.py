"""Models that think first, and models that never stop."""

from dataclasses import replace
from itertools import repeat

import pytest

import redstring as rs

from .scripted import honest, refusal
from .stand_ins import REQUEST, ask, cap, event, sent, thinker

LLAMA = {"/v1/models": {"data": [{"id": "tiny", "owned_by": "llamacpp"}]}}
VLLM = {"/v1/models": {"data": [{"id": "tiny", "owned_by": "vllm"}]}}
HOSTED = {"/v1/models": {"data": [{"id": "tiny"}]}}


def ollama(name="tiny"):
    return {
        "/v1/models": {"data": [{"id": name}]},
        "/api/ps": {"models": []},
        "/api/generate": {"done": True},
    }


@pytest.mark.parametrize("tokens", [4000, 20000])
@pytest.mark.parametrize("manner", ["reasoning_content", "reasoning", "tags", "unseen"])
async def test_a_long_thought_wastes_no_call(server, build, tokens, manner):
    server.answer = lambda call: thinker(call, tokens, manner, honest(call))
    assert len((await build(3)).entities) == 4 and len(server.calls) == 3


async def test_room_is_taken_from_a_model_that_does_not_think_and_given_back_if_it_starts(server):
    server.answer = lambda call: "Easy." if len(server.calls) < 3 else thinker(call, 4000, "reasoning")
    replies = await ask(rs.Endpoint(server.url), *[REQUEST] * 4)
    assert [reply.answer for reply in replies] == ["Easy.", "Easy.", "Done.", "Done."]
    assert [cap(call) for call in server.calls] == [27000, 2000, 2000, 27000, 27000]


@pytest.mark.parametrize("settings", [{}, {"max_tokens": 500}])
@pytest.mark.parametrize("words", ["and so on ", " " * 10])
async def test_an_endless_answer_is_cut_near_its_own_cap(server, settings, words):
    server.answer = lambda call: sent(repeat(event(content=words)))
    (reply,) = await ask(rs.Endpoint(server.url, **settings))
    assert reply.outcome == "cut off" and 8000 <= len(reply.text) < 11000


@pytest.mark.parametrize("size", [7, 500, 6000])
async def test_a_loop_is_cut_at_one_place_however_the_reply_arrives(server, size):
    text = "and so on " * 600
    pieces = [event(content=text[start : start + size]) for start in range(0, len(text), size)]
    server.answer = lambda call: sent([*pieces, event("length")])
    (reply,) = await ask(rs.Endpoint(server.url), replace(REQUEST, looping=lambda text: len(text) > 900))
    assert (reply.outcome, reply.text, reply.thought) == ("looped", text[:960], False)


async def test_endless_thinking_is_cut_too(server, build):
    server.answer = lambda call: sent(repeat(event(reasoning="hmm " * 500)))
    with pytest.raises(rs.BuildError, match="whole reply on thinking"):
        await build(1)
    assert len(server.calls) == 1


@pytest.mark.parametrize("own", [{"max_tokens": 900}, {"options": {"max_completion_tokens": 900}}])
async def test_the_users_own_cap_is_kept(server, build, own):
    server.answer = lambda call: thinker(call, 4000, "unseen")
    with pytest.raises(rs.BuildError, match="whole reply on thinking; raise max_tokens"):
        await build(1, model=rs.Endpoint(server.url, **own))
    assert [cap(call) for call in server.calls] == [900]


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "max_tokens is too large. This model supports at most 8,192 completion tokens"),
        (400, "The requested length is too great"),
        (402, "This request requires more credits, or fewer max_tokens"),
        (429, "Request too large on tokens per min (TPM): Limit 9000"),
    ],
)
async def test_a_server_with_a_lower_limit_gives_what_room_it_has(server, status, message):
    server.answer = lambda call: refusal(status, message) if cap(call) > 8192 else thinker(call, 4000, "tags")
    replies = await ask(rs.Endpoint(server.url), REQUEST, REQUEST)
    assert [reply.answer for reply in replies] == ["Done.", "Done."]
    assert server.calls[-1].body["max_tokens"] == server.calls[-2].body["max_tokens"]


@pytest.mark.parametrize(
    ("routes", "effort", "fields"),
    [
        (HOSTED, None, {}),
        (HOSTED, "minimal", {"reasoning_effort": "minimal"}),
        (ollama(), None, {"reasoning_effort": "none"}),
        (ollama(), "minimal", {"reasoning_effort": "low"}),
        (ollama("gpt-oss:20b"), None, {"reasoning_effort": "low"}),
        (LLAMA, "none", {"chat_template_kwargs": {"enable_thinking": False}, "grammar": "root"}),
        (LLAMA, "high", {"chat_template_kwargs": {"enable_thinking": True, "reasoning_effort": "high"}}),
        (
            VLLM,
            "low",
            {
                "chat_template_kwargs": {"enable_thinking": True, "reasoning_effort": "low"},
                "reasoning_effort": "low",
            },
        ),
    ],
)
async def test_effort_is_put_in_each_servers_words(server, routes, effort, fields):
    server.routes = routes
    await ask(rs.Endpoint(server.url, effort=effort), replace(REQUEST, grammar="root"))
    body = server.calls[0].body
    assert {
        name: body[name] for name in body.keys() & {"chat_template_kwargs", "reasoning_effort", "grammar"}
    } == fields


async def test_a_model_on_ollama_that_is_silent_unless_it_thinks_is_let_think(server, build):
    server.routes = ollama("renamed")
    server.answer = lambda call: "" if call.body["reasoning_effort"] == "none" else honest(call)
    assert len((await build(3)).entities) == 4 and len(server.calls) == 4


async def test_a_refused_effort_is_left_out_with_a_warning(server, caplog):
    server.routes = ollama()
    refused = '"tiny" does not support thinking'
    server.answer = lambda call: refusal(400, refused) if "reasoning_effort" in call.body else "Done."
    await ask(rs.Endpoint(server.url, effort="high"), REQUEST, REQUEST)
    assert len(server.calls) == 3 and caplog.text.count("refused effort='high'") == 1
    with pytest.raises(rs.InputError, match="effort must be one of"):
        rs.Endpoint(server.url, effort="great")
