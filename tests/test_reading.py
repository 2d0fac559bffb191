"""Files as people save them."""

import json
import re
import textwrap
import unicodedata
import zipfile
from html import escape

import docx
import matplotlib.pyplot as plt
import pandas as pd
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from more_itertools import chunked

import redstring as rs
from redstring.text.reading import read_documents
from redstring.text.tidying import tidy, tidy_pages

from .conftest import facts

RULES = {"model": rs.RuleModel(), "progress": False}
PARAGRAPHS = [
    *rs.sample.document(6000).text.split("\n\n"),
    "Zoë Müller’s café — the first — is in São Paulo.",
]
CLEAN = "\n\n".join(PARAGRAPHS)


def wrapped(width, paragraphs=PARAGRAPHS):
    return "\n\n".join(textwrap.fill(paragraph, width) for paragraph in paragraphs)


def hyphenated():
    """As a typesetter would, break the long word that opens a line."""
    return re.sub(r"(?<=\S)\n([A-Za-z][a-z]{2})([a-z]{4,})", r" \1-\n\2", wrapped(66))


def write_pdf(path, pages, head=""):
    with PdfPages(path) as pdf:
        for number, lines in enumerate(pages, 1):
            figure = plt.figure(figsize=(8, 11))
            for n, line in enumerate([head, *lines, str(number)] if head else lines):
                figure.text(0.05, 0.95 - 0.025 * n, line, size=10)
            pdf.savefig(figure)
            plt.close(figure)
    return path


def write_docx(path):
    document = docx.Document()
    for paragraph in PARAGRAPHS:
        document.add_paragraph(paragraph[:9]).add_run(paragraph[9:]).bold = True
    document.save(path)


HTML = "<title>Site</title><nav>Home Page</nav><script>var Ada</script>" + "".join(
    f"<p><b>{escape(p[:9])}</b>{escape(p[9:]).replace('. ', '.' + chr(10) + '  ')}" for p in PARAGRAPHS
)
SAVED = {
    **{f"{name}.txt": CLEAN.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "cp1252")},
    "crlf.txt": wrapped(72).replace("\n", "\r\n").encode(),
    "narrow.txt": wrapped(40).encode(),
    "decomposed.txt": unicodedata.normalize("NFD", CLEAN).encode(),
    "ligatures.txt": CLEAN.replace("fi", "ﬁ").replace("fl", "ﬂ").replace("Dr. ", "Dr.\xa0").encode(),
    "coloured.txt": f"\x1b[32m{CLEAN}\x1b[0m".encode(),
    "soft.txt": CLEAN.replace("Renwick", "Ren\xadwick").encode(),
    "hyphenated.txt": hyphenated().encode(),
    "page.html": HTML.encode(),
    "windows.htm": f'<meta charset="windows-1252">{HTML}'.encode("cp1252"),
    "notes.md": f"---\nauthor: Some One\n---\n# {wrapped(80)}".replace(
        "Quill", "[**Quill**](http://a.example)"
    ).encode(),
    "records.jsonl": json.dumps({"id": 1, "text": wrapped(72)}).encode("utf-16"),
    "paper.docx": write_docx,
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_as_the_clean_text_however_it_was_saved(tmp_path, name):
    SAVED[name](tmp_path / name) if callable(SAVED[name]) else (tmp_path / name).write_bytes(SAVED[name])
    assert [document.text for document in read_documents(tmp_path / name)] == [CLEAN]


@pytest.mark.parametrize(
    ("saved", "read"),
    [
        ("a well-\nknown exam-\nple of Anglo-\nSaxon", "a well-known example of Anglo-Saxon"),
        ("to co-operate and co-\noperate", "to co-operate and co-operate"),
        ("some thing, something, some-\nthing", "some thing, something, something"),
        ("Ada Orr\nBen Pym\n\n- one\n- two\n", "Ada Orr\nBen Pym\n\n- one\n- two\n"),
    ],
)
def test_a_hyphen_or_a_line_end_is_kept_where_it_belongs(saved, read):
    assert tidy(saved) == read


async def test_a_pdf_gives_the_same_graph_and_cites_its_pages(tmp_path):
    pages = list(chunked([line for line in hyphenated().split("\n") if line], 30))
    path, whole = write_pdf(tmp_path / "a.pdf", pages, head="Northern Waters Review"), {"chunk_size": 9000}
    graph = await rs.build_graph(path, store=tmp_path / "graph.db", **RULES, **whole)
    assert graph.parts[0].document.text.split() == CLEAN.split()
    assert facts(graph) == facts(await rs.build_graph(rs.Document(CLEAN), **RULES, **whole))
    assert set(graph.mentions["page"]) == {*range(1, len(pages) + 1)}
    assert all(m.text[:3] in " ".join(pages[m.page - 1]) for m in graph.mentions.itertuples())
    async with rs.open_store(tmp_path / "graph.db") as store:
        assert (await store.read_graph()).mentions.equals(graph.mentions)
        cited = await store.query("MATCH ()-[m:MENTIONS]->() RETURN m.page AS page ORDER BY m.start_char")
    assert cited["page"].tolist() == graph.mentions["page"].tolist()


def test_paragraphs_and_headings_are_found_on_a_page_with_no_blank_line():
    paragraphs = [
        PARAGRAPHS[2],
        "WHY THE CHAR OF THE LAKE WENT AWAY, AND WHERE",
        PARAGRAPHS[1],
        PARAGRAPHS[3],
    ]
    assert tidy_pages([wrapped(60, paragraphs).replace("\n\n", "\n")])[0].split("\n\n") == paragraphs


def test_empty_pages_keep_their_numbers():
    text, pages = tidy_pages(["", "Ada went to", "", "Lis-", "bon with Ben.", ""])
    document = rs.Document(text, pages=pages)
    assert text == "Ada went to Lisbon with Ben."
    assert [document.page_at(text.index(word)) for word in ("Ada", "to", "Lisbon", "Ben.", ".")] == [
        2,
        2,
        4,
        5,
        5,
    ]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt", b"", "is empty"),
        ("a.md", b" \r\n", "is empty"),
        ("a.jsonl", b"", "is empty"),
        ("a.html", b"<script>draw()</script>", "is empty"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "is binary"),
        ("a.pdf", b"hello", "cannot be opened as a PDF"),
        ("a.docx", b"hello", "no .docx file"),
        ("a.doc", b"hello", "save it as .docx"),
        ("a.csv", b"text\nhello", "pass a DataFrame"),
        ("a.jsonl", b'{"body": "hello"}', 'line 1: it has no "text"'),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(rs.InputError, match=f"{name}.*{cause}"):
        read_documents(tmp_path / name)


def test_a_scan_is_refused(tmp_path):
    with pytest.raises(rs.InputError, match=r"scan\.pdf has no text layer"):
        read_documents(write_pdf(tmp_path / "scan.pdf", [[]]))


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "a.txt", "wb") as file:
        file.truncate(50_000_001)
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 50_000_001)
    for name in ("a.txt", "a.docx"):
        with pytest.raises(rs.InputError, match="larger than 50 MB"):
            read_documents(tmp_path / name)


@pytest.fixture
def library(tmp_path):
    for name in ("b/a.txt", "c/a.txt", "c/a[1].md", ".git/a.txt", "c/~$a.docx", "c/graph.db"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("The same paragraph about Lisbon.")
    return tmp_path


def test_folders_and_globs_give_each_visible_document_once(library):
    def found(*sources):
        return [
            d.path.removeprefix(f"{library.resolve()}/")
            for d in read_documents([library / s for s in sources])
        ]

    assert found(".", "b/../b/a.txt") == ["b/a.txt", "c/a.txt", "c/a[1].md"] == found("*")
    assert found("**/*.txt") == ["b/a.txt", "c/a.txt"] and found("c/a[1].md") == ["c/a[1].md"]
    with pytest.raises(rs.InputError, match="no file that matches"):
        found("*.pdf")


async def test_two_files_with_one_name_and_text_are_two_documents(library):
    graph = await rs.build_graph(library / "*" / "a.txt", **RULES)
    assert graph.chunks["id"].nunique() == graph.chunks["document"].nunique() == 2


async def test_an_unreadable_file_or_record_is_reported_and_stops_nothing(library, caplog):
    (library / "b" / "broken.pdf").write_bytes(b"%PDF-1.4")
    (library / "b" / "gone.txt").symlink_to("nowhere")
    (library / "b" / "records.jsonl").write_text(
        '{"text": "Porto."}\n{"text": \n\n{"text": null}\n{"text": "Oslo."}'
    )
    graph = await rs.build_graph(library, **RULES)
    assert (
        len(graph.parts) == 5 and len(graph.skipped) == 4 and all(why in caplog.text for why in graph.skipped)
    )
    assert all(
        what in why for what, why in zip(("broken", "gone", "line 2", "line 4"), graph.skipped, strict=True)
    )


def test_rows_and_records_are_known_by_their_ids(tmp_path):
    frame, skipped = pd.DataFrame({"id": [7, None, 9], "Text": ["Porto.", "Oslo.", None]}), []
    assert [d.source for d in read_documents(frame, None, skipped)] == ["7", rs.Document("Oslo.").digest]
    assert skipped == ['row 2: its "text" is nan'] or skipped == ['row 2: its "text" is None']
    for name in "ab":
        frame.to_json(tmp_path / f"{name}.jsonl", orient="records", lines=True)
    sources = [d.source.rpartition("/")[2] for d in read_documents(tmp_path)]
    assert sources == ["a.jsonl#7", "a.jsonl#line 2", "b.jsonl#7", "b.jsonl#line 2"]


@pytest.mark.parametrize(
    ("sources", "advice"),
    [
        ("Ada went to Lisbon? " * 99, "pass Document"),
        ([], "nothing to read"),
        (7, "expected a path"),
        (pd.DataFrame({"body": ["Ada."]}), 'needs a "text" column'),
        ([rs.Document("One.", "a"), rs.Document("Two.", "a")], "two different documents"),
        (rs.Document("Ada \ud800"), "surrogate"),
    ],
)
def test_bad_sources_are_refused(sources, advice):
    with pytest.raises(rs.InputError, match=advice):
        read_documents(sources)
