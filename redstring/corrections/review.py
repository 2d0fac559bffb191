"""The review sheet: a graph's joins, doubts, entities and facts, with columns for the user's decisions."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from ..consolidation import doubtful_pairs
from ..errors import InputError
from ..export import to_csv, write_whole
from ..graph import Graph, table
from ..records import normalise
from .decisions import KEYED

COLUMNS = (
    "kind name predicate other_name type decision new_name new_type choices note document passage "
    "other_passage key"
)
PAIR_CHOICES = "same, different"
CHOICES = {"doubt": PAIR_CHOICES, "join": PAIR_CHOICES, "entity": "drop", "fact": "drop", "your fact": "add"}
CONTEXT = 120  # characters on each side of a name
LONGEST_SENTENCE = 1000  # a spreadsheet's cell has a limit
SheetRow = dict[str, str]


def write_review(graph: Graph, path: str | os.PathLike[str]) -> Path:
    """Write a CSV file in which to correct a graph with a spreadsheet. `read_review` reads it back.

    It has a row for each doubtful pair, join, entity and fact, with the words of the text.

    Args:
        graph: What a build or a store gave, or a part of that from `about`.
        path: A name that ends in .csv. A file that is there already is never overwritten.

    >>> graph = await rs.build_graph(rs.sample.document(), model=rs.RuleModel())
    >>> rs.write_review(graph, "review.csv").name
    'review.csv'
    """
    if not isinstance(graph, Graph):
        raise InputError(f"write_review takes the Graph that a build or a store gave, not {type(graph)}")
    target = Path(path).expanduser()
    if target.suffix.lower() != ".csv":
        raise InputError(f"cannot write {target}: a review sheet's name must end in .csv")
    rows = [{"kind": "your fact", "note": "Write a name, a predicate and an other_name, and decide: add"}]
    for row in _rows(graph):
        # A spreadsheet makes a date of SEPT2, and may lose letters that it cannot save. This it leaves alone.
        key = json.dumps([row.get(column, "") for column in KEYED])
        rows.append(row | {"key": key})
    cells = ([_cell(row, column) for column in COLUMNS.split()] for row in rows)
    content = to_csv(table(cells, COLUMNS)).encode("utf-8-sig", errors="backslashreplace")
    if target.is_file() and target.read_bytes() != content:
        raise InputError(f"{target} is there already and may hold your work: delete it, or name another file")
    write_whole(target, content)
    return target


def _cell(row: SheetRow, column: str) -> str:
    text = CHOICES[row["kind"]] if column == "choices" else row.get(column, "")
    return text if column == "key" else " ".join(text.split())


def _rows(graph: Graph) -> Iterator[SheetRow]:
    for pair in doubtful_pairs(graph).to_dict("records"):
        shown = {name: pair[name] for name in ("name", "other_name", "type", "document", "passage")}
        yield shown | {"kind": "doubt", "note": pair["reason"], "other_passage": pair["other_passage"]}

    places = _first_places(graph)
    entities = {entity.id: entity for part in graph.parts for entity in part.entities}

    def place(id: str, name: str = "") -> SheetRow:
        return places.get((id, normalise(name))) or places.get((id, ""), {})

    joins = [(m.name, m.entity_id, m.into, m.reason) for m in graph.merges.itertuples()]
    for entity in entities.values():
        spelled = (alias for alias in entity.aliases if (entity.id, normalise(alias)) in places)
        joins += [(alias, entity.id, entity.id, "read as a form of that name") for alias in spelled]
    listed = set()
    for name, id, into, reason in joins:
        head = entities[into]
        if (name, head.name) not in listed:
            listed.add((name, head.name))
            other = {"other_name": head.name, "other_passage": place(into, head.name).get("passage", "")}
            yield {"kind": "join", "name": name, "type": head.type, "note": reason} | place(id, name) | other

    for row in graph.entities.itertuples():
        note = f"{row.mentions} mention(s)"
        if row.aliases:
            note += f", also as {'; '.join(row.aliases)}"
        yield {"kind": "entity", "name": row.name, "type": row.type, "note": note} | place(row.id)

    for fact in graph.triples.fillna({"document": ""}).to_dict("records"):
        yield {
            "kind": "fact",
            "name": fact["source_name"],
            "predicate": fact["predicate"],
            "other_name": fact["target_name"],
            "note": ", ".join(flag for flag in ("added", "inferred", "guessed") if fact[flag]),
            "document": fact["document"],
            "passage": fact["sentence"][:LONGEST_SENTENCE],
        }


def _first_places(graph: Graph) -> dict[tuple[str, str], SheetRow]:
    """By an entity's id and a spelling, where that is first written. The spelling "" stands for any."""
    places: dict[tuple[str, str], SheetRow] = {}
    for part in graph.parts:
        text = part.document.text
        for mention in part.mentions:
            key = mention.entity_id, normalise(text[mention.start : mention.end])
            if key not in places:
                passage = text[max(0, mention.start - CONTEXT) : mention.end + CONTEXT]
                places[key] = {"document": part.document.source, "passage": passage}
                places.setdefault((mention.entity_id, ""), places[key])
    return places
