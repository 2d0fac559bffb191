"""What the plots have in common."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

from ...errors import InputError, require_count
from ...graph import DocumentGraph, Graph
from ...records import Document
from ...settings import Settings

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes


COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777")  # Okabe and Ito's
MARKERS = "os^DvPX<>"


def plain(text: object, limit: int = 200) -> str:
    """Text from users and models, shortened, which matplotlib must not read as mathematics."""
    line = " ".join(str(text).split())
    return (line if len(line) <= limit else line[: limit - 1] + "…").replace("$", r"\$")


def styles(keys: Iterable[Any]) -> dict[Any, tuple[str, str]]:
    """A colour and a marker for each distinct key."""
    return dict(zip(dict.fromkeys(keys), zip(cycle(COLOURS), cycle(MARKERS)), strict=False))


def type_styles(types: Iterable[str]) -> dict[str, tuple[str, str]]:
    """The usual types keep their colours from one picture to the next."""
    return styles([*Settings().types, *sorted(types)])


def colouring(
    graph: Graph, ids: Sequence[str], colour: str, level: int
) -> tuple[dict[str, str], dict[str, tuple[str, str]]]:
    """The group of each entity, which is its type or its community's label, and the style of each group."""
    if colour == "type":
        types = {entity.id: entity.type for entity in graph.joined_entities}
        return types, type_styles(types[id] for id in ids)
    if colour != "community" or "communities" not in graph.theory.phases:
        raise InputError('colour is "type", or "community" for a graph that has been through theory.fuse')
    # A community that is not split any further keeps its members at the deeper levels.
    labels = {id: c.label for c in graph.theory.communities if c.level <= level for id in c.members}
    groups = {id: labels.get(id, "no community") for id in ids}
    return groups, styles(group for group, _ in Counter(groups.values()).most_common())


def axes(ax: Axes | None, size: tuple[float, float]) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        return plt.subplots(figsize=size, layout="constrained")[1]
    return ax


def legend(ax: Axes, keys: Sequence[Any], **options: Any) -> None:
    if keys:
        options |= {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "frameon": False, "fontsize": "small"}
        ax.legend(handles=keys, **options)


def part_of(graph: Graph, document: str | None) -> DocumentGraph:
    """The document with this source, or the first."""
    found = [part for part in graph.parts if document in (None, part.document.source)]
    if not found and document is not None:
        raise InputError(f"the graph has no document {document!r}")
    return found[0] if found else DocumentGraph(Document(""))


def best_connected(graph: Graph, limit: int) -> tuple[nx.MultiDiGraph, list[str]]:
    """The whole graph, and the ids of the entities with the most facts."""
    require_count("limit", limit)
    whole = graph.to_networkx()
    return whole, sorted(whole, key=lambda id: -whole.degree(id))[:limit]


def save(ax: Axes, path: str | os.PathLike[str]) -> None:
    """Write a plot to a picture file and close it."""
    import matplotlib.pyplot as plt

    figure = ax.get_figure(root=True)
    assert figure
    figure.savefig(path, dpi=110)
    plt.close(figure)
