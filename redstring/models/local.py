"""A model that runs on this machine, with nothing to set up."""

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
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Self

from ..errors import ModelError, require_count
from ..records import make_id
from ..tasks import abandonable
from .address import Address
from .base import Server, Session
from .endpoint import open_session
from .http import Client
from .sampling import ServedModel
from .weights import check_name, gguf_path

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"


@dataclass(eq=False)
class LocalModel(ServedModel):
    """llama.cpp's server on loopback, fetched and started on first use and stopped with Python or `close()`.

    Args:
        name: A GGUF file, `owner/repository/file.gguf` on the Hugging Face hub, a SmolLM2 Instruct model,
            or by default SmolLM3-3B.
        slots: How many calls it runs at once.
        context: The tokens that each slot holds.
        threads: The processor threads that it uses. By default llama.cpp chooses.
        temperature: How freely the model samples.
        seed: The seed for its sampling.
        effort: How hard a reasoning model thinks, as for `Endpoint`. By default it does not.
        max_tokens: The cap on a reply, thinking included. By default it suits the chunk.
        timeout: Seconds without progress before a call is tried again. Calls beyond the slots
            queue inside the server in silence, so the default is a day.
        check_model: Whether to stop when a reply says that another model wrote it.
        options: Further fields for every request, such as `{"top_p": 0.9}`.

    >>> with rs.LocalModel("HuggingFaceTB/SmolLM2-360M-Instruct", slots=8) as model:
    ...     server = await model.describe()  # nothing is fetched until a build needs it
    >>> server.name, server.slots
    ('SmolLM2-360M-Instruct', 8)
    """

    name: str | os.PathLike[str] = DEFAULT_MODEL
    _: KW_ONLY
    slots: int = 4
    context: int = 8192
    threads: int | None = None
    timeout: float = 86400

    def __post_init__(self) -> None:
        self._check_options()
        require_count("slots", self.slots)
        require_count("context", self.context, 512)
        self.name = os.path.expanduser(self.name or DEFAULT_MODEL)
        check_name(self.name)
        self._process: subprocess.Popen[str] | None = None
        self._starting = threading.Lock()

    async def start(self) -> Self:
        """Start the server unless it is running. `address` then says where it is."""
        await abandonable(self._start)
        return self

    def _start(self) -> None:
        with self._starting, tempfile.TemporaryFile("w+", errors="replace") as log:
            if self._process and self._process.poll() is None:
                return
            self._weights = gguf_path(str(self.name))
            key = secrets.token_urlsafe()
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("server.py")],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,  # so that interrupting a cell does not stop the server
                # Its threads would spin for long while they wait, which beside busy programs starves them.
                env={"OMP_WAIT_POLICY": "PASSIVE", "GOMP_SPINCOUNT": "3000", **os.environ},
            )
            self._stop = weakref.finalize(self, _stop, process)
            assert process.stdout
            settings = [str(self._weights), key, self.slots, self.context, self.threads]
            print(json.dumps(settings), file=process.stdin, flush=True)
            url = process.stdout.readline().strip()
            if not url:
                self.close()
                log.seek(0)
                cause = " ".join(log.read().split())[-300:] or "it was killed; try fewer slots"
                raise ModelError(f"the server for {self.name} did not start: {cause}")
            self.address = Address(url, key)

    async def describe(self) -> Server:
        return Server(Path(self.name).name.removesuffix(".gguf"), "llama.cpp", self.slots, self.context)

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Session]:
        async with open_session(await self.start(), None) as session:
            file = self._weights.stat()
            context = session.server.context  # the weights may allow less than was asked for
            identity = make_id(self._weights, file.st_size, file.st_mtime, context, self.sampling)
            name = (await self.describe()).name
            server = replace(session.server, name=name, identity=identity, threads=self.threads)
            yield Session(server, session.complete)

    async def clear_prompt_cache(self) -> bool:
        await self.start()
        async with Client(self.address, 600) as client:
            for slot in range(self.slots):
                await client.send(f"/slots/{slot}", {}, action="erase")
        return True

    def close(self) -> None:
        """Stop the server. The next build starts it again."""
        if self._process:
            self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"LocalModel({self.name!r}, slots={self.slots}, context={self.context})"


def _stop(process: subprocess.Popen[str]) -> None:
    with process:
        process.kill()
