"""Linking the names in a passage by the words between them."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from ..records import UNTYPED, normalise
from ..text import words as w
from ..text.sentences import sentence_spans
from ..text.spotting import Spot

RELATED = "related to"
# From the surest to the loosest. A pair that is met twice keeps the surer reading.
KINDS = ("place", "phrase", "clause", "role", "list", "modifier", "subject", "topic", "near")

_WORD = re.compile(r"['’]s\b|\w+(?:[-'’](?!s\b)\w+)*|[,;:()—!?]")
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_LIST = re.compile(r"(?:, ?)?(?:and|or|as well as|)(?: ?\b(?:the|an?|both|later|then))?")
_DEMONYM = re.compile(r"\w+(?:[^m]an|ish|ese|[^a]ch|[qlnt]i|ic|Greek|Swiss|erman|oman)|Greek|Swiss")
_BE = w.words("am is are was were be been being")
_RELATIVE = w.words("who which that")
_PARTICLES = w.words("up down out back away")
_NEGATIONS = w.words("not never no cannot neither nor")
_TYPE_WORDS = frozenset([*w.TYPE_HEADS, "person", "organisation", UNTYPED])
_REACH = 25  # words; a longer gap is read from its end


class Link(NamedTuple):
    """A fact between two spotted names."""

    source: str
    predicate: str
    target: str


class Candidate(NamedTuple):
    """A pair of names that may be linked, with the predicates that their sentence offers, best first.

    `kind` is one of `KINDS`, and says what paired them.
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


def link(text: str, spots: Sequence[Spot]) -> list[Link]:
    """The facts in one chunk, at most one for a pair of names. The spots' offsets count from `text`.

    >>> link(text := "Ada Lovelace was born in London.", spot(text))
    [Link(source='Ada Lovelace', predicate='born in', target='London')]
    """
    return [Link(c.source, c.predicates[0], c.target) for c in candidates(text, spots)]


def candidates(text: str, spots: Sequence[Spot]) -> list[Candidate]:
    """The pairs of names in one chunk that are worth a look, each once, in the order of the text."""
    spots = sorted(spots)
    starts = [found.start for found in spots]
    passage = _Passage()
    best: dict[frozenset[str], Candidate] = {}
    for start, end in sentence_spans(text):
        names = spots[bisect_left(starts, start) : bisect_left(starts, end)]
        edges = [start, *(edge for found in names for edge in (found.start, found.end)), end]
        gaps = [_words(text[a:b]) for a, b in zip(edges[::2], edges[1::2], strict=True)]
        for source, predicates, target, kind in passage.read(names, gaps):
            if source and target and len(pair := frozenset(map(normalise, (source.name, target.name)))) == 2:
                usable = tuple(dict.fromkeys(p for p in predicates if p not in _TYPE_WORDS))[:4]
                new = Candidate(source.name, target.name, usable or (RELATED,), (start, end), kind)
                best[pair] = min(
                    best.get(pair, new), new, key=lambda c: (RELATED in c.predicates, KINDS.index(c.kind))
                )
    return sorted(best.values(), key=lambda candidate: candidate.sentence)


def _words(gap: str) -> list[str]:
    """The words of a gap in lower case, without asides and dates."""
    words: list[str] = []
    for word in _WORD.findall(_ASIDE.sub(" ", gap)):
        if word[0].isdigit() and word[-1].isdigit() or (word[0].isupper() and word.lower() in w.CALENDAR):
            if words[-1:] == ["#"] or words[-2:] == ["#", ","]:
                del words[-1 if words[-1] == "#" else -2 :]
            words.append("#")
        else:
            words.append(word.lower().replace("’", "'"))
    joined = re.sub(
        r"\b(?:in|on|since|from|until|by|between|around) (?:early |late )?#(?: (?:to|and|until) #)?(?= |$)(?! [a-z]+s\b(?<!was)(?<!\bas))",
        "",
        " ".join(words),
    )
    return joined.replace("#", "").split()


class _Passage:
    """Reads sentences in order, and remembers what their pronouns may stand for."""

    def __init__(self) -> None:
        self.topic: Spot | None = None  # what a passage that opens "X is a ..." is about
        self.person: Spot | None = None
        self.thing: Spot | None = None
        self.sentences = 0

    def read(self, names: list[Spot], gaps: list[list[str]]) -> Iterator[_Pair]:
        self.sentences += 1
        subject: Spot | None = None
        verb = ""
        last = _Pair(None, [], None, "")
        chain: list[Spot] = []  # "Lyon, Rhône, France"
        modifier: Spot | None = None
        for i, name in enumerate(names):
            gap, after = gaps[i][-_REACH:], gaps[i + 1]
            previous = names[i - 1] if i else None
            if self.sentences <= 2 and not self.topic and i == 0 and len(gap) < 3 and _defines(gaps[1:4]):
                self.topic = name
            if modifier and not _has_verb(gap) and not w.FUNCTION_WORDS.intersection(gap) and "," not in gap:
                yield _Pair(name, ["is"], modifier, "modifier")  # "the British author Jane Austen"
                gap, previous = [*gaps[i - 1][-_REACH:], *gap], names[i - 2] if i > 1 else None
                described = None
            elif modifier:
                gap, previous = [*gaps[i - 1][-_REACH:], *gap], names[i - 2] if i > 1 else None
                described = modifier
            else:
                described = None
            modifier = name if _is_modifier(name, after) else None
            subject, gap, own = self._subject(subject, gap, previous is None)
            if modifier:
                copula = bool(_BE.intersection(gap)) and not w.PREPOSITIONS.intersection(gap)
                if copula or gap[:2] in ([",", "a"], [",", "an"]):
                    yield _Pair(subject if copula else previous, ["is"], name, "modifier")
                yield _Pair(self.topic, [], name, "topic")
                continue
            opens = _opens_clause(gap, gaps[i + 1 : i + 4], subject is None and not verb)
            listed = previous and gap and _LIST.fullmatch(" ".join(gap))
            inside = previous and _is_inside(
                previous,
                name,
                gap,
                gaps[i + 1 : i + 8],
                last,
                bool(chain) or (i > 0 and bool(w.PREPOSITIONS.intersection(gaps[i - 1][-2:]))),
            )
            chain = [*chain[-2:], previous] if inside and previous and not opens else []
            if chain:
                yield from (_Pair(part, ["located in"], name, "place") for part in chain)
                if (
                    last.target in chain
                    and last.predicates
                    and last.predicates[0].split()[-1] in ("in", "from", "to")
                ):
                    yield last._replace(target=name, kind="list")
            elif listed and not opens and last.target == previous:
                yield (last := last._replace(target=name, kind="list"))
            elif listed and not opens and last.source == previous and last.kind == "role":
                yield (last := last._replace(source=name))
            elif role := _role(gap):
                owner = previous if role[0] == "'s" else self._antecedent(role[0]) if not subject else subject
                yield (last := _Pair(name, [f"{role[1]} of"], owner, "role"))
            elif previous and gap == ["'s"]:
                yield (last := _Pair(previous, ["has"], name, "role"))
            elif not opens:
                attached = (
                    previous and not own and previous != subject and _attaches(gap, name, previous, verb)
                )
                predicates, found = _predicates(gap, "" if attached else verb, previous == subject or own)
                if after[:1] == ["'s"] or (after and _is_noun(after[0]) and not _is_verb(after, 0, False)):
                    noun = list(takewhile(_is_noun, after[after[0] == "'s" :]))[-1:]
                    predicates = [
                        f"{p} {noun[0]} of"
                        for p in predicates[:1]
                        if noun and p.count(" ") < 2 and after[0] == "'s"
                    ] + predicates * (after[0] != "'s")
                if attached:
                    if predicates == ["in"] and previous and previous.type != "person":
                        predicates.insert(0, "located in")
                    last = _Pair(previous, predicates, name, "phrase")
                else:
                    verb = found or verb
                    last = _Pair(subject, predicates, name, "clause" if predicates else "subject")
                yield last
                if attached:
                    yield _Pair(subject, [], name, "subject")
            if opens:
                subject, verb = name, ""
                self._remember(name)
            yield _Pair(self.topic, [], name, "topic")
            if previous and not listed and len(gap) < 12:
                yield _Pair(previous, [], name, "near")

    def _remember(self, name: Spot) -> None:
        if name.type in ("person", UNTYPED):
            self.person = name
        if name.type != "person":
            self.thing = name

    def _antecedent(self, pronoun: str) -> Spot | None:
        if pronoun in ("he", "she", "his", "her"):
            return self.person or self.topic
        if (
            pronoun in ("it", "its", "they", "their", "the", "this")
            and self.topic
            and self.topic.type != "person"
        ):
            return self.topic
        return None

    def _subject(
        self, subject: Spot | None, gap: list[str], first: bool
    ) -> tuple[Spot | None, list[str], bool]:
        """The subject in force at the end of a gap, the words after it, and whether the gap brought it."""
        for i in reversed(range(len(gap))):
            word = gap[i]
            if word in ("he", "she", "i", "we", "you", "they", "there") or (
                word == "it" and _starts_with_verb(gap[i + 1 :])
            ):
                return self._antecedent(word), gap[i + 1 :], True
            starts = (i == 0 and first) or (
                i > 0
                and (
                    gap[i - 1] in (";", ":", "that", "when", "while", "because", "although")
                    or (gap[i - 1] in (",", "and", "but") and (not subject or _is_finite(gap[i + 1 : i + 4])))
                )
            )
            if (
                starts
                and word in ("the", "this")
                and i + 2 < len(gap)
                and _starts_with_verb(gap[i + 2 :])
                and _is_noun(gap[i + 1])
            ):
                return self._antecedent(word), gap[i + 2 :], True  # "The museum opened"
            if starts and word in w.DETERMINERS and _is_finite(gap[i + 1 :]):
                return None, gap[i:], True
        return subject, gap, False


def _defines(gaps: list[list[str]]) -> bool:
    return any(re.search(r"\b(?:is|was|are|were) ", " ".join(gap[:12]) + " ") for gap in gaps)


def _is_modifier(name: Spot, after: list[str]) -> bool:
    return bool(
        after
        and name.type != "person"
        and _DEMONYM.fullmatch(name.name.rpartition("-")[2])
        and _is_noun(after[0])
        and not after[0].endswith(("ed", "s"))
    )


def _is_noun(word: str) -> bool:
    return (
        word[0].isalpha()
        and word not in w.FUNCTION_WORDS
        and word not in w.IRREGULAR_VERBS
        and not word.endswith(("ed", "n't"))
        and not _is_adverb(word)
    )


def _is_adverb(word: str) -> bool:
    return word in w.ADVERBS or (
        word.endswith("ly") and word not in ("family", "assembly", "ally", "supply", "apply", "rely")
    )


def _is_verb(words: list[str], i: int, after_subject: bool) -> bool:
    word, before = words[i], words[i - 1] if i else ""
    if (
        word in w.FUNCTION_WORDS
        or not word.isalpha()
        or (before in w.DETERMINERS and before != "that")
        or before == "'s"
    ):
        return False
    if word in w.IRREGULAR_VERBS or (word.endswith("ed") and len(word) > 3 and not word.endswith("eed")):
        return before not in w.PREPOSITIONS
    following = words[i + 1] if i + 1 < len(words) else "the"
    takes_object = following in w.DETERMINERS or following in w.PREPOSITIONS - {"of"}
    if word.endswith("ing"):
        return before in _BE or (takes_object and (before in ("", ",", "and") or before in w.FUNCTION_WORDS))
    if before in w.AUXILIARIES - _BE - {"has", "have", "had", "having"} or (
        before == "to" and following in w.DETERMINERS
    ):
        return True
    if word.endswith("s") and not word.endswith(("ss", "us")):
        return (
            (after_subject and all(map(_is_adverb, words[:i])))
            or before in _RELATIVE
            or (takes_object and (before in ("and", "but", "") or _is_adverb(before)))
            or word[:-1] in w.VERBS
        )
    return word in w.VERBS and (takes_object or after_subject)


def _has_verb(words: list[str]) -> bool:
    return any(word in w.AUXILIARIES or _is_verb(words, i, False) for i, word in enumerate(words))


def _is_finite(words: list[str]) -> bool:
    return any(word in w.AUXILIARIES for word in words) or _has_verb(words[1:3])


def _starts_with_verb(words: list[str]) -> bool:
    words = [word for word in words[:4] if not _is_adverb(word)]
    return bool(words) and (
        words[0] in w.AUXILIARIES or (_is_verb(words, 0, True) and not words[0].endswith("ing"))
    )


def _opens_clause(gap: list[str], following: list[list[str]], first: bool) -> bool:
    """Whether the name after `gap` is the subject of a new clause."""
    lead = list(takewhile(lambda word: _is_noun(word) or word in w.ARTICLES, reversed(gap)))
    before = gap[-len(lead) - 1] if len(lead) < len(gap) else ""
    if before in w.PREPOSITIONS - {"after", "before", "since", "until"} or following[0][:1] == ["'s"]:
        return False
    if (
        first
        and before in ("", ",")
        and not gap[len(gap) - len(lead) :][2:]
        and (not gap or not before or _starts_with_verb(following[0]))
    ):
        return True
    return (
        (
            before in (",", ";", ":", "that", "which", "", "after", "before", "since", "until")
            or before in w.CONJUNCTIONS
            or _is_adverb(before)
        )
        and (first or bool(before))
        and _starts_with_verb(following[0])
    )


def _is_inside(
    part: Spot, whole: Spot, gap: list[str], following: list[list[str]], last: _Pair, placed: bool
) -> bool:
    """Whether a comma is that of "Lyon, France" rather than that of a list."""
    if (
        gap not in ([","], [",", "the"])
        or not {part.type, whole.type} <= {"place", "organization", UNTYPED}
        or whole.type == "organization"
    ):
        return False
    rest = next((words for words in following if words not in ([","], [",", "the"])), [","])
    ends_list = rest in (
        ["and"],
        [",", "and"],
        ["or"],
        [",", "or"],
        ["and", "the"],
        [",", "and", "the"],
        [","],
    )
    return not ends_list and (placed or "place" in (part.type, whole.type))


def _role(gap: list[str]) -> tuple[str, str] | None:
    """The possessive and the noun in "'s younger sister," or "with his friend"."""
    words = gap[:-1] if gap[-1:] == [","] else gap
    nouns = list(takewhile(lambda word: _is_noun(word) or word in ("first", "second"), reversed(words)))
    owner = words[-len(nouns) - 1] if len(nouns) < len(words) else ""
    if 0 < len(nouns) < 4 and (
        owner in ("his", "her", "its", "their") or (owner == "'s" and len(words) == len(nouns) + 1)
    ):
        return owner, nouns[0]
    return None


def _attaches(gap: list[str], name: Spot, previous: Spot, verb: str) -> bool:
    """Whether a gap says something of the name before it, rather than of the subject."""
    words = [word for word in gap if word not in (",", "(") and not _is_adverb(word)]
    if not words or words[0] in w.CONJUNCTIONS or ";" in words or ")" in words:
        return False
    if words[0] in _RELATIVE or (gap[0] in ",(" and words[0] in w.ARTICLES):
        return True
    if words[0] in ("of", "in") and not _has_verb(words):
        return words[0] == "of" or (previous.type != "person" and name.type in ("place", UNTYPED))
    if words[0] == "by":
        return not verb
    return (
        words[0].endswith("ed") or words[0] in ("known", "written", "born", "built") or words[1:2] == ["of"]
    ) and "," not in gap[2:]


def _predicates(gap: list[str], verb: str, after_subject: bool) -> tuple[list[str], str]:
    """The phrases that lead up to the name after `gap`, best first, and their verb. `verb` is the last one seen."""
    stop = max((i for i, word in enumerate(gap) if word in (";", ":", "—", "!", "?")), default=-1)
    gap = gap[stop + 1 :]
    at = max((i for i in range(len(gap)) if _is_verb(gap, i, after_subject)), default=-1)
    helper = max((i for i, word in enumerate(gap) if word in w.AUXILIARIES), default=-1)
    head = max(at, helper)
    if _NEGATIONS.intersection(gap[max(0, head - 3) :]) or any(word.endswith("n't") for word in gap):
        return [], ""
    if head >= 0:
        verb = gap[at] if at > helper else "has" if gap[helper] in ("has", "have", "had") else ""
    tail = [word for word in gap[head + 1 :] if not _is_adverb(word) or word in _PARTICLES]
    if tail[-2:] == ["such", "as"] or tail[-1:] == ["including"]:
        tail = tail[: -2 if tail[-1] == "as" else -1]
    places = [i for i, word in enumerate(tail) if word in w.PREPOSITIONS]
    # "in the city of Lyon" says no more than "in Lyon".
    if (
        places
        and tail[places[-1]] == "of"
        and places[-1]
        and tail[places[-1] - 1].rstrip("s") in w.TYPE_NOUNS["place"] - {"capital"}
        and (len(places) > 1 or at > helper)
    ):
        tail = tail[: places.pop()]
    if not places:
        direct = (
            head >= 0 and len(tail) <= 5 and not w.CONJUNCTIONS.intersection(tail) and "," not in tail[:-1]
        )
        return ([verb or "is"] if direct and (verb or gap[head] in _BE) else []), verb
    last = places[-1]
    preposition = tail[last]
    if len(tail) - last > 6 or w.CONJUNCTIONS.intersection(tail[last:]) or "," in tail[last:-1]:
        return [], verb
    noun = tail[last - 1] if last and _is_noun(tail[last - 1]) else ""
    first = tail[places[0]] if places[0] == 0 and last else ""
    plain = [f"{verb} {preposition}"] if verb and preposition != "of" or verb and not noun else []
    if not noun:
        if last == 1 and verb and (tail[0] in _PARTICLES or first):
            plain.insert(0, f"{verb} {tail[0]} {preposition}")
        return plain or [preposition], verb
    full = (
        [" ".join(filter(None, (verb, first, noun, preposition)))]
        if head >= 0 and len(places) <= 1 + bool(first) and "," not in tail
        else []
    )
    if preposition == "by" or head < 0 and preposition != "of":
        return [*plain, *full, f"{noun} {preposition}"], verb
    if verb and not full and not plain:
        return [], verb
    return [*full, *plain, f"{noun} {preposition}"], verb
