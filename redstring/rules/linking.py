"""Pairing the names in a passage. The patterns are over the tags of `tagging`."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..records import RELATED, UNTYPED, normalise
from ..text.sentences import sentence_spans
from . import words as w
from .phrasing import PHRASE, read_preposition, read_verb
from .spotting import Spot
from .tagging import LEAD, Sentence

# What can pair two names, from the surest reading to the loosest.
KINDS = (
    "place",  # Lyon, France
    "modifier",  # the Polish chemist Marie Curie
    "role",  # Curie's daughter Irène
    "phrase",  # Warsaw, the capital of Poland
    "clause",  # Curie was born in Warsaw; she moved to Paris
    "list",  # ... studied in Warsaw and Paris
    "setting",  # a place, and the region that the passage is set in
    "tie",  # what the passage is about, and a name whose type says how: a person and a work
    "topic",  # what the passage is about, and a name in it
    "near",  # neighbours in a sentence
)
_UNSTATED = KINDS[-4:]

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
_PRIZE = re.compile(r"Award|Medal|Prize")
_TYPE_WORDS = frozenset([*w.TYPE_HEADS, "person", "organisation", UNTYPED])


class Link(NamedTuple):
    """A fact between two spotted names."""

    source: str
    predicate: str
    target: str


class Candidate(NamedTuple):
    """A pair of names that may be linked, with the predicates that their sentence offers, best first.

    `kind` is one of `KINDS`. Where the words offer nothing, the first predicate is `RELATED`.
    """

    source: str
    target: str
    predicates: tuple[str, ...]
    sentence: tuple[int, int]
    kind: str


class _Pair(NamedTuple):
    source: Spot | None
    predicates: list[str]
    target: Spot | None
    kind: str


_NO_PAIR = _Pair(None, [], None, "near")


def link(text: str, spots: Sequence[Spot]) -> list[Link]:
    """The facts in one chunk, at most one for a pair of names. The spots' offsets count from `text`.

    >>> link(text := "Ada Lovelace was born in London.", spot(text))
    [Link(source='Ada Lovelace', predicate='born in', target='London')]
    """
    return [Link(c.source, c.predicates[0], c.target) for c in candidates(text, spots)]


def candidates(text: str, spots: Sequence[Spot]) -> list[Candidate]:
    """The pairs of names in one chunk that are worth a look, each once, in the order of the text.

    A pair that is met twice keeps the surer reading, and past two pairs a spot the loosest are left out.
    """
    spots = sorted(spots)
    starts = [found.start for found in spots]
    passage = _Passage()
    offered = []
    for span in sentence_spans(text):
        sentence = Sentence(text, *span, spots[bisect_left(starts, span[0]) : bisect_left(starts, span[1])])
        for source, predicates, target, kind in passage.read(sentence):
            usable = tuple(dict.fromkeys(p for p in predicates if p not in _TYPE_WORDS))
            if source and target and (usable or kind in _UNSTATED):
                found = Candidate(source.name, target.name, usable or (RELATED,), span, kind)
                offered.append((max(source.start, target.start), found))
    best: dict[frozenset[str], tuple[int, Candidate]] = {}
    for position, found in sorted(offered, key=lambda item: KINDS.index(item[1].kind)):
        pair = frozenset((normalise(found.source), normalise(found.target)))
        if len(pair) == 2 and len(best) < 2 * len(spots):
            best.setdefault(pair, (position, found))
    return [found for _, found in sorted(best.values(), key=lambda item: (item[1].sentence, item[0]))]


class _Passage:
    """Reads sentences in order, and remembers what later ones may leave unsaid."""

    def __init__(self) -> None:
        self.sentences = 0  # counted from the first that has a name
        self.topic: Spot | None = None  # what a passage that opens with "X is a ..." is about
        self.setting: list[Spot] = []  # the country and regions that it puts X in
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
            yield from self._implied(name, inside, subject)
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
                alone = not (last.predicates and last.source and last.target) and not listed
                close = s.before(i, r"[NM](?!\($)[^;JNM]{0,10}$")
                if close and (self.sentences == 1 if self.topic else alone):
                    yield _Pair(previous, [], name, "near")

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

    def _implied(self, name: Spot, inside: bool, subject: Spot | None) -> Iterator[_Pair]:
        """A passage about one thing ties its names to that thing, and its places to that thing's region."""
        if not self.topic:
            return
        key = name.name.lower().rstrip(".")
        country = key in w.COUNTRIES or key in w.NATIONALITIES
        sited = name.type in ("place", "organization") or (name.type, self.topic.type) == (UNTYPED, "place")
        if self.sentences == 1:
            sets_scene = (country or inside) and len(self.setting) < 3
        else:
            sets_scene = key in w.COUNTRIES and not self.setting
        if sets_scene:
            self.setting.append(name)
        elif sited and not country:
            for region in self.setting:
                yield _Pair(name, _siting(self.topic, region), region, "setting")
        yield _tied(self.topic, name, subject, opening=self.sentences == 1)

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


def _siting(topic: Spot, region: Spot) -> list[str]:
    """What a place or body has to do with the region of the passage's topic. People and works travel."""
    if region.name.lower() in w.NATIONALITIES:
        return ["is"] if topic.type == "place" else [RELATED]
    return ["located in", RELATED] if topic.type in ("place", "organization") else [RELATED, "located in"]


def _tied(topic: Spot, name: Spot, subject: Spot | None, opening: bool) -> _Pair:
    """The topic and a name: in the `opening` sentence any, and later one whose type makes a tie likely."""
    types, about = (topic.type, name.type), subject is not None and subject.name == topic.name
    if types == ("person", "organization") and about:
        return _Pair(topic, ["affiliated with"], name, "tie")
    if types == ("person", "work") and about:
        return _Pair(topic, [RELATED if _PRIZE.search(name.name) else "worked on"], name, "tie")
    if types == ("work", "person"):
        return _Pair(topic, ["involves"], name, "tie")
    if types == ("place", "place") and opening:
        return _Pair(topic, ["located in", RELATED], name, "tie")
    likely = ("work" in types or "organization" in types) and name.type not in (UNTYPED, "concept")
    return _Pair(topic, [], name, "topic") if opening or likely else _NO_PAIR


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
