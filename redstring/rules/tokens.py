"""The words of a sentence, and what their capitals can mean."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..text.locating import LETTERS
from . import words as w

_CLITIC = r"(?i:s|d|m|t|ll|re|ve)\b"
_TOKEN = re.compile(
    rf"""https?://\S+ | Ph\.D\.? | [A-Z]{{1,3}}\$ | (?:[^\W\d_]\.){{2,}}+
    | (?i:{"|".join(sorted(w.ABBREVIATIONS | w.NAME_SUFFIXES))})\.
    | [^\W\d_]\.(?=\s+\w) | ['’]{_CLITIC}
    | {LETTERS} (?: (?:[-&] | (?<=\d)[.,/:](?=\d) | (?<=\b[A-Z]{{2}})/(?=[A-Z]{{2}}\b)
        | \.(?=(?:com|org|net|js)\b) | ['’](?!{_CLITIC})) {LETTERS} )*+
      (?:\+\+ | (?<=\b[A-Z])\#)?
    | \S""",
    re.VERBOSE,
)
# "non-" and "-born" are no part of a name.
_AFFIXED = re.compile(
    r"(?:(?!al-|el-)[a-z]{2,9}-|Mid-)?(.+?)(?:-(?:[a-z]{1,9}(?:ed|ing)|born|like|style|era|class|language|only|area))?"
)
_SPEECH = re.compile(r'[^\W\d_]\w*+(?!["”])')  # unlike the one word of a title
_HYPHENED_TITLES = w.JOB_TITLES - w.ABBREVIATIONS
MAX_WORDS = 12  # in a name


class Token(NamedTuple):
    start: int
    end: int
    text: str
    key: str  # as the word lists spell it
    capital: bool
    opens: bool  # stands where any word would have a capital


Tokens = list[Token]
END = Token(0, 0, ".", ".", False, False)


def tokenise(text: str, start: int, end: int) -> Iterator[Token]:
    opens, previous = True, ""
    for match in _TOKEN.finditer(text, start, end):
        word, first = match[0], match.start()
        if "-" in word and not word.islower() and (core := _AFFIXED.fullmatch(word)):
            word, first = core[1], first + core.start(1)
        capital = word[0].isupper() or (word[0].islower() and not word.islower() and "/" not in word)
        capital = capital and word[-1] != "$"
        key = word.lower().replace("’", "'").rstrip(".") or word
        if key.rpartition("-")[2] in _HYPHENED_TITLES:  # "Vice-President"
            key = key.rpartition("-")[2]
        yield Token(first, first + len(word), word, key, capital, opens)
        if first + len(word) < match.end():
            ending = text[first + len(word) : match.end()]
            yield Token(first + len(word), match.end(), ending, ending, False, False)
        if word[0].isalpha() or (word[0].isdigit() and first > start and ":" not in word):  # not "[00:12]"
            opens = False
        elif word in ":|" or (word in "“‘\"'" and previous in ",:—-" and _SPEECH.match(text, first + 1)):
            opens = True
        previous = word


def spelling(tokens: Iterable[Token]) -> str:
    return " ".join(token.text for token in tokens)


def is_heading(text: str, tokens: Tokens) -> bool:
    start, end = tokens[0].start, tokens[-1].end
    if tokens[0].text in "#=" or (len(tokens) > 2 and text[start:end].isupper()):
        return True
    own_line = text[start - 1 : start] in "\n" and re.match(r" *\r?\n\s*\S", text[end : end + 20])
    titled = all(t.capital or t.key in w.SMALL or t.key.isdigit() or t.key in ".,:" for t in tokens)
    return bool(own_line) and titled and len(tokens) <= MAX_WORDS
