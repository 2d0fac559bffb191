"""What a study's runs say: means and margins, effects against noise, and a setting to use.

Each function starts from `whole_runs`, a table with a row for each run that had no failed chunk.
"""

import json
import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc, fdtri, stdtrit

from redstring import InputError

from .runs import AXES, SETTING, WRITTEN, MeasuredRun

TIMES = ["wall_seconds", "first_entity_seconds", "overlap", "queue_seconds"]
COUNTS = ["entities_extracted", "entities", "facts", "coverage", "drift_extracted", "drift", "merges"]
GRADES = ["entity_f1", "pair_f1", "extra_nodes", "wrong_joins", "wrong_merges"]
TESTED = ["wall_seconds", "drift_extracted", "drift", "entities", "facts", "coverage"]
LABELS = ["model", "slots", "source", *SETTING, *WRITTEN]
# The columns that the tables here and the plots add, which no measure of the user's may be called.
RESERVED = [*WRITTEN, *GRADES, "runs", "stability", "series", "names", "result", "setting", "level", "block"]
RESERVED += ["content", "enough", "best"]
POOL = ["setup", "documents", "replies"]  # settings that agree in these share one estimate of noise
SIGNIFICANT = 0.05


def varied(table: pd.DataFrame, columns: list[str]) -> list[str]:
    """Those of the columns that the table has, and in which its rows differ."""
    return [name for name in table.filter(columns) if table[name].nunique() > 1]


def own_measures(records: Sequence[MeasuredRun]) -> list[str]:
    return list(dict.fromkeys(name for run in records for name in run.measures))


def whole_runs(records: Sequence[MeasuredRun], measures: list[str]) -> pd.DataFrame:
    """The labels and measures of each run. Its repeats have its `setting`, and equal graphs its `result`.

    A run that is marked `disturbed` keeps its counts and loses its times.
    """
    rows = []
    for run in records:
        if not run.row["failed_chunks"]:
            result = hash((*run.names, run.row["facts"], run.row["entities"]))
            row = dict.fromkeys(WRITTEN, "built in") | run.row | {"names": run.names, "result": result}
            if row.get("disturbed"):
                row |= dict.fromkeys(TIMES, math.nan)
            rows.append(row)
    runs = pd.DataFrame(rows, columns=[*LABELS, *measures, "names", "result"])
    runs[measures] = runs[measures].astype(float)
    return runs.assign(setting=runs.groupby(list(dict.fromkeys(POOL + SETTING))).ngroup())


def _is_noisy(runs: pd.DataFrame, measure: str) -> pd.Series:
    """Which runs have repeats that differ. The same graph several times over says nothing about noise."""
    repeats = runs.groupby("setting")
    return (repeats["result"].transform("nunique") > 1) | (repeats[measure].transform("nunique") > 1)


def summary(records: Sequence[MeasuredRun]) -> pd.DataFrame:
    """Two or three repeats say little about noise, so the settings of a pool share one relative spread."""
    grades = [name for name in GRADES if any(name in run.row for run in records)]
    measures = list(dict.fromkeys(TIMES + COUNTS + grades + own_measures(records)))
    runs = whole_runs(records, measures)
    repeats = runs.groupby("setting")
    table = repeats[LABELS].first().assign(runs=repeats.size(), stability=repeats["names"].agg(_stability))
    pools = table.groupby(POOL).ngroup()
    for measure in measures:
        noisy = runs[_is_noisy(runs, measure)].groupby("setting")[measure].agg(["mean", "std", "count"])
        noisy = noisy.query("count > 1 and mean != 0")
        freedom = noisy["count"] - 1
        squares = freedom * (noisy["std"] / noisy["mean"]) ** 2
        pooled_freedom = freedom.groupby(pools).transform("sum")
        spread = np.sqrt(squares.groupby(pools).transform("sum") / pooled_freedom)
        standard_error = spread * abs(noisy["mean"]) / np.sqrt(noisy["count"])
        table[measure] = repeats[measure].mean()
        table[f"{measure}_margin"] = stdtrit(pooled_freedom, 1 - SIGNIFICANT / 2) * standard_error
    return table.reset_index(drop=True)


def _stability(repeats: pd.Series) -> float:
    """The names that every repeat found, over those that any found."""
    anywhere = set().union(*repeats)
    if len(repeats) < 2 or not anywhere:
        return math.nan
    return len(anywhere.intersection(*repeats)) / len(anywhere)


def effects(records: Sequence[MeasuredRun], measures: list[str] | None = None) -> pd.DataFrame:
    """Each varied axis is tested on the runs that differ in it alone, against the scatter of repeats."""
    measures = measures or TESTED + own_measures(records)
    rows = []
    for about, runs in whole_runs(records, measures).groupby(["model", "setup", "documents"]):
        for axis, measure in product(varied(runs, AXES + WRITTEN), measures):
            compared = _in_blocks(runs.dropna(subset=measure), axis)
            if not compared.empty:
                rows.append([*about, axis, measure, *_effect(compared, axis, measure)])
    columns = "model setup documents setting measure lowest_at highest_at difference low high p verdict"
    return pd.DataFrame(rows, columns=columns.split())


def _in_blocks(runs: pd.DataFrame, axis: str) -> pd.DataFrame:
    """The runs that have another to be compared with. Those of one `block` differ in this axis alone.

    The text or fingerprint behind a name is in `other_settings`. It belongs to the `level` of its axis.
    """
    others = [json.loads(text) for text in runs["other_settings"]]
    runs = runs.assign(content=[other.pop(axis, "") for other in others])
    runs["other_settings"] = list(map(str, others))
    runs["level"] = runs.groupby([axis, "content"]).ngroup()
    runs["block"] = runs.groupby([name for name in SETTING if name != axis]).ngroup()
    return runs[runs.groupby("block")["level"].transform("nunique") > 1]


def _effect(runs: pd.DataFrame, axis: str, measure: str) -> tuple[Any, ...]:
    """The lowest and the highest level, their difference with its interval, p and a verdict.

    The model is block plus level, and p is from the level's F test. Times are compared as ratios.
    """
    is_time = measure in TIMES and runs[measure].min() > 0
    values = np.log(runs[measure]) if is_time else runs[measure]
    blocks = pd.get_dummies(runs["block"], dtype=float)
    both = np.hstack([blocks, pd.get_dummies(runs["level"], dtype=float)])
    solver = np.linalg.pinv(both, 1e-10)
    level_weights = solver[blocks.shape[1] :]  # each level's shift is a weighted sum of the runs
    shifts = (level_weights @ values).round(10)  # equal levels tie
    order = shifts.argsort(kind="stable")
    lowest = order[0]
    highest = order[-1]
    noisy = values[_is_noisy(runs, measure)].groupby(runs["setting"])
    freedom = (noisy.count() - 1).sum()
    noise = ((noisy.count() - 1) * noisy.var()).sum()

    gap = np.ptp(shifts)
    margin = math.nan
    p = math.nan
    if runs["setting"].is_unique:
        verdict = "needs repeats"
    elif not noise:
        # Repeats with different graphs may agree by chance, which does not show that there is no effect.
        verdict = "same in every repeat" if gap > 1e-9 or freedom else "no effect"
    else:
        variance = noise / freedom
        added = np.linalg.matrix_rank(both) - blocks.shape[1]
        explained = both @ solver @ values - values.groupby(runs["block"]).transform("mean")
        p = fdtrc(added, freedom, (explained**2).sum() / added / variance)
        # Scheffé's interval, which allows for having picked the two levels that lie furthest apart.
        error = math.sqrt(variance) * np.linalg.norm(level_weights[highest] - level_weights[lowest])
        margin = error * math.sqrt(added * fdtri(added, freedom, 1 - SIGNIFICANT))
        verdict = "stands out" if gap > margin else "within noise"
    interval = np.array([gap, gap - margin, gap + margin])
    levels = runs.groupby("level")
    if is_time:
        interval = levels[measure].mean().iloc[lowest] * np.expm1(interval)
    names = levels[axis].first().tolist()
    return names[lowest], names[highest], *interval, p, verdict


def finds_enough(summary: pd.DataFrame, floor: float) -> pd.Series:
    """Which settings have `floor` of the best coverage and facts. With no spotted name, entities stand in."""
    found = summary[["facts", "coverage" if summary["coverage"].notna().all() else "entities"]]
    return (found >= floor * found.max()).all(axis=1) & (summary["entities"] > 0)


def best_setting(
    summary: pd.DataFrame, max_drift: float | None, max_seconds: float | None, floor: float
) -> tuple[dict[str, Any], str]:
    """The row of the summary that `Study.recommend` chooses, and why."""
    budgets = {"drift_extracted": max_drift, "wall_seconds": max_seconds}
    if not (isinstance(floor, int | float) and 0 <= floor <= 1):
        raise InputError(f"floor must be a number from 0 to 1, not {floor!r}")
    summary = summary.dropna(subset="wall_seconds")
    if summary["documents"].nunique() != 1:
        raise InputError(
            "a recommendation needs whole, undisturbed runs, all on the same documents: see study.select"
        )
    eligible = summary[finds_enough(summary, floor)]
    if eligible.empty:
        raise InputError(
            f"no setting has {floor:.0%} of both the best coverage and the most facts: lower floor"
        )
    within = eligible
    for column, budget in budgets.items():
        if budget is not None:
            if not (isinstance(budget, int | float) and budget >= 0):
                raise InputError(f"each of max_drift and max_seconds must be a number from 0, not {budget!r}")
            within = within[within[column] <= budget]
    if within.empty:
        least = eligible[list(budgets)].min()
        raise InputError(
            f"no setting that finds enough is within the budget: the least drift among them is "
            f"{least.drift_extracted:.3g}, and the least time {least.wall_seconds:.3g} s"
        )
    by_drift = max_drift is None and max_seconds is not None
    order = ["drift_extracted", "wall_seconds"] if by_drift else ["wall_seconds", "drift_extracted"]
    best = within.sort_values(order).to_dict("records")[0]
    named = varied(summary, ["model", *AXES, *WRITTEN]) or AXES[:2]
    setting = ", ".join(f"{name}={best[name]!r}" for name in named)
    return best, (
        f"{setting}: the {'least drift' if by_drift else 'fastest'} of {len(within)} setting(s) within the "
        f"budget, at {best['wall_seconds']:.3g} s and {best['drift_extracted']:.2f} variant pairs an entity, "
        f"from {best['runs']} run(s). {len(summary) - len(eligible)} of {len(summary)} found too little."
    )
