"""Bringing the data in a store of an older schema up to date. Each store adds its own tables and indexes."""

import json
import re
from collections import defaultdict

from ..overrides import NO_OVERRIDES, Overrides
from ..records import Override
from . import corrections, counts
from .schema import COMMUNITY, DOCUMENT, EXTRACTED, VERSION
from .transaction import Transaction

# The source of a record of a JSON Lines file, which begins with the file's path.
RECORD = re.compile(r"((?:/|[A-Za-z]:\\|\\\\).*?\.(?:jsonl|ndjson))#.+", re.IGNORECASE | re.DOTALL)


async def upgrade(tx: Transaction) -> None:
    """Bring a store's data up to the present schema. A new store only gets its version."""
    # The SET is a lock, so two processes do not both do it.
    marker = "MERGE (s:Redstring {id: 'schema'}) SET s.version ="
    [[version]] = await tx.run(f"{marker} coalesce(s.version, {VERSION}) RETURN s.version")
    if version == 1:
        await _count_schema_1(tx)
    if version < VERSION:  # besides this, schema 3 only adds properties, which may be missing
        for tenant, overrides in (await earlier_overrides(tx)).items():
            await corrections.save(tx, tenant, overrides, overrides)
        await tx.run(f"{marker} {VERSION}")


async def earlier_overrides(tx: Transaction) -> dict[str, Overrides]:
    """Each tenant's, from when only documents kept them. Where two disagree, names stay apart."""
    found: dict[str, list[Override]] = defaultdict(list)
    cypher = "MATCH (d:Document) WHERE d.overrides STARTS WITH '[['"
    for tenant, listed in await tx.run(f"{cypher} RETURN d.tenant, d.overrides ORDER BY d.id"):
        found[tenant] += map(tuple, json.loads(listed))
    return {tenant: NO_OVERRIDES.added(listed) for tenant, listed in found.items()}


async def _count_schema_1(tx: Transaction) -> None:
    """Give each document its `counts` and `phases`, and a record of a JSON Lines file its `path`.

    Schema 1 does not say which phases ran. A document that has results of some is taken to have been through
    all those of which its tenant has results, with the model that read it, and that model is their stamp.
    """
    ids = [id for (id,) in await tx.run("MATCH (d:Document) RETURN d.id")]
    documents = await tx.read(DOCUMENT, "id", ids, light=True)
    records = {d.id: RECORD.fullmatch(d.source) for d in documents if not d.path}
    await tx.update(DOCUMENT, "path", ((id, record[1]) for id, record in records.items() if record))
    present = {table.name: await counts.count(tx, table.name, ids) for table in EXTRACTED}
    totals = ((id, json.dumps({name: found[id] for name, found in present.items()})) for id in ids)
    await tx.update(DOCUMENT, "counts", totals)

    results = {phase: await counts.count(tx, phase, ids) for phase in counts.RESULTS}
    ran = {(d.tenant, phase) for d in documents for phase in counts.RESULTS if results[phase][d.id]}
    communities = await tx.read(COMMUNITY, "tenant", {d.tenant for d in documents})
    fused = {community.tenant for community in communities if not community.stale}
    stamps = {}
    for d in documents:
        phases = ["communities"] if d.tenant in fused else []
        if any(found[d.id] for found in results.values()):
            phases += [phase for phase in counts.RESULTS if (d.tenant, phase) in ran]
        stamps[d.id] = dict.fromkeys(phases, d.model)
    await counts.note_phases(tx, stamps)
