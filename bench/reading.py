"""How many facts come from references and furniture, and is body text lost? See docs/benchmarks/reading.md.

Our own sections cannot judge that. So one run writes passages for someone else to label, and a second scores.
"""

import argparse
import asyncio
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import redstring as rs
from redstring.records import BODY, make_id

SAMPLE = 50  # sentences of each build
CONTEXT = 80  # characters on each side of a sentence


class Reading(NamedTuple):
    """Of one file: the number of facts in each passage, for two builds, and the lines that are left out."""

    everything: Counter[str]
    default: Counter[str]
    left_out: set[str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", help="papers and pages, in any format")
    parser.add_argument("--passages", type=Path, help="write the passages to be labelled to this file")
    parser.add_argument("--labels", type=Path, help="a line for each passage: its id, and body or other")


def run(options: argparse.Namespace) -> dict:
    readings = {file.name: asyncio.run(read(file)) for file in options.files}
    passages = {
        id_of(passage): passage
        for everything, default, left_out in readings.values()
        for passage in (*sample(everything), *sample(default), *left_out)
    }
    if options.passages:
        options.passages.write_text("".join(f"{id} {passages[id]}\n" for id in sorted(passages)), "utf-8")
    rows = {
        name: {"facts, all": everything.total(), "facts": default.total(), "lines left out": len(left_out)}
        for name, (everything, default, left_out) in readings.items()
    }
    if options.labels:
        labels = dict(line.split()[:2] for line in options.labels.read_text("utf-8").splitlines() if line)
        if missing := passages.keys() - labels.keys():
            raise SystemExit(f"Error: {len(missing)} passages have no label, such as {min(missing)}")
        body = {passage for id, passage in passages.items() if labels[id] == BODY}
        for name, (everything, default, left_out) in readings.items():
            rows[name]["not body, all"] = estimate(everything, body)
            rows[name]["not body"] = estimate(default, body)
            rows[name]["body lines lost"] = len(left_out & body)
            for line in sorted(left_out & body):
                print(f"Lost from {name}: {line}")
    table = pd.DataFrame(rows).T
    table.loc["total"] = table.sum()
    if options.labels:
        table["%, all"] = 100 * table.pop("not body, all") / table["facts, all"]
        table["%"] = 100 * table.pop("not body") / table["facts"]
    print(
        f"Measured, with RuleModel. The % is of facts that are not from the body.\n{table.round(1).to_string()}"
    )
    return table.to_dict("index")


async def read(file: Path) -> Reading:
    everything = await rs.build_graph(file, model=rs.RuleModel(), sections="all", progress=False)
    default = await rs.build_graph(file, model=rs.RuleModel(), progress=False)
    part = default.parts[0]
    unread = list(part.document.text)
    for chunk in part.chunks:
        unread[chunk.start : chunk.end] = "\n" * len(chunk.text)
    lines = [" ".join(line.split()) for line in "".join(unread).splitlines() if re.search(r"\w{3}", line)]
    left_out = {f"«{line if len(line) < 300 else f'{line[:200]} … {line[-100:]}'}»" for line in lines}
    return Reading(facts_by_passage(everything), facts_by_passage(default), left_out)


def facts_by_passage(graph: rs.Graph) -> Counter[str]:
    """A passage is a fact's «sentence» with a little of what is around it."""
    text = graph.parts[0].document.text
    passages = Counter[str]()
    for start, end in zip(graph.evidence["start"], graph.evidence["end"], strict=True):
        before = text[max(0, start - CONTEXT) : start]
        passage = f"{before}«{text[start:end][:300]}»{text[end : end + CONTEXT]}"
        passages[" ".join(re.sub(r"\n+", " ¶ ", passage).split())] += 1
    return passages


def id_of(passage: str) -> str:
    return make_id(passage)[:7]


def sample(passages: Counter[str]) -> list[str]:
    """An id is a hash, so the first ids are a random sample that two builds mostly share."""
    return sorted(passages, key=id_of)[:SAMPLE]


def estimate(passages: Counter[str], body: set[str]) -> float:
    """How many of the facts are not from the body, going by the sample."""
    sampled = sum(passages[passage] for passage in sample(passages))
    others = sum(passages[passage] for passage in sample(passages) if passage not in body)
    return passages.total() * others / max(1, sampled)
