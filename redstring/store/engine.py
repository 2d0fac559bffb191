"""Opening and closing Ladybug so that a full disk is an error, where Ladybug alone would abort Python."""

import ctypes
import errno
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import ladybug

from ..errors import StoreError
from .write_log import LOGS, beside, cut_torn_record, damaged, log_size, size

BUFFER_POOL = 2 << 30  # a ceiling; Ladybug's own is 80% of the machine's memory
SPARE_ROOM = 128 << 20
MAGIC = b"LBUG"
# After one of these errors, what Ladybug has in memory may not be what is on disk.
FAILURE = re.compile(r"IO exception|Buffer manager|\bWAL\b|[Cc]heckpoint")
NO_ROOM = re.compile(r"Cannot write to file|No space left|File too large|[Qq]uota exceeded|not enough space")

# It stops when its input closes, and so never outlives the process that holds the store's lock.
APART = """
import importlib, os, pathlib, sys, threading
threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()
module, job, path = sys.argv[1:]
try:
    importlib.import_module("redstring.store.library").load_ladybug()
    getattr(importlib.import_module(module), job)(pathlib.Path(path))
except Exception as error:
    sys.exit(str(error))
"""


def open_database(path: Path, read_only: bool = False) -> ladybug.Database:
    """A database that makes a checkpoint only when it is told to."""
    if read_only:
        return ladybug.Database(path, buffer_pool_size=BUFFER_POOL, read_only=True)
    logs = [beside(path, suffix) for suffix in LOGS if size(beside(path, suffix))]
    if logs and _has_our_format(path):
        for log in logs:
            cut_torn_record(log)
    try:
        database = ladybug.Database(path, buffer_pool_size=BUFFER_POOL, auto_checkpoint=False)
    except RuntimeError as error:
        if logs and re.search(r"wal (file|record|replay)\b|enableChecksums", str(error), re.IGNORECASE):
            raise damaged(logs[-1]) from error
        raise
    with ladybug.Connection(database) as connection:
        connection.execute("CALL force_checkpoint_on_close=false")
    return database


def _has_our_format(path: Path) -> bool:
    """Another version of Ladybug may write its log in another way."""
    expected = MAGIC + ladybug.Database.get_storage_version().to_bytes(8, "little")
    with path.open("rb") as file:
        return file.read(len(expected)) == expected


def abandon(database: ladybug.Database) -> None:
    """Close a database after a failed write. It would try that write again as it closed, and then abort."""
    if sys.platform == "win32":  # there is no way to turn the write aside, so the database is never closed
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(database))
        return
    logs = [beside(Path(database.database_path), suffix) for suffix in LOGS]
    ours = [log.stat() for log in logs if log.exists()]
    with open(os.devnull, "wb") as nowhere:
        for descriptor in map(int, os.listdir("/dev/fd")):
            with suppress(OSError):
                if any(os.path.samestat(os.fstat(descriptor), log) for log in ours):
                    os.dup2(nowhere.fileno(), descriptor, inheritable=False)
    database.close()


@contextmanager
def connect(path: Path) -> Iterator[Any]:
    """A connection to a database that is open for this block alone."""
    database = open_database(path)
    close: Callable[[ladybug.Database], None] = ladybug.Database.close
    try:
        with ladybug.Connection(database) as connection:
            yield connection
    except RuntimeError as error:
        if FAILURE.search(str(error)):
            close = abandon
        raise
    finally:
        close(database)


def has_room(path: Path) -> bool:
    """Whether a checkpoint, or a new copy of the store, is far from filling the disk."""
    room = shutil.disk_usage(path.parent).free
    if sys.platform != "win32":
        import resource

        limit, _ = resource.getrlimit(resource.RLIMIT_FSIZE)
        if limit != resource.RLIM_INFINITY:
            room = min(room, limit)
    return room > SPARE_ROOM + 2 * size(path) + 4 * log_size(path)


def run_with_care(job: Callable[[Path], None], path: Path) -> None:
    """Run a job that makes checkpoints, on a store that is closed.

    Ladybug aborts if the disk fills at one point of a checkpoint, so with little room a child runs it.
    """
    if has_room(path):
        return job(path)
    command = [sys.executable, "-B", "-P", "-c", APART, job.__module__, job.__name__, str(path)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        assert child.stderr
        complaint = child.stderr.read().decode(errors="replace").strip()
        status = child.wait()
    if "IO exception" in complaint or NO_ROOM.search(complaint):  # such as reading what did not fit
        raise OSError(errno.ENOSPC, "No space left on device")
    if status:
        raise StoreError(complaint.partition("\n")[0] or f"the process that wrote {path} was stopped")


def checkpoint(path: Path) -> None:
    with connect(path) as connection:
        connection.execute("CHECKPOINT")
