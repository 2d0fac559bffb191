"""A document's chunks, by our chunker or the user's."""

from operator import index

from ..errors import InputError
from ..graph import DocumentGraph
from ..records import Chunk, Document, make_id
from ..settings import Settings
from ..text.chunking import cut


def chunked(document: Document, settings: Settings) -> DocumentGraph:
    """The document with its chunks, and nothing found in them yet."""
    if settings.chunker:
        spans = _checked(settings.chunker(document.text), document)
    else:
        spans = list(cut(document.text, settings.chunk_size, settings.overlap or 0))
    chunks = []
    for number, (start, end) in enumerate(spans):
        text = document.text[start:end]
        chunks.append(Chunk(make_id(document.id, start, end, text), document.id, number, start, end, text))
    return DocumentGraph(document, chunks)


def _checked(given: object, document: Document) -> list[tuple[int, int]]:
    """The spans that a user's chunker gave, less those with only white space in them."""
    try:
        spans = [(index(start), index(end)) for start, end in given]  # type: ignore[attr-defined]
    except (TypeError, ValueError) as error:
        raise InputError(f"chunker must return (start, end) pairs of offsets: {error}") from error
    kept = []
    last_start = last_end = -1
    for start, end in spans:
        if 0 <= start <= end and not document.text[start:end].strip():
            continue
        if not last_start < start < end or end < last_end:
            raise InputError(
                f"chunker must give spans in order, but gave {(start, end)} of {document.source}"
            )
        kept.append((start, min(end, len(document.text))))
        last_start = start
        last_end = end
    if not kept:
        raise InputError(f"chunker gave no text of {document.source}")
    return kept
