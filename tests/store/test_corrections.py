"""Corrections last in a store until they are withdrawn, and then leave no trace."""

import gzip
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import redstring as rs
from redstring.records import Theory, Triple

from ..test_overrides import MODEL, PAPERS, RULES, TEXTS, extract, facts, types
from .graphs import Letters

ALL = rs.Overrides(
    same=[("Boz", "Cy Roe")],
    rename={"intraocular pressure": "eye pressure"},
    retype={"Porto": "person"},
    drop=["optic nerve", ("Anna Holt", "left", "Porto")],
    add=[("Boz", "took", "timolol"), ("Porto", "lies in", "Portugal")],
)
SHOWN = "MATCH (a:Entity)-[r:RELATES]->(b:Entity) WHERE a.document_id IN $ids"


class Embedder(Letters):
    calls = 0

    async def aget_text_embedding_batch(self, texts, **_):
        self.calls += 1
        return list(map(self.vector, texts))


@pytest.fixture
def tenant(corpus):
    return corpus.tenant


@pytest.fixture
def build(store, corpus):
    async def build(sources="abc", texts=TEXTS, **settings):
        documents = [corpus.document(texts[source], source) for source in sources]
        return await rs.build_graph(documents, store=store, **MODEL | settings)

    return build


async def assert_as_without_a_store(store, tenant):
    stored = await store.read_graph(tenant)
    overrides = rs.Overrides().added(await store.stored_overrides(tenant))
    afresh = await rs.build_graph([part.document for part in stored.parts], overrides=overrides, **MODEL)
    for table in ("entities", "triples", "evidence", "mentions"):
        pd.testing.assert_frame_equal(getattr(stored, table), getattr(afresh, table))


async def test_corrections_show_in_cypher_and_are_withdrawn_without_a_trace(build, store, corpus, tenant):
    await build(embedder=Embedder())
    before = await corpus.dump(store)
    await store.correct(ALL, tenant=tenant)
    await assert_as_without_a_store(store, tenant)
    found = await store.query(f"{SHOWN} RETURN a.name, r.predicate, b.name, r.added", ids=[*corpus.ids])
    assert set(map(tuple, found.values)) == {
        ("timolol", "lowers", "eye pressure", False),
        ("Anna Holt", "lives in", "Porto", False),
        ("Cy Roe", "took", "timolol", True),
        ("Porto", "lies in", "Portugal", True),
    }
    assert set(await store.stored_overrides(tenant)) == set(ALL.listed)
    await store.withdraw(ALL, tenant=tenant)
    after = [
        {name: value for name, value in row.items() if name != "corrected"}
        for row in await corpus.dump(store)
    ]
    assert sorted(after, key=lambda row: repr(sorted(row.items()))) == before
    assert not await store.stored_overrides(tenant)


async def test_corrections_survive_every_rebuild(build, store, tenant):
    embedder = Embedder()
    first = await build(overrides=ALL, embedder=embedder)
    assert not first.changes and embedder.calls == 3
    again = await build()
    assert again.calls.empty and not again.changes and embedder.calls == 3
    edited = {source: f"So. {text}" for source, text in TEXTS.items()}
    for settings in (
        {},
        {"chunk_size": 2000},
        {"model": rs.FunctionModel(extract, "other")},
        {"texts": edited},
    ):
        graph = await build(**settings)
        assert facts(graph) == facts(first) and types(graph) == types(first)
    await assert_as_without_a_store(store, tenant)


async def test_they_reach_new_documents_and_those_that_a_build_does_not_name(build, store, tenant):
    await build("b")
    graph = await build("a", overrides=ALL)
    assert [(change.document, change.kind) for change in graph.changes] == [("b", "updated")]
    await build("c")
    await assert_as_without_a_store(store, tenant)
    assert ("Cy Roe", "took", "timolol") in facts(await store.read_graph(tenant))


async def test_a_moved_file_keeps_its_corrections_and_what_is_under_them(store, corpus, tenant, tmp_path):
    path = tmp_path.resolve() / "a.txt"
    path.write_text(TEXTS["a"])
    settings = {"store": store, "tenant": tenant, **MODEL}
    plain = await rs.build_graph(path, **settings)
    await store.correct(rs.Overrides(drop=["Porto"]), tenant=tenant)
    moved = await rs.build_graph(path.rename(path.with_name("b.txt")), **settings)
    corpus.ids.add(moved.parts[0].document.id)
    assert moved.calls.empty and "Porto" not in set(moved.entities["name"])
    await store.withdraw([("drop", "porto")], tenant=tenant)
    assert facts(await store.read_graph(tenant)) == facts(plain)


@pytest.mark.parametrize(
    "correction",
    [
        {"drop": ["Anna Holt"]},
        {"drop": [("Anna Holt", "studies", "optic nerve")]},
        {"same": [("Anna Holt", "optic nerve")]},
        {"same": [("Anna Holt", "intraocular pressure")]},
    ],
)
async def test_descriptions_and_inferred_facts_come_back(build, store, tenant, correction):
    graph = await build("a")
    [part] = graph.parts
    ids = {entity.name: entity.id for entity in part.joined_entities}
    fact = Triple(ids["Anna Holt"], "studies", ids["optic nerve"], part.chunks[0].id, 0, 4, "High", ((0, 4),))
    theory = Theory(("relations", "descriptions"), [fact], {id: f"Of {name}." for name, id in ids.items()})
    await store.write_theory(replace(graph, theory=theory))
    await store.correct(rs.Overrides(**correction), tenant=tenant)
    again = await build("a", model=rs.FunctionModel(extract, "other"))
    assert fact not in again.theory.inferred or "intraocular" in str(correction)
    assert [change.reason for change in again.changes] == ["the model is another"]
    await store.withdraw(rs.Overrides(**correction), tenant=tenant)
    after = (await store.read_graph(tenant)).theory
    assert (after.inferred, after.descriptions) == (theory.inferred, theory.descriptions)


async def test_communities_go_stale_and_no_longer_show_a_dropped_name(build, store, tenant):
    graph = await build(phases=["communities"])
    assert "Porto" in " ".join(graph.communities["label"])
    await store.correct(rs.Overrides(drop=["Nobody"]), tenant=tenant)
    assert not (await store.read_graph(tenant)).communities["stale"].any()
    await store.correct(rs.Overrides(drop=["Porto"]), tenant=tenant)
    communities = (await store.read_graph(tenant)).communities
    assert communities["stale"].all() and "Porto" not in " ".join(communities["label"])


async def test_a_removed_document_leaves_nothing_in_the_corrections(build, store, corpus, tenant, caplog):
    await build(overrides=ALL)
    await store.remove_document("a", "c", tenant=tenant)
    kept = await store.query("MATCH (o:Overrides {tenant: $tenant}) RETURN o", tenant=tenant)
    everything = repr([await corpus.dump(store), kept.values.tolist()])
    assert not [word for word in ("optic", "intraocular", "Boz", "Cy Roe") if word in everything]
    assert "4 override(s)" in caplog.text
    assert ("Porto", "lies in", "Portugal") in facts(await store.read_graph(tenant))


async def test_a_graph_that_is_written_brings_its_corrections_and_obeys_the_stores(store, corpus, tenant):
    papers = [corpus.document(paper.text, paper.source) for paper in PAPERS]
    corrected = await rs.build_graph(papers, overrides=ALL, **MODEL)
    for graph in (corrected, await rs.build_graph(papers, **MODEL)):
        await store.write_graph(graph)
        assert facts(await store.read_graph(tenant)) == facts(corrected)
    assert set(await store.stored_overrides(tenant)) == set(ALL.listed)


async def test_mistakes_change_nothing(build, store, tenant, caplog):
    await build(overrides=ALL)
    with pytest.raises(rs.InputError, match="has no override drop 'Porto'"):
        await store.withdraw(rs.Overrides(drop=["optic nerve", "Porto"]), tenant=tenant)
    with pytest.raises(rs.StoreError, match="no documents for the tenant"):
        await store.correct(ALL, tenant=f"{tenant}-other")
    assert set(await store.stored_overrides(tenant)) == set(ALL.listed) and not caplog.text
    await store.correct(rs.Overrides(drop=["timolo"]), tenant=tenant)
    assert "the nearest is 'timolol'" in caplog.text


async def test_overrides_on_the_documents_of_schema_2_hold_and_can_be_withdrawn(tmp_path):
    path = tmp_path / "graph.db"
    path.write_bytes(gzip.decompress((Path(__file__).parents[1] / "released" / "papers.gz").read_bytes()))
    async with rs.open_store(path) as store:
        before = await store.read_graph()
        assert ("same", "Old Benny", "Ben Pym") in await store.stored_overrides()
        graph = await rs.build_graph(rs.Document("Di Fay left Oslo."), store=store, **RULES)
        assert not graph.changes and set(before.entities["name"]) <= set(
            (await store.read_graph()).entities["name"]
        )
        await store.withdraw(await store.stored_overrides())
        after = await store.read_graph()
    assert not {"Old Benny", "Ben Pym"} <= set(before.entities["name"])
    assert {"Old Benny", "Ben Pym"} <= set(after.entities["name"])
