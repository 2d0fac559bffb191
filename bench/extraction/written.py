"""Model-written replies, replayed through each tool on the simulated server."""

import math
from collections import Counter
from functools import partial

from bench.peers import PEERS
from redstring.errors import RedstringError
from redstring.records import normalise

from . import tools
from .arms import DEFAULT
from .costs import GPU
from .replies import CannotReplay, read_replies, request_hash
from .server import SimulatedServer
from .simulated import SCHEDULES, SLOTS, warm_up
from .tools import OURS
from .workloads import DEFAULT_SCHEDULE

SOURCE = "model-written replies, replayed on a simulated server"
SCORES = ("entity_f1", "entity_precision", "entity_recall", "pair_f1", "pair_precision", "pair_recall")


async def replay(tool, arm, replies, texts, profile, concurrency, *, skip=True, tokens=None, **options):
    """One build of all the texts: what it cost, and what the tool stored."""
    client = tool.process.pid if skip else None
    server = SimulatedServer(replies, profile, SLOTS, find=request_hash, client=client, tokens=tokens)
    documents = [text.document for text in texts]
    async with server.running() as url:
        try:
            result = await tool.build(documents, url, concurrency, **arm.options, **options)
        except RedstringError:  # a tool may give up when it is refused
            if not server.refused:
                raise
    if server.answered != replies.keys():
        raise CannotReplay("these replies were written for other requests; capture and write them again")
    if server.refused:
        raise CannotReplay(f"the tool made {server.refused} further request(s), which have no replies")
    return {
        "arm": arm.name,
        "tool": arm.tool,
        "source": SOURCE,
        "profile": profile.name,
        **options,
        "concurrency": concurrency,
        "seconds": result["seconds"] + server.skipped,
        "cpu_seconds": result["cpu_seconds"],
        "calls": server.slots.calls,
        "cut_off": server.cut_off,
        "prompt_tokens": server.slots.prompted,
        "tokens_read": server.slots.read,
        "reply_tokens": server.slots.written,
        **scores(result["graphs"], texts),
        **stored(result["graphs"], texts),
        "dropped": result.get("dropped"),
    }


def scores(graphs, texts):
    labelled = [respelled(graph, text.gold) for graph, text in zip(graphs, texts, strict=True) if text.gold]
    graded = tools.score(labelled, [text.gold for text in texts if text.gold])
    return {name: None if math.isnan(graded[name]) else graded[name] for name in SCORES}


def respelled(graph, gold):
    """The graph, with the label's spelling for each name that differs from it only in spaces or case.

    Re-DocRED's texts were rejoined from tokens, and a tool should not lose for mending "A & B" to "A&B".
    """
    labels = {_unspaced(name): name for entity in gold.entities for name in entity.names}
    entities = {
        id: [labels.get(_unspaced(name), name), type] for id, (name, type) in graph["entities"].items()
    }
    return graph | {"entities": entities}


def _unspaced(name):
    return normalise(name).replace(" ", "")


def stored(graphs, texts):
    """How many distinct entities and facts there are for each kind of text."""
    counts = Counter()
    for graph, text in zip(graphs, texts, strict=True):
        part = tools.as_part(graph, text.document)
        counts[f"{text.kind}_entities"] += len(part.entities)
        counts[f"{text.kind}_facts"] += len({triple.key for triple in part.triples})
    return counts


async def runs_of(tool, arm, replies, texts, profiles, concurrencies, *, skip=True):
    """For each profile, a peer at its best concurrency, or each of our schedules at the slot count."""
    rows = []
    for profile in profiles:
        run = partial(replay, tool, arm, replies, texts, profile, skip=skip)
        if arm.tool == OURS:
            rows += [await run(SLOTS, schedule=schedule) for schedule in SCHEDULES]
        else:
            tried = [await run(concurrency) for concurrency in concurrencies]
            rows.append(min(tried, key=lambda row: row["seconds"]))
    return rows


async def compare(arms, texts, profiles, concurrencies, options):
    """The rows of the arms that can be replayed, and the reason for each that cannot."""
    rows = []
    left_out = {}
    for arm in arms:
        try:
            replies = read_replies(arm, options.replies, [text.document for text in texts])
            async with tools.start(arm.tool) as tool:
                await warm_up(tool, options.data)
                skip = not options.real_time
                rows += await runs_of(tool, arm, replies, texts, profiles, concurrencies, skip=skip)
        except CannotReplay as error:
            left_out[arm.name] = str(error)
    return rows, left_out


def default_over_best_peer(rows):
    """The fastest peer's time over that of our defaults, on the GPU. None unless all of them ran."""
    on_gpu = [row for row in rows if row["profile"] == GPU.name]
    peers = {row["tool"]: row["seconds"] for row in on_gpu if row["tool"] != OURS}
    ours = {row["schedule"]: row["seconds"] for row in on_gpu if row["arm"] == DEFAULT.name}
    if peers.keys() != PEERS.keys() or DEFAULT_SCHEDULE not in ours:
        return None
    return min(peers.values()) / ours[DEFAULT_SCHEDULE]
