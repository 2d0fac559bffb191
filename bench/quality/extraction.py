"""Entity and linked-pair F1 on redocred, and what the local model makes of three kinds of text.

The local model's replies are cached, so a stopped run resumes.
"""

import argparse
import asyncio
import random

import pandas as pd

import redstring as rs
from redstring.extraction.findings import Listed
from redstring.extraction.grounding import REPEAT
from redstring.extraction.replies import read_reply
from redstring.lab.grading import ratio
from redstring.models.base import Reply

from ..extraction.texts import ARTICLES, UNSEEN, Text, read_texts
from .merging import read_splits

COLUMNS = ["entity_f1", "pair_f1", "pair_precision", "pair_recall"]
SHOWN = {"articles": 60, "darwin": 20, "abstracts": 20}
STOPPED = ("looped", "cut off")
FEW = f"{ARTICLES} articles"


def run(options: argparse.Namespace) -> dict:
    sets = read_splits(options.data)
    golds = sets["redocred"]
    splits = {"all": golds, "unseen": golds[UNSEEN::3], FEW: golds[UNSEEN::3][:ARTICLES]}
    graph = asyncio.run(rs.build_graph([gold.document for gold in golds], model=rs.RuleModel()))
    scores = {"rules": {split: rs.grade(graph, some) for split, some in splits.items()}}
    if not options.quick:
        for name in ("litbank", "gum"):
            other = asyncio.run(rs.build_graph([gold.document for gold in sets[name]], model=rs.RuleModel()))
            scores["rules"][name] = rs.grade(other, sets[name])
        unseen = graph.triples["document"].isin([gold.id for gold in splits["unseen"]])
        print_facts("the unseen articles, by rules", graph.triples[unseen], SHOWN["articles"])
    kinds = {}
    if options.local:
        with rs.LocalModel() as model:
            graphs = asyncio.run(read_kinds(read_texts(options.data), model))
        scores["local"] = {FEW: rs.grade(graphs["articles"], splits[FEW])}
        for kind, graph in graphs.items():
            kinds[kind] = counts(graph)
            print_facts(f"the kind {kind}, by the local model", graph.triples, SHOWN[kind])
        table = pd.DataFrame.from_dict(kinds, orient="index")
        print(f"The local model on each kind of text (measured)\n{table.round(3).to_string()}\n")
    rows = {(name, split): row for name, by_split in scores.items() for split, row in by_split.items()}
    print("Extraction, on redocred unless another set is named (measured)")
    print(pd.DataFrame(rows).T.reindex(columns=COLUMNS).astype(float).round(3).to_string(), end="\n\n")
    return scores | {"kinds": kinds}


async def read_kinds(texts: list[Text], model) -> dict[str, rs.Graph]:
    graphs = {}
    for kind in dict.fromkeys(text.kind for text in texts):
        documents = [text.document for text in texts if text.kind == kind]
        graphs[kind] = await rs.build_graph(documents, model=model, concurrency=4, allow_partial=True)
    return graphs


def counts(graph: rs.Graph) -> dict:
    """A record is a fact, a distinct name, or an unreadable line of a reply. A repeat is not a loss."""
    calls = [call for call in graph.call_log if call.outcome in ("ok", *STOPPED)]
    records = sum(map(count_records, calls))
    reasons = [why for call in calls for _, why in call.dropped]
    repeats = reasons.count(REPEAT)
    characters = sum(len(part.document.text) for part in graph.parts)
    facts = sum(len(part.joined_triples) for part in graph.parts)
    return {
        "texts": len(graph.parts),
        "failed_chunks": sum(len(part.failed) for part in graph.parts),
        "facts": facts,
        "facts_per_1000_characters": 1000 * facts / characters,
        "replies": len(calls),
        "stopped": ratio(sum(call.outcome in STOPPED for call in calls), len(calls)),
        "records": records,
        "dropped": ratio(len(reasons) - repeats, records),
        "repeated": ratio(repeats, records),
    }


def count_records(call) -> int:
    records = read_reply(Reply(call.reply, call.outcome))
    names = {(record.name, record.type) for record in records if isinstance(record, Listed)}
    # A date that is listed twice is dropped twice, so it counts twice.
    refused = [text for text, why in call.dropped if why == "a date or a number"]
    return len(names) + len(refused) - len(set(refused)) + sum(not isinstance(r, Listed) for r in records)


def print_facts(title: str, facts: pd.DataFrame, count: int) -> None:
    """A fixed draw, for a reader to judge each fact against the sentence that it cites."""
    drawn = random.Random(0).sample(list(facts.itertuples()), min(count, len(facts)))
    print(f"{len(drawn)} of {len(facts)} facts from {title}")
    for number, fact in enumerate(drawn, 1):
        guessed = " (a guess)" if fact.guessed else ""
        print(f"{number:3}. {fact.source_name} -[{fact.predicate}]-> {fact.target_name}")
        print(f"     {fact.document}{guessed}: {' '.join(fact.sentence.split())}")
    print()
