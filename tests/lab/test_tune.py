"""`tune` on scripted servers that do not tell their slots. bench/tune.py times its recommendations."""

import asyncio

import pytest

import redstring as rs
from bench.tune import with_slots
from redstring.lab.slots import count_slots

from ..scripted import Stream, honest, refusal, story

TEXT = rs.Document(story(80))


def tune(server, **options):
    return rs.tune(TEXT, model=rs.Endpoint(server.url), **{"chunk_size": [200, 400]} | options)


async def test_hidden_slots_are_found_and_the_advice_is_for_the_whole_text(server, tmp_path):
    server.answer = with_slots(3, 0.5, 0)
    study = await tune(server, max_concurrency=9, settings={"instructions": "Be brief."})
    advice = study.recommend()
    assert "measured to serve 3 call(s)" in advice.reason and "against a predicted" in advice.reason
    assert 3 <= advice.settings["concurrency"] <= 9 and server.peak <= 9 and len(server.calls) < 30
    assert advice.row["source"] == "simulated" and advice.settings["instructions"] == "Be brief."
    with pytest.raises(rs.InputError, match="budget"):
        study.recommend(max_seconds=1)

    tuner = rs.Tuner(study)
    assert tuner.prediction.seconds == pytest.approx(advice.row["wall_seconds"])
    assert tuner.prediction.slots == 3 and "on an excerpt" in tuner.readout.value
    loaded = rs.Study.load(study.save(tmp_path / "study"))
    assert loaded.recommend().settings == advice.settings == rs.Tuner(loaded, sources=TEXT).settings


def streaming(slots):
    free = asyncio.Semaphore(slots)

    def answer(call):
        pieces = honest(call).splitlines(keepends=True) if call.extracting else ["1, "] * 16
        return Stream(pieces, pause=0.01 if call.extracting else 0.05, slot=free)

    return answer


@pytest.mark.parametrize(("slots", "found"), [(1, 1), (5, 5), (11, None), (40, None)])
async def test_slots_are_counted_by_the_replies_that_stream_together(server, slots, found):
    server.answer = streaming(slots)
    assert await count_slots(rs.Endpoint(server.url), 12) == found


async def test_a_reply_that_comes_whole_or_is_refused_costs_one_call_and_counts_nothing(server):
    for answer in (with_slots(2, 0.3, 0), lambda call: refusal(429)):
        server.answer = answer
        assert await count_slots(rs.Endpoint(server.url), 12) is None
    assert len(server.calls) == 2


async def test_counted_slots_are_in_the_advice_and_the_saved_study(server, tmp_path):
    server.answer = streaming(3)
    study = await tune(server, max_concurrency=9)
    assert "measured to serve 3 call(s)" in study.recommend().reason and server.peak <= 9
    loaded = rs.Study.load(study.save(tmp_path / "study"))
    assert loaded.runs["counted_slots"].max() == rs.Simulator.fit(loaded).slots == 3


async def test_a_size_that_finds_too_little_is_not_recommended(server):
    server.answer = lambda call: honest(call) if len(call.text) < 200 else call.reply([])
    assert (await tune(server, max_concurrency=2)).recommend().settings["chunk_size"] == 200


async def test_a_server_that_turns_calls_away_is_not_sent_more(server):
    serving = []

    async def answer(call):
        if len(serving) == 2:
            return refusal(429)
        serving.append(call)
        await asyncio.sleep(0.3)
        serving.pop()
        return honest(call)

    server.answer = answer
    assert (await tune(server, chunk_size=400)).recommend().settings["concurrency"] <= 4


async def test_the_time_cap_leaves_advice_that_says_what_was_not_tried(server):
    server.answer = lambda call: honest(call) if len(server.calls) <= 2 else Stream([], stall=60)
    advice = (await tune(server, time_cap=2)).recommend()
    assert advice.settings["concurrency"] == 1
    assert "slots are unknown" in advice.reason and "[200, 400] fitted the time cap" in advice.reason
    with pytest.raises(rs.ModelError, match="raise time_cap"):
        await tune(server, time_cap=0.1)


async def test_a_server_that_refuses_everything_is_the_error(server):
    server.answer = lambda call: refusal(400, "too rude")
    with pytest.raises(rs.ModelError, match="too rude"):
        await tune(server)


@pytest.mark.parametrize(
    "bad", [{"time_cap": 0}, {"chunk_size": []}, {"max_concurrency": 0}, {"settings": {"concurrency": 2}}]
)
async def test_a_bad_option_costs_no_call(server, bad):
    with pytest.raises(rs.InputError, match=next(iter(bad))):
        await tune(server, **bad)
    assert not server.calls
