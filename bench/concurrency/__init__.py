"""The reproduction of the published concurrency measurements. See bench/CONCURRENCY.md.

With `--model` it measures, and goes on where it stopped. Without, it reports on the recorded runs,
or on those in `--keep`.
"""

import argparse
import asyncio
from pathlib import Path

import redstring as rs

from . import measuring, verdicts

RECORDED = Path(__file__).parents[2] / "notebooks" / "runs"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", metavar="local|URL", help="what to measure; the server should have 8 slots"
    )
    parser.add_argument("--model-name", help="the server's model; for local, a GGUF file or a hub name")
    parser.add_argument("--one-slot", metavar="URL", help="the same model on a server with one slot")
    parser.add_argument("--article", metavar="PATH|wikipedia", help="default: from --data, else Wikipedia")
    parser.add_argument("--repeats", type=int, default=2, help="seeds for each setting of the grid")
    parser.add_argument("--out", type=Path, default=Path("reproduction"), help="the folder of the study")
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="DIR",
        help="keep each run here too, with replies and names but no text, and go on from those here",
    )
    parser.add_argument(
        "--disturbed", action="store_true", help="mark the new runs as having shared the cores"
    )


def run(options: argparse.Namespace) -> dict:
    if options.model:
        return verdicts.report(asyncio.run(measuring.measure(options)))
    return verdicts.report(rs.Study.load(options.keep or RECORDED / "reproduction"))
