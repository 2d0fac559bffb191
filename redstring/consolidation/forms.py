"""From `(name, type)` pairs to forms: the spellings of one name, for one kind of thing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from ..records import UNTYPED
from ..rules.words import FUNCTION_WORDS, NATIONS, PARTICLES
from . import vocabulary as v
from .evidence import Evidence
from .names import MAX_WORDS, Person, Words, acronym, given_gender, phrase, read_person, read_thing, singular

Pair = tuple[str, str]
_NOT_PEOPLE = {v.PLACE, v.ORGANIZATION, "work", "event", "concept", "thing"}
_IMPERSONAL = v.COMMON_NOUNS | v.QUALIFIERS | FUNCTION_WORDS


@dataclass(eq=False, slots=True)
class Form:
    """`members` index the pairs with this form. `person` is set if the name may be a person's."""

    name: str
    type: str
    kind: str
    words: Words
    person: Person | None
    members: list[int] = field(default_factory=list)
    phrases: set[Words] = field(default_factory=set)


def kind_of(type: str) -> str:
    type = type.strip().casefold()
    return v.KINDS.get(type, type)


def looks_personal(name: str) -> bool:
    """Whether a name opens with a title or a common given name, and has no word such as "College"."""
    person = read_person(name)
    opening = person.title not in ("", "saint", "gen") or (person.words[1:] and given_gender(person.words[0]))
    return bool(opening) and _may_be_person(name, person)


def _may_be_person(name: str, person: Person) -> bool:
    words = {word for word in person.words if len(word) > 1} - PARTICLES
    surname = person.title and len(person.words) == 1  # "Mr. Hall"
    capitalised = any(map(str.isupper, name.rpartition(" ")[2]))
    shaped = capitalised and len(person.words) <= 5 and all(map(str.isalpha, words))
    return shaped and bool(surname or words.isdisjoint(_IMPERSONAL))


def read_forms(pairs: Sequence[Pair], evidence: Evidence, trusted: bool) -> list[Form]:
    """The forms of sorted pairs. Unless types are `trusted`, the text and the name can overrule them."""
    alike = defaultdict(list)
    for index, (name, _) in enumerate(pairs):
        alike[read_thing(name)].append(index)
    forms: dict[Hashable, Form] = {}
    for words, indexes in alike.items():
        spellings = [pairs[index] for index in indexes]
        as_person, as_thing = evidence.senses({phrase(name) for name, _ in spellings})
        kinds = _settle_kinds(spellings, as_person, as_thing, trusted)
        # A name that is not typed as a person's may still be one, unless the text uses it otherwise.
        ordinary = words[0] in NATIONS or singular(words[-1]) in evidence.common_words
        possible = v.PERSON not in kinds and as_person >= as_thing + ordinary
        for index, (name, type), kind in zip(indexes, spellings, kinds, strict=True):
            person = read_person(name)
            doubted = kind not in _NOT_PEOPLE or (not trusted and len(words) == 1)
            personal = kind == v.PERSON or (possible and doubted and _may_be_person(name, person))
            key = person if kind == v.PERSON else spelling_key(name, words, kind)
            new = Form(name, type, kind, words, person if personal and len(words) <= MAX_WORDS else None)
            form = forms.setdefault((key, kind), new)
            form.members.append(index)
            form.phrases.add(phrase(name))
    return list(forms.values())


def spelling_key(name: str, words: Words, kind: str) -> str:
    """Equal for names that differ in hyphens, spaces or, where that is safe, a plural."""
    plural = kind != v.PLACE and (kind != UNTYPED or name.islower()) and not acronym(name)
    words = (*words[:-1], singular(words[-1])) if plural else words
    return "".join(f" {word} " if word[0].isdigit() or len(word) == 1 else word for word in words)


def _settle_kinds(spellings: Sequence[Pair], as_person: int, as_thing: int, trusted: bool) -> list[str]:
    """A kind for each of the pairs that share a name, given how often the text uses it in each sense."""
    kinds = [kind_of(type) for _, type in spellings]
    known = sorted(set(kinds) - {UNTYPED})
    thing = next((kind for kind in known if kind != v.PERSON), UNTYPED)
    if as_person >= as_thing and not (trusted and known) and looks_personal(spellings[0][0]):
        return [v.PERSON] * len(kinds)
    if trusted:
        return [known[0] if kind == UNTYPED and len(known) == 1 else kind for kind in kinds]
    usual = v.PERSON if v.PERSON in known and (as_person >= as_thing or thing == UNTYPED) else thing
    if v.PERSON in known and thing != UNTYPED and as_person and as_thing:  # "Georgia flew to Georgia"
        return [{v.PERSON: v.PERSON, UNTYPED: usual}.get(kind, thing) for kind in kinds]
    return [usual] * len(kinds)
