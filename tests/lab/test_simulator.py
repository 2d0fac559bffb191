"""The simulator against the pipeline's own scheduler, and against servers whose truth is known."""

import asyncio
import selectors
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st

import redstring as rs
from redstring.extraction.wavefront import run_in_order
from redstring.lab.queueing import simulate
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
    simulated = {call.chunk: call.start for call in simulate([work], chosen, None, 0)}
    assert simulated == pytest.approx(as_the_pipeline_runs(work, chosen))


@pytest.mark.parametrize(("slots", "slowdown", "wall"), [(4, 0, 10), (2, 0, 20), (1, 0.5, 40), (4, 0.5, 25)])
def test_calls_queue_for_slots_and_slow_each_other(slots, slowdown, wall):
    for work in ([[10] * 4], [[10]] * 4):
        calls = simulate(work, Settings(concurrency=4), slots, slowdown)
        assert max(call.end for call in calls) == pytest.approx(wall)


@pytest.mark.parametrize("slots", [8, 3])
def test_ten_calls_give_back_the_server_that_made_them(slots):
    sizes = [(400 + 37 * n % 90, 80 + 53 * n % 170) for n in range(10)]

    def measured(sizes, concurrency):
        work = [[2 + 0.004 * prompt + 0.03 * reply for prompt, reply in sizes]]
        return [
            replace(call, prompt=p, reply=r, expected_prompt=p, expected_reply=r)
            for call in simulate(work, Settings(concurrency=concurrency), slots, 0.4)
            for p, r in [sizes[call.chunk]]
        ]

    fitted = rs.Simulator.from_calls([measured(sizes[:2], 1), measured(sizes[2:], slots)], slots)
    found = fitted.call_seconds, fitted.prompt_token_seconds, fitted.reply_token_seconds, fitted.slowdown
    assert found == pytest.approx((2, 0.004, 0.03, 0.4), rel=0.01)


def test_predictions_follow_the_settings_and_say_that_they_are_simulated():
    simulator, text = rs.Simulator(1, 0.001, 0.03, 0.1, slots=8, scatter=(0.4, 1, 1.6)), rs.sample.document()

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
