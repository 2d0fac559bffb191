"""The text of one file, by its suffix."""

import logging
import re
import zipfile
from pathlib import Path

from ..errors import InputError
from ..records import Document
from .tidying import tidy, tidy_pages

MAX_BYTES, MAX_PAGES = 50_000_000, 5000
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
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
_BINARY = re.compile("[\x00-\x08]")


def read_file(path: Path) -> Document:
    suffix, pages = path.suffix.lower(), ()
    if suffix in REFUSED:
        raise InputError(f"{path}: {suffix} files are not read; {REFUSED[suffix]}")
    require_size(path, path.stat().st_size)
    if suffix == ".pdf":
        text, pages = _pdf(path)  # type: ignore[assignment]
    elif suffix == ".docx":
        text = _html_text(_docx_html(path))
    elif suffix in (".html", ".htm", ".xhtml"):
        from bs4.dammit import EncodingDetector

        data = path.read_bytes()
        text = _html_text(_decoded(path, data, EncodingDetector.find_declared_encoding(data, is_html=True)))
    elif suffix in (".md", ".markdown"):
        from markdown_it import MarkdownIt

        body = re.sub(
            r"(?s)\A---\r?\n\w+:.*?\n---\r?\n", "", _decoded(path, path.read_bytes())
        )  # front matter
        text = _html_text(MarkdownIt().enable("table").render(body), keep_lines=True)
    else:
        text = tidy(_decoded(path, path.read_bytes()))
    return Document(text, path=str(path.resolve()), pages=pages)


def require_size(name: object, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is larger than {MAX_BYTES // 10**6} MB; split it")


def _decoded(path: Path, data: bytes, declared: str | None = None) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=[*ENCODINGS, *filter(None, [declared])], explain=False).best()
    if match is None or _BINARY.search(str(match)):
        raise InputError(f"{path} is binary, or text in an unusual encoding; save it as UTF-8")
    return str(match).removeprefix("\ufeff")


def _html_text(html: str, keep_lines: bool = False) -> str:
    """What a reader sees, with a blank line between blocks."""
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html.replace("\u2029", "\n"))
    for element in page.css(_UNREAD):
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


def _pdf(path: Path) -> tuple[str, tuple[int, ...]]:
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(path) as pdf:
            if len(pdf) > MAX_PAGES:
                raise InputError(f"{path} has more than {MAX_PAGES} pages; split it")
            pages = [page.get_textpage().get_text_range() for page in pdf]
    except pypdfium2.PdfiumError as error:
        raise InputError(f"{path} cannot be opened as a PDF: {error}") from error
    if len(blank := [n for n, page in enumerate(pages, 1) if not page.strip()]) == len(pages):
        raise InputError(f"{path} has no text layer, as with a scan; run OCR on it first")
    if blank:
        said = (
            f"{path} has no text on {len(blank)} page(s), such as page {blank[0]}; a scanned page needs OCR"
        )
        logging.getLogger("redstring").warning(said)
    # PDFium joins a line that ends in a hyphen to the next, and leaves one of these marks.
    return tidy_pages([_BINARY.sub("", re.sub("[\x02\ufffe](?:\r\n)?", "-\n", page)) for page in pages])
