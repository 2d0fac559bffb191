"""Noun phrases, and which name each one is about."""

from collections.abc import Sequence
from typing import NamedTuple

from . import words as w
from .spotting import Spot
from .tagging import Tag, Word

ROLES = w.words("""ally assistant brother child colleague cousin daughter father friend granddaughter
    grandfather grandmother grandson heir husband mentor mother neighbor neighbour nephew niece owner parent
    predecessor pupil rival sister son student subsidiary successor teacher widow wife""")
ROLES |= w.JOB_TITLES | w.words("aunt uncle capital")
# Nouns that say what the name after them is: "the chemist Ada Holt". Other words may change what is meant,
# as in "mutant PTEN".
SORTS = ROLES.union(w.TITLES, w.NOUNS, w.words("cat dog drug enzyme gene horse kinase protein ship"))
_AGES = w.words("elder eldest older oldest younger youngest")
SETTLEMENTS = w.TYPE_NOUNS["place"] - {"capital", "community", "suburb", "tributary"}
_END = Word("", Tag.END)


class Phrase(NamedTuple):
    """Determiners, nouns and names in a row, or a pronoun."""

    words: Sequence[Word]

    @property
    def names(self) -> list[Spot]:
        return [word.spot for word in self.words if word.spot]

    @property
    def head(self) -> Spot | None:
        """The name that the phrase stands for. "PTEN deficiency" and "Holt's brother" stand for none."""
        *lead, last = self.words
        if not lead or lead[-1].text in (*w.ARTICLES, "of") or (lead[-1].text in SORTS and not lead[-1].spot):
            return last.spot
        return None

    @property
    def noun(self) -> str:
        """The words of a phrase that names nothing but a nationality, without determiners; else ""."""
        nouns = [word.text for word in self.words if word.tag is Tag.NOUN]
        named = any(name.name.lower() not in w.NATIONALITIES for name in self.names)
        owned = any(word.tag is Tag.POSSESSIVE for word in self.words)
        return "" if named or owned or self.words[-1].tag is not Tag.NOUN else " ".join(nouns)

    @property
    def nationality(self) -> Spot | None:
        """The "Polish" of "a Polish chemist" and of "the Polish chemist Ada Holt"."""
        described = Phrase(self.words[:-1]) if self.head and len(self.words) > 1 else self
        opposed = any(word.text.endswith("-") for word in self.words)  # "anti-Soviet"
        if described.names and described.noun and described.words[-1].text in SORTS and not opposed:
            return described.names[-1]
        return None

    @property
    def role(self) -> tuple[str, Word] | None:
        """The role and its owner in "Holt's daughter", "her daughter" and "her daughter Ines"."""
        described = self.words[:-1] if self.head else self.words
        match [word for word in described if word.text not in _AGES and word.text != "the"]:
            case [owner, Word(_, Tag.POSSESSIVE), noun] | [Word("his" | "her" | "my") as owner, noun]:
                return (f"{noun.text} of", owner) if noun.text in ROLES else None
        return None


class Cursor:
    """A place in a list of words."""

    def __init__(self, words: Sequence[Word]) -> None:
        self.words = words
        self.at = 0

    def peek(self, ahead: int = 0) -> Word:
        return self.words[self.at + ahead] if self.at + ahead < len(self.words) else _END

    def sees(self, *tags: Tag) -> bool:
        return self.peek().tag in tags

    def take(self, *tags: Tag) -> str:
        """Step over the next word if it has one of the tags, and give its text."""
        if not self.sees(*tags):
            return ""
        self.at += 1
        return self.words[self.at - 1].text

    def skip_to(self, *tags: Tag) -> None:
        while not self.sees(*tags, Tag.END):
            self.at += 1

    def phrase(self) -> Phrase | None:
        start = self.at
        if not self.take(Tag.PRONOUN):
            while self.sees(Tag.DETERMINER):
                self.at += 1
            while self.sees(Tag.NOUN, Tag.NAME, Tag.POSSESSIVE):
                self.at += 1
            if self._sees_place_name(start):
                self.at += 2
        return Phrase(self.words[start : self.at]) if self.at > start else None

    def _sees_place_name(self, start: int) -> bool:
        """Whether the phrase goes on as "the city of Lyon" does, and so stands for that name."""
        match self.words[start : self.at + 2]:
            case [Word("the"), Word(noun), Word("of"), Word(_, Tag.NAME)]:
                return noun in SETTLEMENTS and self.peek(2).tag not in (Tag.NOUN, Tag.POSSESSIVE)
        return False

    def sees_verb(self, ahead: int = 0) -> bool:
        return self.peek(ahead).tag in (Tag.VERB, Tag.AUXILIARY, Tag.DOUBTED)

    def sees_clause(self, ahead: int = 0) -> bool:
        """Whether a noun phrase and a verb come next."""
        start = self.at
        self.at += ahead
        found = self.phrase() is not None and self.sees_verb()
        self.at = start
        return found
