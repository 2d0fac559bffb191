"""The sections of a plain text, from the lines that look like headings."""

import re
from collections.abc import Iterator

from ..records import Section
from .apparatus import CAPTION, with_apparatus
from .sections import Heading, bare_title
from .small_words import AUXILIARIES, FUNCTION_WORDS, words

NUMBERING = re.compile(r"(?:(\d{1,2}|[A-Z](?=\.\d))((?:\.\d{1,2})*)\.?|[IVX]{1,5}\.) +(?=[^\Wa-z\d])")
_MARKED = re.compile(
    r"""(?mx)^(?: (?P<hashes>\#{1,6})\ (?P<hashed>\S.{0,200})
                | (?P<signs>={2,6})(?P<signed>[^=\n]{1,200})(?P=signs)
                | (?P<underlined>\w.{0,120}?)\r?[\n\ ](?P<rule>={3,}|-{3,}|~{3,})
              )[ \t\r]*$"""
)
_SHORT_LINE = re.compile(r"(?m)^[ \t]*+([^\Wa-z_].{0,160}+)$")
_DIVISION = re.compile(
    r"(?i:(part|book|volume)|chapter|appendix) (?:\d+|[IVXLC]+|[A-Z]\w*)(?:$|[.:]| [^a-z])"
)
_NUMBER_ABOVE = re.compile(r"(?im)^[ \t]*((?:chapter|part) (?:\d+|[ivxl]+)\.?|\d{1,2}\.)\s+\Z")
_LABEL = re.compile(r"([A-Z](?:(?<![^\n].)|(?<=\. .))(?:[A-Z ,/]{2,40}|[a-z]{2,15})): (?=[A-Z0-9])")
_FORMULA_OR_CELLS = re.compile(r"[=|<>{}@\t]|\S {4}|\.{3}|://|\d \d\S* \d|, [A-Z]\.")
_MAIN_TITLES = words("""abstract introduction background related_work method methods materials_and_methods
    results results_and_discussion discussion conclusion conclusions acknowledgments acknowledgements
    appendix""")


def find_sections(text: str) -> tuple[Section, ...]:
    headings = list(_marked(text))
    guessed = list(_guessed(text))
    if len(guessed) > 2 * len(headings):  # a stray mark is not how this text shows its headings
        headings = sorted({heading.start: heading for heading in [*guessed, *headings]}.values())
    return with_apparatus(text, headings or _labels(text))


def is_main_title(title: str) -> bool:
    return bare_title(title) in _MAIN_TITLES


def could_be_title(line: str) -> bool:
    """Whether a line is neither a sentence, nor part of one, nor a caption, formula or row."""
    if _FORMULA_OR_CELLS.search(line) or CAPTION.match(line) or not re.search(r"[^\W\d]{3}", line):
        return False
    if _is_in_capitals(line) or is_main_title(line):
        return line[-1] not in ",;!-"
    return (line[-1].isalnum() or line[-1] in "?)”") and line.split()[-1] not in FUNCTION_WORDS


def numbering_depth(title: str) -> int:
    """1 for "2 Methods", 2 for "2.1 Nets", and 0 for a title without a number."""
    number = NUMBERING.match(title)
    return 1 + (number[2] or "").count(".") if number else 0


def _marked(text: str) -> Iterator[Heading]:
    """Headings as Markdown, wikis and reStructuredText mark them."""
    for found in _MARKED.finditer(text):
        if found["hashes"]:
            yield Heading(found.start(), found["hashed"].strip("# \t\r"), len(found["hashes"]))
        elif found["signs"]:
            yield Heading(found.start(), found["signed"].strip(), len(found["signs"]) - 1)
        elif could_be_title(title := found["underlined"].strip()):
            yield Heading(found.start(), title, 1 + "=-~".index(found["rule"][0]))


def _labels(text: str) -> list[Heading]:
    """The parts of a structured abstract: "... METHODS: We counted char. RESULTS: ..."."""
    labels = [Heading(found.start(), found[1]) for found in _LABEL.finditer(text)]
    return labels if len({label.title for label in labels if is_main_title(label.title)}) > 1 else []


def _guessed(text: str) -> Iterator[Heading]:
    """Short lines that stand alone above a paragraph."""
    titles = {}
    for found in _SHORT_LINE.finditer(text):
        title = found[1].strip()
        before = text[max(0, found.start() - 40) : found.start()]
        stands_alone = not found.start() or re.search(r"(?:\n|[.!?][\"”’)\]]?)[ \t\r]*\n\Z", before)
        if stands_alone and _is_heading(title, text[found.end() : found.end() + 600]):
            if number := _NUMBER_ABOVE.search(text, found.start() - len(before), found.start()):
                titles[number.start()] = f"{number[1]} {title}"
            else:
                titles[found.start()] = title
    is_numbered = any(numbering_depth(title) or _DIVISION.match(title) for title in titles.values())
    ranks = {start: _rank(title, is_numbered) for start, title in titles.items()}
    levels = sorted({*ranks.values()})
    for start, title in titles.items():
        yield Heading(start, title, 1 + levels.index(ranks[start]))


def _is_heading(line: str, after: str) -> bool:
    if _DIVISION.match(line):
        return len(line) < 20 or could_be_title(line)
    if not could_be_title(line):
        return False
    below = [other.strip() for other in after.split("\n") if other.strip()][:3]
    depth = numbering_depth(line)
    if not below or (depth and numbering_depth(below[0]) == depth):  # an item of a list
        return False
    if depth or line.isupper() or is_main_title(line):
        return any(map(_begins_paragraph, below))
    parts = line.split()
    is_label = len(parts) <= 8 and line[0].isupper() and not re.search(r"[.,:] .*\d|\. |\?", line)
    return is_label and AUXILIARIES.isdisjoint(parts) and _begins_paragraph(below[0])


def _is_in_capitals(line: str) -> bool:
    return sum(map(str.isupper, line)) > 2 * sum(map(str.islower, line))


def _begins_paragraph(line: str) -> bool:
    is_long = len(line) > 55 or (line.endswith(".") and line.count(" ") > 1)
    return is_long and not line[0].islower() and not line.isupper()


def _rank(title: str, others_are_numbered: bool) -> int:
    """Lower for a heading that has others under it."""
    if division := _DIVISION.match(title):
        return -1 if division[1] else 0
    if depth := numbering_depth(title):
        return depth
    if is_main_title(title) or (title.isupper() and not others_are_numbered):
        return 1
    return 10 if title.isupper() else 11
