"""Random runs of builds, edits, renames, removals and kills, against a model of what should be stored."""

import asyncio
import random
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import pytest

import redstring as rs
from redstring.consolidation import link_documents
from redstring.graph import DocumentGraph, Graph
from redstring.records import Merge, make_id
from redstring.store import links

NAMES = [
    *(("Anna Holt", type) for type in ("person", "place", "other")),
    *(("Acme Works", type) for type in ("organization", "work", "other")),
    ("Anna-Holt", "person"),
    ("Anna Maria Holt", "person"),
    ("Cy Roe", "person"),
    ("Boz", "person"),
    ("Porto", "place"),
]
WEIGHTS = [9, 1, 1, 6, 1, 1, 1, 2, 4, 1, 4]
PEOPLE = ["Anna Holt", "Cy Roe", "Di Fay", "Ben Pym"]
RULES = {"model": rs.RuleModel(), "progress": False}
HARMLESS = [{}, {"concurrency": 2}, {"schedule": "rolling"}, {"overrides": rs.Overrides([("Nil", "Null")])}]
CHILD = """
import asyncio, os, signal, sys, redstring as rs
async def main(target, folder, calls):
    async with rs.open_store(target) as store:
        transact = store._transact
        async def counted(work, **options):
            calls.pop() if calls else os.kill(os.getpid(), signal.SIGKILL)
            return await transact(work, **options)
        store._transact = counted
        await rs.build_corpus(folder, store=store, model=rs.RuleModel(), phases=6, progress=False)
asyncio.run(main(sys.argv[1], sys.argv[2], [0] * int(sys.argv[3])))
"""


def prose(rng):
    a, b = rng.sample(PEOPLE, 2)
    claim = f"We conclude that {rng.choice(['salt', 'lead'])} harms trout."
    return f"{a} met {b} in Porto.\n\n{claim} Deaths were {rng.randrange(10**6)}% higher (p < 0.01)."


async def holdings(store, tenant):
    """For each source, its text and whether it has atoms. The graph must be sound."""
    graph = await store.read_graph(tenant)
    argued = set(graph.atoms["document"])
    assert set(graph.evidence["document"]) == {part.document.source for part in graph.parts}
    return {p.document.source: (p.document.text, p.document.source in argued) for p in graph.parts}


async def assert_linked_as_afresh(store, tenant, overrides=rs.Overrides()):  # noqa: B008
    overrides = overrides.added(await store.stored_overrides(tenant))
    expected = link_documents(await store.stored_entities(tenant), overrides)
    cypher = (
        "MATCH (d:Document {tenant: $tenant}) MATCH (a:Entity {document_id: d.id})-[r:SAME_AS]->(b:Entity)"
    )
    found = await store.query(f"{cypher} RETURN a.id, b.id, r.reason", tenant=tenant)
    assert {Merge(*row) for row in found.values} == set(expected)


async def cancelled(store, monkeypatch, build, calls):
    """Run a build, and cancel it as it makes the store call after this many."""
    transact = store._transact
    left = iter(range(calls))

    async def counted(work, **options):
        if next(left, None) is None:
            job.cancel()
        return await transact(work, **options)

    with monkeypatch.context() as patch, suppress(asyncio.CancelledError):
        patch.setattr(store, "_transact", counted)
        job = asyncio.create_task(build)
        await job


@pytest.mark.parametrize("seed", [0])
async def test_a_store_holds_what_was_paid_for_after_any_steps(store, corpus, tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    store.batch_size = 500
    folder = tmp_path.resolve() / "papers"
    folder.mkdir()
    expected = {}
    chunk_size = 3000
    steps = ["add", "edit", "rename", "rename", "remove", "reread", "kill", "kill", "none"]
    for number, step in enumerate(["add", "add", *rng.sample(steps, len(steps))]):
        path = rng.choice(sorted(folder.iterdir()) or [folder])
        new = folder / f"{number}.txt"
        change = rng.choice(["add", "edit", "rename"]) if step == "kill" else step
        before = dict(expected)
        if change in ("add", "edit"):
            path = new if change == "add" else path
            path.write_text(prose(rng))
            expected[str(path)] = (path.read_text(), False)
        elif change == "rename":
            expected[str(path.rename(new))] = expected.pop(str(path))
        elif change == "remove":
            path.unlink()
            await store.remove_document(path, tenant=corpus.tenant)
            del expected[str(path)]
        elif change == "reread":
            chunk_size = 70
        settings = RULES | rng.choice(HARMLESS) | {"phases": rng.choice([2, 2, 4, 6])}
        settings |= {"store": store, "tenant": corpus.tenant, "chunk_size": chunk_size}
        corpus.ids |= {rs.Document("", source, corpus.tenant).id for source in expected}

        if step == "kill":
            await cancelled(store, monkeypatch, rs.build_corpus(folder, **settings), rng.randrange(8))
            found = await holdings(store, corpus.tenant)
            texts = [{text for text, _ in held.values()} for held in (found, before, expected)]
            assert texts[0] in texts[1:] and len(found) == len(texts[0])
            assert {text for text, argued in before.values() if argued} & texts[0] <= {
                text for text, argued in found.values() if argued
            }
        report = await rs.build_corpus(folder, **settings)
        if settings["phases"] > 2:
            expected = {source: (text, True) for source, (text, _) in expected.items()}
        assert await holdings(store, corpus.tenant) == expected
        await assert_linked_as_afresh(store, corpus.tenant)
        if step != "kill":
            read = {"add": 1, "edit": 1, "reread": len(expected)}.get(step, 0)
            reported = {"edit": ["replaced"], "rename": ["moved"], "reread": ["replaced"] * len(expected)}
            assert report.counts["documents"] == read
            assert [change.kind for change in report.changes] == reported.get(step, [])


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
async def test_a_killed_process_loses_nothing_that_was_paid_for(tmp_path):
    rng = random.Random(0)
    folder = tmp_path / "papers"
    folder.mkdir()
    path = folder / "0.txt"
    path.write_text(prose(rng))
    first = await rs.build_graph(folder, store=tmp_path / "graph.db", phases=6, **RULES)
    for calls in (3, 7):
        path = path.rename(folder / f"{calls}.txt")
        (folder / f"new{calls}.txt").write_text(prose(rng))
        command = [sys.executable, "-c", CHILD, tmp_path / "graph.db", folder, str(calls)]
        assert subprocess.run(command).returncode == -signal.SIGKILL
    async with rs.open_store(tmp_path / "graph.db") as store:
        graph = await rs.build_graph(folder, store=store, **RULES)
        assert graph.calls.empty and set(first.atoms["text"]) <= set(graph.atoms["text"])
        assert len(await holdings(store, "default")) == 3
        await assert_linked_as_afresh(store, "default")


@pytest.mark.parametrize("seed", [0])
async def test_linking_step_by_step_gives_the_links_of_linking_afresh(store, corpus, seed):
    rng = random.Random(seed)
    store.batch_size = 500
    stored = set()
    overrides = rs.Overrides()
    for number in range(24):
        source = rng.choice(sorted(stored)) if stored and rng.random() < 0.25 else str(number)
        if number == 16:
            overrides = rs.Overrides(same=[("Boz", "Cy Roe")], different=[("Porto", "Porto")])
        if source in stored and rng.random() < 0.6:
            stored.remove(source)
            await store.remove_document(source, tenant=corpus.tenant)
            await assert_linked_as_afresh(store, corpus.tenant)
            continue
        stored.add(source)
        document = corpus.document(f"Edition {number}.", source)
        names = sorted(set(rng.choices(NAMES, WEIGHTS, k=3)))
        entities = [document.entity(*name) for name in names]
        if rng.random() < 0.2:
            entities[0] = replace(entities[0], aliases=(rng.choice(NAMES)[0],))
        await store.write_graph(Graph([DocumentGraph(document, entities=entities)]))
        await store.link_documents(corpus.tenant, overrides, ())
        await assert_linked_as_afresh(store, corpus.tenant, overrides)


CORRECTIONS = [
    ("same", "Cy Roe", "Di Fay"),
    ("different", "Cy Roe", "Di Fay"),
    ("different", "Ben Pym", "Ben Pym"),
    ("rename", "Anna Holt", "Anna Berg"),
    ("rename", "Anna Berg", "Ben Pym"),
    ("retype", "Porto", "person"),
    ("drop", "Di Fay"),
    ("drop", "Anna Holt", "met", "Cy Roe"),
    ("add", "Di Fay", "knows", "Anna Holt"),
    ("add", "Ben Pym", "left", "Atlantis"),
]


@pytest.mark.parametrize("seed", [0])
async def test_corrections_step_by_step_give_the_graph_of_correcting_afresh(store, corpus, monkeypatch, seed):
    rng = random.Random(seed)
    store.batch_size = 500
    tenant = corpus.tenant
    documents = {}
    steps = rng.choices(["build", "kill", "correct", "withdraw", "remove"], [4, 1, 4, 2, 1], k=12)
    for step in ["build", *steps]:
        given = rs.Overrides().added(rng.sample(CORRECTIONS, 2))
        held = await store.stored_overrides(tenant)
        source = rng.choice("abcd")
        if step in ("build", "kill"):
            documents[source] = corpus.document(prose(rng), source)
            settings = {"store": store, "phases": rng.choice([2, 6]), **RULES}
            if step == "kill":
                build = rs.build_graph(documents[source], overrides=given, **settings)
                await cancelled(store, monkeypatch, build, rng.randrange(12))
            await rs.build_graph(documents[source], **settings)
            assert step == "kill" or await store.stored_overrides(tenant) == held
        elif step == "correct":
            await store.correct(given, tenant=tenant)
        elif step == "withdraw":
            await store.withdraw(rng.sample(held, len(held) // 2), tenant=tenant)
        elif len(documents) > 1 and documents.pop(source, None):
            await store.remove_document(source, tenant=tenant)
        overrides = rs.Overrides().added(await store.stored_overrides(tenant))
        afresh = await rs.build_graph([documents[s] for s in sorted(documents)], overrides=overrides, **RULES)
        stored = await store.read_graph(tenant)
        shown = {
            "entities": ["name", "type", "aliases", "mentions"],
            "triples": ["source", "predicate", "target"],
        }
        for table, columns in shown.items():
            found, expected = (getattr(graph, table)[columns].values.tolist() for graph in (stored, afresh))
            assert sorted(found) == sorted(expected)


@pytest.fixture
def compared(monkeypatch):
    """The entities that linking is given."""
    found = []
    monkeypatch.setattr(
        links, "link_documents", lambda *given: found.extend(given[0]) or link_documents(*given)
    )
    return found


async def test_adding_a_document_reads_only_the_entities_that_could_join_it(store, corpus, compared):
    settings = {"store": store, **RULES}
    people = [corpus.document(f"{name} left {n} times.") for name in PEOPLE for n in range(6)]
    await rs.build_corpus(people, **settings)
    compared.clear()
    # The entity with the lowest id heads the group, and a new head would need all its members.
    added = max(
        (corpus.document("Cy Roe came.", str(n)) for n in range(200)),
        key=lambda d: d.entity("Cy Roe", "person").id,
    )
    await rs.build_graph(added, **settings)
    assert {entity.name for entity in compared} == {"Cy Roe"} and len(set(compared)) == 3
    await assert_linked_as_afresh(store, corpus.tenant)


async def test_a_new_head_for_a_small_group_leaves_a_large_one_unread(store, corpus, compared):
    def ids(document):
        return [document.entity(name, "person").id for name in ("Cy Roe", "Ben Pym")]

    candidates = [corpus.document("Cy Roe met Ben Pym.", str(n)) for n in range(500)]
    added = max(candidates, key=lambda document: int(ids(document)[0], 16) - int(ids(document)[1], 16))
    other = max(candidates, key=lambda document: ids(document)[1])
    crowd = [corpus.document(f"Cy Roe left {n} times.") for n in range(6)]
    await rs.build_corpus([*crowd, other], store=store, **RULES)
    compared.clear()
    await rs.build_graph(added, store=store, **RULES)
    assert len(set(compared)) == 5
    await assert_linked_as_afresh(store, corpus.tenant)


async def test_an_unchanged_corpus_is_linked_again_only_if_it_has_lost_links(store, corpus, compared):
    people = [corpus.document(f"Cy Roe left {n} times.") for n in range(6)]
    await rs.build_corpus(people[:5], store=store, **RULES)
    await rs.build_corpus(people, store=store, **RULES)
    compared.clear()
    assert not (await rs.build_corpus(people, store=store, **RULES)).changes and not compared
    await store.query(
        "MATCH (e:Entity)-[r:SAME_AS]->() WHERE e.document_id IN $ids DELETE r", ids=[*corpus.ids]
    )
    await rs.build_corpus(corpus.document("Di Fay came."), store=store, **RULES)
    report = await rs.build_corpus(people, store=store, **RULES)
    assert [change.kind for change in report.changes] == ["mended"] * 5
    await assert_linked_as_afresh(store, corpus.tenant)


async def test_a_tenant_whose_links_were_never_counted_is_linked_once_more(store, corpus):
    people = [corpus.document(f"Cy Roe left {n} times.") for n in range(3)]
    await rs.build_corpus(people, store=store, **RULES)
    await store.query("MATCH (k:NameKey {id: $id}) SET k.alike = '[]'", id=make_id(corpus.tenant, "rules"))
    assert not (await rs.build_corpus(people, store=store, **RULES)).changes
    await assert_linked_as_afresh(store, corpus.tenant)
