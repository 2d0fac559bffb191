"""Writing what the theory phases add to stored documents. A phase writes only what it made."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from ..errors import StoreError
from ..graph import Graph
from . import counts, links, snapshot
from .schema import (
    ARGUMENTS,
    ATOM,
    COMMUNITY,
    COMPARED,
    DOCUMENT,
    ENTITY,
    MEMBER,
    PARENT,
    RELATES,
    RESTATES,
    Row,
    Rows,
)
from .transaction import Transaction

WEIGHED = ["conflict", "supports"]  # the verdicts that strengths rest on; "same" counts as a restatement


async def write(tx: Transaction, graph: Graph, given: Rows) -> bool:
    """Put the rows of the graph's phases in place of those stored for the documents that they ran on.

    Returns False if its communities were left out, because the store has newer ones.
    """
    theory = graph.theory
    documents = {part.document.id: part.document for part in graph.parts}
    tenants = {document.tenant for document in documents.values()}
    await tx.lock(DOCUMENT, documents)
    await links.lock_links(tx)

    # Other builds may have changed these documents while the phases ran.
    stored = await tx.read(DOCUMENT, "id", documents, light=True)
    outdated = documents.keys() - {row.id for row in stored if row.digest == documents[row.id].digest}
    ran: dict[str, set[str]] = defaultdict(set)
    for phase in theory.phases:
        ran[phase] = documents.keys() & theory.done.get(phase, documents)
        # Phases 5 and 6 take long and span documents, so they put up with a change to some.
        if ran[phase] & outdated and (phase in counts.RESULTS or outdated == documents.keys()):
            source = documents[min(ran[phase] & outdated)].source
            raise StoreError(f"the store lacks this version of {source!r}: call write_graph first")
    for row in stored:
        for phase, stamp in counts.stamps_of(row).items():
            is_newer = row.id not in ran[phase] and stamp != theory.done.get(phase, {}).get(row.id)
            if is_newer and phase in ("relations", "arguments"):  # another build ran it since this was read
                outdated.add(row.id)

    # Each phase's results are written, and then the documents are stamped with the phases that hold.
    stamps: dict[str, dict[str, str | None]] = defaultdict(dict)
    if await _write_per_document(tx, given, ran):
        await links.mark_stale(tx, tenants)
        for id in documents:
            stamps[id]["communities"] = None
        for id in ran["arguments"]:
            stamps[id]["comparisons"] = None
    current = {atom.id for atom in theory.atoms if atom.document_id not in outdated}
    is_newest = True
    if not {"comparisons", "communities"}.isdisjoint(theory.phases):
        is_behind = bool(outdated) or await links.documents_of(tx, *tenants) != documents.keys()
        if "comparisons" in theory.phases:
            await _write_comparisons(tx, given, current, is_behind)
        if is_behind:  # so there are pairs of documents that it did not see
            ran.pop("comparisons", None)
        if "communities" in theory.phases:
            is_newest = await _write_fusion(tx, given, tenants, current, is_behind)
    if not is_newest:
        del ran["communities"]
    if "strengths" in theory.phases:
        await _write_strengths(tx, graph, current)

    for phase, ids in ran.items():
        if phase not in counts.RESULTS:
            ids -= outdated
        for id in ids:
            stamps[id][phase] = theory.done.get(phase, {}).get(id, "")
            if phase == "strengths" and not theory.converged:
                stamps[id][phase] = f"{snapshot.UNSETTLED} {stamps[id][phase]}"
    await counts.note_phases(tx, stamps)
    return is_newest


async def _write_per_document(tx: Transaction, given: Rows, ran: dict[str, set[str]]) -> bool:
    """Phases 3 and 4. Returns whether anything changed that communities and restatements rest on."""
    await tx.each_id("MATCH (n:Entity {document_id: row.id}) SET n.description = NULL", ran["descriptions"])
    await tx.update(ENTITY, "description", ((row.id, row.description) for row in given.of(ENTITY)))

    old = await snapshot.read_owned(tx, ARGUMENTS, ran["arguments"])
    old.add(row for row in await tx.read(RELATES, "document_id", ran["relations"]) if row.inferred)
    new = Rows(
        row for row in given if row.table not in (ENTITY, COMMUNITY, MEMBER, PARENT, RESTATES, COMPARED)
    )
    for rows in (old, new):  # strengths are phase 6's, so an atom that is found again keeps the stored one
        rows.add([atom._replace(strength=None) for atom in rows.of(ATOM)])
    differing = [row for row in [*old, *new] if old.like(row) != new.like(row)]
    await outdate_strengths(tx, old[ATOM].keys() & {id for row in differing for id in row[:2]})
    await tx.replace(old, new)
    return any(row.table is not RELATES for row in differing) or old[RELATES].keys() != new[RELATES].keys()


async def _write_comparisons(tx: Transaction, given: Rows, atoms: set[str], is_behind: bool) -> None:
    """Phase 5's verdicts on these atoms. A model's stored verdict gives way only to another model's."""
    stored = {frozenset(row[:2]): row for row in await tx.read(COMPARED, "id", atoms) if row.target in atoms}
    verdicts = {pair: row for pair, row in stored.items() if row.judge or is_behind}
    for row in given.of(COMPARED):
        pair = frozenset(row[:2])
        if pair <= atoms and (row.judge or pair not in verdicts):
            verdicts[pair] = row
    changed = {row[:3] for row in stored.values()} ^ {row[:3] for row in verdicts.values()}
    await outdate_strengths(tx, {id for *pair, verdict in changed if verdict in WEIGHED for id in pair})
    await tx.replace(Rows(stored.values()), Rows(verdicts.values()))


async def _write_fusion(
    tx: Transaction, given: Rows, tenants: Collection[str], atoms: Collection[str], is_behind: bool
) -> bool:
    """Phase 5, unless it missed some of what is stored and the stored communities did not."""
    members = {row.source for row in given.of(MEMBER)}
    is_behind = is_behind or await tx.ids("Entity", "id", members) != members
    old = Rows()
    for table in (COMMUNITY, MEMBER, PARENT):
        old.add(await tx.read(table, "tenant", tenants, end="b"))
    if is_behind and old[COMMUNITY] and not any(row.stale for row in old.of(COMMUNITY)):
        return False
    old.add(await tx.read(RESTATES, "id", atoms))
    new = Rows(given.of(COMMUNITY, MEMBER, PARENT))
    new.add(row for row in given.of(RESTATES) if row.source in atoms)
    await outdate_strengths(tx, set().union(*old[RESTATES].keys() ^ new[RESTATES].keys()))
    await tx.replace(old, new, strict=not is_behind)
    if is_behind:
        await relabel(tx, tenants)
    return True


async def _write_strengths(tx: Transaction, graph: Graph, current: set[str]) -> None:
    """Phase 6, less the atoms whose strength rests on some that the graph lacks or has an old version of."""
    atoms = graph.theory.atoms
    doubtful = {atom.id for atom in atoms} - current
    stored = await tx.read(RESTATES, "id", current) + await tx.read(RESTATES, "id", current, end="b")
    for end in "ab":
        stored += (row for row in await tx.read(COMPARED, "id", current, end=end) if row.verdict in WEIGHED)
    verdicts = ((v.source, v.target) for v in graph.theory.verdicts if v.reason in WEIGHED)
    for pair in [*graph.theory.restated.items(), *verdicts, *(row[:2] for row in stored)]:
        if not current.issuperset(pair):
            doubtful.update(pair)
    doubtful = await _connected(tx, doubtful)
    await tx.update(ATOM, "strength", ((atom.id, atom.strength) for atom in atoms if atom.id not in doubtful))


async def _connected(tx: Transaction, atoms: Iterable[str]) -> set[str]:
    """These atoms, and all that links and restatements lead to from them."""
    cypher = (
        "MATCH (a:TheoryAtom {id: row.id})-[r:SUPPORTS|ATTACKS|SAME_AS|COMPARED]-(b:TheoryAtom) "
        f"WHERE r.verdict IS NULL OR r.verdict IN {WEIGHED} RETURN DISTINCT b.id"
    )
    found: set[str] = set()
    new = set(atoms)
    while new:
        found |= new
        new = {id for (id,) in await tx.each_id(cypher, new)} - found
    return found


async def outdate_strengths(tx: Transaction, atoms: Iterable[str]) -> set[str]:
    """Take away the strengths that rest on these atoms. Returns the documents that had any."""
    cypher = (
        "MATCH (n:TheoryAtom {id: row.id}) WHERE n.strength IS NOT NULL "
        "SET n.strength = NULL RETURN DISTINCT n.document_id"
    )
    return {id for (id,) in await tx.each_id(cypher, sorted(await _connected(tx, atoms)))}


async def relabel(tx: Transaction, tenants: Collection[str]) -> None:
    """Mark each community stale, and label it by the members that it still has. One with none is deleted."""
    names = defaultdict(list)
    for id, name in await tx.select(tx.match(MEMBER, "tenant", "b"), ["b.id", "a.name"], tenants):
        names[id].append(name or "")
    old = await tx.read(COMMUNITY, "tenant", tenants)
    new = (row._replace(label=_label(row, names[row.id]), stale=True) for row in old if row.id in names)
    await tx.replace(Rows(old), Rows(new))
    await forget_summaries(tx, tenants)


async def forget_summaries(
    tx: Transaction, tenants: Collection[str], struck: Collection[tuple[str, str]] = ()
) -> None:
    """Delete each summary whose writer was shown anything of a text that is no longer stored.

    So goes one that cites a fact which a correction has `struck` out. Each is a sentence and a predicate.
    """
    summarised = [row for row in await tx.read(COMMUNITY, "tenant", tenants) if row.basis]
    if summarised:
        texts = {(row.tenant, row.digest) for row in await tx.read(DOCUMENT, "tenant", tenants, light=True)}
        emptied = Rows()
        for row in summarised:
            summary = snapshot.as_summary(row)
            if not summary:
                continue
            has_lost_text = any((row.tenant, digest) not in texts for digest in summary.digests)
            cites_struck = any(
                cited.sentence == sentence and f" {predicate} " in cited.fact
                for cited in summary.citations
                for sentence, predicate in struck
            )
            if has_lost_text or cites_struck:
                emptied.add([row._replace(summary=None, basis=None)])
        await tx.write(emptied)


def _label(community: Row, names: list[str]) -> str:
    """Three of these names: first those that its label has, in that order."""
    places = {name: f", {community.label}, ".find(f", {name}, ") for name in names}
    return ", ".join(sorted(names, key=lambda name: (places[name] < 0, places[name], name))[:3])
