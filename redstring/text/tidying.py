"""Undoing what saving, wrapping and typesetting do to a text. A clean text is left as it is."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from statistics import median

from .sentences import line_breaks
from .words import ABBREVIATIONS

_GLYPHS = {code: unicodedata.normalize("NFKC", chr(code)) for code in (*range(0xFB00, 0xFB07), 0xA0, 0x202F)}
_GLYPHS |= dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"), "") | dict.fromkeys(
    map(ord, "\r\v\f\x85"), "\n"
)
_ODD = re.compile(f"[{''.join(map(chr, _GLYPHS))}]")
_INVISIBLE = re.compile("\u00ad[ \t]*\n[ \t]*|\x1b\\[[0-9;]*m|\x00")  # soft breaks, terminal colours, padding
_PAGE = "\x00"  # follows the first character of each page while the text is tidied
_BROKEN = re.compile(r"(?<=[^\W\d_])([-‐])[ \t]*\n[ \t]*(?=\w)")
_WORD, _LAST_WORD = re.compile(r"[\w\x00]+"), re.compile(r"[\w\x00]+$")


def tidy(text: str) -> str:
    """The text with one kind of line end, composed accents, plain letters, and wrapped lines joined."""
    return _unwrapped(_plain(text), "")


def tidy_pages(pages: Sequence[str]) -> tuple[str, tuple[int, ...]]:
    """The pages as one tidy text without running heads and page numbers, and where each page begins."""
    bodies = _without_running_lines([_plain(page).strip().split("\n") for page in pages])
    marked = "\n".join(body[0] + _PAGE + body[1:] for body in bodies if body)
    pieces = _unwrapped(marked, "\n\n").split(_PAGE)
    text, starts = "".join(pieces), [*accumulate(map(len, pieces))]
    starts[-1] += 1
    # An empty page begins where the next one does.
    return text, tuple(starts[before] - 1 for before in accumulate(map(bool, bodies), initial=0))[:-1]


def _plain(text: str) -> str:
    text = _INVISIBLE.sub("", text.replace("\r\n", "\n"))
    return unicodedata.normalize("NFC", _ODD.sub(lambda odd: _GLYPHS[ord(odd[0])], text))


def _without_running_lines(pages: list[list[str]]) -> list[str]:
    """Drop a page's first and last lines while they are bare numbers, or head or end many other pages too."""
    for edge in (0, -1, 0, -1) if len(pages) > 1 else ():
        shapes = [re.sub(r"\d+", "0", lines[edge].strip()) if len(lines) > 1 else "" for lines in pages]
        counts = Counter(shapes)
        for lines, shape in zip(pages, shapes, strict=True):
            running = counts[shape] >= max(3, len(pages) / 3) and shape and not shape.endswith(".")
            if running or (shape == "0" and counts[shape] > 1):
                del lines[edge]
    return ["\n".join(lines).strip() for lines in pages]


def _unwrapped(text: str, paragraph_end: str) -> str:
    if not paragraph_end and not re.search(r"[\w,][ \t]*\n[ \t]*[a-zà-ÿ]", text):
        return _mended(text)  # no line ends within a sentence
    real = {*line_breaks(text), *_short_sentence_ends(text), *_heading_edges(text)}

    def joined(gap: re.Match[str]) -> str:
        if gap.start() and _BROKEN.match(text, gap.start() - 1):
            return gap[0]
        if gap[0].count("\n") > 1 or gap.start() + gap[0].index("\n") + 1 in real or gap.end() == len(text):
            return paragraph_end or gap[0]
        return " "

    return _mended(re.sub(r"(?<![ \t\n])[ \t]*\n\s*", joined, text))


def _short_sentence_ends(text: str) -> Iterator[int]:
    """Where a sentence ends a line that had room for the next word: a paragraph's end, with no blank line."""
    if wrapped := [len(line) for line in re.findall(r"(?m)^.+(?=\n[ \t]*[a-z])", text)]:
        width = 0.9 * median(wrapped)  # letters differ in width
        for line in re.finditer(r"(?m)^(.*[.!?:][\"”’)]?)[ \t]*\n(?=[ \t]*([^\sa-z]\S*))", text):
            if len(line[1]) + len(line[2]) < width and line[1].split()[-1][:-1].lower() not in ABBREVIATIONS:
                yield line.end()


def _heading_edges(text: str) -> Iterator[int]:
    """Where lines in capitals meet a sentence that has ended, or one that begins."""
    end = 0
    for line, following in pairwise(text.split("\n")):
        end += len(line) + 1
        closes = line.isupper() and len(line) > 12 and following[:1].isupper() and not following.isupper()
        if closes or (following.isupper() and len(following) > 12 and line.rstrip().endswith(".")):
            yield end


def _mended(text: str) -> str:
    """Join the words that a line end broke. The text's other words show whether a hyphen belongs in one."""
    if not _BROKEN.search(text):
        return text
    whole = re.sub(r"\b\w+-\n\w+", " ", _BROKEN.sub("-\n", text.replace(_PAGE, "")).lower())
    words, compounds = set(re.findall(r"\w+", whole)), set(re.findall(r"\b(?=(\w+-\w+))", whole))

    def mend(gap: re.Match[str]) -> str:
        halves = _LAST_WORD.search(text, max(0, gap.start() - 40), gap.start()), _WORD.match(text, gap.end())
        left, right = (half[0].replace(_PAGE, "") if half else "" for half in halves)
        a, b = left.lower(), right.lower()
        if f"{a}-{b}" in compounds or a + b in words:
            return gap[1] * (f"{a}-{b}" in compounds)
        two_words = min(len(a), len(b)) > 2 and (a in ("self", "well", "non", "half") or {a, b} <= words)
        return gap[1] * (two_words or not (right.islower() or (left + right).isupper()))

    return _BROKEN.sub(mend, text)
