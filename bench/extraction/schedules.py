"""How busy each schedule keeps the slots over a long document, and what it does to naming."""

import random
from statistics import mean

import redstring as rs
from redstring.lab.grading import Gold

from . import tools
from .costs import GPU, Profile
from .simulated import SLOTS, simulate, warm_up
from .workloads import Workload, chunks_of

CHUNKS, CHUNK_SIZE = 200, 180  # a size that gets this many chunks out of the sample
MEDIAN_SECONDS, SIGMA = 10, 0.4
INDEPENDENT = Profile("independent", GPU.reads, GPU.writes)  # calls do not slow each other
ARMS = (
    {"schedule": "wavefront"},
    {"schedule": "rolling", "lag": SLOTS},
    {"schedule": "rolling"},
    {"schedule": "rolling", "carryover": "indexed"},
)


def workload():
    key = rs.sample.key()
    end = chunks_of(rs.sample.document(), CHUNK_SIZE)[CHUNKS - 1].end
    return Workload("long document", [key | {"text": key["text"][:end]}], CHUNK_SIZE)


def durations(texts, seed):
    draw = random.Random(seed)
    return {text: MEDIAN_SECONDS * draw.lognormvariate(0, SIGMA) for text in texts}


async def drift(load, **settings):
    """From the rule model, which spells names as it is told: the simulated server ignores the carryover."""
    graph = await rs.build_graph(
        load.documents, model=rs.RuleModel(), chunk_size=CHUNK_SIZE, cache=False, progress=False, **settings
    )
    golds, row = [Gold.from_dict(record) for record in load.records], {}
    for stage, view in (("extracted", graph.extracted), ("consolidated", graph)):
        names = [entity.name for entity in view.joined_entities]
        row[f"variants_{stage}"] = rs.variant_pairs(names) / len(names)
        row[f"extra_{stage}"] = rs.grade(view, golds)["extra_nodes"]
    told = {name: graph.settings[name] for name in ("schedule", "concurrency", "lag", "carryover")}
    return told | row | {"wrong_merges": rs.grade(graph, golds)["wrong_merges"]}


async def slot_use(options):
    """A row for the plain loop, and one for each arm with its mean slot use over the seeds."""
    load = workload()
    rows = [await drift(load, concurrency=1)]
    seeds, profiles = (range(1), [GPU]) if options.quick else (range(3), [GPU, INDEPENDENT])
    async with tools.start(tools.OURS) as tool:
        await warm_up(tool, options.data)
        for arm in ARMS[::2] if options.quick else ARMS:
            rows.append(await drift(load, concurrency=SLOTS, **arm))
            for profile in profiles:
                runs = [
                    await simulate(tool, load, profile, SLOTS, seconds=seconds, replies="compact", **arm)
                    for seconds in (durations(load.answers, seed) for seed in seeds)
                ]
                rows[-1][f"slot_use_{profile.name}"] = mean(run["slot_use"] for run in runs)
    return rows
