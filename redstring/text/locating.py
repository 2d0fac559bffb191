"""Finding where a text spells a name: as whole words, whatever their case, spacing or style of quotes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, islice

from ..records import normalise

Span = tuple[int, int]
# Thai, Lao, Myanmar, Khmer, Japanese, Chinese and Korean names have no spaces round them.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
LETTERS = rf"(?:[^\W_{UNSPACED}]++|[\u0300-\u036f\u0900-\u0963])++"  # `\w` lacks accents and vowel signs
_TOKEN = re.compile(rf"({LETTERS}|\S)")
WORD = re.compile(rf"{LETTERS}|[^\W_]")
_PUNCTUATION = str.maketrans("‘“”‐‑–—", '\'""----')


def words_of(text: str) -> list[str]:
    """The runs of letters and digits in a text."""
    return WORD.findall(text)


@lru_cache(maxsize=2**16)
def _fold(token: str) -> str:
    return normalise(token).translate(_PUNCTUATION)


def _one_a_line(tokens: Iterable[str]) -> str:
    """Tokens in a form in which a plain search finds only whole ones."""
    return "\n".join(["", *map(_fold, tokens), ""])


class Locator:
    """Finds one name after another in a short text.

    >>> Locator("王芳住在上海。").find("上海")
    [(4, 6)]
    """

    def __init__(self, text: str) -> None:
        pieces = _TOKEN.split(text)  # gaps and tokens in turn
        edges = list(accumulate(map(len, pieces)))
        self._starts = edges[::2]
        self._ends = edges[1::2]
        self._lines = _one_a_line(pieces[1::2])

    def find(self, name: str) -> list[Span]:
        tokens = _TOKEN.findall(name)
        wanted = _one_a_line(tokens)
        spans = []
        at = self._lines.find(wanted)
        while tokens and at >= 0:
            first = self._lines.count("\n", 0, at)
            spans.append((self._starts[first], self._ends[first + len(tokens) - 1]))
            at = self._lines.find(wanted, at + 1)
        return spans


def find_all(names: Iterable[str], text: str) -> Iterator[Span]:
    """The spans of many names, in one pass over a text of any length. They may overlap."""
    wanted = set()
    lengths = defaultdict(set)  # of the names that begin with each token
    for tokens in filter(None, map(_TOKEN.findall, names)):
        wanted.add(_one_a_line(tokens))
        lengths[_fold(tokens[0])].add(len(tokens))
    if not wanted:
        return
    for first in _TOKEN.finditer(text):
        for length in lengths.get(_fold(first[0]), ()):
            found = list(islice(_TOKEN.finditer(text, first.start()), length))
            if _one_a_line(token[0] for token in found) in wanted:
                yield first.start(), found[-1].end()
