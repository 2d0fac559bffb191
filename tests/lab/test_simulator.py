"""The simulator against the pipeline's own scheduler, and against servers whose truth is known."""

import asyncio
import selectors
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st

import redstring as rs
from redstring.extraction.wavefront import run_in_order
from redstring.lab.runs import SETTING, MeasuredRun
from redstring.lab.timelines import simulate
from redstring.settings import Settings

from ..scripted import story


class Skipping(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        self.now += timeout
        return []


def as_the_pipeline_runs(work, chosen):
    """The start of each chunk under the real scheduler, on a clock that skips every wait."""
    loop, starts = asyncio.SelectorEventLoop(clock := Skipping()), {}
    loop.time = lambda: clock.now

    async def job(index, earlier):
        starts[index] = loop.time()
        await asyncio.sleep(work[index])

    loop.run_until_complete(run_in_order(len(work), chosen, job))
    loop.close()
    return starts


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.lists(st.integers(1, 30), min_size=1, max_size=20), st.integers(1, 6), st.none() | st.integers(0, 9)
)
def test_chunks_start_when_the_pipeline_would_start_them(work, concurrency, lag):
    chosen = Settings(concurrency=concurrency, lag=lag, schedule="wavefront" if lag is None else "rolling")
    chosen = replace(chosen, chunker=lambda text: [(n, n + 1) for n in range(len(text))])
    chunks = rs.plan_chunks([rs.Document("x" * len(work))], chosen)
    simulated = {call.chunk: call.start for call in simulate(chunks, work, concurrency, None, 0)}
    assert simulated == pytest.approx(as_the_pipeline_runs(work, chosen))


@pytest.mark.parametrize(("slots", "slowdown", "wall"), [(4, 0, 10), (2, 0, 20), (1, 0.5, 40), (4, 0.5, 25)])
def test_calls_queue_for_slots_and_slow_each_other(slots, slowdown, wall):
    simulator = rs.Simulator(10, 0, slowdown, slots)
    one = [rs.Document(story(4))]
    four = [rs.Document(f"Text {n}.") for n in range(4)]
    for documents in (one, four):
        prediction = simulator.predict(documents, chunk_size=60, overlap=0, concurrency=4)
        assert prediction.seconds == pytest.approx(wall)


def test_documents_fill_each_others_idle_slots():
    documents = [rs.Document(story(3), source) for source in "ab"]
    prediction = rs.Simulator(10, 0, 0).predict(documents, chunk_size=60, overlap=0, concurrency=2)
    assert prediction.seconds == pytest.approx(30)


def study_of(server, settings, told=0):
    """Runs on a simulated server, whose calls reach it in another order than they were sent in."""
    study = rs.Study()
    for size, concurrency in settings:
        calls = server.predict(rs.sample.document(), chunk_size=size, concurrency=concurrency).calls
        calls = [replace(call, served=call.start, reply=call.characters) for call in calls]
        calls.sort(key=lambda call: (call.start, call.characters % 7))
        row = dict.fromkeys(SETTING, "") | {"chunk_size": size, "concurrency": concurrency, "repeat": 0}
        study.add(MeasuredRun(row | {"slots": told, "gleaning": 0, "chunks": len(calls)}, calls))
    return study


@pytest.mark.parametrize(("slots", "told"), [(8, 8), (3, 3), (3, 0), (7, 0), (None, 0)])
def test_whole_runs_give_back_the_server_that_made_them(slots, told):
    fitted = rs.Simulator.fit(study_of(rs.Simulator(2, 0.03, 0.4, slots), [(3000, 1), (1500, 9)], told))
    found = fitted.call_seconds, fitted.character_seconds, fitted.slowdown
    assert fitted.slots == slots and found == pytest.approx((2, 0.03, 0.4), rel=0.1)


@pytest.mark.parametrize("sizes", [[1500], [1500, 3000]])
@pytest.mark.parametrize("served", [0, 3])
def test_calls_that_were_refused_do_not_make_the_server_look_fast(sizes, served):
    server = rs.Simulator(2, 0.03)
    study = study_of(server, [(size, 1) for size in sizes])
    run = study.records[0]
    refused = [replace(call, end=call.start + 0.01, outcome="failed", reply=0) for call in run.calls[served:]]
    study.add(MeasuredRun(run.row | {"repeat": 1}, [*run.calls[:served], *refused]))
    found, true = (
        one.predict(rs.sample.document(), chunk_size=1500) for one in (rs.Simulator.fit(study), server)
    )
    assert found.seconds == pytest.approx(true.seconds, rel=0.05)


def test_the_band_is_wide_beyond_what_was_tried_and_the_slots_are_not_invented():
    fitted = rs.Simulator.fit(study_of(rs.Simulator(2, 0.03, 0.1, 4), [(3000, 1), (1500, 4)]))
    near, far = (fitted.predict(rs.sample.document(), chunk_size=1500, concurrency=k) for k in (3, 16))
    truth = rs.Simulator(2, 0.03, 0.1, 4).predict(rs.sample.document(), chunk_size=1500, concurrency=16)
    assert near.high / near.low < 1.5 and far.low < truth.seconds < far.high
    assert "slots are unknown" in rs.plot.timeline(far).get_title("left")


def test_calls_that_all_had_the_same_company_give_a_wide_band():
    fitted = rs.Simulator.fit(study_of(rs.Simulator(10, 0, 0.4, 5), [(3000, 5)], told=5))
    alone = fitted.predict(rs.sample.document())
    assert fitted.slowdown == 0.24 and alone.low < 100 < alone.high


@pytest.mark.parametrize(("slots", "idle"), [(1, "0%"), (8, "50%")])
def test_idle_time_is_that_of_the_servers_slots(slots, idle):
    setting = {"chunk_size": 60, "overlap": 0, "concurrency": 4}
    prediction = rs.Simulator(10, 0, 0, slots).predict(rs.Document(story(8)), **setting)
    assert f"{slots} server slot(s), idle {idle} " in rs.plot.timeline(prediction).get_title("left")


def test_predictions_follow_the_settings_and_say_that_they_are_simulated():
    simulator, text = rs.Simulator(1, 0.01, 0.1, slots=8, scatter=(0.4, 1, 1.6)), rs.sample.document()

    def seconds(**settings):
        return simulator.predict(text, chunk_size=1000, **settings).seconds

    assert (
        seconds(concurrency=8, schedule="rolling") < seconds(concurrency=8) < seconds() < seconds(gleaning=1)
    )
    assert seconds(concurrency=8, slots=1) == pytest.approx(seconds(), rel=0.02)
    assert seconds(concurrency=64, slots=64) == seconds(concurrency=99, slots=64)
    prediction = simulator.predict(text)
    assert prediction.low < prediction.seconds < prediction.high and "simulated" in repr(prediction)


async def test_calibration_takes_ten_calls(server):
    simulator = await rs.Simulator.calibrate(
        rs.Document(story(30)), model=rs.Endpoint(server.url), chunk_size=120
    )
    assert len({call.text for call in server.calls}) == len(server.calls) == len(simulator.scatter) == 10


async def test_cached_calls_are_no_timings(build):
    assert len(rs.Simulator.fit(await build(4, cache=True)).scatter) == 4
    with pytest.raises(rs.InputError, match="not by the cache"):
        rs.Simulator.fit(await build(4, cache=True))


def test_far_longer_chunks_than_were_timed_may_cost_in_proportion():
    simulator = rs.Simulator(call_seconds=1, character_seconds=0, longest_chunk=300)
    text = rs.sample.document()
    assert simulator.predict(text, chunk_size=3000).high > len(text.text) / 300
    assert simulator.predict(text, chunk_size=300).high < 2 * simulator.predict(text, chunk_size=300).seconds
