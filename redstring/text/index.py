"""A document read once without a model: its sentences, its spotted names, and their full forms."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from ..records import UNTYPED, normalise
from . import words
from .locating import Span
from .sentences import sentence_spans
from .spotting import Spot, spot

Name = tuple[str, str]  # (name, type)
_GENDERED = words.MALE_HONORIFICS | words.FEMALE_HONORIFICS


def name_words(name: str) -> list[str]:
    return normalise(name).replace(".", " ").split()


def initials(name: str) -> str:
    return "".join(word[0] for word in name.split() if word[0].isupper())


def could_stand_for(short: str, full: str) -> bool:
    """Whether `short` is a part of `full`, titles aside, or its acronym."""
    parts = set(name_words(short)) - words.TITLES
    return (bool(parts) and parts < set(name_words(full))) or short.replace(".", "") == initials(full)


class TextIndex:
    """`terms` maps the names of a glossary to their types. Names in `apart` are never given a full form."""

    def __init__(self, text: str, terms: Mapping[str, str], apart: Iterable[str] = ()) -> None:
        self.text, self.sentences = text, sentence_spans(text)
        glossary = {normalise(name): (name, type) for name, type in terms.items()}
        self.spots = [_as_in_glossary(found, glossary) for found in spot(text, terms)]
        self._apart = {*map(normalise, apart), *glossary}

    def spots_in(self, start: int, end: int) -> list[Spot]:
        """The spots that lie wholly in a span, with offsets from its start."""
        first, last = (bisect_left(self.spots, edge, key=lambda s: s.start) for edge in (start, end))
        return [Spot(s.start - start, s.end - start, *s[2:]) for s in self.spots[first:last] if s.end <= end]

    def sentence_at(self, position: int) -> Span:
        return self.sentences[max(0, bisect_right(self.sentences, position, key=lambda s: s[0]) - 1)]

    @cached_property
    def folded(self) -> str:
        return normalise(self.text)

    @cached_property
    def full_forms(self) -> dict[str, Name]:
        """For each short form that can mean only one name in the document, that name.

        A spelling chosen at extraction is not open to review, so this takes only the plainest cases:
        one end of a person's name, and an acronym. Consolidation weighs the rest.
        """
        names = {found.name: found.type for found in self.spots}
        holders: dict[str, set[str]] = defaultdict(set)
        for name in names:
            if len(parts := _untitled(name)) > 1:
                for key in (*parts, initials(name)):
                    holders[key].add(name)
        forms = {}
        for short, type in names.items():
            parts, acronym = _untitled(short), short.isupper() and len(short) > 2
            rivals = holders.get(short if acronym else parts[0], ()) if len(parts) == 1 else ()
            if len(rivals) == 1 and normalise(short) not in self._apart:
                (full,) = rivals
                ends = _untitled(full)[0], _untitled(full)[-1]
                personal = names[full] == "person" and type in ("person", UNTYPED) and parts[0] in ends
                if acronym or (personal and ends[0] not in _GENDERED):
                    forms[short] = (full, names[full])
        return forms


def _untitled(name: str) -> list[str]:
    """The words of a name without "Dr." and the like. "Mr." and "Mrs." stay: they tell people apart."""
    return [word for word in name_words(name) if word in _GENDERED or word not in words.TITLES]


def _as_in_glossary(found: Spot, glossary: Mapping[str, Name]) -> Spot:
    if glossary and (entry := glossary.get(normalise(found.name))):
        return found._replace(name=entry[0], type=found.type if entry[1] == UNTYPED else entry[1])
    return found
