"""The text of one file, by its suffix. Formats with markup are read by way of HTML."""

import re
import zipfile
from pathlib import Path

from ..errors import InputError
from ..records import Document
from .markup import Markup, markup_document
from .tidying import tidy

MAX_BYTES = 50_000_000
HTML = (".html", ".htm", ".xhtml")
MARKDOWN = (".md", ".markdown")
ZIPPED = (".docx", ".epub")
JATS = (".xml", ".nxml")
LATEX = (".tex", ".ltx")
MARKUP = (*MARKDOWN, *HTML, *ZIPPED, *JATS, *LATEX, ".rst")
READ = (".txt", ".text", ".pdf", *MARKUP)
REFUSED = {
    **dict.fromkeys((".doc", ".rtf", ".odt", ".pptx"), "save it as .docx, PDF or text"),
    **dict.fromkeys((".json", ".parquet"), "pass a DataFrame, or save it as JSON Lines"),
}
_ENCODINGS = """ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32
    cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp932 cp949 gb18030 big5"""  # Unicode and Windows
_TEXT_PART = re.compile(r"(?i)\.(?:x?html?|xml|rels|opf)|(?:^|/)[^./]+$")  # of a zipped document


def read_file(path: Path) -> Document:
    suffix = path.suffix.lower()
    if suffix in REFUSED:
        raise InputError(f"{path}: {suffix} files are not read; {REFUSED[suffix]}")
    require_size(path, path.stat().st_size)
    if suffix == ".pdf":
        from .pdf import read_pdf

        return read_pdf(path)
    if suffix in MARKUP:
        return _read_markup(path, suffix)
    return Document(tidy(decoded(path)), path=str(path.resolve()))


def require_size(name: object, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is larger than {MAX_BYTES // 10**6} MB; split it")


def decoded(path: Path, is_html: bool = False) -> str:
    return _text(path.read_bytes(), path, is_html)


def _text(data: bytes, name: object, is_html: bool) -> str:
    import chardet

    encodings = None if is_html else _ENCODINGS.split()  # a page may declare any
    encoding = chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=encodings)["encoding"]
    try:
        return data.decode(encoding or "unknown").removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{name} is binary, or text in an unusual encoding; save it as UTF-8") from error


def _read_markup(path: Path, suffix: str) -> Document:
    try:
        return markup_document(_markup(path, suffix), str(path.resolve()))
    except RecursionError:
        raise InputError(f"{path} has parts that are nested too deeply") from None
    except InputError as error:
        if str(path) in str(error):
            raise
        raise InputError(f"{path}: {error}") from error


def _markup(path: Path, suffix: str) -> Markup:
    """The file as HTML. A format's library is loaded only when it is needed."""
    if suffix in HTML:
        return Markup(decoded(path, is_html=True), is_web_page=True)
    if suffix in ZIPPED:
        return _zipped_markup(path, suffix)
    if suffix in JATS:
        from .jats import read_jats

        return read_jats(decoded(path, is_html=True))
    if suffix in LATEX:
        from .latex import read_latex

        return read_latex(path, decoded)
    from .markdown import read_markdown, read_rst

    return read_rst(decoded(path)) if suffix == ".rst" else read_markdown(decoded(path))


def _zipped_markup(path: Path, suffix: str) -> Markup:
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            members = [member for member in archive.filelist if _TEXT_PART.search(member.filename)]
            require_size(f"the text of {path}", sum(member.file_size for member in members))
            parts = {member.filename: archive.read(member) for member in members}
            if suffix == ".docx":
                from .word import read_docx

                return read_docx(parts)
            from .epub import read_epub

            return read_epub(parts, lambda data: _text(data, "a chapter", is_html=True))
        except InputError:
            raise
        except Exception as error:  # whatever the zip and XML readers raise, or a part that is missing
            raise InputError(
                f"{path} is damaged, has a password, or is no {suffix} file ({error})"
            ) from error
