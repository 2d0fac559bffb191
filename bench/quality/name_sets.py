"""Documents whose names are not yet joined, each with labels that say which names are one entity."""

import asyncio
import gzip
import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import redstring as rs
from bench.concurrency import duplicates
from bench.concurrency.measuring import SIZES
from bench.extraction.arms import DEFAULT
from bench.extraction.replies import COMMITTED, read_records
from bench.extraction.texts import read_texts
from redstring.lab.grading import _count_groups, _key, _merging, _sole_owners
from redstring.tools import normalise

REPRODUCTION = Path(__file__).parents[2] / "notebooks" / "runs" / "reproduction"
TUNED_ON = {"model": "SmolLM3-3B", "concurrency": 8, "carryover": "recent", "repeat": 0}
ARTICLE = "texts/philosophers_stone_wikipedia.txt"


class Labelled(NamedTuple):
    """`truth` has the real entity for the id of each name that is labelled."""

    part: rs.DocumentGraph
    truth: dict[str, str]


def extract(documents, model=None):
    """The documents as a model extracts them, before any join. By default, as the rules do."""
    options = {"consolidate": False, "progress": False, "cache": False}
    return asyncio.run(rs.build_graph(documents, model=model or rs.RuleModel(), **options)).parts


def labelled_names(golds):
    """The names of the labels themselves, less those that two entities share, as in `grade_grouping`."""
    for gold in golds:
        owners = _sole_owners(gold, str.casefold)
        spelled = {name.casefold(): name for entity in gold.entities for name in reversed(entity.names)}
        entities = {gold.document.entity(spelled[key], owner.type): owner.id for key, owner in owners.items()}
        truth = {entity.id: real for entity, real in entities.items()}
        yield Labelled(rs.DocumentGraph(gold.document, entities=sorted(entities, key=lambda e: e.id)), truth)


def own_names(golds, model=None):
    """A build's own names. Those that the labels have too are scored, as in `grade`."""
    for gold, part in zip(golds, extract([gold.document for gold in golds], model), strict=True):
        owners = _sole_owners(gold, _key)
        yield Labelled(part, {e.id: owners[_key(e.name)].id for e in part.entities if _key(e.name) in owners})


def model_written_names(data):
    """The names in the model-written replies of the extraction benchmark, for its labelled articles."""
    texts = read_texts(data)
    records = read_records(DEFAULT, COMMITTED, [text.document for text in texts])
    replies = {record["text"]: record["reply"] for record in records}
    for gold in (text.gold for text in texts if text.gold):
        reply = replies[gold.document.digest]
        yield from own_names([gold], rs.ChatModel(lambda system, prompt, reply=reply: reply, name="written"))


def small_model_names(data):
    """The names of the reproduction's three runs that were read while tuning, without their facts."""
    labels = duplicates.labels_of(REPRODUCTION)
    text = (data / ARTICLE).read_text("utf-8")
    for file in sorted(REPRODUCTION.glob("replies/*.jsonl.gz")):
        key = file.name.split(".")[0]
        run = json.loads(gzip.decompress((REPRODUCTION / "runs" / f"{key}.json.gz").read_bytes()))
        names = duplicates.read_names(REPRODUCTION, key)
        was_read = run["row"].items() >= TUNED_ON.items() and run["row"]["chunk_size"] in SIZES
        if was_read and duplicates.measure(names, labels):
            document = rs.Document(text, key)
            entities = [document.entity(row.name, row.type) for row in names.itertuples()]
            real = {entity.id: labels[normalise(entity.name), entity.type][2] for entity in entities}
            truth = {id: entity for id, entity in real.items() if entity not in duplicates.LEFT_OUT}
            yield Labelled(rs.DocumentGraph(document, entities=entities), truth)


def score(joined):
    """The scores of `Labelled` documents whose parts have their merges, with the counts behind them."""
    counts = Counter()
    for part, truth in joined:
        _count_groups(counts, [(real, part.heads.get(id, id)) for id, real in truth.items()])
    joins = counts["names"] - counts["groups"]
    wrong = counts["pieces"] - counts["groups"]
    return _merging(counts) | {
        "duplicates": counts["names"] - counts["entities"],
        "joins": joins,
        "wrong": wrong,
    }
