"""The simulator's error on recorded runs, and the Tuner's redraw. See docs/tuning.md."""

import argparse
import asyncio
from pathlib import Path
from statistics import median
from time import process_time

import pandas as pd

import redstring as rs

TIMING = Path(__file__).resolve().parents[1] / "notebooks" / "runs" / "timing"
SETTING = ["chunk_size", "concurrency", "schedule"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=Path, default=TIMING, help="the folder of a study")


def run(options: argparse.Namespace) -> dict:
    study = comparable(rs.Study.load(options.runs))
    table = left_out(study)
    print(f"{study.rows[0]['model']}: each setting's runs, predicted from those of the other settings")
    print(table.round(2).to_string(index=False))
    figures = {
        "runs": len(table),
        "median_error": table["error"].median(),
        "baseline_error": table["baseline"].median(),
        "in_band": table["in_band"].mean(),
        "band_factor": (table["high"] / table["predicted"]).median(),
    }
    figures |= redraw(study, options)
    for name, value in figures.items():
        print(f"{name}: {value:.3g}")
    return figures


def comparable(study: rs.Study) -> rs.Study:
    """The largest group of a language model's whole, undisturbed runs on one set-up and text."""
    groups: dict[tuple, rs.Study] = {}
    for run in study.select(failed_chunks=0).records:
        if run.row["server"] != "rules" and run.row.get("disturbed") is not True:
            key = tuple(run.row[name] for name in ("setup", "documents", "replies", "other_settings"))
            groups.setdefault(key, rs.Study()).add(run)
    largest = max(groups.values(), key=lambda group: len(group.records), default=rs.Study())
    if len(largest.summary) < 3:
        raise rs.InputError("it needs undisturbed runs of at least three settings on one set-up and text")
    return largest


def stand_in(run) -> tuple[rs.Document, list[tuple[int, int]]]:
    """A text and spans with the lengths of a run's chunks, which is all that a prediction takes from a text.

    A study without graphs lacks the text. A chunk's length is known before any call is made.
    """
    lengths = {call.chunk: call.characters for call in run.calls}
    if len(lengths) != run.row["chunks"]:
        raise rs.InputError("the runs must be of one document")
    spans = []
    end = 0
    for number in sorted(lengths):
        spans.append((end, end + lengths[number]))
        end += lengths[number]
    return rs.Document("x" * end), spans


def left_out(study: rs.Study) -> pd.DataFrame:
    """The baseline is a constant time a character of the text: on one text, the other runs' median time."""
    rows = []
    for run in study.records:
        setting = {name: run.row[name] for name in SETTING}
        others = rs.Study()
        others.add(*(other for other in study.records if not setting.items() <= other.row.items()))
        text, spans = stand_in(run)
        chosen = study.settings_of(run.row) | {"chunker": lambda text, spans=spans: spans}
        found = rs.Simulator.fit(others).predict(text, **chosen)
        wall = run.row["wall_seconds"]
        times = {"wall": wall, "predicted": found.seconds, "low": found.low, "high": found.high}
        errors = {
            "error": abs(found.seconds / wall - 1),
            "baseline": abs(others.runs["wall_seconds"].median() / wall - 1),
            "in_band": found.low <= wall <= found.high,
        }
        rows.append(setting | times | errors)
    return pd.DataFrame(rows).sort_values(SETTING)


def redraw(study: rs.Study, options: argparse.Namespace) -> dict:
    """Processor time from a slider's change to both finished pictures. Each move is to a new setting."""
    tuners = {"redraw": rs.Tuner(study, sources=rs.sample.document())}
    if not options.quick:
        book = options.data / "texts" / "darwin_origin_of_species.txt"
        tuners["book_redraw"] = rs.Tuner(asyncio.run(rs.sweep(book, model=rs.RuleModel(), progress=False)))
    figures = {}
    for name, tuner in tuners.items():
        times = []
        for n in range(1, 16):
            for slider, value in ((tuner.chunk_size, 500 + 350 * n), (tuner.concurrency, 1 + n * 7 % 16)):
                began = process_time()
                slider.value = value
                times.append(1000 * (process_time() - began))
        figures |= {f"{name}_ms": median(times), f"{name}_worst_ms": max(times)}
    return figures
