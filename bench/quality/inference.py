"""What phase 3 does to linked pairs on redocred, in chunks small enough that pairs fall apart."""

import argparse
import asyncio
from dataclasses import replace

import pandas as pd

import redstring as rs
from redstring.records import RELATED, Triple, normalise

from .merging import read_splits

CHUNKS = {"chunk_size": 400, "overlap": 0, "concurrency": 4}
DOCUMENTS, CALLS = 24, 6


def run(options: argparse.Namespace) -> dict:
    golds = read_splits(options.data)["redocred"][2::3][:DOCUMENTS]
    # Rules do the extraction, so that the rows differ in phase 3 alone.
    graph = asyncio.run(
        rs.build_graph([g.document for g in golds], model=rs.RuleModel(), progress=False, **CHUNKS)
    )
    graphs = {"before": graph, "every candidate accepted": accepted(graph)}
    if options.local:
        graphs["verified by local"] = asyncio.run(
            rs.theory.infer_relations(graph, model=rs.LocalModel(), max_calls=CALLS)
        )
    scores = {}
    for name, found in graphs.items():
        grades = rs.grade(found, golds)
        scores[name] = {"inferred": len(found.theory.inferred)} | {
            k: v for k, v in grades.items() if "pair" in k
        }
    print(f"Phase 3 on redocred (measured)\n{pd.DataFrame(scores).T.round(3).to_string()}\n")
    return scores


def accepted(graph: rs.Graph) -> rs.Graph:
    """The graph if the model said yes to every pair that it is asked about."""
    ids = {(p.document.source, normalise(e.name)): e.id for p in graph.parts for e in p.joined_entities}
    pairs = rs.theory.candidates(graph, 8 * CALLS).itertuples()
    facts = [
        Triple(ids[p.document, normalise(p.name)], RELATED, ids[p.document, normalise(p.other)])
        for p in pairs
    ]
    return replace(graph, theory=replace(graph.theory, inferred=facts))
