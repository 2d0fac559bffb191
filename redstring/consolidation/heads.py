"""Which member of a group gives it its name, and which type it has."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from ..records import UNTYPED, Entity
from . import vocabulary as v
from .forms import Form, kind_of
from .names import Words, acronym, is_latin


def choose_head(members: Mapping[int, tuple[Entity, Form]], mentions: Counter[str]) -> tuple[int, str]:
    """The member with the fullest proper name, and the type with the most mentions behind it."""
    votes: Counter[str] = Counter()
    uses: Counter[Words] = Counter()
    for entity, form in members.values():
        votes[entity.type] += max(1, mentions[entity.id])
        uses[_words(form)] += mentions[entity.id]
    person = any(form.kind == v.PERSON for _, form in members.values())
    type = max(
        sorted(votes), key=lambda t: (person and kind_of(t) == v.PERSON, kind_of(t) != UNTYPED, votes[t])
    )

    def rank(member: int) -> tuple[int, ...]:
        entity, form = members[member]
        name, words = entity.name, _words(form)
        return (
            not acronym(name),
            is_latin(name) or mentions[entity.id] > 1,  # not a spelling given once in brackets
            # A rare word before a much-used full name was swept up with it: "Wikiquote Harry Potter".
            len(words) < 3 or uses[words[1:]] <= 3 * max(1, uses[words]),
            sum(len(word) > 1 for word in words),
            len(words),
            bool(form.person and form.person.number),
            sum(map(len, words)) if person else 0,
            -abs(len(name.split()) - max(len(words), 2 * person)),  # no epithet; a title only on a lone word
            not name.isupper(),
            entity.type == type,
            mentions[entity.id],
            not name.isascii(),
        )

    return max(members, key=rank), type


def _words(form: Form) -> Words:
    return form.person.words if form.person else form.words
