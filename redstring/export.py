"""A graph's tables in other tools' formats."""

from __future__ import annotations

import io
import json
import os
import re
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import InputError

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
ROWS = 5000  # turned into Python values at once
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def to_networkx(entities: pd.DataFrame, triples: pd.DataFrame) -> nx.MultiDiGraph:
    """A node for each entity id, and an edge for each fact, keyed by its predicate."""
    import networkx as nx

    network = nx.MultiDiGraph()
    network.add_nodes_from((row.pop("id"), row) for row in _records(entities))
    for row in _records(triples.drop(columns=["source_name", "target_name"])):
        network.add_edge(row.pop("source"), row.pop("target"), row["predicate"], **row)
    return network


def to_csv(frame: pd.DataFrame) -> str:
    """A table as CSV. Lists and dicts become JSON, and text that looks like a formula gets a leading `'`."""

    def cell(value: Any) -> Any:
        if isinstance(value, list | tuple | dict):
            return json.dumps(value, ensure_ascii=False, default=str)
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    # With both characters in the terminator, a cell that holds either is quoted.
    text = frame.astype(object).map(cell).rename(columns=cell).to_csv(index=False, lineterminator="\r\n")
    return re.sub(r'("[^"]*")|\r\n', lambda match: match[1] or "\n", text)


def _records(frame: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Rows of plain values. A missing value is left out, since GraphML has none."""
    for start in range(0, len(frame), ROWS):
        rows = frame[start : start + ROWS]
        for row in rows.astype(object).where(rows.notna(), None).to_dict("records"):
            yield {name: value for name, value in row.items() if value is not None}


def _json(tables: Mapping[str, pd.DataFrame]) -> bytes:
    """A record a line. Indenting the whole would take eight times the file's size in memory."""
    members = []
    for name, frame in tables.items():
        lines = ",\n ".join(json.dumps(row, ensure_ascii=False) for row in _records(frame))
        members.append(f'"{name}": [\n {lines}\n]'.encode(errors="backslashreplace"))
    return b"{\n" + b",\n".join(members) + b"\n}\n"


def _graphml(tables: Mapping[str, pd.DataFrame]) -> bytes:
    import networkx as nx

    source = to_networkx(tables["entities"], tables["triples"])
    network = nx.MultiDiGraph()
    for id, node in source.nodes(data=True):
        network.add_node(id, **_for_xml(node | {"label": node["name"]}))
    for number, (a, b, edge) in enumerate(source.edges(data=True)):  # an edge's id must be unique in the file
        network.add_edge(a, b, f"e{number}", **_for_xml(edge | {"label": edge["predicate"]}))
    buffer = io.BytesIO()
    nx.write_graphml_xml(network, buffer)
    return buffer.getvalue().replace(b"\r", b"&#13;")  # a parser reads a bare one as a newline


def _for_xml(attributes: dict[str, Any]) -> dict[str, Any]:
    """GraphML has no lists, and XML no control characters."""
    plain = {}
    for name, value in attributes.items():
        if isinstance(value, list):
            value = json.dumps(value, ensure_ascii=False)
        plain[name] = NOT_XML.sub("\ufffd", value) if isinstance(value, str) else value
    return plain


def _csv(tables: Mapping[str, pd.DataFrame]) -> bytes:
    return to_csv(tables["triples"]).encode(errors="backslashreplace")


FORMATS = {".json": _json, ".graphml": _graphml, ".csv": _csv}


def check_export(path: str | os.PathLike[str]) -> Path:
    """Refuse a path that `export` would refuse, so that a command can fail before it builds."""
    target = Path(path).expanduser()
    if target.suffix.lower() not in FORMATS:
        raise InputError(f"cannot export to {target}: the name must end in one of {', '.join(FORMATS)}")
    if target.is_dir():
        raise InputError(f"cannot export to {target}: it is a folder")
    return target


def export(tables: Mapping[str, pd.DataFrame], path: str | os.PathLike[str]) -> Path:
    """Write entities and facts as .json or .graphml, or the facts as .csv. A failure keeps the old file."""
    target = check_export(path)
    write_whole(target, FORMATS[target.suffix.lower()](tables))
    return target


def write_whole(target: Path, content: bytes) -> None:
    """Write a file all at once or not at all."""
    draft = target.with_name(f".{target.name}.{os.getpid()}.{threading.get_ident()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from error
