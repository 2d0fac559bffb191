"""Each feature at a usual size and at ten times that, in a fresh process. See docs/benchmarks/scale.md."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import pandas as pd

from . import cases

ROOT = Path(__file__).parents[2]
FLOOR = 0.05  # seconds; a shorter time is mostly noise, and counts as this in a ratio


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--case", action="append", choices=[*cases.API, *cases.CLI], help="run only this")


def measure(name: str, size: int, folder: Path) -> tuple[float, float]:
    """Seconds and peak megabytes. A command's time includes starting Python; an API call's does not."""
    if name in cases.CLI:
        command = ["redstring", *shlex.split(cases.CLI[name])]
    else:
        command = ["bench.scale.cases", name, str(size)]
    environment = os.environ | {
        "PYTHONPATH": str(ROOT),
        "REDSTRING_CACHE": str(folder / "cache"),
        "MPLBACKEND": "agg",
    }
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as log:
        began = perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", *command], cwd=folder, env=environment, stdout=out, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = perf_counter() - began, status
        out.seek(0), log.seek(0)
        if status:
            sys.exit(f"{name} failed: {log.read()[-2000:]}")
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return seconds if name in cases.CLI else json.loads(out.read()), megabytes


def run(options: argparse.Namespace) -> dict:
    book = (options.data / "texts" / "darwin_origin_of_species.txt").read_text(encoding="utf-8")
    articles = [json.loads(line) for line in (options.data / "redocred.jsonl").open(encoding="utf-8")]
    names, rows = options.case or (cases.QUICK if options.quick else [*cases.API, *cases.CLI]), {}
    for scale, size in zip(("1x", "10x"), (2, 20) if options.quick else (10, 100), strict=True):
        with tempfile.TemporaryDirectory() as folder:
            cases.write_inputs(Path(folder), size, book, articles)
            for name in names:
                seconds, megabytes = measure(name, size, Path(folder))
                rows.setdefault(name, {}).update({f"seconds_{scale}": seconds, f"mb_{scale}": megabytes})
                print(f"{name}, {scale}: {seconds:.2f} s, {megabytes:.0f} MB", file=sys.stderr)
    table = pd.DataFrame(rows).T
    table["growth"] = table["seconds_10x"] / table["seconds_1x"].clip(lower=FLOOR)
    print(f"Measured, with RuleModel and the embedded store\n{table.round(2).to_string()}")
    worst = {"worst_growth_10x": table["growth"].max(), "worst_case": table["growth"].idxmax()}
    return worst | {"cases": table.to_dict("index")}
