"""The lines of a PDF's text layer, and where each is printed."""

import cmath
import math
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double, create_string_buffer
from dataclasses import replace
from itertools import groupby, islice, pairwise
from pathlib import Path
from typing import NamedTuple

from pypdfium2 import PdfDocument, PdfiumError, PdfTextPage, raw

from ..errors import InputError, log
from ..records import Document
from .layout import Line, lay_out
from .notation import superscript
from .tidying import plain

MAX_PAGES = 5000
FIRST_PAGES = 6  # those that show whether the lines are numbered
_ONE_AT_A_TIME = threading.Lock()  # PDFium is not thread-safe, even on different files
# TeX's default fonts print an accent as a character of its own, and its bitmap fonts give ligatures as codes.
_ACCENTS = str.maketrans(
    "`´ˆ˜¯˘˙¨˚˝ˇ¸", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
)
_ACCENT = re.compile("[`´ˆ˜¯˘˙¨˚˝ˇ¸]")
_CODES = str.maketrans("\x02\t\x10\x11\x15\x16\x1b\x1c\x1d\x1e\x1f", "- “”–—ﬀﬁﬂﬃﬄ")
_CONTROL = re.compile(r"[\x00-\x1f\x80-\x9f]")
_BETWEEN_NAMES = re.compile(r"[A-ZÀ-Þ]\S{0,30} (?=[A-ZÀ-Þ])")
_PIECE = re.compile(r"[^\s\x02](?:[^\r\n\x02]*[^\s\x02])?\x02?")  # PDFium marks a line's last hyphen with 2
_SPACE = re.compile(r"(?<=[^\s`´ˆ˜¯˘˙¨˚˝ˇ¸]) +(?=[^\s`´ˆ˜¯˘˙¨˚˝ˇ¸])")  # an accent may be far from its letter
_NUMBER = re.compile(r"(?<![^\s\x02])[0-9]{1,4}(?!\S)")
_UNREADABLE = re.compile("[\x00\x01\x03-\x08\x0e-\x1a\ue000-\uf8ff\ufffd]")


def read_pdf(path: Path) -> Document:
    lines: list[Line] = []
    try:
        with _ONE_AT_A_TIME, PdfDocument(path) as pdf:
            page_count = len(pdf)
            if page_count > MAX_PAGES:
                raise InputError(f"{path} has more than {MAX_PAGES} pages; split it")
            margins = [x for layer in _layers(pdf, FIRST_PAGES) for x in layer.numbered_margins()]
            for number, layer in enumerate(_layers(pdf, page_count)):
                layer.drop_line_numbers(margins)
                lines += layer.lines(number)
    except PdfiumError as error:
        raise InputError(f"{path} cannot be opened as a PDF: {error}") from error
    if not lines:
        raise InputError(f"{path} has no text layer that can be read, as with a scan; run OCR on it first")
    if blank := set(range(page_count)) - {line.page for line in lines}:
        where = f"{len(blank)} page(s), such as page {min(blank) + 1}"
        log.warning(f"{path} has no readable text on {where}; a scan needs OCR")
    document = lay_out(lines, page_count, str(path.resolve()))
    return replace(document, furniture=(*document.furniture, "line numbers")) if margins else document


def _layers(pdf: PdfDocument, count: int) -> Iterator[_TextLayer]:
    for page in islice(pdf, count):
        with closing(page):
            yield _TextLayer(page.get_textpage())


class _Glyph(NamedTuple):
    """A character's distance along its line, the height of its baseline, and its size, in points."""

    x: float
    y: float
    size: float


class _TextLayer:
    """One page. `text` is as PDFium gives it, and `characters` are those that we keep in its place."""

    def __init__(self, layer: PdfTextPage) -> None:
        self.layer = layer
        codes = (raw.FPDFText_GetUnicode(layer.raw, i) for i in range(layer.count_chars()))
        self.text = "".join(chr(min(code, 0x10FFFF)) for code in codes)
        self.characters = list(self.text)

    def lines(self, page: int) -> Iterator[Line]:
        """A page whose fonts do not say which letters they print has no lines."""
        if len(_UNREADABLE.findall(self.text)) > len(self.text) / 4:
            return
        for start, end in self._spans():
            usual = self._usual_glyph(start, end)
            self._place_accents(start, end)
            self._write_raised(start, end, usual)
            self._mark_cells(start, end, usual)
            if words := plain(self._kept(start, end)).split():
                left, right = sorted([self._glyph(start).x, self._glyph(end - 1).x])
                right += usual.size / 2
                yield Line(" ".join(words), page, left, right, usual.y, usual.size, self._font(start, end))

    def numbered_margins(self) -> set[int]:
        """Where the page has line numbers. Unlike those of a list or a table, they are beside prose."""
        numbers = self._counting_in_margin()
        if len(numbers) < 4 or int(numbers[0][0]) > 1000:  # so early in a file, those are years
            return set()
        lines = [line for line in self._bare_lines() if line[0][0].islower() and line[0].count(" ") > 4]
        heights = [self._glyph(line.start()).y for line in lines]
        glyphs = [self._glyph(number.start()) for number in numbers]
        beside = [glyph for glyph in glyphs if any(abs(glyph.y - y) < 5 for y in heights)]
        return {round(glyph.x) for glyph in beside} if len(beside) > len(numbers) / 4 else set()

    def drop_line_numbers(self, margins: list[int]) -> None:
        for number in self._counting_in_margin() if margins else []:
            start, end = number.span()
            glyph = self._glyph(start)
            if any(abs(glyph.x - x) < 2 * glyph.size for x in margins):
                self.characters[start:end] = " " * (end - start)
        self.text = "".join(self.characters)

    def _counting_in_margin(self) -> list[re.Match[str]]:
        """The numbers to the left or right of the text, if they go up in ones, fives or tens."""
        lines = self._bare_lines()
        if not lines:
            return []
        lefts = sorted(self._glyph(line.start()).x for line in lines)
        rights = sorted((self._glyph(line.end() - 1).x for line in lines), reverse=True)
        stray = len(lines) // 10  # a running head may stick out
        numbers = []
        for number in _NUMBER.finditer(self.text):
            glyph = self._glyph(number.end() - 1)
            if not lefts[stray] - 0.8 * glyph.size < glyph.x < rights[stray] + glyph.size:
                numbers.append(number)
        steps = Counter(b - a for a, b in pairwise(sorted(int(number[0]) for number in numbers)))
        return numbers if max(steps[1], steps[5], steps[10]) >= (len(numbers) - 1) / 2 else []

    def _bare_lines(self) -> list[re.Match[str]]:
        """PDFium's lines, without the numbers at their ends."""
        return list(_PIECE.finditer(_NUMBER.sub(lambda number: " " * len(number[0]), self.text)))

    def _pieces(self) -> Iterator[tuple[int, int]]:
        """PDFium's lines. It runs one on into what is printed next, if that is far back on the same level."""
        for piece in _PIECE.finditer(self.text):
            start = piece.start()
            for space in _SPACE.finditer(self.text, *piece.span()):
                before = self._glyph(space.start() - 1)
                if self._glyph(space.end()).x < before.x - 10 * before.size:
                    yield start, space.start()
                    start = space.end()
            yield start, piece.end()

    def _spans(self) -> list[tuple[int, int]]:
        """PDFium's lines, but for those that it begins at a raised or lowered character."""
        spans: list[tuple[int, int]] = []
        for start, end in self._pieces():
            if spans and spans[-1][1] < start:
                last = spans[-1][1] - 1
                before = self._glyph(last)
                after = self._glyph(start)
                size = max(before.size, after.size)
                if abs(after.y - before.y) < 0.7 * size and -size < after.x - before.x < 3 * size:
                    self.characters[last + 1] = " " if self._gap(last, start) > 0.2 * size else ""
                    start = spans.pop()[0]
            spans.append((start, end))
        return spans

    def _usual_glyph(self, start: int, end: int) -> _Glyph:
        """Of three letters spread along a line, the middle one in size. Spaces often have no size."""
        letters = [i for i in range(start, end) if self.text[i].isalnum()] or [start]
        samples = [self._glyph(letters[len(letters) * sixths // 6]) for sixths in (1, 3, 5)]
        return sorted(samples, key=lambda glyph: glyph.size)[1]

    def _font(self, start: int, end: int) -> str:
        """The font of a line, or "" if it changes along the way."""
        letters = [i for i in range(start, end) if self.text[i].isalpha()] or [start]
        names = set()
        for i in letters[0], letters[len(letters) // 2], letters[-1]:
            name = create_string_buffer(200)
            raw.FPDFText_GetFontInfo(self.layer.raw, i, name, len(name), None)
            names.add(name.value.decode("latin-1").rpartition("+")[2])
        return names.pop() if len(names) == 1 else ""

    def _write_raised(self, start: int, end: int, usual: _Glyph) -> None:
        """Write each run of raised characters as the other readers do."""

        def is_raised(i: int) -> bool:
            glyph = self._glyph(i)
            return glyph.y > usual.y + 0.2 * usual.size and glyph.size <= 0.9 * usual.size

        printed = [i for i in range(start, end) if self.characters[i].strip()]
        runs = [list(run) for raised, run in groupby(printed, is_raised) if raised]
        for run in runs:
            first = run[0]
            stop = run[-1] + 1
            raised = self._kept(first, stop)
            after = self._kept(stop, min(end, stop + 6))
            is_mark = len(raised) < 6 and not after[:1].isalnum()
            while is_mark and first > start and not self.characters[first - 1].strip():
                first -= 1  # it belongs to the word before it, even across a gap
            before = self._kept(max(start, first - 30), first)
            self.characters[first:stop] = [superscript(before, raised, after), *[""] * (stop - first - 1)]

    def _kept(self, start: int, end: int) -> str:
        text = _CONTROL.sub("", "".join(self.characters[start:end]).translate(_CODES))
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins surrogate pairs
        return unicodedata.normalize("NFC", text)

    def _mark_cells(self, start: int, end: int, usual: _Glyph) -> None:
        """A bar keeps the names in two cells from being read as one."""
        for found in _BETWEEN_NAMES.finditer(self.text, start, end):
            space = found.end() - 1
            if self._gap(space - 1, space + 1) > 1.5 * usual.size:
                self.characters[space] = " | "

    def _place_accents(self, start: int, end: int) -> None:
        """Put each accent on the letter that it is printed over."""
        for accent in _ACCENT.finditer(self.text, start, end):
            at = accent.start()
            left, _, right, _ = self.layer.get_charbox(at)
            middle = (left + right) / 2
            for i in range(max(start, at - 60), min(end, at + 60)):
                left, _, right, _ = self.layer.get_charbox(i)
                if i != at and self.text[i].isalpha() and left < middle < right:
                    self.characters[i] = self.characters[i].replace("ı", "i") + accent[0].translate(_ACCENTS)
                    self.characters[at] = ""
                    break

    def _glyph(self, i: int) -> _Glyph:
        x = c_double()
        y = c_double()
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetCharOrigin(self.layer.raw, i, x, y)
        raw.FPDFText_GetMatrix(self.layer.raw, i, matrix)
        angle = math.atan2(matrix.b, matrix.a)  # text may be turned
        upright = complex(x.value, y.value) * cmath.rect(1, -angle)
        size = abs(raw.FPDFText_GetFontSize(self.layer.raw, i)) * math.hypot(matrix.c, matrix.d)
        return _Glyph(upright.real, upright.imag, size or 1)

    def _gap(self, i: int, j: int) -> float:
        """From the right of one character to the left of another."""
        return self.layer.get_charbox(j)[0] - self.layer.get_charbox(i)[2]
