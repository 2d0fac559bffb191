"""Linking the names in a passage by the words between them.

Each sentence is turned into a string of tags, one letter a word, and the rules are patterns over that string:

    N name      M nationality   n noun or adjective   D determiner    H his, its     S he, it, we
    V verb      G "-ing" verb   B form of "be"        X auxiliary     ! negation     ' possessive
    P preposition   o "of"      C and, or             J because, when R who, which
    O him, nothing  and the marks , ; ( ) for themselves
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..records import UNTYPED, normalise
from ..text import words as w
from ..text.sentences import sentence_spans
from ..text.spotting import Spot

RELATED = "related to"
# What can pair two names, from the surest to the loosest. The last three offer no predicate.
KINDS = ("place", "modifier", "role", "phrase", "clause", "list", "setting", "topic", "near")

_TAGS = {
    word: tag
    for tag, group in {
        "O": w.PRONOUNS,
        "D": w.DETERMINERS,
        "J": w.CONJUNCTIONS,
        "P": w.PREPOSITIONS | {"including"},
        "X": w.AUXILIARIES,
        "B": w.words("am is are was were be been being"),
        "S": w.words("i you he she it we they there"),
        "H": w.words("my your his her its our their"),
        "R": w.words("who whom whose which that"),
        "C": w.words("and or but &"),
        "!": w.words("not never no cannot neither nor without"),
        "o": ["of"],
        "'": ["'s"],
        ";": ";:—!?",
        **{mark: mark for mark in ",()"},
    }.items()
    for word in group
}
_WORD = re.compile(r"'s\b|\w+(?:[-'](?!s\b)\w+)*|[,;:()—!?]")
_DATE = rf"(?:\d[\d,.–-]*+s?|{'|'.join(sorted(w.CALENDAR - {'may', 'am'}))}|may(?=[ ]\d))(?!\w)"
_NOISE = re.compile(
    rf"""\([^()]*\) | \[[^\[\]]*\] | \b(?:both|either)\b | (?<![\w-]){_DATE}
    | \b(?:in|on|since|from|until|to|by|between|around|of)\ (?:early\ |late\ )?(?:{_DATE}\ ?){{1,3}}""",
    re.VERBOSE,
)
_LEAD = "D?[nM]{0,4}"  # what may stand before a name, as part of its phrase
_SUBJECT = re.compile(
    rf"""(?: (?:^|(?<=[,;JCR])) (?: {_LEAD}(?P<name>N) | (?P<noun>(?:[DH]|{_LEAD}N')?[nMN]{{0,3}}n) )
             (?:[PoC]{_LEAD}[Nn]|(?<=PN),N|,N(?=,?[NC])){{0,4}} (?:\([^()]{{0,12}}\))? (?:,[^;]{{1,16}}?,)?
           | (?P<pronoun>S) | (?<=n)D?(?P<late>N) ) (?=!?[BXV])""",
    re.VERBOSE,
)
_LISTED = re.compile(rf"N(?:\([^()]*\))?(?:,|(?P<last>,?C)){_LEAD}$")
_LIST_GOES_ON = re.compile(rf"N(?:\([^()]*\))?(?:,{_LEAD}N|,?C)")
_ROLE = re.compile(r"(?:(?P<name>N)'|H)[nM]{0,3}(?P<noun>n),?$")
# A verb, its object or complement, and a preposition: "spent | her childhood | in".
_PHRASE = re.compile(
    rf"""(?P<verb>[VGB])? (?:(?P<first>P)?[DH]?[nM]{{0,5}}(?:(?<=n)CD?n{{0,3}})?(?P<noun>n)(?=[Po]))?
    (?P<preposition>[Po]{{1,2}})? (?:H|{_LEAD}) n{{0,3}} $""",
    re.VERBOSE,
)
# What lets a phrase speak of the name just before it: "X, who ...", "X, a town in", "X founded by".
_ATTACHED = re.compile(r"N(?:,?R[BX]*(?=[VGB])|[,(](?=[Dn])|(?=[VG])|(?P<bare>)(?=[Po]))")
_TYPE_WORDS = frozenset([*w.TYPE_HEADS, "person", "organisation", UNTYPED])
_SETTLEMENTS = w.TYPE_NOUNS["place"] - {"capital", "suburb"}
_REACH = 20  # words before a name that are read for its predicate


class Link(NamedTuple):
    """A fact between two spotted names."""

    source: str
    predicate: str
    target: str


class Candidate(NamedTuple):
    """A pair of names that may be linked, with the predicates that their sentence offers, best first.

    `kind` is one of `KINDS`. Where the words offer nothing, the one predicate is `RELATED`.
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
        sentence = _Sentence(text, *span, spots[bisect_left(starts, span[0]) : bisect_left(starts, span[1])])
        for source, predicates, target, kind in passage.read(sentence):
            usable = tuple(dict.fromkeys(p for p in predicates if p not in _TYPE_WORDS))[:4]
            if source and target and (usable or kind in KINDS[-3:]):
                offered.append(
                    (target.start, Candidate(source.name, target.name, usable or (RELATED,), span, kind))
                )
    best: dict[frozenset[str], tuple[int, Candidate]] = {}
    linked = set()
    for place, found in sorted(offered, key=lambda item: KINDS.index(item[1].kind)):
        pair = frozenset(map(normalise, found[:2]))
        needless = (
            found.kind in ("topic", "near")
            and found.target in linked
            and found.sentence != offered[0][1].sentence
        )
        if len(pair) == 2 and len(best) < 2 * len(spots) and not needless:
            best.setdefault(pair, (place, found))
            if found.kind not in KINDS[-3:]:
                linked.add(found.target)
    return [found for _, found in sorted(best.values(), key=lambda item: (item[1].sentence, item[0]))]


class _Sentence:
    """A sentence as words and their tags, without its adverbs, dates and asides. `names` is by position."""

    def __init__(self, text: str, start: int, end: int, spots: Sequence[Spot]) -> None:
        self.words: list[str] = []
        self.names: dict[int, Spot] = {}
        for found in [*spots, None]:
            gap = " ".join(text[start : found.start if found else end].lower().replace("’", "'").split())
            words = _WORD.findall(
                _NOISE.sub(" ", gap.replace("as well as", "and").replace("such as", "including"))
            )
            self.words += [word for word in words if not _is_adverb(word)]
            if found:
                self.names[len(self.words)] = found
                self.words.append("")
                start = found.end
        tags = [";"]
        for i in range(len(self.words)):
            tags.append(self._tag(i, tags[-1]))
        self.tags = "".join(tags[1:])

    def _tag(self, i: int, before: str) -> str:
        word = self.words[i]
        after = (
            ","
            if i + 1 == len(self.words)
            else _TAGS.get(self.words[i + 1], "n" if self.words[i + 1] else "N")
        )
        if not word:
            nationality = re.split("[ -]", self.names[i].name.lower())[-1] in w.NATIONALITIES
            return "M" if nationality and after in "nN" and self.names[i].type != "person" else "N"
        if word in ("has", "have", "had") and after in "DN":
            return "V"
        if word in _TAGS or word.endswith("n't"):
            return _TAGS.get(word, "!")
        if before in "DHM'o":
            return "n"
        if word in w.IRREGULAR_VERBS or re.search(r"^[^-]+[^e]ed$|^agreed$", word):
            return "n" if before in "PV" and after == "n" else "V"
        if word.endswith("ing") and len(word) > 5:
            return "G" if before == "B" or (before != "n" and after in "DHPN") else "n"
        if re.search(r"[^su']s$", word):
            follows_subject = before in "SR" or (before == "N" and after not in "BXC,;")
            verb = follows_subject or word[:-1] in w.VERBS or (before in "nC," and after in "DH")
            return "V" if verb and (after != "o" or word[:-1] in w.VERBS) else "n"
        infinitive = self.words[i - 1] == "to" and (
            after in "DH" or (after == "N" and i > 1 and self.words[i - 2] in w.ATTEMPTS)
        )
        return (
            "V"
            if infinitive
            or before in "SX"
            or (word in w.VERBS and (before != "P" or self.words[i - 1] == "to"))
            else "n"
        )

    def search(self, pattern: str | re.Pattern[str], i: int) -> re.Match[str] | None:
        """Match a pattern against the tags that lead up to position `i`."""
        return re.compile(pattern).search(self.tags, max(0, i - _REACH), i)

    def said(self, match: re.Match[str], group: str) -> str:
        return " ".join(self.words[slice(*match.span(group))])


def _is_adverb(word: str) -> bool:
    return (word in w.ADVERBS and word not in _TAGS and word not in ("up", "out")) or bool(
        re.search(r"(?:[^ipbl]|[ai]b|[au]l|ari)ly$", word)
    )


class _Passage:
    """Reads sentences in order, and remembers what later ones may leave unsaid."""

    def __init__(self) -> None:
        self.sentences = 0  # counted from the first that has a name
        self.topic: Spot | None = None  # what a passage that opens with "X is a ..." is about
        self.setting: list[Spot] = []  # the country and regions that it puts X in
        self.person: Spot | None = None  # the last subject that "he" or "she" could be
        self.thing: Spot | None = None

    def read(self, s: _Sentence) -> Iterator[_Pair]:
        self.sentences += bool(self.sentences or s.names)
        if self.sentences == 1 and (first := min(s.names)) < 3:
            self.topic = s.names[first] if re.search("B(?:D|V[Po])", s.tags[first : first + _REACH]) else None
        subjects = self._subjects(s)
        starts = list(subjects)
        last = _NO_PAIR
        previous = None
        chain: list[Spot] = []  # "Lyon, Rhône, France"
        for i, name in s.names.items():
            subject = subjects[starts[max(0, bisect_left(starts, i + 1) - 1)]] if starts else None
            if s.tags[i] == "M":
                yield _described(s, i, subject)
                yield from self._implied(name, False)
                continue
            listed = s.search(_LISTED, i)
            inside = previous is not None and subject is not name and _is_inside(s, i, previous)
            chain = [*chain[-2:], name] if inside else [name]
            role = s.search(_ROLE, i)
            if inside:
                yield from (_Pair(part, ["located in"], name, "place") for part in chain[:-1])
                if last.predicates and last.predicates[0].endswith((" in", " from")):
                    yield last._replace(target=name, kind="place")
            elif listed and subject is not name and (listed["last"] or _LIST_GOES_ON.match(s.tags, i)):
                yield (
                    last._replace(source=name)
                    if last.kind == "role"
                    else last._replace(target=name, kind="list")
                )
            elif role and not (subject is name and s.tags[i - 1] == ","):
                owner = s.names[role.start()] if role["name"] else self._antecedent(s.words[role.start()])
                yield (last := _Pair(name, [s.said(role, "noun") + " of"], owner, "role"))
            elif s.tags[i - 2 : i] == "N'":
                yield _Pair(previous, ["has"], name, "role")
            else:
                yield (last := _NO_PAIR if subject is name else _stated(s, i, subject))
            yield from self._implied(name, inside)
            if not (listed or inside or s.tags[i - 2 : i] == "N("):
                yield _Pair(previous, [], name, "near")
            previous = name

    def _implied(self, name: Spot, inside: bool) -> Iterator[_Pair]:
        """A passage about one thing ties its names to that thing, and its places to that thing's region."""
        if not self.topic:
            return
        key = name.name.lower().rstrip(".")
        country = key in w.COUNTRIES or key in w.NATIONALITIES
        if (country or inside) and len(self.setting) < (3 if self.sentences == 1 else key in w.COUNTRIES):
            self.setting.append(name)
        elif not country and (
            name.type in ("place", "organization") or (name.type, self.topic.type) == (UNTYPED, "place")
        ):
            for region in self.setting:
                yield _Pair(
                    name,
                    [RELATED] + ["located in"] * (region.name.lower() not in w.NATIONALITIES),
                    region,
                    "setting",
                )
        yield _Pair(self.topic, [], name, "topic")

    def _subjects(self, s: _Sentence) -> dict[int, Spot | None]:
        """The subject of each clause, by the position where it begins. None: it has no name."""
        subjects: dict[int, Spot | None] = {}
        for match in _SUBJECT.finditer(s.tags):
            start = match.start()
            if match["name"] or (match["late"] and not subjects):
                subjects[start] = name = s.names[match.start("name" if match["name"] else "late")]
                if name.type == "person" or (
                    name.type == UNTYPED and s.words[start] != "the" and not (self.person and self.topic)
                ):
                    self.person = name
                if name.type != "person":
                    self.thing = name
            elif match["pronoun"] or (not subjects and re.fullmatch("Dnn?", match[0])):
                subjects[start] = self._antecedent(s.words[start])
            elif match["noun"] and not (subjects and s.tags[start - 1] in "C," and match[0][0] == "n"):
                subjects[start] = None
        return subjects or ({0: s.names[0]} if s.tags[:2] == "Nn" else {})

    def _antecedent(self, word: str) -> Spot | None:
        if word in ("he", "she", "his", "her"):
            return self.person
        if (
            word in ("it", "its", "they", "their", "the", "this")
            and self.topic
            and self.topic.type != "person"
        ):
            return self.topic
        return self.thing if word in ("it", "its") else None


def _described(s: _Sentence, i: int, subject: Spot | None) -> _Pair:
    """Whom a nationality describes: "the Polish chemist X", or "X was a Polish chemist"."""
    if named := re.match("M[nM]{1,4}N(?!')", s.tags[i : i + 7]):
        subject = s.names[i + named.end() - 1]
    elif not s.search("BD[nM]*$", i):
        subject = None
    return _Pair(subject, ["is"], s.names[i], "modifier")


def _is_inside(s: _Sentence, i: int, part: Spot) -> bool:
    """Whether the name at `i` follows the comma of "Lyon, France", rather than that of a list."""
    whole = s.names[i]
    comma = s.search(r"(?P<placed>[Po]D?n?)?(?:N,)*N[,(]$", i)
    if (
        not comma
        or whole.type not in ("place", UNTYPED)
        or part.type not in ("place", "organization", UNTYPED)
    ):
        return False
    if part.name.lower() in w.COUNTRIES or re.match(
        r"N(?:(?:,D?N)*,?CD?N|(?:,N){4}|['n])", s.tags[i : i + _REACH]
    ):
        return False
    if s.tags[i - 1] == "(":
        return whole.name.lower() in w.COUNTRIES
    return "place" in (part.type, whole.type) or (
        bool(comma["placed"]) and s.words[comma.start()] in ("from", "at", "to")
    )


def _stated(s: _Sentence, i: int, subject: Spot | None) -> _Pair:
    """What the words before the name at `i` say of it, and of whom."""
    name, phrase = s.names[i], s.search(_PHRASE, i)
    if not phrase or not (phrase["verb"] or phrase["preposition"]) or s.search("![BX]*$", phrase.start()):
        return _NO_PAIR
    start = phrase.start()
    verb, first, noun, preposition = (
        s.said(phrase, part) for part in ("verb", "first", "noun", "preposition")
    )
    if preposition == "including":
        noun = preposition = first = ""
    # "lives in the city of Lyon" says no more than "lives in Lyon".
    if (
        preposition == "of"
        and re.sub("ies$", "y", noun).rstrip("s") in _SETTLEMENTS
        and (first or phrase["verb"] == "V")
    ):
        noun, preposition, first = "", first, ""
    at = s.tags.rfind("N", max(0, start - 5), start)
    attached = _ATTACHED.match(s.tags, at) if at >= 0 else None
    neighbour = s.names[at] if attached and attached.end() == start else None
    # The clause's own verb, which a later phrase may continue: "published in Leeds | by".
    main = s.search(
        r"(?P<verb>[VG]|B(?=D))(?:[^VGB;,JRSC!]|(?<=N),(?=N)|(?<=n)C(?=n))*(?:,?C|,(?=P))?$", start
    )
    if phrase["verb"]:
        if s.tags[start - 1 : start] == "P" and s.words[start - 1] == "to":  # only an aim: "tried to kill"
            if s.tags[start - 2] not in "VG" or noun:
                return _NO_PAIR
            verb = f"{s.words[start - 2]} to {verb}"
        elif (
            s.tags[start - 1 : start] == "X"
            and s.words[start - 1][:2] != "ha"
            or verb.endswith(("ten", "ken", "ven", "own"))
            and s.tags[start - 1 : start] == "X"
        ):
            verb = f"{s.words[start - 1]} {verb}"
        elif s.tags[start - 1 : start] == "n" and main and main["verb"] != "B":
            return _NO_PAIR  # said of a nameless thing: "wrote a book called"
        if neighbour and attached and attached[0] == "N" and main and main["verb"] == "B":
            neighbour = None  # "is a novel about X written by"
        if phrase["verb"] == "B":
            verb = "" if noun else "is" * (subject in s.names.values() or bool(preposition))
            noun = noun if preposition else ""
        options = [(verb, first, noun, preposition)]
        if noun:
            options += [(verb, preposition)] * (bool(verb) and preposition != "of") + [(noun, preposition)]
    elif neighbour and not (attached and attached["bare"] is not None):
        options = [(noun, preposition)] * bool(noun)
    elif neighbour and not noun and preposition in ("in", "of") and neighbour.type != "person":
        placed = "place" in (neighbour.type, name.type) and name.type in ("place", UNTYPED)
        options = [("located in",) if placed else ("part of",)] * (placed or neighbour.type == "organization")
    elif (
        main
        and s.tags[start - 1] in "N,C"
        and (first or (not noun and preposition != "of"))
        and main[0][:2] in ("VP", "GP")
    ):
        neighbour, options = None, [(s.said(main, "verb"), first, noun, preposition)]
    elif main and main["verb"] == "B" and noun and not first and s.tags[start - 1] == "C":
        options = [(noun, preposition)]  # "is a town in X and the capital of"
    else:
        options = [("by",)] * (bool(neighbour) and preposition == "by" and not noun)
    predicates = [said for option in options if (said := " ".join(filter(None, option)))]
    if owned := re.match(r"N'n{0,2}n|Nn", s.tags[i : i + 5]):  # the name only qualifies the real object
        noun = s.words[i + owned.end() - 1]
        predicates = [f"{p} {noun} of" for p in predicates[:1] if "'" in owned[0] and p.count(" ") < 2]
    return _Pair(
        neighbour or subject,
        predicates,
        name,
        "phrase" if neighbour and neighbour is not subject else "clause",
    )
