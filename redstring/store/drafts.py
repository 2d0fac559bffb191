"""Whole files for the embedded store, each made as a draft that then takes the store's place in one step."""

import os
import re
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import StoreError
from .embedded_transaction import numbered
from .engine import opened
from .schema import TABLES, TYPES, VERSION
from .write_log import beside

# Ladybug cannot write these to Parquet and read them back, but it can as text.
AS_TEXT = re.compile(r"(DECIMAL\(.*\)|U?INT128|TIMESTAMP_\w+)(\[\d*\])*")


def _draft(path: Path) -> Path:
    return beside(path, "redstring-draft") / "draft.db"


def discard_draft(path: Path) -> None:
    shutil.rmtree(_draft(path).parent, ignore_errors=True)


def replace_with(make: Callable[[Path], None], path: Path) -> None:
    """Put what `empty_store` or `live_copy` makes in place of a store that is closed and has no log."""
    draft = _draft(path)
    discard_draft(path)
    draft.parent.mkdir(0o700)
    try:
        make(path)
        if path.exists():
            shutil.copymode(path, draft)
            if sys.platform != "win32":
                with suppress(PermissionError):
                    os.chown(draft, path.stat().st_uid, path.stat().st_gid)
        draft.replace(path)
        sync_folder(path.parent)
    finally:
        discard_draft(path)


def sync_folder(folder: Path) -> None:
    """Make a new name outlast a power cut, where the system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def empty_store(path: Path) -> None:
    with opened(_draft(path)) as connection:
        connection.execute("BEGIN TRANSACTION")
        add_tables(connection)
        connection.execute(f"COMMIT; CREATE (:Redstring {{id: 'schema', version: {VERSION}}}); CHECKPOINT")


def add_tables(connection: Any) -> None:
    """Give a store the tables, columns and ends of edges that it lacks. If this is killed, it can go on."""
    for table in TABLES:
        name = f"`{table.name}`"
        columns = {column: f"`{column}` {TYPES.get(column, 'STRING')}" for column in table.key + table.rest}
        ends = ["FROM `{}` TO `{}`".format(*table.ends)] if table.ends else []
        if [table.name] in _rows(connection, "CALL show_tables() RETURN name"):
            present = _rows(connection, f"CALL table_info('{table.name}') RETURN name")
            for addition in ends + [typed for column, typed in columns.items() if [column] not in present]:
                connection.execute(f"ALTER TABLE {name} ADD IF NOT EXISTS {addition}")
        elif ends:
            connection.execute(f"CREATE REL TABLE {name}({', '.join([*ends, *columns.values()])})")
        else:
            connection.execute(f"CREATE NODE TABLE {name}({', '.join(columns.values())}, PRIMARY KEY(id))")


def live_copy(path: Path) -> None:
    """Copy every table, the user's too. Deleted rows, which the old file only marks, stay behind."""
    folder = _draft(path).parent
    with opened(path) as old, opened(_draft(path)) as new:
        new.execute("CALL auto_checkpoint=false")  # one at the end serves all the tables
        tables = _rows(old, "CALL show_tables() RETURN name, type, comment ORDER BY type, id")  # nodes first
        names = [name for name, _, _ in tables]
        for (graph,) in _rows(old, "CALL show_graphs() RETURN name"):
            if graph not in names:
                raise StoreError(f"your graph {graph!r} cannot be copied: move it to a database of its own")
        edges = [name for name, type, _ in tables if type == "REL"]
        ends = {name: _rows(old, f"CALL show_connection({_text(name)}) RETURN *") for name in edges}
        _copy_schema(old, new, ends, folder / "schema")
        for name, _, comment in tables:
            if comment:
                new.execute(f"COMMENT ON TABLE `{name}` IS {_text(comment)}")
            for pair in ends.get(name, [None]):
                _copy_rows(old, new, name, pair, folder / "rows.parquet")
        if indexes := (folder / "schema" / "index.cypher").read_text("utf-8").strip():
            new.execute(indexes)
        new.execute("CHECKPOINT")


def _copy_schema(old: Any, new: Any, ends: dict[str, list[Any]], folder: Path) -> None:
    # Ladybug exports only edge tables with one pair of ends, so hide the other pairs from it for a moment.
    others = [(name, f"FROM `{a}` TO `{b}`") for name, pairs in ends.items() for a, b, *_ in pairs[1:]]
    old.execute("BEGIN TRANSACTION")
    for name, pair in others:
        old.execute(f"ALTER TABLE `{name}` DROP {pair}")
    old.execute(f"EXPORT DATABASE {_text(folder.as_posix())} (SCHEMA_ONLY=true)")
    old.execute("ROLLBACK")
    schema = (folder / "schema.cypher").read_text("utf-8")
    new.execute(re.sub(r" WITH \(storage = .*, format = 'icebug-disk'\);$", ";", schema, flags=re.MULTILINE))
    for name, pair in others:
        new.execute(f"ALTER TABLE `{name}` ADD {pair}")


def _copy_rows(old: Any, new: Any, table: str, pair: list[str] | None, file: Path) -> None:
    """Copy a table of nodes, or the edges between one pair of tables, and check the copy."""
    columns = _rows(old, f"CALL table_info({_text(table)}) RETURN name, type")
    values = []
    checks = []
    for name, type in columns:
        value = f"n.`{name}`"
        text = f"CAST({value} AS STRING)"
        values.append(text if AS_TEXT.fullmatch(type) else value)
        checks.append(text if "(" in type else value)  # equal unions may have different hashes
    if pair:
        a, b, a_key, b_key = pair
        match = f"MATCH (a:`{a}`)-[n:`{table}`]->(b:`{b}`)"
        values = [f"a.`{a_key}`", f"b.`{b_key}`", *values]
        checks += values[:2]
        options = f"(from={_text(a)}, to={_text(b)})"
    else:
        match = f"MATCH (n:`{table}`)"
        options = ""
    sums = [f"sum(coalesce(hash({check}), 0) % 1000000007)" for check in checks]
    summary = f"{match} RETURN count(*), {numbered(sums)}"
    expected = _rows(old, summary)
    if expected[0][0]:
        named = ", ".join(f"`{name}`" for name, _ in columns)
        target = f"`{table}`({named})" if named else f"`{table}`"
        old.execute(f"COPY ({match} RETURN {numbered(values)}) TO {_text(file.as_posix())}")
        new.execute(f"COPY {target} FROM {_text(file.as_posix())} {options}")
        file.unlink()
    if _rows(new, summary) != expected:
        raise StoreError(f"the table {table!r} cannot be copied exactly: give its columns simpler types")


def _rows(connection: Any, cypher: str) -> list[Any]:
    return connection.execute(cypher).get_all()


def _text(value: str) -> str:
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
