"""Quality against human labels: merging, extraction, carryover, phase 3. See docs/benchmarks/quality.md."""

import argparse
import json
from pathlib import Path

from . import carryover, extraction, inference, judging, merging

PARTS = {
    "merging": merging,
    "judging": judging,
    "extraction": extraction,
    "carryover": carryover,
    "inference": inference,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--part", choices=PARTS, action="append", help="run only this part")
    parser.add_argument("--held-out", type=Path, help="for judging: the folder that more_labels.py wrote")
    parser.add_argument("--judge-url", help="for judging: a model's server, which is asked about every pair")
    parser.add_argument("--rules-only", action="store_true", help="leave out all that needs the local model")


def run(options: argparse.Namespace) -> dict:
    options.local = not (options.quick or options.rules_only)
    figures = {name: PARTS[name].run(options) for name in options.part or PARTS}
    return json.loads(json.dumps(figures), parse_constant=lambda nan: None)  # JSON has no NaN
