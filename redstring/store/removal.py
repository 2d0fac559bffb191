"""Removing documents, and every trace of them in what other documents and the tenant hold."""

import json
import re
from collections import defaultdict
from collections.abc import Collection
from itertools import pairwise

from ..overrides import Overrides
from ..records import Entity, Merge, Override, normalise
from . import documents, linking, theory
from .transaction import Transaction

QUOTED = re.compile(r'"(.+)"', re.DOTALL)


async def remove(tx: Transaction, tenant: str, ids: Collection[str]) -> None:
    await documents.check_unshared(tx, ids)
    await documents.lock(tx, ids)
    await linking.lock(tx)
    atoms = await tx.each_id("MATCH (n:TheoryAtom {document_id: row.id}) RETURN n.id", ids)
    await theory.outdate_strengths(tx, (id for (id,) in atoms))
    names = _names(await linking.entities_of(tx, ids))
    await linking.unsettle(tx, dict.fromkeys(ids, tenant))
    await documents.clear(tx, ids)
    await _forget_overrides(tx, tenant, names)
    if await linking.is_filed(tx, tenant):
        await linking.link(tx, tenant, Overrides())
    await _forget_reasons(tx, tenant)
    await linking.mark_stale(tx, [tenant])
    await theory.relabel(tx, [tenant])
    if not await tx.run("MATCH (d:Document {tenant: $tenant}) RETURN d.id LIMIT 1", tenant=tenant):
        await tx.run("MATCH (k:NameKey {tenant: $tenant}) DELETE k", tenant=tenant)


def _names(entities: Collection[Entity]) -> set[str]:
    return {normalise(name) for entity in entities for name in (entity.name, *entity.aliases)}


async def _forget_overrides(tx: Transaction, tenant: str, names: set[str]) -> None:
    """Take the names that only the removed documents had out of the other documents' overrides."""
    stored = await linking.overrides_by_document(tx, tenant)
    names = names & {normalise(name) for listed in stored.values() for _, *pair in listed for name in pair}
    if names:
        names -= _names(await linking.all_entities(tx, tenant))
    rows = []
    for id, listed in stored.items():
        kept = listed
        for name in sorted(names):
            kept = _without(kept, name)
        if kept != listed:
            rows.append((id, json.dumps(kept)))
    await tx.each(
        "MATCH (d:Document {id: row.id}) SET d.overrides = row.overrides", ("id", "overrides"), rows
    )


def _without(overrides: list[Override], gone: str) -> list[Override]:
    """Less those with this name. The names that were the same through it stay the same."""
    kept = []
    partners = []
    for kind, a, b in overrides:
        if gone not in (normalise(a), normalise(b)):
            kept.append((kind, a, b))
        elif kind == "same":
            partners += [name for name in (a, b) if normalise(name) != gone]
    return kept + [("same", a, b) for a, b in pairwise(partners)]


async def _forget_reasons(tx: Transaction, tenant: str) -> None:
    """Reword each link whose reason quotes a name that nothing in its group has any longer."""
    cypher = f"{linking.of_tenant('Entity')} MATCH (n)-[r:SAME_AS]->(b:Entity) WHERE r.reason IS NOT NULL "
    rows = await tx.run(f"{cypher} RETURN n.id, b.id, r.reason, n.name, b.name", tenant=tenant)
    names = defaultdict(set)
    for _, head, _, *own in rows:
        names[head].update(own)
    stored = set()
    for id, head, reason, *_ in rows:
        if (quoted := QUOTED.search(reason)) and quoted[1] not in names[head]:
            stored.add(Merge(id, head, reason))
    await linking.replace_links(
        tx, tenant, stored, {Merge(m.entity_id, m.into, linking.GONE) for m in stored}
    )
