"""Makes the store with vectors and the reply cache in this folder. See README.md for how to run it."""

import asyncio
import gzip
import json
import sqlite3
import tempfile
from pathlib import Path

import numpy as np

import redstring as rs

HERE = Path(__file__).parent
TABLES = ("entities", "triples", "mentions", "merges", "atoms", "argument_links", "communities")
DOCUMENTS = [
    rs.Document((HERE / "text.txt").read_text("utf-8"), "harbour"),
    rs.Document("Nora Quill visited Porto. Porto is busy because Nora Quill trades there.", "note"),
]
SETTINGS = {"chunk_size": 200, "overlap": 0, "carryover": "none", "progress": False}


class Vowels(rs.EmbeddingModel):
    """An embedder that counts vowels, and remembers the texts that it was asked for."""

    def __init__(self):
        super().__init__(name="vowels")
        self.asked = []

    async def connect(self):
        pass

    async def _encode(self, texts):
        self.asked += texts
        return np.array([[1 + text.lower().count(vowel) for vowel in "aeiou"] for text in texts], "<f4")


def vectors(graph):
    records = (record for part in graph.parts for record in (*part.chunks, *part.entities))
    return {record.id: list(record.embedding) for record in records if record.embedding is not None}


async def main():
    from scripted import Scripted

    with tempfile.TemporaryDirectory() as folder, Scripted() as server:
        path = Path(folder, "graph.db")
        settings = {"cache": folder, **SETTINGS}
        await rs.build_graph(
            DOCUMENTS, model=rs.RuleModel(), store=path, embedder=Vowels(), phases=6, **settings
        )
        await rs.build_graph(DOCUMENTS[1], model=rs.Endpoint(server.url), embedder=Vowels(), **settings)
        async with rs.open_store(path) as store:
            graph = await store.read_graph()
        (HERE / "library.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
        cache = Path(folder, "replies-v1", "cache.db")
        (HERE / "cache.gz").write_bytes(gzip.compress(cache.read_bytes(), mtime=0))
        replies = dict(sqlite3.connect(cache).execute("SELECT key, value FROM Cache"))
    expected = {table: json.loads(getattr(graph, table).to_json(orient="records")) for table in TABLES}
    expected |= {"vectors": vectors(graph), "replies": replies}
    (HERE / "library.json").write_text(json.dumps(expected), "utf-8")


if __name__ == "__main__":
    asyncio.run(main())
