"""True duplicates, from labels that say which extracted names are one entity.

A study's folder has each run's names in `names/`, and the labels for all of them in `entities.csv`.
"""

import csv
import io
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

import pandas as pd

import redstring as rs
from redstring.lab.grading import ratio
from redstring.tools import normalise, write_whole

FILE = "entities.csv"
COLUMNS = ["name", "type", "entity"]
LEFT_OUT = {"-", "?"}
MEASURES = ["duplicates_extracted", "duplicates", "wrong_joins", "true_pairs", "seen_pairs", "left_out"]
TASK = """\
The names below were extracted from the article that comes with this sheet. Say what each stands for there.

Fill in `entity` with the thing's fullest name. Rows that stand for the same thing get exactly the same
entity, and rows for different things never do. A book, its film, its series and its hero are four things,
and so are a person, their family, a country and its adjective.
`type` is only the extractor's guess. Use it to choose where the article has one name for several things,
and ignore it otherwise.
Write `-` if the name stands for no one thing (a fragment, a list, a whole clause), and `?` if you cannot tell
which of several it is.

Reply with the table alone, as CSV, with every row and with `name` and `type` unchanged."""

Name = tuple[str, str]  # as normalised, and its type
Labels = dict[Name, list[str]]  # each with its row of the file


def read_names(folder: Path, key: str) -> pd.DataFrame | None:
    file = folder / "names" / f"{key}.csv"
    return pd.read_csv(file, dtype=str, keep_default_na=False) if file.exists() else None


def read_labels(file: Path) -> Labels:
    """The rows that have an entity. A header, blank lines and a Markdown fence are passed over."""
    labels: Labels = {}
    lines = csv.reader(io.StringIO(file.read_text("utf-8-sig")), skipinitialspace=True)
    for line in lines:
        row = [cell.strip() for cell in line]
        if not any(row) or row == COLUMNS or row[0].startswith("```"):
            continue
        if len(row) != len(COLUMNS):
            raise rs.InputError(f"{file}, line {lines.line_num}: give name,type,entity, and quote any comma")
        name, type, entity = row
        if entity and labels.setdefault((normalise(name), type), row)[2] != entity:
            raise rs.InputError(
                f"{file}, line {lines.line_num}: {name!r} has another label on an earlier line"
            )
    return labels


def labels_of(folder: Path) -> Labels:
    return read_labels(folder / FILE) if (folder / FILE).exists() else {}


def names_of(folder: Path, keys: Iterable[str]) -> dict[Name, str]:
    """Every name of these runs with one of its spellings, sorted, so that nothing shows where it is from."""
    names = {}
    for key in keys:
        if (table := read_names(folder, key)) is not None:
            names |= {(normalise(row.name), row.type): row.name for row in table.itertuples()}
    if not names:
        raise rs.InputError(f"{folder} has no names of runs on the article: give the folder of --keep")
    return dict(sorted(names.items()))


def as_csv(rows: Iterable[list[str]]) -> str:
    return pd.DataFrame(list(rows), columns=COLUMNS).to_csv(index=False, lineterminator="\n")


def sheet(folder: Path, keys: Iterable[str]) -> str:
    """What to hand to a labeller. It shows no run, setting or join."""
    labels = labels_of(folder)
    names = names_of(folder, keys)
    rows = [[spelling, name[1], ""] for name, spelling in names.items() if name not in labels]
    if not rows:
        return f"None of the {len(names)} names in {folder / 'names'} lacks a label."
    parts = [TASK]
    if known := sorted({entity for _, _, entity in labels.values()} - LEFT_OUT):
        parts += ["These entities are in use. Copy one exactly wherever it is meant:", "\n".join(known)]
    return "\n\n".join([*parts, as_csv(rows)]).rstrip()


def take_answers(folder: Path, keys: Iterable[str], file: Path) -> str:
    """Add a labeller's rows to the labels, or none if one is faulty. Says what was done."""
    names = names_of(folder, keys)
    answers = read_labels(file)
    if unknown := [row[:2] for name, row in answers.items() if name not in names]:
        raise rs.InputError(f"{file} has {len(unknown)} name(s) that no run has, such as {unknown[:3]}")
    before = labels_of(folder)
    labels = before | answers
    write_whole(folder / FILE, as_csv(labels[name] for name in sorted(labels)).encode())
    changed = sum(before[name][2] != labels[name][2] for name in before)
    return (
        f"{folder / FILE} has {len(labels) - len(before)} new and {changed} changed label(s). "
        f"{len(names.keys() - labels.keys())} name(s) still lack one."
    )


def measure(names: pd.DataFrame | None, labels: Labels) -> dict[str, float]:
    """A run's `MEASURES`, or none if a name of it lacks a label. docs/measures.md defines them."""
    if names is None or names.empty:
        return {}
    nodes = []  # each one's name, true entity, and the group that consolidation put it in
    for row in names.itertuples():
        name = normalise(row.name), row.type
        if name not in labels:
            return {}
        group = (normalise(row.joined_to), row.joined_to_type) if row.joined_to else name
        if (entity := labels[name][2]) not in LEFT_OUT:
            nodes.append((row.name.lower(), normalise(entity), group))
    entities = len({entity for _, entity, _ in nodes})
    groups = len({group for _, _, group in nodes})
    pieces = len({(entity, group) for _, entity, group in nodes})

    # The proxy compares spellings, so two nodes that differ in type alone make no pair here.
    spellings = sorted({(name, entity) for name, entity, _ in nodes})
    same = {frozenset((a, b)) for (a, one), (b, other) in combinations(spellings, 2) if one == other}
    variants = set(map(frozenset, rs.list_variant_pairs(name for name, _ in spellings)))
    return {
        "duplicates_extracted": ratio(len(nodes) - entities, entities),
        "duplicates": ratio(pieces - entities, entities),
        "wrong_joins": ratio(pieces - groups, len(nodes) - groups),
        "true_pairs": ratio(len(variants & same), len(variants)),
        "seen_pairs": ratio(len(variants & same), len(same)),
        "left_out": 1 - len(nodes) / len(names),
    }
