"""Cutting a document into overlapping chunks, by our chunker or the user's."""

import operator
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..errors import InputError
from ..graph import DocumentGraph
from ..records import Chunk, Document, make_id
from ..settings import Settings
from .locating import Span
from .selection import spans_to_read
from .sentences import sentence_spans

_VISIBLE = re.compile(r"\S")
_WORD_START = re.compile(r"(?<=\s)\S")
_LAST_WORD_END = re.compile(r".*\S(?=\s)", re.DOTALL)
_LINE_END = re.compile(r"[ \t\r]*\n")


def chunked(document: Document, settings: Settings) -> DocumentGraph:
    """The document with its chunks, and nothing found in them yet."""
    spans = []
    for offset, stop in spans_to_read(document, settings):
        text = document.text[offset:stop]
        if settings.chunker:
            own = _checked(settings.chunker(text), text, document.source)
        else:
            breaks = [start - offset for start in _section_starts(document, offset, stop)]
            own = list(cut(text, settings.chunk_size, settings.overlap or 0, breaks))
        spans += [(offset + start, offset + end) for start, end in own]
    chunks = []
    for number, (start, end) in enumerate(spans):
        text = document.text[start:end]
        chunks.append(Chunk(make_id(document.id, start, end, text), document.id, number, start, end, text))
    return DocumentGraph(document, chunks)


def _section_starts(document: Document, low: int, high: int) -> Iterator[int]:
    """Those within a span. A heading with no text of its own stays with the section that follows it."""
    first = bisect_left(document.sections, low, key=lambda section: section.start)
    last = bisect_left(document.sections, high, key=lambda section: section.start)
    for before, section in pairwise(document.sections[first:last]):
        if not before.title or "\n" in document.text[before.start : before.end].strip():
            yield section.start


def cut(text: str, size: int, overlap: int, section_starts: Sequence[int] = ()) -> Iterator[Span]:
    """Spans that end at a section, else a paragraph, a sentence or a word, and are not far below `size`."""
    # Splitting libraries give a heading a chunk of its own and overlap only whole paragraphs.
    sentences = sentence_spans(text) if len(text) > size else []
    starts = [start for start, _ in sentences]
    ends = [end for _, end in sentences]
    paragraphs = [end for end in ends if _LINE_END.match(text, end)]
    last = len(text.rstrip())
    position = 0
    end = 0
    while visible := _VISIBLE.search(text, position):
        start = visible.start()
        limit = start + size
        if limit >= last:
            yield start, last
            return
        floor = max(start + size // 2, end)
        if section := _last_within(section_starts, max(floor, limit - size // 3), limit):
            yield start, start + len(text[start:section].rstrip())
            position = section  # a new section needs no overlap
            continue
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


def _checked(given: object, text: str, source: str) -> list[tuple[int, int]]:
    """The spans that a user's chunker gave, less those with only white space in them."""
    try:
        spans = [(operator.index(start), operator.index(end)) for start, end in given]  # type: ignore[attr-defined]
    except (TypeError, ValueError) as error:
        raise InputError(f"chunker must return (start, end) pairs of offsets: {error}") from error
    kept = []
    last_start = -1
    last_end = -1
    for start, end in spans:
        if 0 <= start <= end and not text[start:end].strip():
            continue
        if not last_start < start < end or end < last_end:
            raise InputError(f"chunker must give spans in order, but gave {(start, end)} of {source}")
        kept.append((start, min(end, len(text))))
        last_start = start
        last_end = end
    if not kept:
        raise InputError(f"chunker gave no text of {source}")
    return kept
