"""Which full name a short form stands for, where that is plain. Consolidation weighs the harder cases."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from itertools import chain

from ..records import UNTYPED, normalise
from ..text.locating import Span
from . import words

_GENDERED = words.MALE_HONORIFICS | words.FEMALE_HONORIFICS
_LEADING = words.FUNCTION_WORDS | words.TITLES - _GENDERED
_CAPITALISED = rf"(?:Mrs?\.|Ms\.|{words.UPPER}[\w-]*)"
_LEAD = words.any_of(map(str.title, _LEADING))
_INITIAL = re.compile(rf"(?<!\S){words.UPPER}")
_RUN = re.compile(rf"(?={words.UPPER})(?<!\w)(?:{_LEAD}\s)*+({_CAPITALISED}(?:\s{_CAPITALISED})*)")


@lru_cache(maxsize=2**15)
def _untitled(name: str) -> tuple[str, ...]:
    """The words of a name without "Dr." and the like. "Mr." and "Mrs." stay: they tell people apart."""
    parts = normalise(name).replace(".", " ").split()
    return tuple(word for word in parts if word in _GENDERED or word not in words.TITLES)


@lru_cache(maxsize=2**15)
def _handles(name: str) -> set[str]:
    """The words and the initials of a name that has several words."""
    parts = _untitled(name)
    return {*parts, "".join(_INITIAL.findall(name))} if len(parts) > 1 else set()


def find_short_forms(name: str, text: str) -> list[Span]:
    """Where a text has a part of a name, titles aside, or its acronym."""
    found = []
    for short, spans in _capitalised_runs(text).items():
        parts = set(_untitled(short)) - _GENDERED
        if (parts and parts < set(_untitled(name))) or (len(short) > 1 and short in _handles(name)):
            found += spans
    return found


def full_forms(names: Mapping[str, str], apart: Collection[str] = ()) -> dict[str, tuple[str, str]]:
    """For each of these names that can be short for only one other, that name and its type.

    `names` maps name to type. Only one end of a person's name, or an acronym, counts as short.
    """
    bearers = Counter(chain.from_iterable(map(_handles, names)))
    bearer = {key: name for name in names for key in _handles(name)}
    forms = {}
    for short, type in names.items():
        acronym = short.isupper() and len(short) > 2
        key = short if acronym else " ".join(_untitled(short))
        if bearers.get(key) == 1 and normalise(short) not in apart:
            full = bearer[key]
            first, *_, last = _untitled(full)
            personal = names[full] == "person" and type in ("person", UNTYPED) and key in (first, last)
            if acronym or (personal and first not in _GENDERED):
                forms[short] = (full, names[full])
    return forms


def shortened_in(
    text: str, names: Mapping[str, str], apart: Collection[str]
) -> Iterator[tuple[str, list[Span]]]:
    """Each name that a text also gives in a short form, with that form's spans. See `full_forms`."""
    runs = _capitalised_runs(text)
    for short, (full, _) in full_forms(dict.fromkeys(runs, UNTYPED) | dict(names), apart).items():
        yield full, runs.get(short, [])


@lru_cache(maxsize=16)  # a passage is asked about once for each name that it lacks
def _capitalised_runs(text: str) -> dict[str, list[Span]]:
    """The spans of each run of capitalised words, less a leading "Then" or "Doctor"."""
    runs = defaultdict(list)
    for run in _RUN.finditer(text):
        runs[run[1]].append(run.span(1))
    return runs
