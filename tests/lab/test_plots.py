"""What the plots and pages show."""

import io

import pytest

import redstring as rs

STUDY_PLOTS = [rs.plot.drift, rs.plot.facts, rs.plot.coverage, rs.plot.heatmap, rs.plot.tradeoff]
HOSTILE = r"$\bad$ <script>"


def test_the_drift_plot_draws_the_runs(rules_study):
    ax, serial = rs.plot.drift(rules_study), rules_study.summary.query("concurrency == 1")
    assert list(ax.lines[0].get_xdata()) == [1000, 3000] and len(ax.lines) == 6
    assert list(ax.lines[0].get_ydata()) == list(serial["drift_extracted"])
    assert list(rs.plot.drift(rules_study, "concurrency").lines[0].get_xdata()) == [1, 8]


def test_the_heat_map_is_the_summary(rules_study):
    cells = rs.plot.heatmap(rules_study, "facts").images[0].get_array()
    assert cells.tolist() == [list(rows["facts"]) for _, rows in rules_study.summary.groupby("concurrency")]


@pytest.mark.parametrize("plot", STUDY_PLOTS)
def test_a_plot_names_its_source_and_its_axes_and_copes_with_no_runs(rules_study, plot):
    ax = plot(rules_study)
    assert "rules (no model)\nmeasured, mean of 2 runs" in ax.get_title("left") and ax.get_xlabel()
    assert "no runs" in plot(rs.Study()).get_title("left")


def test_a_wrong_axis_or_measure_is_told_the_right_ones(rules_study):
    with pytest.raises(rs.InputError, match="one of chunk_size"):
        rs.plot.drift(rules_study, "size")
    with pytest.raises(rs.InputError, match="one of wall_seconds"):
        rs.plot.heatmap(rules_study, "time")


async def test_the_timeline_shows_batches_and_leaves_out_the_cache(build):
    data = rs.plot.timeline_data(await build(7, concurrency=3, cache=True))
    batches = data.groupby("batch").agg({"chunk": set, "start": "min", "end": "max"})
    assert batches["chunk"].tolist() == [{0, 1, 2}, {3, 4, 5}, {6}] and data["lane"].max() <= 3
    assert (batches["start"].values[1:] >= batches["end"].values[:-1]).all()
    replayed = await build(7, concurrency=3, cache=True)
    assert "7 from the cache left out" in rs.plot.timeline(replayed).get_title("left")


def test_spellings_are_placed_where_they_were_extracted(rules_study):
    graph = rules_study.graphs[0]
    data, mentions = rs.plot.spellings_data(graph, limit=2), graph.extracted.mentions
    assert data.groupby("entity")["spelling"].nunique().min() > 1 and data["entity"].nunique() == 2
    assert set(zip(data["spelling"], data["start"], strict=True)) <= set(
        mentions[["name", "start"]].itertuples(False)
    )
    assert sum(len(dots.get_offsets()) for dots in rs.plot.spellings(graph, 2).collections[:-1]) == len(data)


async def test_a_chunk_is_shown_beside_what_it_was_told_and_said(build):
    graph = await build(3)
    page = rs.plot.chunk(graph, 1).html
    assert 'title="Ada Pym (person)">Ada Pym</mark>' in page and "Ada Orr (person); Lisbon (place)" in page
    assert "Ada Pym | went off to | Lisbon" in page
    with pytest.raises(rs.InputError, match="the last is 2"):
        rs.plot.chunk(graph, 3)


@pytest.fixture
async def hostile(server, build):
    entities = [(HOSTILE, "_$<b>"), ("Ada", "person")]
    server.answer = lambda call: call.reply(entities, [("Ada", r"$\no$</script>", HOSTILE)])
    return await build(f"Ada wrote {HOSTILE} twice.")


def test_names_stay_text_in_pictures_and_pages(hostile):
    ax = rs.plot.graph(hostile)
    ax.figure.savefig(io.BytesIO())
    assert any(r"\$\bad\$" in text.get_text() for text in ax.texts)
    for page in (rs.plot.chunk(hostile, 0), rs.plot.passages(hostile, HOSTILE)):
        assert "&lt;script&gt;" in page.html and "<script" not in page.html and "_$<b>" not in page.html


async def test_the_graph_answers_clicks_and_searches_in_a_browser(hostile, page, tmp_path):
    rs.plot.explore(hostile).save(tmp_path / "graph.html")
    await page.goto((tmp_path / "graph.html").as_uri())
    frame = page.frame_locator("iframe")
    await frame.locator("g", has_text="Ada").locator("circle").click()
    assert await frame.locator("#facts b").inner_text() == rf"Ada → $\no$</script> → {HOSTILE}"
    await frame.get_by_label("Find a name").fill("bad")
    assert await frame.locator("h3").inner_text() == f"{HOSTILE} (_$<b>)"


def test_plots_cope_with_an_empty_graph():
    for plot in (rs.plot.graph, rs.plot.timeline, rs.plot.spellings):
        assert not plot(rs.Graph()).texts
    assert rs.plot.explore(rs.Graph()).title == "0 of 0 entities"
