"""Removing documents, and every trace of them in what other documents and the tenant hold."""

import os
import re
from collections.abc import Collection, Iterable

from ..errors import StoreError
from ..overrides import Overrides, as_overrides
from ..records import Entity, make_id, normalise
from . import corrections, links, snapshot, theory, versions
from .schema import ATOM, CHUNK, DOCUMENT, ENTITY, LINK, NAME_KEY, Row, Rows
from .transaction import Transaction

QUOTED = re.compile(r'"(.+)"', re.DOTALL)


async def of_files(tx: Transaction, tenant: str, files: Iterable[str]) -> list[Row]:
    """The Document rows of what was read from these files."""
    rows = await tx.read(DOCUMENT, "path", set(files) - {""}, light=True)
    return [row for row in rows if row.tenant == tenant]


async def find(tx: Transaction, tenant: str, names: Iterable[str], store: str) -> set[str]:
    """The ids of the documents that these sources or paths name."""
    spellings = {name: (name, os.path.realpath(name)) for name in names}
    known = set().union(*spellings.values())
    ids = [make_id(tenant, source) for source in known]
    by_source = {row.source: row for row in await tx.read(DOCUMENT, "id", ids, light=True)}
    in_files = await of_files(tx, tenant, known)
    found = Rows()
    for name, both in spellings.items():
        named = [by_source[source] for source in both if source in by_source][:1]
        named = named or [row for row in in_files if row.path in both]
        if not named:
            raise StoreError(f"{store} has no document {name!r} for the tenant {tenant!r}")
        found.add(named)
    await versions.check_unshared(tx, list(found))
    return set(found[DOCUMENT])


async def remove(tx: Transaction, tenant: str, ids: Collection[str]) -> None:
    await tx.lock(DOCUMENT, ids)
    await links.lock_links(tx)
    names = _names(await links.read_entities(tx, "document_id", ids))
    old = await snapshot.read_owned(tx, (DOCUMENT, CHUNK, ENTITY, ATOM), ids)
    await theory.outdate_strengths(tx, old[ATOM])
    await versions.replace_documents(tx, old, Rows(), {})

    # Names that only these documents had may be quoted in reasons for links, and in what keeps links.
    others = await links.documents_of(tx, tenant)
    names -= _names(await links.read_entities(tx, "document_id", others))
    if overrides := await links.stored_overrides(tx, tenant):
        held = as_overrides(overrides)
        await corrections.save(tx, tenant, held, held.joining)
        await tx.update(DOCUMENT, "corrected", ((id, None) for id in sorted(others)))
    if not others:
        await tx.run("MATCH (k:NameKey {tenant: $tenant}) DELETE k", tenant=tenant)
    elif await tx.read(NAME_KEY, "id", [make_id(tenant, "rules")]):  # a build has linked this tenant
        await links.link(tx, tenant, Overrides(), ())
    reworded = Rows()
    for link in await tx.read(LINK, "document_id", others):
        if names.intersection(map(normalise, QUOTED.findall(link.reason or ""))):
            reworded.add([link._replace(reason=links.GONE)])
    await tx.write(reworded)
    await theory.relabel(tx, [tenant])


def _names(entities: Collection[Entity]) -> set[str]:
    return set(map(normalise, {name for entity in entities for name in (entity.name, *entity.aliases)}))
