"""What a user should be told that a graph lacks."""

from collections import Counter

from ..errors import log
from ..graph import Graph
from .grounding import REPEAT

NOTABLE = 0.1  # the share of dropped records from which they are reported


def warn_of_gaps(graph: Graph) -> None:
    """Give a warning for each kind of loss."""
    looped = {(call.document, call.chunk) for call in graph.call_log if call.outcome == "looped"}
    if looped:
        log.warning(f"the model looped on {len(looped)} chunk(s), which may lack records: see graph.calls")
    empty = [part.document.source for part in graph.parts if not (part.entities or part.failed)]
    if empty:
        log.warning(f"{graph.read_by} found no entity in {len(empty)} document(s), such as {empty[0]}")
    _warn_of_dropped(graph)
    guessed = [fact for part in graph.parts for fact in part.joined_triples if fact.guessed]
    if guessed:
        log.warning(
            f"no sentence plainly states {len(guessed)} fact(s), such as {guessed[0].predicate!r:.60}: "
            'each cites the likeliest, and is marked "guessed" in graph.evidence'
        )


def _warn_of_dropped(graph: Graph) -> None:
    calls = sorted(graph.call_log, key=lambda call: (call.document, call.chunk or 0))
    lost = {(call.document, record): why for call in calls for record, why in call.dropped if why != REPEAT}
    total = len(lost) + sum(len(part.entities) + len(part.triples) for part in graph.parts)
    if lost and len(lost) >= NOTABLE * total:
        commonest, _ = Counter(lost.values()).most_common(1)[0]
        example = next(record for (_, record), why in lost.items() if why == commonest)
        log.warning(
            f"{len(lost)} of {total} records were dropped, such as {example:.120} ({commonest}): "
            'see graph.calls["dropped"]'
        )
