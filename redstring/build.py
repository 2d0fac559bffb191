"""A build: the phases in order."""

from __future__ import annotations

import asyncio
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from more_itertools import constrained_batches

from .builder import Builder, Recipe
from .cluster import check_cluster, read_on
from .consolidation import Overrides
from .errors import InputError, ModelError, check_failures
from .extraction.extractor import AnyModel
from .extraction.planning import Plan, plan_extraction
from .graph import Graph
from .progress import Listener, Progress, listening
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
    model: AnyModel | None = None,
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
    phases, skipped = Phases.take(settings), list[str]()
    recipe = Recipe(model, embedder, consolidate, judge, overrides or Overrides(), allow_partial, settings)
    check_cluster(cluster, recipe)
    documents = await asyncio.to_thread(read_documents, sources, tenant, skipped)
    async with recipe.start(store) as builder:
        build = _Build(builder, phases, cluster, progress is True)
        graph, _ = await build.extracted(documents, progress, read_back=True)
        graph = replace(graph, links=await builder.link(graph.parts), skipped=skipped)
        tenants = sorted({document.tenant for document in documents})
        for name in tenants:
            await builder.link_stored(name, graph)
        graph = await build.argued(graph.checked(allow_partial))
        whole = await build.fused(tenants)
        if whole and {part.document.id for part in whole.parts} == {document.id for document in documents}:
            return replace(graph, theory=whole.theory)
        return await build.run(graph, CORPUS_WIDE)


@dataclass
class Report:
    """What `build_corpus` did. `counts` are summed over the documents that it read, before linking."""

    counts: Counter[str] = field(default_factory=Counter)
    skipped: list[str] = field(default_factory=list)  # why each unreadable file or record was left out
    failures: list[str] = field(default_factory=list)
    model: str = ""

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
        read = f"{n['entities']} entities and {n['facts']} facts from {n['chunks']} chunks{failed} of "
        read += f"{n['documents']} document(s), read by {self.model}"
        return f"{read if n['documents'] else 'Nothing new to read'}; {noted}"


async def build_corpus(
    sources: Sources,
    *,
    store: Store | str | os.PathLike[str],
    model: AnyModel | None = None,
    embedder: EmbeddingModel | None = None,
    tenant: str | None = None,
    consolidate: bool = True,
    judge: bool = False,
    overrides: Overrides | None = None,
    allow_partial: bool = False,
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
    recipe = Recipe(model, embedder, consolidate, judge, overrides or Overrides(), allow_partial, settings)
    check_cluster(cluster, recipe)
    documents = stream_documents(sources, tenant, report.skipped)
    batches = constrained_batches(
        documents, BATCH_CHARACTERS, BATCH_DOCUMENTS, lambda d: len(d.text), strict=False
    )
    batch: Sequence[Document] = await asyncio.to_thread(lambda: next(batches))

    def advance(event: Progress) -> None:
        before = report.counts["chunks"]
        tell(replace(event, done=before + event.done, total=before + event.total))

    async with recipe.start(store) as builder:
        build = _Build(builder, phases, cluster, progress is True)
        report.model = builder.run.label
        with listening(progress, None) as tell:
            while batch and not builder.run.stopped:
                tenants |= {document.tenant for document in batch}
                graph, unchanged = await build.extracted(batch, advance, read_back=bool(phases.phases))
                if allow_partial or not graph.failures:
                    graph = await build.argued(graph)
                report.add(graph, unchanged)
                builder.run.caller.log = []
                batch = await asyncio.to_thread(lambda: next(batches, ()))
        for name in sorted(tenants):
            await builder.link_stored(name)
        if batch:
            raise ModelError(builder.run.stopped)
        check_failures(" ".join(report.failures[:3]), allow_partial)
        if whole := await build.fused(sorted(tenants)):
            report.counts["communities"] = len(whole.theory.communities)
    return report


@dataclass(frozen=True)
class _Build:
    """The steps that both kinds of build take."""

    builder: Builder
    phases: Phases
    cluster: Any
    bars: bool

    async def extracted(
        self, documents: Sequence[Document], progress: bool | Listener, read_back: bool
    ) -> tuple[Graph, set[str]]:
        """Phases 1 and 2, and the ids of the stored documents that did not need them."""
        builder = self.builder
        unchanged, graph = await builder.unchanged(documents), builder.run.graph([])
        if new := [document for document in documents if document.id not in unchanged]:
            read = partial(read_on, self.cluster, builder) if self.cluster else builder.read
            graph = await read(new, progress)
        if read_back and unchanged and builder.store:
            parts = {p.document.id: p for p in (*graph.parts, *await builder.store.read_parts(unchanged))}
            graph = replace(graph, parts=[parts[document.id] for document in documents])
        return graph, unchanged

    async def argued(self, graph: Graph) -> Graph:
        """Phases 3 and 4, on the documents that were kept."""
        kept = [part for part in graph.parts if self.builder.recipe.keeps(part)]
        argued = await self.run(replace(graph, parts=kept), PER_DOCUMENT)
        if self.builder.store:
            await self.builder.store.write_theory(argued)
        return replace(graph, theory=argued.theory) if argued.theory.phases else graph

    async def fused(self, tenants: Sequence[str]) -> Graph | None:
        """Phases 5 and 6, on all that the store holds for each tenant. Gives the last tenant's graph."""
        whole, store = None, self.builder.store
        if store and set(self.phases.phases) & set(CORPUS_WIDE):
            for tenant in tenants:
                whole = await self.run(await store.read_graph(tenant), CORPUS_WIDE)
                await store.write_theory(whole)
        return whole

    async def run(self, graph: Graph, names: Sequence[str]) -> Graph:
        return await self.phases.run(
            graph, names, self.builder.run, self.bars, self.builder.recipe.allow_partial
        )


async def plan(
    sources: Sources,
    *,
    model: AnyModel | None = None,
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
