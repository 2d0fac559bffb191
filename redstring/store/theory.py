"""Writing what the theory phases add to stored documents. A phase writes only what it made.

A Document's `phases` holds, for each phase that has run on it, a stamp of how and the number of its results.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ..errors import StoreError
from ..graph import Graph
from ..records import Relation, TheoryAtom
from . import documents, linking, snapshot
from .database_writer import Pending
from .schema import Pair, Row
from .transaction import Transaction

ATOMS = ("TheoryAtom", "TheoryAtom")
MEMBERS = ("Entity", "Community")


async def write(tx: Transaction, graph: Graph, pending: Pending) -> bool:
    """Put the pending results of the graph's phases in place of those stored for the documents they ran on.

    Returns False if its communities were left out, because the store has newer ones.
    """
    theory = graph.theory
    ids = {part.document.id for part in graph.parts}
    digests = await documents.lock(tx, ids)
    await linking.lock(tx)
    cypher = "MATCH (d:Document {id: row.id}) RETURN d.id, d.phases"
    ledgers = {id: json.loads(ledger or "{}") for id, ledger in await tx.each_id(cypher, ids)}
    outdated = {p.document.id for p in graph.parts if digests.get(p.document.id) != p.document.digest}
    ran = {phase: ids & set(theory.done.get(phase, ids)) for phase in theory.phases}
    for phase, own in ran.items():
        # Phases 5 and 6 take long and span documents, so they put up with a change to some.
        if own & outdated and (phase in snapshot.RESULTS or outdated == ids):
            source = graph.part(min(own & outdated)).document.source
            raise StoreError(f"the store lacks this version of {source!r}: call write_graph first")
    for phase in ("relations", "arguments"):
        for id in ledgers.keys() - ran.get(phase, set()):
            if ledgers[id].get(phase, [None])[0] not in (None, theory.done.get(phase, {}).get(id)):
                outdated.add(id)  # another build has run this phase since the graph was read

    tenants = sorted({part.document.tenant for part in graph.parts})
    if await _write_per_document(tx, graph, pending, ran):
        await linking.mark_stale(tx, tenants)
        for ledger in ledgers.values():
            ledger.pop("communities", None)
    is_newest = "communities" not in ran or await _write_fusion(tx, graph, pending, tenants, outdated)
    if not is_newest:
        del ran["communities"]
    if "strengths" in ran:
        await _write_strengths(tx, graph, outdated)

    owner = {entity.id: part.document.id for part in graph.parts for entity in part.entities}
    counts = snapshot.count_results(theory, owner)
    for phase, own in ran.items():
        for id in own if phase in snapshot.RESULTS else own - outdated:
            stamp = theory.done.get(phase, {}).get(id, "")
            if phase == "strengths" and not theory.converged:
                stamp = snapshot.UNSETTLED
            ledgers[id][phase] = [stamp, counts[phase, id]]
    await put_ledgers(tx, {id: json.dumps(ledger) for id, ledger in ledgers.items()})
    return is_newest


async def put_ledgers(tx: Transaction, ledgers: Mapping[str, str]) -> None:
    cypher = "MATCH (d:Document {id: row.id}) SET d.phases = row.phases"
    await tx.each(cypher, ("id", "phases"), sorted(ledgers.items()))


async def describe(tx: Transaction, descriptions: Iterable[Row]) -> None:
    cypher = "MATCH (n:Entity {id: row.id}) SET n.description = row.description"
    await tx.each(cypher, ("id", "description"), descriptions)


async def put_where_ends_are(tx: Transaction, type: str, ends: Pair, rows: Sequence[Row]) -> None:
    """Write those of these edges whose ends are both still stored."""
    sources = await tx.existing(ends[0], {row[0] for row in rows})
    targets = await tx.existing(ends[1], {row[1] for row in rows})
    await tx.put_edges(type, ends, [row for row in rows if row[0] in sources and row[1] in targets])


async def _write_per_document(
    tx: Transaction, graph: Graph, pending: Pending, ran: Mapping[str, set[str]]
) -> bool:
    """Phases 3 and 4. Returns whether anything changed that communities and restatements rest on."""
    match = "MATCH (a:Entity {document_id: row.id})-[r:RELATES]->(b:Entity) WHERE r.inferred"
    before = await tx.each_id(f"{match} RETURN a.id, b.id, r.predicate", ran.get("relations", ()))
    await tx.each_id(f"{match} DELETE r", ran.get("relations", ()))
    inferred = pending.edges.get(("RELATES", linking.ENTITIES), [])

    cypher = "MATCH (n:Entity {document_id: row.id}) SET n.description = NULL"
    await tx.each_id(cypher, ran.get("descriptions", ()))
    await describe(tx, {row[0]: row[-2] for row in pending.nodes.get("Entity", [])}.items())

    found = snapshot.Snapshot()
    await snapshot.read_atoms(tx, ran.get("arguments", ()), found)
    atoms, relations = snapshot.arguments(found)
    stored = _arguments_by_document(atoms, relations)
    mined = _arguments_by_document(graph.theory.atoms, graph.theory.links)
    changed = {id for id in ran.get("arguments", ()) if stored[id] != mined[id]}
    old = [atom.id for atom in atoms if atom.document_id in changed]
    await outdate_strengths(tx, old)
    edges = ["-[r:MENTIONS]->(:Entity)", "<-[r:CONTAINS]-(:Chunk)", "-[r:SUPPORTS|ATTACKS]->(:TheoryAtom)"]
    await _clear(tx, "TheoryAtom", old, {atom.id for atom in graph.theory.atoms}, edges)
    same = {atom.id for atom in atoms} - set(old)  # they keep their strengths
    await tx.put_nodes("TheoryAtom", (r for r in pending.nodes.get("TheoryAtom", []) if r[0] not in same))
    await tx.put_nodes("Chunk", pending.nodes.get("Chunk", []))
    for (type, ends), rows in sorted(pending.edges.items()):
        if type != "IN_COMMUNITY":
            await tx.put_edges(type, ends, rows)
    return bool(changed) or set(map(tuple, before)) != {row[:3] for row in inferred}


def _arguments_by_document(atoms: Iterable[TheoryAtom], relations: Iterable[Relation]) -> dict[str, set]:
    found: dict[str, set] = defaultdict(set)
    owner = {}
    for atom in atoms:
        found[atom.document_id].add(replace(atom, strength=None))
        owner[atom.id] = atom.document_id
    for relation in relations:
        found[owner.get(relation.source, "")].add(relation)
    return found


async def _write_fusion(
    tx: Transaction, graph: Graph, pending: Pending, tenants: Sequence[str], outdated: Collection[str]
) -> bool:
    """Phase 5, unless it missed some of what is stored and the stored communities did not."""
    theory = graph.theory
    counts = await tx.each_id("MATCH (d:Document {tenant: row.id}) RETURN count(d)", tenants)
    members = pending.edges.get(("IN_COMMUNITY", MEMBERS), [])
    named = {row[0] for row in members}
    is_behind = bool(outdated) or sum(count for (count,) in counts) != len(graph.parts)
    is_behind = is_behind or await tx.existing("Entity", named) != named
    old = await tx.each_id("MATCH (n:Community {tenant: row.id}) RETURN n.id, n.stale", tenants)
    if is_behind and old and not any(stale for _, stale in old):
        return False
    edges = ["<-[r:IN_COMMUNITY]-(:Entity)", "-[r:IN_COMMUNITY]->(:Community)"]
    await _clear(tx, "Community", [id for id, _ in old], {c.id for c in theory.communities}, edges)
    await tx.put_nodes("Community", pending.nodes.get("Community", []))
    for (type, ends), rows in sorted(pending.edges.items()):
        if type == "IN_COMMUNITY":
            await (put_where_ends_are(tx, type, ends, rows) if is_behind else tx.put_edges(type, ends, rows))
    if is_behind:
        await linking.mark_stale(tx, tenants)
        await relabel(tx, tenants)

    current = [atom.id for atom in theory.atoms if atom.document_id not in outdated]
    match = "MATCH (a:TheoryAtom {id: row.id})-[r:SAME_AS]->(b:TheoryAtom)"
    stored = dict(await tx.each_id(f"{match} RETURN a.id, b.id", current))
    changed = [id for id in current if stored.get(id) != theory.restated.get(id)]
    heads = (theory.restated[id] for id in changed if id in theory.restated)
    await outdate_strengths(tx, [*changed, *heads])
    await tx.each_id(f"{match} DELETE r", changed)
    rows = [(id, theory.restated[id], "restated") for id in changed if id in theory.restated]
    await put_where_ends_are(tx, "SAME_AS", ATOMS, rows)
    return True


async def _write_strengths(tx: Transaction, graph: Graph, outdated: Collection[str]) -> None:
    """Phase 6, less the atoms whose strength rests on some that the graph lacks or has an old version of."""
    theory = graph.theory
    current = {atom.id for atom in theory.atoms if atom.document_id not in outdated}
    doubtful = {atom.id for atom in theory.atoms} - current
    for id, head in theory.restated.items():
        if id not in current or head not in current:
            doubtful.update((id, head))
    cypher = "MATCH (a:TheoryAtom {id: row.id})-[:SAME_AS]-(b:TheoryAtom) RETURN b.id"
    doubtful.update(id for (id,) in await tx.each_id(cypher, current) if id not in current)
    doubtful = await _connected(tx, doubtful)
    rows = [(atom.id, atom.strength) for atom in theory.atoms if atom.id not in doubtful]
    await tx.each("MATCH (n:TheoryAtom {id: row.id}) SET n.strength = row.strength", ("id", "strength"), rows)


async def _connected(tx: Transaction, atoms: Iterable[str]) -> set[str]:
    """These atoms, and all that links and restatements lead to from them."""
    cypher = (
        "MATCH (a:TheoryAtom {id: row.id})-[:SUPPORTS|ATTACKS|SAME_AS]-(b:TheoryAtom) RETURN DISTINCT b.id"
    )
    found = set(atoms)
    new = set(found)
    while new:
        new = {id for (id,) in await tx.each_id(cypher, new)} - found
        found |= new
    return found


async def outdate_strengths(tx: Transaction, atoms: Iterable[str]) -> set[str]:
    """Take away the strengths that rest on these atoms. Returns the documents that had any."""
    cypher = "MATCH (n:TheoryAtom {id: row.id}) WHERE n.strength IS NOT NULL "
    cypher += "SET n.strength = NULL RETURN DISTINCT n.document_id"
    return {id for (id,) in await tx.each_id(cypher, sorted(await _connected(tx, atoms)))}


async def relabel(tx: Transaction, tenants: Collection[str]) -> None:
    """Label each community with names of the members that it still has, and delete it if it has none."""
    match = "MATCH (c:Community {tenant: row.id})"
    labels = dict(await tx.each_id(f"{match} RETURN c.id, c.label", tenants))
    names = defaultdict(list)
    for id, name in await tx.each_id(
        f"{match} MATCH (c)<-[:IN_COMMUNITY]-(e:Entity) RETURN c.id, e.name", tenants
    ):
        names[id].append(name or "")
    await tx.each_id("MATCH (c:Community {id: row.id}) DETACH DELETE c", labels.keys() - names.keys())
    rows = []
    for id, own in names.items():
        label = f", {labels[id]}, "
        places = {name: label.find(f", {name}, ") for name in own}
        ranked = sorted(own, key=lambda name: (places[name] < 0, places[name], name))
        if ", ".join(ranked[:3]) != labels[id]:
            rows.append((id, ", ".join(ranked[:3])))
    await tx.each("MATCH (c:Community {id: row.id}) SET c.label = row.label", ("id", "label"), rows)


async def _clear(
    tx: Transaction, label: str, old: list[str], keep: Collection[str], edges: list[str]
) -> None:
    """Delete the old nodes. Those that will be written again lose only our edges, and keep the user's."""
    match = f"MATCH (n:{label} {{id: row.id}})"
    await tx.each_id(f"{match} DETACH DELETE n", (id for id in old if id not in keep))
    for edge in edges:
        await tx.each_id(f"{match}{edge} DELETE r", (id for id in old if id in keep))
