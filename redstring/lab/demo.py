"""A first tour: a real model's naming drift from recorded runs, then a graph of the sample's opening."""

from collections.abc import Callable
from pathlib import Path

import matplotlib

from .. import sample
from ..build import build_graph
from ..errors import ModelError
from ..export import to_csv, write_whole
from ..extraction.extractor import AnyModel
from ..extraction.rule_model import RuleModel
from ..models.local import LocalModel
from ..records import Document
from ..store.library import CannotLoad, load_ladybug
from . import plot
from .lessons import lessons_folder
from .study import Study

matplotlib.use("agg")  # only the command line comes here, and its pictures go to files

OPENING = 1400  # characters; the default model on two cores reads about 25 a second
CHUNK_SIZE = 800


async def demo(model: AnyModel, folder: Path, say: Callable[[str], None]) -> None:
    recorded = _recorded_runs()
    draw_drift(recorded, folder)
    write_whole(folder / "runs.csv", to_csv(recorded.runs).encode())
    say(f"1/3 Drew {folder / 'drift.png'}: naming drift in recorded runs of {recorded.rows[0]['model']}.")

    try:
        load_ladybug()
        store: Path | None = folder / "graph.db"
    except CannotLoad as error:
        say(f"The graph will not be stored: {error}.")
        store = None

    say("2/3 Starting the model.")
    if isinstance(model, LocalModel):
        try:
            await model.start()
        except ModelError as error:
            advice = "Run the demo again to go on, or add --model rules to build without a model"
            raise ModelError(f"{error}. {folder / 'drift.png'} is there all the same. {advice}") from error

    text = sample.document() if isinstance(model, RuleModel) else _opening()
    say(f"3/3 Reading {len(text.text):,} characters of a model-written sample.")
    graph = await build_graph(text, model=model, store=store, chunk_size=CHUNK_SIZE, overlap=0)
    plot.save(plot.graph(graph), folder / "graph.png")
    say(f"{graph.summary}. The first facts, each with its sentence:")
    for sentence, facts in graph.triples.head(8).groupby("sentence", sort=False):
        say(f'  "{sentence}"')
        for fact in facts.itertuples():
            say(f"      {fact.source_name} -[{fact.predicate}]-> {fact.target_name}")
    files = "graph.png, graph.db" if store else "graph.png"
    say(f"In {folder}: this graph ({files}), and the recorded runs (drift.png, runs.csv).")


def _opening() -> Document:
    """The story's first paragraphs, without its title and its note."""
    opening = sample.document(OPENING)
    return Document(opening.text.split("\n\n", 2)[2], opening.source)


def _recorded_runs() -> Study:
    """The grid of the reproduction, on a Wikipedia article."""
    study = Study.load(lessons_folder() / "runs" / "reproduction")
    study = study.select(replies="open", slots=8, chunk_size=[1500, 2000, 3000], carryover="recent")
    for row in study.rows:
        row["source"] = "recorded, not run on this machine"
    return study


def draw_drift(study: Study, folder: Path) -> None:
    by_size = study.runs["chunk_size"].nunique() > 1 or study.runs["concurrency"].nunique() == 1
    plot.save(plot.drift(study, "chunk_size" if by_size else "concurrency"), folder / "drift.png")
