"""Makes the saved study and the store in this folder. See README.md for how to run it."""

import asyncio
import gzip
import tempfile
from pathlib import Path

import redstring as rs

HERE = Path(__file__).parent
TABLES = ("entities", "triples", "mentions", "merges", "atoms", "argument_links")


async def main():
    document = rs.Document((HERE / "text.txt").read_text("utf-8"), "harbour")
    settings = {"model": rs.RuleModel(), "progress": False}
    await rs.sweep(document, chunk_size=[200, 400], concurrency=[1, 2], study=HERE / "study", **settings)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.db")
        graph = await rs.build_graph(
            document, store=path, chunk_size=200, carryover="none", phases=6, **settings
        )
        (HERE / "graph.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    for table in TABLES:
        getattr(graph, table).to_json(HERE / "tables" / f"{table}.json", orient="records")


if __name__ == "__main__":
    asyncio.run(main())
