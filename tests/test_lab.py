"""Sweeps and plots."""

import io

import matplotlib.pyplot as plt
import pytest

import redstring as rs
from redstring.extraction.reply import write_reply

from .scripted import honest, refusal, story


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture
def sweep(server):
    return lambda **settings: rs.sweep(
        rs.Document(story(4)), model=rs.Endpoint(server.url), overlap=0, **settings
    )


async def test_every_setting_runs_every_repeat_with_its_own_seed_and_no_cache(server, sweep):
    runs = (await sweep(chunk_size=[60, 120], concurrency=[1, 2], repeats=2)).runs
    assert runs.groupby(["chunk_size", "concurrency"])["repeat"].agg(list).tolist() == [[0, 1]] * 4
    assert len(server.calls) == runs["chunks"].sum() == 24
    assert [call.body["seed"] for call in server.calls] == [0] * 12 + [1] * 12
    assert set(runs["prompt_cache"]) == {"warm"} and set(runs["model"]) == {"scripted, open replies"}


async def test_one_bad_setting_is_refused_before_any_run(server, sweep):
    with pytest.raises(rs.InputError, match="chunk_size"):
        await sweep(chunk_size=[60, 0])
    assert not server.calls


async def test_a_run_with_failed_chunks_is_marked_and_not_plotted(server, sweep):
    server.answer = lambda call: refusal(400) if call.number == 1 else honest(call)
    study = await sweep(chunk_size=[60, 120])
    assert dict(study.runs[["chunk_size", "failed_chunks"]].values) == {60: 1, 120: 0}
    assert set(rs.plot.drift_data(study)["chunk_size"]) == {120}
    assert "1 with failed chunks left out" in rs.plot.drift(study).get_title("left")


async def test_the_drift_plot_draws_the_runs_and_names_its_source():
    study = await rs.sweep(
        rs.sample.document(), model=rs.RuleModel(), chunk_size=[3000, 1000], concurrency=[8, 1]
    )
    ax, serial = rs.plot.drift(study), study.runs.query("concurrency == 1").sort_values("chunk_size")
    assert list(ax.lines[0].get_xdata()) == [1000, 3000] and len(ax.lines) == 6
    assert list(ax.lines[0].get_ydata()) == list(
        serial["variant_pairs_extracted"] / serial["entities_extracted"]
    )
    assert ax.get_title("left") == "Naming drift: rules (no model)\nmeasured, one run a point"
    assert (study.runs["variant_pairs"] < study.runs["variant_pairs_extracted"]).all()


async def test_names_stay_text_in_a_picture(server, build):
    server.answer = lambda call: write_reply(
        [(r"$\bad$", "_$"), ("Ada", "person")], [("Ada", r"$\no$", r"$\bad$")]
    )
    ax = rs.plot.graph(await build(r"Ada wrote $\bad$ twice."))
    ax.figure.savefig(io.BytesIO())
    assert r"\$\bad\$" in [text.get_text() for text in ax.texts]


def test_plots_cope_with_no_data():
    assert not rs.plot.drift(rs.Study()).lines and not rs.plot.graph(rs.Graph()).texts
