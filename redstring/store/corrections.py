"""A tenant's corrections, and keeping all its stored documents as those would have them.

One Overrides node lists them. A Document's `corrected` is a hash of the list that it was last held to, and
is empty when the document is written. So work that was cut short is taken up by the next build.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, Protocol

from more_itertools import batched, map_reduce

from ..corrections.editing import edited
from ..corrections.matching import Matches
from ..corrections.rejoining import disobeys, names_of, rejoined
from ..corrections.withheld import uncorrected
from ..errors import StoreError, log
from ..graph import DocumentGraph, Graph
from ..overrides import NO_OVERRIDES, Overrides, as_overrides, names_in
from ..records import Entity, Override, make_id, normalise
from . import links, set_aside, theory
from .schema import COMMUNITY, DOCUMENT, OVERRIDES, RELATES, Row, Rows
from .transaction import Transaction

DOCUMENTS_AT_ONCE = 200


class Correctable(Protocol):
    """What this module needs of a `Store`."""

    async def write_documents(self, parts: Sequence[DocumentGraph]) -> Any: ...
    async def stored_entities(self, tenant: str) -> list[Entity]: ...
    async def stored_overrides(self, tenant: str) -> list[Override]: ...
    async def _read(self, ids: Collection[str]) -> tuple[Graph, dict[str, list[str]]]: ...
    async def _transact[T](self, work: Callable[[Transaction], Awaitable[T]], *, write: bool = True) -> T: ...


async def check_correctable(tx: Transaction, tenant: str, store: str) -> None:
    rows = await tx.read(DOCUMENT, "tenant", [tenant], light=True)
    if any(row.joined for row in rows):
        raise StoreError(f"{store} has a joined copy: correct the original, and write the copy again")
    if not rows and not await links.stored_overrides(tx, tenant):
        raise StoreError(f"{store} has no documents for the tenant {tenant!r}")


async def add(store: Correctable, tenant: str, given: Overrides) -> Overrides:
    """Store corrections in place of any that they contradict, and give all that the tenant then has."""
    if not given.listed:
        return as_overrides(await store.stored_overrides(tenant))
    return await store._transact(lambda tx: change(tx, tenant, given.added))


async def change(tx: Transaction, tenant: str, how: Callable[[list[Override]], Overrides]) -> Overrides:
    """Put what a function makes of a tenant's corrections in their place."""
    await links.lock_links(tx)
    old = await links.stored_overrides(tx, tenant)
    new = how(old)
    if new.listed != old:
        await save(tx, tenant, new, new.joining)
    return new


async def save(tx: Transaction, tenant: str, overrides: Overrides, linking: Overrides) -> None:
    listed = [json.dumps(some.listed, ensure_ascii=False) for some in (overrides, linking)]
    await tx.write(Rows([OVERRIDES.row(make_id(tenant, "overrides"), tenant, *listed)]))


async def settle(store: Correctable, tenant: str, given: Overrides = NO_OVERRIDES) -> dict[str, str] | None:
    """Write again the documents that are not as the corrections would have them. Gives their sources by id.

    Of those that were just `given`, each that matches nothing is a warning. None means that all was settled.
    """
    ids = [make_id(tenant, "overrides")]
    if not await store._transact(lambda tx: tx.ids("Overrides", "id", ids), write=False):
        return None
    overrides = as_overrides(await store.stored_overrides(tenant))
    stamp = make_id(overrides.listed)
    rows = await _documents(store, tenant)
    if not given.listed and all(row.corrected == stamp for row in rows.values()):
        return None

    # Find what the corrections mean among all the tenant's entities.
    shown = await store.stored_entities(tenant)
    matches = await asyncio.to_thread(Matches, await _entities(store, rows, shown, overrides), overrides)

    # Correct the documents that they bear on, or did before.
    written = {}
    settled = {id for id in rows if not _has_overrides(rows[id]) and not matches.edits[id].overrides}
    async for graph, lacks in _read(store, rows.keys() - settled):
        inferred = [fact.key for fact in graph.theory.inferred]
        outdated = []
        for stored in graph.parts:
            document = stored.document
            if lacks[document.id]:  # writing it would hide that
                log.warning(f"{document.source} is damaged, and is corrected when a build has mended it")
                continue
            plain = uncorrected(stored)
            joined = await asyncio.to_thread(rejoined, plain, overrides)
            part = edited(plain, joined, matches.edits[document.id])
            aside = [row[:3] for row in set_aside.rows_of(rows[document.id]) if row.table is RELATES]
            facts = [(a, predicate, b) for a, b, predicate in aside] + inferred
            matches.note(document.id, facts + [t.key for t in (*joined.joined_triples, *stored.triples)])
            settled.add(document.id)
            if (part.overrides, part.withheld) != (stored.overrides, stored.withheld):
                outdated.append(part)
                written[document.id] = document.source
        if outdated:
            await store.write_documents(outdated)
    matches.warn(given, shown)

    async def finish(tx: Transaction) -> None:
        await links.lock_links(tx)
        if await links.stored_overrides(tx, tenant) == overrides.listed:  # else another writer will do this
            await save(tx, tenant, overrides, matches.linking)
        unmarked = [id for id in sorted(settled) if id in written or rows[id].corrected != stamp]
        await tx.update(DOCUMENT, "corrected", ((id, stamp) for id in unmarked))
        if any(row.stale for row in await tx.read(COMMUNITY, "tenant", [tenant])):
            await theory.relabel(tx, [tenant])

    await store._transact(finish)
    return written


async def _documents(store: Correctable, tenant: str) -> dict[str, Row]:
    """By id, in order of source. Those of a joined copy cannot be changed, and are left out."""
    rows = await store._transact(lambda tx: tx.read(DOCUMENT, "tenant", [tenant], light=True), write=False)
    return {row.id: row for row in sorted(rows, key=lambda row: row.source) if not row.joined}


def _has_overrides(row: Row) -> bool:
    return row.overrides not in (None, "[]")


async def _read(
    store: Correctable, ids: Collection[str]
) -> AsyncIterator[tuple[Graph, dict[str, list[str]]]]:
    for batch in batched(sorted(ids), DOCUMENTS_AT_ONCE):
        yield await store._read(batch)


async def _entities(
    store: Correctable, rows: dict[str, Row], shown: list[Entity], overrides: Overrides
) -> dict[str, list[Entity]]:
    """Each document's entities as the overrides join them, before any is renamed, retyped or dropped."""
    nodes = map_reduce(shown, lambda entity: entity.document_id)
    entities = {id: nodes.get(id, []) for id in rows}
    others = [id for id in rows if _has_overrides(rows[id]) or disobeys(entities[id], overrides)]
    async for graph, _ in _read(store, others):
        for part in graph.parts:
            joined = await asyncio.to_thread(rejoined, uncorrected(part), overrides)
            entities[part.document.id] = [replace(e, embedding=None) for e in joined.joined_entities]
    return entities


async def forget(store: Correctable, tenant: str, ids: Collection[str]) -> None:
    """Withdraw the corrections that quote a name which only these documents have."""
    if not (before := await store.stored_overrides(tenant)):
        return
    rows = await _documents(store, tenant)
    gone: set[str] = set()
    others: set[str] = set()
    entities = await _entities(store, rows, await store.stored_entities(tenant), NO_OVERRIDES)
    for id, own in entities.items():
        names = gone if id in ids else others
        names.update(normalise(name) for entity in own for name in names_of(entity))

    def without_gone(listed: list[Override]) -> Overrides:
        quoted = {normalise(name) for override in listed for name in names_in(override)}
        for name in sorted(quoted & gone - others):
            listed = _without(listed, name)
        return NO_OVERRIDES.added(listed)

    after = await store._transact(lambda tx: change(tx, tenant, without_gone))
    if lost := set(before) - set(after.listed):
        log.warning(f"{len(lost)} override(s) named what only the removed documents had, and are withdrawn")
        await settle(store, tenant)


def _without(overrides: list[Override], gone: str) -> list[Override]:
    """Less those that need this name. The names that were the same through it stay the same."""
    kept = []
    partners = []
    is_given = any(o[0] == "rename" and normalise(o[2]) == gone != normalise(o[1]) for o in overrides)
    for override in overrides:
        names = names_in(override)
        if is_given or gone not in map(normalise, names):  # a new name is the user's own word
            kept.append(override)
        elif override[0] == "same":
            partners += [name for name in names if normalise(name) != gone]
    return kept + [("same", a, b) for a, b in pairwise(partners)]
