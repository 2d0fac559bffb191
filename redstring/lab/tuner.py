"""A widget for choosing settings: sliders ask the simulator, and a button asks the model."""

import asyncio
import json
import math
import threading
from concurrent.futures import Future
from contextlib import suppress
from html import escape
from itertools import count, product
from typing import Any

import ipywidgets as widgets
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from redstring import InputError, ModelError, Overrides, RedstringError, read_documents
from redstring.tools import AnyModel, Sources

from .analysis import varied
from .pairs import WIDE, PairJudge
from .plane import Plane, png
from .plot import pages, timeline
from .runs import SETTING, WRITTEN, MeasuredRun, documents_hash, origin
from .simulator import Simulator
from .study import Study
from .sweep import sweep
from .timelines import Prediction

SLIDERS = ["chunk_size", "concurrency", "schedule"]
# Runs that agree in these are fitted together, whichever documents they read.
FIXED = [name for name in SETTING if name not in (*SLIDERS, "documents")]
PLANE_SIZES = [1000, 2000, 3000, 5000, 8000]  # where the plane is predicted, besides at its edges
PLANE_CONCURRENCIES = [2, 4, 8, 16, 32]


class Tuner(widgets.VBox):
    """Shows the predicted time of every chunk size and concurrency, with a study's runs and recommendation.

    "Run it" measures the chosen setting and adds it to the study. The "same" and "different" buttons
    collect `overrides` for the next build.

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
            if not graphs or (not study.sources and any(run.forecast for run in study.records)):
                raise InputError("this study was saved without its text: give the Tuner its sources")
            sources = study.sources or [part.document for part in graphs[-1].parts]
        self.study = study
        self.model = model
        self.documents = read_documents(sources)
        self.job: Future[None] | None = None
        self._hash = documents_hash(self.documents)
        self._nearest: MeasuredRun | None = None
        self._canvas = FigureCanvasAgg(Figure(figsize=(8.6, 2.3), dpi=100))
        self._ax = self._canvas.figure.add_axes((0.06, 0.2, 0.8, 0.6))
        # JupyterLab may deliver clicks on another thread than the one that runs cells.
        self._drawing = threading.RLock()
        self._loop = _running_loop()
        super().__init__(self._make_controls())
        self._list_setups()
        self._refit()
        for control in (self.chunk_size, self.concurrency):
            control.observe(self.redraw, "value")
        for control in (self.setup, self.slots, self.schedule):
            control.observe(self._refit, "value")
        self.run_button.on_click(self.run)
        self.cancel_button.on_click(self.cancel)

    def _make_controls(self) -> list[widgets.Widget]:
        runs = self.study.select(failed_chunks=0).runs
        if runs.empty:
            raise InputError("the study has no whole run")
        first = _recommended(self.study) or runs.iloc[-1]
        longest = max(len(document.text) for document in self.documents)
        sizes = [500, min(12000, 500 * (2 + longest // 500)), *runs["chunk_size"]]
        most = int(max(16, 2 * runs["concurrency"].max(), first["concurrency"], runs["slots"].max()))
        self.chunk_size = widgets.IntSlider(
            first["chunk_size"], min(sizes), max(sizes), 50, description="chunk size"
        )
        self.concurrency = widgets.IntSlider(first["concurrency"], 1, most, description="K")
        imagined = [(f"if it had {slots}", slots) for slots in range(1, most + 1)]
        self.slots = widgets.Dropdown(options=[("as they are", None), *imagined], description="server slots")
        self.schedule = widgets.Dropdown(
            options=["wavefront", "rolling"], value=first["schedule"], description="schedule"
        )
        self.setup = widgets.Dropdown(description="runs of", layout=WIDE)
        self.plane = widgets.Image(layout=WIDE)
        self.picture = widgets.Image(layout=WIDE)
        self.readout = widgets.HTML()
        self.status = widgets.HTML()
        self.run_button = widgets.Button(description="Run it", button_style="primary")
        self.cancel_button = widgets.Button(description="Cancel", disabled=True)
        self.bar = widgets.IntProgress()
        self.judge = PairJudge()
        choices = widgets.GridBox(
            [self.chunk_size, self.concurrency, self.slots, self.schedule],
            layout=WIDE | {"grid_template_columns": "50% 50%"},
        )
        for control in choices.children:
            control.layout.width = "98%"
        running = widgets.HBox([self.run_button, self.cancel_button, self.bar, self.status])
        return [self.setup, choices, self.plane, self.readout, self.picture, running, self.judge]

    def _list_setups(self) -> None:
        """Offer each group of comparable runs, named by what tells it apart, and choose the latest."""
        whole = self.study.select(failed_chunks=0)
        runs = whole.runs.sort_values("started", ascending=False).drop_duplicates(FIXED)
        named = varied(runs.drop(columns="setup"), ["slots", *FIXED])
        setups = whole.setup_names
        options = []
        for row in runs.to_dict("records"):
            label = [row["model"], setups[row["setup"]], *(f"{name} {row[name]}" for name in named)]
            options.append((", ".join(label), {name: row[name] for name in FIXED}))
        self.setup.options = options
        self.setup.index = 0

    @property
    def overrides(self) -> Overrides:
        """What the "same" and "different" buttons have collected."""
        return self.judge.overrides

    @property
    def settings(self) -> dict[str, Any]:
        """The chosen setting and any `overrides`, as keywords for `build_graph`."""
        settings = self._setting()
        if self.overrides != Overrides():
            settings["overrides"] = self.overrides.added(settings.get("overrides", Overrides()).listed)
        return settings

    def _setting(self) -> dict[str, Any]:
        settings = self.study.settings_of(self._compared.rows[-1])
        settings |= {name: getattr(self, name).value for name in SLIDERS}
        if self.schedule.value != "rolling":
            settings.pop("lag", None)
        return settings

    def _predict(self, **changed: int) -> Prediction:
        simulator = self._simulator or Simulator.fit(self._chosen)  # which says why there is none
        return simulator.predict(self.documents, slots=self.slots.value, **self._setting() | changed)

    def _refit(self, change: object = None) -> None:
        """Fit the simulator to the runs that "runs of" has chosen, and draw the plane anew."""
        if not self.setup.value:  # it has none while the list is being replaced
            return
        with self._drawing:
            self._chosen = self.study.select(failed_chunks=0, **self.setup.value)
            runs = self._chosen.runs
            # Counts can be compared only on one text: that with the most chunk sizes, and at best ours.
            sizes = runs.groupby("documents")["chunk_size"].nunique()
            text = max(sizes.index, key=lambda text: (sizes[text], text == self._hash))
            self._compared = self._chosen.select(documents=text)
            self._simulator = None
            with suppress(InputError):
                self._simulator = Simulator.fit(self._chosen)
            times = pd.DataFrame(
                math.nan, _steps(self.concurrency, PLANE_CONCURRENCIES), _steps(self.chunk_size, PLANE_SIZES)
            )
            for k, size in product(times.index, times.columns):
                with suppress(InputError):  # such as a chunk too small for the overlap
                    times.loc[k, size] = self._predict(chunk_size=size, concurrency=k).seconds
            timed = self._chosen.select(documents=self._hash, schedule=self.schedule.value).summary
            self._on = ""
            if text != self._hash:
                self._on = " on an excerpt" if self.study.sources else " on other text"
            best = _recommended(self._chosen) or _recommended(self._compared)
            self._plane = Plane(times, timed, self._compared.runs, self._on, best)
            self.redraw()

    def redraw(self, change: object = None) -> None:
        """Show the prediction for the sliders, and the nearest setting that was measured.

        Args:
            change: What a widget passes to its observers. It is not used.
        """
        with self._drawing:
            self.plane.value = self._plane.marked(self.chunk_size.value, self.concurrency.value)
            self._ax.clear()
            try:
                self.prediction = self._predict()
                predicted = f"{len(self.prediction.calls)} chunk(s) in <b>{self.prediction}</b>"
                timeline(self.prediction, self._ax)
            except InputError as error:
                predicted = escape(str(error))
            self._canvas.draw()
            self.picture.value = png(self._canvas.figure)
            nearest = min(self._compared.records, key=self._distance)
            repeats = self._compared.select(**{name: nearest.row[name] for name in SLIDERS}).runs
            self.readout.value = f"Predicted: {predicted}<br>Nearest measured{self._on}: {_measured(repeats)}"
            if nearest is not self._nearest:
                self._nearest = nearest
                self.judge.list_pairs(nearest.graph)

    def _distance(self, run: MeasuredRun) -> float:
        """How far a run is from the sliders. Doubling the chunk size counts as much as a sixteenfold K."""
        size = abs(math.log2(run.row["chunk_size"] / self.chunk_size.value))
        concurrency = abs(math.log2(run.row["concurrency"] / self.concurrency.value))
        schedule = 0 if run.row["schedule"] == self.schedule.value else 1
        return size + concurrency / 4 + schedule / 10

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

    def _sweep_keywords(self) -> dict[str, Any]:
        """What makes a run of the chosen setting that is like the compared runs in all else."""
        row = self._compared.rows[-1]
        given = self.study.given.get(origin(row), {})
        keywords = dict(
            self._setting(), model=self.model or given.get("model"), measures=given.get("measures")
        )
        if not keywords["model"]:
            raise InputError("a loaded study has no model: use Tuner(study, model=...)")
        if row["documents"] == self._hash:
            keywords["gold"] = given.get("gold")
        # The user's texts and functions keep their names.
        named = [axis for axis in WRITTEN if axis in row]
        if "carryover" in json.loads(row["other_settings"]):
            named.append("carryover")
        for axis in named:
            keywords[axis] = {row[axis]: keywords.get(axis)}
        return keywords

    async def _measure(self) -> None:
        keywords = self._sweep_keywords()
        whole = self.study.whole  # which has the folder, and all the runs that must not be replaced
        before = {row["started"] for row in whole.rows}
        for repeats in count(1):  # up to the first repeat that the study lacks
            await sweep(
                self.documents, study=whole, repeats=repeats, progress=self._show_progress, **keywords
            )
            new = [run for run in whole.records if run.row["started"] not in before]
            if new:
                break
        if whole is not self.study:
            self.study.add(*new)
        if new[0].graph and new[0].graph.failures:
            raise ModelError(new[0].graph.failures)
        self._list_setups()
        self._refit()
        row = new[0].row
        took = f"Measured {row['wall_seconds']:.3g} s"
        if row["disturbed"]:
            took = "Left untimed because the notebook was busy"
        kept = f"in {whole.folder}" if whole.folder else "in memory only"
        self.status.value = escape(f"{took}, and added to the study {kept}.")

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


def _steps(slider: widgets.IntSlider, usual: list[int]) -> list[int]:
    """A slider's two ends, and the usual values that lie well between them."""
    return [
        slider.min,
        *(value for value in usual if 1.2 * slider.min < value < slider.max / 1.2),
        slider.max,
    ]


def _recommended(study: Study) -> dict[str, Any] | None:
    with suppress(InputError):
        return study.recommend().row
    return None


def _measured(repeats: pd.DataFrame) -> str:
    mean = repeats.mean(numeric_only=True)
    setting = "{chunk_size} characters, K={concurrency}, {schedule}".format_map(repeats.iloc[0])
    return (
        f"<b>{mean.drift_extracted:.2f} variant pairs an entity</b> and {mean.facts:.0f} facts, "
        f"from {len(repeats)} run(s) at {escape(setting)}"
    )
