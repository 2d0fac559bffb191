"""A stretch of a chunk as one call sees it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter

from ..calls import Call
from ..records import Chunk, Document, normalise
from ..rules.index import Name, TextIndex
from ..text.locating import Locator, Span


@dataclass(frozen=True)
class Passage:
    """The span `[start, end)` of the document: a whole chunk, or half of one whose reply was cut off.

    The spans that it gives count from its own start, and its sentences are numbered from 1.
    """

    document: Document
    index: TextIndex
    chunk: Chunk
    start: int
    end: int
    carryover: tuple[Name, ...]

    @cached_property
    def text(self) -> str:
        return self.document.text[self.start : self.end]

    @cached_property
    def locator(self) -> Locator:
        return Locator(self.text)

    @cached_property
    def sentences(self) -> dict[int, Span]:
        """The span of each sentence, as far as it lies within the passage."""
        everywhere = self.index.sentences
        first = bisect_right(everywhere, self.start, key=itemgetter(1))
        last = bisect_left(everywhere, self.end, key=itemgetter(0))
        return {
            number: (max(start, self.start) - self.start, min(end, self.end) - self.start)
            for number, (start, end) in enumerate(everywhere[first:last], 1)
        }

    @cached_property
    def lines(self) -> dict[int, str]:
        """Each sentence's text, on one line."""
        return {n: " ".join(self.text[start:end].split()) for n, (start, end) in self.sentences.items()}

    @cached_property
    def _starts(self) -> list[int]:
        return [start for start, _ in self.sentences.values()]

    def number_at(self, position: int) -> int:
        """The number of the sentence that a character is in."""
        return max(1, bisect_right(self._starts, position))

    @cached_property
    def carried_types(self) -> dict[str, str]:
        return {normalise(name): type for name, type in self.carryover}

    def vouches_for(self, name: str) -> bool:
        """Whether the carryover or the glossary has this name."""
        folded = normalise(name)
        return folded in self.carried_types or folded in self.index.glossary

    def call(self, kind: str) -> Call:
        """The record of a call about this passage, to be filled in."""
        return Call(self.document.source, self.chunk.index, kind, carryover=self.carryover)

    def halves(self) -> tuple[Passage, Passage]:
        """The passage cut at the sentence edge nearest its middle, or failing that at a space."""
        middle = (self.start + self.end) // 2
        reach = len(self.text) // 4
        space = self.document.text.find(" ", middle, middle + reach)
        edges = sorted(self.index.sentence_at(middle), key=lambda edge: abs(edge - middle))
        at = next(edge for edge in (*edges, space, middle) if edge > 0 and abs(edge - middle) <= reach)
        return replace(self, end=at), replace(self, start=at)
