"""The GraphWriter contract and queries, on both stores."""

import asyncio
import logging
import random
from dataclasses import replace

import numpy as np
import pytest

from redstring.errors import InputError, StoreError
from redstring.records import Community, Relation, TheoryAtom, Triple
from redstring.store import open_store

from .graphs import AWKWARD


async def test_all_six_plural_methods_are_idempotent(store, corpus):
    part, id = corpus.part(), corpus.tenant
    a, b = (TheoryAtom(f"{id}-{n}", part.document.id, "evidence", "Holt", 18, 22) for n in "ab")
    holt, porto = (part.document.entity(name, "thing") for name in ("Holt", "Porto"))
    relations = [
        Relation(a.id, "SUPPORTS", b.id),
        Relation(a.id, "ATTACKS", b.id),
        Relation(a.id, "SAME_AS", b.id, ("TheoryAtom", "TheoryAtom"), reason="restated"),
        Relation(a.id, "MENTIONS", holt.id, ("TheoryAtom", "Entity"), 18, 22),
        Relation(part.chunks[0].id, "CONTAINS", a.id, ("Chunk", "TheoryAtom")),
        Relation(part.chunks[0].id, "NEXT", part.chunks[1].id),
        Relation(holt.id, "SAME_AS", porto.id),
        Relation(holt.id, "IN_COMMUNITY", id),
        *(Relation(m.chunk_id, "MENTIONS", m.entity_id, start=m.start, end=m.end) for m in part.mentions),
    ]
    dumps = []
    for strength in (None, 0.75):
        await store.upsert_chunks(part.chunks)
        await store.upsert_entities(part.entities)
        await store.upsert_argument_components([replace(a, strength=strength), b])
        await store.upsert_communities([Community(id, 1, "Holt's circle", id)])
        await store.upsert_triples(part.triples * 2)
        await store.upsert_relations(relations * 2)
        dumps.append(await corpus.dump(store))
    assert dumps[0] == dumps[1]
    assert len(dumps[0]) == len([*part.chunks, *part.entities, *part.triples, *relations]) - 4
    found = await store.query("MATCH (a:TheoryAtom {id: $id})-[r]->() RETURN r, a.strength AS s", id=a.id)
    assert sorted(edge["_label"] for edge in found["r"]) == ["ATTACKS", "MENTIONS", "SAME_AS", "SUPPORTS"]
    assert set(found["s"]) == {0.75}


async def test_singular_methods_write_what_plural_ones_do(store, corpus):
    part = corpus.part()
    for upsert, records in (
        (store.upsert_chunk, part.chunks),
        (store.upsert_entity, part.entities),
        (store.upsert_triple, part.triples),
    ):
        for record in records:
            await upsert(record)
    one_by_one = await corpus.dump(store)
    assert len(one_by_one) == 12
    await store.persist(store.upsert_chunks, part.chunks)
    await store.persist(store.upsert_entities, iter(part.entities))
    await store.persist(store.upsert_triples, part.triples)
    await store.upsert_relations([])
    await store.upsert_entities([])
    assert await corpus.dump(store) == one_by_one


async def test_the_last_record_wins(store, corpus):
    old = replace(corpus.part().entities[0], aliases=("x",), embedding=np.array([0.5, 1], "float32"))
    await store.upsert_entities([replace(old, name="first"), old])
    assert [(n["name"], n["embedding"]) for n in await corpus.dump(store)] == [(old.name, [0.5, 1])]
    await store.upsert_entity(replace(old, aliases=(), embedding=None))
    assert [(n["aliases"], "embedding" in n) for n in await corpus.dump(store)] == [([], False)]


async def test_any_mix_of_new_changed_and_unchanged_records_ends_as_the_last_given(store, corpus):
    rng = random.Random(0)
    people = [corpus.document("text").entity(f"name {n}", "thing") for n in range(24)]
    entities = {}
    triples = {}
    for size in (4, 4, 12, 24, 24):
        given = [
            replace(
                rng.choice(people[:size]),
                aliases=rng.choice([(), ("",), ("a", "b"), ("b", "a")]),
                description=rng.choice(["", "tall"]),
                embedding=rng.choice([None, None, [0.5], [0.5, 1.0], [0.5, 2.0]]),
            )
            for _ in range(30)
        ]
        entities.update({e.id: e for e in given})
        ends = sorted(entities)[:4]
        facts = [
            Triple(rng.choice(ends), rng.choice(["met", ""]), rng.choice(ends), start=rng.randrange(2))
            for _ in range(20)
        ]
        triples.update({t.key: t.start for t in facts})
        await store.persist(store.upsert_entities, given)
        await store.persist(store.upsert_triples, facts)
        found = await corpus.dump(store)
        assert len(found) == len(entities) + len(triples)
        assert {(r["from"], r["predicate"], r["to"]): r["start_char"] for r in found if "to" in r} == triples
        for node in (item for item in found if "id" in item):
            last = entities[node["id"]]
            assert tuple(node["aliases"]) == last.aliases
            assert (node.get("description", ""), node.get("embedding")) == (last.description, last.embedding)


async def test_a_missing_end_stops_persist_after_the_batches_before_it(store, corpus):
    people = [corpus.document("text").entity(f"name {n}", "thing") for n in range(12)]
    facts = [Triple(e.id, "likes", e.id, start=n) for n, e in enumerate(people)]
    facts[7] = replace(facts[7], target="zz")
    await store.upsert_entities(people)
    with pytest.raises(StoreError, match="needs the Entity 'zz'"):
        await store.persist(store.upsert_triples, facts)
    kept = {item["start_char"] for item in await corpus.dump(store) if "to" in item}
    assert kept - {9, 10, 11} == set(range(6))


async def test_upserting_a_document_keeps_what_its_build_recorded(store, corpus):
    await store.write_document(part := corpus.part(recipe="mine"))
    before = await corpus.dump(store)
    await store.upsert_documents([part.document])
    with pytest.raises(StoreError, match="another text"):
        await store.upsert_documents([replace(part.document, text="Its chunks do not fit this.")])
    assert await corpus.dump(store) == before
    bare = corpus.document("Only text.", "plain")
    await store.upsert_documents([corpus.document("Older text.", "plain"), bare])
    assert [p.document for p in (await store.read_graph(corpus.tenant)).parts] == [part.document, bare]


async def test_rows_stay_out_of_the_drivers_log(neo4j, corpus, caplog):
    part = corpus.part()
    with caplog.at_level(logging.DEBUG, "neo4j"):
        await neo4j.upsert_entities(part.entities)
        await neo4j.upsert_triples(part.triples)
    assert "UNWIND" in caplog.text
    assert "Holt" not in caplog.text


async def test_a_document_takes_over_nodes_that_were_upserted_before_it(store, corpus):
    part = corpus.part()
    await store.upsert_entities(part.entities)
    await store.upsert_triples(part.triples)
    await store.write_document(part)
    assert (await store.read_graph(corpus.tenant)).parts[0].triples == part.triples
    assert len(await store.stored_entities(corpus.tenant)) == 3


@pytest.mark.parametrize("side", ["source", "target"])
async def test_an_edge_with_a_missing_end_fails_its_whole_call(store, corpus, side):
    part = corpus.part()
    await store.upsert_entities(part.entities)
    before = await corpus.dump(store)
    with pytest.raises(StoreError, match="RELATES edge needs the Entity 'zz'"):
        await store.upsert_triples([*part.triples, replace(part.triples[0], **{side: "zz"})])
    assert await corpus.dump(store) == before


@pytest.mark.parametrize(
    "relation",
    [Relation("a", "X]->(b) //", "b"), Relation("a", "RELATES", "b"), Relation("a", "NEXT", "b", ("X", "Y"))],
)
async def test_only_the_schema_gives_labels_and_types(store, relation):
    with pytest.raises(InputError, match="one of"):
        await store.upsert_relations([relation])


async def test_two_writers_on_the_same_nodes_make_no_duplicates(store, login, corpus):
    entities = [corpus.document("text").entity(f"name {n}", "thing") for n in range(30)]
    triples = [Triple(e.id, "knows", entities[n // 7].id) for n, e in enumerate(entities)]

    async def write(writer, step):
        await writer.persist(writer.upsert_entities, entities[::step])
        await writer.persist(writer.upsert_triples, triples[::step])

    async with open_store(**login, batch_size=8) as other:
        await asyncio.gather(write(store, 1), write(other, -1), write(other, 1))
    assert len(await corpus.dump(store)) == 60


async def test_a_query_gives_plain_values(store, corpus):
    await store.write_document(part := corpus.part("Holt left Porto."))
    holt = part.document.entity("Holt", "thing")
    found = await store.query(
        "MATCH p = (a:Entity {id: $id})-[r:RELATES]->(b:Entity) RETURN a, r, p, [b] AS bs, b.name",
        id=holt.id,
    )
    a, r, p, (b,), name = found.values[0]
    assert list(found.columns) == ["a", "r", "p", "bs", "b.name"]
    own = {"id": holt.id, "document_id": holt.document_id, "name": "Holt", "type": "thing", "aliases": []}
    assert a == {"_label": "Entity", **own}
    span = {"chunk_id": part.chunks[0].id, "start_char": 0, "end_char": 16, "sentence": "Holt left Porto."}
    marks = {"inferred": False, "guessed": False, "added": False}
    assert r == {"_label": "RELATES", "predicate": "left", **marks, **span}
    assert (p, name) == ({"nodes": [a, b], "edges": [r]}, "Porto")
    assert list((await store.query("UNWIND $cypher AS x RETURN x", cypher=AWKWARD))["x"]) == AWKWARD
    assert list((await store.query("MATCH (e:Entity {id: 'none'}) RETURN e.name AS name")).columns) == [
        "name"
    ]


async def test_the_documented_pattern_gives_the_joined_view(store, corpus):
    await store.write_graph(graph := corpus.linked())
    found = await store.query(
        """
        MATCH (a:Entity)-[r:RELATES]->(b:Entity) WHERE a.document_id IN $ids
        OPTIONAL MATCH (a)-[:SAME_AS]->(x:Entity)
        OPTIONAL MATCH (b)-[:SAME_AS]->(y:Entity)
        RETURN DISTINCT coalesce(x.id, a.id) AS source, r.predicate, coalesce(y.id, b.id) AS target
        """,
        ids=list(corpus.ids),
    )
    assert sorted(map(tuple, found.values)) == sorted(t.key for t in graph.joined_triples)


@pytest.mark.parametrize("cypher", ["MATCH (e RETURN e", "RETURN nothing", "RETURN $missing", "RETURN $odd"])
async def test_a_bad_query_is_one_line(store, cypher):
    with pytest.raises(StoreError) as caught:
        await store.query(cypher, **({"odd": object()} if "odd" in cypher else {}))
    assert "\n" not in str(caught.value)
    assert (await store.query("RETURN '$5' AS price // in $s")).values[0, 0] == "$5"


async def test_a_closed_store_says_so(login):
    store = await open_store(**login)
    await store.close()
    await store.close()
    with pytest.raises(StoreError, match="not open"):
        await store.read_graph()
