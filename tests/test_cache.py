"""No finished call is paid for twice."""

import asyncio
import subprocess
import sys

import pytest
from aiohttp import web

import redstring as rs
from redstring.records import make_id

from .conftest import same_graph
from .scripted import honest, story


async def test_a_second_build_costs_nothing_and_says_so(server, build):
    first, second = [await build(5, concurrency=2, gleaning=1, cache=True) for _ in range(2)]
    assert len(server.calls) == 10 and same_graph(first, second)
    assert not first.calls["cached"].any() and second.calls["cached"].all()
    assert (second.calls["end"] == second.calls["start"]).all() and not any(second.calls["timings"])


async def test_the_cache_is_on_by_default(server):
    for _ in range(2):
        await rs.build_graph(rs.Document(story(1)), model=rs.Endpoint(server.url), progress=False)
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ({"temperature": 0.5}, {}),
        ({"seed": 1}, {}),
        ({"max_tokens": 99}, {}),
        ({"options": {"top_p": 0.5}}, {}),
        ({"effort": "low"}, {}),
        ({"headers": {"x-provider": "other"}}, {}),
        ({"name": "other"}, {}),
        ({}, {"repeat": 1}),
        ({}, {"instructions": "Be brief."}),
    ],
)
async def test_all_that_decides_a_reply_is_in_the_key(server, build, model, settings):
    server.routes["/v1/models"] = {"data": [{"id": "one"}, {"id": "other"}]}
    await build(1, cache=True, model=rs.Endpoint(server.url, "one"))
    await build(1, cache=True, model=rs.Endpoint(server.url, **{"name": "one"} | model), **settings)
    assert len(server.calls) == 2


async def test_an_edited_document_pays_only_for_what_changed_and_leaves_nothing_old(server, build, tmp_path):
    path, settings = tmp_path / "a.txt", {"chunk_size": 60, "overlap": 0, "cache": True}
    async with rs.open_store(tmp_path / "graph.db") as store:
        path.write_text(story(4))
        await build(path, store=store, **settings)
        path.write_text(story(4).replace("Ada Roe", "Eve Tay"))
        edited = await build(path, store=store, **settings)
        assert len(server.calls) == 5 and same_graph(await store.read_graph(), edited)
        assert "Ada Roe" not in (await store.query("MATCH (n) RETURN n")).to_json()


async def test_after_a_kill_only_the_calls_in_flight_are_repeated(server, tmp_path):
    async def halfway(call):
        await asyncio.sleep(60 * (call.number >= 10))
        return honest(call)

    (tmp_path / "a.txt").write_text(story(20))
    settings = "--chunk-size 60 --overlap 0 --concurrency 4 --schedule rolling"
    command = [sys.executable, "-m", "redstring", "build", "a.txt", "--model", server.url, *settings.split()]
    server.answer = halfway
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while len(server.calls) < 14 and process.poll() is None:
            await asyncio.sleep(0.01)
        process.kill()
    server.answer = honest
    subprocess.run(command, cwd=tmp_path, check=True)
    assert sorted(call.number for call in server.calls if call.attempt > 1) == [10, 11, 12, 13]
    assert len(server.calls) == 24


async def test_a_damaged_cache_says_what_to_do(build, tmp_path):
    (tmp_path / "cache" / "replies-v1").mkdir(parents=True)
    (tmp_path / "cache" / "replies-v1" / "cache.db").write_text("not a database, " * 20)
    with pytest.raises(rs.InputError, match="delete it"):
        await build(1, cache=True)
    assert len((await build(1, cache=False)).entities) == 2


@pytest.mark.parametrize("setting", [False, None])
async def test_a_cache_that_is_off_is_not_created_read_or_added_to(server, build, tmp_path, setting):
    await build(1, cache=setting)
    assert not (tmp_path / "cache").exists()
    await build(1, cache=True)
    assert not (await build(2, cache=setting)).calls["cached"].any()
    assert list((await build(2, cache=True)).calls["cached"]) == [True, False]


@pytest.mark.parametrize(("setting", "replaced"), [(False, True), (None, False)])
async def test_fresh_replies_replace_those_of_older_weights(server, build, setting, replaced):
    old = await build(1, cache=True)
    server.answer = lambda call: honest(call).replace("went off to", "went to")
    fresh = await build(1, cache=setting)
    later = await build(1, cache=True)
    assert later.calls["cached"].all() and not same_graph(old, fresh)
    assert same_graph(later, fresh if replaced else old)


async def test_fresh_vectors_replace_those_of_older_weights(server, build):
    embedder = rs.EmbeddingModel(server.url)
    await build(1, embedder=embedder, cache=True)
    server.embed = lambda texts: web.json_response({"data": [{"embedding": [0, 1]} for _ in texts]})
    await build(1, embedder=embedder, cache=False)
    graph = await build(1, embedder=embedder, cache=True)
    assert list(graph.parts[0].chunks[0].embedding) == [0, 1] and "embed" not in set(graph.calls["kind"])


@pytest.mark.parametrize(
    ("url", "known_as"),
    [
        ("HTTPS://Example.org:443/v1/chat/completions/", "https://example.org/v1"),
        ("http://me:password@[::1]:8080?key=secret", "http://[::1]:8080/v1"),
        ("http://bücher.example/my%20api/", "http://xn--bcher-kva.example/my api"),
    ],
)
def test_an_address_keeps_the_form_that_its_replies_were_cached_under(url, known_as):
    assert repr(rs.Endpoint(url)) == f"Endpoint({known_as!r}, None)"


async def test_neither_a_new_key_nor_an_unused_option_changes_a_models_identity(server):
    sampling = "[0.0, 0, null, {}]"
    model = rs.Endpoint(server.url, api_key="new", headers={"api-key": "newer"})
    assert (await model.describe()).identity == make_id(server.url, "scripted", (None, None), None, sampling)
