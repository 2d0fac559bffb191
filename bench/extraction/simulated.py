"""Every tool against the simulated server, from documents to stored graph."""

import math
from itertools import product

from redstring.errors import RedstringError

from . import tools
from .costs import GPU
from .formats import PEER_FORMATS, minimal_reply
from .server import SimulatedServer
from .tools import OURS
from .workloads import DEFAULT_REPLIES, Workload, short_documents

SLOTS = 8
LEAST_STORED = 0.9  # our screening refuses a few labels; their tokens are paid for all the same
SCHEDULES = ("wavefront", "rolling")
REPLIES = ("compact", "open")
CONCURRENCIES = (4, 8, 64)  # below the slots, the slots, and everything at once


async def simulate(tool, workload, profile, concurrency, *, slots=SLOTS, skip=True, seconds=None, **options):
    """One build. It is an error unless the store then holds the answers' entities and linked pairs.

    `dropped` counts, by reason, the records that our screening refused.
    """
    form = options.get("replies", DEFAULT_REPLIES)
    replies = {text: minimal_reply(tool.name, answer, form) for text, answer in workload.answers.items()}
    client = tool.process.pid if skip else None
    server = SimulatedServer(replies, profile, slots, client=client, seconds=seconds)
    async with server.running() as url:
        result = await tool.build(
            workload.documents, url, concurrency, chunk_size=workload.chunk_size, **options
        )
    scores = tools.score(result["graphs"], workload.golds)
    stored = min(
        (scores[name] for name in ("entity_f1", "pair_f1") if not math.isnan(scores[name])), default=1
    )
    if stored < LEAST_STORED:
        raise RedstringError(
            f"{tool.name} did not store the answers for the {workload.name}: F1 {stored:.3f}"
        )
    elapsed, used = result["seconds"] + server.skipped, server.slots
    return {
        "workload": workload.name,
        "profile": profile.name,
        "tool": tool.name,
        **options,
        "concurrency": concurrency,
        "seconds": elapsed,
        "cpu_seconds": result["cpu_seconds"],
        "calls": used.calls,
        "tokens_read": used.read,
        "tokens_written": used.written,
        "work_seconds": used.work,
        "slot_use": used.busy / (slots * elapsed),
        "stored_f1": stored,
        "dropped": result.get("dropped"),
    }


async def warm_up(tool, data):
    """A small build that is not counted, because every tool imports some modules on first use."""
    await simulate(tool, Workload("warm-up", short_documents(data)["sample"][:4]), GPU, SLOTS)


async def compare(workloads, profiles, concurrencies, options):
    """A row for each peer at its best concurrency, and for our replies and schedules at the slot count."""
    rows = []
    for name in (*PEER_FORMATS, OURS):
        async with tools.start(name) as tool:
            await warm_up(tool, options.data)
            for case in product(workloads, profiles):
                skip = not options.real_time
                if name == OURS:
                    for replies, schedule in product(REPLIES, SCHEDULES):
                        arm = {"replies": replies, "schedule": schedule}
                        rows.append(await simulate(tool, *case, SLOTS, skip=skip, **arm))
                else:
                    tried = [await simulate(tool, *case, count, skip=skip) for count in concurrencies]
                    rows.append(min(tried, key=lambda row: row["seconds"]))
    order = [(workload.name, profile.name) for profile in profiles for workload in workloads]
    return sorted(rows, key=lambda row: order.index((row["workload"], row["profile"])))


def speed_ups(rows):
    """Each of our rows against the fastest peer. The speed-up is `format` times `scheduling`.

    `format` compares what the calls would cost one at a time. The rest is overlap, less the tool's own work.
    """
    found = []
    for ours in (row for row in rows if row["tool"] == OURS):
        case = {key: ours[key] for key in ("workload", "profile")}
        peers = (row for row in rows if row["tool"] != OURS and case.items() <= row.items())
        best = min(peers, key=lambda row: row["seconds"])
        total, format = (best[key] / ours[key] for key in ("seconds", "work_seconds"))
        ratios = {"speed_up": total, "format": format, "scheduling": total / format}
        arm = {key: ours[key] for key in ("replies", "schedule")}
        found.append(case | arm | {"best_peer": best["tool"]} | ratios)
    return found
