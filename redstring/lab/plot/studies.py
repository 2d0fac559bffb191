"""Plots that compare the settings of a study. Runs with failed chunks are left out, and the title says so."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.lines import Line2D

from ...errors import InputError
from ..analysis import finds_enough
from ..runs import AXES, CIRCUMSTANCES
from .style import axes, legend, plain, styles

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ..study import Study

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
    "drift_extracted": ("variant pairs as extracted", "-"),
    "drift": ("variant pairs after consolidation", ":"),
    "merges": ("merges by consolidation", "--"),
}
NAMES = {"concurrency": "K={}", "chunk_size": "{} characters", "slots": "{} slots", "model": "{}"}


def _unit(column: str) -> str:
    return UNITS.get(column, column.replace("_", " "))


def _labelled(study: Study, *shown: str, y: str = "drift") -> pd.DataFrame:
    """The summary, with a `series` that names whatever varies besides the `shown` axes."""
    data = study.summary
    for name in shown:
        if name not in (*AXES, "model"):
            raise InputError(f"an axis must be one of {', '.join(AXES)} or model, not {name!r}")
    if y not in data or y in AXES:
        measures = [name.removesuffix("_margin") for name in data if name.endswith("_margin")]
        raise InputError(f"the measure must be one of {', '.join(measures)} or stability, not {y!r}")
    named = [name for name in ("model", "slots", "prompt", *AXES) if name in data and name not in shown]
    varied = [name for name in named if data[name].nunique() > 1]
    for name in CIRCUMSTANCES:
        varied += [name] * bool(data.groupby([*varied, *shown, "source"])[name].nunique().max() > 1)
    data = data.sort_values([*varied, *shown])
    data["series"] = [
        ", ".join(NAMES.get(name, name.replace("_", " ") + " {}").format(row[name]) for name in varied)
        or "all runs"
        for row in data.to_dict("records")
    ]
    return data


def _title(ax: Axes, what: str, study: Study, data: pd.DataFrame, bars: bool = False) -> None:
    models = " and ".join(sorted(set(data["model"]))) or "no runs"
    kinds = set(data.loc[data["model"] != "rules (no model)", "replies"])
    fewest, most = (int(extreme(data["runs"], default=1)) for extreme in (min, max))
    runs = f"mean of {f'{fewest} to ' * (fewest < most)}{most} runs" if most > 1 else "one run a point"
    partial = sum(bool(row["failed_chunks"]) for row in study.rows)
    notes = [
        " and ".join(sorted(set(data["source"]))) or "measured",
        *(f"{kind} replies" for kind in kinds if len(kinds) == 1),
        runs + " with 95% intervals" * bars,
        *[f"{partial} with failed chunks left out"] * bool(partial),
    ]
    ax.set_title(f"{what}: {plain(models, 60)}\n{', '.join(notes)}", loc="left", fontsize="medium")


def drift_data(study: Study, x: str = "chunk_size") -> pd.DataFrame:
    """What `drift` draws: each measure per entity, with its 95% margin where repeats differ."""
    data = _labelled(study, x)
    for column in ("merges", "merges_margin"):
        data[column] /= data["entities_extracted"]
    return pd.concat(
        data[["series", x]].assign(measure=name, mean=data[column], margin=data[f"{column}_margin"])
        for column, (name, _) in DRIFT.items()
    ).reset_index(drop=True)


def _lines(ax: Axes, data: pd.DataFrame, x: str, dashes: dict[str, str]) -> list[Line2D]:
    """A line for each series and measure. Series sit a little apart, so that their intervals show."""
    looks, numeric = styles(data["series"]), pd.api.types.is_numeric_dtype(data[x])
    ticks = sorted(set(data[x]))
    at = {value: value if numeric else n for n, value in enumerate(ticks)}
    step = 0.012 * ((max(at.values(), default=0) - min(at.values(), default=0)) or 1)
    for (series, name), line in data.groupby(["series", "measure"], sort=False):
        (colour, marker), aside = looks[series], [*looks].index(series) - (len(looks) - 1) / 2
        xs = line[x].map(at) + step * aside * bool(data["margin"].any())
        main = dashes[name] == "-"
        look: dict[str, Any] = {"color": colour, "alpha": 1 if main else 0.75}
        ax.plot(xs, line["mean"], dashes[name], marker=marker, mfc=colour if main else "none", **look)
        if main:
            ax.vlines(xs, line["mean"] - line["margin"], line["mean"] + line["margin"], lw=1.2, **look)
    ax.set_xticks(list(at.values()), map(plain, ticks))
    ax.set_xlabel(_unit(x))
    ax.set_ylim(0, 1.05 * ax.get_ylim()[1])
    ax.spines[["top", "right"]].set_visible(False)
    return [Line2D([], [], color=c, marker=m, label=plain(name, 60)) for name, (c, m) in looks.items()]


def drift(study: Study, x: str = "chunk_size", ax: Axes | None = None) -> Axes:
    """Naming drift against one setting, with a colour for each combination of the others."""
    data, ax = drift_data(study, x), axes(ax, (8.5, 4.6))
    keys = _lines(ax, data, x, dict(DRIFT.values()))
    legend(ax, keys + [Line2D([], [], color="black", ls=style, label=name) for name, style in DRIFT.values()])
    _title(ax, "Naming drift", study, study.summary, bool(data["margin"].any()))
    ax.set_ylabel("count per entity")
    return ax


def measure(study: Study, y: str, x: str = "chunk_size", ax: Axes | None = None) -> Axes:
    """Any measure of the summary against one setting, with a colour for each combination of the others."""
    data, ax = _labelled(study, x, y=y), axes(ax, (7, 4.2))
    data = data.assign(measure=y, mean=data[y], margin=data.get(f"{y}_margin", float("nan")))
    legend(ax, _lines(ax, data, x, {y: "-"}))
    _title(ax, _unit(y).split(" (")[0].capitalize(), study, data, bool(data["margin"].any()))
    ax.set_ylabel(_unit(y))
    return ax


def facts(study: Study, x: str = "chunk_size", ax: Axes | None = None) -> Axes:
    """The number of facts against one setting."""
    return measure(study, "facts", x, ax)


def coverage(study: Study, x: str = "chunk_size", ax: Axes | None = None) -> Axes:
    """The share of spotted names that were found, against one setting."""
    return measure(study, "coverage", x, ax)


def heatmap(
    study: Study,
    value: str = "drift_extracted",
    x: str = "chunk_size",
    y: str = "concurrency",
    ax: Axes | None = None,
) -> Axes:
    """One measure over the grid of two settings. Whatever else varies gets rows of its own."""
    data, ax = _labelled(study, y, x, y=value), axes(ax, (7, 4.2))
    grid = data.pivot(index=["series", y], columns=x, values=value).astype(float)
    if grid.size:
        image = ax.imshow(grid, cmap="cividis", aspect="auto", origin="lower")
        ax.figure.colorbar(image, ax=ax, label=_unit(value))
        for (row, column), cell in pd.DataFrame(grid.to_numpy()).stack().dropna().items():
            colour = "white" if 2 * cell < sum(image.get_clim()) or data[value].nunique() == 1 else "black"
            ax.text(column, row, f"{float(f'{cell:.3g}'):g}", ha="center", va="center", color=colour)
    several = data["series"].nunique() > 1
    ax.set_xticks(range(grid.shape[1]), map(plain, grid.columns))
    ax.set_yticks(range(len(grid)), [plain(f"{series}: " * several + str(at)) for series, at in grid.index])
    ax.set(xlabel=_unit(x), ylabel=_unit(y))
    _title(ax, "The grid", study, data)
    return ax


def tradeoff_data(study: Study, floor: float = 0.8) -> pd.DataFrame:
    """The summary with `enough`, the floor of `Study.recommend`, and `best`: no such setting beats it."""
    data = _labelled(study).sort_values(["wall_seconds", "drift_extracted"])
    data["enough"] = finds_enough(data, floor)
    least_so_far = data["drift_extracted"].where(data["enough"], float("inf")).cummin()
    return data.assign(best=least_so_far < least_so_far.shift(fill_value=float("inf")))


def tradeoff(study: Study, floor: float = 0.8, ax: Axes | None = None) -> Axes:
    """Speed against drift, with the best settings marked. One that finds too little is never among them."""
    data, ax = tradeoff_data(study, floor), axes(ax, (8.5, 4.6))
    kinds: dict[str, tuple[Any, dict[str, Any]]] = {
        "best: none is faster\nwith less drift": (
            data["best"],
            {"marker": "*", "s": 220, "color": "#D55E00"},
        ),
        "beaten": (data["enough"] & ~data["best"], {"s": 45, "color": "#0072B2"}),
        f"under {floor:.0%} of the best\ncoverage or facts": (
            ~data["enough"],
            {"marker": "x", "color": "#777777"},
        ),
    }
    keys = [
        ax.scatter(data["wall_seconds"][chosen], data["drift_extracted"][chosen], label=label, **look)
        for label, (chosen, look) in kinds.items()
        if chosen.any()
    ]
    for n, row in enumerate(data.sort_values("drift_extracted").itertuples()):
        place: dict[str, Any] = {
            "xytext": (0, 9 if n % 2 else -15),
            "textcoords": "offset points",
            "ha": "center",
        }
        ax.annotate(plain(row.series, 50), (row.wall_seconds, row.drift_extracted), fontsize=7.5, **place)
    legend(ax, keys, labelspacing=1.2)
    ax.margins(0.18)
    ax.set(xlabel=_unit("wall_seconds"), ylabel=_unit("drift_extracted"))
    ax.spines[["top", "right"]].set_visible(False)
    _title(ax, "Speed against drift", study, data)
    return ax
