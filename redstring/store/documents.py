"""Writing, replacing, removing and reading whole documents, each within one transaction."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from ..errors import StoreError
from ..records import Document, Merge
from .database_writer import Pending
from .rows import Tables
from .schema import EDGES, NODES, OWNED
from .transaction import Transaction

ENTITIES = ("Entity", "Entity")


def of_tenant(label: str) -> str:
    """Matches as `n` the nodes with this label in the documents `d` of `$tenant`."""
    return f"MATCH (d:Document {{tenant: $tenant}}) MATCH (n:{label} {{document_id: d.id}})"


def fields(variable: str, names: Iterable[str]) -> str:
    return ", ".join(f"{variable}.{name}" for name in names)


async def superseded(tx: Transaction, documents: Sequence[Document]) -> dict[str, list[str]]:
    """For each of these documents that is stored, its stored ids: its own, and any from before it moved."""
    ids = {document.id for document in documents}
    stored = {id: [id] for id in await tx.existing("Document", ids)}
    by_text = {(document.tenant, document.digest): document.id for document in documents if document.path}
    same_text = await tx.each_id(
        "MATCH (d:Document {digest: row.id}) WHERE d.source = d.path RETURN d.id, d.tenant, d.digest, d.path",
        {digest for _, digest in by_text},
    )
    for id, tenant, digest, path in same_text:
        if id not in ids and (tenant, digest) in by_text and not os.path.exists(path):
            stored.setdefault(by_text[tenant, digest], []).append(id)
    return stored


async def check_unshared(tx: Transaction, ids: Collection[str]) -> None:
    """Refuse to change part of a joined copy, whose documents share their entities."""
    cypher = "MATCH (d:Document {id: row.id}) WHERE d.joined RETURN DISTINCT d.tenant"
    for tenant in {tenant for (tenant,) in await tx.each_id(cypher, ids)}:
        cypher = "MATCH (d:Document {tenant: $tenant}) WHERE d.joined RETURN d.id, d.source"
        if others := [source for id, source in await tx.run(cypher, tenant=tenant) if id not in ids]:
            raise StoreError(
                f"this document shares its entities with {min(others)!r} in a joined copy: "
                "write the whole copy again with joined=True, or remove all its documents in one call"
            )


async def write(tx: Transaction, pending: Pending, old: Collection[str]) -> None:
    """Put the pending documents in place of those with the ids `old`. With none, all must be new."""
    written = pending.nodes["Document"]
    await tx.put_nodes("Document", written, new=not old)  # first, since it locks them
    if old:
        await clear(tx, old, keep={row[0] for rows in pending.nodes.values() for row in rows})
    await pending.put_contents(tx, {row[0] for row in written}, new=not old)
    await mark_stale(tx, {row[1] for row in written})


async def clear(tx: Transaction, ids: Collection[str], keep: Collection[str] = ()) -> None:
    """Delete documents and what they own. Nodes in `keep` stay, with their links and the user's own edges."""
    await tx.each_id("MATCH (d:Document {id: row.id}) SET d.complete = d.complete", sorted(ids))  # a lock
    nodes = {"Document": list(ids)}
    for label in OWNED:
        cypher = f"MATCH (n:{label} {{document_id: row.id}}) RETURN n.id"
        nodes[label] = [id for (id,) in await tx.each_id(cypher, ids)]
    await _bridge_links(tx, {id for id in nodes["Entity"] if id not in keep})
    for type in ("CONTAINS", "NEXT", "MENTIONS", "RELATES"):
        a, b = EDGES[type].ends[0]
        kept = (id for id in nodes[a] if id in keep)
        await tx.each_id(f"MATCH (a:{a} {{id: row.id}})-[r:{type}]->(:{b}) DELETE r", kept)
    for label, owned in nodes.items():
        gone = (id for id in owned if id not in keep)
        await tx.each_id(f"MATCH (n:{label} {{id: row.id}}) DETACH DELETE n", gone)


async def _bridge_links(tx: Transaction, gone: Collection[str]) -> None:
    """Keep together the entities that were linked through one that is about to be deleted."""
    members = defaultdict(list)
    cypher = "MATCH (b:Entity {id: row.id})<-[:SAME_AS]-(a:Entity) RETURN a.id, b.id"
    for member, head in sorted(map(tuple, await tx.each_id(cypher, gone))):
        if member not in gone:
            members[head].append(member)
    reason = "both were linked to an entity that is gone"
    rows = [(member, head, reason) for head, *rest in members.values() for member in rest]
    await tx.put_edges("SAME_AS", ENTITIES, rows)


async def mark_stale(tx: Transaction, tenants: Iterable[str]) -> None:
    """Communities are computed from all of a tenant's documents, so any change to those outdates them."""
    await tx.each_id("MATCH (c:Community {tenant: row.id}) WHERE NOT c.stale SET c.stale = true", tenants)


async def read_links(tx: Transaction, tenant: str) -> list[Merge]:
    cypher = f"{of_tenant('Entity')} MATCH (n)-[r:SAME_AS]->(b:Entity) RETURN n.id, b.id, r.reason"
    return [Merge(*row) for row in await tx.run(cypher, tenant=tenant)]


async def relink(tx: Transaction, tenant: str, links: Iterable[Merge], among: Collection[str] | None) -> None:
    """Put `links` in place of the tenant's links among these entity ids, or of all its links."""
    await tx.run("MATCH (s:Redstring) SET s.version = s.version")  # a lock: one writer of links at a time
    stored = set(await read_links(tx, tenant))
    others = [] if among is None else [m for m in stored if m.entity_id not in among or m.into not in among]
    wanted = _to_heads({link.entity_id: link for link in (*others, *links)})
    await tx.each(
        "MATCH (a:Entity {id: row.source})-[r:SAME_AS]->(b:Entity) WHERE b.id = row.target DELETE r",
        ("source", "target"),
        [(link.entity_id, link.into) for link in stored - wanted],
    )
    await tx.put_edges("SAME_AS", ENTITIES, [(m.entity_id, m.into, m.reason) for m in wanted - stored])
    if wanted != stored:
        await mark_stale(tx, [tenant])


def _to_heads(links: dict[str, Merge]) -> set[Merge]:
    """The links with every chain cut short, so that one hop always reaches the head of a group."""
    for id in sorted(links):
        into, seen = links[id].into, {id}
        while into in links and into not in seen:
            seen.add(into)
            into = links[into].into
        if into == id:
            del links[id]
        else:
            links[id] = Merge(id, into, links[id].reason)
    return set(links.values())


async def read(tx: Transaction, ids: Collection[str]) -> Tables:
    """The rows of these documents."""
    tables = {}
    for label in ("Document", "Chunk", "Entity"):
        match = f"MATCH (n:{label} {{{'document_id' if label in OWNED else 'id'}: row.id}})"
        tables[label] = await tx.each_id(f"{match} RETURN {fields('n', NODES[label].split())}", ids)
    for type in ("MENTIONS", "RELATES"):
        ((a, b), *_), key, rest = EDGES[type]
        match = f"MATCH (n:{a} {{document_id: row.id}}) MATCH (n)-[r:{type}]->(b:{b})"
        tables[type] = await tx.each_id(f"{match} RETURN n.id, b.id, {fields('r', key + rest)}", ids)
    return tables
