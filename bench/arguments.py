"""Argument mining against human labels, and all six phases on a chapter. See docs/benchmarks/arguments.md.

The local model's replies are cached, so a stopped run resumes.
"""

import argparse
import asyncio
import json
import re
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pandas as pd

import redstring as rs
from redstring.text.sentences import sentence_spans

from .neo4j_server import Neo4jServer

SETS = ("abstrct", "microtexts")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rules-only", action="store_true", help="leave out the local model")
    parser.add_argument("--chapter", type=int, help="instead, run every phase on this chapter of Darwin")


def run(options: argparse.Namespace) -> dict:
    models = {"rules": rs.RuleModel()} | (
        {} if options.quick or options.rules_only else {"local": rs.LocalModel()}
    )
    if options.chapter:
        return asyncio.run(chapter(options, [*models.values()][-1]))
    scores = {}
    for name in SETS:
        golds = [json.loads(line) for line in (options.data / f"{name}.jsonl").open(encoding="utf-8")]
        found = {
            "every sentence, supporting the final one": [baseline(gold, final=True) for gold in golds],
            "every sentence, supporting the one before": [baseline(gold, final=False) for gold in golds],
            **{label: asyncio.run(mined(golds, model)) for label, model in models.items()},
        }
        scores[name] = {method: score(golds, results) for method, results in found.items()}
        print(f"{name}, measured\n{pd.DataFrame(scores[name]).T.round(3).to_string()}\n")
    return scores


def baseline(gold: dict, final: bool) -> tuple[dict, set]:
    spans = sentence_spans(gold["text"])
    atoms = {span: "hypothesis" if span == spans[-1 if final else 0] else "evidence" for span in spans}
    pairs = [(span, spans[-1]) for span in spans[:-1]] if final else [(b, a) for a, b in pairwise(spans)]
    return atoms, {(source, "support", target) for source, target in pairs}


async def mined(golds: list, model) -> list[tuple[dict, set]]:
    documents = [rs.Document(gold["text"], source=gold["id"]) for gold in golds]
    # Entities only help to pair atoms, so rules find them for both models.
    graph = await rs.build_graph(documents, model=rs.RuleModel(), progress=False)
    theory = (await rs.theory.mine_arguments(graph, model=model, concurrency=4)).theory
    results = []
    for document in documents:
        atoms = [atom for atom in theory.atoms if atom.document_id == document.id]
        spans = {atom.id: (atom.start, atom.end) for atom in atoms}
        links = {
            (spans[r.source], r.type.lower()[:-1], spans[r.target]) for r in theory.links if r.source in spans
        }
        results.append(({spans[atom.id]: atom.role for atom in atoms}, links))
    return results


def counts(gold: dict, atoms: dict, links: set) -> dict:
    """An atom matches a labelled span, one to one, if their overlap is at least half of their union."""
    matched: dict[tuple, dict] = {}
    for labelled in gold["arguments"]:
        start, end = labelled["span"]
        for a, b in atoms:
            if (a, b) not in matched and 2 * (min(b, end) - max(a, start)) >= max(b, end) - min(a, start):
                matched[a, b] = labelled
                break
    true = {(link["source"], link["type"], link["target"]) for link in gold["argument_links"]}
    named = [(matched[a]["id"], type, matched[b]["id"]) for a, type, b in links if {a, b} <= matched.keys()]
    roles = sum(
        (atoms[span] == "evidence") == (labelled["role"] == "premise") for span, labelled in matched.items()
    )
    both = len(atoms) + len(gold["arguments"])
    return {
        **{"atom": 2 * len(matched), "atom of": both, "atom_and_role": 2 * roles, "atom_and_role of": both},
        **{"link": 2 * len(true.intersection(named)), "link of": len(links) + len(true)},
    }


def score(golds: list, results: list) -> dict:
    """The rules were written with every third document in view. The others are a validation set."""
    scores = {}
    for suffix, step in {"": (0, 1, 2), "_validation": (1, 2)}.items():
        total: Counter[str] = Counter()
        for n, (gold, result) in enumerate(zip(golds, results, strict=True)):
            total.update(counts(gold, *result) if n % 3 in step else {})
        scores |= {f"{k}_f1{suffix}": total[k] / total[f"{k} of"] for k in ("atom", "atom_and_role", "link")}
    return scores


async def chapter(options: argparse.Namespace, model) -> dict:
    book = (options.data / "texts" / "darwin_origin_of_species.txt").read_text(encoding="utf-8")
    headings = [*re.finditer(r"(?m)^(\d+)\. [A-Z]{3}", book)]
    texts = {int(a[1]): book[a.start() : b.start()] for a, b in pairwise(headings)}
    if options.chapter not in texts:
        raise rs.InputError(f"--chapter must be one of {sorted(texts)}")
    document, stored = rs.Document(texts[options.chapter], source=f"chapter {options.chapter}"), []
    for name in ("embedded", "neo4j"):  # the second build is answered by the cache
        with Neo4jServer() if name == "neo4j" else tempfile.TemporaryDirectory() as home:
            login = {"user": home.user, "password": home.password} if name == "neo4j" else {}
            async with rs.open_store(home.uri if login else Path(home, "graph.db"), **login) as store:
                settings = {"embedder": rs.EmbeddingModel(), "concurrency": 4, "phases": 6}
                graph = await rs.build_graph(document, model=model, store=store, **settings)
                stored.append(await store.read_graph())
        print(name, graph, graph.calls.groupby(["kind", "cached"]).size().to_dict())
    tables = ("entities", "triples", "mentions", "atoms", "argument_links", "communities")
    figures = {
        "characters": len(document.text),
        **{name: len(getattr(graph, name)) for name in tables},
        "inferred": len(graph.theory.inferred),
        "descriptions": len(graph.theory.descriptions),
        "same_in_both_stores": all(getattr(g, t).equals(getattr(graph, t)) for g in stored for t in tables),
        "quotes_match_spans": all(
            a.text == document.text[a.start : a.end] for g in stored for a in g.theory.atoms
        ),
        "converged": graph.theory.converged,
    }
    print(pd.Series(figures).to_string())
    return figures
