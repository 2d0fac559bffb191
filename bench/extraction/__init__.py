"""How fast documents become a stored graph: against peers, on a simulated and a real server, and alone."""

import asyncio
import sys
from pathlib import Path

import pandas as pd

from redstring.errors import InputError, require_count
from redstring.lab.grading import read_gold

from . import overhead, schedules, simulated, written
from .arms import ARMS
from .costs import GPU, LOCAL
from .facts import write_facts
from .measured import SETUPS, measure
from .replies import COMMITTED
from .texts import FILES, UNSEEN, read_texts
from .tools import OURS
from .workloads import by_source

TITLES = {"redstring": "PyPI redstring", "lightrag": "LightRAG"}


def add_arguments(parser):
    parser.add_argument("--part", nargs="+", choices=PARTS, help="run only these parts")
    parser.add_argument(
        "--real-time", action="store_true", help="simulated and written: never skip the waiting"
    )
    parser.add_argument("--arm", nargs="+", choices=ARMS, default=ARMS, help="written: only these arms")
    parser.add_argument(
        "--replies", type=Path, default=COMMITTED, help="written: a folder of imported replies"
    )
    parser.add_argument(
        "--third", type=int, choices=range(3), default=UNSEEN, help="written: as it was given to the capture"
    )
    parser.add_argument(
        "--facts", type=Path, metavar="FILE", help="written: a CSV of what became of each fact in our replies"
    )
    parser.add_argument("--documents", type=int, default=4, help="measured: how many to read")
    parser.add_argument(
        "--tool", nargs="+", choices=SETUPS, default=SETUPS, help="measured: only these tools"
    )
    parser.add_argument("--again", action="store_true", help="measured: ignore saved runs")


def run(options):
    require_count("--documents", options.documents)
    figures = dict.fromkeys(("default_over_best_peer", "over_best_peer", "slot_use"))
    for part in options.part or [part for part in PARTS if not (options.quick and part == "measured")]:
        print(f"Running {part}", file=sys.stderr)
        figures |= PARTS[part](options)
    return figures | {"quick": options.quick}


def show(title, rows, columns=None):
    frame = pd.DataFrame(rows, columns=columns and columns.split()).replace(TITLES)
    print(f"\n{title}\n{frame.round(3).to_string(index=False, na_rep='-')}", flush=True)


def against_peers(options):
    """The figure is the compact, rolling arm's lower speed-up on the first source, on the GPU."""
    sources = list(by_source(options.data).values())
    headline = [workload.name for workload in sources[0]]
    if options.quick:
        cases = sources[0], [GPU], simulated.CONCURRENCIES[-1:]
    else:
        cases = [workload for pair in sources for workload in pair], [GPU, LOCAL], simulated.CONCURRENCIES
    rows = asyncio.run(simulated.compare(*cases, options))
    ratios = simulated.speed_ups(rows)
    columns = (
        "profile workload tool replies schedule concurrency seconds cpu_seconds "
        "tokens_read tokens_written slot_use stored_f1"
    )
    show(f"Documents to stored graph, on {simulated.SLOTS} slots (simulated)", rows, columns)
    show("Against the best peer (simulated)", ratios)
    dropped = [
        {"workload": row["workload"], "replies": row["replies"], "reason": reason, "records": count}
        for row in rows
        for reason, count in (row["dropped"] or {}).items()
    ]
    if dropped:
        show("Records that we dropped (simulated)", pd.DataFrame(dropped).drop_duplicates())
    counted = [r for r in ratios if r["workload"] in headline and r["profile"] == GPU.name]
    lowest = {}
    for replies in simulated.REPLIES:
        arm = (r for r in counted if (r["replies"], r["schedule"]) == (replies, "rolling"))
        row = min(arm, key=lambda r: r["speed_up"])
        lowest[replies] = row["speed_up"]
        said = f"{row['speed_up']:.2f} times as fast on the {row['workload']}"
        print(f"On the GPU profile, rolling with {replies} replies is {said}")
    return {
        "over_best_peer": lowest["compact"],
        "open_over_best_peer": lowest["open"],
        "simulated": {"runs": rows, "speed_ups": ratios},
    }


def on_written_replies(options):
    """An arm that cannot be replayed is left out with a line that says why, and the figure is then None."""
    if missing := [file for file in FILES if not (options.data / file).exists()]:
        if options.part:
            raise InputError(f"the written part needs {options.data / missing[0]}; see --data")
        print(f"\nThe written part is left out: there is no {options.data / missing[0]}")
        return {}
    texts = read_texts(options.data, options.third)
    arms = [ARMS[code] for code in options.arm]
    if options.quick:
        cases = [GPU], simulated.CONCURRENCIES[-1:]
    else:
        cases = [GPU, LOCAL], simulated.CONCURRENCIES
    rows, left_out = asyncio.run(written.compare(arms, texts, *cases, options))
    if rows:
        show_written(rows, texts)
    for arm, reason in left_out.items():
        print(f"No figures for {arm}: {reason}")
    if options.facts:
        ours = [arm for arm in arms if arm.tool == OURS and arm.name not in left_out]
        facts = asyncio.run(write_facts(ours, texts, options.replies, options.facts))
        print(f"Wrote {len(facts)} facts of {len(ours)} arm(s) to {options.facts}, which quotes the texts")
    ratio = written.default_over_best_peer(rows)
    if ratio is not None:
        print(f"Our defaults on the GPU profile: {ratio:.2f} times the best peer's speed ({written.SOURCE})")
    return {"default_over_best_peer": ratio, "written": {"runs": rows, "left_out": left_out}}


def show_written(rows, texts):
    """What an arm stores depends on neither profile nor schedule, so its first row stands for all."""
    firsts = pd.DataFrame(rows).drop_duplicates("arm").to_dict("records")
    kinds = dict.fromkeys(text.kind for text in texts)
    counts = " ".join(f"{kind}_entities {kind}_facts" for kind in kinds)
    costs = "arm profile schedule concurrency seconds prompt_tokens tokens_read reply_tokens cut_off"
    show(f"Scores on the labelled articles ({written.SOURCE})", firsts, f"arm {' '.join(written.SCORES)}")
    show(f"Stored for each kind of text ({written.SOURCE})", firsts, f"arm {counts}")
    show(f"{len(texts)} texts to stored graph, on {simulated.SLOTS} slots ({written.SOURCE})", rows, costs)
    dropped = [
        {"arm": row["arm"], "reason": reason, "records": count}
        for row in firsts
        for reason, count in (row["dropped"] or {}).items()
    ]
    if dropped:
        show(f"Records that we dropped ({written.SOURCE})", dropped)


def slots(options):
    rows = asyncio.run(schedules.slot_use(options))
    show(f"Slot use over {schedules.CHUNKS} chunks (simulated), and drift (measured, with rules)", rows)
    default = [row for row in rows if (row["schedule"], row["carryover"]) == ("rolling", "recent")][-1]
    return {"slot_use": default[f"slot_use_{GPU.name}"], "schedules": rows}


def own_costs(options):
    rows, starts = asyncio.run(overhead.per_chunk(options)), overhead.start_up()
    show(f"Our CPU time at concurrency {overhead.CONCURRENCY} (measured)", rows)
    show("Starting (measured)", starts)
    return {"overhead": rows, "start_up": starts}


def on_the_local_model(options):
    """A peer that stored nothing is reported as failed, and gives no ratio."""
    if not (path := options.data / "redocred.jsonl").exists():
        if options.part:
            raise InputError(f"the measured part needs {path}; give its folder with --data")
        print(f"\nThe measured part is left out: there is no {path}")
        return {}
    golds = read_gold(path)[: options.documents]
    rows = [measure(tool, golds, again=options.again) for tool in options.tool]
    columns = "tool failed seconds calls cut_off prompt_tokens reply_tokens entity_f1 pair_f1 pair_precision"
    show(f"{len(golds)} documents on the local model (measured)", rows, f"{columns} {' '.join(RATES)}")
    ratios = dict.fromkeys(RATES)
    for ours in (row for row in rows if row["tool"] == OURS):
        for rate in RATES:
            if best := max((row[rate] for row in rows if row is not ours), default=0):
                ratios[rate] = ours[rate] / best
            said = (
                f"{ratios[rate]:.1f} times the best peer's" if best else "no ratio, as no peer got one right"
            )
            print(f"Correct {rate.replace('_', ' ')}: {said}")
    return {"measured": {"runs": rows, "over_best_peer": ratios}}


RATES = ("entities_per_minute", "pairs_per_minute")
PARTS = {
    "simulated": against_peers,
    "written": on_written_replies,
    "slots": slots,
    "overhead": own_costs,
    "measured": on_the_local_model,
}
