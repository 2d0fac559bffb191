"""Hosted APIs and gateways: their names, keys, certificates and odd replies."""

import asyncio
import base64
import logging
import ssl
import subprocess
import traceback
from itertools import repeat

import pytest
from aiohttp import web

import redstring as rs
from redstring.models import http, retry

from .scripted import Scripted, honest, refusal
from .stand_ins import REQUEST, ask, event, sent, whole

SECRET = "very-secret-value"


def listing(*names, **fields):
    return {"data": [{"id": name, **fields} for name in names]}


@pytest.mark.parametrize(
    "models",
    [
        lambda request: listing("a", "b"),
        lambda request: refusal(401, "Missing scopes: api.model.read"),
        lambda request: refusal(403, "This key has no permission"),
        lambda request: refusal(500),
        lambda request: web.json_response(["a"]),
        lambda request: {"data": 3},
        lambda request: {
            "data": [None, {"id": "mine", "aliases": None, "owned_by": [], "max_model_len": "x"}]
        },
        lambda request: listing("a", aliases=None, owned_by=None),
    ],
)
async def test_a_given_name_is_tried_whatever_the_list_of_models_says(server, build, models):
    server.routes["/v1/models"] = models
    assert len((await build(1, model=rs.Endpoint(server.url, "mine"))).entities) == 2
    assert server.calls[0].body["model"] == "mine"


@pytest.mark.parametrize(
    "routes",
    [
        {"/v1/models": listing("a"), "/api/ps": {"models": None}, "/api/generate": {"done": True}},
        {"/v1/models": listing("a", owned_by="llamacpp"), "/props": {"default_generation_settings": None}},
    ],
)
async def test_limits_that_are_null_are_unknown(server, routes):
    server.routes = routes
    found = await rs.Endpoint(server.url).describe()
    assert found.kind != "other" and (found.slots, found.context) == (None, None)


async def test_llama_cpp_as_a_router_is_asked_about_the_one_model(server):
    def props(request):
        if request.query.get("model") != "b":
            return refusal(400, "model name is missing from the request")
        return {"total_slots": 3, "default_generation_settings": {"n_ctx": 8192}}

    server.routes = {"/v1/models": listing("a", "b", owned_by="llamacpp", status={}), "/props": props}
    found = await rs.Endpoint(server.url, "b").describe()
    assert (found.slots, found.context) == (3, 8192)


@pytest.mark.parametrize("number", [0, 1])
@pytest.mark.parametrize("message", ["Your input was flagged; access denied", "Not with these words"])
async def test_a_403_for_one_chunk_fails_that_chunk_with_the_servers_message(server, build, number, message):
    server.answer = lambda call: refusal(403, message) if call.number == number else honest(call)
    errors = (await build(3, allow_partial=True)).chunks["error"]
    assert message in errors[number] and errors.astype(bool).sum() == 1


async def test_a_403_for_the_key_stops_the_build(server, build):
    server.answer = lambda call: refusal(403, "Invalid API key")
    with pytest.raises(rs.ModelError, match="refused the key"):
        await build(3, allow_partial=True)
    assert len(server.calls) == 1


async def test_headers_are_sent_and_never_shown(server, build, caplog):
    caplog.set_level(logging.DEBUG)
    headers = {"Api-Key": f"{SECRET}-1", "Authorization": f"Token {SECRET}-2", "X-Team": f"{SECRET}-3"}
    server.answer = lambda call: refusal(400, f"Bad: {SECRET}-1, {SECRET}-2, {SECRET}-3")
    model = rs.Endpoint(server.url, api_key="unused", headers=headers)
    with pytest.raises(rs.BuildError, match="Bad") as failure:
        await build(1, model=model)
    received = {name.lower(): value for name, value in server.calls[0].headers.items()}
    assert all(received[name.lower()] == value for name, value in headers.items())
    shown = [*traceback.format_exception(failure.value), caplog.text, repr(vars(model)), model.sampling]
    assert SECRET not in "".join(shown) + failure.value.graph.calls.to_json()


@pytest.mark.parametrize("headers", [{"key": f"{SECRET}\nx"}, {f"key: {SECRET}": ""}, {"key": 1}, [SECRET]])
def test_a_header_that_cannot_be_sent_is_refused_unshown(headers):
    with pytest.raises(rs.InputError, match="header") as failure:
        rs.Endpoint("http://127.0.0.1", headers=headers)
    assert SECRET not in str(failure.value)


async def test_a_password_and_a_query_in_the_address_are_sent_and_never_shown(server, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.WARNING, "aiohttp.access")  # the stand-in's own log
    login = base64.b64encode(f"me:{SECRET}/1".encode()).decode()
    queries = []
    server.routes["/v1/models"] = lambda request: queries.append(dict(request.query)) or listing("a")
    server.answer = lambda call: refusal(400, f"Bad: {SECRET}/1 {SECRET}+2 {login}")
    url = server.url.replace("//", f"//me:{SECRET}%2F1@") + f"?key={SECRET}%2B2"
    with pytest.raises(rs.ModelError, match="Bad") as failure:
        await ask(rs.Endpoint(url))
    assert queries == [{"key": f"{SECRET}+2"}]
    assert server.calls[0].headers["Authorization"] == f"Basic {login}"
    shown = "".join(traceback.format_exception(failure.value)) + caplog.text
    assert SECRET not in shown and login not in shown


async def test_a_redirect_is_not_followed_with_the_key(server):
    with Scripted() as other:
        server.answer = lambda call: web.Response(status=307, headers={"Location": f"{other.url}/embeddings"})
        with pytest.raises(rs.ModelError, match="answered 307"):
            await ask(rs.Endpoint(server.url, api_key=SECRET))
        assert not other.calls


async def test_a_proxy_is_used_and_never_sees_the_key(monkeypatch):
    received = []

    async def refuse(reader, writer):
        received.append((await reader.readuntil(b"\r\n\r\n")).decode())
        writer.write(b"HTTP/1.1 407 Who are you\r\nContent-Length: 0\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(refuse, "127.0.0.1", 0) as proxy:
        monkeypatch.setenv("https_proxy", f"me:{SECRET}@127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        with pytest.raises(rs.ModelError, match="proxy's settings") as failure:
            await rs.Endpoint(f"https://models.invalid/v1?key={SECRET}", api_key=SECRET).describe()
    assert len(received) == 1 and received[0].startswith("CONNECT models.invalid:443")
    assert SECRET not in received[0] + "".join(traceback.format_exception(failure.value))


@pytest.fixture
async def private_server(tmp_path, monkeypatch):
    """The address of a server whose certificate nobody trusts yet, and that certificate."""
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=private"
    subprocess.run([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")

    async def models(request):
        return web.json_response(listing("private"))

    app = web.Application()
    app.router.add_get("/v1/models", models)
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
    yield f"https://127.0.0.1:{runner.addresses[0][1]}", str(tmp_path / "cert.pem")
    await runner.cleanup()
    http._tls.cache_clear()


@pytest.mark.parametrize("trusted_by", ["variable", "system"])
async def test_a_private_authority_is_refused_until_it_is_trusted(private_server, monkeypatch, trusted_by):
    url, certificate = private_server
    with pytest.raises(rs.ModelError, match="system's trust store, or name it in SSL_CERT_FILE"):
        await rs.Endpoint(url).describe()
    if trusted_by == "variable":
        monkeypatch.setenv("SSL_CERT_FILE", certificate)
    else:  # OpenSSL's own store, which is the system's on Linux
        monkeypatch.setattr(
            ssl.SSLContext, "set_default_verify_paths", lambda own: own.load_verify_locations(certificate)
        )
    assert (await rs.Endpoint(url).describe()).name == "private"


@pytest.mark.parametrize(
    "refused",
    [
        lambda: refusal(400, "Your organization must be verified", param="stream"),
        lambda: refusal(403, "Not authorized to stream"),
        lambda: refusal(501, "Streaming is not supported"),
    ],
)
async def test_a_server_that_refuses_to_stream_is_asked_for_whole_replies(server, build, refused):
    server.answer = lambda call: (
        refused() if call.body.keys() & {"stream", "stream_options"} else whole(honest(call))
    )
    assert len((await build(3)).entities) == 4 and len(server.calls) == 4


async def test_one_chunks_refusal_does_not_change_how_the_others_are_asked(server, build):
    server.answer = lambda call: (
        refusal(400, "Flagged: 'seed of doubt'") if call.number == 0 else honest(call)
    )
    await build(2, allow_partial=True)
    assert "seed" in server.calls[-1].body


@pytest.mark.parametrize(
    "padding",
    [
        lambda: sent(repeat(b": keep-alive\n\n"), 0.01),
        lambda: sent(repeat(event(content="")), 0.01),
        lambda: sent(repeat(event(content=" \n")), 0.01),
        lambda: sent(repeat(b" "), 0.01),
        lambda: sent(repeat(b"\n"), 0.01, "application/json"),
        lambda: sent(repeat(b"\n"), 0.01, "application/json", status=500),
    ],
)
async def test_padding_does_not_hold_off_the_timeout(server, monkeypatch, padding):
    monkeypatch.setattr(retry, "ATTEMPTS", 2)
    server.answer = lambda call: padding()
    with pytest.raises(rs.ModelError, match="sent nothing"):
        await ask(rs.Endpoint(server.url, timeout=0.2))


@pytest.mark.parametrize("field", ["content", "reasoning"])
async def test_a_slow_reply_that_makes_progress_outlasts_the_timeout(server, field):
    server.answer = lambda call: sent([*[event(**{field: "so "})] * 30, event("stop", content="done")], 0.05)
    (reply,) = await ask(rs.Endpoint(server.url, timeout=1))
    assert reply.text.endswith("done") and len(server.calls) == 1


@pytest.mark.parametrize("content_type", ["text/event-stream", "application/json"])
async def test_a_body_has_a_size_cap(server, content_type):
    server.answer = lambda call: sent(repeat(b"x" * 2**20), content_type=content_type)
    with pytest.raises(rs.ModelError, match="over 64 MB"):
        await ask(rs.Endpoint(server.url))


@pytest.mark.parametrize(
    "choices",
    [
        "text",
        ["text"],
        {"0": {}},
        None,
        [{"message": "text"}],
        [{"message": {"content": 3}}],
        [{"message": {"content": ["text"]}}],
        [{"message": {"content": [{"text": None}]}}],
        [{"message": {"content": "text"}, "finish_reason": ["stop"]}],
    ],
)
async def test_a_reply_of_an_odd_shape_is_a_model_error(server, choices):
    server.answer = lambda call: web.json_response({"choices": choices})
    with pytest.raises(rs.ModelError, match=r"not a chat completion|before it was finished"):
        await ask(rs.Endpoint(server.url))


async def test_an_emoji_in_two_events_is_whole_and_an_error_in_a_stream_is_reported(server):
    server.answer = lambda call: sent([event(content="\ud83d"), event("stop", content="\ude00\u2028")])
    assert (await ask(rs.Endpoint(server.url)))[0].text == "\U0001f600\u2028"
    server.answer = lambda call: sent(
        [event(content="a"), b'data: {"error": {"code": 400, "message": "No"}}\n\n']
    )
    with pytest.raises(rs.ModelError, match="answered 400: No"):
        await ask(rs.Endpoint(server.url))


@pytest.mark.parametrize("usage", ["many", {"prompt_tokens": "7", "completion_tokens_details": 3}])
async def test_content_in_parts_is_read_and_odd_counts_are_ignored(server, usage):
    parts = [{"type": "thinking", "thinking": "hmm"}, {"type": "text", "text": "a"}, {"text": "b"}]
    server.answer = lambda call: whole(parts, usage=usage, timings=[1], model=7)
    (reply,) = await ask(rs.Endpoint(server.url))
    assert (reply.text, reply.thought, reply.prompt_tokens, reply.timings) == ("ab", True, None, {})


@pytest.mark.parametrize(
    ("models", "asked", "answered"),
    [
        (listing("gpt-4o"), "gpt-4o", ["gpt-4o-2024-08-06", "gpt-4o-2024-11-20"]),
        (listing("claude-3.5-haiku-latest"), None, ["claude-3-5-haiku-20241022"]),
        (listing("gpt-4o"), "my-deployment", ["gpt-4o-2024-08-06"]),
        (listing("meta/llama", "b"), "meta/llama:nitro", ["meta/llama"]),
        (listing("openrouter/auto", "a", "b"), "openrouter/auto", ["a", "b"]),
        (listing("fast", "wise"), "fast", ["gpt-4o-mini", "claude-haiku"]),
        (listing("/models/tiny.gguf", owned_by="llamacpp"), None, ["tiny.gguf", ""]),
        (listing("a", "b", owned_by="vllm", root="weights"), "b", ["a"]),
    ],
)
async def test_an_honest_server_may_answer_under_another_name(server, models, asked, answered):
    server.routes["/v1/models"] = models
    server.answer = lambda call: whole("Done.", model=answered[len(server.calls) - 1])
    replies = await ask(rs.Endpoint(server.url, asked), *[REQUEST] * len(answered))
    assert {reply.text for reply in replies} == {"Done."}


@pytest.mark.parametrize(
    ("models", "asked", "answered"),
    [
        (listing("a"), None, ["b"]),
        (listing("gpt-4o", "gpt-4o-mini"), "gpt-4o", ["gpt-4o-mini-2024-07-18"]),
        (listing("llama:8b"), None, ["llama:70b"]),
        (listing("gpt-4"), None, ["gpt-4.1"]),
        (listing("tiny", owned_by="llamacpp"), "a-typo", ["tiny"]),
        (listing(), "a", ["a", "b"]),
    ],
)
async def test_a_reply_from_another_model_is_an_error_and_is_not_cached(
    server, build, models, asked, answered
):
    server.routes["/v1/models"] = models
    server.answer = lambda call: whole(honest(call), model=answered[call.number])
    with pytest.raises(rs.ModelError, match=f"but '{answered[-1]}' answered"):
        await build(len(answered), model=rs.Endpoint(server.url, asked), cache=True)
    assert len((await build(len(answered), model=rs.Endpoint(server.url, asked, check_model=False))).triples)
    server.answer = honest
    graph = await build(len(answered), model=rs.Endpoint(server.url, asked), cache=True)
    assert not graph.call_log[-1].cached
