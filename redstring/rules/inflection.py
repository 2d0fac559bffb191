"""Whether two words are forms of one word: "mice" and "mouse", "Canadian" and "Canada"."""

import re
import threading
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import snowballstemmer

from ..text.locating import words_of
from .plurals import other_numbers
from .words import FUNCTION_WORDS, IRREGULAR_VERBS, words

# Adjectives that are not their place's name with an ending.
_HOMELANDS = {
    adjective: places.split()
    for adjective, places in {
        "afghan": "afghanistan",
        "argentine": "argentina",
        "british": "britain uk",
        "danish": "denmark",
        "dutch": "netherlands holland",
        "english": "england",
        "filipino": "philippines",
        "finnish": "finland",
        "french": "france",
        "german": "germany",
        "greek": "greece",
        "irish": "ireland",
        "norwegian": "norway",
        "peruvian": "peru",
        "polish": "poland",
        "portuguese": "portugal",
        "scottish": "scotland",
        "spanish": "spain",
        "swiss": "switzerland",
        "thai": "thailand",
        "welsh": "wales",
    }.items()
}
_ADJECTIVE = re.compile(r"(?:an|ian|ean|ese|ish|ic|i)s?")
_LOST_BEFORE_AN_ENDING = re.compile(r"[aeoy]?|as|on|um|ey|ine")
_VOWEL = "[aeiouyаеиоуыэюяіїєйьαεηιουω]"
_CASE_ENDING = re.compile(rf"{_VOWEL}\w{{0,2}}|[mnsσ]?")
_ONLY_ENGLISH = words("the of and is were with for from that which has have by it its she his they not be")
_stemmer = threading.local()


@lru_cache(maxsize=2**16)
def plain(word: str) -> str:
    """A word in lower case, without accents."""
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    """What the forms of an English word have in common."""
    if not hasattr(_stemmer, "english"):
        _stemmer.english = snowballstemmer.stemmer("english")
    return _stemmer.english.stemWord(plain(word))


@lru_cache(maxsize=2**14)
def telling_stems(phrase: str) -> frozenset[str]:
    """The stems of a phrase, less its small words."""
    return frozenset(stem(word.text) for word in words_of(phrase) if word.text.lower() not in FUNCTION_WORDS)


def is_english(text: Sequence[str]) -> bool:
    """Whether these words, in lower case, are English."""
    telling = [w for w in text if w in _ONLY_ENGLISH or w in IRREGULAR_VERBS or w.endswith(("ed", "ing"))]
    return len(telling) >= 0.08 * len(text)


def is_form_of(written: str, name: str, english: bool) -> bool:
    """Whether a word as a text has it can stand for a word of a name."""
    a, b = plain(written), plain(name)
    if a == b or a in _other_numbers(name) or b in _HOMELANDS.get(a, ()):
        return True
    if name[0].isupper() and written.islower():
        return english and len(b) > 5 and stem(a) == stem(b)  # a term in title case, but not "Mark"
    if not (a.isalpha() and b.isalpha()) or a[:3] != b[:3]:
        return False
    if written.islower() and english:
        return stem(a) == stem(b)
    return _is_adjective(a, b) or (not english and _is_declined(a, b))


@lru_cache(maxsize=2**12)
def _other_numbers(word: str) -> frozenset[str]:
    return frozenset(map(plain, other_numbers(word)))


def _is_adjective(adjective: str, name: str) -> bool:
    return any(
        _ADJECTIVE.fullmatch(adjective, at) and _LOST_BEFORE_AN_ENDING.fullmatch(name, at)
        for at in range(3, len(name) + 1)
        if adjective.startswith(name[:at])
    )


def _is_declined(written: str, name: str) -> bool:
    """Most languages with cases add a short ending, or put one in place of a name's last vowel: "Москве"."""
    return any(
        _CASE_ENDING.fullmatch(written, at) and re.fullmatch(f"{_VOWEL}{{0,2}}", name[at:])
        for at in range(max(3, len(name) - 2), len(name) + 1)
        if written.startswith(name[:at])
    )
