"""A document with its sections, from HTML. Every format with markup is turned into HTML first."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser

from ..records import Document
from .markup_sections import sections_of
from .page_parts import kinds_of_parts
from .paragraphs import CUT, Paragraph, ParagraphReader
from .tidying import tidy

_UNSEEN = """script, style, template, noscript, title, svg, iframe, annotation, annotation-xml, .katex-html,
    [hidden]:not([hidden=until-found]), .system-message > p, section.system-messages"""
_STRUCK = "s, strike, del, [style*=line-through]"
_NOTE_MARKS = r"""a[href^='#footnote'], a[href^='#endnote'], [role=doc-noteref], [role=doc-backlink],
    [epub\:type~=noteref], sup.reference, sup.noprint, .mw-cite-backlink"""
_REMOVED = {
    "menus": "nav, select",
    "edit links": ".mw-editsection, .editsection, a.headerlink",
    "page numbers": r"span[role=doc-pagebreak], span[epub\:type~=pagebreak], span.pagenum",
}
_META_NAMES = {
    "title": ("citation_title", "dc.title", "og:title"),
    "author": ("citation_author", "dc.creator", "author"),
    "date": (
        "citation_publication_date",
        "citation_date",
        "dc.date",
        "article:published_time",
        "dcterms.date",
    ),
    "doi": ("citation_doi",),
}
_SELF_CLOSED = re.compile(r"<([a-z][\w:-]*+)((?:\s[^<>]*)?(?<=[\s\"'])|)/>")
_BLANK_LINE = re.compile(r"\n\s*\n")


@dataclass
class Markup:
    """What a format's reader gives: HTML, what the file declares of itself, and what was not put in."""

    html: str
    metadata: Mapping[str, str] = field(default_factory=dict)
    left_out: Sequence[str] = ()
    keep_lines: bool = False
    is_web_page: bool = False


def markup_document(markup: Markup, path: str) -> Document:
    page = LexborHTMLParser(closed_tags(markup.html))
    declared = {**_page_metadata(page), **markup.metadata}
    metadata = {key: " ".join(value.split()) for key, value in declared.items() if value.strip()}
    removed = _remove_unread(page)
    paragraphs = []
    if page.body:
        reader = ParagraphReader(kinds_of_parts(page.body, markup.is_web_page), markup.keep_lines)
        paragraphs = list(reader.read(page.body))
    text = tidy("\n\n".join(paragraph.text for paragraph in paragraphs))
    sections = sections_of(dict(zip(_starts(paragraphs, text), paragraphs, strict=True)), text)
    return Document(
        text, path=path, sections=sections, metadata=metadata, furniture=(*markup.left_out, *removed)
    )


def closed_tags(html: str) -> str:
    """XHTML as HTML, in which <title/> or <a/> would not end."""
    return _SELF_CLOSED.sub(r"<\1\2></\1>", html)


def _page_metadata(page: LexborHTMLParser) -> dict[str, str]:
    metadata = {"title": title.text()} if (title := page.css_first("head > title")) else {}
    for key, names in _META_NAMES.items():
        for name in reversed(names):  # the first is best
            if tags := page.css(f"meta:is([name='{name}' i], [property='{name}'])[content]"):
                metadata[key] = "; ".join(dict.fromkeys(tag.attrs["content"] or "" for tag in tags))
    return metadata


def _remove_unread(page: LexborHTMLParser) -> list[str]:
    """Takes out what is no part of the text, and names the furniture that was among it."""
    unread = page.css(f"{_UNSEEN}, {_STRUCK}, {_NOTE_MARKS}")
    for mark in page.css("sup:has(a[href*='#']), a[href*='#']:has(> sup)"):
        raised = mark.css_first("sup")
        if raised and raised.text().strip() == mark.text().strip() and not re.search(r"\w{6}", mark.text()):
            unread.append(mark)
    names = []
    for name, selector in _REMOVED.items():
        if found := page.css(f":is({selector}):not(:has(main, article p))"):
            unread += found
            names.append(name)
    for element in unread:
        if element.parent and element.tag not in ("html", "body"):
            element.insert_before(CUT)
            element.remove()
    return names


def _starts(paragraphs: Sequence[Paragraph], text: str) -> Iterator[int]:
    """Where each paragraph is in the tidied text, which has kept its blank lines."""
    starts = [0, *(blank.end() for blank in _BLANK_LINE.finditer(text))]
    index = 0
    for paragraph in paragraphs:
        yield starts[index]
        index += 1 + len(_BLANK_LINE.findall(paragraph.text))
