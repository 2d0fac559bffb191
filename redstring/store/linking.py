"""The SAME_AS edges between entities, and keeping them right without reading a whole tenant.

A NameKey node lists the entities that are filed under one key. Entities are compared only within keys, so
linking all that can be reached through keys gives what linking the whole tenant would. `unlinked` holds the
tenant on each Document and NameKey that has changed since it was linked.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from importlib.metadata import version

from ..consolidation import Overrides, link_documents
from ..consolidation.corpus import name_keys
from ..records import Entity, Merge, Override, make_id, normalise
from .rows import read_entity
from .snapshot import to_heads
from .transaction import Transaction

ENTITIES = ("Entity", "Entity")
ENTITY = (
    "WHERE n.name IS NOT NULL AND n.type IS NOT NULL RETURN n.id, n.document_id, n.name, n.type, n.aliases"
)
GONE = "both were linked to an entity that is gone"
RULES = version("redstring-lab")  # keys may be made otherwise by another version


def of_tenant(label: str) -> str:
    """Matches as `n` the nodes with this label in the documents `d` of `$tenant`."""
    return f"MATCH (d:Document {{tenant: $tenant}}) MATCH (n:{label} {{document_id: d.id}})"


async def lock(tx: Transaction) -> None:
    """Wait for any other writer of what joins documents."""
    await tx.run("MATCH (s:Redstring) SET s.version = s.version")


async def mark_stale(tx: Transaction, tenants: Iterable[str]) -> None:
    """Communities are computed from all of a tenant's documents, so any change to those outdates them."""
    await tx.each_id("MATCH (c:Community {tenant: row.id}) WHERE NOT c.stale SET c.stale = true", tenants)


def _entities(rows: Iterable[list]) -> list[Entity]:
    return [read_entity(id, owner, name, type, aliases or ()) for id, owner, name, type, aliases in rows]


async def entities_of(tx: Transaction, ids: Iterable[str]) -> list[Entity]:
    """The entities of these documents, without their vectors."""
    # The embedded store scans for this, and reads every column that is asked for as it goes.
    found = await tx.each_id("MATCH (n:Entity {document_id: row.id}) RETURN n.id", ids)
    return await _with_ids(tx, (id for (id,) in found))


async def _with_ids(tx: Transaction, ids: Iterable[str]) -> list[Entity]:
    return _entities(await tx.each_id(f"MATCH (n:Entity {{id: row.id}}) {ENTITY}", ids))


async def all_entities(tx: Transaction, tenant: str) -> list[Entity]:
    return _entities(await tx.run(f"{of_tenant('Entity')} {ENTITY}", tenant=tenant))


async def overrides_by_document(tx: Transaction, tenant: str) -> dict[str, list[Override]]:
    cypher = "MATCH (d:Document) WHERE d.overrides STARTS WITH '[[' AND d.tenant = $tenant"
    rows = await tx.run(f"{cypher} RETURN d.id, d.overrides", tenant=tenant)
    return {id: [tuple(override) for override in json.loads(listed)] for id, listed in rows}


async def stored_overrides(tx: Transaction, tenant: str) -> list[Override]:
    return sorted({o for listed in (await overrides_by_document(tx, tenant)).values() for o in listed})


async def read_links(tx: Transaction, tenant: str) -> list[Merge]:
    cypher = f"{of_tenant('Entity')} MATCH (n)-[r:SAME_AS]->(b:Entity) RETURN n.id, b.id, r.reason"
    return [Merge(*row) for row in await tx.run(cypher, tenant=tenant)]


async def links_from(tx: Transaction, ids: Iterable[str]) -> list[Merge]:
    # With a plain MATCH, the embedded store would scan every edge.
    cypher = "MATCH (a:Entity {id: row.id}) OPTIONAL MATCH (a)-[r:SAME_AS]->(b:Entity)"
    return [Merge(*row) for row in await tx.each_id(f"{cypher} RETURN a.id, b.id, r.reason", ids) if row[1]]


async def relink(tx: Transaction, tenant: str, links: Iterable[Merge], among: Collection[str] | None) -> None:
    """Put `links` in place of the tenant's links among these entity ids, or of all its links."""
    await lock(tx)
    stored = set(await read_links(tx, tenant))
    others = [] if among is None else [m for m in stored if m.entity_id not in among or m.into not in among]
    await replace_links(tx, tenant, stored, set(to_heads((*others, *links)).values()))


async def replace_links(tx: Transaction, tenant: str, stored: set[Merge], wanted: set[Merge]) -> None:
    await tx.each(
        "MATCH (a:Entity {id: row.source})-[r:SAME_AS]->(b:Entity) WHERE b.id = row.target DELETE r",
        ("source", "target"),
        [(link.entity_id, link.into) for link in stored - wanted],
    )
    await tx.put_edges("SAME_AS", ENTITIES, [(m.entity_id, m.into, m.reason) for m in wanted - stored])
    if _groups(wanted) != _groups(stored):
        await mark_stale(tx, [tenant])


def _groups(links: Iterable[Merge]) -> set[frozenset[str]]:
    members = defaultdict(set)
    for link in links:
        members[link.into].update((link.entity_id, link.into))
    return set(map(frozenset, members.values()))


async def bridge(tx: Transaction, label: str, gone: Collection[str], reason: str) -> None:
    """Keep together the nodes that were the same as one that is about to be deleted."""
    members = defaultdict(list)
    cypher = f"MATCH (b:{label} {{id: row.id}})<-[:SAME_AS]-(a:{label}) RETURN a.id, b.id"
    for member, head in sorted(map(tuple, await tx.each_id(cypher, gone))):
        if member not in gone:
            members[head].append(member)
    rows = [(member, head, reason) for head, *rest in members.values() for member in rest]
    await tx.put_edges("SAME_AS", (label, label), rows)


def _keys(entity: Entity, tenant: str, same: Collection[str]) -> set[str]:
    """The ids of an entity's NameKeys. All that an override may join are filed together."""
    keys = {make_id(tenant, "name", key) for key in name_keys(entity)}
    if same and any(normalise(name) in same for name in (entity.name, *entity.aliases)):
        keys.add(make_id(tenant, "override"))
    return keys


async def unsettle(tx: Transaction, tenants: dict[str, str]) -> None:
    """Note that the entities of these documents are about to change. `tenants` has each one's, by id."""
    keys = {make_id(tenant, "override") for tenant in tenants.values()}
    for entity in await entities_of(tx, tenants):
        keys |= _keys(entity, tenants[entity.document_id], ())
    await tx.each_id("MATCH (k:NameKey {id: row.id}) SET k.unlinked = k.tenant", sorted(keys))


async def is_filed(tx: Transaction, tenant: str) -> bool:
    """Whether a build has linked this tenant."""
    return bool(await tx.existing("NameKey", [make_id(tenant, "rules")]))


async def link(
    tx: Transaction, tenant: str, given: Overrides, ids: Collection[str] = ()
) -> tuple[list[Merge], set[str]]:
    """Link what has changed, and the documents with these ids.

    Returns the links of all the entities that were looked at, and the documents that had lost some.
    """
    await lock(tx)
    overrides = given.added(await stored_overrides(tx, tenant))
    same = {normalise(name) for pair in overrides.same for name in pair}
    pairs = (
        sorted({tuple(map(normalise, pair)) for pair in p}) for p in (overrides.same, overrides.different)
    )
    rules = (make_id(tenant, "rules"), tenant, None, [make_id(RULES, *pairs)])
    cypher = "MATCH (n:{} {{unlinked: $tenant}}) RETURN n.id"
    changed = {id for (id,) in await tx.run(cypher.format("Document"), tenant=tenant)}
    unsettled = {id for (id,) in await tx.run(cypher.format("NameKey"), tenant=tenant)}

    is_current = await tx.each_id("MATCH (k:NameKey {id: row.id}) RETURN k.entities", rules[:1]) == [
        [rules[3]]
    ]
    if is_current:
        entities = await entities_of(tx, {*changed, *ids})
        entities, listed = await _reachable(tx, tenant, same, entities, unsettled)
    else:
        entities = await all_entities(tx, tenant)
        cypher = "MATCH (k:NameKey {tenant: $tenant}) RETURN k.id, k.entities"
        listed = dict(await tx.run(cypher, tenant=tenant))
    filed = defaultdict(list)
    for entity in sorted(entities, key=lambda entity: entity.id):
        for key in _keys(entity, tenant, same):
            filed[key].append(entity.id)
    rows = [
        (key, tenant, None, own) for key, own in filed.items() if key in unsettled or listed.get(key) != own
    ]
    await tx.put_nodes("NameKey", rows if is_current else [*rows, rules])
    await tx.each_id("MATCH (k:NameKey {id: row.id}) DELETE k", listed.keys() - filed.keys() - {rules[0]})
    await tx.each_id("MATCH (d:Document {id: row.id}) SET d.unlinked = NULL", sorted(changed))

    wanted = set(link_documents(entities, overrides))
    owner = {entity.id: entity.document_id for entity in entities}
    stored = await links_from(tx, owner) if is_current else await read_links(tx, tenant)
    ours = {link for link in stored if link.reason is not None}  # a user's own edge has no reason
    await replace_links(tx, tenant, ours, wanted)
    lost = set()
    if is_current and not changed and not unsettled:
        lost = {owner[link.entity_id] for link in wanted - ours}
    return list(wanted), lost


async def _reachable(
    tx: Transaction, tenant: str, same: Collection[str], entities: list[Entity], keys: set[str]
) -> tuple[list[Entity], dict[str, list[str]]]:
    """These entities and all that a chain of shared keys leads to, with what each of those keys lists."""
    found = {entity.id: entity for entity in entities}
    listed: dict[str, list[str]] = {}
    seen: set[str] = set()
    while keys := keys.union(*(_keys(entity, tenant, same) for entity in entities)) - seen:
        seen |= keys
        lists = dict(await tx.each_id("MATCH (k:NameKey {id: row.id}) RETURN k.id, k.entities", keys))
        listed |= lists
        unread = {id for ids in lists.values() for id in ids or () if id not in found}
        entities = await _with_ids(tx, unread)
        found |= {entity.id: entity for entity in entities}
    return list(found.values()), listed
