"""The Tuner, through its widgets and in real JupyterLab."""

import asyncio
import json
import os
import secrets
import subprocess
import sys

import nbformat
import pytest

import redstring as rs

from ..scripted import Stream, honest, refusal, story


def test_sliders_redraw_the_prediction_and_find_the_nearest_run(rules_study):
    tuner = rs.Tuner(rules_study)
    tuner.chunk_size.value, tuner.concurrency.value = 2900, 1
    plane = tuner.plane.value
    picture, chunks = tuner.picture.value, len(tuner.prediction.calls)
    assert "from 2 run(s) at 3000 characters, K=1" in tuner.readout.value
    tuner.chunk_size.value, tuner.concurrency.value, tuner.slots.value = 900, 6, 2
    assert "from 2 run(s) at 1000 characters, K=8" in tuner.readout.value
    assert tuner.plane.value != plane
    assert tuner.picture.value != picture and len(tuner.prediction.calls) > 3 * chunks
    assert sum(call.served == 0 for call in tuner.prediction.calls) == 2
    tuner.schedule.value = "rolling"
    assert tuner.prediction.settings.schedule == "rolling"


async def test_judged_pairs_become_overrides_that_the_next_build_follows(rules_study):
    tuner = rs.Tuner(rules_study)
    judge = tuner.judge
    joined, apart = (
        next(p for label, p in judge.pair.options if fate in label) for fate in ("(joined)", "apart")
    )
    judge.pair.value = joined
    assert all(f'title="{name}"' in judge.passages.value for name in joined)
    for button in (judge.same, judge.different, judge.different):
        button.click()
    judge.pair.value = apart
    judge.same.click()
    assert tuner.overrides == rs.Overrides(same=[apart], different=[joined])
    judge.list_pairs(await rs.build_graph(rs.sample.document(), model=rs.RuleModel(), **tuner.settings))
    fates = {pair: label for label, pair in judge.pair.options}
    assert "(joined)" in fates[apart] and "left apart" in fates[joined]


async def finished(tuner):
    tuner.run_button.click()
    await asyncio.wait([asyncio.wrap_future(tuner.job)])
    return tuner.status.value


async def test_each_click_adds_a_repeat_with_the_studys_other_settings(server, sweep):
    study = await sweep(chunk_size=60, instructions="Be brief.", tenant="mine")
    tuner = rs.Tuner(study)
    assert "added to the study" in await finished(tuner)
    tuner.concurrency.value = 2
    await finished(tuner)
    assert study.runs[["concurrency", "repeat"]].values.tolist() == [[1, 0], [1, 1], [2, 0]]
    assert study.runs["other_settings"].nunique() == 1 and "Be brief." in server.calls[-1].system
    server.answer = lambda call: refusal(401)
    assert "refused the key" in await finished(tuner) and not tuner.run_button.disabled


async def test_a_loaded_study_says_what_it_lacks(server, sweep, tmp_path):
    study = await sweep(chunk_size=60, instructions="Be brief.")
    loaded = rs.Study.load(study.save(tmp_path / "study", graphs=False))
    with pytest.raises(rs.InputError, match="its sources"):
        rs.Tuner(loaded)
    text = rs.Document(story(4))
    assert "Tuner(study, model=...)" in await finished(rs.Tuner(loaded, sources=text))
    await finished(rs.Tuner(loaded, sources=text, model=rs.Endpoint(server.url)))
    assert loaded.summary["runs"].tolist() == [2]
    assert rs.Study.load(tmp_path / "study").graphs == [None, None]


async def test_a_run_on_a_loaded_study_keeps_the_names_of_its_settings(server, sweep, tmp_path):
    named = {
        "prompt": {"mine": "List the names."},
        "carryover": {"usual": "recent"},
        "chunker": {"ours": None},
    }
    await sweep(chunk_size=60, study=tmp_path / "study", **named)
    tuner = rs.Tuner(rs.Study.load(tmp_path / "study"), model=rs.Endpoint(server.url))
    await finished(tuner)
    assert tuner.study.runs[[*named, "repeat"]].values.tolist() == [
        ["mine", "usual", "ours", n] for n in (0, 1)
    ]


async def test_a_graded_study_can_run_on_other_sources():
    study = await rs.sweep(rs.sample.document(), model=rs.RuleModel(), gold=rs.sample.key(), progress=False)
    assert "added to the study" in await finished(rs.Tuner(study, sources=rs.Document(story(4))))


async def test_a_run_from_a_selection_is_saved_and_replaces_none_that_was_left_out(server, sweep, tmp_path):
    await sweep(concurrency=[1, 2], chunk_size=60, study=tmp_path / "study")
    tuner = rs.Tuner(rs.Study.load(tmp_path / "study").select(concurrency=1), model=rs.Endpoint(server.url))
    tuner.concurrency.value = 2
    await finished(tuner)
    assert len(tuner.study.rows) == 2 and rs.Study.load(tmp_path / "study").summary["runs"].tolist() == [1, 2]


@pytest.fixture
async def jupyter(tmp_path):
    """The address of `redstring lab`, with a place for the notebook's name."""
    homes = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    token = secrets.token_hex()
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--LabApp.expose_app_in_browser=True",
    ]
    options += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command = [sys.executable, "-m", "redstring", "lab", "--out", tmp_path / "lessons", *options]
    with subprocess.Popen(command, env=os.environ | homes | {"JUPYTER_TOKEN": token}) as process:
        try:
            while not list(tmp_path.glob("RUNTIME/jpserver-*.html")):
                assert process.poll() is None
                await asyncio.sleep(0.1)
            url = json.loads(next(tmp_path.glob("RUNTIME/jpserver-*.json")).read_text())["url"]
            yield f"{url}lab/tree/{{}}?token={token}"
        finally:
            process.terminate()


async def test_reopen_run_cancel_restart_and_interrupt_in_jupyterlab(server, jupyter, page, tmp_path):
    folder = tmp_path / "lessons" / "study"
    await rs.sweep(rs.Document(story(40)), model=rs.Endpoint(server.url), chunk_size=500, study=folder)
    cells = [
        f"import redstring as rs\nmodel = rs.Endpoint({server.url!r})\n"
        "rs.Tuner(rs.Study.load('study'), model=model)",
        "await rs.sweep(rs.sample.document(), model=model, repeats=2, progress=False)",
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)), metadata=kernel)
    nbformat.write(notebook, tmp_path / "lessons" / "try.ipynb")
    await page.goto(jupyter.format("try.ipynb"))
    await page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
    await page.evaluate("void jupyterapp.commands.execute('notebook:run-cell')")
    before = await page.locator("img.widget-image").first.get_attribute("src")

    await page.locator(".widget-slider", has_text="K").nth(1).locator(".noUi-handle").press("ArrowRight")
    await page.wait_for_function("was => document.querySelector('img.widget-image').src != was", arg=before)
    await page.get_by_role("button", name="Run it").click()
    await page.get_by_text("and added to the study").wait_for()
    await page.get_by_text("at 500 characters, K=2").wait_for()

    made = len(server.calls)
    server.answer = lambda call: honest(call) if len(server.calls) <= made + 2 else Stream([], stall=300)
    await page.get_by_role("button", name="Run it").click()
    await page.get_by_text("Running: 2 of").wait_for()
    await page.get_by_role("button", name="Cancel").click()
    await page.get_by_text("Cancelled.").wait_for()
    assert await page.get_by_role("button", name="Run it").is_enabled()

    session = "jupyterapp.shell.currentWidget.sessionContext"
    await page.evaluate("jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
    await page.evaluate(f"{session}.restartKernel()")
    made = len(server.calls)
    await page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    while len(server.calls) == made:  # until the second cell's sweep is waiting for the server
        await asyncio.sleep(0.1)
    await page.evaluate(f"{session}.session.kernel.interrupt()")
    said = await page.locator(".jp-OutputArea-output", has_text="Interrupted").inner_text()
    assert said.strip() == "Interrupted. 0 of 2 runs are kept: run the same sweep again to go on."
    for key, shown in (("ArrowRight", "K=2"), ("Home", "K=1")):
        await page.locator(".widget-slider", has_text="K").nth(1).locator(".noUi-handle").press(key)
        await page.get_by_text(f"from 1 run(s) at 500 characters, {shown}").wait_for()
    assert rs.Study.load(folder).runs["concurrency"].tolist() == [1, 2]
