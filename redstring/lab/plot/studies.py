"""Plots that compare the settings of a study. Runs with failed chunks are left out, and the title says so."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from redstring import InputError, Study

from ..analysis import finds_enough
from ..runs import AXES, CIRCUMSTANCES, WRITTEN
from ..timelines import rounded
from .style import BLUE, GREY, RED, axes, finish, plain, styles

UNITS = {
    "chunk_size": "chunk size (characters)",
    "concurrency": "concurrency K (calls at once)",
    "carryover_size": "carryover size (names)",
    "wall_seconds": "wall clock (s)",
    "first_entity_seconds": "time to first entity (s)",
    "queue_seconds": "mean wait of a call (s)",
    "overlap": "overlap (summed call time / wall clock)",
    "coverage": "coverage (share of spotted names found)",
    "facts": "facts (after consolidation)",
    "drift_extracted": "variant pairs per entity, as extracted",
    "drift": "variant pairs per entity, after consolidation",
}
DRIFT = {
    "drift_extracted": "variant pairs as extracted",
    "drift": "variant pairs after consolidation",
    "merges": "merges by consolidation",
}
NAMES = {"concurrency": "K={}", "chunk_size": "{} characters", "slots": "{} slots", "model": "{}"}
NAMES["setup"] = "{}"
SHOWN = [*AXES, *WRITTEN, "model"]  # what can be on an axis


def _unit(column: str) -> str:
    return plain(UNITS.get(column, column.replace("_", " ")))


def _labelled(study: Study, *shown: str, y: str = "drift") -> pd.DataFrame:
    """The summary, with a `series` that names whatever varies besides the `shown` axes."""
    data = study.summary
    for name in shown:
        if name not in SHOWN:
            raise InputError(f"an axis must be one of {', '.join(SHOWN)}, not {name!r}")
    if y not in data or y in SHOWN:
        measures = [name for name in data if f"{name}_margin" in data]
        raise InputError(f"the measure must be one of {', '.join(measures)} or stability, not {y!r}")
    named = ["model", "slots", *WRITTEN, *AXES]
    varied = [name for name in named if name not in shown and data[name].nunique() > 1]
    for name in CIRCUMSTANCES:  # hashes, which are shown only where nothing else tells two rows apart
        if data.groupby([*varied, *shown, "source"])[name].nunique().max() > 1:
            varied.append(name)
    label = ", ".join(NAMES.get(name, name.replace("_", " ") + " {}") for name in varied) or "all runs"
    shown_as = data.assign(setup=data["setup"].map(study.setup_names))[varied]
    data["series"] = [label.format(*values) for values in shown_as.to_numpy(object)]
    return data.sort_values([*varied, *shown])


def _title(what: str, study: Study, data: pd.DataFrame, has_intervals: bool = False) -> str:
    """What is shown, and where the data comes from."""
    if data.empty:
        return f"{what}: no runs"
    notes = [" and ".join(data["source"].unique())]
    kinds = data["replies"][data["model"] != "rules (no model)"].unique()
    if len(kinds) == 1:
        notes.append(f"{kinds[0]} replies")
    repeats = " to ".join(data["runs"].agg(["min", "max"]).astype(str).unique())
    notes.append("one run a point" if repeats == "1" else f"mean of {repeats} runs")
    if has_intervals:
        notes[-1] += " with 95% intervals"
    if failed := np.count_nonzero(study.runs["failed_chunks"]):
        notes.append(f"{failed} with failed chunks left out")
    return f"{what}: {plain(' and '.join(data['model'].unique()), 60)}\n{', '.join(notes)}"


def _lines(ax: Axes, data: pd.DataFrame, x: str, y: str, dashes: str = "-") -> None:
    """One measure against one setting, with a line for each series. Solid ones get intervals and labels."""
    ticks = data[x].drop_duplicates().sort_values()
    places = ticks if pd.api.types.is_numeric_dtype(ticks) else pd.Series(range(len(ticks)))
    place_of = dict(zip(ticks, places, strict=True))
    margins = data.get(f"{y}_margin", pd.Series(math.nan, data.index))
    # Series sit a little apart, so that their intervals show.
    gap = 0.012 * (places.max() - places.min() or 1) if margins.any() else 0
    looks = styles(data["series"])
    for n, (series, look) in enumerate(looks.items()):
        line = data[data["series"] == series]
        xs = line[x].map(place_of) + gap * (n - (len(looks) - 1) / 2)
        if dashes == "-":
            ax.plot(xs, line[y], label=plain(series, 60), **look)
            ax.errorbar(xs, line[y], margins[line.index], fmt="none", color=look["color"])
        else:
            ax.plot(xs, line[y], ls=dashes, mfc="none", alpha=0.75, **look)
    ax.set_xticks(places, map(plain, ticks))
    ax.update_datalim([(0, 0)], updatex=False)
    ax.autoscale_view()
    ax.set(xlabel=_unit(x), ylabel=_unit(y))


def _drift_per_entity(study: Study, x: str) -> pd.DataFrame:
    data = _labelled(study, x)
    for column in ("merges", "merges_margin"):
        data[column] /= data["entities_extracted"]
    return data


def drift_data(study: Study, x: str = "chunk_size") -> pd.DataFrame:
    """What `drift` draws: the `mean` of each `measure` per entity, with its 95% `margin`.

    Args:
        study: The runs.
        x: The setting to compare.

    >>> study = await rs.sweep(rs.sample.document(2000), model=rs.RuleModel(), chunk_size=[500, 1000])
    >>> rs.plot.drift_data(study)
    """
    data = _drift_per_entity(study, x)
    tables = [
        data[["series", x]].assign(measure=name, mean=data[column], margin=data[f"{column}_margin"])
        for column, name in DRIFT.items()
    ]
    return pd.concat(tables, ignore_index=True)


def drift(study: Study, x: str = "chunk_size", ax: Axes | None = None) -> Axes:
    """Naming drift against one setting, with a colour for each combination of the others.

    Args:
        study: The runs.
        x: The setting on the horizontal axis.
        ax: Where to draw, if not in a new figure.

    >>> study = await rs.sweep(rs.sample.document(2000), model=rs.RuleModel(), chunk_size=[500, 1000])
    >>> ax = rs.plot.drift(study)
    """
    data = _drift_per_entity(study, x)
    ax = axes(ax, 8.5, 4.6)
    dashes: dict[str, Any] = dict(zip(DRIFT, ("-", ":", "--"), strict=True))
    for column in DRIFT:
        _lines(ax, data, x, column, dashes[column])
    for column, name in DRIFT.items():
        ax.vlines([], 0, 0, "black", dashes[column], label=name)  # for the legend
    ax.set_ylabel("count per entity")
    return finish(ax, _title("Naming drift", study, data, data["drift_extracted_margin"].any()))


def measure(study: Study, y: str, x: str = "chunk_size", ax: Axes | None = None) -> Axes:
    """Any measure against one setting, with a colour for each combination of the others.

    Args:
        study: The runs.
        y: A measure of `study.summary`, which may be one of your own.
        x: The setting on the horizontal axis.
        ax: Where to draw, if not in a new figure.

    >>> study = await rs.sweep(rs.sample.document(2000), model=rs.RuleModel(), chunk_size=[500, 1000])
    >>> ax = rs.plot.measure(study, "entities")
    """
    data = _labelled(study, x, y=y)
    ax = axes(ax, 7, 4.2)
    _lines(ax, data, x, y)
    what = _unit(y).split(" (")[0].capitalize()
    return finish(ax, _title(what, study, data, y != "stability" and data[f"{y}_margin"].any()))


def facts(study: Study, x: str = "chunk_size", ax: Axes | None = None) -> Axes:
    """The number of facts against one setting.

    Args:
        study: The runs.
        x: The setting on the horizontal axis.
        ax: Where to draw, if not in a new figure.

    >>> study = await rs.sweep(rs.sample.document(2000), model=rs.RuleModel(), chunk_size=[500, 1000])
    >>> ax = rs.plot.facts(study)
    """
    return measure(study, "facts", x, ax)


def coverage(study: Study, x: str = "chunk_size", ax: Axes | None = None) -> Axes:
    """The share of spotted names that were found, against one setting.

    Args:
        study: The runs.
        x: The setting on the horizontal axis.
        ax: Where to draw, if not in a new figure.

    >>> study = await rs.sweep(rs.sample.document(2000), model=rs.RuleModel(), chunk_size=[500, 1000])
    >>> ax = rs.plot.coverage(study)
    """
    return measure(study, "coverage", x, ax)


def heatmap(
    study: Study,
    value: str = "drift_extracted",
    x: str = "chunk_size",
    y: str = "concurrency",
    ax: Axes | None = None,
) -> Axes:
    """One measure over the grid of two settings. Whatever else varies gets rows of its own.

    Args:
        study: The runs.
        value: The measure of `study.summary` that colours the cells.
        x: The setting of the columns.
        y: The setting of the rows.
        ax: Where to draw, if not in a new figure.

    >>> study = await rs.sweep(rs.sample.document(2000), model=rs.RuleModel(), chunk_size=[500, 1000])
    >>> ax = rs.plot.heatmap(study, "entities")
    """
    data = _labelled(study, y, x, y=value)
    grid = data.pivot(index=["series", y], columns=x, values=value)
    ax = axes(ax, 7, 4.2)
    if grid.size:
        image: Any = ax.imshow(grid, cmap="cividis", aspect="auto", origin="lower")
        ax.figure.colorbar(image, ax=ax, label=_unit(value))
        for (row, column), cell in np.ndenumerate(grid):
            if not math.isnan(cell):
                colour = "white" if image.norm(cell) < 0.55 else "black"
                ax.text(column, row, rounded(cell), ha="center", va="center", color=colour)
    rows = [level if series == "all runs" else f"{series}: {level}" for series, level in grid.index]
    ax.set_xticks(range(grid.shape[1]), map(plain, grid.columns))
    ax.set_yticks(range(len(rows)), map(plain, rows))
    ax.set(xlabel=_unit(x), ylabel=_unit(y))
    return finish(ax, _title("The grid", study, data))


def tradeoff_data(study: Study, floor: float = 0.8) -> pd.DataFrame:
    """What `tradeoff` draws: the summary, with which settings find `enough` and which are the `best` of them.

    Args:
        study: The runs.
        floor: The share of the best coverage, and of the most facts, that is enough.

    >>> study = await rs.sweep(rs.sample.document(2000), model=rs.RuleModel(), chunk_size=[500, 1000])
    >>> rs.plot.tradeoff_data(study)[["chunk_size", "enough", "best"]]
    """
    data = _labelled(study).sort_values(["wall_seconds", "drift_extracted"])
    data["enough"] = finds_enough(data, floor)
    least_so_far = data["drift_extracted"].where(data["enough"], math.inf).cummin()
    return data.assign(best=least_so_far < least_so_far.shift(fill_value=math.inf))


def tradeoff(study: Study, floor: float = 0.8, ax: Axes | None = None) -> Axes:
    """Speed against drift, with the best settings marked. One that finds too little is never among them.

    Args:
        study: The runs.
        floor: The share of the best coverage, and of the most facts, that is enough.
        ax: Where to draw, if not in a new figure.

    >>> study = await rs.sweep(rs.sample.document(2000), model=rs.RuleModel(), chunk_size=[500, 1000])
    >>> ax = rs.plot.tradeoff(study)
    """
    data = tradeoff_data(study, floor)
    ax = axes(ax, 8.5, 4.6)
    for query, label, marker, size, colour in (
        ("best", "best: none is faster\nwith less drift", "*", 220, RED),
        ("enough and not best", "beaten", "o", 45, BLUE),
        ("not enough", f"under {floor:.0%} of the best\ncoverage or facts", "x", 36, GREY),
    ):
        points = data.query(query)
        if len(points):
            ax.scatter(points.wall_seconds, points.drift_extracted, size, colour, marker=marker, label=label)
    for n, row in enumerate(data.sort_values("drift_extracted").itertuples()):
        point = row.wall_seconds, row.drift_extracted
        offset = 0, 9 if n % 2 else -15  # above and below in turn, so that neighbours stay legible
        ax.annotate(plain(row.series, 50), point, offset, textcoords="offset points", ha="center", size=7.5)
    ax.margins(0.18)
    ax.set(xlabel=_unit("wall_seconds"), ylabel=_unit("drift_extracted"))
    return finish(ax, _title("Speed against drift", study, data))
