"""Merging: `group_names` beside two baselines on the labelled names, and its speed on made-up ones."""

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

from redstring.consolidation import group_names
from redstring.lab.drift import variant_pairs
from redstring.lab.grading import grade_grouping, read_gold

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
    """The documents of each set and of all. Every third of a set, by sorted id, was unseen in tuning."""
    sets = {name: sorted(read_gold(data / f"{name}.jsonl"), key=lambda gold: gold.id) for name in SETS}
    return sets | {
        "pooled": [gold for golds in sets.values() for gold in golds],
        "tuned": [gold for golds in sets.values() for i, gold in enumerate(golds) if i % 3 != 2],
        "unseen": [gold for golds in sets.values() for gold in golds[2::3]],
    }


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
    start = time.perf_counter()
    group_names(names, text)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"names": count, "characters": len(text), "seconds": seconds, "peak_mb": peak / 1e6}


def time_variant_pairs(count):
    names = [name for name, _ in made_up_names(count)]
    start = time.perf_counter()
    variant_pairs(names)
    return {"names": count, "seconds": time.perf_counter() - start}


def run(options: argparse.Namespace) -> dict:
    splits = read_splits(options.data)
    scores = {
        method: {split: grade_grouping(group, golds) for split, golds in splits.items()}
        for method, group in METHODS.items()
    }
    cell = "{duplicates_removed:.1%} / {wrong_merges:.1%}".format_map
    print("Duplicates removed / wrong merges, on the labelled names (measured)")
    print(pd.DataFrame(scores).map(cell).to_string(), end="\n\n")

    # A process of its own, so that the peak memory is that of the grouping.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        grouping = pool.submit(time_grouping, 10_000 if options.quick else 100_000).result()
    pairs = time_variant_pairs(50_000)
    print("Made-up names (measured)")
    print(
        "group_names: {names:,} in {characters:,} characters, {seconds:.1f} s, {peak_mb:.0f} MB".format_map(
            grouping
        )
    )
    print("variant_pairs: {names:,}, {seconds:.2f} s".format_map(pairs))
    return {**scores, "scale": {"group_names": grouping, "variant_pairs": pairs}}
