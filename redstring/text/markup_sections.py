"""The sections of a text whose markup shows its headings, and some of the parts that are not its body."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..records import BODY, Section
from .apparatus import CAPTION, with_apparatus
from .headings import find_sections
from .paragraphs import Paragraph
from .sections import FURNITURE, REFERENCES, Heading, kind_of_title, outline

_SENTENCE = re.compile(r"(?s).{100,}[.!?。][\"”’)]?")
_TITLE = re.compile(r".{1,80}(?<![.,;!?])")
_DEEPEST = 6


def sections_of(paragraphs: Mapping[int, Paragraph], text: str) -> tuple[Section, ...]:
    """`paragraphs` are by where they start. What markup does not show is found as in a plain text."""
    headings = list(_headings(paragraphs))
    guessed = with_apparatus(text, headings) if headings else find_sections(text)
    if not headings:
        headings = [Heading(found.start, found.title, found.level, BODY) for found in guessed if found.title]
    titled = {section.start: section for section in outline(headings, len(text))}
    sections: list[Section] = []
    under = Section("", 0, 0)
    for start, paragraph in paragraphs.items():
        under = titled.get(start, under)
        if start not in titled and _ends_list(paragraph, under.kind):
            under = Section("", start, start)
        section = under
        guess = _kind_at(guessed, start, start + len(paragraph.text))
        if paragraph.is_row and guess == REFERENCES:  # a table that compares studies
            guess = ""
        if kind := paragraph.kind or guess:
            section = _set_apart(paragraph, kind, under, sections[-1] if sections else under)
        if not sections or start in titled or _label(section) != _label(sections[-1]):
            sections.append(replace(section, start=start))
    return _closed(sections, text)


def _headings(paragraphs: Mapping[int, Paragraph]) -> Iterator[Heading]:
    """Headings, and the short bold paragraphs that people type in their place."""
    bold_level = 2
    for start, paragraph in paragraphs.items():
        is_heading = paragraph.level or (paragraph.is_bold and _TITLE.fullmatch(paragraph.text))
        if is_heading and not paragraph.kind:
            title = " ".join(paragraph.text.split())
            kind = kind_of_title(title)
            # Chapters are not under the contents, whatever the size of their headings.
            yield Heading(start, title, _DEEPEST if kind == FURNITURE else paragraph.level or bold_level)
            if paragraph.level:  # nor is what a bold line begins under the references
                bold_level = paragraph.level if kind else min(paragraph.level + 1, _DEEPEST)


def _ends_list(paragraph: Paragraph, kind: str) -> bool:
    """Whether the body goes on without a heading: prose after the contents, or figures after references."""
    if kind == FURNITURE:
        return not paragraph.kind and bool(_SENTENCE.fullmatch(paragraph.text))
    return kind == REFERENCES and bool(CAPTION.match(paragraph.text))


def _kind_at(sections: Sequence[Section], start: int, end: int) -> str:
    """The kind of the section that holds all of this span, unless that is the body."""
    index = bisect_right(sections, start, key=lambda section: section.start) - 1
    if index < 0 or sections[index].end < end or sections[index].kind == BODY:
        return ""
    return sections[index].kind


def _set_apart(paragraph: Paragraph, kind: str, under: Section, last: Section) -> Section:
    """The section of a paragraph that has a kind of its own."""
    if paragraph.level and not last.kind == kind == FURNITURE:
        return Section(paragraph.text, 0, 0, paragraph.level, kind)
    if last.kind == kind != BODY:
        return last
    return replace(under, title=under.title if kind == REFERENCES else "", kind=kind)


def _label(section: Section) -> tuple[str, str]:
    return section.title, section.kind


def _closed(sections: list[Section], text: str) -> tuple[Section, ...]:
    """The sections with their ends. A heading with nothing under it but references is part of them."""
    closed = [Section("", len(text), len(text))]
    for section in reversed(sections):
        following = closed[-1]
        section = replace(section, end=following.start)
        is_over = following.level > section.level or following.title == section.title
        if (
            following.kind == REFERENCES
            and is_over
            and text[section.start : section.end].strip() == section.title
        ):
            section = replace(section, kind=REFERENCES)
            if following.title == section.title:
                section = replace(section, end=closed.pop().end)
        closed.append(section)
    if [_label(section) for section in closed[1:]] == [("", BODY)]:
        return ()
    return tuple(reversed(closed[1:]))
