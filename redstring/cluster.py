"""Reading documents on the workers of a Dask cluster, under the one limiter of the process that asked."""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from more_itertools import constrained_batches

from .builder import Builder, Recipe
from .errors import InputError, ModelError
from .extraction.pipeline import chunks_of
from .graph import DocumentGraph, Graph
from .limiter import CallLimiter
from .models.local import LocalModel
from .progress import Listener, Progress, listening
from .records import Document
from .tasks import abandonable, together

GROUP = 200_000  # characters; short documents travel together, up to this many


def check_cluster(client: Any, recipe: Recipe) -> None:
    if client is None:
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('a cluster needs the "dask" extra of redstring-lab') from error
    if not isinstance(client, Client) or client.asynchronous:
        raise InputError(f"cluster must be an ordinary distributed.Client, not {client!r:.60}")
    if isinstance(recipe.model, LocalModel | None):
        raise InputError(
            "LocalModel serves only this machine: give the cluster an Endpoint that all workers reach"
        )


async def read_on(
    client: Any, builder: Builder, documents: Sequence[Document], progress: bool | Listener
) -> Graph:
    """As `Builder.read`. Each task borrows some of the limiter's slots, and keeps to that many calls.

    A worker that dies takes its calls with it, so Dask can run its task again within the same slots.
    """
    run = builder.run
    limiter, threads = run.caller.limiter, sum((await asyncio.to_thread(client.nthreads)).values())
    lanes, left = max(1, min(threads, limiter.limit)), sum(len(document.text) for document in documents)
    total, done = await asyncio.to_thread(lambda: sum(len(chunks_of(d, run.settings)) for d in documents)), 0
    size = min(GROUP, left // (2 * lanes) + 1)
    longest_first = sorted(documents, key=lambda document: -len(document.text))
    settings = builder.recipe.settings | {"concurrency": run.settings.concurrency, "limiter": None}
    recipe = replace(builder.recipe, settings=settings)

    async def one(group: Sequence[Document]) -> Sequence[DocumentGraph]:
        nonlocal left, done
        length = sum(len(document.text) for document in group)
        share, left = max(limiter.limit // lanes, limiter.limit * length // left), left - length
        async with limiter.slot(share):
            began = run.caller.now()
            graph, events = await _on_a_worker(client, recipe, group, share)
        for call in graph.call_log:
            call.queued, call.start, call.end = began + call.queued, began + call.start, began + call.end
        run.caller.log += graph.call_log
        for event in events:
            done += 1
            tell(replace(event, done=done, total=total, seconds=began + event.seconds))
        parts = [await builder.embedded(part) for part in graph.parts]  # with the store's vectors
        await builder.keep(parts)
        return parts

    with listening(progress, total) as tell:
        groups = constrained_batches(longest_first, size, get_len=lambda d: len(d.text), strict=False)
        parts = {part.document.id: part for found in await together(map(one, groups)) for part in found}
    return run.graph([parts[document.id] for document in documents])


async def _on_a_worker(client: Any, recipe: Recipe, group: Sequence[Document], share: int) -> Any:
    from distributed import Event, KilledWorker, wait

    stop = Event(f"redstring-{uuid.uuid4().hex}", client)
    # In a closure, so that Dask does not search the documents, or show the recipe on its dashboard.
    future = client.submit(lambda: asyncio.run(_work(recipe, group, share, stop)), key=stop.name)
    try:
        return await abandonable(future.result)
    except KilledWorker as error:
        raise ModelError(f"workers kept dying on {group[0].source}: give them more memory") from error
    except asyncio.CancelledError:
        with suppress(Exception):  # the slots are not free until the worker has stopped
            await asyncio.to_thread(lambda: (stop.set(), wait([future], timeout=5)))
        raise
    finally:
        future.release()


async def _work(
    recipe: Recipe, group: Sequence[Document], share: int, stop: Any
) -> tuple[Graph, list[Progress]] | None:
    """The same builder as on one machine. Dask cannot interrupt a task, so this one looks for `stop`."""
    events: list[Progress] = []
    recipe = replace(recipe, settings=recipe.settings | {"limiter": CallLimiter(share)})
    async with recipe.start() as builder:
        job = asyncio.create_task(builder.read(group, events.append))
        while not await asyncio.to_thread(stop.is_set):
            if (await asyncio.wait([job], timeout=0.25))[0]:
                return job.result(), events
        job.cancel()
        await asyncio.wait([job])
    return None
