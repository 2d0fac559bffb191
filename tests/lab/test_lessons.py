"""The lessons bend: each runs with another text, and against two servers in turn in one folder.

nbval runs them as they are saved. Here most run in this process, which saves starting a kernel each time.
"""

import ast
import inspect
import json
import re
from pathlib import Path

import matplotlib.pyplot as plt
import nbclient
import nbformat
import pytest

import redstring as rs
from redstring.lab.lessons import copy_lessons, lessons_folder

from ..scripted import Scripted, honest, story

LESSONS = sorted(file.name for file in lessons_folder().glob("*.ipynb"))
NESTED = "07-your-own.ipynb"  # it patches asyncio, so it gets a kernel of its own
OPENING = rs.sample.document(3400)
RECORDED = {"chunk_size": 800, "carryover": "none", "progress": False}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(copy_lessons(tmp_path / "lessons").parent)


def cells(lesson, **changed):
    """The lesson's code, with what a reader has changed at its top."""
    code = [cell.source for cell in nbformat.read(lesson, 4).cells if cell.cell_type == "code"]
    for name, value in changed.items():
        code[0], count = re.subn(rf"^{name} = .*", f"{name} = {value}", code[0], flags=re.MULTILINE)
        assert count == 1 or name == "FOLDER"
    return code


async def run(code):
    if any("nest_asyncio" in source for source in code):
        notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, code)])
        await nbclient.NotebookClient(notebook, timeout=120).async_execute()
        return notebook
    namespace = {}
    for source in code:
        result = eval(compile(source, source, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), namespace)
        if inspect.iscoroutine(result):
            await result
        plt.close("all")


def without_arguments(call):
    return honest(call) if call.extracting else json.dumps({"atoms": [], "links": []})


def without_anything(call):
    return call.reply([]) if call.extracting else without_arguments(call)


@pytest.mark.parametrize("lesson", LESSONS)
async def test_a_lesson_runs_on_a_file_of_one_sentence(lesson, folder):
    Path("note.txt").write_text("Ada Lovelace paid $5 for a ticket to London.")
    await run(cells(lesson, MODEL="rs.RuleModel()", TEXT='"note.txt"'))


@pytest.mark.parametrize("lesson", sorted(set(LESSONS) - {NESTED}))
async def test_a_lesson_runs_against_two_servers_in_turn(lesson, folder):
    Path("story.txt").write_text(story(45))
    for answer in (without_arguments, without_anything):
        with Scripted(answer) as server:
            model = f"rs.Endpoint({server.url!r})"
            await run(cells(lesson, MODEL=model, TEXT='"story.txt"', FOLDER='"my-runs"'))
            assert server.calls


async def test_lesson_7_makes_the_calls_that_it_states_with_and_without_nested_loops(folder):
    Path("papers").mkdir()
    Path("papers/one.txt").write_text(story(45))
    Path("papers/two.txt").write_text(story(5))
    for first in ("", "import nest_asyncio2; nest_asyncio2.apply()"):
        with Scripted() as server:
            code = cells(NESTED, MODEL=f"rs.Endpoint({server.url!r})", TEXT='"papers"')
            notebook = await run([first, *code])
            shown = str([cell.outputs for cell in notebook.cells])
            stated = sum(map(int, re.findall(r"(\d+) call\(s\) to", shown)))
            assert f"{stated} calls, and at most" in shown
            assert stated / 2 <= len(server.calls) <= stated  # one build may find the other's reply cached
            assert server.peak <= 3 and "image/png" in shown


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_copied_lesson_has_its_manual_a_solution_and_only_public_names(lesson, folder):
    notebook = nbformat.read(lesson, 4)
    links = re.findall(r"\]\(([^)#]+)", "\n".join(cell.source for cell in notebook.cells))
    assert any(link.startswith("docs/") for link in links)
    assert all(Path(link).is_file() and ".." not in link for link in links)
    assert "solution" in notebook.cells[-1].metadata.tags
    assert not re.search(r"from redstring|import redstring\.|\._[a-z]", "\n".join(cells(lesson)))


async def test_a_replayed_reply_is_labelled_and_is_no_timing():
    graph = await rs.build_graph(OPENING, model=rs.sample.model(), **RECORDED)
    assert "replayed" in graph.read_by and len(graph.triples) and rs.plot.timeline_data(graph).empty
    study = await rs.sweep(OPENING, model=rs.sample.model(), **RECORDED)
    assert study.rows[0]["source"] == "replayed" and study.runs["wall_seconds"].isna().all()
    with pytest.raises(rs.InputError):
        rs.Simulator.fit(study)


@pytest.mark.parametrize(
    "changed",
    [{"sources": rs.Document("Ada met Ben.")}, {"carryover": "recent"}, {"prompt": "Mine."}, {"repeat": 1}],
    ids=lambda changed: next(iter(changed)),
)
async def test_what_the_model_was_never_asked_is_not_replayed(changed):
    with pytest.raises(rs.ModelError, match=r"no reply was recorded .* choose another MODEL"):
        await rs.build_graph(**{"sources": OPENING, "model": rs.sample.model(), **RECORDED, **changed})
