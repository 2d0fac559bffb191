"""Tidying and judging the phrases that a model gives as names and predicates."""

import re
from functools import lru_cache

from ..records import normalise
from ..text.locating import words_of
from . import words as w
from .words import any_of

_ACRONYM_AFTER = re.compile(r"(?<= )(.+) \([A-Z][a-z]?[A-Z][\w-]{0,8}\)$")
_COMPASS = r"(?:north|south|east|west)(?:-?(?:east|west))?(?:ern)?|central"
_DESCRIPTION = re.compile(
    rf"""(?:(?:an?|the)\ )?
    (?:
        (?:(?!{any_of(w.FUNCTION_WORDS)}\ )[a-z\d][a-z\d-]*\ )*     # "1979", "small"
        (?:{any_of(w.SETTLEMENTS)}\ of | {any_of(w.NOUNS)} | {_COMPASS})\ (?=[A-Z])
        (?!.*\ [a-z][^\sA-Z]*$)                                     # but not "central Asian steppe"
    )?""",
    re.VERBOSE,
)
_NUMBER = r"(?=[^\w\s]?\d)(?!\S*[^\W\d_]{3})[^\sA-Z]+"  # "1990s" and "$5", but not "5-HT" or "5-fluorouracil"
_AROUND_NUMBERS = w.FUNCTION_WORDS | w.words("approximately c. circa early late mid nearly")
_DATE_PART = rf"(?:{_NUMBER}|(?i:{any_of(w.CALENDAR)}),?|{any_of(_AROUND_NUMBERS)})"
_QUANTITY = re.compile(rf"(?=.*\d)(?:{_DATE_PART}\s+)*+{_DATE_PART}|(?:{_NUMBER}\s+)+[a-z][^\sA-Z]*")
_IDENTIFIER = re.compile(r"[A-Za-z]+(?:_[A-Za-z]+)+|[a-z]+(?:[A-Z][a-z]+)+")
_PROSE = re.compile(r"[^\W\d_]+(?:(?: +|['-])[^\W\d_]+)*")
_FILLERS = w.words("a an the am is are was were be been being has have had also then later")


@lru_cache(maxsize=4096)
def bare_name(phrase: str) -> str:
    """A name without its article, its acronym in brackets, or the kind of thing that it is.

    >>> [bare_name(p) for p in ("the village of Cubelles", "1979 movie Alien", "a gene", "loss of PTEN")]
    ['Cubelles', 'Alien', 'gene', 'loss of PTEN']
    """
    return _DESCRIPTION.sub("", _ACRONYM_AFTER.sub(r"\1", phrase), count=1)


def is_quantity(name: str, type: str = "") -> bool:
    """Whether a name is only a date or a number: "May 13", "1990s", "2,158 km²", or "May" as an event."""
    if type in ("date", "event", "month", "time") and name.lower() in w.CALENDAR:
        return True
    return bool(_QUANTITY.fullmatch(name))


def is_small_word(name: str, text: str) -> bool:
    """Whether a name is a pronoun or the like. "US" is none, nor is the "It" of the text "She read It"."""
    if not w.FUNCTION_WORDS.issuperset(words_of(name.lower())) or (name.isupper() and len(name) > 1):
        return False
    within_a_sentence = re.search(rf'[^\W\d_][ "“]+{re.escape(name)}(?!\w)', text)
    return name == "I" or name.islower() or not within_a_sentence


def split_preposition(phrase: str) -> tuple[str, str]:
    """The preposition that a phrase begins with, or "", and the rest."""
    first, _, rest = phrase.partition(" ")
    return (first, rest) if first in w.PREPOSITIONS else ("", phrase)


@lru_cache(maxsize=4096)
def plain_predicate(predicate: str) -> str:
    """Lower case, without the words that add nothing. Anything but plain words is left as it is.

    >>> {plain_predicate(p) for p in ("born in", "was born in", "BORN_IN", "bornIn")}
    {'born in'}
    """
    predicate = predicate.strip().encode(errors="replace").decode()  # no store takes half a surrogate pair
    if _IDENTIFIER.fullmatch(predicate):
        predicate = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", predicate)
    if not _PROSE.fullmatch(predicate):
        return predicate
    parts = normalise(predicate).split()
    # Only before a preposition: "was given" is not "given", nor "has part" "part".
    if (parts[-1] in w.PREPOSITIONS and parts[0] not in ("has", "have", "had")) or "been" in parts:
        while len(parts) > 2 and parts[0] in _FILLERS:
            del parts[0]
    return " ".join(part for part in parts if part not in w.ARTICLES) or parts[0]
