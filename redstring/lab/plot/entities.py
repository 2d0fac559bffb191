"""Plots of a graph's entities: the facts between them, and where each spelling was extracted."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from textwrap import fill
from typing import Any

import networkx as nx
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from redstring import Document, DocumentGraph, Graph, InputError, Settings
from redstring.tools import normalise, require_count

from .style import BLUE, RED, axes, finish, plain, styles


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


def best_connected(graph: Graph, limit: int, colour: str, level: int) -> nx.MultiDiGraph:
    """The entities with the most facts, each with its `group` (a type or community) and `look`."""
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
    # `subgraph` would leave the order of the nodes, and so the picture, to chance.
    shown = nx.MultiDiGraph(title=f"{len(ranked)} of {len(whole)} entities")
    for id, group in groups.items():
        shown.add_node(id, **whole.nodes[id], group=group, look=looks[group])
    shown.add_edges_from(edge for edge in whole.edges(ranked, data=True) if edge[1] in groups)
    return shown


def graph(
    graph: Graph, limit: int = 25, ax: Axes | None = None, *, colour: str = "type", level: int = 0
) -> Axes:
    """The best-connected entities and the facts between them, one predicate to a pair.

    Args:
        graph: A build's graph.
        limit: How many entities to draw.
        ax: Where to draw, if not in a new figure.
        colour: "type", or "community" for a graph that has communities.
        level: Which communities: 0 is the coarsest.

    >>> graph = await rs.build_graph(rs.sample.document(2000), model=rs.RuleModel())
    >>> ax = rs.plot.graph(graph, limit=10)
    """
    network = best_connected(graph, limit, colour, level)
    predicates: dict[tuple[str, str], str] = {}
    for a, b, predicate in network.edges(data="predicate"):
        if (b, a) not in predicates:
            predicates.setdefault((a, b), plain(predicate, 24))
    # Distances follow the paths. Unconnected entities are kept near, so that they crowd nothing.
    paths = dict(nx.shortest_path_length(network.to_undirected()))
    distances = {a: {b: paths[a].get(b, 4) ** 0.55 for b in network} for a in network}
    at = nx.kamada_kawai_layout(network, distances) if len(network) > 1 else nx.circular_layout(network)

    ax = axes(ax, 13, 9)
    arrows = nx.DiGraph(list(predicates))
    box = {"fc": "white", "ec": "none", "pad": 0.5}
    nx.draw_networkx_edges(arrows, at, ax=ax, edge_color="#999999", node_size=400)
    nx.draw_networkx_edge_labels(arrows, at, predicates, ax=ax, font_size=7.5, alpha=0.8, bbox=box)
    halo = [withStroke(linewidth=2.5, foreground="white")]
    unlisted = {group: fill(plain(group, 60), 24) for _, group in network.nodes(data="group")}
    for id, node in network.nodes.items():
        ax.scatter(
            at[id][0], at[id][1], 160, label=unlisted.pop(node["group"], None), zorder=3, **node["look"]
        )
        name = fill(plain(node["name"], 45), 16, break_long_words=False)
        label = ax.annotate(name, at[id], (0, 10), textcoords="offset points", ha="center")
        label.set(size=9, weight="bold", path_effects=halo, zorder=4)
    ax.margins(0.07)
    ax.set_axis_off()
    return finish(ax, f"{network.graph['title']}, read by {plain(graph.read_by)}")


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
    ax.set_yticks(ticks.y, [plain(spelling, 36) for spelling in ticks.spelling])
    ax.set(xlim=(0, len(part.document.text) or 1), ylim=(bottom, -1))
    ax.set_xlabel("position in the document (characters)")
    what = "Where each spelling was extracted" if len(data) else "No entity was extracted under two spellings"
    return finish(ax, f"{what}\nread by {plain(graph.read_by)}")
