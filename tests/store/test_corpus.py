"""Builds that stream into a store, and that skip what is there."""

import weakref

import pytest

import redstring as rs

from ..conftest import same_graph
from ..scripted import honest, refusal, story
from ..theory.test_phases import numbered, sensible


@pytest.fixture
def library(corpus, monkeypatch):
    monkeypatch.setattr("redstring.corpus.BATCH_DOCUMENTS", 3)
    return [rs.Document(text, f"{n:02}", corpus.tenant) for n, text in enumerate(story(14).split("\n\n"))]


@pytest.fixture
def settings(server, store):
    return {"model": rs.Endpoint(server.url), "store": store, "concurrency": 2, "progress": False}


async def test_a_streamed_corpus_is_the_same_graph_and_is_never_held_whole(library, settings, store, corpus):
    alive, peak = weakref.WeakSet(), []

    def stream():
        for given in library:
            alive.add(document := rs.Document(given.text, given.source, given.tenant))
            peak.append(len(alive))
            yield document

    report = await rs.build_corpus(stream(), **settings)
    whole = await rs.build_graph(library, **settings | {"store": None})
    assert same_graph(await store.read_graph(corpus.tenant), whole) and len(whole.links) == 13
    assert max(peak) <= 10 and str(report).startswith(
        "28 entities and 14 facts from 14 chunks of 14 document"
    )


async def test_only_what_changed_is_built_again(library, settings, server, store, corpus):
    await rs.build_corpus(library, **settings)
    library[5] = rs.Document("Cy Roe went off to Porto.", "05", corpus.tenant)
    counts = (await rs.build_corpus(library, **settings)).counts
    assert (counts["unchanged"], counts["documents"], counts["calls"]) == (13, 1, 1)
    assert str(await rs.build_corpus(library, **settings)) == "Nothing new to read; 14 document(s) unchanged"
    again = await rs.build_graph(library, **settings)
    assert again.calls.empty and same_graph(again, await store.read_graph(corpus.tenant))
    for change in (
        {"instructions": "Be brief."},
        {"model": rs.RuleModel()},
        {"model": rs.RuleModel(), "cache": False},
    ):
        assert (await rs.build_corpus(library, **settings | change)).counts["documents"] == 14


async def test_overrides_outlive_a_later_build_and_can_be_taken_back(store, corpus):
    async def build(names, **overrides):
        documents = [rs.Document(texts[name], name, corpus.tenant) for name in names]
        settings = {"model": rs.RuleModel(), "overrides": rs.Overrides(**overrides), "progress": False}
        await rs.build_corpus(documents, store=store, **settings)
        return sorted((await store.read_graph(corpus.tenant)).entities["name"])

    texts = {"a": "John Smith met Boz.", "b": "John Smith left.", "c": "Charles Dickens wrote."}
    await build("ab", same=[("Boz", "Charles Dickens")], different=[("John Smith", "John Smith")])
    assert await build("c") == ["Charles Dickens", "John Smith", "John Smith"]
    assert "Boz" in await build("c", different=[("Charles Dickens", "Boz")])
    assert await build("abc") == ["Boz", "Charles Dickens", "John Smith", "John Smith"]
    await store.withdraw([("different", "John Smith", "John Smith")], tenant=corpus.tenant)
    assert await build("abc") == ["Boz", "Charles Dickens", "John Smith"]


async def test_a_failed_document_stops_no_other_and_is_all_that_is_tried_again(library, settings, server):
    server.answer = lambda call: refusal(400) if call.number == 1 else honest(call)
    with pytest.raises(rs.BuildError, match="chunk 0 of 01"):
        await rs.build_corpus(library, **settings)
    server.answer = honest
    assert (await rs.build_corpus(library, **settings)).counts["unchanged"] == 13


async def test_theory_can_be_added_later_and_outlives_a_cell_that_is_run_again(store, corpus):
    settings = {"model": rs.RuleModel(), "store": store, "tenant": corpus.tenant, "progress": False}
    await rs.build_corpus(rs.sample.document(4000), **settings)
    report = await rs.build_corpus(rs.sample.document(4000), phases=6, **settings)
    await rs.build_graph(rs.sample.document(4000), **settings)
    stored = await store.read_graph(corpus.tenant)
    assert report.counts["atoms"] == len(stored.atoms) > 0 and not stored.communities["stale"].any()


async def test_a_cap_on_calls_holds_across_batches(library, settings, server):
    server.answer = numbered(sensible)
    report = await rs.build_corpus(library, phases=["arguments"], max_calls=4, **settings)
    assert report.counts["calls"] == 14 + 4


async def test_an_unchanged_corpus_is_not_read_back(library, settings, store, monkeypatch):
    await rs.build_corpus(library, **settings)
    monkeypatch.setattr(store, "read_documents", None)
    assert (await rs.build_corpus(library, **settings)).counts["unchanged"] == 14
