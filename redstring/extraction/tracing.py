"""Where a passage has a name: as it is spelled, by a short form, or in other forms of its words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from ..records import normalise
from ..rules.inflection import is_english, is_form_of
from ..rules.short_forms import capitalised_runs, could_stand_for
from ..rules.words import FUNCTION_WORDS
from ..text.locating import Span, Word, words_of
from .passage import Passage

LINKS = FUNCTION_WORDS | {"s"}  # the words that a name may gain or lose, as in "pigmentation of the iris"
REACH = 4  # how many more words than a name has its span may hold


def trace(name: str, passage: Passage, common: bool = False) -> list[Span]:
    """The spans that stand for a name, which are none if it was invented.

    A name with capitals prefers spans that have them, unless it is `common`: "US" is not "us".
    """
    if spans := passage.locator.find(name):
        capitalised = [(start, end) for start, end in spans if not passage.text[start:end].islower()]
        return spans if common or name.islower() else capitalised or spans
    return _short_forms(name, passage) or _other_forms(name, passage)


@lru_cache(maxsize=64)
def runs_in(text: str) -> dict[str, list[Span]]:
    """The spans of each run of capitalised words."""
    runs: dict[str, list[Span]] = {}
    for start, end in capitalised_runs(text):
        runs.setdefault(text[start:end], []).append((start, end))
    return runs


def _short_forms(name: str, passage: Passage) -> list[Span]:
    """A part of a name stands for all of it only if the document, carryover or glossary has it in full."""
    runs = runs_in(passage.text)
    spans = [span for short in runs if could_stand_for(short, name) for span in runs[short]]
    known = spans and (passage.vouches_for(name) or normalise(name) in passage.index.folded)
    return spans if known else []


def _other_forms(name: str, passage: Passage) -> list[Span]:
    """The shortest stretches of a sentence that hold a form of each of the name's words, in any order."""
    wanted = [word.text for word in words_of(name) if word.text.lower() not in LINKS or word.text.isupper()]
    if not wanted:
        return []
    words = passage.locator.words
    english = is_english([word.text.lower() for word in words])
    places = [_places(words, word, english) for word in wanted]
    spans = []
    for first in places[0] if all(places) else ():
        chosen = [min(options, key=lambda at: abs(at - first - n)) for n, options in enumerate(places)]
        start, end = words[min(chosen)].start, words[max(chosen)].end
        together = len(set(chosen)) == len(chosen) and max(chosen) - min(chosen) < len(chosen) + REACH
        one_sentence = passage.number_at(start) == passage.number_at(end - 1)
        if together and one_sentence and all(_joins(gap, name) for gap in _gaps(words, chosen)):
            spans.append((start, end))
    return spans


def _places(words: Sequence[Word], wanted: str, english: bool) -> list[int]:
    forms = {text for text in {word.text for word in words} if is_form_of(text, wanted, english)}
    return [at for at, word in enumerate(words) if word.text in forms]


def _gaps(words: Sequence[Word], chosen: Sequence[int]) -> Iterator[list[str]]:
    for before, after in pairwise(sorted(chosen)):
        yield [word.text for word in words[before + 1 : after]]


def _joins(gap: Sequence[str], name: str) -> bool:
    """Whether the words on either side of these can belong to one name."""
    others = [word for word in gap if word.lower() not in LINKS]
    if name.islower():
        return len(others) <= 2  # "sterility of first crosses and of hybrids"
    if not others:
        return not {"and", "or"}.intersection(gap)  # "Anna and Holt" are two
    # A middle name, or a name that shares the last word: "Tigris and Euphrates Rivers".
    return len(others) == 1 and gap[-1][0].isupper() and list(gap[:-1]) in ([], ["and"], ["or"])
