"""Which line ends are meant, and which only wrap a paragraph. The digests of stored texts rest on this."""

import re
from collections.abc import Iterator
from itertools import pairwise

from .small_words import ABBREVIATIONS, FUNCTION_WORDS, PARTICLES

_LINE_MARK = re.compile(r"\s*(?:#{1,6} |[-*•] |\(?\d{1,3}[.)] |[=|])")
_SPEAKER = re.compile(r"(?:\[[\d:]+\] )?[*_]*(?:[A-Z][\w.'’-]* ){0,3}[A-Z][\w'’-]*[*_]*:[*_]* [A-Z]")


def line_breaks(text: str) -> Iterator[int]:
    """The ends of the lines that were not merely wrapped."""
    end = 0
    for line, following in pairwise(text.splitlines(keepends=True)):
        end += len(line)
        if _is_meant(line.strip(), following.strip()):
            yield end


def _is_meant(line: str, following: str) -> bool:
    if not following or _LINE_MARK.match(following) or line.startswith(("#", "=", "|")):
        return True
    if not line:
        return False
    if _SPEAKER.match(line) and _SPEAKER.match(following):
        return True
    if (line.endswith(":") or _is_name(line)) and _is_name(following):
        return True
    last = line.rsplit(None, 1)[-1]
    unfinished = last[-1] == "," or last in FUNCTION_WORDS or last.rstrip(".").lower() in ABBREVIATIONS
    reach = len(line) + len(following.split(None, 1)[0]) // 2  # a long word leaves a short line
    is_full = max(30, 0.6 * len(following)) <= reach and len(line) <= 130
    return not (following[0].islower() or unfinished or is_full)


def _is_name(line: str) -> bool:
    """Whether a line, after any bullet or number, is a few capitalised words and no more."""
    mark = _LINE_MARK.match(line)
    words = line[mark.end() if mark else 0 :].split(None, 6)
    capitalised = all(word[0].isupper() or word in PARTICLES for word in words)
    return 2 <= len(words) <= 6 and capitalised and line[-1].islower()
