"""Small graphs for the store tests, and ways to compare them."""

import re
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from redstring.graph import DocumentGraph, Graph
from redstring.records import Chunk, Document, Mention, Merge, Triple, make_id
from redstring.store.bolt import INDEXED

LETTER = "Ines Carvalho met Holt. Carvalho met Holt. Holt left Porto. Carvalho is Ines Carvalho."
AWKWARD = [
    "back`tick",
    'it\'s "quoted"',
    "back\\slash\\n",
    "a|b,c",
    "two\nlines\r\n",
    "$x$ row.id :Entity",
    "<script>alert(1)</script>",
    "=1+1",
    '{"a": [1]}',
    "'}) DETACH DELETE n //",
    "上海 🧵",
    "NULL",
    " padded ",
]


class Corpus:
    """Makes documents for one tenant, and remembers them so that it can find and delete their nodes."""

    def __init__(self, tenant):
        self.tenant, self.ids = tenant, set()

    def document(self, text, source="", path=""):
        document = Document(text, source, self.tenant, path)
        self.ids.add(document.id)
        return document

    def part(self, text=LETTER, source="letter", path="", same=None, **fields):
        """A chunk a sentence, an entity for each capitalised name, and a fact between neighbours."""
        document = self.document(text, source, path)
        chunks, entities, mentions, triples = [], {}, [], []
        for index, sentence in enumerate(re.finditer(r"\S[^.]*\.", text)):
            span = sentence.span()
            chunk = Chunk(make_id(document.id, *span, sentence[0]), document.id, index, *span, sentence[0])
            chunks.append(chunk)
            names = list(re.compile(r"[A-Z]\w+( [A-Z]\w+)*").finditer(text, *span))
            for name in names:
                entities[name[0]] = document.entity(name[0], "thing")
                mentions.append(Mention(entities[name[0]].id, chunk.id, *name.span()))
            for a, b in pairwise(names):
                fact = entities[a[0]].id, text[a.end() : b.start()].strip(), entities[b[0]].id
                triples.append(Triple(*fact, chunk.id, *span, chunk.text))
        same = {"Carvalho": "Ines Carvalho"} if same is None else same
        merges = [
            Merge(entities[a].id, entities[b].id, "short form")
            for a, b in same.items()
            if a in entities and b in entities
        ]
        triples.sort(key=lambda t: (t.start, t.end, t.key))
        by_id = sorted(entities.values(), key=lambda e: e.id)
        return DocumentGraph(
            document, chunks, by_id, mentions, triples, merges, **{"model": "rules"} | fields
        )

    def linked(self):
        """Three documents that all name Holt."""
        a, b, c = self.part(), self.part("Holt saw Lisbon.", "memo"), self.part("Holt left Porto.", "note")
        links = [link(b, a, "Holt"), link(c, a, "Holt"), link(c, a, "Porto")]
        return Graph([a, b, c], sorted(links, key=lambda m: m.entity_id))

    def numbered(self, count, edition=0):
        texts = (f"Ann{n} met Bob{edition}. Bob{edition} left Rome{n}." for n in range(count))
        return Graph([self.part(text, f"{n:05}") for n, text in enumerate(texts)])

    async def dump(self, store):
        """Every node of this corpus and every edge from one, in a fixed order."""
        found, ids = [], sorted(self.ids)
        for label, key in (("Document", "id"), *((name, "document_id") for name in ("Chunk", "Entity"))):
            match = f"MATCH (n:{label}) WHERE n.{key} IN $ids"
            found += list((await store.query(f"{match} RETURN n", ids=ids))["n"])
            edges = await store.query(f"{match} MATCH (n)-[r]->(b) RETURN n.id, r, b.id", ids=ids)
            found += [{"from": a, "to": b, **edge} for a, edge, b in edges.values]
        return sorted(found, key=lambda item: repr(sorted(item.items())))

    async def delete_from(self, store):
        await store.query(
            f"MATCH (n:{'|'.join(INDEXED)}) "
            "WHERE n.document_id IN $ids OR n.tenant STARTS WITH $tenant DETACH DELETE n",
            ids=list(self.ids),
            tenant=self.tenant,
        )


def link(part, into, name):
    return Merge(part.document.entity(name, "thing").id, into.document.entity(name, "thing").id, "same name")


class Letters:
    """An embedder that counts letters."""

    def __init__(self, name="letters"):
        self.name = name

    def vector(self, text):
        return [float(text.lower().count(letter)) for letter in "abcdefghijklmnopqrstuvwxyz"]

    async def aget_text_embedding(self, text):
        return self.vector(text)

    def embed(self, part):
        chunks = [replace(c, embedding=self.vector(c.text)) for c in part.chunks]
        entities = [
            e if e.id in part.heads else replace(e, embedding=self.vector(e.name)) for e in part.entities
        ]
        return replace(part, chunks=chunks, entities=entities, embedder=self.name)


def assert_same(found, expected):
    def listed(part):
        names = ("chunks", "entities", "mentions", "triples", "merges")
        return replace(part, **{name: list(getattr(part, name)) for name in names})

    assert list(map(listed, found.parts)) == list(map(listed, expected.parts))
    assert set(found.links) == set(expected.links)
    for name in ("entities", "triples", "mentions", "merges", "chunks"):
        pd.testing.assert_frame_equal(getattr(found, name), getattr(expected, name))
