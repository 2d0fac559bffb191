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

SAMPLE = 40  # passages, for the facts and for the mentions of each build
CONTEXT = 90  # characters on each side of a passage
BUILDS = {"all": "all", "default": BODY}


class Reading(NamedTuple):
    """Of one file: how many facts or mentions each build has in each passage, and the lines left out."""

    tallies: dict[str, Counter[str]]
    left_out: set[str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", help="papers and pages, in any format")
    parser.add_argument("--passages", type=Path, help="write the passages to be labelled to this file")
    parser.add_argument("--labels", type=Path, help="a line for each passage: its id, and body or other")


def run(options: argparse.Namespace) -> dict:
    readings = {file.name: asyncio.run(read(file)) for file in options.files}
    passages: dict[str, str] = {}
    for tallies, left_out in readings.values():
        for chosen in (*map(sample, tallies.values()), left_out):
            passages |= {id_of(passage): passage for passage in chosen}
    if options.passages:
        options.passages.write_text("".join(f"{id} {passages[id]}\n" for id in sorted(passages)), "utf-8")
    counts = table(
        {name: {key: tally.total() for key, tally in r.tallies.items()} for name, r in readings.items()}
    )
    print(f"Measured, with RuleModel\n{counts.to_string()}\n")
    if not options.labels:
        return {"counts": counts.to_dict("index")}
    labels = dict(line.split()[:2] for line in options.labels.read_text("utf-8").splitlines() if line)
    if missing := passages.keys() - labels.keys():
        raise SystemExit(f"Error: {len(missing)} passages have no label, such as {min(missing)}")
    body = {passage for id, passage in passages.items() if labels[id] == BODY}
    others = {
        name: {key: estimate(tally, body) for key, tally in r.tallies.items()} for name, r in readings.items()
    }
    shares = (100 * table(others) / counts).round(1)
    print(f"% that are not from the body\n{shares.to_string()}\n")
    lost = [f"{name}: {line}" for name, r in readings.items() for line in sorted(r.left_out & body)]
    print(
        f"{len(lost)} of {sum(len(r.left_out) for r in readings.values())} lines left out are body",
        *lost,
        sep="\n",
    )
    return {"counts": counts.to_dict("index"), "not body": shares.to_dict("index"), "lost": lost}


def table(rows: dict[str, dict]) -> pd.DataFrame:
    frame = pd.DataFrame(rows).T
    frame.loc["total"] = frame.sum()
    return frame


async def read(file: Path) -> Reading:
    """Rules find few facts in a paper, so the mentions of names are counted too."""
    tallies = {}
    for build, sections in BUILDS.items():
        graph = await rs.build_graph(file, model=rs.RuleModel(), sections=sections, progress=False)
        text = graph.parts[0].document.text
        for what, rows in {"facts": graph.evidence, "mentions": graph.mentions}.items():
            tallies[f"{what}, {build}"] = Counter(
                passage_at(text, row.start, row.end) for row in rows.itertuples()
            )
    unread = list(text)
    for chunk in graph.parts[0].chunks:  # of the default build
        unread[chunk.start : chunk.end] = "\n" * len(chunk.text)
    lines = [" ".join(line.split()) for line in "".join(unread).splitlines() if re.search(r"\w{3}", line)]
    return Reading(tallies, {f"«{shortened(line)}»" for line in lines})


def passage_at(text: str, start: int, end: int) -> str:
    passage = (
        f"{text[max(0, start - CONTEXT) : start]}«{shortened(text[start:end])}»{text[end : end + CONTEXT]}"
    )
    return " ".join(re.sub(r"\n+", " ¶ ", passage).split())


def shortened(text: str) -> str:
    return text if len(text) < 220 else f"{text[:140]} … {text[-70:]}"


def id_of(passage: str) -> str:
    return make_id(passage)[:7]


def sample(passages: Counter[str]) -> list[str]:
    """An id is a hash, so the first ids are a random sample that two builds mostly share."""
    return sorted(passages, key=id_of)[:SAMPLE]


def estimate(passages: Counter[str], body: set[str]) -> float:
    """How many are not from the body, going by the sample."""
    sampled = sum(passages[passage] for passage in sample(passages))
    others = sum(passages[passage] for passage in sample(passages) if passage not in body)
    return passages.total() * others / max(1, sampled)
