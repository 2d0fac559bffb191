"""The Tuner's main picture: time over the plane of chunk size and K, beside what each chunk size found."""

import io
from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.image import imsave
from matplotlib.ticker import MaxNLocator

from .plot.style import RED, styles
from .timelines import rounded

PANELS = {"drift_extracted": "variant pairs an entity", "facts": "facts"}


def png(figure: Any) -> bytes:
    """What is on a figure's canvas, compressed only a little, since a slider is waiting for it."""
    picture = io.BytesIO()
    imsave(picture, figure.canvas.buffer_rgba(), pil_kwargs={"compress_level": 1})
    return picture.getvalue()


class Plane:
    """It is drawn once. `marked` then adds only the chosen setting, which keeps the sliders quick.

    `times` has the predicted seconds, with a row for each K and a column for each chunk size. `timed` are the
    runs to put on it, and `compared` those for the side panels, which were made on `text`.
    """

    def __init__(
        self,
        times: pd.DataFrame,
        timed: pd.DataFrame,
        compared: pd.DataFrame,
        text: str,
        best: Mapping[str, Any] | None,
    ) -> None:
        self.figure = Figure(figsize=(8.6, 3.9), dpi=100, layout="constrained")
        self.canvas: Any = FigureCanvasAgg(self.figure)
        layout: Any = [["time", name] for name in PANELS]
        axes = self.figure.subplot_mosaic(layout, width_ratios=[2, 1])
        self._draw_times(axes["time"], times, timed, best)
        for name, label in PANELS.items():
            means = compared.groupby(["concurrency", "chunk_size"])[name].mean()
            for k, look in styles(means.index.get_level_values(0)).items():
                axes[name].plot(means[k], label=f"K={k}", **look)
            axes[name].set_title(f"{label}, measured{text}", loc="left", size="small")
            axes[name].update_datalim([(0, 0)], updatex=False)
            axes[name].margins(0.1)
            axes[name].spines[["top", "right"]].set_visible(False)
        axes["facts"].set_xlabel("chunk size")
        axes["facts"].legend(fontsize="x-small", ncols=3, frameon=False)
        (self.cross,) = axes["time"].plot([], [], "k+", ms=22, mew=2, label="your choice", animated=True)
        self.figure.legend(*axes["time"].get_legend_handles_labels(), loc="outside lower left", ncols=3)
        self.canvas.draw()
        self.background = self.canvas.copy_from_bbox(self.figure.bbox)

    def _draw_times(
        self, ax: Any, times: pd.DataFrame, timed: pd.DataFrame, best: Mapping[str, Any] | None
    ) -> None:
        colours = {"cmap": "YlGnBu", "norm": LogNorm()}
        if times.notna().any(axis=None):
            mesh = ax.pcolormesh(times.columns, times.index, times, shading="gouraud", alpha=0.7, **colours)
            bar = self.figure.colorbar(mesh, ticks=MaxNLocator(6), format="%g", label="seconds")
            bar.minorticks_off()
        means = timed.groupby(["chunk_size", "concurrency"])["wall_seconds"].mean().dropna()
        for point, seconds in means.items():
            ax.annotate(f"{rounded(seconds)} s", point, (8, 6), textcoords="offset points", size="small")
        if len(means):
            ax.plot(*zip(*means.index, strict=True), "wo", mec="black", label="measured", clip_on=False)
        if best:
            star = {"ms": 20, "mfc": "none", "mec": RED, "mew": 2, "clip_on": False}
            ax.plot(best["chunk_size"], best["concurrency"], "*", label="recommended", **star)
        ax.set(xscale="log", yscale="log", xlabel="chunk size (characters)", ylabel="K (calls at once)")
        ax.set_xticks(times.columns, times.columns)
        ax.set_yticks(times.index, times.index)
        ax.set_xlim(times.columns[0] / 1.1, times.columns[-1] * 1.1)
        ax.set_ylim(0.85, times.index[-1] * 1.2)
        ax.minorticks_off()
        ax.set_title("time of the whole build, simulated", loc="left", size="small")

    def marked(self, chunk_size: int, concurrency: int) -> bytes:
        self.canvas.restore_region(self.background)
        self.cross.set_data([chunk_size], [concurrency])
        self.figure.draw_artist(self.cross)
        return png(self.figure)
