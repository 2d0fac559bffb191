"""The parts of a name: its words, title and number."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from ..records import normalise
from ..rules import words as w
from . import vocabulary as v

if TYPE_CHECKING:
    from nicknames import NickNamer

Words = tuple[str, ...]
MAX_WORDS = 12  # a longer name joins only its own spellings

# Defined by what parts words, so that "C++", "3.5" and the vowel signs of any script stay whole.
_LETTER = r"""[^\s.,;:!?\-–—/()\[\]"“”'‘’«»_*…，。、；：（）]"""
WORD = re.compile(rf"{_LETTER}+(?:(?:['’](?![sS]\b)|(?<=\d)\.(?=\d)){_LETTER}+)*")
# "Henry VIII", "Rudolf the Third of Ruritania", "Holt, Jr."; but "Holt, V." ends in an initial.
_ROMAN = r"(?=[IVX])X{0,3}(?:IX|IV|V?I{0,3})(?!(?<= \w)\.)"
_NUMBER = re.compile(rf"(?<=[\w,]) (?:[Tt]he )?({_ROMAN}|(?i:{'|'.join(v.NUMBERS)}))\.?(?: of .*)?$")
_INITIAL_GAP = re.compile(r"(?<=\b[^\W\d]) (?=[^\W\d]\b(?![+#]))")
_CITED = re.compile(r"([A-Z][a-z]\S+) (?![IVX]+$)([A-Z])([A-Z]?)")  # "Rowling JK", in a reference list
_OWN_ACRONYM = re.compile(r"(.+) \(([^()]{2,12})\)")


@lru_cache(1 << 16)
def fold(word: str) -> str:
    """A word without case, accents or the British "-isation"."""
    plain = re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", word).casefold())
    return "and" if plain == "&" else plain.replace("isation", "ization") or word


def phrase(name: str) -> Words:
    """The words to look for in the text."""
    words = tuple(map(fold, WORD.findall(name)))
    return words[1:] if words[1:] and words[0] == "the" else words or (normalise(name) or " ",)


def acronym(name: str) -> str:
    """The letters of a name such as "U.S." or "the WHO", else ""."""
    words = [word for word in WORD.findall(name) if word not in ("the", "The")]
    letters = "".join(words).removesuffix("s").replace("&", "")
    compact = 2 <= len(letters) <= 8 and (len(words) == 1 or max(map(len, words)) <= 2)
    capitals = letters[:1].isupper() and sum(map(str.islower, letters)) * 3 <= len(letters)
    return fold(letters) if compact and capitals else ""


def is_latin(name: str) -> bool:
    return bool(re.search("[A-Za-z]", name))


def abbreviates(letters: str, words: Words) -> bool:
    """Whether the letters run through the words in order, from the start of one of the first few."""
    for skip in range(min(3, len(words))):
        rest = iter("".join(words[skip:]))
        if letters and words[skip][:1] == letters[0] and all(letter in rest for letter in letters):
            return len("".join(words)) > len(letters) + 1
    return False


@cache
def _nicknamer() -> NickNamer:
    from nicknames import NickNamer

    return NickNamer()


@lru_cache(1 << 16)
def formal_names(word: str) -> frozenset[str]:
    """The given names that a word is a nickname of."""
    formal = word in w.GIVEN_NAMES
    return frozenset(() if formal or len(word) < 2 else _nicknamer().canonicals_of(word))


def given_gender(word: str) -> str:
    """The gender, "m" or "f", of a common given name, else ""."""
    return "m" if word in w.MALE_NAMES else "f" if word in w.FEMALE_NAMES else ""


def title_gender(title: str) -> str:
    return "m" if title in w.MALE_TITLES else "f" if title in w.FEMALE_TITLES else ""


@dataclass(frozen=True, slots=True)
class Person:
    """A name read as a person's. `words` are what is left without title, epithets and number."""

    words: Words
    title: str = ""
    number: str = ""

    @property
    def gender(self) -> str:
        # A lone word may be a surname: Mary James is "James" too.
        return title_gender(self.title) or (given_gender(self.words[0]) if self.words[1:] else "")

    @property
    def traits(self) -> dict[str, str]:
        """What two names of one person cannot differ in."""
        standing = self.title if self.title in ("mr", "master", "sir", "mrs", "miss") else ""
        traits = {"gender": self.gender, "number": self.number, "standing": standing}
        return {trait: value for trait, value in traits.items() if value}

    def shortens(self, full: Person) -> bool:
        """Whether these words can be had from `full` by leaving out, cutting or nicknaming its words."""
        mine, theirs = self.words, full.words
        if mine in (theirs[: len(mine)], theirs[-len(mine) :]) or (len(mine) == 1 and mine[0] in theirs):
            return True
        if sorted(mine) == sorted(theirs):  # the family name first; but Henry James is not James Henry
            return not all(map(given_gender, mine))
        if 2 < len(mine) < len(theirs) and len(mine[1]) == 1:  # "George W. Bush", "George H. W. Bush"
            return False
        given = iter(theirs[:-1])
        return mine[-1] == theirs[-1] and all(any(_stands_for(a, b) for b in given) for a in mine[:-1])

    def clashes(self, other: Person) -> bool:
        """Whether the names share a word and differ in another, as those of a family do."""
        if len(self.words) < 2 or len(other.words) < 2 or set(self.words).isdisjoint(other.words):
            return False
        a, b = self, other
        if len(a.words) != len(b.words):  # a middle name that only one has is no clash
            a, b = (Person((p.words[0], p.words[-1])) for p in (a, b))
        return not any(p.shortens(q) or q.shortens(p) for p, q in ((self, other), (a, b)))


def _stands_for(short: str, full: str) -> bool:
    return short in (full, full[0]) or full in formal_names(short)


def read_person(name: str) -> Person:
    """Read "the late Dr. Ines Carvalho of Porto" as the words "ines carvalho" with the title "dr"."""
    surname, _, given = name.partition(", ")
    inverted = " " not in surname and given[:1].isupper() and not _NUMBER.search(name)
    plain = f"{given} {surname}" if inverted else name
    plain = re.sub(r"^(?!US)([A-Z])([A-Z])(?= [A-Z][a-z])", r"\1 \2", plain)  # "JK Rowling"
    if (cited := _CITED.fullmatch(plain)) and not given_gender(fold(cited[1])):
        plain = f"{cited[2]} {cited[3]} {cited[1]}"
    plain = re.sub(r"(?<=\w) dear$", "", plain)
    if number := _NUMBER.search(plain):
        plain = plain[: number.start()]
    spelled, title = WORD.findall(plain), ""
    words = tuple(map(fold, spelled))
    start = 0
    for index, word in enumerate(words[:-1]):
        # After a given name, "King" or "St." is part of the surname.
        if word in w.PERSON_TITLES and (index == start or not (word == "st" or given_gender(words[start]))):
            start, title = index + 1, v.SAME_TITLE.get(word, word)
        elif index == start and not title:
            described = spelled[index].islower() and word not in w.PARTICLES and not name.islower()
            start += described or word in v.ENDEARMENTS
    words = words[start:]
    if not words or words[0] == "of":  # "Duke of York" is not a person called York
        return Person(phrase(name))
    if "of" in words and (title or words.index("of") > 1):
        words = words[: words.index("of")]
    numeral = fold(number[1]) if number else ""
    return Person(words, title, v.NUMBERS.get(numeral, numeral))


def read_thing(name: str) -> Words:
    """The words of any other name, with "U. S." as one word and without its own acronym in brackets."""
    parts = _OWN_ACRONYM.fullmatch(name)
    if parts and abbreviates(acronym(parts[2]), phrase(parts[1])):
        name = parts[1]
    words = _INITIAL_GAP.sub("", " ".join(phrase(re.sub(r"['’]s$", "", name)))).split()
    return tuple(v.SPELLED_OUT.get(word, word) for word in words) or (" ",)


def usual_name(words: Words) -> Words:
    """The same for well-known names of one country, such as "USA" and "United States"."""
    name = " ".join(words)
    return tuple(v.SYNONYMS.get(name, name).split())


def singular(word: str) -> str:
    """The same for the singular and the plural of a regular noun."""
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "is", "ics")):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "shes", "ches", "xes")) else word[:-1]
