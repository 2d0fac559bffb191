"""Stores that earlier versions wrote, in a file and in Neo4j, and migrations that are stopped."""

import gzip
import json
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import ladybug
import pytest
from more_itertools import map_reduce
from neo4j.exceptions import Neo4jError

import redstring as rs
from redstring.store import bolt, counts, drafts, open_store, schema
from redstring.store.write_log import log_size

from ..conftest import facts
from ..released import make_papers
from ..released.make_library import Vowels, vectors
from ..theory.test_phases import numbered, sensible

RELEASED = Path(__file__).parents[1] / "released"
OLD_INDEXES = [
    *(f"Redstring{label}_id" for label in ("", "Document", "Chunk", "Entity", "TheoryAtom", "Community")),
    *(f"Redstring{label}_document_id" for label in ("Chunk", "Entity", "TheoryAtom")),
    "RedstringDocument_digest",
    "RedstringCommunity_tenant",
]


def properties(row):
    return {name: value for name, value in row.items() if name[0] != "_" and value is not None}


async def load_into_neo4j(path, store):
    """Give Neo4j the rows of an embedded store, with only the labels and indexes that its schema had."""
    with (
        ladybug.Database(path, buffer_pool_size=64 << 20, read_only=True) as db,
        ladybug.Connection(db) as file,
    ):
        [[version]] = file.execute("MATCH (s:Redstring) RETURN s.version").get_all()
        nodes = file.execute("MATCH (n) WHERE label(n) <> 'Redstring' RETURN n").get_all()
        edges = file.execute("MATCH (a)-[r]->(b) RETURN label(a), a.id, r, label(b), b.id").get_all()
    for label, rows in map_reduce(nodes, lambda row: row[0]["_LABEL"]).items():
        cypher = f"UNWIND $rows AS row CREATE (n:{label}:Redstring{label}) SET n = row"
        await store.query(cypher, rows=[properties(node) for (node,) in rows])
    for (a, type, b), rows in map_reduce(edges, lambda row: (row[0], row[2]["_LABEL"], row[3])).items():
        ends = f"MATCH (a:Redstring{a} {{id: row[0]}}) MATCH (b:Redstring{b} {{id: row[1]}})"
        cypher = f"UNWIND $rows AS row {ends} CREATE (a)-[r:{type}]->(b) SET r = row[2]"
        await store.query(cypher, rows=[[source, to, properties(edge)] for _, source, edge, _, to in rows])
    for name, constraint in (await store.query("SHOW INDEXES YIELD name, owningConstraint")).values:
        if version == 1 and name.startswith("Redstring") and name not in OLD_INDEXES:
            await store.query(f"DROP {'CONSTRAINT' if constraint == name else 'INDEX'} {name}")
    await store.query(f"MATCH (s:Redstring) SET s.version = {version}")
    return [node["id"] for (node,) in nodes]


def unpack(name, path):
    path.write_bytes(gzip.decompress((RELEASED / f"{name}.gz").read_bytes()))
    return path


@asynccontextmanager
async def released(name, path, neo4j_login):
    """The arguments that open a copy of a released store: in Neo4j if there is a login, or else at `path`."""
    unpack(name, path)
    if not neo4j_login:
        yield {"target": path}
        return
    async with open_store(**neo4j_login) as store:
        ids = await load_into_neo4j(path, store)
        yield neo4j_login
        ids += list((await store.query("MATCH (d:Document {tenant: 'default'}) RETURN d.id AS id"))["id"])
        ours = "n.id IN $ids OR n.document_id IN $ids OR n.tenant = 'default'"
        await store.query(f"MATCH (n) WHERE {ours} DETACH DELETE n", ids=ids)
        await store.query(f"MATCH (s:Redstring) SET s.version = {schema.VERSION}")
    async with open_store(**neo4j_login):  # puts back the indexes
        pass


@pytest.fixture(params=["embedded", "neo4j"])
async def old(tmp_path, neo4j_if_asked):
    """The arguments that open a store of schema 1."""
    async with released("library", tmp_path / "graph.db", neo4j_if_asked) as login:
        yield login


@pytest.fixture(params=["embedded", "neo4j"])
async def papers(tmp_path, neo4j_if_asked):
    """The arguments that open a store of schema 2."""
    async with released("papers", tmp_path / "graph.db", neo4j_if_asked) as login:
        yield login


@pytest.fixture
def neo4j_if_asked(request):
    if "neo4j" in request.node.callspec.params.values():
        request.getfixturevalue("own_server")
        return request.getfixturevalue("neo4j_login")


async def version(store):
    return (await store.query("MATCH (s:Redstring) RETURN s.version")).iloc[0, 0]


async def assert_whole(store, name="library"):
    expected = json.loads((RELEASED / f"{name}.json").read_text("utf-8"))
    graph = await store.read_graph()
    for atom in expected["atoms"]:
        del atom["supporters"]  # which is not stored, and now counts other documents' statements too
    for table in expected.keys() - {"vectors", "replies"}:
        rows = getattr(graph, table)[list(expected[table][0])]
        assert json.loads(rows.to_json(orient="records")) == expected[table], table
    assert vectors(graph) == expected["vectors"]
    assert len(await store.search("Nora Quill", Vowels())) == 10


async def test_schema_1_is_read_whole_however_it_is_opened(old, caplog):
    for options in ({"read_only": True}, {"create": False}, {}):
        async with open_store(**old, **options) as store:
            await assert_whole(store)
            left_alone = options and "user" in old
            assert await version(store) == (1 if left_alone else schema.VERSION)
    assert not caplog.text


async def test_schema_2_is_read_whole_however_it_is_opened(papers, caplog):
    for options in ({"read_only": True}, {"create": False}, {}):
        async with open_store(**papers, **options) as store:
            await assert_whole(store, "papers")
            assert ("same", "Old Benny", "Ben Pym") in await store.stored_overrides()
            left_alone = options and "user" in papers
            assert await version(store) == (2 if left_alone else schema.VERSION)
    assert not caplog.text


async def test_building_schema_2_again_costs_no_call_and_loses_nothing(papers, server, tmp_path):
    embedder = Vowels()
    async with open_store(**papers) as store:
        before = await store.read_graph()
        documents = [part.document for part in before.parts]
        again = await make_papers.build(documents, store, server, embedder, phases=4)
        await assert_whole(store, "papers")
        assert again.calls.empty and not again.changes

        sources = [make_papers.PAPER, make_papers.write_record(tmp_path)]
        moved = await make_papers.build(sources, store, server, embedder, phases=4)
        assert moved.calls.empty and [change.kind for change in moved.changes] == ["moved"]
        after = await store.read_graph()
    assert facts(after) == facts(before) and len(after.merges) == len(before.merges)
    assert sorted(after.atoms["strength"]) == sorted(before.atoms["strength"])
    assert not server.calls and len(set(embedder.asked)) <= 1  # the question that checks an embedder


async def test_schema_2_pays_only_for_the_comparisons_and_summaries_that_it_lacks(papers, server):
    server.answer = numbered(sensible)
    async with open_store(**papers) as store:
        documents = [part.document for part in (await store.read_graph()).parts]
        first = await make_papers.build(documents, store, server, Vowels())
        second = await make_papers.build(documents, store, server, Vowels())
    assert set(first.calls["kind"]) == {"comparisons", "communities"} and second.calls.empty


async def test_schema_2_can_be_written_anew_without_a_document(papers):
    async with open_store(**papers) as store:
        record, _ = (await store.read_graph()).parts
        await store.remove_document("paper")
    async with open_store(**papers) as store:
        assert (await store.read_graph()).parts == [record]


@pytest.mark.parametrize("tail", [b"", b"\x09\0\0", bytes(4096)], ids=["whole", "torn", "zeros"])
@pytest.mark.parametrize("suffix", ["wal", "wal.checkpoint"])
async def test_a_store_that_an_older_ladybug_left_with_its_log_is_whole(tmp_path, suffix, tail):
    path = unpack("killed", tmp_path / "graph.db")
    log = unpack("killed.wal", tmp_path / f"graph.db.{suffix}")
    log.write_bytes(log.read_bytes() + tail)
    before = path.read_bytes(), log.read_bytes()
    async with open_store(path, read_only=True) as store:
        await assert_whole(store, "papers")
    assert (path.read_bytes(), log.read_bytes()) == before
    for _ in range(2):
        async with open_store(path) as store:
            await assert_whole(store, "papers")
        assert not log.exists()


@pytest.mark.parametrize("name", ["library", "papers"])
async def test_reading_an_old_file_changes_no_byte_of_it(tmp_path, name):
    path = unpack(name, tmp_path / "graph.db")
    before = path.read_bytes()
    async with open_store(path, read_only=True) as store:
        await assert_whole(store, name)
    assert path.read_bytes() == before and not log_size(path)


async def test_schema_1_is_brought_up_to_date_before_it_is_changed(old):
    async with open_store(**old, create=False) as store:
        await store.remove_document("note")
        assert await version(store) == schema.VERSION
        assert [part.document.source for part in (await store.read_graph()).parts] == ["harbour"]


@pytest.mark.parametrize("old", ["neo4j"], indirect=True)
async def test_a_user_who_may_not_write_reads_schema_1(old, monkeypatch):
    """Neo4j Community has no such users, so the refusal is a stand-in."""
    execute = bolt.Neo4jStore._execute

    class Forbidden(Neo4jError):
        code = "Neo.ClientError.Security.Forbidden"
        message = "Write operations are not allowed for user 'reader'"

    async def only_read(self, work, write):
        if write:
            raise Forbidden
        return await execute(self, work, write)

    with monkeypatch.context() as patch:
        patch.setattr(bolt.Neo4jStore, "_execute", only_read)
        async with open_store(**old) as store:
            await assert_whole(store)
            with pytest.raises(rs.StoreError, match="not allowed"):
                await store.remove_document("note")


async def test_a_migration_that_fails_leaves_nothing_and_is_made_at_the_next_opening(old, monkeypatch):
    async def stop(*_):
        raise rs.StoreError("stopped")

    with monkeypatch.context() as patch:
        patch.setattr(counts, "note_phases", stop)
        with pytest.raises(rs.StoreError, match="stopped"):
            await open_store(**old)
    async with open_store(**old) as store:
        await assert_whole(store)
        assert await version(store) == schema.VERSION
        assert "arguments" in (await store.read_graph()).theory.done


@pytest.mark.parametrize("old", ["embedded"], indirect=True)
async def test_a_change_of_shape_goes_on_from_wherever_it_stopped(old, monkeypatch):
    add_tables = drafts.add_tables
    made = set()
    stops = 0

    def one_more(connection):
        def execute(statement):
            result = connection.execute(statement)
            if not statement.startswith("CALL") and "FROM" not in statement and statement not in made:
                made.add(statement)
                raise rs.StoreError("stopped")
            return result

        add_tables(SimpleNamespace(execute=execute))

    monkeypatch.setattr(drafts, "add_tables", one_more)
    while True:
        try:
            store = await open_store(**old)
            break
        except rs.StoreError as error:
            assert str(error) == "stopped"
            stops += 1
    async with store:
        await assert_whole(store)
    assert stops > 1


async def test_a_file_whose_every_node_was_deleted_still_opens(tmp_path, corpus):
    async with open_store(tmp_path / "graph.db") as store:
        await store.query("MATCH (n) DETACH DELETE n")
    async with open_store(tmp_path / "graph.db") as store:
        await store.write_document(corpus.part())
        assert await version(store) == schema.VERSION
