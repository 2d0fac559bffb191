"""The theory graph in both stores."""

from dataclasses import replace

import pytest

import redstring as rs
from redstring.records import Relation
from redstring.store import Store

from ..theory.test_comparisons import judged, reviewer
from ..theory.test_phases import SMALL, TRIAL, numbered, sensible

RULES = {"model": rs.RuleModel(), "progress": False}


def inferring(item):
    return "Ada Orr disputes Ben Pym" if "Entities:" in item else sensible(item)


@pytest.fixture
def trial(server, build, corpus):
    server.answer = numbered(inferring)
    return lambda text=TRIAL, source="trial", **more: build(
        rs.Document(text, source, corpus.tenant), **SMALL | more
    )


async def test_all_six_phases_read_back_as_they_were_built(store, trial, corpus, monkeypatch):
    used = set()
    for name in ("triples", "entities", "argument_components", "relations", "communities"):
        upsert = getattr(Store, f"upsert_{name}")
        monkeypatch.setattr(Store, f"upsert_{name}", lambda *given, f=upsert: used.add(f) or f(*given))
    expected = await trial(phases=6)
    theory = expected.theory
    assert theory.inferred and theory.descriptions and theory.links and theory.communities
    for cache in (False, False):
        assert (await trial(phases=6, store=store, cache=cache)).theory == theory
        stored = await store.read_graph(corpus.tenant)
        assert stored.theory == theory and stored.triples.equals(expected.triples)
    assert len(used) == 5


async def test_phases_run_alone_replace_their_own_results_and_a_copy_has_them(store, corpus, tmp_path):
    text = replace(rs.sample.document(), tenant=corpus.tenant)
    graph = await rs.build_graph(text, store=store, **RULES)
    graph = await rs.theory.fuse(await rs.theory.mine_arguments(graph, **RULES), store=store)
    graph = await rs.theory.weigh(await rs.theory.fuse(graph, seed=5), store=store, base=0.3)
    stored = await store.read_graph(corpus.tenant)
    assert stored.theory == graph.theory and len(stored.atoms) > 20
    async with rs.open_store(tmp_path / "copy.db") as copy:
        await copy.write_graph(stored)
        assert (await copy.read_graph(corpus.tenant)).theory == graph.theory


async def test_a_failed_write_keeps_the_old_theory_and_another_version_is_refused(store, trial, corpus):
    graph = await trial(phases=6, store=store)
    broken = replace(
        graph.theory, atoms=graph.theory.atoms[:1], links=[Relation("nobody", "ATTACKS", "nothing")]
    )
    with pytest.raises(rs.StoreError, match="nobody"):
        await store.write_theory(replace(graph, theory=broken))
    with pytest.raises(rs.StoreError, match="this version"):
        await rs.theory.weigh(await trial(TRIAL + " More.", phases=4), store=store)
    assert (await store.read_graph(corpus.tenant)).theory == graph.theory


async def test_corpus_wide_results_take_in_earlier_builds_and_go_stale(store, trial, corpus):
    first = await trial(phases=6, store=store)
    second = await trial(TRIAL.split("\n\n")[0], "echo", phases=6, store=store)
    stored = await store.read_graph(corpus.tenant)
    assert (
        len(second.atoms) == 1 and len(stored.theory.restated) == 1 and not stored.communities["stale"].any()
    )
    await trial("Cy Roe went off to Porto.", "echo", store=store)
    stored = await store.read_graph(corpus.tenant)
    assert stored.atoms["id"].equals(first.atoms["id"]) and stored.communities["stale"].all()


CLAIMS = [
    "Ada Orr was in Lisbon with Zed Quax.",
    "Ada Orr was not in Lisbon.",
    "Ada Orr was in Lisbon that year.",
    "Ben Pym went off to Porto.",
]


@pytest.fixture
def review(server, store, corpus, tmp_path):
    """Build from some of the claims, each a file. Gives the whole stored graph."""
    server.answer = reviewer
    for n, claim in enumerate(CLAIMS):
        (tmp_path / f"{n}.txt").write_text(claim)

    async def review(*names, **more):
        server.calls.clear()
        settings = {"model": rs.Endpoint(server.url), "phases": 6, "progress": False} | more
        files = [tmp_path / f"{name}.txt" for name in names]
        graph = await rs.build_graph(files, store=store, tenant=corpus.tenant, **settings)
        corpus.ids |= {part.document.id for part in graph.parts}
        return await store.read_graph(corpus.tenant)

    return review


async def test_only_a_new_papers_pairs_are_judged_and_what_was_paid_for_stays(review, server, tmp_path):
    first = await review(0, 1, 3)
    assert (
        len(rs.theory.disagreements(first)) == 1 and first.communities["summary"].str.endswith("[1].").all()
    )
    assert first.atoms["strength"].lt(0.5).tolist() == [True, True, False]
    added = await review(2)
    assert len(judged(server.calls)) == 2 and all(CLAIMS[2] in pair for pair in judged(server.calls))
    assert not any("Porto" in call.prompt for call in server.calls)
    assert len(rs.theory.disagreements(added)) == 2 and len(added.theory.restated) == 1
    (tmp_path / "1.txt").rename(tmp_path / "11.txt")
    for settings in (
        {},
        {"phases": 2},
        {"phases": ["comparisons", "communities"], "model": rs.Endpoint(server.url)},
    ):
        again = await review(0, 11, **settings)
        assert not server.calls and len(rs.theory.disagreements(again)) == 2
        assert again.atoms["strength"].tolist() == added.atoms["strength"].tolist()
        assert sorted(again.communities["summary"]) == sorted(added.communities["summary"])


async def test_a_summary_goes_with_a_dropped_fact_that_it_cites_but_outlives_a_rename(review, store, corpus):
    before = await review(0, 1, 3)
    summaries = [community.summary for community in before.theory.communities]
    cited = next(summary.citations[0] for summary in summaries if "Lisbon" in summary.text)
    facts = before.triples[["source_name", "predicate", "target_name"]].itertuples(index=False, name=None)
    fact = next(fact for fact in facts if " ".join(fact) == cited.fact)

    await review(0, 1, 3, phases=2, overrides=rs.Overrides(rename={"Porto": "Oporto"}))
    after = await review(0, 1, 3, phases=2, overrides=rs.Overrides(drop=[fact]))
    left = [community.summary for community in after.theory.communities if community.summary]
    assert left and set(left) == {summary for summary in summaries if cited not in summary.citations}


@pytest.mark.parametrize("is_removed", [True, False])
async def test_verdicts_and_summaries_go_with_a_text(review, store, corpus, tmp_path, caplog, is_removed):
    before = await review(0, 1, 3)
    assert len(before.theory.compared) == 1 and "Zed Quax" in str(before.theory.communities)
    if is_removed:
        await store.remove_document(tmp_path / "0.txt", tenant=corpus.tenant)
    else:
        (tmp_path / "0.txt").write_text("It rained.")
        await review(0, phases=2)
    after = await store.read_graph(corpus.tenant)
    assert rs.theory.disagreements(after).empty and "damaged" not in caplog.text
    assert after.atoms["strength"].isna().tolist() == [True, False] and after.communities["stale"].all()
    summaries = str([community.summary for community in after.theory.communities])
    assert "Porto" in summaries and "Quax" not in summaries
    assert not is_removed or "Quax" not in repr(await corpus.dump(store))
