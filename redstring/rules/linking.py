"""The facts that a text states between its spotted names."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..records import UNTYPED, normalise
from ..text.sentences import sentence_spans
from . import words as w
from .assertion import is_qualified
from .clauses import ClauseReader
from .phrases import ROLES
from .spotting import Spot
from .tagging import Tag, Word, tag

_PRONOUN = re.compile(r"\b(?:[Hh]e|[Ss]he|[Hh]is|[Hh]er|It)\b")
_PEOPLE = ROLES | w.TYPE_NOUNS["person"] | w.words("boy girl lady man woman")


class Link(NamedTuple):
    """A fact between two spotted names, and the `(start, end)` of the sentence that states it."""

    source: str
    predicate: str
    target: str
    sentence: tuple[int, int]


def link(text: str, spots: Sequence[Spot]) -> list[Link]:
    """The facts of `text` in order, once for each sentence that states them. Offsets count from `text`.

    Only what a plain clause asserts is a fact. What is denied, hedged, supposed or reported gives none.

    >>> link(text := "Ada Lovelace was born in London.", spot(text))
    [Link(source='Ada Lovelace', predicate='born in', target='London', sentence=(0, 32))]
    """
    spots = sorted(spots)
    starts = [found.start for found in spots]
    pronouns: dict[str, Spot] = {}
    links = []
    for span, following in pairwise([*sentence_spans(text), (0, 0)]):
        inside = spots[bisect_left(starts, span[0]) : bisect_left(starts, span[1])]
        referred_to = inside and _PRONOUN.search(text, *following)
        if len(inside) < 2 and not (pronouns or referred_to):
            continue
        words = tag(text, span, inside)
        speaker = {}
        if (name := words and words[0].spot) and [word.text for word in words[1:3]] == [":", "i"]:
            speaker = {"i": name}
            words = words[2:]
        for part in _parts(words):
            reader = ClauseReader(_before_caveat(part), pronouns | speaker)
            for source, predicate, target in reader.read():
                if normalise(source.name) != normalise(target.name) and not is_qualified(predicate):
                    links.append(Link(source.name, predicate, target.name, span))
            pronouns = _pronouns(reader, part)
    return list(dict.fromkeys(links))


def _parts(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    """The stretches that are each asserted by themselves: those between semicolons and ", but"."""
    start = 0
    for i, word in enumerate(words):
        after = words[i + 1 : i + 3]
        new_subject = len(after) == 2 and after[1].tag not in (Tag.VERB, Tag.AUXILIARY)
        if word.text == ";" or (word.tag is Tag.COMMA and new_subject and after[0].text == "but"):
            yield words[start:i]
            start = i + 1
    yield words[start:]


def _before_caveat(words: Sequence[Word]) -> Sequence[Word]:
    """The words that no caveat can reach: those before the "and" or "which" that leads straight to one."""
    safe = 0
    for i, word in enumerate(words):
        if word.tag is Tag.CAVEAT:
            return words[:safe]
        if word.tag in (Tag.JOINER, Tag.RELATIVE) and word.text != "that":
            safe = i
        elif word.tag is Tag.COMMA or word.text in ("—", "–"):
            safe = 0
    return words


def _pronouns(reader: ClauseReader, words: Sequence[Word]) -> dict[str, Spot]:
    """The pronouns that can only mean the subject of the clause just read."""
    if len(reader.subjects) != 1:
        return {}
    [subject] = reader.subjects
    pronouns = [word for word in ("he", "she") if reader.pronouns.get(word) == subject]
    if subject.type != "person" and reader.defines:
        pronouns.append("it")
    others = [word.spot for before, word in pairwise(words) if word.spot and before.text != "the"]
    rivals = [found for found in others if found.name != subject.name and _may_be_person(found)]
    unnamed = not reader.defines and any(word.text in _PEOPLE for word in words)
    if _may_be_person(subject) and not unnamed:
        for unfit, forms in ((w.FEMALE_NAMES, ("he", "his")), (w.MALE_NAMES, ("she", "her"))):
            if not _is_among(subject, unfit) and all(_is_among(rival, unfit) for rival in rivals):
                pronouns += forms
    return dict.fromkeys(pronouns, subject)


def _may_be_person(found: Spot) -> bool:
    return found.type in ("person", UNTYPED) and found.name.lower() not in w.NATIONALITIES


def _is_among(found: Spot, given_names: frozenset[str]) -> bool:
    return found.name.lower().partition(" ")[0] in given_names
