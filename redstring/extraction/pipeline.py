"""Extraction of many documents under one ceiling."""

from __future__ import annotations

import asyncio
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import asdict, replace
from typing import Any

from ..errors import InputError, ModelError, log
from ..graph import DocumentGraph, Graph
from ..limiter import CallLimiter
from ..models.base import CallFailed, Transient, Unreachable
from ..models.cache import open_cache
from ..models.caller import Caller
from ..progress import Listener, Progress, listening
from ..records import Chunk, Document
from ..rules import TextIndex
from ..settings import Settings
from ..tasks import together
from ..text.chunking import make_chunks
from ..text.reading import Sources, read_documents
from .carryover import Carryover
from .chat_extractor import ChatExtractor
from .extractor import AnyModel, Context, Extractor
from .findings import Findings
from .gaps import gaps
from .merge import merge_findings
from .passage import Passage
from .prompt import require_room
from .schedule import run_in_order

Finish = Callable[[DocumentGraph], Awaitable[DocumentGraph]]
HOPELESS = 4  # a build stops once this many chunks, or its whole first batch, have all failed alike
_DETAILS = re.compile(r"""\S*\d\S*|: ['"].*""")  # what differs between two errors of one kind


class ExtractionPipeline:
    """Reads documents with a model, chunk by chunk. It neither consolidates nor stores: `build_graph` does.

    `settings` are those of docs/extraction.md. `cache` is True, False, or a folder for the replies.

    >>> graph = await ExtractionPipeline(model, chunk_size=2000, concurrency=8).extract("paper.txt")
    """

    def __init__(
        self,
        model: AnyModel,
        *,
        limiter: CallLimiter | None = None,
        cache: bool | str | os.PathLike[str] | None = True,
        **settings: Any,
    ) -> None:
        if not isinstance(model, AnyModel):
            advice = "wrap it in FunctionModel or ChatModel" if callable(model) else "use LocalModel(), say"
            raise InputError(f"model must be one of redstring's models, not {type(model).__name__}: {advice}")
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
        async with connect(self.model) as extractor:
            server = extractor.describe()
            settings = self.settings.resolved(server)
            is_cached = server.identity and server.kind != "rules"
            async with open_cache(self.cache if is_cached else None) as cache:
                caller = Caller(self.limiter or CallLimiter(settings.concurrency), cache)
                yield Run(extractor, Context(settings, caller, server))


@asynccontextmanager
async def connect(model: AnyModel) -> AsyncIterator[Extractor]:
    """The extractor that reads with this model."""
    if isinstance(model, Extractor):
        yield model
    else:
        async with model.session() as session:
            yield ChatExtractor(session)


def chunks_of(document: Document, settings: Settings) -> list[Chunk]:
    return make_chunks(document, settings.chunk_size, settings.overlap or 0)


class Run:
    """One build's connection to its model. `session` is there only if that is a language model."""

    def __init__(self, extractor: Extractor, context: Context) -> None:
        self.extractor = extractor
        self.context = context
        self.settings = context.settings
        self.caller = context.caller
        self.server = context.server
        self.session = extractor.session if isinstance(extractor, ChatExtractor) else None
        self.stopped = ""  # why no further call is made
        self.done = 0
        self._first_errors: list[str] = []

    @property
    def label(self) -> str:
        return f"{self.server.name}, {self.settings.replies} replies" if self.session else self.server.name

    async def extract(
        self, documents: Sequence[Document], progress: bool | Listener, finish: Finish | None = None
    ) -> Graph:
        """Extract the documents, and hand each to `finish` while the next ones are being read."""
        settings, server, self.done = self.settings, self.server, 0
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
        provenance = {"model": self.server.name, "server": self.server.kind, "slots": self.server.slots}
        graph = Graph(parts, call_log=self.caller.log, settings=provenance | asdict(self.settings))
        for gap in gaps(graph):
            log.warning(gap)
        return graph

    async def _read(
        self, document: Document, chunks: list[Chunk], total: int, tell: Listener
    ) -> list[Findings]:
        settings = self.settings
        index = TextIndex(document.text, settings.glossary, settings.apart)
        spotted = self.server.kind == "rules" or settings.carryover == "indexed"
        await asyncio.to_thread(lambda: index.full_forms if spotted else index.sentences)  # off the loop
        carryover = Carryover(settings, index)

        async def read(number: int, earlier: Sequence[Findings]) -> Findings:
            if self.stopped:
                return Findings(error=self.stopped)
            chunk = chunks[number]
            told = carryover.for_chunk(chunk, earlier)
            found = await self._findings(Passage(document, index, chunk, chunk.start, chunk.end, told))
            self.done += 1
            counts = len(found.entities), len(found.triples)
            tell(Progress(document.source, number, self.done, total, *counts, self.caller.now(), found.error))
            return found

        return await run_in_order(len(chunks), settings, read)

    async def _findings(self, passage: Passage) -> Findings:
        """All that was found, whatever happened. A fault that every chunk would meet stops the build."""
        found = Findings()
        try:
            async for more in self.extractor.extract(passage, self.context):
                found.add(more)
        except ModelError as error:
            found.error = str(error)
            if isinstance(error, Unreachable) or not isinstance(error, CallFailed | Transient):
                self.stopped = found.error
        self._stop_if_all_fail_alike(found)
        return found

    def _stop_if_all_fail_alike(self, found: Findings) -> None:
        enough = max(HOPELESS, self.settings.concurrency)
        if len(self._first_errors) < enough:
            self._first_errors.append(found.error)
            kinds = {_DETAILS.sub("", error) for error in self._first_errors}
            if len(self._first_errors) == enough and len(kinds) == 1 and found.error and not self.stopped:
                self.stopped = f"the first {enough} chunks all failed, so no more were asked: {found.error}"
