"""`tune` against a full sweep, on scripted servers that hide their slots. See docs/tuning.md."""

import argparse
import asyncio
import logging
import random

import pandas as pd

import redstring as rs
from tests.scripted import Scripted, honest

SLOTS = (1, 4, 16)
SIZES = [1500, 2000, 3000]
CONCURRENCIES = [1, 2, 4, 8, 16, 32]


def with_slots(slots: int, call_seconds: float = 0.3, character_seconds: float = 0.0003):
    """An `answer` for a scripted server, which serves so many calls at once and queues the rest.

    A call's time follows its chunk's length, varies by up to 20% with its text, and grows by 3% for
    each other call that is being served when it begins.
    """
    free = asyncio.Semaphore(slots)
    served = []

    async def answer(call):
        async with free:
            luck = random.Random(call.text).uniform(0.8, 1.2)
            crowding = 1 + 0.03 * len(served)
            served.append(call)
            await asyncio.sleep((call_seconds + character_seconds * len(call.text)) * luck * crowding)
            served.remove(call)
        return honest(call)

    return answer


async def contest(slots: int, text: rs.Document) -> dict:
    with Scripted(with_slots(slots)) as server:
        model = rs.Endpoint(server.url)
        tuned = await rs.tune(text, model=model, chunk_size=SIZES, progress=False)
        calls = len(server.calls)
        advice = tuned.recommend()
        grid = await rs.sweep(text, model=model, chunk_size=SIZES, concurrency=CONCURRENCIES, progress=False)
        chosen = await rs.sweep(text, model=model, progress=False, **advice.settings)
    seconds = chosen.rows[0]["wall_seconds"]
    best = grid.runs["wall_seconds"].min()
    return {
        "slots": slots,
        "found": rs.Simulator.fit(tuned).slots,
        "chunk_size": advice.settings["chunk_size"],
        "concurrency": advice.settings["concurrency"],
        "predicted": advice.row["wall_seconds"],
        "seconds": seconds,
        "best_of_grid": best,
        "over_best": seconds / best - 1,
        "calls": calls,
        "share_of_calls": calls / grid.runs["calls"].sum(),
    }


def run(options: argparse.Namespace) -> dict:
    logging.getLogger("redstring").setLevel(logging.ERROR)  # the grid has a K above the number of chunks

    async def contests() -> list[dict]:
        text = rs.sample.document(6000) if options.quick else rs.sample.document()
        return await asyncio.gather(*(contest(slots, text) for slots in SLOTS[options.quick :]))

    table = pd.DataFrame(asyncio.run(contests()))
    print(table.round(3).to_string(index=False))
    return {"worst_over_best": table["over_best"].max(), "most_share_of_calls": table["share_of_calls"].max()}
