"""Reading the decisions in a review sheet that has been through a spreadsheet."""

import json
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..overrides import Overrides, as_overrides
from ..records import Override, normalise
from ..text.columns import key_of
from ..text.formats import decoded, require_size
from ..text.rows import Row, separated_rows, workbook_rows
from ..text.tables import WORKBOOKS

NAMES = ("name", "predicate", "other_name")
KEYED = (*NAMES, "type")  # what the column "key" has a copy of
ANSWERS = ("decision", "new_name", "new_type")
NO_CHANGE = ("", "keep", "ok")
# What a spreadsheet makes of a name such as SEPT2, 1E5 or -ase: a date, a power of ten, or an error.
CONVERTED = re.compile(
    r"\d{1,2}[-./] ?[^\W\d]{3,4}\.?([-/]\d+)?|(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)-\d\d"
    r"|\d{1,4}[-./]\d\d?[-./]\d{1,4}( [\d:]+)?"
    r"|\d[.,]\d+E[+-]\d+|#[A-Z/0]+[?!]|Err:\d+"
)
NUMBER = re.compile(r"[-+]?[\d.,]+%?")
GUARDED = re.compile(r"'[\s=+\-@]")
Cells = dict[str, str]  # a row's, by the name of their column


def read_review(path: str | os.PathLike[str]) -> Overrides:
    """The decisions in a review sheet, as `Overrides`. Rows and columns may be in any order.

    Args:
        path: What `write_review` wrote, as a spreadsheet saved it: CSV, .xlsx, .xls or .ods.

    >>> with open("review.csv", "w") as sheet:
    ...     print("name,predicate,other_name,decision", "ISBN,,,drop", sep="\\n", file=sheet)
    >>> rs.read_review("review.csv")
    Overrides(drop=['ISBN'])
    """
    file = Path(path).expanduser()
    listed: list[Override] = []
    sheets = [records for rows in _sheets(file) if (records := _records(rows, file)) is not None]
    if not sheets:
        raise InputError(f"{file} is no review sheet: no row names the columns decision and name")
    for number, cells in (record for records in sheets for record in records):
        try:
            listed += _decided(cells)
        except InputError as error:
            raise InputError(f"{file}, row {number}: {error}") from error
    try:
        return as_overrides(dict.fromkeys(listed))
    except InputError as error:
        raise InputError(f"{file}: {error}") from error


def _sheets(file: Path) -> list[list[Row]]:
    if not file.is_file():
        raise InputError(f"there is no file {file}")
    require_size(file, file.stat().st_size)
    if file.suffix.lower() in WORKBOOKS:
        return [rows for rows in workbook_rows(file).values() if rows]
    return [separated_rows(decoded(file).replace("\r\n", "\n").replace("\r", "\n"), "decision")]


def _records(rows: Sequence[Row], file: Path) -> list[tuple[int, Cells]] | None:
    """The numbered rows under the header, or None if there is no header."""
    header: list[str] = []
    records = []
    for number, cells in rows:
        if isinstance(cells, InputError):
            raise InputError(f"{file}, row {number}: {cells}")
        texts = [_text(cell) for cell in cells]
        columns = [re.sub(r"[\s-]+", "_", key_of(text)) for text in texts]
        if (
            set(columns) & set(ANSWERS)
            and set(columns) & {"name", "key"}
            and (not header or columns == header)
        ):
            header = columns
            if twice := [name for name in (*NAMES, *ANSWERS, "key") if header.count(name) > 1]:
                raise InputError(f"{file} has two columns called {twice[0]}")
        elif header:
            records.append((number, dict.fromkeys(header, "") | dict(zip(header, texts, strict=False))))
    return records if header else None


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return " ".join(unicodedata.normalize("NFC", str(cell)).split())


def _decided(cells: Cells) -> Iterator[Override]:
    decision = cells.get("decision", "").casefold()
    keyed = _from_key(cells) if cells.get("key") and decision != "add" else None
    if decision in NO_CHANGE and not cells.get("new_name") and not cells.get("new_type"):
        is_new = "key" in cells and not cells["key"] and all(map(cells.get, NAMES))
        if is_new and not decision:
            raise InputError("this fact is new, but has no decision: write add, or delete the row")
        return
    if decision == "add":
        words = [_typed(cells.get(column, "")) for column in NAMES]
        if not all(words) or cells.get("new_name") or cells.get("new_type"):
            raise InputError("add takes a name, a predicate and an other_name, and no new_name or new_type")
        yield "add", *words
        return

    words = list(filter(None, keyed or _names(cells)))
    kind, choices = {
        1: ("an entity", ["keep", "drop", "rename", "retype"]),
        2: ("a pair of names", ["keep", "same", "different"]),
        3: ("a fact", ["keep", "drop", "add"]),
    }[len(words)]
    if decision not in (*NO_CHANGE, *choices):
        raise InputError(f"{cells['decision']!r} is no decision on {kind}: write one of {', '.join(choices)}")
    if decision in ("same", "different", "drop"):
        yield decision, *words
    for change, column in (("rename", "new_name"), ("retype", "new_type")):
        if cells.get(column) and len(words) > 1:
            raise InputError(f"{column} belongs in the row of an entity, and this is {kind}")
        if cells.get(column):
            yield change, words[0], _typed(cells[column])
        elif decision == change:
            raise InputError(f"{change} needs a {column}")


def _names(cells: Cells) -> list[str]:
    """The name, predicate and other name in a row that has no key."""
    if not cells.keys() >= set(NAMES):
        raise InputError("it has no key, so the sheet needs the columns name, predicate and other_name")
    if number := next(filter(NUMBER.fullmatch, map(cells.__getitem__, NAMES)), ""):
        raise _may_be_changed(number)
    name, predicate, other_name = (_typed(cells[column]) for column in NAMES)
    if not name or (predicate and not other_name):
        raise InputError("it has a decision, but lacks a name")
    return [name, predicate, other_name]


def _from_key(cells: Cells) -> list[str]:
    """The same, as they were written. A cell that only the user can have changed must still agree."""
    try:
        words = json.loads(cells["key"])
    except ValueError:
        words = None
    if not (isinstance(words, list) and list(map(type, words)) == [str] * len(KEYED) and words[0]):
        raise InputError("its key is damaged: empty that cell, and see that the names are right")
    for column, word in zip(KEYED, words, strict=True):
        shown = cells.get(column, word)
        is_safe = word.isascii() and not re.search(r"\d|^\W|^(true|false)$", word, re.IGNORECASE)
        if is_safe and normalise(shown) != normalise(word):
            raise InputError(
                f"its {column} is {shown!r}, but its key has {word!r}. Write changes under new_name or "
                "new_type. If the row is one of your own, empty its key"
            )
    return words[: len(NAMES)]


def _may_be_changed(text: str) -> InputError:
    advice = "type it again after two apostrophes, so that the cell shows one"
    return InputError(f"{text!r} may be what a spreadsheet made of a name: {advice}")


def _typed(text: str) -> str:
    """What the user wrote, less the apostrophe that keeps a spreadsheet from changing it."""
    if CONVERTED.fullmatch(text):
        raise _may_be_changed(text)
    rest = text.removeprefix("'")
    is_guarded = GUARDED.match(text) or any(map(str.isdigit, rest))
    return rest if is_guarded else text
