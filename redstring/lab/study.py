"""The runs of a sweep, in memory and in a folder."""

import gzip
import json
import math
import os
import threading
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
from more_itertools import always_iterable

from redstring import CallLimiter, Document, Graph, InputError, Overrides
from redstring.tools import to_csv, write_whole

from . import analysis
from .runs import AXES, MeasuredRun, origin

FORMAT = 2  # format 1 lacks only fields that have defaults, so it is read as it is
CHARACTERS_A_TOKEN = 3.8
OBJECTS = ("embedder", "cluster")  # a row only describes these
ADDING = threading.Lock()  # sweeps that share a study add their runs from several threads


@dataclass(frozen=True, repr=False)
class Recommendation:
    """`settings` can be passed to `build_graph`. `row` is its row of the summary, with its model."""

    settings: dict[str, Any]
    row: dict[str, Any]
    reason: str

    def __repr__(self) -> str:
        return self.reason


class Study:
    """The runs of a sweep, and what they say.

    Args:
        folder: Where its runs are saved. Those that are there are opened, and each new one is added.
            A folder that was saved without graphs gets none.

    >>> study = rs.Study("my-sweep")
    >>> _ = await rs.sweep(rs.sample.document(3000), model=rs.RuleModel(), chunk_size=[500, 900], study=study)
    >>> study.summary["chunk_size"].tolist()
    [500, 900]
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = None if folder is None else Path(folder).expanduser()
        self.records: list[MeasuredRun] = _read(self.folder) if self.folder else []
        self.saves_graphs = any(self.graphs) or not self.records
        self.whole = self  # the study that this one was selected from
        # What the rows cannot hold, so that more runs can be made like them. None of it is ever saved.
        self.sources: list[Document] = []  # the documents that `tune` took its excerpts from
        self.given: dict[str, dict[str, Any]] = {}  # for each `origin`, the keywords of its sweep

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Study:
        """A saved study. Runs that are added to it are saved there too.

        Args:
            folder: Where it was saved.
        """
        study = cls(folder)
        if not study.records:
            raise InputError(f"there is no saved study in {folder}")
        return study

    def save(self, folder: str | os.PathLike[str], *, graphs: bool = True) -> Path:
        """Add these runs to a folder, with any measures that they have gained since they were saved there.

        Args:
            folder: A new folder, or one that holds a study.
            graphs: If false, the folder gets no text or name from the documents, now or later.
        """
        saved = Study(folder)
        if not graphs and any(saved.graphs):
            raise InputError(f"{folder} holds graphs already: save to another folder")
        if not graphs:
            saved.saves_graphs = False
        there = {run.key: run for run in saved.records}
        runs = []
        for run in self.records:
            earlier = there.get(run.key, run)
            if earlier.row["started"] != run.row["started"]:
                raise InputError(f"{folder} holds another run of the same setting: save to another folder")
            runs.append(replace(run, graph=run.graph or earlier.graph))
        saved.add(*runs)
        return Path(folder).expanduser()

    def add(self, *runs: MeasuredRun) -> None:
        """Keep these runs, and save them if the study has a folder.

        Args:
            runs: `records` of a study. Each takes the place of any with the same setting and repeat.
        """
        with ADDING:
            self.records = list({run.key: run for run in (*self.records, *runs)}.values())
            if not self.folder:
                return
            write_whole(self.folder / "study.json", msgspec.json.encode({"format": FORMAT}))
            for run in runs:
                saved = run if self.saves_graphs else replace(run, graph=None)
                content = gzip.compress(msgspec.json.encode(saved), compresslevel=3, mtime=0)
                write_whole(self.folder / "runs" / f"{run.key}.json.gz", content)
            write_whole(self.folder / "runs.csv", to_csv(self.runs).encode())

    def remove(self, index: int) -> None:
        """Drop a run, also from the study's folder. A sweep that asks for it will make it again.

        Args:
            index: Its row in `runs`, counting from 0, or -1 for the latest.
        """
        if index not in range(-len(self.records), len(self.records)):
            raise InputError(f"there is no run {index!r} among the study's {len(self.records)}")
        run = self.records.pop(index)
        if self.folder:
            (self.folder / "runs" / f"{run.key}.json.gz").unlink(missing_ok=True)
        self.add()

    def select(self, **values: Any) -> Study:
        """Part of the study, such as `study.select(replies="open", concurrency=[1, 8])`.

        Args:
            values: For each named column, the value that a run must have, or a list of those it may have.
        """
        chosen = Study()
        vars(chosen).update(vars(self), folder=None, records=list(self.records))
        for name, value in values.items():
            if self.records and not any(name in row for row in self.rows):
                raise InputError(f"the runs have no column {name!r}")
            wanted = list(always_iterable(value))
            chosen.records = [run for run in chosen.records if run.row.get(name) in wanted]
        return chosen

    @property
    def rows(self) -> list[dict[str, Any]]:
        return [run.row for run in self.records]

    @property
    def graphs(self) -> list[Graph | None]:
        """The graph behind each row of `runs`, or None if it was saved without."""
        return [run.graph for run in self.records]

    @property
    def runs(self) -> pd.DataFrame:
        """A row a run: its settings, provenance, times, counts and drift."""
        return pd.DataFrame(self.rows)

    @property
    def summary(self) -> pd.DataFrame:
        """A row a setting: the mean of each measure over its repeats, the 95% margin, and stability."""
        return analysis.summary(self.records)

    @property
    def effects(self) -> pd.DataFrame:
        """A row for each varied setting and measure, saying whether its effect stands out from the noise."""
        return analysis.effects(self.records)

    @property
    def setup_names(self) -> dict[str, str]:
        """What tells each `setup` from others with its model and slots, such as "temperature 0.7"."""
        traits = {}
        for row in self.rows:
            own = {name: row.get(name) for name in ("model", "slots", "server", "context", "temperature")}
            traits[row["setup"]] = own | json.loads(row.get("model_options", "{}"))  # old runs lack it
        names = {}
        for number, (setup, own) in enumerate(traits.items(), 1):
            rivals = [t for t in traits.values() if (t["model"], t["slots"]) == (own["model"], own["slots"])]
            said = [f"{name} {own[name]}" for name in own if any(t.get(name) != own[name] for t in rivals)]
            if rivals.count(own) > 1:  # they differ in what a study does not save, such as the address
                said.append(f"set-up {number}")
            names[setup] = ", ".join(said) or f"temperature {own['temperature']}"
        return names

    def recommend(
        self, *, max_drift: float | None = None, max_seconds: float | None = None, floor: float = 0.8
    ) -> Recommendation:
        """The fastest setting within the budgets, or given only `max_seconds`, the one that drifts least.

        In a study that `tune` made, the times are those that it predicted for the whole documents.

        Args:
            max_drift: The most variant pairs an entity, as extracted.
            max_seconds: The longest that a build may take.
            floor: The share of the best coverage, and of the most facts, that a setting must reach.
        """
        forecasts = [run.forecast for run in self.records if run.forecast]
        table = pd.DataFrame(forecasts) if forecasts else self.summary
        row, reason = analysis.best_setting(table, max_drift, max_seconds, floor)
        if forecasts:
            reason += row["note"]
        return Recommendation(self.settings_of(row), row, reason)

    def settings_of(self, row: dict[str, Any]) -> dict[str, Any]:
        """The keywords for `build_graph` that a run was made with.

        A study that was opened from a folder lacks its embedder and cluster, and has only the names
        of its functions. A build refuses such a name, so put the function in its place.

        Args:
            row: A row of `runs` or `summary`.
        """
        given = self.given.get(origin(row), {})
        settings = {name: row[name] for name in AXES}
        for name, saved in json.loads(row["other_settings"]).items():
            if name in given:
                settings[name] = given[name]
            elif name == "overrides":
                settings[name] = Overrides(**saved)
            elif name == "limiter":
                settings[name] = CallLimiter(saved)
            elif name not in OBJECTS:
                settings[name] = saved
        if settings["replies"] == "guided":  # a kind of reply that is gone, in studies of format 1
            del settings["replies"]
        return settings

    def __repr__(self) -> str:
        return f"<Study: {len(self.records)} runs>"


def _read(folder: Path) -> list[MeasuredRun]:
    file = folder / "study.json"
    try:
        if not file.exists():
            if folder.is_file() or (folder / "runs.csv").exists():
                raise InputError(f"{folder} holds something other than a study: name another folder")
            return []
        version = msgspec.json.decode(file.read_bytes(), type=dict[str, int])["format"]
        if version > FORMAT:
            raise InputError(
                f"{folder} has study format {version}, and we read {FORMAT}: upgrade redstring-lab"
            )
        runs = []
        for file in folder.glob("runs/[!.]*.json.gz"):
            runs.append(_restored(msgspec.json.decode(gzip.decompress(file.read_bytes()), type=MeasuredRun)))
        return sorted(runs, key=lambda run: run.row["started"])
    except (OSError, EOFError, KeyError, zlib.error, msgspec.DecodeError) as error:
        raise InputError(f"cannot read {file} ({error}): restore it, or delete it to run it again") from error


def _restored(run: MeasuredRun) -> MeasuredRun:
    """A saved run with its NaNs, which JSON lacks, and with the length of each call's chunk.

    Earlier versions saved the expected tokens of the prompt instead: those of the chunk, 144 of
    instructions, and after the first batch 8 for each name that could be carried over.
    """
    row: dict[str, Any] = {name: math.nan if value is None else value for name, value in run.row.items()}
    for call in run.calls:
        if not call.characters:
            tokens = call.expected_prompt - 144
            if row["carryover"] != "none" and call.chunk >= row["concurrency"]:
                tokens -= 8 * row["carryover_size"]
            call.characters = min(row["chunk_size"], max(1, round(tokens * CHARACTERS_A_TOKEN)))
    return replace(run, row=row)
