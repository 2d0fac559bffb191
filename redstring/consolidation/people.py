"""Rules for the names of people: short forms, initials, titles and nicknames."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from ..records import UNTYPED
from . import vocabulary as v
from .evidence import Evidence
from .forms import Form
from .groups import differ
from .names import Person, formal_names, given_gender, title_gender
from .proposal import Blocks, Proposal

_BEFORE_GIVEN_NAME = {"sir", "dame", *v.REGNAL_TITLES}


def propose_people(forms: Sequence[Form], evidence: Evidence) -> Iterator[Proposal]:
    """For each name, fullest first, the fuller names that it may be short for."""
    people = {form: form.person for form in forms if form.person}
    blocks = Blocks(people, lambda form: _keys(people[form]))
    rank = {form: (fullness(person), form.kind == v.PERSON, form.name) for form, person in people.items()}
    for form in sorted(people, key=rank.__getitem__, reverse=True):
        short = people[form]
        first, *rest = short.words
        given = [first, *sorted(formal_names(first))]
        if rest:
            near = blocks.find(*((word, rest[-1]) for word in given), (rest[-1], first))
        else:
            near = blocks.find(first)
        near = [other for other in near if other is not form and _comparable(form, other)]
        fits = [other for other in near if rank[other] > rank[form] and _fits(short, people[other])]
        if fits and not rest:
            yield _lone_word(form, {other: people[other] for other in near}, fits, evidence)
        elif fits:
            yield Proposal(form, fits, "short form")
        elif not rest:
            named = [other for other in blocks.find(*given[1:]) if people[other].words[0] in given[1:]]
            named = [other for other in named if form.kind == other.kind == v.PERSON]
            whole = any(other.person and other.person.words[1:] for other in near)
            if named and not whole and short.title not in ("mr", "mrs", "dr"):
                yield Proposal(form, named, "nickname")


def fullness(person: Person) -> tuple[int, bool, int, bool]:
    return len(person.words), bool(person.number), sum(map(len, person.words)), bool(person.title)


def _keys(person: Person) -> Iterator[Hashable]:
    *given, last = person.words
    yield from person.words
    for index, word in enumerate(given):
        yield from ((word, last), (word[0], last), (given[0], person.words[index + 1]))


def _comparable(short: Form, full: Form) -> bool:
    return full.kind in (v.PERSON, UNTYPED, short.kind) or short.kind == v.PERSON


def _fits(short: Person, full: Person) -> bool:
    if not short.shortens(full) or differ(short.traits, full.traits) or short.number not in ("", full.number):
        return False
    if short.words[1:]:
        return True
    word = short.words[0]
    if not full.words[1:]:  # "Dr. Holt" and "Mrs. Holt" are more often a couple than one person
        return short.title in ("", full.title) or bool(full.number)
    if short.title in v.REGNAL_TITLES:
        return full.title == short.title or word == full.words[-1]
    if short.title in _BEFORE_GIVEN_NAME:
        return word == full.words[0]
    if word == full.words[-1]:
        return True
    husband = full.title == "mrs" and given_gender(word) == "m"  # "Mrs. John Holt"
    return len(word) > 1 and not husband and short.title not in ("mr", "mrs")


def _lone_word(form: Form, near: dict[Form, Person], fits: list[Form], evidence: Evidence) -> Proposal:
    """Weigh the bearers of a lone given name or surname against the way the text uses it."""
    assert form.person
    short, word = form.person, form.person.words[0]
    before = evidence.words_before(form.phrases)
    titled = {short.gender} - {""} or set(map(title_gender, before)) - {""}

    def gender(other: Form) -> str:
        titles = set(map(title_gender, evidence.words_before(other.phrases))) - {""}
        return near[other].gender or (
            titles.pop() if len(titles) == 1 else evidence.pronoun_gender(other.phrases)
        )

    genders = {other: gender(other) for other in fits}
    likely = [other for other in fits if not titled or genders[other] in ("", *titled)]
    likely = [other for other in likely if word in (near[other].words[0], near[other].words[-1])] or likely
    # "Mr. Holt" and "Mrs. Holt" have an equal claim to a Kim Holt.
    couple = len(titled) > 1 or any(
        person.words == short.words and {person.gender, short.gender} == {"m", "f"}
        for person in near.values()
    )
    known = {word for other in likely for word in near[other].words}
    unlisted = not short.title and any(given_gender(word) and word not in known for word in before)
    guessed = all(other.kind != v.PERSON and word != near[other].words[-1] for other in likely)
    if not likely or unlisted or guessed or len(titled) > 1 or (couple and not all(map(genders.get, likely))):
        return Proposal(form, fits, "short form", unsure=True)
    return Proposal(form, likely, "short form", _favourite(form, likely, evidence))


def _favourite(form: Form, rivals: list[Form], evidence: Evidence) -> Form | None:
    """The only rival that the text has introduced by the time it has used the short form twice."""
    uses = evidence.places(form.phrases)
    if len(rivals) < 2 or len(uses) < 2:
        return None
    entries = {rival: evidence.places(rival.phrases)[:1] for rival in rivals}
    introduced = [rival for rival, entry in entries.items() if entry < uses[1:2]]
    return introduced[0] if len(introduced) == 1 and all(entries.values()) else None
