"""A widget for choosing settings: sliders ask the simulator, and a button asks the model."""

from __future__ import annotations

import asyncio
import io
import json
import math
import threading
from concurrent.futures import Future
from html import escape
from itertools import count
from typing import Any

import ipywidgets as widgets
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from ..errors import InputError, ModelError, RedstringError
from ..extraction.extractor import AnyModel
from ..progress import Progress
from ..settings import CHOICES, Settings
from ..text.reading import Sources, read_documents
from .drift import list_variant_pairs
from .plot import pages, timeline
from .runs import AXES, SETTING, Run, documents_hash, usable
from .simulator import Simulator
from .study import Study
from .sweep import sweep

SLIDERS = ("chunk_size", "concurrency", "schedule")
FIXED = [name for name in SETTING if name not in SLIDERS]
MOST_PAIRS = 300


class Tuner(widgets.VBox):
    """Try chunk sizes, concurrency, slots and schedules on a simulator that is fitted to a study's calls.

    "Run it" measures the chosen setting and adds it to the study. A loaded study needs `model` for that,
    and one that was saved without graphs needs its `sources`.

    >>> Tuner(await sweep("paper.pdf", model=model, chunk_size=[1500, 3000], concurrency=[1, 8]))
    """

    def __init__(
        self, study: Study, *, model: AnyModel | None = None, sources: Sources | None = None
    ) -> None:
        if not isinstance(study, Study) or not study.records:
            raise InputError("the Tuner needs a Study with at least one run: call sweep first")
        graph = next(filter(None, reversed(study.graphs)), None)
        if sources is None:
            if not graph:
                raise InputError("this study was saved without its text: give the Tuner its sources")
            sources = [part.document for part in graph.parts]
        self.documents = read_documents(sources)
        self.study, self.model = study, model
        self.job: Future[None] | None = None
        if not (runs := self._runs()):
            raise InputError("the study has no whole run on these sources")
        # JupyterLab may deliver clicks on another thread than the one that runs cells.
        self._loop, self._drawing = _running_loop(), threading.RLock()
        self._simulators: dict[str, Simulator] = {}
        self._canvas = FigureCanvasAgg(Figure(figsize=(8.6, 3), dpi=100))
        self._ax = self._canvas.figure.add_axes((0.06, 0.15, 0.8, 0.69))
        self._make_controls(runs)
        children = [
            widgets.HBox([self.chunk_size, self.concurrency], layout={"flex_flow": "row wrap"}),
            widgets.HBox([self.slots, self.schedule], layout={"flex_flow": "row wrap"}),
            *(self.setup, self.readout, self.picture),
            widgets.HBox([self.run_button, self.cancel_button, self.bar, self.status]),
            *(self.pair, self.passages),
        ]
        super().__init__(children)
        self._list_setups()
        self.redraw()
        for control in (self.chunk_size, self.concurrency, self.slots, self.schedule, self.setup):
            control.observe(self.redraw, "value")
        self.pair.observe(self._show_pair, "value")
        self.run_button.on_click(self.run)
        self.cancel_button.on_click(self.cancel)

    def _make_controls(self, runs: list[Run]) -> None:
        last, look = runs[-1].row, {"style": {"description_width": "90px"}, "layout": {"width": "420px"}}
        sizes, most = [run.row["chunk_size"] for run in runs], max(run.row["concurrency"] for run in runs)
        longest = max(len(document.text) for document in self.documents)
        bounds = {"min": min(500, *sizes), "max": max(min(12000, longest + 100), 500, *sizes), "step": 50}
        counts = {"min": 1, "max": max(16, 2 * most, last["slots"])}
        self.chunk_size = widgets.IntSlider(last["chunk_size"], description="chunk size", **bounds, **look)
        self.concurrency = widgets.IntSlider(last["concurrency"], description="K", **counts, **look)
        self.slots = widgets.IntSlider(
            last["slots"] or counts["max"], description="server slots", **counts, **look
        )
        self.schedule = widgets.Dropdown(
            options=CHOICES["schedule"], value=last["schedule"], description="schedule", **look
        )
        look["layout"] = {"width": "844px", "max_width": "98%"}
        self.setup = widgets.Dropdown(description="runs of", **look)
        self.pair = widgets.Dropdown(description="drifting pair", **look)
        self.readout, self.status, self.passages = widgets.HTML(), widgets.HTML(), widgets.HTML()
        self.picture = widgets.Image(format="png", layout={"width": "860px", "max_width": "98%"})
        self.run_button = widgets.Button(description="Run it", button_style="primary")
        self.cancel_button = widgets.Button(description="Cancel", disabled=True)
        self.bar = widgets.IntProgress(0, max=1)
        self._shown: Run | None = None

    def _runs(self, setup: str | None = None) -> list[Run]:
        runs = self.study.select(documents=documents_hash(self.documents), failed_chunks=0).records
        return [run for run in runs if setup in (None, _setup_of(run))]

    def _list_setups(self) -> None:
        """Runs are comparable if they differ only in what the sliders set. The latest kind is chosen."""
        latest = {_setup_of(run): run.row for run in self._runs()}
        varied = [name for name in FIXED if len({row[name] for row in latest.values()}) > 1]
        with self._drawing:
            self.setup.options = [
                (", ".join([row["model"], *(f"{name} {row[name]}" for name in varied)]), setup)
                for setup, row in latest.items()
            ]
            self.setup.value = _setup_of(self._runs()[-1])

    @property
    def settings(self) -> dict[str, Any]:
        """The chosen setting, as keywords for `build_graph`."""
        row = self._runs(self.setup.value)[-1].row
        others = {
            k: v for k, v in json.loads(row["other_settings"]).items() if k in Settings.__dataclass_fields__
        }
        chosen = (
            others | usable({name: row[name] for name in AXES}) | {n: getattr(self, n).value for n in SLIDERS}
        )
        return chosen | ({"lag": None} if "lag" in chosen and chosen["schedule"] != "rolling" else {})

    def redraw(self, change: object = None) -> None:
        """Show the prediction for the sliders, and the nearest setting that was measured."""
        with self._drawing:
            if not self.setup.value:
                return
            runs, settings = self._runs(self.setup.value), self.settings
            nearest = min(runs, key=lambda run: _distance(run.row, settings))
            repeats = [run.row for run in runs if not _distance(run.row, nearest.row)]
            self._ax.clear()
            try:
                if self.setup.value not in self._simulators:
                    fitted = Simulator.from_calls([run.calls for run in runs], nearest.row["slots"] or None)
                    self._simulators[self.setup.value] = fitted
                simulator = self._simulators[self.setup.value]
                self.prediction = simulator.predict(self.documents, slots=self.slots.value, **settings)
                predicted = f"{len(self.prediction.calls)} chunk(s) in <b>{self.prediction}</b>"
                timeline(self.prediction, self._ax)
            except InputError as error:
                predicted = escape(str(error))
            self.readout.value = f"Predicted: {predicted}<br>Nearest measured: {_measured(repeats)}"
            self.picture.value = _png(self._canvas)
            if nearest is not self._shown:
                self._shown = nearest
                self._list_pairs(
                    [e.name for part in nearest.graph.parts for e in part.entities] if nearest.graph else []
                )

    def _list_pairs(self, names: list[str]) -> None:
        spelled = {name.lower(): name for name in names}
        pairs = [(spelled[a], spelled[b]) for a, b in list_variant_pairs(names)]
        listed = [(f"{a}  /  {b}", (a, b)) for a, b in pairs[:MOST_PAIRS]]
        self.pair.options = [(f"{len(pairs)} in the nearest measured run: pick one", ()), *listed]
        self.pair.index = 0

    def _show_pair(self, change: object) -> None:
        graph = self._shown and self._shown.graph
        self.passages.value = (
            pages.passages(graph, *self.pair.value).html if graph and self.pair.value else ""
        )

    def run(self, button: object = None) -> None:
        """Start measuring the chosen setting in the background. `job` is its future."""
        if not (loop := self._loop or _running_loop()):
            raise InputError("the Tuner runs a model only in a notebook, or within asyncio.run")
        if not self.run_button.disabled:
            self.run_button.disabled, self.cancel_button.disabled, self.bar.value = True, False, 0
            self.status.value = "Running…"
            self.job = asyncio.run_coroutine_threadsafe(self._measure(), loop)
            self.job.add_done_callback(self._ended)

    def cancel(self, button: object = None) -> None:
        """Stop the run. Nothing is added to the study."""
        if self.job:
            self.job.cancel()

    async def _measure(self) -> None:
        row = self._runs(self.setup.value)[-1].row
        model, settings = self.study.makers.get((row["setup"], row["other_settings"]), (None, {}))
        if not (model := self.model or model):
            raise InputError("a loaded study has no model: use Tuner(study, model=...)")

        def advance(event: Progress) -> None:
            self.bar.max, self.bar.value = event.total, event.done
            self.status.value = f"Running: {event.done} of {event.total} chunks"

        before = {row["started"] for row in self.study.rows}
        settings = settings | self.settings | {"model": model, "study": self.study, "progress": advance}
        for repeats in count(1):  # up to the first repeat that the study lacks
            await sweep(self.documents, repeats=repeats, **settings)
            if self.study.rows[-1]["started"] not in before:
                break
        row = self.study.rows[-1]
        if (graph := self.study.graphs[-1]) and graph.failures:
            raise ModelError(graph.failures)
        self._simulators.clear()
        self._list_setups()
        self.redraw()
        on = f" on the server's {row['slots']} slot(s)" * (row["slots"] not in (0, self.slots.value))
        self.status.value = f"Measured {row['wall_seconds']:.3g} s{on}, and added to the study."

    def _ended(self, job: Future[None]) -> None:
        self.run_button.disabled, self.cancel_button.disabled = False, True
        if job.cancelled():
            self.status.value, self.bar.value = "Cancelled.", 0
        elif error := job.exception():
            said = error if isinstance(error, RedstringError) else repr(error)
            self.status.value = f"<span {pages.NO_MATHS}>Failed: {escape(str(said))}</span>"

    def __repr__(self) -> str:
        return "<Tuner: run this cell in JupyterLab to use it>"


def _png(canvas: FigureCanvasAgg) -> bytes:
    canvas.draw()  # savefig would draw twice, and compress slowly
    image = Image.frombytes("RGBA", canvas.get_width_height(), bytes(canvas.buffer_rgba()))
    image.save(picture := io.BytesIO(), "png", compress_level=1)
    return picture.getvalue()


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def _setup_of(run: Run) -> str:
    return repr([run.row[name] for name in FIXED])


def _distance(a: dict[str, Any], b: dict[str, Any]) -> float:
    """Doubling the chunk size counts for as much as a sixteenfold K."""
    size, k = (abs(math.log2(a[name] / b[name])) for name in ("chunk_size", "concurrency"))
    return size + k / 4 + (a["schedule"] != b["schedule"]) / 10


def _measured(repeats: list[dict[str, Any]]) -> str:
    seconds, before, after = (
        sum(row[name] for row in repeats) / len(repeats)
        for name in ("wall_seconds", "drift_extracted", "drift")
    )
    setting = "{chunk_size} characters, K={concurrency}, {schedule}".format_map(repeats[0])
    return (
        f"<b>{before:.2f} variant pairs an entity</b> ({after:.2f} after consolidation) and {seconds:.3g} s, "
        f"from {len(repeats)} run(s) at {escape(setting)}"
    )
