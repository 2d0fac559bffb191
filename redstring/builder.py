"""One build's model, store and settings, through which documents pass in batches."""

from __future__ import annotations

import asyncio
import json
import os
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from . import consolidation, reuse
from .consolidation.judge import judge_pairs
from .errors import InputError
from .extraction.extractor import AnyModel, Extractor
from .extraction.pipeline import ExtractionPipeline, Run
from .extraction.rule_model import RuleModel
from .first_recipes import translated
from .graph import DocumentGraph, Graph
from .models.local import LocalModel
from .overrides import Overrides
from .progress import Listener
from .records import Change, Document, Entity, Merge
from .store import GraphWriter, Store, open_store
from .store.base import Stored
from .tasks import together

if TYPE_CHECKING:
    from .models.embedding import EmbeddingModel

Target = GraphWriter | str | os.PathLike[str]  # what `store=` takes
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
    async def start(self, store: Target | None = None) -> AsyncIterator[Builder]:
        """Reach the store, the embedder and then the model, so that a wrong one costs no model time."""
        if not isinstance(store, GraphWriter | str | os.PathLike | None):
            raise InputError(
                f"store must be a path, an address, what open_store gives or a GraphWriter, not {type(store)}"
            )
        async with AsyncExitStack() as stack:
            embedder = self.embedder
            if isinstance(store, str | os.PathLike):
                store = await stack.enter_async_context(open_store(store))
            elif isinstance(store, Store):
                await store
                embedder = store.embedder = embedder or store.embedder  # type: ignore[assignment]
            if embedder:
                await embedder.aget_text_embedding("Does it answer?")
            model = self.model or stack.enter_context(LocalModel())
            run = await stack.enter_async_context(self.pipeline(model).start())
            yield Builder(replace(self, model=model, embedder=embedder), run, store)


class Builder:
    """Takes documents through extraction, consolidation and embedding, and to the writer.

    `store` is the writer, if that can also be read. `changes` are what has been done to its documents so far.
    """

    def __init__(self, recipe: Recipe, run: Run, writer: GraphWriter | None) -> None:
        self.recipe = recipe
        self.run = run
        self.writer = writer
        self.store = writer if isinstance(writer, Store) else None
        self.reading = reuse.reading_of(run.settings, run.server)
        self.changes: list[Change] = []
        self.stored: dict[str, Stored] = {}  # the stored versions of the batch's documents, by id
        self._intended: dict[str, Change] = {}  # a change counts once it is written
        self._turn = asyncio.Lock()
        self._waiting: list[DocumentGraph] = []
        self._unread = 0
        self._all_read = asyncio.get_running_loop().create_future()
        self._written = -GATHER

    @property
    def is_afresh(self) -> bool:
        return not self.recipe.settings.get("cache", True)

    async def named(self, documents: Sequence[Document]) -> Sequence[Document]:
        """The documents, with each row of a DataFrame under a source that no other stored text has."""
        ids = [known.id for row in documents if row.row_id for known in reuse.possible_sources(row)]
        if not ids or not self.store:
            return documents
        digests = await self.store.stored_digests(ids)
        named = {}
        for given in documents:
            document = reuse.free_source(given, digests) if given.row_id else given
            named[document.id] = document
            if document.id != given.id and document.id not in digests:
                reason = "a row with another text has this id, and is stored beside it under a longer one"
                self.changes.append(Change(given.source, "kept", reason))
        return list(named.values())

    async def reuse(self, documents: Sequence[Document]) -> tuple[list[DocumentGraph], set[str]]:
        """Bring up to date the documents that need not be read again, and give them and the unchanged ids."""
        self.stored = await self.store.stored_versions(documents) if self.store else {}
        self._intended = {}
        usable = []
        for document in (document for document in documents if document.id in self.stored):
            stored = self.stored[document.id]
            is_local = isinstance(self.recipe.model, LocalModel)
            part = translated(
                stored.part, self.run.settings, self.run.server, self.recipe.overrides, is_local
            )
            stored = stored._replace(part=part)
            change = reuse.why_read(document, stored, self.reading, self.run.settings, self.is_afresh)
            if change is None:
                usable.append((document, stored))
            elif stored.moved or part.document.id == document.id:  # else it is a new copy of a file
                self._intended[document.id] = change
        updated = await together(self._updated(document, stored) for document, stored in usable)
        await self._write([part for part, is_changed in updated if is_changed])
        unchanged = {part.document.id for part, is_changed in updated if not is_changed}
        return [part for part, _ in updated], unchanged

    async def _updated(self, document: Document, stored: Stored) -> tuple[DocumentGraph, bool]:
        """A stored extraction as this build wants it, and whether it has to be written."""
        recipe = self.recipe
        types = self.run.settings.types
        part = reuse.moved(stored.part, document, types)
        why_join = reuse.why_join_again(part, recipe.consolidate, recipe.judge, recipe.overrides)
        if why_join:
            was_judged = recipe.consolidate and reuse.stored_reading(part).get("judge")
            judged = reuse.judged_pairs(part) if was_judged else None
            part = await self._joined(reuse.unjoined(part, recipe.overrides, types), judged)
        if change := reuse.change_of(stored, why_join, document):
            self._intended[document.id] = change
        is_changed = change is not None or document != stored.part.document
        if recipe.embedder and part.embedder != recipe.embedder.name:
            is_changed = True
        if recipe.embedder and any(vector is None for vector in reuse.vectors_of(part).values()):
            is_changed = True
        return (await self.embedded(part) if is_changed else part), is_changed

    async def read(self, documents: Sequence[Document], progress: bool | Listener) -> Graph:
        """Their graph, without links between documents. Each is stored while the next are read."""
        self._unread, self._all_read = len(documents), asyncio.get_running_loop().create_future()
        return await self.run.extract(documents, progress, self._finish)

    async def _finish(self, part: DocumentGraph) -> DocumentGraph:
        part = await self.embedded(await self._joined(part))
        self._unread -= 1
        if not self._unread:
            self._all_read.set_result(None)
        await self.keep([part])
        return part

    async def _joined(
        self, part: DocumentGraph, judged: list[tuple[str, str]] | None = None
    ) -> DocumentGraph:
        """The part consolidated, and with its recipe. `judged` is what a judge has said of it before."""
        recipe = self.recipe
        run = self.run
        if judged is None and recipe.judge and run.session and recipe.keeps(part) and not run.stopped:
            judged = await judge_pairs(part, recipe.overrides, run.caller, run.session, run.settings.repeat)
        if recipe.consolidate:
            part = await asyncio.to_thread(consolidation.consolidate, part, recipe.overrides, judged or ())
        joining = {"consolidate": recipe.consolidate, "judge": judged is not None}
        return replace(part, recipe=json.dumps(self.reading | joining))

    async def embedded(self, part: DocumentGraph) -> DocumentGraph:
        """The part with its stored version's vectors for the same texts, and the embedder's for the rest."""
        embedder = self.recipe.embedder
        stored = self.stored.get(part.document.id)
        name = embedder.name if embedder else stored.part.embedder if stored else ""
        if not name or not self.recipe.keeps(part):
            return part
        vectors: dict[str, Sequence[float]] = {}
        for known in (stored.part if stored else part, part):
            if known.embedder == name:
                vectors |= {t: v for t, v in reuse.vectors_of(known).items() if v is not None}
        missing = [text for text in reuse.vectors_of(part) if text not in vectors]
        if embedder and missing:
            source = part.document.source
            found = await embedder.aget_text_embedding_batch(missing, caller=self.run.caller, document=source)
            vectors |= zip(missing, found, strict=True)
        return reuse.with_vectors(part, vectors, name)

    async def keep(self, parts: Sequence[DocumentGraph]) -> None:
        """Store documents. Those that end soon after a write go together in the next."""
        if self.writer is not None:
            self._waiting += filter(self.recipe.keeps, parts)
            async with self._turn:
                if self._waiting:
                    if self._unread and (pause := self._written + GATHER - self.run.caller.now()) > 0:
                        await asyncio.wait([self._all_read], timeout=pause)
                    waiting, self._waiting = self._waiting, []
                    await self._write(waiting)
                    self._written = self.run.caller.now()

    async def _write(self, parts: Sequence[DocumentGraph]) -> None:
        if parts and self.store:
            await self.store.write_parts(parts, self._note_changes)
        elif parts and self.writer is not None:
            await self.writer.write_graph(Graph(parts))

    def _note_changes(self, parts: Sequence[DocumentGraph], dropped: Mapping[str, list[str]]) -> None:
        for part in parts:
            id = part.document.id
            earlier = self.stored[id].part if id in self.stored else None
            if change := reuse.outcome(self._intended.get(id), earlier, part, dropped.get(id, [])):
                self.changes.append(change)

    async def link(self, parts: Sequence[DocumentGraph]) -> list[Merge]:
        """The links between these documents alone. Tenants are never linked to each other."""
        tenants: dict[str, list[Entity]] = defaultdict(list)
        for part in parts if len(parts) > 1 and self.recipe.consolidate else ():
            tenants[part.document.tenant] += part.joined_entities
        link, overrides = consolidation.link_documents, self.recipe.overrides
        return [
            m for entities in tenants.values() for m in await asyncio.to_thread(link, entities, overrides)
        ]
