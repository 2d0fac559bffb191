"""A document read once without a model: its sentences, its spotted names, and their full forms."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from functools import cached_property
from operator import itemgetter
from weakref import WeakKeyDictionary

from ..records import Document, normalise
from ..settings import Name
from ..text.locating import Span
from ..text.sentences import sentence_spans
from .short_forms import full_forms
from .spotting import Spot, spot, spots_within


class TextIndex:
    """`terms` maps the names of a glossary to their types. Names in `apart` are never given a full form."""

    def __init__(self, text: str, terms: Mapping[str, str], apart: Iterable[str] = ()) -> None:
        self.text = text
        self.terms = terms
        self.glossary = set(map(normalise, terms))
        self.apart = self.glossary.union(map(normalise, apart))

    @cached_property
    def sentences(self) -> list[Span]:
        return sentence_spans(self.text)

    @cached_property
    def spots(self) -> list[Spot]:
        return spot(self.text, self.sentences, self.terms)

    @cached_property
    def full_forms(self) -> dict[str, Name]:
        return full_forms({found.name: found.type for found in self.spots}, self.apart)

    @cached_property
    def folded(self) -> str:
        """The text, normalised as names are."""
        return normalise.__wrapped__(self.text)  # too large for its cache

    def spots_in(self, start: int, end: int) -> list[Spot]:
        """The spots that lie wholly in a span, with offsets from its start."""
        return spots_within(self.spots, start, end)

    def sentence_at(self, position: int) -> Span:
        return self.sentences[max(0, bisect_right(self.sentences, position, key=itemgetter(0)) - 1)]


_indexes: WeakKeyDictionary[Document, dict[str, TextIndex]] = WeakKeyDictionary()


def shared_index(document: Document, terms: Mapping[str, str]) -> TextIndex:
    """An index that lasts as long as its document, for plans and measures. A timed build makes its own."""
    return _indexes.setdefault(document, {}).setdefault(repr(terms), TextIndex(document.text, terms))
