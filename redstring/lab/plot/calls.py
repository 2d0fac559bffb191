"""The timeline: when the calls of one build ran."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from redstring import Graph, InputError

from ..runs import MeasuredRun
from ..timelines import Prediction, Timing, in_flight, timings
from .style import BLUE, ORANGE, SKY, axes, finish, plain

Build = Graph | MeasuredRun | Prediction


def _described(build: Build) -> tuple[Sequence[Timing], Mapping[str, Any], str]:
    """Its calls, its settings, and where its times come from."""
    if isinstance(build, Prediction):
        return build.calls, vars(build.settings) | {"slots": build.slots}, "simulated"
    if isinstance(build, MeasuredRun):
        how = "measured while disturbed" if build.row.get("disturbed") else "measured"
        return build.calls, build.row, f"{how}, {build.row['model']}"
    if not isinstance(build, Graph):
        raise InputError(f"a timeline shows a Graph, one of study.records or a Prediction, not {type(build)}")
    source = f"measured, {build.read_by}"
    if replayed := sum(call.cached for call in build.call_log):
        source += f"; {replayed} from the cache left out"
    return timings(build), build.settings, source


def timeline_data(build: Build) -> pd.DataFrame:
    """A row a call, with the `lane` that it is drawn in. It waits in the server from `start` to `served`.

    Args:
        build: A graph, one of a study's `records`, or a simulator's prediction.

    >>> rs.plot.timeline_data(rs.Simulator(1, 0.01).predict(rs.sample.document(), concurrency=4))
    """
    calls, settings, _ = _described(build)
    busy_until: dict[int, float] = {}
    rows = []
    for call in calls:
        lane = 1
        while busy_until.get(lane, 0) > call.start:
            lane += 1
        busy_until[lane] = call.end
        batch = call.chunk // settings["concurrency"] if settings["schedule"] == "wavefront" else 0
        rows.append((lane, call.chunk, batch, call.start, call.served, call.end))
    return pd.DataFrame(rows, columns=["lane", "chunk", "batch", "start", "served", "end"])


def timeline(build: Build, ax: Axes | None = None) -> Axes:
    """Each call as a bar, numbered by its chunk. Batches alternate in shade, and grey is a lane with no call.

    Args:
        build: A graph, one of a study's `records`, or a simulator's prediction.
        ax: Where to draw, if not in a new figure.

    >>> ax = rs.plot.timeline(rs.Simulator(1, 0.01).predict(rs.sample.document(), concurrency=4))
    """
    _, settings, source = _described(build)
    data = timeline_data(build)
    ax = axes(ax, 9, 3.8)
    if data.empty:
        return finish(ax, f"No calls\n{plain(source)}")
    lanes = settings["concurrency"]
    wall = data.end.max()

    def bars(rows: Any, colour: str, label: str) -> None:
        """A bar for each row of lane, start and end."""
        shapes = [[(a, y - 0.4), (b, y - 0.4), (b, y + 0.4), (a, y + 0.4)] for y, a, b in rows]
        if shapes:
            edge = 0.6 if len(data) < 300 else 0
            ax.add_collection(PolyCollection(shapes, fc=colour, ec="white", lw=edge, label=label))

    work = data[["lane", "served", "end"]].to_numpy()
    queue = data[["lane", "start", "served"]].to_numpy()
    is_even = data.batch % 2 == 1  # as people count them
    bars([(lane + 1, 0, wall) for lane in range(lanes)], "#EEEEEE", "no call")
    bars(work[~is_even], BLUE, "odd batch" if is_even.any() else "call")
    bars(work[is_even], SKY, "even batch")
    bars(queue[data.served - data.start > wall / 500], ORANGE, "queued in\nthe server")
    if len(data) <= 32 and lanes <= 16:
        for call in data[data.end - data.served > wall / 35].itertuples():
            middle = (call.served + call.end) / 2
            colour = "black" if call.batch % 2 else "white"
            ax.text(middle, call.lane, call.chunk, ha="center", va="center", color=colour, size=8)
    ax.set(xlim=(0, wall), ylim=(lanes + 0.6, 0.4), xlabel="time (s)", ylabel="calls in flight")
    ax.set_yticks(range(1, lanes + 1, 1 + lanes // 9))
    use = "the server's slots are unknown"
    if slots := settings.get("slots"):
        times, counts = in_flight(data[["start", "end"]].to_numpy())
        busy = np.diff(times) @ np.minimum(counts[:-1], slots)
        use = f"{slots} server slot(s), idle {max(0, 1 - busy / (slots * wall)):.0%} of the time"
    setting = "{chunk_size} characters, K={concurrency}, {schedule}".format_map(settings)
    return finish(ax, f"{setting}\n{use}; {plain(source)}")
