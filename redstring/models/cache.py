"""Finished calls, kept on disk so that none is paid for twice."""

from __future__ import annotations

import asyncio
import os
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from ..errors import InputError

FORMAT = 1


def cache_home() -> Path:
    return Path(os.environ.get("REDSTRING_CACHE") or user_cache_path("redstring")).expanduser()


class ReplyCache:
    """Strings by key, safe across threads, processes and crashes. Nothing is ever evicted."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(folder or cache_home()).expanduser() / f"replies-v{FORMAT}"
        self._values: Any = None
        self._thread = ThreadPoolExecutor(1, "redstring-cache")  # so that there is one connection to close

    async def __aenter__(self) -> ReplyCache:
        await self._run(self._open)
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._run(self._values.close)
        self._thread.shutdown()

    def _open(self) -> None:
        from diskcache import Cache

        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # replies quote the user's documents
        self._values = Cache(self.folder, eviction_policy="none", disk_min_file_size=2**20)

    async def get_many(self, keys: Iterable[str]) -> dict[str, str]:
        """The values of those keys that have one."""
        return await self._run(lambda: {key: value for key in keys if (value := self._values.get(key))})

    async def set_many(self, values: Mapping[str, str]) -> None:
        await self._run(lambda: [self._values.set(key, value) for key, value in values.items()])

    async def delete(self, key: str) -> None:
        await self._run(lambda: self._values.delete(key))

    async def _run(self, job: Callable[[], Any]) -> Any:
        try:
            # Shielded, so that an interrupt does not lose a reply that has arrived.
            return await asyncio.shield(asyncio.get_running_loop().run_in_executor(self._thread, job))
        except (OSError, sqlite3.Error) as error:
            advice = "delete it, set REDSTRING_CACHE to another folder, or turn the cache off"
            raise InputError(f"the cache {self.folder} cannot be used ({error}); {advice}") from error
