"""The lines of a PDF's text layer, and where each is printed."""

import ctypes
import math
import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pypdfium2
from pypdfium2 import raw

from ..errors import InputError, log
from .layout import Line, lay_out
from .tidying import RAISED, plain

MAX_PAGES = 5000
_ONE_AT_A_TIME = threading.Lock()  # PDFium is not thread-safe, even on different files
# TeX's default fonts print an accent as a character of its own, and its bitmap fonts give ligatures as codes.
_ACCENTS = {accent: unicodedata.normalize("NFKD", accent)[1] for accent in "´˜¯˘˙¨˚˝¸"}
_ACCENTS |= {"`": "\u0300", "ˆ": "\u0302", "ˇ": "\u030c"}
_CODES = dict.fromkeys((*range(32), *range(0x80, 0xA0)), "") | {2: "-", 9: " "}
_CODES |= dict(enumerate("“”", 0x10)) | dict(enumerate("–—", 0x15))
_CODES |= dict(enumerate(("ff", "fi", "fl", "ffi", "ffl"), 0x1B))
_ACCENT, _NUMBER = re.compile(f"[{''.join(_ACCENTS)}]"), re.compile(r"[0-9]+")
_BEFORE_A_MARK = re.compile(r" {1,3}(?=[⁰¹²³⁴-⁹]+(?!\w))")
_BETWEEN_NAMES = re.compile(r"[A-ZÀ-Þ]\S{0,30} (?=[A-ZÀ-Þ])")
_PIECE = re.compile(r"[^\s\x02](?:[^\r\n\x02]*[^\s\x02])?\x02?")  # PDFium marks a line's last hyphen with 2
_UNREADABLE = re.compile("[\x00\x01\x03-\x08\x0e-\x1a\ue000-\uf8ff\ufffd]")


def read_pdf(path: Path) -> tuple[str, tuple[int, ...]]:
    """The text, and the offset at which each page begins."""
    try:
        with _ONE_AT_A_TIME, pypdfium2.PdfDocument(path) as pdf:
            if len(pdf) > MAX_PAGES:
                raise InputError(f"{path} has more than {MAX_PAGES} pages; split it")
            pages = []
            for number in range(len(pdf)):
                with closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
                    pages.append(list(_Page(layer.raw, number).lines()))
    except pypdfium2.PdfiumError as error:
        raise InputError(f"{path} cannot be opened as a PDF: {error}") from error
    if len(blank := [n for n, lines in enumerate(pages, 1) if not lines]) == len(pages):
        raise InputError(f"{path} has no text layer that can be read, as with a scan; run OCR on it first")
    if blank:
        said = f"has no readable text on {len(blank)} page(s), such as page {blank[0]}; a scan needs OCR"
        log.warning(f"{path} {said}")
    return lay_out(pages)


class _Page:
    def __init__(self, layer: Any, number: int) -> None:
        self.layer, self.number = layer, number
        codes = (raw.FPDFText_GetUnicode(layer, i) for i in range(raw.FPDFText_CountChars(layer)))
        self.characters = [chr(min(code, 0x10FFFF)) for code in codes]
        self.text = "".join(self.characters)

    def lines(self) -> Iterator[Line]:
        """A page whose fonts do not say which letters they print has no lines."""
        if len(_UNREADABLE.findall(self.text)) > len(self.text) / 4:
            return
        for start, end in self._spans():
            _, y, size = sorted(map(self._place, self._samples(start, end)), key=lambda place: place[2])[1]
            self._mend(start, end, y, size)
            text = "".join(self.characters[start:end]).translate(_CODES)
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            if text := " ".join(plain(_BEFORE_A_MARK.sub("", text)).split()):
                left, right = sorted(self._place(i)[0] for i in (start, end - 1))
                yield Line(text, self.number, left, right + size / 2, y, size)

    def _spans(self) -> list[tuple[int, int]]:
        """PDFium's lines, but for those that it begins at a raised or lowered character."""
        spans: list[tuple[int, int]] = []
        for start, end in (piece.span() for piece in _PIECE.finditer(self.text)):
            if spans and spans[-1][1] < start:
                last = spans[-1][1] - 1
                (x, y, size), (next_x, next_y, next_size) = self._place(last), self._place(start)
                if abs(next_y - y) < 0.7 * (em := max(size, next_size)) and -em < next_x - x < 3 * em:
                    self.characters[last + 1] = " " * (self._gap(last, start) > 0.2 * em)
                    start = spans.pop()[0]
            spans.append((start, end))
        return spans

    def _samples(self, start: int, end: int) -> Iterator[int]:
        """Three of a line's characters. Spaces are often not printed, and so have no size."""
        for share in (1, 3, 5):
            i = start + (end - start) * share // 6
            while i > start and not self.text[i].isalnum():
                i -= 1
            yield i

    def _place(self, i: int) -> tuple[float, float, float]:
        """A character's distance along its line, the height of its baseline, and its size, in points."""
        x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
        raw.FPDFText_GetCharOrigin(self.layer, i, x, y)
        raw.FPDFText_GetMatrix(self.layer, i, matrix)
        point = (
            complex(x.value, y.value) * complex(matrix.a, -matrix.b) / (math.hypot(matrix.a, matrix.b) or 1)
        )
        size = abs(raw.FPDFText_GetFontSize(self.layer, i)) * math.hypot(matrix.c, matrix.d)
        return point.real, point.imag, size or 1

    def _mend(self, start: int, end: int, baseline: float, size: float) -> None:
        """Mark raised numbers and the gaps between cells, and put each accent on the letter below it."""
        for found in _NUMBER.finditer(self.text, start, end):
            for i in reversed(range(*found.span())):
                _, y, own = self._place(i)
                if y < baseline + 0.2 * size or own > 0.9 * size:
                    break
                self.characters[i] = self.text[i].translate(RAISED)
        for found in _BETWEEN_NAMES.finditer(self.text, start, end):
            if self._gap(found.end() - 2, found.end()) > 1.5 * size:
                self.characters[found.end() - 1] = " | "
        for found in _ACCENT.finditer(self.text, start, end):
            at, middle = found.start(), sum(self._extent(found.start())) / 2
            for i in sorted(range(max(start, at - 60), min(end, at + 60)), key=lambda i: abs(i - at - 0.1)):
                if self.text[i].isalpha() and i != at and (box := self._extent(i))[0] < middle < box[1]:
                    self.characters[i] = self.characters[i].replace("ı", "i") + _ACCENTS[found[0]]
                    self.characters[at] = ""
                    break

    def _gap(self, i: int, j: int) -> float:
        return self._extent(j)[0] - self._extent(i)[1]

    def _extent(self, i: int) -> tuple[float, float]:
        left, right, other = ctypes.c_double(), ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharBox(self.layer, i, left, right, other, other)
        return left.value, right.value
