"""The reproduction's command, and the scoring of the argument benchmark."""

import argparse
import gzip
import json
from pathlib import Path

import pandas as pd
import pytest

import redstring as rs
from bench import arguments, concurrency
from bench.concurrency import measuring, verdicts
from bench.excerpts import with_excerpts

from .scripted import story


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
    assert first["verdicts"][3] == "left open"  # it has no times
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

    for count in (0, 7, 13, 15):
        unfinished = rs.Study()
        unfinished.add(*kept.records[:count])
        assert verdicts.report(unfinished)["verdicts"] == ["left open"] * 6


def test_the_recorded_runs_hold_no_text_and_give_the_written_verdicts():
    assert not any(rs.Study.load(concurrency.RECORDED / "reproduction").graphs)
    page = (concurrency.RECORDED.parents[1] / "bench" / "CONCURRENCY.md").read_text("utf-8").lower()
    for number, verdict in enumerate(concurrency.run(options_for())["verdicts"], 1):
        assert next(line for line in page.split("\n") if line.startswith(f"| {number}.")).count(
            f"**{verdict}**"
        )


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
