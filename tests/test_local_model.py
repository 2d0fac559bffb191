"""The real llama.cpp server, with the smallest SmolLM2."""

import json
import subprocess
import sys

import httpx
import psutil
import pytest

import redstring as rs

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = "Marit Ellery was born in Estermouth. She joined the Brandvold Institute and wrote to Zoë O'Neill."
NAMES = {"Marit Ellery", "Estermouth", "Brandvold Institute", "Zoë O'Neill"}


@pytest.fixture(scope="module")
def model():
    with rs.LocalModel(TINY, slots=2, context=2048, max_tokens=400) as model:
        yield model


def answered(graph):
    """The server now and then closes an idle connection just as it is used again."""
    return [call for call in graph.call_log if "dropped the connection" not in call.error]


def servers(parent=None):
    return [child for child in psutil.Process(parent).children() if "server.py" in " ".join(child.cmdline())]


async def test_a_guided_build_is_stored_with_the_servers_own_timings(model, tmp_path):
    documents = [rs.Document(TEXT), rs.sample.document(600)]
    async with rs.open_store(tmp_path / "graph.db") as store:
        graph = await rs.build_graph(documents, model=model, store=store, concurrency="auto")
        born = await store.query("MATCH (a)-[:RELATES {predicate: 'born in'}]->(b) RETURN a.name, b.name")
    assert born.values.tolist() == [["Marit Ellery", "Estermouth"]]
    assert {entity.name for entity in graph.parts[0].entities} == NAMES and graph.settings["concurrency"] == 2
    assert graph.parts[0].model == "SmolLM2-135M-Instruct, guided replies"
    assert all(
        call.timings["predicted_n"] == call.reply_tokens > 0 and not call.dropped for call in answered(graph)
    )


async def test_the_converted_model_speaks_and_its_server_wants_the_key(model):
    address = (await model.start()).address
    body = {"prompt": "Monday, Tuesday, Wednesday,", "n_predict": 6, "temperature": 0}
    assert httpx.post(address.join("/completion"), json=body, trust_env=False).status_code == 401
    headers = {"Authorization": f"Bearer {address.key}"}
    answer = httpx.post(address.join("/completion"), json=body, headers=headers, trust_env=False, timeout=120)
    assert "Thursday, Friday" in answer.json()["content"]


@pytest.mark.parametrize(
    "settings",
    [{"replies": "open"}, {"gleaning": 1}, {"relations": ["born in", 'a "b"\\'], "terms": {"wrote": "deed"}}],
)
async def test_the_server_is_held_to_each_grammar(model, settings):
    graph = await rs.build_graph(rs.Document(TEXT), model=model, allow_partial=True, **settings)
    assert all(call.reply.startswith('{"entities":[') and not call.error for call in answered(graph))
    assert set(graph.triples["predicate"]) <= set(settings.get("relations", graph.triples["predicate"]))


async def test_the_judge_gives_a_verdict_for_each_pair(model):
    text = "Anna Holt said no. Peter Holt said yes. Then Holt said more."
    last = (await rs.build_graph(rs.Document(text), model=model, judge=True)).call_log[-1]
    assert (last.kind, last.outcome, json.loads(last.reply).keys()) == ("judge", "ok", {"1", "2"})


async def test_the_server_is_held_to_the_grammar_of_each_theory_phase(model):
    text = """Anna Holt lives in Porto, where the lake is greener than it was.

Peter Vane was born in Porto. He thinks that nitrate killed the "trout" in the lake.

However, many trout were found in the lake by Anna Holt."""
    graph = await rs.build_graph(rs.Document(text), model=model, phases=6, chunk_size=90, overlap=0)
    assert {call.kind for call in answered(graph)} == {"extract", "relations", "descriptions", "arguments"}
    assert {call.outcome for call in answered(graph)} == {"ok"} and graph.atoms["strength"].notna().any()
    assert all(e.description.startswith(e.name) for e in graph.entities.query("mentions > 1").itertuples())


async def test_a_sweep_starts_each_run_cold_and_reads_no_cache(model):
    await rs.build_graph(rs.Document(TEXT), model=model)
    study = await rs.sweep(rs.Document(TEXT), model=model, repeats=2)
    assert list(study.runs["prompt_cache"]) == ["cold", "cold"]
    assert [answered(graph)[0].timings["cache_n"] for graph in study.graphs] == [0, 0]


async def test_closing_stops_the_server_and_the_cache_outlives_it(model):
    await rs.build_graph(rs.Document(TEXT), model=model)
    assert servers()
    model.close()
    assert not servers()
    assert (await rs.build_graph(rs.Document(TEXT), model=model)).calls["cached"].all()


def test_the_server_ends_when_its_parent_is_killed():
    script = f"""
import asyncio, redstring
model = redstring.LocalModel({TINY!r}, slots=1)
asyncio.run(model.start())
input("started\\n")
"""
    with subprocess.Popen(
        [sys.executable, "-uc", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        parent.stdout.readline()
        (server,) = servers(parent.pid)
        parent.kill()
    _, alive = psutil.wait_procs([server], timeout=10)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


async def test_bad_weights_are_one_line(tmp_path):
    with pytest.raises(rs.InputError, match="not a GGUF file"):
        rs.LocalModel(tmp_path / "missing.gguf")
    (tmp_path / "cut.gguf").write_bytes(b"GGUF\x03")
    with pytest.raises(rs.ModelError, match=r"^the server for .*cut\.gguf did not start: .+$"):
        await rs.LocalModel(tmp_path / "cut.gguf").start()
