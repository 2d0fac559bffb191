"""A sentence as the linking rules see it.

Each sentence is turned into a string of tags, one letter a word, and the rules are patterns over that string:

    N name      M nationality   n noun or adjective   D determiner    H his, its     S he, it, we
    V verb      G "-ing" verb   B form of "be"        X auxiliary     ! negation     ' possessive
    P preposition   o "of"      C and, or             J because, when R who, which
    O him, nothing  and the marks , ; ( ) for themselves
"""

import re
from collections.abc import Iterator, Sequence

from . import words as w
from .spotting import Spot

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
        "!": w.words("non not never no cannot neither nor without"),
        "o": ["of"],
        "'": ["'s"],
        ";": ";:—!?",
        **{mark: mark for mark in ",()"},
    }.items()
    for word in group
}
_OPPOSITE = re.compile(r"\b(?:anti|non|un)-$")  # straight before a name
_WORD = re.compile(r"'s\b|\w+(?:[-'](?!s\b)\w+)*|[,;:()—!?]")
_DATE = rf"(?:\d[\d,.–-]{{0,20}}+s?|{'|'.join(sorted(w.CALENDAR - {'may', 'am'}))}|may(?=[ ]\d))(?!\w)"
_NOISE = re.compile(
    rf"""\([^()]*\) | \[[^\[\]]*\] | \b(?:both|either)\b | (?<![\w-]){_DATE}
    | \b(?:in|on|since|from|until|to|by|between|around|of)\ (?:early\ |late\ )?(?:{_DATE}\ ?){{1,3}}""",
    re.VERBOSE,
)
LEAD = "D?[nM]{0,4}"  # what may stand before a name, as part of its phrase
_REACH = 20  # words before a name that are read for its predicate


class Sentence:
    """A sentence as words and their tags, without its adverbs, dates and asides. `names` is by position."""

    def __init__(self, text: str, start: int, end: int, spots: Sequence[Spot]) -> None:
        self.words: list[str] = []
        self.names: dict[int, Spot] = {}
        for found in spots:
            self.words += [*_words(_OPPOSITE.sub("non", text[start : found.start])), ""]
            self.names[len(self.words) - 1] = found
            start = found.end
        self.words += _words(text[start:end])
        tags = [";"]
        for i, following in enumerate([*self.words, ","][1:]):
            tags.append(self._tag(i, "".join(tags[-3:]), _TAGS.get(following, "n") if following else "N"))
        self.tags = "".join(tags[1:])

    def _tag(self, i: int, earlier: str, after: str) -> str:
        word, before = self.words[i], earlier[-1]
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
            follows_subject = before in "SR" or (before == "N" and after not in "BXC,;o")
            # Not in "sold the Acme shares to".
            follows_subject &= not (earlier in ("VDN", "PDN", "oDN") and after == "P")
            verb = follows_subject or word[:-1] in w.VERBS or (before in "nC," and after in "DH")
        elif i > 1 and self.words[i - 1] == "to":
            verb = after in "DH" or word in w.VERBS or self.words[i - 2] in w.ATTEMPTS
        else:
            verb = before in "SX" or (word in w.VERBS and before != "P")
        return "V" if verb else "n"

    def before(self, i: int, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        """Search the tags that lead up to position `i`."""
        return re.compile(pattern).search(self.tags, max(0, i - _REACH), i)

    def at(self, i: int, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        """Match the tags from position `i` on."""
        return re.compile(pattern).match(self.tags, i, i + _REACH)

    def said(self, match: re.Match[str], group: str) -> str:
        return " ".join(self.words[slice(*match.span(group))])


def _words(gap: str) -> Iterator[str]:
    gap = " ".join(gap.lower().replace("’", "'").split())
    for word in _WORD.findall(
        _NOISE.sub(" ", gap.replace("as well as", "and").replace("such as", "including"))
    ):
        adverb = word in w.ADVERBS or re.search(r"(?:[^ipbl]|[ai]b|[au]l|[^m]i)ly$", word)
        if not adverb or word in _TAGS or word in ("up", "out"):
            yield word
