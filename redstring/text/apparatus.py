"""Finding what is not a text's body: reference lists, licences, tables of contents and indexes.

To leave out body text is the worst mistake. So a heading alone decides nothing: each line must look the part.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ..records import BODY, Section
from .sections import FURNITURE, LICENCE, REFERENCES, Heading, bare_title, kind_of_title, outline
from .sentences import sentence_spans
from .small_words import AUXILIARIES, FUNCTION_WORDS, PARTICLES, PRONOUNS

CAPTION = re.compile(r"(?i)(?:supplementary )?(?:figure|fig\.?|table) ?[A-Z]?\d")
MOST_FRAGMENTS = 5  # lines in a row that a list may have, which show nothing by themselves
FEWEST_UNHEADED = 5  # full citations that make a reference list where no heading does

_CLAUSE_WORDS = AUXILIARIES | PRONOUNS | {"that", "We", "It", "He", "She", "They", "This", "These"}
_INDEX_TITLE = re.compile(r"(?i)[= #]*(?:\w+ )?index(?: (?:of|to) .+)?\W*")
_HOW_TO_CITE = re.compile(r"(?i)(?:how to |to |please )?cite this (?:article|paper)|ACM reference format")
_DOI = re.compile(r"\b10\.\d{4,5}/")
_LABEL = re.compile(r"\[[\w+ ]{1,12}\] ?|(?:\(?\d{1,3}[.)]?|[-*•^]) ")
# A year as a citation gives it, and not as "in May 1990" and "on May 3, 1990" do.
_YEAR = re.compile(
    r"""(?x) (?: (?<![a-z]\ \d)(?<![a-z]\ \d\d) [,.;(]\ ?(?:[A-Z][a-z]+\.?\ )? | [A-Z][ ]
         | \ (?=\d{4}[;,]\ ?\d) )
    (?:1[5-9]|20)\d\d[a-z]?\b (?!\)?\ [a-z])"""
)
_VOLUME_AND_PAGES = re.compile(r"\d\)?[:,;] ?[A-Za-z]?\d+[A-Z]? ?[-–]+ ?\w")
_WHERE_PUBLISHED = re.compile(
    _VOLUME_AND_PAGES.pattern
    + r"""|(?x: \d\ ?\(\d[\d–-]{0,6}\) | \d[:,]\ ?\w?\d+\ \(\d{4}\)
    | \d{4}[;,]\ ?\d+: | \b(?i:pp?|vol|no|eds?)\.\ ?\d | https?:// | \b[A-Z][a-z]+:\ [A-Z]
    | \b(?:(?i:doi|arxiv|pages)|ISBN|Press|Proc|Proceedings|Journal|Conference|Publish\w+|thesis)\b)"""
)
_PAGE_AT_END = re.compile(r"(?i)(?<!chapter)(?<!part)[ .\t]\d{1,3}$")
_INDEX_PAGES = re.compile(r"[,.] +\d{1,3}\b.{0,12}$")
_GUTENBERG = re.compile(
    r"(?m)^\*\*\* ?(START|END) OF TH(?:E|IS) PROJECT GUTENBERG.*(?:\s+Produced by .{0,400})?"
)
_GUTENBERG_TITLE = re.compile(r"(?m)^\W{0,5}(?:The )?Project Gutenberg")
_ABOUT_GUTENBERG = re.compile(r"(?im)^.*(?:gutenberg|\be-?books\b).*")
_NOTICE = re.compile(
    r"""(?x) © | Copyright:?\ © | Copyright:?\ (?:\(?[cC]\)?\ )?\d{4}(?!\ (?!by)[a-z])
    | This\ is\ an\ [Oo]pen.[Aa]ccess\ article | Permission\ to\ make\ digital\ or\ hard\ copies
    | This\ (?:article|work|paper)\ is\ (?:licensed|distributed|published|made\ available)\ under"""
)
_NO_NAME = re.compile(r" (?!(?:et|al|by|of|for|and|the|authors?)\b)[a-z]{2}")
_ABOUT_RIGHTS = re.compile(
    r"(?i)licen[cs]e|rights reserved|permission|copyright|published by|creative ?commons"
)


class _Aside(NamedTuple):
    start: int
    end: int
    kind: str
    title: str = ""


def with_apparatus(text: str, headings: Sequence[Heading]) -> tuple[Section, ...]:
    """The sections that these headings begin, with each stretch that is not body as a section of its own."""
    starts = [heading.start for heading in headings]
    marks: list[Heading] = []
    done = 0
    for aside in sorted([*_gutenberg(text), *_Lists(text, headings).asides(), *_notices(text)]):
        if aside.start < done:
            continue
        own = bisect_left(starts, aside.start)
        marks += headings[bisect_left(starts, done) : own]
        above = marks[-1] if marks else Heading(0, "")
        level = 1 if aside.title else above.level + 1
        if starts[own : own + 1] == [aside.start]:
            level = headings[own].level
        marks.append(Heading(aside.start, aside.title, level, aside.kind))
        if rest := re.compile(r"\S").search(text, aside.end):
            done = max(aside.end, text.rfind("\n", aside.end, rest.start()) + 1)
            marks.append(Heading(done, "", level) if aside.title else above._replace(start=done))
        else:
            done = len(text)
    marks += headings[bisect_left(starts, done) :]
    return outline([mark._replace(kind=mark.kind or BODY) for mark in marks], len(text))


def _gutenberg(text: str) -> Iterator[_Aside]:
    """What Project Gutenberg puts before and after a book. A file may hold several books."""
    marks = list(_GUTENBERG.finditer(text))
    done = 0
    next_starts = [*(mark.start() for mark in marks), len(text)][1:]
    for mark, next_start in zip(marks, next_starts, strict=True):
        if mark[1] == "START":
            first = _GUTENBERG_TITLE.search(text, max(done, mark.start() - 15_000), mark.end())
            start = first.start() if first else mark.start()
            done = mark.end()
        else:
            limit = min(mark.end() + 25_000, next_start)
            farewell = text.rfind("\nEnd of ", max(done, mark.start() - 300), mark.start())
            start = farewell + 1 if farewell >= 0 else mark.start()
            done = max(line.end() for line in _ABOUT_GUTENBERG.finditer(text, mark.start(), limit))
        yield _Aside(start, done, LICENCE)


def _notices(text: str) -> Iterator[_Aside]:
    """The sentences of a publisher's notice, which may share a paragraph with an abstract."""
    for notice in _NOTICE.finditer(text):
        start = notice.start()
        before = text[max(0, start - 20) : start].rstrip(" \t")
        if before and before[-1] not in "\n.":
            continue
        line = text[start : start + 1200].partition("\n")[0]
        end = 0
        for first, last in sentence_spans(line):
            sentence = line[first:last]
            # Some exports run the credit into the abstract's first sentence, with no stop between.
            is_credit = first == 0 and re.search(r"\d{4}", sentence) and not _NO_NAME.search(sentence)
            if not (is_credit or _ABOUT_RIGHTS.search(sentence)):
                break
            end = last
        if end:
            yield _Aside(start, start + end, LICENCE)


class _Lists:
    """The lists in a text. A line is known by its index in `lines`, which has no blank ones."""

    def __init__(self, text: str, headings: Sequence[Heading]) -> None:
        self.lines = []
        self.starts = []
        for line in re.finditer(r"(?m)^[^\S\n]*+\S.*", text):
            self.lines.append(line[0].strip())
            self.starts.append(line.start())
        self.starts.append(len(text))
        self.titles = {heading.start: heading.title for heading in headings}

    def asides(self) -> Iterator[_Aside]:
        first = 0
        resume_until = 0  # a figure or a footnote may interrupt a reference list
        while first < len(self.lines):
            start = self.starts[first]
            title = self.titles.get(start, self.lines[first])
            kind, end = self._list_under(title, first + 1) if len(title) < 40 else ("", 0)
            if not end:
                title = ""
                kind = REFERENCES
                end = self._unheaded_references(first, 1 if start < resume_until else FEWEST_UNHEADED)
            if end:
                yield _Aside(start, self.starts[end], kind, title)
                resume_until = self.starts[end] + 5000 if kind == REFERENCES else 0
            first = max(end, first + 1)

    def _list_under(self, title: str, first: int) -> tuple[str, int]:
        """The kind and the end of the list that a title announces. The end is 0 if no such list follows."""
        name = bare_title(title)
        kind = kind_of_title(title)
        if name in ("contents", "table of contents"):
            return FURNITURE, self._contents(first)
        if _INDEX_TITLE.fullmatch(title):
            entries = self._entries(first, _is_index_entry)
            in_order = sum(self.lines[a].lower() < self.lines[b].lower() for a, b in pairwise(entries))
            has_two_pages = any(
                re.search(r"\d, \d", self.lines[n]) for n in entries
            )  # a table has one figure
            is_index = has_two_pages and in_order > max(8, 0.7 * len(entries))
            return FURNITURE, entries[-1] + 1 if is_index else 0
        is_heading = self.starts[first - 1] in self.titles  # and not, say, the head of a table's column
        entries = self._entries(first, _is_citation) if kind == REFERENCES else []
        if any(is_heading or _WHERE_PUBLISHED.search(self.lines[n]) for n in entries):
            return kind, self._after_citations(entries)
        if kind in (REFERENCES, FURNITURE) and is_heading:
            return kind, self._links(first)
        return "", 0

    def _entries(self, first: int, is_entry: Callable[[str], bool]) -> list[int]:
        """The entries of the list that begins here. Only a few fragments stand between any two."""
        entries: list[int] = []
        last = first - 1
        for n in range(first, len(self.lines)):
            if is_entry(self.lines[n]):
                entries.append(n)
                last = n
            elif n - last > MOST_FRAGMENTS or self._is_heading(n) or not _is_fragment(self.lines[n]):
                break
        return entries

    def _is_heading(self, n: int) -> bool:
        line = self.lines[n][:40]
        return self.starts[n] in self.titles or bool(kind_of_title(line) or _INDEX_TITLE.fullmatch(line))

    def _unheaded_references(self, first: int, fewest: int) -> int:
        if _HOW_TO_CITE.match(self.lines[first]) and len(self.lines[first]) < 400:
            return first + 1
        if not _has_authors(self.lines[first]) or not _is_citation(self.lines[first]):
            return 0
        if sum(map(_is_full_citation, self.lines[first : first + 3 * fewest])) < fewest:
            return 0
        entries = self._entries(first, _is_citation)
        full = sum(_is_full_citation(self.lines[n]) for n in entries)
        return self._after_citations(entries) if full >= fewest else 0

    def _after_citations(self, entries: list[int]) -> int:
        end = entries[-1] + 1
        line = self.lines[end] if end < len(self.lines) else ""
        is_last_line = _YEAR.search(line) and _is_fragment(line) and not any(map(str.islower, line.split()))
        return end + 1 if is_last_line else end

    def _links(self, first: int) -> int:
        """The end of a section that has only a few items, none of them a sentence."""
        for n in range(first, min(first + 40, len(self.lines))):
            if self._is_heading(n):
                return n
            if not _is_fragment(self.lines[n]) or self.lines[n][-1] in ".!?。":
                return 0
        return len(self.lines) if first + 40 >= len(self.lines) else 0

    def _contents(self, first: int) -> int:
        """An entry has a page number, or comes again as a heading. A chapter's summary may follow it."""
        seen = set()
        end = first
        has_chapters = False
        for n in range(first, len(self.lines)):
            line = self.lines[n]
            name = _entry_name(line)
            has_page = _PAGE_AT_END.search(line[-12:]) and _is_terse(line)
            is_chapter = line.lower().startswith("chapter")
            if n - end > (30 if has_chapters else MOST_FRAGMENTS):
                break
            if has_chapters and not (is_chapter or has_page or line.isupper()):
                continue
            if name in seen and not has_page:
                break
            has_chapters |= is_chapter
            comes_again = self._last_places.get(name, 0) > n and not line[0].islower() and line[-1] != ","
            if has_page or comes_again:
                if not _is_terse(" ".join(self.lines[end:n])):
                    break
                seen.add(name)
                end = n + 1
        return end if len(seen) >= 3 else 0

    @cached_property
    def _last_places(self) -> dict[str, int]:
        return {_entry_name(line): n for n, line in enumerate(self.lines) if len(line) < 160}


def _entry_name(line: str) -> str:
    return bare_title(_PAGE_AT_END.sub("", line[:200]))


def _clause_words(line: str) -> int:
    """Sentences have many of these, and titles and citations few."""
    return sum(word in _CLAUSE_WORDS for word in line.split())


def _is_terse(line: str) -> bool:
    return _clause_words(line) <= 1 + line.count(" ") / 30


def _is_fragment(line: str) -> bool:
    if len(line) > 250 or CAPTION.match(line):
        return False
    return _clause_words(line) < (4 if _VOLUME_AND_PAGES.search(line) else 2)


def _is_index_entry(line: str) -> bool:
    return bool(_INDEX_PAGES.search(line[-20:])) and _is_terse(line)


def _has_authors(line: str) -> bool:
    """Whether it begins as "Holt, A.", "3. Holt AB:" and "[3] Anna Holt and Peter Berg." do."""
    label = _LABEL.match(line)
    names: list[str] = []
    for word in line[label.end() if label else 0 :][:100].split():
        if word in PARTICLES or word == "and":
            continue
        if word[0] == "(" or word.rstrip(".,:") == "al":  # the year, or "et al."
            return bool(names)
        if not word[0].isupper() or (len(word) > 2 and word.lower().rstrip(",") in FUNCTION_WORDS):
            return False
        names.append(word)
        if len(names) > 1 and (word[-1] in ",.:" or names[-2][-1] == ","):
            return not CAPTION.match(line)
    return False


def _is_citation(line: str) -> bool:
    """Whether it has two of a citation's parts, and no more prose than a title for each year."""
    has_authors = _has_authors(line)
    years = len(_YEAR.findall(line))
    parts = [line.startswith("["), has_authors, years, _WHERE_PUBLISHED.search(line), _DOI.search(line)]
    is_row = line.count(" | ") + line.count("\t") > 1
    if sum(map(bool, parts)) < 2 or is_row or CAPTION.match(line):
        return False
    works = max(1, years)
    most_clause_words = 1 + works if has_authors else works // 2
    if has_authors and years and _VOLUME_AND_PAGES.search(line):
        most_clause_words += 2  # an article's title may be a sentence
    return _clause_words(line) <= most_clause_words and sum(map(str.islower, line.split())) <= 35 * works


def _is_full_citation(line: str) -> bool:
    return _has_authors(line) and bool(_YEAR.search(line) and _WHERE_PUBLISHED.search(line))
