"""Where a text uses each name, and what the words around those uses show."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..cues import reads_as_person, reads_as_thing
from .parts import ParsedName

SAMPLE = 12  # uses of a name that are read for cues
REACH = 5000  # characters for which a reader keeps a full name in mind
SHORT_TEXT = 15_000  # characters in which two bearers of one name are seldom left unexplained

_WORD = re.compile(r"\w+")


class Uses:
    """Where each name stands on its own: "Holt" inside a listed "Anna Holt" does not count."""

    def __init__(self, text: str, names: Sequence[ParsedName]) -> None:
        self.text = text
        self.in_order = dict(_find(text, names))  # the index of the name that starts at each offset
        self._starts = defaultdict(list)
        for start, index in self.in_order.items():
            self._starts[names[index].phrase].append(start)

    def starts(self, name: ParsedName) -> list[int]:
        return self._starts.get(name.phrase, [])

    def goes_by_given_name(self, full: ParsedName) -> bool:
        """Whether a name's first word also stands without the rest, near where the name comes in."""
        start = min(self.starts(full), default=0)
        passage = self.text[max(0, start - REACH) : start + REACH]
        return passage.count(full.text.split()[0]) > passage.count(full.text)

    def words_before(self, name: ParsedName) -> list[str]:
        """The word straight before each of the first uses, such as a title or "the"."""
        befores = (self._before(start).split() or [""] for start in self.starts(name)[:SAMPLE])
        return [words[-1].lower().removesuffix(".") for words in befores]

    def has_article(self, name: ParsedName) -> bool:
        """Whether "the" mostly stands before a name."""
        before = self.words_before(name)
        return name.text.startswith("the ") or before.count("the") * 2 > len(before)

    def senses(self, name: ParsedName) -> tuple[int, int]:
        """How many uses read as a person ("said Georgia"), and how many as anything else ("in Georgia")."""
        person = 0
        thing = 0
        for start in self.starts(name)[:SAMPLE]:
            end = start + len(name.phrase)
            context = self._before(start), self.text[end : end + 60]
            if reads_as_thing(*context):
                thing += 1
            elif reads_as_person(*context):
                person += 1
        return person, thing

    def takes_up(self, short: ParsedName, full: ParsedName) -> bool:
        """Whether a short form can stand for a full name. In a long text, it must first come soon after."""
        return len(self.text) < SHORT_TEXT or not self.starts(short) or self.follows(short, full)

    def follows(self, short: ParsedName, full: ParsedName) -> bool:
        """Whether the first use of a short form comes soon after a use of the full name."""
        return any(
            0 < first - start < REACH for first in self.starts(short)[:1] for start in self.starts(full)
        )

    def _before(self, start: int) -> str:
        return self.text[max(0, start - 24) : start].replace("\n", " ")


def _find(text: str, names: Sequence[ParsedName]) -> Iterator[tuple[int, int]]:
    """The offset and index of the longest name at each point of a text."""
    indexes = {name.phrase: index for index, name in enumerate(names)}
    # The lengths of the names that open with each word, the longest first.
    lengths: dict[str, tuple[int, ...]] = defaultdict(tuple)
    for phrase in sorted(indexes, key=len, reverse=True):
        first = _WORD.match(phrase)
        if first and len(phrase) not in lengths[first[0]]:
            lengths[first[0]] += (len(phrase),)
    end = 0
    for word in _WORD.finditer(text):
        for length in lengths.get(word[0], ()):
            start = word.start()
            phrase = text[start : start + length].replace("\n", " ")
            if start >= end and phrase in indexes and not _WORD.match(text, start + length):
                end = start + length
                yield start, indexes[phrase]
