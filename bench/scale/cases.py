"""The work of each case, done in the folder of inputs."""

import asyncio
import inspect
import os
import sys
from dataclasses import replace
from functools import partial
from time import perf_counter

import redstring as rs
from redstring.text.reading import read_documents

from .inputs import made_up, names

RULES = {"model": rs.RuleModel(), "progress": False}
FACTS = "MATCH (a:Entity)-[r:RELATES]->(b:Entity) RETURN a.name, r.predicate, b.name"
build, sweep = (
    partial(rs.build_graph, **RULES),
    partial(rs.sweep, chunk_size=[1500, 3000], concurrency=8, **RULES),
)

# A command may use the store that one before it made.
CLI = {
    "cli plan": "plan book.txt",
    "cli build": "build book.txt --model rules --store book.db",
    "cli build, PDF": "build book.pdf --model rules --store pdf.db",
    "cli build, six phases": "build book.txt --model rules --store six.db --phases 6 --export six.json",
    "cli build, embedder": "build book.txt --model rules --store vectors.db --embedder local",
    "cli search": "search pigeons --store vectors.db",
    "cli sweep": "sweep book.txt --model rules --chunk-size 1500,3000 --concurrency 8 --out sweep",
    "cli build, corpus": "build corpus.jsonl --model rules --store corpus.db",
    "cli build, corpus unchanged": "build corpus.jsonl --model rules --store corpus.db",
    "cli query": f"query '{FACTS}' --store corpus.db",
}
QUICK = ["read .pdf", "build_graph", "phases 3 to 6", "fuse", "weigh", "group_names", "cli build, corpus"]


def book(size):
    return build("book.txt")


def study(size):
    return sweep("book.txt")


def library(size):
    return build("gold.jsonl")


def table(size):
    import pandas as pd

    return pd.read_json("corpus.jsonl", lines=True)


def cluster(size):
    from distributed import Client

    return Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


async def stored(size):
    store = await rs.open_store("library.db")
    await store.write_graph(await library(size))
    return store


async def embedded(size):
    store = await rs.open_store("embedded.db", embedder=rs.EmbeddingModel())
    await build("gold.jsonl", store=store)
    return store


async def on_neo4j(client=None):
    tenant = os.getcwd()  # one for each size
    await rs.build_corpus(
        "gold.jsonl", store=os.environ["NEO4J_URI"], tenant=tenant, cluster=client, concurrency=2, **RULES
    )


async def half_the_corpus(size, store):
    """Store 500 or 5,000 documents that all share two names, and give the store with the next five."""
    documents = read_documents("corpus.jsonl", tenant=os.getcwd())  # one for each size
    documents = [replace(d, text=f"{d.text}\n\nAnna Holt read this in Buenos Aires.") for d in documents]
    half = len(documents) // 2
    await rs.build_corpus(documents[:half], store=store, **RULES)
    return store, documents[half : half + 5]


async def add_one_by_one(given):
    store, documents = given
    for document in documents:
        await build(document, store=store)


async def write(graph):
    async with rs.open_store("copy.db") as store:
        await store.write_graph(graph)


async def remove(store):
    await store.remove_document(*(await store.query("MATCH (d:Document) RETURN d.source AS s"))["s"][::2])


async def theory(graph):
    rs.theory.candidates(graph)
    for phase in (rs.theory.infer_relations, rs.theory.describe_entities, rs.theory.mine_arguments):
        graph = await phase(graph, **RULES)
    graph = await rs.theory.weigh(await rs.theory.fuse(graph))
    rs.theory.contested(graph), rs.theory.unsupported(graph), rs.plot.arguments(graph)


def draw(study):
    graph, plot = study.graphs[0], rs.plot
    plot.explore(graph), plot.chunk(graph, 0), plot.passages(graph, graph.entities["name"][0])
    of_study = [f(study) for f in (plot.drift, plot.heatmap, plot.tradeoff, plot.facts, plot.coverage)]
    for ax in (*of_study, *(f(graph) for f in (plot.timeline, plot.spellings, plot.graph))):
        ax.figure.canvas.draw()


async def tuner(size):
    return rs.Tuner(await study(size))


def slide(tuner):
    for size in range(1000, 3500, 250):
        tuner.chunk_size.value = size


# Each case is what prepares its input, which is not timed, and what is done with that.
API = {
    **{
        f"read .{suffix}": (int, lambda _, suffix=suffix: read_documents(f"book.{suffix}"))
        for suffix in ("txt", "md", "html", "docx", "pdf")
    },
    "read a DataFrame": (table, read_documents),
    "plan": (int, lambda _: rs.plan("book.txt")),
    "ExtractionPipeline": (
        int,
        lambda _: rs.ExtractionPipeline(RULES["model"]).extract("book.txt", progress=False),
    ),
    "build_graph": (int, lambda _: build("book.txt", store="graph.db")),
    "phases 3 to 6": (book, theory),
    "build_corpus, Neo4j": (int, lambda _: on_neo4j()),
    "build_corpus, Neo4j, Dask": (cluster, on_neo4j),
    "add five documents": (partial(half_the_corpus, store="half.db"), add_one_by_one),
    "add five documents, Neo4j": (
        lambda size: half_the_corpus(size, os.environ["NEO4J_URI"]),
        add_one_by_one,
    ),
    "DataFrames": (library, lambda g: (g.entities, g.triples, g.mentions, g.merges, g.chunks, g.calls)),
    "export": (library, lambda graph: [graph.export(f"a.{kind}") for kind in ("json", "graphml", "csv")]),
    "grade": (library, lambda graph: rs.grade(graph, rs.read_gold("gold.jsonl"))),
    "write_graph": (library, write),
    "read_graph": (stored, lambda store: store.read_graph()),
    "remove_document": (stored, remove),
    "search": (embedded, lambda store: store.search("a river in Europe")),
    "fuse": (made_up, rs.theory.fuse),
    "weigh": (made_up, rs.theory.weigh),
    "group_names": (names, lambda given: rs.group_names(given, "")),
    "variant_pairs": (names, lambda given: rs.variant_pairs(name for name, _ in given)),
    "sweep": (int, study),
    "save and load a study": (study, lambda study: rs.Study.load(study.save("study"))),
    "analyse a study": (study, lambda study: (study.effects, study.recommend(floor=0))),
    "plots and pages": (study, draw),
    "Simulator": (study, lambda study: rs.Simulator.fit(study).predict("book.txt", concurrency=8)),
    "Tuner, opened": (study, lambda study: rs.Tuner(study)),
    "Tuner, ten moves": (tuner, slide),
}


async def time_case(name, size):
    async def done(result):
        # A Dask client and a store are awaitable too, and are ready as they are.
        return await result if inspect.iscoroutine(result) else result

    prepare, work = API[name]
    given = await done(prepare(int(size)))
    began = perf_counter()
    await done(work(given))
    print(perf_counter() - began)


def main():
    asyncio.run(time_case(*sys.argv[1:]))
