"""Graphs to rows and back.

Nodes and edges show joined entities. The records that joining changed or dropped are kept as JSON in their
Document's `extracted`, so that a graph reads back as it was written.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from operator import attrgetter
from typing import Any

from ..graph import DocumentGraph, Graph
from ..records import Chunk, Document, Entity, Mention, Merge, Triple
from .schema import Row

Tables = dict[str, list[Row]]  # by label or edge type
RECORDS = {"entities": Entity, "mentions": Mention, "triples": Triple, "merges": Merge, "links": Merge}
APART = ("embedding", "description", "passages")  # never in `extracted`
VALUES = {
    name: attrgetter(*(field.name for field in fields(record) if field.name not in APART))
    for name, record in RECORDS.items()
}


def vector(values: Any) -> list[float] | None:
    if values is None:
        return None
    return values.tolist() if hasattr(values, "tolist") else list(map(float, values))


def chunk_row(c: Chunk) -> Row:
    return c.id, c.document_id, c.index, c.start, c.end, c.text, vector(c.embedding)


def entity_row(e: Entity) -> Row:
    return e.id, e.document_id, e.name, e.type, list(e.aliases), e.description or None, vector(e.embedding)


def triple_row(t: Triple) -> Row:
    cited = (True, json.dumps(t.passages)) if t.passages else (False, None)
    return t.source, t.target, t.predicate, t.chunk_id, t.start, t.end, t.sentence, t.guessed, *cited


def read_triple(source: str, target: str, predicate: str, *rest: Any) -> Triple:
    chunk_id, start, end, sentence, guessed, inferred, passages = rest
    cited = tuple((a, b) for a, b in json.loads(passages)) if inferred else ()
    return Triple(source, predicate, target, chunk_id, start, end, sentence, cited, bool(guessed))


def _read_statement(*values: Any) -> Triple:
    """A triple in `extracted`, which has no passages. Schema 1 did not say whether it was guessed."""
    return replace(Triple(*values[:7]), guessed=any(values[7:]))


def read_entity(
    id: str, document_id: str, name: str, type: str, aliases: Any, embedding: Any = None
) -> Entity:
    return Entity(id, document_id, name, type, tuple(aliases), embedding)


def _keys(heads: Mapping[str, str]) -> dict[str, Callable[[Any], Any]]:
    """For each kind of record, the key of the node or edge that stands for it."""
    head = heads.get
    return {
        "entities": lambda e: head(e.id, e.id),
        "mentions": lambda m: (m.chunk_id, head(m.entity_id, m.entity_id), m.start, m.end),
        "triples": lambda t: (head(t.source, t.source), t.predicate, head(t.target, t.target)),
    }


def document_rows(graph: Graph, *, joined: bool = False) -> list[Row]:
    """The Document rows of a graph that is written with one Entity for each of `graph.joined_entities`."""
    keys = _keys(graph.heads)
    mentions = [m for part in graph.parts for m in part.mentions]
    triples = [t for part in graph.parts for t in part.triples]
    stated = set(map(id, graph.joined_triples))
    changed: dict[str, set[Any]] = {
        "entities": set(graph.heads.values()),
        "mentions": {keys["mentions"](m) for m in mentions if m.entity_id in graph.heads},
        "triples": {keys["triples"](t) for t in triples if id(t) not in stated},
    }
    links = {link.entity_id: link for link in graph.links}

    def document_row(part: DocumentGraph) -> Row:
        kept = {
            name: [record for record in getattr(part, name) if keys[name](record) in wanted]
            for name, wanted in changed.items()
            if wanted
        }
        kept["merges"] = list(part.merges)
        kept["links"] = [links[e.id] for e in kept.get("entities", ()) if e.id in links]
        extracted = {name: list(map(VALUES[name], records)) for name, records in kept.items() if records}
        d = part.document
        return (
            *(d.id, d.tenant, d.source, d.path, d.digest, [*d.pages], part.model, part.embedder, part.recipe),
            *(not part.failed, json.dumps(dict(part.failed)), joined, json.dumps(part.overrides)),
            *(None, None, None),  # counts, phases and unlinked, which the store fills in
            *(json.dumps(extracted), d.text),
        )

    return [document_row(part) for part in graph.parts]


def from_tables(tables: Tables, links: Sequence[Merge]) -> Graph:
    """The graph that was written as these rows, with its documents in order of source."""
    found: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))  # by document, then kind
    for id, *_, extracted, _ in tables["Document"]:
        for name, rows in json.loads(extracted).items():
            make: Any = {**RECORDS, "entities": read_entity, "triples": _read_statement}[name]
            found[id][name] = [make(*row) for row in rows]
    merges, folded = ([merge for d in found.values() for merge in d[name]] for name in ("merges", "links"))
    keys = _keys(Graph([DocumentGraph(Document(""), merges=merges)], folded).heads)
    vectors = {row[0]: row[-1] for row in tables["Entity"]}
    for d in found.values():
        d["entities"] = [replace(e, embedding=vectors.get(e.id)) for e in d["entities"]]

    owner = {row[0]: row[1] for label in ("Chunk", "Entity") for row in tables[label]}
    stored: dict[str, list[tuple[str, Any]]] = {
        "entities": [(row[0], read_entity(*row[:5] + row[-1:])) for row in tables["Entity"]],
        "mentions": [
            (chunk, Mention(entity, chunk, *span)) for chunk, entity, *span, _ in tables["MENTIONS"]
        ],
        "triples": [(row[0], read_triple(*row)) for row in tables["RELATES"] if not row[-2]],
    }
    for name, key in keys.items():
        restored = {key(record) for d in found.values() for record in d[name]}
        for node, record in stored[name]:
            if key(record) not in restored:
                found[owner.get(node, "")][name].append(record)
    for row in tables["Chunk"]:
        found[row[1]]["chunks"].append(Chunk(*row))
    parts = [_part(row, found[row[0]]) for row in tables["Document"]]
    parts.sort(key=lambda part: part.document.source)
    return Graph(parts, sorted([*links, *folded], key=VALUES["links"]))


def _part(row: Row, records: Mapping[str, list[Any]]) -> DocumentGraph:
    _, tenant, source, path, _, pages, model, embedder, recipe, _, failed, _, overrides, *_, text = row
    return DocumentGraph(
        Document(text, source, tenant, path, tuple(pages or ())),
        chunks=sorted(records["chunks"], key=attrgetter("index")),
        entities=sorted(records["entities"], key=attrgetter("id")),
        mentions=sorted(records["mentions"], key=attrgetter("start", "end", "entity_id", "chunk_id")),
        triples=sorted(records["triples"], key=attrgetter("start", "end", "key", "chunk_id")),
        merges=records["merges"],
        model=model,
        failed={int(index): reason for index, reason in json.loads(failed).items()},
        embedder=embedder,
        recipe=recipe,
        overrides=tuple(map(tuple, json.loads(overrides))),
    )
