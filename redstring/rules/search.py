"""The words of a topic or a question, and how often a text has them in any form."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from ..text.locating import WORD
from . import words as w
from .inflection import stem
from .names.spelling import fold
from .plurals import other_numbers

# What a question says about the asking, and not about its subject.
_ASKING = w.words("""according anything author authors compare compared describe described explain find found
    give given happen happened happens kind know known mean paper papers report reported said say says show
    shown shows studies study tell text think thought yes s t""")
_OTHER_SPELLINGS = [
    (re.compile(r"(?<=\w{3})our"), "or"),
    (re.compile(r"(?<=\w{3})or(?=s?$|ed$|able$|al$)"), "our"),
    (re.compile(r"(?<=\w{3})is(?=e[ds]?$|ing$)"), "iz"),
    (re.compile(r"(?<=\w{3})iz(?=e[ds]?$|ing$)"), "is"),
]
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_IN_QUESTION = re.compile(rf"(?P<word>[A-Za-z]+)[-‐‑]?(?P<mark>\d+)\b|{WORD.pattern}")
_IN_TOPIC = re.compile(rf"(?P<word>[A-Za-z]+)(?:[-‐‑ ]|(?=\d))(?P<mark>\d+|[A-Z])\b|{WORD.pattern}")


def searchable(text: str) -> str:
    """A text as `SearchWord` reads it: without case or accents, and with Greek letters spelled out."""
    lower = text.lower()
    return lower if lower.isascii() else _NOT_ASCII.sub(lambda run: fold(run[0]), lower)


@dataclass(frozen=True)
class SearchWord:
    """The stems of a word's forms. `mark` is what must follow it, as in "IL-6" or "vitamin A"."""

    stems: frozenset[str]
    mark: str = ""
    written: str = field(default="", compare=False)

    @cached_property
    def _roots(self) -> list[str]:
        """How its forms begin. A stem's last letter may not be the word's: "happi", "variabl"."""
        roots = {stem[:-1] if len(stem) > 2 and stem.isalpha() else stem for stem in self.stems}
        return [root for root in roots if not root.startswith(tuple(roots - {root}))]

    @cached_property
    def _marked(self) -> re.Pattern[str]:
        return re.compile(rf"([a-z]+)[-‐‑– ]?{self.mark}\b")

    def count(self, text: str, enough: int = -1) -> int:
        """How often a `searchable` text has it. Only words that begin like it are stemmed, for speed."""
        count = 0
        for root in self._roots:
            at = text.find(root)
            while at >= 0 and count != enough:
                count += self._is_at(text, at)
                at = text.find(root, at + 1)
        return count

    def _is_at(self, text: str, at: int) -> bool:
        before = WORD.match(text, at - 1, at + 1) if at else None
        if before and before.end() > at:
            return False
        if self.mark:
            marked = self._marked.match(text, at)
            return marked is not None and stem(marked[1]) in self.stems
        word = WORD.match(text, at)
        return word is not None and stem(word[0]) in self.stems


def question_words(question: str) -> list[SearchWord]:
    """The words that say what a question or a statement is about."""
    found = _IN_QUESTION.finditer(question)
    return _distinct([match for match in found if not _is_among(match[0], w.FUNCTION_WORDS, _ASKING)])


def topic_words(topic: str) -> list[SearchWord]:
    """The words that a name or sentence must have to be on a topic. Small ones count if it has no others."""
    found = list(_IN_TOPIC.finditer(topic))
    return _distinct([match for match in found if not _is_among(match[0], w.FUNCTION_WORDS)] or found)


def _is_among(word: str, *lists: frozenset[str]) -> bool:
    is_acronym = len(word) > 1 and word.isupper()  # "WHO", "ALL"
    return not is_acronym and any(word.lower() in listed for listed in lists)


def _distinct(found: list[re.Match[str]]) -> list[SearchWord]:
    words = {}
    for match in found:
        word = searchable(match["word"] or match[0])
        mark = (match["mark"] or "").lower()
        forms = [word, *(pattern.sub(other, word) for pattern, other in _OTHER_SPELLINGS)]
        if not match[0].isupper():
            forms += other_numbers(word)
        words[stem(word), mark] = SearchWord(frozenset(map(stem, forms)), mark, match[0])
    return list(words.values())
