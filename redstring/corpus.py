"""A build of more documents than fit in memory: the steps of build.py, taken a batch at a time."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from more_itertools import constrained_batches

from .build import add_documents, add_theory, finish
from .connections import Build, Target, open_build
from .errors import InputError, ModelError, check_failures, log
from .extraction.extractor import AnyModel
from .graph import DocumentGraph, Graph
from .limiter import CallLimiter
from .models.embedding import EmbeddingModel
from .overrides import Overrides
from .progress import Listener
from .records import Change, Document, Theory, summarise
from .settings import Base, Cache, Carryover, Chunker, Phases, Settings, Terms, explains_settings
from .text.reading import Sources, stream_documents
from .text.selection import with_text_to_read
from .theory.stored import update_documents

# What is held at once.
BATCH_CHARACTERS = 2_000_000
BATCH_DOCUMENTS = 500

NOTES = {
    "unchanged": "document(s) unchanged",
    "updated": "document(s) updated",
    "skipped": "unreadable and skipped",
    "calls": "calls",
    "cached": "from the cache",
    "dropped": "records dropped",
    "inferred": "inferred facts",
    "atoms": "atoms",
    "communities": "communities",
}


@dataclass
class Report:
    """What `build_corpus` did. `counts` are summed over the documents that it read, before linking."""

    counts: Counter[str] = field(default_factory=Counter)
    skipped: list[str] = field(default_factory=list)  # why each unreadable file or record was left out
    failures: list[str] = field(default_factory=list)
    model: str = ""
    changes: list[Change] = field(default_factory=list)  # what was done to documents that were stored

    def __str__(self) -> str:
        n = self.counts + Counter(skipped=len(self.skipped))
        line = "Nothing new to read"
        if n["documents"]:
            failed = f" ({n['failed']} failed)" if n["failed"] else ""
            line = f"{n['entities']} entities and {n['facts']} facts from {n['chunks']} chunks{failed} of "
            line += f"{n['documents']} document(s), read by {self.model}"
        line += "; " + ", ".join(f"{n[key]} {note}" for key, note in NOTES.items() if n[key])
        return f"{line}\n{summarise(self.changes)}" if self.changes else line


@explains_settings
async def build_corpus(
    sources: Sources,
    *,
    store: Target,
    model: AnyModel | None = None,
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
) -> Report:
    """As `build_graph`, for more than fits in memory: documents stream into the store, and none is kept.

    Args:
        sources: Files, folders, globs, DataFrames or `Document`s, in a list or from a generator.
        store: A path, a bolt:// address, what `open_store` gives, or your own `GraphWriter`.
        model: What reads the chunks. By default a `LocalModel` is started.
        text_column: The column of a table that has the texts. By default it is found.
        embedder: An `EmbeddingModel` that makes vectors of the chunks and entities, for search.
        tenant: A name that keeps these documents apart from others in the store.
        cluster: A Dask `distributed.Client` whose workers read the documents.
        progress: Whether to show a bar, or a function that is called after each chunk.

    >>> letters = [rs.Document("Anna Holt left Porto."), rs.Document("Anna Holt wrote from Oslo.")]
    >>> report = await rs.build_corpus(letters, store="graph.db", model=rs.RuleModel())
    >>> report.counts["documents"]
    2
    """
    settings = Settings.from_arguments(locals())
    if store is None or store == "":
        raise InputError("build_corpus needs a store: a path, an address or what open_store gives")
    report = Report()
    files: dict[str, bool] = {}
    documents = stream_documents(sources, tenant, report.skipped, files, text_column)
    documents = with_text_to_read(documents, settings, report.skipped, files)
    batches = constrained_batches(
        documents, BATCH_CHARACTERS, BATCH_DOCUMENTS, lambda document: len(document.text), strict=False
    )
    batch: Sequence[Document] = await asyncio.to_thread(lambda: next(batches))
    held: list[DocumentGraph] = []
    unchanged: set[str] = set()
    try:
        async with open_build(
            model, store, embedder, cluster, progress, settings, report.changes, files
        ) as build:
            report.model = build.run.label
            while batch and not build.run.stopped:
                held += await _add_batch(batch, build, report, unchanged)
                batch = await asyncio.to_thread(lambda: next(batches, ()))
            is_whole = not batch and not report.failures
            held, links, changed = await finish(held, build, tenant, is_whole)
            report.counts.update(unchanged=len(unchanged - changed), updated=len(unchanged & changed))
            if batch:
                raise ModelError(build.run.stopped)
            check_failures(" ".join(report.failures[:3]), allow_partial)
            _count(report, (await add_theory(Graph(held, links), build)).theory, build)
    except BaseException:
        if report.changes:  # there will be no report to say so
            log.warning(summarise(report.changes))
        raise
    return report


async def _add_batch(
    documents: Sequence[Document], build: Build, report: Report, unchanged: set[str]
) -> list[DocumentGraph]:
    """Build and count some documents. Gives what must be held of them, for a writer that cannot be read."""
    settings = build.run.settings
    parts, earlier = await add_documents(documents, build, read_all=False)
    for part in parts:
        if earlier[part.document.id].is_current:
            unchanged.add(part.document.id)
        elif earlier[part.document.id].usable:
            report.counts.update(updated=1)
        else:
            report.counts.update(documents=1, chunks=len(part.chunks), failed=len(part.failed))
            report.counts.update(entities=len(part.joined_entities), facts=len(part.joined_triples))
    failures = Graph(parts).failures
    if failures:
        report.failures.append(failures)
    kept = build.kept(parts)
    theory = Theory()
    if build.store and (settings.allow_partial or not failures):
        bars = build.tracker.progress is True
        theory = await update_documents(Graph(kept), build.store, build.run, bars, build.changes)
    _count(report, theory, build)
    if build.store:
        return []
    return kept if settings.phases or build.writes_last else [_names_only(part) for part in kept]


def _count(report: Report, theory: Theory, build: Build) -> None:
    """Count a theory and the calls so far, and let go of those."""
    report.counts.update(inferred=len(theory.inferred), atoms=len(theory.atoms))
    report.counts.update(communities=len(theory.communities))
    for call in build.run.caller.log:
        report.counts.update(calls=1, cached=call.cached, dropped=len(call.dropped))
    build.run.caller.log = []


def _names_only(part: DocumentGraph) -> DocumentGraph:
    entities = [replace(entity, embedding=None) for entity in part.joined_entities]
    return DocumentGraph(replace(part.document, text=""), entities=entities)
