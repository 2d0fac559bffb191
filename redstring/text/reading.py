"""Finding the documents that a user's sources stand for."""

import glob
import os
import re
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import InputError, log
from ..records import Document
from .formats import JSON_LINES, READ, REFUSED, read_file, require_size
from .tables import from_record, json_lines, table_rows

Sources = str | os.PathLike[str] | Document | Iterable[Any]  # a DataFrame too
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_documents(
    sources: Sources,
    tenant: str | None = None,
    skipped: list[str] | None = None,
    files: dict[str, bool] | None = None,
) -> list[Document]:
    return list(stream_documents(sources, tenant, skipped, files))


def stream_documents(
    sources: Any,
    tenant: str | None = None,
    skipped: list[str] | None = None,
    files: dict[str, bool] | None = None,
) -> Iterator[Document]:
    """The documents of files, folders, globs, DataFrames and `Document`s, in order, each once.

    A source that cannot be read is an error. One unreadable file or record among others is added to
    `skipped`, with a warning. Each JSON Lines file is added to `files`, with whether all its lines were read.
    """
    reader = _SourceReader([] if skipped is None else skipped, {} if files is None else files)
    if _is_table(sources) or isinstance(sources, str | bytes | dict) or not isinstance(sources, Iterable):
        sources = [sources]
    digests: dict[str, str] = {}  # by document id
    for source in sources:
        rows: dict[str, str] = {}  # the same, for this source alone
        for document in reader.documents(source):
            if tenant:
                document = replace(document, tenant=tenant)
            digest = document.digest
            is_first_row = document.row_id and rows.setdefault(document.id, digest) == digest
            if is_first_row and digests.get(document.id, digest) != digest:
                document = document.known_by_text()  # an earlier frame has this id
            if document.id not in digests:
                digests[document.id] = digest
                yield document
            elif digests[document.id] != digest:
                problem = f"two different documents have the source {document.source!r}"
                if not isinstance(source, str | os.PathLike):
                    raise InputError(problem)
                reader.skip(f"{problem}; the first is kept")
    if not digests:
        reason = reader.skipped[0] if reader.skipped else "give a file, a folder or a Document"
        raise InputError(f"there is nothing to read: {reason}")


def _is_table(source: object) -> bool:
    return hasattr(source, "itertuples")


@dataclass
class _SourceReader:
    skipped: list[str]
    files: dict[str, bool]

    def skip(self, reason: object) -> None:
        self.skipped.append(str(reason))
        log.warning(f"Skipped: {reason}")

    def documents(self, source: object) -> Iterator[Document]:
        if isinstance(source, Document):
            yield _checked(source)
        elif _is_table(source):
            yield from self._records(table_rows(source), "row")
        elif not isinstance(source, str | os.PathLike):
            raise InputError(f"expected a path, a Document or a DataFrame, not {type(source).__name__}")
        elif os.path.isfile(path := os.path.expanduser(source)):
            yield from self._file(Path(path))
        else:
            for file in self._files_in(path):
                try:
                    yield from self._file(file)
                except InputError as error:
                    self.skip(error)

    def _files_in(self, path: str) -> list[Path]:
        """What a folder or a glob holds that looks like a document. Word's lock files do not."""
        suffixes = {*READ, *REFUSED}
        if os.path.isdir(path):
            found = list(self._walk(path))
            problem = f"{path} holds no {', '.join(READ)} file"
        else:
            could_match = glob.has_magic(path) and "\x00" not in path and len(path) < 1000
            matches = glob.glob(path, recursive=True) if could_match else []
            found = [file for match in matches for file in self._walk(match)]
            suffixes.add(Path(path).suffix.lower() or ".txt")  # "*.log" asks for those, whatever they are
            problem = f"there is no file {'that matches ' if could_match else ''}{path[:120]!r}"
            if " " in path:
                problem += "; to build from a string, pass Document(text)"
        files = {file for file in found if file.suffix.lower() in suffixes and not file.name.startswith("~$")}
        if not files:
            raise InputError(problem)
        return sorted(files)

    def _walk(self, path: str) -> Iterator[Path]:
        """The file itself, or all that are in the folder and are not hidden."""
        if not os.path.isdir(path):
            yield Path(path)
            return
        for folder, folders, names in os.walk(path, onerror=self.skip):
            folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
            yield from (Path(folder, name) for name in names if not name.startswith("."))

    def _file(self, path: Path) -> Iterator[Document]:
        try:
            if path.exists() and not path.is_file():
                raise InputError(f"{path} is not an ordinary file")
            if path.suffix.lower() in JSON_LINES:
                yield from self._json_lines(path)
            else:
                yield _checked(read_file(path))
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}") from error

    def _json_lines(self, path: Path) -> Iterator[Document]:
        file = str(path.resolve())
        self.files[file] = False
        if not any(json_lines(path)):
            raise InputError(f"{path} is empty")
        self.files[file] = yield from self._records(json_lines(path), f"{path}, line", file)

    def _records(
        self, records: Iterable[tuple[Any, Any]], place: str, file: str = ""
    ) -> Generator[Document, None, bool]:
        """The documents of labelled records. It returns whether all could be read."""
        all_read = True
        for label, record in records:
            try:
                yield _checked(from_record(record, file))
            except InputError as error:
                self.skip(f"{place} {label}: {error}")
                all_read = False
        return all_read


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
