"""Keeping a model's reply without the passages that it copied from a text that may not be committed.

Each run of seven or more words that the text has too becomes `{{start:end}}`, its offsets in the text.
"""

import re
from collections import defaultdict

SHORTEST = 7  # words
WORD = re.compile(r"\w+")
REFERENCE = re.compile(r"\{\{(\d+):(\d+)\}\}")
# A reply's own "{{" is followed by a reference to nothing, so that it cannot be taken for one.
OWN_BRACES = re.compile(r"(?<=\{\{)(?=\d+:\d+\}\})")


def without_excerpts(reply: str, text: str) -> str:
    """The reply with a reference in place of each long run that it shares with the text."""
    reply = OWN_BRACES.sub("{{0:0}}", reply)
    places = defaultdict(list)
    for start, opening in openings(text):
        places[opening].append(start)
    pieces = []
    done = 0
    for start, opening in openings(reply):
        if start < done or opening not in places:
            continue
        length, place = max((shared_length(reply, start, text, place), place) for place in places[opening])
        pieces += [reply[done:start], f"{{{{{place}:{place + length}}}}}"]
        done = start + length
    return "".join(pieces) + reply[done:]


def with_excerpts(stored: str, text: str) -> str:
    """The reply as it was written."""
    return REFERENCE.sub(lambda found: text[int(found[1]) : int(found[2])], stored)


def openings(text: str) -> list[tuple[int, str]]:
    """Each run of `SHORTEST` words, and where it starts."""
    words = list(WORD.finditer(text))
    ends = zip(words, words[SHORTEST - 1 :], strict=False)
    return [(first.start(), text[first.start() : last.end()]) for first, last in ends]


def shared_length(reply: str, start: int, text: str, place: int) -> int:
    """How many characters the two have in common from these offsets, to the end of a word."""
    length = 0
    for word in WORD.finditer(reply, start):
        if not text.startswith(reply[start : word.end()], place):
            break
        length = word.end() - start
    return length
