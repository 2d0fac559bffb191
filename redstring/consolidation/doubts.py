"""The pairs that were left apart in doubt, with the passages that a reader needs to settle them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..graph import DocumentGraph, Graph, table
from ..overrides import NO_OVERRIDES
from ..records import Entity
from .document import unclear_pairs

if TYPE_CHECKING:
    import pandas as pd

CONTEXT = 120  # characters on each side of a name
COLUMNS = "name type other_name other_type reason document passage other_document other_passage"


def doubtful_pairs(graph: Graph) -> pd.DataFrame:
    """A row for each pair of entities that may be one but were left apart, with a passage for each name.

    Args:
        graph: What a build or a store gave.

    >>> text = rs.Document("Anna Holt met Peter Holt in Porto. Later Holt left.")
    >>> graph = await rs.build_graph(text, model=rs.RuleModel(), progress=False)
    >>> list(rs.doubtful_pairs(graph)["other_name"])
    ['Anna Holt', 'Peter Holt']
    """
    rows = []
    for part in graph.parts:
        source = part.document.source
        for a, b in unclear_pairs(part, NO_OVERRIDES.added(part.overrides)):
            ids = [graph.heads.get(entity.id, entity.id) for entity in (a, b)]
            if ids[0] != ids[1]:
                places = source, passage(part, a), source, passage(part, b)
                rows.append((a.name, a.type, b.name, b.type, "may be a short form", *places, *ids))
    return table(rows, f"{COLUMNS} entity_id other_id")


def passage(part: DocumentGraph, entity: Entity) -> str:
    for mention in part.mentions:
        if mention.entity_id == entity.id:
            return " ".join(
                part.document.text[max(0, mention.start - CONTEXT) : mention.end + CONTEXT].split()
            )
    return ""
