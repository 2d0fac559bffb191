"""The rows of cells in a CSV file, a workbook, or a file of tagged references."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import InputError
from .columns import SAMPLE, header_index, is_filled, names_the_text
from .formats import MAX_BYTES, require_size

Row = tuple[int, Any]  # its number, and its cells or the `InputError` that says why it has none
SEPARATORS = ",;\t|"
LONGEST_TITLE = 300  # characters above the header of a table in a .txt file
_STATED_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t]*$', re.MULTILINE | re.IGNORECASE)  # a line for Excel
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_FIRST_TAG = re.compile(r"\s*(?:PMID- \d|TY  - \w|FN .*\nVR 1)")  # of PubMed, RIS and Web of Science
_DASHED_TAG = re.compile(r"(?=.{4}-)([A-Z][A-Z\d]+) *-(.*)")
_BARE_TAG = re.compile(r"([A-Z][A-Z\d])($| .*)")  # Web of Science's
_OPENING_TAGS = ("PMID", "TY", "PT")
_LISTED_TAGS = ("AU", "AF", "C1", "CR")  # each further line of these is another item


def separated_rows(text: str, text_column: str | None) -> list[Row]:
    """The rows that are not blank, split at the separator that makes the best table of them."""
    if stated := _STATED_SEPARATOR.match(text):
        return list(_split(text[stated.end() :], stated[1]))

    def fit(separator: str) -> tuple[bool, int]:
        rows = [cells for _, cells in islice(_split(text, separator), SAMPLE) if isinstance(cells, list)]
        if not rows:
            return False, 0
        index = header_index(rows, text_column) or 0
        width = len(rows[index])
        regular_rows = sum(len(row) == width for row in rows[index:])
        return names_the_text(rows[index], text_column), regular_rows * width

    return list(_split(text, max(SEPARATORS, key=fit)))


def _split(text: str, separator: str) -> Iterator[Row]:
    if separator == "\t" and _has_a_row_a_line(text):  # Web of Science does not escape its quotation marks
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield number, [_unquoted(cell) for cell in line.split("\t")]
        return
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        number = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield number, InputError(f"its quotation marks do not pair up, as far as line {reader.line_num}")
            continue
        if any(map(is_filled, cells)):
            yield number, cells


def _has_a_row_a_line(text: str) -> bool:
    tabs = [line.count("\t") for line in text.split("\n") if line.strip()]
    return len(set(tabs[1:])) == 1 and tabs[1] >= tabs[0] > 0


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def is_separated(text: str, text_column: str | None) -> bool:
    """Whether a text file is a table of texts from start to end, and not a paper that has a table in it."""
    opening = "\n".join(text.split("\n", SAMPLE)[:SAMPLE])
    rows = [cells for _, cells in separated_rows(opening, text_column) if isinstance(cells, list)]
    index = header_index(rows, text_column)
    if index is None or sum(len(cell) for row in rows[:index] for cell in row) > LONGEST_TITLE:
        return False
    header, *records = rows[index:]
    if header[:2] == ["PT", "AU"]:  # from Web of Science, with or without abstracts
        return True
    is_named = names_the_text(header, text_column) or names_the_text(header, None)
    widths = Counter(len(record) for record in records if len(record) >= len(header) > 1)
    return is_named and max(widths.values(), default=0) > 0.7 * len(records)


def is_tagged(text: str) -> bool:
    return bool(_FIRST_TAG.match(text))


def tagged_records(text: str) -> list[tuple[int, dict[str, str]]]:
    """Each reference's first line, and its fields by tag. The values of a repeated tag are joined."""
    records: list[tuple[int, dict[str, str]]] = []
    fields: dict[str, str] = {}
    is_bare = text.lstrip().startswith("FN ")
    pattern = _BARE_TAG if is_bare else _DASHED_TAG
    opening = ""
    tag = ""
    for number, line in enumerate(text.split("\n"), 1):
        if found := pattern.match(line.removeprefix("\ufeff")):
            tag = found[1]
            value = found[2].strip()
            if not opening and tag in _OPENING_TAGS:
                opening = tag
            if tag == opening:
                fields = {}
                records.append((number, fields))
            joint = " " if tag == "AB" else "; "
            fields[tag] = fields[tag] + joint + value if tag in fields else value
        elif line.strip() and tag:
            joint = "; " if is_bare and tag in _LISTED_TAGS else " "
            fields[tag] += joint + line.strip()
    return records


def workbook_rows(path: Path) -> dict[str, list[Row] | None]:
    """The rows that are not blank, for each sheet by name. A hidden sheet has None."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    sheets: dict[str, list[Row] | None] = {}
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(part.file_size for part in archive.filelist if part.filename.endswith(".xml"))
            require_size(f"the text of {path}", size)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for sheet in workbook.sheets_metadata:
                sheets[sheet.name] = None
                if sheet.visible == SheetVisibleEnum.Visible:
                    sheets[sheet.name] = _sheet_rows(workbook, sheet.name, path.suffix.lower() != ".ods")
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is damaged, has a password, or is no spreadsheet ({error})") from error
    return sheets


def _sheet_rows(workbook: Any, name: str, tells_merges: bool) -> list[Row]:
    """A cell that is merged over several rows belongs to each of them."""
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=tells_merges)
    rows = sheet.to_python(skip_empty_area=False)
    filled = [(number, row) for number, row in enumerate(rows, 1) if any(row) and any(map(is_filled, row))]
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if tells_merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return filled
