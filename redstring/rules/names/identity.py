"""What an entity can be known by outside its document."""

import re
from functools import lru_cache
from typing import NamedTuple

from ...records import UNTYPED
from . import vocabulary as v
from .parts import Name, read_name
from .spelling import acronym, long_form

# A symbol such as "IOP" or "IL-6", or a phrase in lower case. Extractors type these at random.
_TERM = re.compile(r"[\w-]*(?:[A-Z]{2}|\d|[α-ω])[\w-]*|[a-z]\S* .*[a-z]{3}")


class Identity(NamedTuple):
    """`key` is that of an entity's name, or "" if the name could be anyone's. `keys` add those of its aliases."""

    name: Name
    key: str
    keys: frozenset[str]


@lru_cache(2**15)
def identify(text: str, type: str, aliases: tuple[str, ...]) -> Identity:
    """The identity of an entity with this name, type and aliases."""
    meaning = next((alias for alias in aliases if long_form(acronym(text), alias) == alias), "")
    name = read_name(text, type, meaning)
    is_local = name.kind == v.ORGANIZATION and name.letters and len(name.spelling) <= 3  # each town has an ACC
    if name.kind != v.PERSON and _TERM.fullmatch(meaning or text):
        name.kind = UNTYPED
    key = "" if is_local else _key(name)
    others = (read_name(alias, name.kind) for alias in (*aliases, text) if key)
    keys = {_key(other) for other in others if len(other.words) > 1 or other.letters}
    return Identity(name, key, frozenset({key, *keys} - {""}))


def _key(name: Name) -> str:
    """What a name is filed under, or "" if it could be anyone's: "Holt", "J. Holt", "the Institute"."""
    if name.kind == v.PERSON:
        spelled = [word for word in (*name.person, name.number) if len(word) > 1]
        is_full = len(spelled) > 1 or len(name.person) > 2
        return "".join(name.person) + name.number if is_full else ""
    first = name.words[0]
    is_label = first in v.LABELS and len(name.spelling) <= len(first) + 2
    is_common = v.COMMON.issuperset(name.words) and not name.letters
    may_be_person = re.fullmatch("[A-Z][a-z]+", name.text) and (name.kind == UNTYPED or first in v.GENDERS)
    return "" if len(name.spelling) <= 2 or is_label or is_common or may_be_person else name.key
