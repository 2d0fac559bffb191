"""Documents from records: the rows of a table or a DataFrame, and the lines of a JSON Lines file."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import mode
from typing import Any

from more_itertools import spy

from ..errors import InputError, log
from ..metadata import plain_metadata, plain_value
from ..records import Document, Section, make_id
from . import columns, rows
from .columns import SAMPLE, TEXT_NAMES, is_filled, key_of
from .formats import MAX_BYTES, decoded, require_size
from .sections import LICENCE
from .tidying import plain, tidy

JSON_LINES = (".jsonl", ".ndjson")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SEPARATED = (".csv", ".tsv", ".tab")
TAGGED = (".ris", ".nbib")
TABLES = (*SEPARATED, *WORKBOOKS, *TAGGED, *JSON_LINES)
MOST_CELLS = 20_000_000  # rows times columns
# What identifies a row of an export, the surest first. "do" and "di" are tags for a DOI.
EXPORTED_IDS = ("id", "eid", "ut", "ut (unique wos id)", "ut (unique id)", "pmid", "doi", "do", "di")
_DOI = re.compile(r"10\.\d{4,}/\S+")
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,14})(?:\.0)?")  # 007 is an id, and 1.000 may be a thousand
_NO_TEXT = re.compile(
    r"[\W\d]*+|\W*+(?:n/?a|nan|null|none)\W*"
    r"|\W*+(?:no abstract(?: is| was)?(?: available| provided| found)?\W*$"
    r"|(?:an )?abstract (?:is )?(?:un|not )available).{0,60}",
    re.IGNORECASE,
)
_COPYRIGHT = re.compile(r"(?<=[.!?] )(?:Copyright:? )?(?:©|\([Cc]\) \d{4}).{0,250}\Z")


class NoText(InputError):
    """A record that was read whole, and has no abstract."""


@dataclass
class RecordSet:
    """Numbered records, each a dict or the `InputError` that says why not. `place` precedes a number."""

    place: str
    records: Iterable[tuple[Any, Any]]
    text_keys: Sequence[str]
    id_keys: Sequence[str] = ("id",)
    name: str = ""  # of its sheet
    first_texts: dict[str, str] = field(default_factory=dict)  # by DOI or the like

    def document(self, record: Any, file: str) -> Document:
        """A record's text and metadata, known by its id or else its text, within its `file` if any."""
        if isinstance(record, InputError):
            raise record
        names = {key_of(name): name for name in record} if isinstance(record, dict) else {}
        column = next((names[key] for key in self.text_keys if key in names), None)
        if column is None:
            raise InputError(f'it has no "{self.text_keys[0]}"')
        text = record[column]
        if not isinstance(text, str) or _NO_TEXT.fullmatch(text):
            kind = InputError if isinstance(text, list | dict) else NoText
            raise kind(f'its "{column}" is {repr(text)[:40] if is_filled(text) else "empty"}')
        text = tidy(text)

        ids = {key: _label(key, record[names[key]]) for key in self.id_keys if key in names}
        if "ut" in names and "ab" in names:
            ids.pop("id", None)  # Web of Science has its keywords there
        id = next(filter(None, ids.values()), "")
        if id and not ids.get("id") and self.first_texts.setdefault(id, text) != text:
            id = ""  # another passage of the same paper
        taken = [column, names["id"]] if "id" in ids else [column]
        metadata = plain_metadata({name: record[name] for name in record if name not in taken}, other=str)
        if not file:
            return Document(text, source=id, row_id=id, sections=_sections(text), metadata=metadata)
        source = f"{file}#{id or 'text ' + make_id(text)[:12]}"
        return Document(text, source=source, path=file, sections=_sections(text), metadata=metadata)


def _label(key: str, value: Any) -> str:
    """An id as text. A DOI is the same in either case, and with or without its address."""
    value = plain_value(value, other=str)
    label = "" if value is None else str(value).strip()
    if key in ("doi", "do", "di"):
        doi = _DOI.search(label)
        return doi[0].lower() if doi else ""
    return label if key == "id" or re.search(r"[1-9]", label) else ""  # not "NA" or 0


def _sections(text: str) -> tuple[Section, ...]:
    """Sets apart the publisher's copyright notice that ends many an abstract."""
    notice = _COPYRIGHT.search(text, max(0, len(text) - 300))
    if not notice or "\n\n" in text:
        return ()
    return Section("", 0, notice.start()), Section("", notice.start(), len(text), kind=LICENCE)


def has_no_id(source: str, file: str, digest: str) -> bool:
    """Whether a stored record of a file had no id. Stores of schema 1 knew such a record by its line."""
    label = source.removeprefix(f"{file}#")
    return label == f"text {digest[:12]}" or bool(re.fullmatch(r"line \d+", label))


def frame_records(frame: Any, text_column: str | None) -> RecordSet:
    """A DataFrame's rows, by their labels. An index named "id" counts as that column."""
    if frame.index.name == "id" and "id" not in frame:
        frame = frame.reset_index()
    names = columns.distinct_names(frame.columns)
    every = ((label, dict(zip(names, row, strict=True))) for label, *row in frame.itertuples(name=None))
    sample, records = spy(every, SAMPLE)
    keys = _text_keys("the DataFrame", sample or [(0, dict.fromkeys(names))], text_column)
    return RecordSet("row", records, keys)


def file_records(path: Path, text_column: str | None) -> Sequence[RecordSet | InputError]:
    """The records of a file, a set for each sheet, or why that is not read. A file of one text has none."""
    suffix = path.suffix.lower()
    if suffix in JSON_LINES:
        sample, lines = spy(json_lines(path), SAMPLE)
        if not sample:
            raise InputError(f"{path} is empty")
        return [RecordSet(f"{path}, line", lines, _text_keys(str(path), sample, text_column))]
    if suffix not in TABLES and not (suffix == ".txt" and _may_hold_records(path, text_column)):
        return []
    require_size(path, path.stat().st_size)
    if suffix in WORKBOOKS:
        return _sheets(path, text_column)
    text = decoded(path).replace("\r\n", "\n").replace("\r", "\n")
    if suffix in TAGGED or rows.is_tagged(text):
        return [_exported(str(path), "line", rows.tagged_records(text), text_column)]
    if suffix in SEPARATED or rows.is_separated(text, text_column):
        return [_table(str(path), "line", rows.separated_rows(text, text_column), text_column)]
    return []


def _may_hold_records(path: Path, text_column: str | None) -> bool:
    """A quick look, which spares most text files being decoded twice."""
    with path.open("rb") as file:
        opening = file.read(2000).decode("ascii", "ignore").replace("\x00", "").replace("\r", "")
    cells = set(map(key_of, re.split(f'[{rows.SEPARATORS}"\n]', opening)))
    has_name = not cells.isdisjoint([*TEXT_NAMES, key_of(text_column)])
    return has_name or "\t" in opening or rows.is_tagged(opening)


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


def _sheets(path: Path, text_column: str | None) -> list[RecordSet | InputError]:
    """Where a sheet names its text column, the others are not searched for prose."""
    sheets = rows.workbook_rows(path)
    openings = (cells for sheet in sheets.values() for _, cells in (sheet or [])[:SAMPLE])
    is_named = any(columns.names_the_text(cells, text_column) for cells in openings)
    found: list[RecordSet | InputError] = []
    for name, sheet in sheets.items():
        place = f"{path}, sheet {name!r}"
        try:
            if sheet is None:
                raise InputError(f"{place} is hidden")
            if sheet:
                found.append(replace(_table(place, "row", sheet, text_column, not is_named), name=name))
        except InputError as error:
            found.append(error)
    if not any(isinstance(sheet, RecordSet) for sheet in found):
        raise InputError("; ".join(map(str, found)) or f"{path} is empty")
    return found


def _table(
    place: str, unit: str, numbered: Sequence[rows.Row], text_column: str | None, may_guess: bool = True
) -> RecordSet:
    """The records under a table's header. The header may come again, as in files joined end to end."""
    readable = [(number, cells) for number, cells in numbered if isinstance(cells, list)]
    if not readable:
        raise InputError(
            f"{place}, {unit} {numbered[0][0]}: {numbered[0][1]}" if numbered else f"{place} is empty"
        )
    index = columns.header_index([cells for _, cells in readable[:SAMPLE]], text_column)
    if index is None:
        raise InputError(f"{place} needs a first row that names its columns, such as text and year")
    first, header = readable[index]
    names = columns.distinct_names(header)
    _require_cells(place, len(names) * len(numbered))
    repeated = list(map(key_of, header))
    width = max(len(header), mode(len(cells) for _, cells in readable))
    records: list[tuple[int, Any]] = []
    for number, cells in numbered:
        if isinstance(cells, InputError):
            records.append((number, cells))
        elif number <= first or (key_of(cells[0]) == repeated[0] and list(map(key_of, cells)) == repeated):
            continue
        elif len(cells) > width or any(map(is_filled, cells[len(header) :])):
            cause = f"it has {len(cells)} cells and the header {len(header)}: a text may lack quotation marks"
            records.append((number, InputError(cause)))
        else:
            records.append((number, dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))))
    return _exported(place, unit, records, text_column, may_guess)


def _exported(
    place: str, unit: str, records: list[tuple[int, Any]], text_column: str | None, may_guess: bool = True
) -> RecordSet:
    """Records whose cells were saved as text. A column that has only whole numbers becomes numbers."""
    whole = [record for _, record in records if isinstance(record, dict)]
    if not records:
        raise InputError(f"{place} has no records")
    names = dict.fromkeys(name for record in whole for name in record)
    _require_cells(place, len(names) * len(records))
    columns.refuse_our_own(place, names)
    for name in names:
        cells = [str(record.setdefault(name, "")).strip() for record in whole]
        is_numeric = all(cell in ("", "NA") or _WHOLE_NUMBER.fullmatch(cell) for cell in cells)
        for record, cell in zip(whole, cells, strict=True):
            if is_numeric:
                record[name] = "" if cell in ("", "NA") else int(cell.removesuffix(".0"))
            elif isinstance(record[name], str):
                record[name] = cell if cell.isascii() and cell.isprintable() else plain(cell)
    keys = _text_keys(place, records[:SAMPLE], text_column, may_guess)
    return RecordSet(f"{place}, {unit}", records, keys, EXPORTED_IDS)


def _require_cells(place: str, count: int) -> None:
    if count > MOST_CELLS:
        raise InputError(f"{place} has more than {MOST_CELLS // 10**6} million cells; split it")


def _text_keys(
    place: str, sample: Sequence[tuple[Any, Any]], text_column: str | None, may_guess: bool = True
) -> Sequence[str]:
    readable = [record for _, record in sample if isinstance(record, dict)]
    if not readable:  # so each says what is wrong with it
        return [key_of(text_column)] if text_column else TEXT_NAMES
    keys = columns.text_keys(place, readable, text_column)
    if not text_column and keys != TEXT_NAMES:
        if not may_guess:
            raise InputError(f"{place} has no text or abstract column")
        log.warning(f"The texts of {place} are taken from {keys[0]!r}; text_column names another column.")
    return keys
