"""What is offered for review, and what becomes of a judge's verdicts."""

import json
import re

import pytest

import redstring as rs
from redstring.consolidation import consolidate
from redstring.consolidation.doubts import doubts
from redstring.consolidation.judge import BATCH, MAX_PAIRS, agreed
from redstring.overrides import NO_OVERRIDES

from .test_consolidate import HOLTS, ids, joined, linked, part

FILLER = " The weather stayed fine." * 40


def doubtful(names, text=""):
    return rs.doubtful_pairs(rs.Graph([consolidate(part(names, text))]))


@pytest.mark.parametrize(
    ("names", "text", "reason"),
    [
        (["Owen Pryce", "Owen Pryce Jr."], "", "part of a person's name"),
        (["Kestrel/org", "Blue Harbour/org"], "Kestrel (Blue Harbour) closed.", "side by side"),
        (["Kierunavaara/place", "Kiirunavaara/place"], "", "spelled alike"),
        (["NAVFOR/org", "Naval Forces/org"], "", "its letters fit"),
        (["Halden/event", "Halden School of Art/org"], "", "part of a name"),
        (
            ["Kestrel/org", "Norvik/org"],
            "Kestrel grew, and by 1950 people called Norvik.",
            "introduced as a name",
        ),
        (["Kestrel Agreement/event", "Kestrel Protocol/event"], "", "a rare word in common"),
        (["Lucy", "Miss Berg"], "Miss Berg came in. Lucy sat down.", "a given name and a surname"),
    ],
)
def test_weak_evidence_is_offered_and_not_joined(names, text, reason):
    assert list(doubtful(names, text)["reason"]) == [reason]


@pytest.mark.parametrize(
    "names",
    [
        ["York/place", "New York/place"],
        ["Apollo 11/event", "Apollo 13/event"],
        ["Japan/place", "Japanese/place"],
        ["selection/concept", "natural selection/concept"],
        ["Anna", "Anna's parents"],
        ["Mr. Berg", "Mrs. Berg"],
    ],
)
def test_what_is_plainly_two_is_not_offered(names):
    pairs = doubtful(names)
    assert pairs.empty and "other_passage" in pairs


def test_the_passages_are_those_in_which_the_names_come_closest():
    text = f"Anna Holt sang.{FILLER} Peter Holt came. Holt bowed.{FILLER}"
    pairs = doubtful(HOLTS, text).set_index("other_name")
    assert all("Holt bowed" in passage and len(passage) < 400 for passage in pairs["passage"])
    assert pairs["other_passage"]["Anna Holt"].startswith("Anna Holt sang.")
    assert pairs["other_passage"]["Peter Holt"] == pairs["passage"]["Peter Holt"]


def test_a_name_too_weak_to_link_documents_is_offered_once_until_it_is_settled():
    papers = [["CI/other"]] * 3 + [["Anna Holt"]] * 2
    pairs = rs.doubtful_pairs(linked(*papers))
    assert pairs[["name", "document", "other_document"]].to_numpy().tolist() == [["CI", "0", "1"]]
    for verdict in ("same", "different"):
        assert rs.doubtful_pairs(linked(*papers, **{verdict: [("CI", "CI")]})).empty


def test_a_judged_name_is_no_longer_offered_to_its_rival():
    graph = part(HOLTS)
    assert rs.doubtful_pairs(rs.Graph([consolidate(graph, judged=[ids(graph, "Holt", "Anna Holt")])])).empty


def test_a_chain_of_verdicts_never_joins_two_that_the_judge_calls_different():
    asked = list(doubts(part(["Kestrel/org", "Kestrel Air/org", "Kestrel Air Cargo/org"]), NO_OVERRIDES))
    assert len(agreed(asked, ["same", "same", "unsure"])) == 2
    assert agreed(asked, ["same", "same", "different"]) == []


def test_two_names_of_one_group_cannot_bridge_two_others():
    graph = part(["Kestrel/org", "KESTREL/other", "Kestrel Air/org", "Kestrel Sea/org"])
    judged = [ids(graph, "Kestrel", "Kestrel Air"), ids(graph, "KESTREL", "Kestrel Sea")]
    assert joined(consolidate(graph, judged=judged)) == joined(consolidate(graph))


async def test_the_judge_is_asked_a_capped_number_of_times():
    stems = [f"{a}{b}{c}vik".title() for a in "bdfgklm" for b in "aeiou" for c in "lmnrstv"]
    names = [name for stem in stems for name in (stem, f"{stem} Works")]

    def complete(system, prompt):
        if '"same"' in system:
            return json.dumps(dict.fromkeys(re.findall(r"^(\d+)\.$", prompt, re.M), "unsure"))
        return "[1] names: " + "; ".join(f"{name} (organization)" for name in names if name in prompt)

    text = rs.Document("\n\n".join(f"They sold {name} in May." for name in names))
    graph = await rs.build_graph(text, model=rs.ChatModel(complete, name="x"), judge=True, progress=False)
    assert len(rs.doubtful_pairs(graph)) > MAX_PAIRS
    assert list(graph.calls["kind"]).count("judge") == MAX_PAIRS / BATCH
