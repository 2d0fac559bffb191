"""For each name, the fuller names that it may be short for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from . import people, things
from .parts import ParsedName, Proposal, formal_names
from .spelling import singular
from .uses import Uses

MAX_WORDS = 12  # a longer name joins only its own spellings
MAX_BEARERS = 40  # a word that more names share tells too little to be worth the comparisons


def short_forms(names: Sequence[ParsedName], uses: Uses) -> list[Proposal]:
    """A proposal for each name that is a usual short form of fuller ones. The fullest come first."""
    proposals = []
    for index, fuller, bearers in with_fuller_names(names):
        short = names[index]
        candidates = {other: names[other] for other in fuller}
        likely = people.likely(short, candidates, [names[other] for other in bearers], uses)
        for other, full in candidates.items():
            if reason := things.shortening(short, full, uses):
                likely[other] = reason
        if likely:
            proposals.append(Proposal(index, likely))
    return sorted(proposals, key=lambda proposal: names[proposal.name].fullness, reverse=True)


def with_fuller_names(names: Sequence[ParsedName]) -> Iterator[tuple[int, list[int], list[int]]]:
    """Each name that shares its rarest word with fuller ones: itself, those, and all who have that word."""
    compared = [index for index, name in enumerate(names) if len(name.words) <= MAX_WORDS]
    bearers: dict[str, tuple[int, ...]] = defaultdict(tuple)  # tuples cost the garbage collector nothing
    for index in compared:
        name = names[index]
        for word in {*map(singular, name.person + name.words), *things.initials(name)}:
            bearers[word] = (*bearers[word][:MAX_BEARERS], index)

    keys = [name.key for name in names]
    ranks = [(*name.fullness, -index) for index, name in enumerate(names)]
    for index in compared:
        rarest = min(_sought(names[index]), key=lambda choices: sum(len(bearers[word]) for word in choices))
        near = sorted({other for word in rarest for other in bearers[word]})
        if len(near) > MAX_BEARERS:
            continue
        # The same name is joined already, if it can be.
        fuller = [other for other in near if ranks[other] > ranks[index] and keys[other] != keys[index]]
        if fuller:
            yield index, fuller, near


def _sought(short: ParsedName) -> list[set[str]]:
    """For each word of a name, the words that a fuller name may have for it."""
    if short.letters:
        return [{short.letters}]
    if short.person:
        spelled = [word for word in short.person if len(word) > 1] or short.person
        return [set(map(singular, [word, *formal_names(word)])) for word in spelled]
    return [{singular(word)} for word in short.words]
