"""A first tour: a graph of the sample's opening, a small sweep, and a picture of each."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib

from .. import sample
from ..build import build_graph
from ..export import to_csv, write_whole
from ..extraction.rule_model import RuleModel
from ..models.base import Model
from . import plot
from .study import Study
from .sweep import sweep

matplotlib.use("agg")  # only the command line comes here, and its pictures go to files

# A model on two cores reads about 60 characters a second, and the demo reads its text five times.
OPENING = 2200
MODEL_GRID: dict[str, Any] = {"chunk_size": [600, 1100], "concurrency": [1, 4], "overlap": 0}
RULES_GRID = {"chunk_size": [500, 1000, 2000, 3000], "concurrency": [1, 8]}


async def demo(model: Model, folder: Path, say: Callable[[str], None]) -> None:
    rules = isinstance(model, RuleModel)
    opening = sample.document(OPENING)
    say(f"1/3 Building a graph from the first {len(opening.text):,} characters of a model-written sample.")
    graph = await build_graph(opening, model=model, store=folder / "graph.db", chunk_size=1200, overlap=0)
    say(f"    {graph.summary}")
    for fact in graph.triples.query("predicate != 'related to'").head(5).itertuples():
        say(f"    {fact.source_name} -[{fact.predicate}]-> {fact.target_name}")
    plot.save(plot.graph(graph), folder / "graph.png")

    say(f"2/3 Sweeping chunk size against concurrency on {'the whole sample' if rules else 'the same text'}.")
    text, grid = (sample.document(), RULES_GRID) if rules else (opening, MODEL_GRID)
    study = await sweep(text, model=model, **grid)
    write_whole(folder / "runs.csv", to_csv(study.runs).encode())
    draw_drift(study, folder)

    say(f"3/3 Done. In {folder}: graph.png, drift.png, runs.csv, and the stored graph, graph.db.")


def draw_drift(study: Study, folder: Path) -> None:
    by_size = study.runs["chunk_size"].nunique() > 1 or study.runs["concurrency"].nunique() == 1
    plot.save(plot.drift(study, "chunk_size" if by_size else "concurrency"), folder / "drift.png")
