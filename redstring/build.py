"""A build: the phases in order."""

from __future__ import annotations

import asyncio
import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from . import consolidation
from .consolidation import Overrides
from .consolidation.judge import judge_pairs
from .errors import InputError
from .extraction.pipeline import ExtractionPipeline, Run
from .extraction.planning import Plan, plan_extraction
from .extraction.rules import RuleModel
from .graph import DocumentGraph, Graph
from .models.base import Model
from .models.local import LocalModel
from .progress import Listener
from .records import Entity, Merge
from .store import Store, open_store
from .text.reading import Sources, read_documents
from .theory.phases import CORPUS_WIDE, PHASES, Phases

if TYPE_CHECKING:
    from .models.embedding import EmbeddingModel


async def build_graph(
    sources: Sources,
    *,
    model: Model | None = None,
    store: Store | str | os.PathLike[str] | None = None,
    embedder: EmbeddingModel | None = None,
    tenant: str | None = None,
    consolidate: bool = True,
    judge: bool = False,
    overrides: Overrides | None = None,
    allow_partial: bool = False,
    progress: bool | Listener = True,
    **settings: Any,
) -> Graph:
    """Read documents into a graph, join the names that are one entity, and store each document as it ends.

    `sources` is a path, a `Document`, or a list of them. `model` defaults to `LocalModel()`.
    `settings` are `ExtractionPipeline`'s: `chunk_size`, `concurrency`, `limiter`, `cache` and the rest of
    docs/extraction.md, and `phases=6` goes on to the theory graph of docs/theory.md.
    A failed chunk raises `BuildError`, and its document is stored only with
    `allow_partial`. `progress` is a bar, or a function that is given a `Progress` for each chunk.

    >>> async with open_store("graph.db") as store:
    ...     graph = await build_graph("paper.pdf", model=model, store=store, chunk_size=2000, concurrency=8)
    """
    if not isinstance(overrides := overrides or Overrides(), Overrides):
        raise InputError("overrides must be Overrides(same=[...], different=[...])")
    if not consolidate and (judge or overrides != Overrides()):
        raise InputError("judge and overrides are part of consolidation, which is turned off")
    if judge and isinstance(model, RuleModel):
        raise InputError("the judge needs a language model, and RuleModel is none")
    if not isinstance(store, Store | str | os.PathLike | None):
        raise InputError(f"store must be a path, an address or what open_store gives, not {type(store)}")
    phases = Phases.take(settings)
    apart = [name for pair in overrides.different for name in pair]

    async with AsyncExitStack() as stack:
        pipeline = ExtractionPipeline(model or stack.enter_context(LocalModel()), apart=apart, **settings)
        documents = await asyncio.to_thread(read_documents, sources, tenant)
        if isinstance(store, str | os.PathLike):
            store = await stack.enter_async_context(open_store(store))
        elif store:
            await store
            embedder = store.embedder = embedder or store.embedder  # type: ignore[assignment]
        if embedder:
            await embedder.aget_text_embedding("Does it answer?")  # fail before any model time is spent
        run = await stack.enter_async_context(pipeline.start())
        storing = _Storing(store) if store else None

        async def finish(part: DocumentGraph) -> DocumentGraph:
            keep = not part.failed or (allow_partial and bool(part.entities))
            if consolidate:
                judging = judge and keep and not run.stopped
                asking = part, overrides, run.caller, run.session, run.settings.repeat
                same = await judge_pairs(*asking) if judging else []
                part = await asyncio.to_thread(consolidation.consolidate, part, overrides, same)
            if keep and embedder:
                part = await _embedded(part, embedder, run)
            if keep and storing:
                await storing.write(part)
            return part

        graph = await run.extract(documents, progress, finish)
        if consolidate:
            graph = replace(graph, links=await _link(graph.parts, overrides))
            if store:
                for name in sorted({document.tenant for document in documents}):
                    stored = await store.stored_entities(name)
                    links = await asyncio.to_thread(consolidation.link_documents, stored, overrides)
                    await store.replace_links(name, links)
        graph = graph.checked(allow_partial)
        return await _theorise(graph, phases, run, store, progress is True) if phases.phases else graph


async def plan(
    sources: Sources,
    *,
    model: Model | None = None,
    prices: tuple[float, float] | None = None,
    **settings: Any,
) -> Plan:
    """What `build_graph` would do with an empty cache. No model time is spent.

    `prices` are for a million prompt tokens and a million reply tokens.

    >>> print(await plan("paper.pdf", model=model, concurrency=8, prices=(0.15, 0.60)))
    """
    phases = Phases.take(settings)
    found = await plan_extraction(sources, model, prices, settings)
    return replace(found, phase_calls={name: phases.cap(name, found.chunk_lengths) for name in phases.phases})


async def _theorise(graph: Graph, phases: Phases, run: Run, store: Store | None, progress: bool) -> Graph:
    """The theory phases. With a store, communities and strengths take in all of a tenant's documents."""
    if not store:
        return await phases.run(graph, [*PHASES], run, progress)
    # A document that failed and found nothing was not stored.
    graph = replace(graph, parts=[part for part in graph.parts if part.entities or not part.failed])
    graph = await phases.run(graph, [name for name in PHASES if name not in CORPUS_WIDE], run, progress)
    await store.write_theory(graph)
    if not set(phases.phases) & set(CORPUS_WIDE):
        return graph
    ours, tenants = {part.document.id for part in graph.parts}, {part.document.tenant for part in graph.parts}
    for tenant in sorted(tenants):
        whole = await phases.run(await store.read_graph(tenant), CORPUS_WIDE, run, progress)
        await store.write_theory(whole)
    if {part.document.id for part in whole.parts} == ours:
        return replace(graph, theory=whole.theory)
    return await phases.run(graph, CORPUS_WIDE, run, progress)  # for the returned documents alone


class _Storing:
    """Writes documents as they end. Those that end during one write go together in the next."""

    def __init__(self, store: Store) -> None:
        self._store, self._turn = store, asyncio.Lock()
        self._waiting: list[DocumentGraph] = []

    async def write(self, part: DocumentGraph) -> None:
        self._waiting.append(part)
        async with self._turn:
            parts, self._waiting = self._waiting, []
            if parts:
                await self._store.write_graph(Graph(parts))


async def _embedded(part: DocumentGraph, embedder: EmbeddingModel, run: Run) -> DocumentGraph:
    heads = part.joined_entities
    texts = [*(chunk.text for chunk in part.chunks), *(", ".join((e.name, *e.aliases)) for e in heads)]
    found = await embedder.aget_text_embedding_batch(texts, caller=run.caller, document=part.document.source)
    vectors = dict(zip((record.id for record in (*part.chunks, *heads)), found, strict=True))  # type: ignore[attr-defined]
    return replace(
        part,
        chunks=[replace(chunk, embedding=vectors[chunk.id]) for chunk in part.chunks],
        entities=[replace(entity, embedding=vectors.get(entity.id)) for entity in part.entities],
        embedder=embedder.name,
    )


async def _link(parts: Sequence[DocumentGraph], overrides: Overrides) -> list[Merge]:
    """The links between these documents. Tenants are never linked to each other."""
    tenants: dict[str, list[Entity]] = defaultdict(list)
    for part in parts:
        tenants[part.document.tenant] += part.joined_entities
    link = consolidation.link_documents
    return [m for group in tenants.values() for m in await asyncio.to_thread(link, group, overrides)]
