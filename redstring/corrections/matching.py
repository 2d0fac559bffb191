"""Which entities a correction means. A name stands for its whole group, in every document that has it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ..consolidation import link_documents
from ..errors import log
from ..overrides import Overrides, described, is_fact, meaning, names_in, nearest, unknown_names
from ..records import UNTYPED, Entity, Override, Triple, make_id, normalise
from .rejoining import names_of
from .withheld import FactKey

MOST_WARNINGS = 10


@dataclass
class Edits:
    """What corrections do to one document. Entities are named by the ids of its joined ones."""

    overrides: set[Override] = field(default_factory=set)  # those that bear on it
    names: dict[str, str] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    dropped: set[str] = field(default_factory=set)
    dropped_facts: dict[FactKey, Override] = field(default_factory=dict)
    new_entities: dict[str, Entity] = field(default_factory=dict)
    new_facts: list[Triple] = field(default_factory=list)


class Matches:
    """The `edits` of each document, by its id, and `linking`, which keeps edited entities linked.

    `entities` has each document's joined entities, with the documents in order of source.
    """

    def __init__(self, entities: Mapping[str, Sequence[Entity]], overrides: Overrides) -> None:
        self.overrides = overrides
        self.edits: dict[str, Edits] = defaultdict(Edits)
        self._entities = [entity for own in entities.values() for entity in own]
        self._documents = {id: place for place, id in enumerate(entities)}
        self._pinned: list[Override] = []  # names that must stay linked, whatever the rules make of them now
        self._found = {meaning(o) for o in overrides.listed}  # less the facts that `note` has yet to see

        has_edits = len(overrides.listed) > len(overrides.same) + len(overrides.different)
        links = link_documents(self._entities, overrides.joining) if has_edits and len(entities) > 1 else []
        heads = {link.entity_id: link.into for link in links}
        self._groups: dict[str, list[Entity]] = defaultdict(list)
        self._holders: dict[str, dict[str, None]] = defaultdict(dict)  # for each key, its groups' heads
        for entity in self._entities:
            head = heads.get(entity.id, entity.id)
            self._groups[head].append(entity)
            for key in overrides.keys_of(names_of(entity)):
                self._holders[key][head] = None

        self._types = {overrides.key(name): type for name, type in overrides.retype.items()}
        for override in overrides.listed:  # drops come before additions
            if not is_fact(override):
                self._edit_entities(override)
            elif override[0] == "drop":
                self._drop_fact(override)
            else:
                self._add_fact(override)
        self.linking = overrides.joining.added(self._pinned)

    def _groups_named(self, name: str) -> list[list[Entity]]:
        return [self._groups[head] for head in self._holders.get(self.overrides.key(name), ())]

    def _named(self, name: str) -> list[Entity]:
        return [entity for group in self._groups_named(name) for entity in group]

    def _bearing(self, override: Override, document_id: str) -> Edits:
        edits = self.edits[document_id]
        edits.overrides.add(override)
        return edits

    def _edit_entities(self, override: Override) -> None:
        kind, name, *rest = override
        for entity in (entity for name in names_in(override) for entity in self._named(name)):
            edits = self._bearing(override, entity.document_id)
            if kind == "rename":
                edits.names[entity.id] = self.overrides.final_name(name)
            elif kind == "retype":
                edits.types[entity.id] = rest[0]
            elif kind == "drop":
                edits.dropped.add(entity.id)
        if kind == "retype":  # the rules may not link these names under their new type
            for first, *others in self._groups_named(name):
                self._pinned += [("same", first.name, other.name) for other in others]

    def _together(self, subject: str, object: str) -> list[tuple[Entity, Entity]]:
        """The pairs of entities with these names that are in one document."""
        objects = defaultdict(list)
        for entity in self._named(object):
            objects[entity.document_id].append(entity)
        return [(a, b) for a in self._named(subject) for b in objects.get(a.document_id, ()) if a.id != b.id]

    def _drop_fact(self, override: Override) -> None:
        _, subject, predicate, object = override
        if self._named(subject) and self._named(object):
            self._found.discard(meaning(override))
        for a, b in self._together(subject, object):
            self._bearing(override, a.document_id).dropped_facts[a.id, normalise(predicate), b.id] = override

    def _add_fact(self, override: Override) -> None:
        """It goes to each document that has both its ends, or else to the first that has one."""
        _, subject, predicate, object = override
        pairs = self._together(subject, object)
        named = self._named(subject) or self._named(object)
        if not pairs and self._documents:
            candidates = [entity.document_id for entity in named] or [next(iter(self._documents))]
            home = min(candidates, key=self._documents.__getitem__)
            pairs = [(self._within(home, subject), self._within(home, object))]
        for a, b in pairs:
            self._bearing(override, a.document_id).new_facts.append(Triple(a.id, predicate, b.id, added=True))

    def _within(self, document_id: str, name: str) -> Entity:
        """A document's entity with this name, which is made if it has none."""
        named = self._named(name)
        for entity in named:
            if entity.document_id == document_id:
                return entity
        key = self.overrides.key(name)
        name = self.overrides.final_name(name)
        type = self._types.get(key, UNTYPED)
        if named:  # it stands for another document's entity
            theirs = self.edits[named[0].document_id]
            name = theirs.names.get(named[0].id, name)
            type = theirs.types.get(named[0].id, named[0].type)
        entity = Entity(make_id(document_id, "added", key), document_id, name, type)
        if named and named[0].id in theirs.dropped:
            return entity  # which the document then lacks, so the fact is left out
        self._pinned.append(("same", name, name))
        edits = self.edits[document_id]
        edits.overrides.update(self.overrides.about([name]))
        return edits.new_entities.setdefault(entity.id, entity)

    def note(self, document_id: str, facts: Iterable[FactKey]) -> None:
        """Take note of a document's facts, to know which of the dropped ones were there."""
        dropped = self.edits[document_id].dropped_facts
        for source, predicate, target in facts if dropped else ():
            if override := dropped.get((source, normalise(predicate), target)):
                self._found.add(meaning(override))

    def warn(self, given: Overrides, shown: Iterable[Entity] = (), of_facts: bool = True) -> None:
        """Say which of these corrections match nothing, or more than they may be meant to."""
        names = sorted({name for entity in (*self._entities, *shown) for name in names_of(entity)})
        known = {normalise(name): name for name in names}
        unknown = list(unknown_names(given.listed, known, self.overrides))
        warnings: list[str] = []
        for name in unknown:
            is_shown = len(warnings) < MOST_WARNINGS
            hint = f"; the nearest is {nearest(name, known)!r}" if known and is_shown else ""
            warnings.append(f"an override names {name!r}, which is no name in the graph{hint}")
        for override in given.listed:
            if of_facts and meaning(override) not in self._found:
                warnings.append(f"no fact matches the override {described(override)}")
            elif override[0] in ("retype", "drop") and not is_fact(override):
                meant = sorted({group[0].name for group in self._groups_named(override[1])})
                if len(meant) > 1:
                    warnings.append(f"{described(override)} applies to each of {meant!r:.200}")
        for warning in warnings[:MOST_WARNINGS]:
            log.warning(warning)
        if len(warnings) > MOST_WARNINGS:
            log.warning(f"{len(warnings) - MOST_WARNINGS} more overrides match nothing, or several entities")
