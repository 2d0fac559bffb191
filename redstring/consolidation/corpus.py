"""Links between the entities of different documents. Only a distinctive name is evidence."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ..overrides import NO_OVERRIDES, Overrides
from ..records import UNTYPED, Entity, Merge
from ..rules import Identity, identify
from .groups import Groups

KEY_VERSION = 3  # raise it when `name_keys` or the links change, so that stores file their entities again


def name_keys(entity: Entity) -> frozenset[str]:
    """What an entity is filed under. Without overrides, it is only compared with those that share a key."""
    return identify(entity.name, entity.type, entity.aliases).keys


def link_documents(entities: Sequence[Entity], overrides: Overrides = NO_OVERRIDES) -> list[Merge]:
    """Link the joined entities of many documents that share a distinctive name and do not differ in kind.

    Unless an override says so, two entities of one document never end in one group.
    """
    entities = sorted(entities, key=lambda e: (e.name, e.id))
    identities = [identify(e.name, e.type, e.aliases) for e in entities]
    groups = Groups(len(entities))
    groups.obey(overrides, ((entity.name, *entity.aliases) for entity in entities))
    holders = defaultdict(list)
    for index, identity in enumerate(identities):
        groups.mark(index, {entities[index].document_id: index, **identity.name.traits})
        if identity.name.kind != UNTYPED:
            groups.mark(index, {"kind": identity.name.kind})
        for key in identity.keys:
            holders[key].append(index)

    for key, block in sorted(holders.items()):
        kinds = {identities[index].name.kind for index in block} - {UNTYPED}
        by_kind = defaultdict(list)  # an untyped entity goes with the others, if those are of one kind
        for index in block:
            by_kind[identities[index].name.kind if len(kinds) > 1 else ""].append(index)
        for alike in by_kind.values():
            documents = Counter(entities[index].document_id for index in alike)
            same = _bearers(key, {i: identities[i] for i in alike if documents[entities[i].document_id] == 1})
            for index in same[1:]:
                groups.join(same[0], index, f'named "{entities[same[0]].name}" in both documents')

    def rank(member: int) -> tuple:
        name = identities[member].name
        suits = name.suits(entities[member].type)
        return not name.letters, not name.is_possessive, suits, name.fullness, -len(name.text)

    merges = []
    for members in groups.members():
        head = max(members, key=rank)
        merges += [Merge(entities[m].id, entities[head].id, why) for m, why in groups.reasons(head).items()]
    return sorted(merges, key=lambda merge: merge.entity_id)


def _bearers(key: str, holders: dict[int, Identity]) -> list[int]:
    """Of the entities that have a key as their name or as an alias, those that it shows to be one."""
    named = [index for index, identity in holders.items() if identity.key == key]
    aliased = [index for index, identity in holders.items() if identity.key != key]
    if not named or all(identity.is_local for identity in holders.values()):
        return []
    if len({holders[index].key for index in aliased}) <= 1:
        return named + aliased
    # The key is short for several things. An acronym could then be any of them, wherever it is not defined.
    return [index for index in named if not holders[index].name.letters]
