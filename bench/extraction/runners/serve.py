"""Keeps one tool warm in a process of its own: `python -I serve.py RUNNER`.

Each line on standard input is a job, and is answered with one line. A runner's `build(job, timed)` takes the
job's documents to a stored graph inside `with timed():`, and returns what its store then holds for each:

    {"entities": {id: [name, type]}, "facts": [[id, predicate, id]]}

Whatever else it has to report, it puts in the dictionary `job.notes`.
"""

import asyncio
import json
import os
import runpy
import sys
import tempfile
import time
from contextlib import contextmanager
from types import SimpleNamespace


async def answer(build, job):
    result = {}

    @contextmanager
    def timed():
        wall, cpu = time.perf_counter(), time.process_time()
        yield
        result.update(seconds=time.perf_counter() - wall, cpu_seconds=time.process_time() - cpu)

    with tempfile.TemporaryDirectory() as folder:
        graphs = await build(SimpleNamespace(**job, folder=folder, notes=result), timed)
    return result | {"graphs": graphs}


async def main():
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # the tools print
    build = runpy.run_path(sys.argv[1])["build"]
    for line in sys.stdin:
        print(json.dumps(await answer(build, json.loads(line))), file=answers, flush=True)


if __name__ == "__main__":
    asyncio.run(main())
