"""What corrections took out of a document, which is kept as JSON in its `withheld`."""

import json
from collections.abc import Collection
from dataclasses import fields, replace
from typing import Any

from ..graph import DocumentGraph, in_order
from ..records import Entity, Mention, Merge, Triple

RECORDS = {"entities": Entity, "mentions": Mention, "triples": Triple, "merges": Merge}
FactKey = tuple[str, str, str]  # two ids, and between them a normalised predicate


def withholding(plain: DocumentGraph, part: DocumentGraph, dropped: Collection[FactKey]) -> DocumentGraph:
    """The corrected `part`, with all that is needed to get the `plain` one back."""
    # An entity that is newly joined to another counts as changed, since a store has no place for its vector.
    rejoined = part.heads.keys() ^ plain.heads.keys()
    withheld: dict[str, Any] = {"overrides": plain.overrides, "dropped": sorted(dropped), "changes": {}}
    for kind in RECORDS:
        kept = set(getattr(plain, kind)).intersection(getattr(part, kind))
        if kind == "entities":
            kept = {entity for entity in kept if entity.id not in rejoined}
        removed = [_values(record) for record in getattr(plain, kind) if record not in kept]
        made = [_values(record, False) for record in getattr(part, kind) if record not in kept]
        if removed or made:
            withheld["changes"][kind] = [removed, made]
    if not withheld["changes"] and set(part.overrides) == set(plain.overrides) and not dropped:
        return plain
    return replace(part, withheld=json.dumps(withheld, default=lambda vector: list(map(float, vector))))


def uncorrected(part: DocumentGraph) -> DocumentGraph:
    """The part as it was before any correction."""
    if not part.withheld:
        return part
    withheld = json.loads(part.withheld)
    restored: dict[str, Any] = {}
    for kind, (removed, made) in withheld["changes"].items():
        ours = {RECORDS[kind](*_tuples(values)) for values in made}
        restored[kind] = [record for record in getattr(part, kind) if record not in ours]
        restored[kind] += [RECORDS[kind](*_tuples(values)) for values in removed]
    return in_order(replace(part, **restored, overrides=_tuples(withheld["overrides"]), withheld=""))


def dropped_facts(part: DocumentGraph) -> set[FactKey]:
    """The facts that the user has dropped between its joined entities, be they stated or inferred."""
    return set(_tuples(json.loads(part.withheld)["dropped"])) if part.withheld else set()


def _values(record: Any, with_vector: bool = True) -> list[Any]:
    return [getattr(record, f.name) if with_vector or f.compare else None for f in fields(record)]


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
