"""Grade a graph, or a way of grouping names, against labelled documents. See docs/measures.md."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from more_itertools import map_reduce

from redstring import Document, DocumentGraph, Gold, Graph, InputError, read_gold
from redstring.tools import normalise

Name = tuple[str, str]  # a name and its type


def grade(graph: Graph, golds: Iterable[Gold]) -> dict[str, float]:
    """Scores for entities, linked pairs and merging. A score with nothing to measure is NaN.

    Args:
        graph: What is graded. Give `graph.extracted` for the scores before consolidation.
        golds: What `read_gold` gives. Each document must be in the graph, where it is found by its text.

    >>> import json, pathlib
    >>> _ = pathlib.Path("labels.jsonl").write_text(json.dumps(rs.sample.key()))
    >>> graph = await rs.build_graph(rs.sample.document(), model=rs.RuleModel(), progress=False)
    >>> rs.grade(graph, rs.read_gold("labels.jsonl"))["entity_f1"] > 0.5
    True
    """
    parts = map_reduce(graph.parts, lambda part: part.document.digest)
    inferred = map_reduce(graph.theory.inferred, lambda triple: triple.source)
    counts: Counter[str] = Counter()
    for gold in golds:
        same_text = [part for digest in gold.digests for part in parts.get(digest, ())]
        if not same_text:
            raise InputError(
                f"the graph has no document with the text of {gold.id!r}: build it from gold.document"
            )
        part = max(same_text, key=lambda part: part.document.source == gold.id)
        added = [triple for entity in part.entities for triple in inferred.get(entity.id, ())]
        _count_found(counts, replace(part, triples=[*part.triples, *added]), gold)
        owners = _sole_owners(gold, _key)
        named = [entity for entity in part.entities if _key(entity.name) in owners]
        _count_groups(counts, [(owners[_key(e.name)].id, part.heads.get(e.id, e.id)) for e in named])
    scores = _f1(counts, "entity") | _f1(counts, "pair") | _merging(counts)
    return scores | {"extra_nodes": ratio(counts["pieces"] - counts["entities"], counts["entities"])}


def grade_grouping(
    group: Callable[[list[Name], str], Iterable[Iterable[Name]]], golds: Iterable[Gold]
) -> dict[str, float]:
    """Duplicates removed and wrong joins, when a function groups each document's labelled names.

    Args:
        group: A function of the `(name, type)` pairs and the text, which returns the pairs in groups.
        golds: What `read_gold` gives.

    >>> import json, pathlib
    >>> _ = pathlib.Path("labels.jsonl").write_text(json.dumps(rs.sample.key()))
    >>> rs.grade_grouping(lambda names, text: [names], rs.read_gold("labels.jsonl"))["duplicates_removed"]
    1.0
    """
    counts: Counter[str] = Counter()
    for gold in golds:
        owners = _sole_owners(gold, str.casefold)
        spelled = {name.casefold(): name for entity in gold.entities for name in reversed(entity.names)}
        # Sorted, because the labels list the names of one entity side by side.
        ids = {(spelled[key], owners[key].type): owners[key].id for key in sorted(owners)}
        groups = enumerate(group(list(ids), gold.text))
        placed = [((name, type), number) for number, members in groups for name, type in members]
        if sorted(name for name, _ in placed) != sorted(ids):
            raise InputError(f"the grouping of {gold.id!r} must return each (name, type) pair exactly once")
        _count_groups(counts, [(ids[name], number) for name, number in placed])
    return _merging(counts)


def labels_for(documents: Sequence[Document], gold: Any) -> list[Gold]:
    """Those of a sweep's `gold` that label one of these documents."""
    if isinstance(gold, Mapping):
        gold = [Gold.from_dict({"id": "key", **gold})]
    golds = read_gold(gold) if isinstance(gold, str | os.PathLike) else list(gold or ())
    if not all(isinstance(labels, Gold) for labels in golds):
        raise InputError("gold must be a file of labels, one record of such a file, or what read_gold gives")
    texts = {document.digest for document in documents}
    found = [labels for labels in golds if texts.intersection(labels.digests)]
    if golds and not found:
        raise InputError("gold labels none of these documents: its text must be exactly theirs")
    return found


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def _key(name: str) -> str:
    return normalise(name).removeprefix("the ")


def _owners(gold: Gold, key: Callable[[str], str]) -> dict[str, list]:
    """The labelled entities that bear each name."""
    owners = defaultdict(list)
    for entity in gold.entities:
        for name in set(map(key, entity.names)):
            owners[name].append(entity)
    return owners


def _sole_owners(gold: Gold, key: Callable[[str], str]) -> dict[str, Any]:
    return {name: owners[0] for name, owners in _owners(gold, key).items() if len(owners) == 1}


def _match(part: DocumentGraph, gold: Gold) -> dict[str, str]:
    """A largest one-to-one map from found to labelled ids. Of duplicates, the most mentioned is matched."""
    owners = _owners(gold, _key)
    mentions = Counter(part.heads.get(m.entity_id, m.entity_id) for m in part.mentions)
    ranked = sorted(part.joined_entities, key=lambda e: (-mentions[e.id], e.name, e.type))
    options = {found.id: [entity.id for entity in owners[_key(found.name)]] for found in ranked}
    taken: dict[str, str] = {}

    def place(found: str, tried: set[str]) -> bool:
        """Take a free labelled entity, or one whose present match can move to another."""
        for id in sorted(options[found], key=lambda id: id in taken):
            if id not in tried:
                tried.add(id)
                if id not in taken or place(taken[id], tried):
                    taken[id] = found
                    return True
        return False

    for found in options:
        place(found, set())
    return {found: id for id, found in taken.items()}


def _count_found(counts: Counter[str], part: DocumentGraph, gold: Gold) -> None:
    match = _match(part, gold)
    counts.update(
        entity_right=len(match), entity_found=len(part.joined_entities), entity_gold=len(gold.entities)
    )
    true = {frozenset((source, target)) for source, _, target in gold.relations if source != target}
    if true:  # a document without labelled relations says nothing about pairs
        found = {frozenset((triple.source, triple.target)) for triple in part.joined_triples}
        right = sum(frozenset(map(match.get, pair)) in true for pair in found)
        counts.update(pair_right=right, pair_found=len(found), pair_gold=len(true))


def _count_groups(counts: Counter[str], names: Sequence[tuple[str, Hashable]]) -> None:
    """Count from one `(labelled entity, group)` for each name."""
    entities = {entity for entity, _ in names}
    groups = {group for _, group in names}
    counts.update(names=len(names), pieces=len(set(names)), entities=len(entities), groups=len(groups))


def _f1(counts: Counter[str], kind: str) -> dict[str, float]:
    right = counts[f"{kind}_right"]
    found = counts[f"{kind}_found"]
    gold = counts[f"{kind}_gold"]
    return {
        f"{kind}_precision": ratio(right, found),
        f"{kind}_recall": ratio(right, gold),
        f"{kind}_f1": ratio(2 * right, found + gold),
    }


def _merging(counts: Counter[str]) -> dict[str, float]:
    right = counts["names"] - counts["pieces"]
    wrong = counts["pieces"] - counts["groups"]
    return {
        "duplicates_removed": ratio(right, counts["names"] - counts["entities"]),
        "wrong_joins": ratio(wrong, right + wrong),
        "wrong_merges": ratio(wrong, counts["entities"]),
    }
