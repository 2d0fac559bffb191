"""Makes the stores of schema 2 in this folder. See README.md for how to run it."""

import asyncio
import gzip
import json
import re
import tempfile
from pathlib import Path
from unittest.mock import patch

import redstring as rs
from redstring.records import make_id

from ..scripted import Scripted, honest
from .make_library import TABLES, Vowels, vectors

HERE = Path(__file__).parent
PAPER = rs.Document(
    "Ada Orr thinks that nitrate harms trout in Lisbon.\n\n"
    "Trout died in the tanks of Ada Orr that had nitrate.\n\n"
    "Ben Pym found trout thriving in nitrate near Lisbon.\n\n"
    "Old Benny wrote to Ada Orr about it from Porto.",
    "paper",
)
RECORD = {"id": "7", "text": "Ada Orr thinks that nitrate harms trout in Lisbon.\n\nCy Roe lives in Porto."}


def answer(call):
    """A model that finds something in every phase."""
    if call.extracting:
        return honest(call)
    if "Find the arguments" in call.system:
        role = "hypothesis" if "thinks" in call.text else "evidence"
        return json.dumps({"atoms": [[1, role, call.text]], "links": []})
    items = re.split(r"(?m)^\d+\.\n", call.prompt)[1:]
    return json.dumps({str(number): answer_item(item) for number, item in enumerate(items, 1)})


def answer_item(item):
    if item.startswith("Claim"):
        return "attacks" if "thriving" in item else "supports"
    if "Entities:" in item:
        return "Cy Roe knows Ada Orr" if "Cy Roe" in item else "Ada Orr disputes Ben Pym"
    return "Something that recurs." if "Entity:" in item else "different"


def write_record(folder):
    path = Path(folder, "notes.jsonl")
    path.write_text(json.dumps(RECORD), "utf-8")
    return path


async def build(sources, store, server, embedder, phases=6):
    """Build as if the server always had the same port."""
    with patch("redstring.models.endpoint.make_id", lambda address, *rest: make_id(*rest)):
        return await rs.build_graph(
            sources,
            store=store,
            model=rs.Endpoint(server.url),
            embedder=embedder,
            overrides=rs.Overrides(same=[("Old Benny", "Ben Pym")], different=[("Porto", "Porto")]),
            phases=phases,
            chunk_size=60,
            overlap=0,
            progress=False,
        )


def keep(file, name):
    (HERE / name).write_bytes(gzip.compress(file.read_bytes(), mtime=0))


async def main():
    with tempfile.TemporaryDirectory() as folder, Scripted(answer) as server:
        path = Path(folder, "graph.db")
        await build(PAPER, path, server, Vowels())
        async with rs.open_store(path) as store:
            with patch("redstring.store.embedded_file.EmbeddedFile.checkpoint"):
                await build([PAPER, write_record(folder)], store, server, Vowels())
                keep(path, "killed.gz")
                keep(Path(f"{path}.wal"), "killed.wal.gz")
            graph = await store.read_graph()
        keep(path, "papers.gz")
    tables = (*TABLES, "evidence")
    expected = {table: json.loads(getattr(graph, table).to_json(orient="records")) for table in tables}
    (HERE / "papers.json").write_text(json.dumps(expected | {"vectors": vectors(graph)}), "utf-8")


if __name__ == "__main__":
    asyncio.run(main())
