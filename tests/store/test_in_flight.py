"""Several batches at once give the result of writing them in order."""

import asyncio
import random

import pytest
from more_itertools import batched

from redstring.records import Triple
from redstring.store.in_flight import write_batches


def facts(count):
    return [[Triple(f"a{n}", "knows", f"b{n}")] for n in range(count)]


@pytest.mark.parametrize("seed", range(5))
async def test_the_last_record_wins_and_no_node_is_shared(seed):
    rng = random.Random(seed)
    triples = [Triple(str(rng.randrange(15)), "knows", str(rng.randrange(15)), start=n) for n in range(400)]
    stored = {}
    busy = []
    most = 0

    async def upsert(batch):
        nonlocal most
        nodes = {end for t in batch for end in (t.source, t.target)}
        assert all(nodes.isdisjoint(other) for other in busy)
        busy.append(nodes)
        most = max(most, len(busy))
        for _ in range(rng.randrange(30)):
            await asyncio.sleep(0)
        stored.update({t.key: t for t in batch})
        busy.remove(nodes)

    await write_batches(upsert, batched(triples, 2), 3)
    assert stored == {t.key: t for t in triples}
    assert 1 < most <= 3


@pytest.mark.parametrize("culprit", ["upsert", "iterator"])
async def test_an_error_keeps_the_batches_before_it_and_stops(culprit):
    batches = facts(100)
    stored = []

    def given():
        yield from batches[:10]
        if culprit == "iterator":
            raise KeyError("bad")
        yield from batches[10:]

    async def upsert(batch):
        if batch is batches[10]:
            raise KeyError("bad")
        for _ in range(20):
            await asyncio.sleep(0)
        stored.append(batches.index(batch))

    with pytest.raises(KeyError, match="bad"):
        await write_batches(upsert, given(), 3)
    assert set(range(10)) <= set(stored) <= set(range(16))


async def test_cancelling_ends_every_batch():
    running = []
    full = asyncio.Event()

    async def upsert(batch):
        running.append(batch)
        if len(running) == 3:
            full.set()
        try:
            await asyncio.Event().wait()
        finally:
            running.remove(batch)

    task = asyncio.create_task(write_batches(upsert, facts(10), 3))
    await full.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert not running
