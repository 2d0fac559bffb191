"""Finding where a passage spells a name."""

import re
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate

from ..records import normalise

Span = tuple[int, int]
# Thai, Lao, Khmer, Japanese, Chinese and Korean names have no spaces round them: each character is a token.
_UNSPACED = "\u0e00-\u0eff\u1780-\u17ff\u2e80-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
_TOKEN = re.compile(rf"((?:[^\W_{_UNSPACED}]++[\u0300-\u036f]*)+|\S)")
_PUNCTUATION = str.maketrans("‘“”‐‑–—", '\'""----')


@lru_cache(maxsize=65536)
def _fold(token: str) -> str:
    return normalise(token).translate(_PUNCTUATION)


@lru_cache(maxsize=2**15)
def _name_tokens(name: str) -> list[str]:
    return [_fold(token) for token in _TOKEN.findall(name)]


class Locator:
    """Finds names as whole words, whatever their case, spacing or style of quotes.

    >>> Locator("王芳住在上海。").find("上海")
    [(4, 6)]
    """

    def __init__(self, text: str) -> None:
        pieces = _TOKEN.split(text)  # gaps and tokens in turn
        self._tokens = list(map(_fold, pieces[1::2]))
        self._edges = list(accumulate(map(len, pieces)))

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
