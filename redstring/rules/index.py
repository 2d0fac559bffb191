"""A document read once without a model: its sentences, its spotted names, and their full forms."""

from collections.abc import Mapping
from functools import cached_property, lru_cache, partial
from weakref import WeakKeyDictionary

from ..records import Document, normalise
from ..settings import Name, Settings
from ..text.locating import Span
from ..text.selection import text_to_read
from ..text.sentences import sentence_spans
from .short_forms import full_forms
from .spotting import Spot, spot, spots_within

REACH = 200_000  # characters; a search of the whole text for each name would take quadratic time


class TextIndex:
    """`terms` maps the names of a glossary to their types. They are never given a full form."""

    def __init__(self, text: str, terms: Mapping[str, str]) -> None:
        self.text = text
        self.terms = terms
        self.glossary = set(map(normalise, terms))
        self._region = lru_cache(2)(partial(_region, text))  # chunks are read in order

    @cached_property
    def sentences(self) -> list[Span]:
        return sentence_spans(self.text)

    @cached_property
    def spots(self) -> list[Spot]:
        return spot(self.text, self.sentences, self.terms)

    @cached_property
    def full_forms(self) -> dict[str, Name]:
        return full_forms({found.name: found.type for found in self.spots}, self.glossary)

    def uses_near(self, name: str, position: int) -> int:
        """How often the text has a name, also within a word. A long text is only searched near `position`."""
        return self._region(position // REACH).count(normalise(name))

    def spots_in(self, start: int, end: int) -> list[Spot]:
        """The spots that lie wholly in a span, with offsets from its start."""
        return spots_within(self.spots, start, end)


def _region(text: str, number: int) -> str:
    """One stretch of `REACH` characters with those on either side, normalised as names are."""
    stretch = text[max(0, number - 1) * REACH : (number + 2) * REACH]
    return normalise.__wrapped__(stretch)  # too large for its cache


_indexes: WeakKeyDictionary[Document, dict[str, TextIndex]] = WeakKeyDictionary()


def shared_index(document: Document, settings: Settings) -> TextIndex:
    """An index that lasts as long as its document, for plans and measures. A timed build makes its own."""
    key = repr((settings.glossary, settings.sections, settings.skip_sections))
    indexes = _indexes.setdefault(document, {})
    if key not in indexes:
        indexes[key] = TextIndex(text_to_read(document, settings), settings.glossary)
    return indexes[key]
