from dataclasses import replace

import pytest

from redstring.consolidation import consolidate, link_documents, unclear_pairs
from redstring.errors import InputError
from redstring.graph import DocumentGraph, Graph
from redstring.overrides import Overrides
from redstring.records import Document, Mention

HOLTS = ["Anna Holt", "Peter Holt", "Holt"]


def part(names, text="", source="a"):
    """Names are "Anna" for a person, or "Porto/place". Each repeat is a mention."""
    document = Document(text, source=source)
    found = [document.entity(*f"{name}/person".split("/")[:2]) for name in names]
    mentions = [Mention(entity.id, "", 0, 0) for entity in found]
    return DocumentGraph(document, entities=list(dict.fromkeys(found)), mentions=mentions)


def joined(graph):
    return sorted((e.name, e.type, *e.aliases) for e in graph.joined_entities)


def ids(graph, *names):
    return tuple(next(e.id for e in graph.entities if e.name == name) for name in names)


def linked(*documents, **overrides):
    parts = [
        consolidate(part(names, source=str(i)), Overrides(**overrides)) for i, names in enumerate(documents)
    ]
    entities = [entity for p in parts for entity in p.joined_entities]
    links = link_documents(entities, Overrides(**overrides))
    assert links == link_documents(entities[::-1], Overrides(**overrides))
    return Graph(parts, links)


def test_the_fullest_name_is_the_head_and_each_merge_has_a_reason():
    before = part(["Dr. Carvalho", "Carvalho", "Carvalho", "Dr. Ines Carvalho", "Ines Carvalho"])
    after = consolidate(before)
    assert joined(after) == [("Ines Carvalho", "person", "Carvalho", "Dr. Carvalho", "Dr. Ines Carvalho")]
    assert (after.entities, after.mentions) == (before.entities, before.mentions)
    assert all('"Carvalho"' in m.reason for m in after.merges if (m.entity_id,) == ids(after, "Carvalho"))
    assert [m.entity_id for m in after.merges] == sorted(after.heads)
    assert consolidate(replace(before, entities=before.entities[::-1])).merges == after.merges
    assert consolidate(after) == after


def test_a_name_heads_its_acronym():
    names = [
        "WHO/organization",
        "World Health Organization (WHO)/other",
        "World Health Organization/organization",
    ]
    assert [entity.name for entity in consolidate(part(names)).joined_entities] == [
        "World Health Organization"
    ]


def test_one_name_with_several_types_takes_the_best_supported():
    names = ["Norvik/place", *["Norvik/organization"] * 2, *["Norvik/other"] * 5]
    assert joined(consolidate(part(names))) == [("Norvik", "organization")]


@pytest.mark.parametrize(
    "names",
    [
        ["Ines Carvalho", "Carvalho/organization"],
        ["Ines Carvalho", "Carvalho/other"],
        ["Ines Carvalho/other", "Carvalho"],
    ],
)
def test_a_mistyped_name_still_joins(names):
    after = consolidate(part(names, "Ines Carvalho spoke. Carvalho left."))
    assert joined(after) == [("Ines Carvalho", "person", "Carvalho")]


@pytest.mark.parametrize(
    ("names", "text", "count"),
    [
        (["Georgia", "Georgia/place"], "Georgia smiled. Wine is made in Georgia.", 2),
        (["Georgia", "Georgia/place", "Georgia/other"], "My sister Georgia flew to Georgia.", 2),
        (["Georgia", "Georgia/place"], "Wine is made in Georgia. Georgia borders Turkey.", 1),
        (["George Washington", "Washington/place"], "George Washington never lived in Washington.", 2),
        (["Oxford/organization", "Oxford University/organization"], "It rains in Oxford.", 2),
    ],
)
def test_the_text_says_whether_a_name_has_two_senses(names, text, count):
    assert len(consolidate(part(names, text)).joined_entities) == count


def test_unclear_pairs_are_the_plausible_ones_left_apart():
    graph = part(
        [*HOLTS, "Mr. Berg", "Mrs. Berg", "York/place", "New York/place", "Ines Carvalho", "Carvalho"]
    )
    pairs = {(a.name, b.name) for a, b in unclear_pairs(graph, Overrides())}
    assert pairs == {("Holt", "Anna Holt"), ("Holt", "Peter Holt")}
    assert unclear_pairs(graph, Overrides(same=[("Holt", "Anna Holt")])) == []


def test_a_judged_pair_is_joined_unless_the_user_says_otherwise():
    graph = part(HOLTS)
    judged = [ids(graph, "Holt", "Anna Holt")]
    assert [m.reason for m in consolidate(graph, judged=judged).merges] == ["the model judged them the same"]
    overruled = consolidate(graph, Overrides(different=[("Holt", "Anna Holt")]), judged)
    assert ("Anna Holt", "person") in joined(overruled)


def test_a_judge_that_says_yes_to_both_rivals_is_ignored():
    graph = part(HOLTS)
    assert not consolidate(graph, judged=[ids(graph, "Holt", rival) for rival in HOLTS[:2]]).merges


def test_a_judged_id_must_be_of_the_document():
    with pytest.raises(InputError, match="judged"):
        consolidate(part(HOLTS), judged=[("x", "y")])


def test_same_beats_every_guard():
    after = consolidate(part(["Mr. Holt", "Mrs. Holt"]), Overrides(same=[("mr.  holt", "MRS. HOLT")]))
    assert [m.reason for m in after.merges] == ["your override"]


def test_different_holds_through_a_third_name():
    overrides = Overrides(different=[("Carvalho", "Ines")])
    after = consolidate(part(["Ines Carvalho", "Carvalho", "Ines"]), overrides)
    assert len({after.heads.get(id, id) for id in ids(after, "Carvalho", "Ines")}) == 2


def test_a_name_different_from_itself_keeps_its_types_apart():
    graph = part(["Norvik/place", "Norvik/organization"])
    assert not consolidate(graph, Overrides(different=[("Norvik", "Norvik")])).merges


@pytest.mark.parametrize(
    "settings",
    [
        {"same": [("A", "B"), ("B", "C")], "different": [("c", "a")]},
        {"same": ("Al", "Bo")},
        {"same": "AB"},
        {"same": {"A": "B"}},
        {"same": None},
        {"different": [("A", "B", "C")]},
        {"different": [("A", " ")]},
        {"different": [("A", 1)]},
    ],
)
def test_bad_overrides_are_refused(settings):
    with pytest.raises(InputError):
        Overrides(**settings)


def test_overrides_are_values():
    assert {Overrides(same=[["A", "B"]])} == {Overrides(same=(("A", "B"),))}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["Ines Carvalho"], ["Dr. Ines Carvalho"]),
        (["Ines Carvalho"], ["Ines Carvalho/other"]),
        (["John A. Holt", "John Holt"], ["John Holt"]),
        (["Porto/place"], ["Porto/GPE"]),
        (["USA/place"], ["the United States/place"]),
        (["Neutrinos/concept"], ["neutrino/concept"]),
    ],
)
def test_a_distinctive_name_links_documents(first, second):
    assert len(linked(first, second).joined_entities) == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["Holt"], ["Holt"]),
        (["Holt/other"], ["Holt/other"]),
        (["John"], ["John"]),
        (["Dr. Holt"], ["Dr. Holt"]),
        (["Anna Holt", "Holt"], ["Peter Holt", "Holt"]),
        (["John Holt"], ["Mrs. John Holt"]),
        (["John A. Holt", "John Holt"], ["John B. Holt", "John Holt"]),
        (["the Institute/organization"], ["the Institute/organization"]),
        (["ACC/organization"], ["ACC/organization"]),
        (["Georgia"], ["Georgia/place"]),
    ],
)
def test_a_name_that_could_be_anyones_does_not(first, second):
    assert not linked(first, second).links


def test_two_entities_of_one_document_are_never_linked():
    a, b = Document("", source="a"), Document("", source="b")
    entities = [
        a.entity("Blue Harbour", "place"),
        a.entity("Blue Harbour", "other"),
        b.entity("Blue Harbour", "place"),
    ]
    assert link_documents(entities, Overrides()) == []


def test_overrides_reach_across_documents():
    assert linked(["Boz"], ["Charles Dickens"], same=[("Boz", "Charles Dickens")]).links
    assert not linked(["John Holt"], ["John Holt"], different=[("John Holt", "John Holt")]).links
