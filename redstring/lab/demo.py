"""A first tour: a real model's naming drift from recorded runs, then a graph of the sample's opening."""

from collections.abc import Callable
from pathlib import Path

import matplotlib

import redstring as rs
from redstring.tools import AnyModel, to_csv, write_whole

from .lessons import lessons_folder

matplotlib.use("agg")  # only the command line comes here, and its pictures go to files

OPENING = 1400  # characters; the default model on two cores reads about 25 a second


async def demo(model: AnyModel, folder: Path, say: Callable[[str], None]) -> None:
    recorded = rs.Study.load(lessons_folder() / "runs" / "reproduction")
    recorded = recorded.select(replies="open", slots=8, chunk_size=[1500, 2000, 3000], carryover="recent")
    for row in recorded.rows:
        row["source"] = "recorded, not run on this machine"
    draw_drift(recorded, folder)
    write_whole(folder / "runs.csv", to_csv(recorded.runs).encode())
    say(f"1/3 Drew {folder / 'drift.png'}: naming drift in recorded runs of {recorded.rows[0]['model']}.")

    store = None
    try:
        async with rs.open_store(folder / "graph.db"):
            store = folder / "graph.db"
    except rs.StoreError as error:
        say(f"The graph will not be stored: {error}.")

    say("2/3 Starting the model.")
    if isinstance(model, rs.LocalModel):
        try:
            await model.start()
        except rs.ModelError as error:
            raise rs.ModelError(
                f"{error}. {folder / 'drift.png'} is there all the same. "
                "Run the demo again to go on, or add --model rules to build without a model"
            ) from error

    text = rs.sample.document()
    if not isinstance(model, rs.RuleModel):
        opening = rs.sample.document(OPENING)
        _title, _note, story = opening.text.split("\n\n", 2)
        text = rs.Document(story, opening.source)
    say(f"3/3 Reading {len(text.text):,} characters of a model-written sample.")
    graph = await rs.build_graph(text, model=model, store=store, chunk_size=800, overlap=0)
    rs.plot.save(rs.plot.graph(graph), folder / "graph.png")
    say(f"{graph.summary}. The first facts, each with its sentence:")
    for sentence, facts in graph.triples.head(8).groupby("sentence", sort=False):
        say(f'  "{sentence}"')
        for fact in facts.itertuples():
            say(f"      {fact.source_name} -[{fact.predicate}]-> {fact.target_name}")
    files = "graph.png, graph.db" if store else "graph.png"
    say(f"In {folder}: this graph ({files}), and the recorded runs (drift.png, runs.csv).")


def draw_drift(study: rs.Study, folder: Path) -> None:
    by_size = study.runs["chunk_size"].nunique() > 1 or study.runs["concurrency"].nunique() == 1
    rs.plot.save(rs.plot.drift(study, "chunk_size" if by_size else "concurrency"), folder / "drift.png")
