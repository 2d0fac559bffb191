"""The pairs that were left apart in doubt, with the passages that a reader needs to settle them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from more_itertools import map_reduce

from ..graph import DocumentGraph, Graph, table
from ..overrides import NO_OVERRIDES, Overrides
from ..records import JUDGED, Entity, normalise
from ..rules import lookalikes
from .document import resolve

if TYPE_CHECKING:
    import pandas as pd

CONTEXT = 160  # characters on each side of a name
ACROSS = "the same name in two documents"
COLUMNS = "name type other_name other_type reason document passage other_document other_passage"


class Doubt(NamedTuple):
    """Two entities that may be one. `groups` has the number of each one's group within its document."""

    entity: Entity
    other: Entity
    reason: str
    passage: str
    other_passage: str
    groups: tuple[int, int] = (0, 0)


def doubtful_pairs(graph: Graph) -> pd.DataFrame:
    """A row for each pair of entities that may be one but were left apart, with a passage for each name.

    Each document's likeliest pairs come first, and the names that several documents share come last.

    Args:
        graph: What a build or a store gave.

    >>> text = rs.Document("Anna Holt met Peter Holt in Porto. Later Holt left.")
    >>> graph = await rs.build_graph(text, model=rs.RuleModel(), progress=False)
    >>> list(rs.doubtful_pairs(graph)["other_name"])
    ['Anna Holt', 'Peter Holt']
    """
    found = [doubt for part in graph.parts for doubt in doubts(part, NO_OVERRIDES.added(part.overrides))]
    rows: dict[frozenset[str], tuple[str, ...]] = {}
    for a, b, reason, passage, other_passage, _ in [*found, *_across_documents(graph)]:
        ids = [graph.heads.get(entity.id, entity.id) for entity in (a, b)]
        source, other_source = (graph.part(entity.document_id).document.source for entity in (a, b))
        row = a.name, a.type, b.name, b.type, reason, source, passage, other_source, other_passage, *ids
        if ids[0] != ids[1]:
            rows.setdefault(frozenset(ids), row)
    return table(rows.values(), f"{COLUMNS} entity_id other_id")


def unclear_pairs(part: DocumentGraph, overrides: Overrides = NO_OVERRIDES) -> list[tuple[Entity, Entity]]:
    """`(short name, fuller name)` pairs that may be one entity but were left apart, the likeliest first."""
    return [(doubt.entity, doubt.other) for doubt in doubts(part, overrides)]


def doubts(part: DocumentGraph, overrides: Overrides) -> Iterator[Doubt]:
    """One pair of names for each two groups that may be one and that nothing keeps apart."""
    judged = [(merge.entity_id, merge.into) for merge in part.merges if merge.reason == JUDGED]
    entities, resolution = resolve(part, overrides, judged)
    names = resolution.names
    groups = resolution.groups
    mentioned = map_reduce(part.mentions, lambda mention: mention.entity_id, lambda mention: mention.start)
    offered = set()
    for *pair, reason in lookalikes(names, resolution.uses):
        a, b = sorted(pair, key=lambda index: names[index].fullness)
        both = frozenset((groups.of[a], groups.of[b]))
        if len(both) == 2 and both not in offered and groups.allows(a, b):
            offered.add(both)
            # A mention may lie within a longer name, so the uses that stand alone are better.
            starts = [resolution.uses.starts(names[i]) or mentioned.get(entities[i].id, [0]) for i in (a, b)]
            passages = _nearest_passages(part.document.text, *starts)
            yield Doubt(entities[a], entities[b], reason, *passages, (groups.of[a], groups.of[b]))


def _nearest_passages(text: str, starts: Sequence[int], other_starts: Sequence[int]) -> tuple[str, str]:
    """The passages in which two names come closest. Where those meet, both names get the whole."""
    choices = []
    for start in starts:
        after = bisect_left(other_starts, start)
        choices += [
            (abs(start - other), start, other) for other in other_starts[max(0, after - 1) : after + 1]
        ]
    distance, start, other = min(choices)
    if distance < 2 * CONTEXT:
        whole = _passage(text, min(start, other), max(start, other))
        return whole, whole
    return _passage(text, start, start), _passage(text, other, other)


def _passage(text: str, first: int, last: int) -> str:
    """The whole words around the names that start at two offsets."""
    start = max(0, first - CONTEXT)
    end = last + CONTEXT
    words = text[start:end].split()
    if start > 0 and len(words) > 2:
        words[0] = "…"
    if end < len(text) and len(words) > 2:
        words[-1] = "…"
    return " ".join(words)


def _across_documents(graph: Graph) -> Iterator[Doubt]:
    """One pair for each name that is too weak to link its documents, since an override covers all of them."""
    bearers: dict[tuple[str, str], list[tuple[Entity, int]]] = {}
    for part in graph.parts:
        pairs = [words for kind, *words in part.overrides if kind in ("same", "different")]
        settled = {normalise(a) for a, b in pairs if normalise(a) == normalise(b)}
        first = {mention.entity_id: mention.start for mention in reversed(part.mentions)}
        for entity in part.joined_entities:
            name = normalise(entity.name)
            if name not in settled:
                bearers.setdefault((name, part.document.tenant), []).append((entity, first.get(entity.id, 0)))
    for (a, start), *others in sorted(bearers.values(), key=len, reverse=True):
        head = graph.heads.get(a.id, a.id)
        for b, other in others:
            if b.document_id != a.document_id and graph.heads.get(b.id, b.id) != head:
                text, other_text = (graph.part(entity.document_id).document.text for entity in (a, b))
                yield Doubt(a, b, ACROSS, _passage(text, start, start), _passage(other_text, other, other))
                break
