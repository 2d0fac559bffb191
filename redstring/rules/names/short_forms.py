"""For each name, the fuller names that it may be short for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...records import UNTYPED
from ..words import NATIONALITIES
from . import people, things, vocabulary as v
from .parts import ParsedName, Proposal, formal_names
from .spelling import singular
from .uses import Uses

MAX_WORDS = 12  # a longer name joins only its own spellings
MAX_BEARERS = 40  # a word that more names share tells too little to be worth the comparisons


def short_forms(names: Sequence[ParsedName], uses: Uses) -> Iterator[Proposal]:
    """A proposal for each name whose words are all in fuller names. The fullest come first."""
    order = [index for index, name in enumerate(names) if len(name.words) <= MAX_WORDS]
    order.sort(key=lambda index: names[index].fullness, reverse=True)
    bearers: dict[str, tuple[int, ...]] = defaultdict(tuple)  # tuples cost the garbage collector nothing
    for index in order:
        name = names[index]
        for word in {*map(singular, name.person + name.words), *things.initials(name)}:
            bearers[word] = (*bearers[word][:MAX_BEARERS], index)

    fuller = set()
    for index in order:
        short = names[index]
        # Every candidate has the rarest of the short name's words, so no other names are compared.
        rarest = min(_sought(short), key=lambda choices: sum(len(bearers[word]) for word in choices))
        near = sorted({other for word in rarest for other in bearers[word]})
        candidates = []
        if len(near) <= MAX_BEARERS:
            candidates = [other for other in near if other in fuller and _may_shorten(short, names[other])]
            # The same name is joined already, if it can be.
            candidates = [other for other in candidates if names[other].key != short.key]
        if candidates:
            likely = people.likely(short, {i: names[i] for i in candidates}, [names[i] for i in near], uses)
            likely += [other for other in candidates if things.shortens(short, names[other], uses)]
            yield Proposal(index, candidates, likely, "acronym" if short.letters else "short form")
        fuller.add(index)


def _sought(short: ParsedName) -> list[set[str]]:
    """For each word of a name, the words that a fuller name may have for it."""
    if short.letters:
        return [{short.letters}]
    if short.person:
        spelled = [word for word in short.person if len(word) > 1] or short.person
        return [set(map(singular, [word, *formal_names(word)])) for word in spelled]
    return [{singular(word)} for word in short.words]


def _may_shorten(short: ParsedName, full: ParsedName) -> bool:
    """False where the two are plainly not one thing: "York" and "New York", "Apollo" and "Apollo 11"."""
    if short.person and full.person and v.PERSON in (short.kind, full.kind):
        return people.may_shorten(short, full)
    if short.kind != full.kind and UNTYPED not in (short.kind, full.kind):
        return False
    rest = things.left_out(short, full)
    if len(rest) == 1 and (rest[0] in v.QUALIFIERS or rest[0].isdigit()):
        return False
    if short.letters in things.initials(full):
        return True
    is_adjective = singular(short.spelling) in NATIONALITIES
    is_complement = f" of {short.phrase}" in full.text  # "Bank of England"
    return not (things.left_out(full, short) or is_adjective or is_complement)
