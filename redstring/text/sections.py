"""A document's sections, from the places where a reader found headings."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from ..records import BODY, Section, normalise

REFERENCES = "references"
LICENCE = "licence"
FURNITURE = "furniture"

_TITLES = {
    REFERENCES: """references, reference list, references and notes, notes and references,
        references cited, bibliography, selected bibliography, literature cited, works cited,
        cited literature, further reading, external links, literatur, literaturverzeichnis, références,
        bibliographie, referencias, bibliografía, referências, bibliografia, литература, список литературы,
        参考文献""",
    LICENCE: "licence, license, copyright notice",
    FURNITURE: "contents, table of contents, see also",
}
_KINDS = {title.strip(): kind for kind, titles in _TITLES.items() for title in titles.split(",")}
_NUMBER = re.compile(
    r"^(?:\d+(?:\.\d+)*[.)]?|[ivx]+[.)]|[a-z](?:\.\d+)*[.)]|(?:chapter|part) (?:\d+|[ivxl]+)[.:]?)\s+"
)


class Heading(NamedTuple):
    """Where a section begins. Without a `kind`, its title or the heading that it is under decides that."""

    start: int
    title: str
    level: int = 1
    kind: str = ""


def bare_title(title: str) -> str:
    """A title without its number, case and closing mark."""
    return _NUMBER.sub("", normalise(title)).rstrip(".: ")


def kind_of_title(title: str) -> str:
    """The kind of section that a title announces, or "" if it announces none."""
    return _KINDS.get(bare_title(title), "")


def outline(headings: Iterable[Heading], length: int) -> tuple[Section, ...]:
    """The sections of a text of this length. Any text before the first heading is one without a title."""
    starts = {heading.start: heading for heading in headings}
    if not starts:
        return ()
    starts.setdefault(0, Heading(0, ""))
    sections = []
    above: list[Section] = []
    for heading, following in pairwise([*sorted(starts.values()), Heading(length, "")]):
        above = [section for section in above if section.level < heading.level]
        inherited = above[-1].kind if above else BODY
        kind = heading.kind or kind_of_title(heading.title) or inherited
        section = Section(heading.title, heading.start, following.start, heading.level, kind)
        sections.append(section)
        if heading.title:
            above.append(section)
    return tuple(sections)
