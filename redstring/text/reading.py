"""Finding the documents that a user's sources stand for."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError, log
from ..records import Document
from .formats import READ, REFUSED, read_file, require_size
from .tables import from_record, json_lines

Source = str | os.PathLike[str] | Document
Sources = Source | Iterable[Any]  # a DataFrame too
Skip = Callable[[str], None]  # is told why a file or a record was not read
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_documents(
    sources: Sources,
    tenant: str | None = None,
    skipped: list[str] | None = None,
    files: dict[str, bool] | None = None,
) -> list[Document]:
    return list(stream_documents(sources, tenant, skipped, files))


def stream_documents(
    sources: Sources,
    tenant: str | None = None,
    skipped: list[str] | None = None,
    files: dict[str, bool] | None = None,
) -> Iterator[Document]:
    """The documents of files, folders, globs, DataFrames and `Document`s, in order, each once.

    A source that cannot be read is an error. One unreadable file or record among others is added to
    `skipped`, with a warning. Each JSON Lines file is added to `files`, with whether all its lines were read.
    """
    skipped = [] if skipped is None else skipped
    files = {} if files is None else files
    digests: dict[str, str] = {}

    def skip(reason: str) -> None:
        skipped.append(reason)
        log.warning(f"Skipped: {reason}")

    several = isinstance(sources, Iterable) and not isinstance(sources, str | bytes | dict)
    for source in sources if several and not _is_table(sources) else [sources]:  # type: ignore[union-attr]
        rows: dict[str, str] = {}
        for document in _expand(source, skip, files):
            document = replace(document, tenant=tenant) if tenant else document
            is_taken = digests.get(document.id, document.digest) != document.digest
            if (
                document.row_id
                and rows.setdefault(document.id, document.digest) == document.digest
                and is_taken
            ):
                document = document.known_by_text()  # an earlier frame has this id
            if document.id not in digests:
                digests[document.id] = document.digest
                yield document
            elif digests[document.id] != document.digest:
                problem = f"two different documents have the source {document.source!r}"
                if not isinstance(source, str | os.PathLike):
                    raise InputError(problem)
                skip(f"{problem}; the first is kept")
    if not digests:
        raise InputError(
            f"there is nothing to read: {skipped[0] if skipped else 'give a file, a folder or a Document'}"
        )


def _is_table(source: object) -> bool:
    return hasattr(source, "columns") and hasattr(source, "itertuples")


def _expand(source: Any, skip: Skip, files: dict[str, bool]) -> Iterator[Document]:
    if isinstance(source, Document):
        yield _checked(source)
    elif _is_table(source):
        if "text" not in (str(name).strip().lower() for name in source.columns):
            raise InputError(f'a DataFrame needs a "text" column, and this has {[*source.columns]!r:.100}')
        rows = source.reset_index() if source.index.name == "id" and "id" not in source else source
        for label, *values in rows.itertuples(name=None):
            yield from _record(dict(zip(rows.columns, values, strict=True)), f"row {label}", skip)
    elif not isinstance(source, str | os.PathLike):
        raise InputError(f"expected a path, a Document or a DataFrame, not {type(source).__name__}")
    elif os.path.isfile(path := os.path.expanduser(source)):
        yield from _file(Path(path), skip, files)
    else:
        for file in _files(path, skip):
            try:
                yield from _file(file, skip, files)
            except InputError as error:
                skip(str(error))


def _files(path: str, skip: Skip) -> list[Path]:
    """What a folder or a glob holds that looks like a document. Hidden files and Word's lock files do not."""
    is_glob = not os.path.isdir(path) and glob.has_magic(path) and "\x00" not in path and len(path) < 1000
    found = []
    for match in glob.glob(path, recursive=True) if is_glob else [path]:
        found += [Path(match)] * (is_glob and not os.path.isdir(match))
        for folder, folders, names in os.walk(
            match, onerror=lambda e: skip(str(e)) if os.path.isdir(e.filename) else None
        ):
            folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
            found += [Path(folder, name) for name in names if not name.startswith(".")]
    # A glob that ends in a suffix asks for those files, whatever they are.
    suffixes = {*READ, *REFUSED, Path(path).suffix.lower() if is_glob else ".txt"} - {""}
    if files := sorted({f for f in found if f.suffix.lower() in suffixes and not f.name.startswith("~$")}):
        return files
    if os.path.isdir(path):
        raise InputError(f"{path} holds no {', '.join(READ)} file")
    hint = "; to build from a string, pass Document(text)" if " " in path else ""
    raise InputError(f"there is no file {'that matches ' * is_glob}{path[:120]!r}{hint}")


def _file(path: Path, skip: Skip, files: dict[str, bool]) -> Iterator[Document]:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not an ordinary file")
        if path.suffix.lower() not in (".jsonl", ".ndjson"):
            yield _checked(read_file(path))
            return
        file = str(path.resolve())
        files[file] = False
        lines = 0
        read = 0
        for number, record in json_lines(path):
            lines += 1
            for document in _record(record, f"{path}, line {number}", skip, file):
                read += 1
                yield document
        if not lines:
            raise InputError(f"{path} is empty")
        files[file] = read == lines
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from error


def _record(record: Any, place: str, skip: Skip, file: str = "") -> Iterator[Document]:
    try:
        yield _checked(from_record(record, file))
    except InputError as error:
        skip(f"{place}: {error}")


def _checked(document: Document) -> Document:
    name = document.path or f"the document {document.source!r}"
    require_size(name, len(document.text))
    if not document.text.strip():
        raise InputError(f"{name} is empty")
    if broken := _SURROGATE.search(document.text):
        raise InputError(f"{name} has half a surrogate pair at character {broken.start()}")
    if _SURROGATE.search(document.source + document.path):
        raise InputError(f"{name!a} has a name that is not Unicode: rename it")
    return document
