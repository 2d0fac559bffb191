"""Documents from records: the lines of a JSON Lines file, or the rows of a DataFrame."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..records import Document, make_id
from .formats import MAX_BYTES, require_size
from .tidying import tidy


def json_lines(path: Path) -> Iterator[tuple[int, Any]]:
    """Each line's number and value, one at a time. A line that is not JSON has an `InputError` as value."""
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    try:
        with path.open(encoding=encoding) as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_BYTES + 1), ""), 1):
                require_size(f"{path}, line {number},", len(line))
                try:
                    if line.strip():
                        yield number, json.loads(line.lstrip("\ufeff"))
                except (ValueError, RecursionError) as error:
                    cause = f"{getattr(error, 'msg', 'too deep')} at column {getattr(error, 'colno', 1)}"
                    yield number, InputError(f"{cause}; each line must be one whole JSON object")
    except UnicodeError as error:
        raise InputError(f"{path} is not Unicode text: save it as UTF-8") from error


def table_rows(frame: Any) -> Iterator[tuple[Any, dict[Any, Any]]]:
    """Each row's label and values. An index named "id" counts as that column."""
    if "text" not in map(_field_name, frame.columns):
        raise InputError(f'a DataFrame needs a "text" column, and this has {[*frame.columns]!r:.100}')
    if frame.index.name == "id" and "id" not in frame:
        frame = frame.reset_index()
    for label, *values in frame.itertuples(name=None):
        yield label, dict(zip(frame.columns, values, strict=True))


def from_record(record: Any, file: str) -> Document:
    """A record's `text`, known by its `id` or else by its text, within its `file` if it has one."""
    if isinstance(record, InputError):
        raise record
    fields = {_field_name(key): record[key] for key in record} if isinstance(record, dict) else {}
    if "text" not in fields:
        raise InputError('it has no "text"')
    text = fields["text"]
    if not isinstance(text, str) or not text.strip():
        raise InputError(f'its "text" is {text!r:.40}')
    id = _label(fields.get("id"))
    text = tidy(text)
    if not file:
        return Document(text, source=id, row_id=id)
    return Document(text, source=f"{file}#{id or 'text ' + make_id(text)[:12]}", path=file)


def has_no_id(source: str, file: str, digest: str) -> bool:
    """Whether a stored record of a file had no id. Stores of schema 1 knew such a record by its line."""
    label = source.removeprefix(f"{file}#")
    return label == f"text {digest[:12]}" or bool(re.fullmatch(r"line \d+", label))


def _field_name(key: object) -> str:
    return str(key).strip().lower()


def _label(value: Any) -> str:
    """An id as text. pandas makes floats of a column of numbers that has a gap."""
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    return "" if value is None or str(value) == "<NA>" else str(value).strip()
