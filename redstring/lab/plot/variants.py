"""Plots of drift within one document: where each spelling was extracted, and where it first appeared."""

from collections import defaultdict

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from redstring import Graph, InputError
from redstring.tools import normalise, require_count

from .entities import part_of
from .style import BLUE, GREY, RED, SKY, axes, finish, plain

# How a chunk stood to the earlier spellings of an entity when it gave a new one, and the colour of each.
CAUSES = {
    "read at the same time": RED,
    "not carried over": SKY,
    "carried over": BLUE,
    "in the same chunk": GREY,
}


def spellings_data(graph: Graph, limit: int = 6, document: str | None = None) -> pd.DataFrame:
    """A row a mention, for the entities that were extracted under the most spellings.

    Args:
        graph: A build's graph.
        limit: How many entities.
        document: The source of a document, if not the first.

    >>> rs.plot.spellings_data(await rs.build_graph(rs.sample.document(6000), model=rs.RuleModel()))
    """
    require_count("limit", limit)
    part = part_of(graph, document)
    names = {entity.id: entity.name for entity in part.entities}
    rows = defaultdict(list)
    spelled = defaultdict(set)
    for mention in part.mentions:
        head = part.heads.get(mention.entity_id, mention.entity_id)
        rows[head].append((names[head], names[mention.entity_id], mention.start))
        spelled[head].add(normalise(names[mention.entity_id]))
    drifting = [head for head in rows if len(spelled[head]) > 1]
    drifting.sort(key=lambda head: (len(spelled[head]), len(rows[head])), reverse=True)
    shown = [row for head in drifting[:limit] for row in rows[head]]
    return pd.DataFrame(shown, columns=["entity", "spelling", "start"])


def spellings(graph: Graph, limit: int = 6, document: str | None = None, ax: Axes | None = None) -> Axes:
    """Where in a document each spelling of an entity was extracted.

    Args:
        graph: A build's graph.
        limit: How many entities.
        document: The source of a document, if not the first.
        ax: Where to draw, if not in a new figure.

    >>> ax = rs.plot.spellings(await rs.build_graph(rs.sample.document(6000), model=rs.RuleModel()))
    """
    data = spellings_data(graph, limit, document)
    part = part_of(graph, document)
    row = data.groupby(["entity", "spelling"], sort=False).ngroup()
    data["y"] = row + data.groupby("entity", sort=False).ngroup() / 2  # a gap between entities
    ticks = data.drop_duplicates("y")
    ax = axes(ax, 9, 1.7 + 0.26 * len(ticks))
    is_kept = data.entity == data.spelling
    ax.scatter("start", "y", 24, BLUE, data=data[is_kept], label="the name that\nconsolidation kept")
    ax.scatter("start", "y", 24, RED, marker="x", data=data[~is_kept], label="a spelling\njoined to it")
    bottom = max(ticks.y, default=0) + 1
    if len(part.chunks) <= 100:  # more would be a grey wall
        starts = [chunk.start for chunk in part.chunks]
        ax.vlines(starts, -1, bottom, "#DDDDDD", lw=0.8, zorder=0, label="start of a chunk")
    ax.set_yticks(ticks.y, [plain(spelling, 60) for spelling in ticks.spelling])
    ax.set(xlim=(0, len(part.document.text) or 1), ylim=(bottom, -1))
    ax.set_xlabel("position in the document (characters)")
    what = "Where each spelling was extracted" if len(data) else "No entity was extracted under two spellings"
    return finish(ax, f"{what}\nread by {plain(graph.read_by)}")


def births_data(graph: Graph, document: str | None = None) -> pd.DataFrame:
    """A row for each later `spelling` of an entity, with the `chunk` that first gave it, and a `cause`.

    The cause says what had become of the `first` spelling, which came from `first_chunk`.

    Args:
        graph: A build's graph.
        document: The source of a document, if not the first.

    >>> rs.plot.births_data(await rs.build_graph(rs.sample.document(6000), model=rs.RuleModel()))
    """
    part = part_of(graph, document)
    calls = [call for call in graph.call_log if call.document == part.document.source]
    told = {call.chunk: call.carryover for call in calls if call.kind == "extract"}
    if part.chunks and not told:
        raise InputError("this graph has no record of what its chunks were told: use the one from a build")
    names = {entity.id: entity.name for entity in part.entities}
    numbers = {chunk.id: chunk.index for chunk in part.chunks}
    seen: dict[str, dict[str, tuple[str, int]]] = defaultdict(dict)
    rows = []
    for mention in sorted(part.mentions, key=lambda mention: numbers[mention.chunk_id]):
        chunk = numbers[mention.chunk_id]
        name = names[mention.entity_id]
        earlier = seen[part.heads.get(mention.entity_id, mention.entity_id)]
        if earlier and normalise(name) not in earlier:
            first, first_chunk = next(iter(earlier.values()))
            if first_chunk == chunk:
                cause = "in the same chunk"
            elif any(normalise(carried) in earlier for carried, _ in told.get(chunk, ())):
                cause = "carried over"
            elif first_chunk >= chunk - _unawaited(graph, chunk):
                cause = "read at the same time"
            else:
                cause = "not carried over"
            rows.append((name, chunk, first, first_chunk, cause))
        earlier.setdefault(normalise(name), (name, chunk))
    return pd.DataFrame(rows, columns=["spelling", "chunk", "first", "first_chunk", "cause"])


def _unawaited(graph: Graph, chunk: int) -> int:
    """How many of the chunks just before it a chunk did not wait for."""
    if graph.settings["schedule"] == "rolling":
        return graph.settings["lag"]
    return chunk % graph.settings["concurrency"]


def births(graph: Graph, document: str | None = None, ax: Axes | None = None) -> Axes:
    """Where drift is born: the chunk at which each later spelling first appears, against the batches.

    Args:
        graph: A build's graph.
        document: The source of a document, if not the first.
        ax: Where to draw, if not in a new figure.

    >>> ax = rs.plot.births(await rs.build_graph(rs.sample.document(), model=rs.RuleModel(), concurrency=4))
    """
    data = births_data(graph, document)
    ax = axes(ax, 9, 3.8)
    if data.empty:
        return finish(ax, f"No entity was extracted under two spellings\nread by {plain(graph.read_by)}")
    counts = pd.crosstab(data.chunk, data.cause).reindex(columns=CAUSES, fill_value=0)
    bottoms = counts.cumsum(axis=1) - counts
    for cause, colour in CAUSES.items():
        label = f"{cause} ({counts[cause].sum()})"
        ax.bar(counts.index, counts[cause], bottom=bottoms[cause], color=colour, label=label)
    chunks = len(part_of(graph, document).chunks)
    size = graph.settings["concurrency"]
    if size > 1 and graph.settings["schedule"] == "wavefront":
        for start in range(0, chunks, 2 * size):
            ax.axvspan(start - 0.5, start + size - 0.5, color=GREY, alpha=0.15, lw=0, zorder=0)
        ax.set_xlabel("chunk (every other batch is shaded)")
    else:
        ax.set_xlabel("chunk")
    ax.set(xlim=(-0.5, chunks - 0.5), ylabel="later spellings born")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    blind = counts["read at the same time"].sum()
    point = f"{blind} of {len(data)} later spellings came from a chunk read at the same time as the first"
    return finish(ax, f"{point}\nK={size}, read by {plain(graph.read_by)}", "the first spelling was")
