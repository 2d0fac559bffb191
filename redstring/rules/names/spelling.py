"""The words of a name, the spellings that count as one, and acronyms."""

import re
import unicodedata
from collections import defaultdict
from functools import lru_cache

from .vocabulary import SPELLED_OUT, USUAL, WELL_KNOWN

Words = tuple[str, ...]

# Defined by what parts words, so that "C++" and the vowel signs of any script stay in theirs.
_LETTER = r"""[^\s.,;:!?\-−–—/()\[\]"“”'‘’«»_*…，。、；：（）]"""
WORD = re.compile(
    rf"""(?: (?<!\S)[-−–](?=\d) )?                          # the sign of "-80"
    (?<!['’](?=[sS]\s)) {_LETTER}+                          # but not the "s" of "Crohn's disease"
    (?: (?: ['’](?![sS]\b) | (?<=\d)\.(?=\d) ) {_LETTER}+ )*  # "O'Hara", "3.5"
    (?: [-−](?!\S) )?                                       # the sign of "CD4-"
    """,
    re.X,
)
_MARKS = re.compile("[\u0300-\u036f'’]")
_BETWEEN_WORDS = re.compile(r"(?<!\d) | (?!\d)")  # "1 2" is not "12"
_WELL_KNOWN = [(re.compile(pattern), name) for pattern, name in WELL_KNOWN.items()]
_NOT_LETTERS = re.compile(r"^[Tt]he |(?<=\.) |[-.&)]|s$")  # of an acronym
_BRACKETED = re.compile(r"\(([^\s(),;]{2,12})[),;]")


@lru_cache(maxsize=2**16)
def fold(word: str) -> str:
    """A word without case, accents or the British "-isation", and with Greek letters spelled out."""
    plain = _MARKS.sub("", unicodedata.normalize("NFKD", word).casefold())
    if not plain.isascii():
        plain = plain.translate(SPELLED_OUT)
    return plain.replace("isation", "ization") or word


def expanded(name: str) -> str:
    """The name with "U.S." and the like spelled out."""
    for pattern, full in _WELL_KNOWN:
        name = pattern.sub(f"{full} ", name)
    return name


def words_of(name: str) -> Words:
    """A name's words in their usual spelling, without "the" before them or their acronym after them."""
    before, bracket, inside = name.partition(" (")
    if bracket and long_form(acronym(inside), before):
        name = before
    name = expanded(name)
    words = []
    for match in WORD.finditer(name):
        word = fold(match[0])
        is_prefix = name.startswith("-", match.end())  # "co-infection" has no company in it
        words.append(word if is_prefix else USUAL.get(word, word))
    if len(words) > 1 and words[0] == "the":
        del words[0]
    return tuple(words) or (name.strip() or " ",)


def spelling_of(name: str, words: Words) -> str:
    """Equal for "IL-6" and "IL6". An acronym of a few letters keeps its case: "CO" is not "Co"."""
    joined = _BETWEEN_WORDS.sub("", " ".join(words))
    letters = acronym(name)
    if letters.isalpha() and len(letters) <= 3 and expanded(name) == name:
        return letters.upper()
    return joined.removesuffix("s") if letters and name.endswith("s") else joined


def singular(word: str) -> str:
    """The same for the singular and the plural of a regular noun."""
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "is", "ics", "etes")):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "shes", "ches", "xes")) else word[:-1]


def acronym(name: str) -> str:
    """The letters of a name such as "U.S.", "GPUs" or "the WHO", in lower case. For any other name, ""."""
    letters = _NOT_LETTERS.sub("", name)
    capitals = sum(map(str.isupper, letters))
    is_acronym = letters.isalnum() and len(letters) <= 8 and capitals >= max(2, len(letters) / 2)
    return letters.lower() if is_acronym else ""


def long_form(letters: str, text: str) -> str:
    """The fewest words at the end of a text that have an acronym's letters in order, or "".

    Words whose initials are the letters come first. The rest is the method of Schwartz and Hearst (2003).
    """
    words = re.split(r"[;:()]|(?<=\w{4})\. ", text)[-1].split()
    if "".join(word[0] for word in words[-len(letters) :]).lower() == letters:
        return " ".join(words[-len(letters) :])
    for count in range(1, len(letters) + 4):
        phrase = " ".join(words[-count:]).strip("\"“”'‘’*")
        rest = iter(phrase.lower())
        if next(rest, "") == letters[:1] and all(letter in rest for letter in letters[1:]):
            return "" if acronym(phrase) else phrase
    return ""


def definitions(text: str) -> dict[str, str]:
    """The long form of each acronym, in the singular, that a text defines in brackets and in one way only."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for match in _BRACKETED.finditer(text):
        letters = acronym(match[1])
        if letters and (phrase := long_form(letters, text[max(0, match.start() - 150) : match.start()])):
            found[match[1].removesuffix("s")].setdefault(singular("".join(words_of(phrase))), phrase)
    return {short: min(forms.values()) for short, forms in found.items() if len(forms) == 1}
