"""The argument map: hypotheses, and what supports and attacks them."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.text import Text

from redstring import Graph
from redstring.tools import require_count

from .lettering import wrapped
from .style import BLUE, RED, axes, finish, plain

STANCES: dict[str, Any] = {"ATTACKS": {"color": RED, "ls": "--"}, "SUPPORTS": {"color": BLUE, "ls": "-"}}
FILLS = {"hypothesis": "#FBEBC8", "evidence": "#EEEEEE"}
LAST_COLUMN = 2
GAP = 1.8  # lines between one box's text and the next's
LINE = 60  # characters in a line of a box


def _box_text(atom: Any) -> str:
    """The whole sentence, short of a runaway one."""
    opening = f"[{atom.strength:.2f}] " if pd.notna(atom.strength) else ""
    return atom.heading + wrapped(opening + plain(atom.text, 1000), LINE)


def _heading(atom: Any, has_several_documents: bool) -> str:
    """A line that says whose an atom is, if that is not plain."""
    said = [Path(atom.document).name] if has_several_documents else []
    if atom.holder != "author":
        said.append(f"reported from {atom.holder}")
    return f"{plain(', '.join(said), LINE)}:\n" if said else ""


def arguments_data(graph: Graph, limit: int = 14) -> pd.DataFrame:
    """A row for each atom that is drawn: hypotheses, the attacked ones first, and what bears on them.

    `column` and `row` are the middle of its box. Rows count lines of text.

    Args:
        graph: A graph that has been through argument mining.
        limit: How many atoms at most.

    >>> rs.plot.arguments_data(await rs.build_graph(rs.sample.document(), model=rs.RuleModel(), phases=6))
    """
    require_count("limit", limit)
    theory = graph.theory
    table = graph.atoms.set_index("id")
    several = table["document"].nunique() > 1
    table["heading"] = [_heading(atom, several) for atom in table.itertuples()]
    atoms = {atom.Index: atom for atom in table.itertuples()}
    sources = defaultdict(list)
    for stance in STANCES:
        for source, target in sorted(
            theory.pairs(stance), key=lambda pair: atoms[pair[0]].role == "evidence"
        ):
            sources[target].append(source)
    claims = [id for id in atoms if atoms[id].role == "hypothesis" and id not in theory.restated]
    most_reasons = max(limit // 3, 4) if several else limit  # one claim of many papers would fill the map
    columns: dict[str, int] = {}
    rows: dict[str, float] = {}

    def place(id: str, top: float) -> float:
        """Put an atom midway beside what bears on it, from `top` down. Gives the bottom of them all."""
        children = []
        if columns[id] < LAST_COLUMN:
            children = [source for source in dict.fromkeys(sources[id]) if source not in columns]
            children = children[: min(most_reasons, limit - len(columns))]
        columns.update(dict.fromkeys(children, columns[id] + 1))
        bottom = top
        for child in children:
            bottom = place(child, bottom)
        lines = _box_text(atoms[id]).count("\n") + 1
        bottom = max(bottom, top + lines + GAP)
        rows[id] = (top + bottom) / 2
        return bottom

    used = 0.0
    for claim in sorted(claims, key=lambda id: (atoms[id].attackers == 0, -len(sources[id]))):
        needed = 2 if sources[claim] else 1  # alone, a claim would look unargued
        if claim not in columns and len(columns) + needed <= limit:
            columns[claim] = 0
            used = place(claim, used)
    data = table.loc[list(columns), ["role", "text", "strength", "document", "holder", "heading"]]
    return data.assign(column=columns, row=rows).reset_index()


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
    down = max((atom.row + _box_text(atom).count("\n") / 2 + GAP for atom in data.itertuples()), default=6)
    ax = axes(ax, max(6, 4.6 * across) + 1.3, 0.7 + 0.14 * down)
    boxes = {}
    for atom in data.itertuples():
        box = {"boxstyle": "round,pad=0.4", "fc": FILLS.get(atom.role, "white"), "ec": "#999999"}
        boxes[atom.id] = ax.text(atom.column, atom.row, _box_text(atom), size=8, color="black", bbox=box)
        boxes[atom.id].set(ha="center", va="center", ma="left")
    for stance, look in STANCES.items():
        ax.plot([], [], label=stance.lower(), **look)
        drawn = [pair for pair in graph.theory.pairs(stance) if boxes.keys() >= set(pair)]
        for source, target in drawn:
            if (target, source) not in drawn:
                _arrow(ax, boxes[source], boxes[target], look)
            elif boxes[source].get_position() > boxes[target].get_position():  # one arrow for the two
                _arrow(ax, boxes[source], boxes[target], look | {"arrowstyle": "<|-|>"})
    for role, colour in FILLS.items():
        ax.fill([], [], fc=colour, ec="#999999", label=role)
    ax.set(xlim=(-0.5, across - 0.5), ylim=(down, 0))
    ax.set_axis_off()
    title = f"{len(data)} of {len(graph.theory.atoms)} atoms"
    for step, deed in {"arguments": "read by", "comparisons": "compared by"}.items():
        models = graph.provenance.query(f"step == '{step}'")["model"].dropna().unique()
        if len(models) and (step == "arguments" or data["document"].nunique() > 1):
            title += f", {deed} {plain(' and '.join(models))}"
    if data.strength.count():
        title += "\n[strength] is support within these documents, from 0 to 1, not truth"
    return finish(ax, title)


def _arrow(ax: Axes, source: Text, target: Text, look: dict[str, Any]) -> None:
    """Between the facing edges of two boxes, or round the side within one column."""
    across, down = np.subtract(target.get_position(), source.get_position())
    tail = (0 if across < 0 else 1), 0.5
    head = (0 if across > 0 else 1), 0.5
    bend = 0.08 if across else -0.3 * np.sign(down)  # even a slight one parts an arrow from its answer
    arrow = {"arrowstyle": "-|>", "connectionstyle": f"arc3,rad={bend}", "shrinkA": 4, "shrinkB": 5}
    ax.annotate("", head, tail, xycoords=target, textcoords=source, arrowprops=arrow | look)
