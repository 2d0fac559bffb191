"""The paragraphs of an HTML element, as a reader sees them."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from .notation import formula, superscript
from .table_rows import TableCell, row_lines
from .tidying import plain, visible

HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCK_TAGS = """address article aside blockquote br caption center dd details div dl dt figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hr li main ol p pre section summary table td th tr ul"""
BLOCKS = frozenset(_BLOCK_TAGS.split())
CUT = "\u2063"  # an invisible character, which stands where words were taken out of a sentence
_SPACE_AT_CUT = re.compile(rf" ?{CUT}(?=[\s{CUT}.,;:!?)])|{CUT}")
_RAISED_DIGITS = re.compile(r"((?<=[\w.,;:])(?<![⁰¹²³⁴-⁹])[⁰¹²³⁴-⁹]++(?:[,–-][⁰¹²³⁴-⁹]+)*+(?![⁺⁻+]))")
_CONTEXT = 20  # characters that show what a superscript is attached to


class Paragraph(NamedTuple):
    text: str
    level: int = 0  # of a heading
    kind: str = ""  # of section, where the markup says
    is_bold: bool = False
    is_row: bool = False


class _Run(NamedTuple):
    text: str
    is_raised: bool = False
    is_bold: bool = False


class _Style(NamedTuple):
    level: int = 0
    kind: str = ""
    is_bold: bool = False


@dataclass
class ParagraphReader:
    kinds: Mapping[int, str]  # by an element's `mem_id`
    keep_lines: bool = False

    def read(self, root: LexborNode) -> Iterator[Paragraph]:
        runs: list[_Run] = []
        # A list in place of recursion, as unclosed tags can nest a page thousands deep. None ends a block.
        waiting: list[tuple[LexborNode | None, _Style]] = [(None, _Style()), (root, _Style())]
        while waiting:
            node, style = waiting.pop()
            if node and node.tag == "br" and style.level:  # a heading on two lines
                runs.append(_Run(" "))
                continue
            if node is None or node.tag in BLOCKS or node.mem_id in self.kinds:
                if text := self._joined(runs):
                    is_bold = all(run.is_bold for run in runs if run.text.strip(f"{CUT} \n"))
                    yield Paragraph(text, style.level, style.kind, is_bold)
                runs = []
                if node is None:
                    continue
                style = style._replace(
                    level=HEADINGS.get(node.tag or "", style.level),
                    kind=style.kind or self.kinds.get(node.mem_id, ""),
                )
                waiting.append((None, style))
            if node.is_text_node:
                runs += _runs(node.text(), style.is_bold)
            elif node.tag == "sup" and not node.css_first("p, div, li"):
                begun = runs.pop().text if runs and runs[-1].is_raised else ""
                runs.append(_Run(begun + node.text(), is_raised=True, is_bold=style.is_bold))
            elif node.tag == "math":
                runs.append(_Run(_mathml(node)))
            elif node.tag == "table" and _holds_data(node):
                yield from (Paragraph(line, kind=style.kind, is_row=True) for line in self._table(node))
            else:
                if node.tag in ("b", "strong"):
                    style = style._replace(is_bold=True)
                waiting += [(child, style) for child in reversed(list(node.iter(include_text=True)))]

    def _joined(self, runs: list[_Run]) -> str:
        pieces: list[str] = []
        for index, run in enumerate(runs):
            text = run.text
            if run.is_raised and (raised := visible(text).replace(CUT, "").strip()):
                before = "".join(piece[-_CONTEXT:] for piece in pieces[-3:])
                after = runs[index + 1].text if index + 1 < len(runs) else ""
                text = superscript(before, raised, after) + text[len(text.rstrip()) :]
            pieces.append(text)
        text = "".join(pieces).replace("\u2029", "\n")
        if not self.keep_lines:  # a line end after a hyphen stays, so that `tidy` can mend the word
            text = re.sub(r"(?<!-)\s+", " ", text)
        return _SPACE_AT_CUT.sub("", plain(text)).strip(" |\t\n").strip()

    def _table(self, table: LexborNode) -> Iterator[str]:
        for caption in table.css("caption"):
            yield from (paragraph.text for paragraph in self.read(caption))
        rows = [[self._cell(cell) for cell in row.css("td, th")] for row in table.css("tr")]
        yield from (line.strip() for line in row_lines(rows))

    def _cell(self, cell: LexborNode) -> TableCell:
        paragraphs = list(self.read(cell))
        is_header = cell.tag == "th" or bool(
            cell.parent and cell.parent.parent and cell.parent.parent.tag == "thead"
        )
        is_bold = bool(paragraphs) and all(paragraph.is_bold for paragraph in paragraphs)
        texts = [" ".join(paragraph.text.split()) for paragraph in paragraphs]
        if not (is_header or is_bold):  # keeps the items of a list apart
            texts[:-1] = [f"{text};" if text[-1].isalnum() else text for text in texts[:-1]]
        return TableCell(" ".join(texts), is_header, is_bold, _span(cell, "colspan"), _span(cell, "rowspan"))


def _runs(text: str, is_bold: bool) -> list[_Run]:
    """Digits that were typed as raised characters are superscripts too."""
    runs = []
    for index, part in enumerate(_RAISED_DIGITS.split(text)):
        is_raised = index % 2 == 1
        if part:
            runs.append(_Run(unicodedata.normalize("NFKC", part) if is_raised else part, is_raised, is_bold))
    return runs


def _span(cell: LexborNode, attribute: str) -> int:
    value = cell.attrs.get(attribute) or ""
    return int(value) if value.isdecimal() and len(value) < 6 else 1


def _holds_data(table: LexborNode) -> bool:
    """Whether it is more than a way to lay out a page or to frame some paragraphs."""
    if table.attrs.get("role") == "presentation" or len(table.css("table")) > 1:
        return False
    if table.css_first("th + th"):
        return True
    return bool(table.css_first("th + td, td + td")) and not table.css_first("h1, h2, h3, p + p + p + p")


def _mathml(node: LexborNode) -> str:
    if node.is_text_node:
        return re.sub("[\u2061-\u2064]", " ", node.text().strip())  # invisible operators
    if node.tag == "mspace":
        return " "
    children = [
        child for child in node.iter(include_text=True) if not child.is_text_node or child.text().strip()
    ]
    return formula(node.tag or "", [_mathml(child) for child in children])
