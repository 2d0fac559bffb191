"""Running a tool in its own process, and grading what it stored."""

import asyncio
import json
import os
import sys
import tempfile
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bench.peers import PEERS, peer_python
from redstring.errors import RedstringError
from redstring.graph import DocumentGraph, Graph
from redstring.lab.grading import grade
from redstring.records import Triple

from .workloads import CHUNK_SIZE, chunks_of

OURS = "ours"
RUNNERS = {"redstring": "pypi_redstring", "neo4j-graphrag": "graphrag", "lightrag": "light_rag", OURS: "ours"}
CAP = 8192  # tokens of a reply, for every tool
HERE = Path(__file__).parent


@dataclass
class Tool:
    name: str
    process: asyncio.subprocess.Process
    log: Path

    async def build(self, documents, url, concurrency, *, chunk_size=CHUNK_SIZE, cap=CAP, **options):
        """The `seconds`, `cpu_seconds` and `graphs` of one build. Every tool reads the chunks that we cut."""
        given = [
            {"id": d.source, "text": d.text, "chunks": [(c.start, c.end) for c in chunks_of(d, chunk_size)]}
            for d in documents
        ]
        job = {"documents": given, "url": url, "concurrency": concurrency, "chunk_size": chunk_size}
        self.process.stdin.write(json.dumps(job | {"cap": cap, "options": options}).encode() + b"\n")
        if not (answer := await self.process.stdout.readline()):
            raise RedstringError(f"{self.name} failed: {self.log.read_text()[-1500:]}")
        return json.loads(answer)


@asynccontextmanager
async def start(name):
    """The tool's process. It inherits no keys, proxies or tracing settings, so it reaches only our server."""
    python = [peer_python(name), "-I"] if name in PEERS else [sys.executable, "-P"]
    scripts = [HERE / "runners" / f"{script}.py" for script in ("serve", RUNNERS[name])]
    environment = {key: os.environ[key] for key in ("PATH", "HOME", "TMPDIR") if key in os.environ}
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        process = await asyncio.create_subprocess_exec(
            *python,
            *scripts,
            cwd=folder,
            env=environment | {"PYTHONPATH": str(HERE.parents[1]), "LANGSMITH_TRACING": "false"},
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=log,
            limit=2**28,
        )
        try:
            yield Tool(name, process, Path(log.name))
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()


def as_part(graph, document):
    """A runner's graph of one document. Entities with the same name and type count as one."""
    found = {id: document.entity(*named) for id, named in graph["entities"].items()}
    facts = [Triple(found[a].id, p, found[b].id) for a, p, b in graph["facts"] if {a, b} <= found.keys()]
    entities = list({entity.id: entity for entity in found.values()}.values())
    return DocumentGraph(document, entities=entities, triples=facts)


def score(graphs, golds):
    """Our `grade` of a runner's graphs."""
    parts = [as_part(graph, gold.document) for graph, gold in zip(graphs, golds, strict=True)]
    return grade(Graph(parts), golds)
