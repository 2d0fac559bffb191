"""Links between the entities of different documents. Only a distinctive name is evidence."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

from ..overrides import NO_OVERRIDES, Overrides
from ..records import UNTYPED, Entity, Merge
from ..rules.words import FUNCTION_WORDS, PERSON_TITLES
from . import vocabulary as v
from .forms import kind_of, looks_personal, spelling_key
from .groups import Groups
from .names import acronym, given_gender, read_person, read_thing, usual_name

_COMMON = v.COMMON_NOUNS | FUNCTION_WORDS | PERSON_TITLES


def link_documents(entities: Sequence[Entity], overrides: Overrides = NO_OVERRIDES) -> list[Merge]:
    """Link the joined entities of many documents that share a full name and do not differ in kind.

    Unless an override says so, two entities of one document never end in one group.
    """
    entities = sorted(entities, key=lambda e: (e.name, e.id))
    kinds = [_kind(entity.name, entity.type) for entity in entities]
    groups = Groups(len(entities))
    main = [_key(entity.name, kind) for entity, kind in zip(entities, kinds, strict=True)]
    blocks = defaultdict(list)
    for index, (entity, kind) in enumerate(zip(entities, kinds, strict=True)):
        group = groups.of[index]
        group.traits[entity.document_id] = index
        if kind != UNTYPED:
            group.traits["kind"] = kind
        if kind == v.PERSON:
            group.people.add(person := read_person(entity.name))
            group.traits.update(person.traits.items())
        for key in name_keys(entity):
            blocks[key].append(index)
    groups.obey(overrides, ((entity.name, *entity.aliases) for entity in entities))

    for key, block in sorted(blocks.items()):
        by_kind, known = defaultdict(list), {kinds[index] for index in block} - {UNTYPED}
        for index in block:
            by_kind[min(known) if len(known) == 1 else kinds[index]].append(index)
        for alike in by_kind.values():
            documents = Counter(entities[index].document_id for index in alike)
            alike = [index for index in alike if documents[entities[index].document_id] == 1]
            named = [index for index in alike if main[index] == key]
            # An alias counts only if it is the alias of one full name.
            one_owner = len({main[index] for index in alike} - {key}) == 1
            for index in (alike if one_owner else named) if named else ():
                groups.join(named[0], index, f'named "{entities[named[0]].name}" in both documents')

    merges = []
    for members in groups.members():
        head = max(
            members,
            key=lambda m: (kind_of(entities[m].type) != UNTYPED, len(main[m]), -len(entities[m].name)),
        )
        merges += [Merge(entities[m].id, entities[head].id, why) for m, why in groups.reasons(head).items()]
    return sorted(merges, key=lambda merge: merge.entity_id)


def name_keys(entity: Entity) -> set[str]:
    """What an entity is filed under. Without overrides, it is only compared with those that share a key."""
    kind = _kind(entity.name, entity.type)
    names = [entity.name, *(alias for alias in entity.aliases if len(read_thing(alias)) > 1)]
    return {_key(name, kind) for name in names} - {""}


@lru_cache(1 << 16)
def _kind(name: str, type: str) -> str:
    return v.PERSON if kind_of(type) == UNTYPED and looks_personal(name) else kind_of(type)


@lru_cache(1 << 16)
def _key(name: str, kind: str) -> str:
    """What a name is filed under, or "" if it could be anyone's: "Holt", "J. Holt", "the Institute"."""
    if kind == v.PERSON:
        person = read_person(name)
        words = (*person.words, person.number) if person.number else person.words
        full = len(words) > 2 or (len(words) == 2 and min(map(len, person.words)) > 1)
        return spelling_key(name, words, v.PLACE) if full else ""
    words = usual_name(read_thing(name))
    if _COMMON.issuperset(words):
        return ""
    unsure = (kind == UNTYPED and not name.islower()) or given_gender(words[0]) or 0 < len(acronym(name)) < 4
    return "" if len(words) == 1 and unsure else spelling_key(name, words, kind)
