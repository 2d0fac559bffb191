"""From printed lines to paragraphs and headings, without running heads and page numbers."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple

from ..records import Document
from .apparatus import with_apparatus
from .headings import NUMBERING, could_be_title, is_main_title, numbering_depth
from .sections import REFERENCES, Heading, kind_of_title
from .small_words import ABBREVIATIONS, FUNCTION_WORDS
from .tidying import LineJoiner

_STOP = re.compile(r"(?:[.!?:。！？]|:--|:—)[\"”’')\]」]*(?:\[\w{1,3}\])*$")
_BULLET_OR_CAPTION = re.compile(r"[•◦▪‣]|(?:Figure|Fig\.|Table) \d+[.:] ")
_NUMBERED = re.compile(r"\(?\w{1,2}[.)] |\[\d+\] |[-–*] |[⁰¹²³⁴-⁹]")
_PAGE_NUMBER = re.compile(r"(?i)\W*(?:page )?([0-9]{1,4})(?: ?(?:/|of) ?\d+)?\W*")
_OUTER_NUMBER = re.compile(r"^[0-9]{1,4}(?= )|(?<= )[0-9]{1,4}$")


class Line(NamedTuple):
    """Lengths are in points, and `y`, the baseline, rises up the page."""

    text: str
    page: int
    left: float
    right: float
    y: float
    size: float
    font: str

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


class _Title(NamedTuple):
    """A heading's `depth` is what its number or its words show, or else 0."""

    start: int
    text: str
    depth: int
    size: int
    font: str

    @property
    def look(self) -> tuple[int, str, bool]:
        return self.size, self.font, self.text.isupper()


def lay_out(lines: Sequence[Line], page_count: int, path: str) -> Document:
    """The lines as one text. An empty page begins where the next one does."""
    style = _Typesetting(lines)
    running = _running_lines(lines, page_count, style)
    paragraphs = _paragraphs([line for line in lines if line not in running] or lines, style)
    joiner = LineJoiner("\n".join(line.text for paragraph in paragraphs for line in paragraph))
    pages = [""] * page_count
    places = {}  # by its first line, where each paragraph begins within its page's text
    # A paragraph that goes on overleaf comes last on its page, so that no footnote stands in a sentence.
    for paragraph in sorted(paragraphs, key=lambda paragraph: (paragraph[0].page, paragraph[-1].page)):
        places[paragraph[0]] = len(pages[paragraph[0].page])
        for line, following in pairwise(paragraph):
            pages[line.page] += joiner.run_on(line.text, following.text)
        pages[paragraph[-1].page] += f"{paragraph[-1].text}\n\n"
    text = "".join(pages).rstrip()
    offsets = tuple(accumulate(map(len, pages[:-1]), initial=0))
    starts = [offsets[first.page] + places[first] for first, *_ in paragraphs]
    titles = sorted(_titles(paragraphs, starts, text, style))
    sections = with_apparatus(text, list(_headings(titles)))
    furniture = {"page numbers" if _PAGE_NUMBER.fullmatch(line.text) else "running heads" for line in running}
    return Document(text, path=path, pages=offsets, sections=sections, furniture=tuple(sorted(furniture)))


class _Typesetting:
    """How a document is mostly set: its `body` line, and the spacing and width of full lines of each size."""

    def __init__(self, lines: Sequence[Line]) -> None:
        letters = Counter[int]()
        lists = [n for n, line in enumerate(lines) if kind_of_title(line.text) == REFERENCES]
        for line in (
            lines[: max(lists[-1], len(lines) // 4, 1)] if lists else lines
        ):  # references may outweigh it
            letters[round(line.size)] += len(line.text)
        self.body = max(lines, key=lambda line: letters[round(line.size)])
        fonts = Counter[str]()
        for line in lines:
            if line.font and line.is_like(self.body):
                fonts[line.font] += len(line.text)
        self.body_fonts = {font for font in fonts if fonts[font] > fonts.total() / 4}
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

    def stands_out(self, line: Line) -> bool:
        has_own_font = bool(line.font) and line.font not in self.body_fonts
        return line.size > 1.12 * self.body.size or (has_own_font and line.size > 0.92 * self.body.size)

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
    # A watermark or a stamp down the side may be anywhere.
    stamps = Counter((line.text, line.place) for line in lines if not line.is_like(style.body, 0.15))
    found = {line for line in lines if stamps[line.text, line.place] > max(2, page_count / 2)}
    for line in edges:
        is_title = line.size > 1.15 * style.body.size and stamps[line.text, line.place] < 3
        is_prose = line.size > 0.95 * style.body.size and line.text.endswith(".")
        if counts[shapes[line]] >= (2 if page_count < 5 else 3) and not is_title and not is_prose:
            found.add(line)
    # A head that counts the pages is known sooner, and so is its twin on the facing pages.
    counting = defaultdict(list)
    for line in edges:
        for number in _OUTER_NUMBER.findall(line.text) if line.size < 1.05 * style.body.size else []:
            counting[line.place, int(number) - line.page].append(line)
    for heads in counting.values():
        if len(heads) > page_count / 3 and len({shapes[line] for line in heads}) < len(heads):
            found.update(heads)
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
    if is_heading or _BULLET_OR_CAPTION.match(text) or _is_edge_of_heading(line, following, style):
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


def _is_edge_of_heading(line: Line, following: Line, style: _Typesetting) -> bool:
    """Whether the font changes between two lines, of which one could be a title."""
    if line.font == following.font or following.text[0].islower():
        return False
    if line.ends_sentence:
        is_short = following.width < 0.8 * style.full_width(following)
        return style.stands_out(following) and (is_short or bool(NUMBERING.match(following.text)))
    is_title = style.stands_out(line) and not line.text[0].islower() and could_be_title(line.text)
    return is_title and following.font in style.body_fonts


def _titles(
    paragraphs: Sequence[list[Line]], starts: Sequence[int], text: str, style: _Typesetting
) -> Iterator[_Title]:
    """Short paragraphs that stand out above body text."""
    for n, start in enumerate(starts):
        line = paragraphs[n][0]
        title = " ".join(text[start : start + 200].partition("\n")[0].replace(" | ", " ").split())
        depth = numbering_depth(title) or int(is_main_title(title))
        if len(title) > (160 if depth or line.size > style.body.size else 70) or title[0].islower():
            continue
        is_known = depth > 1 or is_main_title(title) or (depth and title.isupper())
        stands_out = style.stands_out(line) or (is_known and line.size > 0.75 * style.body.size)
        is_above_prose = any(_is_prose(below, style) for below in paragraphs[n + 1 : n + (4 if depth else 2)])
        if stands_out and is_above_prose and could_be_title(title.rstrip(".") if depth else title):
            size = max(line.size, style.body.size) if title.isupper() else line.size  # small capitals
            yield _Title(start, title, depth, round(size), line.font)


def _headings(titles: Sequence[_Title]) -> Iterator[Heading]:
    """A title without a depth has that of others in its type. Failing that, the smaller is the deeper."""
    known = [title for title in titles if title.depth]
    depths = {title.look: title.depth for title in sorted(known, key=lambda title: -title.depth)}
    deepest = max(depths.values(), default=0)
    largest = max((title.size for title in known), default=math.inf)
    sizes = sorted({title.size for title in titles}, reverse=True)
    for title in titles:
        by_size = 1 if title.size > largest else deepest + 1 + sizes.index(title.size)
        yield Heading(title.start, title.text, title.depth or depths.get(title.look, by_size))


def _is_prose(paragraph: Sequence[Line], style: _Typesetting) -> bool:
    first = paragraph[0]
    is_long = len(paragraph) > 1 and first.width > 0.6 * style.full_width(first)
    return first.is_like(style.body, 0.2) and (is_long or (first.ends_sentence and first.is_like(style.body)))


def _column(line: Line, nearby: Sequence[Line]) -> list[Line]:
    return [other for other in nearby if other.is_like(line) and (other.is_over(line) or line.is_over(other))]
