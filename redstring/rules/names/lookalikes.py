"""The pairs of a document's names that may be one entity, on evidence too weak for a join."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from more_itertools import map_reduce
from rapidfuzz.distance import JaroWinkler

from ..words import GIVEN_NAMES, NATIONALITIES
from . import things, vocabulary as v
from .parts import ParsedName, formal_names
from .short_forms import MAX_BEARERS, with_fuller_names
from .spelling import long_form, singular
from .uses import Uses

NEAR = 3  # names on each side, in the text or in the alphabet, that a name is compared with
MAX_GAP = 200  # characters between a name and an earlier one that it may stand for
MIN_LIKENESS = 0.88  # Jaro-Winkler

PERSON = "part of a person's name"
BESIDE = "side by side"
SPELLED = "spelled alike"
ACRONYM = "its letters fit"
PART = "part of a name"
INTRODUCED = "introduced as a name"
SHARED = "a rare word in common"
HALVES = "a given name and a surname"
LIKELIEST_FIRST = [PERSON, BESIDE, SPELLED, ACRONYM, PART, INTRODUCED, SHARED, HALVES]

_NAMING = re.compile(
    r"""\b(?: (?:known|refer\w*\ to)(?:\ \w+){0,3}\ as | called | \w*named?(?:\ was|\ is|\ to|\ as|\ of)?
    | formerly | alias | pseudonyms? | born | meaning | translate\w*(?:\ as)? | titled ) \W* (?:the\W+)? $""",
    re.X | re.I,
)
_APPOSITION = re.compile(r"""\W*(?:\([^()]{0,40}|\bor\W+(?:the\W+)?|, the\W+)""")


class Lookalike(NamedTuple):
    """Two names by index, and why they may be one."""

    name: int
    other: int
    reason: str


def lookalikes(names: Sequence[ParsedName], uses: Uses) -> list[Lookalike]:
    """The likeliest first. A name is compared with a few others only, so time grows with their number."""
    found = [
        *_parts(names),
        *_in_the_text(names, uses),
        *_spelled_alike(names),
        *_acronyms(names),
        *_halves(names, uses),
        *_sharing_a_word(names),
    ]

    def rank(pair: Lookalike) -> tuple[bool, int, int]:
        name = names[pair.name]
        kinds_differ = not name.may_be(names[pair.other])
        return kinds_differ, LIKELIEST_FIRST.index(pair.reason), -len(uses.starts(name))

    def is_open(pair: Lookalike) -> bool:
        a = names[pair.name]
        b = names[pair.other]
        return (a.may_be(b) or _may_be_mistyped(a, b)) and not _plainly_two(a, b)

    return sorted(filter(is_open, found), key=rank)


def _may_be_mistyped(short: ParsedName, full: ParsedName) -> bool:
    """Whether a name opens or closes one of another kind. Extractors seldom mistake people and places."""
    size = len(short.words)
    is_end = short.words in (full.words[:size], full.words[-size:])
    is_proper = not short.text.islower() and not v.COMMON.issuperset(short.words)
    return is_end and is_proper and short.kind not in (v.PERSON, v.PLACE) and full.kind != v.PERSON


def _plainly_two(a: ParsedName, b: ParsedName) -> bool:
    """As are "York" and "New York", "Apollo 11" and "Apollo 13", or a country and its adjective."""
    is_owner = b.text.startswith((f"{a.text}'s ", f"{a.text}’s "))
    rest = things.left_out(a, b) + things.left_out(b, a)
    is_qualified = len(rest) == 1 and (rest[0] in v.QUALIFIERS or rest[0].isdigit())
    numbers = [re.findall(r"\d+", name.spelling) for name in (a, b)]
    numbers_differ = all(numbers) and numbers[0] != numbers[1]
    is_adjective = any(singular(name.spelling) in NATIONALITIES for name in (a, b))
    return is_owner or is_qualified or numbers_differ or is_adjective


def _parts(names: Sequence[ParsedName]) -> Iterator[Lookalike]:
    """Names whose words or initials are all in a fuller name."""
    for index, fuller, _ in with_fuller_names(names):
        short = names[index]
        for other in fuller:
            full = names[other]
            rest = things.left_out(short, full)
            if short.person and full.person and v.PERSON in (short.kind, full.kind):
                yield Lookalike(index, other, PERSON)
            elif short.letters in things.initials(full):
                yield Lookalike(index, other, ACRONYM)
            elif not things.left_out(full, short):
                is_narrower = short.text.islower() and not v.LINKS.issuperset(rest)  # "natural selection"
                if not is_narrower:
                    yield Lookalike(index, other, PART)


def _in_the_text(names: Sequence[ParsedName], uses: Uses) -> Iterator[Lookalike]:
    """Names that come soon after another: as its acronym, after "called", in brackets or after "or"."""
    places = list(uses.in_order.items())
    for position, (start, index) in enumerate(places):
        name = names[index]
        earlier = [
            (at, other) for at, other in places[max(0, position - 2 * NEAR) : position] if other != index
        ]
        is_introduced = _NAMING.search(uses.text[max(0, start - 50) : start])
        if is_introduced and places[0][1] != index:  # a text often opens with its subject
            yield Lookalike(index, places[0][1], INTRODUCED)
        alike = [(at, other) for at, other in earlier if name.may_be(names[other]) and start - at < MAX_GAP]
        for at, other in alike[-2:]:
            if is_introduced:
                yield Lookalike(index, other, INTRODUCED)
            elif _APPOSITION.fullmatch(uses.text, at + len(names[other].phrase), start):
                yield Lookalike(index, other, BESIDE)


def _spelled_alike(names: Sequence[ParsedName]) -> Iterator[Lookalike]:
    """Neighbours in the alphabet that differ little."""
    order = sorted(range(len(names)), key=lambda index: names[index].spelling)
    for position, index in enumerate(order):
        for other in order[position + 1 : position + 1 + NEAR]:
            a = names[index]
            b = names[other]
            differs = things.left_out(a, b), things.left_out(b, a)
            likeness = JaroWinkler.similarity(*("".join(words) for words in differs))
            if not (a.letters or b.letters) and (likeness >= MIN_LIKENESS or a.spelling == b.spelling):
                yield Lookalike(index, other, SPELLED)


def _acronyms(names: Sequence[ParsedName]) -> Iterator[Lookalike]:
    """Unexplained acronyms, with the names that have their letters in order."""
    proper = (index for index, name in enumerate(names) if len(name.words) > 1 and not name.letters)
    by_initial = map_reduce(proper, lambda index: names[index].phrase[0].lower())
    for index, name in enumerate(names):
        fulls = by_initial.get(name.letters[:1], [])
        if not name.is_explained and len(fulls) <= MAX_BEARERS:
            for other in fulls:
                if long_form(name.letters, names[other].phrase) == names[other].phrase:
                    yield Lookalike(index, other, ACRONYM)


def _halves(names: Sequence[ParsedName], uses: Uses) -> Iterator[Lookalike]:
    """A lone given name, with the titled surnames that are used next to it: "Lucy" and "Miss Berg"."""
    people = [index for index in uses.in_order.values() if names[index].kind == v.PERSON]
    for position, index in enumerate(people):
        name = names[index]
        word = name.person[0]
        if len(name.person) == 1 and not name.title and (word in GIVEN_NAMES or formal_names(word)):
            gender = v.GENDERS.get(word)
            for other in people[max(0, position - NEAR) : position + NEAR + 1]:
                titled = names[other]
                if len(titled.person) == 1 and titled.title and gender in (None, titled.gender):
                    yield Lookalike(index, other, HALVES)


def _sharing_a_word(names: Sequence[ParsedName]) -> Iterator[Lookalike]:
    """Proper names that have a word which few others have, and at least half of one's words in common."""
    bearers: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        if not name.text.islower() and not name.letters:
            for word in sorted(set(name.person or name.words) - v.IMPERSONAL):
                bearers.setdefault(word, []).append(index)
    for word, few in bearers.items():
        if len(word) > 1 and len(few) <= NEAR + 1:
            for index, other in product(few, few):
                a = set(names[index].words) - v.LINKS
                b = set(names[other].words) - v.LINKS
                if index < other and len(a & b) * 2 >= max(len(a), len(b)):
                    yield Lookalike(index, other, SHARED)
