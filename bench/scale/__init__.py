"""Each feature at a usual size and at ten times that, in a fresh process. See docs/benchmarks/scale.md."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from redstring.errors import RedstringError

from . import cases, inputs

HERE = Path(__file__).parent
FLOOR = 0.05  # seconds; a shorter time is mostly noise, and counts as this in a ratio


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--case", action="append", choices=[*cases.API, *cases.CLI], help="run only this")
    parser.add_argument("--largest", choices=["book", "articles"], help="build one document of 50 MB instead")


def measure(name: str, size: int, folder: Path, variables: dict[str, str]) -> tuple[float, float]:
    """Seconds and peak megabytes. A command's time includes starting Python; an API call's does not."""
    commands = cases.CLI | {"largest": "build largest.txt --model rules"}
    if name in commands:
        command = ["-m", "redstring", *shlex.split(commands[name])]
    else:
        command = ["-c", "from bench.scale.cases import main; main()", name, str(size)]
    own = {"PYTHONPATH": str(HERE.parents[1]), "REDSTRING_CACHE": str(folder / "cache"), "MPLBACKEND": "agg"}
    launch = [sys.executable, "-SP", HERE / "launch.py", "used", sys.executable, *command]
    done = subprocess.run(
        launch, cwd=folder, env=os.environ | own | variables, capture_output=True, text=True
    )
    if done.returncode:
        raise RedstringError(f"{name} failed: {done.stderr[-2000:]}")
    seconds, megabytes = map(float, (folder / "used").read_text().split())
    return seconds if name in commands else float(done.stdout), megabytes


def run(options: argparse.Namespace) -> dict:
    import pandas as pd

    from ..neo4j_server import Neo4jServer  # late, since each case imports this package

    book = (options.data / "texts" / "darwin_origin_of_species.txt").read_text(encoding="utf-8")
    articles = list(map(json.loads, (options.data / "redocred.jsonl").read_bytes().splitlines()))
    if options.largest:
        text = book if options.largest == "book" else "\n\n".join(article["text"] for article in articles)
        with tempfile.TemporaryDirectory() as folder:
            inputs.write_largest(Path(folder, "largest.txt"), text)
            seconds, megabytes = measure("largest", 0, Path(folder), {})
        print(f"Measured, with RuleModel: {seconds:.0f} s and {megabytes:.0f} MB")
        return {"seconds": seconds, "mb": megabytes}
    names, rows = options.case or (cases.QUICK if options.quick else [*cases.API, *cases.CLI]), {}
    with ExitStack() as stack:
        folders = {}
        for size in (2, 20) if options.quick else (10, 100):
            folders[size] = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            inputs.write_book(folders[size], size, book)
            inputs.write_corpus(folders[size], size, articles)
        for name in names:
            with ExitStack() as servers:
                variables = servers.enter_context(Neo4jServer()).variables if "Neo4j" in name else {}
                small, large = (measure(name, *given, variables) for given in folders.items())
            rows[name] = {
                "seconds_1x": small[0],
                "seconds_10x": large[0],
                "mb_1x": small[1],
                "mb_10x": large[1],
            }
            print(f"{name}: {small[0]:.2f} s, then {large[0]:.2f} s and {large[1]:.0f} MB", file=sys.stderr)
    table = pd.DataFrame(rows).T
    table["growth"] = table["seconds_10x"] / table["seconds_1x"].clip(lower=FLOOR)
    print(f"Measured, with RuleModel\n{table.round(2).to_string()}")
    worst = {"worst_growth_10x": table["growth"].max(), "worst_case": table["growth"].idxmax()}
    return worst | {"cases": table.to_dict("index")}
