"""From printed lines to paragraphs, without running heads and page numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple

from .small_words import ABBREVIATIONS, FUNCTION_WORDS
from .tidying import LineJoiner

_STOP = re.compile(r"(?:[.!?:。！？]|:--|:—)[\"”’')\]」]*(?:\[\w{1,3}\])*$")
_BULLET_OR_CAPTION = re.compile(r"[•◦▪‣]|(?:Figure|Fig\.|Table) \d+[.:] ")
_NUMBERED = re.compile(r"\(?\w{1,2}[.)] |\[\d+\] |[-–*] |[⁰¹²³⁴-⁹]")
_PAGE_NUMBER = re.compile(r"(?i)\W*(?:page )?([0-9]{1,4})(?: ?(?:/|of) ?\d+)?\W*")


class Line(NamedTuple):
    """Lengths are in points, and `y`, the baseline, rises up the page."""

    text: str
    page: int
    left: float
    right: float
    y: float
    size: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def place(self) -> tuple[int, int]:
        return round(self.y), round(self.size)

    @property
    def ends_sentence(self) -> bool:
        last = self.text.rpartition(" ")[2]
        return bool(_STOP.search(last[-20:])) and last.rstrip(".").lower() not in ABBREVIATIONS

    def is_like(self, other: Line, within: float = 0.06) -> bool:
        return abs(self.size - other.size) < within * self.size

    def is_over(self, other: Line) -> bool:
        """Whether both are in one column, with this one higher."""
        apart = max(self.left, other.left) - min(self.right, other.right)
        return self.page == other.page and apart < self.size and self.y > other.y + self.size / 2


def lay_out(lines: Sequence[Line], page_count: int) -> tuple[str, tuple[int, ...]]:
    """The lines as one text, and the offset at which each page begins. An empty one begins with the next."""
    style = _Typesetting(lines)
    running = _running_lines(lines, page_count, style)
    paragraphs = _paragraphs([line for line in lines if line not in running] or lines, style)
    joiner = LineJoiner("\n".join(line.text for paragraph in paragraphs for line in paragraph))
    pages = [""] * page_count
    # A paragraph that goes on overleaf comes last on its page, so that no footnote stands in a sentence.
    for paragraph in sorted(paragraphs, key=lambda paragraph: (paragraph[0].page, paragraph[-1].page)):
        for line, following in pairwise(paragraph):
            pages[line.page] += joiner.run_on(line.text, following.text)
        pages[paragraph[-1].page] += f"{paragraph[-1].text}\n\n"
    return "".join(pages).rstrip(), tuple(accumulate(map(len, pages[:-1]), initial=0))


class _Typesetting:
    """How a document is mostly set: its `body` line, and the spacing and width of full lines of each size."""

    def __init__(self, lines: Sequence[Line]) -> None:
        letters = Counter[int]()
        for line in lines:
            letters[round(line.size)] += len(line.text)
        self.body = max(lines, key=lambda line: letters[round(line.size)])
        gaps = defaultdict(list)
        widths = defaultdict(list)
        for line, below in pairwise(lines):
            runs_on = not line.ends_sentence and not below.text[0].isupper() and below.text[0].isalpha()
            if runs_on and line.is_over(below) and line.is_like(below):
                gaps[round(line.size)].append(line.y - below.y)
                widths[round(line.size)].append(line.width)
        self._gaps = {size: median(gaps[size]) for size in gaps}
        self._widths = {size: median(widths[size]) for size in widths}
        widest = max(25 * self.body.size, *(line.width for line in lines))
        self._body_width = self._widths.get(round(self.body.size), widest)

    def spacing(self, line: Line) -> float:
        return self._gaps.get(round(line.size), 1.3 * line.size)

    def full_width(self, line: Line) -> float:
        return self._widths.get(round(line.size), self._body_width)


def _running_lines(lines: Sequence[Line], page_count: int, style: _Typesetting) -> set[Line]:
    """The top and bottom lines that recur from page to page, and those that are printed in their place."""
    pages = defaultdict(list)
    for line in sorted(lines, key=lambda line: line.y):
        pages[line.page].append(line)
    edges = {line for page in pages.values() for side in (page, page[::-1]) for line in _edge(side, style)}
    shapes = {line: (line.place, re.sub(r"\d+", "0", line.text)) for line in edges}
    counts = Counter(shapes.values())
    found = set()
    for line in edges:
        is_title = line.size > 1.15 * style.body.size
        is_prose = line.size > 0.95 * style.body.size and line.text.endswith(".")
        if counts[shapes[line]] >= (2 if page_count < 5 else 3) and not is_title and not is_prose:
            found.add(line)
    places = Counter(line.place for line in found)
    found |= {line for line in edges if places[line.place] > page_count / 2}
    # A bare number may be anywhere, if it counts the pages.
    offsets = {line: int(n[1]) - line.page for line in edges if (n := _PAGE_NUMBER.fullmatch(line.text))}
    agreed = Counter([1, *offsets.values()])
    return found | {line for line, offset in offsets.items() if agreed[offset] > 1}


def _edge(inwards: Sequence[Line], style: _Typesetting) -> Sequence[Line]:
    """Of a page's lines from one edge inwards, the few that stand apart, or else the first if it is short."""
    for count, (line, inner) in enumerate(pairwise(inwards[:5]), 1):
        if abs(line.y - inner.y) > 1.5 * style.spacing(style.body):
            return inwards[:count]
    is_short = len(inwards) > 1 and inwards[0].width < 0.6 * style.full_width(style.body)
    return inwards[:1] if is_short else []


def _paragraphs(lines: Sequence[Line], style: _Typesetting) -> list[list[Line]]:
    current = [lines[0]]
    body = current  # the latest paragraph in the body's type
    paragraphs = [current]
    for n, line in enumerate(lines[1:], 1):
        previous = current[-1]
        nearby = lines[max(0, n - 6) : n + 5]
        # OCR gives each line a size of its own.
        is_close = previous.is_over(line) and previous.y - line.y < 1.15 * style.spacing(style.body)
        is_alike = line.is_like(previous, 0.3 if is_close and not previous.ends_sentence else 0.06)
        # Body text goes on after a footnote or a figure, in another column or in lower case.
        last = body[-1]
        is_interrupted = previous.size < line.size and line.is_like(last) and line.page <= last.page + 1
        may_resume = is_interrupted and (line.text[0].islower() or not last.is_over(line))
        if not (is_alike and _goes_on(previous, line, nearby, style)):
            if may_resume and _goes_on(last, line, nearby, style):
                current = body
            else:
                current = []
                paragraphs.append(current)
        current.append(line)
        if line.is_like(style.body) or line.size > style.body.size:
            body = current
    return paragraphs


def _goes_on(line: Line, following: Line, nearby: Sequence[Line], style: _Typesetting) -> bool:
    """Whether the following line continues this one's paragraph."""
    text = following.text
    is_heading = line.text.isupper() and len(line.text) > 12 and text[0].isupper() and not text.isupper()
    if is_heading or _BULLET_OR_CAPTION.match(text):
        return False
    first_word = text.partition(" ")[0]
    is_spaced = first_word < "\u0e00"  # from Thai on, scripts break a line anywhere
    word_width = following.width * (len(first_word) + 1) / len(text) if is_spaced else following.size
    is_short = line.width + word_width < 0.7 * style.full_width(line)
    is_apart = line.is_over(following) and line.y - following.y > 1.2 * style.spacing(line)
    last_word = line.text.rpartition(" ")[2]
    if not line.ends_sentence and (last_word[-1] in ",-" or last_word in FUNCTION_WORDS or text[0].islower()):
        return not (is_short and is_apart)
    if is_short or is_apart:
        return False
    if not line.ends_sentence or text[0].islower():
        return True
    # A sentence ends a fairly full line, so only an indent or the room that is left can tell.
    lefts = [other.left for other in _column(following, nearby)]
    is_indented = following.left > min(lefts, default=following.left) + 0.7 * following.size
    rights = sorted(other.right for other in _column(line, nearby)) or [0]
    margin = rights[-2:][0]  # one line may stick out
    is_justified = len(rights) > 3 and margin - rights[len(rights) // 3] < 0.5 * line.size
    needed = line.size if is_justified else word_width + 0.05 * style.full_width(line)
    return not (is_indented or line.right + needed < margin or _NUMBERED.match(text))


def _column(line: Line, nearby: Sequence[Line]) -> list[Line]:
    return [other for other in nearby if other.is_like(line) and (other.is_over(line) or line.is_over(other))]
