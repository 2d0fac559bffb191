"""Cutting chunks."""

from itertools import pairwise

from hypothesis import given, settings, strategies as st

import redstring as rs
from redstring.text.chunking import chunked


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.text("ab .\n!上。", min_size=1, max_size=400).filter(str.strip),
    st.integers(20, 80),
    st.integers(0, 10),
)
def test_chunks_cover_the_text_within_their_size(text, size, overlap):
    chunks = chunked(rs.Document(text), rs.Settings(chunk_size=size, overlap=overlap)).chunks
    assert all(c.text == text[c.start : c.end] and c.text.strip() and len(c.text) <= size for c in chunks)
    assert all(
        a.start < b.start and a.end < b.end and a.end - b.start <= overlap for a, b in pairwise(chunks)
    )
    covered = {at for chunk in chunks for at in range(chunk.start, chunk.end)}
    assert all(at in covered for at, character in enumerate(text) if not character.isspace())


def test_prose_is_cut_at_sentence_ends_into_full_chunks_that_overlap():
    chunks = chunked(rs.sample.document(), rs.Settings(chunk_size=1500, overlap=200)).chunks
    assert all(a.end > b.start and len(a.text) > 1000 for a, b in pairwise(chunks))
    assert all(rs.sample.document().text[c.end : c.end + 1] in "\n" or c.text[-1] in '.?!"' for c in chunks)
