"""Kill the embedded store's process, or fill its disk, at seeded points, and see what the store then holds.

It must hold what a run without faults held after the last acknowledged step, or after the step under way.
Every store is opened in a fork of this process, so each trial is cheap. It does not run on Windows.
"""

import argparse
import asyncio
import gzip
import hashlib
import logging
import multiprocessing
import os
import random
import resource
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pandas  # noqa: F401  (imported once here, and not in each fork)

import redstring as rs
from redstring.graph import DocumentGraph
from redstring.store import Store, embedded

RELEASED = Path(__file__).parents[1] / "tests" / "released" / "graph.gz"
SECRET = "Zanzibar Quillfeather"  # a name in the document that is removed
PAGE = 4096
Step = Callable[[Store], Awaitable[Any]]


@dataclass
class Story:
    """The files at the start, the steps, and what a run without faults saw after each."""

    name: str
    start: Path
    steps: Sequence[tuple[str, Step]]
    states: Sequence[Any] = ()
    seconds: Sequence[float] = ()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--kills", type=int, help="how many (200, or 12 with --quick)")
    parser.add_argument("--disks", type=int, help="how many full disks (50, or 4 with --quick)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--small-disk", type=Path, help="a folder on a disk under 256 MB, to fill in every other trial"
    )


def run(options: argparse.Namespace) -> dict[str, Any]:
    if options.small_disk and shutil.disk_usage(options.small_disk).total > 256 << 20:
        raise rs.InputError("--small-disk will be filled, so it must be a disk of its own, under 256 MB")
    counts = {"kill": 12, "full disk": 4} if options.quick else {"kill": 200, "full disk": 50}
    given = {"kill": options.kills, "full disk": options.disks}
    counts |= {fault: count for fault, count in given.items() if count is not None}
    outcomes: Counter[str] = Counter()
    failures = []
    with tempfile.TemporaryDirectory() as scratch:
        points = [(story, at) for story in _stories(Path(scratch)) for at in range(len(story.steps))]
        random.Random(options.seed).shuffle(points)
        for fault, count in counts.items():
            for trial in range(count):
                story, at = points[trial % len(points)]
                chance = random.Random(f"{options.seed} {fault} {trial}")
                small = options.small_disk if fault == "full disk" and trial % 2 else None
                with tempfile.TemporaryDirectory(dir=small) as folder:
                    path = _copy(story.start, Path(folder))
                    try:
                        if fault == "kill":
                            done, outcome = _kill(story, at, path, chance)
                        else:
                            done, outcome = _fill(story, at, path, chance, bool(small))
                        _check(story, done, path)
                        outcomes[f"{fault}: {outcome}"] += 1
                    except AssertionError as error:
                        failures.append(f"{fault} {trial}, {story.name}, {story.steps[at][0]}: {error}")
    for outcome, count in sorted(outcomes.items()):
        print(f"{count:4}  {outcome}")
    print(f"{len(failures):4}  failures", *failures, sep="\n")
    return {
        "kills": counts["kill"],
        "full_disks": counts["full disk"],
        "outcomes": outcomes,
        "failures": failures,
    }


@contextmanager
def _fork(job: Callable[[Connection], Awaitable[None]]) -> Iterator[tuple[Any, Connection]]:
    """A process that runs the job, and the pipe on which it reports."""
    ours, theirs = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(job(theirs)))  # type: ignore[arg-type]
    process.start()
    theirs.close()
    try:
        yield process, ours
        process.join()
    finally:
        process.kill()
        ours.close()


def _messages(pipe: Connection) -> Iterator[Any]:
    while True:
        assert pipe.poll(120), "it hangs"
        try:
            yield pipe.recv()
        except EOFError:
            return


def _results(job: Callable[[Connection], Awaitable[None]]) -> list[Any]:
    with _fork(job) as (process, pipe):
        messages = list(_messages(pipe))
    assert not process.exitcode, f"a process ended with status {process.exitcode}"
    return messages


def _copy(start: Path, folder: Path) -> Path:
    shutil.copytree(start, folder, dirs_exist_ok=True)
    return folder / "graph.db"


async def _state(store: Store) -> Any:
    """The documents, and counts that would show a stray node or edge."""
    graph = await store.read_graph()
    nodes = await store.query("MATCH (n) RETURN count(*)")
    edges = await store.query("MATCH ()-[r]->() RETURN count(*)")
    digests = {p.document.source: hashlib.sha256(repr(p).encode()).hexdigest()[:8] for p in graph.parts}
    return digests, int(nodes.iloc[0, 0]), int(edges.iloc[0, 0])


async def _documents(pipe: Connection) -> None:
    text = rs.sample.document().text
    for number, source in enumerate(["kept", "secret", "new", "kept"]):
        passage = text[2000 * number : 2000 * (number + 1)]
        if source == "secret":
            passage = f"{SECRET} lives in Porto. {passage}"
        document = rs.Document(passage, source)
        graph = await rs.build_graph(document, model=rs.RuleModel(), chunk_size=500, progress=False)
        pipe.send(graph.parts[0])


def _stories(scratch: Path) -> list[Story]:
    kept, secret, new, edited = _results(_documents)
    for name in ("none", "released", "whole", "logged"):
        (scratch / name).mkdir()
    (scratch / "released" / "graph.db").write_bytes(gzip.decompress(RELEASED.read_bytes()))

    async def prepare(pipe: Connection) -> None:
        embedded.SPARE_CHECKPOINTS = 0
        embedded.IDLE_SECONDS = 60
        async with rs.open_store(scratch / "whole" / "graph.db") as store:
            await store.write_graph(rs.Graph([kept, secret]))
            _copy(scratch / "whole", scratch / "logged")

    def commit(part: DocumentGraph) -> Step:
        """A write that stays in the log."""

        async def step(store: Store) -> None:
            with patch.object(store, "_checkpoint"):
                await store.write_document(part)

        return step

    _results(prepare)
    opening: Step = lambda store: store.__aenter__()  # noqa: E731
    close = ("checkpoint", lambda store: store.close())
    add = ("add", commit(new))
    remove = ("remove", lambda store: store.remove_document("secret"))
    both = ("replace and checkpoint", lambda store: store.write_document(edited))
    stories = [
        Story("new store", scratch / "none", [("create", opening), add, close]),
        Story("schema 1", scratch / "released", [("migrate", opening), add]),
        Story("writing", scratch / "whole", [("open", opening), add, ("replace", commit(edited)), close]),
        Story("removing", scratch / "whole", [("open", opening), remove]),
        Story("after a kill", scratch / "logged", [("recover", opening), both]),
    ]
    for story in stories:
        path = _copy(story.start, scratch / story.name)
        story.seconds, story.states = zip(*_results(partial(_rehearse, story, path)), strict=True)
    return stories


async def _rehearse(story: Story, path: Path, pipe: Connection) -> None:
    store = rs.open_store(path)
    for _, step in story.steps:
        began = time.perf_counter()
        await step(store)
        seconds = time.perf_counter() - began
        pipe.send((seconds, await _state(await store)))
    await store.close()


def _kill(story: Story, at: int, path: Path, chance: random.Random) -> tuple[int, str]:
    """How many steps were acknowledged before a signal that is aimed at step `at`, and where it fell."""

    async def work(pipe: Connection) -> None:
        store = rs.open_store(path)
        pipe.send(0)
        for done, (_, step) in enumerate(story.steps, 1):
            await step(store)
            pipe.send(done)
        await asyncio.sleep(120)

    done = 0
    with _fork(work) as (process, pipe):
        for done in _messages(pipe):
            if done == at:
                time.sleep(chance.random() * story.seconds[at])
                os.kill(process.pid, chance.choice([signal.SIGKILL, signal.SIGTERM]))
    assert process.exitcode in (-signal.SIGKILL, -signal.SIGTERM), f"it ended with status {process.exitcode}"
    return done, story.steps[done][0] if done < len(story.steps) else "idle"


def _fill(story: Story, at: int, path: Path, chance: random.Random, really: bool) -> tuple[int, str]:
    """The same, when little room is left from step `at` on. Half of the runs then get room, and go on."""
    writes_log = story.steps[at][0] in ("add", "replace")
    room = int(2 ** chance.uniform(8, 15 if writes_log else 23))
    go_on = chance.random() < 0.5
    filler = path.with_name("filler")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    async def work(pipe: Connection) -> None:
        embedded.IDLE_SECONDS = 60  # on a busy machine, a checkpoint could begin while the disk is filled
        warned = logging.Handler()
        warned.emit = lambda record: pipe.send("a warning")  # type: ignore[method-assign]
        logging.getLogger("redstring").addHandler(warned)
        store = rs.open_store(path)
        for number, (name, step) in enumerate(story.steps):
            if number == at and really:
                filler.write_bytes(bytes(max(0, shutil.disk_usage(path.parent).free - room) // PAGE * PAGE))
            elif number == at:
                resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
            try:
                await step(store)
            except rs.StoreError as error:
                if "disk is full" not in str(error):
                    sys.exit(str(error))
                pipe.send("a StoreError")
                if not go_on:
                    break
                filler.unlink(missing_ok=True)
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)
                if name != "remove" or "still in the file" not in str(error):
                    await step(store)
            pipe.send(number + 1)
        await store.close()

    messages = _results(work)
    filler.unlink(missing_ok=True)
    done = max((message for message in messages if isinstance(message, int)), default=0)
    outcome = next((said for said in ("a StoreError", "a warning") if said in messages), "there was room")
    return done, outcome + (", on a small disk" if really else ", under a limit on file size")


def _check(story: Story, done: int, path: Path) -> None:
    async def look(pipe: Connection) -> None:
        async with rs.open_store(path) as store:
            pipe.send(await _state(store))
            await store.upsert_entity(rs.Document("Holt", "later").entity("Holt", "person"))

    (state,) = _results(look)
    assert state in story.states[max(done - 1, 0) : done + 1], f"after {done} steps it holds {state}"
    if "secret" not in state[0]:
        files = [file for file in path.parent.rglob("*") if file.is_file()]
        assert not any(SECRET.encode() in file.read_bytes() for file in files), "removed text is in a file"
