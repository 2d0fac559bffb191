import pytest
from hypothesis import given, settings, strategies as st

from redstring.rules.linking import Link, link
from redstring.rules.spotting import spot


def facts(text, terms=()):
    return {" | ".join(fact[:3]) for fact in link(text, spot(text, terms))}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ada Holt founded Acme in 1990.", ["Ada Holt | founded | Acme"]),
        ("Acme was later bought by Zenith.", ["Acme | bought by | Zenith"]),
        ("Paris is the capital of France.", ["Paris | capital of | France"]),
        ("They reached Lima, the capital of Peru.", ["Lima | capital of | Peru"]),
        ("They thanked Holt, who leads Acme.", ["Holt | leads | Acme"]),
        ("They met Holt's daughter Ines.", ["Ines | daughter of | Holt"]),
        ("They met the Polish chemist Ada Holt.", ["Ada Holt | is | Polish"]),
        ("Holt spent her childhood in Leeds.", ["Holt | spent childhood in | Leeds"]),
        ("Holt tried to stop Marsh.", ["Holt | tried to stop | Marsh"]),
        ("Holt joined Acme and married Marsh.", ["Holt | joined | Acme", "Holt | married | Marsh"]),
        (
            "Holt visited Spain, Peru and Chile.",
            [f"Holt | visited | {x}" for x in ("Spain", "Peru", "Chile")],
        ),
        (
            "Born in Leeds, Holt studied law. She joined Acme.",
            ["Holt | born in | Leeds", "Holt | joined | Acme"],
        ),
        ("Acme is a company. The firm owns Zenith.", ["Acme | owns | Zenith"]),
        (
            "Holt was born on 3 May 1901 in Lyon, France.",
            ["Holt | born in | Lyon", "Holt | born in | France", "Lyon | located in | France"],
        ),
    ],
)
def test_facts_read_as_the_text_states_them(text, expected):
    assert facts(text) == set(expected)


def test_terms_are_linked_like_names():
    found = facts("Slowly, soil erosion reduces crop yield.", ["soil erosion", "crop yield"])
    assert found == {"soil erosion | reduces | crop yield"}


@pytest.mark.parametrize(
    "text",
    [
        "Holt never met Marsh.",
        "Holt did not meet Marsh.",
        "Holt didn't meet Marsh.",
        "Holt left to meet Marsh.",
    ],
)
def test_what_did_not_happen_is_not_facts(text):
    assert "Holt | met | Marsh" not in facts(text)
    assert "Holt | meet | Marsh" not in facts(text)


def test_an_opposite_is_not_stated():
    assert facts("Anna Holt was a Soviet writer.") == {"Anna Holt | is | Soviet"}
    assert facts("Anna Holt was an anti-Soviet writer.") == set()


def test_each_statement_is_a_link_that_cites_its_sentence():
    sentences = ["Holt led Acme in 2004.", "It rained.", "Holt led Acme in 2015.", "Holt sued Acme."]
    text = " ".join(sentences)
    assert link(text, spot(text)) == [
        Link("Holt", "led", "Acme", (0, 22)),
        Link("Holt", "led", "Acme", (34, 56)),
        Link("Holt", "sued", "Acme", (57, 72)),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Arvo is a town in Finland. Anglers like Lake Kemi.",
        "Anna Holt is a painter. She read Tarn Society leaflets.",
        "Dusk is a film. Critics liked Anna Holt.",
        "It rained. They saw Holt beside Marsh.",
    ],
)
def test_nothing_is_guessed_from_the_topic_or_from_nearness(text):
    assert [found for found in link(text, spot(text)) if found.sentence[0] > 0] == []


WORDS = "Holt Acme France Polish is was a the of in by to and who she his not met place city 's , . ( ) 1990"


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(WORDS.split()), min_size=5).map(" ".join))
def test_links_are_distinct_ordered_and_between_spotted_names(text):
    spots = spot(text, ["in . the"])
    links = link(text, spots)
    assert len(set(links)) == len(links)
    assert [found.sentence for found in links] == sorted(found.sentence for found in links)
    for source, predicate, target, sentence in links:
        assert source != target and {source, target} <= {found.name for found in spots}
        assert source in text[slice(*sentence)] or target in text[slice(*sentence)]
        assert predicate.islower() and predicate != "place"
