"""Sentence boundaries."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from ..rules.words import ABBREVIATIONS, DIVISIONS, FUNCTION_WORDS, NAME_SUFFIXES, PARTICLES, SHORT_MONTHS

_STOP = re.compile(
    r"""(?<![.!?…])([.!?…।؟]++)["'”’»)\]*_]*+(?:\[\w{1,3}\]){0,9}+(?=\s)|[。！？]++[」』”）]*"""
)
_LAST_WORD = re.compile(r"(?<![\w'’])(?<!\w-)[\w.]*$")
_NEXT_WORD = re.compile(r"\W{0,40}(\w{0,20})(\.?)")
_LINE_MARK = re.compile(r"\s*(?:#{1,6} |[-*•] |\(?\d{1,3}[.)] |[=|])")
_SPEAKER = re.compile(r"(?:\[[\d:]+\] )?[*_]*(?:[A-Z][\w.'’-]* ){0,3}[A-Z][\w'’-]*[*_]*:[*_]* [A-Z]")


@lru_cache(maxsize=16)  # the chunker, the index and the spotter all ask about one document
def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The `(start, end)` of each sentence, in order, without the space between them.

    A heading or a list item counts as a sentence. Lines that were only wrapped are read as one.
    """
    stops = (stop.end() for stop in _STOP.finditer(text) if _ends_sentence(text, stop))
    spans = []
    for start, end in pairwise(sorted({0, *stops, *line_breaks(text), len(text)})):
        if sentence := text[start:end].lstrip():
            spans.append((end - len(sentence), end - len(sentence) + len(sentence.rstrip())))
    return spans


def _ends_sentence(text: str, stop: re.Match[str]) -> bool:
    if not stop[1]:
        return True
    before = text[max(0, stop.start() - 20) : stop.start()]
    word = last[0] if (last := _LAST_WORD.search(before)) else ""
    following, dot = after.groups() if (after := _NEXT_WORD.match(text, stop.end())) else ("", "")
    if following[:1].islower():
        return False
    if stop[0] != ".":
        return True
    if word.lower() in ABBREVIATIONS or (word.isdigit() and before.rpartition("\n")[2] == word):
        return False
    if following.isdigit() and (word.lower() in DIVISIONS or word.lower() in ("p", "pp", "c", "al")):
        return False
    if re.fullmatch(r"(?:\w{1,2}\.)*[^\W\d]", word) or word.lower() in NAME_SUFFIXES:
        # "in the U.S. He" ends a sentence; "the U.S. Army" and "J. A. Smith" do not.
        return following.lower() in FUNCTION_WORDS and not dot
    return not (following.isdigit() and word.lower() in SHORT_MONTHS)


def line_breaks(text: str) -> Iterator[int]:
    """The ends of the lines that were not merely wrapped."""
    end = 0
    for line, following in pairwise(text.splitlines(keepends=True)):
        end += len(line)
        line, following = line.strip(), following.strip()
        marked = _LINE_MARK.match(following) or line.startswith(("#", "=", "|"))
        new_turn = _SPEAKER.match(line) and _SPEAKER.match(following)
        listed = (line.endswith(":") or _is_name(line)) and _is_name(following)
        if not following or marked or new_turn or listed:
            yield end
        elif line and not following[0].islower():
            unfinished = line[-1] == "," or line.rsplit(None, 1)[-1].rstrip(".").lower() in ABBREVIATIONS
            reach = len(line) + len(following.split(None, 1)[0]) // 2  # a long word leaves a short line
            full = max(30, 0.6 * len(following)) <= reach and len(line) <= 130
            if not (full or unfinished or line.rsplit(None, 1)[-1] in FUNCTION_WORDS):
                yield end


def _is_name(line: str) -> bool:
    """Whether a line, after any bullet or number, is a few capitalised words and no more."""
    words = line[mark.end() if (mark := _LINE_MARK.match(line)) else 0 :].split()
    capitalised = all(word[0].isupper() or word in PARTICLES for word in words)
    return 2 <= len(words) <= 6 and capitalised and line[-1].islower()
