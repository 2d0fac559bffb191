"""PDFs as typesetters make them."""

import asyncio
from html import escape
from itertools import pairwise

import pytest
from more_itertools import chunked
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph

import redstring as rs
from redstring.text import pdf
from redstring.text.reading import read_documents

from .conftest import facts
from .test_reading import CLEAN, PARAGRAPHS, RULES, hyphenated

FULL = "the boats of the lake went out each morning and came back each night with"


def draw(path, pages, **options):
    """A page is a list of lines, or of `(text, x, y, size)`."""
    canvas = Canvas(str(path), **options)
    for page in pages:
        for n, line in enumerate(page):
            text, x, y, size = (line, 50, 780 - 12 * n, 10) if isinstance(line, str) else line
            canvas.setFont("Times-Roman", size)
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
