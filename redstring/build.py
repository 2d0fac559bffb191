"""A build, from top to bottom: read, cut, extract, join, embed, write, correct, link, and the theory phases.

`build_graph` is the outline, and a new document's steps follow in the order in which it takes them.
"""

import asyncio
import json
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from more_itertools import map_reduce

from .cluster import extract_on
from .connections import Build, Target, open_build
from .consolidation import consolidate, link_documents
from .consolidation.judge import judge_pairs
from .corrections.editing import corrected, corrected_alone
from .errors import log
from .extraction import wavefront
from .extraction.extractor import AnyModel
from .extraction.gaps import warn_of_gaps
from .graph import DocumentGraph, Graph
from .limiter import CallLimiter
from .models.embedding import EmbeddingModel
from .overrides import NO_OVERRIDES, Overrides
from .progress import Listener
from .records import DEFAULT_TENANT, Change, Community, Document, Merge, Theory, summarise
from .reuse.comparison import Earlier, change_made, compare_with_store
from .reuse.table_rows import remove_lost_lines, with_free_sources
from .settings import Base, Cache, Carryover, Chunker, Phases, Settings, Terms, explains_settings
from .store import corrections
from .tasks import together
from .text.chunking import chunked
from .text.reading import Sources, read_documents
from .text.selection import with_text_to_read
from .theory.phases import run_phases
from .theory.stored import update_documents, update_tenant
from .vectors import embedded


@explains_settings
async def build_graph(
    sources: Sources,
    *,
    model: AnyModel | None = None,
    store: Target | None = None,
    embedder: EmbeddingModel | None = None,
    tenant: str | None = None,
    cluster: Any = None,
    progress: bool | Listener = True,
    text_column: str | None = None,
    chunk_size: int = 3000,
    overlap: int | None = None,
    chunker: Chunker | None = None,
    sections: str | Sequence[str] = "body",
    skip_sections: str | Sequence[str] = (),
    concurrency: int | str = 1,
    schedule: str = "wavefront",
    lag: int | None = None,
    carryover: Carryover = "recent",
    carryover_size: int = 32,
    gleaning: int = 0,
    replies: str = "open",
    entity_types: Sequence[str] = (),
    relations: Sequence[str] = (),
    terms: Terms = (),
    prompt: str = "",
    instructions: str = "",
    repeat: int = 0,
    limiter: CallLimiter | None = None,
    cache: Cache = True,
    allow_partial: bool = False,
    consolidate: bool = True,
    judge: bool = False,
    overrides: Overrides | None = None,
    phases: Phases = 2,
    max_calls: int | None = None,
    seed: int = 0,
    semantics: str = "quadratic",
    base: Base = 0.5,
) -> Graph:
    """Read documents into a graph, join the names that are one entity, and store each document as it ends.

    With a store, only what it lacks is done. What is replaced there is a warning, and in `graph.changes`.

    Args:
        sources: Files, folders, globs, DataFrames or `Document`s.
        model: What reads the chunks: an `Endpoint`, `ChatModel`, `FunctionModel` or `RuleModel`.
            By default a `LocalModel` is started.
        text_column: The column of a table that has the texts. By default it is found.
        store: Where the graph is written: a path, a bolt:// address, what `open_store` gives, or your own
            `GraphWriter`. By default it is stored nowhere.
        embedder: An `EmbeddingModel` that makes vectors of the chunks and entities, for search.
        tenant: A name that keeps these documents apart from others in the store.
        cluster: A Dask `distributed.Client` whose workers read the documents.
        progress: Whether to show a bar, or a function that is called after each chunk.

    >>> text = rs.Document("Ada Lovelace wrote to Charles Babbage. Babbage lived in London.")
    >>> graph = await rs.build_graph(text, model=rs.RuleModel(), store="graph.db")
    >>> sorted(graph.entities["name"])
    ['Ada Lovelace', 'Charles Babbage', 'London']
    """
    settings = Settings.from_arguments(locals())
    skipped: list[str] = []
    files: dict[str, bool] = {}
    documents = await asyncio.to_thread(read_documents, sources, tenant, skipped, files, text_column)
    documents = list(with_text_to_read(documents, settings, skipped, files))
    changes: list[Change] = []
    try:
        async with open_build(model, store, embedder, cluster, progress, settings, changes, files) as build:
            parts, earlier = await add_documents(documents, build)
            parts, links, _ = await finish(parts, build, tenant, not any(part.failed for part in parts))
            run = build.run
            graph = Graph(parts, links, run.caller.log, run.provenance, skipped=skipped, changes=changes)
            graph = await add_theory(graph.checked(allow_partial), build)
            if build.store and (settings.phases or any(found.stored for found in earlier.values())):
                stored = await build.store.read_documents([part.document.id for part in build.kept(parts)])
                return replace(graph, links=stored.links, theory=stored.theory)  # also from earlier builds
            return graph
    finally:
        if changes:
            log.warning(summarise(changes))


async def add_documents(
    documents: Sequence[Document], build: Build, read_all: bool = True
) -> tuple[list[DocumentGraph], dict[str, Earlier]]:
    """Phases 1 and 2. Gives each document's graph, and by id what the store had of it before.

    Unless `read_all` is set, the graph of a stored document that needs nothing may lack its records.
    """
    run = build.run  # the connection to the model, with the settings
    documents, earlier, parts = await _reuse_stored(documents, build, read_all)

    # The others are cut into chunks and read, and each is written while the next are being read.
    unread = [document for document in documents if not earlier[document.id].usable]
    if unread:
        cut = await asyncio.to_thread(lambda: [chunked(document, run.settings) for document in unread])
        if build.cluster:
            extraction = extract_on(build.cluster, cut, run, build.tracker)
        else:
            extraction = wavefront.extract(cut, run, build.tracker)
        read = []
        async with aclosing(extraction):
            async for group in extraction:
                group = await together(_join_and_embed(part, earlier, build) for part in group)
                await _write(group, earlier, build)
                read += group
        warn_of_gaps(Graph(read, call_log=run.caller.log))
        parts += read

    by_id = {part.document.id: part for part in parts}
    return [by_id[document.id] for document in documents], earlier


async def _join_and_embed(part: DocumentGraph, earlier: dict[str, Earlier], build: Build) -> DocumentGraph:
    """Join the names that are one entity, and add vectors."""
    run = build.run
    settings = run.settings
    before = earlier[part.document.id]
    is_kept = bool(build.kept([part]))
    is_joined = bool(part.recipe)  # only a stored document can be, since this is where a part gets its recipe
    if not is_joined:
        judged = before.judged
        if judged is None and settings.judge and run.session and is_kept and not run.stopped:
            judged = await judge_pairs(part, run.caller, run.session, settings.repeat)
        if settings.consolidate:
            part = await asyncio.to_thread(consolidate, part, judged=judged or ())
        recipe = build.recipe | {"consolidate": settings.consolidate, "judge": judged is not None}
        part = replace(part, recipe=json.dumps(recipe))
    if is_kept:
        part = await embedded(part, before.stored, build.embedder, run.caller)
    return part


async def _write(parts: Sequence[DocumentGraph], earlier: dict[str, Earlier], build: Build) -> None:
    """Store each document in place of its stored version, and note what that changed."""
    kept = build.kept(parts)
    if kept and build.store:
        shown = [await _corrected_alone(part, build) for part in kept]
        dropped = await build.store.write_documents(shown)  # in store/store.py
        build.written.update(part.document.id for part in kept)
        for part in kept:
            if change := change_made(part, earlier[part.document.id], dropped.get(part.document.id, [])):
                build.changes.append(change)
    elif kept and build.writer is not None and not build.writes_last:
        await build.writer.write_graph(Graph(kept))


async def _corrected_alone(part: DocumentGraph, build: Build) -> DocumentGraph:
    """With the corrections that need no other document, so that the store never shows it without them."""
    overrides = build.corrections[part.document.tenant]
    if not overrides.listed:
        return part
    return await asyncio.to_thread(corrected_alone, part, overrides)


async def finish(
    parts: Sequence[DocumentGraph], build: Build, tenant: str | None, is_whole: bool
) -> tuple[list[DocumentGraph], list[Merge], set[str]]:
    """Correct each tenant's documents, and link them to each other and to its stored ones.

    Gives the parts as corrected, their links, and the ids of the stored documents that this changed.
    If the build `is_whole`, the lines that have gone from its files leave the store first.
    """
    build.tracker.close()
    store = build.store
    if not store:
        return *await _finish_in_memory(parts, build, is_whole), set()
    settings = build.run.settings
    if is_whole:
        tenant = tenant or DEFAULT_TENANT
        build.changes += await remove_lost_lines(store, tenant, build.files, build.sources.get(tenant, ()))
    changed = set()
    for tenant, sources in sorted(build.sources.items()):
        rewritten = await corrections.settle(store, tenant, settings.overrides if is_whole else NO_OVERRIDES)
        for id, source in sorted((rewritten or {}).items()):
            if id not in build.written:
                build.changes.append(Change(source, "updated", "the overrides that bear on it changed"))
            changed.add(id)
        if settings.consolidate:
            for id in sorted(await store.link_documents(tenant, NO_OVERRIDES, sources) & sources.keys()):
                build.changes.append(Change(sources[id], "mended", "some of its links were missing"))
                changed.add(id)
    if changed or any(overrides.listed for overrides in build.corrections.values()):
        stored = await store.read_documents([part.document.id for part in build.kept(parts)])
        parts = _with(parts, stored.parts)
    return list(parts), await store.stored_links(build.kept(parts)) if settings.consolidate else [], changed


async def _finish_in_memory(
    parts: Sequence[DocumentGraph], build: Build, is_whole: bool
) -> tuple[list[DocumentGraph], list[Merge]]:
    settings = build.run.settings
    links: list[Merge] = []
    for own in map_reduce(parts, lambda part: part.document.tenant).values():
        linking = NO_OVERRIDES
        if settings.overrides.listed:
            own, matches = await asyncio.to_thread(corrected, own, settings.overrides)
            linking = matches.linking
            parts = _with(parts, own)
            if is_whole:
                matches.warn(settings.overrides, of_facts="relations" not in settings.phases)
        if settings.consolidate and len(own) > 1:
            entities = [entity for part in build.kept(own) for entity in part.joined_entities]
            links += await asyncio.to_thread(link_documents, entities, linking)
    if build.writer is not None:
        if build.writes_last:
            await build.writer.write_graph(Graph(build.kept(parts)))
        if links:
            await build.writer.write_links(links)
    return list(parts), links


def _with(parts: Sequence[DocumentGraph], newer: Sequence[DocumentGraph]) -> list[DocumentGraph]:
    by_id = {part.document.id: part for part in newer}
    return [by_id.get(part.document.id, part) for part in parts]


async def add_theory(graph: Graph, build: Build) -> Graph:
    """Phases 3 to 6. With a store, they do only what it lacks, and 5 and 6 take in all its documents."""
    run = build.run
    bars = build.tracker.progress is True
    kept = replace(graph, parts=build.kept(graph.parts))
    if build.store:
        await update_documents(kept, build.store, run, bars, build.changes)
        communities: list[Community] = []
        for tenant in sorted(build.sources):
            communities += await update_tenant(tenant, build.store, run, bars)
        return replace(graph, theory=Theory(communities=communities))
    kept = await run_phases(kept, run.settings.phases, run, bars)
    if build.writer is not None and kept.theory.phases:
        await build.writer.write_theory(kept)
    return replace(graph, theory=kept.theory)


async def _reuse_stored(
    documents: Sequence[Document], build: Build, read_all: bool
) -> tuple[Sequence[Document], dict[str, Earlier], list[DocumentGraph]]:
    """Building again: what the store has of a document is not paid for twice.

    Gives the documents as the store will know them, what it had of each, and the graphs of those that
    need no reading. Any of those that have moved, or need other joins or vectors, are written here.
    """
    earlier: dict[str, Earlier] = {}
    if build.store:
        for tenant in {document.tenant for document in documents} - build.corrections.keys():
            build.corrections[tenant] = await corrections.add(
                build.store, tenant, build.run.settings.overrides
            )
        documents = await with_free_sources(documents, build.store, build.changes)
        embedder = build.embedder.name if build.embedder else ""
        earlier = await compare_with_store(
            documents, build.store, build.run, build.recipe, embedder, read_all
        )
    current = []
    outdated = []
    for document in documents:
        build.sources.setdefault(document.tenant, {})[document.id] = document.source
        found = earlier.setdefault(document.id, Earlier())
        if found.moved_from:
            build.files.setdefault(found.moved_from, False)  # its other records may be left behind
        if found.usable and found.is_current:
            current.append(found.usable)
        elif found.usable:
            outdated.append(found.usable)
    updated = await together(_join_and_embed(part, earlier, build) for part in outdated)
    await _write(updated, earlier, build)
    return documents, earlier, current + updated
