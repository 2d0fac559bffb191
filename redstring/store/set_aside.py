"""Descriptions and inferred facts that corrections hide or move, which wait in their Document's `aside`."""

import json
from collections.abc import Iterable, Mapping

from ..corrections.withheld import dropped_facts
from ..graph import DocumentGraph
from ..records import normalise
from .schema import DOCUMENT, ENTITY, RELATES, Row, Rows


def rows_of(document: Row) -> list[Row]:
    tables = {table.name: table for table in (ENTITY, RELATES)}
    return [tables[name].row(**values) for name, values in json.loads(document.aside or "[]")]


def results(old: Rows, document: Row) -> list[Row]:
    """A stored document's described entities and inferred facts, each where its phase had put it."""
    aside = rows_of(document)
    moved = set(map(_content, aside))
    shown = [row for row in old.of(ENTITY) if row.description] + [r for r in old.of(RELATES) if r.inferred]
    return [row for row in shown if _content(row) not in moved] + aside


def _content(row: Row) -> object:
    return row.description if row.table is ENTITY else (row.predicate, row.passages)


def followed(row: Row, heirs: Mapping[str, str]) -> Row:
    """The result as one of these successors of its entities, or None if one has none."""
    if row.table is ENTITY:
        return row._replace(id=heirs[row.id]) if row.id in heirs else None
    if row.source in heirs and row.target in heirs:
        return row._replace(source=heirs[row.source], target=heirs[row.target])
    return None


def place(results: Iterable[Row], part: DocumentGraph, new: Rows) -> list[Row]:
    """Add results to a document's new rows, or set them aside. Gives all that are kept either way."""
    heads = {entity.id: part.heads.get(entity.id, entity.id) for entity in part.entities}
    dropped = dropped_facts(part)
    kept = []
    aside = []
    for row in sorted(results, key=lambda row: followed(row, heads) != row):  # an entity's own come first
        shown = followed(row, heads)
        if shown and row.table is ENTITY:
            node = new[ENTITY].get(shown.id)
            shown = node._replace(description=row.description) if node and not node.description else None
        elif shown:
            key = shown.source, normalise(shown.predicate), shown.target
            is_shown = shown.source != shown.target and key not in dropped and not new.like(shown)
            chunk = part.chunk_at(row.start_char)
            shown = shown._replace(chunk_id=chunk) if is_shown and part.chunks else None
        if shown:
            new.add([shown])
        if part.withheld and not (shown and followed(row, heads) == row):
            aside.append(row._replace(name="", aliases=[], embedding=None) if row.table is ENTITY else row)
        elif not shown:
            continue
        kept.append(row)
    listed = json.dumps([(row.table.name, row._asdict()) for row in aside]) if aside else None
    new.add([new[DOCUMENT][part.document.id]._replace(aside=listed)])
    return kept
