"""The simulator's error on recorded and on published runs, and the Tuner's redraw. See docs/tuning.md."""

import argparse
from itertools import product
from statistics import median
from time import perf_counter

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

import redstring as rs
from redstring.lab.runs import documents_hash

from .concurrency import RECORDED
from .concurrency.measuring import ARTICLE, SIZES, SLOTS, read_article
from .concurrency.verdicts import show


def run(options: argparse.Namespace) -> dict:
    article = read_article(str(options.data / ARTICLE), options.data, options.data / ARTICLE)
    recorded = rs.Study.load(RECORDED / "reproduction").select(documents=documents_hash([article]))
    if not recorded.rows:
        raise rs.InputError(f"{options.data / ARTICLE} is not the text of the recorded runs")
    study = recorded.select(replies="open")
    return {**local(study, article), **published(article), **redraw(study, article, options)}


def ten_calls(study: rs.Study, size: int, repeat: int) -> list:
    """The first two calls at K=1 and the first batch at K=8."""
    serial, batched = (
        study.select(chunk_size=size, concurrency=k, repeat=repeat, slots=SLOTS).records[0]
        for k in (1, SLOTS)
    )
    return [serial.calls[:2], batched.calls[:SLOTS]]


def errors(study: rs.Study, text: rs.Document, groups: list) -> pd.DataFrame:
    simulator, runs = rs.Simulator.from_calls(groups, SLOTS), study.runs
    # The baseline gets the same ten calls: the time that they took, over the characters that they read.
    seconds = sum(max(call.end for call in group) - group[0].start for group in groups)
    rate = seconds / sum(map(len, groups))
    predictions = [
        simulator.predict(text, **{name: row[name] for name in ("chunk_size", "concurrency", "slots")})
        for row in study.rows
    ]
    table = runs[["chunk_size", "concurrency", "slots", "repeat", "wall_seconds"]].assign(
        predicted=[p.seconds for p in predictions],
        low=[p.low for p in predictions],
        high=[p.high for p in predictions],
    )
    return table.assign(error=abs(table["predicted"] / table["wall_seconds"] - 1), seconds_a_call=rate)


def local(study: rs.Study, article: rs.Document) -> dict:
    """Every choice of the ten calls is tried, so that none is picked for its luck."""
    fits = []
    for size, repeat in product(SIZES, sorted(set(study.runs["repeat"]))):
        table = errors(study, article, ten_calls(study, size, repeat))
        constant = table["seconds_a_call"] / size * len(article.text)
        baseline = abs(constant / table["wall_seconds"] - 1)
        fits.append(table.assign(fitted_at=size, fitted_repeat=repeat, baseline=baseline))
    table = pd.concat(fits)
    table["in_band"] = table["wall_seconds"].between(table["low"], table["high"])
    by_run = table.groupby(["slots", "chunk_size", "concurrency", "repeat"], as_index=False)
    show("Recorded runs: the median over the fits", by_run[["wall_seconds", "predicted", "error"]].median())
    by_fit = table.groupby(["fitted_at", "fitted_repeat"], as_index=False)
    show("Fits to ten calls: the median over the runs", by_fit[["error", "baseline"]].median())
    walls = study.runs["wall_seconds"]
    figures = {
        "median_error": table["error"].median(),
        "baseline_error": table["baseline"].median(),
        "hindsight_constant_error": min(
            abs(constant / walls - 1).median() for constant in np.linspace(*walls.quantile([0, 1]), 500)
        ),
        "in_band": table["in_band"].mean(),
    }
    show("Pooled", pd.DataFrame([figures]))
    return figures


def published(article: rs.Document) -> dict:
    """No calls were published, so the simulator's numbers are fitted to the wall clock of six whole runs."""
    rows = pd.read_csv(RECORDED / "published.csv").head(7).fillna({"slots": 1}).to_dict("records")

    def predicted(numbers, row: dict) -> float:
        settings = {name: int(row[name]) for name in ("chunk_size", "concurrency", "slots")}
        return rs.Simulator(numbers[0], 0, numbers[1], numbers[2]).predict(article, **settings).seconds

    for row in rows:
        others = [other for other in rows if other is not row]
        fit = least_squares(
            lambda numbers, others=others: [
                np.log(predicted(numbers, r) / r["wall_seconds"]) for r in others
            ],
            [10, 0.02, 0.3],
            bounds=(0, np.inf),
            x_scale=[10, 0.02, 0.3],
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
    """From a slider's change to the finished picture, in Python. Each move is to a new setting."""
    book = rs.Document((options.data / "texts" / "darwin_origin_of_species.txt").read_text(encoding="utf-8"))
    tuners = {"redraw": rs.Tuner(study.select(slots=SLOTS), sources=article)}
    if not options.quick:
        import asyncio

        tuners["book_redraw"] = rs.Tuner(asyncio.run(rs.sweep(book, model=rs.RuleModel(), progress=False)))
    figures = {}
    for name, tuner in tuners.items():
        times = []
        for n in range(1, 16):
            for slider, value in ((tuner.chunk_size, 500 + 350 * n), (tuner.concurrency, 1 + n * 7 % 16)):
                began = perf_counter()
                slider.value = value
                times.append(1000 * (perf_counter() - began))
        figures |= {f"{name}_ms": median(times), f"{name}_worst_ms": max(times)}
    show("A slider's redraw", pd.DataFrame([figures]))
    return figures
