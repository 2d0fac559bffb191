"""Estimates with 95% intervals. An end that the runs cannot give is NaN, which no comparison passes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats


@dataclass(frozen=True)
class Estimate:
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def around(cls, value: float, error: float, freedom: int) -> Estimate:
        """Student's interval. Runs that agree exactly say nothing about noise, and give none."""
        margin = stats.t.ppf(0.975, freedom) * error if freedom > 0 and error > 1e-9 else math.nan
        return cls(value, value - margin, value + margin)

    def mapped(self, function) -> Estimate:
        return Estimate(function(self.value), function(self.low), function(self.high))

    @property
    def is_known(self) -> bool:
        return not math.isnan(self.value)

    @property
    def has_interval(self) -> bool:
        return not math.isnan(self.low)

    def __format__(self, form: str) -> str:
        if not self.is_known:
            return "unknown"
        if not self.has_interval:
            return f"{self.value:{form}} (no interval)"
        return f"{self.value:{form}} ({self.low:{form}} to {self.high:{form}})"


def mean(values: pd.Series) -> Estimate:
    values = values.dropna()
    return Estimate.around(values.mean(), values.sem(), len(values) - 1)


def correlation(runs: pd.DataFrame, first: str, second: str) -> Estimate:
    """Pearson's, with Fisher's interval."""
    pairs = runs[[first, second]].dropna()
    if len(pairs) < 4 or pairs.nunique().min() < 2:
        return Estimate()
    found = stats.pearsonr(pairs[first], pairs[second])
    return Estimate(found.statistic, *found.confidence_interval())


def difference(runs: pd.DataFrame, measure: str, factors: Sequence[str], level: Any, base: Any) -> Estimate:
    """How much higher a measure is at one level of the first factor than at another.

    The factors' effects are taken to add up, and whatever that leaves unexplained is the noise.
    So even one seed of a grid has an interval, though a wide one.
    """
    runs = runs[np.isfinite(runs[measure])]
    if not {level, base} <= set(runs[factors[0]]):
        return Estimate()
    dummies = [pd.get_dummies(runs[factor], dtype=float) for factor in factors]
    design = np.hstack(dummies)
    wanted = np.zeros(design.shape[1])
    wanted[dummies[0].columns.get_loc(level)] = 1
    wanted[dummies[0].columns.get_loc(base)] = -1
    solver = np.linalg.pinv(design, 1e-10)
    weights = wanted @ solver
    if not np.allclose(weights @ design, wanted):  # another factor changes along with this one
        return Estimate()
    values = runs[measure].to_numpy()
    freedom = len(runs) - np.linalg.matrix_rank(design)
    noise = np.linalg.norm(values - design @ solver @ values) / math.sqrt(max(freedom, 1))
    return Estimate.around(weights @ values, noise * np.linalg.norm(weights), freedom)


def ratio(runs: pd.DataFrame, measure: str, factors: Sequence[str], level: Any, base: Any) -> Estimate:
    """As `difference`, for how many times as high it is."""
    logs = runs.assign(log=np.log(runs[measure].where(runs[measure] > 0)))
    return difference(logs, "log", factors, level, base).mapped(math.exp)
