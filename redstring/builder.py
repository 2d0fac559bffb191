"""One build's model, store and settings, through which documents pass in batches."""

from __future__ import annotations

import asyncio
import os
import uuid
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from . import consolidation
from .consolidation import Overrides
from .consolidation.judge import judge_pairs
from .errors import InputError
from .extraction.extractor import AnyModel, Extractor
from .extraction.pipeline import ExtractionPipeline, Run
from .extraction.rule_model import RuleModel
from .graph import DocumentGraph, Graph
from .models.local import LocalModel
from .progress import Listener
from .records import Document, Entity, Merge, make_id
from .store import Store, open_store

if TYPE_CHECKING:
    from .models.embedding import EmbeddingModel

GATHER = 0.5  # seconds between writes: a transaction costs about as much for one short document as for fifty


@dataclass(frozen=True)
class Recipe:
    """All that decides a document's graph. It can be sent to another process."""

    model: AnyModel | None = None
    embedder: EmbeddingModel | None = None
    consolidate: bool = True
    judge: bool = False
    overrides: Overrides = field(default_factory=Overrides)
    allow_partial: bool = False
    settings: dict[str, Any] = field(default_factory=dict)  # ExtractionPipeline's

    def __post_init__(self) -> None:
        if not isinstance(self.overrides, Overrides):
            raise InputError("overrides must be Overrides(same=[...], different=[...])")
        if not self.consolidate and (self.judge or self.overrides != Overrides()):
            raise InputError("judge and overrides are part of consolidation, which is turned off")
        if self.judge and isinstance(self.model, Extractor):
            raise InputError(f"the judge needs a language model, and {type(self.model).__name__} is none")
        self.pipeline(self.model or RuleModel())  # refuses a bad setting before anything is opened

    def pipeline(self, model: AnyModel) -> ExtractionPipeline:
        apart = [name for pair in self.overrides.different for name in pair]
        return ExtractionPipeline(model, apart=apart, **self.settings)

    def keeps(self, part: DocumentGraph) -> bool:
        return not part.failed or (self.allow_partial and bool(part.entities))

    @asynccontextmanager
    async def start(self, store: Store | str | os.PathLike[str] | None = None) -> AsyncIterator[Builder]:
        """Reach the store, the embedder and then the model, so that a wrong one costs no model time."""
        if not isinstance(store, Store | str | os.PathLike | None):
            raise InputError(f"store must be a path, an address or what open_store gives, not {type(store)}")
        async with AsyncExitStack() as stack:
            embedder = self.embedder
            if isinstance(store, str | os.PathLike):
                store = await stack.enter_async_context(open_store(store))
            elif store:
                await store
                embedder = store.embedder = embedder or store.embedder  # type: ignore[assignment]
            if embedder:
                await embedder.aget_text_embedding("Does it answer?")
            model = self.model or stack.enter_context(LocalModel())
            run = await stack.enter_async_context(self.pipeline(model).start())
            yield Builder(replace(self, model=model, embedder=embedder), run, store)


class Builder:
    """Takes documents through extraction, consolidation and embedding, and into the store."""

    def __init__(self, recipe: Recipe, run: Run, store: Store | None) -> None:
        self.recipe, self.run, self.store = recipe, run, store
        self._turn, self._waiting = asyncio.Lock(), list[DocumentGraph]()
        self._unread, self._all_read, self._written = 0, asyncio.get_running_loop().create_future(), -GATHER
        server, embedder = run.server, recipe.embedder and recipe.embedder.name
        how = run.settings, recipe.consolidate, recipe.judge, recipe.overrides, embedder
        identity = server.identity or uuid.uuid4()  # two functions without names may not be the same
        self.fingerprint = make_id(version("redstring-lab"), identity, server.name, *how)

    async def unchanged(self, documents: Sequence[Document]) -> set[str]:
        """The ids of the documents that are stored whole, as this build would make them."""
        if not self.store or not self.recipe.settings.get("cache", True):
            return set()
        return await self.store.unchanged(documents, self.fingerprint)

    async def read(self, documents: Sequence[Document], progress: bool | Listener) -> Graph:
        """Their graph, without links between documents. Each is stored while the next are read."""
        self._unread, self._all_read = len(documents), asyncio.get_running_loop().create_future()
        return await self.run.extract(documents, progress, self._finish)

    async def _finish(self, part: DocumentGraph) -> DocumentGraph:
        recipe, run, keep = self.recipe, self.run, self.recipe.keeps(part)
        if recipe.consolidate:
            same = []
            if recipe.judge and run.session and keep and not run.stopped:
                same = await judge_pairs(part, recipe.overrides, run.caller, run.session, run.settings.repeat)
            part = await asyncio.to_thread(consolidation.consolidate, part, recipe.overrides, same)
        if keep and recipe.embedder:
            part = await _embedded(part, recipe.embedder, run)
        # A document is not the recipe's result if the build stopped before it could be judged.
        part = replace(part, recipe="" if run.stopped else self.fingerprint)
        self._unread -= 1
        if not self._unread:
            self._all_read.set_result(None)
        await self.keep([part])
        return part

    async def keep(self, parts: Sequence[DocumentGraph]) -> None:
        """Store documents. Those that end soon after a write go together in the next."""
        if self.store:
            self._waiting += filter(self.recipe.keeps, parts)
            async with self._turn:
                if self._waiting:
                    if self._unread and (pause := self._written + GATHER - self.run.caller.now()) > 0:
                        await asyncio.wait([self._all_read], timeout=pause)
                    waiting, self._waiting = self._waiting, []
                    await self.store.write_graph(Graph(waiting))
                    self._written = self.run.caller.now()

    async def link(self, parts: Sequence[DocumentGraph]) -> list[Merge]:
        """The links between these documents. Tenants are never linked to each other."""
        tenants: dict[str, list[Entity]] = defaultdict(list)
        for part in parts if len(parts) > 1 and self.recipe.consolidate else ():
            tenants[part.document.tenant] += part.joined_entities
        link, overrides = consolidation.link_documents, self.recipe.overrides
        return [
            m for entities in tenants.values() for m in await asyncio.to_thread(link, entities, overrides)
        ]

    async def link_stored(self, tenant: str, built: Graph | None = None) -> None:
        """Link all of a tenant's stored documents. If they are those just `built`, its links are used."""
        if not (self.store and self.recipe.consolidate):
            return
        stored = await self.store.stored_entities(tenant)
        if built and {e.id for part in built.parts for e in part.joined_entities} == {e.id for e in stored}:
            return await self.store.replace_links(tenant, built.links)
        overrides = self.recipe.overrides.added(await self.store.stored_overrides(tenant))
        links = await asyncio.to_thread(consolidation.link_documents, stored, overrides)
        await self.store.replace_links(tenant, links)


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
