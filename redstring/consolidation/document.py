"""Consolidation within one document: gather the rules' proposals, then apply them in a fixed order."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

from ..errors import InputError
from ..graph import DocumentGraph
from ..overrides import NO_OVERRIDES, Overrides
from ..records import Entity, Merge
from . import vocabulary as v
from .evidence import Evidence
from .forms import Form, Pair, read_forms
from .groups import Group, Groups
from .heads import choose_head
from .people import propose_people
from .proposal import Proposal
from .statements import propose_stated, stated_apart
from .things import propose_things


class _Resolution:
    """The groups of sorted `(name, type)` pairs, and the proposals that were left open."""

    def __init__(self, pairs: Sequence[Pair], text: str, overrides: Overrides, trusted: bool) -> None:
        evidence = Evidence(text, (name for name, _ in pairs))
        self.forms = forms = read_forms(pairs, evidence, trusted)
        proposals = [
            *propose_stated(forms, evidence),
            *propose_things(forms, evidence, trusted),
            *propose_people(forms, evidence),
        ]

        self.groups = Groups(len(pairs))
        self._set_guards(stated_apart(forms, evidence))
        self.groups.obey(overrides, ([name] for name, _ in pairs))
        for form in forms:
            for member in form.members[1:]:
                same = pairs[member][0] == form.name
                self.groups.join(
                    form.members[0], member, "same name, other type" if same else "same name, other spelling"
                )
        self.open: list[Proposal] = []
        self._apply(proposals)

    def _set_guards(self, apart: Sequence[tuple[Form, Form]]) -> None:
        for form in self.forms:
            group = self.groups.of[form.members[0]]
            group.traits[form.words] = form.kind  # one name that was settled as two kinds stays two
            if form.person and form.kind == v.PERSON:
                group.traits.update(form.person.traits.items())
                group.people.add(form.person)
        for pair in apart:
            for form in pair:
                self.groups.of[form.members[0]].traits[pair] = form

    def _rivals(self, forms: Sequence[Form]) -> bool:
        return len({self.groups.of[form.members[0]] for form in forms}) > 1

    def _apply(self, proposals: Sequence[Proposal]) -> None:
        """Join each form once, so that a short form never bridges two full names."""
        placed = set()
        for p in proposals:
            if p.form in placed:
                continue
            member = p.form.members[0]
            allowed = [c for c in p.candidates if self.groups.allows(member, c.members[0], p.stated)]
            if self._rivals(allowed):
                allowed = [c for c in allowed if c in p.favoured]
            if p.unsure or not allowed or self._rivals(allowed):
                self.open.append(p)
            else:
                full = allowed[0]
                reason = f'{p.reason}: "{p.form.name}" for "{full.name}"'
                self.groups.join(member, full.members[0], reason, renamed=p.stated)
                if not p.stated:
                    placed.add(p.form)
        self.open = [p for p in self.open if p.form not in placed]


def group_names(names: Iterable[tuple[str, str]], text: str) -> list[list[tuple[str, str]]]:
    """Sort `(name, type)` pairs into one list for each real entity, with `text` as evidence and no model.

    Each distinct pair comes back once, whatever their order. Types of any vocabulary are taken at their word.

    >>> group_names([("Anna Holt", "person"), ("Holt", "person")], "Anna Holt spoke. Holt left.")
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
    groups = _Resolution(pairs, text, NO_OVERRIDES, trusted=True).groups
    return [[pairs[member] for member in members] for members in groups.members()]


def _resolve(part: DocumentGraph, overrides: Overrides) -> tuple[list[Entity], _Resolution]:
    entities = sorted(part.entities, key=lambda e: (e.name, e.type, e.id))
    return entities, _Resolution(
        [(e.name, e.type) for e in entities], part.document.text, overrides, trusted=False
    )


def consolidate(
    part: DocumentGraph, overrides: Overrides = NO_OVERRIDES, judged: Iterable[tuple[str, str]] = ()
) -> DocumentGraph:
    """The part with its `merges` decided afresh. `judged` are pairs of ids that a model calls the same.

    A group's head has its fullest name. If that name was never given the group's best-supported type,
    the head is retyped, and keeps its id.
    """
    entities, resolution = _resolve(part, overrides)
    groups = resolution.groups
    _join_judged(groups, {entity.id: index for index, entity in enumerate(entities)}, judged)
    forms = {member: form for form in resolution.forms for member in form.members}
    support = Counter(mention.entity_id for mention in part.mentions)
    merges, retyped = [], {}
    for members in groups.members():
        if len(members) > 1:
            index, type = choose_head({m: (entities[m], forms[m]) for m in members}, support)
            head = entities[index]
            retyped[head.id] = replace(head, type=type)
            merges += [Merge(entities[m].id, head.id, why) for m, why in groups.reasons(index).items()]
    merges.sort(key=lambda merge: merge.entity_id)
    kept = overrides.about(name for entity in entities for name in (entity.name, *entity.aliases))
    return replace(
        part, entities=[retyped.get(e.id, e) for e in part.entities], merges=merges, overrides=kept
    )


def _join_judged(groups: Groups, index: dict[str, int], judged: Iterable[tuple[str, str]]) -> None:
    """A name that the model calls the same as two that cannot be one joins neither."""
    partners = defaultdict(set)
    for a, b in judged:
        if a not in index or b not in index:
            raise InputError(f"judged must hold ids of this document's entities, not {(a, b)!r}")
        partners[index[a]].add(index[b])
        partners[index[b]].add(index[a])
    sound = {
        m for m, others in partners.items() if all(groups.allows(*two) for two in combinations(others, 2))
    }
    for member in sorted(sound):
        for other in sorted(partners[member] & sound):
            groups.join(member, other, "the model judged them the same")


def unclear_pairs(part: DocumentGraph, overrides: Overrides = NO_OVERRIDES) -> list[tuple[Entity, Entity]]:
    """`(short name, fuller name)` pairs that may be one entity but were left apart, people first."""
    entities, resolution = _resolve(part, overrides)
    groups = resolution.groups
    pairs: dict[frozenset[Group], tuple[Entity, Entity]] = {}
    for proposal in sorted(resolution.open, key=lambda p: p.form.kind != v.PERSON):
        for candidate in proposal.candidates:
            a, b = proposal.form.members[0], candidate.members[0]
            if groups.of[a] is not groups.of[b] and groups.allows(a, b):
                pairs.setdefault(frozenset((groups.of[a], groups.of[b])), (entities[a], entities[b]))
    return list(pairs.values())
