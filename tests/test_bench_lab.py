"""The reproduction's command, and the scoring of the argument benchmark."""

import argparse
import asyncio
import gzip
import json
from itertools import cycle, product
from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

import redstring as rs
from bench import arguments, concurrency
from bench.concurrency import claims, duplicates, intervals, keeping, measuring, verdicts
from bench.excerpts import with_excerpts

from .scripted import Scripted, story


def options_for(*words):
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, default=Path("no-data"))
    concurrency.add_arguments(parser)
    return parser.parse_args(map(str, words))


def test_the_reproduction_goes_on_from_the_kept_runs_alone(server, tmp_path, monkeypatch):
    server.routes["/w/api.php"] = {"query": {"pages": [{"extract": story(120)}]}}
    monkeypatch.setattr(measuring, "WIKIPEDIA", server.url.replace("/v1", "/w/api.php"))
    folder = tmp_path / "kept"
    given = ["--model", server.url, "--keep", folder]
    first = concurrency.run(options_for(*given, "--out", tmp_path / "a", "--repeats", 1, "--disturbed"))
    assert first["runs"] == 6 + 6 + 6 + 1 + 1
    assert first["stopped_share"] == 0 and "every undisturbed timing run" in first["missing"][-1]
    assert {call.body["temperature"] for call in server.calls} == {0.7}

    calls = len(server.calls)
    concurrency.run(options_for(*given, "--out", tmp_path / "b"))
    kept = rs.Study.load(folder)
    later = kept.select(disturbed=False)
    assert [row["repeat"] for row in later.rows] == [1] * 6
    assert len(server.calls) - calls == later.runs["calls"].sum()
    assert not any(kept.graphs)

    run = rs.Study.load(tmp_path / "b").records[-1]
    lines = gzip.decompress((folder / "replies" / f"{run.key}.jsonl.gz").read_bytes()).splitlines()
    replies = [with_excerpts(json.loads(line)["reply"], run.graph.parts[0].document.text) for line in lines]
    assert sorted(replies) == sorted(call.reply for call in run.graph.call_log)
    names = pd.read_csv(folder / "names" / f"{run.key}.csv")
    assert sorted(names["name"]) == sorted(run.graph.extracted.entities["name"])
    assert names["joined_to"].count() == run.row["merges"]

    def place(run):  # runs that share a server end in any order
        is_further = run.row["carryover"] == "none" or run.row["chunk_size"] not in measuring.SIZES
        return run.row["server"] != "rules", is_further, run.row["repeat"]

    for count, lacking in ((0, 9), (13, 10), (17, 10), (len(kept.records), 2)):
        unfinished = rs.Study()
        unfinished.add(*sorted(kept.records, key=place)[:count])
        found = verdicts.report(unfinished, folder, rs.Study(), repeats=2)
        assert len(found["missing"]) == lacking
        assert not {"confirmed", "contradicted"} & set(found["verdicts"].values())


def test_the_timing_study_is_made_once_and_alone_gives_the_times(server, tmp_path, capsys):
    (tmp_path / "article.txt").write_text(story(20).replace("off", "off" + " and on" * 12))
    given = ["--article", tmp_path / "article.txt", "--timing", tmp_path / "timing"]
    with Scripted() as single:
        given += ["--model", server.url, "--one-slot", single.url]
        disturbed = concurrency.run(options_for(*given, "--disturbed", "--repeats", 1))
        assert "every undisturbed timing run" in disturbed["missing"][-1]
        found = concurrency.run(options_for(*given))
        runs = rs.Study.load(tmp_path / "timing").runs
        assert len(runs) == 12 and runs["chunks"].max() >= 8 and set(runs["temperature"]) == {0}
        assert found["verdicts"]["4a. Eight slots are worth about 2×"] == "not testable here"
        assert not [what for what in found["missing"] if "timing" in what or "one-slot" in what]
        assert "| one slot, no carryover | 200 | 3 | 2 |" in capsys.readouterr().out
        concurrency.run(options_for(*given))
    again = rs.Study.load(tmp_path / "timing")
    assert again.runs["started"].equals(runs["started"]) and not any(again.graphs)


def grid_of(seeds, noise, by_size=0.0, by_k=0.0):
    errors = cycle([noise, -noise, 0, noise, -noise])
    rows = [
        (size, k, 0.3 + by_size * (size == 1500) + by_k * (k == 8) + next(errors))
        for size, k, _ in product(measuring.SIZES, [1, 8], range(seeds))
    ]
    grid = pd.DataFrame(rows, columns=["chunk_size", "concurrency", "drift_extracted"])
    return grid.assign(names_extracted=200, variant_pairs_extracted=200 * grid["drift_extracted"])


@pytest.mark.parametrize(
    ("grid", "by_size", "by_k"),
    [
        (grid_of(2, 0.01, by_size=0.2), "confirmed", "confirmed"),
        (grid_of(1, 0.01, by_size=-0.2, by_k=0.2), "contradicted", "contradicted"),
        (grid_of(2, 0.2), "left open", "left open"),  # too noisy to show that K does not matter
        (grid_of(1, 0.01, by_size=0.2).iloc[[0, 1, 4]], "left open", "left open"),  # nothing tells the noise
        (grid_of(2, 0.01, by_size=0.2).iloc[[0, 1, 10, 11]], "left open", "left open"),  # K changes with size
    ],
)
def test_a_verdict_needs_an_interval_that_supports_it(grid, by_size, by_k):
    assert (claims.drift_by_size(grid)[0], claims.drift_by_concurrency(grid)[0]) == (by_size, by_k)


def test_a_difference_has_students_interval():
    runs = grid_of(3, 0.05).query("chunk_size == 1500")
    found = intervals.difference(runs, "drift_extracted", claims.BY_K, 8, 1)
    serial, batched = (values for _, values in runs.groupby("concurrency")["drift_extracted"])
    assert (found.low, found.high) == pytest.approx(
        tuple(stats.ttest_ind(batched, serial).confidence_interval())
    )


@pytest.mark.parametrize(
    ("queued", "verdict"),
    [([30.1, 30.3], "confirmed"), ([20, 20.2], "contradicted"), ([25, 36], "left open")],
)
def test_one_slot_leaves_the_clock_alone_only_within_a_narrow_interval(queued, verdict):
    runs = {"concurrency": [1, 1, 3, 3], "wall_seconds": [30, 30.2, *queued], "overlap": [1, 0.99, 2.5, 2.6]}
    assert claims.one_slot(pd.DataFrame(runs).assign(part="one slot", chunk_size=200))[0] == verdict


def test_duplicates_are_counted_from_the_labels():
    rows = [
        ("Anna Holt", "Anna Holt", ""),
        ("Holt", "Anna Holt", "Anna Holt"),
        ("Nan", "Anna Holt", ""),
        ("New York", "New York", ""),
        ("York", "York", "New York"),
        ("Anna Holt left", "-", ""),
    ]
    names = pd.DataFrame(rows, columns=["name", "entity", "joined_to"]).assign(type="x", joined_to_type="x")
    labels = {(name.lower(), "x"): [name, "x", entity] for name, entity, _ in rows}
    expected = {"duplicates_extracted": 2 / 3, "duplicates": 1 / 3, "wrong_joins": 1 / 2}
    expected |= {"true_pairs": 1 / 2, "seen_pairs": 1 / 3, "left_out": 1 / 6}
    assert duplicates.measure(names, labels) == pytest.approx(expected)
    del labels["nan", "x"]
    assert duplicates.measure(names, labels) == {}


def test_names_go_out_on_a_sheet_and_come_back_as_labels(server, tmp_path, capsys):
    study = asyncio.run(rs.sweep(rs.Document(story(5)), model=rs.Endpoint(server.url), progress=False))
    keeping.keep(study.records[0], tmp_path / "kept")
    keep = ["--keep", tmp_path / "kept"]

    def said(*words):
        capsys.readouterr()
        concurrency.run(options_for(*keep, *words))
        return capsys.readouterr().out

    def unlabelled():
        return said("--unlabelled").split("name,type,entity\n")[1].splitlines()

    def answer(*lines):
        (tmp_path / "answers.csv").write_text("\n".join(["```csv", *lines, "```"]))
        return said("--labels", tmp_path / "answers.csv")

    first, *rest = unlabelled()
    for fault in ("Nobody,person,Nobody", f"{rest[0]}Orr, Ada", f"{first}Ben"):
        with pytest.raises(rs.InputError, match=r"no run has|line 3"):
            answer(f"{first}Ada", fault)
    assert f"{len(rest)} name(s) still lack" in answer(f"{first}Ada", *rest)
    assert unlabelled() == rest and "\nAda\n" in said("--unlabelled") and "labels for the names" in said()
    answer(*(row + row[:2] for row in rest))
    assert "True duplicates (means" in said() and "labels for the names" not in said()
    said("--picture", tmp_path / "drift.png")
    assert (tmp_path / "drift.png").read_bytes()[1:4] == b"PNG"


def test_the_recorded_runs_hold_no_text_and_give_the_written_tables(capsys):
    assert not any(rs.Study.load(concurrency.RECORDED / "reproduction").graphs)
    concurrency.run(options_for())
    page = (concurrency.ROOT / "bench" / "CONCURRENCY.md").read_text("utf-8")
    results = page.split("## Results")[1].split("\n## ")[0]
    rows = {line for line in results.splitlines() if line.startswith("|")}
    assert rows <= set(capsys.readouterr().out.splitlines())


def test_atoms_match_once_by_overlap_and_links_by_direction_and_type():
    gold = {
        "arguments": [
            {"id": "a", "role": "premise", "span": [0, 10]},
            {"id": "b", "role": "claim", "span": [20, 30]},
        ],
        "argument_links": [{"source": "a", "type": "support", "target": "b"}],
    }
    atoms = {(0, 12): "evidence", (0, 9): "evidence", (20, 30): "evidence", (26, 50): "hypothesis"}
    links = {((0, 12), "support", (20, 30)), ((20, 30), "support", (0, 12)), ((0, 12), "attack", (20, 30))}
    scores = arguments.score([gold] * 2, [(atoms, links)] * 2)
    assert [scores[f"{name}_f1"] for name in ("atom", "atom_and_role", "link")] == pytest.approx(
        [4 / 6, 2 / 6, 2 / 4]
    )
