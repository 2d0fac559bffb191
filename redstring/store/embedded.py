"""The embedded store: one Ladybug file, open in one process at a time."""

import asyncio
import re
import threading
import time
import weakref
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..errors import StoreError
from .embedded_file import EmbeddedFile, explain
from .read_only import ReadOnly, run_reading
from .store import Store, Work
from .transaction import Conflict

# A checkpoint moves the log into the file, and takes as long as dozens of small writes.
LOG_SIZE = 256 << 20  # one is made when the log is this large,
IDLE_SECONDS = 0.2  # or when the store has not been used for this long,
SPARE_CHECKPOINTS = 8  # or after a write of documents, up to this many times in a row,
CHECKPOINT_SHARE = 0.1  # and from then on in this share of the time
# Steps over strings, quoted names and comments, and captures the name of each parameter.
PARAMETER = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|//.*|/\*[\s\S]*?\*/|\$(\w+)""")


class _Worker:
    """A file and its thread. Opening a file twice loses writes, so all stores on a path share one."""

    def __init__(self, file: EmbeddedFile) -> None:
        self.file = file
        self.stores: weakref.WeakSet[Store] = weakref.WeakSet()
        self.close_file = weakref.finalize(self, file.close)
        self._thread = ThreadPoolExecutor(1, "redstring-store")  # Ladybug takes one writer at a time
        self._called = threading.Event()
        self._calling = threading.Lock()
        self._spare = float(SPARE_CHECKPOINTS)
        self._counted = time.monotonic()

    def submit[T](self, job: Callable[[EmbeddedFile], T]) -> Future[T]:
        with self._calling:
            self._called.set()
            self._called = threading.Event()
            future = self._thread.submit(job, self.file)
            self._thread.submit(self._rest, self._called)
        return future

    def _rest(self, called: threading.Event) -> None:
        """Make a checkpoint, unless another job comes soon."""
        logged = self.file.logged()
        pause = max(IDLE_SECONDS, 3 * self.file.checkpoint_seconds)
        if logged > LOG_SIZE or (logged and not called.wait(pause)):
            self.file.checkpoint()

    def checkpoint_if_spare(self, file: EmbeddedFile) -> None:
        now = time.monotonic()
        earned = (now - self._counted) * CHECKPOINT_SHARE / max(file.checkpoint_seconds, 0.01)
        self._spare = min(self._spare + earned, SPARE_CHECKPOINTS)
        self._counted = now
        if self._spare >= 1 and file.logged():
            self._spare -= 1
            file.checkpoint()

    def close(self) -> None:
        self._called.set()
        self._thread.shutdown()
        self.close_file()


_workers: weakref.WeakValueDictionary[Path, _Worker] = weakref.WeakValueDictionary()
_workers_lock = threading.Lock()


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
    _worker: _Worker | None = None

    async def _open(self) -> None:
        try:
            await asyncio.to_thread(self._attach)
        except (OSError, RuntimeError) as error:
            raise StoreError(f"cannot open the store {self.name}: {explain(error)}") from error

    def _attach(self) -> None:
        path = Path(self.name)
        write = not self._read_only
        with _workers_lock:
            worker = _workers.get(path)
            if worker and not worker.file.is_there():
                worker.close()  # the user has deleted it, to start afresh
            if not worker or not worker.close_file.alive:
                worker = _workers[path] = _Worker(EmbeddedFile(path, self._create, write))
            elif write and not worker.file.writable:
                worker.submit(EmbeddedFile.open_to_write).result()
            worker.stores.add(self)
            self._worker = worker

    async def close(self) -> None:
        await asyncio.to_thread(self._detach)

    def _detach(self) -> None:
        with _workers_lock:
            worker = self._worker
            self._worker = None
            if worker and worker.close_file.alive:
                worker.stores.discard(self)
                if worker.stores:
                    worker.submit(worker.checkpoint_if_spare).result()
                else:
                    worker.close()

    def _attached(self) -> _Worker:
        if not self._worker or not self._worker.close_file.alive:
            raise StoreError(f"the store {self.name} is not open: use `await open_store(...)`")
        return self._worker

    def _refusal(self) -> StoreError | None:
        """Why this store may not write, if it may not."""
        if self._read_only:
            return ReadOnly(self.name)
        if not self._attached().file.writable:
            return StoreError(f"{self.name} or its folder is read-only: copy it elsewhere to change it")
        return None

    async def _run[T](self, job: Callable[[EmbeddedFile], T], stop: Callable[[], None] | None = None) -> T:
        """Run a job in the file's thread. If we are cancelled, `stop` is called until the job has ended."""
        future = self._attached().submit(job)
        try:
            return await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            while stop and not future.done():
                stop()  # again and again, since Ladybug forgets one that comes while it plans
                await asyncio.sleep(0.01)
            raise
        except (RuntimeError, OSError, UnicodeError, pa.ArrowException) as error:
            kind = Conflict if "duplicated primary key" in str(error) else StoreError
            raise kind(f"{self.name}: {explain(error)}") from error

    async def _transact[T](self, work: Work[T], *, write: bool = True) -> T:
        if write and (refusal := self._refusal()):
            raise refusal
        return await self._run(lambda file: file.transact(work, self.batch_size, write))

    async def _erase(self, work: Work[None]) -> None:
        await self._run(lambda file: file.erase(work))

    async def _checkpoint(self, *, rationed: bool) -> None:
        await self._run(self._attached().checkpoint_if_spare if rationed else EmbeddedFile.checkpoint)

    async def _query(self, cypher: str, parameters: dict[str, Any]) -> tuple[list[str], list[list[Any]]]:
        # Ladybug runs a query whose parameter is missing, and gives a wrong answer.
        if missing := set(PARAMETER.findall(cypher)) - {"", *parameters}:
            raise StoreError(f"the query needs a value for ${min(missing)}")
        refusal = self._refusal()
        stopped = threading.Event()
        running: list[Any] = []

        def stop() -> None:
            stopped.set()
            for connection in running:
                with suppress(RuntimeError):  # it has just been closed
                    connection.interrupt()

        def job(file: EmbeddedFile) -> tuple[list[str], list[list[Any]]]:
            with file.connection() as connection:
                running.append(connection)
                if refusal:
                    result = run_reading(connection, cypher, parameters, refusal)
                else:
                    result = connection.execute(cypher, parameters)
                result = result[-1] if isinstance(result, list) else result
                rows = takewhile(lambda _: not stopped.is_set(), result)
                return result.get_column_names(), list(map(_plain, rows))

        return await self._run(job, stop)
