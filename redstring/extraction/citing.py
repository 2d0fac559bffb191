"""Which sentence states a fact. An extractor's own word for it is checked, and a guess is marked as one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ..records import UNTYPED
from ..rules.inflection import telling_stems
from ..rules.words import words
from ..text.locating import Span, words_of
from .findings import Stated
from .passage import Passage

PERSONAL = words("i me my we us our he him his she her they them their")
IMPERSONAL = words("it its they them their")
MISCOUNT = 2
DENIALS = words("not never no neither nor t cannot")


class Citation(NamedTuple):
    sentence: int
    guessed: bool = False


class End(NamedTuple):
    """A fact's subject or object, and the spans that mention it."""

    name: str
    type: str
    spans: Sequence[Span]


class _Support(NamedTuple):
    """What one sentence has of a fact."""

    worded: float  # the share of the predicate's words that it has
    named: int  # how many of the two ends it mentions
    touched: int  # how many it mentions or has a word of, as "Royals" is of "Kansas City Royals"
    reached: int  # how many it touches or has a pronoun for
    agrees: bool  # it denies something just if the predicate does
    in_order: bool  # it mentions the subject before the object
    too_early: bool  # it lacks an end that the text has not brought up yet

    @property
    def is_plausible(self) -> bool:
        return bool(self.touched) or self.reached == 2

    @property
    def is_whole(self) -> bool:
        """Whether it has all the predicate's words, and each end by name or by pronoun."""
        return self.worded == 1 and self.agrees and self.reached == 2 and self.touched == self.named

    @property
    def is_literal(self) -> bool:
        return self.is_whole and self.named == 2

    @property
    def likelihood(self) -> tuple[float, bool, bool]:
        return 2 * self.worded + self.named + self.touched + self.reached, self.agrees, self.in_order


class Citer:
    """Finds the sentences of one passage that state its facts."""

    def __init__(self, passage: Passage) -> None:
        self.passage = passage

    @cached_property
    def _stems(self) -> dict[int, frozenset[str]]:
        return {number: telling_stems(line) for number, line in self.passage.lines.items()}

    @cached_property
    def _words(self) -> dict[int, set[str]]:
        found: dict[int, set[str]] = {number: set() for number in self.passage.sentences}
        for word in self.passage.locator.words:
            found[self.passage.number_at(word.start)].add(word.text.lower())
        return found

    def cite(self, fact: Stated, source: End, target: End) -> list[Citation]:
        """The sentences that state a fact, or none if the one that it points to has no trace of it."""
        told = self._supports(self._told(fact), fact.predicate, source, target)
        number = _likeliest(told) if told else 0
        if told and told[number].worded and told[number].reached == 2:
            return [Citation(number)]
        numbers = list(self.passage.sentences)
        if told and told[number].is_plausible and not told[number].too_early:
            # Only a sentence with all of the predicate's words can take its place.
            telling = telling_stems(fact.predicate)
            numbers = [n for n in numbers if telling and telling <= self._stems[n]]
        supports = dict(sorted((told | self._supports(numbers, fact.predicate, source, target)).items()))
        if told:
            return _checked(number, supports)
        return [Citation(number) for number in _literal(supports)] or [_searched(supports)]

    def _told(self, fact: Stated) -> list[int]:
        """The sentences that the extractor pointed to."""
        if fact.sentence in self.passage.sentences:
            return [fact.sentence]
        quote = fact.quote.strip(' \n.,;…"“”')
        number_at = self.passage.number_at
        spans = self.passage.locator.find(quote) if quote else []
        return sorted({n for start, end in spans for n in range(number_at(start), number_at(end - 1) + 1)})

    def _supports(self, numbers: list[int], predicate: str, source: End, target: End) -> dict[int, _Support]:
        if not numbers:
            return {}
        telling = telling_stems(predicate)
        denies = not DENIALS.isdisjoint(word.text.lower() for word in words_of(predicate))
        subjects, objects = self._first_in_each(source), self._first_in_each(target)
        supports = {}
        for number in numbers:
            stems = self._stems[number]
            named = (number in subjects) + (number in objects)
            absent = [
                (end, places)
                for end, places in ((source, subjects), (target, objects))
                if number not in places and stems.isdisjoint(telling_stems(end.name))
            ]
            pronouns = [self._pronouns_for(end, number) for end, places in absent if min(places) < number]
            referred = min(sum(map(bool, pronouns)), len(set().union(*pronouns)))
            supports[number] = _Support(
                worded=len(telling & stems) / len(telling) if telling else 0.0,
                named=named,
                touched=2 - len(absent),
                reached=2 - len(absent) + referred,
                agrees=denies != DENIALS.isdisjoint(self._words[number]),
                in_order=named == 2 and subjects[number] < objects[number],
                too_early=any(
                    min(places) > number and not self.passage.vouches_for(end.name) for end, places in absent
                ),
            )
        return supports

    def _first_in_each(self, end: End) -> dict[int, int]:
        """For each sentence that mentions an end, where it first does."""
        return {self.passage.number_at(start): start for start, _ in sorted(end.spans, reverse=True)}

    def _pronouns_for(self, end: End, number: int) -> set[str]:
        fitting = {"person": PERSONAL, UNTYPED: PERSONAL | IMPERSONAL}.get(end.type, IMPERSONAL)
        return self._words[number] & fitting


def _likeliest(supports: dict[int, _Support]) -> int:
    return max(supports, key=lambda number: (supports[number].likelihood, -number))


def _literal(supports: dict[int, _Support]) -> list[int]:
    """The sentences that have all of a fact's words, and of those, any that have them in its order."""
    literal = [number for number, support in supports.items() if support.is_literal]
    return [number for number in literal if supports[number].in_order] or literal


def _checked(told: int, supports: dict[int, _Support]) -> list[Citation]:
    """The citation of a fact whose told sentence lacks the predicate's words, or one of its ends."""
    own = supports[told]
    # A model that loses count is out by a sentence or two.
    near = sorted((n for n in supports if 0 < abs(n - told) <= MISCOUNT), key=lambda n: (abs(n - told), n))
    if better := [n for n in near if supports[n].is_whole]:
        return [Citation(better[0])]
    if own.is_plausible and own.worded and not own.too_early:
        return [Citation(told)]
    if literal := _literal(supports):
        return [Citation(number) for number in literal]
    together = {number: support for number, support in supports.items() if support.reached == 2}
    if own.too_early and together:
        best = _likeliest(together)
        return [Citation(best, guessed=supports[best].worded < 1)]
    if own.is_plausible or own.worded:
        return [Citation(told, guessed=own.too_early or not own.is_plausible)]
    return [Citation(_likeliest(together), guessed=True)] if together else []


def _searched(supports: dict[int, _Support]) -> Citation:
    """The sentence with the predicate's words and both ends, or the only one with both ends, or a guess."""
    possible = {number: support for number, support in supports.items() if support.reached == 2}
    worded = {number: s for number, s in possible.items() if s.worded >= 0.5 and s.agrees}
    if len(worded) == 1:
        (number,) = worded
        return Citation(number, guessed=any(s.worded > worded[number].worded for s in supports.values()))
    best = _likeliest(worded or supports)
    rivals = {number for number, s in supports.items() if s.reached == 2 or s.worded > supports[best].worded}
    return Citation(best, guessed=supports[best].named < 2 or rivals != {best})
