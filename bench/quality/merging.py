"""Merging: `group_names` beside two baselines on labelled names, a build's own joins, and speed."""

import argparse
import multiprocessing
import random
import re
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations

import networkx as nx
import pandas as pd
from rapidfuzz import fuzz, utils

import redstring as rs
from redstring.consolidation import consolidate, group_names

from .name_sets import extract

SETS = ("litbank", "gum", "redocred")


def baseline(alike):
    """A grouping that joins, transitively, every two names of one type that are `alike`."""

    def group(names, text):
        graph = nx.Graph()
        graph.add_nodes_from(names)
        graph.add_edges_from((a, b) for a, b in combinations(names, 2) if a[1] == b[1] and alike(a[0], b[0]))
        return nx.connected_components(graph)

    return group


def nested(a, b):
    short, long = sorted((set(re.findall(r"\w+", name.lower())) for name in (a, b)), key=len)
    return short <= long


METHODS = {
    "group_names": group_names,
    "token_subset": baseline(nested),
    "rapidfuzz": baseline(lambda a, b: fuzz.WRatio(a, b, processor=utils.default_process) >= 80),
}


def read_splits(data):
    """The documents of each set and of all. Every third of a set, by sorted id, is held out."""
    sets = {name: sorted(rs.read_gold(data / f"{name}.jsonl"), key=lambda gold: gold.id) for name in SETS}
    return sets | {
        "pooled": [gold for golds in sets.values() for gold in golds],
        "tuned": [gold for golds in sets.values() for i, gold in enumerate(golds) if i % 3 != 2],
        "unseen": [gold for golds in sets.values() for gold in golds[2::3]],
    }


def time_consolidation(documents):
    """Milliseconds of CPU time for 3,000 characters."""
    parts = extract(documents)
    start = time.process_time()
    for part in parts:
        consolidate(part)
    return (time.process_time() - start) * 1000 / (sum(len(d.text) for d in documents) / 3000)


def made_up_names(count):
    """Distinct names in which short forms, rivals and a few very common words abound."""
    rng = random.Random(0)
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    words = ["".join(rng.choices(syllables, k=3)).title() for _ in range(count // 3)]
    shapes = {
        "person": ("{0} {1}", "{1}", "Dr. {1}", "John {1}", "{0} Smith"),
        "organization": ("University of {0}", "{0} {1} Company", "{0} {1}"),
        "place": ("{0}", "New {0}", "{0} River"),
    }
    shaped, names = [(shape, type) for type in shapes for shape in shapes[type]], {}
    while len(names) < count:
        shape, type = rng.choice(shaped)
        names.setdefault(shape.format(*rng.choices(words, k=2)), type)
    return list(names.items())


def time_grouping(count):
    names = made_up_names(count)
    text = " ".join(f"That spring they wrote about {name} in the papers." for name, _ in names)
    group_names(names[:100], "")  # the word lists load on first use
    start = time.process_time()
    group_names(names, text)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"names": count, "characters": len(text), "seconds": seconds, "peak_mb": peak / 1e6}


def time_variant_pairs(count):
    names = [name for name, _ in made_up_names(count)]
    start = time.process_time()
    rs.variant_pairs(names)
    return {"names": count, "seconds": time.process_time() - start}


def run(options: argparse.Namespace) -> dict:
    splits = read_splits(options.data)
    scores = {
        method: {split: rs.grade_grouping(group, golds) for split, golds in splits.items()}
        for method, group in METHODS.items()
    }
    labelled = [gold.document for gold in splits["pooled"]]
    built = rs.Graph([consolidate(part) for part in extract(labelled)])
    scores["a build"] = {split: rs.grade(built, golds) for split, golds in splits.items()}
    cell = "{duplicates_removed:.1%} / {wrong_joins:.1%}".format_map
    print("Duplicates removed / wrong joins (measured)")
    print(pd.DataFrame(scores).map(cell).to_string(), end="\n\n")

    book = (options.data / "texts" / "darwin_origin_of_species.txt").read_text(encoding="utf-8")
    cost = {"book": time_consolidation([rs.Document(book)]), "labelled": time_consolidation(labelled)}
    print(
        "consolidate, ms for 3,000 characters: {book:.2f} (book), {labelled:.2f} (labelled)\n".format_map(
            cost
        )
    )

    # Each in a process of its own, so that the peak memory is that of the grouping and no cache is warm.
    count = 10_000 if options.quick else 100_000
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        tenth, grouping = pool.map(time_grouping, [count // 10, count])
    grouping["growth"] = grouping["seconds"] / tenth["seconds"]
    pairs = time_variant_pairs(50_000)
    print("Made-up names (measured)")
    print(
        "group_names: {names:,} in {characters:,} characters, {seconds:.1f} s, {peak_mb:.0f} MB".format_map(
            grouping
        )
    )
    print("That is {growth:.1f} times the time for a tenth of the names".format_map(grouping))
    print("variant_pairs: {names:,}, {seconds:.2f} s".format_map(pairs))
    return {**scores, "scale": {"group_names": grouping, "variant_pairs": pairs, "ms_per_chunk": cost}}
