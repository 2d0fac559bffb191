"""Sentence boundaries, as the sentencex library finds them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from sentencex import get_sentence_boundaries

from .lines import line_breaks
from .locating import Span

WINDOW = 5000  # characters at a time: sentencex takes quadratic time on some long paragraphs
# sentencex never cuts within quotes or brackets, so a whole speech would be cited as one sentence.
_ENCLOSING = re.compile(r"""["“”«»「」『』(（<\[*_—]|(?<=-)-|\B['‘’]|['’]\B""")
_STOP = re.compile(
    r"""["'”’»」』)）\]*_]*+                  # closing marks
        (?:\ ?\[[\d,–\ -]{1,12}\]|\[\w\])*+  # citations
        (?:(?=\s)|(?<=[。！？」』）]))""",
    re.VERBOSE,
)
_NEXT_LETTER = re.compile(r"\W{0,40}(\w?)")
_NUMBERING = re.compile(r"(?m)^\d+\.|\b[A-Za-z]{1,4}\.(?= \d)")  # "1. Pack them", "vol. 7"
# The titles that sentencex does not know. In lower case, as in "5 ms.", some do end a sentence.
_TITLE = re.compile(r"\b(?:Ms|Mx|Ft|Ste|Sra|Amb|Atty|Cllr|Lieut|Revd)\.$")


def sentence_spans(text: str) -> list[Span]:
    """The `(start, end)` of each sentence, in order, without the space between them.

    A heading or a list item counts as a sentence. Lines that were only wrapped are read as one.
    """
    spans = []
    for start, end in pairwise(sorted({0, *_stops(text), *line_breaks(text), len(text)})):
        sentence = text[start:end].lstrip()
        if sentence:
            start = end - len(sentence)
            spans.append((start, start + len(sentence.rstrip())))
    return spans


def _stops(text: str) -> Iterator[int]:
    """Where punctuation ends a sentence, with the closing marks and citations that follow it."""
    for end in _library_ends(text):
        stop = _STOP.match(text, end)
        numbering = _NUMBERING.search(text, max(0, end - 5), end + 2)
        if stop and not numbering and not _TITLE.search(text, max(0, end - 6), end):
            following = _NEXT_LETTER.match(text, stop.end())
            if following and not following[1].islower():
                yield stop.end()


def _library_ends(text: str) -> Iterator[int]:
    start = 0
    while start < len(text):
        window = _ENCLOSING.sub(" ", text[start : start + WINDOW])
        # A window's last sentence may go on, so the next window begins with it.
        *whole, last = get_sentence_boundaries("en", window) or [{"start_index": 0}]
        for sentence in whole:
            if sentence["boundary_symbol"]:
                yield start + sentence["start_index"] + len(sentence["text"].rstrip())
        start += last["start_index"] or WINDOW
