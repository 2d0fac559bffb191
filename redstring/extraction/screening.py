"""Holding a language model to what its prompt asks for. Other extractors are taken at their word."""

from collections.abc import Iterable, Mapping, Sequence

from .. import rules
from ..records import Entity, normalise
from ..settings import Settings
from .findings import Listed, Record, Stated, refused
from .passage import Passage

NAMED_BY_NUMBERS = ("work", "organization")  # "1984", "4AD"
RECURRING = 3  # uses in a document


def screen(
    records: Sequence[Record], passage: Passage, settings: Settings, known: Iterable[Entity]
) -> list[Record]:
    """The records, with each fact's ends spelled as listed, and with the reason for each that fails."""
    records = [_name(r, passage, settings) if isinstance(r, Listed) else r for r in records]
    listed = [record.name for record in records if isinstance(record, Listed)]
    names = [*(name for name, _ in passage.carryover), *(entity.name for entity in known), *listed]
    # A fact may give a name with or without its "The".
    spelled = {_key(name): name for name in names} | {normalise(name): name for name in names}
    records = [_fact(r, spelled, passage, settings) if isinstance(r, Stated) else r for r in records]
    if settings.entity_types or settings.prompt or settings.instructions:
        return records  # the user has said what else to look for
    passing = _passing_words(set(listed), records, passage)
    return [
        refused(r, "an everyday word") if isinstance(r, Listed) and r.name in passing else r for r in records
    ]


def _name(record: Listed, passage: Passage, settings: Settings) -> Record:
    is_quantity = record.type not in NAMED_BY_NUMBERS and rules.is_quantity(record.name, record.type)
    if is_quantity and not (settings.entity_types or passage.vouches_for(record.name)):
        return refused(record, "a date or a number")
    return Listed(rules.bare_name(record.name), record.type, record.sentence)


def _fact(fact: Stated, spelled: Mapping[str, str], passage: Passage, settings: Settings) -> Record:
    def end(name: str) -> str:
        """The name as it was listed. A proper name that the model forgot to list is still a name."""
        name = rules.bare_name(name)
        if listed := spelled.get(normalise(name)) or spelled.get(_key(name)):
            return listed
        is_proper = _is_proper(name) and (settings.entity_types or not rules.is_quantity(name))
        return name if is_proper or passage.vouches_for(name) else ""

    preposition, rest = rules.split_preposition(fact.target)
    if preposition and not end(fact.target):  # "was published | by Bloomsbury"
        fact = fact._replace(predicate=f"{fact.predicate} {preposition}", target=rest)
    source = end(fact.source)
    target = end(fact.target)
    if not (source and target):
        return refused(fact, "an end is no name")
    if rules.is_doubted(fact.source, fact.predicate, fact.target, passage.lines.get(fact.sentence or 0, "")):
        return refused(fact, "its sentence denies or doubts it")
    return Stated(source, fact.predicate, target, *fact[3:])


def _passing_words(names: set[str], records: Sequence[Record], passage: Passage) -> set[str]:
    """Among mostly proper names, those in lower case that no fact uses and that do not recur."""
    lower = set(filter(str.islower, names))
    if 2 * len(lower) >= len(names):
        return set()  # a text about concepts
    used = {end for fact in records if isinstance(fact, Stated) for end in (fact.source, fact.target)}
    unused = {name for name in lower - used if not passage.vouches_for(name)}
    return {name for name in unused if passage.index.uses_near(name, passage.start) < RECURRING}


def _key(name: str) -> str:
    return rules.bare_name(normalise(name))


def _is_proper(name: str) -> bool:
    """Whether a name begins and ends with a word that is not in lower case, and is mostly such words."""
    lower = [word.islower() for word in name.split()]
    return bool(lower) and not (lower[0] or lower[-1]) and 2 * sum(lower) <= len(lower)
