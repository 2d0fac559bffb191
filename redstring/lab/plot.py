"""Pictures of studies and graphs. Each takes and returns an `ax`, and leaves matplotlib's style alone."""

from __future__ import annotations

import os
from itertools import cycle
from textwrap import fill
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import networkx as nx
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from ..errors import InputError, require_count
from ..extraction.settings import Settings
from .sweep import AXES, Study

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from ..graph import Graph

__all__ = ["drift", "drift_data", "graph", "save"]

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777")  # Okabe and Ito's
MARKERS = "os^DvPX"
MEASURES = {
    "variant pairs as extracted": ("variant_pairs_extracted", "entities_extracted", "-"),
    "variant pairs after consolidation": ("variant_pairs", "entities", ":"),
    "merges by consolidation": ("merges", "entities_extracted", "--"),
}


def _text(text: object, limit: int = 200) -> str:
    """Text from users and models, shortened, which matplotlib must not read as mathematics."""
    line = " ".join(str(text).split())
    return (line if len(line) <= limit else line[: limit - 1] + "…").replace("$", r"\$")


def _axes(ax: Axes | None, size: tuple[float, float]) -> Axes:
    return ax or plt.subplots(figsize=size, layout="constrained")[1]


def drift_data(study: Study, x: str = "chunk_size") -> pd.DataFrame:
    """What `drift` draws: each measure per entity, with its range over repeats. Partial runs are left out."""
    import pandas as pd

    if x not in AXES:
        raise InputError(f"x must be one of {', '.join(AXES)}, not {x!r}")
    rows = []
    varied = [a for a in ("model", "slots", *AXES) if a != x and len({row[a] for row in study.rows}) > 1]
    for row in sorted(study.rows, key=lambda row: [(row[a] is None, row[a]) for a in (*varied, x)]):
        series = ", ".join(f"{a.replace('_', ' ')} {row[a]}" for a in varied) or "all runs"
        if row["entities"] and not row["failed_chunks"]:
            rows += [(series, name, row[x], row[top] / row[per]) for name, (top, per, _) in MEASURES.items()]
    groups = pd.DataFrame(rows, columns=["series", "measure", x, "value"]).groupby(
        ["series", "measure", x], sort=False
    )
    return groups["value"].agg(["mean", "min", "max"]).reset_index()


def drift(study: Study, x: str = "chunk_size", ax: Axes | None = None) -> Axes:
    """Naming drift against one setting, with a colour for each combination of the others."""
    data, ax = drift_data(study, x), _axes(ax, (9, 5.2))
    keys = []
    styles = zip(data.groupby("series", sort=False), cycle(COLOURS), cycle(MARKERS), strict=False)
    for (series, lines), colour, marker in styles:
        keys.append(Line2D([], [], color=colour, marker=marker, mfc="none", label=_text(series)))
        for measure, line in lines.groupby("measure", sort=False):
            ax.plot(
                line[x], line["mean"], MEASURES[measure][2], color=colour, marker=marker, mfc="none", ms=8
            )
            ax.vlines(line[x], line["min"], line["max"], color=colour, alpha=0.6)
    keys += [Line2D([], [], color="black", ls=style, label=name) for name, (*_, style) in MEASURES.items()]
    ax.legend(handles=keys, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize="small")
    models = " and ".join(sorted({row["model"] for row in study.rows})) or "no runs"
    repeats = 1 + max((row["repeat"] for row in study.rows), default=0)
    spread = f"mean and range of {repeats} repeats" if repeats > 1 else "one run a point"
    partial = sum(bool(row["failed_chunks"]) for row in study.rows)
    left_out = f"; {partial} with failed chunks left out" if partial else ""
    ax.set_title(f"Naming drift: {_text(models)}\nmeasured, {spread}{left_out}", loc="left")
    ax.set_xlabel("chunk size (characters)" if x == "chunk_size" else x.replace("_", " "))
    ax.set_ylabel("count per entity")
    ax.set_xticks(data[x].unique().tolist())
    ax.set_ylim(bottom=0, top=1.1 * max(data["max"], default=0) or 1)
    return ax


def graph(graph: Graph, limit: int = 25, ax: Axes | None = None) -> Axes:
    """The `limit` best-connected entities and the facts between them, one predicate to a pair."""
    require_count("limit", limit)
    whole, ax = graph.to_networkx(), _axes(ax, (13, 9))
    ranked = sorted(whole, key=lambda id: -whole.degree(id))[:limit]
    shown = nx.DiGraph()
    shown.add_nodes_from((id, whole.nodes[id]) for id in ranked)
    for a, b, predicate in whole.edges(ranked, keys=True):
        if b in shown and not shown.has_edge(a, b) and not shown.has_edge(b, a):
            shown.add_edge(a, b, label=_text(predicate, 24))
    at = _layout(shown)
    nx.draw_networkx_edges(shown, at, ax=ax, edge_color="#999999", node_size=400)
    labels = nx.get_edge_attributes(shown, "label")
    box = {"fc": "white", "ec": "none", "pad": 0.5}
    nx.draw_networkx_edge_labels(shown, at, labels, ax=ax, font_size=7.5, font_color="#444444", bbox=box)
    # The usual types keep their colours from one picture to the next.
    types = dict.fromkeys([*Settings().types, *sorted(node["type"] for node in shown.nodes.values())])
    for type, colour, marker in zip(types, cycle(COLOURS), cycle(MARKERS), strict=False):
        if points := [at[id] for id in shown if shown.nodes[id]["type"] == type]:
            xs, ys = zip(*points, strict=True)
            ax.scatter(xs, ys, s=160, color=colour, marker=marker, label=_text(type), zorder=3)
    halo = withStroke(linewidth=2.5, foreground="white")
    style: dict[str, Any] = {"ha": "center", "fontsize": 9, "weight": "bold", "path_effects": [halo]}
    for id, node in shown.nodes.items():
        name = fill(_text(node["name"], 45), 16, break_long_words=False)
        ax.annotate(name, at[id], (0, 10), textcoords="offset points", zorder=4, **style)
    if shown:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, labelspacing=1.1)
    models = " and ".join(sorted({part.model for part in graph.parts}))
    ax.set_title(f"{len(shown)} of {len(whole)} entities, read by {_text(models)}", loc="left")
    ax.margins(0.07)
    ax.set_axis_off()
    return ax


def _layout(network: nx.DiGraph) -> dict[str, Any]:
    """Distances that follow the paths. Unconnected entities are kept near, so that they crowd nothing."""
    paths = dict(nx.shortest_path_length(network.to_undirected()))
    distances = {a: {b: paths[a].get(b, 4) ** 0.55 for b in network} for a in network}
    return nx.kamada_kawai_layout(network, distances) if len(network) > 1 else nx.circular_layout(network)


def save(ax: Axes, path: str | os.PathLike[str]) -> None:
    """Write a plot to a picture file and close it."""
    figure = ax.get_figure(root=True)
    assert figure
    figure.savefig(path, dpi=110)
    plt.close(figure)
