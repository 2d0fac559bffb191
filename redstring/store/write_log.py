"""Ladybug's log, which holds each commit until a checkpoint moves it into the store's file.

The log is a header and then records. A record is its length, that many bytes, and a checksum.
"""

import mmap
import os
from collections.abc import Iterator
from pathlib import Path

from ..errors import StoreError

LOGS = ("wal", "wal.checkpoint")  # the log has the second name during a checkpoint
HEADER = 25
NUMBER = 8  # the size of a length, and of a checksum
COMMIT = bytes.fromhex("020000000000000000 517d1de0b202d058")  # how the last record of a transaction ends


def beside(path: Path, suffix: str) -> Path:
    return Path(f"{path}.{suffix}")


def size(path: Path) -> int:
    """The size of a file, or 0 if there is none."""
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def log_size(path: Path) -> int:
    return sum(size(beside(path, suffix)) for suffix in LOGS)


def record_ends(log: bytes | mmap.mmap) -> Iterator[int]:
    """Where the header and each whole record end."""
    end = HEADER
    while end <= len(log):
        yield end
        length = int.from_bytes(log[end : end + NUMBER], "little")
        if not length:
            return
        end += NUMBER + length + NUMBER


def cut_torn_record(log: Path) -> None:
    """Remove the half of a record that a kill or a full disk left at the end. It was never acknowledged.

    Ladybug refuses such a log, unless it is told to drop in silence a damaged last commit too.
    """
    if not size(log):
        return
    whole = 0
    committed = 0
    with log.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for whole in record_ends(data):
            if data[whole - len(COMMIT) : whole] == COMMIT:
                committed = whole
        if data.find(COMMIT, committed) >= 0:  # a commit that the records do not lead to
            raise damaged(log)
    if whole < size(log):
        os.truncate(log, whole)


def damaged(log: Path) -> StoreError:
    return StoreError(
        f"{log.name}, which holds the store's latest writes, is damaged: move that file away, "
        "and then restore a backup, or build again what the store lacks"
    )
