"""Whether the sentences that a statement cites plainly fail to bear it out."""

import re
from collections.abc import Sequence

from ..text.locating import words_of
from . import words as w
from .claims import stance
from .inflection import stem
from .search import question_words, searchable

LEAST_SHARED = 1 / 3  # of a statement's words
_COUNTS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(_COUNTS.split())}
_VALUES |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_IN_WORDS = re.compile(
    rf"\b{w.any_of([*_VALUES, 'hundred'])}\b(?:(?:[- ]| and ){w.any_of([*_VALUES, 'hundred'])}\b)*"
)
_NUMBER = re.compile(r"(?<![\d.])\d*\.\d+|\d+(?:,\d{3}\b)*")
_NAME = re.compile(rf"(?<=[\w,] ){w.UPPER}\w+")  # not a sentence's first word


def fault_in(statement: str, sentences: Sequence[str], labels: str, setting: str) -> str:
    """What is wrong with a statement, or "".

    `labels` are the cited sentences' headings and aliases. A name may also come from their wider `setting`.
    """
    statement = re.sub(r"^(?:Yes|No)[.,:;] ", "", statement)
    cited = "\n".join([*sentences, labels])
    if missing := _figures(statement) - _figures(cited) - _spelled_figures(cited):
        return f"its citation does not have the number {min(missing):g}"
    known = searchable(f"{cited}\n{setting}")
    for name in _NAME.findall(statement):
        if not all(word.count(known) for word in question_words(name)):
            return f"its citation does not have the name {name}"
    words = question_words(statement)
    own = searchable(cited)
    shared = sum(bool(word.count(own)) for word in words)
    if shared < LEAST_SHARED * len(words):
        return "its citation has few of its words"
    if all(stance(s, statement) == "attacks" for s in sentences) or _is_denied(statement, cited):
        return "its citation says the opposite"
    return ""


def _figures(text: str) -> set[float]:
    return {float(number.replace(",", "")) for number in _NUMBER.findall(text)}


def _spelled_figures(text: str) -> set[float]:
    """Such as "one hundred thirty-one", with which an abstract's sentence may begin."""
    figures: set[float] = set()
    for phrase in _IN_WORDS.findall(text.lower()):
        total = 0
        for word in words_of(phrase):
            total = max(total, 1) * 100 if word == "hundred" else total + _VALUES.get(word, 0)
            figures |= {total, _VALUES.get(word, 100)}
    return figures


def _is_denied(statement: str, cited: str) -> bool:
    """Whether two words stand together in both, but with a denial between them in only one."""
    source = _pairs(cited)
    ways = _pairs(statement) - source
    return any((first, not is_denied, second) in source for first, is_denied, second in ways)


def _pairs(text: str) -> set[tuple[str, bool, str]]:
    """Each two neighbouring words of a clause, small ones aside, and whether a denial is between them."""
    pairs = set()
    for clause in re.split(r"[,;:()\n]|\.\s|\b(?:and|but|or)\b", re.sub(r"n['’]t\b", " not", text.lower())):
        last = ""
        is_denied = False
        for word in words_of(clause):
            if word in w.DENIALS:
                is_denied = True
            elif word not in w.FUNCTION_WORDS:
                if last:
                    pairs.add((last, is_denied, stem(word)))
                last = stem(word)
                is_denied = False
    return pairs
