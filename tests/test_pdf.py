"""PDFs as typesetters make them."""

import asyncio
import re
from html import escape
from itertools import pairwise

import pytest
from more_itertools import chunked
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph, SimpleDocTemplate

import redstring as rs
from redstring.text import pdf
from redstring.text.reading import read_documents

from .conftest import facts
from .test_headings import citations, left_out, titles
from .test_reading import CLEAN, PARAGRAPHS, RULES, hyphenated

FULL = "the boats of the lake went out each morning and came back each night with"
PROSE = f"Then {FULL} {FULL} {FULL} fish."


def draw(path, pages, **options):
    """A page is a list of lines, or of `(text, x, y, size)`, which a font may follow."""
    canvas = Canvas(str(path), **options)
    for page in pages:
        for n, line in enumerate(page):
            text, x, y, size, *font = (line, 50, 780 - 12 * n, 10) if isinstance(line, str) else line
            canvas.setFont(*font or ["Times-Roman"], size)
            canvas.drawString(x, y, text)
        canvas.showPage()
    canvas.save()
    return path


def read(tmp_path, pages):
    return read_documents(draw(tmp_path / "a.pdf", pages))[0]


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize(
    "style",
    [{"firstLineIndent": 15, "alignment": 4}, {"spaceAfter": 8}, {"firstLineIndent": 30, "leading": 24}],
)
def test_paragraphs_are_found_without_running_heads(tmp_path, columns, style):
    def heads(canvas, document):
        canvas.setFont("Times-Italic", 9)
        canvas.drawString(50, 370, "Northern Waters Review" if document.page % 2 else "The Char of the Lake")
        canvas.drawString(290, 20, str(document.page + 95))

    frames = [Frame(40 + 260 * n, 50, 500 / columns, 280) for n in range(columns)]
    book = BaseDocTemplate(str(tmp_path / "a.pdf"), pageTemplates=[PageTemplate("", frames, heads)])
    book.build([Paragraph(escape(text), ParagraphStyle("", **style)) for text in PARAGRAPHS * 3])
    document = read_documents(tmp_path / "a.pdf")[0]
    expected = "\n\n".join(PARAGRAPHS * 3)
    # Without an indent, nothing shows that a paragraph ended with a page's last line, if that is full.
    hidden = () if "firstLineIndent" in style else document.pages
    pieces = [document.text[a:b].strip() for a, b in pairwise([0, *hidden, None])]
    assert " ".join(pieces).split() == expected.split() and all(piece in expected for piece in pieces)


async def test_a_pdf_gives_the_same_graph_and_cites_its_pages(tmp_path):
    pages = list(chunked([line for line in hyphenated().split("\n") if line], 30))
    path = draw(tmp_path / "a.pdf", [["Northern Waters", *page, str(n)] for n, page in enumerate(pages)])
    graph = await rs.build_graph(path, store=tmp_path / "graph.db", chunk_size=9000, **RULES)
    assert graph.parts[0].document.text.split() == CLEAN.split()
    assert facts(graph) == facts(await rs.build_graph(rs.Document(CLEAN), chunk_size=9000, **RULES))
    assert set(graph.mentions["page"]) == {*range(1, len(pages) + 1)}
    assert all(m.text[:3] in " ".join(pages[m.page - 1]) for m in graph.mentions.itertuples())
    async with rs.open_store(tmp_path / "graph.db") as store:
        assert (await store.read_graph()).mentions.equals(graph.mentions)
        cited = await store.query("MATCH ()-[m:MENTIONS]->() RETURN m.page AS page ORDER BY m.start_char")
    assert cited["page"].tolist() == graph.mentions["page"].tolist()


def test_a_footnote_never_stands_in_a_sentence_and_keeps_its_page(tmp_path):
    note = ("See the letter of Ben Pym.", 50, 100, 8)
    document = read(tmp_path, [[FULL, f"{FULL} Anna", note], ["Holt aboard."]])
    assert document.text == f"See the letter of Ben Pym.\n\n{FULL} {FULL} Anna Holt aboard."
    assert [document.page_at(document.text.index(word)) for word in ("Pym", "Anna", "Holt")] == [1, 1, 2]


def test_wrapped_lines_are_joined_on_a_page_that_is_turned(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"))
    canvas.rotate(90)
    for n, line in enumerate([FULL, f"{FULL} Anna", "Holt aboard.", "Then it rained."]):
        canvas.drawString(50, -50 - 14 * n, line)
    canvas.save()
    assert read_documents(tmp_path / "a.pdf")[0].text == f"{FULL} {FULL} Anna Holt aboard.\n\nThen it rained."


def test_a_heading_and_a_caption_stand_alone_even_after_a_full_line(tmp_path):
    heading, caption = "WHY THE CHAR OF THE LAKE WENT AWAY, AND WHERE", "Figure 2: The lake."
    text = read(tmp_path, [[heading, f"Then {FULL}", FULL, caption]]).text
    assert text.split("\n\n") == [heading, f"Then {FULL} {FULL}", caption]


def test_empty_pages_keep_their_numbers_and_are_reported(tmp_path, caplog):
    document = read(tmp_path, [[], ["Ada went to"], [], ["Lis-"], ["bon with Ben."], []])
    assert document.text == "Ada went to Lisbon with Ben." and "no readable text on 3 page" in caplog.text
    assert [document.page_at(document.text.index(word)) for word in ("Ada", "Lisbon", "Ben")] == [2, 4, 5]


def test_accents_note_marks_and_cells_are_read_as_they_look(tmp_path):
    accented = [("Schr", 50, 700, 10), ("¨", 69.2, 700, 10), ("odinger", 68.4, 700, 10)]
    noted = [("1", 98.5, 704, 7), ("didn´t come.", 105, 700, 10)]
    cells = [("Ada Orr", 50, 600, 10), ("Ben Pym", 130, 600, 10)]
    assert read(tmp_path, [accented + noted + cells]).text == "Schrödinger didn´t come.\n\nAda Orr | Ben Pym"


def typeset(tmp_path, *paragraphs):
    """A paragraph is its text, or `(text, size, font)`."""
    story = []
    for paragraph in paragraphs:
        text, size, font = (paragraph, 10, "Times-Roman") if isinstance(paragraph, str) else paragraph
        story.append(Paragraph(text, ParagraphStyle("", fontName=font, fontSize=size, spaceAfter=8)))
    SimpleDocTemplate(str(tmp_path / "a.pdf")).build(story)
    return read_documents(tmp_path / "a.pdf")[0]


@pytest.mark.parametrize(
    ("main", "minor"),
    [
        (("The lake", 14, "Times-Roman"), ("Its boats", 12, "Times-Roman")),
        (("Methods", 10, "Times-Bold"), ("Its boats", 10, "Times-Italic")),
        (("2 THE LAKE", 10, "Times-Roman"), ("2.1 Its boats", 10, "Times-Roman")),
    ],
)
def test_headings_are_found_by_size_font_or_number(tmp_path, main, minor):
    caption = ("Figure 1 The lake", 10, "Times-Bold")
    document = typeset(tmp_path, main, PROSE, minor, PROSE, caption, PROSE, "Anna Holt", PROSE)
    assert titles(document) == [(main[0], 1), (minor[0], 2)]


def test_a_heading_is_found_above_a_paragraph_that_goes_on_overleaf(tmp_path):
    notes = [(f"{n} See the letter of Ben Pym.", 50, 100 - 20 * n, 7) for n in range(4)]
    page = [("Methods", 50, 780, 14), FULL, f"{FULL} Anna", *notes]
    document = read(tmp_path, [page, [f"Holt and {FULL}", f"{FULL} fish."]])
    assert document.section_at(document.text.index("Holt")) == "Methods"


def test_a_heading_is_not_run_into_the_full_line_above_it(tmp_path):
    heading = ("Its boats", 50, 756, 10, "Times-Bold")
    document = read(tmp_path, [[FULL, f"{FULL} fish.", heading, f"Then {FULL}", f"{FULL} fish."]])
    assert titles(document) == [("Its boats", 1)]


@pytest.mark.parametrize("heading", [[], ["References"]])
def test_references_and_a_licence_are_left_out_and_an_appendix_is_not(tmp_path, heading):
    notice = (
        "© 2010 Holt et al. This is an Open Access article under the Creative Commons Attribution License."
    )
    listed = [*heading, *citations()]
    document = typeset(tmp_path, PROSE, (notice, 7, "Helvetica"), PROSE, *listed, PROSE)
    assert left_out(document) == [("licence", notice), ("references", "\n\n".join(listed))]


def test_heads_that_count_the_pages_and_stamps_are_removed_and_named(tmp_path):
    heads = ["8 Holt et al.", "The char of the lake 9", "10 Holt et al."]
    stamp = ("PREPRINT", 300, 500, 30)
    body = [(FULL, 50, 780 - 12 * n, 10) for n in range(40)]
    document = read(tmp_path, [[(head, 50, 815, 10), *body, stamp] for head in heads])
    assert document.text == " ".join([FULL] * 120) and document.furniture == ("running heads",)


@pytest.mark.parametrize("order", ["before", "after", "apart"])
@pytest.mark.parametrize(("x", "step"), [(25, 1), (25, 5), (400, 1)])
def test_line_numbers_are_removed(tmp_path, order, x, step):
    texts = ["The Char", "Ada Orr", *[f"{FULL} Ada"] * 20, f"{FULL} 12", "12 nets."]
    pages = []
    for on_page in (list(enumerate(texts, 1))[:2], list(enumerate(texts, 1))[2:]):
        lines = [(text, 50, 780 - 12 * n, 10) for n, text in on_page]
        numbers = [(str(n), x, 780 - 12 * n, 8) for n, _ in on_page if n % step == 0]
        page = numbers + lines if order == "before" else lines + numbers
        pages.append(page if order == "apart" else sorted(page, key=lambda line: -line[2]))
    document = read(tmp_path, pages)
    assert document.text.split() == " ".join(texts).split() and document.furniture == ("line numbers",)


def test_the_numbers_of_a_list_or_a_table_stay(tmp_path):
    items = [[(str(n), 25, 800 - 24 * n, 10), (f"Then {FULL}", 50, 800 - 24 * n, 10)] for n in range(1, 9)]
    page = [line for item in items for line in (*item, (f"{FULL} fish.", 50, item[0][2] - 12, 10))]
    assert re.findall(r"\d", read(tmp_path, [page]).text) == [*"12345678"]
    years = [[(str(1990 + n), 15, 700 - 12 * n, 10), (FULL, 50, 700 - 12 * n, 10)] for n in range(8)]
    assert read(tmp_path, [[cell for row in years for cell in row]]).text.count("199") == 8


def test_a_raised_mark_never_joins_a_name_and_no_content_is_lost(tmp_path):
    text = "Mira Tolland<sup>a</sup> saw STAT3<sup>12</sup> bind Tyr<sup>369</sup> in 10<sup>6</sup> cells."
    document = typeset(tmp_path, f"{text} So did Ben Pym<sup>3,4</sup> and Ada Orr.<sup>5</sup>")
    expected = "Mira Tolland [a] saw STAT3 [12] bind Tyr369 in 10⁶ cells. So did Ben Pym and Ada Orr."
    assert document.text == expected


def test_what_cannot_be_read_is_refused(tmp_path, monkeypatch):
    with pytest.raises(rs.InputError, match=r"scan\.pdf has no text layer"):
        read_documents(draw(tmp_path / "scan.pdf", [[]]))
    with pytest.raises(rs.InputError, match=r"locked\.pdf .*password"):
        read_documents(draw(tmp_path / "locked.pdf", [["Ada."]], encrypt="sesame"))
    unmapped = draw(tmp_path / "codes.pdf", [["AAAAAAAA"]], pageCompression=0)
    unmapped.write_bytes(unmapped.read_bytes().replace(b"AAAAAAAA", rb"\3\4\5\6"))
    with pytest.raises(rs.InputError, match=r"codes\.pdf has no text layer that can be read"):
        read_documents(unmapped)
    monkeypatch.setattr(pdf, "MAX_PAGES", 2)
    with pytest.raises(rs.InputError, match="more than 2 pages"):
        read(tmp_path, [["Ada."]] * 3)


async def test_builds_can_read_pdfs_at_the_same_time(tmp_path):
    path = draw(tmp_path / "a.pdf", chunked(hyphenated().split("\n") * 3, 10))
    found = await asyncio.gather(*(asyncio.to_thread(read_documents, path) for _ in range(12)))
    assert found == [read_documents(path)] * 12
