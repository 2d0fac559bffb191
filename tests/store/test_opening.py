"""Opening each kind of store, and what is special to it."""

import asyncio
import socket
import sqlite3

import ladybug
import pytest
from filelock import FileLock

from redstring.errors import InputError, StoreError
from redstring.graph import Graph
from redstring.store import bolt, open_store
from redstring.store.schema import VERSION

from .graphs import Letters, assert_same

NEWER = f"schema version {VERSION + 1}"


def is_held(path):
    try:
        with FileLock(f"{path}.lock", timeout=0):
            return False
    except TimeoutError:
        return True


async def test_opening_a_path_twice_loses_nothing(tmp_path, corpus):
    graph, path = corpus.numbered(3), tmp_path / "new" / "graph.db"
    first = await open_store(path)
    await first.write_document(graph.parts[0])
    (tmp_path / "link.db").symlink_to(path)
    async with open_store(tmp_path / "link.db") as second:
        await second.write_document(graph.parts[1])
    await first.write_document(graph.parts[2])
    await first.close()
    assert not is_held(path)
    async with open_store(path, create=False) as store:
        assert_same(await store.read_graph(corpus.tenant), graph)


async def test_a_cell_that_is_run_again_needs_one_close(tmp_path, corpus):
    for part in corpus.numbered(3).parts:
        store = await open_store(tmp_path / "graph.db")
        await store.write_document(part)
    assert len((await store.read_graph(corpus.tenant)).parts) == 3
    await store.close()
    assert not is_held(tmp_path / "graph.db")


async def test_deleting_an_open_file_starts_afresh(tmp_path, corpus):
    old = await open_store(path := tmp_path / "graph.db")
    await old.write_document(corpus.part(source="old"))
    path.unlink()
    async with open_store(path) as store:
        await store.write_document(part := corpus.part())
    async with open_store(path) as store:
        assert_same(await store.read_graph(corpus.tenant), Graph([part]))


def test_a_store_outlives_its_event_loop(tmp_path, corpus):
    store = asyncio.run(open_store(tmp_path / "graph.db").__aenter__())
    asyncio.run(store.write_document(corpus.part()))
    assert len(asyncio.run(store.stored_entities(corpus.tenant))) == 3
    asyncio.run(store.close())


async def test_a_missing_store_is_not_created_when_only_reading(tmp_path):
    with pytest.raises(StoreError, match="no store at"):
        await open_store(tmp_path / "folder" / "graph.db", create=False)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["text", "sqlite", "ladybug", "newer", "truncated"])
async def test_another_file_is_refused_untouched(tmp_path, kind):
    path = tmp_path / "graph.db"
    if kind == "text":
        path.write_text("my notes")
    elif kind == "sqlite":
        sqlite3.connect(path).execute("CREATE TABLE notes (text)").connection.close()
    elif kind == "ladybug":
        with ladybug.Database(path, buffer_pool_size=64 << 20) as db, ladybug.Connection(db) as connection:
            connection.execute("CREATE NODE TABLE Entity(id STRING PRIMARY KEY)")
    else:
        async with open_store(path) as store:
            await store.query(f"MATCH (s:Redstring) SET s.version = {VERSION + 1}")
        if kind == "truncated":
            path.write_bytes(path.read_bytes()[:5000])
    before = path.read_bytes()
    message = {"newer": NEWER, "truncated": "cannot open"}.get(kind, "not a redstring store")
    with pytest.raises(StoreError, match=message):
        await open_store(path)
    assert path.read_bytes() == before
    assert not is_held(path)


@pytest.mark.parametrize(
    "arguments",
    [
        {"target": ""},
        {"target": None},
        {"target": "http://localhost:7474"},
        {"target": "localhost:7687"},
        {"target": "bolt://neo4j:secret@localhost"},
        {"password": "secret"},
        {"batch_size": 0},
    ],
)
def test_bad_arguments_are_refused_before_opening(arguments):
    with pytest.raises(InputError) as caught:
        open_store(**arguments)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("listening", [False, True], ids=["down", "silent"])
async def test_no_server_is_one_line(listening, monkeypatch):
    monkeypatch.setattr(bolt, "CONNECT_SECONDS", 0.1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listening:
            ours.listen()
        with pytest.raises(StoreError, match=r"^cannot reach Neo4j at bolt://127.0.0.1:\d+: check"):
            await open_store(f"bolt://127.0.0.1:{ours.getsockname()[1]}")


async def test_a_wrong_login_or_database_is_named_without_the_password(neo4j_login):
    for password in ("not-the-secret", ""):
        with pytest.raises(StoreError, match="NEO4J_PASSWORD") as caught:
            await open_store(**neo4j_login | {"password": password})
        assert "secret" not in str(caught.value)
    with pytest.raises(StoreError, match="no-such-database"):
        await open_store(**neo4j_login, database="no-such-database")


async def test_the_login_can_come_from_variables(neo4j_login, monkeypatch):
    monkeypatch.setenv("NEO4J_USERNAME", neo4j_login["user"])
    monkeypatch.setenv("NEO4J_PASSWORD", neo4j_login["password"])
    monkeypatch.setenv("NEO4J_DATABASE", "no-such-database")
    async with open_store(neo4j_login["target"].replace("bolt", "neo4j", 1), database="neo4j") as store:
        assert (await store.query("CALL db.info() YIELD name")).values[0, 0] == "neo4j"
        assert neo4j_login["password"] not in repr(store)
    with pytest.raises(StoreError, match="no-such-database"):
        await open_store(neo4j_login["target"])


async def test_tls_needs_a_trusted_certificate(own_server, certificate, neo4j_login, corpus, monkeypatch):
    if not certificate:
        pytest.skip("openssl is needed to make a certificate")
    login = neo4j_login | {"target": own_server.uri.replace("bolt", "neo4j+s")}
    with pytest.raises(StoreError, match="certificate"):
        await open_store(**login)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    async with open_store(**login) as store:
        await store.write_graph(graph := corpus.linked())
        assert_same(await store.read_graph(corpus.tenant), graph)


async def test_a_newer_schema_on_neo4j_is_refused(own_server, neo4j, neo4j_login):
    await neo4j.query(f"MATCH (s:Redstring) SET s.version = {VERSION + 1}")
    try:
        with pytest.raises(StoreError, match=NEWER):
            await open_store(**neo4j_login)
    finally:
        await neo4j.query(f"MATCH (s:Redstring) SET s.version = {VERSION}")


async def test_schema_1_on_neo4j_is_read_and_brought_up_to_date(own_server, neo4j, neo4j_login, corpus):
    await neo4j.write_graph(graph := corpus.linked())
    await neo4j.query("MATCH ({tenant: $tenant})-[r:RELATES]->() REMOVE r.guessed", tenant=corpus.tenant)
    await neo4j.query("MATCH (s:Redstring) SET s.version = 1")
    async with open_store(**neo4j_login) as store:
        assert_same(await store.read_graph(corpus.tenant), graph)
        assert (await store.query("MATCH (s:Redstring) RETURN s.version")).values.tolist() == [[VERSION]]


async def test_the_users_own_nodes_are_left_alone(neo4j, corpus):
    """They have our labels, our ids and our properties, twice over."""
    part = corpus.part()
    holt = part.document.entity("Holt", "thing").id
    names = {"mine": corpus.tenant, "document": part.document.id, "holt": holt, "chunk": part.chunks[0].id}
    theirs = (
        "MATCH (n {mine: $mine}) OPTIONAL MATCH (n)-[r]->() RETURN n, r ORDER BY elementId(n), elementId(r)"
    )
    await neo4j.query(
        """UNWIND [1, 2] AS copy
        CREATE (:Document {mine: $mine, id: $document, tenant: $mine})-[:CONTAINS]->
            (:Chunk {mine: $mine, id: $chunk, document_id: $document})-[:MENTIONS]->
            (e:Entity {mine: $mine, id: $holt, document_id: $document})-[:SAME_AS]->(e)""",
        **names,
    )
    try:
        before = await neo4j.query(theirs, **names)
        await neo4j.write_document(part)
        await neo4j.query(
            "MATCH (e:RedstringEntity {id: $holt}) CREATE (e)-[:RELATES]->(:Entity {note: $mine})", **names
        )
        await neo4j.write_document(part)
        await neo4j.replace_links(corpus.tenant, [])
        assert len(await neo4j.query("MATCH (:Entity)-[r]->(:Entity {note: $mine}) RETURN r", **names)) == 1
        assert_same(await neo4j.read_graph(corpus.tenant), Graph([part]))
        await neo4j.remove_document("letter", tenant=corpus.tenant)
        assert (await neo4j.query(theirs, **names)).equals(before)
    finally:
        await neo4j.query("MATCH (n) WHERE $mine IN [n.mine, n.note] DETACH DELETE n", **names)


async def test_a_copy_to_neo4j_has_the_same_nodes_edges_and_vectors(tmp_path, neo4j, corpus):
    graph = corpus.linked()
    async with open_store(tmp_path / "graph.db") as embedded:
        await embedded.write_graph(Graph([Letters().embed(part) for part in graph.parts], graph.links))
        await neo4j.write_graph(await embedded.read_graph(corpus.tenant))
        copied = await corpus.dump(neo4j)
        assert copied == await corpus.dump(embedded)
    assert all("embedding" in item for item in copied if item["_label"] in ("Chunk", "Entity"))
