"""Which elements of a page are not its body: reference lists, licences and furniture."""

import re

from selectolax.lexbor import LexborNode

from ..records import BODY
from .sections import FURNITURE, LICENCE, REFERENCES

_MAIN = "main, [role=main]"
_DECLARED = {  # a later kind overrules an earlier one
    BODY: "[role=doc-endnotes], li[id^=footnote-], li[id^=endnote-]",
    FURNITURE: r"""[role=navigation], [role=banner], [role=contentinfo], [role=search], [role=dialog],
        [role=doc-toc], [role=doc-index], [epub\:type~=toc], [epub\:type~=index], .toc, #toc, #TOC,
        .navbox, .catlinks, .printfooter, .hatnote, .ambox, .sistersitebox, .mw-jump-link, #siteSub,
        #contentSub""",
    LICENCE: r""".license, .licence, .pg-boilerplate, [epub\:type~=copyright-page],
        [epub\:type~=imprint], [epub\:type~=colophon], [role=doc-colophon]""",
    REFERENCES: r"""[role=doc-bibliography], [role=doc-biblioentry], [epub\:type~=bibliography],
        .references, .ref-list, .reflist, .refbegin, .bibliography, .csl-bib-body, .ltx_bibliography,
        li > cite.citation""",
}
_BOXES = ("header", "footer", "aside", "div", "section", "ul", "ol", "table", "form", "dialog")
_QUOTING = ("blockquote", "figure", "p")  # a footer in these names a source
# Words in a class or an id. Of the first sort, a box is furniture even if it has prose.
_NEVER_BODY = re.compile(r"\b(?:cookies?|consent|gdpr|newsletter|comments|(?:site|page) footer)\b")
_SELDOM_BODY = re.compile(
    r"""\b(?:header|footer|aside|complementary|sidebar|nav|navbar|navigation|menu|breadcrumbs?|masthead
        |toolbar|dropdown|share|sharing|social|related|promo|ads?|advert\w*|subscribe|modal|popup|noprint)\b""",
    re.VERBOSE,
)
_PROSE = 100  # characters of a paragraph, outside its links
_FEWEST_LINKS = 6  # that make a menu,
_LINKED = 0.7  # if this share of a box's text is in them
_DEEPEST = 40  # elements within elements; deeper ones come of unclosed tags
_MOST = 0.8  # what holds this share of a page's text wraps the page, whatever it is called


def kinds_of_parts(body: LexborNode, is_web_page: bool) -> dict[int, str]:
    """The kind of section that an element is, by its `mem_id`, where the markup shows that."""
    most = _MOST * _length(body)
    kinds = dict.fromkeys(_furniture(body, most), FURNITURE) if is_web_page else {}
    for kind, selector in _DECLARED.items():
        for element in body.css(selector):
            is_inline = element.tag in ("a", "span", "sup", "i", "em")
            is_wrapper = kind == FURNITURE and _length(element) > most and _has_content(element)
            if not (is_inline or is_wrapper or element.css_first(f"body, {_MAIN}")):
                kinds[element.mem_id] = kind
    return kinds


def _furniture(body: LexborNode, most: float) -> list[int]:
    """The boxes around and within a page's content. One that may be part of the content is not among them."""
    around = {box.mem_id for box in _around_main(body)}
    found = []
    waiting = [(box, 0, False) for box in body.iter()]
    while waiting:
        box, depth, is_within = waiting.pop()
        if not box.is_element_node or box.tag in _QUOTING or depth > _DEEPEST:
            continue
        is_around = box.mem_id in around
        if (box.tag in _BOXES or is_around) and _is_furniture(box, is_around, is_within, most):
            found.append(box.mem_id)
        else:
            is_within = is_within or box.tag in ("main", "article") or box.attrs.get("role") == "main"
            waiting += [(child, depth + 1, is_within) for child in box.iter()]
    return found


def _is_furniture(box: LexborNode, is_around: bool, is_within: bool, most: float) -> bool:
    """`is_around` and `is_within` say where it is, if the page marks its main content."""
    words = _words(box)
    is_named = bool(_SELDOM_BODY.search(words))
    is_certain = _NEVER_BODY.search(words) or (box.tag == "footer" and not is_within)
    if not (is_certain or is_named or is_around or (not is_within and _is_links(box, most))):
        return False
    if box.css_first(_MAIN) or (_length(box) > most and box.tag != "footer" and _has_content(box)):
        return False
    return bool(is_certain or (is_named and is_around and not box.css_first("h1")) or not _has_content(box))


def _is_links(box: LexborNode, most: float) -> bool:
    links = box.css("a[href]")
    if len(links) < _FEWEST_LINKS or box.css_first("th"):
        return False
    return _length(box) < min(most, sum(map(_length, links)) / _LINKED)


def _around_main(body: LexborNode) -> list[LexborNode]:
    """The elements beside the main one, and beside each that holds it."""
    mains = body.css(_MAIN)
    beside = []
    element = mains[0] if len({main.mem_id for main in mains}) == 1 and _has_content(mains[0]) else body
    while element.tag != "body" and element.parent:
        beside += [
            other
            for other in element.parent.iter()
            if other.is_element_node and other.mem_id != element.mem_id
        ]
        element = element.parent
    return beside


def _words(box: LexborNode) -> str:
    """What a box is called. An id that was made from its heading says nothing of its purpose."""
    names = [box.tag, box.attrs.get("class"), box.attrs.get("role")]
    heading = box.css_first("h1, h2, h3, h4, h5, h6")
    name = box.id or ""
    if not heading or _spaced(name) not in _spaced(heading.text()):
        names.append(name)
    return _spaced(" ".join(filter(None, names)))


def _spaced(name: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()


def _has_content(box: LexborNode) -> bool:
    """Whether it holds a main heading or a paragraph of prose."""
    paragraphs = box.css("p") or [box]
    lengths = (_length(paragraph) - sum(map(_length, paragraph.css("a[href]"))) for paragraph in paragraphs)
    return bool(box.css_first("h1")) or any(length >= _PROSE for length in lengths)


def _length(element: LexborNode) -> int:
    return len(" ".join(element.text().split()))
