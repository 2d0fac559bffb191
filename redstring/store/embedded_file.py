"""The embedded store's file through its life: made, recovered, migrated, brought up to date and rewritten."""

import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import ladybug
from filelock import FileLock, Timeout

from ..errors import StoreError, log
from . import drafts, engine
from .embedded_transaction import EmbeddedTransaction
from .migration import upgrade
from .schema import VERSION, check_version
from .store import Work, one_line
from .write_log import LOGS, beside, log_size, size

LOCK_SECONDS = 1  # for a process that is just closing the store
RECOVERY_FILES = (*LOGS, "shadow", "checkpoint.intent.lock", "checkpoint.apply.lock")


def explain(error: BaseException) -> str:
    if engine.NO_ROOM.search(str(error)):
        return "the disk is full or a size limit was reached: make room and try again; what is stored is safe"
    return one_line(error)


class EmbeddedFile:
    """A locked store. One thread at a time may use it."""

    def __init__(self, path: Path, create: bool, write: bool) -> None:
        _check_file(path, create)
        self.path = path
        self.writable = False
        self.checkpoint_seconds = 0.0  # how long the last one took
        self._working = path  # or a private copy, to read a store that must be recovered or migrated
        self._database: ladybug.Database | None = None
        self._warned = False
        self._replacing = threading.Lock()
        self._held = ExitStack()
        try:
            self._lock()
            self._open(write)
        except BaseException:
            self._shut()
            self._held.close()
            raise

    def _lock(self) -> None:
        lock = beside(self.path, "lock")
        try:
            if _may_write(lock):
                self._held.enter_context(FileLock(lock, timeout=LOCK_SECONDS, thread_local=False))
            elif sys.platform != "win32" and os.access(lock, os.R_OK):
                import fcntl

                fcntl.flock(self._held.enter_context(lock.open()), fcntl.LOCK_SH | fcntl.LOCK_NB)
        except Timeout, BlockingIOError:
            raise StoreError(
                f"{self.path} is open in another process, such as a notebook: "
                "close it there with `await store.close()`, or use Neo4j to share a graph"
            ) from None

    def open_to_write(self) -> None:
        if _may_write(self.path):
            try:
                self._open(write=True)
            except BaseException:
                self._open(write=False)  # for the stores that were reading it
                raise

    def _open(self, write: bool) -> None:
        """Open it to write if that is wanted and allowed, and otherwise without changing a byte of it."""
        self._shut()
        path = self.path
        self._working = path
        self.writable = write and _may_write(path) and _may_write(beside(path, "lock"))
        if _is_empty(path):
            for suffix in (*RECOVERY_FILES, "forget"):  # left by a store that was deleted
                beside(path, suffix).unlink(missing_ok=True)
            drafts.replace_with(drafts.empty_store, path)
        self._inode = path.stat().st_ino
        leftovers = [suffix for suffix in RECOVERY_FILES if beside(path, suffix).exists()]
        if not self.writable and (leftovers or self._version() < VERSION):
            self._shut()
            folder = self._held.enter_context(tempfile.TemporaryDirectory(prefix="redstring-"))
            self._working = Path(folder, path.name)
            shutil.copyfile(path, self._working)
            for suffix in leftovers:
                shutil.copyfile(beside(path, suffix), beside(self._working, suffix))
        if self._version() < VERSION:
            with self.connection() as connection:
                drafts.add_tables(connection)
            self.transact(upgrade)
        if self.writable:
            self.checkpoint()
            try:
                self._forget_deleted()
            except StoreError as error:
                log.warning(str(error))

    def _version(self) -> int:
        with self.connection() as connection:
            if ["Redstring"] not in connection.execute("CALL show_tables() RETURN name").get_all():
                raise StoreError(
                    f"{self.path} is a Ladybug database but not a redstring store: name another file"
                )
            versions = connection.execute("MATCH (s:Redstring) RETURN s.version").get_all()
        version = versions[0][0] if versions else 0  # a query may have deleted every node
        check_version(version, str(self.path))
        return version

    def is_there(self) -> bool:
        """False once the user has deleted the file, or put another in its place."""
        with self._replacing:
            return self.path.exists() and self.path.stat().st_ino == self._inode

    @contextmanager
    def connection(self) -> Iterator[Any]:
        """A new connection. After a failure of the disk, the next starts from what the disk holds."""
        database = self._database or self._reopen()
        try:
            with engine.connect(database) as connection:
                yield connection
        except RuntimeError as error:
            if engine.FAILURE.search(str(error)):
                self._shut()
            raise

    def transact[T](self, work: Work[T], batch_size: int = 500, write: bool = True) -> T:
        """Run `work` in one transaction. If it fails, closing the connection rolls it back."""
        with self.connection() as connection:
            connection.execute("BEGIN TRANSACTION" if write else "BEGIN TRANSACTION READ ONLY")
            try:
                # Nothing in this transaction suspends, so one step runs the whole coroutine.
                next(work(EmbeddedTransaction(connection, batch_size)).__await__())
            except StopIteration as finished:
                connection.execute("COMMIT")
                return finished.value
        raise AssertionError("a transaction awaited something other than the store")

    def _reopen(self) -> ladybug.Database:
        if not self.is_there():
            raise StoreError(f"{self.path} was deleted or replaced: open the store again")
        read_only = not self.writable and self._working == self.path
        self._database = engine.open_database(self._working, read_only)
        return self._database

    def _shut(self) -> None:
        database = self._database
        self._database = None
        if database:
            database.close()

    def logged(self) -> int:
        """How many bytes are waiting for a checkpoint."""
        return log_size(self.path) if self.writable else 0

    def checkpoint(self) -> None:
        """Move the log into the file. If that fails nothing is lost, so it is only a warning."""
        try:
            self._checkpoint()
            self._warned = False
        except (OSError, RuntimeError, StoreError) as error:
            if not self._warned:
                log.warning(f"{self.path} is whole only with the files beside it, because {explain(error)}")
            self._warned = True

    def _checkpoint(self) -> None:
        if not self.logged() or not self.is_there():
            return
        began = time.monotonic()
        with self.connection() as connection:
            connection.execute("CHECKPOINT")
        self.checkpoint_seconds = time.monotonic() - began

    def erase(self, work: Work[None]) -> None:
        """Run work that deletes, and write the file anew. A note on disk lets a kill only delay that."""
        beside(self.path, "forget").touch()
        drafts.sync_folder(self.path.parent)
        self.transact(work)
        self._forget_deleted()

    def _forget_deleted(self) -> None:
        """If it was noted, write the file anew. A deleted row stays in the old one indefinitely."""
        if not beside(self.path, "forget").exists():
            return drafts.discard_draft(self.path)
        try:
            self._checkpoint()
            self._shut()
            with self._replacing:
                try:
                    drafts.replace_with(drafts.live_copy, self.path)
                finally:
                    self._inode = self.path.stat().st_ino
        except (OSError, RuntimeError, StoreError) as error:
            raise StoreError(
                f"removed text is still in the file {self.path}, and the next opening will try again "
                f"to erase it: {explain(error)}"
            ) from error
        beside(self.path, "forget").unlink()

    def close(self) -> None:
        with self._held:
            self.checkpoint()
            self._shut()


def _is_empty(path: Path) -> bool:
    return not path.exists() or (path.is_file() and not size(path))


def _may_write(path: Path) -> bool:
    return os.access(path.parent, os.W_OK) and (not path.exists() or os.access(path, os.W_OK))


def _check_file(path: Path, create: bool) -> None:
    if _is_empty(path):
        if not create:
            raise StoreError(f"there is no store at {path}: build a graph first, or name another store")
        path.parent.mkdir(parents=True, exist_ok=True)
        if not _may_write(path):
            raise StoreError(f"there is no store at {path}, and its folder is read-only: name another store")
        return
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(engine.MAGIC)) == engine.MAGIC:
                return
    raise StoreError(f"{path} is not a redstring store: name another file")
