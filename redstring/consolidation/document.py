"""Consolidation within one document: the rules' proposals, applied in a fixed order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..errors import InputError
from ..graph import DocumentGraph
from ..overrides import NO_OVERRIDES, Overrides
from ..records import JUDGED, RELATED, Entity, Merge
from ..rules import ParsedName, Proposal, read_names
from .groups import Groups


class Resolution:
    """The groups of `(name, type)` pairs, by index.

    A join is only held back by the marks that were set before it. So the user overrules the text, and what
    the text says outright overrules what the names suggest. `linked` are the ends of the facts.
    """

    def __init__(
        self,
        pairs: Sequence[tuple[str, str]],
        text: str,
        overrides: Overrides,
        linked: Iterable[tuple[int, int]],
        trust_types: bool,
    ) -> None:
        reading = read_names(pairs, text, trust_types)
        self.names = reading.names
        self.uses = reading.uses
        self.groups = Groups(len(pairs))

        self.groups.obey(overrides, ([name] for name, _ in pairs))
        for proposal in reading.stated:
            self.settle(proposal)
        for number, pair in enumerate({*reading.apart, *linked}):
            for member in pair:
                self.groups.mark(member, {number: member})
        first: dict[str, int] = {}
        for index, name in enumerate(self.names):
            self.groups.mark(index, name.traits)
            for key in (name.spelling, name.key):
                self.groups.join(first.setdefault(f"{name.kind}: {key}", index), index, "same name")
        placed = set()  # a short form is joined once, so that it never bridges two full names
        for proposal in reading.short_forms:
            key = self.names[proposal.name].key
            if key not in placed and self.settle(proposal):
                placed.add(key)

    def follow_judge(self, pairs: Sequence[Sequence[int]]) -> None:
        """Join the pairs that a judge calls the same. A group given to two fuller ones joins neither."""
        rank: dict[int, tuple] = {}  # for each member, that of its group's fullest name
        for members in self.groups.members() if pairs else ():
            fullest = max((self.names[member].fullness, member) for member in members)
            rank |= dict.fromkeys(members, fullest)
        choices = defaultdict(list)
        for pair in pairs:
            short, full = sorted(pair, key=lambda member: rank[member])
            choices[rank[short]].append((short, full))
        for _, chosen in sorted(choices.items(), reverse=True):
            short, _ = min(chosen)
            self.settle(Proposal(short, {full: JUDGED for _, full in sorted(chosen)}))

    def settle(self, proposal: Proposal) -> bool:
        """Join a name if the proposal leaves it one entity to join, and say whether it did."""
        groups = self.groups
        short = proposal.name
        allowed = [full for full in proposal.likely if groups.allows(short, full)]
        entities = {groups.of[full]: full for full in reversed(allowed)}
        if len(entities) != 1:
            return False
        (full,) = entities.values()
        reason = proposal.likely[full]
        if reason != JUDGED:
            reason = f'{reason}: "{self.names[short].text}" for "{self.names[full].text}"'
        groups.join(short, full, reason)
        return True


def group_names(names: Iterable[tuple[str, str]], text: str) -> list[list[tuple[str, str]]]:
    """Sort `(name, type)` pairs into one list for each real entity, with no model.

    Each distinct pair comes back once, whatever their order. A name in doubt is left on its own.

    Args:
        names: The `(name, type)` pairs. Types may be of any vocabulary, and are taken at their word.
        text: The text that the names come from, which is read for evidence. It may be empty.

    >>> rs.group_names([("Anna Holt", "person"), ("Holt", "person")], "Anna Holt spoke. Holt left.")
    [[('Anna Holt', 'person'), ('Holt', 'person')]]
    """
    if not isinstance(text, str):
        raise InputError(f"text must be a str, not {type(text).__name__}")
    distinct = set()
    for pair in names if isinstance(names, Iterable) else [names]:
        if not (isinstance(pair, tuple | list) and len(pair) == 2 and all(isinstance(s, str) for s in pair)):
            raise InputError(f'names must be (name, type) pairs, such as ("Ada", "person"), not {pair!r:.60}')
        distinct.add((pair[0], pair[1]))
    pairs = sorted(distinct)
    groups = Resolution(pairs, text, NO_OVERRIDES, linked=(), trust_types=True).groups
    return [[pairs[member] for member in members] for members in groups.members()]


def resolve(
    part: DocumentGraph, overrides: Overrides, judged: Iterable[tuple[str, str]]
) -> tuple[list[Entity], Resolution]:
    """The part's entities, in the order in which the resolution numbers them."""
    entities = sorted(part.entities, key=lambda e: (e.name, e.type, e.id))
    index = {entity.id: number for number, entity in enumerate(entities)}
    worded = (t for t in part.triples if t.predicate != RELATED and t.target in index)
    facts = ((index[t.source], index[t.target]) for t in worded)
    pairs = [(entity.name, entity.type) for entity in entities]
    resolution = Resolution(pairs, part.document.text, overrides, facts, trust_types=False)

    pairs_judged = []
    for pair in judged:
        if not index.keys() >= set(pair):
            raise InputError(f"judged must hold ids of this document's entities, not {pair!r}")
        pairs_judged.append([index[id] for id in pair])
    resolution.follow_judge(pairs_judged)
    return entities, resolution


def consolidate(
    part: DocumentGraph, overrides: Overrides = NO_OVERRIDES, judged: Iterable[tuple[str, str]] = ()
) -> DocumentGraph:
    """The part with its `merges` decided afresh. `judged` are pairs of ids that a model calls the same.

    A group's head has its fullest name and its best-supported type, and keeps its id if it is retyped.
    A head that is an acronym gains the text's long form as an alias, by which other documents know it.
    """
    entities, resolution = resolve(part, overrides, judged)
    names = resolution.names
    mentions = Counter(mention.entity_id for mention in part.mentions)
    merges = []
    heads = {}
    for members in resolution.groups.members():
        index, head = _head({member: (entities[member], names[member]) for member in members}, mentions)
        heads[head.id] = head
        for member, reason in resolution.groups.reasons(index).items():
            merges.append(Merge(entities[member].id, head.id, reason))
    merges.sort(key=lambda merge: merge.entity_id)
    changed = [heads.get(entity.id, entity) for entity in part.entities]
    kept = overrides.about(name for entity in changed for name in (entity.name, *entity.aliases))
    return replace(part, entities=changed, merges=merges, overrides=kept)


def _head(members: dict[int, tuple[Entity, ParsedName]], mentions: Counter[str]) -> tuple[int, Entity]:
    """The member that stands for a group, and its entity with the group's type."""
    votes: Counter[str] = Counter()
    for entity, _ in members.values():
        votes[entity.type] += max(1, mentions[entity.id])

    def rank(member: int) -> tuple:
        entity, name = members[member]
        tidiness = -len(entity.name.split()), not entity.name.isupper()  # no epithet, no heading's capitals
        return (
            not name.letters,
            not name.is_possessive,
            name.fullness,
            tidiness,
            mentions[entity.id],
            not entity.name.isascii(),
        )

    index = max(members, key=rank)
    head, name = members[index]
    type = max(sorted(votes), key=lambda t: (name.suits(t), votes[t], t == head.type))
    if name.meaning and name.meaning not in head.aliases:
        head = replace(head, aliases=tuple(sorted((*head.aliases, name.meaning))))
    return index, head if type == head.type else replace(head, type=type)
