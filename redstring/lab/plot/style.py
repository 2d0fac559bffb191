"""What the plots have in common."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

from ...extraction.settings import Settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ...graph import Graph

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


def axes(ax: Axes | None, size: tuple[float, float]) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        return plt.subplots(figsize=size, layout="constrained")[1]
    return ax


def legend(ax: Axes, keys: Sequence[Any], **options: Any) -> None:
    if keys:
        place = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "frameon": False, "fontsize": "small"}
        ax.legend(handles=keys, **place | options)  # type: ignore[call-overload]


def read_by(graph: Graph) -> str:
    return plain(" and ".join(sorted({part.model for part in graph.parts})) or "nothing")


def save(ax: Axes, path: str | os.PathLike[str]) -> None:
    """Write a plot to a picture file and close it."""
    import matplotlib.pyplot as plt

    figure = ax.get_figure(root=True)
    assert figure
    figure.savefig(path, dpi=110)
    plt.close(figure)
