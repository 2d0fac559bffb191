"""A stretch of a chunk as one call sees it."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter

from .. import rules
from ..calls import Call
from ..records import Chunk, Document, normalise
from ..settings import Name
from ..text.locating import Locator, Span

LONGEST_SENTENCE = 2000  # characters; a longer one is cited only as far as its chunk goes


@dataclass(frozen=True)
class Passage:
    """The span `[start, end)` of the document: a whole chunk, or half of one whose reply was cut off.

    The spans that it gives count from its own start, and its sentences are numbered from 1.
    """

    document: Document
    index: rules.TextIndex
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
    def whole_sentences(self) -> list[Span]:
        """The document's own spans of the sentences. The first and last may reach out of the passage."""
        first = bisect_right(self.index.sentences, self.start, key=itemgetter(1))
        last = bisect_left(self.index.sentences, self.end, key=itemgetter(0))
        return self.index.sentences[first:last]

    @cached_property
    def sentences(self) -> dict[int, Span]:
        """The span of each sentence, as far as it lies within the passage."""
        return {
            number: (max(start, self.start) - self.start, min(end, self.end) - self.start)
            for number, (start, end) in enumerate(self.whole_sentences, 1)
        }

    @cached_property
    def lines(self) -> dict[int, str]:
        """Each sentence's text, on one line."""
        return {n: " ".join(self.text[start:end].split()) for n, (start, end) in self.sentences.items()}

    @cached_property
    def wordings(self) -> dict[int, rules.Wording]:
        return {number: rules.wording(line) for number, line in self.lines.items()}

    @cached_property
    def carried_types(self) -> dict[str, str]:
        return {normalise(name): type for name, type in self.carryover}

    def number_at(self, position: int) -> int:
        """The number of the sentence that a character is in."""
        return max(1, bisect_right(self.whole_sentences, (self.start + position + 1, 0)))

    def vouches_for(self, name: str) -> bool:
        """Whether the carryover or the glossary has this name."""
        return normalise(name) in self.carried_types or normalise(name) in self.index.glossary

    def trace(self, name: str) -> list[Span]:
        """The spans that stand for a name, which are none if it was invented."""
        if spans := self.locator.find(name):
            return spans
        # A part of a name stands for all of it only if the document, carryover or glossary has it in full.
        spans = rules.find_short_forms(name, self.text)
        if spans and (self.vouches_for(name) or self.index.uses_near(name, self.start)):
            return spans
        return list(rules.find_other_forms(name, self.text, self.sentences.values()))

    def citation(self, number: int) -> tuple[int, int, str]:
        """A sentence's start and end in the document, and its text."""
        start, end = self.whole_sentences[number - 1]
        if end - start > LONGEST_SENTENCE:
            start = max(start, self.chunk.start)
            end = min(end, self.chunk.end)
        return start, end, self.document.text[start:end]

    def call(self, kind: str) -> Call:
        """The record of a call about this passage, to be filled in."""
        return Call(self.document.source, self.chunk.index, kind, carryover=self.carryover)

    def halves(self) -> tuple[Passage, Passage]:
        """The passage cut at the sentence edge nearest its middle, or failing that at a space."""
        middle = (self.start + self.end) // 2
        reach = len(self.text) // 4
        space = self.document.text.find(" ", middle, middle + reach)
        sentence = self.whole_sentences[self.number_at(middle - self.start) - 1]
        edges = sorted(sentence, key=lambda edge: abs(edge - middle))
        at = next(edge for edge in (*edges, space, middle) if edge > 0 and abs(edge - middle) <= reach)
        return replace(self, end=at), replace(self, start=at)
