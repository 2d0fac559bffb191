"""What the steps of a build share: its open store, its embedder and its model."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from .cluster import check_cluster
from .errors import InputError, on_interrupt
from .extraction.connection import check_model, connect
from .extraction.extractor import AnyModel, Run
from .graph import DocumentGraph
from .models.embedding import EmbeddingModel
from .overrides import Overrides
from .progress import Listener, Tracker
from .records import Change
from .reuse.recipes import Recipe, recipe_of
from .settings import Settings
from .store import GraphWriter, Store, open_store

Target = GraphWriter | str | os.PathLike[str]  # what `store=` takes


@dataclass
class Build:
    """What the steps of one build share. `store` is the writer, if that can also be read."""

    run: Run
    recipe: Recipe
    writer: GraphWriter | None
    store: Store | None
    embedder: EmbeddingModel | None
    cluster: Any
    tracker: Tracker
    changes: list[Change]  # what has been done to stored documents
    files: dict[str, bool]  # each file of records, and whether all of it was read
    sources: dict[str, dict[str, str]] = field(default_factory=dict)  # of the documents, by tenant and id
    corrections: dict[str, Overrides] = field(default_factory=dict)  # all that the store has, by tenant
    written: set[str] = field(default_factory=set)  # the ids of the documents that have been stored

    @property
    def writes_last(self) -> bool:
        """A writer that cannot be read cannot be corrected later, so with overrides it waits for them all."""
        return self.writer is not None and not self.store and bool(self.run.settings.overrides.listed)

    def kept(self, parts: Sequence[DocumentGraph]) -> list[DocumentGraph]:
        """Those to store and link: the whole ones, and with `allow_partial` any that found something."""
        allow_partial = self.run.settings.allow_partial
        return [part for part in parts if not part.failed or (allow_partial and part.entities)]


@asynccontextmanager
async def open_build(
    model: AnyModel | None,
    target: Target | None,
    embedder: Any,
    cluster: Any,
    progress: bool | Listener,
    settings: Settings,
    changes: list[Change],
    files: dict[str, bool],
) -> AsyncIterator[Build]:
    """Reach the store, the embedder and then the model, so that a wrong one costs no model time."""
    check_model(model, settings)
    check_cluster(cluster, model)
    if not isinstance(target, GraphWriter | str | os.PathLike | None):
        raise InputError(
            f"store must be a path, an address, what open_store gives or a GraphWriter, not {type(target)}"
        )
    async with AsyncExitStack() as stack:
        stack.enter_context(on_interrupt(lambda: _how_to_go_on(target, settings)))
        if isinstance(target, str | os.PathLike):
            target = await stack.enter_async_context(open_store(target))
        store = await target if isinstance(target, Store) else None
        if store:
            embedder = embedder or store.embedder
            store.embedder = embedder
        if embedder:
            await embedder.aget_text_embedding("Does it answer?")
        run = await stack.enter_async_context(connect(model, settings))
        tracker = Tracker(progress)
        stack.callback(tracker.close)
        yield Build(run, recipe_of(run), target, store, embedder, cluster, tracker, changes, files)


def _how_to_go_on(target: Target | None, settings: Settings) -> str:
    stored = "Nothing was stored" if target is None else "Finished documents are in the store"
    if settings.cache:
        return f"{stored}, and a model's finished replies are cached: run it again to go on."
    return f"{stored}. The cache is off, so running it again reads the rest afresh."
