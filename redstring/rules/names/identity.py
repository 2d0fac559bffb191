"""What an entity can be known by outside its document."""

import re
from functools import lru_cache
from typing import NamedTuple

from ...records import UNTYPED
from . import vocabulary as v
from .parts import ParsedName, read_name
from .spelling import acronym, expanded, long_form

# A symbol such as "IOP" or "IL-6", or a phrase in lower case. Extractors type these at random.
_TERM = re.compile(r"[\w-]*(?:[A-Z]{2}|\d|[α-ω])[\w-]*|[a-z]\S* .*\b[a-z]{3,}")


class Identity(NamedTuple):
    """`key` is that of an entity's name, or "" if it could be anyone's. `keys` add those of its aliases."""

    name: ParsedName
    key: str
    keys: frozenset[str]
    is_local: bool  # a short acronym of an organization: many a town has its ACC


@lru_cache(2**15)
def identify(text: str, type: str, aliases: tuple[str, ...]) -> Identity:
    """The identity of an entity with this name, type and aliases."""
    meaning = next((alias for alias in aliases if long_form(acronym(text), alias) == alias), "")
    name = read_name(text, type, meaning)
    is_local = name.kind == v.ORGANIZATION and name.spelling.isupper()
    if (meaning or name.kind != v.PERSON) and _TERM.fullmatch(meaning or expanded(name.phrase)):
        name.kind = UNTYPED
    key = _key(name)
    others = (read_name(alias, name.kind) for alias in (*aliases, text))
    keys = {_key(other) for other in others if len(other.words) > 1 or other.letters}
    return Identity(name, key, frozenset({key, *keys} - {""}), is_local)


def _key(name: ParsedName) -> str:
    """What a name is filed under, or "" if it could be anyone's: "Holt", "J. Holt", "the Institute"."""
    if name.kind == v.PERSON:
        words = "-".join(name.person).split("-")  # Jean-Paul is Jean Paul
        spelled = [word for word in (*words, name.number) if len(word) > 1]
        is_full = len(spelled) > 1 or len(words) > 2
        return "".join(words) + name.number if is_full else ""
    first = name.words[0]
    is_label = first in v.LABELS and len(name.spelling) <= len(first) + 2
    is_common = v.COMMON.issuperset(name.words) and not name.letters
    may_be_person = re.fullmatch("[A-Z][a-z]+", name.text) and (name.kind == UNTYPED or first in v.GENDERS)
    return "" if len(name.spelling) <= 2 or is_label or is_common or may_be_person else name.key
