"""Merging on documents that nothing was tuned on, by the rules alone and with a judge.

A judge's replies are kept in `judge_replies/` by the hash of their request, and replayed through the product.
Only the documents for which a judge has replies are scored for it, with the rules alone beside it.
`disputed_joins.csv` has a model's blind label for each join of the rules that the held-out labels call wrong.
"""

import argparse
import asyncio
import json
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import pandas as pd

import redstring as rs
from redstring.consolidation import consolidate
from redstring.consolidation.doubts import doubts
from redstring.consolidation.judge import MAX_PAIRS, agreed, judge_pairs
from redstring.extraction.connection import connect
from redstring.overrides import NO_OVERRIDES
from redstring.records import make_id

from . import name_sets
from .merging import SETS

REPLIES = Path(__file__).with_name("judge_replies")
DISPUTED = Path(__file__).with_name("disputed_joins.csv")


def read_sets(data, held_out):
    """The labelled documents under each heading of the table."""
    sets = {}
    if held_out:
        golds = {name: rs.read_gold(held_out / f"{name}.jsonl") for name in SETS}
        sets = {name: list(name_sets.labelled_names(golds[name])) for name in SETS}
        sets["labelled names"] = [document for name in SETS for document in sets[name]]
        sets["a build with rules"] = list(name_sets.own_names([g for name in SETS for g in golds[name]]))
    sets["SmolLM3-3B's names"] = list(name_sets.small_model_names(data))
    sets["model-written names"] = list(name_sets.model_written_names(data))
    return sets


async def ask(part, model):
    """The pairs that a model calls the same, and the calls that it took."""
    async with connect(model, rs.Settings(cache=False)) as run:
        return await judge_pairs(part, run.caller, run.session, 0), run.caller.log


def replayed(part, replies):
    """The pairs that a judge's replies call the same, or None if it lacks a reply."""
    missing = []

    def complete(system, prompt):
        key = make_id(system, prompt)
        if key not in replies:
            missing.append(key)
        return replies.get(key) or json.dumps(dict.fromkeys("12345678", "unsure"))

    same, _ = asyncio.run(ask(part, rs.ChatModel(complete, name="replayed")))
    return None if missing else same


def by_the_labels(part, truth):
    """What a judge who never errs would call the same."""
    asked = list(doubts(part, NO_OVERRIDES))[:MAX_PAIRS]
    verdicts = []
    for doubt in asked:
        real = truth.get(doubt.entity.id), truth.get(doubt.other.id)
        verdicts.append("unsure" if None in real else "same" if real[0] == real[1] else "different")
    return agreed(asked, verdicts)


def mended(truth):
    """The labels, with two entities made one wherever the blind label of a disputed join says so."""
    for a, b in read_upheld():
        if a in truth and b in truth:
            truth = {id: truth[a] if real == truth[b] else real for id, real in truth.items()}
    return truth


@cache
def read_upheld():
    labels = pd.read_csv(DISPUTED, dtype=str)
    return [(row.entity_id, row.other_id) for row in labels.itertuples() if row.label == "same"]


def scores(documents, judged):
    """By the labels as they are, and as mended. `judged` has each document's pairs."""
    pairs = zip(documents, judged, strict=True)
    joined = [(consolidate(part, judged=same), truth) for (part, truth), same in pairs]
    after = name_sets.score((part, mended(truth)) for part, truth in joined)
    return name_sets.score(joined) | {
        f"mended_{key}": after[key] for key in ("duplicates_removed", "wrong_joins", "wrong")
    }


def by_reason(documents):
    """For each reason, how many of its joins and of its doubtful pairs the labels call one entity."""
    counts = defaultdict(Counter)
    for part, truth in documents:
        names = {entity.name: entity.id for entity in part.entities}
        pairs = [("doubtful", d.reason, d.entity.id, d.other.id) for d in doubts(part, NO_OVERRIDES)]
        for merge in consolidate(part).merges:
            reason, _, joined = merge.reason.partition(': "')
            ends = [names[name] for name in joined[:-1].split('" for "')] if joined else []
            pairs.append(("joined", reason, *(ends or (merge.entity_id, merge.into))))
        for fate, reason, a, b in pairs:
            counts[fate, reason].update(pairs=1, same=int(truth[a] == truth[b]))
    return pd.DataFrame(counts).T.sort_index()


def run(options: argparse.Namespace) -> dict:
    sets = read_sets(options.data, options.held_out)
    judges = {file.stem: json.loads(file.read_text("utf-8")) for file in sorted(REPLIES.glob("*.json"))}
    rows = {}
    for name, documents in sets.items():
        rows[f"{name}: rules"] = scores(documents, [()] * len(documents))
        rows[f"{name}: a perfect judge"] = scores(documents, [by_the_labels(*d) for d in documents])
        if options.judge_url:
            model = rs.Endpoint(options.judge_url)
            judged = [asyncio.run(ask(part, model))[0] for part, _ in documents]
            rows[f"{name}: your judge"] = scores(documents, judged)
        for judge, kept in judges.items():
            asked = [
                d for d in documents if make_id(f"{name}: {d.part.document.source}") in kept["documents"]
            ]
            verdicts = [(d, replayed(d.part, kept["replies"])) for d in asked]
            answered = [d for d, same in verdicts if same is not None]
            judged = [same for _, same in verdicts if same is not None]
            if len(answered) < len(asked):
                print(f"{name}: {len(asked) - len(answered)} document(s) now ask {judge} something else")
            if answered:
                rows[f"{name}: rules, where {judge} judged"] = scores(answered, [()] * len(answered))
                rows[f"{name}: {judge}"] = scores(answered, judged)
    table = pd.DataFrame(rows).T.drop(columns="wrong_merges")
    print("Rules are measured, a perfect judge is simulated from the labels, and kept replies are replayed")
    print(table.to_string(float_format="{:.3g}".format), end="\n\n")
    if options.held_out:
        print(by_reason(sets["labelled names"]).to_string())
    return rows
