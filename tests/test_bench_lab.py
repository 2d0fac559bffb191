"""The reproduction's command, and the scoring of the argument benchmark."""

import argparse

import pytest

import redstring as rs
from bench import arguments, concurrency
from bench.concurrency import measuring

from .scripted import story


def test_the_reproduction_runs_on_an_endpoint_with_a_fetched_article_and_resumes(
    server, tmp_path, monkeypatch
):
    server.routes["/w/api.php"] = {"query": {"pages": [{"extract": story(120)}]}}
    monkeypatch.setattr(measuring, "WIKIPEDIA", server.url.replace("/v1", "/w/api.php"))
    given = {"model": server.url, "model_name": None, "one_slot": None, "article": "wikipedia", "repeats": 2}
    options = argparse.Namespace(data=tmp_path, out=tmp_path / "study", **given)
    figures, calls = concurrency.run(options), len(server.calls)
    assert figures["runs"] == 12 + 1 + 3 + 6 + 6 and len(figures["verdicts"]) == 6
    assert figures["verdicts"][4] == "left open" and {call.body["temperature"] for call in server.calls} == {
        0.7
    }
    del server.routes["/w/api.php"]
    assert concurrency.run(options) == figures and len(server.calls) == calls


def test_the_recorded_runs_hold_no_text_and_give_the_written_verdicts():
    assert not any(rs.Study.load(concurrency.RECORDED / "reproduction").graphs)
    page = (concurrency.RECORDED.parents[1] / "bench" / "CONCURRENCY.md").read_text("utf-8").lower()
    for number, verdict in enumerate(concurrency.run(argparse.Namespace(model=None))["verdicts"], 1):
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
