"""Whole documents, on both stores."""

import asyncio
import random
from dataclasses import replace

import pytest

from redstring.errors import InputError, StoreError
from redstring.graph import DocumentGraph, Graph
from redstring.records import Community, Merge, TheoryAtom, Triple
from redstring.store import open_store

from .graphs import AWKWARD, LETTER, Letters, assert_same, link


async def test_a_graph_reads_back_as_written(store, corpus):
    graph = corpus.linked()
    await store.write_graph(graph)
    found = await store.read_graph(corpus.tenant)
    assert_same(found, graph)
    assert_same(found.extracted, graph.extracted)


async def test_nodes_and_edges_show_joined_entities(store, corpus):
    await store.write_document(corpus.part())
    entities = await store.stored_entities(corpus.tenant)
    assert {e.name: e.aliases for e in entities} == {"Ines Carvalho": ("Carvalho",), "Holt": (), "Porto": ()}
    labels = [item["_label"] for item in await corpus.dump(store)]
    counts = {"Document": 1, "Chunk": 4, "Entity": 3, "CONTAINS": 4, "NEXT": 3, "MENTIONS": 8, "RELATES": 2}
    assert {label: labels.count(label) for label in labels} == counts


async def test_writing_twice_changes_nothing(store, corpus):
    graph = corpus.linked()
    await store.write_graph(graph)
    before = await corpus.dump(store)
    await store.write_graph(graph)
    await store.write_document(graph.parts[0])
    assert await corpus.dump(store) == before


@pytest.mark.parametrize(
    "change", [{"text": "Holt joined Acme. Acme left Porto."}, {"same": {}, "model": "another"}, {"text": ""}]
)
async def test_a_new_version_leaves_nothing_of_the_old(store, corpus, change):
    new = corpus.part(**change)
    await store.write_document(new)
    alone = await corpus.dump(store)
    await store.write_document(Letters().embed(corpus.part()))
    await store.write_document(new)
    assert await corpus.dump(store) == alone
    assert_same(await store.read_graph(corpus.tenant), Graph([new]))


async def test_a_write_that_fails_keeps_the_old_version(store, corpus):
    await store.write_document(corpus.part())
    before = await corpus.dump(store)
    new = corpus.part("Holt joined Acme.")
    with pytest.raises(StoreError, match="Entity 'nobody'"):
        await store.write_document(replace(new, triples=[Triple(new.entities[0].id, "knows", "nobody")]))
    assert await corpus.dump(store) == before


async def test_failed_chunks_make_a_document_visibly_partial(store, corpus):
    graph = Graph([corpus.part(failed={2: "timed out"}), corpus.part(source="whole")])
    await store.write_graph(graph)
    cypher = "MATCH (d:Document {tenant: $tenant}) RETURN d.source, d.complete"
    assert dict((await store.query(cypher, tenant=corpus.tenant)).values) == {"letter": False, "whole": True}
    assert_same(await store.read_graph(corpus.tenant), graph)


async def test_a_moved_file_is_one_document_and_a_copy_is_two(store, corpus, tmp_path):
    old, copy, new = (tmp_path / folder / "paper.txt" for folder in "abc")

    async def build(path):
        path.parent.mkdir()
        path.write_text(LETTER)
        await store.write_document(corpus.part(source="", path=str(path)))
        return [part.document.source for part in (await store.read_graph(corpus.tenant)).parts]

    await build(old)
    assert await build(copy) == [str(old), str(copy)]
    size = len(await corpus.dump(store))
    old.unlink()
    assert await build(new) == [str(copy), str(new)]
    assert len(await corpus.dump(store)) == size


async def test_tenants_are_apart(store, corpus):
    other = type(corpus)(f"{corpus.tenant}-other")
    await store.write_graph(graph := corpus.linked())
    await store.write_graph(other.linked())
    await store.replace_links(other.tenant, [])
    await store.remove_document("letter", "memo", "note", tenant=other.tenant)
    assert await other.dump(store) == []
    assert (await store.read_graph(other.tenant)).entities.empty
    assert_same(await store.read_graph(corpus.tenant), graph)


@pytest.mark.parametrize("how", ["removed", "replaced"])
async def test_entities_stay_linked_when_their_head_goes(store, corpus, how):
    await store.write_graph(corpus.linked())
    if how == "removed":
        await store.remove_document("letter", tenant=corpus.tenant)
    else:
        await store.write_document(corpus.part("Nothing here."))
    found = await store.read_graph(corpus.tenant)
    assert found.entities.set_index("name")["mentions"]["Holt"] == 2
    assert list(found.merges["name"]) == ["Holt"]


async def test_removing_takes_atoms_and_emptied_communities_along(store, corpus, tmp_path, monkeypatch):
    part = corpus.part(source="", path=str(tmp_path.resolve() / "paper.txt"))
    await store.write_document(part)
    await store.upsert_argument_components(
        [TheoryAtom(corpus.tenant, part.document.id, "evidence", "I", 0, 1)]
    )
    await store.upsert_communities([Community(corpus.tenant, 0, "Holt", corpus.tenant)])
    monkeypatch.chdir(tmp_path)
    await store.remove_document("paper.txt", tenant=corpus.tenant)
    assert await corpus.dump(store) == []
    assert (await store.query("MATCH (a:TheoryAtom {id: $id}) RETURN a", id=corpus.tenant)).empty
    assert (await store.query("MATCH (c:Community {id: $id}) RETURN c", id=corpus.tenant)).empty
    with pytest.raises(StoreError, match=r"no document 'paper\.txt'"):
        await store.remove_document("paper.txt", tenant=corpus.tenant)


async def test_links_are_replaced_whole_or_not_at_all(store, corpus):
    graph = corpus.linked()
    a, b, c = graph.parts
    await store.write_graph(graph)
    with pytest.raises(StoreError, match="nobody"):
        await store.replace_links(corpus.tenant, [Merge(a.joined_entities[0].id, "nobody", "")])
    assert_same(await store.read_graph(corpus.tenant), graph)
    await store.replace_links(corpus.tenant, [link(a, b, "Holt")])
    assert (await store.read_graph(corpus.tenant)).links == [link(a, b, "Holt")]
    await store.write_graph(Graph([b, c], [link(b, c, "Holt")]))
    assert set((await store.read_graph(corpus.tenant)).links) == {link(a, c, "Holt"), link(b, c, "Holt")}
    await store.write_graph(Graph([a, b, c]))
    assert (await store.read_graph(corpus.tenant)).links == []


async def test_awkward_text_reads_back_unchanged(store, corpus):
    document = corpus.document("".join(AWKWARD) + "\0", source=AWKWARD[9])
    entities = [replace(document.entity(name, name), aliases=(name + "!",)) for name in AWKWARD]
    triples = [Triple(e.id, e.name, entities[0].id, "", n, n, e.name) for n, e in enumerate(entities)]
    graph = Graph([DocumentGraph(document, [], sorted(entities, key=lambda e: e.id), [], triples)])
    await store.write_graph(graph)
    assert_same(await store.read_graph(corpus.tenant), graph)


async def test_text_that_cannot_be_stored_is_one_line_and_loses_nothing(store, corpus):
    await store.write_document(part := corpus.part())
    with pytest.raises(StoreError, match="surrogate"):
        await store.write_document(corpus.part("Holt \ud800 left."))
    with pytest.raises(InputError, match="another document"):
        await store.write_document(replace(part, entities=corpus.part(source="other").entities, merges=[]))
    assert_same(await store.read_graph(corpus.tenant), Graph([part]))


async def test_two_writers_leave_one_whole_version_of_each_document(store, login, corpus):
    editions = [corpus.numbered(12, edition) for edition in range(2)]
    async with open_store(**login, batch_size=5) as other:
        for _ in ("new", "stored"):
            await asyncio.gather(store.write_graph(editions[0]), other.write_graph(editions[1]))
            found = await store.read_graph(corpus.tenant)
            versions = zip(found.parts, *(edition.parts for edition in editions), strict=True)
            assert all(part in (first, second) for part, first, second in versions)


async def test_a_joined_copy_has_one_node_for_each_entity_and_changes_only_as_a_whole(store, corpus):
    graph = corpus.linked()
    await store.write_graph(graph)
    for _ in range(2):
        await store.write_graph(graph, joined=True)
        assert {e.id for e in await store.stored_entities(corpus.tenant)} == set(graph.entities["id"])
        labels = [item["_label"] for item in await corpus.dump(store)]
        assert (labels.count("RELATES"), labels.count("SAME_AS")) == (len(graph.triples), 0)
        assert_same(await store.read_graph(corpus.tenant), graph)
    with pytest.raises(StoreError, match="joined copy"):
        await store.remove_document("letter", tenant=corpus.tenant)
    with pytest.raises(StoreError, match="joined copy"):
        await store.write_document(graph.parts[0])
    await store.write_graph(graph)
    assert_same(await store.read_graph(corpus.tenant), graph)


async def test_search_ranks_chunks_and_entities_by_cosine(store, corpus):
    embedder = Letters()
    await store.write_graph(Graph([embedder.embed(corpus.part()), corpus.part("Porto is far.", "plain")]))
    found = await store.search("porto", embedder, limit=3, tenant=corpus.tenant)
    assert found[["kind", "text", "document"]].values.tolist() == [
        ["entity", "Porto", "letter"],
        ["chunk", "Holt left Porto.", "letter"],
        ["entity", "Holt", "letter"],
    ]
    assert list(found["score"]) == pytest.approx([1, 11 / (7 * 27) ** 0.5, 3 / 28**0.5], abs=1e-5)
    store.embedder = embedder
    assert len(await store.search("porto", tenant=corpus.tenant)) == 7


async def test_search_refuses_vectors_that_it_cannot_compare(store, corpus):
    await store.write_document(corpus.part())
    with pytest.raises(StoreError, match="no vectors"):
        await store.search("porto", Letters(), tenant=corpus.tenant)
    await store.write_document(Letters().embed(corpus.part()))
    with pytest.raises(InputError, match="'letters'"):
        await store.search("porto", tenant=corpus.tenant)
    with pytest.raises(StoreError, match=r"from 'letters'.*'other'"):
        await store.search("porto", Letters("other"), tenant=corpus.tenant)


async def test_any_run_of_writes_and_removals_leaves_the_last_versions(store, corpus):
    rng, expected = random.Random(0), {}
    names = ["Ines Carvalho", "Carvalho", "Holt", "Porto", "Lisbon", "Acme"]
    await store.close()
    for _ in range(4):
        async with store:  # reopened, so that the embedded store also reads what it has checkpointed
            for source in rng.choices("abcd", k=8):
                if source in expected and rng.random() < 0.3:
                    await store.remove_document(source, tenant=corpus.tenant)
                    del expected[source]
                    continue
                text = " ".join(
                    "{} met {}.".format(*rng.choices(names, k=2)) for _ in range(rng.randrange(6))
                )
                part = corpus.part(
                    text, source, same=rng.choice([None, {}, {"Holt": "Acme", "Porto": "Acme"}])
                )
                expected[source] = rng.choice([part, Letters().embed(part)])
                await store.write_document(expected[source])
            found, graph = (
                await store.read_graph(corpus.tenant),
                Graph([expected[s] for s in sorted(expected)]),
            )
            assert_same(found, graph)
            assert [e.embedding for e in found.joined_entities] == [
                e.embedding for e in graph.joined_entities
            ]
    await store
