"""The same rows through our writer and each peer's, on one server, with the same end state checked."""

import json
import os
import subprocess
import tempfile
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

import pandas as pd

from bench.peers import PEERS, peer_python
from redstring.errors import RedstringError

from . import bare, ours, stored

OURS = {"ours, plural methods": ours.write_plural, "ours, write_graph": ours.write_graph}
BARE = "bare driver"
DEFAULT_BATCH = 500
WRITES = ("first", "again")  # into an empty store, and then the same rows once more
NEAR = 1.3  # a peer's setting runs again if it came within this factor of the best peer


class Load(NamedTuple):
    """The arguments of `workload.documents`."""

    entities: int
    per_document: int = ours.PER_DOCUMENT
    vectors: bool = False


class Entrant(NamedTuple):
    writer: str
    batch: int = DEFAULT_BATCH
    at_once: int = 3  # batches in flight; ours is fixed at three


class Timing(NamedTuple):
    seconds: float
    client_cpu: float
    server_cpu: float


def entrants(load, quick):
    """Ours as it comes, and each peer at several settings."""
    found = [Entrant(name) for name in OURS]
    settings = [(2_000, 3), (5_000, 1)] if quick else [(500, 3), (2_000, 3), (5_000, 3), (5_000, 1)]
    found += [Entrant("lightrag", *setting) for setting in settings]
    if not quick:
        found += [Entrant("ours, plural methods", 2_000), Entrant(BARE, 2_000)]
    if not quick or load == Load(load.entities):
        found.append(Entrant("neo4j-graphrag", 5_000, 1))  # its writer blocks, so it runs one batch at a time
        if not load.vectors:  # it keeps none in the graph
            found.append(Entrant("redstring", 2_000, 3))
            if not quick:
                found.append(Entrant("redstring", 5_000, 1))
    return found


def lanes(entrant, load, write):
    """How many batches of entities, and of facts, a peer or the bare driver has in flight."""
    if write == "first" and load.per_document == load.entities:
        return entrant.at_once, 1  # all batches of facts share nodes, and creating them at once deadlocks
    return entrant.at_once, entrant.at_once


@contextmanager
def peer_process(name):
    """A function that has a peer write a load, in a process that stays warm between calls."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("NEO4J_")}
    command = [peer_python(name), "-I", Path(__file__).with_name("peer.py"), name]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryDirectory() as folder,
        Path(folder, "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stderr=log, **pipes) as process,
    ):

        def tell(message):
            print(json.dumps(message), file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise RedstringError(f"{name} failed: {Path(log.name).read_text()[-600:]}")
            return json.loads(answer)

        yield tell


@contextmanager
def peer_processes():
    with ExitStack() as stack:
        yield {name: stack.enter_context(peer_process(name)) for name in PEERS}


class Contest:
    def __init__(self, server, peers, quick):
        self.quick = quick
        self.server = server
        self.peers = peers
        self.idempotent = dict.fromkeys([*OURS, *PEERS], True) | {BARE: False}

    async def turn(self, entrant, load, *, check_rows=False):
        """One entrant's timings of a first write and, if it is idempotent, of the same write again."""
        name = entrant.writer
        graph = ours.make_graph(*load)
        timings = {}
        writes = WRITES[:1] if self.quick and name == "ours, write_graph" else WRITES
        async with ours.empty_store(self.server, entrant.batch) as store:
            for write in writes:
                if name in PEERS:
                    ids = [part.document.id for part in graph.parts]
                    request = {
                        "server": self.server.variables,
                        "load": load,
                        "ids": ids,
                        "size": entrant.batch,
                        "lanes": lanes(entrant, load, write),
                    }
                    self.peers[name](request)
                elif name == BARE:
                    batches = bare.prepare(graph, entrant.batch)
                before = self.server.cpu_seconds()
                if name in PEERS:
                    spent = self.peers[name]("go")
                elif name == BARE:
                    spent = await ours.clocked(
                        bare.write(store._driver, batches, write, lanes(entrant, load, write))
                    )
                else:
                    spent = await ours.clocked(OURS[name](store, graph))
                timing = Timing(*spent, self.server.cpu_seconds() - before)
                if not stored.has_counts(self.server, name, graph):
                    if write == "first" or name not in PEERS:
                        raise RedstringError(f"{name} stored too few rows, or too many")
                    self.idempotent[name] = False
                    break
                timings[write] = timing
                is_last = write == writes[-1] or (name in PEERS and not self.idempotent[name])
                if is_last:
                    if check_rows and not stored.has_rows(self.server, name, graph):
                        raise RedstringError(f"{name} stored other rows than it was given")
                    break
        return timings

    def rivals(self, runs, write):
        """The median seconds of each setting of an idempotent peer."""
        return {
            entrant: median(timing.seconds for timing in timings)
            for (its_write, entrant), timings in runs.items()
            if its_write == write and entrant.writer in PEERS and self.idempotent[entrant.writer]
        }

    async def run(self, load, field, rounds):
        """Take turns. All run in the first round, and then ours and the peers' settings that may be best."""
        runs = defaultdict(list)
        for number in range(rounds):
            for entrant in field:
                for write, timing in (await self.turn(entrant, load, check_rows=not number)).items():
                    runs[write, entrant].append(timing)
            close = set()
            for write in WRITES:
                rivals = self.rivals(runs, write)
                best = min(rivals.values())
                # The second best always goes on, since one slow run may be chance.
                limit = max(NEAR * best, sorted(rivals.values())[:2][-1])
                close |= {entrant for entrant, seconds in rivals.items() if seconds <= limit}
            field = [entrant for entrant in field if entrant.writer not in PEERS or entrant in close]
        return runs

    def table(self, title, runs):
        """Print and return a line for each entrant and write. `over_peer` is speed over the best's."""
        lines = []
        for (write, entrant), timings in sorted(runs.items(), key=lambda run: WRITES.index(run[0][0])):
            seconds, client, server = zip(*timings, strict=True)
            line = {"load": title, "write": write, **entrant._asdict()}
            line |= {"idempotent": self.idempotent[entrant.writer], "runs": len(timings)}
            line |= {"median_s": median(seconds), "min_s": min(seconds), "max_s": max(seconds)}
            line |= {"client_cpu_s": median(client), "server_cpu_s": median(server)}
            lines.append(line | {"over_peer": min(self.rivals(runs, write).values()) / median(seconds)})
        shown = pd.DataFrame(lines).drop(columns="load").round(3).to_string(index=False)
        print(f"\n{title} (measured)\n{shown}", flush=True)
        return lines


async def compare(server, peers, options):
    """First writes and rewrites of many documents, of one large document, and of vectors."""
    quick = options.quick
    entities = 3_000 if quick else 10_000
    loads = {
        "documents": Load(entities),
        "one document": Load(entities, entities),
        "vectors": Load(entities // 4, vectors=True),
    }
    contest = Contest(server, peers, quick)
    # Java compiles what runs often, so every writer warms the server up before any is timed.
    # It does so at full size, since Neo4j would keep a slow plan that it made for a few rows.
    for entrant in {e.writer: e for e in entrants(loads["documents"], quick)}.values():
        await contest.turn(entrant, loads["documents"])
    leaders = [Entrant("lightrag", 2_000), *map(Entrant, OURS)]
    if not quick:
        for entrant in leaders * 4:
            await contest.turn(entrant, loads["documents"])
    lines = []
    for title, load in loads.items():
        if title != "documents" and not quick:
            for entrant in leaders:
                await contest.turn(entrant, load)
        rounds = options.repeats
        if title == "documents" and not quick:
            rounds += 2  # the headline figures come from these
        elif title != "documents" and quick:
            rounds = 1
        lines += contest.table(title, await contest.run(load, entrants(load, quick), rounds))

    main = [line for line in lines if line["load"] == "documents"]
    ratios = {(x["writer"], x["write"]): x["over_peer"] for x in main if x["batch"] == DEFAULT_BATCH}
    upserts = min(ratios["ours, plural methods", write] for write in WRITES)
    whole = ratios["ours, write_graph", "first"]
    rivals = [x for x in main if x["writer"] in PEERS and x["idempotent"] and x["write"] == "first"]
    best = min(rivals, key=lambda line: line["median_s"])["writer"]
    print(f"Against {best}, upserts run at {upserts:.2f} times its speed, and a whole graph at {whole:.2f}")
    return {"upsert_over_best_peer": upserts, "over_best_peer": whole, "best_peer": best, "peers": lines}
