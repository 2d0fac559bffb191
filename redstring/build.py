"""A build: the phases in order."""

from __future__ import annotations

import asyncio
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from more_itertools import constrained_batches

from .builder import Builder, Recipe, Target
from .cluster import check_cluster, read_on
from .errors import BuildError, InputError, ModelError, check_failures, log
from .extraction.extractor import AnyModel
from .extraction.planning import Plan, plan_extraction
from .graph import DocumentGraph, Graph
from .overrides import Overrides
from .progress import Listener, Progress, listening
from .records import DEFAULT_TENANT, Change, Document, Merge, summarise
from .store.snapshot import RESULTS, links_among
from .text.reading import Sources, read_documents, stream_documents
from .text.tables import has_no_id
from .theory.phases import CORPUS_WIDE, PER_DOCUMENT, Phases, save_theory

if TYPE_CHECKING:
    from .models.embedding import EmbeddingModel

BATCH_CHARACTERS, BATCH_DOCUMENTS = 2_000_000, 500  # what `build_corpus` holds at once


async def build_graph(
    sources: Sources,
    *,
    model: AnyModel | None = None,
    store: Target | None = None,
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
    With a `store`, only what it lacks is done. What is replaced there is a warning, and in `graph.changes`.

    >>> async with open_store("graph.db") as store:
    ...     graph = await build_graph("paper.pdf", model=model, store=store, chunk_size=2000, concurrency=8)
    """
    phases = Phases.take(settings)
    recipe = Recipe(model, embedder, consolidate, judge, overrides or Overrides(), allow_partial, settings)
    check_cluster(cluster, recipe)
    skipped: list[str] = []
    files: dict[str, bool] = {}
    documents = await asyncio.to_thread(read_documents, sources, tenant, skipped, files)
    async with recipe.start(store) as builder:
        build = _Build(builder, phases, cluster, progress is True)
        try:
            graph, _, _ = await build.extracted(documents, progress)
            graph = replace(graph, skipped=skipped, changes=builder.changes)
            if not builder.store:
                return await build.finished_in_memory(graph)
            if not graph.failures:
                await build.drop_lost_records(tenant or DEFAULT_TENANT, files)
            links = await build.link_stored()
            kept = [part for part in graph.parts if recipe.keeps(part)]
            graph = replace(graph, links=links_among(kept, links)).checked(allow_partial)
            await build.argue_stored(graph)
            await build.fuse_stored()
            if not phases.phases and not builder.stored:
                return graph
            stored = await builder.store.read_documents([part.document.id for part in kept])
            return replace(graph, links=stored.links, theory=stored.theory)
        finally:
            if builder.changes:
                log.warning(summarise(builder.changes))


@dataclass
class Report:
    """What `build_corpus` did. `counts` are summed over the documents that it read, before linking."""

    counts: Counter[str] = field(default_factory=Counter)
    skipped: list[str] = field(default_factory=list)  # why each unreadable file or record was left out
    failures: list[str] = field(default_factory=list)
    model: str = ""
    changes: list[Change] = field(default_factory=list)  # what was done to documents that were stored

    def add(self, graph: Graph, read: set[str], unchanged: set[str]) -> None:
        self.counts.update(unchanged=len(unchanged), updated=len(graph.parts) - len(read) - len(unchanged))
        for part in (part for part in graph.parts if part.document.id in read):
            self.counts.update(documents=1, chunks=len(part.chunks), failed=len(part.failed))
            self.counts.update(entities=len(part.joined_entities), facts=len(part.joined_triples))
        self.counts.update(inferred=len(graph.theory.inferred), atoms=len(graph.theory.atoms))
        for call in graph.call_log:
            self.counts.update(calls=1, cached=call.cached, dropped=len(call.dropped))
        self.failures += filter(None, [graph.failures])

    def __str__(self) -> str:
        n = self.counts + Counter(skipped=len(self.skipped))
        notes = {"unchanged": "document(s) unchanged", "updated": "document(s) updated"}
        notes |= {"skipped": "unreadable and skipped", "calls": "calls"}
        notes |= {"cached": "from the cache", "dropped": "records dropped", "inferred": "inferred facts"}
        notes |= {"atoms": "atoms", "communities": "communities"}
        noted = ", ".join(f"{n[key]} {what}" for key, what in notes.items() if n[key])
        failed = f" ({n['failed']} failed)" * bool(n["failed"])
        read = f"{n['entities']} entities and {n['facts']} facts from {n['chunks']} chunks{failed} of "
        read += f"{n['documents']} document(s), read by {self.model}"
        line = f"{read if n['documents'] else 'Nothing new to read'}; {noted}"
        return f"{line}\n{summarise(self.changes)}" if self.changes else line


async def build_corpus(
    sources: Sources,
    *,
    store: Target,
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
    if store is None or store == "":
        raise InputError("build_corpus needs a store: a path, an address or what open_store gives")
    phases = Phases.take(settings)
    recipe = Recipe(model, embedder, consolidate, judge, overrides or Overrides(), allow_partial, settings)
    check_cluster(cluster, recipe)
    report = Report()
    files: dict[str, bool] = {}
    documents = stream_documents(sources, tenant, report.skipped, files)
    batches = constrained_batches(
        documents, BATCH_CHARACTERS, BATCH_DOCUMENTS, lambda d: len(d.text), strict=False
    )
    batch: Sequence[Document] = await asyncio.to_thread(lambda: next(batches))
    held: list[DocumentGraph] = []  # what is still needed of the documents, if the writer cannot be read

    def advance(event: Progress) -> None:
        before = report.counts["chunks"]
        tell(replace(event, done=before + event.done, total=before + event.total))

    async with recipe.start(store) as builder:
        build = _Build(builder, phases, cluster, progress is True)
        report.model = builder.run.label
        report.changes = builder.changes
        try:
            with listening(progress, None) as tell:
                while batch and not builder.run.stopped:
                    graph, read, unchanged = await build.extracted(batch, advance)
                    if not builder.store:
                        held += (
                            p if phases.phases else _names_only(p) for p in graph.parts if recipe.keeps(p)
                        )
                    elif allow_partial or not graph.failures:
                        graph = await build.argue_stored(graph)
                    report.add(graph, read, unchanged)
                    builder.run.caller.log = []
                    batch = await asyncio.to_thread(lambda: next(batches, ()))
            if builder.store:
                if not batch and not report.failures:
                    await build.drop_lost_records(tenant or DEFAULT_TENANT, files)
                await build.link_stored()
                report.counts.update(unchanged=-len(build.relinked), updated=len(build.relinked))
            else:
                whole = await build.linked_in_memory(Graph(held))
            if batch:
                raise ModelError(builder.run.stopped)
            check_failures(" ".join(report.failures[:3]), allow_partial)
            if builder.store:
                communities = await build.fuse_stored()
            else:
                theory = (await build.argued_in_memory(whole)).theory
                report.counts.update(inferred=len(theory.inferred), atoms=len(theory.atoms))
                communities = len(theory.communities)
            report.add(Graph(call_log=builder.run.caller.log), set(), set())
            report.counts.update(communities=communities)
        except BaseException:
            if builder.changes:  # there will be no report to say so
                log.warning(summarise(builder.changes))
            raise
    return report


def _names_only(part: DocumentGraph) -> DocumentGraph:
    entities = [replace(entity, embedding=None) for entity in part.joined_entities]
    return DocumentGraph(replace(part.document, text=""), entities=entities)


@dataclass
class _Build:
    """The steps that both kinds of build take."""

    builder: Builder
    phases: Phases
    cluster: Any
    bars: bool
    sources: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))  # by tenant and id
    unchanged: set[str] = field(default_factory=set)
    relinked: set[str] = field(default_factory=set)  # those of them that had lost links
    left: set[str] = field(default_factory=set)  # the files that documents have moved from

    async def extracted(
        self, documents: Sequence[Document], progress: bool | Listener
    ) -> tuple[Graph, set[str], set[str]]:
        """Phases 1 and 2, with the ids of the documents that were read and of those that needed nothing."""
        builder = self.builder
        documents = await builder.named(documents)
        reused, unchanged = await builder.reuse(documents)
        parts = {part.document.id: part for part in reused}
        graph = builder.run.graph([])
        if unread := [document for document in documents if document.id not in parts]:
            read = partial(read_on, self.cluster, builder) if self.cluster else builder.read
            graph = await read(unread, progress)
        parts |= {part.document.id: part for part in graph.parts}
        for document in documents:
            self.sources[document.tenant][document.id] = document.source
        self.unchanged |= unchanged
        self.left |= {stored.part.document.path for stored in builder.stored.values() if stored.moved}
        graph = replace(graph, parts=[parts[document.id] for document in documents])
        return graph, {document.id for document in unread}, unchanged

    async def finished_in_memory(self, graph: Graph) -> Graph:
        """The rest of a build that has no store to read."""
        graph = await self.linked_in_memory(graph)
        return await self.argued_in_memory(graph.checked(self.builder.recipe.allow_partial))

    async def linked_in_memory(self, graph: Graph) -> Graph:
        builder = self.builder
        links = await builder.link([part for part in graph.parts if builder.recipe.keeps(part)])
        if builder.writer is not None:
            await builder.writer.write_links(links)
        return replace(graph, links=links)

    async def argued_in_memory(self, graph: Graph) -> Graph:
        """Phases 3 to 6, on the documents that were kept."""
        kept = [part for part in graph.parts if self.builder.recipe.keeps(part)]
        argued = await self.run(replace(graph, parts=kept), self.phases.phases)
        if self.builder.writer is not None and argued.theory.phases:
            await self.builder.writer.write_theory(argued)
        return replace(graph, theory=argued.theory)

    async def drop_lost_records(self, tenant: str, files: Mapping[str, bool]) -> None:
        """Remove the records without ids that their files no longer have, and report those that stay.

        Such a record is known only by its text, so an edited line is one that has gone and one that is new.
        """
        store = self.builder.store
        assert store
        gone = []
        for id, source, path, digest in sorted(await store.stored_files(tenant, {*files, *self.left})):
            if id in self.sources.get(tenant, ()) or not source.startswith(f"{path}#"):
                continue
            if files.get(path) and has_no_id(source, path, digest):
                gone.append(source)
            else:
                reason = "it was not found in its file, and stays until remove_document removes it"
                self.builder.changes.append(Change(source, "kept", reason))
        if gone:
            await store.remove_document(*gone, tenant=tenant)
            self.builder.changes += (
                Change(source, "removed", "its line was edited or deleted") for source in gone
            )

    async def link_stored(self) -> list[Merge]:
        """Link the documents to each other and to those that were stored, and give their links."""
        builder = self.builder
        assert builder.store
        links = []
        for tenant, sources in sorted(self.sources.items()) if builder.recipe.consolidate else ():
            found, lost = await builder.store.link_documents(tenant, builder.recipe.overrides, sources)
            links += found
            self.relinked |= lost & self.unchanged
            for id in sorted(lost & sources.keys()):
                builder.changes.append(Change(sources[id], "mended", "some of its links were missing"))
        return links

    async def argue_stored(self, graph: Graph) -> Graph:
        """Phases 3 and 4, each on the documents that lack it. Gives the graph with its stored theory."""
        builder = self.builder
        store = builder.store
        assert store
        chosen = [phase for phase in self.phases.phases if phase in PER_DOCUMENT]
        if not chosen:
            return graph
        ids = [part.document.id for part in graph.parts if builder.recipe.keeps(part)]
        stored = await store.read_documents(ids)
        for phase in chosen:
            parts = stored.parts if builder.is_afresh else self.phases.undone(stored, phase, builder.run)
            if not parts:
                continue
            is_all = len(parts) == len(stored.parts)
            before = stored if is_all else await store.read_documents([part.document.id for part in parts])
            try:
                after = await save_theory(await self.run(before, [phase], keep_earlier=True), store)
            except BuildError as error:
                error.graph = replace(graph, theory=error.graph.theory)
                raise
            builder.changes += _redone(before, after, phase)
            stored = after if is_all else await store.read_documents(ids)
        return replace(graph, theory=stored.theory)

    async def fuse_stored(self) -> int:
        """Phases 5 and 6, on all that the store holds for each tenant. Gives the number of communities."""
        builder = self.builder
        assert builder.store
        chosen = [phase for phase in self.phases.phases if phase in CORPUS_WIDE]
        count = 0
        for tenant in sorted(self.sources) if chosen else ():
            whole = await builder.store.read_graph(tenant)
            undone = [p for p in chosen if builder.is_afresh or self.phases.undone(whole, p, builder.run)]
            whole = await save_theory(await self.run(whole, undone), builder.store)
            count += len(whole.theory.communities)
        return count

    async def run(self, graph: Graph, names: Sequence[str], keep_earlier: bool = False) -> Graph:
        allow_partial = self.builder.recipe.allow_partial
        return await self.phases.run(graph, names, self.builder.run, self.bars, allow_partial, keep_earlier)


def _redone(before: Graph, after: Graph, phase: str) -> list[Change]:
    """A change for each document that no longer has some result that this phase had given it."""
    old = before.theory
    new = after.theory
    facts = {triple.key for triple in new.inferred}
    atoms = {(atom.id, atom.role) for atom in new.atoms}
    links = set(new.links)
    owner = {entity.id: part.document.id for part in before.parts for entity in part.entities}
    owner |= {atom.id: atom.document_id for atom in old.atoms}
    lost = [triple.source for triple in old.inferred if triple.key not in facts]
    lost += [id for id, text in old.descriptions.items() if new.descriptions.get(id) != text]
    lost += [atom.id for atom in old.atoms if (atom.id, atom.role) not in atoms]
    lost += [link.source for link in old.links if link not in links]
    sources = sorted({before.part(owner[id]).document.source for id in lost})
    reason = f"its {RESULTS[phase]} were asked for again, of another model or with other settings"
    return [Change(source, "replaced", reason) for source in sources]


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
