"""Writers and servers that are killed, and writes that are cancelled."""

import asyncio
import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from redstring.errors import StoreError
from redstring.graph import Graph
from redstring.store import bolt, open_store

from .graphs import assert_same

# Writes three documents, then stops inside the fourth: after its nodes, before its facts.
WRITER = """
import asyncio, json, sys
from redstring.store import open_store
from redstring.store.embedded_transaction import EmbeddedTransaction
from redstring.store.transaction import Transaction
from tests.store.graphs import Corpus

login, tenant = json.loads(input())
kind = Transaction if "user" in login else EmbeddedTransaction
write_edges = kind.write_edges

async def stall(self, table, *arguments):
    if table.name == "RELATES":
        print("mid-write", flush=True)
        sys.stdin.read()
    return await write_edges(self, table, *arguments)

async def main():
    store = await open_store(**login)
    for number, part in enumerate(Corpus(tenant).numbered(6, edition=1).parts):
        if number == 3:
            kind.write_edges = stall
        await store.write_document(part)

asyncio.run(main())
"""


@pytest.mark.parametrize("stored", [0, 6], ids=["new", "replacing"])
async def test_a_killed_writer_leaves_whole_documents(login, corpus, stored):
    old, new = corpus.numbered(stored), corpus.numbered(6, edition=1)
    async with open_store(**login) as store:
        await store.write_graph(old)
    pipes = dict.fromkeys(("stdin", "stdout"), asyncio.subprocess.PIPE)
    writer = await asyncio.create_subprocess_exec(
        sys.executable, "-c", WRITER, cwd=Path(__file__).parents[2], **pipes
    )
    try:
        writer.stdin.write(json.dumps([login, corpus.tenant]).encode() + b"\n")
        assert await writer.stdout.readline() == b"mid-write\n"
        if "user" not in login:
            with pytest.raises(StoreError, match="open in another process"):
                await open_store(**login)
    finally:
        writer.kill()
        await writer.wait()
    async with open_store(**login) as store:
        assert_same(await store.read_graph(corpus.tenant), Graph([*new.parts[:3], *old.parts[3:]]))
        await store.write_graph(new)
        assert_same(await store.read_graph(corpus.tenant), new)
        if "user" in login:
            await corpus.delete_from(store)


async def test_a_kill_during_a_checkpoint_loses_nothing(tmp_path, corpus):
    path, graph = tmp_path / "graph.db", corpus.numbered(20)
    async with open_store(path) as store:
        await store.write_graph(graph)
    script = """if True:
        import ladybug, sys
        connection = ladybug.Connection(ladybug.Database(sys.argv[1], buffer_pool_size=256 << 20))
        while True:
            connection.execute("MATCH (e:Entity) SET e.name = e.name; CHECKPOINT")
    """
    with subprocess.Popen([sys.executable, "-c", script, path]) as writer:
        deadline = time.monotonic() + 60
        while not (caught := Path(f"{path}.shadow").exists()) and time.monotonic() < deadline:
            pass
        writer.kill()
    assert caught
    async with open_store(path) as store:
        assert_same(await store.read_graph(corpus.tenant), graph)


async def until_some_are_stored(store, corpus):
    while not await store.stored_entities(corpus.tenant):
        await asyncio.sleep(0)


async def test_a_cancelled_write_leaves_whole_documents_and_no_task(store, corpus):
    graph = corpus.numbered(30)
    writing = asyncio.create_task(store.write_graph(graph))
    await until_some_are_stored(store, corpus)
    writing.cancel()
    with pytest.raises(asyncio.CancelledError):
        await writing
    assert asyncio.all_tasks() == {asyncio.current_task()}
    whole = {part.document.id: part for part in graph.parts}
    assert all(part == whole[part.document.id] for part in (await store.read_graph(corpus.tenant)).parts)
    await store.write_graph(graph)
    assert_same(await store.read_graph(corpus.tenant), graph)


async def test_a_killed_server_keeps_what_it_acknowledged(own_server, neo4j_login, corpus, monkeypatch):
    monkeypatch.setattr(bolt, "RETRY_SECONDS", 0)
    graph = corpus.numbered(60)
    async with open_store(**neo4j_login, batch_size=3) as store:
        writing = asyncio.create_task(store.write_graph(graph))
        await until_some_are_stored(store, corpus)
        acknowledged = await store.stored_entities(corpus.tenant)
        own_server.kill()
        try:
            with pytest.raises(StoreError, match="cannot reach Neo4j"):
                await writing
        finally:
            own_server.restart()
    async with open_store(**neo4j_login) as store:
        assert set(acknowledged) <= set(await store.stored_entities(corpus.tenant))
        assert all(part in graph.parts for part in (await store.read_graph(corpus.tenant)).parts)
        await store.write_graph(graph)
        assert_same(await store.read_graph(corpus.tenant), graph)


@pytest.mark.skipif(sys.platform == "win32", reason="the benchmark forks")
def test_a_sample_of_real_kills_and_full_disks_loses_nothing():
    command = [sys.executable, "-m", "bench", "crashes", "--quick", "--json"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True)
    figures = json.loads(done.stdout.splitlines()[-1])
    assert not figures["failures"] and sum(figures["outcomes"].values()) == 16
