"""Extraction of many documents under one ceiling."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

from ..errors import InputError, ModelError, log
from ..graph import DocumentGraph, Graph
from ..limiter import CallLimiter
from ..models.base import Model, Session
from ..models.cache import open_cache
from ..models.caller import Caller
from ..progress import Listener, Progress, listening
from ..records import Chunk, Document
from ..rules.index import TextIndex
from ..tasks import together
from ..text.chunking import make_chunks
from ..text.reading import Sources, read_documents
from .carryover import Carryover
from .grounding import Findings
from .merge import merge_findings
from .passage import Passage
from .prompt import require_room
from .reader import ChunkReader
from .schedule import run_in_order
from .settings import Settings

Finish = Callable[[DocumentGraph], Awaitable[DocumentGraph]]


class ExtractionPipeline:
    """Reads documents with a model, chunk by chunk. It neither consolidates nor stores: `build_graph` does.

    `settings` are those of docs/extraction.md. `cache` is True, False, or a folder for the replies.

    >>> graph = await ExtractionPipeline(model, chunk_size=2000, concurrency=8).extract("paper.txt")
    """

    def __init__(
        self,
        model: Model,
        *,
        limiter: CallLimiter | None = None,
        cache: bool | str | os.PathLike[str] = True,
        **settings: Any,
    ) -> None:
        if not isinstance(model, Model):
            raise InputError(f"model must be LocalModel(), Endpoint(url) or RuleModel(), not {type(model)}")
        if not isinstance(limiter, CallLimiter | None):
            raise InputError(f"limiter must be a CallLimiter, not {limiter!r}")
        self.model, self.limiter, self.cache = model, limiter, cache
        self.settings = Settings.from_keywords(settings)

    async def extract(
        self, sources: Sources, *, progress: bool | Listener = True, allow_partial: bool = False
    ) -> Graph:
        """The graph as extracted. A failed chunk raises `BuildError`, unless `allow_partial` is set."""
        documents = await asyncio.to_thread(read_documents, sources)
        async with self.start() as run:
            return (await run.extract(documents, progress)).checked(allow_partial)

    @asynccontextmanager
    async def start(self) -> AsyncIterator[Run]:
        """Connect to the model and open the cache."""
        async with AsyncExitStack() as stack:
            session = await stack.enter_async_context(self.model.session())
            settings = self.settings.resolved(session.server, self.model.replies)
            cache = await stack.enter_async_context(
                open_cache(self.cache if session.server.identity else None)
            )
            yield Run(Caller(self.limiter or CallLimiter(settings.concurrency), cache), session, settings)


def chunks_of(document: Document, settings: Settings) -> list[Chunk]:
    return make_chunks(document, settings.chunk_size, settings.overlap or 0)


@dataclass
class Run:
    """One build's connection to its model."""

    caller: Caller
    session: Session
    settings: Settings
    stopped: str = ""  # why no further call is made
    done: int = 0

    @property
    def label(self) -> str:
        name, replies = self.session.server.name, self.settings.replies
        return name if self.session.server.kind == "rules" else f"{name}, {replies} replies"

    async def extract(
        self, documents: Sequence[Document], progress: bool | Listener, finish: Finish | None = None
    ) -> Graph:
        """Extract the documents, and hand each to `finish` while the next ones are being read."""
        settings, server, self.done = self.settings, self.session.server, 0
        chunks = await asyncio.to_thread(lambda: [chunks_of(document, settings) for document in documents])
        require_room([chunk for group in chunks for chunk in group], settings, server)
        if settings.concurrency > (total := sum(map(len, chunks))):
            log.warning(f"concurrency is {settings.concurrency}, but there are only {total} chunk(s) to run")
        # As many documents as slots keeps the slots full even when each has one chunk.
        reading = asyncio.Semaphore(settings.concurrency)

        async def one(document: Document, chunks: list[Chunk]) -> DocumentGraph:
            async with reading:
                results = await self._read(document, chunks, total, listener)
            part = await asyncio.to_thread(merge_findings, document, chunks, results)
            failed = {index: findings.error for index, findings in enumerate(results) if findings.error}
            part = replace(part, model=self.label, failed=failed)
            return await finish(part) if finish else part

        with listening(progress, total) as listener:
            parts = await together(map(one, documents, chunks))
        if self.stopped and not any(part.entities for part in parts):
            raise ModelError(self.stopped)
        return self.graph(parts)

    def graph(self, parts: Sequence[DocumentGraph]) -> Graph:
        self._warn_of_gaps(parts)
        server = self.session.server
        provenance = {"model": server.name, "server": server.kind, "slots": server.slots}
        return Graph(parts, call_log=self.caller.log, settings=provenance | asdict(self.settings))

    def _warn_of_gaps(self, parts: Sequence[DocumentGraph]) -> None:
        if looped := {(call.document, call.chunk) for call in self.caller.log if call.outcome == "looped"}:
            log.warning(
                f"the model looped on {len(looped)} chunk(s), which may lack records: see graph.calls"
            )
        if empty := [part.document.source for part in parts if not (part.entities or part.failed)]:
            log.warning(f"{self.label} found no entity in {len(empty)} document(s), such as {empty[0]}")

    async def _read(
        self, document: Document, chunks: list[Chunk], total: int, tell: Listener
    ) -> list[Findings]:
        settings = self.settings
        index = TextIndex(document.text, settings.glossary, settings.apart)
        spotted = settings.replies == "guided" or settings.carryover == "indexed"
        await asyncio.to_thread(lambda: index.full_forms if spotted else index.sentences)  # off the loop
        carryover = Carryover(settings, index)

        async def read(number: int, earlier: Sequence[Findings]) -> Findings:
            if self.stopped:
                return Findings(error=self.stopped)
            chunk, reader = chunks[number], ChunkReader(self.caller, self.session, settings)
            told = carryover.for_chunk(chunk, earlier)
            try:
                await reader.read(Passage(document, index, chunk, chunk.start, chunk.end, told))
            except ModelError as error:
                self.stopped = str(error)
            self.done += 1
            found = reader.findings
            counts = len(found.entities), len(found.triples)
            tell(Progress(document.source, number, self.done, total, *counts, self.caller.now(), found.error))
            return found

        return await run_in_order(len(chunks), settings, read)
