"""Stores that the released version wrote, in a file and in Neo4j, and migrations that are stopped."""

import gzip
import json
from pathlib import Path
from types import SimpleNamespace

import ladybug
import pytest
from more_itertools import map_reduce
from neo4j.exceptions import Neo4jError

import redstring as rs
from redstring.store import bolt, counts, drafts, open_store, schema

from ..released.make_library import DOCUMENTS, TABLES, Vowels, vectors

RELEASED = Path(__file__).parents[1] / "released"
EXPECTED = json.loads((RELEASED / "library.json").read_text("utf-8"))
OLD_INDEXES = [
    *(f"Redstring{label}_id" for label in ("", "Document", "Chunk", "Entity", "TheoryAtom", "Community")),
    *(f"Redstring{label}_document_id" for label in ("Chunk", "Entity", "TheoryAtom")),
    "RedstringDocument_digest",
    "RedstringCommunity_tenant",
]


def properties(row):
    return {name: value for name, value in row.items() if name[0] != "_" and value is not None}


async def load_into_neo4j(path, store):
    """Give Neo4j the rows of an embedded store, with only the labels and indexes that schema 1 had."""
    with (
        ladybug.Database(path, buffer_pool_size=64 << 20, read_only=True) as db,
        ladybug.Connection(db) as file,
    ):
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
        if name.startswith("Redstring") and name not in OLD_INDEXES:
            await store.query(f"DROP {'CONSTRAINT' if constraint == name else 'INDEX'} {name}")
    await store.query("MATCH (s:Redstring) SET s.version = 1")


@pytest.fixture(params=["embedded", "neo4j"])
async def old(request, tmp_path, neo4j_if_asked):
    """The arguments that open a store of schema 1."""
    path = tmp_path / "graph.db"
    path.write_bytes(gzip.decompress((RELEASED / "library.gz").read_bytes()))
    if request.param == "embedded":
        yield {"target": path}
        return
    async with open_store(**neo4j_if_asked) as store:
        await load_into_neo4j(path, store)
        yield neo4j_if_asked
        ids = [document.id for document in DOCUMENTS]
        await store.query(
            "MATCH (n) WHERE n.document_id IN $ids OR n.tenant = 'default' DETACH DELETE n", ids=ids
        )
        await store.query(f"MATCH (s:Redstring) SET s.version = {schema.VERSION}")
    async with open_store(**neo4j_if_asked):  # puts back the indexes
        pass


@pytest.fixture
def neo4j_if_asked(request):
    if request.node.callspec.params["old"] == "neo4j":
        request.getfixturevalue("own_server")
        return request.getfixturevalue("neo4j_login")


async def version(store):
    return (await store.query("MATCH (s:Redstring) RETURN s.version")).iloc[0, 0]


async def assert_whole(store):
    graph = await store.read_graph()
    for table in TABLES:
        rows = getattr(graph, table)[list(EXPECTED[table][0])]
        assert json.loads(rows.to_json(orient="records")) == EXPECTED[table], table
    assert vectors(graph) == EXPECTED["vectors"]
    assert len(await store.search("Nora Quill", Vowels())) == 10


async def test_schema_1_is_read_whole_however_it_is_opened(old, caplog):
    for options in ({"read_only": True}, {"create": False}, {}):
        async with open_store(**old, **options) as store:
            await assert_whole(store)
            left_alone = options and "user" in old
            assert await version(store) == (1 if left_alone else schema.VERSION)
    assert not caplog.text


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
