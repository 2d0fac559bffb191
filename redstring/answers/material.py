"""The sentences that bear on a question, best first: BM25 over chunks, and then over their sentences."""

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..graph import DocumentGraph, Graph
from ..records import Chunk, Document
from ..rules import SearchWord, question_words, searchable
from ..text.chunking import cut
from ..text.locating import Span
from ..text.sentences import sentence_spans
from .meaning import cosine

BEST_CHUNKS = 150_000  # characters, whose sentences are ranked
LONGEST = 1200  # characters; a longer sentence is quoted in pieces
SHORT = 200  # characters; a fragment gains nothing over a sentence by being shorter than this
LONGEST_LABEL = 150
MOST_NAMES = 10  # of one entity
# A sentence scores up to 1 for its own words, and up to 1 for its chunk's.
OF_MEANING = 0.5  # the most for its chunk's vector
IF_STATED = 1.1  # a factor, if a fact or claim was read from it
K1 = 1.2  # BM25's usual constants
B = 0.75


@dataclass(frozen=True)
class Quote:
    """A sentence `[start, end)` of a document. `names` are the graph's other names for what it speaks of."""

    document: Document
    start: int
    end: int
    names: str = ""
    is_stated: bool = False  # whether a fact or a claim was read from it

    @property
    def text(self) -> str:
        return self.document.text[self.start : self.end]

    @property
    def with_names(self) -> str:
        return f"{self.text}\n{self.names}"

    @property
    def heading(self) -> str:
        return _heading(self.document, self.start)


class Material(NamedTuple):
    quotes: Sequence[Quote] = ()  # the best first
    covered: float = 0  # the greatest share of the question's words that one chunk has
    absent: Sequence[str] = ()  # those that no chunk has


def find_material(graph: Graph, question: str, vector: Sequence[float] | None) -> Material:
    words = question_words(question)
    chunks = [(part, chunk) for part in graph.parts for chunk in part.chunks]
    if not words or not chunks:
        return Material()
    annotator = _Annotator(graph)
    texts = [annotator.with_context(part, chunk) for part, chunk in chunks]
    counts = word_counts(words, texts)
    of_chunks = _scaled(bm25(counts, texts))
    if vector:
        nearness = np.array([cosine(c.embedding, vector) if c.embedding else np.nan for _, c in chunks])
        of_chunks += OF_MEANING * _scaled(np.nan_to_num(nearness - np.nanmin(nearness)))

    found: dict[tuple[str, int], tuple[Quote, float]] = {}
    characters = 0
    for index in np.argsort(-of_chunks, kind="stable"):
        part, chunk = chunks[index]
        for quote in annotator.quotes(part, chunk):
            found.setdefault((part.document.id, quote.start), (quote, of_chunks[index]))
        characters += len(chunk.text)
        if characters > BEST_CHUNKS:
            break
    quotes, of_their_chunks = zip(*(found[place] for place in sorted(found)), strict=True)

    texts = [quote.with_names.ljust(SHORT) for quote in quotes]
    scores = _scaled(bm25(word_counts(words, texts), texts)) + of_their_chunks
    scores *= [quote.text != quote.document.section_at(quote.start) for quote in quotes]  # not a heading
    scores *= [IF_STATED if quote.is_stated else 1 for quote in quotes]
    ranked = [quotes[index] for index in np.argsort(-scores, kind="stable") if scores[index] > 0]
    absent = [word.written for word, count in zip(words, counts.sum(axis=0), strict=True) if not count]
    return Material(ranked, _covered(counts), absent)


def _covered(counts: np.ndarray) -> float:
    """Rare words weigh more. BM25's own weights are next to nothing where there are few chunks."""
    weights = np.log(2 + len(counts) / (1 + np.count_nonzero(counts, axis=0)))
    return ((counts > 0) @ weights).max() / weights.sum()


def word_counts(words: Sequence[SearchWord], texts: Sequence[str]) -> np.ndarray:
    """A row for each text, and a column for each word."""
    return np.array([[word.count(text) for word in words] for text in map(searchable, texts)])


def bm25(counts: np.ndarray, texts: Sequence[str]) -> np.ndarray:
    lengths = np.array([[len(text)] for text in texts])
    damping = K1 * (1 - B + B * lengths / lengths.mean())
    having = np.count_nonzero(counts, axis=0)
    rarity = np.log(1 + (len(counts) - having + 0.5) / (having + 0.5))
    return counts / (counts + damping) @ rarity


def _scaled(scores: np.ndarray) -> np.ndarray:
    return scores / (scores.max() or 1)


class _Annotator:
    """Adds to a text what the graph knows of it, so that "IOP" or "he" is found by a full name."""

    def __init__(self, graph: Graph) -> None:
        joined = {entity.id: (entity.name, *entity.aliases) for entity in graph.joined_entities}
        self.names = joined | {id: joined[head] for id, head in graph.heads.items()}
        # By document: where each fact and claim begins, with its entities.
        self.stated: dict[str, list[tuple[int, tuple[str, ...]]]] = defaultdict(list)
        for part in graph.parts:
            facts = (fact for fact in part.triples if fact.sentence and not fact.guessed)
            self.stated[part.document.id] += ((fact.start, (fact.source, fact.target)) for fact in facts)
        for atom in graph.theory.atoms:
            self.stated[atom.document_id].append((atom.start, atom.entities))
        for places in self.stated.values():
            places.sort()

    def with_context(self, part: DocumentGraph, chunk: Chunk) -> str:
        names = self._other_names(part.named_in(chunk.start, chunk.end), chunk.text)
        return "\n".join([chunk.text, _heading(part.document, chunk.start), names])

    def quotes(self, part: DocumentGraph, chunk: Chunk) -> Iterator[Quote]:
        document = part.document
        stated = self.stated[document.id]
        for start, end in _sentences(document.text, chunk):
            within = stated[bisect_left(stated, (start,)) : bisect_left(stated, (end,))]
            ids = [*part.named_in(start, end), *(id for _, entities in within for id in entities)]
            yield Quote(document, start, end, self._other_names(ids, document.text[start:end]), bool(within))

    def _other_names(self, ids: Iterable[str], text: str) -> str:
        lower = text.lower()
        names = dict.fromkeys(name for id in ids for name in self.names[id][:MOST_NAMES])
        return "; ".join(name for name in names if name.lower() not in lower)


def _sentences(text: str, chunk: Chunk) -> Iterator[Span]:
    """Those that a chunk has some of, whole."""
    margin = max(0, chunk.start - LONGEST)
    for start, end in sentence_spans(text[margin : chunk.end + LONGEST]):
        start += margin
        end += margin
        if end <= chunk.start or start >= chunk.end:
            continue
        if end - start <= LONGEST:
            yield start, end
        else:
            start = max(start, chunk.start)
            pieces = cut(text[start : min(end, chunk.end)], LONGEST, 0)
            yield from ((start + first, start + last) for first, last in pieces)


def _heading(document: Document, offset: int) -> str:
    """What a reader knows of a place before reading it: whose paper it is, and the section."""
    known = {name.lower(): value for name, value in document.metadata.items()}
    details = [known.get(name) for name in ("title", "author", "authors", "year")]
    folder = os.path.join(os.path.dirname(document.path), "")  # which a model need not be told
    labels = [document.source.removeprefix(folder), *details, document.section_at(offset)]
    return "; ".join(" ".join(str(label).split())[:LONGEST_LABEL] for label in labels if label)
