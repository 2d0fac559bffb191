"""Guessing the type of a name from its own words and those around it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from ..records import UNTYPED, normalise
from . import words as w
from .cues import any_of, reads_as_person, reads_as_thing

CONTEXT = 140  # characters after a name that are read for its type
_PERSONAL = re.compile(r"(?:[^\W\d_][^\sA-Z\d]+ |[A-Z]\. ?){1,4}[^\W\d_][^\s\d]*[^\sA-Z\d]")
# A noun follows: "the Holt report".
_QUALIFIES = re.compile(rf" (?!(?:{any_of(w.FUNCTION_WORDS | w.IRREGULAR_VERBS)}|\w+(?:ed|s))\b)[a-z]")
_PRONOUN_FOLLOWS = re.compile(r" [^A-Z]*\b(?:[Hh]e|[Ss]he|[Hh]is|[Hh]er)\b")
_IS_A = re.compile(r"(?: \([^()]{0,60}\))?(?:, an?|(?: is| was) (?:an?|the)|, the(?= \w+ of)) ([\w -]+)")


def guess_types(text: str, spots: Sequence[tuple[int, int, str, str]]) -> dict[str, str]:
    """A type for each normalised name that has cues, by a vote over all its spots."""
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for start, end, name, _ in spots:
        ballot = votes[normalise(name)]
        for type, weight in _cues(name, text[max(0, start - 30) : start], text[end : end + CONTEXT]):
            ballot[type] += weight
    own = {name: ballot.copy() for name, ballot in votes.items()}
    shaped = {normalise(name) for _, _, name, _ in spots if _PERSONAL.fullmatch(name)}
    # A short form takes after its full names, and they after it if it is used like a person's.
    for name, ballot in own.items():
        parts = name.split()
        if len(parts) < 2 or w.SMALL.intersection(parts[1:]) - w.PARTICLES:
            continue
        personal = name in shaped and parts[0] not in ("new", "greater") and _may_be_person(ballot)
        leading = parts[0] if personal else " ".join(parts[:-1]) if len(parts) > 2 else ""
        for short in (parts[-1], leading):
            if short in votes and short not in w.COUNTRIES and short not in w.NATIONALITIES:
                if personal and _may_be_person(own[short]):
                    votes[name]["person"] += 1
                    votes[short]["person"] += 1
                votes[short].update(+ballot if " " in short else (+ballot).keys())
    return {name: (+ballot).most_common(1)[0][0] for name, ballot in votes.items() if +ballot}


def _may_be_person(ballot: Counter[str]) -> bool:
    return ballot["person"] >= ballot.total() / 2 >= 0


def _cues(name: str, lead: str, after: str) -> Iterator[tuple[str, int]]:
    """The types that one spot suggests, each with a weight."""
    keys = [word.rstrip(".") for word in name.lower().split()]
    head = next((key for key, link in pairwise(keys) if link in ("of", "for", "on")), keys[-1])
    if " ".join(keys) in w.COUNTRIES:
        yield "place", 20
    elif keys[-1] in w.NATIONALITIES:
        yield UNTYPED, 20
    elif keys[0] in w.HONORIFICS and (len(keys) == 2 or head not in w.HEADS):
        yield "person", 20
    elif len(keys) > 1 and head in w.HEADS:
        yield w.HEADS[head], 5
    elif len(keys) > 2 and keys[0] in ("a", "an") and name[1] != ".":
        yield "work", 3
    elif len(keys) > 1 and (keys[0] in w.PLACE_PREFIXES or head in w.COUNTRIES):
        yield "place", 3
    elif _PERSONAL.fullmatch(name) and (
        re.search(r"\b[A-Z]\. ", name) or keys[0] in w.GIVEN_NAMES or {"van", "von", "bin", "ibn"} & set(keys)
    ):
        yield "person", 2
    before = ["", "", *lead.lower().split()]
    word, possessive = before[-1].rstrip("."), after[:2] in ("'s", "’s")
    if after.startswith(" et al") or (reads_as_person(lead, after) and not reads_as_thing(lead, after)):
        yield "person", 3
    elif before[-1] in w.NOUNS and not possessive:
        yield w.NOUNS[before[-1]], 3
    elif word == "of" and w.NOUNS.get(before[-2]) == "place":
        yield "place", 3
    elif word in ("in", "near") and not possessive and not re.search(r"[ie]an$", name):
        yield "place", 1
    elif word in ('"', "“", "_", "*") and after.lstrip(",.")[:1] in '"”_*' and before[-2].isalpha():
        yield "work", 2
    elif word == "the" and not _QUALIFIES.match(after):
        yield "person", -1
    elif name.lower() in w.GIVEN_NAMES or (not before[-1].isalpha() and _PRONOUN_FOLLOWS.match(after)):
        yield "person", 1
    if type := described_as(after):
        yield type, 4


def described_as(after: str) -> str | None:
    """The type that the words after a name give it: " is a small town", ", a chemist"."""
    described = match[1].split() if (match := _IS_A.match(after)) else []
    nouns = takewhile(lambda word: word not in w.PREPOSITIONS | w.CONJUNCTIONS, described)
    return next((w.NOUNS[noun] for noun in reversed(list(nouns)) if noun in w.NOUNS), None)
