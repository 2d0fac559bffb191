"""The text of one file, by its suffix."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..records import Document
from .tidying import RAISED, tidy

MAX_BYTES = 50_000_000
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
ENCODINGS += [*(f"cp{page}" for page in (*range(1250, 1258), 932, 949)), "gb18030", "big5"]  # Windows's
READ = (".txt", ".text", ".md", ".markdown", ".html", ".htm", ".xhtml", ".pdf", ".docx", ".jsonl", ".ndjson")
REFUSED = dict.fromkeys((".doc", ".rtf", ".odt", ".epub", ".pptx"), "save it as .docx, PDF or text")
REFUSED |= dict.fromkeys(
    (".csv", ".tsv", ".xlsx", ".json", ".parquet"), "pass a DataFrame, or save it as JSON Lines"
)
_BLOCKS = """address article aside blockquote caption dd div dl dt figcaption footer h1 h2 h3 h4 h5 h6 header
    hr li main ol p pre section summary table tr ul"""
_UNREAD = (
    "script, style, template, noscript, nav, title, svg, [hidden], a[href^='#footnote'], a[href^='#endnote']"
)
_FRONT_MATTER = re.compile(r"(?s)\A---\r?\n\w+:.*?\n---\r?\n")
_DECLARED = re.compile(rb"(?i)<meta[^>]*charset|<\?xml[^>]*encoding")
_BINARY = re.compile("[\x00-\x08]")


def read_file(path: Path) -> Document:
    suffix, pages = path.suffix.lower(), tuple[int, ...]()
    if suffix in REFUSED:
        raise InputError(f"{path}: {suffix} files are not read; {REFUSED[suffix]}")
    require_size(path, path.stat().st_size)
    if suffix == ".pdf":
        from .pdf import read_pdf

        text, pages = read_pdf(path)
    elif suffix == ".docx":
        text = _html_text(_docx_html(path))
    elif suffix in (".html", ".htm", ".xhtml"):
        text = _html_text(_decoded(path))
    elif suffix in (".md", ".markdown"):
        from markdown_it import MarkdownIt

        body = _FRONT_MATTER.sub("", _decoded(path))
        text = _html_text(MarkdownIt().enable("table").render(body), keep_lines=True)
    else:
        text = tidy(_decoded(path))
    return Document(text, path=str(path.resolve()), pages=pages)


def require_size(name: object, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is larger than {MAX_BYTES // 10**6} MB; split it")


def _decoded(path: Path) -> str:
    import chardet

    data = path.read_bytes()
    likely = None if _DECLARED.search(data, 0, 4096) else ENCODINGS  # chardet reads a page's declaration
    encoding = chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=likely)["encoding"]
    with suppress(UnicodeError):
        if encoding and not _BINARY.search(text := data.decode(encoding)):
            return text.removeprefix("\ufeff")
    raise InputError(f"{path} is binary, or text in an unusual encoding; save it as UTF-8")


def _html_text(html: str, keep_lines: bool = False) -> str:
    """What a reader sees, with a blank line between blocks."""
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html.replace("\u2029", "\n"))
    for element in page.css(_UNREAD):
        element.remove()
    for element in page.css("sup"):
        element.insert_before(element.text().translate(RAISED))
        element.remove()
    for selector, gap in ((", ".join(_BLOCKS.split()), "\u2029"), ("td, th", " | "), ("br", "\u2029")):
        for element in page.css(selector):
            element.insert_before(gap)
            element.insert_after(gap * (selector != "td, th"))
    blocks = (block.strip(" |\t\r\n") for block in (page.body.text() if page.body else "").split("\u2029"))
    lines = (block if keep_lines else re.sub(r"(?<!-)\s+", " ", block) for block in blocks)
    return tidy("\n\n".join(filter(str.strip, lines)))


def _docx_html(path: Path) -> str:
    import mammoth

    try:
        with zipfile.ZipFile(path) as archive:
            require_size(
                f"the text of {path}",
                sum(f.file_size for f in archive.filelist if f.filename.endswith(".xml")),
            )
        with path.open("rb") as file:
            return mammoth.convert_to_html(
                file, convert_image=lambda image: [], include_embedded_style_map=False
            ).value
    except InputError:
        raise
    except Exception as error:  # mammoth lets through whatever its zip and XML readers raise
        raise InputError(f"{path} is damaged, has a password, or is no .docx file ({error})") from error
