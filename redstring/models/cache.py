"""Finished calls, kept on disk so that none is paid for twice."""

import os
import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import diskcache
from platformdirs import user_cache_path

from ..errors import InputError


def cache_home() -> Path:
    return Path(os.getenv("REDSTRING_CACHE") or user_cache_path("redstring")).expanduser()


@dataclass
class ReplyCache:
    """Strings by key, safe across threads, processes and crashes. Nothing is ever evicted.

    Unless it `is_on` it gives and gains nothing, but a value that it already holds is replaced.
    Its methods do not await, so an interrupt cannot lose a reply that has arrived.
    """

    folder: Path
    is_on: bool
    values: Any = None

    def get(self, key: str) -> str | None:
        with self.guard():
            return self.values.get(key) if self.is_on else None

    def set(self, key: str, value: str) -> None:
        with self.guard():
            if self.is_on or key in self.values:
                self.values.set(key, value)

    def delete(self, key: str) -> None:
        with self.guard():
            self.values.delete(key)

    @contextmanager
    def guard(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, diskcache.Timeout) as error:
            if self.is_on:  # turning the cache off is the way round a damaged one
                advice = "delete it, set REDSTRING_CACHE to another folder, or turn the cache off"
                raise InputError(f"the cache {self.folder} cannot be used ({error}); {advice}") from error


@asynccontextmanager
async def open_cache(setting: bool | str | os.PathLike[str] | None) -> AsyncIterator[ReplyCache | None]:
    """The cache for a build's `cache` setting.

    True is the default cache, and a path another. With False, nothing is read or added, but a fresh reply
    replaces an older one in the default cache. None touches nothing.
    """
    home = Path(setting).expanduser() if isinstance(setting, str | os.PathLike) else cache_home()
    cache = ReplyCache(home / "replies-v1", is_on=bool(setting))
    with ExitStack() as stack:
        if setting or (setting is False and os.path.exists(cache.folder / "cache.db")):
            with cache.guard():
                cache.folder.mkdir(0o700, parents=True, exist_ok=True)  # replies quote the user's documents
                values = diskcache.Cache(cache.folder, eviction_policy="none", disk_min_file_size=2**20)
                cache.values = stack.enter_context(values)
        yield None if cache.values is None else cache
