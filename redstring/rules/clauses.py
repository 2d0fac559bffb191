"""The facts that plain clauses assert.

A sentence is read from left to right as subjects, verbs and objects, and reading stops at the first thing
that is not understood. So a clause under "that", "whether" or "to" is never reached, and a name counts only
where it is a whole subject or object.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..records import UNTYPED
from . import words as w
from .phrases import SORTS, Cursor, Phrase
from .spotting import Spot
from .tagging import BE, Tag, Word, is_past

_COPULAS = BE | w.words("became become becomes remain remained remains")
_TIMES = w.words("""afternoon autumn century day days decade decades evening month months morning night
    spring summer time times week weeks winter year years""")
_SETS_A_PLACE = w.words("across at from in near on throughout within")
_SETS_A_TIME = w.words("after before despite during since")
# In "wanted Holt to resign", these take the whole clause as their object, and not the name.
_TAKES_A_CLAUSE = w.words("""allow cause enable expect get got induce intend knew know lead led like mean
    meant need permit permitted prefer preferred require show shown want""")
_MAX_NOUN = 3  # words of a noun phrase that a predicate may take in
_MAX_ASIDES = 8  # within one another


class Fact(NamedTuple):
    source: Spot
    predicate: str
    target: Spot


class ClauseReader(Cursor):
    """Reads clauses that follow on one another. `pronouns` gives the names that pronouns stand for."""

    def __init__(self, words: Sequence[Word], pronouns: Mapping[str, Spot]) -> None:
        super().__init__(words)
        self.pronouns = dict(pronouns)
        self.facts: list[Fact] = []
        self.subjects: list[Spot] = []  # of the last clause
        self.defines = False  # whether that clause says what its subject is
        self.depth = 0

    def read(self) -> list[Fact]:
        while self._clause():
            pass
        return self.facts

    def _clause(self) -> bool:
        """Read a subject and each verb that it has, and tell whether another clause may follow."""
        subordinate = self.take(Tag.JOINER) not in ("", "and", "but", "yet")
        participle = self._opening()
        said = len(self.facts)
        first = self.peek().text
        self.subjects = self._subject()
        # A pronoun that is the subject keeps its meaning. The others may now mean the new subject.
        self.pronouns = {word: name for word, name in self.pronouns.items() if word in ("i", first)}
        if not self.sees_verb():
            del self.facts[said:]
            self.subjects = []
            return False
        self.facts += self._facts_of(participle)
        self.defines = self.peek().text in BE
        while self.sees_verb():
            self._predicate(self.subjects)
            self._skip_adjuncts()
            comma = self.take(Tag.COMMA)
            if subordinate and comma and not self.sees(Tag.JOINER):
                return True
            if comma and self._sees_comment():
                self.facts.clear()
                return False
            if self.sees(Tag.JOINER) and self.sees_verb(1):
                self.at += 1
            elif not (comma and self._sees_more_verbs()):
                break
        return self.sees(Tag.JOINER)

    def _opening(self) -> Sequence[Word]:
        """Step over a time or place before the subject. Gives the words of an opening like "Born in X"."""
        self.take(Tag.COMMA)
        start = self.at
        participle = is_past(self.peek().text) and self.peek(1).tag is Tag.PREPOSITION
        if participle or self.peek().text in _SETS_A_TIME:
            self.skip_to(Tag.COMMA, Tag.RELATIVE)
            self.take(Tag.COMMA)
            return self.words[start : self.at] if participle else ()
        while preposition := self.take(Tag.PREPOSITION):
            phrase = self.phrase()
            place = phrase and phrase.head and preposition in _SETS_A_PLACE
            if not (place or (phrase and phrase.words[-1].text in _TIMES)):
                self.at = start  # "In theory, ..."
                break
            self.take(Tag.COMMA)
        return ()

    def _facts_of(self, participle: Sequence[Word]) -> list[Fact]:
        reader = ClauseReader(participle, {})
        reader._predicate(self.subjects)
        return reader.facts

    def _subject(self) -> list[Spot]:
        """The names that are the subject. Those that only qualify it, as in "loss of PTEN", are passed."""
        names = self._list(subject=True)
        while self.take(Tag.PREPOSITION) or self.peek().text == "and":
            self.take(Tag.JOINER)
            self.phrase()
        if self.sees(Tag.COMMA) and self.sees_verb(1):
            self.at += 1
        return names

    def _predicate(self, subjects: Sequence[Spot]) -> None:
        """Read a verb and its objects."""
        verbs = []
        while self.sees(Tag.AUXILIARY):
            verbs.append(self.take(Tag.AUXILIARY))
        if self.sees(Tag.DOUBTED):
            self.at += 1
            return
        if self.sees(Tag.VERB):
            verbs.append(self.take(Tag.VERB))
        if not verbs:
            return
        verb = verbs[-1]
        passive = is_past(verb) and not BE.isdisjoint(verbs)
        if self.peek().text in ("up", "out"):
            verb += " " + self.take(Tag.OTHER)
        if verb in _COPULAS:
            self._complements(subjects, "" if verb in BE else verb)
            return
        if not passive:
            self._objects(subjects, verb, self._nameless_object())
            return
        self._objects(subjects, verb if self.sees(Tag.PREPOSITION) else f"was {verb}", "")
        if self.peek().text == "by":
            self._objects(subjects, verb, "")

    def _nameless_object(self) -> str:
        """Read an object that belongs in the predicate, as in "rented a room from" or "taught music at"."""
        start = self.at
        phrase = self.phrase()
        if phrase and phrase.noun and not phrase.names and self.sees(Tag.PREPOSITION):
            preposition = self.peek().text
            # The name is part of the object in "inhibitors of AKT", and as a rule in "resistance to AKT".
            definite = phrase.words[0].tag is Tag.DETERMINER and preposition not in ("of", "against")
            if definite or preposition in ("in", "at"):
                return phrase.noun
        self.at = start
        return ""

    def _complement(self, subjects: Sequence[Spot], verb: str) -> None:
        """Read what the subjects are: "a Polish chemist", "the capital of France", "in Leeds"."""
        start = self.at
        phrase = self.phrase()
        if not phrase or phrase.head:
            self.at = start
            self._objects(subjects, verb or "is", "")
            return
        if self.sees_verb() and self.peek(1).tag is not Tag.PREPOSITION:
            return
        self._describe(subjects, phrase)
        if phrase.noun and self.sees(Tag.PREPOSITION):
            self._objects(subjects, verb, phrase.noun)
        elif phrase.noun and is_past(self.peek().text):  # "is a film directed by"
            self._predicate(subjects)

    def _complements(self, subjects: Sequence[Spot], verb: str) -> None:
        """Read "the captain of X and the chairman of Y", or "a poet and critic from Z"."""
        self._complement(subjects, verb)
        while self.peek().text == "and" and not self.sees_clause(1):
            start = self.at
            self.at += 1
            phrase = self.phrase()
            self.at = start
            if not (phrase and phrase.noun and phrase.words[-1].text in SORTS):
                return
            self.at += 1
            self._complement(subjects, verb)

    def _objects(self, subjects: Sequence[Spot], verb: str, noun: str) -> None:
        prepositions = [self.take(Tag.PREPOSITION), self.take(Tag.PREPOSITION)]
        predicate = " ".join(filter(None, [verb, noun, *prepositions]))
        said = len(self.facts)
        names = self._list(subject=False)
        if not self._sees_object_end(verb) or len(noun.split()) > _MAX_NOUN:
            return
        if predicate.endswith((" in", " from")):  # what is in Lyon is in France too
            within = [fact for fact in self.facts[said:] if fact.predicate == "located in"]
            names += [fact.target for fact in within if fact.source in names]
        self.facts[said:said] = [Fact(subject, predicate, name) for subject in subjects for name in names]

    def _sees_object_end(self, verb: str) -> bool:
        """Whether the name just read is no subject in its turn, as it is in "wanted Holt to resign"."""
        after = self.peek(1)
        if self.peek().text == "to":
            stems = (verb, verb[:-1], verb[:-2])
            purpose = after.tag is not Tag.AUXILIARY and _TAKES_A_CLAUSE.isdisjoint(stems)
            return after.tag in (Tag.NAME, Tag.DETERMINER) or purpose
        if self.sees(Tag.DETERMINER):
            return after.text in _TIMES
        if self.sees(Tag.OTHER):
            return self.peek().text in (":", "—", "–", "without", "until", "so", "rather")
        return not self.sees(Tag.VERB, Tag.AUXILIARY, Tag.DOUBTED, Tag.PRONOUN) and self.peek().text != "that"

    def _list(self, subject: bool) -> list[Spot]:
        """Read one noun phrase, or several that end in "and", and give the names that they stand for."""
        names: list[Spot] = []
        kept = (self.at, 0, 0)
        closed = True
        while phrase := self.phrase():
            if phrase.names and not (phrase.head or phrase.role) and not self._sees_apposition(phrase):
                if closed:
                    return []  # "PTEN and TP53 inhibitors"
                break
            if (
                not phrase.names
                and phrase.noun
                and self.sees(Tag.COMMA)
                and not self._sees_apposition(phrase)
            ):
                break  # "two friends, Holt and Berg" is no list of three
            if names and not phrase.names and self.sees(Tag.PREPOSITION):
                break  # "the head of Acme and a friend of Marsh"
            names += self._stands_for(phrase, subject)
            if closed:
                kept = (self.at, len(names), len(self.facts))
            if self.sees(Tag.COMMA) and self.peek(1).text == "and":
                self.at += 1
            closed = self.peek().text in ("and", "&")
            if not (closed or self.sees(Tag.COMMA)) or (not subject and self.sees_clause(1)):
                break
            self.at += 1
        self.at, listed, said = kept
        del self.facts[said:]
        return names[:listed]

    def _stands_for(self, phrase: Phrase, subject: bool) -> list[Spot]:
        """The name that a phrase stands for, if any, once its asides are read."""
        name = phrase.head
        if self._sees_apposition(phrase):
            name = self.peek(1).spot
            self.at += 2
        elif subject and phrase.words[0].tag is Tag.PRONOUN:
            name = self.pronouns.get(phrase.words[0].text)
        if not name:
            return []
        self._describe([name], phrase)
        if not self._regions(name) and self.depth < _MAX_ASIDES:
            self.depth += 1
            self._aside(name, subject)
            self.depth -= 1
        return [name]

    def _sees_apposition(self, phrase: Phrase) -> bool:
        """As in "his wife, Agnes, kept"."""
        described = phrase.words[-1].text in SORTS and not phrase.head
        named = self.sees(Tag.COMMA) and self.peek(1).spot is not None
        closed = self.peek(2).tag is Tag.END or (self.peek(2).tag is Tag.COMMA and not self.peek(3).spot)
        return described and named and closed

    def _describe(self, names: Sequence[Spot], phrase: Phrase) -> None:
        """Note the nationality or the role that a phrase gives to names."""
        if nationality := phrase.nationality:
            self.facts += [Fact(name, "is", nationality) for name in names]
        if phrase.role:
            role, owner = phrase.role
            if found := owner.spot or self.pronouns.get(owner.text):
                self.facts += [Fact(name, role, found) for name in names]

    def _regions(self, place: Spot) -> bool:
        """Read the rest of "Lyon, Rhône, France", unless it is a list."""
        start = self.at
        chain = [place]
        while self.sees(Tag.COMMA) and (region := self.peek(1).spot) and len(chain) < 3:
            chain.append(region)
            self.at += 2
        comma = int(self.sees(Tag.COMMA))
        listed = self.peek(comma).spot or (self.peek(comma).text == "and" and not self.sees_verb(comma + 1))
        ends = self.sees(Tag.COMMA, Tag.END, Tag.PREPOSITION, Tag.JOINER) and not listed
        places = all(name.type in ("place", UNTYPED) for name in chain[1:]) and place.type != "person"
        known = "place" in (place.type, chain[-1].type) and place.name.lower() not in w.COUNTRIES
        if not (ends and places and known):
            self.at = start
            return False
        for i, part in enumerate(chain):
            self.facts += [Fact(part, "located in", whole) for whole in chain[i + 1 :]]
        return len(chain) > 1

    def _aside(self, name: Spot, subject: bool) -> None:
        """Read ", who leads Acme", ", the capital of Peru" or ", founded by Holt" after a name."""
        if not self.sees(Tag.COMMA):
            return
        first = self.peek(1)
        if first.text in ("who", "which") and self.sees_verb(2):
            self.at += 2
            self._predicate([name])
        elif first.text in w.ARTICLES and not self.sees_clause(1) and self._sees_description(name):
            self.at += 1
            self._complement([name], "")
        elif subject and is_past(first.text) and self.peek(2).tag is Tag.PREPOSITION:
            self.at += 1
            self._predicate([name])
        elif not (subject and first.tag in (Tag.RELATIVE, Tag.DOUBTED)):
            return
        else:
            self.at += 1
        if subject:
            self.skip_to(Tag.COMMA)
        elif first.tag is Tag.RELATIVE:
            self.at = len(self.words)  # a later verb might be either clause's

    def _sees_description(self, name: Spot) -> bool:
        """Whether the phrase after the comma describes a name, rather than being the next in a list."""
        start = self.at
        self.at += 1
        phrase = self.phrase()
        self.skip_to(Tag.COMMA, Tag.JOINER)
        goes_on = self.peek().text == "and" and not self.sees_verb(1)
        self.at = start
        if goes_on or not phrase or phrase.head:
            return False
        sort = w.NOUNS.get(phrase.words[-1].text, name.type)
        if sort == "person" and self.words[max(0, start - 2)].text in ("in", "at"):
            return False  # "born in Paris, the daughter of"
        return name.type in (sort, UNTYPED)

    def _skip_adjuncts(self) -> None:
        """Step over the nouns and prepositions that end a clause, and read the asides on their names."""
        while not (self.peek().text == "to" and self.peek(1).tag is Tag.NOUN):
            joins_nouns = self.peek().text == "and" and not (self.sees_verb(1) or self.sees_clause(1))
            if joins_nouns or (self.sees(Tag.COMMA) and self.peek(1).tag is Tag.PREPOSITION):
                self.at += 1
            preposition = self.take(Tag.PREPOSITION)
            phrase = self.phrase()
            if phrase and preposition not in ("", "of"):
                self._stands_for(phrase, subject=False)
            elif not (phrase or preposition):
                return

    def _sees_more_verbs(self) -> bool:
        """As after the comma of "joined Acme, married Marsh and left Leeds"."""
        ahead = range(len(self.words) - self.at)
        return self.sees_verb() and any(self.peek(i).text == "and" and self.sees_verb(i + 1) for i in ahead)

    def _sees_comment(self) -> bool:
        """Whether a clause follows a bare comma and so tells who said it: ", the paper wrote"."""
        inverted = self.sees(Tag.VERB) and self.peek(1).tag is not Tag.PREPOSITION
        return self.sees_clause() or (inverted and not self._sees_more_verbs())
