"""Which full name a short form stands for, where that is plain. Consolidation weighs the harder cases."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache

from ..records import UNTYPED, normalise
from ..text.locating import Span
from . import words

_GENDERED = words.MALE_HONORIFICS | words.FEMALE_HONORIFICS
_LEADING = words.FUNCTION_WORDS | words.TITLES - _GENDERED
_CAPITALISED = r"(?:Mrs?\.|Ms\.|[A-ZÀ-ÖØ-ÞΑ-ΩА-Я][\w-]*)"
_RUN = re.compile(rf"(?<!\w){_CAPITALISED}(?:\s{_CAPITALISED})*")
_WORD = re.compile(r"\S+")


@lru_cache(maxsize=2**15)
def _untitled(name: str) -> tuple[str, ...]:
    """The words of a name without "Dr." and the like. "Mr." and "Mrs." stay: they tell people apart."""
    parts = normalise(name).replace(".", " ").split()
    return tuple(word for word in parts if word in _GENDERED or word not in words.TITLES)


def _initials(name: str) -> str:
    return "".join(word[0] for word in name.split() if word[0].isupper())


def could_stand_for(short: str, full: str) -> bool:
    """Whether `short` is a part of `full`, titles aside, or its acronym."""
    parts = set(_untitled(short)) - _GENDERED
    return (bool(parts) and parts < set(_untitled(full))) or (len(short) > 1 and short == _initials(full))


def full_forms(names: Mapping[str, str], apart: Collection[str] = ()) -> dict[str, tuple[str, str]]:
    """For each of these names that can be short for only one other, that name and its type.

    `names` maps name to type. Only one end of a person's name, or an acronym, counts as short.
    """
    holders: dict[str, set[str]] = defaultdict(set)
    for name in names:
        if len(parts := _untitled(name)) > 1:
            for key in (*parts, _initials(name)):
                holders[key].add(name)
    forms = {}
    for short, type in names.items():
        parts, acronym = _untitled(short), short.isupper() and len(short) > 2
        rivals = holders.get(short if acronym else parts[0], ()) if len(parts) == 1 else ()
        if len(rivals) == 1 and normalise(short) not in apart:
            (full,) = rivals
            ends = _untitled(full)[0], _untitled(full)[-1]
            personal = names[full] == "person" and type in ("person", UNTYPED) and parts[0] in ends
            if acronym or (personal and ends[0] not in _GENDERED):
                forms[short] = (full, names[full])
    return forms


def capitalised_runs(text: str) -> Iterator[Span]:
    """Runs of capitalised words, less a leading "Then" or "Doctor": a tenth of the spotter's work."""
    for run in _RUN.finditer(text):
        named = (word for word in _WORD.finditer(text, *run.span()) if word[0].lower() not in _LEADING)
        if first := next(named, None):
            yield first.start(), run.end()
