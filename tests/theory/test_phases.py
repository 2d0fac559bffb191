"""Phases 3 to 6, with a scripted model and with rules."""

import asyncio
import json
import re
from dataclasses import replace

import pytest

import redstring as rs
from redstring.graph import DocumentGraph
from redstring.records import Relation, Theory, TheoryAtom, Triple

from ..scripted import honest, refusal, story

TRIAL = """Ada Orr thinks that nitrate harms trout in Lisbon.

Trout died in the tanks of Ada Orr that had nitrate.

Ben Pym found trout thriving in nitrate near Lisbon."""
SMALL = {"chunk_size": 60, "overlap": 0}


def numbered(answer):
    """A model that extracts honestly, quotes each chunk as an atom, and gives `answer(item)` to the rest."""

    def reply(call):
        if call.extracting:
            return honest(call)
        if "Find the arguments" in call.system:
            role = "hypothesis" if "thinks" in call.text else "evidence"
            atoms = [[1, role, call.text.upper()], [2, "evidence", "The moon is cheese."]]
            return json.dumps({"atoms": atoms, "links": [[2, "supports", 1]]})
        items = re.split(r"(?m)^\d+\.\n", call.prompt)[1:]
        return json.dumps({str(n): answer(item) for n, item in enumerate(items, 1)})

    return reply


def sensible(item):
    if item.startswith("Claim"):
        return "attacks" if "thriving" in item else "supports"
    return "Something that recurs." if "Entity:" in item else "none"


@pytest.fixture
def ask(server):
    return {"model": rs.Endpoint(server.url), "progress": False, "cache": False}


async def test_candidates_are_free_and_a_verified_one_is_marked_and_cites_its_passages(server, build, ask):
    graph = await build(3)
    table = rs.theory.candidates(graph)
    assert len(table) == 3 == len(server.calls) and table["shared_neighbours"].tolist() == [["Lisbon"]] * 3
    server.answer = numbered(lambda item: "none" if "Quy" in item else "Ada Pym Travelled With ada orr.")
    (fact,) = (await rs.theory.infer_relations(graph, **ask)).triples.query("inferred").itertuples()
    assert (fact.source_name, fact.predicate, fact.target_name) == ("Ada Pym", "travelled with", "Ada Orr")
    assert fact.passages == story(2).split("\n\n") and all(
        p in server.calls[-1].prompt for p in fact.passages
    )
    assert len(server.calls) == 4 and not graph.triples["inferred"].any()


async def test_embeddings_add_candidates_that_share_no_neighbour(server, build):
    text = "Ada Orr went off to Lisbon on that day.\n\nBen Pym went off to Porto on another day."
    assert rs.theory.candidates(await build(text, **SMALL)).empty
    embedded = await build(text, embedder=rs.EmbeddingModel(server.url), **SMALL)
    assert len(rs.theory.candidates(embedded)) == 4


async def test_only_recurring_entities_are_described_from_their_telling_mentions():
    text = "We met Anna Holt. All in Porto knew Anna Holt. Anna Holt is a chemist who studies lakes."
    graph = await rs.build_graph(rs.Document(text), model=rs.RuleModel(), phases=["descriptions"])
    described = dict(graph.entities[["name", "description"]].values)
    assert described == {"Anna Holt": "Anna Holt is a chemist who studies lakes.", "Porto": ""}


async def test_atoms_are_quotes_and_links_cross_chunks(server, build):
    server.answer = numbered(sensible)
    graph = await build(TRIAL, phases=6, **SMALL)
    atoms = graph.atoms
    assert (
        atoms["text"].tolist() == TRIAL.split("\n\n") == [TRIAL[a.start : a.end] for a in atoms.itertuples()]
    )
    assert atoms["entities"][0] == ["Ada Orr", "Lisbon"] and "cheese" in str(graph.calls["dropped"].tolist())
    assert set(graph.argument_links["type"]) == {"SUPPORTS", "ATTACKS"}
    assert (
        rs.theory.contested(graph)["id"].tolist() == [atoms["id"][0]] and rs.theory.unsupported(graph).empty
    )
    assert atoms["strength"].tolist() == [0.5] * 3
    doubted = await rs.theory.weigh(graph, base={atoms["id"][2]: 0}, semantics="df-quad")
    assert doubted.atoms["strength"].tolist() == [0.75, 0.5, 0]
    assert rs.plot.arguments_data(doubted)["column"].tolist() == [0, 1, 1]
    assert "[0.75] Ada Orr thinks" in rs.plot.arguments(doubted).texts[0].get_text()


async def test_phases_share_the_limiter_and_the_cache_and_stay_within_the_plan(server, build, ask):
    async def slowly(call):
        await asyncio.sleep(0.01)
        return numbered(sensible)(call)

    server.answer, settings = slowly, {"phases": "all", "concurrency": 8, "cache": True, **SMALL}
    graph = await build(story(20), limiter=rs.CallLimiter(2), **settings)
    plan = await rs.plan(rs.Document(story(20)), model=ask["model"], **settings)
    made = graph.calls["kind"].value_counts()
    assert server.peak == 2 and set(made.index) == {"extract", *plan.phase_calls} - {
        "comparisons",
        "strengths",
    }
    assert all(made.get(phase, 0) <= most for phase, most in plan.phase_calls.items())
    assert "Then arguments: at most" in str(plan)
    assert (await build(story(20), **settings)).calls["cached"].all() and len(server.calls) == made.sum()


async def test_each_phase_stops_at_its_cap_and_a_cut_in_the_reading_is_reported(server, build, caplog):
    server.answer = numbered(sensible)
    graph = await build(20, phases=6, max_calls=2)
    assert graph.calls.query("kind != 'extract'")["kind"].value_counts().max() == 2
    assert len(graph.atoms) == 2 and "arguments phase reached its cap with 18 call(s) unmade" in caplog.text


async def test_a_failed_call_is_an_error_that_keeps_the_rest(server, build, ask):
    graph = await build(TRIAL, **SMALL)
    server.answer = lambda call: (
        refusal(400) if "Ben" in call.text and "Find" in call.system else numbered(sensible)(call)
    )
    with pytest.raises(rs.BuildError, match=r"1 call\(s\) of the arguments phase failed") as error:
        await rs.theory.mine_arguments(graph, **ask)
    assert len(error.value.graph.atoms) == 2
    assert len((await build(TRIAL, phases=["arguments"], allow_partial=True, **SMALL)).atoms) == 2


async def test_rules_tell_methods_from_results_from_conclusions():
    sentences = [
        "Forty plots were assigned to lime or to nothing.",
        "Yield was 18% higher on the limed plots (p = 0.01).",
        "We conclude that lime raises yield.",
    ]
    graph = await rs.build_graph(rs.Document(" ".join(sentences)), model=rs.RuleModel(), phases=6)
    assert graph.atoms[["role", "text"]].values.tolist() == [
        ["evidence", sentences[1]],
        ["hypothesis", sentences[2]],
    ]
    assert graph.atoms["strength"].tolist() == [0.5, 0.6]


@pytest.mark.parametrize(
    ("statement", "links"),
    [
        ("In 40% of the plots lime did not raise the yield.", ["ATTACKS"]),
        ("However, lime never raised the yield.", ["ATTACKS"]),
        ("But I shall presently have to recur to lime and yield.", []),
        ("Lime raised the yield, and rain did not.", ["SUPPORTS"]),
    ],
)
async def test_rules_draw_an_attack_only_from_a_plain_contradiction(statement, links):
    document = rs.Document(f"We conclude that lime raises yield. {statement}")
    graph = await rs.build_graph(document, model=rs.RuleModel(), phases=4)
    assert graph.argument_links["type"].tolist() == links


async def test_a_sentence_that_two_chunks_quote_is_one_atom(server, build):
    quote = "Ada Orr thinks that nitrate harms trout."
    atoms = [[1, "hypothesis", quote], [2, "hypothesis", quote[8:]], [3, "evidence", "Trout died in Lisbon."]]
    reply = json.dumps({"atoms": atoms, "links": [[3, "supports", 2], [2, "supports", 1]]})
    server.answer = lambda call: reply if "Find the arguments" in call.system else numbered(sensible)(call)
    text = f"Ben Pym went off to Porto on that day. {quote} Trout died in Lisbon."
    graph = await build(text, phases=["arguments"], chunk_size=90, overlap=44)
    assert sum(quote in chunk.text for chunk in graph.parts[0].chunks) == 2
    assert graph.atoms["text"].tolist() == [quote, "Trout died in Lisbon."]
    assert graph.argument_links[["target", "source"]].values.tolist() == [graph.atoms["id"].tolist()]


def claims(*texts):
    document = rs.Document(" ".join(texts))
    atoms = [TheoryAtom(str(n), document.id, "hypothesis", text, 0, 1) for n, text in enumerate(texts)]
    return rs.Graph([DocumentGraph(document)], theory=Theory(("arguments",), atoms=atoms))


@pytest.mark.parametrize(
    ("other", "same"),
    [
        ("Therefore, Holt concluded that nitrate had harmed trout.", True),
        ("The trout were harmed by nitrate.", True),
        ("Nitrate does not harm the trout.", False),
        ("Nitrate doesn’t harm the trout.", False),
        ("Nitrate never harms the trout.", False),
        ("No nitrate harms the trout.", False),
        ("The trout were not harmed by nitrate.", False),
        ("Nobody believes that nitrate harms the trout.", False),
        ("Holt does not believe that nitrate harms the trout.", False),
        ("It is false that nitrate harms the trout.", False),
        ("The trout harm nitrate.", False),
    ],
)
async def test_a_claim_is_grouped_with_its_restatement_and_never_with_its_negation(other, same):
    fused = await rs.theory.fuse(claims("Nitrate harms the trout.", other))
    assert fused.theory.restated == ({"1": "0"} if same else {})


async def test_a_model_can_add_paraphrases_but_not_negations(server, ask):
    server.answer = numbered(lambda item: "same")
    graph = claims(
        "Nitrate harms young trout.", "Young trout suffer from nitrate.", "Nitrate never harms young trout."
    )
    assert (await rs.theory.fuse(graph, max_calls=1, **ask)).theory.restated == {"1": "0"}


async def test_restatements_pool_their_links_and_a_claim_needs_evidence_behind_it():
    graph = claims("Lime works.", "We conclude that lime works.", "Soil is sour.", "Rain is acid.")
    links = [Relation("2", "SUPPORTS", "0"), Relation("2", "SUPPORTS", "1"), Relation("3", "SUPPORTS", "1")]
    graph = await rs.theory.weigh(
        await rs.theory.fuse(replace(graph, theory=replace(graph.theory, links=links)))
    )
    assert graph.atoms["strength"].tolist() == [0.75, 0.75, 0.5, 0.5]
    assert rs.theory.unsupported(graph)["id"].tolist() == ["0", "2", "3"]


async def test_planted_communities_are_found_in_levels_and_a_seed_repeats_them():
    document = rs.Document("cliques")
    ids = [document.entity(f"{n // 5}/{n % 5}", "person") for n in range(300)]
    pairs = [(a, b) for a in range(300) for b in range(a // 5 * 5, a)] + [
        (a, (a + 5) % 300) for a in range(0, 300, 5)
    ]
    graph = rs.Graph(
        [DocumentGraph(document, [], ids, [], [Triple(ids[a].id, "knows", ids[b].id) for a, b in pairs])]
    )
    fused = await rs.theory.fuse(graph, seed=3)
    found, names = fused.communities.set_index("id"), {entity.id: entity.name for entity in ids}
    assert found.query("level == 0")["size"].sum() == 300 and (found["size"] % 5 == 0).all()
    for child in found.query("level > 0").itertuples():
        assert set(child.members) < set(found["members"][child.parent])
        assert child.label.split(", ")[0] in [names[id] for id in child.members]
    assert found["level"].max() > 0 and fused.communities.equals(
        (await rs.theory.fuse(graph, seed=3)).communities
    )
    shown = [text.get_text() for text in rs.plot.graph(fused, 8, colour="community").get_legend().texts]
    assert set(shown) <= set(found["label"])


@pytest.mark.parametrize(
    "bad", [{"phases": 7}, {"phases": ["claims"]}, {"max_calls": -1}, {"semantics": "euler"}, {"base": 2}]
)
async def test_a_bad_setting_is_refused_before_any_call(server, build, bad):
    with pytest.raises(rs.InputError, match=next(iter(bad))):
        await build(2, **bad)
    assert not server.calls


async def test_a_clique_is_not_split_and_no_community_spans_two_tenants():
    parts = []
    for tenant in ("one", "other"):
        document = rs.Document("a clique", tenant=tenant)
        people = [document.entity(f"Name {n}", "person") for n in range(12)]
        facts = [Triple(a.id, "knows", b.id) for a in people for b in people if a != b]
        parts.append(DocumentGraph(document, [], people, [], facts))
    found = (await rs.theory.fuse(rs.Graph(parts))).theory.communities
    assert sorted((c.tenant, c.level, len(c.members)) for c in found) == [("one", 0, 12), ("other", 0, 12)]
    assert not (await rs.theory.fuse(rs.Graph())).theory.communities
