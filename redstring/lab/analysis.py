"""What a study's runs say: means and margins, effects against noise, and a setting to use."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, variance
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..graph import table
from .runs import AXES, SETTING, Run, usable

if TYPE_CHECKING:
    import pandas as pd

TIMES = ("wall_seconds", "first_entity_seconds", "overlap", "queue_seconds")
COUNTS = ("entities_extracted", "entities", "facts", "coverage", "drift_extracted", "drift", "merges")
GRADES = ("entity_f1", "pair_f1", "extra_nodes", "wrong_merges")
EFFECTS = ("wall_seconds", "drift_extracted", "drift", "entities", "facts", "coverage")
LABELS = ("model", "slots", "source", *SETTING)
SIGNIFICANT = 0.05


def _grouped(runs: Iterable[Run], *columns: str) -> dict[Hashable, list[Run]]:
    groups = defaultdict(list)
    for run in runs:
        if not run.row["failed_chunks"]:
            groups[tuple(run.row[name] for name in columns)].append(run)
    return dict(sorted(groups.items()))


def _values(runs: Iterable[Run], measure: str) -> list[float]:
    return [value for run in runs if not math.isnan(value := run.row.get(measure, math.nan))]


def _is_deterministic(repeats: Sequence[Run]) -> bool:
    """Whether the repeats are one result several times over. A single run counts as such."""
    return len({(*run.names, run.row["facts"], run.row["entities"]) for run in repeats}) == 1


def summary(runs: Sequence[Run]) -> pd.DataFrame:
    """Two or three repeats say little about noise, so a set-up's settings share one relative spread."""
    from scipy.special import stdtrit

    measures = [*TIMES, *COUNTS, *(name for name in GRADES if any(name in run.row for run in runs))]
    labels = [*LABELS, "prompt"] if any("prompt" in run.row for run in runs) else LABELS
    rows = []
    for alike in _grouped(runs, "setup", "documents", "replies").values():
        settings = list(_grouped(alike, *SETTING).values())
        cells: list[list[Any]] = [[] for _ in settings]
        for measure in measures:
            samples = [_values(repeats, measure) for repeats in settings]
            noisy = [
                len(values) > 1 and (measure in TIMES or not _is_deterministic(repeats))
                for values, repeats in zip(samples, settings, strict=True)
            ]
            pooled = [values for values, counts in zip(samples, noisy, strict=True) if counts and any(values)]
            freedom = sum(len(values) - 1 for values in pooled)
            squares = sum((len(values) - 1) * variance(values) / fmean(values) ** 2 for values in pooled)
            spread = stdtrit(freedom, 1 - SIGNIFICANT / 2) * math.sqrt(squares / freedom) if freedom else 0
            for row, values, counts in zip(cells, samples, noisy, strict=True):
                mean = fmean(values) if values else math.nan
                row += [mean, spread * mean / math.sqrt(len(values)) if counts and mean else math.nan]
        for repeats, row in zip(settings, cells, strict=True):
            about = (repeats[0].row.get(name, "built in") for name in labels)
            rows.append([*about, len(repeats), _stability(repeats), *row])
    columns = [*labels, "runs", "stability", *(f"{name} {name}_margin" for name in measures)]
    return table(rows, " ".join(columns))


def _stability(repeats: Sequence[Run]) -> float:
    found = [set(run.names) for run in repeats]
    anywhere = set().union(*found)
    return len(anywhere.intersection(*found)) / len(anywhere) if len(found) > 1 and anywhere else math.nan


def effects(runs: Sequence[Run]) -> pd.DataFrame:
    """Each varied axis is tested on the runs that differ in it alone, against the scatter of repeats."""
    rows = []
    for alike in _grouped(runs, "setup", "documents").values():
        for axis in AXES:
            others = _grouped(alike, *(name for name in SETTING if name != axis)).values()
            for measure in EFFECTS:
                blocks = [_grouped((r for r in block if _values([r], measure)), axis) for block in others]
                if blocks := [block for block in blocks if len(block) > 1]:
                    about = [alike[0].row[name] for name in ("model", "setup", "documents")]
                    rows.append([*about, axis, measure, *_effect(blocks, measure)])
    return table(rows, "model setup documents setting measure lowest_at highest_at difference p verdict")


def _effect(blocks: Sequence[dict[Any, list[Run]]], measure: str) -> tuple[Any, Any, float, float, str]:
    """An F test of the level in a model of block plus level. Times are compared as ratios."""
    import numpy as np
    from scipy.special import fdtrc

    scale: Callable[..., Any] = np.log if measure in TIMES else np.asarray
    cells = [(b, level, repeats) for b, block in enumerate(blocks) for (level,), repeats in block.items()]
    levels = sorted({level for _, level, _ in cells})
    design = np.array(
        [
            [*(b == n for n in range(len(blocks))), *(level == other for other in levels)]
            for b, level, repeats in cells
            for _ in repeats
        ],
        dtype=float,
    )
    values = np.concatenate([_values(repeats, measure) for *_, repeats in cells])
    shifts = np.linalg.lstsq(design, values)[0][len(blocks) :]
    found = levels[shifts.argmin()], levels[shifts.argmax()], float(np.ptp(shifts))
    if all(len(repeats) == 1 for *_, repeats in cells):
        return *found, math.nan, "needs repeats"
    noisy = [scale(_values(r, measure)) for *_, r in cells if measure in TIMES or not _is_deterministic(r)]
    if not (noise := sum(np.var(repeats) * len(repeats) for repeats in noisy)):
        return *found, math.nan, "same in every repeat" if found[2] > 1e-9 else "no effect"
    observed, freedom = scale(values), sum(len(repeats) - 1 for repeats in noisy)
    without, full = (x @ np.linalg.lstsq(x, observed)[0] for x in (design[:, : len(blocks)], design))
    extra = np.linalg.matrix_rank(design) - len(blocks)
    p = float(fdtrc(extra, freedom, np.sum((full - without) ** 2) / extra / (noise / freedom)))
    return *found, p, "stands out" if p < SIGNIFICANT else "within noise"


@dataclass(frozen=True, repr=False)
class Recommendation:
    """`settings` can be passed to `build_graph`. `row` is its row of the summary, with its model."""

    settings: dict[str, Any]
    row: dict[str, Any]
    reason: str

    def __repr__(self) -> str:
        return self.reason


def finds_enough(summary: pd.DataFrame, floor: float) -> pd.Series:
    """Which settings have `floor` of the best coverage and facts. With no spotted name, entities stand in."""
    breadth = summary["coverage" if summary["coverage"].notna().all() else "entities"]
    enough = (breadth >= floor * breadth.max()) & (summary["facts"] >= floor * summary["facts"].max())
    return enough & (summary["entities"] > 0)


def recommend(
    summary: pd.DataFrame, max_drift: float | None, max_seconds: float | None, floor: float
) -> Recommendation:
    for name, value in {"max_drift": max_drift, "max_seconds": max_seconds, "floor": floor}.items():
        if not isinstance(value, int | float | None) or not 0 <= (value or 0) <= (
            1 if name == "floor" else 1e99
        ):
            raise InputError(f"{name} must be a number from 0{' to 1' * (name == 'floor')}, not {value!r}")
    if summary["documents"].nunique() != 1:
        raise InputError("a recommendation needs whole runs, all on the same documents: see study.select")
    eligible = summary[finds_enough(summary, floor)]
    if eligible.empty:
        raise InputError(
            f"no setting has {floor:.0%} of both the best coverage and the most facts: lower floor"
        )
    within = eligible
    for column, budget in (("drift_extracted", max_drift), ("wall_seconds", max_seconds)):
        within = within if budget is None else within[within[column] <= budget]
    if within.empty:
        raise InputError(
            f"no setting that finds enough is within the budget: the least drift among them is "
            f"{eligible['drift_extracted'].min():.3g}, "
            f"and the least time {eligible['wall_seconds'].min():.3g} s"
        )
    by_drift = max_drift is None and max_seconds is not None
    order = ["drift_extracted", "wall_seconds"][:: 1 if by_drift else -1]
    best = within.sort_values(order).to_dict("records")[0]
    varied = [name for name in ("model", *AXES) if summary[name].nunique() > 1] or AXES[:2]
    reason = (
        f"{', '.join(f'{name}={best[name]!r}' for name in varied)}: the "
        f"{'least drift' if by_drift else 'fastest'} of {len(within)} setting(s) within the budget, at "
        f"{best['wall_seconds']:.3g} s and {best['drift_extracted']:.2f} variant pairs an entity, from "
        f"{best['runs']} run(s). {len(summary) - len(eligible)} of {len(summary)} found too little."
    )
    return Recommendation(usable({name: best[name] for name in AXES}), best, reason)
