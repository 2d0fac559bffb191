"""The seeded graph that every writer is given. Peers load it too, so it uses only the standard library."""

import random
import uuid

DIMENSIONS = 384
TYPES = ("person", "place", "organisation", "work", "concept")
PREDICATES = ("wrote to", "lives in", "works for", "is part of", "founded", "studied", "opposed", "cites")


def documents(entities, per_document, vectors=False):
    """Yields each document as its id, its entities and its facts: three facts for two entities."""
    rng = random.Random(0)

    def new_id():
        return uuid.UUID(int=rng.getrandbits(128)).hex

    for first in range(0, entities, per_document):
        document_id, chunk_id = new_id(), new_id()
        nodes = [
            {"id": new_id(), "name": f"Entity number {n}", "type": rng.choice(TYPES), "aliases": [f"No. {n}"]}
            for n in range(first, min(first + per_document, entities))
        ]
        if vectors:
            for node in nodes:  # numbers that 32 bits hold exactly, as an embedding model's are
                node["embedding"] = [rng.getrandbits(24) / 2**24 for _ in range(DIMENSIONS)]
        # One fact for a pair, since LightRAG keeps no more than that.
        facts = {}
        while len(facts) < len(nodes) * 3 // 2:
            (a, b), predicate, start = rng.sample(nodes, 2), rng.choice(PREDICATES), rng.randrange(30_000)
            sentence = f"It is on record that {a['name']} {predicate} {b['name']}."
            facts[frozenset((a["id"], b["id"]))] = (
                a["id"],
                b["id"],
                {
                    "predicate": predicate,
                    "chunk_id": chunk_id,
                    "start_char": start,
                    "end_char": start + len(sentence),
                    "sentence": sentence,
                },
            )
        yield document_id, nodes, list(facts.values())
