"""A copy of the study that can be committed: its rows, replies and names, without the article."""

import gzip
import json
from dataclasses import replace
from pathlib import Path

import pandas as pd

import redstring as rs
from redstring.export import write_whole
from redstring.lab.runs import MeasuredRun

from ..excerpts import without_excerpts


def exchange(study: rs.Study, folder: Path) -> None:
    """Give the study and the folder each other's runs. Of two with one key, the later stands."""
    kept = rs.Study(folder)
    if any(kept.graphs):
        raise rs.InputError(f"{folder} holds graphs, which quote the article: keep the runs elsewhere")
    for run in newer(study, kept):
        keep(run, folder)
    if runs := newer(kept, study):
        study.add(*runs)


def newer(study: rs.Study, other: rs.Study) -> list[MeasuredRun]:
    started = {run.key: run.row["started"] for run in other.records}
    return [run for run in study.records if run.row["started"] > started.get(run.key, "")]


def keep(run: MeasuredRun, folder: Path) -> None:
    """The row is written last, so that a run that the folder lists has its replies and names there."""
    if run.graph:
        write_whole(folder / "replies" / f"{run.key}.jsonl.gz", gzip.compress(replies(run.graph), mtime=0))
        write_whole(folder / "names" / f"{run.key}.csv", names(run.graph).to_csv(index=False).encode())
    # `Study.save` would refuse a run that was made again after failed chunks.
    rs.Study(folder).add(replace(run, graph=None))


def replies(graph: rs.Graph) -> bytes:
    """A line a call. `bench.excerpts.with_excerpts(reply, article)` gives the reply as it was written."""
    text = graph.parts[0].document.text
    lines = []
    for call in sorted(graph.call_log, key=lambda call: (call.chunk or 0, call.start)):
        reply = without_excerpts(call.reply, text)
        record = {"chunk": call.chunk, "carryover": call.carryover, "outcome": call.outcome, "reply": reply}
        lines.append(json.dumps(record) + "\n")
    return "".join(lines).encode()


def names(graph: rs.Graph) -> pd.DataFrame:
    """A row for each extracted name. `joined_to` is empty for the head of a group and for a name alone."""
    part = graph.parts[0]
    entities = {entity.id: entity for entity in part.entities}
    first_chunk = graph.extracted.mentions.groupby("entity_id")["chunk"].min()
    rows = []
    for entity in part.entities:
        head = entities.get(graph.heads.get(entity.id))
        joined_to = (head.name, head.type) if head else ("", "")
        rows.append((entity.name, entity.type, first_chunk.get(entity.id), *joined_to))
    table = pd.DataFrame(rows, columns=["name", "type", "first_chunk", "joined_to", "joined_to_type"])
    return table.astype({"first_chunk": "Int64"}).sort_values(["first_chunk", "name", "type"])
