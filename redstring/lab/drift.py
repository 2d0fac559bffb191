"""Variant pairs: the measure of naming drift that needs no labels. See docs/measures.md."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product

from redstring import InputError

APOSTROPHE = re.compile(r"['’]s\b|['’]")


def variant_pairs(names: Iterable[str]) -> int:
    """How many pairs of names there are in which the words of one are a strict subset of the other's.

    Args:
        names: The names, such as `graph.extracted.entities["name"]`. Case is ignored.

    >>> rs.variant_pairs(["Carvalho", "Ines Carvalho", "Porto"])
    1
    """
    return sum(len(shorter) * len(longer) for shorter, longer in _nested(names))


def list_variant_pairs(names: Iterable[str]) -> list[tuple[str, str]]:
    """The `(shorter, longer)` pairs that `variant_pairs` counts, in lower case and sorted.

    Args:
        names: The names to compare.

    >>> rs.list_variant_pairs(["Carvalho", "Ines Carvalho", "Porto"])
    [('carvalho', 'ines carvalho')]
    """
    return sorted(pair for shorter, longer in _nested(names) for pair in product(shorter, longer))


def _nested(names: Iterable[str]) -> Iterator[tuple[set[str], set[str]]]:
    """The spellings of each two sets of words of which the first lies within the second."""
    spellings = _by_words(names)
    holders = defaultdict(set)  # for each word, the sets of words that have it
    for words in spellings:
        for word in words:
            holders[word].add(words)
    for words, shorter in spellings.items():
        rarest_first = sorted((holders[word] for word in words), key=len)
        for longer in set.intersection(*rarest_first) - {words}:
            yield shorter, spellings[longer]


def _by_words(names: Iterable[str]) -> dict[frozenset[str], set[str]]:
    """The lower-cased names, under their words."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise InputError(f"names must be a list of names, not {names!r:.40}")
    spellings = defaultdict(set)
    for name in names:
        if not isinstance(name, str):
            raise InputError(f"each name must be a str, not {name!r:.40}")
        words = re.findall(r"[^\s‐-]+", APOSTROPHE.sub("", name.lower()))
        if words:
            spellings[frozenset(words)].add(name.lower())
    return spellings
