"""How fast documents become a stored graph: against peers, on a simulated and a real server, and alone."""

import asyncio
import sys

import pandas as pd

from redstring.errors import InputError, require_count
from redstring.lab.grading import read_gold

from . import overhead, schedules, simulated
from .costs import GPU, LOCAL
from .measured import SETUPS, measure
from .tools import OURS
from .workloads import by_source

TITLES = {"redstring": "PyPI redstring", "lightrag": "LightRAG"}


def add_arguments(parser):
    parser.add_argument("--part", nargs="+", choices=PARTS, help="run only these parts")
    parser.add_argument("--real-time", action="store_true", help="simulated: never skip the waiting")
    parser.add_argument("--documents", type=int, default=4, help="measured: how many to read")
    parser.add_argument(
        "--tool", nargs="+", choices=SETUPS, default=SETUPS, help="measured: only these tools"
    )
    parser.add_argument("--again", action="store_true", help="measured: ignore saved runs")


def run(options):
    require_count("--documents", options.documents)
    figures = dict.fromkeys(("over_best_peer", "slot_use"))
    for part in options.part or [part for part in PARTS if not (options.quick and part == "measured")]:
        print(f"Running {part}", file=sys.stderr)
        figures |= PARTS[part](options)
    return figures | {"quick": options.quick}


def show(title, rows, columns=None):
    frame = pd.DataFrame(rows, columns=columns and columns.split()).replace(TITLES)
    print(f"\n{title}\n{frame.round(3).to_string(index=False, na_rep='-')}", flush=True)


def against_peers(options):
    """The figure is the lower of the rolling schedule's two speed-ups, on the first source, on the GPU."""
    sources = list(by_source(options.data).values())
    headline = [workload.name for workload in sources[0]]
    if options.quick:
        cases = sources[0], [GPU], simulated.CONCURRENCIES[-1:]
    else:
        cases = [workload for pair in sources for workload in pair], [GPU, LOCAL], simulated.CONCURRENCIES
    rows = asyncio.run(simulated.compare(*cases, options))
    ratios = simulated.speed_ups(rows)
    columns = (
        "profile workload tool schedule concurrency seconds cpu_seconds tokens_read tokens_written slot_use"
    )
    show(f"Documents to stored graph, on {simulated.SLOTS} slots (simulated)", rows, columns)
    show("Against the best peer (simulated)", ratios)
    counted = (r for r in ratios if r["workload"] in headline and r["profile"] == GPU.name)
    lowest = min((r for r in counted if r["schedule"] == "rolling"), key=lambda r: r["speed_up"])
    print(
        f"On the GPU profile, rolling is {lowest['speed_up']:.2f} times as fast on the {lowest['workload']}"
    )
    return {"over_best_peer": lowest["speed_up"], "simulated": {"runs": rows, "speed_ups": ratios}}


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
PARTS = {"simulated": against_peers, "slots": slots, "overhead": own_costs, "measured": on_the_local_model}
