"""Undoing what saving, wrapping and typesetting do to a text. A clean text is left as it is."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from statistics import median

from .lines import ABBREVIATIONS, line_breaks
from .locating import UNSPACED

RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_GLYPHS = {chr(c): unicodedata.normalize("NFKC", chr(c)) for c in (*range(0xFB00, 0xFB07), 0xA0, 0x202F)}
_GLYPHS |= dict.fromkeys("\u00ad\u200b\u2060\ufeff", "") | dict.fromkeys("\r\v\f\x85", "\n") | {"‐": "-"}
_ODD = re.compile(f"[{''.join(_GLYPHS)}]")
_INVISIBLE = re.compile("\u00ad[ \t]*\n[ \t]*|\x1b\\[[0-9;]*m|\x00")  # soft breaks, terminal colours, padding
# Raised numbers after a word or a stop point to a note. Those in "km²" and "10⁶" do not.
_NOTE_MARK = re.compile(r"[¹²³⁴-⁹](?:(?<=[^\W\d_]{3}.)|(?<=[.,;:!?”’\"].))(?:[,–-]?[⁰¹²³⁴-⁹])*+(?!\w)")
_GAP = re.compile(r"(?<![ \t\n])[ \t]*\n\s*")
_BROKEN = re.compile(r"-(?<=[^\W\d_]-)[ \t]*\n[ \t]*(?=\w)")
_HALVES = re.compile(r"(-?)(\w+)-\n(\w+)(-(?!$))?")
_NO_SPACE = re.compile(rf"\S[—–-]\n|\n—\S|[{UNSPACED}](?<![가-힣])\n[{UNSPACED}]")
_PREFIXES = ("self", "well", "non", "half")
_SUFFIXES = ("able", "age", "ally", "hood", "less", "ship", "some", "ward")


def tidy(text: str) -> str:
    """The text with one kind of line end, composed accents, plain letters, and wrapped lines joined."""
    text = plain(text)
    wrapped = re.search(r"(?:[\w,]|\w[-—])[ \t]*\n[ \t]*[a-zà-ÿ]", text)  # a line ends within a sentence
    if not wrapped and not _BROKEN.search(text):
        return text
    real, joiner = {*line_breaks(text), *_short_sentence_ends(text)}, Joiner(text)
    pieces, start = [], 0
    for gap in _GAP.finditer(text):
        line, start = text[start : gap.start()], gap.end()
        ends = gap[0].count("\n") > 1 or gap.start() + gap[0].index("\n") + 1 in real or start == len(text)
        runs_on = line and (_BROKEN.match(text, gap.start() - 1) or (wrapped and not ends))
        pieces.append(joiner.run_on(line, text[start : start + 40]) if runs_on else line + gap[0])
    return "".join(pieces) + text[start:]


def plain(text: str) -> str:
    """The text without ligatures, invisible characters and the marks of notes."""
    text = _ODD.sub(lambda odd: _GLYPHS[odd[0]], _INVISIBLE.sub("", text.replace("\r\n", "\n")))
    return _NOTE_MARK.sub("", unicodedata.normalize("NFC", text))


class Joiner:
    """Joins the lines of a text. Its other words show whether a hyphen at a line's end belongs in a word."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _words(self) -> set[str]:
        whole = re.sub(r"\b\w+-\n\w+", " ", _BROKEN.sub("-\n", self._text).lower())
        return {*re.findall(r"\w+", whole), *re.findall(r"\b(?=(\w+-\w+))", whole)}

    def run_on(self, line: str, following: str) -> str:
        """A line as it must end for the following one to be added to it."""
        if line.endswith("-") and (halves := _HALVES.search(f"{line[-40:]}\n{following[:40]}".strip())):
            return line if self._has_hyphen(*halves.groups("")) else line[:-1]
        return line if _NO_SPACE.search(f"{line[-2:]}\n{following[:2]}") else f"{line} "

    def _has_hyphen(self, hyphen_before: str, left: str, right: str, hyphen_after: str) -> bool:
        a, b = left.lower(), right.lower()
        if f"{a}-{b}" in self._words or not left[-1].isalpha():
            return True
        if a + b in self._words or b in _SUFFIXES:
            return False
        known = [half in self._words for half in (a, b)]
        two_words = min(len(a), len(b)) > 2 and (a in _PREFIXES or all(known))
        compound = two_words or ((hyphen_before or hyphen_after) and any(known))
        return bool(compound) or not (right.islower() or (left + right).isupper())


def _short_sentence_ends(text: str) -> Iterator[int]:
    """Where a sentence ends a line that had room for the next word: a paragraph's end, with no blank line."""
    if wrapped := [len(line) for line in re.findall(r"(?m)^.+(?=\n[ \t]*[a-z])", text)]:
        width = 0.9 * median(wrapped)
        for line in re.finditer(r"(?m)^(.*[.!?:][\"”’)]?)[ \t]*\n(?=[ \t]*([^\sa-z]\S*))", text):
            if len(line[1]) + len(line[2]) < width and line[1].split()[-1][:-1].lower() not in ABBREVIATIONS:
                yield line.end()
