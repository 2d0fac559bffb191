"""From printed lines to paragraphs, without running heads and page numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple

from .lines import ABBREVIATIONS, LEADING_WORDS
from .tidying import Joiner

_STOP = re.compile(r"(?:[.!?:。！？]|:--|:—|—(?=\S))[\"”’')\]」]*(?:\[\w{1,3}\])*$")
_ITEM = re.compile(r"[•◦▪‣] ?|(?:Figure|Fig\.|Table) \d+[.:] ")
_NUMBERED = re.compile(r"\(?\w{1,2}[.)] |\[\d+\] |[-–*] |[⁰¹²³⁴-⁹]")
_PAGE_ONE = re.compile(r"(?i)\W*(?:page )?1(?: ?(?:/|of) ?1)?\W*")


class Line(NamedTuple):
    """Lengths are in points, and `y`, the baseline, rises up the page."""

    text: str
    page: int
    left: float
    right: float
    y: float
    size: float

    def is_like(self, other: "Line", within: float = 0.06) -> bool:
        return abs(self.size - other.size) < within * self.size

    def is_over(self, other: "Line") -> bool:
        """Whether both are in one column, with this one higher."""
        apart = max(self.left, other.left) - min(self.right, other.right)
        return self.page == other.page and apart < self.size and self.y > other.y + self.size / 2

    def is_beside(self, other: "Line") -> bool:
        return self.is_like(other) and (self.is_over(other) or other.is_over(self))


def lay_out(pages: Sequence[Sequence[Line]]) -> tuple[str, tuple[int, ...]]:
    """The pages as one text, and the offset at which each begins. An empty one begins where the next does."""
    style = _Style([line for lines in pages for line in lines])
    running = _running_lines(pages, style)
    lines = [line for lines in pages for line in lines if line not in running] or [style.body]
    numbers = _paragraphs(lines, style)
    last_page = {number: line.page for number, line in zip(numbers, lines, strict=True)}
    # A paragraph that goes on overleaf comes last on its page, so that no footnote stands in a sentence.
    placed = sorted(zip(numbers, lines, strict=True), key=lambda p: (p[1].page, last_page[p[0]], p[0]))
    joiner, lengths, pieces = Joiner("\n".join(line.text for _, line in placed)), [0] * len(pages), []
    for (number, line), (next_number, following) in pairwise([*placed, *placed[-1:]]):
        runs_on = number == next_number and line is not following
        pieces.append(joiner.run_on(line.text, following.text) if runs_on else f"{line.text}\n\n")
        lengths[line.page] += len(pieces[-1])
    return "".join(pieces).rstrip(), tuple(accumulate(lengths[:-1], initial=0))


class _Style:
    """How a document is mostly set: its `body` line, and the spacing and width of full lines of each size."""

    def __init__(self, lines: Sequence[Line]) -> None:
        sizes = Counter[int]()
        pairs, wrapped = defaultdict(list), defaultdict(list)
        for line in lines:
            sizes[round(line.size)] += len(line.text)
        for a, b in pairwise(lines):
            if a.is_over(b) and a.is_like(b):
                pairs[round(a.size)].append(a.y - b.y)
                if b.text[0].islower() and not _STOP.search(a.text):
                    wrapped[round(a.size)].append((a.y - b.y, a.right - a.left))
        self.body = next(line for line in lines if round(line.size) == max(sizes, key=sizes.__getitem__))
        self._spacing = {size: median([gap for gap, _ in wrapped[size]] or pairs[size]) for size in pairs}
        self._width = {size: median(width for _, width in found) for size, found in wrapped.items() if found}
        self._widest = max(line.right - line.left for line in lines)

    def spacing(self, line: Line) -> float:
        return self._spacing.get(round(line.size), 1.3 * line.size)

    def width(self, line: Line) -> float:
        usual = self._width.get(round(self.body.size), max(self._widest, 25 * self.body.size))
        return self._width.get(round(line.size), usual)


def _running_lines(pages: Sequence[Sequence[Line]], style: _Style) -> set[Line]:
    """The top and bottom lines that recur from page to page, and those that are printed in their place."""
    edges = []
    for lines in (lines for lines in pages if len(lines) > 1):
        for ordered in (sorted(lines, key=lambda line: side * line.y)[:5] for side in (1, -1)):
            apart = [abs(a.y - b.y) > 1.5 * style.spacing(style.body) for a, b in pairwise(ordered)]
            short = ordered[0].right - ordered[0].left < 0.6 * style.width(style.body)
            edges += ordered[: apart.index(True) + 1 if any(apart) else short]
    shapes = {line: (round(line.y), round(line.size), re.sub(r"\d+", "0", line.text)) for line in edges}
    counts = Counter(shapes.values())
    found = {
        line
        for line, shape in shapes.items()
        if counts[shape] >= (2 if len(pages) < 5 else 3) and line.size < 1.15 * style.body.size
        if line.size < 0.95 * style.body.size or not line.text.endswith(".")
    }
    places = Counter(shapes[line][:2] for line in found)
    # A bare number may be anywhere, if it counts the pages.
    starts = {line: int(line.text) - line.page for line in edges if re.fullmatch("[0-9]{1,4}", line.text)}
    agreed = Counter(starts.values())
    numbered = {line for line, start in starts.items() if agreed[start] > 1}
    numbered |= {line for line in edges if len(pages) == 1 and _PAGE_ONE.fullmatch(line.text)}
    return found | numbered | {line for line in edges if places[shapes[line][:2]] > len(pages) / 2}


def _paragraphs(lines: Sequence[Line], style: _Style) -> list[int]:
    """For each line, the index of the first line of its paragraph."""
    firsts, body = [0], 0  # the last line of body text
    for i, (previous, line) in enumerate(pairwise(lines), 1):
        # OCR gives each line a size of its own.
        close = previous.is_over(line) and previous.y - line.y < 1.15 * style.spacing(style.body)
        alike = line.is_like(previous, 0.3 if close and not _STOP.search(previous.text[-20:]) else 0.06)
        # Body text goes on after a footnote or a figure, in another column or in lower case.
        resumes = line.is_like(lines[body]) and (line.text[0].islower() or not lines[body].is_over(line))
        if alike and _goes_on(lines, i - 1, i, style):
            firsts.append(firsts[-1])
        elif resumes and all(lines[n].size < line.size for n in range(body + 1, i)):
            firsts.append(firsts[body] if _goes_on(lines, body, i, style) else i)
        else:
            firsts.append(i)
        if line.is_like(style.body) or firsts[i] == firsts[body]:
            body = i
    return firsts


def _goes_on(lines: Sequence[Line], i: int, j: int, style: _Style) -> bool:
    """Whether line `j` continues the paragraph of line `i`."""
    a, b = lines[i], lines[j]
    last, opening = a.text.rpartition(" ")[2], b.text.partition(" ")[0]
    ended = _STOP.search(a.text[-20:]) and last.rstrip(".").lower() not in ABBREVIATIONS
    word = (b.right - b.left) * (len(opening) + 1) / len(b.text) if opening < "\u0e00" else b.size
    short = a.right - a.left + word < 0.7 * style.width(a)
    gap = (a.y - b.y) / style.spacing(a) if a.is_over(b) else 1
    heading = a.text.isupper() and len(a.text) > 12 and b.text[0].isupper() and not b.text.isupper()
    if heading or _ITEM.match(b.text):
        return False
    if not ended and (last[-1] in ",-" or last in LEADING_WORDS or b.text[0].islower()):
        return not (short and gap > 1.2)
    if short or gap > 1.2 or not ended:
        return not (short or gap > 1.2)
    if b.text[0].islower():
        return True
    beside = [line for line in lines[max(0, j - 2) : j + 3] if line.is_beside(b)]
    indented = beside and b.left > min(line.left for line in beside) + 0.7 * b.size
    ends = sorted(line.right for line in lines[max(0, i - 5) : i + 6] if line.is_beside(a))
    justified = len(ends) > 3 and ends[-2] - ends[len(ends) // 3] < 0.5 * a.size
    room = ends and a.right + (a.size if justified else word + 0.05 * style.width(a)) < ends[-2:][0]
    return not (indented or room or _NUMBERED.match(b.text))
