"""A term in its other number: "pigeons" for "pigeon", and "bird of prey" for "birds of prey"."""

import re

from . import words as w

_IRREGULAR = {
    "child": "children",
    "corpus": "corpora",
    "foot": "feet",
    "genus": "genera",
    "goose": "geese",
    "louse": "lice",
    "man": "men",
    "mouse": "mice",
    "ox": "oxen",
    "person": "people",
    "tooth": "teeth",
    "woman": "women",
}
_IRREGULAR |= {plural: singular for singular, plural in _IRREGULAR.items()}
_LEARNED = {"a": "ae", "us": "i", "um": "a", "ion": "ia", "non": "na", "ex": "ices", "ix": "ices"}
_UNCOUNTED = w.words("goods means news series species")


def other_numbers(term: str) -> list[str]:
    """The spellings that a term may have in its other number. Some are no words, and no text has those."""
    parts = term.split()
    if not parts:
        return []
    head = next((i for i, part in enumerate(parts[1:]) if part in w.PREPOSITIONS), len(parts) - 1)
    return [" ".join([*parts[:head], form, *parts[head + 1 :]]) for form in _forms(parts[head])]


def _forms(word: str) -> list[str]:
    lower = word.lower()
    if lower in _IRREGULAR:
        return [_IRREGULAR[lower]]
    if len(word) < 3 or lower in _UNCOUNTED or word.endswith("S"):  # "AIDS" is no plural
        return []
    forms = _plurals(lower)
    stems = [lower[:-1], lower[:-2], lower[:-2] + "is", *(lower[:-3] + end for end in ("y", "f", "fe"))]
    forms += [stem for stem in stems if len(stem) > 2 and lower in _plurals(stem)]
    for one, many in _LEARNED.items() if word.islower() and len(word) > 3 else ():
        forms += [word.removesuffix(a) + b for a, b in ((one, many), (many, one)) if word.endswith(a)]
    if word[0].isupper() and w.GIVEN_NAMES.intersection([lower, *forms]):  # "Adams" is not "Adam"
        return []
    return [form for form in forms if form not in w.FUNCTION_WORDS]


def _plurals(word: str) -> list[str]:
    if word.endswith("sis"):
        return [word[:-2] + "es"]
    if word.endswith(("s", "x", "z", "sh")):
        return [word + "es"]
    if re.search(r"[^aeiou]y$", word):
        return [word[:-1] + "ies"]
    if word.endswith(("ch", "o")):
        return [word + "es", word + "s"]
    if word.endswith(("lf", "af", "ife")):
        return [word.removesuffix("e")[:-1] + "ves", word + "s"]
    return [word + "s"]
