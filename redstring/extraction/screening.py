"""Holding a language model to what its prompt asks for. Other extractors are taken at their word."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from more_itertools import take

from ..records import Entity, normalise
from ..rules.assertion import doubted, is_qualified
from ..rules.descriptions import bare_name
from ..rules.inflection import telling_stems
from ..rules.words import CALENDAR, PREPOSITIONS
from ..settings import Settings
from ..text.locating import words_of
from .findings import Listed, Record, Stated, refused
from .passage import Passage

NAMED_BY_NUMBERS = ("work", "organization")  # "1984", "4AD"
RECURRING = 3  # uses in a document
_doubted = lru_cache(maxsize=256)(doubted)  # a sentence has several facts


def screen(
    records: Sequence[Record], passage: Passage, settings: Settings, known: Iterable[Entity]
) -> list[Record]:
    """The records, with each fact's ends spelled as listed, and with the reason for each that fails."""
    screen = _Screen(passage, settings)
    named = [screen.name(record) if isinstance(record, Listed) else record for record in records]
    screen.learn(name for name, _ in passage.carryover)
    screen.learn(entity.name for entity in known)
    screen.learn(record.name for record in named if isinstance(record, Listed))
    stated = [screen.fact(record) if isinstance(record, Stated) else record for record in named]
    passing = screen.passing_words(stated)
    return [refused(record, "an everyday word") if record in passing else record for record in stated]


class _Screen:
    def __init__(self, passage: Passage, settings: Settings) -> None:
        self.passage = passage
        self.settings = settings
        self._spelled: dict[str, str] = {}

    def learn(self, names: Iterable[str]) -> None:
        """Take these as names that a fact may use, with or without their "The"."""
        for name in names:
            self._spelled[normalise(name)] = name
            self._spelled.setdefault(_key(name), name)

    def name(self, record: Listed) -> Record:
        is_calendar = record.name.lower() in CALENDAR and record.type in ("date", "event", "month", "time")
        if record.type not in NAMED_BY_NUMBERS and self._is_a_quantity(record.name, is_calendar):
            return refused(record, "a date or a number")
        return record._replace(name=bare_name(record.name))

    def fact(self, record: Stated) -> Record:
        first, _, rest = record.target.partition(" ")
        if first in PREPOSITIONS and not self._end(record.target):  # "was published | by Bloomsbury"
            record = record._replace(predicate=f"{record.predicate} {first}", target=rest)
        source, target = self._end(record.source), self._end(record.target)
        if not (source and target):
            return refused(record, "an end is no name")
        if _is_doubted(record, self.passage.lines.get(record.sentence or 0, "")):
            return refused(record, "its sentence denies or doubts it")
        return record._replace(source=source, target=target)

    def passing_words(self, records: Sequence[Record]) -> set[Record]:
        """Among mostly proper names, those in lower case that no fact uses and that do not recur.

        There are none in a text about concepts, or if the user has said what else to look for.
        """
        listed = {record for record in records if isinstance(record, Listed)}
        names = {record.name for record in listed}
        lower = {name for name in names if name.islower()}
        settings = self.settings
        if 2 * len(lower) >= len(names) or settings.entity_types or settings.prompt or settings.instructions:
            return set()
        used = {end for fact in records if isinstance(fact, Stated) for end in (fact.source, fact.target)}
        passing = {name for name in lower - used if not self._recurs(name)}
        return {record for record in listed if record.name in passing}

    def _recurs(self, name: str) -> bool:
        uses = re.finditer(re.escape(normalise(name)), self.passage.index.folded)
        return self.passage.vouches_for(name) or len(take(RECURRING, uses)) == RECURRING

    def _end(self, name: str) -> str:
        """The name as it was listed. A proper name that the model forgot to list is still a name."""
        name = bare_name(name)
        if listed := self._spelled.get(normalise(name)) or self._spelled.get(_key(name)):
            return listed
        is_a_name = self.passage.vouches_for(name) or (_is_proper(name) and not self._is_a_quantity(name))
        return name if is_a_name else ""

    def _is_a_quantity(self, name: str, is_calendar: bool = False) -> bool:
        wanted = self.settings.entity_types or self.passage.vouches_for(name)
        return not wanted and (is_calendar or _is_date_or_number(name))


def _is_doubted(fact: Stated, sentence: str) -> bool:
    """Whether a fact is given plainly, though the sentence has it only where it denies, doubts or asks."""
    if is_qualified(fact.predicate):
        return False
    predicate, source, target = map(telling_stems, fact[:3])
    for start, end in _doubted(sentence):
        inside = telling_stems(sentence[start:end])
        outside = telling_stems(f"{sentence[:start]} {sentence[end:]}")
        if predicate & inside and target & inside and not (predicate | target) & outside:
            return bool(source & inside)
    return False


def _key(name: str) -> str:
    return normalise(name).removeprefix("the ")


def _is_proper(name: str) -> bool:
    """Whether a name begins and ends with a word that is not in lower case, and is mostly such words."""
    lower = [word.islower() for word in name.split()]
    return bool(lower) and not (lower[0] or lower[-1]) and 2 * sum(lower) <= len(lower)


def _is_date_or_number(name: str) -> bool:
    """Whether a name is only numbers, with a month or a unit: "May 13", "1990s", "2,158 km²"."""
    others = [word for word in name.split() if not any(character.isdigit() for character in word[:2])]
    numbers = [word for word in name.split() if word not in others]
    if not numbers or any(len(word.text) > 2 and word.text.isalpha() for word in words_of(" ".join(numbers))):
        return False  # "5-fluorouracil"
    if any(word[0].isalpha() or word.upper() == word != word.lower() for word in numbers):
        return False  # "B12", "5-HT"
    dated = all(word.lower().strip(",") in CALENDAR for word in others)
    return dated or (len(others) == 1 and others[0].islower())
