"""Reading stored documents as a sound graph, whatever has been deleted from them."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..graph import DocumentGraph, Graph
from ..records import Community, Merge, Relation, Theory, TheoryAtom
from .rows import Tables, from_tables, read_triple
from .schema import EDGES, NODES, Row
from .transaction import Transaction

PHASES = ("relations", "descriptions", "arguments", "communities", "strengths")
UNSETTLED = "unsettled"  # the stamp of strengths that did not converge
COUNTED = {
    "Chunk": "chunks",
    "Entity": "entities",
    "MENTIONS": "mentions",
    "RELATES": "facts",
    "CONTAINS": "edges",
    "NEXT": "edges",
}
RESULTS = {"relations": "inferred facts", "descriptions": "descriptions", "arguments": "arguments"}
# A node or an edge that lacks one of these is not ours, or no longer whole.
NEEDED = {
    "Chunk": "position start_char end_char text",
    "Entity": "name type aliases",
    "TheoryAtom": "role text start_char end_char",
    "MENTIONS": "start_char end_char",
    "RELATES": "predicate chunk_id start_char end_char sentence",
}
BLANKS = {"text": "", "path": "", "model": "", "embedder": "", "recipe": "", "overrides": "[]"}
BLANKS |= dict.fromkeys(("failed", "counts", "phases", "extracted"), "{}")
COLUMNS = NODES["Document"].split()


@dataclass
class Snapshot:
    """Rows as they were read in one transaction. `edges` are pairs of ids, by what they stand for."""

    tables: Tables = field(default_factory=lambda: defaultdict(list))
    edges: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))
    links: list[Merge] = field(default_factory=list)

    def column(self, name: str) -> dict[str, Any]:
        """One property of each document, by id."""
        at = COLUMNS.index(name)
        return {row[0]: row[at] for row in self.tables["Document"]}


def fields(variable: str, names: Iterable[str]) -> str:
    return ", ".join(f"{variable}.{name}" for name in names)


def _whole(variable: str, kind: str) -> str:
    return " AND ".join(f"{variable}.{name} IS NOT NULL" for name in NEEDED[kind].split())


def _owned(label: str) -> str:
    return f"MATCH (n:{label} {{document_id: row.id}})"


async def read(tx: Transaction, ids: Collection[str]) -> Snapshot:
    """These documents and their theory, without communities and the links between entities."""
    found = Snapshot()
    cypher = f"MATCH (n:Document {{id: row.id}}) RETURN {fields('n', COLUMNS)}"
    for row in await tx.each_id(cypher, ids):
        values = zip(COLUMNS, row, strict=True)
        found.tables["Document"].append(tuple(BLANKS.get(name) if v is None else v for name, v in values))
    ids = list(found.column("id"))
    for label in ("Chunk", "Entity"):
        cypher = f"{_owned(label)} WHERE {_whole('n', label)} RETURN {fields('n', NODES[label].split())}"
        found.tables[label] = await tx.each_id(cypher, ids)
    for type in ("MENTIONS", "RELATES"):
        ((a, b), *_), key, rest = EDGES[type]
        match = f"{_owned(a)} MATCH (n)-[r:{type}]->(b:{b}) WHERE {_whole('r', type)}"
        found.tables[type] = await tx.each_id(f"{match} RETURN n.id, b.id, {fields('r', key + rest)}", ids)
    for type, pattern in (("NEXT", "-[:NEXT]->(b:Chunk)"), ("CONTAINS", "<-[:CONTAINS]-(b:Document)")):
        found.tables[type] = await tx.each_id(f"{_owned('Chunk')} MATCH (n){pattern} RETURN n.id, b.id", ids)
    await read_atoms(tx, ids, found)
    return found


async def read_atoms(tx: Transaction, ids: Collection[str], found: Snapshot) -> None:
    owned = _owned("TheoryAtom")
    cypher = f"{owned} WHERE {_whole('n', 'TheoryAtom')} RETURN {fields('n', NODES['TheoryAtom'].split())}"
    found.tables["TheoryAtom"] = await tx.each_id(cypher, ids)
    patterns = {"chunk": "<-[:CONTAINS]-(b:Chunk)", "named": "-[:MENTIONS]->(b:Entity)"}
    patterns |= {type: f"-[:{type}]->(b:TheoryAtom)" for type in ("SUPPORTS", "ATTACKS", "SAME_AS")}
    owners = {row[1] for row in found.tables["TheoryAtom"]}
    for name, pattern in patterns.items():
        rows = await tx.each_id(f"{owned} MATCH (n){pattern} RETURN n.id, b.id", owners)
        found.edges[name] = sorted(set(map(tuple, rows)))


async def read_with_links(tx: Transaction, ids: Collection[str]) -> Snapshot:
    """As `read`, with what joins these documents to others: links, and their tenants' communities."""
    found = await read(tx, ids)
    ids = list(found.column("id"))
    cypher = f"{_owned('Entity')} MATCH (n)-[r:SAME_AS]->(b:Entity) RETURN n.id, b.id, r.reason"
    found.links = [Merge(a, b, reason or "") for a, b, reason in await tx.each_id(cypher, ids)]
    tenants = set(found.column("tenant").values())
    match = "MATCH (n:Community {tenant: row.id})"
    cypher = f"{match} RETURN n.id, n.level, n.label, n.tenant, n.stale"
    found.tables["Community"] = await tx.each_id(cypher, tenants)
    if found.tables["Community"]:
        # A group is in a community through one of its entities, which may be another document's.
        cypher = f"{match} MATCH (n)<-[:IN_COMMUNITY]-(a:Entity) OPTIONAL MATCH (a)-[:SAME_AS]->(b:Entity)"
        found.edges["member"] = await tx.each_id(f"{cypher} RETURN n.id, a.id, b.id", tenants)
        cypher = f"{match} MATCH (n)-[:IN_COMMUNITY]->(b:Community) RETURN n.id, b.id"
        found.edges["parent"] = await tx.each_id(cypher, tenants)
    return found


def count_rows(tables: Tables) -> dict[str, Counter[str]]:
    """For each document, how many of its nodes and edges of each kind these rows hold."""
    owner = {row[0]: row[1] for label in ("Chunk", "Entity") for row in tables[label]}
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for kind in COUNTED:
        size = 2 + len(EDGES[kind].key) if kind in EDGES else 1
        for row in {tuple(row[:size]): row for row in tables[kind]}.values():
            is_inferred_or_added = kind == "RELATES" and (row[-2] or not row[3])
            id = owner.get(row[0]) or owner.get(row[1])
            if id and not is_inferred_or_added:
                counts[id][kind] += 1
    return counts


def count_results(theory: Theory, owner: Mapping[str, str]) -> Counter[tuple[str, str]]:
    """How many results each phase has in each document. `owner` maps an entity to its document."""
    of_atom = {atom.id: atom.document_id for atom in theory.atoms}
    counts = Counter(("relations", owner.get(key[0], "")) for key in {t.key for t in theory.inferred})
    counts.update(("descriptions", owner.get(id, "")) for id in theory.descriptions)
    counts.update(("arguments", id) for id in of_atom.values())
    counts.update(("arguments", of_atom.get(link.source, "")) for link in theory.links)
    return counts


def damage(found: Snapshot, graph: Graph) -> dict[str, list[str]]:
    """For each document that lacks some of the nodes and edges that were written for it, what it lacks."""
    present = count_rows(found.tables)
    lacking = defaultdict(list)
    for id, counts in found.column("counts").items():
        for kind, count in json.loads(counts).items():
            if present[id][kind] < count:
                lacking[id].append(COUNTED[kind])
    joined = found.column("joined")
    for atom in graph.theory.atoms:
        if graph.theory.done["arguments"].get(atom.document_id) and not joined[atom.document_id]:
            named = graph.part(atom.document_id).named_in(atom.start, atom.end)
            if not atom.chunk_id or set(named) - set(atom.entities):
                lacking[atom.document_id].append("edges")
    for id, phases in lost_phases(found, graph.theory).items():
        lacking[id] += (RESULTS[phase] for phase in phases)
    return {id: list(dict.fromkeys(kinds)) for id, kinds in lacking.items()}


def lost_phases(found: Snapshot, theory: Theory) -> dict[str, list[str]]:
    """For each document, the phases that have fewer results in the store than they wrote."""
    present = count_results(theory, {row[0]: row[1] for row in found.tables["Entity"]})
    joined = found.column("joined")
    lost = defaultdict(list)
    for id, ledger in found.column("phases").items():
        for phase, (_, count) in json.loads(ledger).items():
            if present[phase, id] < count and not joined[id]:
                lost[id].append(phase)
    return dict(lost)


def as_graph(found: Snapshot, store: str = "", *, whole_tenant: bool = False) -> Graph:
    """Its documents in order of source, less any record that refers to something which is not there."""
    graph = from_tables(found.tables, ())
    nodes = {row[0] for row in found.tables["Entity"]}
    alive = {e.id for part in graph.parts for e in part.entities if graph.heads.get(e.id, e.id) in nodes}
    folded = [link for link in graph.links if link.entity_id in alive]
    parts = [_sound(part, alive) for part in graph.parts]
    links = links_among(parts, found.links)
    graph = Graph(parts, sorted([*links, *folded], key=lambda link: link.entity_id))
    theory = _theory(found, graph, nodes)
    communities = _communities(found, graph, nodes)
    theory = replace(theory, communities=[c for c in communities if c.members or whole_tenant])

    lost = lost_phases(found, theory)
    done: dict[str, dict[str, str]] = defaultdict(dict)
    for id, ledger in found.column("phases").items():
        for phase, (stamp, _) in json.loads(ledger).items():
            if phase not in lost.get(id, ()):
                done[phase][id] = stamp
    weighed = [atom for atom in theory.atoms if atom.strength is not None]
    results = (theory.inferred, theory.descriptions, theory.atoms, theory.communities, weighed)
    phases = tuple(phase for phase, some in zip(PHASES, results, strict=True) if some or phase in done)
    theory = replace(
        theory,
        phases=phases,
        converged=UNSETTLED not in done.get("strengths", {}).values(),
        done={phase: done[phase] for phase in phases},
        saved=dict.fromkeys(phases, store),
    )
    return replace(graph, theory=theory)


def _sound(part: DocumentGraph, alive: Collection[str]) -> DocumentGraph:
    chunks = {chunk.id for chunk in part.chunks}
    return replace(
        part,
        entities=[entity for entity in part.entities if entity.id in alive],
        mentions=[m for m in part.mentions if m.entity_id in alive and m.chunk_id in chunks],
        triples=[t for t in part.triples if t.source in alive and t.target in alive],
        merges=[merge for merge in part.merges if merge.entity_id in alive and merge.into in alive],
    )


def to_heads(links: Iterable[Merge]) -> dict[str, Merge]:
    """The last link from each id, with every chain cut short so that one hop reaches the head of a group."""
    found = {link.entity_id: link for link in links}
    for id in sorted(found):
        into = found[id].into
        seen = {id}
        while into in found and into not in seen:
            seen.add(into)
            into = found[into].into
        if into == id:
            del found[id]
        else:
            found[id] = Merge(id, into, found[id].reason)
    return found


def _among(ids: Iterable[str], links: Iterable[Merge]) -> list[Merge]:
    """The links between these ids. Where a group's head is not one of them, its first member is the head."""
    inside = dict.fromkeys(ids)
    by_id = to_heads(links)
    heads: dict[str, str] = {}
    found = []
    for link in (by_id[id] for id in inside if id in by_id):
        head = link.into if link.into in inside else heads.setdefault(link.into, link.entity_id)
        if head != link.entity_id:
            found.append(replace(link, into=head))
    return found


def links_among(parts: Iterable[DocumentGraph], links: Iterable[Merge]) -> list[Merge]:
    """A tenant's links, as they join the entities of some of its documents."""
    entities = [entity for part in parts for entity in part.entities if entity.id not in part.heads]
    entities.sort(key=lambda entity: (-len(entity.name), entity.name, entity.id))
    found = _among((entity.id for entity in entities), sorted(links, key=lambda m: (m.reason, m.into)))
    return sorted(found, key=lambda link: link.entity_id)


def arguments(found: Snapshot) -> tuple[list[TheoryAtom], list[Relation]]:
    """The atoms, and the links between them."""
    chunks: dict[str, str] = dict(reversed(found.edges["chunk"]))
    named = defaultdict(list)
    for atom, entity in found.edges["named"]:
        named[atom].append(entity)
    atoms = [TheoryAtom(*row) for row in found.tables["TheoryAtom"]]
    atoms = [replace(a, chunk_id=chunks.get(a.id, ""), entities=tuple(named[a.id])) for a in atoms]
    ids = {atom.id for atom in atoms}
    links = [Relation(a, type, b) for type in ("SUPPORTS", "ATTACKS") for a, b in found.edges[type]]
    return atoms, sorted((r for r in links if r.source in ids and r.target in ids), key=lambda r: r.key)


def _theory(found: Snapshot, graph: Graph, entities: Collection[str]) -> Theory:
    chunks = {chunk.id for part in graph.parts for chunk in part.chunks}
    inferred = [read_triple(*row) for row in found.tables["RELATES"] if row[-2] and row[-1]]
    inferred = [t for t in inferred if t.source in entities and t.target in entities and t.chunk_id in chunks]
    atoms, links = arguments(found)
    atoms = [replace(a, entities=tuple(id for id in a.entities if id in entities)) for a in atoms]
    sources = found.column("source")
    atoms.sort(key=lambda atom: (sources[atom.document_id], atom.start))
    restated = _among((atom.id for atom in atoms), (Merge(a, b, "") for a, b in found.edges["SAME_AS"]))
    return Theory(
        inferred=sorted(inferred, key=lambda triple: triple.key),
        descriptions={row[0]: row[-2] for row in found.tables["Entity"] if row[-2]},
        atoms=atoms,
        links=links,
        restated={link.entity_id: link.into for link in restated},
    )


def _communities(found: Snapshot, graph: Graph, entities: Collection[str]) -> list[Community]:
    shown = {id: graph.heads.get(id, id) for id in entities}
    shown |= {link.into: shown[link.entity_id] for link in found.links if link.entity_id in entities}
    members = defaultdict(set)
    for community, entity, head in found.edges["member"]:
        if member := shown.get(entity) or shown.get(head):
            members[community].add(member)
    parents: dict[str, str] = dict(found.edges["parent"])
    communities = [
        Community(id, level, label, tenant, tuple(sorted(members[id])), parents.get(id, ""), bool(stale))
        for id, level, label, tenant, stale in found.tables["Community"]
    ]
    return sorted(communities, key=lambda c: (c.level, -len(c.members), c.id))
