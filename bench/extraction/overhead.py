"""What our own code costs: CPU time a chunk, and the time to start."""

import random
import subprocess
import sys
import sysconfig
import time
from pathlib import Path
from statistics import median

from . import tools
from .costs import Profile
from .simulated import simulate, warm_up
from .workloads import CHUNK_SIZE, Workload, concatenate, short_documents

CONCURRENCY = 128
AT_ONCE = Profile("at once", 1e9, 1e9)
PACED = Profile("50 tokens/s", 1e9, 50)  # tokens arrive one by one, so each costs a read from the socket


def long_document(source, records, chunks):
    """About this many chunks of the records, drawn in random order so that the cache answers none."""
    drawn = random.Random(0).choices(records, k=chunks * 50)
    return Workload(source, [concatenate(drawn, int(chunks * CHUNK_SIZE * 0.85))])


async def per_chunk(options):
    """The CPU time of all our threads over a whole build, with the reply cache on."""
    rows, sources = [], short_documents(options.data)
    cases = [(source, AT_ONCE, store) for source in sources for store in (False, True)]
    cases = [("sample", AT_ONCE, False)] if options.quick else [*cases, ("sample", PACED, False)]
    async with tools.start(tools.OURS) as tool:
        await warm_up(tool, options.data)
        for source, profile, store in cases:
            load = long_document(source, sources[source], 2 * CONCURRENCY)
            settings = {"slots": CONCURRENCY, "skip": False, "cache": True, "store": store}
            run = await simulate(tool, load, profile, CONCURRENCY, **settings)
            rows.append(
                {
                    "text": source,
                    "replies": profile.name,
                    "store": store,
                    "chunks": run["calls"],
                    "reply_tokens": round(run["tokens_written"] / run["calls"]),
                    "ms_per_chunk": 1000 * run["cpu_seconds"] / run["calls"],
                }
            )
    return rows


def start_up():
    """The median of five runs, each in a new process."""
    commands = {
        "import redstring": [sys.executable, "-c", "import redstring"],
        "redstring --help": [Path(sysconfig.get_path("scripts"), "redstring"), "--help"],
    }
    return [{"command": name, "seconds": median(_time(c) for _ in range(5))} for name, c in commands.items()]


def _time(command):
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start
