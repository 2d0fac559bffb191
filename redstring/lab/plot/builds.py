"""Plots of one build: when its calls ran, and where its spellings are."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ...errors import InputError, require_count
from ...graph import Graph, table
from ...records import normalise
from ..runs import Run, timings
from ..simulator import Prediction
from .style import COLOURS, axes, legend, part_of, plain

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

IDLE, WAITING, BATCHES = "#EEEEEE", "#E69F00", ("#0072B2", "#56B4E9")


def _described(build: Graph | Run | Prediction) -> tuple[list, dict, str]:
    if isinstance(build, Prediction):
        return list(build.calls), vars(build.settings), "simulated"
    if isinstance(build, Run):
        return list(build.calls), build.row, f"measured, {plain(build.row['model'])}"
    if isinstance(build, Graph):
        replayed = sum(call.cached for call in build.call_log)
        left_out = f"; {replayed} from the cache left out" * bool(replayed)
        return timings(build), dict(build.settings), f"measured, {plain(build.read_by)}{left_out}"
    raise InputError(f"a timeline shows a Graph, one of study.records or a Prediction, not {type(build)}")


def timeline_data(build: Graph | Run | Prediction) -> pd.DataFrame:
    """A row a call, with the `lane` that it is drawn in. It waits in the server from `start` to `served`."""
    return table(_lanes(*_described(build)[:2]), "lane chunk batch start served end")


def _lanes(calls: list, settings: dict) -> list[tuple[int, int, int, float, float, float]]:
    free: list[float] = []
    rows = []
    for call in calls:
        lane = next((n for n, since in enumerate(free) if since <= call.start), len(free))
        free[lane : lane + 1] = [call.end]
        batch = call.chunk // settings["concurrency"] if settings["schedule"] == "wavefront" else 0
        rows.append((lane + 1, call.chunk, batch, call.start, call.served, call.end))
    return rows


def timeline(build: Graph | Run | Prediction, ax: Axes | None = None) -> Axes:
    """Each call as a bar, numbered by its chunk. Batches alternate in shade, and grey is an idle slot."""
    calls, settings, source = _described(build)
    rows, ax = _lanes(calls, settings), axes(ax, (9, 3.8))
    lanes, wall = settings.get("concurrency", 1), max((call.end for call in calls), default=0) or 1

    def bar(lane: int, start: float, end: float) -> list[tuple[float, float]]:
        return [(start, lane - 0.4), (end, lane - 0.4), (end, lane + 0.4), (start, lane + 0.4)]

    bars = [(bar(lane, 0, wall), IDLE) for lane in range(1, lanes + 1)]
    for lane, chunk, batch, start, served, end in rows:
        bars.append((bar(lane, served, end), BATCHES[batch % 2]))
        bars += [(bar(lane, start, served), WAITING)] * (served - start > wall / 500)
        if len(rows) <= 32 and lanes <= 16 and end - served > wall / 35:
            colour = "black" if batch % 2 else "white"
            ax.text((served + end) / 2, lane, str(chunk), ha="center", va="center", color=colour, size=8)
    shapes, colours = zip(*bars, strict=True)
    ax.add_collection(
        PolyCollection(shapes, facecolors=colours, edgecolors="white", lw=0.6 * (len(rows) < 300))
    )
    batched = BATCHES[1] in colours
    names = {BATCHES[0]: "odd batch" if batched else "call", BATCHES[1]: "even batch"}
    names |= {WAITING: "queued in\nthe server", IDLE: "idle"}
    legend(ax, [Patch(color=colour, label=name) for colour, name in names.items() if colour in colours])
    idle = 1 - sum(call.end - call.start for call in calls) / lanes / wall
    what = (
        "{chunk_size} characters, K={concurrency}, {schedule}".format_map(settings)
        if settings
        else "No calls"
    )
    ax.set_title(f"{what}: slots idle {idle:.0%} of the time\n{source}", loc="left", fontsize="medium")
    ax.set(xlim=(0, wall), ylim=(lanes + 0.6, 0.4), xlabel="time (s)", ylabel="slot")
    ax.set_yticks(range(1, lanes + 1, 1 + lanes // 9))
    return ax


def spellings_data(graph: Graph, limit: int = 6, document: str | None = None) -> pd.DataFrame:
    """A row a mention, for the `limit` entities that were extracted under the most spellings."""
    require_count("limit", limit)
    part = part_of(graph, document)
    names, found = {entity.id: entity.name for entity in part.entities}, defaultdict(list)
    for m in part.mentions:
        found[part.heads.get(m.entity_id, m.entity_id)].append((names[m.entity_id], m.start))
    counts = {head: len({normalise(name) for name, _ in seen}) for head, seen in found.items()}
    drifting = sorted((h for h in found if counts[h] > 1), key=lambda h: (-counts[h], -len(found[h])))
    rows = ((names[head], *mention) for head in drifting[:limit] for mention in found[head])
    return table(rows, "entity spelling start")


def spellings(graph: Graph, limit: int = 6, document: str | None = None, ax: Axes | None = None) -> Axes:
    """Where in a document, by default the first, each spelling of an entity was extracted."""
    data, part = spellings_data(graph, limit, document), part_of(graph, document)
    rows = list(data.groupby(["entity", "spelling"], sort=False)["start"])
    ax, entities = axes(ax, (9, 1.7 + 0.26 * len(rows))), list(dict.fromkeys(data["entity"]))
    heights = [n + 0.5 * entities.index(entity) for n, ((entity, _), _) in enumerate(rows)]
    for height, ((entity, spelling), starts) in zip(heights, rows, strict=True):
        joined = spelling != entity
        ax.scatter(starts, [height] * len(starts), s=24, zorder=3, color=COLOURS[joined], marker="ox"[joined])
    ax.set_yticks(heights, [plain(spelling, 36) for (_, spelling), _ in rows])
    starts = [chunk.start for chunk in part.chunks if len(part.chunks) <= 100]  # more would be a grey wall
    ax.vlines(starts, 0, 1, transform=ax.get_xaxis_transform(), color="#DDDDDD", lw=0.8)
    ax.set_xlim(0, len(part.document.text) or 1)
    keys = [
        Line2D([], [], color=COLOURS[0], marker="o", ls="", label="the name that\nconsolidation kept"),
        Line2D([], [], color=COLOURS[1], marker="x", ls="", label="a spelling\njoined to it"),
        Line2D([], [], color="#BBBBBB", marker="|", ms=12, ls="", label="start of a chunk"),
    ]
    legend(ax, keys if starts else keys[:2], labelspacing=1)
    ax.set(xlabel="position in the document (characters)", ylim=(max(heights, default=0) + 1, -1))
    what = "Where each spelling was extracted" if rows else "No entity was extracted under two spellings"
    ax.set_title(f"{what}\nread by {plain(graph.read_by)}", loc="left", fontsize="medium")
    return ax
