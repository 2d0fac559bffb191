"""Studies and stores that an earlier version wrote still open."""

import asyncio
import gzip
import json
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import redstring as rs
from redstring.models.cache import open_cache

from .conftest import facts, same_graph
from .released.make import TABLES
from .released.make_library import DOCUMENTS, SETTINGS, Vowels

RELEASED = Path(__file__).parent / "released"
DOCUMENT = rs.Document((RELEASED / "text.txt").read_text("utf-8"), "harbour")
RULES = {"model": rs.RuleModel(), "progress": False}
STUDY_PLOTS = [rs.plot.drift, rs.plot.facts, rs.plot.coverage, rs.plot.heatmap, rs.plot.tradeoff]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture
def study():
    return rs.Study.load(RELEASED / "study")


def edited(folder, edit):
    """A copy of the released study, with each saved run changed in place by `edit`."""
    shutil.copytree(RELEASED / "study", folder)
    for file in folder.glob("runs/*"):
        run = json.loads(gzip.decompress(file.read_bytes()))
        edit(run)
        file.write_bytes(gzip.compress(json.dumps(run).encode()))
    return rs.Study.load(folder)


@pytest.fixture(params=[{}, {"graph": None}], ids=["with graphs", "without graphs"])
def guided(request, tmp_path):
    """Runs with guided replies, all of one model on one text."""
    assert json.loads((RELEASED / "study" / "study.json").read_text()) == {"format": 1}
    return edited(tmp_path / "study", lambda run: run.update(request.param))


def test_a_study_of_format_1_has_its_runs_and_their_graphs(study):
    assert len(study.runs) == len(study.summary) == 4 and set(study.runs["replies"]) == {"guided"}
    assert set(study.effects["setting"]) == {"chunk_size", "concurrency"}
    for row, graph in zip(study.rows, study.graphs, strict=True):
        assert (len(graph.entities), len(graph.triples)) == (row["entities"], row["facts"])
        assert len(graph.evidence) == row["facts"] > 0 and not graph.evidence["guessed"].any()


def test_a_study_that_has_both_old_replies_is_read_whole(tmp_path):
    def open_if_serial(run):
        if run["row"]["concurrency"] == 1:
            run["row"]["replies"] = "open"

    study = edited(tmp_path / "study", open_if_serial)
    assert len(study.runs) == study.summary["runs"].sum() == 4
    assert set(study.summary["replies"]) == {"open", "guided"} and not study.effects.empty


async def test_the_recommendation_from_guided_runs_can_be_built(guided):
    advice = guided.recommend()
    graph = await rs.build_graph(DOCUMENT, **RULES, **advice.settings)
    assert (graph.settings["chunk_size"], graph.settings["replies"]) == (advice.row["chunk_size"], "open")


@pytest.mark.parametrize("plot", STUDY_PLOTS)
def test_guided_runs_are_plotted(guided, plot):
    ax = plot(guided)
    assert ax.has_data() and "measured" in ax.get_title("left")


def test_the_graphs_of_guided_runs_are_plotted(study):
    (graph,) = study.select(chunk_size=200, concurrency=2).graphs
    assert len(rs.plot.timeline_data(graph)) == len(graph.chunks) and rs.plot.timeline(graph).has_data()
    assert "Nora Quill" in [label.get_text() for label in rs.plot.graph(graph).texts]
    assert "Nora Quill</mark>" in rs.plot.chunk(graph, 0).html


def test_a_simulator_is_fitted_to_guided_runs(guided):
    assert rs.Simulator.fit(guided).predict(DOCUMENT, chunk_size=200).seconds > 0


def test_a_simulator_is_fitted_to_the_graph_of_a_guided_run(study):
    assert rs.Simulator.fit(study.graphs[0]).predict(DOCUMENT, chunk_size=200).seconds > 0


async def test_the_tuner_shows_guided_runs_and_adds_another(tmp_path):
    study = rs.Study.load(shutil.copytree(RELEASED / "study", tmp_path / "study"))
    tuner = rs.Tuner(study, model=rs.RuleModel())
    tuner.chunk_size.value = 300
    assert tuner.prediction.seconds > 0 and tuner.picture.value and "replies" not in tuner.settings
    tuner.run()
    await asyncio.wrap_future(tuner.job)
    assert study.runs[["chunk_size", "replies"]].values.tolist()[4:] == [[300, "open"]]


async def test_a_sweep_adds_to_a_folder_of_format_1(tmp_path):
    folder = shutil.copytree(RELEASED / "study", tmp_path / "study")
    await rs.sweep(DOCUMENT, chunk_size=200, study=folder, **RULES)
    assert list(rs.Study.load(folder).runs["replies"]) == ["guided"] * 4 + ["open"]
    assert json.loads((folder / "study.json").read_text()) == {"format": 2}


@pytest.fixture
def old_store(tmp_path):
    path = tmp_path / "graph.db"
    path.write_bytes(gzip.decompress((RELEASED / "graph.gz").read_bytes()))
    return path


@pytest.mark.parametrize("table", TABLES)
async def test_a_store_of_schema_1_reads_back_whole(old_store, table):
    expected = json.loads((RELEASED / "tables" / f"{table}.json").read_text("utf-8"))
    async with rs.open_store(old_store, create=False) as store:
        rows = getattr(await store.read_graph(), table)
    assert expected and json.loads(rows[list(expected[0])].to_json(orient="records")) == expected


async def test_a_store_of_schema_1_takes_a_new_document_and_is_then_schema_3(old_store):
    async with rs.open_store(old_store) as store:
        before = await store.read_graph()
        await rs.build_graph(rs.Document("Nora Quill lives in Dunmere.", "note"), store=store, **RULES)
        after = await store.read_graph()
    assert facts(after) == facts(before) | {("Nora Quill", "lives in", "Dunmere")}
    assert len(after.entities) == len(before.entities) and not after.evidence["guessed"].any()
    async with rs.open_store(old_store) as store:
        assert same_graph(await store.read_graph(), after)
        assert (await store.query("MATCH (s:Redstring) RETURN s.version")).values.tolist() == [[3]]
        marked = await store.query("MATCH ()-[r:RELATES]->() WHERE r.guessed = false RETURN r.predicate")
        assert "lives in" in marked.values


async def test_a_cache_of_format_1_gives_every_reply_and_spares_the_embedder(tmp_path, server):
    (tmp_path / "replies-v1").mkdir()
    (tmp_path / "replies-v1" / "cache.db").write_bytes(gzip.decompress((RELEASED / "cache.gz").read_bytes()))
    replies = json.loads((RELEASED / "library.json").read_text("utf-8"))["replies"]
    async with open_cache(tmp_path) as cache:
        assert replies and {key: cache.get(key) for key in replies} == replies
    embedder = Vowels()
    note = DOCUMENTS[1]
    graph = await rs.build_graph(
        note, model=rs.Endpoint(server.url), embedder=embedder, cache=tmp_path, **SETTINGS
    )
    assert graph.parts[0].chunks[0].embedding and note.text not in embedder.asked
