"""How fast graphs are written: batched against singular, against peers, as they grow, and by batch size."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from itertools import pairwise, product
from pathlib import Path
from statistics import median

import pandas as pd

from bench.neo4j_server import Neo4jServer, fetch
from bench.peers import PEERS, peer_python
from redstring.errors import RedstringError

from .ours import (
    PER_DOCUMENT,
    ask,
    empty,
    empty_store,
    make_graph,
    timed,
    write_graph,
    write_plural,
    write_singular,
)

PARTS = ("singular", "peers", "growth", "sizes", "vectors")
STORES = ("neo4j", "embedded")
SIZES = (2_000, 20_000, 200_000)
APOC = "org.neo4j.procedure:apoc-{}:5.26.0"  # neo4j-graphrag's writer calls it


def add_arguments(parser):
    parser.add_argument("--part", nargs="+", choices=PARTS, help="run only these parts")
    parser.add_argument("--store", nargs="+", choices=STORES, default=STORES, help="run only on these stores")
    parser.add_argument("--rows", nargs="+", type=int, default=SIZES, help="for the parts sizes and vectors")
    parser.add_argument("--batch", nargs="+", type=int, default=(10, 100, 500, 10_000), help="likewise")
    parser.add_argument("--repeats", type=int, default=3)


def run(options):
    parts = options.part or (PARTS[:3] if options.quick else PARTS)
    figures = dict.fromkeys(("batched_over_singular", "over_best_peer", "growth_10x"))
    with ExitStack() as stack:
        servers = dict.fromkeys(options.store)
        if "neo4j" in servers:
            folders = [fetch(APOC.format(name)) for name in ("core", "common") if "peers" in parts]
            jars = tuple(jar for folder in folders for jar in folder.glob("*.jar"))
            settings = {"server.memory.pagecache.size": "2g"}
            servers["neo4j"] = stack.enter_context(Neo4jServer(heap="3g", settings=settings, plugins=jars))
        measures = {
            "singular": singular,
            "peers": peers,
            "growth": growth,
            "sizes": sizes,
            "vectors": vectors,
        }
        for part in parts:
            print(f"Running {part}", file=sys.stderr)
            figures |= asyncio.run(measures[part](servers, options))
    return figures | {"quick": options.quick, "source": "measured"}


def show(title, columns, seconds, rows):
    """Print and return a table with a line for each key of `seconds`. `rows` gives a line's row count."""
    lines = []
    for key, runs in seconds.items():
        line = dict(zip(columns.split(), key, strict=True))
        spread = {"runs": len(runs), "median_s": median(runs), "min_s": min(runs), "max_s": max(runs)}
        lines.append(line | spread | {"rows_per_s": round(rows(line) / median(runs))})
    print(f"\n{title} (measured)\n{pd.DataFrame(lines).round(3).to_string(index=False)}", flush=True)
    return lines


async def once(write, server, graph, batch_size=500):
    async with empty_store(server, batch_size) as store:
        return await timed(write, store, graph)


async def singular(servers, options):
    """Entities and facts through the singular methods, and through the plural ones in batches of 500."""
    rows = 1_000 if options.quick else 2_000
    graph, seconds = make_graph(rows * 2 // 5), defaultdict(list)
    for name, server in servers.items():
        if options.quick and not server:
            continue
        await once(write_singular, server, make_graph(40 if options.quick else 400))  # warms up
        await once(write_plural, server, make_graph(5_000))
        for repeat in range(options.repeats):
            if not (options.quick and repeat):
                seconds[name, "singular"].append(await once(write_singular, server, graph))
            seconds[name, "batches of 500"].append(await once(write_plural, server, graph))
    figures = {"singular": show(f"{rows:,} rows", "store writes", seconds, lambda _: rows)}
    if "neo4j" in servers:
        ratio = median(seconds["neo4j", "singular"]) / median(seconds["neo4j", "batches of 500"])
        print(f"On Neo4j, batches are {ratio:.1f} times as fast")
        figures["batched_over_singular"] = ratio
    return figures


@contextmanager
def peer_writer(name, server):
    """A function that has a peer write the workload, in a process that stays warm between calls."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("NEO4J_")}
    environment |= server.variables
    command = [peer_python(name), "-I", Path(__file__).with_name("peer.py"), name]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryDirectory() as folder,
        Path(folder, "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stderr=log, **pipes) as process,
    ):

        def write(entities, batch_size):
            request = {"entities": entities, "per_document": PER_DOCUMENT, "batch_size": batch_size}
            print(json.dumps(request), file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise RedstringError(f"{name} failed: {Path(log.name).read_text()[-600:]}")
            return float(answer)

        yield write


async def peers(servers, options):
    """The same entities and facts through each writer, in turns, each peer at its best batch size."""
    if not (server := servers.get("neo4j")):
        return {}
    entities, small = (5_000, 500) if options.quick else (20_000, 20_000)
    batch_sizes = (5_000,) if options.quick else (500, 5_000, 30_000)
    graph, seconds, idempotent = make_graph(entities), defaultdict(list), {}
    ours = {"ours": (write_graph, graph)}
    if not options.quick:
        ours["ours, as one document"] = write_graph, make_graph(entities, per_document=entities)
        ours["ours, plural methods"] = write_plural, graph

    def counts():
        return [ask(server, f"MATCH {pattern} RETURN count(*)")[0][0] for pattern in ("()", "()-->()")]

    with ExitStack() as stack:
        writers = {name: stack.enter_context(peer_writer(name, server)) for name in PEERS}
        # Each writer writes twice, which shows whether it is idempotent and warms it up.
        for name, write in writers.items():
            empty(server)
            write(small, 500)
            first = counts()
            write(small, 500)
            idempotent[name] = counts() == first
        async with empty_store(server) as store:
            for _ in range(2):
                await timed(write_graph, store, make_graph(small))  # fails if there are duplicates
        for _ in range(options.repeats):
            for name, (write, its_graph) in ours.items():
                seconds[name, 500, True].append(await once(write, server, its_graph))
            for (name, write), batch_size in product(writers.items(), batch_sizes):
                empty(server)
                seconds[name, batch_size, idempotent[name]].append(write(entities, batch_size))
                assert counts() == [entities, entities * 3 // 2], f"{name} stored {counts()}"
            if options.quick:  # only the peer to beat runs again
                name = min((min(runs), key[0]) for key, runs in seconds.items() if idempotent.get(key[0]))[1]
                writers = {name: writers[name]}
    title = f"{entities:,} entities and {entities * 3 // 2:,} facts into Neo4j"
    lines = show(title, "writer batch idempotent", seconds, lambda _: entities * 2.5)
    best = min((line for line in lines if idempotent.get(line["writer"])), key=lambda line: line["median_s"])
    ratio = best["median_s"] / median(seconds["ours", 500, True])
    print(f"We are {ratio:.2f} times as fast as {best['writer']}, the fastest idempotent peer")
    return {"over_best_peer": ratio, "best_peer": best["writer"], "peers": lines}


async def growth(servers, options):
    """Ten and a hundred times the entities and facts."""
    counts = (1_000, 10_000) if options.quick else SIZES
    writes = (write_graph,) if options.quick else (write_graph, write_plural)
    graphs, seconds = {count: make_graph(count) for count in counts}, defaultdict(list)
    for (name, server), write in product(servers.items(), writes):
        await once(write, server, graphs[counts[-2]])  # warms up
        for _, count in product(range(1 if options.quick else options.repeats), counts):
            seconds[name, write.__name__, count].append(await once(write, server, graphs[count]))
    lines = show("Growth", "store writes entities", seconds, lambda line: line["entities"] * 2.5)
    ratio = max(b["median_s"] / a["median_s"] for a, b in pairwise(lines) if b["entities"] > a["entities"])
    print(f"Ten times the rows takes at most {ratio:.1f} times as long")
    return {"growth_10x": ratio, "growth": lines}


async def sizes(servers, options, vectors=False):
    """Entities through `upsert_entities`, by batch size. The largest count runs once: it takes minutes."""
    seconds = defaultdict(list)
    for name, server in servers.items():
        await once(write_plural, server, make_graph(3_000, vectors=vectors, with_facts=False), 10)  # warms up
        for count in options.rows[:1] if options.quick else options.rows:
            graph = make_graph(count, vectors=vectors, with_facts=False)
            repeats = 1 if count >= SIZES[-1] else options.repeats
            for _, batch_size in product(range(repeats), options.batch):
                seconds[name, count, batch_size].append(await once(write_plural, server, graph, batch_size))
    title = f"Entities {'with' if vectors else 'without'} vectors"
    lines = show(title, "store rows batch", seconds, lambda line: line["rows"])
    return {"vectors" if vectors else "sizes": lines}


async def vectors(servers, options):
    return await sizes(servers, options, vectors=True)
