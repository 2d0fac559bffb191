"""Batches, carryover, schedules and the ceiling."""

import asyncio
import random
from itertools import groupby, permutations

import pytest

import redstring as rs
from redstring.extraction import wavefront
from redstring.extraction.merge import merge_findings
from redstring.extraction.prompt import system_prompt
from redstring.settings import Settings

from .conftest import facts, same_graph
from .scripted import PEOPLE, honest, story


def delayed(seconds):
    async def answer(call):
        await asyncio.sleep(seconds(call))
        return honest(call)

    return answer


def found_by(count):
    """The names of a story's first chunks, in the order that they are first seen."""
    people = [(name, "person") for name in PEOPLE[:count]]
    return (people[0], ("Lisbon", "place"), *people[1:]) if count else ()


def told(graph):
    return [call.carryover for call in sorted(graph.call_log, key=lambda call: call.chunk)]


async def test_a_batch_has_one_prompt_and_is_awaited_whole(server, build):
    server.answer = delayed(lambda call: 0.05 if call.number % 4 == 0 else 0)
    graph = await build(10, concurrency=4)
    by_prompt = [
        sorted(call.number for call in calls) for _, calls in groupby(server.calls, lambda c: c.system)
    ]
    assert by_prompt == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]
    batches = graph.calls.groupby(graph.calls["chunk"] // 4)
    assert (batches["start"].min().to_numpy()[1:] >= batches["end"].max().to_numpy()[:-1]).all()


@pytest.mark.parametrize("order", list(permutations(range(3))))
async def test_carryover_is_in_chunk_order_however_replies_arrive(server, build, order):
    server.answer = delayed(lambda call: 0.015 * order[call.number % 3])
    assert told(await build(7, concurrency=3)) == [found_by(n // 3 * 3) for n in range(7)]


async def test_concurrency_one_is_a_plain_loop(server, build):
    await build(8, carryover_size=3)
    expected, seen = [], []
    for text, person in zip(story(8).split("\n\n"), PEOPLE, strict=False):
        expected.append((system_prompt(Settings(), seen[-3:]), f"[1] {text}"))
        seen += [name for name in ((person, "person"), ("Lisbon", "place")) if name not in seen]
    assert [(call.system, call.prompt) for call in server.calls] == expected
    assert server.peak == 1


async def test_carryover_follows_the_fixed_instructions(server, build):
    await build(2, instructions="Be brief.", terms=["char"])
    first, second = (call.system for call in server.calls)
    assert second.startswith(first) and "Ada Orr (person)" in second.removeprefix(first)


@pytest.mark.parametrize("settings", [{"carryover": "none"}, {"carryover_size": 0}])
async def test_carryover_can_be_turned_off(build, settings):
    assert told(await build(3, **settings)) == [(), (), ()]


async def test_indexed_carryover_tells_a_chunk_of_names_that_come_later():
    text = "Then Dr. Carvalho said nothing more that day.\n\nIt was Ines Carvalho who had gone to Lisbon."
    settings = {
        "model": rs.RuleModel(),
        "chunk_size": 50,
        "overlap": 0,
        "concurrency": 8,
        "consolidate": False,
    }
    recent = await rs.build_graph(rs.Document(text), **settings)
    indexed = await rs.build_graph(rs.Document(text), carryover="indexed", **settings)
    assert told(indexed) == [(("Ines Carvalho", "person"),), ()]
    assert set(recent.entities["name"]) == {"Dr. Carvalho", "Ines Carvalho", "Lisbon"}
    assert indexed.entities[["name", "aliases"]].values.tolist() == [
        ["Ines Carvalho", ["Dr. Carvalho"]],
        ["Lisbon", []],
    ]


async def test_a_surname_with_two_owners_is_not_spelled_as_either():
    text = "Anna Holt said no. Then Holt said yes.\n\nMuch later on, Peter Holt said nothing."
    graph = await rs.build_graph(rs.Document(text), model=rs.RuleModel(), chunk_size=45, overlap=0)
    assert set(graph.entities["name"]) == {"Anna Holt", "Holt", "Peter Holt"}


async def test_every_order_of_results_gives_the_same_graph(server, build, monkeypatch):
    spellings, results = ["LISBON", "Lisbon", "lisbon", "Lisbon "], []

    def answer(call):
        person, place = PEOPLE[0], spellings[len(server.calls) - 1]
        stated = [(person, "went to", place, number) for number in call.sentences]
        return call.reply([(person, "person"), (place, "place")], stated)

    def spy(*arguments):
        results.append(arguments)
        return merge_findings(*arguments)

    server.answer = answer
    monkeypatch.setattr(wavefront, "merge_findings", spy)
    await build("Ada Orr went to Lisbon. " * 5, chunk_size=50, overlap=25)
    ((document, chunks, findings),) = results
    first, *others = (merge_findings(document, chunks, order) for order in permutations(findings))
    assert len(others) == 23 and all(other == first for other in others)
    assert {entity.name for entity in first.entities} == {"Ada Orr", "Lisbon"}
    assert (len(first.mentions), [triple.start for triple in first.triples]) == (10, [0, 24, 48, 72, 96])


async def test_rolling_tells_exactly_the_chunks_beyond_the_lag(server, build):
    graphs = []
    for seed in range(3):
        server.answer = delayed(lambda call, seed=seed: random.Random(seed * 99 + call.number).random() / 40)
        graphs.append(await build(14, concurrency=3, schedule="rolling", lag=4))
        assert told(graphs[-1]) == [found_by(max(0, n - 4)) for n in range(14)]
    assert server.peak == 3 and all(same_graph(graphs[0], graph) for graph in graphs)


async def test_rolling_runs_ahead_of_a_slow_chunk_as_far_as_the_lag(server, build):
    async def answer(call):
        while call.number == 0 and len(server.calls) < 5:
            await asyncio.sleep(0.005)
        return honest(call)

    server.answer = answer
    calls = (await asyncio.wait_for(build(8, concurrency=2, schedule="rolling", lag=4), 20)).calls.set_index(
        "chunk"
    )
    assert calls["start"][4] < calls["end"][0] <= calls["start"][5]


async def test_one_ceiling_holds_across_gleaning_embedding_and_builds(server, build):
    server.answer, limiter = delayed(lambda call: 0.01), rs.CallLimiter(3)
    shared = {"concurrency": 4, "gleaning": 1, "embedder": rs.EmbeddingModel(server.url, batch_size=2)}
    graphs = await asyncio.gather(build(9, limiter=limiter, **shared), build(6, limiter=limiter, **shared))
    assert server.peak == limiter.peak == 3
    assert set(graphs[0].calls["kind"]) == {"extract", "glean", "embed"}
    alone = await build(9, **shared)
    assert sorted(call.system for call in graphs[0].call_log) == sorted(
        call.system for call in alone.call_log
    )


async def test_short_documents_fill_the_slots_and_share_the_ceiling(server, build):
    server.answer = delayed(lambda call: 0.05)
    documents = [rs.Document(text) for text in story(10).split("\n\n")]
    graph = await build(documents, concurrency=4)
    assert server.peak == 4 and [part.document for part in graph.parts] == documents
    assert facts(graph) == {(person, "went off to", "Lisbon") for person in PEOPLE[:10]}


async def test_a_document_is_stored_while_the_next_is_read(server, build, tmp_path):
    stored = []

    async def answer(call):
        while call.number == 1 and not stored:
            await asyncio.sleep(0.005)
        return honest(call)

    server.answer = answer
    async with rs.open_store(tmp_path / "graph.db") as store:
        job = asyncio.create_task(build([rs.Document(text) for text in story(2).split("\n\n")], store=store))
        async with asyncio.timeout(30):
            while not (stored and len(server.calls) == 2):
                stored += await store.stored_entities()
        assert len((await job).parts) == 2


@pytest.mark.parametrize("schedule", ["wavefront", "rolling"])
async def test_cancelling_leaves_no_task_and_no_slot(server, build, schedule):
    server.answer, limiter, before = delayed(lambda call: 60), rs.CallLimiter(2), asyncio.all_tasks()
    job = asyncio.create_task(build(8, concurrency=4, limiter=limiter, schedule=schedule))
    while server.in_flight < 2:
        await asyncio.sleep(0.005)
    job.cancel()
    with pytest.raises(asyncio.CancelledError):
        await job
    assert (asyncio.all_tasks(), limiter.in_flight) == (before, 0)
    server.answer = honest
    assert len((await build(3, limiter=limiter)).entities) == 4


async def test_concurrency_above_the_chunk_count_is_mentioned(build, caplog):
    await build(2, concurrency=8)
    assert "concurrency is 8, but there are only 2" in caplog.text


async def test_progress_events_and_the_record_of_calls(build):
    events = []
    graph = await build(3, progress=events.append)
    assert [(e.chunk, e.done, e.total, e.entities, e.facts) for e in events] == [
        (n, n + 1, 3, 2, 1) for n in range(3)
    ]
    call = graph.calls.iloc[1]
    assert (call["chunk"], call["kind"], call["outcome"], call["reply_tokens"]) == (1, "extract", "ok", 3)
    assert call["queued"] <= call["start"] < call["end"] and call["timings"] == {"predicted_ms": 2.0}
    assert "Ada Orr" in call["system"] and "Ada Pym" in call["prompt"] and "Ada Pym" in call["reply"]
