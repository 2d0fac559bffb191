"""Turning files into documents."""

import os
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..records import Document

Source = str | os.PathLike[str] | Document
Sources = Source | Iterable[Source]

MAX_BYTES = 50_000_000
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
FOLDER_SUFFIXES = (".txt", ".md", ".pdf")
MARKUP_SUFFIXES = (".html", ".htm", ".rtf", ".docx", ".doc", ".odt", ".epub")
_BINARY = re.compile("[\x00-\x08]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_documents(sources: Sources, tenant: str | None = None) -> list[Document]:
    """The documents that paths, folders and `Document`s stand for, in order, each once."""
    several = isinstance(sources, Iterable) and not isinstance(sources, str | bytes)
    documents: dict[str, Document] = {}
    for source in sources if several else [sources]:  # type: ignore[union-attr]
        for document in _expand(source):
            document = replace(document, tenant=tenant) if tenant else document
            _check(document)
            if documents.setdefault(document.id, document).text != document.text:
                raise InputError(f"two different documents have the source {document.source!r}")
    if not documents:
        raise InputError("there is nothing to read: give a file, a folder or a Document")
    return list(documents.values())


def _expand(source: object) -> list[Document]:
    if isinstance(source, Document):
        return [source]
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"expected a path or a Document, not {type(source).__name__}")
    path = os.path.expanduser(source)
    if os.path.isfile(path):
        return [read_file(Path(path))]
    if not os.path.isdir(path):
        hint = "; to build from a string, pass Document(text)" if " " in path else ""
        raise InputError(f"there is no file {path[:120]!r}{hint}")
    files = [
        file
        for file in sorted(Path(path).rglob("*"))
        if file.suffix.lower() in FOLDER_SUFFIXES and file.is_file()
        if not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
    if not files:
        raise InputError(f"{path} holds no {', '.join(FOLDER_SUFFIXES)} file")
    return [read_file(file) for file in files]


def read_file(path: Path) -> Document:
    """A text, Markdown or PDF file, with its line ends and accents in one form."""
    suffix = path.suffix.lower()
    if suffix in MARKUP_SUFFIXES:
        raise InputError(f"{path}: {suffix} files are not read; save it as text or PDF")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES // 10**6} MB; split it")
        text = _pdf_text(path) if suffix == ".pdf" else _plain_text(path)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from error
    text = unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))
    return Document(text, path=str(path.resolve()))


def _plain_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, explain=False).best()
    if match is None or _BINARY.search(str(match)):
        raise InputError(f"{path} is binary, or text in an unusual encoding; save it as UTF-8")
    return str(match)


def _pdf_text(path: Path) -> str:
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(path) as pdf:
            text = "\n".join(page.get_textpage().get_text_range() for page in pdf)
    except pypdfium2.PdfiumError as error:
        raise InputError(f"{path} cannot be opened as a PDF: {error}") from error
    if not text.strip():
        raise InputError(f"{path} has no text layer, as with a scan; run OCR on it first")
    return re.sub("[\x00-\x08\ufffe]", "", text)  # PDFium's marks for a hyphen at a line end


def _check(document: Document) -> None:
    name = document.path or f"the document {document.source!r}"
    if not document.text.strip():
        raise InputError(f"{name} is empty")
    if broken := _SURROGATE.search(document.text):
        raise InputError(f"{name} has half a surrogate pair at character {broken.start()}")
