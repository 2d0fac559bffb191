"""The argument map: hypotheses, and what supports and attacks them."""

from collections import defaultdict
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.text import Text

from redstring import Graph
from redstring.tools import require_count

from .style import BLUE, RED, axes, finish, plain

STANCES: dict[str, Any] = {"ATTACKS": {"color": RED, "ls": "--"}, "SUPPORTS": {"color": BLUE, "ls": "-"}}
FILLS = {"hypothesis": "#FBEBC8", "evidence": "#EEEEEE"}
LAST_COLUMN = 2
LINE = 46  # characters in a line of a box


def arguments_data(graph: Graph, limit: int = 14) -> pd.DataFrame:
    """A row for each atom that is drawn: the most argued-over hypotheses, then what bears on them.

    Args:
        graph: A graph that has been through argument mining.
        limit: How many atoms at most.

    >>> rs.plot.arguments_data(await rs.build_graph(rs.sample.document(), model=rs.RuleModel(), phases=6))
    """
    require_count("limit", limit)
    theory = graph.theory
    atoms = {atom.id: atom for atom in theory.atoms}
    sources = defaultdict(list)
    for stance in STANCES:
        for source, target in theory.pairs(stance):
            sources[target].append(source)
    claims = [id for id in atoms if atoms[id].role == "hypothesis" and id not in theory.restated]
    columns: dict[str, int] = {}
    rows: dict[str, float] = {}

    def place(id: str) -> None:
        """Take in what bears on an atom before what bears on those, and put the atom midway beside them."""
        children = []
        if columns[id] < LAST_COLUMN:
            children = [source for source in dict.fromkeys(sources[id]) if source not in columns]
            children = children[: limit - len(columns)]
        columns.update(dict.fromkeys(children, columns[id] + 1))
        for child in children:
            place(child)
        if children:
            rows[id] = (rows[children[0]] + rows[children[-1]]) / 2
        else:
            rows[id] = max(rows.values(), default=-1) + 1

    for claim in sorted(claims, key=lambda id: -len(sources[id])):
        needed = 2 if sources[claim] else 1  # alone, a claim would look unargued
        if claim not in columns and len(columns) + needed <= limit:
            columns[claim] = 0
            place(claim)
    table = [
        (id, atoms[id].role, atoms[id].text, atoms[id].strength, columns[id], rows[id]) for id in columns
    ]
    data = pd.DataFrame(table, columns=["id", "role", "text", "strength", "column", "row"])
    return data.astype({"strength": float})


def arguments(graph: Graph, limit: int = 14, ax: Axes | None = None) -> Axes:
    """An argument map. Each box opens with its strength, if it has one.

    Args:
        graph: A graph that has been through argument mining.
        limit: How many atoms at most.
        ax: Where to draw, if not in a new figure.

    >>> ax = rs.plot.arguments(await rs.build_graph(rs.sample.document(), model=rs.RuleModel(), phases=6))
    """
    data = arguments_data(graph, limit)
    across = 1 + max(data.column, default=0)
    down = 1 + max(data.row, default=0)
    ax = axes(ax, max(6, 4 * across) + 1.3, 1 + 0.72 * down)
    boxes = {}
    for atom in data.itertuples():
        text = plain(atom.text, 3 * LINE - 20)
        if pd.notna(atom.strength):
            text = f"[{atom.strength:.2f}] {text}"
        box = {"boxstyle": "round,pad=0.4", "fc": FILLS.get(atom.role, "white"), "ec": "#999999"}
        boxes[atom.id] = ax.text(
            atom.column, atom.row, fill(text, LINE), ha="center", va="center", size=8, bbox=box
        )
    links = {pair for stance in STANCES for pair in graph.theory.pairs(stance)}
    for stance, look in STANCES.items():
        ax.plot([], [], label=stance.lower(), **look)
        for source, target in graph.theory.pairs(stance):
            if source in boxes and target in boxes:
                _arrow(ax, boxes[source], boxes[target], look, is_answered=(target, source) in links)
    for role, colour in FILLS.items():
        ax.fill([], [], fc=colour, ec="#999999", label=role)
    ax.set(xlim=(-0.5, across - 0.5), ylim=(down - 0.5, -0.5))
    ax.set_axis_off()
    title = f"{len(data)} of {len(graph.theory.atoms)} atoms, read by {plain(graph.read_by)}"
    if data.strength.count():
        title += "\n[strength] is support within these documents, from 0 to 1, not truth"
    return finish(ax, title)


def _arrow(ax: Axes, source: Text, target: Text, look: dict[str, Any], is_answered: bool) -> None:
    """Between the facing edges of two boxes, or round the side within one column."""
    across, down = np.subtract(target.get_position(), source.get_position())
    tail = (0 if across < 0 else 1), 0.5
    head = (0 if across > 0 else 1), 0.5
    bend = 0.15 if is_answered else 0
    if not across:
        bend = -0.3 * np.sign(down)
    arrow = {"arrowstyle": "-|>", "connectionstyle": f"arc3,rad={bend}", "shrinkA": 4, "shrinkB": 5}
    ax.annotate("", head, tail, xycoords=target, textcoords=source, arrowprops=arrow | look)
