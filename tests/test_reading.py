"""Files as people save them."""

import json
import re
import textwrap
import unicodedata
import zipfile
from html import escape

import docx
import pandas as pd
import pytest

import redstring as rs
from redstring.text.reading import read_documents
from redstring.text.tidying import tidy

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
    "pasted.md": f"\x1b[1m#\xa0{CLEAN}\x00".encode(),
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
        (
            "the start-of-\nterm feast—\nand its term",
            "the start-of-term feast—and its term",
        ),
        ("It ran. \nnode stopped.", "It ran. \nnode stopped."),
        ("Ada Orr\nBen Pym\n\n- one\n- two\n", "Ada Orr\nBen Pym\n\n- one\n- two\n"),
    ],
)
def test_a_hyphen_or_a_line_end_is_kept_where_it_belongs(saved, read):
    assert tidy(saved) == read


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Maria Skłodowska urodziła się w Warszawie. Później wyjechała do Paryża."),
        ("cp1251", "Анна Петрова родилась в Москве, а потом переехала в Новосибирск."),
        ("cp932", "田中花子は京都で生まれ、その後、東京の大学で歴史を学びました。"),
        ("utf-16-le", "Anna Holt lives in Porto."),
        ("cp1252", "Plain words. " * 30_000 + "Zoë Müller lives in São Paulo."),
    ],
    ids=lambda value: value[:10],
)
def test_an_encoding_is_told_from_the_text(tmp_path, encoding, text):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert read_documents(tmp_path / "a.txt")[0].text == text


def test_paragraphs_are_found_in_wrapped_text_with_no_blank_line():
    paragraphs = [PARAGRAPHS[1], PARAGRAPHS[3], PARAGRAPHS[2]]
    assert tidy(wrapped(60, paragraphs).replace("\n\n", "\n")).split("\n") == paragraphs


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
        ("a.json", b"[]", "pass a DataFrame"),
        ("a.jsonl", b'{"body": "hello"}', "name it with text_column"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(rs.InputError, match=f"{name}.*{cause}"):
        read_documents(tmp_path / name)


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


def test_a_repeated_id_in_a_file_is_reported_and_stops_nothing(tmp_path):
    records = [{"id": 1, "text": "Porto."}, {"id": 1, "text": "Oslo."}, {"id": 2, "text": "Lyon."}]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    skipped = []
    assert [d.text for d in read_documents(tmp_path, None, skipped)] == ["Porto.", "Lyon."]
    assert len(skipped) == 1 and "a.jsonl#1" in skipped[0]


def test_rows_and_records_are_known_by_their_ids(tmp_path):
    frame, skipped = pd.DataFrame({"id": [7, None, 9], "Text": ["Porto.", "Oslo.", None]}), []
    assert [d.source for d in read_documents(frame, None, skipped)] == ["7", rs.Document("Oslo.").digest]
    assert skipped == ['row 2: its "Text" is nan']
    for name in "ab":
        frame.to_json(tmp_path / f"{name}.jsonl", orient="records", lines=True)
    sources = [d.source.rpartition("/")[2] for d in read_documents(tmp_path)]
    assert sources == [
        f"{name}.jsonl#{id}" for name in "ab" for id in (7, f"text {rs.Document('Oslo.').digest[:12]}")
    ]


@pytest.mark.parametrize(
    ("sources", "advice"),
    [
        ("Ada went to Lisbon? " * 99, "pass Document"),
        ([], "nothing to read"),
        (7, "expected a path"),
        (pd.DataFrame({"body": ["Ada."]}), "name it with text_column"),
        ([rs.Document("One.", "a"), rs.Document("Two.", "a")], "two different documents"),
        (rs.Document("Ada \ud800"), "surrogate"),
    ],
)
def test_bad_sources_are_refused(sources, advice):
    with pytest.raises(rs.InputError, match=advice):
        read_documents(sources)
