"""Undoing what saving, wrapping and typesetting do to a text. A clean text is left as it is."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from statistics import median

from .lines import line_breaks
from .locating import UNSPACED
from .small_words import ABBREVIATIONS

RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_INVISIBLE = re.compile(
    "\u00ad[ \t]*\n[ \t]*|\x1b\\[[0-9;?]*[A-Za-z]|[\x00\u00ad\u200b\u2060\ufeff]"
)  # colours too
_LIGATURE_OR_SPACE = re.compile("[\ufb00-\ufb06\xa0\u202f]")
# Raised numbers after a word or a stop point to a note. Those in "km²" and "10⁶" do not.
_NOTE_MARK = re.compile(r"[¹²³⁴-⁹](?:(?<=[^\W\d_]{3}.)|(?<=[.,;:!?”’\"].))(?:[,–-]?[⁰¹²³⁴-⁹])*+(?!\w)")
_WRAPPED = re.compile(r"(?:[\w,]|\w[-—])[ \t]*\n[ \t]*[a-zà-ÿ]")  # a line ends within a sentence
_GAP = re.compile(r"(?<![ \t\n])([ \t]*\n)\s*")
_BROKEN_WORD = re.compile(r"-(?<=[^\W\d_]-)[ \t]*\n[ \t]*(?=\w)")
_HALVES = re.compile(r"(-?)(\w+)-\n(\w+)(-(?!$))?")
_NO_SPACE = re.compile(rf"\S[—–-]\n|\n—\S|[{UNSPACED}](?<![가-힣])\n[{UNSPACED}]")
_PREFIXES = ("self", "well", "non", "half")
_SUFFIXES = ("able", "age", "ally", "hood", "less", "ship", "some", "ward")


def tidy(text: str) -> str:
    """The text with one kind of line end, composed accents, plain letters, and wrapped lines joined."""
    text = plain(text)
    is_wrapped = _WRAPPED.search(text)
    if not is_wrapped and not _BROKEN_WORD.search(text):
        return text
    meant = {*line_breaks(text), *_short_sentence_ends(text), len(text)}
    joiner = LineJoiner(text)
    pieces = []
    start = 0
    for gap in _GAP.finditer(text):
        line = text[start : gap.start()]
        start = gap.end()
        ends_paragraph = gap[0].count("\n") > 1 or gap.end(1) in meant or start == len(text)
        if line and (_BROKEN_WORD.match(text, gap.start() - 1) or (is_wrapped and not ends_paragraph)):
            pieces.append(joiner.run_on(line, text[start : start + 40]))
        else:
            pieces.append(line + gap[0])
    return "".join([*pieces, text[start:]])


def plain(text: str) -> str:
    """The text without ligatures, invisible characters and the marks of notes."""
    return _NOTE_MARK.sub("", visible(text))


def visible(text: str) -> str:
    """The text with one kind of line end, composed accents, and no ligatures or invisible characters."""
    text = _INVISIBLE.sub("", text.replace("\r\n", "\n"))
    text = re.sub("[\r\v\f\x85]", "\n", text).replace("‐", "-")
    text = _LIGATURE_OR_SPACE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return unicodedata.normalize("NFC", text)


class LineJoiner:
    """Joins the lines of a text. Its other words show whether a hyphen at a line's end belongs in a word."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _words(self) -> set[str]:
        """The words and hyphenated pairs that no line end breaks."""
        whole = re.sub(r"\b\w+-\n\w+", " ", _BROKEN_WORD.sub("-\n", self._text))
        distinct = " ".join({found[0] for found in re.finditer(r"[\w-]+", whole)}).lower()  # saves memory
        return {*re.findall(r"\w+", distinct), *re.findall(r"\b(?=(\w+-\w+))", distinct)}

    def run_on(self, line: str, following: str) -> str:
        """A line as it must end for the following one to be added to it."""
        if line.endswith("-") and (halves := _HALVES.search(f"{line[-40:]}\n{following[:40]}".strip())):
            return line if self._has_hyphen(*halves.groups("")) else line[:-1]
        return line if _NO_SPACE.search(f"{line[-2:]}\n{following[:2]}") else f"{line} "

    def _has_hyphen(self, hyphen_before: str, left: str, right: str, hyphen_after: str) -> bool:
        first = left.lower()
        second = right.lower()
        if f"{first}-{second}" in self._words or not left[-1].isalpha():
            return True
        if first + second in self._words or second in _SUFFIXES:
            return False
        known = [first in self._words, second in self._words]
        if min(len(first), len(second)) > 2 and (first in _PREFIXES or all(known)):
            return True
        if (hyphen_before or hyphen_after) and any(known):
            return True
        return not (right.islower() or (left + right).isupper())


def _short_sentence_ends(text: str) -> Iterator[int]:
    """Where a sentence ends a line that had room for the next word: a paragraph's end, with no blank line."""
    widths = [len(line[0]) for line in re.finditer(r"(?m)^.+(?=\n[ \t]*[a-z])", text)]
    width = 0.9 * median(widths or [0])
    for found in re.finditer(r"(?m)^(.*[.!?:][\"”’)]?)[ \t]*\n(?=[ \t]*([^\sa-z]\S*))", text):
        line, next_word = found.groups()
        if len(line + next_word) < width and line.split()[-1][:-1].lower() not in ABBREVIATIONS:
            yield found.end()
