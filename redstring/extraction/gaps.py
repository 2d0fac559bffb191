"""What a user should be told that a graph lacks."""

from collections import Counter
from collections.abc import Sequence

from ..errors import log
from ..graph import Graph
from ..records import BODY, Chunk
from ..rules import is_english
from .grounding import REPEAT
from .rule_model import RuleModel

NOTABLE = 0.1  # the share of dropped records from which they are reported
ENOUGH_PROSE = 60  # characters from which to tell a language


def warn_of_gaps(graph: Graph) -> None:
    """Give a warning for each kind of loss."""
    looped = {(call.document, call.chunk) for call in graph.call_log if call.outcome == "looped"}
    if looped:
        log.warning(f"the model looped on {len(looped)} chunk(s), which may lack records: see graph.calls")
    empty = [part.document.source for part in graph.parts if not (part.entities or part.failed)]
    if empty:
        log.warning(f"{graph.read_by} found no entity in {len(empty)} document(s), such as {empty[0]}")
    _warn_of_language(graph)
    _warn_of_left_out(graph)
    _warn_of_dropped(graph)
    guessed = [fact for part in graph.parts for fact in part.joined_triples if fact.guessed]
    if guessed:
        log.warning(
            f"no sentence plainly states {len(guessed)} fact(s), such as {guessed[0].predicate!r:.60}: "
            'each cites the likeliest, and is marked "guessed" in graph.evidence'
        )


def _warn_of_language(graph: Graph) -> None:
    ruled = [part for part in graph.parts if part.model == RuleModel().describe().name and part.chunks]
    foreign = [part.document.source for part in ruled if _is_foreign(part.chunks)]
    if foreign:
        log.warning(
            f"the rules know only English, and {len(foreign)} document(s) seem not to be in it, "
            f"such as {foreign[0]}: use a language model"
        )


def _is_foreign(chunks: Sequence[Chunk]) -> bool:
    """Judged by a few chunks from all through a document, without their names and numbers."""
    text = " ".join(chunk.text for chunk in chunks[:: 1 + len(chunks) // 8])
    prose = " ".join(word for word in text.split() if word[0].isalpha() and not word[0].isupper())
    return len(prose) >= ENOUGH_PROSE and not is_english(prose)


def _warn_of_left_out(graph: Graph) -> None:
    characters = Counter[str]()
    for part in graph.parts:
        for section in part.left_out:
            characters["other sections" if section.kind == BODY else section.kind] += (
                section.end - section.start
            )
    said = [f"{kind} ({count:,} characters)" for kind, count in characters.most_common()]
    if said:
        log.warning(f"Left out {', '.join(said)}. To read them, set sections to 'all'")
    if removed := sorted({what for part in graph.parts for what in part.document.furniture}):
        log.warning(f"Left out page furniture: {', '.join(removed)}")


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
