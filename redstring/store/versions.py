"""Putting new versions in place of stored documents, with all their theory that still holds.

The theory is read and carried over in the transaction that writes, so none that another build added is lost.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from ..corrections.withheld import uncorrected
from ..errors import StoreError
from ..graph import DocumentGraph
from ..records import Document, make_id, normalise
from ..text.tables import has_no_id
from . import counts, links, schema, set_aside, snapshot, theory
from .rows import row_of
from .schema import ATOM, DOCUMENT, ENTITY, LINK, RELATES, Row, Rows
from .transaction import Transaction
from .writer import atom_edges

OWNED = (DOCUMENT, *schema.EXTRACTED, *schema.ARGUMENTS)
Dropped = dict[str, list[str]]  # for each document, by id, the results that its new version does not have


class Origin(NamedTuple):
    """The stored document that another takes its results from. It goes if it has `moved`."""

    row: Row  # without its text
    moved: bool = False


async def find_origins(tx: Transaction, documents: Sequence[Document]) -> dict[str, Origin]:
    """For each document, by id: itself with the same text, else a file with its text, else its old text."""
    taken = {document.id for document in documents}
    found = {row.id: Origin(row) for row in await tx.read(DOCUMENT, "id", taken, light=True)}
    unknown = [d for d in documents if d.path and (d.id not in found or found[d.id].row.digest != d.digest)]
    same_text = await tx.read(DOCUMENT, "digest", {document.digest for document in unknown}, light=True)
    exists = cache(os.path.exists)
    twins: dict[tuple[str, str], Row] = {}  # for each tenant and text, one that a copy can start from
    movable = defaultdict(list)  # by tenant and text, and by the file that they must stay in, if any
    for row in sorted(same_text, key=lambda row: row.source, reverse=True):
        is_named_by_file = row.path and f"{row.source}#".startswith(f"{row.path}#")
        if row.joined or not is_named_by_file:
            continue
        text = (row.tenant, row.digest)
        twins.setdefault(text, row)
        if row.id in taken:
            continue
        if not exists(row.path):
            movable[text, ""].append(row)
        elif has_no_id(row.source, row.path, ""):  # schema 1 knew it by the number of its line
            movable[text, row.path].append(row)
    for document in unknown:
        text = (document.tenant, document.digest)
        if rows := movable[text, document.path] or movable[text, ""]:
            found[document.id] = Origin(rows.pop(), moved=True)
        elif text in twins:
            found[document.id] = Origin(twins[text])
    return found


async def check_unshared(tx: Transaction, documents: Collection[Row]) -> None:
    """Refuse to change part of a joined copy, whose documents share their entities."""
    ids = {row.id for row in documents}
    tenants = {row.tenant for row in documents if row.joined}
    for other in await tx.read(DOCUMENT, "tenant", tenants, light=True):
        if other.joined and other.id not in ids:
            raise StoreError(
                f"this document shares its entities with {other.source!r} in a joined copy: "
                "write the whole copy again with joined=True, or remove all its documents in one call"
            )


async def write(
    tx: Transaction, parts: Sequence[DocumentGraph], given: Rows, origins: Mapping[str, Origin]
) -> Dropped:
    """Write the rows of these documents in place of their stored versions."""
    ids = {part.document.id for part in parts}
    origin_of = {id: origins[id].row.id if id in origins else id for id in ids}
    replaced = ids | {origin_of[id] for id in ids & origins.keys() if origins[id].moved}
    involved = ids.union(origin_of.values())
    await tx.lock(DOCUMENT, involved)
    found = await snapshot.read_owned(tx, OWNED, involved)
    stored = found[DOCUMENT]
    lacks = await counts.damage(tx, [row for row in stored.values() if row.phases])
    old_graph = snapshot.as_parts(found)
    owned = found.by_document()

    # A document whose origin has the same text inherits its theory. Any other starts without.
    new = Rows(given)
    successors: dict[str, str] = {}  # for each old entity or atom that lives on, its new id
    stamps = {}
    dropped: Dropped = {}
    stale = set()
    struck: set[tuple[str, str]] = set()
    for part in parts:
        document = part.document
        id = document.id
        if document.row_id and id in stored and stored[id].digest != document.digest:
            raise StoreError(
                f"the store has another text with the id {document.source!r}: build this DataFrame with "
                "store= to keep both, or replace it with a Document that has this source"
            )
        origin = stored.get(origin_of[id])
        if not origin or origin.digest != document.digest or new[DOCUMENT][id].joined:
            dropped[id] = list(_results(owned[id]))
            stale.add(document.tenant)
            continue
        old_part = old_graph.part(origin.id)
        is_copy = origin.id != id and not origins[id].moved  # so the origin stays, and keeps its edges
        heirs = _heirs(old_part, part)
        if is_copy or not _has_same_facts(old_part, part, heirs):
            stale.add(document.tenant)
        if old_part.overrides != part.overrides:
            struck.update(_statements(old_part) - _statements(part))
        old_plain = uncorrected(old_part)
        plain = uncorrected(part)
        plain_heirs = _heirs(old_plain, plain) if old_part.withheld or part.withheld else heirs
        results = set_aside.results(Rows(owned[origin.id]), origin)
        followed = (set_aside.followed(r, plain_heirs) or set_aside.followed(r, heirs) for r in results)
        carried = set_aside.place(list(filter(None, followed)), part, new)
        arguments = list(_carried(Rows(owned[origin.id]), part, heirs, is_copy))
        new.add(arguments)
        if not is_copy:
            successors |= heirs
            had = [*results, *(row for row in owned[origin.id] if row.table is ATOM)]
            dropped[id] = list(_results(had) - _results([*carried, *arguments]))
        if id in stored and origin.id != id:
            dropped[id] = [*_results(owned[id]), "the text that it had"]
        found_more = _findings(old_plain) != _findings(plain)
        if done := _phases_still_done(origin, lacks[origin.id], found_more, is_copy):
            stamps[id] = done

    # Strengths go before the rows are replaced, while links still lead from the lost atoms to the others.
    old = Rows(row for id in replaced for row in owned[id] if not _is_users(row, found))
    lost = [atom for atom in old.of(ATOM) if atom.id not in successors]
    if await theory.outdate_strengths(tx, (atom.id for atom in lost)) - replaced:
        for id in {atom.document_id for atom in lost} & dropped.keys():
            dropped[id].append("any strengths that other documents' atoms drew from it")
    await replace_documents(tx, old, new, successors)
    await counts.note_phases(tx, stamps)
    await links.mark_stale(tx, stale)
    if struck or {row.digest for row in old.of(DOCUMENT)} - {row.digest for row in new.of(DOCUMENT)}:
        await theory.forget_summaries(tx, stale, struck)
    return {id: results for id, results in dropped.items() if results}


def _statements(part: DocumentGraph) -> Counter[tuple[str, str]]:
    """How many facts have each sentence and predicate, which no renaming changes."""
    return Counter((fact.sentence, fact.predicate) for fact in part.triples)


async def replace_documents(tx: Transaction, old: Rows, new: Rows, successors: Mapping[str, str]) -> None:
    """Replace rows, and draw again the edges that joined a deleted node to other documents or communities.

    Such an edge follows the node's successor. A group whose head has none is headed by one of its members.
    """
    gone = old.node_ids() - new.node_ids()
    redrawn = Rows()
    heads: dict[str, str] = {}
    for table in (LINK, schema.RESTATES, schema.COMPARED, schema.MEMBER):
        edges = await tx.read(table, "id", gone) + await tx.read(table, "id", gone, end="b")
        for edge in sorted(edges, key=table.key_of):
            source = successors.get(edge.source, edge.source)
            target = successors.get(edge.target, edge.target)
            if source in gone or (target in gone and table is schema.COMPARED):
                continue
            if target in gone:
                target = heads.setdefault(target, source)
                edge = edge._replace(reason=links.GONE if table is LINK else "restated")
            if source != target:
                redrawn.add([edge._replace(source=source, target=target)])
    await links.unsettle(tx, old)
    await tx.replace(old, new)
    await tx.write(redrawn, strict=False)


def _phases_still_done(origin: Row, lacks: list[str], found_more: bool, is_copy: bool) -> dict[str, str]:
    """The stamps of the phases that need not run again on a new version with the same text."""
    undone = [phase for phase, word in counts.RESULTS.items() if word in lacks]
    if found_more:  # so there is more to infer and describe
        undone += ["relations", "descriptions", "comparisons"]
    if is_copy:
        undone += ["comparisons", "communities", "strengths"]
    return {phase: stamp for phase, stamp in counts.stamps_of(origin).items() if phase not in undone}


def _is_users(row: Row, found: Rows) -> bool:
    """Whether this is a fact between two documents that no chunk states."""
    if row.table is not RELATES or row.chunk_id:
        return False
    target = found[ENTITY].get(row.target)
    return not target or target.document_id != found[ENTITY][row.source].document_id


def _results(rows: Iterable[Row]) -> Counter[str]:
    """How many paid results of each kind these rows hold."""
    own = Rows(rows)
    found = Counter("inferred facts" for row in own.of(RELATES) if row.inferred)
    found.update("descriptions" for row in own.of(ENTITY) if row.description)
    found.update("atoms" for _ in own[ATOM])
    return found


def _heirs(old: DocumentGraph, new: DocumentGraph) -> dict[str, str]:
    """For each joined entity of the old version that is still there, the joined entity that it is now."""
    heads: dict[object, set[str]] = defaultdict(set)
    for entity in new.entities:
        name = normalise(entity.name)
        aliases = (("alias", normalise(alias)) for alias in entity.aliases)
        for key in (entity.id, (name, entity.type), name, *aliases):
            heads[key].add(new.heads.get(entity.id, entity.id))
    found = {}
    for entity in old.joined_entities:
        name = normalise(entity.name)
        for key in (entity.id, (name, entity.type), name, ("alias", name)):  # the surest first
            if len(heads[key]) == 1:
                found[entity.id] = min(heads[key])
                break
    return found


def _findings(part: DocumentGraph) -> set[tuple[int, int | str]]:
    """Where names and facts were found, however the names are joined."""
    return {*((m.start, m.end) for m in part.mentions), *((t.start, t.predicate) for t in part.triples)}


def _has_same_facts(old: DocumentGraph, new: DocumentGraph, heirs: Mapping[str, str]) -> bool:
    names = sorted((heirs.get(entity.id, ""), entity.name) for entity in old.joined_entities)
    facts = {(heirs.get(t.source), t.predicate, heirs.get(t.target)) for t in old.joined_triples}
    same_names = names == sorted((entity.id, entity.name) for entity in new.joined_entities)
    return same_names and facts == {triple.key for triple in new.joined_triples}


def _carried(old: Rows, part: DocumentGraph, heirs: dict[str, str], is_copy: bool) -> Iterator[Row]:
    """A document's arguments, as rows for a version with the same text. Its atoms' ids go into `heirs`."""
    document = part.document
    for row in snapshot.whole(old, ATOM):
        atom = snapshot.as_atom(row)
        if atom.document_id != document.id:
            id = make_id(document.id, "atom", atom.start, atom.end, atom.text)
            atom = replace(atom, id=id, document_id=document.id, strength=None if is_copy else atom.strength)
        heirs[row.id] = atom.id
        atom = replace(atom, chunk_id=part.chunk_at(atom.start), entities=part.named_in(atom.start, atom.end))
        yield row_of(atom)
        yield from map(row_of, atom_edges(atom, document, {}))
    for row in old.of(schema.SUPPORTS, schema.ATTACKS):
        if row.source in heirs and row.target in heirs:
            yield row._replace(source=heirs[row.source], target=heirs[row.target])
