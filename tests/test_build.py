"""The phases together, planning, and the package's shape."""

import json
import re
import subprocess
import sys

import pytest

import redstring as rs
from redstring.lab.grading import Gold

from .conftest import same_graph
from .scripted import story

RULES = {"model": rs.RuleModel(), "progress": False}
HOLTS = "Anna Holt said no. Peter Holt said yes. Then Holt said more."


async def test_building_twice_stores_one_graph_that_reads_back_the_same(tmp_path):
    for _ in range(2):
        graph = await rs.build_graph(rs.sample.document(), store=tmp_path / "graph.db", **RULES)
    async with rs.open_store(tmp_path / "graph.db") as store:
        assert same_graph(await store.read_graph(), graph)
        assert len(await store.query("MATCH (e:Entity) RETURN e.id")) == len(graph.entities)
    assert len(graph.merges) > 5 and len(graph.extracted.entities) == len(graph.entities) + len(graph.merges)
    assert rs.grade(graph, [Gold.from_dict(rs.sample.key())])["entity_f1"] > 0.75


async def test_documents_of_separate_builds_are_linked_within_their_tenant(tmp_path):
    async with rs.open_store(tmp_path / "graph.db") as store:
        for verb, tenant in (("studied", "a"), ("taught", "a"), ("died", "b")):
            document = rs.Document(f"Marit Ellery {verb} in Estermouth.")
            await rs.build_graph(document, store=store, tenant=tenant, **RULES)
        joined = await store.read_graph("a")
        assert joined.entities[["name", "mentions"]].values.tolist() == [
            ["Estermouth", 2],
            ["Marit Ellery", 2],
        ]
        assert len(await store.query("MATCH (a)-[:SAME_AS]->(b) RETURN a.id")) == 2


async def test_overrides_win_even_over_a_spelling_chosen_at_extraction():
    document = rs.Document(
        "Ines Carvalho said so in Lisbon. Carvalho said that Boz wrote it. Charles Dickens did."
    )
    overrides = rs.Overrides(same=[("Boz", "Charles Dickens")], different=[("Carvalho", "Ines Carvalho")])
    plain, overruled = [await rs.build_graph(document, overrides=o, **RULES) for o in (None, overrides)]
    assert set(plain.entities["name"]) - set(overruled.entities["name"]) == {"Boz"}
    assert set(overruled.entities["name"]) - set(plain.entities["name"]) == {"Carvalho"}


@pytest.mark.parametrize(("choice", "entities"), [("Peter Holt", 2), ("Holt", 3), ("nobody", 3)])
async def test_the_judge_joins_an_unclear_name_only_to_a_single_choice(server, build, choice, entities):
    def answer(call):
        if call.extracting:
            return call.reply(
                [("Anna Holt", "person", 1), ("Peter Holt", "person", 2), ("Holt", "person", 3)]
            )
        items = re.findall(r'(\d+)\.\n"[^"]+" and "([^"]+)"', call.prompt)
        return json.dumps({number: "same" if choice in name else "different" for number, name in items})

    server.answer = answer
    graph = await build(HOLTS, judge=True)
    assert len(graph.entities) == entities and list(graph.calls["kind"]) == ["extract", "judge"]
    assert list(graph.merges["reason"]) == ["the model judged them the same"] * (3 - entities)


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"chunker": "paragraphs"}, "chunker must be a function"),
        ({"base": 2}, "from 0 to 1"),
        ({"chunk_size": 0}, "at least 20"),
        ({"concurrency": "many"}, '"auto"'),
        ({"chunk_size": 100, "overlap": 90}, "more than half"),
        ({"schedule": "fast"}, "wavefront or rolling"),
        ({"lag": 2}, "only to schedule"),
        ({"terms": "char"}, "list of strings"),
        ({"model": "local"}, "not str: use LocalModel"),
        ({"model": print}, "FunctionModel or ChatModel"),
        ({"replies": "guided"}, "open or compact"),
        ({"limiter": 4}, "CallLimiter"),
        ({"judge": True, "model": rs.RuleModel()}, "needs a language model"),
    ],
)
async def test_a_bad_setting_is_refused_before_any_call(server, build, settings, advice):
    with pytest.raises(rs.InputError, match=advice):
        await build("Ada went.", **settings)
    assert not server.calls


async def test_a_document_with_no_entity_is_mentioned(caplog):
    graph = await rs.build_graph(rs.Document("王芳住在上海。", "memo"), **RULES)
    assert graph.entities.empty and "found no entity in 1 document(s), such as memo" in caplog.text


async def test_a_store_that_cannot_open_costs_no_model_time(server, build, tmp_path):
    (tmp_path / "notes.txt").write_text("Mine.")
    with pytest.raises(rs.StoreError):
        await build(1, store=tmp_path / "notes.txt")
    assert not server.calls


async def test_a_plan_spends_nothing_and_counts_what_the_build_does(server, build):
    document = rs.Document(story(5))
    settings = {"chunk_size": 60, "overlap": 0, "concurrency": 8, "gleaning": 1}
    plan = await rs.plan(document, model=rs.Endpoint(server.url), prices=(1, 10), **settings)
    assert not server.calls and (plan.chunks, plan.effective_concurrency) == (5, 5)
    assert plan.cost == pytest.approx((plan.prompt_tokens + 10 * plan.reply_tokens) / 1e6)
    assert plan.calls == len((await build(document, **settings)).calls)


async def test_a_plan_prices_every_phase():
    plans = [await rs.plan(rs.sample.document(), phases=last, prices=(1, 10)) for last in (2, 3, 4, 5)]
    assert [plan.cost for plan in plans] == sorted({plan.cost for plan in plans})
    assert (await rs.plan(rs.sample.document(), phases=6, max_calls=0, prices=(1, 10))).cost == plans[0].cost


async def test_a_plan_for_the_local_model_needs_no_download():
    model = rs.LocalModel("nobody/nothing/none.gguf", slots=2)
    assert (await rs.plan(rs.sample.document(), model=model, concurrency=8)).effective_concurrency == 2


def nested(patcher, arguments, folder):
    """Run a script that builds inside a running loop, as a notebook's cell would."""
    script = f"""
import asyncio, {patcher}, redstring as rs
{patcher}.apply()
async def cell():
    job = rs.build_graph(rs.Document({story(4)!r}), {arguments}, chunk_size=60, overlap=0, concurrency=2)
    print(len(asyncio.run(job).entities))
asyncio.run(cell())
"""
    return subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("patcher", ["nest_asyncio", "nest_asyncio2"])
def test_script_code_runs_in_a_nested_loop(server, tmp_path, patcher):
    done = nested(patcher, f"model=rs.Endpoint({server.url!r}), store='graph.db'", tmp_path)
    assert done.stdout == "5\n", done.stderr


def test_every_export_resolves_and_importing_loads_nothing_heavy():
    assert all(getattr(rs, name) for name in rs.__all__)
    heavy = {"pandas", "aiohttp", "numpy", "neo4j", "ladybug"}
    script = f"import sys, redstring.cli; print({heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE).stdout == b"set()\n"


@pytest.mark.parametrize("stored", [False, True])
async def test_an_override_that_matches_nothing_is_a_warning_with_the_nearest_name(stored, tmp_path, caplog):
    overrides = rs.Overrides(same=[("Boz", "Charles Dikens")])
    document = rs.Document("They said that Boz wrote it. Charles Dickens did.")
    await rs.build_graph(document, overrides=overrides, store=tmp_path / "g.db" if stored else None, **RULES)
    assert "'Charles Dikens', which is no name in the graph; the nearest is 'Charles Dickens'" in caplog.text
    assert "'Boz'" not in caplog.text
