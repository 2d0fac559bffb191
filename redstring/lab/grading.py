"""Grade a graph, or a way of grouping names, against labelled documents. See docs/measures.md."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..graph import DocumentGraph, Graph
from ..records import UNTYPED, Document, make_id, normalise
from ..text.tables import json_lines
from ..text.tidying import tidy
from .runs import ratio

Grouping = Callable[[list[tuple[str, str]], str], Iterable[Iterable[tuple[str, str]]]]


@dataclass(frozen=True)
class GoldEntity:
    """A real entity, with every name that the document has for it."""

    id: str
    type: str
    names: tuple[str, ...]


@dataclass(frozen=True)
class Gold:
    """A document and its labels. `relations` are `(source id, type, target id)`."""

    document: Document
    entities: tuple[GoldEntity, ...]
    relations: tuple[tuple[str, str, str], ...] = ()

    @classmethod
    def from_dict(cls, labels: Mapping[str, Any]) -> Gold:
        """Read one record of a label file.

        >>> Gold.from_dict({"id": "a", "text": "Ada wrote.", "entities": [{"id": "1", "names": ["Ada"]}]})
        """
        document = Document(_field(labels, "text", str), source=_id(labels, "id"))
        entities = tuple(map(_entity, _field(labels, "entities", list)))
        relations = tuple(
            (
                _id(r, "source", "a relation"),
                _field(r, "type", str, default=""),
                _id(r, "target", "a relation"),
            )
            for r in _field(labels, "relations", list, default=[])
        )
        ids = Counter(entity.id for entity in entities)
        if repeated := [id for id, count in ids.items() if count > 1]:
            raise InputError(f"two entities have the id {repeated[0]!r}")
        if unknown := [id for source, _, target in relations for id in (source, target) if id not in ids]:
            raise InputError(f"a relation points to {unknown[0]!r}, which is no entity's id")
        return cls(document, entities, relations)

    @property
    def id(self) -> str:
        return self.document.source

    @property
    def text(self) -> str:
        return self.document.text

    @property
    def digests(self) -> tuple[str, str]:
        """The hash of its text as it is, and as it would be read from a file."""
        return self.document.digest, make_id(tidy(self.text))


def _field(record: Any, key: str, kind: Any, owner: str = "the document", default: Any = None) -> Any:
    if not isinstance(record, Mapping):
        raise InputError(f"{owner} must be a JSON object, not {record!r:.40}")
    value = default if record.get(key) is None else record[key]
    if value is None:
        raise InputError(f'{owner} has no "{key}"')
    if not isinstance(value, kind):
        raise InputError(
            f'"{key}" of {owner} must be {"a list" if kind is list else "text"}, not {value!r:.40}'
        )
    return value


def _id(record: Any, key: str, owner: str = "the document") -> str:
    return str(_field(record, key, str | int, owner))


def _entity(record: Any) -> GoldEntity:
    id = _id(record, "id", "an entity")
    names = _field(record, "names", list, f"entity {id!r}")
    if not names or not all(isinstance(name, str) and name.strip() for name in names):
        raise InputError(f'"names" of entity {id!r} must list one or more names, not {names!r:.40}')
    return GoldEntity(id, _field(record, "type", str, f"entity {id!r}", UNTYPED), tuple(names))


def read_gold(path: str | os.PathLike[str]) -> list[Gold]:
    """The labelled documents of a JSON Lines file.

    >>> golds = read_gold("labels.jsonl")
    >>> graph = await build_graph([gold.document for gold in golds], model=RuleModel())
    """
    golds: dict[str, Gold] = {}
    try:
        for number, record in json_lines(Path(path).expanduser()):
            try:
                if isinstance(record, InputError):
                    raise record
                gold = Gold.from_dict(record)
                if golds.setdefault(gold.id, gold) is not gold:
                    raise InputError(f"an earlier document has the id {gold.id!r}")
            except InputError as error:
                raise InputError(f"{path}, line {number}: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if not golds:
        raise InputError(f"{path} has no labelled documents")
    return list(golds.values())


def grade(graph: Graph, golds: Iterable[Gold]) -> dict[str, float]:
    """Entity, linked-pair and merging scores, from counts summed over `golds`. NaN: nothing to measure.

    Each of `golds` must be in the graph, where it is found by its text.

    >>> grade(graph, golds)["entity_f1"], grade(graph.extracted, golds)["extra_nodes"]
    """
    parts = defaultdict(list)
    for part in graph.parts:
        parts[part.document.digest].append(part)
    inferred, owner = defaultdict(list), {e.id: e.document_id for part in graph.parts for e in part.entities}
    for triple in graph.theory.inferred:
        inferred[owner[triple.source]].append(triple)
    counts: Counter[str] = Counter()
    for gold in golds:
        if not (same := next(filter(None, map(parts.get, gold.digests)), None)):
            raise InputError(
                f"the graph has no document with the text of {gold.id!r}: build it from gold.document"
            )
        part = next((p for p in same if p.document.source == gold.id), same[0])
        counts.update(_count_found(replace(part, triples=[*part.triples, *inferred[part.document.id]]), gold))
        owners = _sole_owners(gold, _key)
        named = (e for e in part.entities if _key(e.name) in owners)
        counts.update(_count_groups([(owners[_key(e.name)].id, part.heads.get(e.id, e.id)) for e in named]))
    extra = ratio(counts["pieces"] - counts["entities"], counts["entities"])
    return {**_f1("entity", counts), **_f1("pair", counts), **_merging(counts), "extra_nodes": extra}


def grade_grouping(group: Grouping, golds: Iterable[Gold]) -> dict[str, float]:
    """Duplicates removed and wrong merges when `group(names, text)` is given each document's gold names.

    >>> grade_grouping(group_names, golds)
    """
    counts: Counter[str] = Counter()
    for gold in golds:
        owners = _sole_owners(gold, str.casefold)
        spelled = {name.casefold(): name for entity in gold.entities for name in reversed(entity.names)}
        # Sorted, because the labels list the names of one entity side by side.
        ids = {(spelled[key], owners[key].type): owners[key].id for key in sorted(owners)}
        placed = [((n, t), i) for i, members in enumerate(group(list(ids), gold.text)) for n, t in members]
        if sorted(pair for pair, _ in placed) != sorted(ids):
            raise InputError(f"the grouping of {gold.id!r} must return each (name, type) pair exactly once")
        counts.update(_count_groups([(ids[pair], index) for pair, index in placed]))
    return _merging(counts)


def _key(name: str) -> str:
    return normalise(name).removeprefix("the ")


def _owners(gold: Gold, key: Callable[[str], str]) -> dict[str, list[GoldEntity]]:
    owners = defaultdict(list)
    for entity in gold.entities:
        for name in set(map(key, entity.names)):
            owners[name].append(entity)
    return owners


def _sole_owners(gold: Gold, key: Callable[[str], str]) -> dict[str, GoldEntity]:
    return {name: owners[0] for name, owners in _owners(gold, key).items() if len(owners) == 1}


def _match(part: DocumentGraph, gold: Gold) -> dict[str, str]:
    """A largest one-to-one map from found to gold ids. Of duplicates, the most mentioned is matched."""
    owners = _owners(gold, _key)
    mentions = Counter(part.heads.get(m.entity_id, m.entity_id) for m in part.mentions)
    ranked = sorted(part.joined_entities, key=lambda e: (-mentions[e.id], e.name, e.type))
    options = {found.id: [entity.id for entity in owners.get(_key(found.name), ())] for found in ranked}
    taken: dict[str, str] = {}

    def place(found: str, tried: set[str]) -> bool:
        for id in sorted(options[found], key=taken.__contains__):
            if id not in tried:
                tried.add(id)
                if id not in taken or place(taken[id], tried):
                    taken[id] = found
                    return True
        return False

    for found in options:
        place(found, set())
    return {found: id for id, found in taken.items()}


def _count_found(part: DocumentGraph, gold: Gold) -> dict[str, int]:
    match = _match(part, gold)
    true = {frozenset((source, target)) for source, _, target in gold.relations if source != target}
    # A document without labelled relations says nothing about pairs.
    found = {frozenset((t.source, t.target)) for t in part.joined_triples if true}
    return {
        "entity_right": len(match),
        "entity_found": len(part.joined_entities),
        "entity_gold": len(gold.entities),
        "pair_right": sum(frozenset(map(match.get, pair)) in true for pair in found),
        "pair_found": len(found),
        "pair_gold": len(true),
    }


def _count_groups(names: Sequence[tuple[str, Hashable]]) -> dict[str, int]:
    """Counts from one `(gold entity, group)` for each name."""
    entities, groups = {entity for entity, _ in names}, {group for _, group in names}
    return {"names": len(names), "pieces": len(set(names)), "entities": len(entities), "groups": len(groups)}


def _f1(kind: str, counts: Counter[str]) -> dict[str, float]:
    right, found, gold = (counts[f"{kind}_{count}"] for count in ("right", "found", "gold"))
    return {
        f"{kind}_precision": ratio(right, found),
        f"{kind}_recall": ratio(right, gold),
        f"{kind}_f1": ratio(2 * right, found + gold),
    }


def _merging(counts: Counter[str]) -> dict[str, float]:
    return {
        "duplicates_removed": ratio(counts["names"] - counts["pieces"], counts["names"] - counts["entities"]),
        "wrong_merges": ratio(counts["pieces"] - counts["groups"], counts["entities"]),
    }
