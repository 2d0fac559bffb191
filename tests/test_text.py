"""Reading files and cutting chunks."""

import unicodedata
from itertools import pairwise

import matplotlib.pyplot as plt
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import redstring as rs
from redstring.text.chunking import make_chunks
from redstring.text.reading import read_documents

CLEAN = "Zoë Müller’s café is in São Paulo.\nIt opened in 1999 — and “never” closed.\n"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.text("ab .\n!上。", min_size=1, max_size=400).filter(str.strip),
    st.integers(20, 80),
    st.integers(0, 10),
)
def test_chunks_cover_the_text_within_their_size(text, size, overlap):
    chunks = make_chunks(rs.Document(text), size, overlap)
    assert all(c.text == text[c.start : c.end] and c.text.strip() and len(c.text) <= size for c in chunks)
    assert all(
        a.start < b.start and a.end < b.end and a.end - b.start <= overlap for a, b in pairwise(chunks)
    )
    covered = {at for chunk in chunks for at in range(chunk.start, chunk.end)}
    assert all(at in covered for at, character in enumerate(text) if not character.isspace())


def test_prose_is_cut_at_sentence_ends_into_full_chunks_that_overlap():
    chunks = make_chunks(rs.sample.document(), 1500, 200)
    assert all(a.end > b.start and len(a.text) > 1000 for a, b in pairwise(chunks))
    assert all(rs.sample.document().text[c.end : c.end + 1] in "\n" or c.text[-1] in '.?!"' for c in chunks)


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        CLEAN.replace("\n", "\r\n").encode(),
        unicodedata.normalize("NFD", CLEAN).encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "a.txt").write_bytes(data)
    assert read_documents(tmp_path / "a.txt")[0].text == CLEAN


def pdf(path, text):
    figure = plt.figure()
    figure.text(0.1, 0.5, text)
    figure.savefig(path)
    plt.close(figure)
    return path


def test_a_pdf_is_read_and_a_scan_is_refused(tmp_path):
    assert read_documents(pdf(tmp_path / "a.pdf", "Ada went to Lisbon."))[0].text == "Ada went to Lisbon."
    with pytest.raises(rs.InputError, match=r"scan\.pdf has no text layer"):
        read_documents(pdf(tmp_path / "scan.pdf", ""))


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt", b"", "is empty"),
        ("a.txt", b" \r\n", "is empty"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "is binary"),
        ("a.pdf", b"hello", "cannot be opened as a PDF"),
        ("a.html", b"<p>hello</p>", "save it as text"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(rs.InputError, match=f"{name}.*{cause}"):
        read_documents(tmp_path / name)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "a.txt", "wb") as file:
        file.truncate(50_000_001)
    with pytest.raises(rs.InputError, match="larger than 50 MB"):
        read_documents(tmp_path / "a.txt")


def test_a_folder_gives_each_visible_document_once(tmp_path):
    for name in ("b/a.txt", "c/a.txt", ".git/a.txt", "c/graph.db"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("The same paragraph.")
    first, second = read_documents([tmp_path, tmp_path / "b" / ".." / "b" / "a.txt"])
    assert make_chunks(first, 99, 0)[0].id != make_chunks(second, 99, 0)[0].id


@pytest.mark.parametrize(
    ("sources", "advice"),
    [
        ("Ada went to Lisbon. " * 99, "pass Document"),
        ([], "nothing to read"),
        (7, "expected a path"),
        ([rs.Document("One.", "a"), rs.Document("Two.", "a")], "two different documents"),
        (rs.Document("Ada \ud800"), "surrogate"),
    ],
)
def test_bad_sources_are_refused(sources, advice):
    with pytest.raises(rs.InputError, match=advice):
        read_documents(sources)
