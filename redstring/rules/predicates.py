"""One spelling for each predicate."""

import re
from functools import lru_cache

from ..records import normalise
from . import words

_IDENTIFIER = re.compile(r"[A-Za-z]+(?:_[A-Za-z]+)+|[a-z]+(?:[A-Z][a-z]+)+")
_PROSE = re.compile(r"[^\W\d_]+(?:[ '-][^\W\d_]+)*")
_FILLERS = words.ARTICLES | words.words("am is are was were be been being has have had also then later")


@lru_cache(maxsize=4096)
def plain_predicate(predicate: str) -> str:
    """Lower case, without the words that add nothing. Anything but plain words is left as it is.

    >>> {plain_predicate(p) for p in ("born in", "was born in", "BORN_IN", "bornIn")}
    {'born in'}
    """
    predicate = predicate.strip().encode(errors="replace").decode()  # no store takes half a surrogate pair
    if _IDENTIFIER.fullmatch(predicate):
        predicate = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", predicate)
    if not _PROSE.fullmatch(re.sub(" +", " ", predicate)):
        return predicate
    parts = normalise(predicate).split()
    # Only before a preposition: "was given" is not "given", nor "has part" "part".
    if (parts[-1] in words.PREPOSITIONS and parts[0] not in ("has", "have", "had")) or "been" in parts:
        while len(parts) > 2 and parts[0] in _FILLERS:
            del parts[0]
    return " ".join(part for part in parts if part not in words.ARTICLES) or parts[0]
