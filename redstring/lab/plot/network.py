"""The graph as a picture."""

from __future__ import annotations

from textwrap import fill
from typing import TYPE_CHECKING, Any

import networkx as nx
from matplotlib.patheffects import withStroke

from .style import axes, best_connected, colouring, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ...graph import Graph


def graph(
    graph: Graph, limit: int = 25, ax: Axes | None = None, *, colour: str = "type", level: int = 0
) -> Axes:
    """The `limit` best-connected entities and the facts between them, one predicate to a pair.

    They are coloured by "type", or by their "community" at a `level`.
    """
    (whole, ranked), ax = best_connected(graph, limit), axes(ax, (13, 9))
    shown = nx.DiGraph()
    shown.add_nodes_from((id, whole.nodes[id]) for id in ranked)
    for a, b, predicate in whole.edges(ranked, keys=True):
        if b in shown and not shown.has_edge(a, b) and not shown.has_edge(b, a):
            shown.add_edge(a, b, label=plain(predicate, 24))
    at = _layout(shown)
    nx.draw_networkx_edges(shown, at, ax=ax, edge_color="#999999", node_size=400)
    labels = nx.get_edge_attributes(shown, "label")
    box = {"fc": "white", "ec": "none", "pad": 0.5}
    nx.draw_networkx_edge_labels(shown, at, labels, ax=ax, font_size=7.5, font_color="#444444", bbox=box)
    groups, looks = colouring(graph, list(shown), colour, level)
    for group, (shade, marker) in looks.items():
        if points := [at[id] for id in shown if groups[id] == group]:
            xs, ys = zip(*points, strict=True)
            ax.scatter(xs, ys, s=160, color=shade, marker=marker, label=fill(plain(group, 60), 24), zorder=3)
    halo = withStroke(linewidth=2.5, foreground="white")
    style: dict[str, Any] = {"ha": "center", "fontsize": 9, "weight": "bold", "path_effects": [halo]}
    for id, node in shown.nodes.items():
        name = fill(plain(node["name"], 45), 16, break_long_words=False)
        ax.annotate(name, at[id], (0, 10), textcoords="offset points", zorder=4, **style)
    if shown:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, labelspacing=1.1)
    ax.set_title(f"{len(shown)} of {len(whole)} entities, read by {plain(graph.read_by)}", loc="left")
    ax.margins(0.07)
    ax.set_axis_off()
    return ax


def _layout(network: nx.DiGraph) -> dict[str, Any]:
    """Distances that follow the paths. Unconnected entities are kept near, so that they crowd nothing."""
    paths = dict(nx.shortest_path_length(network.to_undirected()))
    distances = {a: {b: paths[a].get(b, 4) ** 0.55 for b in network} for a in network}
    return nx.kamada_kawai_layout(network, distances) if len(network) > 1 else nx.circular_layout(network)
