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


def propose_people(forms: Sequence[Form], evidence: Evidence) -> Iterator[Proposal]:
    """For each name, fullest first, the fuller names that it may be short for."""
    people = {form: form.person for form in forms if form.person}
    blocks = Blocks(people, lambda form: _keys(people[form]))
    rank = {form: (_fullness(person), form.kind == v.PERSON, form.name) for form, person in people.items()}
    alone = {person.words[0] for person in people.values() if person == Person(person.words[:1])}
    for form in sorted(people, key=rank.__getitem__, reverse=True):
        short = people[form]
        first, *rest = short.words
        formal = sorted(formal_names(first))
        keys = [(rest[-1], first), *((word, rest[-1]) for word in (first, *formal))] if rest else [first]
        near = {o: people[o] for o in blocks.find(*keys) if o is not form and _comparable(form, o)}
        fits = [other for other in near if rank[other] > rank[form] and _fits(short, near[other])]
        if fits and not rest:
            yield _lone_word(form, short, near, fits, alone, evidence)
        elif fits:
            # A wife may go by her husband's whole name.
            wife = any(near[o].title == "mrs" for o in fits) and _gender(form, short, evidence) == "m"
            yield Proposal(form, fits, "short form", unsure=wife)
        elif not rest and form.kind == v.PERSON and not any(person.words[1:] for person in near.values()):
            named = [o for o in blocks.find(*formal) if people[o].words[0] in formal and o.kind == v.PERSON]
            if named:
                titles = {"", "miss", *(people[other].title for other in named)}
                yield Proposal(form, named, "nickname", unsure=short.title not in titles)


def _fullness(person: Person) -> tuple[int, bool, int, bool]:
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
    if "and" in full.words and "and" not in short.words:  # "Ellery and Stanek" are two
        return False
    word, opens = short.words[0], short.words[0] == full.words[0]
    if not opens and ("of" in full.words or full.words[0] in v.QUALIFIERS):
        return False  # "York" is not short for "Duke of York", nor for a "New York" typed as a person
    if short.words[1:]:
        return True
    if not full.words[1:]:  # "Dr. Holt" and "Mrs. Holt" are more often a couple than one person
        return short.title in ("", full.title) or bool(full.number)
    if short.title in ("sir", "dame"):
        return opens
    if word == full.words[-1]:
        return True
    if short.title in v.REGNAL_TITLES or short.title in ("mr", "mrs"):
        return short.title == full.title
    return len(word) > 1 and not (full.title == "mrs" and given_gender(word) == "m")  # "Mrs. John Holt"


def _gender(form: Form, person: Person, evidence: Evidence) -> str:
    """By the name itself, else by the titles that the text puts before it, else by the pronouns after it."""
    titles = set(map(title_gender, evidence.words_before(form.phrases))) - {""}
    return person.gender or (titles.pop() if len(titles) == 1 else evidence.pronoun_gender(form.phrases))


def _lone_word(
    form: Form, short: Person, near: dict[Form, Person], fits: list[Form], alone: set[str], evidence: Evidence
) -> Proposal:
    """Weigh the bearers of a lone given name or surname against the way the text uses it.

    `near` are all who have the word in their name, and `alone` the words that are a name by themselves.
    """
    word, before = short.words[0], evidence.words_before(form.phrases)
    titled = {short.gender} - {""} or set(map(title_gender, before)) - {""}
    genders = {other: _gender(other, near[other], evidence) for other in fits}
    likely = [other for other in fits if not titled or genders[other] in ("", *titled)]
    likely = [other for other in likely if word in (near[other].words[0], near[other].words[-1])] or likely
    likely = [other for other in likely if short.title and near[other].title == short.title] or likely
    likely = [other for other in likely if near[other].gender == short.gender == "f"] or likely

    opposite = [p for p in near.values() if {p.gender, short.gender} == {"m", "f"}]
    informal = all(
        p.words[0] != word and p.words[0] in alone and p.title != short.title
        for p in map(near.__getitem__, likely)
    )
    personal = evidence.senses(form.phrases)[0] or given_gender(word) or formal_names(word)
    typed = form.kind in (v.PERSON, UNTYPED) and any(other.kind == v.PERSON for other in likely)
    doubts = (
        not likely or len(titled) > 1,
        # "Mr. Holt" and "Mrs. Holt" have an equal claim to a Kim Holt.
        opposite and all(p.words == short.words for p in opposite) and not all(map(genders.get, likely)),
        # In a family, the one who goes by "Anna" is seldom also "Mrs. Holt".
        opposite and informal and short.title in ("mr", "mrs", "lady"),
        # The text has a "Peter Holt" who is not among the names.
        not short.title
        and any(given_gender(w) and all(w not in near[o].words for o in likely) for w in before),
        # "Oxford" is not taken for the given name of an "Oxford Brookes".
        not (personal or typed) and all(word != near[o].words[-1] for o in likely),
    )
    if any(doubts):
        return Proposal(form, likely, "short form", unsure=True)
    return Proposal(form, likely, "short form", _favoured(form, {o: genders[o] for o in likely}, evidence))


def _favoured(form: Form, rivals: dict[Form, str], evidence: Evidence) -> list[Form]:
    """The rivals, given with their genders, that the text points to. Being named last counts for nothing."""
    if len(rivals) < 2:
        return []
    if subject := [rival for rival in rivals if evidence.is_subject(rival.phrases)]:
        return subject
    uses, entries = evidence.places(form.phrases), {r: evidence.places(r.phrases)[:1] for r in rivals}
    introduced = [rival for rival in rivals if len(uses) < 2 or entries[rival] < uses[1:2]]
    # Beside a "Mrs. Holt" and a full name that is not hers, a bare "Holt" is not she.
    people = {rival.person: rivals[rival] for rival in rivals if rival.person}
    couple = any(p.title == "mrs" for p in people) and any(p.words[1:] and people[p] != "f" for p in people)
    gender = evidence.pronoun_gender(form.phrases) or ("m" if couple else "")
    return [rival for rival in introduced if not gender or rivals[rival] in ("", gender)]
