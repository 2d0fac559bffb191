"""The SAME_AS edges between entities, and keeping them right as documents come and go.

`unlinked` holds the tenant on each Document and NameKey that has changed since it was linked.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from importlib.metadata import version

from ..consolidation import link_documents
from ..consolidation.corpus import KEY_VERSION
from ..overrides import Overrides
from ..records import Entity, Merge, Override, make_id, normalise
from .name_keys import Filing, override_key
from .rows import read_entity
from .schema import Row
from .snapshot import to_heads
from .transaction import Transaction

ENTITIES = ("Entity", "Entity")
ENTITY = (
    "WHERE n.name IS NOT NULL AND n.type IS NOT NULL RETURN n.id, n.document_id, n.name, n.type, n.aliases"
)
KEY = "RETURN k.id, k.entities, k.alike"
GONE = "both were linked to an entity that is gone"
RULES = version("redstring-lab"), KEY_VERSION  # keys may be made otherwise by another version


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
    members: dict[str, set[str]] = defaultdict(set)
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


async def unsettle(tx: Transaction, tenants: dict[str, str]) -> None:
    """Note that the entities of these documents are about to change. `tenants` has each one's, by id."""
    keys = set()
    for tenant in set(tenants.values()):
        entities = await entities_of(tx, [id for id in tenants if tenants[id] == tenant])
        keys |= {override_key(tenant), *Filing(tenant, Overrides()).add(entities)}
    await tx.each_id("MATCH (k:NameKey {id: row.id}) SET k.unlinked = k.tenant", sorted(keys))


async def is_filed(tx: Transaction, tenant: str) -> bool:
    """Whether a build has linked this tenant."""
    return bool(await tx.existing("NameKey", [make_id(tenant, "rules")]))


def _rules(tenant: str, overrides: Overrides) -> Row:
    """The NameKey that says, with a hash in place of entities, by what rules a tenant is filed and linked."""
    same = sorted({(normalise(a), normalise(b)) for a, b in overrides.same})
    different = sorted({(normalise(a), normalise(b)) for a, b in overrides.different})
    return make_id(tenant, "rules"), tenant, None, [make_id(RULES, same, different)], "[]"


async def link(
    tx: Transaction, tenant: str, given: Overrides, ids: Collection[str] = ()
) -> tuple[list[Merge], set[str]]:
    """Link what has changed, and the documents with these ids.

    Returns the links of all the entities that were looked at, and the documents that had lost some.
    """
    await lock(tx)
    cypher = "MATCH (d:Document {unlinked: row.id}) RETURN d.id, d.overrides"
    changed = dict(await tx.each_id(cypher, [tenant]))
    unsettled = {
        id for (id,) in await tx.each_id("MATCH (k:NameKey {unlinked: row.id}) RETURN k.id", [tenant])
    }
    cypher = "MATCH (k:NameKey {id: row.id}) RETURN k.entities"
    filed_by = [rules for (rules,) in await tx.each_id(cypher, [make_id(tenant, "rules")])]
    # If the rules were these, the other documents have no further overrides, and need not be searched.
    overrides = given.added(
        sorted({tuple(o) for listed in changed.values() for o in json.loads(listed or "[]")})
    )
    if filed_by != [_rules(tenant, overrides)[3]]:
        overrides = given.added(await stored_overrides(tx, tenant))
    rules = _rules(tenant, overrides)
    is_current = filed_by == [rules[3]]

    filing = Filing(tenant, overrides)
    is_whole = True
    if is_current:
        keys = filing.add(await entities_of(tx, {*changed, *ids})) | unsettled
        only_adds = not unsettled and changed.keys() >= set(ids)
        is_whole = not only_adds or not await _few_will_do(tx, filing, keys)
        if is_whole:
            await _read_reachable(tx, filing, keys.union(filing.listed), with_alike=True)
        stored = await links_from(tx, filing.entities)
    else:
        filing.add(await all_entities(tx, tenant))
        filing.note(await tx.run(f"MATCH (k:NameKey {{tenant: $tenant}}) {KEY}", tenant=tenant))
        stored = await read_links(tx, tenant)
    await _write_keys(tx, filing, filing.rows(is_whole) + ([] if is_current else [rules]), unsettled)
    await tx.each_id("MATCH (d:Document {id: row.id}) SET d.unlinked = NULL", sorted(changed))

    wanted = set(link_documents(list(filing.entities.values()), overrides))
    ours = {link for link in stored if link.reason is not None}  # a user's own edge has no reason
    await replace_links(tx, tenant, ours, wanted)
    lost = set()
    if is_current and not changed and not unsettled:
        lost = {filing.entities[link.entity_id].document_id for link in wanted - ours}
    return list(wanted), lost


async def _read_reachable(tx: Transaction, filing: Filing, keys: set[str], with_alike: bool) -> None:
    """Add to a filing all the entities that a chain of shared keys leads to from these keys."""
    seen: set[str] = set()
    while keys := keys - seen:
        seen |= keys
        filing.note(await tx.each_id(f"MATCH (k:NameKey {{id: row.id}}) {KEY}", keys - filing.listed.keys()))
        keys = filing.add(await _with_ids(tx, filing.unread(keys, with_alike)))


async def _few_will_do(tx: Transaction, filing: Filing, keys: set[str]) -> bool:
    """Read what new entities could join, less the `alike`. Returns whether those keep their links."""
    new = set(filing.entities)
    await _read_reachable(tx, filing, keys, with_alike=False)
    standing_in = {id for key, alike in filing.alike.items() if alike for id in filing.listed[key]}
    if not standing_in:
        return True
    if standing_in - filing.entities.keys() or filing.joins_families(new):
        return False
    wanted = link_documents(list(filing.entities.values()), filing.overrides)
    return {link for link in wanted if link.entity_id in standing_in} == set(
        await links_from(tx, standing_in)
    )


async def _write_keys(tx: Transaction, filing: Filing, rows: list[Row], unsettled: Collection[str]) -> None:
    """Write the NameKeys that differ from the stored ones, and delete those that list nothing any longer."""
    stored = {key: (ids, json.dumps(filing.alike[key])) for key, ids in filing.listed.items()}
    await tx.put_nodes("NameKey", (r for r in rows if r[0] in unsettled or stored.get(r[0]) != r[3:]))
    await tx.each_id("MATCH (k:NameKey {id: row.id}) DELETE k", stored.keys() - {row[0] for row in rows})
