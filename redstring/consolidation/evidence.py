"""What a text shows about the names in it."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from ..rules.cues import any_of, reads_as_person, reads_as_thing
from ..rules.words import ABBREVIATIONS, FUNCTION_WORDS
from .names import MAX_WORDS, WORD, Words, fold, phrase, singular

SAMPLE = 40  # uses of a name that are read for cues


_WORD_BEFORE = re.compile(rf"\b(\w+|{any_of(ABBREVIATIONS)}\.)\s$", re.I)
# "her" counts only before a noun: in "Holt thanked her" it is someone else.
_PRONOUN = re.compile(rf"\b(?:(he|his|himself)|she|herself|her (?!{any_of(FUNCTION_WORDS)}\b)\w+)\b", re.I)


class Evidence:
    """Where each name stands on its own in a text: "Holt" inside a listed "Anna Holt" does not count."""

    def __init__(self, text: str, names: Iterable[str]) -> None:
        self.text = text
        self.uses = list(_find(self.text, names))  # (start, end, phrase), in order
        self._places: dict[Words, list[int]] = defaultdict(list)
        for place, (_, _, words) in enumerate(self.uses):
            self._places[words].append(place)

    def places(self, phrases: Iterable[Words]) -> list[int]:
        """The positions in `uses` of any of the phrases."""
        return sorted(place for words in phrases for place in self._places.get(words, ()))

    def contexts(self, phrases: Iterable[Words]) -> Iterator[tuple[str, str]]:
        """The text just before and after the first uses."""
        for place in islice(self.places(phrases), SAMPLE):
            start, end, _ = self.uses[place]
            yield self.text[max(0, start - 30) : start].replace("\n", " "), self.text[end : end + 60]

    def senses(self, phrases: Iterable[Words]) -> tuple[int, int]:
        """How many uses read as a person ("said Georgia"), and how many as anything else ("in Georgia")."""
        person = thing = 0
        for before, after in self.contexts(phrases):
            if reads_as_thing(before, after):
                thing += 1
            elif reads_as_person(before, after):
                person += 1
        return person, thing

    def words_before(self, phrases: Iterable[Words]) -> Counter[str]:
        """The words that come straight before the uses, such as a title or "the"."""
        found = (_WORD_BEFORE.search(before) for before, _ in self.contexts(phrases))
        return Counter(fold(match[1].rstrip(".")) for match in found if match)

    def pronoun_gender(self, phrases: Iterable[Words]) -> str:
        """The gender that the pronouns between a use and the next name clearly lean to, else ""."""
        lean = total = 0
        for place in islice(self.places(phrases), SAMPLE):
            end = self.uses[place][1]
            stop = self.uses[place + 1][0] if place + 1 < len(self.uses) else len(self.text)
            if pronoun := _PRONOUN.search(self.text, end, min(stop, end + 120)):
                lean, total = lean + (1 if pronoun[1] else -1), total + 1
        return "" if abs(lean) * 2 <= total else "m" if lean > 0 else "f"

    def is_subject(self, phrases: Iterable[Words]) -> bool:
        """Whether the text opens with the name as a heading, or with dates after it as a biography does."""
        start, end, words = self.uses[0] if self.uses else (0, 0, ())
        return (
            words in phrases and start < 12 and bool(re.match(r" *\n| \([^)]*\d", self.text[end : end + 80]))
        )

    @cached_property
    def common_words(self) -> set[str]:
        """The words that the text has in lower case, in the singular."""
        return set(map(singular, {m[0] for m in re.finditer(r"\b[a-z]{3,}\b", self.text)}))


def _find(text: str, names: Iterable[str]) -> Iterator[tuple[int, int, Words]]:
    """The longest name at each point of the text. A name with capitals is not found without them."""
    needs_capital: dict[Words, bool] = {}
    for name in names:
        if len(words := phrase(name)) <= MAX_WORDS:
            needs_capital[words] = needs_capital.get(words, True) and name != name.lower()
    openings = {hash(words[:length]) for words in needs_capital for length in range(1, len(words) + 1)}
    position = 0
    while first := WORD.search(text, position):
        position, words, found = first.end(), (), None
        word: re.Match[str] | None = first
        while word and hash(words := (*words, fold(word[0]))) in openings:
            if words in needs_capital and not (
                needs_capital[words] and text[first.start() : word.end()].islower()
            ):
                position, found = word.end(), words
            word = WORD.search(text, word.end())
        if found:
            yield first.start(), position, found
