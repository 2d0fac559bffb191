"""A graph's tables as files in other tools' formats."""

import os
import threading
from importlib.metadata import version
from pathlib import Path

from ..errors import InputError
from .networks import gexf_file, graphml_file, to_networkx
from .tables import Tables, csv_file, json_file, to_csv
from .turtle import turtle_file

__all__ = ["check_export", "export", "to_csv", "to_networkx", "write_whole"]

FORMATS = {
    ".json": json_file,
    ".csv": csv_file,
    ".graphml": graphml_file,
    ".gexf": gexf_file,
    ".ttl": turtle_file,
}


def check_export(path: str | os.PathLike[str]) -> Path:
    """Refuse a path that `export` would refuse, so that a command can fail before it builds."""
    target = Path(path).expanduser()
    if target.suffix.lower() not in FORMATS:
        raise InputError(f"cannot export to {target}: the name must end in one of {', '.join(FORMATS)}")
    if target.is_dir():
        raise InputError(f"cannot export to {target}: it is a folder")
    return target


def export(tables: Tables, path: str | os.PathLike[str]) -> Path:
    """Write a graph's tables in the format of the path's suffix. A failure keeps the old file."""
    target = check_export(path)
    steps = tables["provenance"].copy()
    steps.loc[len(steps)] = ["export", None, version("redstring-lab"), {}, []]
    write_whole(target, FORMATS[target.suffix.lower()]({**tables, "provenance": steps}))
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
