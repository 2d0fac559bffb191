"""Names that layout marks rather than grammar: those in a list."""

import re
from collections.abc import Container, Sequence

from . import words as w

# What headings and labels are made of, besides ordinary words.
_LABELS = w.words("""abstract aim answer appendix attendee audience author background caller chapter contents
    customer example experiment final finding future guest host index interviewee interviewer material method
    moderator narrator objective overview participant patient preface purpose question reference remark
    result setup source step subject summary title topic update user warning""")
_PLAIN = _LABELS.union(w.ORDINARY, w.FUNCTION_WORDS, w.OFFICES, w.JOB_TITLES, w.DIVISIONS, w.CALENDAR)


def naming_lines(lines: Sequence[str], in_lower_case: Container[str]) -> list[bool]:
    """Which of these lines in title case, one after the other, hold names and are not mere headings.

    A line does if it has no ordinary word. If most do, they are a list of names, which may have any.
    """
    clear = []
    possible = []
    for line in lines:
        keys = [word.lower() for word in re.findall(r"[^\W\d_]{2,}", line) if word not in w.SMALL]
        plain = [_is_plain(key) or key in in_lower_case for key in keys if key not in w.HEADS]
        clear.append(not any(plain) or keys[0] in w.GIVEN_NAMES)
        # A list's first or last line may be a heading, such as "Steering Committee" over five people.
        possible.append(not all(plain) or 1 < len(clear) < len(lines))
    is_list = sum(clear) > len(lines) / 2
    return [surely or (is_list and maybe) for surely, maybe in zip(clear, possible, strict=True)]


def _is_plain(key: str) -> bool:
    return key in _PLAIN or key.removesuffix("s") in _PLAIN or bool(w.COMMON_ENDING.search(key))
