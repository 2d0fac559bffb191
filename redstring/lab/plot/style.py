"""What the plots have in common."""

import os
from collections.abc import Iterable
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777")  # Okabe and Ito's
BLUE, RED, _, _, ORANGE, SKY, GREY = COLOURS
MARKERS = "os^DvPX<>"


def plain(text: object, limit: int = 200) -> str:
    """Text from users and models, shortened, which matplotlib must not read as mathematics."""
    line = " ".join(str(text).split())
    if len(line) > limit:
        line = line[: limit - 1] + "…"
    return line.replace("$", r"\$")


def styles(keys: Iterable[str]) -> dict[str, dict[str, Any]]:
    """A `color` and a `marker` for each distinct key."""
    looks = zip(dict.fromkeys(keys), cycle(COLOURS), cycle(MARKERS))
    return {key: {"color": colour, "marker": marker} for key, colour, marker in looks}


def axes(ax: Axes | None, width: float, height: float) -> Axes:
    return ax or plt.subplots(figsize=(width, height), layout="constrained")[1]


def finish(ax: Axes, title: str) -> Axes:
    """Give a plot its title, and a legend at its side of all that has a label."""
    ax.set_title(title, loc="left", fontsize="medium", y=1)  # a given y spares a slow search for one
    ax.spines[["top", "right"]].set_visible(False)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small", labelspacing=1)
    return ax


def save(ax: Any, path: str | os.PathLike[str]) -> None:
    """Write a plot to a picture file and close it.

    Args:
        ax: What a plot returned.
        path: The file. Its ending, such as .png or .pdf, chooses the format.

    >>> rs.plot.save(rs.plot.graph(rs.Graph()), "graph.png")
    """
    figure = ax.get_figure(root=True)
    figure.savefig(path, dpi=110)
    plt.close(figure)
