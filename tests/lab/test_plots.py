"""What the plots and pages show."""

import io
from dataclasses import replace
from itertools import combinations

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib.text import Text

import redstring as rs
from redstring.lab.plot import lettering

from ..scripted import PEOPLE
from .test_analysis import study_of

STUDY_PLOTS = [rs.plot.drift, rs.plot.facts, rs.plot.coverage, rs.plot.heatmap, rs.plot.tradeoff]
STUDY_PLOTS += [rs.plot.consolidation]
HOSTILE = r"$\bad$ <script>"


def test_the_drift_plot_draws_the_runs(rules_study):
    ax, serial = rs.plot.drift(rules_study), rules_study.summary.query("concurrency == 1")
    assert list(ax.lines[0].get_xdata()) == [1000, 3000] and len(ax.lines) == 2
    assert list(ax.lines[0].get_ydata()) == list(serial["drift_extracted"])
    assert list(rs.plot.drift(rules_study, "concurrency").lines[0].get_xdata()) == [1, 8]


def test_the_drift_plots_state_their_point():
    drifts = [(1000, 0.50), (1000, 0.52), (3000, 0.30), (3000, 0.32)]
    rows = [{"chunk_size": size, "drift_extracted": drift, "drift": drift / 4} for size, drift in drifts]
    study = study_of(*(row | {"repeat": n % 2} for n, row in enumerate(rows)))
    title = rs.plot.drift(study).get_title("left")
    assert "0.2 higher at 1000 characters than at 3000 characters" in title
    assert "stands out: the 95% interval is 0.14 to 0.26" in title
    assert "leaves 25% of the drift" in rs.plot.consolidation(study).get_title("left")
    assert "higher" not in rs.plot.drift(study.select(repeat=0)).get_title("left")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"concurrency": 1}, "carried over"),
        ({"concurrency": 2}, "carried over"),
        ({"concurrency": 3}, "read at the same time"),
        ({"concurrency": 2, "schedule": "rolling"}, "read at the same time"),
        ({"concurrency": 1, "carryover_size": 1}, "not carried over"),
        ({"chunk_size": 500}, "in the same chunk"),
    ],
)
async def test_a_later_spelling_is_traced_to_what_its_chunk_was_told(settings, cause):
    lines = [
        "Anna Holt went to sea on a Monday.",
        "Ben Orr stayed at home all week.",
        "Holt came back at last.",
    ]
    names = ["Anna Holt", "Ben Orr", "Holt"]

    def read(text, carryover):
        found = [name for name, line in zip(names, lines, strict=True) if line in text]
        return {"entities": [(name, "person") for name in found]}

    settings = {"chunk_size": 40, "overlap": 0, "progress": False} | settings
    graph = await rs.build_graph(rs.Document("\n\n".join(lines)), model=rs.FunctionModel(read), **settings)
    last = len(graph.chunks) - 1
    assert rs.plot.births_data(graph).values.tolist() == [["Holt", last, "Anna Holt", 0, cause]]
    assert f"{cause} (1)" in [text.get_text() for text in rs.plot.births(graph).get_legend().texts]


async def test_the_calls_of_later_phases_do_not_hide_what_a_chunk_was_told():
    graph = await rs.build_graph(rs.sample.document(), model=rs.RuleModel(), chunk_size=1500, progress=False)
    later = [rs.Call(call.document, call.chunk, "arguments") for call in graph.call_log]
    births = rs.plot.births_data(graph)
    assert "carried over" in set(births["cause"])
    assert rs.plot.births_data(replace(graph, call_log=[*graph.call_log, *later])).equals(births)


def test_the_timeline_of_a_disturbed_run_says_so(rules_study):
    run = rules_study.records[0]
    assert "disturbed" in rs.plot.timeline(replace(run, row=run.row | {"disturbed": True})).get_title("left")


def assert_readable(ax):
    """No label covers another, leaves the picture or is cut short."""
    ax.figure.draw_without_rendering()
    texts = [text for text in ax.texts if text.get_text()]
    boxes = [Text.get_window_extent(text) for text in texts]
    assert texts and not any("…" in text.get_text() for text in texts)
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(ax.figure.bbox.count_contains(box.corners()) == 4 for box in boxes)


async def graph_of(facts):
    text = " ".join(f"{a} {predicate} {b}." for a, predicate, b in facts)
    names = [(name, "other") for a, _, b in facts for name in (a, b)]
    model = rs.FunctionModel(lambda text, carryover: {"entities": names, "facts": facts})
    return await rs.build_graph(rs.Document(text), model=model, consolidate=False, progress=False)


async def test_a_crowded_graph_is_readable_and_has_every_name():
    names = [f"{person} Institute of Freshwater Research" for person in PEOPLE[:8]]
    ax = rs.plot.graph(await graph_of([(a, "works closely with", b) for a, b in combinations(names, 2)]))
    assert_readable(ax)
    assert set(names) <= {text.get_text().replace("\n", " ") for text in ax.texts}


def test_settings_at_one_point_are_readable_and_those_without_room_are_counted():
    ax = rs.plot.tradeoff(study_of(*({"chunk_size": 1000 + n} for n in range(30))))
    assert_readable(ax)
    assert f"no room for {30 - len(ax.texts)} of 30 labels" in ax.get_title("left")


async def test_an_argument_map_shows_long_sentences_whole():
    padding = ", in the cold lakes of the north and the warm ponds of the south" * 5
    text = f"We conclude that shrimp harm char{padding}. We found that char fell by 40%{padding}."
    graph = await rs.build_graph(rs.Document(text), model=rs.RuleModel(), phases=6, progress=False)
    assert_readable(rs.plot.arguments(graph))


@pytest.mark.filterwarnings("error:Glyph")
async def test_chinese_names_are_drawn_in_an_installed_font_that_has_them(tmp_path, monkeypatch):
    glyphs = {ord(letter): f"uni{ord(letter):X}" for letter in "李白杜甫"}
    names = [".notdef", *glyphs.values()]
    font = FontBuilder(1000)
    font.setupGlyphOrder(names)
    font.setupCharacterMap(glyphs)
    font.setupGlyf({name: TTGlyphPen(None).glyph() for name in names})
    font.setupHorizontalMetrics(dict.fromkeys(names, (1000, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Four Letters", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(tmp_path / "four.ttf")
    monkeypatch.setattr(lettering, "_installed_fonts", lambda: [str(tmp_path / "four.ttf")])
    ax = rs.plot.graph(await graph_of([("李白", "met", "杜甫")]))
    ax.figure.savefig(io.BytesIO())
    assert "Four Letters" in ax.texts[0].get_fontfamily()


def test_the_heat_map_is_the_summary(rules_study):
    cells = rs.plot.heatmap(rules_study, "facts").images[0].get_array()
    assert cells.tolist() == [list(rows["facts"]) for _, rows in rules_study.summary.groupby("concurrency")]


@pytest.mark.parametrize("plot", STUDY_PLOTS)
def test_a_plot_names_its_source_and_its_axes_and_copes_with_no_runs(rules_study, plot):
    ax = plot(rules_study)
    assert "rules (no model), measured, mean of 2 runs" in ax.get_title("left") and ax.get_xlabel()
    empty = plot(rs.Study())
    empty.figure.draw_without_rendering()
    assert "no runs" in empty.get_title("left")


def test_a_wrong_axis_or_measure_is_told_the_right_ones(rules_study):
    with pytest.raises(rs.InputError, match="one of chunk_size"):
        rs.plot.drift(rules_study, "size")
    with pytest.raises(rs.InputError, match="one of wall_seconds"):
        rs.plot.heatmap(rules_study, "time")
    with pytest.raises(rs.InputError, match="two settings"):
        rs.plot.heatmap(rules_study, x="concurrency")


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
    await frame.locator("circle", has_text="Ada").click()
    assert await frame.locator("#facts b").inner_text() == rf"Ada → $\no$</script> → {HOSTILE}"
    await frame.get_by_label("Find a name").fill("bad")
    assert await frame.locator("h3").inner_text() == f"{HOSTILE} (_$<b>)"


async def test_the_explorer_reaches_every_fact_and_match_and_the_node_that_is_clicked(page, tmp_path):
    names = [f"{person} Institute of Freshwater Research" for person in PEOPLE]
    explorer = rs.plot.explore(await graph_of([("Lisbon", "funds", name) for name in names]), limit=12)
    explorer.save(tmp_path / "graph.html")
    await page.goto((tmp_path / "graph.html").as_uri())
    frame = page.frame_locator("iframe")
    for dot in await frame.locator("circle").all():
        await dot.click()
        assert await frame.locator("h3").inner_text() == f"{await dot.text_content()} (other)"

    search = frame.get_by_label("Find a name")
    await search.fill("lisbon")
    assert await frame.locator("#facts b").count() == 20
    await search.fill("zebra")
    assert await frame.locator("h3").inner_text() == "No names match"
    await search.fill("institute")
    assert sorted(await frame.get_by_role("button").all_inner_texts()) == names
    await frame.get_by_role("button", name=names[-1]).click()
    assert await frame.locator("#facts b").inner_text() == f"Lisbon → funds → {names[-1]}"

    # This is what a notebook does to saved output.
    await page.locator("iframe").evaluate("frame => frame.remove()")
    assert await page.locator("img").evaluate("picture => picture.naturalWidth") > 500


async def test_a_highlight_has_both_its_colours_in_a_dark_theme(build, page):
    html = rs.plot.chunk(await build(1), 0).html
    await page.set_content(f'<body style="background:black;color:white">{html}</body>')
    look = await page.locator("mark").first.evaluate("mark => ({...getComputedStyle(mark)})")
    assert look["color"] == "rgb(0, 0, 0)"
    assert min(map(int, look["backgroundColor"].removeprefix("rgb(").rstrip(")").split(","))) > 180


def test_plots_cope_with_an_empty_graph():
    for plot in (rs.plot.graph, rs.plot.timeline, rs.plot.spellings, rs.plot.births):
        assert not plot(rs.Graph()).texts
    assert rs.plot.explore(rs.Graph()).title == "0 of 0 entities"
