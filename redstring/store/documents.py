"""Finding, writing and deleting whole documents, within one transaction."""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

from ..errors import StoreError
from ..records import Document
from ..text.tables import has_no_id
from . import linking, snapshot
from .database_writer import Pending
from .schema import EDGES, OWNED
from .transaction import Transaction


class Origin(NamedTuple):
    """The stored document that another takes its results from. It goes if it has `moved`."""

    id: str
    moved: bool = False


async def digests(tx: Transaction, ids: Collection[str]) -> dict[str, str]:
    """The digest of each of these documents that is stored."""
    return dict(await tx.each_id("MATCH (d:Document {id: row.id}) RETURN d.id, d.digest", ids))


async def lock(tx: Transaction, ids: Collection[str]) -> dict[str, str]:
    """As `digests`, once no other writer holds them."""
    cypher = "MATCH (d:Document {id: row.id}) SET d.complete = d.complete RETURN d.id, d.digest"
    return dict(await tx.each_id(cypher, sorted(ids)))


async def origins(tx: Transaction, documents: Sequence[Document]) -> dict[str, Origin]:
    """For each document, by id: itself with the same text, else a file with its text, else its old text."""
    stored = await digests(tx, [document.id for document in documents])
    found = {d.id: Origin(d.id) for d in documents if d.id in stored}
    unknown = [d for d in documents if d.path and stored.get(d.id) != d.digest]
    cypher = "MATCH (d:Document {digest: row.id}) WHERE d.path <> '' AND NOT d.joined "
    cypher += "RETURN d.source, d.id, d.tenant, d.digest, d.path"
    twins = defaultdict(list)
    for source, id, tenant, digest, path in sorted(await tx.each_id(cypher, {d.digest for d in unknown})):
        if source == path or source.startswith(f"{path}#"):  # else the user has named it
            twins[tenant, digest].append((id, source, path))
    taken = {document.id for document in documents}
    exists = cache(os.path.exists)
    for document in unknown:
        for id, source, path in twins[document.tenant, document.digest]:
            was_numbered = path == document.path and has_no_id(source, path, "")
            if id not in taken and (was_numbered or not exists(path)):
                taken.add(id)
                found[document.id] = Origin(id, moved=True)
                break
            found[document.id] = Origin(id)
    return found


async def of_files(tx: Transaction, tenant: str, files: Collection[str]) -> list[list[str]]:
    """The id, source, path and digest of each document that was read from one of these files."""
    cypher = "MATCH (d:Document {path: row.id}) RETURN d.tenant, d.id, d.source, d.path, d.digest"
    return [rest for owner, *rest in await tx.each_id(cypher, filter(None, files)) if owner == tenant]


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


def note_contents(pending: Pending) -> None:
    """Put into each pending Document how much is written for it, and that it has yet to be linked."""
    tables = {label: pending.nodes.get(label, []) for label in OWNED}
    tables |= {type: pending.edges.get((type, edge.ends[0]), []) for type, edge in EDGES.items()}
    counts = snapshot.count_rows(tables)
    rows = []
    for row in pending.nodes["Document"]:
        values = dict(zip(snapshot.COLUMNS, row, strict=True))
        values.update(counts=json.dumps(counts[row[0]]), unlinked=values["tenant"])
        rows.append(tuple(values.values()))
    pending.nodes["Document"] = rows


async def add(tx: Transaction, pending: Pending) -> None:
    """Write documents that are all new, or raise Conflict."""
    written = pending.nodes["Document"]
    await tx.put_nodes("Document", written, new=True)
    await pending.put_contents(tx, {row[0] for row in written}, new=True)
    await linking.mark_stale(tx, {row[1] for row in written})


async def clear(
    tx: Transaction, ids: Collection[str], keep: Collection[str] = (), moving: Collection[str] = ()
) -> None:
    """Delete documents and what they own. Nodes in `keep` stay, with their links and the user's own edges.

    Links to the nodes in `moving` are left for the caller to draw again.
    """
    nodes = {"Document": list(ids)}
    for label in OWNED:
        cypher = f"MATCH (n:{label} {{document_id: row.id}}) RETURN n.id"
        nodes[label] = [id for (id,) in await tx.each_id(cypher, ids)]
    for label, reason in (("Entity", linking.GONE), ("TheoryAtom", "restated")):
        await linking.bridge(
            tx, label, {id for id in nodes[label] if id not in keep and id not in moving}, reason
        )
    ours = {
        "MENTIONS": "WHERE r.start_char IS NOT NULL",
        "RELATES": "WHERE r.chunk_id <> '' OR (r.chunk_id = '' AND a.document_id = b.document_id)",
    }
    for type in ("CONTAINS", "NEXT", "MENTIONS", "RELATES"):
        for a, b in EDGES[type].ends:
            cypher = f"MATCH (a:{a} {{id: row.id}})-[r:{type}]->(b:{b}) {ours.get(type, '')} DELETE r"
            await tx.each_id(cypher, (id for id in nodes[a] if id in keep))
    for label, owned in nodes.items():
        gone = (id for id in owned if id not in keep)
        await tx.each_id(f"MATCH (n:{label} {{id: row.id}}) DETACH DELETE n", gone)
