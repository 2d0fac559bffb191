"""A table as one line for each row, with its columns' names, so that any chunk of it can be read alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

LABEL = 100  # characters; a longer cell is not repeated in other rows
_MOST_COLUMNS = 200  # that a cell can span, or be carried down in
_NUMBER = re.compile(r"\W*\d[\W\d]*")


@dataclass(frozen=True, slots=True)
class TableCell:
    text: str = ""
    is_header: bool = False
    is_bold: bool = False
    columns: int = 1
    rows: int = 1
    continues: bool = False  # the cell on its left spans this place too


type _Row = Sequence[TableCell]


def row_lines(rows: Sequence[_Row]) -> Iterator[str]:
    """Lines such as "Name: Anna Holt | City: Porto". Without a header, an empty cell keeps its place."""
    names: list[str] = []
    is_at_top = True
    may_be_header = True
    for row in _aligned(rows):
        cells = [cell for cell in row if not cell.continues]
        filled = [cell for cell in cells if cell.text]
        if not filled:
            continue
        if len(cells) == 1:  # a title, over the table or over the rows that follow
            yield cells[0].text
        elif is_at_top and (all(cell.is_header for cell in filled) or (may_be_header and _is_labels(cells))):
            above = names + [""] * len(row)
            names = [_name(upper, cell.text) for upper, cell in zip(above, row, strict=False)]
            may_be_header = len(cells) < len(row) and not filled[0].is_header  # it names groups of columns
            yield " | ".join(cell.text for cell in filled)
        else:
            is_at_top = False
            yield _line(row, names)


def _line(row: _Row, names: Sequence[str]) -> str:
    parts = []
    for column, cell in enumerate(row):
        name = names[column] if column < len(names) else ""
        if not cell.continues and (cell.text or not names):
            parts.append(f"{name}: {cell.text}" if name else cell.text)
    return " | ".join(parts).rstrip(" |")


def _name(upper: str, lower: str) -> str:
    name = upper if upper.endswith(lower) else f"{upper} {lower}"
    return name.strip(" :")[:LABEL]


def _is_labels(cells: _Row) -> bool:
    """Word and LaTeX seldom mark a header, so a first row of bold cells or of labels is taken for one."""
    filled = [cell for cell in cells if cell.text]
    if len(filled) < min(2, len(cells) - 1) or any(len(cell.text) > LABEL for cell in filled):
        return False
    if all(cell.is_bold for cell in filled):
        return True
    names_its_row = cells[0].is_header or cells[0].is_bold or cells[0].text.endswith(":")
    has_numbers = any(_NUMBER.fullmatch(cell.text) for cell in filled)
    return not names_its_row and (
        not has_numbers or not cells[0].text
    )  # such as years, beside an empty corner


def _aligned(rows: Sequence[_Row]) -> Iterator[_Row]:
    """The rows with a cell for each column, where some span several columns or rows."""
    above: list[TableCell] = []
    for row in rows:
        carried = {
            column: replace(cell, rows=cell.rows - 1, text=cell.text if len(cell.text) <= LABEL else "")
            for column, cell in enumerate(above[:_MOST_COLUMNS])
            if cell.rows > 1
        }
        above = []
        for cell in row:
            while len(above) in carried:
                above.append(carried[len(above)])
            above.append(cell)
            if cell.columns > 1:
                above += [replace(cell, continues=True)] * min(cell.columns - 1, _MOST_COLUMNS - len(above))
        above += [
            carried.get(column, TableCell()) for column in range(len(above), max(carried, default=-1) + 1)
        ]
        yield above
