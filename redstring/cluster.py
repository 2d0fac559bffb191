"""Extraction on the workers of a Dask cluster, under the one limiter of the process that asked."""

import asyncio
import uuid
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any

from more_itertools import constrained_batches

from .calls import Call
from .errors import InputError, ModelError
from .extraction import wavefront
from .extraction.connection import connect
from .extraction.extractor import AnyModel, Run
from .extraction.provenance import provenance_of
from .graph import DocumentGraph
from .limiter import CallLimiter
from .models.local import LocalModel
from .progress import Progress, Tracker
from .settings import Settings
from .tasks import abandonable, as_finished

GROUP = 200_000  # characters; short documents travel together, up to this many
Result = tuple[list[DocumentGraph], list[Call], list[Progress]]


def check_cluster(client: Any, model: AnyModel | None) -> None:
    if client is None:
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('a cluster needs the "dask" extra of redstring-lab') from error
    if not isinstance(client, Client) or client.asynchronous:
        raise InputError(f"cluster must be an ordinary distributed.Client, not {client!r:.60}")
    if isinstance(model, LocalModel | None):
        raise InputError(
            "LocalModel serves only this machine: give the cluster an Endpoint that all workers reach"
        )


async def extract_on(
    client: Any, parts: Sequence[DocumentGraph], run: Run, tracker: Tracker
) -> AsyncGenerator[list[DocumentGraph]]:
    """As `wavefront.extract`. Each task borrows some of the limiter's slots, and keeps to that many calls.

    A worker that dies takes its calls with it, so Dask can run its task again within the same slots.
    """
    limiter = run.caller.limiter
    threads = sum((await asyncio.to_thread(client.nthreads)).values())
    lanes = max(1, min(threads, limiter.limit))
    left = sum(map(_length, parts))  # characters that no task has yet
    provenance = provenance_of(run)
    tracker.expect(sum(len(part.chunks) for part in parts))

    async def one(group: Sequence[DocumentGraph]) -> list[DocumentGraph]:
        nonlocal left
        length = sum(map(_length, group))
        share = max(limiter.limit // lanes, limiter.limit * length // left)
        left -= length
        settings = replace(run.settings, limiter=CallLimiter(share), chunker=None)
        async with limiter.slot(share):
            began = run.caller.now()
            found, calls, events = await _on_a_worker(client, run.model, settings, group)
        for call in calls:
            call.queued += began
            call.start += began
            call.end += began
        run.caller.log += calls
        for event in events:
            tracker.tell(replace(event, seconds=began + event.seconds))
        return [replace(part, provenance=provenance) for part in found]  # the worker's settings differ

    longest_first = sorted(parts, key=_length, reverse=True)
    size = min(GROUP, left // (2 * lanes) + 1)
    groups = constrained_batches(longest_first, size, get_len=_length, strict=False)
    async with aclosing(as_finished(map(one, groups))) as finished:
        async for results in finished:
            yield [part for found in results for part in found]


def _length(part: DocumentGraph) -> int:
    return len(part.document.text)


async def _on_a_worker(
    client: Any, model: AnyModel, settings: Settings, group: Sequence[DocumentGraph]
) -> Result:
    from distributed import Event, KilledWorker, wait

    stop = Event(f"redstring-{uuid.uuid4().hex}", client)
    # In a closure, so that Dask does not search the documents, or show the model's key on its dashboard.
    future = client.submit(lambda: asyncio.run(_work(model, settings, group, stop)), key=stop.name)
    try:
        return await abandonable(future.result)
    except KilledWorker as error:
        raise ModelError(
            f"workers kept dying on {group[0].document.source}: give them more memory"
        ) from error
    except asyncio.CancelledError:
        with suppress(Exception):  # the slots are not free until the worker has stopped
            await asyncio.to_thread(stop.set)
            await asyncio.to_thread(wait, [future], timeout=5)
        raise
    finally:
        future.release()


async def _work(
    model: AnyModel, settings: Settings, group: Sequence[DocumentGraph], stop: Any
) -> Result | None:
    """The same wavefront as on one machine. Dask cannot interrupt a task, so this one looks for `stop`."""

    async def extract() -> Result:
        events: list[Progress] = []
        async with connect(model, settings) as run:
            groups = wavefront.extract(group, run, Tracker(events.append))
            return [part async for found in groups for part in found], run.caller.log, events

    job = asyncio.create_task(extract())
    while not job.done():
        if await asyncio.to_thread(stop.is_set):
            return None  # and `asyncio.run` cancels the job
        await asyncio.wait([job], timeout=0.25)
    return job.result()
