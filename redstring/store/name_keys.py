"""Filing entities by name, so that new documents can be linked without reading a whole tenant.

Entities are compared only within keys, so linking all that can be reached through keys gives what linking the
whole tenant would. A name that thousands of documents share would still be read thousands of times. So a
NameKey lists as `entities` only the first two of those that linking cannot tell apart. The rest are `alike`,
and each is linked just as the second is.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from ..consolidation.corpus import name_keys
from ..consolidation.groups import Groups
from ..overrides import Overrides
from ..records import Entity, make_id, normalise
from .schema import Row

SHOWN = 2  # the first may head its group or anchor its joins, so it is the second that stands for the rest


@dataclass
class Filing:
    """Some of a tenant's entities, the ids of their keys, and what the store lists under those keys."""

    tenant: str
    overrides: Overrides
    entities: dict[str, Entity] = field(default_factory=dict)
    keys: dict[str, set[str]] = field(default_factory=dict)  # by entity
    listed: dict[str, list[str]] = field(default_factory=dict)  # by key
    alike: dict[str, list[str]] = field(default_factory=dict)

    def add(self, entities: Iterable[Entity]) -> set[str]:
        """File these entities, and give their keys. All that an override may join share one."""
        same = {normalise(name) for pair in self.overrides.same for name in pair}
        found: set[str] = set()
        for entity in entities:
            keys = {make_id(self.tenant, "name", key) for key in name_keys(entity)}
            if same and any(normalise(name) in same for name in (entity.name, *entity.aliases)):
                keys.add(override_key(self.tenant))
            self.entities[entity.id] = entity
            self.keys[entity.id] = keys
            found |= keys
        return found

    def note(self, rows: Iterable[Row]) -> None:
        """Take in the `id`, `entities` and `alike` of stored keys."""
        for key, listed, alike in rows:
            self.listed[key] = listed or []
            self.alike[key] = json.loads(alike or "[]")

    def unread(self, keys: Iterable[str], with_alike: bool) -> set[str]:
        """The ids under these keys of the entities that have not been added."""
        ids: set[str] = set()
        for key in keys:
            ids.update(self.listed.get(key, ()), self.alike.get(key, ()) if with_alike else ())
        return ids - self.entities.keys()

    def joins_families(self, new: Collection[str]) -> bool:
        """Whether these entities lead from one family of the others to another."""
        old = {id: keys for id, keys in self.keys.items() if id not in new}
        before = _families(old)
        after = _families(self.keys)
        return len(set(before.values())) != len({after[id] for id in before})

    def rows(self, is_whole: bool) -> list[Row]:
        """A NameKey for each key of these entities. Unless `is_whole`, the store's `alike` were not read."""
        families = _families(self.keys)
        in_family = Counter((families[id], entity.document_id) for id, entity in self.entities.items())
        seen: Counter[tuple] = Counter()
        listed = defaultdict(list)
        alike = defaultdict(set)
        for id, entity in sorted(self.entities.items()):
            likeness = (entity.name, entity.type, entity.aliases)
            is_alone = in_family[families[id], entity.document_id] == 1  # else its document sets it apart
            seen[likeness] += is_alone
            for key in self.keys[id]:
                if is_alone and seen[likeness] > SHOWN:
                    alike[key].add(id)
                else:
                    listed[key].append(id)
        for key in () if is_whole else listed:
            alike[key].update(self.alike.get(key, ()))
        return [(key, self.tenant, None, ids, json.dumps(sorted(alike[key]))) for key, ids in listed.items()]


def override_key(tenant: str) -> str:
    return make_id(tenant, "override")


def _families(keys: Mapping[str, set[str]]) -> dict[str, int]:
    """For each entity a number, which it shares with all that a chain of keys leads to."""
    ids = list(keys)
    groups = Groups(len(ids))
    first: dict[str, int] = {}
    for index, id in enumerate(ids):
        for key in keys[id]:
            groups.join(first.setdefault(key, index), index, "")
    return {ids[member]: members[0] for members in groups.members() for member in members}
