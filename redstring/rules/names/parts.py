"""A name taken apart, and what a rule can propose about it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from nicknames import NickNamer

from ...records import UNTYPED, normalise
from .. import words as w
from . import vocabulary as v
from .spelling import Words, acronym, fold, singular, spelling_of, words_of

# "Henry VIII", "Rudolf the Third", "Holt, Jr."; but "Holt, V." ends in an initial.
_NUMBER = re.compile(rf",? (?:the )?([IVX]+(?!\.)|[IVX]{{2,}}|(?i:{'|'.join(v.NUMBERS)}))\.?$")
_INVERTED = re.compile(r"^(\S+), ([A-Z].*)")  # "Carvalho, Ines"
_CITED = re.compile(r"^([A-Z][a-z]\S+) ([A-Z])([A-Z]?)$")  # "Carvalho IM"
_POSSESSIVE = re.compile(r"['’]s?$")
_FOREIGN = re.compile(r"(?!.*[A-Za-z]).*[^\W\d]{2}")
_ACCENTED = re.compile("[À-ưḀ-ỿ]")  # Hùng is not Hưng
_nicknames = cache(NickNamer)


class Proposal(NamedTuple):
    """A rule's finding that a name is another name for a `likely` one, with the reason for each, by index.

    It is joined only if those are one entity.
    """

    name: int
    likely: Mapping[int, str]


@dataclass(slots=True)
class ParsedName:
    """A name with its `kind`, which is the same for types such as "GPE" and "place".

    `letters` are set for an acronym, and `meaning` if the text defines it. `person` is set if the name may
    be a person's: it has the words that are left without `title`, epithets and `number`.
    """

    text: str
    kind: str
    words: Words
    spelling: str
    letters: str
    meaning: str
    person: Words = ()
    title: str = ""
    number: str = ""

    @property
    def phrase(self) -> str:
        """What to look for in the text."""
        return self.text.removeprefix("the ")

    @property
    def gender(self) -> str:
        given = self.person[0] if len(self.person) > 1 else ""  # a lone word may be a surname
        return v.GENDERS.get(self.title) or v.GENDERS.get(given, "")

    @property
    def is_foreign(self) -> bool:
        """Whether it has words, and those in another script."""
        return bool(_FOREIGN.match(self.text))

    @property
    def is_explained(self) -> bool:
        """Whether it is an acronym that the text defines, or one that is known like "US"."""
        return bool(self.letters) and len(self.spelling) > len(self.text)

    @property
    def is_possessive(self) -> bool:
        return bool(_POSSESSIVE.search(self.text))

    @property
    def key(self) -> str:
        """Equal for names of one kind that are one name. Only a common noun is the same as its plural."""
        if self.kind == v.PERSON:
            return " ".join((self.title, *self.person, self.number))
        wording = self.meaning or self.text
        is_proper = self.kind == v.PLACE or wording.isupper() or (self.kind == UNTYPED and wording.istitle())
        return self.spelling if is_proper else singular(self.spelling)

    @property
    def traits(self) -> dict[str, str]:
        """What two names of one entity cannot differ in."""
        traits = {f"accents of {self.spelling}": "".join(_ACCENTED.findall(normalise(self.text)))}
        if self.kind == v.PERSON:
            traits["gender"] = self.gender
            traits["number"] = self.number
            if self.title in v.STANDINGS:
                traits["standing"] = self.title
            if len(self.person) > 1 and not formal_names(self.person[0]):
                family = f"{self.person[-1]} in {len(self.person)} words"
                traits[family] = "".join(word[0] for word in self.person)
        return {trait: value for trait, value in traits.items() if value}

    @property
    def fullness(self) -> tuple[int, ...]:
        """Greater for the name that says more. A short form is never fuller than what it stands for."""
        words = self.person or self.words
        spelled_out = len("".join(words)) if self.person else 0
        has_title = bool(self.title) and len(words) == 1
        return not self.letters, not self.is_foreign, len(words), spelled_out, bool(self.number), has_title

    def may_be(self, other: ParsedName) -> bool:
        """Whether the kinds of two names let them be one."""
        return self.kind == other.kind or UNTYPED in (self.kind, other.kind)

    def suits(self, type: str) -> int:
        """How well a type suits this name's entity."""
        kind = kind_of(type)
        if kind == self.kind == v.PERSON:
            return 2
        if kind == v.PLACE and self.kind == UNTYPED:  # a guess from "in IOP"
            return -1
        return kind != UNTYPED


def kind_of(type: str) -> str:
    type = normalise(type)
    return v.KINDS.get(type, type)


def read_name(text: str, type: str, meaning: str = "") -> ParsedName:
    """A name as it reads without its context. An acronym is spelled as its `meaning`, if that is given."""
    wording = meaning or text
    words = words_of(wording)
    name = ParsedName(text, kind_of(type), words, spelling_of(wording, words), acronym(text), meaning)
    person, title, number = _read_person(_POSSESSIVE.sub("", text))
    has_title = title not in ("", "st", "gen")
    is_shaped = "".join(person).isalpha() and text.split()[-1][0].isupper() and not name.letters
    is_plain = v.IMPERSONAL.isdisjoint(person) or (has_title and len(person) == 1)  # "Mr. Hall"
    if name.kind == v.PERSON or (is_shaped and is_plain):
        name.person = person
        name.title = title
        name.number = number
        if name.kind not in v.NOT_PEOPLE and (has_title or name.gender):
            name.kind = v.PERSON
    return name


def _read_person(text: str) -> tuple[Words, str, str]:
    """The words, title and number of a person's name, less epithets such as "poor"."""
    number = ""
    if match := _NUMBER.search(text):
        number = match[1].lower()
        text = text[: match.start()]
    text = _CITED.sub(r"\2 \3 \1", _INVERTED.sub(r"\2 \1", text))
    *leading, last = re.findall(r'[^\s.,"“”()]+', text) or ["?"]
    title = ""
    words: list[str] = []
    for spelled in leading:
        word = fold(spelled)
        is_epithet = not words and (word in v.ENDEARMENTS or (spelled.islower() and not text.islower()))
        # "Van" opens a name as a given name, and "van" as a part of the surname.
        is_particle = word in v.PARTICLES and not (text.startswith(word.title()) and formal_names(word))
        # "King" after a given name is part of the surname, and so is "St." after any name or title.
        is_surname = bool(words or title) if word == "st" else bool(words) and words[0] in w.GIVEN_NAMES
        if word in w.PERSON_TITLES and not is_surname:
            title = v.USUAL.get(word, word)
            words = []
        elif word == "of" and not words:  # an office, which only its whole wording names
            return ("".join(words_of(text)),), "", number
        elif word == "of" or not (is_epithet or is_particle):
            words.append(word)
    return (*words, fold(last)), title, v.NUMBERS.get(number, number)


def formal_names(word: str) -> set[str]:
    """The given names that a word is a nickname of."""
    return set() if word in w.GIVEN_NAMES or len(word) < 2 else _nicknames().canonicals_of(word)
