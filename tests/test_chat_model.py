"""A user's own client as the model."""

import asyncio
import functools
import os
import subprocess
import sys
import threading
from types import SimpleNamespace

import httpx
import pytest

import redstring as rs
from redstring.models.base import CallFailed, Reply
from redstring.models.chat import ChatModel
from redstring.models.functions import call, fingerprint

from .conftest import same_graph
from .scripted import Received, honest


def complete(system, prompt):
    return honest(Received({"messages": [{"content": system}, {"content": prompt}]}, {}, 1))


async def complete_later(system, prompt, pause=0):
    await asyncio.sleep(pause)
    return complete(system, prompt)


class Client:
    def __init__(self, model="small"):
        self._model = model
        self.count = 0

    async def __call__(self, system, prompt):
        self.count += 1
        return complete(system, prompt)


class VendorError(Exception):
    def __init__(self, status, message="no"):
        super().__init__(message)
        self.status_code = status


class APIConnectionError(Exception):
    pass


def http_error(status, **headers):
    response = httpx.Response(status, headers=headers)
    return httpx.HTTPStatusError("no", request=None, response=response)


def failing(error, times):
    errors = [error] * times

    def flaky(system, prompt):
        if errors:
            raise errors.pop()
        return complete(system, prompt)

    return ChatModel(flaky)


@pytest.mark.parametrize(
    "function",
    [
        complete,
        complete_later,
        Client(),
        functools.partial(complete_later, pause=0.001),
        lambda system, prompt: complete_later(system, prompt),
    ],
)
async def test_any_callable_gives_the_graph_that_an_endpoint_gives(build, function):
    graph = await build(3, model=ChatModel(function, "mine"), concurrency=2)
    assert same_graph(graph, await build(3, concurrency=2)) and len(graph.entities) == 4
    assert (graph.settings["model"], graph.settings["server"]) == ("mine", "chat")


async def test_sixty_four_plain_calls_are_in_flight_at_once(build):
    everyone = threading.Barrier(64, timeout=60)

    def together(system, prompt):
        everyone.wait()
        return complete(system, prompt)

    graph = await build(64, model=ChatModel(together), concurrency=64)
    assert list(graph.calls["outcome"]) == ["ok"] * 64


@pytest.mark.parametrize(
    "error",
    [
        *map(VendorError, (408, 409, 429, 500, 529)),
        http_error(503),
        TimeoutError(),
        ConnectionResetError(),
        APIConnectionError(),
        httpx.ReadTimeout(""),
        httpx.ReadError(""),
    ],
)
async def test_a_passing_fault_is_retried(build, error):
    graph = await build(1, model=failing(error, 3))
    assert list(graph.calls["outcome"]) == ["retried"] * 3 + ["ok"]


async def test_a_429_is_waited_for_and_halves_the_limiter(build):
    limiter = rs.CallLimiter(16)
    graph = await build(1, model=failing(http_error(429, **{"Retry-After": "0.2"}), 1), limiter=limiter)
    first, second = graph.call_log
    assert second.start - first.end >= 0.19 and limiter.allowed == 8


@pytest.mark.parametrize(
    "error", [VendorError(401), VendorError(402), http_error(404), VendorError(429, "insufficient_quota")]
)
async def test_a_fault_of_the_account_stops_the_build(build, error):
    with pytest.raises(rs.ModelError, match=type(error).__name__):
        await build(3, model=failing(error, 1), allow_partial=True)


@pytest.mark.parametrize("error", [KeyError("text"), VendorError(403), StopIteration(), SystemExit(2)])
async def test_any_other_fault_is_tried_twice_and_fails_its_chunk(build, error):
    graph = await build(2, model=failing(error, 2), allow_partial=True)
    assert list(graph.calls["outcome"]) == ["retried", "failed", "ok"]
    assert f"{type(error).__name__}: {error}".removesuffix(": ") in graph.chunks["error"][0]
    with pytest.raises(CallFailed) as failure:
        await call(failing(error, 1).complete, "", "")
    assert failure.value.__cause__ is error


@pytest.mark.parametrize("result", [None, {"text": "a"}, b"a"])
async def test_a_result_that_is_not_text_is_named(build, result):
    with pytest.raises(rs.ModelError, match=r"returned (None|dict|bytes); it must return the reply's text"):
        await build(1, model=ChatModel(lambda system, prompt: result))


async def test_replies_are_cached_only_under_a_name_and_until_the_function_changes(build):
    asked = []
    version = "one"

    def logged(system, prompt):
        asked.append(version)
        return complete(system, prompt)

    for name in (None, None, "a", "a", "b"):
        await build(1, model=ChatModel(logged, name), cache=True)
    assert len(asked) == 4
    version = "two"
    await build(1, model=ChatModel(logged, "a"), cache=True)
    assert asked[4:] == ["two"]


SOURCE = """
import functools, re, threading
MODEL = "small"
OPTIONS = {"stop": {"a", "b", "c"}, "pattern": re.compile("x+")}
lock = threading.Lock()
def helper(text):
    return text.upper()
@functools.cache
def complete(system, prompt, heat=0.5, *, top=1):
    with lock:
        return [helper(word) + "!" for word in (MODEL, OPTIONS) if word in {"p", "q"}]
"""


def defined(source):
    exec(source, names := {})
    return names["complete"]


@pytest.mark.parametrize(
    "edit",
    [("small", "large"), ('"c"', '"d"'), ("x+", "y+"), ("upper", "lower"), ("0.5", "1"), ("=1", "=2"), "!?"],
)
def test_every_edit_changes_the_fingerprint(edit):
    assert fingerprint(defined(SOURCE)) != fingerprint(defined(SOURCE.replace(*edit)))


@pytest.mark.parametrize("body", ["text[:1]", "text * 1", "text.split(maxsplit=1)", "f'{text:.1}'"])
def test_a_number_that_the_compiler_folds_away_is_in_the_fingerprint(body):
    source = f"complete = lambda text: {body}"
    assert fingerprint(defined(source)) != fingerprint(defined(source.replace("1", "2")))


def test_a_fingerprint_is_the_same_in_another_process_and_on_other_lines():
    script = f"{SOURCE}\nfrom redstring.models.functions import fingerprint\nprint(fingerprint(complete))"
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}, text=True
        ).strip()
        for seed in "12"
    }
    assert printed == {fingerprint(defined("\n\n# a note" + SOURCE))}


async def test_objects_and_partials_are_told_apart_by_their_settings_and_not_their_use():
    def through(client):
        return lambda system, prompt: client.ask(prompt)

    different = [
        *(Client(model) for model in ("small", "large")),
        *(Client(model).__call__ for model in ("small", "large")),
        *(functools.partial(complete_later, pause=pause) for pause in (0, 1)),
        *(through(SimpleNamespace(model=model)) for model in ("small", "large")),
    ]
    assert len(set(map(fingerprint, different))) == 8
    used = Client()
    await used("", "Ada Orr")
    assert fingerprint(used) == fingerprint(Client())


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>Hmm</think>[1] names: A", "[1] names: A"),
        ("[1] is hard.</think>[1] names: A", "[1] names: A"),
        ("[1] names: </think> (tag)", "[1] names: </think> (tag)"),
        ("", ""),
    ],
)
def test_an_answer_is_the_text_without_thinking(text, answer):
    assert Reply(text).answer == answer


@pytest.mark.parametrize("reply", [Reply("<think>Hmm", "cut off"), Reply("\n", "cut off", thought=True)])
def test_a_reply_that_is_all_thinking_has_no_answer(reply):
    with pytest.raises(CallFailed, match="whole reply on thinking"):
        assert reply.answer
