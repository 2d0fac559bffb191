"""Builds and sweeps on a Dask cluster of real worker processes."""

import asyncio
import threading

import dask
import psutil
import pytest
from distributed import Client

import redstring as rs

from ..conftest import same_graph
from ..scripted import Stream, honest, story

SMALL = {"chunk_size": 60, "overlap": 0, "concurrency": 4, "cache": False, "progress": False}


@pytest.fixture(scope="module")
def client():
    with dask.config.set({"distributed.worker.profile.enabled": False}):
        options = {"n_workers": 3, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with Client(**options) as client:
            yield client


@pytest.fixture
def library(corpus):
    paragraphs = story(40).split("\n\n")
    return [
        rs.Document("\n\n".join(paragraphs[n : n + 5]), f"{n:02}", corpus.tenant) for n in range(0, 40, 5)
    ]


async def slowly(call):
    await asyncio.sleep(0.05)
    return honest(call)


async def test_the_graph_is_the_same_and_the_ceiling_holds(client, server, neo4j, library, corpus):
    settings = {"model": rs.Endpoint(server.url), "embedder": rs.EmbeddingModel(server.url), **SMALL}
    alone = await rs.build_graph(library, **settings)
    prompts, server.calls, server.peak, server.answer = (
        {(c.system, c.prompt) for c in server.calls},
        [],
        0,
        slowly,
    )
    spread = await rs.build_graph(library, store=neo4j, cluster=client, limiter=rs.CallLimiter(3), **settings)
    assert same_graph(spread, alone) and same_graph(await neo4j.read_graph(corpus.tenant), alone)
    assert 1 < server.peak <= 3 and {(c.system, c.prompt) for c in server.calls} == prompts
    assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


async def test_killing_a_worker_loses_nothing(client, server, neo4j, library, corpus):
    alone = await rs.build_graph(library, model=rs.Endpoint(server.url), **SMALL)
    port, killed = int(server.url.split(":")[2].removesuffix("/v1")), []
    workers = [psutil.Process(pid) for pid in client.run(lambda: psutil.Process().pid).values()]

    async def answer(call):
        if call.number == 12 and not killed:
            killed.append(
                next(w for w in workers if any(c.raddr and c.raddr.port == port for c in w.net_connections()))
            )
            killed[0].kill()
        return await slowly(call)

    server.answer, server.peak = answer, 0
    await rs.build_corpus(library, model=rs.Endpoint(server.url), store=neo4j, cluster=client, **SMALL)
    assert killed and server.peak <= 4 and same_graph(await neo4j.read_graph(corpus.tenant), alone)


async def test_a_sweep_counts_the_same_on_a_cluster(client, library):
    grid = {"model": rs.RuleModel(), "chunk_size": [60, 120], "concurrency": 4, "progress": False}
    study = await rs.sweep(library, cluster=client, study=await rs.sweep(library, **grid), **grid)
    assert (
        len(study.summary) == 4
        and study.runs.groupby("chunk_size")[["facts", "calls"]].nunique().max(axis=None) == 1
    )


async def test_cancelling_stops_the_workers_calls(client, server, library):
    asked = threading.Event()
    server.answer = lambda call: asked.set() or Stream([], stall=60)
    job = asyncio.create_task(rs.build_graph(library, model=rs.Endpoint(server.url), cluster=client, **SMALL))
    await asyncio.to_thread(asked.wait)
    job.cancel()
    await asyncio.wait([job])
    assert not any(client.processing().values())


@pytest.mark.parametrize(("cluster", "model"), [("tcp://somewhere", rs.RuleModel()), (None, None)])
async def test_what_cannot_work_on_a_cluster_is_refused(client, library, cluster, model):
    with pytest.raises(rs.InputError, match=r"distributed\.Client|only this machine"):
        await rs.build_graph(library, model=model, cluster=cluster or client)
