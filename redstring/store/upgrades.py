"""What must be done to the data of an old store, once it has the tables, columns and indexes of schema.py."""

import json
import re
from collections import Counter
from collections.abc import Awaitable, Callable

from more_itertools import batched

from . import snapshot, theory
from .transaction import Transaction

RECORD = re.compile(r"((?:/|[A-Za-z]:\\|\\\\).*?\.(?:jsonl|ndjson))#.+", re.IGNORECASE | re.DOTALL)


async def note_what_is_stored(tx: Transaction) -> None:
    """Give each document its `counts` and `phases`, and a record of a JSON Lines file its `path`.

    Schema 1 does not say which phases ran. A document that has results of some is taken to have been through
    all those of which its tenant has results, with the model that read it, and that model is their stamp.
    """
    ids = [id for (id,) in await tx.run("MATCH (d:Document) RETURN d.id")]
    fused = await tx.run("MATCH (c:Community) WHERE NOT c.stale RETURN DISTINCT c.tenant")
    results: Counter[tuple[str, str]] = Counter()
    read_by = []
    for batch in batched(ids, tx.batch_size):
        found = await snapshot.read(tx, batch)
        graph = snapshot.as_graph(found)
        counts = snapshot.count_rows(found.tables)
        results += snapshot.count_results(graph.theory, {row[0]: row[1] for row in found.tables["Entity"]})
        rows = []
        for part in graph.parts:
            document = part.document
            record = RECORD.fullmatch(document.source)
            path = document.path or (record[1] if record else "")
            rows.append((document.id, json.dumps(counts[document.id]), path))
            read_by.append((document.id, document.tenant, part.model))
        cypher = "MATCH (d:Document {id: row.id}) SET d.counts = row.counts, d.path = row.path"
        await tx.each(cypher, ("id", "counts", "path"), rows)

    ran = {(tenant, phase) for id, tenant, _ in read_by for phase in snapshot.RESULTS if results[phase, id]}
    ledgers = {}
    for id, tenant, model in read_by:
        phases = ["communities"] if [tenant] in fused else []
        if any(results[phase, id] for phase in snapshot.RESULTS):
            phases += [phase for phase in snapshot.RESULTS if (tenant, phase) in ran]
        ledgers[id] = json.dumps({phase: [model, results[phase, id]] for phase in phases})
    await theory.put_ledgers(tx, ledgers)


# STEPS[n] brings the data from version n - 1 to n, in the transaction that sets the version to n.
# A version that only adds properties which may stay empty needs no step.
STEPS: dict[int, Callable[[Transaction], Awaitable[None]]] = {2: note_what_is_stored}
