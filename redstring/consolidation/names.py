"""The parts of a name: its words, title and number."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from ..records import normalise
from ..text.words import PARTICLES
from . import vocabulary as v

if TYPE_CHECKING:
    from nicknames import NickNamer

Words = tuple[str, ...]
MAX_WORDS = 12  # a longer name joins only its own spellings

# Defined by what parts words, so that "C++", "3.5" and the vowel signs of any script stay whole.
_LETTER = r"""[^\s.,;:!?\-–—/()\[\]"“”'‘’«»_*…，。、；：（）]"""
WORD = re.compile(rf"{_LETTER}+(?:(?:['’](?![sS]\b)|(?<=\d)\.(?=\d)){_LETTER}+)*")
_ROMAN = re.compile(r"(?=.)x{0,3}(?:ix|iv|v?i{0,3})")
_OWN_ACRONYM = re.compile(r"(.+) \(([^()]{2,12})\)")


@lru_cache(1 << 16)
def fold(word: str) -> str:
    """A word without case, accents or the British "-isation"."""
    plain = re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", word).casefold())
    return "and" if plain == "&" else plain.replace("isation", "ization")


def phrase(name: str) -> Words:
    """The words to look for in the text."""
    words = tuple(map(fold, WORD.findall(name)))
    return words[1:] if words[1:] and words[0] == "the" else words or (normalise(name),)


def acronym(name: str) -> str:
    """The letters of a name such as "U.S." or "the WHO", else ""."""
    words = [word for word in WORD.findall(name) if word not in ("the", "The", "&")]
    letters = "".join(words).removesuffix("s").replace("&", "")
    short = len(words) == 1 or all(len(word) <= 2 for word in words)
    return (
        fold(letters)
        if short
        and 2 <= len(letters) <= 8
        and sum(map(str.islower, letters)) * 3 <= len(letters)
        and letters[0].isupper()
        else ""
    )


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
    formal = word in v.MALE_NAMES or word in v.FEMALE_NAMES
    return frozenset(() if formal or len(word) < 2 else _nicknamer().canonicals_of(word))


def given_gender(word: str) -> str:
    """ "m" or "f" for a common given name that tells, else ""."""
    male, female = word in v.MALE_NAMES, word in v.FEMALE_NAMES
    return "m" if male else "f" if female else ""


def title_gender(title: str) -> str:
    return "m" if title in v.MALE_TITLES else "f" if title in v.FEMALE_TITLES else ""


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
        if mine == theirs[: len(mine)] or mine == theirs[-len(mine) :]:
            # "George W. Bush" is not short for "George H. W. Bush", but "Mary Ann" is for "Mary Ann Evans".
            return True
        if len(mine) == 1 or sorted(mine) == sorted(theirs):
            return mine[0] in theirs
        if len(mine) > 2 and len(mine) != len(theirs) and len(mine[1]) == 1:
            return False
        given = iter(theirs[:-1])
        return mine[-1] == theirs[-1] and all(any(_stands_for(a, b) for b in given) for a in mine[:-1])

    def clashes(self, other: Person) -> bool:
        """Whether the names share a word and differ in another, as those of a family do."""
        if len(self.words) < 2 or len(other.words) < 2 or set(self.words).isdisjoint(other.words):
            return False
        first, second = (Person((p.words[0], p.words[-1])) for p in (self, other))
        alike = self.shortens(other) or other.shortens(self)
        return not alike and (
            len(self.words) == len(other.words) > 2 or not (first.shortens(second) or second.shortens(first))
        )


def _stands_for(short: str, full: str) -> bool:
    return short in (full, full[0]) or full in formal_names(short)


def read_person(name: str) -> Person:
    """ "the late Dr. Ines Carvalho of Porto" is the words "ines carvalho" with the title "dr"."""
    surname, comma, given = name.partition(", ")
    if comma and " " not in surname and given[:1].isupper() and fold(given.rstrip(".")) not in v.NUMBERS:
        name = f"{given} {surname}"
    spelled = WORD.findall(name)
    if (
        len(spelled) > 1
        and not name.isupper()
        and re.fullmatch("[A-Z]{2}", spelled[0])
        and spelled[0] != "US"
    ):
        spelled[:1] = spelled[0]  # "JK Rowling"
    cased = not name.islower()
    words, title, number = list[str](), "", ""
    for index, word in enumerate(map(fold, spelled)):
        last, plain = index == len(spelled) - 1, cased and spelled[index].islower()
        following = "" if last else fold(spelled[index + 1])
        if words and (
            word in v.NUMBERS
            and (last or following == "of")
            or _ROMAN.fullmatch(word)
            and following in ("", "of")
            and not (len(word) == 1 and name.endswith("."))
        ):
            number = v.NUMBERS.get(word, word)
        elif (
            word in v.PERSON_TITLES
            and following
            and following not in v.NUMBERS
            and not (words and (word in ("st", "saint") or given_gender(words[0]) or title and words[1:]))
        ):
            words, title = [], v.SAME_TITLE.get(word, word)
        elif not words and not last and not title and (word in v.EPITHETS or plain and word not in PARTICLES):
            continue
        elif word == "of" and (number or title and words or words[1:]):
            break
        elif not (word == "the" and following in v.NUMBERS or words and word == "dear"):
            words.append(word)
    if not words or words[0] == "of":  # "Duke of York" is not a person called York
        return Person(phrase(name))
    return Person(tuple(words), title, number)


def read_thing(name: str) -> Words:
    """The words of any other name, with "U. S." as one word and without its own acronym in brackets."""
    if (bracketed := _OWN_ACRONYM.fullmatch(name)) and abbreviates(
        acronym(bracketed[2]), phrase(bracketed[1])
    ):
        name = bracketed[1]
    joined = re.sub(
        r"(?<=\b[^\W\d]) (?=[^\W\d]\b(?![+#]))", "", " ".join(phrase(re.sub(r"['’]s$", "", name)))
    )
    return tuple(v.SPELLED_OUT.get(word, word) for word in joined.split()) or (name,)


def singular(word: str) -> str:
    """The same for the singular and the plural of a regular noun."""
    if len(word) < 4 or word.endswith(("ss", "us", "is", "ics")):
        return word
    return (
        re.sub(r"ies$", "y", word)
        if len(word) > 4 and word.endswith("ies")
        else re.sub(r"(?:(?<=ss|sh|ch)e|(?<=x)e)?s$", "", word)
    )
