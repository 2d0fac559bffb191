"""Finding likely names without a model."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..records import UNTYPED, normalise
from ..text.locating import Span, find_all
from .name_types import guess_types
from .plurals import other_numbers
from .proper_names import proper_names
from .terms import recurring_terms


class Spot(NamedTuple):
    """A likely name at `text[start:end]`, and a guess at its type."""

    start: int
    end: int
    name: str
    type: str


def spot(text: str, sentences: Sequence[Span], glossary: Mapping[str, str]) -> list[Spot]:
    """Every likely name in a whole document, in order and without overlaps. One name has one type.

    The terms of the glossary are always spotted, under its spelling, unless they are part of a longer name.
    """
    spellings = _spellings(glossary)
    recurring = recurring_terms(text)
    spans = [*find_all([*spellings, *recurring], text), *proper_names(text, sentences)]
    taken = bytearray(len(text))
    uses = []
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):  # the longest first
        if not any(taken[start:end]):
            taken[start:end] = b"\1" * (end - start)
            written = " ".join(text[start:end].split())
            uses.append((start, end, spellings.get(normalise(written), written)))
    uses.sort()
    types = guess_types(text, uses) | dict.fromkeys(map(normalise, recurring), "concept")
    types |= {normalise(term): type for term, type in glossary.items() if type != UNTYPED}
    return [Spot(start, end, name, types.get(normalise(name), UNTYPED)) for start, end, name in uses]


def _spellings(glossary: Mapping[str, str]) -> dict[str, str]:
    """The glossary's term for each normalised form of it, in either number."""
    spellings: dict[str, str] = {}
    for term, type in glossary.items():
        if type != "person" or term.islower():  # "Brooks" is not "Brook"
            spellings |= dict.fromkeys(map(normalise, other_numbers(term)), term)
    return spellings | {normalise(term): term for term in glossary}


def spots_within(spots: Sequence[Spot], start: int, end: int) -> list[Spot]:
    """The spots that lie wholly in a span, with offsets from its start."""
    first = bisect_left(spots, (start,))
    last = bisect_left(spots, (end,))
    return [Spot(s.start - start, s.end - start, s.name, s.type) for s in spots[first:last] if s.end <= end]
