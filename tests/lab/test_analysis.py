"""Margins, effects and recommendations, on runs whose truth is known."""

import math
import random

import numpy as np
import pytest
from scipy import stats

import redstring as rs
from redstring.lab.analysis import effects
from redstring.lab.runs import MeasuredRun

ROW = {
    **{
        "model": "m",
        "slots": 8,
        "source": "measured",
        "setup": "s",
        "documents": "d",
        "other_settings": "{}",
    },
    **{"chunk_size": 3000, "concurrency": 1, "schedule": "wavefront", "carryover": "recent"},
    **{
        "carryover_size": 32,
        "gleaning": 0,
        "replies": "open",
        "version": "1",
        "repeat": 0,
        "failed_chunks": 0,
    },
    **{"wall_seconds": 10, "drift_extracted": 0.3, "entities": 50, "facts": 100, "coverage": 0.9},
}


def study_of(*rows):
    study = rs.Study()
    study.add(*(MeasuredRun(ROW | row, names=row.get("names", [str(n)])) for n, row in enumerate(rows)))
    return study


def test_the_margin_is_students_interval_and_stability_counts_names():
    values, names = [0.2, 0.3, 0.5], ["abc", "abd", "ab"]
    rows = [{"repeat": n, "drift_extracted": values[n], "names": [*names[n]]} for n in range(3)]
    (row,) = study_of(*rows).summary.itertuples()
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert row.drift_extracted_margin == pytest.approx((high - low) / 2) and row.stability == 2 / 4


def test_a_deterministic_arm_has_no_interval_but_for_its_time(rules_study):
    summary = rules_study.summary
    assert summary["drift_extracted_margin"].isna().all() and summary["wall_seconds_margin"].notna().all()
    verdicts = rules_study.effects.set_index(["setting", "measure"])["verdict"]
    assert verdicts["chunk_size", "drift_extracted"] == "same in every repeat"


def noisy(seed, effect):
    draw = random.Random(seed).gauss
    cells = [(size, k, n) for size in (1000, 2000) for k in (1, 8) for n in range(3)]
    rows = [{"chunk_size": size, "concurrency": k, "repeat": n} for size, k, n in cells]
    study = study_of(
        *(r | {"drift_extracted": draw(0.3 + effect * (r["chunk_size"] == 1000), 0.02)} for r in rows)
    )
    return effects(study.records, ["drift_extracted"]).set_index("setting")


def test_a_real_effect_stands_out_and_chance_does_so_about_one_time_in_twenty():
    found = [noisy(seed, 0.1) for seed in range(100)]
    assert {(e["verdict"]["chunk_size"], e["highest_at"]["chunk_size"]) for e in found} == {
        ("stands out", 1000)
    }
    assert found[0]["difference"]["chunk_size"] == pytest.approx(0.1, abs=0.03)
    assert 1 <= sum(e["verdict"]["concurrency"] == "stands out" for e in found) <= 11


@pytest.mark.parametrize("measure", ["drift_extracted", "wall_seconds"])
def test_an_effects_interval_is_students_and_times_are_compared_as_ratios(measure):
    values = {1: [0.31, 0.25, 0.36], 8: [0.33, 0.41, 0.29]}
    rows = [{"concurrency": k, "repeat": n, measure: values[k][n]} for k in values for n in range(3)]
    effect = study_of(*rows).effects.set_index("measure").loc[measure]
    if measure == "wall_seconds":
        ends = stats.ttest_ind(np.log(values[8]), np.log(values[1])).confidence_interval()
        ends = np.mean(values[1]) * np.expm1(ends)
    else:
        ends = stats.ttest_ind(values[8], values[1]).confidence_interval()
    assert (effect.low, effect.high) == pytest.approx(tuple(ends)) and effect.verdict == "within noise"


def test_runs_that_differ_never_show_that_there_is_no_effect():
    rows = [{"concurrency": k, "repeat": n} for k in (1, 8) for n in range(2)]
    assert "no effect" not in set(study_of(*rows).effects["verdict"])


def test_a_disturbed_run_keeps_its_counts_and_loses_its_times():
    study = study_of({"chunk_size": 1000, "wall_seconds": 1, "disturbed": True}, {})
    assert study.summary["wall_seconds"].isna().tolist() == [True, False] and all(
        study.summary["facts"] == 100
    )
    assert study.recommend().settings["chunk_size"] == 3000
    with pytest.raises(rs.InputError, match="undisturbed"):
        study.select(chunk_size=1000).recommend()


def test_single_runs_cannot_be_told_from_noise():
    found = study_of({"chunk_size": 1000, "drift_extracted": 9}, {}).effects
    assert set(found["verdict"]) == {"needs repeats"} and set(found["setting"]) == {"chunk_size"}


@pytest.fixture
def choices():
    return study_of(
        {"chunk_size": 1000, "wall_seconds": 10, "drift_extracted": 0.5},
        {"chunk_size": 2000, "wall_seconds": 20, "drift_extracted": 0.3},
        {"chunk_size": 3000, "wall_seconds": 40, "drift_extracted": 0.2},
        {"chunk_size": 4000, "wall_seconds": 45, "drift_extracted": 0.25},
        {"chunk_size": 8000, "wall_seconds": 5, "drift_extracted": 0.1, "facts": 30},
        {"chunk_size": 9000, "wall_seconds": 4, "drift_extracted": 0.0, "coverage": 0.4},
        {"chunk_size": 9500, "wall_seconds": 1, "drift_extracted": 0.0, "failed_chunks": 1},
    )


@pytest.mark.parametrize(
    ("budget", "size"),
    [({}, 1000), ({"max_drift": 0.35}, 2000), ({"max_seconds": 50}, 3000), ({"floor": 0}, 9000)],
)
def test_a_setting_never_wins_by_finding_less(choices, budget, size):
    advice = choices.recommend(**budget)
    assert advice.settings["chunk_size"] == size and f"chunk_size={size}" in repr(advice)


def test_the_best_settings_are_those_that_nothing_beats(choices):
    assert rs.plot.tradeoff_data(choices).query("best")["chunk_size"].tolist() == [1000, 2000, 3000]


@pytest.mark.parametrize("budget", [{"max_drift": 0.15}, {"max_seconds": math.nan}, {"floor": 2}])
def test_a_budget_that_cannot_be_met_is_an_error(choices, budget):
    with pytest.raises(rs.InputError, match=r"least drift among them is 0\.2|must be a number"):
        choices.recommend(**budget)
