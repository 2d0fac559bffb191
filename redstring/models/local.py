"""A model that runs on this machine, with nothing to set up."""

from __future__ import annotations

import json
import os
import secrets
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import ModelError, require_count
from ..records import make_id
from ..tasks import abandonable
from .address import Address
from .base import Model, Server, Session
from .endpoint import Endpoint
from .http import Connections
from .weights import check_name, gguf_path

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"


class LocalModel(Model):
    """llama.cpp's server on loopback, fetched and started on first use and stopped with Python or `close()`.

    Args:
        name: A GGUF file, `owner/repository/file.gguf` on the Hugging Face hub, a SmolLM2 Instruct model,
            or by default SmolLM3-3B.
        slots: How many calls it runs at once.
        context: The tokens that each slot holds.
        threads: The processor threads that it uses. By default llama.cpp chooses.
        **sampling: `Endpoint`'s options, such as `temperature` and `effort`.

    >>> with LocalModel("HuggingFaceTB/SmolLM2-360M-Instruct", slots=8) as model:
    ...     graph = await build_graph("paper.txt", model=model, concurrency=8)
    """

    def __init__(
        self,
        name: str | os.PathLike[str] | None = None,
        *,
        slots: int = 4,
        context: int = 8192,
        threads: int | None = None,
        **sampling: Any,
    ) -> None:
        require_count("slots", slots)
        require_count("context", context, 512)
        name = os.path.expanduser(name or DEFAULT_MODEL)
        self.name, self.slots, self.context, self.threads = name, slots, context, threads
        check_name(self.name)
        # Calls beyond the slots queue inside the server, in silence, for as long as it takes.
        sampling.setdefault("timeout", 86400)
        self._endpoint = Endpoint("http://127.0.0.1", api_key="", **sampling)
        self._process: subprocess.Popen[str] | None = None
        self._starting = threading.Lock()

    async def start(self) -> Endpoint:
        """Start the server unless it is running, and give the `Endpoint` that reaches it."""
        await abandonable(self._start)
        return self._endpoint

    def _start(self) -> None:
        with self._starting, tempfile.TemporaryFile("w+", errors="replace") as log:
            if self._process and self._process.poll() is None:
                return
            self._weights, key = gguf_path(self.name), secrets.token_urlsafe()
            # A session of its own, so that interrupting a cell does not stop the server.
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("server.py")],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
                # Its threads would spin for long while they wait, which beside busy programs starves them.
                env={"OMP_WAIT_POLICY": "PASSIVE", "GOMP_SPINCOUNT": "3000", **os.environ},
            )
            self._stop = weakref.finalize(self, _stop, process)
            assert process.stdin and process.stdout
            limits = {"slots": self.slots, "context": self.context, "threads": self.threads or _cores()}
            settings = {"path": str(self._weights), "key": key, "scratch": f"{self._weights}{os.sep}"}
            print(json.dumps(settings | limits), file=process.stdin, flush=True)
            if not (url := process.stdout.readline().strip()):
                self.close()
                log.seek(0)
                cause = " ".join(log.read().split())[-300:] or "it was killed; try fewer slots"
                raise ModelError(f"the server for {self.name} did not start: {cause}")
            self._endpoint.address = Address(url, key)

    async def describe(self) -> Server:
        return Server(Path(self.name).name.removesuffix(".gguf"), "llama.cpp", self.slots, self.context)

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Session]:
        async with (await self.start()).session() as session:
            file, context = self._weights.stat(), session.server.context
            identity = make_id(self._weights, file.st_size, file.st_mtime, context, self._endpoint.sampling)
            server = replace(await self.describe(), context=context, identity=identity)
            yield Session(
                replace(server, temperature=session.server.temperature, threads=self.threads),
                session.complete,
            )

    async def clear_prompt_cache(self) -> bool:
        async with Connections((await self.start()).address, 600) as connections:
            for slot in range(self.slots):
                await connections.json(f"/slots/{slot}", {}, action="erase")
        return True

    def close(self) -> None:
        """Stop the server. The next build starts it again."""
        if self._process:
            self._stop()

    def __enter__(self) -> LocalModel:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"LocalModel({self.name!r}, slots={self.slots}, context={self.context})"


def _stop(process: subprocess.Popen[str]) -> None:
    with process:
        process.kill()


def _cores() -> int | None:
    """Every core of a small machine. llama.cpp itself leaves out hyper-threads, which suits larger ones."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return cores if cores <= 2 else None
