"""Whether Neo4j holds a graph's entities and facts, in whichever writer's schema."""

import json

import numpy as np

from .ours import ask

# A writer's label, edge type and id property.
SCHEMAS = {"lightrag": ("base", "DIRECTED", "entity_id"), "redstring": ("Entity", "RELATES_TO", "id")}
USUAL = ("Entity", "RELATES", "id")
ENTITY = ("document_id", "name", "type", "aliases")
FACT = ("predicate", "chunk_id", "start_char", "end_char", "sentence")
RENAMED = {"source_id": "document_id", "entity_type": "type", "relationship_type": "predicate"}


def has_counts(server, writer, graph):
    label, type, _ = SCHEMAS.get(writer, USUAL)
    counts = ask(server, f"RETURN COUNT {{ (:{label}) }}, COUNT {{ ()-[:{type}]->() }}")[0]
    return counts == [sum(len(p.entities) for p in graph.parts), sum(len(p.triples) for p in graph.parts)]


def _values(properties, names):
    """PyPI's redstring has its own names for some properties, and keeps the rest as JSON."""
    known = {RENAMED.get(name, name): value for name, value in properties.items()}
    known |= json.loads(properties.get("properties_json", "{}"))
    return [known.get(name) for name in names]


def has_rows(server, writer, graph):
    """Compares every property, and each vector by its length and its ends."""
    label, type, key = SCHEMAS.get(writer, USUAL)
    ends = "[size(n.embedding), n.embedding[0], n.embedding[-1]]"
    node = f"n {{.*, embedding: {ends}}}, replace(n.{key}, '-', '')"
    nodes = ask(server, f"MATCH (n:{label}) RETURN collect([{node}])")[0][0]
    edge = f"properties(r), replace(a.{key}, '-', ''), replace(b.{key}, '-', '')"
    edges = ask(server, f"MATCH (a)-[r:{type}]->(b) RETURN collect([{edge}])")[0][0]
    found = {id: [*_values(properties, ENTITY), properties["embedding"]] for properties, id in nodes}
    found |= {(a, b): _values(properties, FACT) for properties, a, b in edges}
    given = {}
    for part in graph.parts:
        for e in part.entities:
            vector = [None] * 3
            if e.embedding is not None:
                vector = [len(e.embedding), *np.take(e.embedding, [0, -1]).tolist()]
            given[e.id] = [e.document_id, e.name, e.type, list(e.aliases), vector]
        given |= {
            (t.source, t.target): [t.predicate, t.chunk_id, t.start, t.end, t.sentence] for t in part.triples
        }
    return found == given
