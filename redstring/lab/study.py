"""The runs of a sweep, in memory and in a folder."""

from __future__ import annotations

import gzip
import math
import os
import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from ..errors import InputError
from ..export import to_csv, write_whole
from ..extraction.extractor import AnyModel
from ..graph import Graph
from . import analysis
from .runs import Run

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 2  # format 1 lacks only fields that have defaults, so it is read as it is


class Study:
    """The runs of a sweep. Given a `folder`, it opens the runs saved there and saves each new one.

    >>> study = await sweep("paper.pdf", model=model, chunk_size=[1500, 3000], study=Study("sweeps/paper"))
    >>> study.runs, study.summary, study.effects, study.recommend(max_seconds=60)
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = None if folder is None else Path(folder).expanduser()
        self.records: list[Run] = _read(self.folder) if self.folder else []
        # What made the runs of each (setup, other_settings), so that more can be added. It is never saved.
        self.makers: dict[tuple[str, str], tuple[AnyModel, dict[str, Any]]] = {}

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Study:
        """A saved study. Runs that are added to it leave the folder as it is."""
        study = cls(folder)
        if not study.records:
            raise InputError(f"there is no saved study in {folder}")
        study.folder = None
        return study

    def save(self, folder: str | os.PathLike[str], *, graphs: bool = True) -> Path:
        """Add these runs to a folder. Without `graphs`, it gets no text or name from the documents."""
        saved = Study(folder)
        assert saved.folder
        if not graphs and any(run.graph for run in saved.records):
            raise InputError(f"{folder} holds graphs already: save to another folder")
        kept = {run.key: run for run in saved.records}
        for run in self.records:
            if (old := kept.get(run.key)) and old.row["started"] != run.row["started"]:
                raise InputError(f"{folder} holds another run of the same setting: save to another folder")
        saved.add(
            *(run if graphs else replace(run, graph=None) for run in self.records if run.key not in kept)
        )
        return saved.folder

    def add(self, *runs: Run) -> None:
        """Each run takes the place of any with the same setting and repeat."""
        keys = {run.key for run in runs}
        self.records = [*(run for run in self.records if run.key not in keys), *runs]
        if self.folder:
            write_whole(self.folder / "study.json", msgspec.json.encode({"format": FORMAT}))
            for run in runs:
                content = gzip.compress(msgspec.json.encode(run), compresslevel=3, mtime=0)
                write_whole(self.folder / "runs" / f"{run.key}.json.gz", content)
            write_whole(self.folder / "runs.csv", to_csv(self.runs).encode())

    def select(self, **values: Any) -> Study:
        """The runs in which each named column has this value, or one of this list.

        >>> study.select(replies="open", concurrency=[1, 8])
        """
        chosen = Study()
        chosen.records, chosen.makers = self.records, self.makers
        for name, value in values.items():
            if self.records and not any(name in row for row in self.rows):
                raise InputError(f"the runs have no column {name!r}")
            wanted = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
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
        import pandas as pd

        return pd.DataFrame(self.rows)

    @property
    def summary(self) -> pd.DataFrame:
        """A row a setting: the mean of each measure over its repeats, the 95% margin, and stability."""
        return analysis.summary(self.records)

    @property
    def effects(self) -> pd.DataFrame:
        """A row for each varied setting and measure, saying whether its effect stands out from the noise."""
        return analysis.effects(self.records)

    def recommend(
        self, *, max_drift: float | None = None, max_seconds: float | None = None, floor: float = 0.8
    ) -> analysis.Recommendation:
        """The fastest setting within the budgets, or given only `max_seconds`, the one that drifts least.

        It must have at least `floor` of the best coverage, and of the most facts, that any setting has.
        """
        return analysis.recommend(self.summary, max_drift, max_seconds, floor)

    def __repr__(self) -> str:
        return f"<Study: {len(self.records)} runs>"


def _read(folder: Path) -> list[Run]:
    file = folder / "study.json"
    try:
        if not file.exists():
            if folder.is_file() or (folder / "runs.csv").exists():
                raise InputError(f"{folder} holds something other than a study: name another folder")
            return []
        if (version := msgspec.json.decode(file.read_bytes(), type=dict[str, int])["format"]) > FORMAT:
            raise InputError(
                f"{folder} has study format {version}, and we read {FORMAT}: upgrade redstring-lab"
            )
        runs = []
        for file in folder.glob("runs/[!.]*.json.gz"):
            run = msgspec.json.decode(gzip.decompress(file.read_bytes()), type=Run)
            # JSON has no NaN.
            runs.append(replace(run, row={k: math.nan if v is None else v for k, v in run.row.items()}))
        return sorted(runs, key=lambda run: run.row["started"])
    except (OSError, EOFError, KeyError, zlib.error, msgspec.DecodeError) as error:
        raise InputError(f"cannot read {file} ({error}): restore it, or delete it to run it again") from error
