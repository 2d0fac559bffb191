"""Putting new versions in place of stored documents, with all their theory that still holds.

The theory is read and carried over in the transaction that writes, so none that another build added is lost.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from ..errors import StoreError
from ..graph import DocumentGraph, Graph
from ..records import Theory, make_id, normalise
from . import documents, graph_records, linking, snapshot, theory
from .database_writer import Pending
from .documents import Origin
from .rows import triple_row
from .transaction import Transaction

OF_ENTITIES = ("relations", "descriptions")
Dropped = dict[str, list[str]]  # for each document, by id, the results that its new version does not have


async def write(tx: Transaction, graph: Graph, pending: Pending, origins: Mapping[str, Origin]) -> Dropped:
    """Write the pending documents, which are the graph's, in place of their stored versions."""
    ids = {part.document.id for part in graph.parts}
    origins = {id: origins.get(id) or Origin(id) for id in ids}
    replaced = ids | {origin.id for origin in origins.values() if origin.moved}
    digests = await documents.lock(tx, ids | {origin.id for origin in origins.values()})
    for document in (part.document for part in graph.parts):
        if document.row_id and digests.get(document.id, document.digest) != document.digest:
            raise StoreError(
                f"the store has another text with the id {document.source!r}: build this DataFrame with "
                "store= to keep both, or replace it with a Document that has this source"
            )
    found = await snapshot.read(tx, digests)
    old = snapshot.as_graph(found)
    theories = _by_document(old)
    is_joined = any(row[snapshot.COLUMNS.index("joined")] for row in pending.nodes["Document"])

    carried: dict[str, Theory] = {}
    successors: dict[str, str] = {}  # for each old entity or atom that lives on, its new id
    dropped: Dropped = {}
    stale = set()
    for part in graph.parts:
        id = part.document.id
        origin = origins[id]
        is_same = False
        if digests.get(origin.id) == part.document.digest and not is_joined:
            is_copy = origin.id != id and not origin.moved
            heirs = _heirs(old.part(origin.id), part)
            carried[id], atoms = _carried(theories[origin.id], part, heirs, is_copy)
            if _findings(old.part(origin.id)) != _findings(part):  # so there is more to infer and describe
                done = {phase: by for phase, by in carried[id].done.items() if phase not in OF_ENTITIES}
                carried[id] = replace(carried[id], done=done)
            if not is_copy:
                successors |= heirs | atoms
                is_same = _has_same_facts(old.part(origin.id), part, heirs)
                dropped[id] = _difference(theories[origin.id], carried[id])
        if id in digests and (origin.id != id or id not in carried):
            dropped[id] = _difference(theories[id], Theory())
            dropped[id] += ["the text that it had"] if origin.id != id else []
        if not is_same:
            stale.add(part.document.tenant)

    lost = [atom for atom in old.theory.atoms if atom.document_id in replaced and atom.id not in successors]
    if await theory.outdate_strengths(tx, (atom.id for atom in lost)) - replaced:
        for id in {atom.document_id for atom in lost} & ids:
            dropped[id].append("any strengths that other documents' atoms drew from it")
    moving = {before: after for before, after in successors.items() if before != after}
    edges = await _edges_across(tx, moving)
    tenants = found.column("tenant")
    await linking.unsettle(tx, {id: tenants[id] for id in replaced & tenants.keys()})
    keep = {row[0] for rows in pending.nodes.values() for row in rows}
    keep |= {after for before, after in successors.items() if before == after}
    await tx.put_nodes("Document", pending.nodes["Document"])
    await documents.clear(tx, replaced, keep, moving)
    await pending.put_contents(tx, ids, new=False)
    await _put_theory(tx, graph, carried, keep)
    for (type, ends), rows in edges.items():
        rows = [(moving.get(a, a), moving.get(b, b), *rest) for a, b, *rest in rows]
        await theory.put_where_ends_are(tx, type, ends, [row for row in rows if row[0] != row[1]])
    await linking.mark_stale(tx, stale)
    return {id: results for id, results in dropped.items() if results}


def _by_document(graph: Graph) -> dict[str, Theory]:
    """Each document's own theory."""
    owner = {entity.id: part.document.id for part in graph.parts for entity in part.entities}
    owner |= {atom.id: atom.document_id for atom in graph.theory.atoms}
    found: dict[str, dict[str, Any]] = {
        part.document.id: {"inferred": [], "descriptions": {}, "atoms": [], "links": [], "done": {}}
        for part in graph.parts
    }
    for triple in graph.theory.inferred:
        found[owner[triple.source]]["inferred"].append(triple)
    for id, text in graph.theory.descriptions.items():
        found[owner[id]]["descriptions"][id] = text
    for atom in graph.theory.atoms:
        found[atom.document_id]["atoms"].append(atom)
    for link in graph.theory.links:
        found[owner[link.source]]["links"].append(link)
    for phase, stamps in graph.theory.done.items():
        for id, stamp in stamps.items():
            found[id]["done"][phase] = {id: stamp}
    return {id: Theory(**own) for id, own in found.items()}


def _heirs(old: DocumentGraph, new: DocumentGraph) -> dict[str, str]:
    """For each joined entity of the old version that is still there, the joined entity that it is now."""
    heads: dict[object, set[str]] = defaultdict(set)
    by_alias: dict[str, set[str]] = defaultdict(set)
    for entity in new.entities:
        name = normalise(entity.name)
        for key in (entity.id, (name, entity.type), name):
            heads[key].add(new.heads.get(entity.id, entity.id))
        for alias in entity.aliases:
            by_alias[normalise(alias)].add(new.heads.get(entity.id, entity.id))
    found = {}
    for entity in old.joined_entities:
        name = normalise(entity.name)
        candidates = heads[entity.id], heads[name, entity.type], heads[name], by_alias[name]
        if sure := [ids for ids in candidates if len(ids) == 1]:
            found[entity.id] = min(sure[0])
    return found


def _findings(part: DocumentGraph) -> set[tuple[int, int | str]]:
    """Where names and facts were found, however the names are joined."""
    return {*((m.start, m.end) for m in part.mentions), *((t.start, t.predicate) for t in part.triples)}


def _has_same_facts(old: DocumentGraph, new: DocumentGraph, heirs: Mapping[str, str]) -> bool:
    names = sorted((heirs.get(entity.id, ""), entity.name) for entity in old.joined_entities)
    facts = {(heirs.get(t.source), t.predicate, heirs.get(t.target)) for t in old.joined_triples}
    same_names = names == sorted((entity.id, entity.name) for entity in new.joined_entities)
    return same_names and facts == {triple.key for triple in new.joined_triples}


def _carried(
    old: Theory, part: DocumentGraph, heirs: Mapping[str, str], is_copy: bool
) -> tuple[Theory, dict[str, str]]:
    """A document's theory as it holds for a new version with the same text, and its atoms' new ids."""
    id = part.document.id
    ids = {}
    atoms = []
    for atom in old.atoms:
        ids[atom.id] = atom.id
        if atom.document_id != id:
            ids[atom.id] = make_id(id, "atom", atom.start, atom.end, atom.text)
        strength = None if is_copy else atom.strength
        atom = replace(atom, id=ids[atom.id], document_id=id, strength=strength)
        named = part.named_in(atom.start, atom.end)
        atoms.append(replace(atom, chunk_id=part.chunk_at(atom.start), entities=named))
    stated = {triple.key for triple in part.joined_triples}
    inferred = {}
    for t in old.inferred:
        if t.source in heirs and t.target in heirs and heirs[t.source] != heirs[t.target]:
            t = replace(t, source=heirs[t.source], target=heirs[t.target], chunk_id=part.chunk_at(t.start))
            if t.key not in stated and t.chunk_id:
                inferred[t.key] = t
    described = sorted(old.descriptions.keys() & heirs.keys(), key=lambda entity: heirs[entity] == entity)
    theory = Theory(
        inferred=list(inferred.values()),
        descriptions={heirs[entity]: old.descriptions[entity] for entity in described},
        atoms=atoms,
        links=[replace(r, source=ids[r.source], target=ids[r.target]) for r in old.links if r.target in ids],
        done={
            phase: {id: min(stamps.values())}
            for phase, stamps in old.done.items()
            if phase in snapshot.RESULTS or not is_copy
        },
    )
    return theory, ids


def _difference(old: Theory, new: Theory) -> list[str]:
    names = {"inferred": "inferred facts", "descriptions": "descriptions", "atoms": "atoms"}
    return [name for field, name in names.items() if len(getattr(old, field)) > len(getattr(new, field))]


async def _edges_across(tx: Transaction, ids: Collection[str]) -> dict[tuple[str, tuple[str, str]], list]:
    """The edges that join these entities and atoms to other documents and to communities."""
    found = {}
    for label in ("Entity", "TheoryAtom"):
        rows = []
        for pattern in (
            f"(a:{label} {{id: row.id}})-[r:SAME_AS]->(b",
            f"(b:{label} {{id: row.id}})<-[r:SAME_AS]-(a",
        ):
            rows += await tx.each_id(f"MATCH {pattern}:{label}) RETURN a.id, b.id, r.reason", ids)
        found["SAME_AS", (label, label)] = rows
    cypher = "MATCH (a:Entity {id: row.id})-[:IN_COMMUNITY]->(b:Community) RETURN a.id, b.id"
    found["IN_COMMUNITY", ("Entity", "Community")] = await tx.each_id(cypher, ids)
    return found


async def _put_theory(tx: Transaction, graph: Graph, carried: Mapping[str, Theory], kept: set[str]) -> None:
    """Write what was carried over. Atoms that were `kept` have their nodes and the links between them."""
    whole = Theory(
        inferred=[triple for own in carried.values() for triple in own.inferred],
        descriptions={id: text for own in carried.values() for id, text in own.descriptions.items()},
        atoms=[atom for own in carried.values() for atom in own.atoms],
        links=[link for own in carried.values() for link in own.links if link.source not in kept],
    )
    await tx.put_edges("RELATES", linking.ENTITIES, list(map(triple_row, whole.inferred)))
    await theory.describe(tx, whole.descriptions.items())
    atoms = (a for a in whole.atoms if a.id not in kept)
    await tx.put_nodes(
        "TheoryAtom", ((a.id, a.document_id, a.role, a.text, a.start, a.end, a.strength) for a in atoms)
    )
    edges = defaultdict(list)
    for r in graph_records.of_atoms(replace(graph, theory=whole), {}):
        span = (r.start, r.end, r.page) if r.type == "MENTIONS" else ()
        edges[r.type, r.ends or theory.ATOMS].append((r.source, r.target, *span))
    for (type, ends), rows in edges.items():
        await tx.put_edges(type, ends, rows)
    ledgers = {}
    for id, own in carried.items():
        counts = snapshot.count_results(own, {entity.id: id for entity in graph.part(id).entities})
        if own.done:
            ledgers[id] = json.dumps({phase: [by[id], counts[phase, id]] for phase, by in own.done.items()})
    await theory.put_ledgers(tx, ledgers)
