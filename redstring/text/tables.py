"""Documents from records: the lines of a JSON Lines file, or the rows of a DataFrame."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..records import Document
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


def from_record(record: Any, file: str = "", line: int = 0) -> Document:
    """A record's `text`, known by its `id`, within its `file` if it has one; else by its `line` or itself."""
    if isinstance(record, InputError):
        raise record
    fields = (
        {str(key).strip().lower(): value for key, value in record.items()}
        if isinstance(record, Mapping)
        else {}
    )
    if not isinstance(text := fields.get("text"), str) or not text.strip():
        raise InputError('it has no "text"' if "text" not in fields else f'its "text" is {text!r:.40}')
    id = _label(fields.get("id"))
    return Document(tidy(text), source=f"{file}#{id or f'line {line}'}" if file else id)


def _label(value: Any) -> str:
    """An id as text. pandas makes floats of a column of numbers that has a gap."""
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    return "" if value is None or str(value) == "<NA>" else str(value).strip()
