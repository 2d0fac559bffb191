"""The simulator's error on recorded and on published runs, and the Tuner's redraw. See docs/tuning.md."""

import argparse
import asyncio
from collections.abc import Iterator
from statistics import median
from time import process_time

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

import redstring as rs
from redstring.lab.runs import documents_hash

from .concurrency import RECORDED
from .concurrency.measuring import ARTICLE, SIZES, SLOTS, opening_of, read_article
from .concurrency.verdicts import last_setup, show, where


def run(options: argparse.Namespace) -> dict:
    article = read_article(str(options.data / ARTICLE), options.data, options.data / ARTICLE)
    runs = rs.Study.load(RECORDED / "reproduction").select(replies="open", failed_chunks=0)
    timed = where(runs, lambda row: row["server"] != "rules" and row.get("disturbed") is not True)
    recorded = timed.select(documents=documents_hash([article]))
    if not recorded.rows:
        raise rs.InputError(f"{options.data / ARTICLE} is not the text of any undisturbed recorded run")
    study = last_setup(recorded.select(carryover="recent"))
    one_slot = timed.select(model=study.rows[0]["model"], documents=documents_hash([opening_of(article)]))
    figures = local(study, article, one_slot) | left_out(study, article) | published(article)
    return figures | redraw(study, article, options)


def left_out(study: rs.Study, article: rs.Document) -> dict:
    """Each setting's runs are predicted from the whole runs of the other settings, as the Tuner does."""
    rows = []
    for row in study.rows:
        setting = {name: row[name] for name in ("chunk_size", "concurrency")}
        others = where(study, lambda other, setting=setting: not setting.items() <= other.items())
        found = rs.Simulator.fit(others).predict(article, **setting)
        wall = row["wall_seconds"]
        errors = {
            "error": abs(found.seconds / wall - 1),
            "baseline": abs(others.runs["wall_seconds"].median() / wall - 1),
            "in_band": found.low <= wall <= found.high,
        }
        rows.append(setting | {"wall": wall, "predicted": found.seconds} | errors)
    table = pd.DataFrame(rows)
    show("Recorded runs, each setting left out of the fit", table)
    return {
        "left_out_error": table["error"].median(),
        "left_out_baseline_error": table["baseline"].median(),
        "left_out_in_band": table["in_band"].mean(),
    }


def tens(study: rs.Study) -> Iterator[tuple[str, list, float]]:
    """Each full batch at K=8, with two calls from the same part of the text at K=1 and the next chunk size.

    Each comes with the baseline that those ten calls give: their time over their characters.
    """
    for run in study.select(chunk_size=SIZES, concurrency=SLOTS, slots=SLOTS).records:
        size, repeat = run.row["chunk_size"], run.row["repeat"]
        other = SIZES[(SIZES.index(size) + 1) % len(SIZES)]
        for serial in study.select(chunk_size=other, concurrency=1, repeat=repeat).records:
            for first in range(0, run.row["chunks"] - SLOTS + 1, SLOTS):
                batch = [call for call in run.calls if first <= call.chunk < first + SLOTS and call.reply]
                groups = [batch, [c for c in serial.calls if c.reply][first * size // other :][:2]]
                seconds = sum(max(call.end for call in group) - group[0].start for group in groups)
                if len(batch) == SLOTS:  # none was asked twice
                    name = f"{size}, seed {repeat}, batch {first // SLOTS + 1}"
                    yield name, groups, seconds / (SLOTS * size + 2 * other)


def local(study: rs.Study, article: rs.Document, one_slot: rs.Study) -> dict:
    """Every such choice of ten calls is tried on every run, so that none is picked for its luck."""
    rows = []
    for name, groups, rate in tens(study):
        simulator = rs.Simulator.from_calls(groups, SLOTS)
        for row in (*study.rows, *one_slot.rows):
            text = opening_of(article) if row in one_slot.rows else article
            settings = {key: row[key] for key in ("slots", "chunk_size", "concurrency", "carryover")}
            found, wall = simulator.predict(text, **settings), row["wall_seconds"]
            errors = {
                "error": abs(found.seconds / wall - 1),
                "baseline": abs(rate * len(text.text) / wall - 1),
            }
            about = {"fit": name, "seed": row["repeat"], "wall": wall, "predicted": found.seconds}
            rows.append(settings | about | errors | {"in_band": found.low <= wall <= found.high})
    if not rows:
        raise rs.InputError("a fit needs undisturbed recorded runs of one seed at K=1 and at K=8")
    table = pd.DataFrame(rows)
    by_run = table.groupby(["slots", "chunk_size", "concurrency", "seed"], as_index=False)
    show("Recorded runs: the median over the fits", by_run[["wall", "predicted", "error"]].median())
    show(
        "Fits: the median over the runs", table.groupby("fit", as_index=False)[["error", "baseline"]].median()
    )
    rates = pd.Series(
        [row["wall_seconds"] / len(article.text) for row in study.rows]
        + [row["wall_seconds"] / len(opening_of(article).text) for row in one_slot.rows]
    )
    constants = np.linspace(rates.min(), rates.max(), 500)
    figures = {
        "median_error": table["error"].median(),
        "baseline_error": table["baseline"].median(),
        "best_constant_error": min(abs(constant / rates - 1).median() for constant in constants),
        "in_band": table["in_band"].mean(),
    }
    show("Pooled", pd.DataFrame([figures]))
    return figures


def published(article: rs.Document) -> dict:
    """No calls were published, so the simulator's numbers are fitted to the wall clock of six whole runs."""
    rows = pd.read_csv(RECORDED / "published.csv").head(7).fillna({"slots": 1}).to_dict("records")

    def predicted(numbers, row: dict) -> float:
        settings = {name: int(row[name]) for name in ("chunk_size", "concurrency", "slots")}
        return rs.Simulator(*numbers).predict(article, **settings).seconds

    for row in rows:
        others = [other for other in rows if other is not row]
        fit = least_squares(
            lambda numbers, others=others: [
                np.log(predicted(numbers, r) / r["wall_seconds"]) for r in others
            ],
            [10, 0.005, 0.3],
            bounds=(0, np.inf),
            x_scale=[10, 0.005, 0.3],
            ftol=1e-4,
        )
        row["predicted"] = predicted(fit.x, row)
        row["error"] = abs(row["predicted"] / row["wall_seconds"] - 1)
        row["baseline"] = abs(median(other["wall_seconds"] for other in others) / row["wall_seconds"] - 1)
    table = pd.DataFrame(rows)[
        ["chunk_size", "concurrency", "wall_seconds", "predicted", "error", "baseline"]
    ]
    show("Published rows, each left out of the fit", table)
    return {
        "published_error": table["error"].median(),
        "published_baseline_error": table["baseline"].median(),
    }


def redraw(study: rs.Study, article: rs.Document, options: argparse.Namespace) -> dict:
    """Processor time from a slider's change to the finished picture. Each move is to a new setting."""
    book = rs.Document((options.data / "texts" / "darwin_origin_of_species.txt").read_text(encoding="utf-8"))
    tuners = {"redraw": rs.Tuner(study.select(slots=SLOTS), sources=article)}
    if not options.quick:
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
    show("A slider's redraw", pd.DataFrame([figures]))
    return figures
