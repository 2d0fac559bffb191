"""The argument map: hypotheses, and what supports and attacks them."""

from __future__ import annotations

from collections import defaultdict
from textwrap import fill
from typing import TYPE_CHECKING

from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ...errors import require_count
from ...graph import Graph, table
from .style import COLOURS, axes, legend, plain

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

STANCES = {"SUPPORTS": (COLOURS[0], "-"), "ATTACKS": (COLOURS[1], "--")}
FILLS = {"hypothesis": "#FBEBC8", "evidence": "#EEEEEE"}
DEPTH, WIDTH = 3, 46  # columns, and characters in a line of a box


def arguments_data(graph: Graph, limit: int = 14) -> pd.DataFrame:
    """A row for each atom that is drawn: the most argued-over hypotheses, then what bears on them."""
    require_count("limit", limit)
    atoms, sources = {atom.id: atom for atom in graph.theory.atoms}, defaultdict(list)
    for type in reversed(STANCES):
        for source, target in graph.theory.pairs(type):
            sources[target].append(source)
    claims = [id for id, a in atoms.items() if a.role == "hypothesis" and id not in graph.theory.restated]
    columns: dict[str, int] = {}
    trees: dict[str, list[str]] = defaultdict(list)
    roots = []
    for root in sorted(claims, key=lambda id: -len(sources[id])):
        if root not in columns and len(columns) + bool(sources[root]) < limit:
            columns[root], reached = 0, [root]
            roots.append(root)
            for id in reached:
                for source in sources[id] if columns[id] + 1 < DEPTH else ():
                    if source not in columns and len(columns) < limit:
                        columns[source] = columns[id] + 1
                        trees[id].append(source)
                        reached.append(source)
    rows: dict[str, float] = {}

    def place(id: str) -> float:
        below = [place(source) for source in trees[id]]
        rows[id] = (below[0] + below[-1]) / 2 if below else max(rows.values(), default=-1) + 1
        return rows[id]

    for root in roots:
        place(root)
    found = (
        (id, atoms[id].role, atoms[id].text, atoms[id].strength, columns[id], rows[id]) for id in columns
    )
    return table(found, "id role text strength column row").astype({"strength": float})


def arguments(graph: Graph, limit: int = 14, ax: Axes | None = None) -> Axes:
    """An argument map of up to `limit` atoms. Each box opens with its strength, if it has one."""
    data = arguments_data(graph, limit)
    across, down = (1 + max(data[name], default=0) for name in ("column", "row"))
    ax, at = axes(ax, (max(6, 4 * across) + 1.3, 1 + 0.72 * down)), {}
    for atom in data.itertuples():
        at[atom.id] = atom.column, atom.row
        text = f"[{atom.strength:.2f}] " * (atom.strength >= 0) + plain(atom.text, 3 * WIDTH - 20)
        box = {"boxstyle": "round,pad=0.4", "fc": FILLS.get(atom.role, "white"), "ec": "#999999"}
        ax.text(*at[atom.id], fill(text, WIDTH), ha="center", va="center", size=8, bbox=box)
    boxes = dict(zip(data["id"], ax.texts[len(ax.texts) - len(data) :], strict=True))
    links = [(a, type, b) for type in STANCES for a, b in graph.theory.pairs(type) if a in at and b in at]
    for source, type, target in links:
        # Between the facing edges of two boxes, or round the side within one column.
        leftwards, level = at[source][0] > at[target][0], at[source][0] == at[target][0]
        answered = any((a, b) == (target, source) for a, _, b in links)
        bend = (-0.3 if at[source][1] < at[target][1] else 0.3) if level else 0.15 * answered
        colour, style = STANCES[type]
        arrow = {"arrowstyle": "-|>", "color": colour, "ls": style, "lw": 1.4, "shrinkA": 4, "shrinkB": 5}
        arrow["connectionstyle"] = f"arc3,rad={bend}"
        head, tail = (int(leftwards or level), 0.5), (int(not leftwards), 0.5)
        ax.annotate("", head, tail, xycoords=boxes[target], textcoords=boxes[source], arrowprops=arrow)
    keys = [
        Line2D([], [], color=colour, ls=style, label=type.lower())
        for type, (colour, style) in STANCES.items()
    ]
    legend(ax, [*keys, *(Patch(fc=colour, ec="#999999", label=role) for role, colour in FILLS.items())])
    ax.set(xlim=(-0.5, across - 0.5), ylim=(down - 0.5, -0.5))
    ax.set_axis_off()
    meaning = "\n[strength] is support within these documents, from 0 to 1, not truth" * bool(
        data["strength"].count()
    )
    ax.set_title(
        f"{len(data)} of {len(graph.theory.atoms)} atoms, read by {plain(graph.read_by)}{meaning}",
        loc="left",
        size="medium",
    )
    return ax
