"""The short forms of a person's name: surname, given name, initials, title and nickname."""

import re
from collections.abc import Sequence
from itertools import takewhile

from ..words import GIVEN_NAMES
from . import vocabulary as v
from .parts import ParsedName, formal_names
from .uses import Uses

_SUBJECT = re.compile(r" *\n| \([^)]*\d")  # what follows a heading, or the name that opens a biography


def _stands_for(short: str, full: str) -> bool:
    return short in (full, full[0]) or full in formal_names(short)


def likely(
    short: ParsedName, candidates: dict[int, ParsedName], bearers: Sequence[ParsedName], uses: Uses
) -> dict[int, str]:
    """The candidates that a name is likely short for, and why. `bearers` all share its rarest word."""
    if not short.person or all(name.kind != v.PERSON for name in (short, *candidates.values())):
        return {}
    reasons = {index: _shortening(short, full, uses) for index, full in candidates.items() if full.person}
    fits = {index: candidates[index] for index, reason in reasons.items() if reason}
    chosen = _among_namesakes(short, fits, bearers, uses) if len(short.person) == 1 else fits
    return {index: reasons[index] for index in chosen}


def _among_namesakes(
    short: ParsedName, fits: dict[int, ParsedName], bearers: Sequence[ParsedName], uses: Uses
) -> list[int]:
    """Of the people whom one word fits, those who are left by its titles and by the order of the text."""
    before = set(uses.words_before(short))
    if not short.title and (before & GIVEN_NAMES).difference(*(full.person for full in fits.values())):
        return []  # the text has a "Peter Holt" who is not among the names
    genders = {short.gender} if short.gender else {v.GENDERS[word] for word in before if word in v.GENDERS}
    if len(genders) > 1:
        return []
    if genders:
        (gender,) = genders
        relatives = [name for name in bearers if name.gender not in ("", gender)]
        known = {index: full for index, full in fits.items() if full.gender == gender}
        # A Kim Holt could be the husband of "Mrs. Holt", and beside her he is not known to be "Mr. Holt".
        is_wife = short.title in ("mrs", "lady")
        if known or is_wife or (relatives and all(len(name.person) == 1 for name in relatives)):
            fits = known
        # The one whom the text calls "Anna" is seldom also its "Mrs. Holt", who may well be her mother.
        if is_wife or (short.title and relatives):
            fits = {i: full for i, full in fits.items() if full.title or not uses.goes_by_given_name(full)}
    return _favoured(short, fits, uses) or [*fits]


def _shortening(short: ParsedName, full: ParsedName, uses: Uses) -> str:
    """Which of the usual ways to shorten `full` gives `short`, or ""."""
    # "York" is not the Duke of York, nor New York.
    own = tuple(takewhile(lambda word: word != "of", full.person))
    has_words = all(any(_stands_for(word, other) for other in own) for word in short.person)
    if "and" in own or full.person[0] in v.QUALIFIERS:
        return ""
    if not has_words:
        has_particle = short.person[0] in v.PARTICLES and full.words[-len(short.words) :] == short.words
        return "surname" if has_particle and uses.takes_up(short, full) else ""

    *given, last = short.person
    if not given and last in full.person[2:] + full.person[1:][-1:]:
        needs_given_name = short.title in v.GIVEN_NAME_TITLES and short.title != full.title
        fits = not needs_given_name and short.number in ("", full.number)
        return "surname" if fits and uses.takes_up(short, full) else ""
    if short.number != full.number and (given or not short.title):
        return ""  # Owen Pryce may be the father of Owen Pryce Jr.
    is_one_a_wife = (full.title == "mrs") != (short.title == "mrs")
    if is_one_a_wife and len(full.person) > 1 and v.GENDERS.get(full.person[0]) != "f":
        return ""  # she may go by her husband's name
    if given and last == full.person[-1]:
        return "fewer given names" if all(map(_stands_for, given, full.person, strict=False)) else ""
    if given:  # but Henry James is not James Henry
        is_turned = sorted(short.person) == sorted(full.person) and not GIVEN_NAMES.issuperset(short.person)
        return "family name first" if is_turned else ""
    if last != full.person[0]:
        return "nickname" if full.person[0] in formal_names(last) and full.title in ("", short.title) else ""
    if len(full.person) == 1 or short.title in v.FORMAL_TITLES:
        # "Dr. Holt" and "Mrs. Holt" are more often two than one.
        return "title left out" if short.title in ("", full.title) else ""
    as_person, as_thing = uses.senses(short)  # "at Halden" is no given name, whatever type it was given
    return "given name" if as_person >= as_thing else ""


def _favoured(short: ParsedName, rivals: dict[int, ParsedName], uses: Uses) -> list[int]:
    """The rival that the text is about, or else those that it has named by the short form's second use."""
    entries = {index: min(uses.starts(rival), default=len(uses.text)) for index, rival in rivals.items()}
    for index, entry in entries.items():
        if entry == 0 and _SUBJECT.match(uses.text, len(rivals[index].text)):
            return [index]
    starts = uses.starts(short)
    return [index for index, entry in entries.items() if len(starts) > 1 and entry < starts[1]]
