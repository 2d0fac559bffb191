"""Entity and linked-pair F1 on redocred. The local model's replies are cached, so a stopped run resumes."""

import argparse
import asyncio
import random

import pandas as pd

import redstring as rs

from ..extraction.measured import measure
from .merging import read_splits

COLUMNS = ["entity_f1", "pair_f1", "pair_precision", "pair_recall"]
PEERS = ("redstring", "neo4j-graphrag")
PEER_DOCUMENTS = 4  # a peer takes a minute or more for each


def run(options: argparse.Namespace) -> dict:
    golds = read_splits(options.data)["redocred"]
    first = rs.read_gold(options.data / "redocred.jsonl")[:PEER_DOCUMENTS]
    splits = {"all": golds, "unseen": golds[2::3], f"first {PEER_DOCUMENTS}": first}
    scores = {}
    for name, model in {
        "rules": rs.RuleModel(),
        **({"local": rs.LocalModel()} if options.local else {}),
    }.items():
        graph = asyncio.run(rs.build_graph([gold.document for gold in golds], model=model, concurrency=4))
        scores[name] = {split: rs.grade(graph, some) for split, some in splits.items()}
        if not options.quick:
            print_facts(name, graph, splits["unseen"])
    del model  # stops its server before the peers start theirs
    for peer in PEERS if options.local else ():
        scores[f"peer {peer}"] = {f"first {PEER_DOCUMENTS}": measure(peer, first)}
    rows = {(name, split): row for name, by_split in scores.items() for split, row in by_split.items()}
    print("Extraction on redocred (measured)")
    print(pd.DataFrame(rows).T.reindex(columns=COLUMNS).astype(float).round(3).to_string(), end="\n\n")
    return scores


def print_facts(name: str, graph: rs.Graph, golds: list) -> None:
    """Fifty facts, for a reader to judge their predicates and directions."""
    facts = graph.triples[graph.triples["document"].isin([gold.id for gold in golds])]
    print(f"Fifty facts from {name}, drawn from the unseen documents")
    for fact in random.Random(0).sample(list(facts.itertuples()), min(50, len(facts))):
        print(f"  {fact.source_name} -[{fact.predicate}]-> {fact.target_name}   | {fact.sentence[:200]}")
