"""Pairing the names in a passage. The patterns are over the tags of `tagging`."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..records import UNTYPED, normalise
from ..text.sentences import sentence_spans
from . import words as w
from .phrasing import PHRASE, read_preposition, read_verb
from .spotting import Spot
from .tagging import LEAD, Sentence

_SUBJECT = re.compile(
    rf"""(?: (?:^|(?<=[,;JCR])) (?: {LEAD}(?P<name>N) | (?P<noun>(?:[DH]|{LEAD}N')?[nMN]{{0,3}}n) )
             (?:[PoC]{LEAD}[Nn]|(?<=PN),N|,N(?=,?[NC])){{0,4}} (?:\([^()]{{0,12}}\))? (?:,[^;]{{1,16}}?,)?
           | (?P<pronoun>S) | (?<=n)D?(?P<late>N) ) (?=!?[BXV])""",
    re.VERBOSE,
)
_LISTED = re.compile(rf"N(?:\([^()]*\))?(?:,|(?P<last>,?C)){LEAD}$")
_LIST_GOES_ON = re.compile(rf"N(?:\([^()]*\))?(?:,{LEAD}N|,?C)")
_ROLE = re.compile(r"(?:(?P<name>N)'|H)[nM]{0,3}(?P<noun>n),?$")
_ROLES = w.TITLES.union(w.NOUNS) | w.words("""ally assistant cat child colleague cousin dog granddaughter
    grandfather grandmother grandson heir horse memoir mentor neighbor neighbour nephew niece owner parent
    predecessor pupil rival ship student subsidiary successor teacher widow""")
_TYPE_WORDS = frozenset([*w.TYPE_HEADS, "person", "organisation", UNTYPED])


class Link(NamedTuple):
    """A fact between two spotted names, and the `(start, end)` of the sentence that states it."""

    source: str
    predicate: str
    target: str
    sentence: tuple[int, int]


class _Pair(NamedTuple):
    source: Spot | None
    predicates: list[str]
    target: Spot | None
    kind: str


_NO_PAIR = _Pair(None, [], None, "")


def link(text: str, spots: Sequence[Spot]) -> list[Link]:
    """The facts of `text` in order, once for each sentence that states them. Offsets count from `text`.

    >>> link(text := "Ada Lovelace was born in London.", spot(text))
    [Link(source='Ada Lovelace', predicate='born in', target='London', sentence=(0, 32))]
    """
    spots = sorted(spots)
    starts = [found.start for found in spots]
    passage = _Passage()
    links = []
    for span in sentence_spans(text):
        sentence = Sentence(text, *span, spots[bisect_left(starts, span[0]) : bisect_left(starts, span[1])])
        for source, predicates, target, _ in passage.read(sentence):
            usable = [p for p in predicates if p not in _TYPE_WORDS]
            if source and target and usable and normalise(source.name) != normalise(target.name):
                links.append(Link(source.name, usable[0], target.name, span))
    return list(dict.fromkeys(links))


class _Passage:
    """Reads sentences in order, and remembers what later ones may leave unsaid."""

    def __init__(self) -> None:
        self.sentences = 0  # counted from the first that has a name
        self.topic: Spot | None = None  # what a passage that opens with "X is a ..." is about
        self.person: Spot | None = None  # the last subject that "he" or "she" could be
        self.thing: Spot | None = None

    def read(self, s: Sentence) -> Iterator[_Pair]:
        self.sentences += bool(self.sentences or s.names)
        if self.sentences == 1 and (first := min(s.names)) < 3 and s.at(first, ".*B(?:D|V[Po])"):
            self.topic = s.names[first]
        subjects = self._subjects(s)
        starts = list(subjects)
        last = _NO_PAIR  # what a list goes on saying
        chain: list[Spot] = []  # the name before, or all of "Lyon, Rhône, France"
        for i, name in s.names.items():
            if i and s.words[i - 1] == "non":  # "an anti-Soviet writer" is not Soviet
                continue
            subject = subjects[starts[max(0, bisect_left(starts, i + 1) - 1)]] if starts else None
            previous = chain[-1] if chain else None
            listed = s.before(i, _LISTED)
            inside = previous is not None and subject is not name and _is_inside(s, i, previous)
            if s.tags[i] == "M":
                yield _described(s, i, subject)
                continue
            chain = [*chain[-2:], name] if inside else [name]
            if inside:
                yield from (_Pair(part, ["located in"], name, "place") for part in chain[:-1])
                if last.predicates and last.predicates[0].endswith((" in", " from")):
                    yield last._replace(target=name, kind="place")
            elif listed and subject is not name and (listed["last"] or s.at(i, _LIST_GOES_ON)):
                shared = last._replace(source=name) if last.kind == "role" else last._replace(target=name)
                yield shared._replace(kind="list")
            else:
                yield (last := self._stated(s, i, subject))

    def _stated(self, s: Sentence, i: int, subject: Spot | None) -> _Pair:
        """What the words before the name at `i` say of it, and of whom."""
        name = s.names[i]
        if (role := s.before(i, _ROLE)) and not (subject is name and s.tags[i - 1] == ","):
            owner = s.names[role.start()] if role["name"] else self._antecedent(s.words[role.start()])
            noun = s.said(role, "noun")
            noun = noun[:-1] if noun[:-1] in _ROLES else noun
            return _Pair(name, [f"{noun} of"] if noun in _ROLES else [], owner, "role")
        if s.before(i, "N'$"):
            owner = s.names[i - 2]
            predicate = "affiliated with" if name.type == "person" else "belongs to"
            return _Pair(name, ["from" if owner.type == "place" else predicate], owner, "role")
        phrase = s.before(i, PHRASE)
        if subject is name or not phrase or s.before(phrase.start(), "![BX]*$"):
            return _NO_PAIR
        neighbour, predicates = read_verb(s, phrase) if phrase["verb"] else read_preposition(s, phrase)
        if predicates == ["is"] and subject and not s.before(phrase.start(), "N$"):
            return _NO_PAIR  # "The writer was X" does not say that the topic is X
        if qualified := s.at(i, "N'n{0,2}n|Nn"):  # the name only qualifies the real object
            noun = s.words[qualified.end() - 1]
            predicates = [
                f"{p} {noun} of"
                for p in predicates[:1]
                if "'" in qualified[0] and p.count(" ") < 2 and not p.endswith(" of")
            ]
        return _Pair(
            neighbour or subject, predicates, name, "clause" if neighbour in (None, subject) else "phrase"
        )

    def _subjects(self, s: Sentence) -> dict[int, Spot | None]:
        """The subject of each clause, by the position where it begins. None: it has no name."""
        subjects: dict[int, Spot | None] = {}
        for match in _SUBJECT.finditer(s.tags):
            start = match.start()
            if match["name"] or (match["late"] and not subjects):
                subjects[start] = name = s.names[match.start("name" if match["name"] else "late")]
                may_be_person = name.type == UNTYPED and s.words[start] != "the"
                if name.type == "person" or (may_be_person and not (self.person and self.topic)):
                    self.person = name
                if name.type != "person":
                    self.thing = name
            elif match["pronoun"] or (not subjects and re.fullmatch("Dnn?", match[0])):
                subjects[start] = self._antecedent(s.words[start])
            elif match["noun"] and not (subjects and s.at(start - 1, "[C,]n")):
                subjects[start] = None
        return subjects or ({0: s.names[0]} if s.at(0, "Nn") else {})

    def _antecedent(self, word: str) -> Spot | None:
        """What a pronoun stands for, or the first word of "the museum"."""
        if word in ("he", "she", "his", "her"):
            return self.person
        if self.topic and self.topic.type != "person":
            return self.topic if word in ("it", "its", "they", "the", "this") else None
        return self.thing if word in ("it", "its") else None


def _described(s: Sentence, i: int, subject: Spot | None) -> _Pair:
    """Whom a nationality describes: "the Polish chemist X", or "X was a Polish chemist"."""
    if named := s.at(i, "M[nM]{1,4}N(?!')"):
        return _Pair(s.names[named.end() - 1], ["is"], s.names[i], "modifier")
    return _Pair(subject, ["is"], s.names[i], "modifier") if s.before(i, "BD[nM]*$") else _NO_PAIR


def _is_inside(s: Sentence, i: int, part: Spot) -> bool:
    """Whether the name at `i` follows the comma of "Lyon, France", rather than that of a list."""
    whole = s.names[i]
    comma = s.before(i, r"(?:PD?n?)?(?:N,)*N[,(]$")
    if not comma or part.name.lower() in w.COUNTRIES or s.at(i, "M|N(?:(?:,D?N)*,?CD?N|(?:,N){4}|['n])"):
        return False
    if whole.type not in ("place", UNTYPED) or part.type not in ("place", "organization", UNTYPED):
        return False
    if s.tags[i - 1] == "(":
        return whole.name.lower() in w.COUNTRIES
    return "place" in (part.type, whole.type) or s.words[comma.start()] in ("from", "at", "to")
