"""A graph's tables as JSON and CSV."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

type Tables = Mapping[str, pd.DataFrame]  # a graph's, by name
type Record = dict[str, Any]
ROWS = 5000  # turned into Python values at once
LONGEST_CELL = 32_000  # characters. A spreadsheet holds little more.
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def records(frame: pd.DataFrame | None) -> Iterator[Record]:
    """Rows of plain values, without those that are missing. A table that the graph lacks has no rows."""
    if frame is None:
        return
    for start in range(0, len(frame), ROWS):
        rows = frame[start : start + ROWS]
        for row in rows.astype(object).where(rows.notna(), None).to_dict("records"):
            yield {name: value for name, value in row.items() if value is not None}


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def metadata_by_source(documents: pd.DataFrame, longest: int) -> dict[str, Record]:
    """Each document's metadata as the cells of a wider table, under names such as `document.year`."""
    mixed = set(documents.columns[documents.dtypes == "object"])  # a column must have one type
    found = {}
    for row in records(documents):
        cells: Record = {}
        found[row.pop("source")] = cells
        for name, value in row.items():
            if name in mixed and not isinstance(value, str):
                value = as_json(value)
            if isinstance(value, str) and len(value) > longest:
                value = f"{value[:longest]}…"
            cells[f"document.{name}"] = value
    return found


def to_csv(frame: pd.DataFrame) -> str:
    """A table as CSV. Lists and dicts become JSON, and text that looks like a formula gets a leading `'`."""

    def cell(value: Any) -> Any:
        if isinstance(value, list | tuple | dict):
            return as_json(value)
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    # Mapping the frame would make 2004.0 of a year in a column that has a gap.
    cells = frame.astype(object)
    for place in range(cells.shape[1]):
        cells.iloc[:, place] = [cell(value) for value in cells.iloc[:, place].tolist()]
    # With both characters in the terminator, a cell that holds either is quoted.
    text = cells.rename(columns=cell).to_csv(index=False, lineterminator="\r\n")
    return re.sub(r'("[^"]*")|\r\n', lambda match: match[1] or "\n", text)


def json_file(tables: Tables) -> bytes:
    """A record a line. Indenting the whole would take eight times the file's size in memory."""
    members = []
    for name, frame in tables.items():
        lines = ",\n ".join(map(as_json, records(frame)))
        members.append(f'"{name}": [\n {lines}\n]'.encode(errors="backslashreplace"))
    return b"{\n" + b",\n".join(members) + b"\n}\n"


def csv_file(tables: Tables) -> bytes:
    """The facts. CSV has no notes, so each row says what made it and has its document's metadata."""
    import pandas as pd

    steps: dict[tuple[str, str], Record] = {}
    for step in records(tables["provenance"]):
        made_by = {"model": step.get("model"), "version": step.get("version")}
        made_by["settings"] = as_json(step["settings"])
        steps |= {(step["step"], source): made_by for source in step["documents"]}
    metadata = metadata_by_source(tables["documents"], LONGEST_CELL)
    facts = tables["triples"]
    rows = []
    for source, is_inferred in zip(facts["document"].tolist(), facts["inferred"].tolist(), strict=True):
        step_name = "relations" if is_inferred else "extraction"
        rows.append(steps.get((step_name, source), {}) | metadata.get(source, {}))
    columns = [
        "model",
        "version",
        "settings",
        *(f"document.{name}" for name in tables["documents"].columns[1:]),
    ]
    added = pd.DataFrame(rows, columns=columns, index=facts.index, dtype=object)
    return to_csv(pd.concat([facts, added], axis="columns")).encode(errors="backslashreplace")
