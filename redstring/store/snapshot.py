"""Stored documents as a Graph. It is sound, whatever has been deleted from them."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

from ..graph import DocumentGraph, Graph, in_order
from ..records import (
    AUTHOR,
    Chunk,
    CitedFact,
    Community,
    Document,
    Entity,
    Mention,
    Merge,
    Relation,
    Section,
    Summary,
    Theory,
    TheoryAtom,
    Triple,
)
from . import schema
from .counts import RESULTS, owning_end, stamps_of
from .links import among, links_among
from .rows import joined_key
from .schema import ATOM, CHUNK, COMMUNITY, DOCUMENT, ENTITY, LINK, MEMBER, RELATES, Row, Rows, Table
from .transaction import Transaction

UNSETTLED = "unsettled"  # begins the stamp of strengths that did not converge


async def read_owned(tx: Transaction, tables: Iterable[Table], ids: Collection[str]) -> Rows:
    """What these documents own in these tables."""
    rows = Rows()
    for table in tables:
        by = "id" if table is DOCUMENT else "document_id"
        rows.add(await tx.read(table, by, ids, end=owning_end(table)))
    return rows


async def read(tx: Transaction, ids: Collection[str]) -> Rows:
    """These documents with what joins them to others: links, and their tenants' communities."""
    rows = await read_owned(tx, (DOCUMENT, CHUNK, ENTITY, schema.MENTIONS, RELATES, LINK), ids)
    argued = {atom.document_id for atom in await tx.read(ATOM, "document_id", ids, light=True)}
    rows.add(await read_owned(tx, (*schema.ARGUMENTS, schema.RESTATES, schema.COMPARED), argued))
    for table in (COMMUNITY, schema.PARENT):
        rows.add(await tx.read(table, "tenant", {row.tenant for row in rows.of(DOCUMENT)}))
    if rows[COMMUNITY]:  # a group is in one through its head, which may be another document's entity
        rows.add(await tx.read(MEMBER, "id", {*rows[ENTITY], *(link.target for link in rows.of(LINK))}))
    return rows


def as_graph(rows: Rows, lacks: Mapping[str, list[str]], store: str) -> Graph:
    """The graph with its theory. `lacks` is the damage that counting found, and `store` the store's name."""
    graph = as_parts(rows)
    links = [*graph.links, *links_among(graph.parts, rows.of(LINK))]
    graph = Graph(graph.parts, sorted(links, key=attrgetter("entity_id")))
    entities = {row.id: row for row in whole(rows, ENTITY)}
    facts = (row for row in rows.of(RELATES) if row.source in entities and row.target in entities)
    inferred = [as_triple(row) for row in facts if row.passages and row.chunk_id in rows[CHUNK]]
    descriptions = {id: row.description for id, row in entities.items() if row.description}
    atoms = _atoms(rows, entities)
    edges = (row for row in rows.of(schema.SUPPORTS, schema.ATTACKS) if atoms.keys() >= set(row))
    arguments = [Relation(row.source, row.table.name, row.target) for row in edges]
    verdicts = (row for row in rows.of(schema.COMPARED) if atoms.keys() >= set(row[:2]))
    compared = [
        Relation(v.source, "COMPARED", v.target, reason=v.verdict, judge=v.judge or "") for v in verdicts
    ]
    communities = _communities(rows, graph.heads, entities)

    done: dict[str, dict[str, str]] = defaultdict(dict)
    for document in rows.of(DOCUMENT):
        for phase, stamp in stamps_of(document).items():
            if RESULTS.get(phase) not in lacks[document.id]:
                done[phase][document.id] = stamp
    results = {
        "relations": inferred,
        "descriptions": descriptions,
        "arguments": atoms,
        "comparisons": compared,
        "communities": communities,
        "strengths": any(atom.strength is not None for atom in atoms.values()),
    }
    phases = tuple(phase for phase, some in results.items() if some or phase in done)
    theory = Theory(
        phases,
        inferred=sorted(inferred, key=attrgetter("key")),
        descriptions=descriptions,
        atoms=list(atoms.values()),
        links=sorted(arguments, key=attrgetter("key")),
        restated={link.entity_id: link.into for link in among(atoms, rows.of(schema.RESTATES))},
        communities=communities,
        converged=not any(stamp.startswith(UNSETTLED) for stamp in done["strengths"].values()),
        done={phase: done[phase] for phase in phases},
        saved=dict.fromkeys(phases, store),
        compared=sorted(compared, key=attrgetter("key")),
    )
    return replace(graph, theory=theory)


def as_parts(rows: Rows) -> Graph:
    """The documents as they were extracted, in order of source. Only a joined copy's links come with them."""
    found: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))  # by document, then kind
    for document in rows.of(DOCUMENT):
        for name, listed in json.loads(document.extracted or "{}").items():
            found[document.id][name] = [_restored(name, values, rows) for values in listed]
    links = [link for own in found.values() for link in own["links"]]
    merges = [merge for own in found.values() for merge in own["merges"]]
    heads = Graph([DocumentGraph(Document(""), merges=merges)], links).heads

    # Nodes and edges give the records that `extracted` does not.
    kept = (own[kind] for own in found.values() for kind in ("entities", "mentions", "triples"))
    restored = {joined_key(record, heads) for records in kept for record in records}
    chunks = {row.id: row.document_id for row in whole(rows, CHUNK)}
    nodes = {row.id: row.document_id for row in whole(rows, ENTITY)}
    for id, owner in chunks.items():
        found[owner]["chunks"].append(Chunk(*rows[CHUNK][id]))
    for id in nodes.keys() - restored:
        found[nodes[id]]["entities"].append(_restored("entities", rows[ENTITY][id][:5], rows))
    for key, row in rows[schema.MENTIONS].items():
        if key not in restored and row.source in chunks:
            mention = Mention(row.target, row.source, row.start_char, row.end_char)
            found[chunks[row.source]]["mentions"].append(mention)
    for key, row in rows[RELATES].items():
        if key not in restored and row.source in nodes and not row.inferred:
            found[nodes[row.source]]["triples"].append(as_triple(row))

    # A record is left out if something that it points to has been deleted.
    alive = {e.id for own in found.values() for e in own["entities"] if heads.get(e.id, e.id) in nodes}
    parts = []
    for document in sorted(rows.of(DOCUMENT), key=attrgetter("source")):
        own = found[document.id]
        part = replace(
            bare_part(document),
            chunks=own["chunks"],
            entities=[e for e in own["entities"] if e.id in alive],
            mentions=[m for m in own["mentions"] if m.entity_id in alive and m.chunk_id in chunks],
            triples=[t for t in own["triples"] if t.source in alive and t.target in alive],
            merges=[merge for merge in own["merges"] if merge.entity_id in alive],
        )
        parts.append(in_order(part))
    return Graph(parts, [link for link in links if link.entity_id in alive])


def bare_part(row: Row) -> DocumentGraph:
    """What a Document row says by itself."""
    document = Document(
        row.text or "",
        row.source,
        row.tenant,
        row.path or "",
        tuple(row.pages or ()),
        sections=tuple(Section(*values) for values in json.loads(row.sections or "[]")),
        metadata=json.loads(row.metadata or "{}"),
    )
    return DocumentGraph(
        document,
        model=row.model or "",
        failed={int(index): reason for index, reason in json.loads(row.failed or "{}").items()},
        embedder=row.embedder or "",
        recipe=row.recipe or "",
        provenance=row.provenance or "",
        overrides=tuple(map(tuple, json.loads(row.overrides or "[]"))),
        withheld=row.withheld or "",
    )


def whole(rows: Rows, table: Table) -> list[Row]:
    """The nodes that have all that their table needs."""
    needed = attrgetter(*table.needed)
    return [row for row in rows.of(table) if None not in needed(row)]


def _restored(kind: str, values: Sequence[Any], rows: Rows) -> Any:
    """A record from what `extracted` keeps of it."""
    if kind == "entities":
        id, document_id, name, type, aliases = values
        node = rows[ENTITY].get(id)
        return Entity(id, document_id, name, type, tuple(aliases), node and node.embedding)
    if kind == "triples":  # schema 1 did not say whether it was guessed
        return replace(Triple(*values[:7]), guessed=any(values[7:8]), added=any(values[8:]))
    return Mention(*values) if kind == "mentions" else Merge(*values)


def as_triple(row: Row) -> Triple:
    passages = tuple(map(tuple, json.loads(row.passages))) if row.passages else ()
    cited = (row.chunk_id, row.start_char, row.end_char, row.sentence)
    return Triple(row.source, row.predicate, row.target, *cited, passages, bool(row.guessed), bool(row.added))


def as_atom(row: Row) -> TheoryAtom:
    return replace(TheoryAtom(*row[:7]), holder=row.holder or AUTHOR)


def as_summary(community: Row) -> Summary | None:
    if not community.basis:
        return None
    citations, digests, facts, writer = json.loads(community.basis)
    return Summary(
        community.summary or "", tuple(map(CitedFact._make, citations)), tuple(digests), facts, writer
    )


def _atoms(rows: Rows, entities: Collection[str]) -> dict[str, TheoryAtom]:
    """By id, in order of source and place."""
    chunks = {atom: chunk for chunk, atom in rows[schema.CONTAINS_ATOM]}
    named = defaultdict(set)
    for row in rows.of(schema.ATOM_MENTIONS):
        if row.target in entities:
            named[row.source].add(row.target)
    sources = {row.id: row.source for row in rows.of(DOCUMENT)}
    atoms = {}
    for row in sorted(whole(rows, ATOM), key=lambda row: (sources[row.document_id], row.start_char)):
        atom = as_atom(row)
        atoms[row.id] = replace(atom, chunk_id=chunks.get(row.id, ""), entities=tuple(sorted(named[row.id])))
    return atoms


def _communities(rows: Rows, heads: Mapping[str, str], entities: Collection[str]) -> list[Community]:
    """Those that these entities are in, with only these as members."""
    stored_heads = dict(rows[LINK].keys())
    shown = {stored_heads.get(id, id): heads.get(id, id) for id in entities}  # for each stored group
    members = defaultdict(set)
    for id, community in rows[MEMBER]:
        if member := shown.get(stored_heads.get(id, id)):
            members[community].add(member)
    parents = dict(rows.of(schema.PARENT))
    found = [
        Community(
            c.id,
            c.level,
            c.label,
            c.tenant,
            tuple(sorted(members[c.id])),
            parents.get(c.id, ""),
            bool(c.stale),
            as_summary(c),
        )
        for c in rows.of(COMMUNITY)
    ]
    return sorted(found, key=lambda c: (c.level, -len(c.members), c.id))
