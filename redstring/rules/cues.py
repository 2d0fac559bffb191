"""Patterns of cue words, and whether the words around one use of a name are those around a person's."""

import re

from .words import IRREGULAR_VERBS, PERSON_TITLES, TYPE_NOUNS, any_of, words

_ROLE = any_of(TYPE_NOUNS["person"])
_SORT = any_of(TYPE_NOUNS["place"] | TYPE_NOUNS["organization"])
_DEED = any_of(IRREGULAR_VERBS - {"became", "began", "fell", "grew", "held", "lay", "lost", "won"})
_WORD_BEFORE = re.compile(r"\b(\w++)([.,]?) $")
_SPEECH = words("said replied cried asked told met married")
_BEFORE_A_PERSON = {
    "": PERSON_TITLES | TYPE_NOUNS["person"] | _SPEECH,
    ".": PERSON_TITLES,
    ",": TYPE_NOUNS["person"],
}
_PERSON_AFTER = re.compile(
    rf""",?\ who\b | \ (?:her|him)self | \ was\ born | ['’]s\ (?:{_ROLE}|death|eyes|face|voice)\b
    | (?:,|\ is|\ was)\ (?:an?|the|my|his|her)\ (?:\w+\ )?{_ROLE}\b
    | \ (?:{_DEED}|says|asks|asked|replied|answered|smiled|laughed|nodded|cried|sighed|walked|live[sd]|works
      |worked|studied|visited|travell?ed|moved|arrived|married|died|love[sd]|looked|writes|grew\ up)\b
    | \ \((?:born|[^()]{{0,20}}\d{{4}}\ ?[–-]\ ?\w+\ )""",
    re.X,
)
_THING_BEFORE = re.compile(
    rf"""\b(?:in|near|across|throughout|the|founded|joined|visit(?:s|ed|ing)?|{_SORT}(?:\ of|,)?
    | (?:go|went|flew|fl[yi]|mov|travel|return|sail|dr[io]ve|c[ao]me|trip|journey|back)\w*\ (?:to|from)
    | (?:work|stud|liv|stay|arriv)\w*\ at)\ $""",
    re.X | re.I,
)
_THING_AFTER = re.compile(rf" (?:borders|lies)\b|(?:,| is| was)? (?:an?|the) (?:\w+ )?{_SORT}\b")


def cue(alternatives: str) -> re.Pattern[str]:
    """Any of these patterns, which have commas between them, as whole words."""
    either = re.sub(r",\s+", "|", alternatives)
    return re.compile(rf"(?<!\w)(?:{either})(?!\w)", re.IGNORECASE)


def reads_as_person(before: str, after: str) -> bool:
    """As in "said Georgia"."""
    word = _WORD_BEFORE.search(before[-20:])
    return bool((word and word[1].lower() in _BEFORE_A_PERSON[word[2]]) or _PERSON_AFTER.match(after))


def reads_as_thing(before: str, after: str) -> bool:
    """As in "flew to Georgia"."""
    return bool(_THING_AFTER.match(after) or (_THING_BEFORE.search(before) and after[:1] not in ("'", "’")))
