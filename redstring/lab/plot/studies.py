"""Plots that compare the settings of a study. Runs with failed chunks are left out, and the title says so."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from redstring import InputError, Study

from ..analysis import effects, finds_enough, varied
from ..runs import AXES, CIRCUMSTANCES, WRITTEN
from ..timelines import rounded
from .lettering import add_labels, wrapped
from .style import BLUE, GREY, RED, SKY, axes, finish, plain, styles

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
    named = varied(data.drop(columns=list(shown)), ["model", "slots", *WRITTEN, *AXES])
    for name in CIRCUMSTANCES:  # hashes, which are shown only where nothing else tells two rows apart
        if data.groupby([*named, *shown, "source"])[name].nunique().max() > 1:
            named.append(name)
    label = ", ".join(NAMES.get(name, name.replace("_", " ") + " {}") for name in named) or "all runs"
    shown_as = data.assign(setup=data["setup"].map(study.setup_names))[named]
    data["series"] = [label.format(*values) for values in shown_as.to_numpy(object)]
    return data.sort_values([*named, *shown])


def _title(what: str, study: Study, data: pd.DataFrame, has_intervals: bool = False) -> str:
    """What is shown, and where the data comes from."""
    if data.empty:
        return f"{what}: no runs" + (" that are whole and undisturbed" if study.records else "")
    notes = [*data["model"].unique(), " and ".join(data["source"].unique())]
    kinds = data["replies"][data["model"] != "rules (no model)"].unique()
    if len(kinds) == 1:
        notes.append(f"{kinds[0]} replies")
    repeats = " to ".join(data["runs"].agg(["min", "max"]).astype(str).unique())
    notes.append("one run a point" if repeats == "1" else f"mean of {repeats} runs")
    if has_intervals:
        notes[-1] += " with 95% intervals"
    if failed := np.count_nonzero(study.runs["failed_chunks"]):
        notes.append(f"{failed} with failed chunks left out")
    return f"{what}\n{wrapped(plain(', '.join(notes)), 85)}"


def drift_data(study: Study, x: str = "chunk_size") -> pd.DataFrame:
    """What `drift` and `consolidation` draw: the `mean` of each `measure` per entity, with its 95% `margin`.

    Args:
        study: The runs.
        x: The setting to compare.

    >>> study = await rs.sweep(rs.sample.document(2000), model=rs.RuleModel(), chunk_size=[500, 1000])
    >>> rs.plot.drift_data(study)
    """
    data = _labelled(study, x)
    for column in ("merges", "merges_margin"):
        data[column] /= data["entities_extracted"]
    tables = [
        data[["series", x]].assign(measure=name, mean=data[column], margin=data[f"{column}_margin"])
        for column, name in DRIFT.items()
    ]
    return pd.concat(tables, ignore_index=True)


def drift(study: Study, x: str = "chunk_size", ax: Axes | None = None) -> Axes:
    """Naming drift as extracted against one setting, with a line for each combination of the others.

    Args:
        study: The runs.
        x: The setting on the horizontal axis.
        ax: Where to draw, if not in a new figure.

    >>> study = await rs.sweep(rs.sample.document(2000), model=rs.RuleModel(), chunk_size=[500, 1000])
    >>> ax = rs.plot.drift(study)
    """
    return measure(study, "drift_extracted", x, ax)


def consolidation(study: Study, ax: Axes | None = None) -> Axes:
    """How much drift consolidation leaves: for each setting, a bar as extracted and within it one after.

    Args:
        study: The runs.
        ax: Where to draw, if not in a new figure.

    >>> study = await rs.sweep(rs.sample.document(2000), model=rs.RuleModel(), chunk_size=[500, 1000])
    >>> ax = rs.plot.consolidation(study)
    """
    data = _labelled(study)
    ax = axes(ax, 8.5, 1.6 + 0.35 * len(data))
    rows = range(len(data))
    ax.barh(rows, data["drift_extracted"], color=SKY, label="as extracted")
    ax.barh(rows, data["drift"], 0.45, color=BLUE, label="after consolidation")
    ax.set_yticks(rows, map(plain, data["series"]))
    ax.set(xlabel="variant pairs per entity", ylim=(len(data), -1))
    point = "Consolidation"
    if before := data["drift_extracted"].sum():
        point += f" leaves {data['drift'].sum() / before:.0%} of the drift"
    return finish(ax, _title(point, study, data))


def measure(study: Study, y: str, x: str = "chunk_size", ax: Axes | None = None) -> Axes:
    """Any measure against one setting, with a line for each combination of the others.

    Args:
        study: The runs.
        y: A measure of `study.summary`, which may be one of your own.
        x: The setting on the horizontal axis.
        ax: Where to draw, if not in a new figure.

    >>> study = await rs.sweep(rs.sample.document(2000), model=rs.RuleModel(), chunk_size=[500, 1000])
    >>> ax = rs.plot.measure(study, "entities")
    """
    data = _labelled(study, x, y=y)
    ax = axes(ax, 8, 4.4)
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
        ax.plot(xs, line[y], label=wrapped(plain(series), 36) if len(looks) > 1 else None, **look)
        ax.errorbar(xs, line[y], margins[line.index], fmt="none", color=look["color"], alpha=0.5)
    ax.set_xticks(places.tolist(), map(plain, ticks))
    ax.update_datalim([(0, 0)], updatex=False)
    ax.autoscale_view()
    ax.set(xlabel=_unit(x), ylabel=_unit(y))
    return finish(ax, _title(_finding(study, x, y), study, data, margins.any()))


def _finding(study: Study, x: str, y: str) -> str:
    """What the runs say about this setting and measure, or just the measure's name if they cannot say."""
    what = "Naming drift" if y == "drift_extracted" else _unit(y).split(" (")[0].capitalize()
    found = effects(study.records, [y])
    found = found[found["setting"] == x]
    if len(found) != 1 or found["low"].isna().any():  # each set-up has an effect of its own
        return what
    effect = found.iloc[0]
    sizes = effect[["difference", "low", "high"]]
    gap, low, high = (np.format_float_positional(size, 2, fractional=False, trim="-") for size in sizes)
    level = NAMES.get(x, "{}").format
    point = plain(f"{what} is {gap} higher at {level(effect.highest_at)} than at {level(effect.lowest_at)}")
    doubt = "stands out" if effect.low > 0 else "may be noise"
    return f"{point}\nThat {doubt}: the 95% interval is {low} to {high}"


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
    if x == y:
        raise InputError(f"x and y must be two settings, and both are {x!r}")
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
    compared = ["wall_seconds", "drift_extracted"]
    data = _labelled(study).dropna(subset=compared).sort_values(compared)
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
    ax = axes(ax, 10, 5.5)
    for query, label, marker, size, colour in (
        ("best", "best: none is faster\nwith less drift", "*", 220, RED),
        ("enough and not best", "beaten", "o", 45, BLUE),
        ("not enough", f"under {floor:.0%} of the best\ncoverage or facts", "x", 36, GREY),
    ):
        points = data.query(query)
        if len(points):
            ax.scatter(points.wall_seconds, points.drift_extracted, size, colour, marker=marker, label=label)
    ax.margins(0.2)
    ax.set(xlabel=_unit("wall_seconds"), ylabel=_unit("drift_extracted"))
    finish(ax, _title("Speed against drift", study, data))
    ranked = data.sort_values(["best", "enough"], ascending=False).itertuples()
    return add_labels(
        ax, [(wrapped(plain(r.series), 28), (r.wall_seconds, r.drift_extracted)) for r in ranked]
    )
