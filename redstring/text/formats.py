"""The text of one file, by its suffix. Markdown and Word files are read by way of HTML."""

import re
import zipfile
from pathlib import Path

from ..errors import InputError
from ..records import Document
from .tidying import RAISED, plain, tidy

MAX_BYTES = 50_000_000
HTML = (".html", ".htm", ".xhtml")
MARKDOWN = (".md", ".markdown")
READ = (".txt", ".text", *MARKDOWN, *HTML, ".pdf", ".docx")
REFUSED = {
    **dict.fromkeys((".doc", ".rtf", ".odt", ".epub", ".pptx"), "save it as .docx, PDF or text"),
    **dict.fromkeys((".json", ".parquet"), "pass a DataFrame, or save it as JSON Lines"),
}
_ENCODINGS = """ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32
    cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp932 cp949 gb18030 big5"""  # Unicode and Windows
_BLOCKS = """address, article, aside, blockquote, br, caption, dd, div, dl, dt, figcaption, footer,
    h1, h2, h3, h4, h5, h6, header, hr, li, main, ol, p, pre, section, summary, table, tr, ul"""
_UNREAD = """script, style, template, noscript, nav, title, svg, [hidden],
    a[href^='#footnote'], a[href^='#endnote']"""
_BLOCK_EDGE = "\u2029"  # Unicode's paragraph separator
_FRONT_MATTER = re.compile(r"(?s)\A---\r?\n\w+:.*?\n---\r?\n")


def read_file(path: Path) -> Document:
    suffix = path.suffix.lower()
    if suffix in REFUSED:
        raise InputError(f"{path}: {suffix} files are not read; {REFUSED[suffix]}")
    require_size(path, path.stat().st_size)
    if suffix == ".pdf":
        from .pdf import read_pdf

        return read_pdf(path)
    if suffix == ".docx":
        text = _html_text(_docx_html(path))
    elif suffix in HTML:
        text = _html_text(decoded(path, is_html=True))
    elif suffix in MARKDOWN:
        from markdown_it import MarkdownIt

        body = _FRONT_MATTER.sub("", plain(decoded(path)))
        text = _html_text(MarkdownIt().enable("table").render(body), keep_lines=True)
    else:
        text = tidy(decoded(path))
    return Document(text, path=str(path.resolve()))


def require_size(name: object, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is larger than {MAX_BYTES // 10**6} MB; split it")


def decoded(path: Path, is_html: bool = False) -> str:
    import chardet

    data = path.read_bytes()
    encodings = None if is_html else _ENCODINGS.split()  # a page may declare any
    encoding = chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=encodings)["encoding"]
    try:
        return data.decode(encoding or "unknown").removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{path} is binary, or text in an unusual encoding; save it as UTF-8") from error


def _html_text(html: str, keep_lines: bool = False) -> str:
    """What a reader sees, with a blank line between blocks. A table's row is a block."""
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html.replace(_BLOCK_EDGE, "\n"))
    for element in page.css(_UNREAD):
        element.remove()
    for element in page.css("sup"):
        element.insert_before(element.text().translate(RAISED))
        element.remove()
    for element in page.css(_BLOCKS):
        element.insert_before(_BLOCK_EDGE)
        element.insert_after(_BLOCK_EDGE)
    for element in page.css("td, th"):
        element.insert_before(" | ")
    text = page.body.text() if page.body else ""
    blocks = [block.strip(" |\t\r\n") for block in text.split(_BLOCK_EDGE)]
    if not keep_lines:  # a line end after a hyphen stays, so that `tidy` can mend the word
        blocks = [re.sub(r"(?<!-)\s+", " ", block) for block in blocks]
    return tidy("\n\n".join(filter(str.strip, blocks)))


def _docx_html(path: Path) -> str:
    import mammoth

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(part.file_size for part in archive.filelist if part.filename.endswith(".xml"))
        require_size(f"the text of {path}", size)
        return mammoth.convert_to_html(
            path, convert_image=lambda _: [], include_embedded_style_map=False
        ).value
    except InputError:
        raise
    except Exception as error:  # mammoth lets through whatever its zip and XML readers raise
        raise InputError(f"{path} is damaged, has a password, or is no .docx file ({error})") from error
