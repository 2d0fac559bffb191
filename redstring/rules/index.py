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
        return [*map(self._as_in_glossary, spot(self.text, [name for name, _ in self.glossary.values()]))]

    def _as_in_glossary(self, found: Spot) -> Spot:
        if entry := self.glossary.get(normalise(found.name)):
            return found._replace(name=entry[0], type=found.type if entry[1] == UNTYPED else entry[1])
        return found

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
