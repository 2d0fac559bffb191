"""A document's names joined again, where the user says that some are the same or different."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..consolidation import consolidate
from ..graph import DocumentGraph, in_order
from ..overrides import Overrides, as_overrides, meaning
from ..records import JUDGED, UNTYPED, Entity, Override, Triple, normalise
from ..settings import DEFAULT_TYPES


def names_of(entity: Entity) -> tuple[str, ...]:
    return entity.name, *entity.aliases


def disobeys(entities: Sequence[Entity], overrides: Overrides) -> bool:
    """Whether a document's joined entities may be other than the overrides would have them."""
    joining = overrides.joining
    holders = defaultdict(set)
    for entity in entities:
        for key in joining.keys_of(names_of(entity)):
            holders[key].add(entity.id)
    for kind, a, b in joining.about(holders):
        if kind != "different" and len(holders[joining.key(a)]) > 1:
            return True
        if kind == "different" and holders[joining.key(a)] & holders[joining.key(b)]:
            return True
    return False


def rejoined(part: DocumentGraph, overrides: Overrides) -> DocumentGraph:
    """An uncorrected part, with its names joined as the overrides say. What a judge decided still counts."""
    if '"consolidate": false' in part.recipe:
        return part
    names = [name for entity in part.joined_entities for name in names_of(entity)]
    joining = as_overrides(overrides.joining.about(names))
    # Before schema 3, a document was only kept as the overrides of its build had joined it.
    has_withdrawn = set(map(meaning, part.overrides)) - set(map(meaning, joining.listed))
    if not has_withdrawn and not disobeys(part.joined_entities, joining):
        return part
    judged = [(merge.entity_id, merge.into) for merge in part.merges if merge.reason == JUDGED]
    part_as_found = _with_short_forms(unjoined(part, ()), joining)
    joined = consolidate(part_as_found, joining.added(_through_aliases(part_as_found, joining)), judged)
    # Only heads have vectors. A new head takes that of the entity that had its name.
    vectors = {
        normalise(name): entity.embedding for entity in part.joined_entities for name in names_of(entity)
    }
    entities = []
    for entity in joined.entities:
        if entity.id in joined.heads:
            entity = replace(entity, embedding=None)
        elif entity.embedding is None:
            entity = replace(entity, embedding=vectors.get(normalise(entity.name)))
        entities.append(entity)
    return replace(joined, entities=entities)


def _through_aliases(part: DocumentGraph, overrides: Overrides) -> Iterator[Override]:
    """Consolidation goes by entities' own names, so these say of those what is said of their aliases."""
    joined = set(overrides.classes().values())
    for entity in part.entities:
        for key in overrides.keys_of(names_of(entity)) & joined:
            yield "same", entity.name, key


def types_as_found(part: DocumentGraph, types: Sequence[str]) -> dict[str, str]:
    """For each entity the type that its id was made of. Joining may have given a head another."""
    known = dict.fromkeys([*(entity.type for entity in part.entities), *types, *DEFAULT_TYPES, UNTYPED])
    found = {}
    for entity in part.entities:
        for type in (entity.type, *known):
            if part.document.entity(entity.name, type).id == entity.id:
                found[entity.id] = type
                break
    return found


def unjoined(part: DocumentGraph, types: Sequence[str]) -> DocumentGraph:
    """The part as it was extracted."""
    found = types_as_found(part, types)
    entities = [replace(entity, type=found.get(entity.id, entity.type)) for entity in part.entities]
    return replace(part, entities=entities, merges=[], overrides=())


def _with_short_forms(part: DocumentGraph, overrides: Overrides) -> DocumentGraph:
    """A short form that was written in full at extraction, but must differ, gets its own entity."""
    entities = {entity.id: entity for entity in part.entities}
    apart = {normalise(name) for pair in overrides.different for name in pair}
    written_as = [" ".join(part.document.text[m.start : m.end].split()) for m in part.mentions]
    spellings = defaultdict(set)
    for mention, written in zip(part.mentions, written_as, strict=True):
        spellings[mention.entity_id].add(normalise(written))
    mentions = []
    places: dict[str, list[tuple[int, str]]] = defaultdict(list)  # where an entity was, and which it is now
    for mention, written in zip(part.mentions, written_as, strict=True):
        entity = entities[mention.entity_id]
        short_forms = (spellings[entity.id] & apart) - {normalise(entity.name)}
        if normalise(written) in short_forms and spellings[entity.id] != short_forms:
            aliases = tuple(alias for alias in entity.aliases if normalise(alias) != normalise(written))
            entities[entity.id] = replace(entity, aliases=aliases)
            own = part.document.entity(written, entity.type)
            entity = entities.setdefault(own.id, own)
        places[mention.entity_id].append((mention.start, entity.id))
        mentions.append(replace(mention, entity_id=entity.id))

    def named_in(fact: Triple, id: str) -> str:
        """The entity that stands for this one in the fact's sentence."""
        first = bisect_left(places[id], (fact.start, ""))
        last = bisect_left(places[id], (fact.end, ""))
        named = [now for _, now in places[id][first:last]]
        return id if id in named or not named else named[0]

    triples = [replace(t, source=named_in(t, t.source), target=named_in(t, t.target)) for t in part.triples]
    return in_order(replace(part, entities=list(entities.values()), mentions=mentions, triples=triples))
