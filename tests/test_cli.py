import csv
import json
import shlex
import signal
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

import redstring as rs
from redstring.cli import main

from .scripted import Stream, honest, refusal, story


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text(story(3))


def run(line):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


def test_the_demo_leaves_pictures_and_a_graph_and_its_advice_works():
    result = run("demo --model rules")
    assert all(
        Path("redstring-demo", name).read_bytes()[1:4] == b"PNG" for name in ("drift.png", "graph.png")
    )
    advice = result.stderr.split("Try next:\n")[1].splitlines()[0]
    assert "Marit Ellery" in run(advice[advice.index(" query ") :]).stdout


def test_a_failed_download_is_said_and_still_leaves_the_recorded_drift(monkeypatch):
    def unreachable(name):
        raise rs.ModelError(f"cannot download {name}")

    monkeypatch.setattr("redstring.models.local.gguf_path", unreachable)
    result = run("demo")
    assert result.exit_code == 1 and "cannot download" in result.stderr and "recorded runs" in result.stderr
    assert Path("redstring-demo/drift.png").read_bytes()[1:4] == b"PNG"
    assert "recorded" in Path("redstring-demo/runs.csv").read_text()


def test_a_servers_options_reach_it(server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sesame")
    run(f"build a.txt --model {server.url} --effort low --header api-key=MY_KEY --no-check-model --prompt Hi")
    call = server.calls[0]
    assert (call.body["reasoning_effort"], call.headers["api-key"], call.system[:3]) == (
        "low",
        "sesame",
        "Hi\n",
    )
    assert "sesame" not in run(f"build a.txt --model {server.url} --header api-key=sesame").stderr


def test_build_exports_and_query_reads_back(server):
    built = run(f"build a.txt --model {server.url} --concurrency auto --export out.json")
    assert (built.exit_code, built.stdout) == (0, "") and "4 entities and 3 facts" in built.stderr
    exported = json.loads(Path("out.json").read_text())
    assert {t["source"] for t in exported["triples"]} <= {e["id"] for e in exported["entities"]}
    answer = run("query \"MATCH (e:Entity {type: 'place'}) RETURN e.name AS name, '=1+1' AS formula\"")
    assert answer.stdout == "name,formula\nLisbon,'=1+1\n"


def test_search_finds_what_build_embedded(server):
    run(f"build a.txt --model rules --embedder {server.url}")
    rows = list(csv.DictReader(run(f"search 'Lisboa' --embedder {server.url} --limit 1").stdout.splitlines()))
    assert [(row["kind"], row["text"]) for row in rows] == [("entity", "Lisbon")]


def test_a_failed_chunk_is_an_error_unless_allowed(server):
    server.answer = lambda call: refusal(400, "too rude") if call.number == 1 else honest(call)
    line = f"build a.txt --model {server.url} --chunk-size 60 --overlap 0 --export out.json"
    failed = run(line)
    assert failed.exit_code == 1 and not Path("out.json").exists()
    assert all(word in failed.stderr.splitlines()[-1] for word in ("chunk 1", "too rude", "--allow-partial"))
    assert "(1 failed)" in run(f"{line} --allow-partial").stderr and len(server.calls) == 4


def test_a_sweep_is_saved_and_run_again_adds_only_what_is_new():
    line = "sweep a.txt --model rules --chunk-size 60,120 --concurrency 1,2 --out out"
    assert run(line).exit_code == 0 and Path("out/drift.png").exists()
    assert "4 run(s) to make (4 made already)" in run(f"{line} --carryover recent,none").stderr
    assert len(Path("out/runs.csv").read_text().splitlines()) == 9


def test_the_lessons_are_copied_and_a_changed_one_is_kept():
    assert run("lab --copy-only").exit_code == 0 and rs.Study.load("redstring-lessons/runs/reproduction").rows
    lessons = sorted(Path("redstring-lessons").glob("*.ipynb"))
    lessons[0].write_text("mine")
    lessons[1].unlink()
    assert run("lab --copy-only").exit_code == 0 and lessons[0].read_text() == "mine" and lessons[1].exists()


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("build", "Finished documents are in the store"),
        ("sweep", "0 of 4 runs are kept"),
        ("tune", "nothing"),
    ],
)
def test_an_interrupt_is_one_line(server, command, kept):
    def interrupt(call):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return Stream([], stall=60)

    server.answer = interrupt
    result = run(f"{command} a.txt --model {server.url}")
    last = result.stderr.splitlines()[-1]
    assert result.exit_code == 130 and last.startswith("Interrupted. ") and kept in last and "again" in last


def test_tune_prints_options_that_build_takes():
    options = run("tune a.txt --model rules --chunk-size 60,120").stdout
    assert "--concurrency" in options and run(f"build a.txt --model rules {options}").exit_code == 0


def test_plan_gives_a_cost(server):
    assert "costing about" in run(f"plan a.txt --model {server.url} --prices 1 2").stdout


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("build missing.txt --model rules", "no file 'missing.txt'"),
        ("build a.txt --model gpt", "local, rules, or an address"),
        ("build a.txt --model rules --concurrency 0", "at least 1"),
        ("build a.txt --model rules --chunk-size big", "not 'big'"),
        ("build a.txt --model rules --slots 2", "does not apply"),
        ("build a.txt --model rules --export out.xlsx", "must end in"),
        ("build a.txt --model-name nonsense", "not a GGUF file"),
        ("query 'RETURN 1'", "graph.db"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(line, advice):
    result = run(line)
    assert result.exit_code == 1 and advice in result.stderr and result.stderr.count("\n") == 1
    assert not Path("graph.db").exists()


def test_a_table_is_built_by_its_column_and_a_store_is_exported():
    Path("a.csv").write_text("year,finding\n2004,Anna Holt founded Kestrel Labs.\n")
    assert "--text-column" in run("build a.csv --model rules").stderr
    assert "1 document(s)" in run("plan a.csv --model rules --text-column finding").stdout
    assert run("build a.csv --model rules --text-column finding").exit_code == 0
    assert run("export out.csv").exit_code == 0
    [fact] = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert (fact["predicate"], fact["document.year"], fact["model"]) == (
        "founded",
        "2004",
        "rules (no model)",
    )
    assert "no documents" in run("export out.ttl --tenant other").stderr
