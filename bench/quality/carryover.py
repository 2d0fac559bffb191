"""Drift before consolidation on litbank, for each kind of carryover."""

import argparse
import asyncio

import pandas as pd

import redstring as rs

from .merging import read_splits

ARMS = [("recent", 1), ("indexed", 8), ("recent", 8), ("none", 8)]
COLUMNS = ["extra_nodes", "wrong_merges", "entity_recall"]
LOCAL_DOCUMENTS = 3  # the first by id; the local model runs only the first two arms


def absorbed(graph: rs.Graph, golds: list) -> float:
    """Wrong merges at extraction: further gold entities among a node's name and aliases, per entity found.

    `grade` cannot see these, since it looks only at the nodes that consolidation joins.
    """
    wrong, found = 0, set()
    for part, gold in zip(graph.parts, golds, strict=True):
        owners: dict[str, set[str]] = {}
        for entity in gold.entities:
            for name in entity.names:
                owners.setdefault(name.casefold(), set()).add(entity.id)
        for node in part.entities:
            named = [owners.get(name.casefold(), set()) for name in (node.name, *node.aliases)]
            ids = {(gold.id, *ids) for ids in named if len(ids) == 1}
            wrong, found = wrong + max(0, len(ids) - 1), found | ids
    return wrong / len(found)


async def score(model, golds: list, carryover: str, concurrency: int) -> dict:
    pipeline = rs.ExtractionPipeline(model, chunk_size=1500, carryover=carryover, concurrency=concurrency)
    graph = await pipeline.extract(
        [gold.document for gold in golds], progress=isinstance(model, rs.LocalModel)
    )
    return rs.grade(graph, golds) | {"wrong_merges": absorbed(graph, golds)}


def run(options: argparse.Namespace) -> dict:
    golds = read_splits(options.data)["litbank"]
    plans = [("rules", rs.RuleModel(), golds, ARMS)]
    if options.local:
        plans.append(("local", rs.LocalModel(), golds[:LOCAL_DOCUMENTS], ARMS[:2]))
    scores = {
        f"{name}, {carryover}, K={concurrency}": asyncio.run(score(model, some, carryover, concurrency))
        for name, model, some, arms in plans
        for carryover, concurrency in arms
    }
    print("Carryover on litbank at 1,500 characters, before consolidation (measured)")
    print(pd.DataFrame(scores).T[COLUMNS].round(4).to_string(), end="\n\n")
    return scores
