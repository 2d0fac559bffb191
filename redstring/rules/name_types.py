"""Guessing the type of a name from its own words and those around it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from ..records import UNTYPED, normalise
from . import words as w
from .cues import reads_as_person, reads_as_thing
from .words import any_of

# How much a cue weighs.
CERTAIN = 20
STRONG = 5
FAIR = 3
WEAK = 1

_PERSONAL = re.compile(r"(?!New |Greater )(?:[^\W\d_][^\sA-Z\d]+ |[A-Z]\. ?){1,4}[^\W\d_][^\s\d]*[^\sA-Z\d]")
# The words after a name that say what it is: " is a small town in", ", a chemist".
_IS_A = re.compile(
    rf"""(?:\ \([^()]{{0,60}}\))? (?:,\ an?|\ (?:is|was)\ (?:an?|the)|,\ the(?=\ \w+\ of))
    ((?:\ (?!{any_of(w.PREPOSITIONS | w.CONJUNCTIONS)}\b)[\w-]+)+)""",
    re.VERBOSE,
)


def guess_types(text: str, uses: Iterable[tuple[int, int, str]]) -> dict[str, str]:
    """A type for each normalised name that has cues, by a vote over its uses: `(start, end, name)`."""
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    personal = set()
    for start, end, name in uses:
        ballot = votes[normalise(name)]
        for type, weight in _cues(name, text[max(0, start - 30) : start], text[end : end + 140]):
            ballot[type] += weight
        if _PERSONAL.fullmatch(name) and " of " not in name:
            personal.add(normalise(name))
    types = {name: ballot.most_common(1)[0][0] for name, ballot in votes.items() if ballot}
    # Two words of which one is also used alone are a person's name, if nothing says otherwise.
    for name in personal:
        for short in (name.split()[0], name.split()[-1]):
            if short in votes and {types.get(name), types.get(short)} <= {"person", None}:
                types[name] = types[short] = "person"
    return types


def _cues(name: str, before: str, after: str) -> Iterator[tuple[str, int]]:
    """The types that one use of a name suggests, each with a weight."""
    keys = [word.rstrip(".") for word in name.lower().split()]
    head = next((key for key, link in pairwise(keys) if link in ("of", "for", "on")), keys[-1])
    if " ".join(keys) in w.COUNTRIES:
        yield "place", CERTAIN
    elif keys[-1] in w.NATIONALITIES:
        yield UNTYPED, CERTAIN
    elif keys[0] in w.HONORIFICS and (len(keys) == 2 or head not in w.HEADS):
        yield "person", CERTAIN
    elif len(keys) > 1 and head in w.HEADS:
        yield w.HEADS[head], STRONG
    elif len(keys) > 1 and keys[0] in w.PLACE_PREFIXES:
        yield "place", FAIR
    elif keys[0] in w.GIVEN_NAMES or re.search(r"\b(?:[A-Z]\.|van|von|bin|ibn) [A-Z]", name):
        yield "person", FAIR

    *_, earlier, previous = ["", "", *before.lower().split()]
    owns = after[:2] in ("'s", "’s")
    if after.startswith(" et al") or (reads_as_person(before, after) and not reads_as_thing(before, after)):
        yield "person", FAIR
    elif previous in w.NOUNS and not owns:
        yield w.NOUNS[previous], FAIR
    elif previous == "of" and earlier in w.SETTLEMENTS:
        yield "place", FAIR
    elif previous in ("in", "near") and not owns:
        yield "place", WEAK
    elif previous == "the":
        yield UNTYPED, 0  # no person, and nothing more

    described = _IS_A.match(after)
    nouns = [noun for noun in described[1].split() if noun in w.NOUNS] if described else []
    if nouns:
        yield w.NOUNS[nouns[-1]], STRONG
