"""What a sentence or a phrase says, as far as a bag of its words can tell."""

from functools import lru_cache
from typing import NamedTuple

from ..records import UNTYPED
from ..text.locating import words_of
from .inflection import stem
from .words import DENIALS, FUNCTION_WORDS, words

_MEANINGLESS = FUNCTION_WORDS | {"s", "t"}  # with what is left of "Holt's" and "didn't"
_PERSONAL = words("i me my we us our he him his she her they them their")
_IMPERSONAL = words("it its they them their")
_PRONOUNS = {"person": _PERSONAL, UNTYPED: _PERSONAL | _IMPERSONAL}


class Wording(NamedTuple):
    stems: frozenset[str]  # of the words that carry meaning
    words: frozenset[str]

    @property
    def denies(self) -> bool:
        return "t" in self.words or not DENIALS.isdisjoint(self.words)

    def pronouns_for(self, type: str) -> frozenset[str]:
        """Its pronouns that could stand for an entity of this type."""
        return self.words & _PRONOUNS.get(type, _IMPERSONAL)


@lru_cache(maxsize=1024)  # a reply has the same names and predicates again and again
def wording(text: str) -> Wording:
    found = frozenset(words_of(text.lower()))
    return Wording(frozenset(map(stem, found - _MEANINGLESS)), found)
