"""Finding where a passage spells a name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from ..records import normalise

Span = tuple[int, int]
# Thai, Lao, Myanmar, Khmer, Japanese, Chinese and Korean names have no spaces round them.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
LETTERS = rf"(?:[^\W_{UNSPACED}]++|[\u0300-\u036f\u0900-\u0963])++"  # `\w` lacks accents and vowel signs
_TOKEN = re.compile(rf"({LETTERS}|\S)")
_PUNCTUATION = str.maketrans("‘“”‐‑–—", '\'""----')


@lru_cache(maxsize=65536)
def _fold(token: str) -> str:
    return normalise(token).translate(_PUNCTUATION)


@lru_cache(maxsize=2**15)
def _name_tokens(name: str) -> list[str]:
    return [_fold(token) for token in _TOKEN.findall(name)]


class Word(NamedTuple):
    text: str
    start: int
    end: int


def words_of(text: str) -> list[Word]:
    """The runs of letters and digits in a text."""
    return [Word(match[0], *match.span()) for match in _TOKEN.finditer(text) if match[0][0].isalnum()]


class Locator:
    """Finds names as whole words, whatever their case, spacing or style of quotes.

    >>> Locator("王芳住在上海。").find("上海")
    [(4, 6)]
    """

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def words(self) -> list[Word]:
        return words_of(self._text)

    @cached_property
    def _pieces(self) -> list[str]:
        return _TOKEN.split(self._text)  # gaps and tokens in turn

    @cached_property
    def _tokens(self) -> list[str]:
        return list(map(_fold, self._pieces[1::2]))

    @cached_property
    def _edges(self) -> list[int]:
        return list(accumulate(map(len, self._pieces)))

    def find_all(self, names: Iterable[str]) -> Iterator[Span]:
        """The spans of many names, in one pass. Of two that begin together, the longer wins."""
        openers, free = defaultdict(list), 0
        for tokens in sorted(filter(None, map(_name_tokens, names)), key=len, reverse=True):
            openers[tokens[0]].append(tokens)
        for at in (at for at, token in enumerate(self._tokens) if token in openers) if openers else ():
            for tokens in openers[self._tokens[at]]:
                if at >= free and self._tokens[at : at + len(tokens)] == tokens:
                    free = at + len(tokens)
                    yield self._edges[2 * at], self._edges[2 * free - 1]

    def find(self, name: str) -> list[Span]:
        """The spans of the name, or else of its plural, or else of it without "the"."""
        if not (tokens := _name_tokens(name)):
            return []
        if spans := self._spans(tokens):
            return spans
        *rest, last = tokens
        plurals = (
            [*rest, plural] for plural in (last + "s", last + "es", last[:-1] + "ies") if len(last) > 2
        )
        bare = [tokens[1:]] if rest[:1] == ["the"] else []
        return next(filter(None, map(self._spans, (*plurals, *bare))), [])

    def _spans(self, tokens: list[str]) -> list[Span]:
        spans, at = [], -1
        with suppress(ValueError):
            while True:
                at = self._tokens.index(tokens[0], at + 1)
                if self._tokens[at : at + len(tokens)] == tokens:
                    spans.append((self._edges[2 * at], self._edges[2 * (at + len(tokens)) - 1]))
        return spans
