"""Opening Ladybug so that it drops no write in silence, and so that closing it lets go of the file."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ladybug

from .write_log import LOGS, beside, cut_torn_record, damaged, size

BUFFER_POOL = 2 << 30  # a ceiling; Ladybug's own is 80% of the machine's memory
NEVER = 1 << 62  # a size that no log reaches; auto_checkpoint=False would also lose the rows of a COPY
MAGIC = b"LBUG"  # a file begins with this, and then the number of its format
# After one of these errors, what Ladybug has in memory may not be what is on disk.
FAILURE = re.compile(r"IO exception|Buffer manager|\bWAL\b|[Cc]heckpoint")
NO_ROOM = re.compile(
    r"Cannot write to file|No space left|File too large|[Qq]uota exceeded|not enough space"
    r"|Checkpoint rollback failed.*Cannot read from file"  # it looks for the pages that did not fit
)


def open_database(path: Path, read_only: bool = False) -> ladybug.Database:
    """A database that makes a checkpoint only when it is told to, and after a COPY, which is not logged."""
    if read_only:
        return ladybug.Database(path, buffer_pool_size=BUFFER_POOL, read_only=True)
    logs = [beside(path, suffix) for suffix in LOGS if size(beside(path, suffix))]
    if logs and _has_a_known_format(path):
        for log in logs:
            cut_torn_record(log)
    try:
        database = ladybug.Database(
            path, buffer_pool_size=BUFFER_POOL, checkpoint_threshold=NEVER, throw_on_wal_replay_failure=True
        )
    except RuntimeError as error:
        if logs and re.search(r"wal (file|record|replay)\b|enableChecksums", str(error), re.IGNORECASE):
            raise damaged(logs[-1]) from error
        raise
    with connect(database) as connection:
        connection.execute("CALL force_checkpoint_on_close=false")
    return database


def _has_a_known_format(path: Path) -> bool:
    """A later version of Ladybug may write its log in another way."""
    with path.open("rb") as file:
        file.seek(len(MAGIC))
        version = int.from_bytes(file.read(8), "little")
    return version <= ladybug.Database.get_storage_version()


@contextmanager
def connect(database: ladybug.Database) -> Iterator[Any]:
    """A connection for this block alone."""
    with ladybug.Connection(database) as connection:
        try:
            yield connection
        except Exception as error:
            # A notebook keeps its last error, and a result in its traceback would keep the file open.
            traceback.clear_frames(error.__traceback__)
            raise


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """A connection to a database that is open for this block alone."""
    with open_database(path) as database, connect(database) as connection:
        yield connection
