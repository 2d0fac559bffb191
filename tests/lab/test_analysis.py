"""Margins, effects and recommendations, on runs whose truth is known."""

import math
import random

import pytest
from scipy import stats

import redstring as rs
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
    return study.effects.query("measure == 'drift_extracted'").set_index("setting")


def test_a_real_effect_stands_out_and_chance_does_so_about_one_time_in_twenty():
    found = [noisy(seed, 0.1) for seed in range(100)]
    assert {(e["verdict"]["chunk_size"], e["highest_at"]["chunk_size"]) for e in found} == {
        ("stands out", 1000)
    }
    assert found[0]["difference"]["chunk_size"] == pytest.approx(0.1, abs=0.03)
    assert 1 <= sum(e["verdict"]["concurrency"] == "stands out" for e in found) <= 11


def test_single_runs_cannot_be_told_from_noise():
    effects = study_of({"chunk_size": 1000, "drift_extracted": 9}, {}).effects
    assert set(effects["verdict"]) == {"needs repeats"} and set(effects["setting"]) == {"chunk_size"}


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
