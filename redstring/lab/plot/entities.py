"""A plot of a graph's entities and the facts between them."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import networkx as nx
from matplotlib.axes import Axes

from redstring import Document, DocumentGraph, Graph, InputError, Settings
from redstring.tools import require_count

from .lettering import add_labels, wrapped
from .style import axes, finish, plain, styles


def part_of(graph: Graph, document: str | None) -> DocumentGraph:
    """The document with this source, or the first."""
    for part in graph.parts:
        if document in (None, part.document.source):
            return part
    if document is not None:
        raise InputError(f"the graph has no document {document!r}")
    return DocumentGraph(Document(""))


def type_styles(types: Iterable[str]) -> dict[str, dict[str, Any]]:
    """The usual types keep their colours from one picture to the next."""
    return styles([*Settings().types, *sorted(types)])


def best_connected(graph: Graph, limit: int, colour: str, level: int) -> tuple[list[str], nx.MultiDiGraph]:
    """The ids with the most facts, and the whole network, in which those have a `group` and a `look`."""
    require_count("limit", limit)
    whole = graph.to_networkx()
    ranked = sorted(whole, key=whole.degree, reverse=True)[:limit]
    if colour == "type":
        groups = {id: whole.nodes[id]["type"] for id in ranked}
        looks = type_styles(groups.values())
    elif colour == "community" and "communities" in graph.theory.phases:
        # A community that is not split any further keeps its members at the deeper levels.
        labels = {id: c.label for c in graph.theory.communities if c.level <= level for id in c.members}
        groups = {id: labels.get(id, "no community") for id in ranked}
        looks = styles(group for group, _ in Counter(groups.values()).most_common())
    else:
        raise InputError('colour is "type", or "community" for a graph that has been through theory.fuse')
    for id, group in groups.items():
        whole.add_node(id, group=group, look=looks[group])
    return ranked, whole


def graph(
    graph: Graph, limit: int = 25, ax: Axes | None = None, *, colour: str = "type", level: int = 0
) -> Axes:
    """The best-connected entities and the facts between them. An arrow names its first two predicates.

    Args:
        graph: A build's graph.
        limit: How many entities to draw.
        ax: Where to draw, if not in a new figure.
        colour: "type", or "community" for a graph that has communities.
        level: Which communities: 0 is the coarsest.

    >>> graph = await rs.build_graph(rs.sample.document(2000), model=rs.RuleModel())
    >>> ax = rs.plot.graph(graph, limit=10)
    """
    ranked, whole = best_connected(graph, limit, colour, level)
    # `subgraph` would leave the order of the nodes, and so the picture, to chance.
    network = nx.DiGraph()
    network.add_nodes_from((id, whole.nodes[id]) for id in ranked)
    for a, b in whole.edges(ranked):
        if b in network:
            network.add_edge(a, b, label=_listed([fact["predicate"] for fact in whole[a][b].values()]))
    # Distances follow the paths. Unconnected entities are kept near, so that they crowd nothing.
    paths = dict(nx.shortest_path_length(network.to_undirected()))
    distances = {a: {b: paths[a].get(b, 4) ** 0.55 for b in network} for a in network}
    at = nx.kamada_kawai_layout(network, distances) if len(network) > 1 else nx.circular_layout(network)

    ax = axes(ax, 13, 9)
    nx.draw_networkx_edges(network, at, ax=ax, edge_color="#BBBBBB", node_size=400)
    unlisted = {group: wrapped(plain(group, 60), 24) for _, group in network.nodes(data="group")}
    for id, node in network.nodes.items():
        x, y = at[id]
        ax.scatter(x, y, 160, label=unlisted.pop(node["group"], None), zorder=3, **node["look"])
    ax.margins(0.07)
    ax.set_axis_off()
    finish(ax, f"{len(ranked)} of {len(whole)} entities, read by {plain(graph.read_by)}")
    names = [(wrapped(plain(name, 100), 22), at[id]) for id, name in network.nodes(data="name")]
    arrows = []
    for a, b, text in network.edges(data="label"):
        # Where facts run both ways, each is written on the half of the line that has its arrowhead.
        start = (at[a] + at[b]) / 2 if network.has_edge(b, a) else at[a]
        arrows.append((text, start, at[b]))
    return add_labels(ax, names, arrows)


def _listed(predicates: list[str], most: int = 2) -> str:
    said = ";\n".join(wrapped(plain(predicate, 60), 16) for predicate in predicates[:most])
    return f"{said}\nand {len(predicates) - most} more" if len(predicates) > most else said
