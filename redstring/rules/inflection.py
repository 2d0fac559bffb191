"""Finding a name in other forms of its words: "mice" for "mouse", "Canadian" for "Canada"."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from Stemmer import Stemmer

from ..text.locating import WORD, Span, words_of
from . import words as w
from .names.spelling import fold
from .plurals import other_numbers

# Adjectives that are not their place's name with an ending, each with that name.
_HOMELANDS = w.words("""afghan_afghanistan argentine_argentina british_britain british_uk danish_denmark
    dutch_holland dutch_netherlands english_england filipino_philippines finnish_finland french_france
    german_germany greek_greece irish_ireland norwegian_norway peruvian_peru polish_poland
    portuguese_portugal scottish_scotland spanish_spain swiss_switzerland thai_thailand welsh_wales""")
# These two match a written word and then a name's word, which have one root.
_ADJECTIVE = re.compile(r"(?P<root>\w{3,})(?:an|ian|ean|ese|ish|ic|i)s? (?P=root)(?:[aeoy]?|as|on|um|ey|ine)")
# Most languages with cases add a short ending, or put one in place of a name's last vowel: "Москве".
_VOWEL = "[aeiouyаеиоуыэюяіїєйьαεηιουω]"
_DECLINED = re.compile(rf"(?P<root>\w{{3,}})(?:{_VOWEL}\w{{0,2}}|[mnsσ]?) (?P=root){_VOWEL}{{0,2}}")
_ONLY_ENGLISH = w.words("the of and is were with for from that which has have by it its she his they not be")
_ENGLISH_SHARE = 0.08  # of a text's words, at least, give English away
_LINKS = w.FUNCTION_WORDS | {"s"}  # the words that a name may gain or lose, as in "pigmentation of the iris"
_REACH = 4  # how many more words than a name has its span may hold


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    """What the forms of an English word have in common."""
    return Stemmer("english").stemWord(fold(word))  # one stemmer cannot be shared between threads


def find_other_forms(name: str, text: str, sentences: Iterable[Span]) -> Iterator[Span]:
    """The stretches of a sentence that hold a form of each of a name's words, in any order."""
    wanted = [word for word in words_of(name) if word.lower() not in _LINKS or word.isupper()]
    vocabulary = set(words_of(text))
    english = is_english(text)
    forms = [{written for written in vocabulary if _is_form(written, word, english)} for word in wanted]
    if not forms or not all(forms):
        return
    for start, end in sentences:
        found = list(WORD.finditer(text, start, end))
        words = [word[0] for word in found]
        places = [[at for at, word in enumerate(words) if word in options] for options in forms]
        if not all(places):
            continue
        for first in places[0]:
            nearest = sorted(
                {min(options, key=lambda at: abs(at - first - n)) for n, options in enumerate(places)}
            )
            together = len(nearest) == len(wanted) and nearest[-1] - nearest[0] < len(wanted) + _REACH
            if together and all(_joins(words[left + 1 : right], name) for left, right in pairwise(nearest)):
                yield found[nearest[0]].start(), found[nearest[-1]].end()


@lru_cache(maxsize=16)
def is_english(text: str) -> bool:
    found = words_of(text.lower())
    telling = [x for x in found if x in _ONLY_ENGLISH or x in w.IRREGULAR_VERBS or x.endswith(("ed", "ing"))]
    return len(telling) >= _ENGLISH_SHARE * len(found)


def _is_form(written: str, word: str, english: bool) -> bool:
    """Whether a word as a text has it can stand for a word of a name."""
    plain = fold(written)
    wanted = fold(word)
    pair = f"{plain} {wanted}"
    if plain in _spellings(word) or pair in _HOMELANDS:
        return True
    if plain[:3] != wanted[:3] or not (plain + wanted).isalpha():
        return False
    if written.islower() and word[0].isupper():  # a term in title case, but not "Mark" for "marked"
        return english and len(word) > 5 and stem(written) == stem(word)
    if written.islower() and english:
        return stem(written) == stem(word)
    return bool(_ADJECTIVE.fullmatch(pair) or (not english and _DECLINED.fullmatch(pair)))


@lru_cache(maxsize=4096)
def _spellings(word: str) -> set[str]:
    return set(map(fold, [word, *other_numbers(word)]))


def _joins(gap: Sequence[str], name: str) -> bool:
    """Whether the words on either side of these can belong to one name."""
    others = [word for word in gap if word.lower() not in _LINKS]
    if name.islower():
        return len(others) <= 2  # "sterility of first crosses and of hybrids"
    if not others:
        return "and" not in gap and "or" not in gap  # "Anna and Holt" are two
    # A middle name, or a name that shares the last word: "Tigris and Euphrates Rivers".
    return gap[-1][0].isupper() and " ".join(gap[:-1]) in ("", "and", "or")
