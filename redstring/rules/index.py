"""A document read once without a model: its sentences, its spotted names, and their full forms."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from functools import cached_property
from operator import itemgetter
from weakref import WeakKeyDictionary

from ..records import UNTYPED, Document, normalise
from ..text.locating import Span
from ..text.sentences import sentence_spans
from .plurals import other_numbers
from .short_forms import full_forms
from .spotting import Spot, spot

Name = tuple[str, str]  # (name, type)


class TextIndex:
    """`terms` maps the names of a glossary to their types. Names in `apart` are never given a full form."""

    def __init__(self, text: str, terms: Mapping[str, str], apart: Iterable[str] = ()) -> None:
        self.text = text
        self.glossary = {normalise(name): (name, type) for name, type in terms.items()}
        self.apart = {*map(normalise, apart), *self.glossary}

    @cached_property
    def sentences(self) -> list[Span]:
        return sentence_spans(self.text)

    @cached_property
    def spots(self) -> list[Spot]:
        """The spots, with a term of the glossary under its spelling and type there, in either number."""
        spots = spot(self.text, [name for name, _ in self.glossary.values()])
        spellings = self._spellings()
        types = {name: type for name, type in self.glossary.values() if type != UNTYPED}
        for found in spots:
            if found.type != UNTYPED:
                types.setdefault(spellings.get(normalise(found.name), found.name), found.type)
        names = [spellings.get(normalise(found.name), found.name) for found in spots]
        return [
            Spot(found.start, found.end, name, types.get(name, UNTYPED))
            for found, name in zip(spots, names, strict=True)
        ]

    def _spellings(self) -> dict[str, str]:
        """The glossary's name for each normalised form of its terms."""
        spellings: dict[str, str] = {}
        for name, type in self.glossary.values():
            if type != "person" or name.islower():  # "Brooks" is not "Brook"
                spellings |= {normalise(form): name for form in other_numbers(name)}
        return spellings | {key: name for key, (name, _) in self.glossary.items()}

    @cached_property
    def full_forms(self) -> dict[str, Name]:
        return full_forms({found.name: found.type for found in self.spots}, self.apart)

    def spots_in(self, start: int, end: int) -> list[Spot]:
        """The spots that lie wholly in a span, with offsets from its start."""
        first, last = (bisect_left(self.spots, edge, key=lambda s: s.start) for edge in (start, end))
        return [Spot(s.start - start, s.end - start, *s[2:]) for s in self.spots[first:last] if s.end <= end]

    def sentence_at(self, position: int) -> Span:
        return self.sentences[max(0, bisect_right(self.sentences, position, key=itemgetter(0)) - 1)]

    @cached_property
    def folded(self) -> str:
        return normalise.__wrapped__(self.text)  # too large for its cache


_indexes: WeakKeyDictionary[Document, dict[str, TextIndex]] = WeakKeyDictionary()


def shared_index(document: Document, terms: Mapping[str, str]) -> TextIndex:
    """An index that lasts as long as its document, for plans and measures. A timed build makes its own."""
    return _indexes.setdefault(document, {}).setdefault(repr(terms), TextIndex(document.text, terms))
