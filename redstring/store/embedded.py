"""The embedded store: one Ladybug file, open in one process at a time."""

import asyncio
import re
import threading
import weakref
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

import ladybug
import pyarrow as pa
from filelock import FileLock, Timeout

from ..errors import StoreError
from .base import Embedder, Store, one_line
from .embedded_transaction import EmbeddedTransaction
from .schema import EDGES, NODES, TYPES, VERSION, check_version
from .transaction import Conflict, Transaction

T = TypeVar("T")
BUFFER_POOL = 2 << 30  # a ceiling; Ladybug's own is 80% of the machine's memory
LOG_SIZE = 256 << 20  # a checkpoint costs more as the store grows, so the default of 16 MB slows large writes
# Steps over strings, quoted names and comments, and captures the name of each parameter.
PARAMETER = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|//.*|/\*[\s\S]*?\*/|\$(\w+)""")
CHECKPOINT_FILES = ("shadow", "wal.checkpoint", "checkpoint.intent.lock", "checkpoint.apply.lock")


class _File:
    """An open database. Opening a file twice loses writes, so all stores on a path share one of these."""

    def __init__(self, path: Path, create: bool) -> None:
        _check_file(path, create)
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(f"{path}.lock", timeout=0, thread_local=False))
            except Timeout:
                raise StoreError(
                    f"{path} is open in another process, such as a notebook: "
                    "close it there with `await store.close()`, or use Neo4j to share a graph"
                ) from None
            if _is_empty(path):
                _create(path)
            # Opening to write may change a file, so look first, unless a killed checkpoint awaits recovery.
            if not any(Path(f"{path}.{suffix}").exists() for suffix in CHECKPOINT_FILES):
                with ladybug.Database(path, buffer_pool_size=BUFFER_POOL, read_only=True) as database:
                    _check_schema(database, path)
            database = ladybug.Database(path, buffer_pool_size=BUFFER_POOL, checkpoint_threshold=LOG_SIZE)
            self.database = stack.enter_context(database)
            if _check_schema(self.database, path) < VERSION:
                _migrate(self.database)
            # Ladybug takes one writer at a time, so one thread runs every transaction.
            self.thread = stack.enter_context(ThreadPoolExecutor(1, "redstring-store"))
            self.identity = path.stat().st_ino
            self.stores: weakref.WeakSet[Store] = weakref.WeakSet()
            self.close = weakref.finalize(self, stack.pop_all().close)


_files: weakref.WeakValueDictionary[Path, _File] = weakref.WeakValueDictionary()
_files_lock = threading.Lock()


def _is_empty(path: Path) -> bool:
    return not path.exists() or (path.is_file() and not path.stat().st_size)


def _check_file(path: Path, create: bool) -> None:
    if _is_empty(path):
        if not create:
            raise StoreError(f"there is no store at {path}: build a graph first, or name another store")
        return path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_file():
        with path.open("rb") as file:
            if file.read(4) == b"LBUG":
                return
    raise StoreError(f"{path} is not a redstring store: name another file")


def _check_schema(database: ladybug.Database, path: Path) -> int:
    """The version of its schema, if that is ours."""
    connection: Any
    with ladybug.Connection(database) as connection:
        if ["Redstring"] not in connection.execute("CALL show_tables() RETURN name").get_all():
            raise StoreError(f"{path} is a Ladybug database but not a redstring store: name another file")
        (version,) = connection.execute("MATCH (s:Redstring) RETURN s.version").get_all()[0]
    check_version(version, str(path))
    return version


def _migrate(database: ladybug.Database) -> None:
    with ladybug.Connection(database) as connection:
        connection.execute("ALTER TABLE RELATES ADD IF NOT EXISTS guessed BOOL")
        connection.execute(f"MATCH (s:Redstring) SET s.version = {VERSION}")


def _create(path: Path) -> None:
    """Make the schema under another name, so that a crash leaves no store with half of one."""

    def typed(names: Sequence[str]) -> list[str]:
        return [f"{name} {TYPES.get(name, 'STRING')}" for name in names]

    draft = Path(f"{path}.draft")
    draft.unlink(missing_ok=True)
    for database, suffix in product((path, draft), ("wal", *CHECKPOINT_FILES)):  # left by a deleted store
        Path(f"{database}.{suffix}").unlink(missing_ok=True)
    with ladybug.Database(draft, buffer_pool_size=BUFFER_POOL) as db, ladybug.Connection(db) as connection:
        for label, names in NODES.items():
            connection.execute(
                f"CREATE NODE TABLE {label}({', '.join(typed(names.split()))}, PRIMARY KEY(id))"
            )
        for type, (ends, key, rest) in EDGES.items():
            parts = [f"FROM {a} TO {b}" for a, b in ends] + typed(key + rest)
            connection.execute(f"CREATE REL TABLE `{type}`({', '.join(parts)})")
        connection.execute(f"CREATE (:Redstring {{id: 'schema', version: {VERSION}}}); CHECKPOINT")
    draft.replace(path)


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "_NODES" in value:
        return {"nodes": _plain(value["_NODES"]), "edges": _plain(value["_RELS"])}
    if "_LABEL" in value:
        return {"_label": value["_LABEL"]} | {k: v for k, v in value.items() if k[0] != "_" and v is not None}
    return {key: _plain(item) for key, item in value.items()}


class EmbeddedStore(Store):
    _cosine = "array_cosine_similarity(CAST(n.embedding AS FLOAT[{size}]), CAST($vector AS FLOAT[{size}]))"

    def __init__(self, path: Path, create: bool, batch_size: int, embedder: Embedder | None) -> None:
        super().__init__(str(path), batch_size, embedder)
        self._path, self._create = path, create
        self._file: _File | None = None

    async def _open(self) -> None:
        try:
            await asyncio.to_thread(self._attach)
        except (OSError, RuntimeError) as error:
            raise StoreError(f"cannot open the store {self.name}: {one_line(error)}") from error

    def _attach(self) -> None:
        with _files_lock:
            file = _files.get(self._path)
            if file and (not self._path.exists() or self._path.stat().st_ino != file.identity):
                file.close()  # the user has deleted it, to start afresh
            if not file or not file.close.alive:
                file = _files[self._path] = _File(self._path, self._create)
            file.stores.add(self)
            self._file = file

    async def close(self) -> None:
        await asyncio.to_thread(self._detach)

    def _detach(self) -> None:
        with _files_lock:
            file, self._file = self._file, None
            if file:
                file.stores.discard(self)
                if not file.stores:
                    file.close()

    async def _connected(self, job: Callable[[Any], T]) -> T:
        """Run a job in the database's thread, on a connection of its own, whose closing frees its batches."""
        if not self._file or not self._file.close.alive:
            raise StoreError(f"the store {self.name} is not open: use `await open_store(...)`")
        database = self._file.database

        def run() -> T:
            with ladybug.Connection(database) as connection:
                return job(connection)

        try:
            return await asyncio.wrap_future(self._file.thread.submit(run))
        except (RuntimeError, UnicodeError, pa.ArrowException) as error:
            kind = Conflict if "duplicated primary key" in str(error) else StoreError
            raise kind(f"{self.name}: {one_line(error)}") from error

    async def _transact(self, work: Callable[[Transaction], Awaitable[T]], *, write: bool = True) -> T:
        def job(connection: Any) -> T:
            connection.execute("BEGIN TRANSACTION" if write else "BEGIN TRANSACTION READ ONLY")
            try:
                # Nothing in this transaction suspends, so one step runs the whole coroutine.
                next(work(EmbeddedTransaction(connection, self.batch_size)).__await__())
            except StopIteration as finished:
                connection.execute("COMMIT")
                return finished.value
            raise AssertionError("a transaction awaited something other than the store")

        return await self._connected(job)  # closing the connection rolls back what was not committed

    async def _query(self, cypher: str, parameters: dict[str, Any]) -> tuple[list[str], list[list[Any]]]:
        # Ladybug runs a query whose parameter is missing, and gives a wrong answer.
        if missing := set(PARAMETER.findall(cypher)) - {"", *parameters}:
            raise StoreError(f"the query needs a value for ${min(missing)}")

        def job(connection: Any) -> tuple[list[str], list[list[Any]]]:
            result = connection.execute(cypher, parameters)
            result = result[-1] if isinstance(result, list) else result
            return result.get_column_names(), _plain(result.get_all())

        return await self._connected(job)
