"""Making, stopping, resuming and saving sweeps."""

import asyncio
import gzip
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pandas as pd
import pytest

import redstring as rs

from ..conftest import same_graph
from ..scripted import Scripted, Stream, honest, refusal, story


async def test_every_setting_runs_every_repeat_with_its_own_seed_and_no_cache(server, sweep):
    runs = (await sweep(chunk_size=[60, 120], concurrency=[1, 2], repeats=2)).runs
    assert runs.groupby(["chunk_size", "concurrency"])["repeat"].agg(list).tolist() == [[0, 1]] * 4
    assert len(server.calls) == runs["chunks"].sum() == 24
    assert [call.body["seed"] for call in server.calls] == [0] * 12 + [1] * 12
    assert set(runs["prompt_cache"]) == {"warm"} and set(runs["schedule"]) == {"wavefront"}
    order = runs[["chunk_size", "concurrency"]].values.tolist()
    assert order[:4] != order[4:] and order[:4] != sorted(order[:4])
    assert (runs["first_entity_seconds"] < runs["wall_seconds"]).all() and set(runs["coverage"]) == {1}
    assert (runs["prompt_tokens"] == 7 * runs["chunks"]).all()


async def test_a_range_of_repeats_makes_those_that_a_count_would_find(server, sweep):
    study = await sweep(chunk_size=120, repeats=range(1, 3))
    assert [row["repeat"] for row in study.rows] == [1, 2]
    server.calls.clear()
    await sweep(chunk_size=120, repeats=3, study=study)
    assert {call.body["seed"] for call in server.calls} == {0} and len(study.rows) == 3
    for bad in (range(0), range(-1, 2)):
        with pytest.raises(rs.InputError, match="repeats"):
            await sweep(repeats=bad)


async def test_every_axis_reaches_the_build(sweep):
    axes = {"schedule": ["wavefront", "rolling"], "carryover": ["recent", "none"], "gleaning": [0, 1]}
    study = await sweep(chunk_size=60, carryover_size=[1], replies=["open", "compact"], lag=1, **axes)
    assert len(study.summary) == 16
    for row, graph in zip(study.rows, study.graphs, strict=True):
        assert all(graph.settings[name] == row[name] for name in (*axes, "replies", "carryover_size"))


@pytest.mark.parametrize(
    "bad", [{"chunk_size": [60, 0]}, {"chunk_size": []}, {"time_cap": -1}, {"cache": True}, {"gold": [1]}]
)
async def test_one_bad_setting_is_refused_before_any_run(server, sweep, bad):
    with pytest.raises(rs.InputError, match=next(iter(bad))):
        await sweep(**bad)
    assert not server.calls


async def test_the_cost_is_stated_before_any_call(server, sweep, capsys):
    study = await sweep(chunk_size=[60, 120], repeats=2, prices=(1e6, 0), time_cap=0, progress=True)
    said = capsys.readouterr().err
    assert said.startswith("4 run(s) to make: 12 call(s), with an estimated") and "costing" in said
    assert not server.calls and not study.rows


def stall_from(server, number):
    """Let so many calls through, then stall, and set the event."""
    loop, stalled = asyncio.get_running_loop(), asyncio.Event()

    def answer(call):
        if len(server.calls) <= number:
            return honest(call)
        loop.call_soon_threadsafe(stalled.set)
        return Stream([], stall=60)

    server.answer = answer
    return stalled


@pytest.mark.parametrize("folder", [None, "study"])
async def test_an_interrupted_sweep_goes_on_from_its_last_whole_run(server, sweep, tmp_path, folder):
    settings = {"chunk_size": 60, "repeats": 3, "study": folder and tmp_path / folder}
    stalled, job = stall_from(server, 9), asyncio.create_task(sweep(**settings))
    await stalled.wait()
    job.cancel()
    with pytest.raises(asyncio.CancelledError):
        await job
    server.answer, server.calls = honest, []
    assert (await sweep(**settings)).runs["repeat"].tolist() == [0, 1, 2]
    assert len(server.calls) == 4
    await sweep(**settings)  # a folder keeps its runs; without one, a finished sweep is measured afresh
    assert len(server.calls) == (4 if folder else 16)


async def test_the_time_cap_stops_a_run_and_keeps_the_others(server, sweep, caplog):
    stall_from(server, 4)
    seen = []
    study = await sweep(chunk_size=60, repeats=3, time_cap=3, on_run=lambda s: seen.append(rs.plot.drift(s)))
    assert len(study.rows) == len(seen) == 1 and "left 2 of 3 runs undone" in caplog.text


async def test_a_failed_run_is_marked_and_made_again(server, sweep):
    server.answer = lambda call: refusal(400) if call.number == 1 else honest(call)
    study = await sweep(chunk_size=[60, 120])
    assert dict(study.runs[["chunk_size", "failed_chunks"]].values) == {60: 1, 120: 0}
    assert study.summary["chunk_size"].tolist() == [120]
    assert "1 with failed chunks left out" in rs.plot.drift(study).get_title("left")
    server.answer, server.calls = honest, []
    await sweep(chunk_size=[60, 120], study=study)
    assert study.runs["failed_chunks"].tolist() == [0, 0] and len(server.calls) == 4


async def test_set_ups_texts_and_other_settings_are_never_pooled(server, sweep):
    with Scripted() as other:
        models = [rs.Endpoint(server.url), rs.Endpoint(other.url), rs.Endpoint(server.url, temperature=1)]
        study = await sweep(model=models, repeats=2)
    await sweep(study=study, instructions="Be brief.")
    await rs.sweep(rs.Document(story(3)), model=models[0], study=study, overlap=0)
    assert sorted(study.summary["runs"]) == [1, 1, 2, 2, 2]
    assert rs.plot.drift_data(study)["series"].nunique() == 5
    with pytest.raises(rs.InputError, match="one set-up"):
        rs.Simulator.fit(study)


def test_a_saved_study_loads_whole(rules_study, tmp_path):
    loaded = rs.Study.load(rules_study.save(tmp_path))
    pd.testing.assert_frame_equal(loaded.runs, rules_study.runs)
    pd.testing.assert_frame_equal(loaded.summary, rules_study.summary)
    assert all(map(same_graph, loaded.graphs, rules_study.graphs, strict=False))
    assert loaded.graphs[0].calls.equals(rules_study.graphs[0].calls)
    assert {"model", "slots", "version", "documents", "started", "entity_f1"} <= set(loaded.runs)
    assert len(rs.Study.load(rules_study.save(tmp_path)).rows) == len(pd.read_csv(tmp_path / "runs.csv")) == 8


def saved_bytes(folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    return b"".join(gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else f.read_bytes() for f in files)


def test_a_study_saved_without_graphs_has_its_figures_and_no_text(rules_study, tmp_path):
    assert b"Ellery" in saved_bytes(rules_study.save(tmp_path / "whole"))
    assert b"llery" not in saved_bytes(rules_study.save(tmp_path / "bare", graphs=False))
    pd.testing.assert_frame_equal(rs.Study.load(tmp_path / "bare").summary, rules_study.summary)
    with pytest.raises(rs.InputError, match="holds graphs"):
        rules_study.save(tmp_path / "whole", graphs=False)


async def test_saving_again_adds_later_measures_and_neither_adds_nor_loses_a_graph(sweep, tmp_path):
    study = await sweep()
    whole = study.save(tmp_path / "whole")
    bare = study.save(tmp_path / "bare", graphs=False)
    await sweep(study=study, measures={"people": people})
    await sweep(study=study, chunk_size=60)
    rs.Study.load(study.save(bare)).save(whole)
    assert rs.Study.load(bare).graphs == [None, None]
    assert rs.Study.load(whole).graphs[0] and rs.Study.load(whole).rows[0]["people"] == 4


def test_runs_that_several_threads_add_are_all_kept(rules_study):
    study = rs.Study()
    run = rules_study.records[0]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(study.add, (replace(run, row=run.row | {"repeat": n}) for n in range(200))))
    assert len(study.rows) == 200


async def test_saving_never_overwrites_another_measurement(sweep, tmp_path):
    first, second = await sweep(), await sweep()
    with pytest.raises(rs.InputError, match="another run"):
        second.save(first.save(tmp_path / "study"))
    assert rs.Study.load(tmp_path / "study").rows[0]["started"] == first.rows[0]["started"]


def test_a_missing_foreign_newer_or_damaged_study_is_named(rules_study, tmp_path):
    with pytest.raises(rs.InputError, match="no saved study"):
        rs.Study.load(tmp_path)
    (tmp_path / "runs.csv").write_text("mine")
    with pytest.raises(rs.InputError, match="something other than a study"):
        rs.Study(tmp_path)
    folder = rules_study.save(tmp_path / "study")
    damaged = next(folder.glob("runs/*"))
    damaged.write_bytes(damaged.read_bytes()[:100])
    with pytest.raises(rs.InputError, match=damaged.name):
        rs.Study.load(folder)
    (folder / "study.json").write_text('{"format": 3}')
    with pytest.raises(rs.InputError, match="upgrade"):
        rs.Study.load(folder)


async def test_gold_for_another_text_is_refused(sweep):
    with pytest.raises(rs.InputError, match="none of these documents"):
        await sweep(gold=rs.sample.key())


async def test_gold_that_comes_later_grades_the_runs_that_are_there(tmp_path):
    settings = {"model": rs.RuleModel(), "study": tmp_path / "study"}
    started = (await rs.sweep(rs.sample.document(), **settings)).rows[0]["started"]
    await rs.sweep(rs.sample.document(), gold=rs.sample.key(), **settings)
    (row,) = rs.Study.load(tmp_path / "study").rows
    assert row["started"] == started and row["entity_f1"] > 0.7


def people(graph):
    return sum(graph.entities["type"] == "person")


async def test_own_measures_are_columns_like_ours_and_can_come_later(server, sweep, tmp_path):
    grid = {"chunk_size": [60, 120], "repeats": 2, "study": tmp_path / "study"}
    await sweep(**grid)
    calls = len(server.calls)
    await sweep(measures={"people": people, "pieces": lambda graph: len(graph.chunks)}, **grid)
    study = rs.Study.load(tmp_path / "study")
    assert len(server.calls) == calls
    assert study.summary[["people", "pieces"]].values.tolist() == [[4, 4], [4, 2]]
    effect = study.effects.set_index("measure").loc["pieces"]
    assert (effect["highest_at"], effect["difference"]) == (60, pytest.approx(2))
    assert list(rs.plot.measure(study, "pieces").lines[0].get_ydata()) == [4, 2]
    assert rs.plot.heatmap(study, "pieces").images[0].get_array().tolist() == [[4, 2]]


@pytest.mark.parametrize(
    ("measures", "cause"), [({"facts": people}, "another name"), ({"mine": repr}, "must give a number")]
)
async def test_a_bad_measure_is_named_and_loses_no_run(sweep, measures, cause):
    study = rs.Study()
    with pytest.raises(rs.InputError, match=cause):
        await sweep(measures=measures, study=study)
    assert len(study.rows) == 1


async def test_prompts_that_open_alike_have_two_names_and_a_generator_reaches_both(sweep):
    prompts = [f"List the names and the facts of this text {how}." for how in ("briefly", "in full")]
    study = await sweep(prompt=prompts, terms=iter(["Lisbon"]))
    assert study.runs["prompt"].nunique() == 2
    assert [study.settings_of(row)["terms"] for row in study.rows] == [("Lisbon",)] * 2


async def test_chunkers_are_known_by_name_and_run_again_when_edited(sweep):
    def halves(text):
        return [(0, 100), (100, len(text))]

    def edited(text):
        return [(0, 50), (50, 100), (100, len(text))]

    study = await sweep(chunker={"ours": None, "mine": halves})
    assert dict(study.runs[["chunker", "chunks"]].values) == {"ours": 1, "mine": 2}
    assert set(study.effects["setting"]) == {"chunker"}
    await sweep(chunker={"mine": halves}, study=study)
    assert len(study.rows) == 2
    await sweep(chunker={"mine": edited}, study=study)
    assert sorted(study.summary["chunker"]) == ["mine", "mine", "ours"]
    assert study.select(chunks=3).recommend().settings["chunker"] is edited


async def test_carryovers_are_known_by_name_in_the_study_and_the_tuner(server, sweep, tmp_path):
    def zed(text, known):
        return [("Zed", "person")]

    study = await sweep(chunk_size=60, carryover={"usual": "recent", "zed": zed}, study=tmp_path / "study")
    assert sorted(rs.Study.load(tmp_path / "study").summary["carryover"]) == ["usual", "zed"]
    assert sum("Zed" in call.system for call in server.calls) == 4
    assert study.select(carryover="usual").recommend().settings["carryover"] == "recent"
    tuner = rs.Tuner(study.select(carryover="zed"))
    tuner.run()
    await asyncio.wrap_future(tuner.job)
    assert tuner.settings["carryover"] is zed
    assert tuner.study.summary[["carryover", "runs"]].values.tolist() == [["zed", 2]]


async def test_the_recommended_settings_build_what_was_measured(sweep, tmp_path):
    overrides = rs.Overrides(
        same=[("Ada Orr", "Ada Pym")], rename={"Ada Pym": "Ada"}, add=[("Ada", "is", "X")]
    )
    others = {"overrides": overrides, "schedule": "rolling", "lag": 1}
    study = await sweep(chunk_size=60, entity_types=["person"], instructions="Be brief.", **others)
    settings = rs.Study.load(study.save(tmp_path / "study")).recommend().settings
    assert (settings["overlap"], settings["entity_types"]) == (0, ["person"])
    assert settings["instructions"] == "Be brief." and others.items() <= settings.items()


async def test_overrides_of_the_first_two_kinds_are_saved_as_earlier_studies_have_them(sweep):
    study = await sweep(chunk_size=60, overrides=rs.Overrides(same=[("Ada Orr", "Ada Pym")]))
    assert (
        '"overrides": {"different": [], "same": [["Ada Orr", "Ada Pym"]]}' in study.rows[0]["other_settings"]
    )


async def test_a_run_during_which_the_loop_was_held_up_has_no_times_and_can_be_removed(
    server, sweep, tmp_path
):
    study = await sweep(chunk_size=60, study=tmp_path / "study")
    loop = asyncio.get_running_loop()

    def answer(call):
        if call.number == 0:
            loop.call_soon_threadsafe(time.sleep, 1.5)
        return honest(call)

    server.answer = answer
    await sweep(chunk_size=60, repeats=2, study=study)
    assert study.rows[1]["disturbed"] and pd.isna(study.rows[1]["wall_seconds"]) and study.rows[1]["facts"]
    assert not study.records[1].calls
    study.remove(1)
    assert len(rs.Study.load(study.folder).rows) == len(pd.read_csv(study.folder / "runs.csv")) == 1
    with pytest.raises(rs.InputError, match="no run 1"):
        study.remove(1)


async def test_set_ups_are_named_by_what_differs(server, sweep):
    for option, values in {"temperature": [0, 0.7], "max_tokens": [500, 900]}.items():
        study = await sweep(model=[rs.Endpoint(server.url, **{option: value}) for value in values])
        names = {f"{option} {value}" for value in values}
        assert set(rs.plot.drift_data(study)["series"]) == names
        assert {label for label, _ in rs.Tuner(study).setup.options} == {
            f"scripted, {name}" for name in names
        }
