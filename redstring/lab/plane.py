"""The Tuner's main picture: time over the plane of chunk size and K, beside what each chunk size found."""

import io
from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imsave
from matplotlib.ticker import MaxNLocator

from .plot.style import GREY, RED, styles
from .timelines import rounded

PANELS = {"drift_extracted": "variant pairs an entity", "facts": "facts"}
BACKING = {"fc": "white", "alpha": 0.7, "lw": 0, "pad": 1}


def png(figure: Any) -> bytes:
    """What is on a figure's canvas, compressed only a little, since a slider is waiting for it."""
    picture = io.BytesIO()
    imsave(picture, figure.canvas.buffer_rgba(), pil_kwargs={"compress_level": 1})
    return picture.getvalue()


def _draw_counts(ax: Any, runs: pd.DataFrame, measure: str) -> None:
    """Each run as a point in the colour of its K, and a line through each chunk size's mean."""
    ax.plot(runs.groupby("chunk_size")[measure].mean(), color=GREY)
    for k, look in styles(sorted(runs["concurrency"])).items():
        chosen = runs[runs["concurrency"] == k]
        ax.scatter(chosen["chunk_size"], chosen[measure], label=f"K={k}", **look)
    ax.update_datalim([(0, 0)], updatex=False)
    ax.margins(0.1)
    ax.spines[["top", "right"]].set_visible(False)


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
        self.figure: Any = Figure(figsize=(8.6, 3.9), dpi=100, layout="constrained")
        self.canvas = FigureCanvasAgg(self.figure)
        axes = self.figure.subplot_mosaic([["time", name] for name in PANELS], width_ratios=[2, 1])
        self._draw_times(axes["time"], times, timed, best)
        for name, label in PANELS.items():
            _draw_counts(axes[name], compared, name)
            axes[name].set_ylabel(label, size="small")
        axes["drift_extracted"].set_title(f"measured{text}", loc="left", size="small")
        axes["facts"].set_xlabel("chunk size")
        (self.cross,) = axes["time"].plot([], [], "k+", ms=13, mew=2, label="your choice", animated=True)
        for name, side in (("time", "left"), ("facts", "right")):
            entries = axes[name].get_legend_handles_labels()
            self.figure.legend(  # type: ignore[call-overload]
                *entries, loc=f"outside lower {side}", ncols=4, frameon=False, fontsize="small"
            )
        self.canvas.draw()
        self.background = self.canvas.copy_from_bbox(self.figure.bbox)

    def _draw_times(
        self, ax: Any, times: pd.DataFrame, timed: pd.DataFrame, best: Mapping[str, Any] | None
    ) -> None:
        if times.notna().any(axis=None):
            mesh = ax.pcolormesh(
                times.columns, times.index, times, shading="gouraud", cmap="GnBu", norm="log"
            )
            bar = self.figure.colorbar(mesh, ticks=MaxNLocator(6), format="%g", label="seconds")
            bar.minorticks_off()
        means = timed.groupby(["chunk_size", "concurrency"])["wall_seconds"].mean().dropna()
        for point, seconds in means.items():
            ax.annotate(
                f"{rounded(seconds)} s", point, (8, 6), textcoords="offset points", size="small", bbox=BACKING
            )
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
