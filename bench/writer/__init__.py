"""How fast graphs are written: batched against singular, against peers, as they grow, and by batch size."""

import asyncio
import sys
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from itertools import pairwise, product
from statistics import median

import pandas as pd

from bench.neo4j_server import LTS, Neo4jServer, fetch

from .contest import compare, peer_processes
from .ours import empty_store, make_graph, timed, write_graph, write_plural, write_singular

PARTS = ("growth", "peers", "singular", "sizes", "vectors")
STORES = ("neo4j", "embedded")
SIZES = (2_000, 20_000, 200_000)
# neo4j-graphrag's writer calls APOC, which Maven has only for Neo4j's long-term support release.
APOC = "org.neo4j.procedure:apoc-{}:5.26.0"
# Java's second compiler keeps a core busy for minutes. Without it a server is slower, but warm in seconds.
FIRST_COMPILER_ONLY = "-XX:TieredStopAtLevel=1"


def add_arguments(parser):
    parser.add_argument("--part", nargs="+", choices=PARTS, help="run only these parts")
    parser.add_argument("--store", nargs="+", choices=STORES, default=STORES, help="run only on these stores")
    parser.add_argument("--rows", nargs="+", type=int, default=SIZES, help="for growth, sizes and vectors")
    parser.add_argument(
        "--batch", nargs="+", type=int, default=(10, 100, 500, 10_000), help="for sizes and vectors"
    )
    parser.add_argument("--repeats", type=int, default=3)


def run(options):
    parts = options.part or (PARTS[:3] if options.quick else PARTS)
    figures = dict.fromkeys(
        ("batched_over_singular", "upsert_over_best_peer", "over_best_peer", "growth_10x")
    )
    with ExitStack() as stack:
        servers = dict.fromkeys(options.store)
        processes = {}
        if "neo4j" in servers:
            if "peers" in parts:
                processes = stack.enter_context(peer_processes())
            folders = [fetch(APOC.format(name)) for name in ("core", "common") if "peers" in parts]
            jars = tuple(jar for folder in folders for jar in folder.glob("*.jar"))
            settings = {"server.memory.pagecache.size": "2g"}
            flags = (FIRST_COMPILER_ONLY,) if options.quick else ()
            server = Neo4jServer(release=LTS, heap="3g", settings=settings, plugins=jars, java_options=flags)
            servers["neo4j"] = stack.enter_context(server)
        measures = {
            "singular": singular,
            "peers": partial(peers, processes),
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
    rows = 500 if options.quick else 2_000
    graph, seconds = make_graph(rows * 2 // 5), defaultdict(list)
    for name, server in servers.items():
        if options.quick and not server:
            continue
        await once(write_singular, server, make_graph(40 if options.quick else 400))  # warms up
        await once(write_plural, server, make_graph(500 if options.quick else 5_000))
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


async def peers(processes, servers, options):
    if "neo4j" not in servers:
        return {}
    return await compare(servers["neo4j"], processes, options)


async def growth(servers, options):
    """Ten and a hundred times the entities and facts."""
    counts = (500, 5_000) if options.quick else options.rows
    if len(counts) < 2:
        return {}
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
