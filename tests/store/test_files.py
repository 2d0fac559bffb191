"""The embedded store as a file: copied while open, written anew after a removal, and short of room."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import redstring as rs
from redstring.errors import StoreError
from redstring.store import drafts, embedded, engine, open_store
from redstring.store.embedded_file import EmbeddedFile
from redstring.store.write_log import log_size

from ..conftest import same_graph
from .graphs import AWKWARD, Letters, assert_same

SECRET = "Zanzibar Quillfeather hid Xylophones."
posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store" / "graph.db"


async def copied(path, tenant="default"):
    copy = shutil.copy(path, path.parent.parent / "copy.db")
    async with open_store(copy, read_only=True) as store:
        return await store.read_graph(tenant)


def readable(path, text):
    return any(text.encode() in file.read_bytes() for file in path.parent.rglob("*") if file.is_file())


@pytest.mark.parametrize("settings", [{}, {"phases": 6}, {"consolidate": False}], ids=str)
async def test_the_file_is_whole_as_soon_as_a_build_returns(path, monkeypatch, settings):
    monkeypatch.setattr(embedded, "IDLE_SECONDS", 600)
    if "consolidate" not in settings:  # as at the end of a long build
        monkeypatch.setattr(embedded, "SPARE_CHECKPOINTS", 0)
    documents = [rs.Document(f"Nora Quill lives in {place}.", place) for place in ("Dunmere", "Porto")]
    async with open_store(path) as store:
        built = await rs.build_graph(documents, model=rs.RuleModel(), store=store, progress=False, **settings)
        assert not log_size(path)
        assert same_graph(await copied(path), built)


async def test_the_file_is_whole_as_soon_as_a_document_is_written(path, corpus, monkeypatch):
    monkeypatch.setattr(embedded, "IDLE_SECONDS", 600)
    graph = corpus.numbered(3)
    async with open_store(path) as store:
        for part in graph.parts:
            await store.write_document(part)
        assert_same(await copied(path, corpus.tenant), graph)


async def test_small_writes_share_one_checkpoint_once_the_store_is_idle(path, corpus, monkeypatch):
    made = []
    checkpoint = EmbeddedFile.checkpoint
    monkeypatch.setattr(embedded, "IDLE_SECONDS", 600)
    async with open_store(path) as store:
        monkeypatch.setattr(EmbeddedFile, "checkpoint", lambda file: made.append(checkpoint(file)))
        for entity in corpus.part().entities:
            await store.upsert_entity(entity)
        assert not made
        monkeypatch.setattr(embedded, "IDLE_SECONDS", 0)
        await store.query("CREATE (:Entity {id: 'mine'})")
        async with asyncio.timeout(60):
            while not made:
                await asyncio.sleep(0.01)
        async with open_store(shutil.copy(path, path.with_name("copy.db"))) as copy:
            assert len(await copy.query("MATCH (e:Entity) RETURN e.id")) == len(corpus.part().entities) + 1


async def test_a_transaction_does_not_hold_memory_for_each_of_its_batches(path, corpus, monkeypatch):
    monkeypatch.setattr(engine, "BUFFER_POOL", 128 << 20)
    part = corpus.part(" ".join(f"Ann{n} met Bob{n}." for n in range(150)))
    async with open_store(path, batch_size=2) as store:
        await store.write_document(part)
        assert len(await store.stored_entities(corpus.tenant)) == 300


USERS = [
    "CREATE NODE TABLE `My note`(id SERIAL PRIMARY KEY, text STRING DEFAULT 'a;b', tags MAP(STRING, INT64), "
    "price DECIMAL(10, 2), day DATE, parts STRUCT(a INT64, b STRING[]))",
    "CREATE REL TABLE ABOUT(FROM `My note` TO Entity, FROM `My note` TO `My note`, weight DOUBLE, MANY_ONE)",
    "COMMENT ON TABLE ABOUT IS 'Holt\\'s'",
    "CREATE MACRO twice(x) AS x * 2",
    "ALTER TABLE Entity ADD checked BOOL DEFAULT true",
    "UNWIND [1, 2, 3] AS n CREATE (:`My note` {tags: map(['n'], [n]), price: 1.25, day: date('2020-02-29'), "
    "parts: {a: n, b: ['x,y', '']}})",
    "MATCH (n:`My note` {id: 0}) DELETE n",
    "MATCH (n:`My note` {id: 2}), (e:Entity {name: 'Lisbon'}) CREATE (n)-[:ABOUT {weight: 0.5}]->(e)",
    "MATCH (n:`My note` {id: 1}) CREATE (n)-[:ABOUT]->(n)",
]
THEIRS = [
    "MATCH (n:`My note`) RETURN n ORDER BY n.id",
    "MATCH (a)-[r:ABOUT]->(b) RETURN a.id, twice(r.weight), b.name, b.checked ORDER BY a.id",
    "CALL show_tables() WHERE comment <> '' RETURN name, comment",
]


async def test_a_removed_text_leaves_the_files_and_all_else_stays(path, corpus):
    graph = corpus.linked()
    graph = rs.Graph([Letters().embed(part) for part in graph.parts], graph.links)
    async with open_store(path) as store, open_store(path) as other:
        path.chmod(0o600)
        await store.write_graph(graph)
        await store.write_document(corpus.part(f"{SECRET} An earlier Draft.", "secret"))
        await store.write_document(corpus.part(SECRET, "secret"))
        for cypher in USERS:
            await store.query(cypher)
        await store.query("UNWIND $texts AS text CREATE (:`My note` {text: text})", texts=["", *AWKWARD])
        before = [await store.query(cypher) for cypher in THEIRS]
        assert readable(path, SECRET) and all(map(len, before))

        await store.remove_document("secret", tenant=corpus.tenant)

        assert not [word for word in (*SECRET.split()[:2], "Xylophones", "Draft") if readable(path, word)]
        assert [
            (await other.query(cypher)).equals(rows) for cypher, rows in zip(THEIRS, before, strict=True)
        ] == [True] * 3
        assert_same(await other.read_graph(corpus.tenant), graph)
        assert (await other.query("CREATE (n:`My note`) RETURN n.id")).iloc[0, 0] == 4 + len(AWKWARD)
        async with open_store(path) as third:
            assert len(await third.query(THEIRS[0])) == len(before[0]) + 1
    assert os.listdir(path.parent) in (
        ["graph.db"],
        ["graph.db", "graph.db.lock"],
        ["graph.db.lock", "graph.db"],
    )
    assert sys.platform == "win32" or path.stat().st_mode & 0o777 == 0o600


async def test_an_erasure_that_fails_is_said_and_made_at_the_next_opening(path, corpus, monkeypatch):
    def full(*arguments):
        raise OSError(28, "No space left on device")

    kept = corpus.part()
    async with open_store(path) as store:
        await store.write_graph(rs.Graph([kept, corpus.part(SECRET, "secret")]))
        with pytest.raises(StoreError, match="no document"):
            await store.remove_document("another", tenant=corpus.tenant)
        assert not Path(f"{path}.forget").exists()
        with (
            monkeypatch.context() as patch,
            pytest.raises(StoreError, match=r"still in the file.*disk is full"),
        ):
            patch.setattr(drafts, "_copy_rows", full)
            await store.remove_document("secret", tenant=corpus.tenant)
        assert_same(await store.read_graph(corpus.tenant), rs.Graph([kept]))
    assert readable(path, SECRET)
    async with open_store(path) as store:
        assert not readable(path, SECRET)
        assert_same(await store.read_graph(corpus.tenant), rs.Graph([kept]))


# The log may grow by one byte, then by one more page, and so on, until the write fits.
SHORT_OF_ROOM = """
import asyncio, resource, sys
import redstring as rs
from redstring.store import embedded
from redstring.store.write_log import log_size

embedded.IDLE_SECONDS = 600
document = rs.Document("Any text.")
entities = [document.entity(f"Name {n}", "thing") for n in range(100)]

async def main():
    async with rs.open_store(sys.argv[1]) as store:
        await store.upsert_entity(entities[0])
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        for limit in range(log_size(sys.argv[1]) + 1, 10**6, 4096):
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limits[1]))
            try:
                await store.upsert_entities(entities)
                return
            except rs.StoreError as error:
                assert "the disk is full" in str(error), error
            finally:
                print(len(await store.query("MATCH (e:Entity) RETURN e.id")))

asyncio.run(main())
"""


@posix
async def test_a_commit_that_runs_out_of_room_at_any_page_is_an_error_and_can_be_made_again(path):
    done = subprocess.run([sys.executable, "-c", SHORT_OF_ROOM, path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    *failed, last = done.stdout.split()
    assert len(failed) > 2 and set(failed) == {"1"} and last == "100"
    assert "whole only with the files beside it" in done.stderr  # closing had no room for its checkpoint
    async with open_store(path) as store:
        assert len(await store.query("MATCH (e:Entity) RETURN e.id")) == 100


@posix
def test_a_build_under_ulimit_ends_with_one_line_and_works_without_it(tmp_path):
    (tmp_path / "a.txt").write_text("Nora Quill lives in Dunmere.")
    build = [sys.executable, "-B", "-m", "redstring", "build", tmp_path / "a.txt", "--model", "rules"]
    build += ["--store", tmp_path / "graph.db"]
    limited = subprocess.run(
        ["sh", "-c", 'ulimit -f 100; exec "$@"', "sh", *build], capture_output=True, text=True
    )
    assert limited.returncode == 1 and limited.stderr.count("\n") == 1 and "disk is full" in limited.stderr
    assert subprocess.run(build, capture_output=True).returncode == 0


async def test_rows_that_a_user_copies_in_are_in_the_file_when_the_query_returns(path, monkeypatch):
    monkeypatch.setattr(embedded, "IDLE_SECONDS", 600)
    async with open_store(path) as store:
        await store.query("COPY Entity(id) FROM (UNWIND ['a', 'b'] AS id RETURN id)")
        async with open_store(shutil.copy(path, path.with_name("copy.db"))) as copy:
            assert len(await copy.query("MATCH (e:Entity) RETURN e.id")) == 2


async def test_an_error_that_is_kept_does_not_hold_the_file(path):
    async with open_store(path) as store:
        with pytest.raises(StoreError, match="duplicated primary key") as kept:
            await store.query("CREATE (:Entity {id: 'a'}); CREATE (:Entity {id: 'a'})")
    async with open_store(path) as store:
        assert kept.value and len(await store.query("MATCH (e:Entity) RETURN e.id")) == 1
