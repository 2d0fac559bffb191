"""The embedded store's log, cut short as a kill leaves it, and damaged as a bad disk does."""

import shutil
from itertools import pairwise
from pathlib import Path

import pytest

import redstring as rs
from redstring.errors import StoreError
from redstring.records import Document
from redstring.store import embedded, open_store
from redstring.store.embedded_file import EmbeddedFile
from redstring.store.write_log import COMMIT, record_ends

from ..released.make_library import DOCUMENTS, SETTINGS, Vowels

DOCUMENT = Document("Any text.", "note")
# The long name makes a record that spans several of the pages in which Ladybug writes.
ENTITIES = [DOCUMENT.entity(name, "thing") for name in ("Holt", "Porto " * 1500, "Lisbon")]


@pytest.fixture
async def crashed(tmp_path, monkeypatch):
    """A log of three commits, and a function that makes a store's files with such a log."""
    monkeypatch.setattr(embedded, "IDLE_SECONDS", 600)
    async with open_store(tmp_path / "graph.db") as store:
        for entity in ENTITIES:
            await store.upsert_entity(entity)
        shutil.copy(tmp_path / "graph.db", tmp_path / "before.db")
        log = (tmp_path / "graph.db.wal").read_bytes()

    def with_log(data, suffix="wal"):
        path = tmp_path / "crashed" / "graph.db"
        shutil.rmtree(path.parent, ignore_errors=True)
        path.parent.mkdir()
        shutil.copy(tmp_path / "before.db", path)
        Path(f"{path}.{suffix}").write_bytes(data)
        return path

    return log, with_log


async def ids(path, **options):
    async with open_store(path, **options) as store:
        return set((await store.query("MATCH (e:Entity) RETURN e.id AS id"))["id"])


async def test_a_log_cut_anywhere_gives_the_commits_before_the_cut(crashed):
    log, with_log = crashed
    ends = [0, *record_ends(log)]
    assert ends[-1] == len(log) and log.count(COMMIT) == len(ENTITIES)
    cuts = {cut for start, end in pairwise(ends) for cut in (start + 3, (start + end) // 2, end - 1, end)}
    for cut in sorted(cuts | {0, 4096, 8192}):
        kept = ENTITIES[: log[:cut].count(COMMIT)]
        assert await ids(with_log(log[:cut]), read_only=True) == {entity.id for entity in kept}, cut


@pytest.mark.parametrize("suffix", ["wal", "wal.checkpoint"])
@pytest.mark.parametrize("tail", [b"\x09\0\0", bytes(4096)], ids=["torn", "zeros"])
async def test_a_mended_store_takes_more(crashed, suffix, tail):
    log, with_log = crashed
    path = with_log(log + tail, suffix)
    more = DOCUMENT.entity("Faro", "thing")
    async with open_store(path) as store:
        await store.upsert_entity(more)
    assert await ids(path) == {entity.id for entity in (*ENTITIES, more)}


async def test_damage_to_any_record_is_said_and_the_files_are_kept(crashed):
    log, with_log = crashed
    ends = [0, *record_ends(log)]
    places = {at for start, end in pairwise(ends) for at in (start, start + 2, start + 8, end - 1)}
    for at in sorted(places):
        damaged = log[:at] + bytes([log[at] ^ 0x40]) + log[at + 1 :]
        path = with_log(damaged)
        with pytest.raises(StoreError, match=r"graph\.db\.wal, which holds .* is damaged"):
            await open_store(path)
        assert Path(f"{path}.wal").read_bytes() == damaged, at
    Path(f"{path}.wal").rename(path.with_name("kept"))  # as the message says
    assert await ids(path) == set()


async def test_the_log_alone_gives_back_builds_edits_and_refused_writes(tmp_path, monkeypatch):
    async def everything(store):
        nodes = await store.query("MATCH (n) RETURN n")
        edges = await store.query("MATCH (a)-[r]->(b) RETURN a.id, r, b.id")
        return sorted(map(repr, nodes.values.tolist() + edges.values.tolist()))

    monkeypatch.setattr(EmbeddedFile, "checkpoint", lambda file: None)
    edited = rs.Document(f"Ida Voss left Porto. {DOCUMENTS[0].text[:300]}", DOCUMENTS[0].source)
    async with open_store(tmp_path / "graph.db") as store:
        for number, documents in enumerate([DOCUMENTS, edited, DOCUMENTS]):
            settings = {"model": rs.RuleModel(), "embedder": Vowels(), "phases": 6, **SETTINGS}
            await rs.build_graph(documents, store=store, **settings)
            with pytest.raises(StoreError, match="duplicated primary key"):
                await store.query(
                    "CREATE (:Entity {id: 'a'})-[:RELATES]->(:Entity {id: 'b'}), (:Entity {id: 'a'})"
                )
            for suffix in ("db", "db.wal"):
                shutil.copy(tmp_path / f"graph.{suffix}", tmp_path / f"killed{number}.{suffix}")
            async with open_store(tmp_path / f"killed{number}.db") as killed:
                assert await everything(killed) == await everything(store)
