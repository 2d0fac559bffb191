"""The reproduction of the published concurrency measurements. See bench/CONCURRENCY.md.

With `--model` it measures, and goes on where it stopped. Without, it reports on the recorded runs,
or on those in `--keep`.
"""

import argparse
import asyncio
from pathlib import Path

import redstring as rs

from . import duplicates, measuring, timing, verdicts

ROOT = Path(__file__).parents[2]
RECORDED = ROOT / "notebooks" / "runs"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", metavar="local|URL", help="what to measure; the server should have 8 slots"
    )
    parser.add_argument("--model-name", help="the server's model; for local, a GGUF file or a hub name")
    parser.add_argument("--article", metavar="PATH|wikipedia", help="default: from --data, else Wikipedia")
    parser.add_argument("--repeats", type=int, default=2, help="seeds for each setting of the grid")
    parser.add_argument("--out", type=Path, default=Path("reproduction"), help="the folder of the study")
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="DIR",
        help="keep each drift run here too, with replies and names but no text, and go on from those here",
    )
    parser.add_argument(
        "--disturbed", action="store_true", help="mark the new runs as having shared the cores"
    )
    parser.add_argument(
        "--timing",
        type=Path,
        nargs="?",
        const=RECORDED / "timing",
        metavar="DIR",
        help="the timing study's folder (notebooks/runs/timing); with --model, make that study alone",
    )
    parser.add_argument("--one-slot", metavar="URL", help="for --timing: the same model with one slot")
    parser.add_argument("--gpu", action="store_true", help="for --timing: the model runs on a GPU")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--unlabelled", action="store_true", help="print a sheet of the names to label")
    instead.add_argument("--labels", type=Path, metavar="CSV", help="take a labeller's answers to that sheet")
    instead.add_argument(
        "--picture",
        type=Path,
        nargs="?",
        const=ROOT / "docs" / "images" / "drift.png",
        metavar="FILE",
        help="draw drift against chunk size (in docs/images/drift.png)",
    )


def run(options: argparse.Namespace) -> dict:
    if (options.one_slot or options.gpu) and not (options.model and options.timing):
        raise rs.InputError("--one-slot and --gpu belong to the timing study: add --model and --timing")
    if options.model:
        asyncio.run(timing.measure(options) if options.timing else measuring.measure(options))
    if options.keep and not options.model:
        rs.Study.load(options.keep)  # a mistyped folder is an error, not a study with everything missing

    # The recorded times are reported only beside the recorded drift runs.
    folder = options.keep or RECORDED / "reproduction"
    if options.model and not options.timing and not options.keep:
        folder = options.out
    is_recorded = folder.resolve() == (RECORDED / "reproduction").resolve()
    timings = rs.Study(options.timing or (RECORDED / "timing" if is_recorded else None))
    study = rs.Study(folder)

    modelled, rules = verdicts.on_the_article(study)
    keys = [run.key for run in modelled.records + rules.records]
    if options.unlabelled:
        print(duplicates.sheet(folder, keys))
    elif options.labels:
        print(duplicates.take_answers(folder, keys, options.labels))
    elif options.picture:
        draw(modelled.select(carryover="recent", chunk_size=measuring.SIZES), options.picture)
    else:
        return verdicts.report(study, folder, timings, options.repeats)
    return {}


def draw(grid: rs.Study, file: Path) -> None:
    if not grid.rows:
        raise rs.InputError("there is no run of the model's grid to draw")
    rs.plot.save(rs.plot.drift(grid), file)
    print(f"Drew {len(grid.rows)} runs in {file}.")
