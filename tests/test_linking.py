import pytest
from hypothesis import given, settings, strategies as st

from redstring.rules.linking import KINDS, RELATED, candidates, link
from redstring.rules.spotting import spot


def facts(text, terms=()):
    return {" | ".join(fact) for fact in link(text, spot(text, terms))}


def stated(text, terms=()):
    return {fact for fact in facts(text, terms) if RELATED not in fact}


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
    assert stated(text) == set(expected)


def test_terms_are_linked_like_names():
    found = stated("Slowly, soil erosion reduces crop yield.", ["soil erosion", "crop yield"])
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
def test_what_did_not_happen_is_not_stated(text):
    assert "Holt | met | Marsh" not in facts(text)
    assert "Holt | meet | Marsh" not in facts(text)


def test_an_opposite_is_not_stated():
    assert facts("Anna Holt was a Soviet writer.") == {"Anna Holt | is | Soviet"}
    assert facts("Anna Holt was an anti-Soviet writer.") == set()


def test_names_are_only_related_where_the_words_give_nothing():
    assert facts("孔子生于鲁国。", ["孔子", "鲁国"]) == {"孔子 | related to | 鲁国"}


def test_a_pair_is_linked_once_by_its_surest_reading():
    text = "They saw Holt beside Marsh. Holt hired Marsh. Marsh thanked Holt. Holt blamed Holt."
    assert facts(text) == {"Holt | hired | Marsh"}


def test_a_candidate_has_its_sentence_its_kind_and_a_choice_of_predicates():
    text = "It rained. Holt taught music at Leeds College."
    [found] = candidates(text, spot(text))
    assert found.predicates == ("taught music at", "taught at", "music at")
    assert (text[slice(*found.sentence)], found.kind) == ("Holt taught music at Leeds College.", "clause")


def test_places_are_paired_with_the_country_that_the_passage_is_set_in():
    text = "Arvo is a town in Finland. Anglers like Lake Kemi."
    kinds = {(found.source, found.target): found.kind for found in candidates(text, spot(text))}
    assert kinds["Lake Kemi", "Finland"] == "setting"


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        ("Arvo is a town in Finland. Anglers like Lake Kemi.", "Lake Kemi | located in | Finland"),
        ("Anna Holt is a painter. She led Tarn Society tours.", "Anna Holt | affiliated with | Tarn Society"),
        ("Dusk is a film. Critics liked Anna Holt.", "Dusk | involves | Anna Holt"),
        ("Anna Holt is a Polish painter. Critics like Lake Kemi.", "Lake Kemi | related to | Polish"),
        ("They thanked Acme's Anna Holt.", "Anna Holt | affiliated with | Acme"),
    ],
)
def test_the_types_of_a_pair_give_a_predicate_where_the_words_do_not(text, fact):
    assert fact in facts(text)


WORDS = "Holt Acme France Polish is was a the of in by to and who she his not met place city 's , . ( ) 1990"


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(WORDS.split()), min_size=5).map(" ".join))
def test_candidates_are_few_distinct_and_between_spotted_names(text):
    spots = spot(text, ["in . the"])
    found = candidates(text, spots)
    assert len({frozenset(c[:2]) for c in found}) == len(found) <= 2 * len(spots)
    assert [c.sentence for c in found] == sorted(c.sentence for c in found)
    for c in found:
        assert c.source != c.target and {c.source, c.target} <= {s.name for s in spots}
        assert c.kind in KINDS and 1 <= len(c.predicates) <= 4
        assert all(p.islower() and p != "place" for p in c.predicates)
