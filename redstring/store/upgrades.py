"""What must be done to the data of an old store, once it has the tables, columns and indexes of schema.py."""

import json
import re
from collections.abc import Awaitable, Callable

from more_itertools import batched

from . import snapshot
from .transaction import Transaction

RECORD = re.compile(r"((?:/|[A-Za-z]:\\|\\\\).*?\.(?:jsonl|ndjson))#.+", re.IGNORECASE | re.DOTALL)


async def note_what_is_stored(tx: Transaction) -> None:
    """Give each document its `counts` and `phases`, and a record of a JSON Lines file its `path`.

    A phase that has results was run by the model that read the document, so that model is its stamp.
    """
    ids = [id for (id,) in await tx.run("MATCH (d:Document) RETURN d.id")]
    fused = await tx.run("MATCH (c:Community) WHERE NOT c.stale RETURN DISTINCT c.tenant")
    for batch in batched(ids, tx.batch_size):
        found = await snapshot.read(tx, batch)
        graph = snapshot.as_graph(found)
        counts = snapshot.count_rows(found.tables)
        results = snapshot.count_results(graph.theory, {row[0]: row[1] for row in found.tables["Entity"]})
        rows = []
        for part in graph.parts:
            id = part.document.id
            ledger = {p: [part.model, results[p, id]] for p in snapshot.RESULTS if results[p, id]}
            if [part.document.tenant] in fused:
                ledger["communities"] = [part.model, 0]
            record = RECORD.fullmatch(part.document.source)
            path = part.document.path or (record[1] if record else "")
            rows.append((id, json.dumps(counts[id]), json.dumps(ledger), path))
        cypher = "MATCH (d:Document {id: row.id}) SET d.counts = row.counts, d.phases = row.phases, "
        await tx.each(f"{cypher} d.path = row.path", ("id", "counts", "phases", "path"), rows)


# STEPS[n] brings the data from version n - 1 to n, in the transaction that sets the version to n.
# A version that only adds properties which may stay empty needs no step.
STEPS: dict[int, Callable[[Transaction], Awaitable[None]]] = {2: note_what_is_stored}
