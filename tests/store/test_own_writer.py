"""Writers that users make: from GraphWriter alone, or by subclassing one of our stores."""

import asyncio
from collections import defaultdict
from dataclasses import replace

import pytest

import redstring as rs
from redstring.errors import InputError
from redstring.graph import Graph
from redstring.records import Relation
from redstring.store import GraphWriter

from .graphs import assert_same


class Six(GraphWriter):
    """Only the six plural methods. It refuses an edge whose end it has not seen."""

    def __init__(self):
        self.nodes = {}
        self.edges = {}
        self.sizes = []

    async def upsert_chunks(self, records):
        self.sizes.append(len(records))
        self.nodes.update({record.id: record for record in records})

    async def upsert_triples(self, records):
        self.sizes.append(len(records))
        for edge in records:
            assert {edge.source, edge.target} <= set(self.nodes)
            self.edges[edge.key, edge.start] = edge

    upsert_entities = upsert_argument_components = upsert_communities = upsert_chunks
    upsert_relations = upsert_triples

    def types(self):
        return {getattr(edge, "type", "RELATES") for edge in self.edges.values()}


async def test_six_methods_get_a_whole_graph_in_batches(corpus):
    graph = corpus.linked()
    writer = Six()
    writer.batch_size = 4
    await writer.write_graph(graph)
    assert set(writer.nodes) == {n.id for part in graph.parts for n in (*part.chunks, *part.joined_entities)}
    assert writer.types() == {"NEXT", "MENTIONS", "RELATES", "SAME_AS"}
    facts = {t for part in graph.parts for t in part.joined_triples}
    assert {edge for edge in writer.edges.values() if not isinstance(edge, Relation)} == facts
    assert max(writer.sizes) == 4


async def test_a_writer_may_take_documents_and_gets_them_first(corpus):
    class Seven(Six):
        async def upsert_documents(self, documents):
            heard.append(([d.source for d in documents], len(self.nodes)))
            await self.upsert_chunks(documents)

    heard = []
    writer = Seven()
    await writer.write_graph(Graph([part := corpus.part()]))
    assert heard == [(["letter"], 0)]
    assert writer.nodes[part.document.id] == part.document
    assert "CONTAINS" in writer.types()


async def test_a_build_takes_a_writer_with_six_methods():
    writer = Six()
    graph = await rs.build_graph(rs.sample.document(), model=rs.RuleModel(), store=writer, phases=6)
    theory = graph.theory
    assert theory.atoms and theory.communities
    assert {n.id for n in (*graph.joined_entities, *theory.atoms, *theory.communities)} <= set(writer.nodes)
    assert {"RELATES", "MENTIONS", "IN_COMMUNITY"} <= writer.types()


async def test_a_bad_batch_size_is_refused(corpus):
    writer = Six()
    writer.batch_size = 0
    with pytest.raises(InputError, match="batch_size"):
        await writer.write_graph(corpus.linked())


def subclass(store, **methods):
    store.__class__ = type("Mine", (type(store),), methods)


async def test_a_subclass_of_a_store_sees_every_record_once(store, corpus):
    base = type(store)
    seen = defaultdict(list)

    def spy(name):
        async def method(self, records):
            await self.query("RETURN 1")  # it may await anything, even the store
            seen[name] += records
            await getattr(base, f"upsert_{name}")(self, records)

        return method

    names = ("documents", "chunks", "entities", "triples", "relations")
    subclass(store, **{f"upsert_{name}": spy(name) for name in names})
    await store.write_graph(graph := corpus.linked())
    assert sum(map(len, seen.values())) == len(await corpus.dump(store))
    assert set(seen) == set(names)
    assert_same(await store.read_graph(corpus.tenant), graph)


async def test_what_a_subclass_changes_or_adds_is_stored(store, corpus):
    base = type(store)
    old = corpus.part("Ann met Bob.", "old")
    await store.write_document(old)

    async def upsert_entities(self, entities):
        await base.upsert_entities(self, [replace(e, name=e.name.upper()) for e in entities])
        await base.upsert_entities(self, old.entities)
        await self.upsert_triples(old.triples)

    subclass(store, upsert_entities=upsert_entities)
    await store.write_document(corpus.part("Holt left Porto."))
    found = await corpus.dump(store)
    assert {item["name"] for item in found if "name" in item} == {"Ann", "Bob", "HOLT", "PORTO"}
    assert sorted(item["predicate"] for item in found if "predicate" in item) == ["left", "met"]


async def test_an_error_in_a_subclass_leaves_the_old_document(store, corpus):
    async def upsert_triples(self, triples):
        raise KeyError("mine")

    await store.write_document(corpus.part())
    before = await corpus.dump(store)
    subclass(store, upsert_triples=upsert_triples)
    with pytest.raises(KeyError, match="mine"):
        await store.write_document(corpus.part("Holt left Lisbon."))
    assert await corpus.dump(store) == before


async def test_other_stores_and_later_tasks_write_for_themselves(store, corpus, tmp_path):
    base = type(store)
    late = corpus.document("", "late").entity("Late", "thing")
    finished = asyncio.Event()
    tasks = []

    async def afterwards():
        await finished.wait()
        await base.upsert_entities(store, [late])

    async def upsert_entities(self, entities):
        await base.upsert_entities(self, entities)
        await other.upsert_entities(entities)
        tasks.append(asyncio.create_task(afterwards()))

    subclass(store, upsert_entities=upsert_entities)
    async with rs.open_store(tmp_path / "other.db") as other:
        await store.write_document(corpus.part("Holt left Porto."))
        finished.set()
        await asyncio.gather(*tasks)
        assert {node["name"] for node in await corpus.dump(other)} == {"Holt", "Porto"}
    assert "Late" in {item.get("name") for item in await corpus.dump(store)}


async def test_a_subclass_of_a_store_sees_the_links_of_a_build(store, corpus, monkeypatch):
    types = []
    upsert_relations = store.upsert_relations

    async def spy(relations):
        types.extend(relation.type for relation in relations)
        await upsert_relations(relations)

    monkeypatch.setattr(store, "upsert_relations", spy)
    documents = [rs.Document("Anna Holt left Porto."), rs.Document("Anna Holt saw Oslo.")]
    await rs.build_graph(documents, model=rs.RuleModel(), store=store, tenant=corpus.tenant)
    assert types.count("SAME_AS") == len((await store.read_graph(corpus.tenant)).links) == 1
