"""Noticing damage, by counting in the database.

A Document's `counts` say how many nodes and edges were written for it. Its `phases` hold, for each phase
that has run on it, a stamp of how it ran and the number of its results.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from . import schema
from .schema import ATOM, CHUNK, DOCUMENT, ENTITY, RELATES, Row, Rows, Table
from .transaction import Transaction, is_whole

# What is counted under each name: tables, each with a condition on its node or edge `n`.
COUNTED = {
    **{table.name: {table: "true"} for table in schema.EXTRACTED},
    "RELATES": {RELATES: "n.chunk_id <> '' AND NOT n.inferred"},  # not a user's, or phase 3's
    "atom edges": {schema.CONTAINS_ATOM: "true", schema.ATOM_MENTIONS: "true"},
    "relations": {RELATES: "n.inferred"},
    "descriptions": {ENTITY: "n.description <> ''"},
    "arguments": {ATOM: "true", schema.SUPPORTS: "true", schema.ATTACKS: "true"},
    "links": {schema.LINK: "n.reason IS NOT NULL"},  # a user's own edge has no reason
    "no vector": {CHUNK: "n.embedding IS NULL", ENTITY: "n.embedding IS NULL"},
}
# What the user is told is missing. All else is "edges".
RESULTS = {"relations": "inferred facts", "descriptions": "descriptions", "arguments": "arguments"}
WORDS = {"Chunk": "chunks", "Entity": "entities", "MENTIONS": "mentions", "RELATES": "facts", **RESULTS}


def owning_end(table: Table) -> str:
    """The end of an edge whose `document_id` says whose the edge is."""
    return "b" if table is schema.CONTAINS else "a"


async def count(tx: Transaction, name: str, ids: Collection[str]) -> Counter[str]:
    """How many of this kind each of these documents has now."""
    found: Counter[str] = Counter()
    for table, condition in COUNTED.get(name, {}).items():
        owner = owning_end(table) if table.ends else "n"
        match = f"{tx.match(table, 'document_id', owner)} WHERE {is_whole(table)} AND {condition}"
        found.update(dict(await tx.each_id(f"{match} RETURN {owner}.document_id, count(*)", ids)))
    return found


def note_counts(rows: Rows) -> None:
    """Put into each Document row how much is about to be written for it."""
    owned = rows.by_document()
    for id, document in rows[DOCUMENT].items():
        stated = (row for row in owned[id] if row.table is not RELATES or (row.chunk_id and not row.inferred))
        counts = Counter(row.table.name for row in stated if row.table in schema.EXTRACTED)
        rows[DOCUMENT][id] = document._replace(counts=json.dumps(counts))


def stamps_of(document: Row) -> dict[str, str]:
    return {phase: stamp for phase, (stamp, _) in json.loads(document.phases or "{}").items()}


async def note_phases(tx: Transaction, stamps: Mapping[str, Mapping[str, str | None]]) -> None:
    """Record, for each document by id, the phases that were just written. A stamp of None withdraws one."""
    present = {}
    for name in (*RESULTS, "atom edges"):
        present[name] = await count(tx, name, stamps)
    ledgers = {}
    counts = {}
    for document in await tx.read(DOCUMENT, "id", stamps, light=True):
        id = document.id
        ledger = json.loads(document.phases or "{}")
        for phase, stamp in stamps[id].items():
            ledger[phase] = [stamp, present.get(phase, Counter())[id]]
        ledgers[id] = json.dumps({phase: entry for phase, entry in ledger.items() if entry[0] is not None})
        if "arguments" in stamps[id]:
            counts[id] = json.dumps(
                json.loads(document.counts or "{}") | {"atom edges": present["atom edges"][id]}
            )
    await tx.update(DOCUMENT, "phases", ledgers.items())
    await tx.update(DOCUMENT, "counts", counts.items())


async def damage(tx: Transaction, documents: Collection[Row]) -> dict[str, list[str]]:
    """For each of these Document rows, by id, what the store has less of than was written."""
    written: dict[str, dict[str, int]] = defaultdict(dict)  # by kind, then by document
    for document in documents:
        results = {phase: number for phase, (_, number) in json.loads(document.phases or "{}").items()}
        if document.joined:  # its results may be on entities that another document owns
            results = {}
        for name, number in (json.loads(document.counts or "{}") | results).items():
            if number:
                written[name][document.id] = number
    lacks: dict[str, list[str]] = defaultdict(list)
    for name in COUNTED:
        word = WORDS.get(name, "edges")
        for id in Counter(written[name]) - await count(tx, name, written[name]):
            if word not in lacks[id]:
                lacks[id].append(word)
    return lacks
