"""Claims across documents, whose they are, and summaries of communities."""

import json

import pytest

import redstring as rs
from redstring.rules import holder_of
from redstring.theory import pairing

from ..scripted import honest
from .test_phases import numbered

RULES = {"model": rs.RuleModel(), "phases": 6, "progress": False}


def papers(*texts, **more):
    return [rs.Document(text, str(n), **more) for n, text in enumerate(texts)]


def conflicts(graph):
    return sorted(
        "".join(sorted(pair))
        for pair in rs.theory.disagreements(graph)[["document", "other_document"]].values
    )


def reviewer(call):
    """Each chunk is one claim. Two conflict if only one has "not", and each summary cites its first fact."""
    if call.extracting:
        return honest(call)
    if "Find the arguments" in call.system:
        return json.dumps({"atoms": [[1, "hypothesis", call.text, "author"]], "links": []})

    def answer(item):
        if item.startswith("A: "):
            a, b = (" not " in line for line in item.splitlines() if line[1:2] == ":")
            return "same" if a == b else "conflict"
        return f"[1] {item.splitlines()[0][4:]}. [77] It rains." if item.startswith("[1]") else "none"

    return numbered(answer)(call)


def judged(calls):
    """The pairs that a server was asked about, as their two claims."""
    lines = [line[3:] for call in calls for line in call.prompt.splitlines() if line[:3] in ("A: ", "B: ")]
    return list(zip(lines[::2], lines[1::2], strict=True))


@pytest.mark.parametrize(
    "texts",
    [
        ("A beats B.", "A does not beat B.", "B beats A."),
        ("Drug A beat drug B", "Drug A didn't beat drug B", "Drug A was beaten by drug B"),
        (
            "velotan outperforms dorimol.",
            "velotan fails to outperform dorimol.",
            "dorimol is superior to velotan.",
        ),
        (
            "Velotan is more effective than dorimol.",
            "Velotan is no more effective than dorimol.",
            "Velotan is less effective than dorimol.",
        ),
        (
            "We found that velotan reduces eye pressure.",
            "In this trial, velotan did not significantly reduce eye pressure (p = 0.4).",
            "We conclude that velotan increases eye pressure.",
        ),
        ("Velotan lowered pain by 20%.", "Velotan had no effect on pain.", None),
        (
            "Velotan lowers pressure more than dorimol in adults.",
            "Velotan does not lower pressure more than dorimol.",
            "Dorimol lowered pressure more than velotan in adults.",
        ),
        (
            "Survival was longer with velotan than with dorimol.",
            "Survival was not longer with velotan than with dorimol.",
            "Survival was shorter with velotan than with dorimol.",
        ),
        (
            "Velotan is safer than dorimol.",
            "Velotan is not safer than dorimol.",
            "Dorimol is safer than velotan.",
        ),
        ("Tea exceeds coffee in price.", "It is not true that tea exceeds coffee.", "Coffee exceeds tea."),
        ("Tea is linked to less pain.", "Tea is not linked to less pain.", "Tea is linked to more pain."),
        ("Beta blockers are safer than tea.", "Tea is safer than beta blockers.", None),
        ("Velotan kills lice.", "Velotan does not kill lice.", None),
    ],
)
async def test_a_claim_conflicts_with_its_negation_and_its_reverse_which_agree(texts):
    graph = await rs.build_graph(papers(*filter(None, texts)), **RULES)
    assert conflicts(graph) == (["01", "02"] if texts[2] else ["01"])


@pytest.mark.parametrize(
    "texts",
    [
        ("Velotan reduces pain in children.", "Velotan does not reduce pain in adults."),
        ("Velotan reduces pain.", "Velotan may increase pain."),
        ("Velotan reduces pain.", "Does velotan increase pain?"),
        ("Velotan reduces pain.", "We asked whether velotan increases pain."),
        ("Velotan reduces pain.", "Nobody believes that velotan increases pain."),
        ("Velotan reduces pain.", "Stopping velotan increases pain."),
        ("Velotan reduces pain.", "Velotan not only reduces pain."),
        ("Velotan reduces pain.", "Velotan increases pain relief."),
        ("Vitamin A reduces pain.", "Vitamin D increases pain."),
        ("Velotan is cheaper than dorimol.", "Dorimol is better than velotan."),
        ("The treatment reduces pain.", "The treatment does not reduce pain."),
        ("Our method beats velotan.", "Velotan beats our method."),
        ("Velotan beats dorimol.", "Some claim that dorimol beats velotan."),
    ],
)
async def test_rules_find_no_conflict_where_none_is_plain(texts):
    assert conflicts(await rs.build_graph(papers(*texts), **RULES)) == []


@pytest.mark.parametrize(
    ("text", "holder"),
    [
        ("Lime raises yield.", "author"),
        ("We believe that lime raises yield.", "author"),
        ("These results suggest that lime raises yield.", "author"),
        ("Regression showed that lime raises yield.", "author"),
        ("Figure 2 shows that lime raises yield.", "author"),
        ("It is concluded that lime raises yield.", "author"),
        ("Although Holt claimed that lime works, we found that it does not.", "author"),
        ("Holt claims that lime raises yield.", "Holt"),
        ("However, Anna Holt has argued that lime raises yield.", "Anna Holt"),
        ("Holt et al. (2010) showed that lime raises yield.", "Holt et al."),
        ("According to Mr. Holt, lime raises yield.", "Mr. Holt"),
        ("Farmers believe that lime raises yield.", "others"),
        ("Previous studies have suggested that lime raises yield.", "others"),
        ("It is widely believed that lime raises yield.", "others"),
        ("Lime is thought to raise yield.", "others"),
    ],
)
def test_rules_say_whose_a_claim_is(text, holder):
    assert holder_of(text) == holder


async def test_a_view_that_an_author_refutes_is_not_counted_as_theirs():
    refuting = "Holt claims that lime raises yield. We conclude that lime does not raise yield."
    graph = await rs.build_graph(papers(refuting, "Lime does not raise yield."), **RULES)
    reported, own, echo = graph.atoms.itertuples()
    assert (reported.holder, own.holder) == ("Holt", "author") and conflicts(graph) == []
    assert reported.strength < 0.5 < own.strength and own.attackers == 0 and echo.claim == own.id


async def test_a_model_names_the_holder_who_must_be_in_the_text(server, build):
    said = ["Ada Orr", "Nobody Known", "the authors", "author"]
    sentences = [f"Ada Orr thinks that {n} trout died in Lisbon." for n in range(4)]
    sentences[2] = "No trout died in Lisbon."
    atoms = [[n, "hypothesis", sentences[n], holder] for n, holder in enumerate(said)]
    reply = json.dumps({"atoms": atoms, "links": [[0, "attacks", 2]]})
    server.answer = lambda call: honest(call) if call.extracting else reply
    graph = await build(" ".join(sentences), chunk_size=3000, phases=["arguments", "strengths"])
    assert graph.atoms["holder"].tolist() == ["Ada Orr", "others", "author", "Ada Orr"]
    assert set(graph.atoms["strength"]) == {0.5}


async def test_the_side_with_more_papers_is_stronger_and_a_topic_keeps_its_conflicts():
    texts = [
        "Lime raises yield.",
        "Lime increased yield.",
        "Results\n\nLime reduces yield.",
        "Lime raises yield.",
    ]
    documents = papers(*texts, "Tea beats coffee.", "Coffee beats tea.")
    documents[2] = rs.Document(texts[2], "2", sections=(rs.Section("Results", 0, len(texts[2])),))
    graph = await rs.build_graph(documents, **RULES)
    assert graph.atoms["strength"][0] > 0.5 > graph.atoms["strength"][2]
    assert conflicts(graph.about("tea")) == ["45"] and conflicts(graph.about("lime")) == ["02", "12", "23"]
    row = rs.theory.disagreements(graph).iloc[0]
    assert (row.text, row.other_text, row.other_section) == (texts[0], "Lime reduces yield.", "Results")
    links = graph.argument_links.query("source_document == '4'")
    assert links[["type", "target_document"]].values.tolist() == [["ATTACKS", "5"]]


async def test_tenants_are_not_compared_and_a_graph_without_the_phase_is_refused():
    documents = [*papers("Tea beats coffee.", tenant="one"), *papers("Coffee beats tea.", tenant="other")]
    assert conflicts(await rs.build_graph(documents, **RULES)) == []
    with pytest.raises(rs.InputError, match="phases=6"):
        rs.theory.disagreements(await rs.build_graph(documents, **RULES | {"phases": 4}))


async def test_a_model_judges_within_the_cap_and_the_rest_is_reported(server, caplog):
    server.answer = reviewer
    texts = [f"Ada Orr was {'not ' * (n % 2)}in Lisbon on day {n}." for n in range(12)]
    model = {"model": rs.Endpoint(server.url), "progress": False}
    graph = await rs.build_graph(papers(*texts), phases=4, **model)
    cut = await rs.theory.fuse(graph, max_calls=1, **model)
    assert len(judged(server.calls)) == 8 and "pair(s) of claims unjudged" in caplog.text
    assert len(conflicts(cut)) <= 8 and "conflicts may be missing" in caplog.text
    whole = await rs.theory.fuse(cut, **model)
    asked = judged(server.calls)
    assert len(asked) == len(set(map(frozenset, asked))) == len(whole.theory.compared) > 8
    assert (await rs.theory.fuse(whole)).theory.compared[0].judge  # rules do not undo what was paid for


async def test_a_claim_looks_at_few_others_however_common_its_entities_are(monkeypatch):
    graph = await rs.build_graph(
        papers(*(f"Anna Holt beats Ben Pym in round {n}." for n in range(300))), **RULES
    )
    atoms = sorted(graph.theory.atoms, key=lambda atom: atom.document_id)
    cosines = []
    monkeypatch.setattr(pairing.math, "fsum", lambda terms: cosines.append(1) or sum(terms))
    assert len(list(pairing.likely_pairs(graph, atoms))) == 300 * pairing.PARTNERS
    assert len(cosines) <= 300 * 2 * pairing.REACH


async def test_a_summary_keeps_only_sentences_with_a_valid_citation():
    def complete(system, prompt):
        summary = (
            "Anna Holt is rich. Ben Pym met Anna Holt in spring. [2] Ben Pym flew to Mars [1]. "
            "Anna Holt owns Porto [7]. Anna Holt lives in Porto [1, 9][2]. She knows Ben Pym [2]."
        )
        assert prompt == "1.\n[1] Anna Holt lives in Porto\n[2] Ben Pym met Anna Holt"
        return json.dumps({"1": summary})

    graph = await rs.build_graph(papers("Anna Holt lives in Porto. Ben Pym met Anna Holt."), **RULES)
    assert graph.communities[["summary", "citations"]].values.tolist() == [["", []]]
    (row,) = (await rs.theory.fuse(graph, model=rs.ChatModel(complete))).communities.itertuples()
    assert (
        row.summary
        == "Ben Pym met Anna Holt in spring [1]. Anna Holt lives in Porto [2]. She knows Ben Pym [1]."
    )
    assert row.citations[0] == {
        "fact": "Ben Pym met Anna Holt",
        "sentence": "Ben Pym met Anna Holt.",
        "document": "0",
    }


async def test_the_small_default_model_is_not_asked_to_compare(caplog):
    def complete(system, prompt):
        assert "two statements" not in system
        atoms = json.dumps({"atoms": [[1, "hypothesis", prompt, "author"]], "links": []})
        return atoms if "Find the arguments" in system else "[1] names: Velotan (concept)"

    texts = papers("Velotan reduces pain.", "Velotan does not reduce pain.", "Velotan is sold in pairs.")
    model = rs.ChatModel(complete, name="SmolLM3-3B")
    graph = await rs.build_graph(texts, model=model, phases=["arguments", "comparisons"], progress=False)
    assert conflicts(graph) == ["01"] and "too small to compare claims" in caplog.text
