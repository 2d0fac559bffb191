"""Stores that only read, and queries that are stopped or whose connection was closed."""

import asyncio
import gzip
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from redstring.cli import main
from redstring.errors import StoreError
from redstring.graph import Graph
from redstring.store import embedded, open_store

from .graphs import assert_same

MINE = "MATCH (d:Document {tenant: $tenant})"
WRITES = [
    f"{MINE} DETACH DELETE d",
    f"{MINE} SET d.text = '' RETURN d.id",
    f"/* RETURN */ {MINE} sEt d.text = '';",
    f"PROFILE {MINE} SET d.text = ''",
]
EMBEDDED_WRITES = [
    "RETURN 1; MATCH (e:Entity) DETACH DELETE e",
    "COMMIT; MATCH (e:Entity) DETACH DELETE e",
    "COPY (MATCH (e:Entity) RETURN e.name) TO 'out.csv'",
    "PROFILE COPY (RETURN 1) TO 'out.csv'",
    "RETURN 1; COPY (RETURN 1) TO 'out.csv'",
    "EXPORT DATABASE 'out'",
    "ATTACH 'out.db' AS other (dbtype lbug)",
    "DROP TABLE NEXT",
    "CHECKPOINT",
    "CALL auto_checkpoint=true",
]
NEO4J_WRITES = [
    "CREATE INDEX mine FOR (n:Mine) ON (n.x)",
    "CALL { CREATE (:Mine) } IN TRANSACTIONS",
    "CALL db.createLabel('Mine')",
    "CREATE USER mine SET PASSWORD 'a password'",
]
READS = [
    f"{MINE} WHERE d.text <> 'DELETE d; COPY' RETURN d.id AS created; // SET",
    f"{MINE} RETURN d.id AS id UNION {MINE} RETURN d.id AS id",
    f"{MINE} RETURN d",
]


def files(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.suffix != ".lock"}


async def test_the_database_refuses_every_write(store, login, corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    await store.write_document(part := corpus.part())
    async with open_store(**login, read_only=True) as reader:
        for cypher in WRITES + (NEO4J_WRITES if "user" in login else EMBEDDED_WRITES):
            parameters = {"tenant": corpus.tenant} if "$" in cypher else {}
            with pytest.raises(StoreError, match="read_only=True"):
                await reader.query(cypher, **parameters)
        with pytest.raises(StoreError, match="read_only=True"):
            await reader.write_document(part)
        with pytest.raises(StoreError, match="read_only=True"):
            await reader.remove_document("letter", tenant=corpus.tenant)
        for cypher in READS:
            assert len(await reader.query(cypher, tenant=corpus.tenant)) == 1
        with pytest.raises(StoreError, match="MATC"):
            await reader.query("MATC (n) RETURN n")
        assert_same(await reader.read_graph(corpus.tenant), Graph([part]))
    assert not list(tmp_path.glob("out*"))


async def test_the_command_writes_only_when_told_to(store, login, corpus):
    await store.write_document(corpus.part())
    environment = {"NEO4J_USERNAME": login.get("user"), "NEO4J_PASSWORD": login.get("password")}

    async def query(ending, *options):
        cypher = f"MATCH (d:Document {{tenant: '{corpus.tenant}'}}) {ending}"
        line = ["query", cypher, "--store", login["target"], *options]
        return await asyncio.to_thread(CliRunner().invoke, main, line, env=environment)

    refused = await query("SET d.model = 'mine'")
    assert refused.exit_code == 1 and "add --write" in refused.stderr
    assert (await query("RETURN d.model AS model")).stdout.split() == ["model", "rules"]
    assert (await query("SET d.model = 'mine'", "--write")).exit_code == 0
    assert (await query("RETURN d.model AS model")).stdout.split() == ["model", "mine"]


async def test_a_reader_changes_no_byte_and_a_writer_can_join_it(tmp_path, corpus):
    path = tmp_path / "graph.db"
    with pytest.raises(StoreError, match="no store at"):
        await open_store(path, read_only=True)
    path.write_bytes(gzip.decompress((Path(__file__).parents[1] / "released" / "graph.gz").read_bytes()))
    before = files(tmp_path)
    async with open_store(path, read_only=True) as reader:
        assert len((await reader.read_graph()).parts) == 1 and files(tmp_path) == before
        async with open_store(path) as writer:
            await writer.write_document(part := corpus.part())
        assert_same(await reader.read_graph(corpus.tenant), Graph([part]))


# Root may write anywhere, so root first becomes nobody, once all that it needs is imported.
IN_A_READ_ONLY_FOLDER = """
import asyncio, os, sys
import redstring as rs

async def read(path):
    async with rs.open_store(path) as store:
        await store.query("RETURN 1")
        return len((await store.read_graph()).parts)

async def main(spare, *paths):
    await read(spare)
    if os.getuid() == 0:
        os.setuid(65534)
    for path in paths:
        print(await read(path))
        async with rs.open_store(path) as store:
            try:
                await store.query("MATCH (d:Document) DETACH DELETE d")
            except rs.StoreError as error:
                print(error)

asyncio.run(main(*sys.argv[1:]))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="chmod does not protect a folder there")
async def test_a_store_in_a_read_only_folder_is_read(tmp_path, corpus, monkeypatch):
    monkeypatch.setattr(embedded, "IDLE_SECONDS", 600)
    monkeypatch.setattr(embedded, "SPARE_CHECKPOINTS", 0)
    corpus.tenant = "default"
    released = gzip.decompress((Path(__file__).parents[1] / "released" / "graph.gz").read_bytes())
    with tempfile.TemporaryDirectory() as name:  # unlike tmp_path, another user can reach it
        folder = Path(name)
        for old in (tmp_path / "old.db", folder / "old.db"):
            old.write_bytes(released)
        async with open_store(folder / "whole.db") as store:
            await store.write_graph(corpus.numbered(2))
            for suffix in ("db", "db.wal"):
                shutil.copy(folder / f"whole.{suffix}", folder / f"killed.{suffix}")
        before = files(folder)
        os.chmod(folder, 0o555)
        paths = [tmp_path / "old.db", *(folder / f"{name}.db" for name in ("old", "whole", "killed"))]
        done = subprocess.run(
            [sys.executable, "-c", IN_A_READ_ONLY_FOLDER, *paths], capture_output=True, text=True
        )
        assert done.stdout.splitlines()[::2] == ["1", "2", "2"], done.stderr
        assert done.stdout.count("its folder is read-only") == 3 and files(folder) == before


ENDLESS = (
    "UNWIND range(1, 9000) AS a UNWIND range(1, 9000) AS b UNWIND range(1, 9000) AS c RETURN sum(a * b % c)"
)
RUNNING = "SHOW TRANSACTIONS YIELD currentQuery WHERE currentQuery STARTS WITH 'UNWIND range(1, 9000)'"


@pytest.mark.parametrize("read_only", [False, True])
async def test_a_cancelled_query_stops(store, login, read_only):
    async with open_store(**login, read_only=read_only) as asked, asyncio.timeout(60):
        query = asyncio.create_task(asked.query(ENDLESS))
        await asyncio.sleep(0.2)
        while "user" in login and (await store.query(RUNNING)).empty:
            await asyncio.sleep(0.05)
        query.cancel()
        with pytest.raises(asyncio.CancelledError):
            await query
        assert (await asked.query("RETURN 1")).iloc[0, 0] == 1
        while "user" in login and len(await store.query(RUNNING)):
            await asyncio.sleep(0.05)


async def test_connections_that_neo4j_has_closed_are_replaced(own_server, neo4j_login, corpus):
    opened = []

    async def pipe(reader, writer):
        opened.append(writer)
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def relay(reader, writer):
        far_reader, far_writer = await asyncio.open_connection(
            "127.0.0.1", int(own_server.uri.rpartition(":")[2])
        )
        await asyncio.gather(pipe(reader, far_writer), pipe(far_reader, writer), return_exceptions=True)

    async def hang_up(store):
        await asyncio.gather(*(store.query("RETURN 1") for _ in range(4)))  # several connections in its pool
        for writer in opened:
            writer.close()

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        address = f"bolt://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        async with open_store(**neo4j_login | {"target": address}) as store:
            await hang_up(store)
            await store.write_document(corpus.part())
            await hang_up(store)
            cypher = f"{MINE} SET d.model = d.model + '!' RETURN d.model"
            assert (await store.query(cypher, tenant=corpus.tenant)).iloc[0, 0] == "rules!"
            await corpus.delete_from(store)
