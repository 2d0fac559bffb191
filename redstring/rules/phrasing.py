"""The predicates that the words before a name offer. The patterns are over the tags of `tagging`."""

import re

from ..records import UNTYPED
from . import words as w
from .spotting import Spot
from .tagging import LEAD, Sentence

# A verb, its object or complement, and a preposition: "spent | her childhood | in".
PHRASE = re.compile(
    rf"""(?P<verb>[VGB])? (?:(?P<first>P)?[DH]?[nM]{{0,5}}(?:(?<=n)CD?n{{0,3}})?(?P<noun>n)(?=[Po]))?
    (?P<preposition>[Po]{{1,2}})? (?:H|{LEAD}) n{{0,3}} $""",
    re.VERBOSE,
)
# What lets a phrase speak of the name just before it: "X, who ...", "X, a town in", "X founded by".
_ATTACHED = re.compile(r"N(?:,?R[BX]*(?=[VGB])|[,(](?=[Dn])|(?=[VG])|(?P<bare>)(?=[Po]))")
# The verb of a clause, which a later phrase may continue: "published | in Leeds | by".
_MAIN_VERB = re.compile(r"(?P<verb>[VG]|B(?=D))(?:[^VGB;,JRSC!]|(?<=N),(?=N)|(?<=n)C(?=n))*(?:,?C|,(?=P))?$")
_TIMES = w.words("day days month months time times week weeks year years")
_SETTLEMENTS = w.TYPE_NOUNS["place"] - {"capital", "suburb"}


def _parts(s: Sentence, phrase: re.Match[str]) -> tuple[str, str, str, str]:
    verb, first, noun, preposition = (s.said(phrase, part) for part in PHRASE.groupindex)
    # "lives in the city of Lyon" says no more than "lives in Lyon", and "sells wines such as" than "sells".
    settlement = re.sub("ies$", "y", noun).rstrip("s") in _SETTLEMENTS and (first or phrase["verb"] == "V")
    if preposition == "including" or (preposition == "of" and settlement):
        return verb, "", "", first
    preposition = preposition.removeprefix("of ")  # "a grant of 8,000 from"
    return (verb, "", "", preposition) if verb and noun in _TIMES else (verb, first, noun, preposition)


def _neighbour(s: Sentence, start: int) -> Spot | None:
    """The name that a phrase speaks of, if it follows that name closely enough."""
    at = s.tags.rfind("N", max(0, start - 5), start)
    attached = s.at(at, _ATTACHED) if at >= 0 else None
    return s.names[at] if attached and attached.end() == start else None


def _joined(*words: str) -> str:
    return " ".join(filter(None, words))


def read_verb(s: Sentence, phrase: re.Match[str]) -> tuple[Spot | None, list[str]]:
    """The predicates that a phrase with a verb offers, and their source if it is not the subject."""
    start = phrase.start()
    verb, first, noun, preposition = _parts(s, phrase)
    neighbour, main = _neighbour(s, start), s.before(start, _MAIN_VERB)
    tag, word = (s.tags[start - 1], s.words[start - 1]) if start else ("", "")
    if word == "to":  # an aim is no fact, but an attempt is: "tried to stop"
        if noun or not s.before(start, "[VG]P$"):
            return None, []
        verb = _joined(s.words[start - 2], word, verb)
    elif tag == "X" and (word not in ("has", "have", "had") or verb.endswith("n")):
        verb = _joined(word, verb)  # "may cause", "had written"
    elif main and main["verb"] != "B" and tag == "n":
        return None, []  # said of something nameless: "wrote a book called"
    elif main and main["verb"] == "B" and tag == "N":
        neighbour = None  # "is a novel about X written by"
    if phrase["verb"] == "B":
        if not noun and preposition in ("for", "to", "as", "by"):
            return None, []
        verb = "" if noun and not first else "is"
    predicates = [_joined(verb, first, noun, preposition)]
    if noun and verb and preposition != "of":
        predicates.append(_joined(verb, preposition))
    return neighbour, [*predicates, _joined(noun, preposition)] if noun else predicates


def read_preposition(s: Sentence, phrase: re.Match[str]) -> tuple[Spot | None, list[str]]:
    """The same for a phrase without a verb, which may borrow that of its clause."""
    start = phrase.start()
    _, first, noun, preposition = _parts(s, phrase)
    neighbour, main, name = _neighbour(s, start), s.before(start, _MAIN_VERB), s.names[phrase.end()]
    if not preposition:
        return None, []
    if neighbour and s.tags[start - 1] != "N":  # "Warsaw, the capital of"
        return neighbour, [_joined(noun, preposition)] if noun else []
    if neighbour and not noun and preposition in ("in", "of") and neighbour.type != "person":
        if "place" in (neighbour.type, name.type) and name.type in ("place", UNTYPED):
            return neighbour, ["located in"]
        return neighbour, ["part of"] if neighbour.type == "organization" else []
    continues = main and s.tags[start - 1] in "N,C" and (first or (not noun and preposition != "of"))
    if main and continues and main[0][:2] in ("VP", "GP"):  # "studied at X under"
        return None, [_joined(s.said(main, "verb"), first, noun, preposition)]
    if main and main["verb"] == "B" and noun and not first and s.tags[start - 1] == "C":
        return None, [_joined(noun, preposition)]  # "is a town in X and the capital of"
    made = neighbour and neighbour.type in ("work", UNTYPED)
    return neighbour, ["made by"] if made and preposition == "by" and not noun else []
