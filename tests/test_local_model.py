"""The real llama.cpp server, with the smallest SmolLM2."""

import json
import subprocess
import sys

import httpx
import psutil
import pytest

import redstring as rs
from redstring.extraction.chat_extractor import ChatExtractor, read_reply
from redstring.extraction.findings import Listed, Stated
from redstring.extraction.open_reply import SPARE_NUMBERS
from redstring.lab.slots import count_slots
from redstring.models.base import Reply
from redstring.settings import Settings

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = "Zoë O'Neill was born in Estermouth."
OPENINGS = {"open": "[1] names:", "compact": '{"entities":['}


@pytest.fixture(scope="module")
def model():
    with rs.LocalModel(TINY, slots=2, context=2048, threads=1, max_tokens=400) as model:
        yield model


@pytest.fixture
def read_by_rules(monkeypatch):
    """The model is too small to find the names that later phases ask it about, so rules find them."""
    monkeypatch.setattr(ChatExtractor, "extract", rs.RuleModel.extract)


def answered(graph):
    """The server now and then closes an idle connection just as it is used again."""
    return [call for call in graph.call_log if "dropped the connection" not in call.error]


def servers(parent=None):
    return [child for child in psutil.Process(parent).children() if "server.py" in " ".join(child.cmdline())]


@pytest.mark.parametrize("replies", ["open", "compact"])
async def test_a_build_is_stored_with_the_servers_own_timings(model, tmp_path, replies):
    settings = {"replies": replies, "concurrency": "auto", "allow_partial": True}
    # Calls that share a batch round differently, so whether this tiny model loops would depend on timing.
    settings["limiter"] = rs.CallLimiter(1)
    documents = [rs.Document(TEXT), rs.Document("Anna Holt lives in Porto.")]
    async with rs.open_store(tmp_path / "graph.db") as store:
        graph = await rs.build_graph(documents, model=model, store=store, **settings)
        stored = await store.query("MATCH (e:Entity) RETURN e.name AS name")
    assert set(stored["name"]) == set(graph.entities["name"]) and graph.settings["concurrency"] == 2
    assert graph.parts[0].model == f"SmolLM2-135M-Instruct, {replies} replies"
    whole = [call for call in answered(graph) if call.outcome != "looped"]  # a stopped call has no timings
    assert whole and all(call.timings["predicted_n"] == call.reply_tokens > 0 for call in whole)


async def test_the_converted_model_speaks_and_its_server_wants_the_key(model):
    address = (await model.start()).address
    body = {"prompt": "Monday, Tuesday, Wednesday,", "n_predict": 6, "temperature": 0}
    assert httpx.post(address.join("/completion"), json=body, trust_env=False).status_code == 401
    headers = {"Authorization": f"Bearer {address.key}"}
    answer = httpx.post(address.join("/completion"), json=body, headers=headers, trust_env=False, timeout=120)
    assert "Thursday, Friday" in answer.json()["content"]


@pytest.mark.parametrize("replies", ["open", "compact"])
@pytest.mark.parametrize(
    "settings", [{"gleaning": 1}, {"relations": ["born in", 'a "b"\\'], "terms": {"wrote": "deed"}}]
)
async def test_a_build_is_held_to_each_grammar(model, replies, settings):
    graph = await rs.build_graph(
        rs.Document(TEXT), model=model, allow_partial=True, replies=replies, **settings
    )
    calls = answered(graph)
    assert calls and all(call.reply.startswith(OPENINGS[replies]) and not call.error for call in calls)
    records = [record for call in calls for record in read_reply(Reply(call.reply, call.outcome))]
    if replies == "open":  # its grammar holds only the sentences' numbers, and leaves the wording free
        numbers = {record.sentence for record in records if isinstance(record, Listed | Stated)}
        assert 1 in numbers and numbers <= set(range(1, 2 + SPARE_NUMBERS))
        return
    types = {record.type for record in records if isinstance(record, Listed)}
    predicates = {record.predicate for record in records if isinstance(record, Stated)}
    assert types and types <= set(Settings(**settings).types)
    assert predicates <= set(settings.get("relations", predicates))


async def test_the_judge_gives_a_verdict_for_each_pair(model, read_by_rules):
    text = "Anna Holt said no. Peter Holt said yes. Then Holt said more."
    last = (await rs.build_graph(rs.Document(text), model=model, judge=True)).call_log[-1]
    assert (last.kind, last.outcome, json.loads(last.reply).keys()) == ("judge", "ok", {"1", "2"})


async def test_the_server_is_held_to_the_grammar_of_each_theory_phase(model, read_by_rules):
    text = """Anna Holt lives in Porto, where the lake is greener than it was.

Peter Vane was born in Porto. He thinks that nitrate killed the "trout" in the lake.

However, many trout were found in the lake by Anna Holt."""
    graph = await rs.build_graph(rs.Document(text), model=model, phases=6, chunk_size=90, overlap=0)
    assert {call.kind for call in answered(graph)} >= {"extract", "relations", "descriptions", "arguments"}
    assert {call.outcome for call in answered(graph)} == {"ok"}
    mined = [
        json.loads(call.reply)
        for call in answered(graph)
        if call.kind == "arguments" and call.chunk is not None
    ]
    assert len(mined) == 3 and all(reply.keys() == {"atoms", "links"} for reply in mined)
    roles = {role for reply in mined for _, role, *_ in reply["atoms"]}
    assert roles and roles <= {"hypothesis", "evidence"}
    assert all(e.description.startswith(e.name) for e in graph.entities.query("mentions > 1").itertuples())


async def test_a_sweep_starts_each_run_cold_and_reads_no_cache(model):
    await rs.build_graph(rs.Document(TEXT), model=model)
    study = await rs.sweep(rs.Document(TEXT), model=model, repeats=2)
    assert list(study.runs["prompt_cache"]) == ["cold", "cold"]
    assert [answered(graph)[0].timings["cache_n"] for graph in study.graphs] == [0, 0]


async def test_the_slots_are_counted_without_being_told(model):
    assert await count_slots(model, 7) == 2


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
