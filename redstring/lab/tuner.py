"""A widget for choosing settings: sliders ask the simulator, and a button asks the model."""

import asyncio
import io
import math
import threading
from concurrent.futures import Future
from contextlib import suppress
from html import escape
from itertools import count
from typing import Any

import ipywidgets as widgets
import pandas as pd
from matplotlib.figure import Figure

from redstring import InputError, ModelError, RedstringError, read_documents
from redstring.tools import AnyModel, Sources

from .drift import list_variant_pairs
from .plot import pages, timeline
from .runs import SETTING, MeasuredRun, documents_hash, origin
from .simulator import Simulator
from .study import Study
from .sweep import sweep

SLIDERS = ["chunk_size", "concurrency", "schedule"]
FIXED = [name for name in SETTING if name not in SLIDERS]  # runs that agree in these can be compared
MOST_PAIRS = 300
WIDE = {"width": "844px", "max_width": "98%"}


class Tuner(widgets.VBox):
    """Try chunk sizes, concurrency, slots and schedules on a simulator that is fitted to a study's calls.

    "Run it" measures the chosen setting and adds it to the study.

    Args:
        study: At least one run of the documents.
        model: What "Run it" asks. Only a study that was opened from a folder needs it.
        sources: The documents. Only a study that was saved without graphs needs them.

    >>> study = await rs.sweep(rs.sample.document(3000), model=rs.RuleModel(), chunk_size=600)
    >>> rs.Tuner(study).settings["chunk_size"]
    600
    """

    def __init__(
        self, study: Study, *, model: AnyModel | None = None, sources: Sources | None = None
    ) -> None:
        if not isinstance(study, Study) or not study.records:
            raise InputError("the Tuner needs a Study with at least one run: call sweep first")
        if sources is None:
            graphs = [graph for graph in study.graphs if graph]
            if not graphs:
                raise InputError("this study was saved without its text: give the Tuner its sources")
            sources = [part.document for part in graphs[-1].parts]
        self.study = study
        self.model = model
        self.documents = read_documents(sources)
        self.job: Future[None] | None = None
        self._nearest: MeasuredRun | None = None
        self._simulator: Simulator | None = None
        self._ax = Figure(figsize=(8.6, 3)).add_axes((0.06, 0.15, 0.8, 0.69))
        # JupyterLab may deliver clicks on another thread than the one that runs cells.
        self._drawing = threading.RLock()
        self._loop = _running_loop()
        super().__init__(self._make_controls())
        self._list_setups()
        self._refit()
        for control in (self.chunk_size, self.concurrency, self.slots, self.schedule):
            control.observe(self.redraw, "value")
        self.setup.observe(self._refit, "value")
        self.pair.observe(self._show_pair, "value")
        self.run_button.on_click(self.run)
        self.cancel_button.on_click(self.cancel)

    def _make_controls(self) -> list[widgets.Widget]:
        runs = self._whole().runs
        if runs.empty:
            raise InputError("the study has no whole run on these sources")
        last = runs.iloc[-1]
        longest = max(len(document.text) for document in self.documents)
        sizes = [500, min(12000, max(500, longest + 100)), *runs["chunk_size"]]
        most = max(16, 2 * runs["concurrency"].max(), last.slots)
        self.chunk_size = widgets.IntSlider(
            last.chunk_size, min(sizes), max(sizes), 50, description="chunk size"
        )
        self.concurrency = widgets.IntSlider(last.concurrency, 1, most, description="K")
        self.slots = widgets.IntSlider(last.slots or most, 1, most, description="server slots")
        self.schedule = widgets.Dropdown(
            options=["wavefront", "rolling"], value=last.schedule, description="schedule"
        )
        self.setup = widgets.Dropdown(description="runs of", layout=WIDE)
        self.pair = widgets.Dropdown(description="drifting pair", layout=WIDE)
        self.picture = widgets.Image(layout=WIDE)
        self.readout = widgets.HTML()
        self.status = widgets.HTML()
        self.passages = widgets.HTML()
        self.run_button = widgets.Button(description="Run it", button_style="primary")
        self.cancel_button = widgets.Button(description="Cancel", disabled=True)
        self.bar = widgets.IntProgress()
        choices = widgets.GridBox(
            [self.chunk_size, self.concurrency, self.slots, self.schedule],
            layout=WIDE | {"grid_template_columns": "50% 50%"},
        )
        for control in choices.children:
            control.layout.width = "98%"
        running = widgets.HBox([self.run_button, self.cancel_button, self.bar, self.status])
        return [choices, self.setup, self.readout, self.picture, running, self.pair, self.passages]

    def _whole(self) -> Study:
        """The whole runs on these documents."""
        return self.study.select(documents=documents_hash(self.documents), failed_chunks=0)

    def _chosen(self) -> Study:
        """Those of them that the "runs of" list has chosen."""
        return self._whole().select(**dict(zip(FIXED, self.setup.value, strict=True)))

    def _list_setups(self) -> None:
        """Offer each group of comparable runs, named by what tells it apart, and choose the latest."""
        runs = self._whole().runs.sort_values("started", ascending=False).drop_duplicates(FIXED)
        varied = [name for name in FIXED if runs[name].nunique() > 1]
        options = []
        for row in runs.to_dict("records"):
            label = ", ".join([row["model"], *(f"{name} {row[name]}" for name in varied)])
            options.append((label, tuple(row[name] for name in FIXED)))
        self.setup.options = options
        self.setup.index = 0

    @property
    def settings(self) -> dict[str, Any]:
        """The chosen setting, as keywords for `build_graph`."""
        settings = self.study.settings_of(self._chosen().rows[-1])
        settings |= {name: getattr(self, name).value for name in SLIDERS}
        if self.schedule.value != "rolling":
            settings.pop("lag", None)
        return settings

    def _refit(self, change: object = None) -> None:
        self._simulator = None
        if self.setup.value:  # it has none while the list is being replaced
            self.redraw()

    def redraw(self, change: object = None) -> None:
        """Show the prediction for the sliders, and the nearest setting that was measured.

        Args:
            change: What a widget passes to its observers. It is not used.
        """
        with self._drawing:
            study = self._chosen()
            self._ax.clear()
            try:
                self._simulator = self._simulator or Simulator.fit(study)
                self.prediction = self._simulator.predict(
                    self.documents, slots=self.slots.value, **self.settings
                )
                predicted = f"{len(self.prediction.calls)} chunk(s) in <b>{self.prediction}</b>"
                timeline(self.prediction, self._ax)
            except InputError as error:
                predicted = escape(str(error))
            picture = io.BytesIO()
            self._ax.figure.savefig(picture, dpi=100, pil_kwargs={"compress_level": 1})  # type: ignore[union-attr]
            self.picture.value = picture.getvalue()
            nearest = min(study.records, key=self._distance)
            repeats = study.select(**{name: nearest.row[name] for name in SLIDERS})
            self.readout.value = f"Predicted: {predicted}<br>Nearest measured: {_measured(repeats.runs)}"
            if nearest is not self._nearest:
                self._nearest = nearest
                self._list_pairs(nearest)

    def _distance(self, run: MeasuredRun) -> float:
        """How far a run is from the sliders. Doubling the chunk size counts as much as a sixteenfold K."""
        size = abs(math.log2(run.row["chunk_size"] / self.chunk_size.value))
        concurrency = abs(math.log2(run.row["concurrency"] / self.concurrency.value))
        schedule = 0 if run.row["schedule"] == self.schedule.value else 1
        return size + concurrency / 4 + schedule / 10

    def _list_pairs(self, run: MeasuredRun) -> None:
        parts = run.graph.parts if run.graph else []
        spelled = {entity.name.lower(): entity.name for part in parts for entity in part.entities}
        pairs = [(spelled[a], spelled[b]) for a, b in list_variant_pairs(spelled)]
        listed = [("  /  ".join(pair), pair) for pair in pairs[:MOST_PAIRS]]
        self.pair.options = [(f"{len(pairs)} in the nearest measured run: pick one", ()), *listed]
        self.pair.index = 0

    def _show_pair(self, change: object) -> None:
        self.passages.value = ""
        if self.pair.value and self._nearest and self._nearest.graph:
            self.passages.value = pages.passages(self._nearest.graph, *self.pair.value).html

    def run(self, button: object = None) -> None:
        """Start measuring the chosen setting in the background. `job` is its future.

        Args:
            button: What a button passes when it is clicked. It is not used.
        """
        loop = self._loop or _running_loop()
        if not loop:
            raise InputError("the Tuner runs a model only in a notebook, or within asyncio.run")
        if not self.run_button.disabled:
            self._show_running(True)
            self.status.value = "Running…"
            self.job = asyncio.run_coroutine_threadsafe(self._measure(), loop)
            self.job.add_done_callback(self._ended)

    def cancel(self, button: object = None) -> None:
        """Stop the run. Nothing is added to the study.

        Args:
            button: What a button passes when it is clicked. It is not used.
        """
        if self.job:
            self.job.cancel()

    def _show_running(self, is_running: bool) -> None:
        self.run_button.disabled = is_running
        self.cancel_button.disabled = not is_running
        self.bar.value = 0

    def _show_progress(self, event: Any) -> None:
        self.bar.value = 100 * event.done // event.total
        self.status.value = f"Running: {event.done} of {event.total} chunks"

    async def _measure(self) -> None:
        keywords = self.settings | self.study.makers.get(origin(self._chosen().rows[-1]), {})
        keywords["model"] = self.model or keywords.get("model")
        if not keywords["model"]:
            raise InputError("a loaded study has no model: use Tuner(study, model=...)")
        before = {row["started"] for row in self.study.rows}
        for repeats in count(1):  # up to the first repeat that the study lacks
            await sweep(
                self.documents, study=self.study, repeats=repeats, progress=self._show_progress, **keywords
            )
            new = [run for run in self.study.records if run.row["started"] not in before]
            if new:
                break
        if new[0].graph and new[0].graph.failures:
            raise ModelError(new[0].graph.failures)
        with self._drawing:
            self._list_setups()
            self._refit()
        row = new[0].row
        slots = "" if row["slots"] in (0, self.slots.value) else f" on the server's {row['slots']} slot(s)"
        self.status.value = f"Measured {row['wall_seconds']:.3g} s{slots}, and added to the study."

    def _ended(self, job: Future[None]) -> None:
        self._show_running(False)
        if job.cancelled():
            self.status.value = "Cancelled."
        elif error := job.exception():
            said = str(error) if isinstance(error, RedstringError) else repr(error)
            self.status.value = f"<span {pages.NO_MATHS}>Failed: {escape(said)}</span>"

    def __repr__(self) -> str:
        return "<Tuner: run this cell in JupyterLab to use it>"


def _running_loop() -> asyncio.AbstractEventLoop | None:
    with suppress(RuntimeError):
        return asyncio.get_running_loop()
    return None


def _measured(repeats: pd.DataFrame) -> str:
    mean = repeats.mean(numeric_only=True)
    setting = "{chunk_size} characters, K={concurrency}, {schedule}".format_map(repeats.iloc[0])
    return (
        f"<b>{mean.drift_extracted:.2f} variant pairs an entity</b> ({mean.drift:.2f} after consolidation) "
        f"and {mean.wall_seconds:.3g} s, from {len(repeats)} run(s) at {escape(setting)}"
    )
