import re
from itertools import pairwise

import pytest
from hypothesis import given, settings, strategies as st

from redstring.rules import TextIndex


def spot(text, terms=()):
    return TextIndex(text, dict.fromkeys(terms, "other")).spots


def names(text, terms=()):
    return [" ".join(text[found.start : found.end].split()) for found in spot(text, terms)]


@pytest.mark.parametrize(
    "marked",
    [
        "<Ada> wrote to <Charles Babbage>.",
        "<Ludwig van Beethoven> never heard the <Voice of America>.",
        "He read <J. R. R. Tolkien> at <NASA> in the <U.S.> He liked it.",
        "<Apollo 11> flew after <World War II>, and reached <Houston> 8 days later.",
        "They met <Émile Zola>, <Ελένη Παππά> and <Лев Толстой>.",
        "They met <E\u0301mile Zola> there.",
        "However, on Monday 3 March I saw <Holt>'s dog. Suddenly it ran. Critics noted it.",
        "In <Paris> it rained. When <Holt> came, <Theresa May> left.",
        "<French> President <Charles de Gaulle> met Prime Minister <Attlee> and the Foreign Minister.",
        "<Mr. Holt>, <Mrs. Holt> and <Mrs. John Holt> met Dr. <Jane Marsh>.",
        "<Stephen King> visited <Prince Edward Island> with <Martin Luther King, Jr.> in June.",
        "She left the <Ministry of Trade and Industry> for the <Bank of Spain> and <Oxford University>.",
        "It was the <Royal Society for the Protection of Birds> at <St. Mary's Church>.",
        'They sang "<Singing in the Rain>" at the <1936 Summer Olympics>.',
        "The <London>-based firm sold non-<European> buyers an <iPhone> from <AT&T>.",
        "See Chapter IV and Figure 2, which are VERY clear and very short.",
        "# The Long Road Home\n\nEarly Years\n\n<Holt>\n\nThey saw <Holt> leave.",
        'She sang "<Stop, Look>" to the Vice-President. He said, "Hello, <Elizabeth Bishop>!"',
        "Farmers came. The farmers had met <Holt>.",
        "They saw <A Cry in the Dark> and <Back to the Sea> in <Trinidad and Tobago>.",
        "A <Women's Chess League> met <Henry IV>.",
        "A <London>-based <Acme> clerk read of the <October Revolution>.",
        "It is a <Tamil>-language film about the <Ming dynasty> and the <Norwegian> <Anna Holt>.",
        "They met <Sun Yat-sen>. After <Sun> left, it rained.",
        "<A. R. Rahman> saw <Route 9>, a 5 MW plant and a Chief Operating Officer.",
        "他在<Google>工作。",
        "nothing here has a capital",
        "",
    ],
)
def test_the_marked_names_are_spotted(marked):
    assert names(re.sub("[<>]", "", marked)) == re.findall("<(.*?)>", marked)


def test_a_wrapped_name_is_one_name():
    text = "The letter was sent on the next morning to her old friend Charles\n  Babbage, who kept it."
    assert names(text) == ["Charles Babbage"]


@pytest.mark.parametrize(
    ("text", "terms", "expected"),
    [
        ("Dark\nmatter is not dark mattering.", ["DARK MATTER"], ["Dark matter"]),
        ("we use c++ and a.b, not axb", ["C++", "a.b", "", " "], ["c++", "a.b"]),
        ("a gene pool and a gene", ["gene", "gene pool"], ["gene pool", "gene"]),
        ("孔子生于鲁国。", ["孔子", "鲁国"], ["孔子", "鲁国"]),
        ("die straße, Straßenbahn", ["STRASSE"], ["straße", "Straßenbahn"]),
        ("the bank is the Bank of Spain", ["bank"], ["bank", "Bank of Spain"]),
    ],
)
def test_the_users_terms_are_spotted(text, terms, expected):
    assert names(text, terms) == expected


@pytest.mark.parametrize(
    ("one", "many"),
    [
        ("pigeon", "pigeons"),
        ("finch", "finches"),
        ("virus", "viruses"),
        ("horse", "horses"),
        ("variety", "varieties"),
        ("wolf", "wolves"),
        ("mouse", "mice"),
        ("rock pigeon", "rock pigeons"),
        ("bird of prey", "birds of prey"),
        ("SNP", "SNPs"),
    ],
)
def test_a_term_is_one_entity_in_either_number(one, many):
    text = f"They saw a {one} and then more {many}."
    for term in (one, many):
        assert [found[2:] for found in TextIndex(text, {term: "animal"}).spots] == [(term, "animal")] * 2


def test_a_word_that_only_looks_like_a_terms_other_number_is_not_that_term():
    terms = {"news": "concept", "AIDS": "concept", "Adam": "other", "Brook": "person", "rat": "animal"}
    terms["princess"] = "concept"
    index = TextIndex("The new aid rates pleased the princes and Adams, said Brooks.", terms)
    assert [found.name for found in index.spots] == ["Adams", "Brooks"]


def test_a_glossary_may_keep_the_two_numbers_apart():
    index = TextIndex("a glass and his glasses", {"glass": "material", "glasses": "tool"})
    assert [found[2:] for found in index.spots] == [("glass", "material"), ("glasses", "tool")]


@pytest.mark.parametrize(
    "lead", ["", "Attendees:\n", "# Members\n\n", "Steering Committee\n", "Five came.\n"]
)
@pytest.mark.parametrize("mark", ["", "- ", "• ", "{}. ", "({}) "])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_every_name_in_a_list_is_spotted(lead, mark, gap):
    people = ["Mira Tolland", "Maria del Carmen Rodriguez Ortega", "Young Kim", "Li Wei", "Kwame Mensah"]
    lines = [mark.format(number) + name for number, name in enumerate(people, 1)]
    assert names(lead + gap.join(lines) + "\n\nNext Steps\n\nThey met.") == people


@pytest.mark.parametrize("mark", ["", "{}. ", "## "])
def test_a_table_of_contents_has_no_names(mark):
    headings = ["Early Years", "Related Work", "Materials and Methods", "Future Directions", "Final Remarks"]
    lines = [mark.format(number) + heading for number, heading in enumerate(headings, 1)]
    assert names("\n".join(lines) + "\n\nIt rained.") == []


@pytest.mark.parametrize("turn", ["{}: {}\n", "**{}:** {}\n\n", "[00:12] {}: {}\n", "{}:\n{}\n\n", "{}: {} "])
@pytest.mark.parametrize("people", [("Mira Tolland", "Kwame Mensah"), ("MIRA", "BERG")])
def test_a_transcript_has_its_speakers_and_no_pronoun(turn, people):
    first, second = people
    turns = [
        (first, "I built it."),
        ("Interviewer", "You did?"),
        (second, "Mine was first. I'm sure. We won."),
    ]
    text = "".join(turn.format(*said) for said in turns)
    assert names(text) == [first, second]


def test_only_a_recurring_learned_phrase_is_a_concept():
    sentence = "The young man said that genetic drift is at work in the old house. "
    assert {(found.name, found.type) for found in spot(sentence * 6)} == {("genetic drift", "concept")}
    assert spot(sentence * 2) == []


def test_a_cited_author_is_a_person():
    assert [(found.name, found.type) for found in spot("It is in Zorblat et al.")] == [("Zorblat", "person")]


def test_types_come_from_cues_anywhere_in_the_document():
    text = (
        "They saw Ines Carvalho at Lisbon University, near the city of Sintra in Portugal. Carvalho said "
        "that the novel Blindness predates the Battle of Vimeiro. Nobody mentioned Zorblat or Sintra."
    )
    assert {(found.name, found.type) for found in spot(text)} == {
        ("Ines Carvalho", "person"),
        ("Carvalho", "person"),
        ("Lisbon University", "organization"),
        ("Sintra", "place"),
        ("Portugal", "place"),
        ("Blindness", "work"),
        ("Battle of Vimeiro", "event"),
        ("Zorblat", "other"),
    }


PIECES = re.findall(
    r"\S+|\n", "Holt Mr. The the of and King Bank I A. 11 May 's , . \" ( ) - _ # \n é 孔 x-Y de"
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, *(f" {piece}" for piece in PIECES)])).map("".join) | st.text())
def test_spots_are_ordered_spans_of_the_text_with_one_type_a_name(text):
    spots = spot(text, ["of and", "孔"])
    assert all(
        found.name in ("of and", "孔", " ".join(text[found.start : found.end].split())) for found in spots
    )
    assert all(a.end <= b.start for a, b in pairwise(spots))
    assert len({(found.name, found.type) for found in spots}) == len({found.name for found in spots})
