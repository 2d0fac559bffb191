"""Finished calls, kept on disk so that none is paid for twice."""

from __future__ import annotations

import asyncio
import os
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from ..errors import InputError

FORMAT = 1
FOLDER = f"replies-v{FORMAT}"


def cache_home() -> Path:
    return Path(os.environ.get("REDSTRING_CACHE") or user_cache_path("redstring")).expanduser()


class ReplyCache:
    """Strings by key, safe across threads, processes and crashes. Nothing is ever evicted."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(folder or cache_home()).expanduser() / FOLDER
        self._values: Any = None
        self._thread = ThreadPoolExecutor(1, "redstring-cache")  # so that there is one connection to close

    async def __aenter__(self) -> ReplyCache:
        await self._run(self._open)
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._run(lambda: self._values.close())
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


class _ReplaceOnly(ReplyCache):
    """The default cache while turned off: it gives and gains nothing, but its old values are replaced."""

    _damaged = False

    async def get_many(self, keys: Iterable[str]) -> dict[str, str]:
        return {}

    async def set_many(self, values: Mapping[str, str]) -> None:
        held = await self._run(lambda: {key: value for key, value in values.items() if key in self._values})
        if held:
            await super().set_many(held)

    async def _run(self, job: Callable[[], Any]) -> Any:
        if not self._damaged:
            try:
                return await super()._run(job)
            except InputError:  # turning the cache off is the way round a damaged one
                self._damaged = True


@asynccontextmanager
async def open_cache(setting: bool | str | os.PathLike[str] | None) -> AsyncIterator[ReplyCache | None]:
    """The cache for a build's `cache` setting.

    True is the default cache, and a path another. With False, nothing is read or added, but a fresh reply
    replaces an older one in the default cache. None touches nothing.
    """
    cache = None
    if setting:
        cache = ReplyCache(None if setting is True else setting)
    elif setting is False and os.path.exists(cache_home() / FOLDER / "cache.db"):
        cache = _ReplaceOnly()
    async with cache or nullcontext():
        yield cache
