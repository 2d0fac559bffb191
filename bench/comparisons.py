"""Claims across trial abstracts, from model-written replies. See docs/benchmarks/arguments.md.

comparisons.csv has a row for each pair of claims: a hash of the two, the `reply` that a model gave to the
library's prompt, and a second model's `label`.
"""

import argparse
import asyncio
import json
import re
import statistics
import time
from collections import Counter
from pathlib import Path

import pandas as pd

import redstring as rs
from redstring.extraction.connection import connect
from redstring.records import make_id
from redstring.theory.asker import BATCH, clipped
from redstring.theory.phases import run_phases

RECORDED = Path(__file__).with_suffix(".csv")
TOPICS = re.compile("[Gg]laucoma|hepatitis B")
# Rules find the entities, and would miss those in lower case.
TERMS = """latanoprost, timolol, dorzolamide, brimonidine, bimatoprost, travoprost, pilocarpine,
trabeculectomy, intraocular pressure, hyperemia, tenofovir, lamivudine, interferon, entecavir, adefovir"""
# Two piles of breast cancer trials. In each, the treatments as a title names them, and a glossary.
DISPUTES = {
    "first pile": (
        "high-dose (chemo|.*(stem|marrow))|lymph(atic)? drainage|fibrin|paravertebral|antibiotic"
        "|carvedilol|candesartan",
        """high-dose chemotherapy, lymph drainage, lymphatic drainage, fibrin, paravertebral block,
        antibiotic, carvedilol, candesartan, survival, lymphoedema, lymphedema, seroma, pain, infection,
        cardiotoxicity, ejection fraction""",
    ),
    "second pile": (
        "triptorelin|pectoral (nerve|i )|(intravenous|systemic) lidocaine|lidocaine infusion"
        "|venlafaxine.*clonidine|intraoperative radio|partial.breast|metformin|carboplatin",
        """triptorelin, pectoral, lidocaine, venlafaxine, clonidine, intraoperative radiotherapy,
        partial breast irradiation, metformin, carboplatin, menopause, pain, hot flash, recurrence, toxicity,
        proliferation, survival""",
    ),
}
REPEATS = 3
TURNED = {"A supports B": "B supports A", "B supports A": "A supports B"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--latanoprost", type=Path, help="AbstRCT's folder glaucoma_test, for a second group")
    parser.add_argument("--disputes", type=Path, help="the PICO corpus's folder of abstracts, for two piles")


def run(options: argparse.Namespace) -> dict:
    records = map(json.loads, (options.data / "abstrct.jsonl").read_text("utf-8").splitlines())
    related = [
        rs.Document(record["text"], record["id"]) for record in records if TOPICS.search(record["text"])
    ]
    groups = {"glaucoma and hepatitis B": related}
    if options.latanoprost:
        groups["latanoprost"] = latanoprost_trials(options.latanoprost, {d.source for d in related})
    figures = {name: asyncio.run(measure(documents)) for name, documents in groups.items()}
    if options.disputes:
        for name, (treatments, glossary) in DISPUTES.items():
            figures[name] = asyncio.run(measure(titled(options.disputes, treatments), glossary))
    print(f"replayed\n{pd.DataFrame(figures).to_string()}")
    if not options.quick:
        figures["growth"] = {copies: asyncio.run(seconds(related, copies)) for copies in (1, 10, 100)}
        print(f"\nCPU seconds for copies of the first group, measured\n{pd.DataFrame(figures['growth'])}")
    return figures


def latanoprost_trials(folder: Path, known: set[str]) -> list[rs.Document]:
    """The abstracts that name latanoprost and a rival in their opening."""
    trials = []
    for file in sorted(folder.glob("*.txt")):
        text = file.read_text("utf-8")
        opening = text[:350].lower()
        if "latanoprost" in opening and re.search("timolol|bimatoprost|travoprost", opening):
            trials.append(rs.Document(text.strip(), f"abstrct/{file.stem}"))
    return [trial for trial in trials if trial.source not in known]


def titled(folder: Path, treatments: str) -> list[rs.Document]:
    """The abstracts whose first sentence, the title, names one of these treatments."""
    trials = []
    for file in sorted(folder.glob("*.txt")):
        text = file.read_text("utf-8")
        title = re.split(r"[.?]\s", text)[0].lower()
        if re.search(treatments, title):
            trials.append(rs.Document(text.strip(), f"pico/{file.stem}"))
    return trials


async def mined(documents: list[rs.Document], glossary: str = TERMS) -> rs.Graph:
    terms = re.split(r",\s+", glossary)
    return await rs.build_graph(documents, model=rs.RuleModel(), terms=terms, phases=4, progress=False)


async def compared(graph: rs.Graph, model: rs.ChatModel | rs.RuleModel) -> rs.Graph:
    async with connect(model, rs.Settings(cache=None)) as connection:
        return await run_phases(graph, ["comparisons"], connection, bars=False)


def key_of(a: str, b: str) -> str:
    return make_id(a, b)[:16]


def look_up(column: pd.Series, a: str, b: str) -> str | None:
    """What was recorded for two claims, in either order."""
    turned = column.get(key_of(b, a))
    return column.get(key_of(a, b), TURNED.get(turned, turned))


async def measure(documents: list[rs.Document], glossary: str = TERMS) -> dict:
    """A pair that has no recorded reply, because the candidates have changed since, is only counted."""
    recorded = pd.read_csv(RECORDED, index_col="pair", dtype=str)

    async def complete(system: str, prompt: str) -> str:
        pairs = re.findall(r"(?m)^A: (.*)\n.*\nB: (.*)", prompt)
        return json.dumps({n: look_up(recorded["reply"], *pair) or "none" for n, pair in enumerate(pairs, 1)})

    graph = await mined(documents, glossary)
    by_model = score(await compared(graph, rs.ChatModel(complete)), recorded["label"])
    by_rules = score(await compared(graph, rs.RuleModel()), recorded["label"])
    kinds = ("conflict", "same", "supports")
    scores = [f"{kind}: {what}" for kind in kinds for what in ("found", "right", "labelled")]
    return {
        "abstracts": len(documents),
        **{name: by_model[name] for name in ("pairs", "unrecorded", *scores)},
        "rules: found": sum(by_rules[f"{kind}: found"] for kind in kinds),
        "rules: right": sum(by_rules[f"{kind}: right"] for kind in kinds),
    }


def score(graph: rs.Graph, labels: pd.Series) -> Counter[str]:
    """For each kind of verdict, how many were found, were right, and were labelled so."""
    theory = graph.theory
    counts: Counter[str] = Counter()
    for verdict in theory.verdicts:
        a = theory.atom[verdict.source]
        b = theory.atom[verdict.target]
        label = look_up(labels, clipped(a.text), clipped(b.text))
        if label == "same" and a.role != b.role:  # as the library takes it
            label = "A supports B" if a.role == "evidence" else "B supports A"
        if label in TURNED:
            is_backwards = verdict.reason == "supports" and label == "B supports A"
            label = "backwards" if is_backwards else "supports"
        counts["pairs" if label else "unrecorded"] += 1
        counts[f"{verdict.reason}: found"] += 1
        counts[f"{verdict.reason}: right"] += label == verdict.reason
        counts[f"{label}: labelled"] += 1
    return counts


async def seconds(documents: list[rs.Document], copies: int) -> dict:
    """Copies make every entity common, which is the worst case. The model answers "none" at once."""
    calls = []

    async def complete(system: str, prompt: str) -> str:
        calls.append(1)
        return json.dumps(dict.fromkeys(range(1, BATCH + 1), "none"))

    graph = await mined(
        [rs.Document(f"{d.text}\n\n{n}", f"{d.source} {n}") for n in range(copies) for d in documents]
    )
    figures: dict[str, float] = {"papers": len(graph.parts)}
    for name, model in {"with a model": rs.ChatModel(complete), "with rules": rs.RuleModel()}.items():
        times = []
        for _ in range(REPEATS):
            start = time.process_time()
            await compared(graph, model)
            times.append(time.process_time() - start)
        figures[name] = round(statistics.median(times), 3)
    return figures | {"calls": len(calls) // REPEATS}
