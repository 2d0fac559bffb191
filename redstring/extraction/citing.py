"""Which sentence states a fact. An extractor's own word for it is checked, and a guess is marked as one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ..rules.inflection import stem, telling_stems
from ..rules.words import words
from ..text.locating import Span, words_of
from .findings import Stated
from .passage import Passage

PRONOUNS = words("i me my we us our he him his she her it its they them their")
DENIALS = words("not never no neither nor t cannot")


class Citation(NamedTuple):
    sentence: int
    guessed: bool = False


class _Support(NamedTuple):
    """What one sentence has of a fact. The fields are in order of weight, so that the best is the largest."""

    whole: bool  # the predicate's words, and both ends by name or by pronoun
    named: int  # how many of the two ends it mentions
    worded: float  # the share of the predicate's words that it has
    agrees: bool  # it denies something just if the predicate does
    in_order: bool  # the subject comes first
    reached: int  # the ends that it mentions or has a pronoun for


class Citer:
    """Finds the sentences of one passage that state its facts."""

    def __init__(self, passage: Passage) -> None:
        self.passage = passage

    @cached_property
    def _words(self) -> dict[int, list[str]]:
        found: dict[int, list[str]] = {number: [] for number in self.passage.sentences}
        for word in self.passage.locator.words:
            found[self.passage.number_at(word.start)].append(word.text.lower())
        return found

    def cite(self, fact: Stated, source: Sequence[Span], target: Sequence[Span]) -> list[Citation]:
        """The sentences that state a fact whose ends are at these spans, or none if it has no trace."""
        ends = self._first_in_each(source), self._first_in_each(target)
        told = self._told(fact)
        if len(told) == 1 and self._support(told[0], fact.predicate, *ends).whole:
            return [Citation(told[0])]
        supports = {n: self._support(n, fact.predicate, *ends) for n in self.passage.sentences}
        plain = _plainly_stated({n: supports[n] for n in told}) or _plainly_stated(supports)
        best = max(told or supports, key=lambda n: (supports[n], -n))
        outdone = any(supports[n].named >= supports[best].named for n in plain)
        if told and supports[best].named and not outdone:
            return [Citation(best)]
        if plain:
            return [Citation(number) for number in plain]
        together = [n for n, support in supports.items() if support.named == 2]
        possible = [n for n, support in supports.items() if support.reached == 2]
        if together and together == possible and len(together) == 1:
            return [Citation(together[0])]  # no other sentence could state it
        if told and self._has_words_of(best, fact.source, fact.target):
            return [Citation(best)]
        if told and not (supports[best].reached or supports[best].worded):
            return [Citation(number, guessed=True) for number in together[:1]]
        return [Citation(best, guessed=not (told and supports[best].reached == 2))]

    def _told(self, fact: Stated) -> list[int]:
        """The sentences that the extractor pointed to."""
        if fact.sentence in self.passage.sentences:
            return [fact.sentence]
        quote = fact.quote.strip(' \n.,;…"“”')
        number_at = self.passage.number_at
        spans = self.passage.locator.find(quote) if quote else []
        return sorted({n for start, end in spans for n in range(number_at(start), number_at(end - 1) + 1)})

    def _has_words_of(self, number: int, *names: str) -> bool:
        """Whether a sentence has a part of each name, as "Royals" is of "Kansas City Royals"."""
        return all(telling_stems(name) & telling_stems(self.passage.lines[number]) for name in names)

    def _first_in_each(self, spans: Sequence[Span]) -> dict[int, int]:
        """For each sentence that has one of these spans, where the first begins."""
        return {self.passage.number_at(start): start for start, _ in sorted(spans, reverse=True)}

    def _support(
        self, number: int, predicate: str, source: dict[int, int], target: dict[int, int]
    ) -> _Support:
        sentence = self._words[number]
        said = [word.text.lower() for word in words_of(predicate)]
        telling = telling_stems(predicate)
        worded = len(telling.intersection(map(stem, sentence))) / len(telling) if telling else 0.0
        named = (number in source) + (number in target)
        earlier = sum(number not in end and min(end) < number for end in (source, target))
        reached = named + min(earlier, len(PRONOUNS.intersection(sentence)))
        agrees = DENIALS.isdisjoint(said) == DENIALS.isdisjoint(sentence)
        in_order = named == 2 and source[number] < target[number]
        return _Support(worded >= 0.5 and reached == 2, named, worded, agrees, in_order, reached)


def _plainly_stated(supports: dict[int, _Support]) -> list[int]:
    """The sentences that have all of a fact. Of several, those that differ from it least."""
    whole = {number: support for number, support in supports.items() if support.whole}

    def closeness(support: _Support) -> tuple[float, bool, bool]:
        return support.worded, support.agrees, support.in_order

    closest = max(map(closeness, whole.values()), default=None)
    return [number for number, support in whole.items() if closeness(support) == closest]
