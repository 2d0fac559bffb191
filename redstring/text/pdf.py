"""The lines of a PDF's text layer, and where each is printed."""

import cmath
import math
import re
import threading
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double
from pathlib import Path
from typing import NamedTuple

from pypdfium2 import PdfDocument, PdfiumError, PdfTextPage, raw

from ..errors import InputError, log
from .layout import Line, lay_out
from .tidying import RAISED, plain

MAX_PAGES = 5000
_ONE_AT_A_TIME = threading.Lock()  # PDFium is not thread-safe, even on different files
# TeX's default fonts print an accent as a character of its own, and its bitmap fonts give ligatures as codes.
_ACCENTS = str.maketrans(
    "`´ˆ˜¯˘˙¨˚˝ˇ¸", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
)
_ACCENT = re.compile("[`´ˆ˜¯˘˙¨˚˝ˇ¸]")
_CODES = str.maketrans("\x02\t\x10\x11\x15\x16\x1b\x1c\x1d\x1e\x1f", "- “”–—ﬀﬁﬂﬃﬄ")
_CONTROL = re.compile(r"[\x00-\x1f\x80-\x9f]")
_BEFORE_A_MARK = re.compile(r" {1,3}(?=[⁰¹²³⁴-⁹]+(?!\w))")
_DIGIT = re.compile("[0-9]")
_BETWEEN_NAMES = re.compile(r"[A-ZÀ-Þ]\S{0,30} (?=[A-ZÀ-Þ])")
_PIECE = re.compile(r"[^\s\x02](?:[^\r\n\x02]*[^\s\x02])?\x02?")  # PDFium marks a line's last hyphen with 2
_UNREADABLE = re.compile("[\x00\x01\x03-\x08\x0e-\x1a\ue000-\uf8ff\ufffd]")


def read_pdf(path: Path) -> tuple[str, tuple[int, ...]]:
    """The text, and the offset at which each page begins."""
    lines: list[Line] = []
    try:
        with _ONE_AT_A_TIME, PdfDocument(path) as pdf:
            page_count = len(pdf)
            if page_count > MAX_PAGES:
                raise InputError(f"{path} has more than {MAX_PAGES} pages; split it")
            for number, page in enumerate(pdf):
                with closing(page):
                    lines += _TextLayer(page.get_textpage()).lines(number)
    except PdfiumError as error:
        raise InputError(f"{path} cannot be opened as a PDF: {error}") from error
    if not lines:
        raise InputError(f"{path} has no text layer that can be read, as with a scan; run OCR on it first")
    if blank := set(range(page_count)) - {line.page for line in lines}:
        where = f"{len(blank)} page(s), such as page {min(blank) + 1}"
        log.warning(f"{path} has no readable text on {where}; a scan needs OCR")
    return lay_out(lines, page_count)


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
            self._raise_numbers(start, end, usual)
            self._mark_cells(start, end, usual)
            self._place_accents(start, end)
            text = _CONTROL.sub("", "".join(self.characters[start:end]).translate(_CODES))
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins surrogate pairs
            if words := plain(_BEFORE_A_MARK.sub("", text)).split():
                left, right = sorted([self._glyph(start).x, self._glyph(end - 1).x])
                yield Line(" ".join(words), page, left, right + usual.size / 2, usual.y, usual.size)

    def _spans(self) -> list[tuple[int, int]]:
        """PDFium's lines, but for those that it begins at a raised or lowered character."""
        spans: list[tuple[int, int]] = []
        for piece in _PIECE.finditer(self.text):
            start, end = piece.span()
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

    def _raise_numbers(self, start: int, end: int, usual: _Glyph) -> None:
        for digit in _DIGIT.finditer(self.text, start, end):
            glyph = self._glyph(digit.start())
            if glyph.y > usual.y + 0.2 * usual.size and glyph.size <= 0.9 * usual.size:
                self.characters[digit.start()] = digit[0].translate(RAISED)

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
