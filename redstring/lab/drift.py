"""Variant pairs: the measure of naming drift that needs no labels. See docs/measures.md."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..errors import InputError

_APOSTROPHE = re.compile(r"['’]s\b|['’]")
_COMMON = 64  # from this many names on, a token's holders are also kept as the bits of an int


def variant_pairs(names: Iterable[str]) -> int:
    """How many pairs of names there are in which the words of one are a strict subset of the other's.

    >>> variant_pairs(["Carvalho", "Ines Carvalho", "Porto"])
    1
    """
    spellings = _by_tokens(names)
    return sum(len(same) * (holders.bit_count() - len(same)) for same, holders in _containing(spellings))


def list_variant_pairs(names: Iterable[str]) -> list[tuple[str, str]]:
    """The `(shorter, longer)` pairs that `variant_pairs` counts, in lower case and sorted."""
    spellings = _by_tokens(names)
    listed = [name for same in spellings.values() for name in same]
    pairs: list[tuple[str, str]] = []
    for same, holders in _containing(spellings):
        while holders:
            index = holders.bit_length() - 1
            holders ^= 1 << index
            if listed[index] not in same:
                pairs += ((name, listed[index]) for name in same)
    return sorted(pairs)


def _by_tokens(names: Iterable[str]) -> dict[frozenset[str], set[str]]:
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise InputError(f"names must be a list of names, not {names!r:.40}")
    spellings = defaultdict(set)
    for name in names:
        if not isinstance(name, str):
            raise InputError(f"each name must be a str, not {name!r:.40}")
        lower = name.lower()
        plain = _APOSTROPHE.sub("", lower) if "'" in lower or "’" in lower else lower
        if tokens := frozenset(plain.replace("-", " ").replace("‐", " ").split()):
            spellings[tokens].add(lower)
    return spellings


def _containing(spellings: dict[frozenset[str], set[str]]) -> Iterator[tuple[set[str], int]]:
    """The names with each token set, and a bit for every name that has all those tokens."""
    rows = [tokens for tokens, same in spellings.items() for _ in same]
    holders = defaultdict(list)
    for row, tokens in enumerate(rows):
        for token in tokens:
            holders[token].append(row)
    bits = {token: _bits(held) for token, held in holders.items() if len(held) >= _COMMON}
    for tokens, same in spellings.items():
        if rare := next((token for token in tokens if token not in bits), None):
            found = _bits([row for row in holders[rare] if tokens <= rows[row]])
        else:
            found = -1
            for token in tokens:
                found &= bits[token]
        yield same, found


def _bits(rows: list[int]) -> int:
    packed = bytearray(rows[-1] // 8 + 1)
    for row in rows:
        packed[row >> 3] |= 1 << (row & 7)
    return int.from_bytes(packed, "little")
