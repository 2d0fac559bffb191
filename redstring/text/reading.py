"""Finding the documents that a user's sources stand for."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import InputError, log
from ..records import Document
from .folders import files_in
from .formats import read_file, require_size
from .headings import find_sections
from .tables import NoText, RecordSet, file_records, frame_records

Sources = str | os.PathLike[str] | Document | Iterable[Any]  # a DataFrame too
MOST_WARNINGS = 5  # of the records of one table
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_documents(
    sources: Sources,
    tenant: str | None = None,
    skipped: list[str] | None = None,
    files: dict[str, bool] | None = None,
    text_column: str | None = None,
) -> list[Document]:
    return list(stream_documents(sources, tenant, skipped, files, text_column))


def stream_documents(
    sources: Any,
    tenant: str | None = None,
    skipped: list[str] | None = None,
    files: dict[str, bool] | None = None,
    text_column: str | None = None,
) -> Iterator[Document]:
    """The documents of files, folders, globs, DataFrames and `Document`s, in order, each once.

    A source that cannot be read is an error. One unreadable file or record among others is added to
    `skipped`, with a warning. Each file of records is added to `files`, with whether all of it was read.
    """
    if not isinstance(text_column, str | None):
        raise InputError(f"text_column must be the name of one column, not {text_column!r:.60}")
    reader = _SourceReader([] if skipped is None else skipped, {} if files is None else files, text_column)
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
    text_column: str | None
    unreadable: int = 0  # records and sheets of the present file

    def skip(self, reason: object) -> None:
        self.skipped.append(str(reason))
        log.warning(f"Skipped: {reason}")

    def documents(self, source: object) -> Iterator[Document]:
        if isinstance(source, Document):
            yield _checked(source)
        elif _is_table(source):
            yield from self._records(frame_records(source, self.text_column))
        elif not isinstance(source, str | os.PathLike):
            raise InputError(f"expected a path, a Document or a DataFrame, not {type(source).__name__}")
        elif os.path.isfile(path := os.path.expanduser(source)):
            yield from self._file(Path(path))
        else:
            for file in files_in(path, self.skip):
                try:
                    yield from self._file(file)
                except InputError as error:
                    self.skip(error)

    def _file(self, path: Path) -> Iterator[Document]:
        try:
            if path.exists() and not path.is_file():
                raise InputError(f"{path} is not an ordinary file")
            if sheets := file_records(path, self.text_column):
                yield from self._sheets(sheets, str(path.resolve()))
            else:
                yield _checked(read_file(path))
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}") from error

    def _sheets(self, sheets: Sequence[RecordSet | InputError], file: str) -> Iterator[Document]:
        """The documents of a file of records. Each sheet of a workbook may number its rows from 1."""
        self.files[file] = False
        self.unreadable = 0
        earlier: dict[str, str] = {}  # the digests of the sheets before, by source
        for sheet in sheets:
            if isinstance(sheet, InputError):
                self.skip(sheet)
                self.unreadable += 1
                continue
            own = {}
            for document in self._records(sheet, file):
                if earlier.get(document.source, document.digest) != document.digest:
                    document = replace(document, source=f"{document.source} in {sheet.name}")
                own[document.source] = document.digest
                yield document
            earlier |= own
        self.files[file] = bool(earlier) and not self.unreadable

    def _records(self, records: RecordSet, file: str = "") -> Iterator[Document]:
        """Every record that is left out is listed, and the first few of each kind are warned of."""
        left_out: Counter[str] = Counter()
        for label, record in records.records:
            try:
                yield _checked(records.document(record, file))
            except InputError as error:
                kind = "empty" if isinstance(error, NoText) else "unreadable"
                left_out[kind] += 1
                note = self.skip if left_out[kind] <= MOST_WARNINGS else self.skipped.append
                note(f"{records.place} {label}: {error}")
        self.unreadable += left_out["unreadable"]
        for kind, count in left_out.items():
            if count > MOST_WARNINGS:
                log.warning(
                    f"Skipped: {count - MOST_WARNINGS} more {kind} records of {file or 'the DataFrame'}"
                )


def _checked(document: Document) -> Document:
    name = document.path or f"the document {document.source!r}"
    require_size(name, len(document.text))
    if not document.text.strip():
        raise InputError(f"{name} is empty")
    if broken := _SURROGATE.search(document.text):
        raise InputError(f"{name} has half a surrogate pair at character {broken.start()}")
    if _SURROGATE.search(document.source + document.path):
        raise InputError(f"{name!a} has a name that is not Unicode: rename it")
    return document if document.sections else replace(document, sections=find_sections(document.text))
