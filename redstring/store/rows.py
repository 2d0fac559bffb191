"""Records as rows.

Nodes and edges show joined entities. The records that joining changed or dropped are kept as JSON in their
Document's `extracted`, so that a graph reads back as it was written.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import astuple
from functools import lru_cache
from operator import attrgetter
from typing import Any

from ..errors import InputError
from ..graph import Graph
from ..records import Chunk, Community, Document, Entity, Mention, Relation, TheoryAtom, Triple
from .schema import ATOM, CHUNK, COMMUNITY, DOCUMENT, ENTITY, RELATES, TABLES, Row, Table

# What `extracted` keeps of each kind of record.
KEPT = {
    "entities": attrgetter("id", "document_id", "name", "type", "aliases"),
    "mentions": attrgetter("entity_id", "chunk_id", "start", "end"),
    "triples": attrgetter(
        "source", "predicate", "target", "chunk_id", "start", "end", "sentence", "guessed", "added"
    ),
    "merges": attrgetter("entity_id", "into", "reason"),
}


def row_of(r: Chunk | Entity | Triple | Relation | TheoryAtom | Community) -> Row:
    match r:
        case Relation():
            values = {
                "MENTIONS": (r.start, r.end, r.page),
                "SAME_AS": (r.reason,),
                "COMPARED": (r.reason, r.judge),
            }.get(r.type, ())
            return _edge_table(r.type, r.ends).row(r.source, r.target, *values)
        case Triple():
            cited = (r.chunk_id, r.start, r.end, r.sentence, r.guessed)
            passages = json.dumps(r.passages) if r.passages else None
            return RELATES.row(r.source, r.target, r.predicate, *cited, bool(passages), passages, r.added)
        case Entity():
            description = r.description or None
            return ENTITY.row(
                r.id, r.document_id, r.name, r.type, [*r.aliases], description, vector(r.embedding)
            )
        case Chunk():
            return CHUNK.row(r.id, r.document_id, r.index, r.start, r.end, r.text, vector(r.embedding))
        case TheoryAtom():
            return ATOM.row(r.id, r.document_id, r.role, r.text, r.start, r.end, r.strength, r.holder)
        case _:
            summary = r.summary.text if r.summary else None
            basis = json.dumps(r.summary[1:], ensure_ascii=False) if r.summary else None
            return COMMUNITY.row(r.id, r.tenant, r.level, r.label, r.stale, summary, basis)


def vector(values: Any) -> list[float] | None:
    if values is None:
        return None
    return values.tolist() if hasattr(values, "tolist") else list(map(float, values))


@lru_cache
def _edge_table(type: str, ends: tuple[str, str] | None) -> Table:
    """A relation's type and labels go into Cypher, so only the schema's own are let through."""
    known = [table for table in TABLES if table.ends and table is not RELATES]
    tables = [table for table in known if table.name == type]
    if not tables:
        types = ", ".join(sorted({table.name for table in known}))
        raise InputError(f"a relation's type is one of {types}, not {type!r}; a fact is a Triple")
    for table in tables:
        if ends in (None, table.ends):
            return table
    raise InputError(f"the ends of {type} are one of {[table.ends for table in tables]}, not {ends!r}")


def joined_key(record: Entity | Mention | Triple, heads: Mapping[str, str]) -> Any:
    """The key of the node or edge that stands for a record, once names are joined."""
    head = heads.get
    if isinstance(record, Mention):
        return record.chunk_id, head(record.entity_id, record.entity_id), record.start, record.end
    if isinstance(record, Triple):
        return head(record.source, record.source), head(record.target, record.target), record.predicate
    return head(record.id, record.id)


def document_rows(graph: Graph, joined: bool = False) -> Iterator[Row]:
    """The Document rows of a graph that is written with one Entity for each of `graph.joined_entities`."""
    heads = graph.heads
    drawn = set(map(id, graph.joined_triples))
    changed: set[Any] = set(heads.values())  # the keys that do not stand for one record as it was
    for part in graph.parts:
        changed.update(joined_key(m, heads) for m in part.mentions if m.entity_id in heads)
        changed.update(joined_key(t, heads) for t in part.triples if id(t) not in drawn)
    links = {link.entity_id: link for link in graph.links}
    for part in graph.parts:
        kept = {}
        for name in ("entities", "mentions", "triples"):
            kept[name] = [
                KEPT[name](r) for r in getattr(part, name) if changed and joined_key(r, heads) in changed
            ]
        kept["merges"] = list(map(KEPT["merges"], part.merges))
        kept["links"] = [KEPT["merges"](links[e.id]) for e in part.entities if e.id in links]
        yield DOCUMENT.row(
            **own_columns(part.document),
            model=part.model,
            embedder=part.embedder,
            recipe=part.recipe,
            provenance=part.provenance,
            complete=not part.failed,
            failed=json.dumps(dict(part.failed)),
            joined=joined,
            overrides=json.dumps(part.overrides),
            withheld=part.withheld or None,
            aside=None,
            corrected=None,
            counts=None,
            phases=None,
            unlinked=part.document.tenant,
            extracted=json.dumps({name: records for name, records in kept.items() if records}),
        )


def own_columns(document: Document) -> dict[str, Any]:
    """Those of a Document row that come from the record. The others say how it was built."""
    names = ("id", "tenant", "source", "path", "digest", "text")
    return {name: getattr(document, name) for name in names} | {
        "pages": list(document.pages),
        "sections": json.dumps([astuple(section) for section in document.sections], ensure_ascii=False),
        "metadata": json.dumps(dict(document.metadata), ensure_ascii=False),
    }
