"""Cutting a document into overlapping chunks."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

from ..records import Chunk, Document, make_id
from .locating import Span
from .sentences import sentence_spans

_VISIBLE = re.compile(r"\S")
_WORD_START = re.compile(r"(?<=\s)\S")
_LAST_WORD_END = re.compile(r".*\S(?=\s)", re.DOTALL)
_LINE_END = re.compile(r"[ \t\r]*\n")


def make_chunks(document: Document, size: int, overlap: int) -> list[Chunk]:
    """Chunks of at most `size` characters that cover the text, each repeating up to `overlap` of the last."""
    return chunks_at(document, cut(document.text, size, overlap))


def chunks_at(document: Document, spans: Iterable[Span]) -> list[Chunk]:
    """A chunk for each `(start, end)` of the document's text."""
    chunks = []
    for index, (start, end) in enumerate(spans):
        text = document.text[start:end]
        chunks.append(Chunk(make_id(document.id, start, end, text), document.id, index, start, end, text))
    return chunks


def cut(text: str, size: int, overlap: int) -> Iterator[Span]:
    """Spans that end at a paragraph, else a sentence, else a word, and are never much shorter than `size`."""
    # Splitting libraries give a heading a chunk of its own and overlap only whole paragraphs.
    sentences = sentence_spans(text)
    starts = [start for start, _ in sentences]
    ends = [end for _, end in sentences]
    paragraphs = [end for end in ends if _LINE_END.match(text, end)]
    last = len(text.rstrip())
    position = end = 0
    while visible := _VISIBLE.search(text, position):
        start = visible.start()
        limit = start + size
        if limit >= last:
            yield start, last
            return
        floor = max(start + size // 2, end)
        word = _LAST_WORD_END.match(text, floor, limit + 1)
        end = (
            _last_within(paragraphs, max(floor, limit - size // 5), limit)
            or _last_within(ends, floor, limit)
            or (word.end() if word else limit)
        )
        yield start, end
        position = _next_start(text, starts, max(start + 1, end - overlap), end)


def _last_within(points: Sequence[int], low: int, high: int) -> int | None:
    index = bisect_right(points, high)
    return points[index - 1] if index and points[index - 1] > low else None


def _next_start(text: str, sentence_starts: Sequence[int], low: int, end: int) -> int:
    """Where the overlap begins: at a sentence, else at a word."""
    index = bisect_left(sentence_starts, low)
    if index < len(sentence_starts) and sentence_starts[index] < end:
        return sentence_starts[index]
    word = _WORD_START.search(text, low, end)
    return word.start() if word else low
