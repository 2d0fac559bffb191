"""Variant pairs: the measure of naming drift that needs no labels. See docs/measures.md."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product

from ..errors import InputError

_APOSTROPHE = re.compile(r"['’]s\b|['’]")


def variant_pairs(names: Iterable[str]) -> int:
    """How many pairs of names there are in which the words of one are a strict subset of the other's.

    >>> variant_pairs(["Carvalho", "Ines Carvalho", "Porto"])
    1
    """
    return sum(len(shorter) * len(longer) for shorter, longer in _nested(names))


def list_variant_pairs(names: Iterable[str]) -> list[tuple[str, str]]:
    """The `(shorter, longer)` pairs that `variant_pairs` counts, in lower case and sorted."""
    return sorted(pair for shorter, longer in _nested(names) for pair in product(shorter, longer))


def _nested(names: Iterable[str]) -> Iterator[tuple[set[str], set[str]]]:
    """The spellings of each two token sets of which the first lies within the second."""
    spellings = _by_tokens(names)
    openings = {tokens[:length] for tokens in spellings for length in range(1, len(tokens) + 1)}
    for tokens, longer in spellings.items():
        within: list[tuple[str, ...]] = [()]  # only the subsets with which some name opens
        for token in tokens:
            within += [subset for start in within if (subset := (*start, token)) in openings]
        yield from ((spellings[subset], longer) for subset in within[:-1] if subset in spellings)


def _by_tokens(names: Iterable[str]) -> dict[tuple[str, ...], set[str]]:
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise InputError(f"names must be a list of names, not {names!r:.40}")
    spellings = defaultdict(set)
    for name in names:
        if not isinstance(name, str):
            raise InputError(f"each name must be a str, not {name!r:.40}")
        lower = name.lower()
        plain = _APOSTROPHE.sub("", lower) if "'" in lower or "’" in lower else lower
        if tokens := tuple(sorted({*plain.replace("-", " ").replace("‐", " ").split()})):
            spellings[tokens].add(lower)
    return spellings
