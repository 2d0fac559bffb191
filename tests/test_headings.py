"""Sections of plain text, and what is left out of it. No body text may be."""

import textwrap

import pandas as pd
import pytest

import redstring as rs
from redstring.text.reading import read_documents
from redstring.text.tidying import tidy

PROSE = "Anna Holt founded Kestrel Labs in Oslo, and she has counted the char of the lake there ever since."
AUTHORS = ["Holt", "Berg", "Orr", "Pym", "Tolland", "Quist"]
STYLES = [
    "{name}, A. and Lund, P. (2001). Char are not what they were. Northern Waters, 12, 33–41.",
    "{n}. {name} AB, Lund P: The char of the lake. North Waters 2001, 12:33-41.",
    "[{n}] A. {name} and P. Lund, “The char of the lake,” in Proc. Fish, 2001, pp. 33–41.",
    "[{n}] A. {name} et al., Phys. Fish B 81, 035332 (2010)",
    "{name}, Anna. The Char of the Lake. Oslo: Kestrel Press, 2001.",
]


def citations(style=STYLES[0]):
    return [style.format(n=n, name=name) for n, name in enumerate(AUTHORS, 1)]


def read(*paragraphs):
    return read_documents(rs.Document("\n\n".join(paragraphs)))[0]


def titles(document):
    return [(section.title, section.level) for section in document.sections if section.title]


def left_out(document):
    asides = [section for section in document.sections if section.kind != "body"]
    return [(section.kind, document.text[section.start : section.end].strip()) for section in asides]


@pytest.mark.parametrize(
    ("main", "minor", "expected"),
    [
        ("== Plot ==", "=== Nets ===", ["Plot", "Nets"]),
        ("# Plot", "## Nets ##", ["Plot", "Nets"]),
        ("Plot\n====", "Nets\n----", ["Plot", "Nets"]),
        ("2 Plot", "2.1 Nets", ["2 Plot", "2.1 Nets"]),
        ("CHAPTER IV\n\nThe Plot", "NETS.", ["CHAPTER IV The Plot", "NETS."]),
        ("4.\n\nTHE PLOT.", "NETS.", ["4. THE PLOT.", "NETS."]),
        ("THE PLOT", "Nets and boats", ["THE PLOT", "Nets and boats"]),
        ("Methods", "Nets and boats", ["Methods", "Nets and boats"]),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_headings_are_found_with_their_levels(main, minor, expected, line_end):
    text = f"{main}\n\n{PROSE}\n\n{minor}\n\n{PROSE}".replace("\n", line_end)
    assert titles(read(text)) == [(expected[0], 1), (expected[1], 2)]


@pytest.mark.parametrize(
    "lines",
    [
        "1. Pack the nets\n2. Row out",
        "Anna Holt\nPeter Berg\nMira Tolland",
        "Thus we come to",
        "Figure 2: The lake",
        "E = mc2",
        "She left.",
        "Dear Anna,",
        "Chapter 3 shows how the char came back.",
    ],
)
def test_lists_captions_and_short_sentences_are_not_headings(lines):
    assert read(PROSE, lines, PROSE).sections == ()


def test_a_structured_abstract_has_sections_and_a_transcript_has_none():
    document = read("AIM: To count char. METHODS: We set nets. RESULTS: Anna Holt found 12.")
    assert document.section_at(document.text.index("Anna")) == "RESULTS" and len(document.sections) == 3
    assert read("ANNA: I set nets. PETER: So did I. MIRA: Good.").sections == ()


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("heading", [[], ["References"], ["7. LITERATURE CITED"], ["== Bibliography =="]])
def test_a_reference_list_is_left_out_and_what_follows_is_not(style, heading):
    listed = [*heading, *citations(style)]
    for after in [
        PROSE,
        f"Appendix\n\n{PROSE}",
        "Figure 1. Map of Lake Orr (Holt, 1990), from https://example.org/map.",
        "Anna Holt, Peter Berg and Mira Tolland founded Kestrel Labs in May 1990.",
        "Holt (1990) showed that the char had gone, and they have not come back (Berg, 2001, pp. 3–9).",
        "Die Fischer fuhren am Morgen hinaus und kamen am Abend mit leeren Netzen zurück.",
    ]:
        assert left_out(read(PROSE, *listed, after)) == [("references", "\n\n".join(listed))]


def test_each_chapter_may_have_references_and_a_figure_may_interrupt_them():
    first, second, third, *_ = citations()
    caption = "Figure 3: Anna Holt on the lake."
    document = read(
        PROSE, "References", first, caption, second, "CHAPTER 2", "Ben left.", "References", third
    )
    found = [text for _, text in left_out(document)]
    assert found == [f"References\n\n{first}", second, f"References\n\n{third}"]


@pytest.mark.parametrize("word", ["References", "# References", "Contents", "INDEX", "See also", "Licence"])
@pytest.mark.parametrize("prose", [PROSE, "On May 3, 1990, Anna Holt left Porto.", textwrap.fill(PROSE, 40)])
def test_a_word_alone_leaves_out_no_prose(word, prose):
    assert left_out(read(PROSE, word, prose, "Methods", PROSE, "Methods", prose)) == []


@pytest.mark.parametrize(
    "row",
    [
        "{n}. In 1990, A. {name} founded Kestrel Labs, and ran it in 1991-1995.",
        "{name}, A. (1990) found char at 12, 30-40 and 55 metres.",
        "{name} AB, 2001 | 120 patients | 0.4",
        "{name}, Anna (1901–1980), Norwegian biologist.",
    ],
)
def test_lists_of_people_and_dates_are_not_references(row):
    assert left_out(read(PROSE, *citations(row))) == []


def test_how_to_cite_a_paper_is_a_reference():
    line = "Cite this article as: Holt et al.: The char of the lake. Northern Waters 2014 14:1."
    assert left_out(read(PROSE, line, PROSE)) == [("references", line)]


def test_a_table_of_studies_and_a_quoted_marker_are_body():
    assert left_out(read(PROSE, "References", *citations("{name} et al. (2001) | 120 | 0.4"), PROSE)) == []
    assert left_out(read("We cut each book at *** END OF THE PROJECT GUTENBERG EBOOK.", PROSE)) == []


def test_contents_and_an_index_are_left_out():
    contents = ["CONTENTS", "Preface", "Chapter 1. Nets", "Of nets. Of boats.", "Chapter 2. Char"]
    book = ["PREFACE", PROSE, "1. NETS", PROSE, "2. CHAR", PROSE]
    index = ["INDEX", *(f"{letter}ars, uses of, 12, 40." for letter in "BCEFJMOPTW")]
    found = left_out(read(*contents, *book, *index, PROSE))
    assert found == [("furniture", "\n\n".join(contents)), ("furniture", "\n\n".join(index))]
    assert left_out(read("Index of prices", *(f"{letter}ars, 103." for letter in "ABCEFGJMOPTW"))) == []
    paged = "Contents\nNets . . . 1\nBoats . . . 7\nChar . . . 12"
    assert left_out(read(paged, "Chapter 1", PROSE)) == [("furniture", paged)]


def test_the_wrappers_of_gutenberg_books_are_left_out():
    header = "The Project Gutenberg eBook of Char\n\n*** START OF THE PROJECT GUTENBERG EBOOK CHAR ***"
    footer = "*** END OF THE PROJECT GUTENBERG EBOOK CHAR ***\n\nYou may copy it.\n\nAsk for new eBooks."
    document = read(PROSE, header, PROSE, footer, header, PROSE, footer, PROSE)
    body = [document.text[part.start : part.end].strip() for part in document.sections if part.kind == "body"]
    assert body == [PROSE] * 4


def test_a_notice_is_left_out_of_the_paragraph_that_it_is_in():
    notice = "© 2010 Kestrel Press. All rights reserved."
    frame = pd.DataFrame({"text": [f"{PROSE} {notice}", f"{notice} {PROSE}"]})
    assert [left_out(document) for document in read_documents(frame)] == [[("licence", notice)]] * 2
    assert left_out(read("© 2019 Kestrel LtdChar show great promise. We set nets.")) == []
    assert left_out(read("Copyright 1976 changed the law. The sign © 1990 is on the map.")) == []


def test_given_sections_are_kept():
    document = rs.Document("\n\n".join(["References", *citations()]), sections=(rs.Section("Mine", 0, 5),))
    assert read_documents(document)[0].sections == document.sections


async def test_a_text_file_keeps_its_text_and_gives_no_facts_from_its_references(tmp_path):
    paragraphs = ["1. Introduction", PROSE, "References", *citations(), "Appendix", "Ben Roe left Porto."]
    text = "\n\n".join(textwrap.fill(paragraph, 60) for paragraph in paragraphs)
    (tmp_path / "a.txt").write_text(text, "utf-8")
    graph = await rs.build_graph(tmp_path / "a.txt", model=rs.RuleModel())
    assert graph.parts[0].document.text == tidy(text)
    assert set(graph.mentions["section"]) == {"1. Introduction", "Appendix"}
    assert "Tolland" not in " ".join(graph.entities["name"])
