"""All that the rules make of one document's names."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from more_itertools import map_reduce

from ...records import UNTYPED
from .parts import ParsedName, Proposal, read_name
from .short_forms import short_forms
from .spelling import definitions, singular
from .statements import statements
from .uses import Uses
from .vocabulary import NOT_PEOPLE, PERSON


class NameReading(NamedTuple):
    """A document's names, and what the rules say of them by index."""

    names: list[ParsedName]
    uses: Uses
    stated: list[Proposal]  # the aliases that the text gives
    apart: set[tuple[int, int]]  # the pairs that it shows to be two
    short_forms: Iterable[Proposal]


def read_names(pairs: Sequence[tuple[str, str]], text: str, trust_types: bool) -> NameReading:
    """Read `(name, type)` pairs in their text. Unless `trust_types`, the text can overrule a type."""
    meanings = definitions(text)
    names = [
        read_name(name, type, meanings.get(name.removeprefix("the ").removesuffix("s"), ""))
        for name, type in pairs
    ]
    uses = Uses(text, names)
    defined = []
    for alike in map_reduce(range(len(names)), lambda index: singular(names[index].spelling)).values():
        _settle_kinds([names[index] for index in alike], uses, trust_types)
        long = [index for index in alike if not names[index].meaning][:1]
        acronyms = [index for index in alike if names[index].meaning]
        defined += [Proposal(index, dict.fromkeys(long, "the text defines it")) for index in acronyms]
    aliases, apart = statements(names, uses)
    return NameReading(names, uses, defined + aliases, apart, short_forms(names, uses))


def _settle_kinds(alike: list[ParsedName], uses: Uses, trust_types: bool) -> None:
    """Give the names of one spelling one kind, unless they have two senses, and say which may be people."""
    kinds = {name.kind for name in alike}
    if kinds == {PERSON}:
        return
    thing = min(kinds - {PERSON, UNTYPED}, default=UNTYPED)
    person = max(alike, key=lambda name: name.kind == PERSON)
    as_person, as_thing = uses.senses(person) if person.person else (0, 0)
    is_person = PERSON in kinds and as_person >= as_thing
    has_two_senses = PERSON in kinds and as_person and as_thing  # "Georgia flew to Georgia"
    may_be_person = as_person >= as_thing
    if thing in NOT_PEOPLE:  # it takes evidence to overrule a type
        may_be_person = as_person > as_thing and not trust_types
    for name in alike:
        if name.kind == UNTYPED or not (trust_types or has_two_senses):
            name.kind = PERSON if is_person else thing
        if name.kind == PERSON:
            name.person = name.person or person.person
        elif PERSON in kinds or not may_be_person:
            name.person = ()
