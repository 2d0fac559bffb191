"""Run one benchmark. Each is a module with `run(options) -> dict`, and may have `add_arguments`."""

import argparse
import importlib
import json
import sys
from pathlib import Path

from redstring.errors import RedstringError

NAMES = (
    "writer",
    "quality",
    "extraction",
    "concurrency",
    "simulator",
    "tune",
    "arguments",
    "comparisons",
    "answers",
    "scale",
    "crashes",
    "reading",
)
DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench")
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("--quick", action="store_true", help="a smaller run, under 45 s")
    parser.add_argument("--json", action="store_true", help="print the figures last, as one JSON object")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of labelled sets")
    name = next((word for word in sys.argv[1:] if word in NAMES), None) or parser.parse_args().name
    benchmark = importlib.import_module(f"bench.{name}")
    if hasattr(benchmark, "add_arguments"):
        benchmark.add_arguments(parser)
    options = parser.parse_args()
    try:
        figures = benchmark.run(options)
    except (RedstringError, FileNotFoundError) as error:
        sys.exit(f"Error: {error}")
    if options.json:
        print(json.dumps(figures))


if __name__ == "__main__":
    main()
