"""The name within a phrase that only says what kind of thing it is."""

import re

from . import words as w
from .phrases import SETTLEMENTS

_COMPASS = re.compile(r"(?:north|south|east|west)(?:-?(?:east|west))?(?:ern)?|central")
_PHRASE = re.compile(r"((?:[a-z\d][a-z\d-]* )+)([A-Z].*)")


def bare_name(phrase: str) -> str:
    """A name without its article, or the kind of thing that it is. "loss of PTEN" is not PTEN, and stays.

    >>> [bare_name(p) for p in ("the village of Cubelles", "1979 movie Alien", "a gene", "loss of PTEN")]
    ['Cubelles', 'Alien', 'gene', 'loss of PTEN']
    """
    if described := _PHRASE.fullmatch(phrase):
        lead = [word for word in described[1].split() if word not in w.ARTICLES]
        is_place = lead[-1:] == ["of"] and len(lead) > 1 and lead[-2] in SETTLEMENTS
        kind = lead[:-1] if is_place else lead
        is_kind = bool(kind) and (is_place or kind[-1] in w.NOUNS or _COMPASS.fullmatch(kind[-1]))
        if is_kind and w.FUNCTION_WORDS.isdisjoint(kind) and not described[2].split()[-1].islower():
            return described[2]
    first, _, rest = phrase.partition(" ")
    return rest if rest and first in w.ARTICLES else phrase
