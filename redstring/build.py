"""A build: the phases in order."""

from __future__ import annotations

import asyncio
import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from more_itertools import constrained_batches

from .builder import Builder, Recipe
from .cluster import check_cluster, read_on
from .consolidation import Overrides
from .errors import BuildError, InputError, ModelError
from .extraction.planning import Plan, plan_extraction
from .graph import Graph
from .models.base import Model
from .progress import Listener, Progress, bar
from .records import Document
from .store import Store
from .text.reading import Sources, read_documents, stream_documents
from .theory.phases import CORPUS_WIDE, PER_DOCUMENT, Phases

if TYPE_CHECKING:
    from .models.embedding import EmbeddingModel

BATCH_CHARACTERS, BATCH_DOCUMENTS = 2_000_000, 500  # what `build_corpus` holds at once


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
    cluster: Any = None,
    progress: bool | Listener = True,
    **settings: Any,
) -> Graph:
    """Read documents into a graph, join the names that are one entity, and store each document as it ends.

    `sources` are files, folders, globs, DataFrames or `Document`s. `model` defaults to `LocalModel()`.
    `settings` are `chunk_size`, `concurrency`, `limiter`, `cache` and the rest of docs/extraction.md, and
    `phases=6` goes on to docs/theory.md. A failed chunk raises `BuildError`, and its document is stored only
    with `allow_partial`. `progress` is a bar, or a function that is given a `Progress` for each chunk.

    >>> async with open_store("graph.db") as store:
    ...     graph = await build_graph("paper.pdf", model=model, store=store, chunk_size=2000, concurrency=8)
    """
    phases, skipped = replace(Phases.take(settings), allow_partial=allow_partial), list[str]()
    recipe = Recipe(model, embedder, consolidate, judge, overrides or Overrides(), allow_partial, settings)
    if cluster is not None:
        check_cluster(cluster, recipe)
    documents = await asyncio.to_thread(read_documents, sources, tenant, skipped)
    async with recipe.start(store) as builder:
        graph, _ = await _batch(builder, documents, cluster, progress, whole=True)
        graph = replace(graph, links=await builder.link(graph.parts), skipped=skipped)
        tenants = sorted({document.tenant for document in documents})
        for name in tenants:
            await builder.link_stored(name, graph)
        graph = await _argued(builder, graph.checked(allow_partial), phases, progress is True)
        whole = await _fused(builder, tenants, phases, progress is True)
        if whole and {part.document.id for part in whole.parts} == {document.id for document in documents}:
            return replace(graph, theory=whole.theory)
        return await phases.run(graph, CORPUS_WIDE, builder.run, progress is True)


@dataclass
class Report:
    """What `build_corpus` did. `counts` are summed over the documents that it read, before linking."""

    counts: Counter[str] = field(default_factory=Counter)
    skipped: list[str] = field(default_factory=list)  # why each unreadable file or record was left out
    failures: list[str] = field(default_factory=list)

    def add(self, graph: Graph, unchanged: set[str]) -> None:
        self.counts["unchanged"] += len(unchanged)
        for part in (part for part in graph.parts if part.document.id not in unchanged):
            self.counts.update(documents=1, chunks=len(part.chunks), failed=len(part.failed))
            self.counts.update(entities=len(part.joined_entities), facts=len(part.joined_triples))
        self.counts.update(inferred=len(graph.theory.inferred), atoms=len(graph.theory.atoms))
        for call in graph.call_log:
            self.counts.update(calls=1, cached=call.cached, dropped=len(call.dropped))
        self.failures += filter(None, [graph.failures])

    def __str__(self) -> str:
        n = self.counts + Counter(skipped=len(self.skipped))
        notes = {"unchanged": "document(s) unchanged", "skipped": "unreadable and skipped", "calls": "calls"}
        notes |= {"cached": "from the cache", "dropped": "records dropped", "inferred": "inferred facts"}
        notes |= {"atoms": "atoms", "communities": "communities"}
        noted = ", ".join(f"{n[key]} {what}" for key, what in notes.items() if n[key])
        failed = f" ({n['failed']} failed)" * bool(n["failed"])
        return (
            f"{n['entities']} entities and {n['facts']} facts from {n['chunks']} chunks{failed} of "
            f"{n['documents']} document(s); {noted}"
        )


async def build_corpus(
    sources: Sources,
    *,
    store: Store | str | os.PathLike[str],
    tenant: str | None = None,
    cluster: Any = None,
    progress: bool | Listener = True,
    **settings: Any,
) -> Report:
    """As `build_graph`, for more than fits in memory: documents stream into the store, and none is kept.

    >>> print(await build_corpus("library/**/*.pdf", store="graph.db", model=model, concurrency="auto"))
    """
    if not store:
        raise InputError("build_corpus needs a store: a path, an address or what open_store gives")
    phases, report, tenants = Phases.take(settings), Report(), set[str]()
    recipe = Recipe.from_keywords(settings | {"allow_partial": phases.allow_partial})
    if cluster is not None:
        check_cluster(cluster, recipe)
    documents = stream_documents(sources, tenant, report.skipped)
    batches = constrained_batches(
        documents, BATCH_CHARACTERS, BATCH_DOCUMENTS, lambda d: len(d.text), strict=False
    )
    batch: Sequence[Document] = await asyncio.to_thread(lambda: next(batches))
    async with recipe.start(store) as builder:
        with bar(desc="Extracting", unit="chunk", smoothing=0, disable=progress is not True) as shown:

            def tell(event: Progress) -> None:
                event = replace(
                    event,
                    done=report.counts["chunks"] + event.done,
                    total=report.counts["chunks"] + event.total,
                )
                shown.total = event.total
                progress(event) if callable(progress) else shown.update()

            while batch and not builder.run.stopped:
                tenants |= {document.tenant for document in batch}
                graph, unchanged = await _batch(builder, batch, cluster, tell, whole=bool(phases.phases))
                if not graph.failures or recipe.allow_partial:
                    graph = await _argued(builder, graph, phases, progress is True)
                report.add(graph, unchanged)
                builder.run.caller.log = []
                batch = await asyncio.to_thread(lambda: next(batches, ()))
        for name in sorted(tenants):
            await builder.link_stored(name)
        if batch:
            raise ModelError(builder.run.stopped)
        if report.failures and not recipe.allow_partial:
            raise BuildError(" ".join(report.failures[:3]))
        for failure in report.failures:
            logging.getLogger("redstring").warning(f"The graph is partial: {failure}")
        if whole := await _fused(builder, sorted(tenants), phases, progress is True):
            report.counts["communities"] = len(whole.theory.communities)
    return report


async def _batch(
    builder: Builder, documents: Sequence[Document], cluster: Any, progress: bool | Listener, whole: bool
) -> tuple[Graph, set[str]]:
    """Phases 1 and 2, and the ids of the documents that did not need them. `whole` reads those back."""
    unchanged, graph = await builder.unchanged(documents), builder.run.graph([])
    if new := [document for document in documents if document.id not in unchanged]:
        graph = await (read_on(cluster, builder, new, progress) if cluster else builder.read(new, progress))
    if whole and unchanged and builder.store:
        parts = {
            part.document.id: part for part in chain(graph.parts, await builder.store.read_parts(unchanged))
        }
        graph = replace(graph, parts=[parts[document.id] for document in documents])
    return graph, unchanged


async def _argued(builder: Builder, graph: Graph, phases: Phases, progress: bool) -> Graph:
    """Phases 3 and 4, on the documents that were kept."""
    kept = [part for part in graph.parts if builder.recipe.keeps(part)]
    argued = await phases.run(replace(graph, parts=kept), PER_DOCUMENT, builder.run, progress)
    if builder.store:
        await builder.store.write_theory(argued)
    return replace(graph, theory=argued.theory) if argued.theory.phases else graph


async def _fused(builder: Builder, tenants: Sequence[str], phases: Phases, progress: bool) -> Graph | None:
    """Phases 5 and 6, on all that the store holds for each tenant. Gives the last tenant's graph."""
    whole = None
    for tenant in tenants if set(phases.phases) & set(CORPUS_WIDE) else ():
        if builder.store:
            whole = await phases.run(
                await builder.store.read_graph(tenant), CORPUS_WIDE, builder.run, progress
            )
            await builder.store.write_theory(whole)
    return whole


async def plan(
    sources: Sources,
    *,
    model: Model | None = None,
    prices: tuple[float, float] | None = None,
    **settings: Any,
) -> Plan:
    """What `build_graph` would do with an empty cache and store. No model time is spent.

    `prices` are for a million prompt tokens and a million reply tokens.

    >>> print(await plan("paper.pdf", model=model, concurrency=8, prices=(0.15, 0.60)))
    """
    phases = Phases.take(settings)
    found = await plan_extraction(sources, model, prices, settings)
    return replace(found, phase_calls={name: phases.cap(name, found.chunk_lengths) for name in phases.phases})
