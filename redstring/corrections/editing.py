"""Making corrections to documents."""

from collections.abc import Sequence
from dataclasses import replace

from ..graph import DocumentGraph, in_order
from ..overrides import Overrides, as_overrides
from ..records import Triple, normalise
from .matching import Edits, Matches
from .rejoining import names_of, rejoined
from .withheld import withholding


def corrected(parts: Sequence[DocumentGraph], overrides: Overrides) -> tuple[list[DocumentGraph], Matches]:
    """Uncorrected documents of one tenant, as these corrections would have them."""
    joined = [rejoined(part, overrides) for part in parts]
    by_source = sorted(joined, key=lambda part: part.document.source)
    matches = Matches({part.document.id: part.joined_entities for part in by_source}, overrides)
    for part in joined:
        matches.note(part.document.id, (fact.key for fact in part.joined_triples))
    pairs = zip(parts, joined, strict=True)
    return [edited(plain, part, matches.edits[part.document.id]) for plain, part in pairs], matches


def corrected_alone(part: DocumentGraph, overrides: Overrides) -> DocumentGraph:
    """As far as one document can tell. Facts are added later, since they may belong in another."""
    keys = {key for entity in part.joined_entities for key in overrides.keys_of(names_of(entity))}
    own = as_overrides(override for override in overrides.about(keys) if override[0] != "add")
    return corrected([part], own)[0][0]


def edited(plain: DocumentGraph, part: DocumentGraph, edits: Edits) -> DocumentGraph:
    """A rejoined `part` with its edits made. It withholds what the uncorrected `plain` one had instead."""
    if not edits.overrides and not plain.overrides:
        return plain

    def head(id: str) -> str:
        return part.heads.get(id, id)

    entities = list(edits.new_entities.values())
    for entity in part.entities:
        name = edits.names.get(entity.id, entity.name)
        if name != entity.name:
            entity = replace(
                entity, name=name, aliases=tuple(sorted({entity.name, *entity.aliases} - {name}))
            )
        if head(entity.id) not in edits.dropped:
            entities.append(replace(entity, type=edits.types.get(entity.id, entity.type)))
    kept = {entity.id for entity in entities}

    def holds(fact: Triple) -> bool:
        key = head(fact.source), normalise(fact.predicate), head(fact.target)
        return fact.source in kept and fact.target in kept and key not in edits.dropped_facts

    part = replace(
        part,
        entities=entities,
        mentions=[mention for mention in part.mentions if mention.entity_id in kept],
        triples=list(filter(holds, [*part.triples, *dict.fromkeys(edits.new_facts)])),
        merges=[merge for merge in part.merges if merge.entity_id in kept],
        overrides=tuple(sorted(edits.overrides)),
    )
    return withholding(plain, in_order(part), edits.dropped_facts)
