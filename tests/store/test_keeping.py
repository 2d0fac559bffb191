"""What was paid for stays while its text does, and whatever goes is reported."""

import gzip
import json
from dataclasses import replace

import pandas as pd
import pytest

import redstring as rs
from redstring.store import GraphWriter, Store

from ..conftest import facts, same_graph
from ..test_released import DOCUMENT, RELEASED
from ..theory.test_phases import SMALL, TRIAL, numbered
from .graphs import Letters
from .test_theory import inferring

RULES = {"model": rs.RuleModel(), "progress": False}
CLAIM = "We conclude that nitrate harms trout."
SECRET = f"Zebulon Quax met Anna Holt in Porto.\n\n{CLAIM} Deaths were 40% higher in Vexburg (p < 0.01)."
OTHER = f"Anna-Holt met Boz Lind in Oslo.\n\n{CLAIM}"


class Counting(Letters):
    def __init__(self, name="letters"):
        super().__init__(name)
        self.texts = []

    async def aget_text_embedding_batch(self, texts, **_):
        self.texts += texts
        return [self.vector(text) for text in texts]


@pytest.fixture
def paper(tmp_path):
    path = tmp_path.resolve() / "paper.txt"
    path.write_text(TRIAL)
    return path


@pytest.fixture
def ask(server, store, corpus):
    """Build with a language model. Every call that it needs is in `graph.calls`, even from the cache."""
    server.answer = numbered(inferring)

    async def ask(sources, **settings):
        store.embedder = None
        defaults = {"model": rs.Endpoint(server.url), "progress": False, **SMALL}
        graph = await rs.build_graph(sources, store=store, tenant=corpus.tenant, **defaults | settings)
        corpus.ids |= {part.document.id for part in graph.parts}
        return graph

    return ask


@pytest.fixture
def rules(ask):
    return lambda sources, **settings: ask(sources, **RULES | {"chunk_size": 3000} | settings)


def paid(graph):
    """All that was paid for, without ids."""
    return {
        "facts": facts(graph),
        "descriptions": dict(graph.entities[["name", "description"]].values),
        "atoms": graph.atoms[["text", "role", "entities", "strength"]].values.tolist(),
        "links": sorted(graph.argument_links[["source_text", "type", "target_text"]].values.tolist()),
        "communities": sorted(graph.communities[["label", "size", "stale"]].values.tolist()),
        "vectors": [chunk.embedding for part in graph.parts for chunk in part.chunks],
    }


def kinds(graph):
    return [change.kind for change in graph.changes]


async def texts(store, corpus):
    return sorted(part.document.text for part in (await store.read_graph(corpus.tenant)).parts)


async def test_settings_that_ask_for_no_other_reading_cost_and_delete_nothing(
    ask, paper, store, corpus, monkeypatch
):
    first = await ask(paper, phases=6, embedder=Counting())
    monkeypatch.delattr(rs.theory.fusion, "fuse")  # phase 5 must not run again either
    assert first.theory.inferred and first.theory.descriptions and all(paid(first).values())
    for settings in (
        {"concurrency": 2, "schedule": "rolling", "chunk_size": 61, "entity_types": []},
        {"overrides": rs.Overrides(same=[("No One", "Nobody")], different=[("Nil", "Null")])},
        {"phases": 4},
        {"phases": 6, "max_calls": 50},
    ):
        again = await ask(paper, **settings)
        assert again.calls.empty and not again.changes and paid(again) == paid(first)
    renamed = paper.rename(paper.with_name("renamed.txt"))
    again = await ask(renamed, phases=6)
    assert again.calls.empty and kinds(again) == ["moved"] and paid(again) == paid(first)
    assert paid(await store.read_graph(corpus.tenant)) == paid(first)
    afresh = await rs.build_graph(renamed, tenant=corpus.tenant, **RULES)
    assert set(afresh.entities["id"]) & set(again.entities["id"])


async def test_another_reading_keeps_what_rests_on_the_text_and_says_what_it_replaced(ask, paper, caplog):
    first = await ask(paper, phases=6, embedder=Counting())
    again = await ask(paper, instructions="Be brief.", phases=6)
    assert set(again.calls["kind"]) == {"extract"} and paid(again) == paid(first)
    assert f"Replaced {paper}: instructions changed." in caplog.text
    other = await ask(paper, model=rs.FunctionModel(lambda *_: {"entities": [("Lisbon", "place")]}, "one"))
    assert list(other.atoms["strength"]) == list(first.atoms["strength"]) and other.communities["stale"].all()
    assert other.entities["description"].tolist() == ["Something that recurs."]
    assert paid(other)["vectors"] == paid(first)["vectors"]
    assert other.changes[0].reason == "the model is another; this dropped inferred facts and descriptions"


async def test_an_embedder_only_embeds_and_an_edit_keeps_the_vectors_of_the_same_texts(ask, paper):
    await ask(paper, phases=4)
    embedder = Counting()
    embedded = await ask(paper, embedder=embedder)
    assert embedded.calls.empty and not embedded.changes and len(embedded.atoms) == 3 and embedder.texts
    embedder.texts = []
    paper.write_text(TRIAL.replace("died", "sank"))
    edited = await ask(paper, embedder=embedder)
    assert embedder.texts == ["Trout sank in the tanks of Ada Orr that had nitrate."] and edited.atoms.empty
    assert "its text changed" in edited.changes[0].reason and "atoms" in edited.changes[0].reason


async def test_an_override_that_matches_is_applied_to_the_stored_extraction(rules, store, corpus):
    text = "Ines Carvalho left Lisbon. Carvalho said that Boz left Porto. Charles Dickens wrote."
    overrides = rs.Overrides(same=[("Boz", "Charles Dickens")], different=[("Carvalho", "Ines Carvalho")])
    plain = await rules(rs.Document(text))
    overruled = await rules(rs.Document(text), overrides=overrides)
    afresh = await rs.build_graph(plain.parts[0].document, overrides=overrides, **RULES)
    assert overruled.calls.empty and kinds(overruled) == ["updated"] and facts(overruled) == facts(afresh)
    assert sorted(overruled.entities["name"]) == sorted(afresh.entities["name"])
    await store.withdraw(overrides, tenant=corpus.tenant)
    assert sorted((await rules(rs.Document(text))).entities["name"]) == sorted(plain.entities["name"])


async def test_a_phase_that_is_cut_short_deletes_nothing_and_is_finished_later(ask, paper):
    assert len((await ask(paper, phases=["arguments"], max_calls=2)).atoms) == 2
    assert len((await ask(paper, phases=["arguments"], max_calls=1)).atoms) == 2
    assert len((await ask(paper, phases=["arguments"])).atoms) == 3


@pytest.mark.parametrize("settings", [{"phases": 6}, {"concurrency": 2}])
async def test_a_store_of_schema_1_keeps_what_it_paid_for(tmp_path, settings):
    path = tmp_path / "graph.db"
    path.write_bytes(gzip.decompress((RELEASED / "graph.gz").read_bytes()))
    async with rs.open_store(path) as store:
        before = await store.read_graph()
        same = {"store": store, "chunk_size": 200, "carryover": "none", **RULES}
        after = await rs.build_graph(DOCUMENT, **same | settings)
        assert after.calls.empty and not after.changes and paid(after) == paid(before) and len(after.atoms)
        assert kinds(await rs.build_graph(DOCUMENT, **same | {"terms": ["harbour"]})) == ["replaced"]


async def test_a_phase_writes_only_what_it_made(rules, store, corpus, monkeypatch):
    other = rs.Document(SECRET, "other")
    await rules([other, rs.Document(OTHER, "gone")])
    fuse = rs.theory.fusion.fuse

    async def overtaken(*given):
        monkeypatch.setattr(rs.theory.fusion, "fuse", fuse)
        await rules(other, phases=4)
        await store.remove_document("gone", tenant=corpus.tenant)
        return await fuse(*given)

    monkeypatch.setattr(rs.theory.fusion, "fuse", overtaken)
    await rules(rs.Document(f"Cy Roe left Rome.\n\n{CLAIM}", "mine"), phases=6)
    stored = await store.read_graph(corpus.tenant)
    assert set(stored.atoms["document"]) == {"mine", "other"} and stored.communities["stale"].all()
    assert "Boz" not in " ".join(stored.communities["label"])
    newest = await rules([other, rs.Document(f"Di Fay left Rome.\n\n{CLAIM}", "third")], phases=6)
    await rs.theory.weigh(await rs.theory.fuse(stored, store=store), store=store)
    assert paid(await store.read_documents([part.document.id for part in newest.parts])) == paid(newest)


async def test_a_second_frame_with_the_same_id_loses_nothing(rules, store, corpus):
    first = pd.DataFrame({"id": [1], "text": ["Anna Holt left Porto."]})
    second = pd.DataFrame({"id": [1], "text": ["Cy Roe left Oslo."]})
    assert list((await rules(first)).triples["document"]) == ["1"]
    added = await rules(second)
    assert kinds(added) == ["kept"] and added.triples["document"][0].startswith("1#")
    again = await rules([second, first])
    assert again.calls.empty and not again.changes and len(await texts(store, corpus)) == 2
    with pytest.raises(rs.StoreError, match="another text with the id '1'"):
        await store.write_graph(await rs.build_graph(second, tenant=corpus.tenant, **RULES))
    assert kinds(await rules(rs.Document("Di Fay left Rome.", "1"))) == ["replaced"]


async def test_records_without_ids_follow_their_file(rules, store, corpus, tmp_path):
    lines = ["Anna Holt left Porto.", "Cy Roe left Oslo.", "Di Fay left Rome."]

    def write(name, lines, tail=""):
        (tmp_path / name).write_text("".join(json.dumps({"text": line}) + "\n" for line in lines) + tail)
        return tmp_path / name

    await rules(write("x.jsonl", lines))
    assert kinds(await rules(write("x.jsonl", lines[1:], "{broken"))) == ["kept"]
    shorter = await rules(write("x.jsonl", lines[1:]))
    assert shorter.calls.empty and kinds(shorter) == ["removed"]
    renamed = await rules((tmp_path / "x.jsonl").rename(tmp_path / "y.jsonl"))
    assert renamed.calls.empty and kinds(renamed) == ["moved"] * 2 and await texts(store, corpus) == lines[1:]
    edited = await rules(write("y.jsonl", [lines[1], "Di Fay left Bern."]))
    assert len(edited.calls) == 1 and await texts(store, corpus) == [lines[1], "Di Fay left Bern."]
    await store.remove_document(tmp_path / "y.jsonl", tenant=corpus.tenant)
    assert await texts(store, corpus) == []


async def test_records_with_one_text_each_move_once(rules, store, corpus, tmp_path):
    lines = [json.dumps({"id": id, "text": OTHER}) for id in range(4)]
    old = tmp_path / "x.jsonl"
    old.write_text("\n".join(lines[:3]))
    await rules(old, phases=4)
    new = old.rename(tmp_path / "y.jsonl")
    new.write_text("\n".join(lines))
    graph = await rules(new)
    assert graph.calls.empty and kinds(graph) == ["moved"] * 3
    assert len(await texts(store, corpus)) == len(graph.atoms) == 4


async def test_records_that_schema_1_knew_by_their_lines_are_found_again(tmp_path):
    path = tmp_path.resolve() / "x.jsonl"
    path.write_text(json.dumps({"text": "Cy Roe left Oslo."}))
    old = [
        rs.Document(f"{name} left Oslo.", f"{path}#line {n}") for n, name in ((1, "Di Fay"), (2, "Cy Roe"))
    ]
    async with rs.open_store(tmp_path / "graph.db") as store:
        await rs.build_graph(old, store=store, **RULES)
        await store.query("MATCH (s:Redstring) SET s.version = 1")
    async with rs.open_store(tmp_path / "graph.db") as store:
        graph = await rs.build_graph(path, store=store, **RULES)
        assert graph.calls.empty and kinds(graph) == ["moved", "removed"]
        assert len((await store.read_graph()).parts) == 1


async def test_a_record_with_an_id_stays_when_its_file_no_longer_has_it(store, corpus, tmp_path):
    for id in (1, 2):
        (tmp_path / "day.jsonl").write_text(json.dumps({"id": id, "text": f"Anna Holt left Porto {id}."}))
        report = await rs.build_corpus(tmp_path / "day.jsonl", store=store, tenant=corpus.tenant, **RULES)
    corpus.ids |= {part.document.id for part in (await store.read_graph(corpus.tenant)).parts}
    assert len(corpus.ids) == 2 and "day.jsonl#1: it was not found in its file" in str(report)


async def test_nothing_of_a_removed_document_can_be_read_back(rules, store, corpus):
    documents = [rs.Document(text, str(n)) for n, text in enumerate([SECRET, OTHER, OTHER + " So it is."])]
    before = await rules(documents, phases=6, overrides=rs.Overrides(same=[("Zebulon Quax", "Boz Lind")]))
    assert "Zebulon" in " ".join(before.communities["label"]) and len(before.theory.restated) == 2
    await store.remove_document("0", tenant=corpus.tenant)
    after = await store.read_graph(corpus.tenant)
    everything = repr([await corpus.dump(store), after.theory])
    assert not any(word in everything for word in ("Zebulon", "Vexburg", "Porto", "Anna Holt"))
    assert after.communities["stale"].all() and after.atoms["strength"].isna().all()
    assert len(after.theory.restated) == 1


@pytest.mark.parametrize(
    "damage",
    [
        "MATCH (n:Entity) WHERE n.document_id IN $ids DETACH DELETE n",
        "MATCH (n:Chunk) WHERE n.document_id IN $ids AND n.position = 0 DETACH DELETE n",
        "MATCH (n:TheoryAtom) WHERE n.document_id IN $ids DETACH DELETE n",
        "MATCH (n:Entity)-[r:RELATES]->() WHERE n.document_id IN $ids DELETE r",
        "MATCH (n:Entity)-[r:SAME_AS]->() WHERE n.document_id IN $ids DELETE r",
    ],
    ids=["entities", "chunks", "atoms", "facts", "links"],
)
async def test_damage_reads_as_a_sound_graph_and_is_mended(rules, store, corpus, tmp_path, damage):
    documents = [rs.Document(SECRET + " Holt left Oslo.", "a"), rs.Document(OTHER, "b")]
    whole = await rules(documents, phases=6)
    await store.query(damage, ids=list(corpus.ids))
    damaged = await store.read_graph(corpus.tenant)
    for suffix in ("json", "graphml", "csv"):
        damaged.export(tmp_path / f"graph.{suffix}")
    mended = await rules(documents, phases=6)
    assert set(kinds(mended)) == {"mended"} and same_graph(mended, whole) and paid(mended) == paid(whole)


@pytest.mark.parametrize(
    ("damage", "lacks"),
    [
        ("MATCH (n:Chunk) WHERE n.document_id IN $ids SET n.embedding = NULL", []),
        ("MATCH (n:Chunk)-[r:MENTIONS]->() WHERE n.document_id IN $ids DELETE r", ["mentions"]),
        ("MATCH (n:TheoryAtom)-[r:MENTIONS]->() WHERE n.document_id IN $ids DELETE r", ["edges"]),
        ("MATCH (n:Entity) WHERE n.document_id IN $ids SET n.description = NULL", ["descriptions"]),
        (
            "MATCH (n:Entity)-[r {inferred: true}]->() WHERE n.document_id IN $ids DELETE r",
            ["inferred facts"],
        ),
    ],
    ids=["vectors", "mentions", "atom edges", "descriptions", "inferred"],
)
async def test_counting_says_whether_a_document_is_stored_whole(ask, paper, store, corpus, damage, lacks):
    (part,) = (await ask(paper, phases=4, embedder=Counting())).parts
    document = part.document
    stored = (await store.stored_versions([document]))[document.id]
    assert (stored.digest, stored.part.recipe, stored.part.embedder) == (
        document.digest,
        part.recipe,
        "letters",
    )
    assert stored.has_vectors and not stored.lacks and not stored.part.document.text
    await store.query(damage, ids=[document.id])
    stored = (await store.stored_versions([document]))[document.id]
    assert stored.lacks == lacks and stored.has_vectors == bool(lacks)


async def test_a_users_own_edges_are_no_damage_and_outlive_a_new_reading(rules, store, corpus):
    document = rs.Document(SECRET, "a")
    first = await rules(document)
    a, b = first.entities["id"][:2]
    match = "MATCH (a:Entity {id: $a}) MATCH (b:Entity {id: $b})"
    await store.query(f"{match} CREATE (a)-[:RELATES {{predicate: 'admires'}}]->(b)", a=a, b=b)
    again = await rules(document)
    assert again.calls.empty and not again.changes and same_graph(again, first)
    await rules(document, cache=False)
    assert len(await store.query(f"{match} MATCH (a)-[r {{predicate: 'admires'}}]->(b) RETURN r", a=a, b=b))


class Lists(GraphWriter):
    """A writer with nothing but the plural methods."""

    def __init__(self):
        self.records = []

    async def keep(self, records):
        self.records += records

    upsert_chunks = upsert_entities = upsert_triples = upsert_relations = keep
    upsert_argument_components = upsert_communities = keep


@pytest.mark.parametrize("build", [rs.build_graph, rs.build_corpus])
@pytest.mark.parametrize("phases", [2, 6])
async def test_a_plain_writer_is_given_the_whole_graph(build, phases, monkeypatch):
    monkeypatch.setattr("redstring.corpus.BATCH_DOCUMENTS", 1)
    documents = [rs.Document(SECRET), rs.Document(OTHER)]
    built = Lists()
    await build(documents, store=built, phases=phases, **RULES)
    expected = Lists()
    graph = await rs.build_graph(documents, phases=phases, **RULES)
    await expected.write_graph(graph)
    assert graph.links and not isinstance(built, Store) and set(built.records) == set(expected.records)


async def test_a_graph_shows_the_links_that_other_stored_documents_make(rules):
    a, b = rs.Document("Boz left Porto.", "a"), rs.Document("Charles Dickens left Oslo.", "b")
    middle = replace(a, text="Boz is Charles Dickens.", source="c")
    await rules(middle, overrides=rs.Overrides(same=[("Boz", "Charles Dickens")]))
    assert sorted((await rules([a, b])).entities["name"]) == ["Charles Dickens", "Oslo", "Porto"]
