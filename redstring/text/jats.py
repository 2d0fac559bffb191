"""A journal article in JATS XML, as PubMed Central and many publishers give it, as HTML."""

from html import escape
from html.entities import html5
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ..errors import InputError
from .markup import Markup
from .paragraphs import CUT

_BLOCKS = """abstract ack addr-line app attrib boxed-text caption def def-item disp-formula
    disp-quote fig fn kwd-group license-p copyright-statement list list-item notes p preformat ref sec
    speaker statement sub-article supplementary-material table-wrap term verse-line"""
_TAGS = {
    **dict.fromkeys(_BLOCKS.split(), "div"),
    **{name: name for name in ("sup", "table", "thead", "tbody", "tfoot", "tr", "th", "td")},
    "row": "tr",
    "entry": "td",
    "bold": "b",
    "strike": "del",
    "break": "br",
    "ref-list": "div role=doc-bibliography",
    "permissions": "div class=license",
}
_UNREAD = ("object-id", "alt-text", "contrib-group", "front-stub", "processing-meta")
_FIELD_LISTS = ("element-citation", "person-group", "name", "citation", "nlm-citation")  # have no spaces
_NESTED = ("sec", "abstract", "ack", "app", "ref-list", "notes", "glossary", "fn-group")
_MATHML = "{http://www.w3.org/1998/Math/MathML}"
_ENTITIES = {name.rstrip(";"): text for name, text in html5.items()}


def read_jats(text: str) -> Markup:
    parser = ElementTree.XMLParser()  # it fetches no DTD, so it is told the DTD's names of characters
    parser.entity.update(_ENTITIES)
    try:
        root = ElementTree.fromstring(text.lstrip(), parser)
    except ElementTree.ParseError as error:
        raise InputError(f"it is not well-formed XML ({error})") from error
    for element in root.iter():
        if not element.tag.startswith(_MATHML):
            element.tag = element.tag.rpartition("}")[2]
    articles = [
        article
        for article in root.iter("article")
        if article.find("front") is not None or article.find("body") is not None
    ]
    if not articles:
        raise InputError(f"it holds <{root.tag}>, and the only XML that is read is a JATS article")
    if len(articles) > 1:
        raise InputError(f"it holds {len(articles)} articles; save each as a file")
    [article] = articles
    about = "front/article-meta"
    titles = [
        f"<h1>{_inside(title, 1)}</h1>" for title in article.iterfind(f"{about}/title-group/article-title")
    ]
    parts = [
        *article.iterfind(f"{about}/abstract"),
        *article.iterfind(f"{about}/trans-abstract"),
        *(part for part in article if part.tag != "front"),
        *article.iterfind("front/notes"),
        *article.iterfind(f"{about}/permissions"),
    ]
    left_out = ["author details"] if article.find(f"{about}/contrib-group") is not None else []
    return Markup("".join([*titles, *(_html(part, 1) for part in parts)]), _metadata(article), left_out)


def _metadata(article: Element) -> dict[str, str]:
    about = "front/article-meta"
    authors = []
    for author in article.iterfind(f"{about}/contrib-group/contrib"):
        if author.get("contrib-type", "author") == "author":
            names = [author.findtext(f".//{part}", "") for part in ("given-names", "surname")]
            authors.append(author.findtext("collab") or " ".join(names))
    date = [article.findtext(f"{about}/pub-date[1]/{part}", "") for part in ("year", "month", "day")]
    title = article.find(f"{about}/title-group/article-title")
    return {
        "title": "" if title is None else "".join(title.itertext()),
        "author": "; ".join(authors),
        "date": "-".join(part.zfill(2) for part in date if part),
        "doi": article.findtext(f"{about}/article-id[@pub-id-type='doi']", ""),
    }


def _html(element: Element, level: int) -> str:
    name = element.tag
    if name in _UNREAD:
        return ""
    if name == "alternatives":  # one thing in several forms
        forms = sorted(element, key=lambda form: form.tag == "tex-math")
        return next(filter(None, (_html(form, level) for form in forms if "graphic" not in form.tag)), "")
    if name == "tex-math":  # often a whole LaTeX file
        source = (element.text or "").split(r"\begin{document}")[-1].split(r"\end{document}")[0]
        return escape(source.strip().strip("$"))
    if _is_note_mark(element):
        return CUT
    heading = ""
    if name in _NESTED:
        level = min(level + 1, 6)
        heading = _heading(element, level)
    elif name == "sub-article":  # a review or a reply
        level = 2
        heading = f"<h2>{escape(element.findtext('.//article-title') or 'Attached article')}</h2>"
    inside = heading + _inside(element, level)
    tag = name.removeprefix(_MATHML) if name.startswith(_MATHML) else _TAGS.get(name)
    if name == "label":
        return f"{inside} "
    if name == "title" or (not tag and name in (*_NESTED, "body", "back")):
        tag = "div"
    if not tag:
        return inside
    spans = "".join(
        f' {key}="{escape(value)}"' for key, value in element.items() if key in ("colspan", "rowspan")
    )
    return f"<{tag}{spans}>{inside}</{tag.split()[0]}>"


def _heading(section: Element, level: int) -> str:
    """The section's label and title, which are then emptied, so that they are read once."""
    parts = [*section.findall("label"), *section.findall("title")]
    title = " ".join(_inside(part, level) for part in parts)
    for part in parts:
        section.remove(part)
    usual = {"abstract": "Abstract", "ack": "Acknowledgements"}.get(section.tag, "")
    return f"<h{level}>{title or usual}</h{level}>"


def _inside(element: Element, level: int) -> str:
    pieces = [escape(element.text or "")]
    pieces += [_html(child, level) + escape(child.tail or "") for child in element]
    is_list = element.tag in _FIELD_LISTS or element.tag == "mixed-citation"
    return (" " if is_list else "").join(pieces)


def _is_note_mark(element: Element) -> bool:
    """Whether it is a raised pointer to a note or a reference."""
    if element.tag == "sup":
        return element.find("xref") is not None
    if element.tag != "xref":
        return False
    is_raised = element.find("sup") is not None and not (element.text or "").strip()
    return is_raised or element.get("ref-type") in ("fn", "table-fn")
