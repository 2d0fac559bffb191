"""Writing and reading what the theory phases add to a tenant's stored documents."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from ..errors import StoreError
from ..graph import Graph
from ..records import Community, Relation, Theory, TheoryAtom
from . import documents
from .database_writer import Pending
from .documents import fields, of_tenant
from .rows import Tables, read_triple
from .schema import NODES
from .transaction import Transaction


async def write(tx: Transaction, graph: Graph, pending: Pending) -> None:
    """Put the pending results of each phase that has run in place of the stored ones."""
    theory = graph.theory
    ids = sorted(part.document.id for part in graph.parts)
    locked = "MATCH (d:Document {id: row.id}) SET d.complete = d.complete RETURN d.id, d.digest"
    stored = dict(await tx.each_id(locked, ids))
    for document in (part.document for part in graph.parts):
        if stored.get(document.id) != document.digest:
            raise StoreError(f"the store lacks this version of {document.source!r}: call write_graph first")

    if "relations" in theory.phases:
        cypher = "MATCH (a:Entity {document_id: row.id})-[r:RELATES]->(:Entity) WHERE r.inferred DELETE r"
        await tx.each_id(cypher, ids)
    if "descriptions" in theory.phases:
        await tx.each_id("MATCH (n:Entity {document_id: row.id}) SET n.description = NULL", ids)
    if "arguments" in theory.phases:
        old = await tx.each_id("MATCH (n:TheoryAtom {document_id: row.id}) RETURN n.id", ids)
        edges = [
            "-[r:MENTIONS]->(:Entity)",
            "<-[r:CONTAINS]-(:Chunk)",
            "-[r:SUPPORTS|ATTACKS|SAME_AS]->(:TheoryAtom)",
        ]
        await _clear(tx, "TheoryAtom", old, {atom.id for atom in theory.atoms}, edges)
    tenants = sorted({part.document.tenant for part in graph.parts})
    if "communities" in theory.phases:
        old = await tx.each_id("MATCH (n:Community {tenant: row.id}) RETURN n.id", tenants)
        edges = ["<-[r:IN_COMMUNITY]-(:Entity)", "-[r:IN_COMMUNITY]->(:Community)"]
        await _clear(tx, "Community", old, {c.id for c in theory.communities}, edges)
    await pending.put(tx)
    everything = await tx.each_id("MATCH (d:Document {tenant: row.id}) RETURN count(d)", tenants)
    if "communities" not in theory.phases or sum(count for (count,) in everything) > len(ids):
        await documents.mark_stale(tx, tenants)


async def _clear(tx: Transaction, label: str, old: list, keep: Collection[str], edges: list[str]) -> None:
    """Delete the old nodes. Those that will be written again lose only our edges, and keep the user's."""
    await tx.each_id(
        f"MATCH (n:{label} {{id: row.id}}) DETACH DELETE n", (id for (id,) in old if id not in keep)
    )
    for edge in edges:
        await tx.each_id(
            f"MATCH (n:{label} {{id: row.id}}){edge} DELETE r", (id for (id,) in old if id in keep)
        )


async def read(tx: Transaction, tenant: str, tables: Tables) -> Theory:
    """A tenant's theory. `tables` are the rows of its documents."""

    async def edges(nodes: str, pattern: str) -> dict[str, list[str]]:
        found = defaultdict(list)
        for a, b in sorted(
            map(tuple, await tx.run(f"{nodes} MATCH (n){pattern} RETURN n.id, b.id", tenant=tenant))
        ):
            found[a].append(b)
        return found

    atoms, of_atoms = [], of_tenant("TheoryAtom")
    links: dict[str, dict[str, list[str]]] = {type: {} for type in ("SUPPORTS", "ATTACKS", "SAME_AS")}
    if rows := await tx.run(f"{of_atoms} RETURN {fields('n', NODES['TheoryAtom'].split())}", tenant=tenant):
        chunks = await edges(of_atoms, "<-[:CONTAINS]-(b:Chunk)")
        named = await edges(of_atoms, "-[:MENTIONS]->(b:Entity)")
        for atom in (TheoryAtom(*row) for row in rows):
            chunk = min(chunks[atom.id], default="")
            atoms.append(replace(atom, chunk_id=chunk, entities=tuple(named[atom.id])))
        links = {type: await edges(of_atoms, f"-[:{type}]->(b:TheoryAtom)") for type in links}
    communities, of_communities = [], "MATCH (n:Community {tenant: $tenant})"
    if rows := await tx.run(f"{of_communities} RETURN n.id, n.level, n.label, n.stale", tenant=tenant):
        members = await edges(of_communities, "<-[:IN_COMMUNITY]-(b:Entity)")
        parents = await edges(of_communities, "-[:IN_COMMUNITY]->(b:Community)")
        for id, level, label, stale in rows:
            communities.append(
                Community(id, level, label, tenant, tuple(members[id]), min(parents[id], default=""), stale)
            )
    sources, restated = {row[0]: row[2] for row in tables["Document"]}, links.pop("SAME_AS")
    inferred = sorted((read_triple(*row) for row in tables["RELATES"] if row[-2]), key=lambda t: t.key)
    descriptions = {row[0]: row[-2] for row in tables["Entity"] if row[-2]}
    found = {
        "relations": inferred,
        "descriptions": descriptions,
        "arguments": atoms,
        "communities": communities,
    }
    argued = (Relation(a, type, b) for type, ends in links.items() for a in ends for b in ends[a])
    weighed = {atom.strength is None for atom in atoms}
    return Theory(
        tuple(phase for phase, results in (found | {"strengths": False in weighed}).items() if results),
        inferred,
        descriptions,
        sorted(atoms, key=lambda atom: (sources[atom.document_id], atom.start)),
        sorted(argued, key=lambda link: link.key),
        {id: heads[0] for id, heads in restated.items()},
        sorted(communities, key=lambda c: (c.level, -len(c.members), c.id)),
        converged=len(weighed) < 2,
    )
