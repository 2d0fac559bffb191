"""Reading a document's chunks several at a time, each told the names that earlier ones found.

When a chunk starts and what it is told depend on the settings and the text, never on which reply came first.
"""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace

from ..errors import ModelError, log
from ..graph import DocumentGraph
from ..models.base import CallFailed, Transient, Unreachable
from ..progress import Progress, Tracker
from ..rules import TextIndex
from ..settings import Settings
from ..tasks import as_finished, together
from ..text.selection import text_to_read
from .carryover import CarriedNames
from .extractor import Run
from .findings import Findings
from .merge import merge_findings
from .passage import Passage
from .prompt import require_room
from .provenance import provenance_of


async def extract(
    parts: Sequence[DocumentGraph], run: Run, tracker: Tracker
) -> AsyncGenerator[list[DocumentGraph]]:
    """Fill documents that are cut into chunks with what the model finds, and give them as they finish."""
    chunks = [chunk for part in parts for chunk in part.chunks]
    require_room(chunks, run.settings, run.server)
    if run.settings.concurrency > len(chunks):
        log.warning(
            f"concurrency is {run.settings.concurrency}, but there are only {len(chunks)} chunk(s) to run"
        )
    tracker.expect(len(chunks))
    # As many documents as slots keeps the slots full even when each has one chunk.
    open_documents = asyncio.Semaphore(run.settings.concurrency)

    async def one(part: DocumentGraph) -> DocumentGraph:
        async with open_documents:
            results = await _read_document(part, run, tracker)
        merged = await asyncio.to_thread(merge_findings, part.document, part.chunks, results)
        failed = {number: found.error for number, found in enumerate(results) if found.error}
        return replace(merged, model=run.label, failed=failed, provenance=provenance_of(run))

    found_any = False
    async with aclosing(as_finished(map(one, parts))) as groups:
        async for group in groups:
            found_any = found_any or any(part.entities for part in group)
            yield group
    if run.stopped and not found_any:
        raise ModelError(run.stopped)


async def _read_document(part: DocumentGraph, run: Run, tracker: Tracker) -> list[Findings]:
    settings = run.settings
    index = TextIndex(text_to_read(part.document, settings), settings.glossary)
    needs_spots = run.extractor.uses_spots or settings.carryover == "indexed"
    await asyncio.to_thread(lambda: index.full_forms if needs_spots else index.sentences)  # off the loop
    carried = CarriedNames(settings, index)

    async def read(number: int, earlier: Sequence[Findings]) -> Findings:
        if run.stopped:
            return Findings(error=run.stopped)
        chunk = part.chunks[number]
        carryover = carried.for_chunk(chunk, earlier)
        found = await _read_chunk(
            Passage(part.document, index, chunk, chunk.start, chunk.end, carryover), run
        )
        counts = len(found.entities), len(found.triples)
        tracker.tell(Progress(part.document.source, number, *counts, run.caller.now(), found.error))
        return found

    return await run_in_order(len(part.chunks), settings, read)


async def _read_chunk(passage: Passage, run: Run) -> Findings:
    """All that was found, whatever happened. A fault that every chunk would meet stops the build."""
    found = Findings()
    try:
        async for more in run.extractor.extract(passage, run):  # for a language model: chat_extractor.py
            found.add(more)
    except ModelError as error:
        found.error = str(error)
        if isinstance(error, Unreachable) or not isinstance(error, CallFailed | Transient):
            run.stopped = found.error
    run.stop_if_hopeless(found.error)
    return found


def waits_for(index: int, settings: Settings) -> int:
    """A chunk waits for this many leading chunks, and is told what exactly those found."""
    if settings.schedule == "rolling":
        return max(0, index - (settings.lag or 0))
    return index - index % settings.concurrency


async def run_in_order[T](
    count: int, settings: Settings, job: Callable[[int, Sequence[T]], Awaitable[T]]
) -> list[T]:
    """Run `job(index, earlier results)` for each index, `concurrency` at a time, as the schedule allows.

    Jobs start in order of index, and the results come back in it.
    """
    leading: list[T] = []  # the results up to the first job that has not ended
    early: dict[int, T] = {}  # the results after that
    advanced = asyncio.Event()
    turn = asyncio.Lock()
    indexes = iter(range(count))

    async def work() -> None:
        while True:
            async with turn:
                index = next(indexes, None)
                if index is None:
                    return
                while len(leading) < waits_for(index, settings):
                    advanced.clear()
                    await advanced.wait()
            early[index] = await job(index, leading[: waits_for(index, settings)])
            while len(leading) in early:
                leading.append(early.pop(len(leading)))
            advanced.set()

    await together(work() for _ in range(min(count, settings.concurrency)))
    return leading
