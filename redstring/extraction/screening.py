"""Holding a language model to what its prompt asks for. Other extractors are taken at their word."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from ..records import Entity, normalise
from ..rules.assertion import doubted, is_qualified
from ..rules.inflection import telling_stems
from ..rules.words import ARTICLES, CALENDAR
from ..text.locating import words_of
from .findings import Listed, Malformed, Record, Stated, dump
from .passage import Passage
from .settings import Settings

NAMED_BY_NUMBERS = ("work", "organization")  # "1984", "4AD"
_doubted = lru_cache(maxsize=256)(doubted)  # a sentence has several facts


def screen(
    records: Sequence[Record], passage: Passage, settings: Settings, known: Iterable[Entity]
) -> Iterator[Record]:
    """The records, with each fact's ends spelled as listed, and with the reason for each that fails."""

    def is_a_quantity(name: str, type: str) -> bool:
        wanted = settings.entity_types or passage.vouches_for(name) or type in NAMED_BY_NUMBERS
        return not wanted and _is_date_or_number(name)

    listed = [r for r in records if isinstance(r, Listed) and not is_a_quantity(r.name, r.type)]
    names = [*(name for name, _ in passage.carryover), *(entity.name for entity in known)]
    names += [_without_article(record.name) for record in listed]
    spelled = {_key(name): name for name in reversed(names)} | {normalise(name): name for name in names}

    def end(name: str) -> str | None:
        """A proper name that the model forgot to list is still a name."""
        name = _without_article(name)
        if found := spelled.get(normalise(name)) or spelled.get(_key(name)):
            return found
        return (
            name if passage.vouches_for(name) or (_is_proper(name) and not is_a_quantity(name, "")) else None
        )

    for record in records:
        if isinstance(record, Listed) and is_a_quantity(record.name, record.type):
            yield Malformed(dump(record[:2]), "a date or a number")
        elif isinstance(record, Listed):
            yield record._replace(name=_without_article(record.name))
        elif not isinstance(record, Stated):
            yield record
        elif not ((source := end(record.source)) and (target := end(record.target))):
            yield Malformed(dump(record[:3]), "an end is no name")
        elif _is_doubted(record, passage.lines.get(record.sentence or 0, "")):
            yield Malformed(dump(record[:3]), "its sentence denies or doubts it")
        else:
            yield record._replace(source=source, target=target)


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


def _without_article(name: str) -> str:
    first, _, rest = name.partition(" ")
    return rest if rest and first in ARTICLES else name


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
