"""Names that layout marks rather than grammar: those in a list, and the speakers of a transcript."""

import re
from collections.abc import Container, Sequence

from ..text.locating import Span
from . import words as w

# What headings and labels are made of, besides ordinary words.
_LABELS = w.words("""abstract aim answer appendix attendee audience author background caller chapter contents
    customer example experiment final finding future guest host index interviewee interviewer material method
    moderator narrator objective overview participant patient preface purpose question reference remark
    result setup source step subject summary title topic update user warning""")
_PLAIN = _LABELS.union(w.ORDINARY, w.FUNCTION_WORDS, w.OFFICES, w.JOB_TITLES, w.DIVISIONS, w.CALENDAR)
_TURN = re.compile(
    r"""(?:^[ \t>*_-]*(?:[\[(]?\d[\d:.]*[\])]?[ ][*_]*)? | (?<=[.!?][ ]))
    (?P<label>(?:[^\W\d_a-z][\w'’-]*+\.?[ ](?:[a-z]{2,3}[ ])?){0,3}[^\W\d_a-z][\w'’-]++)
    (?:[ ][\[(][^()\[\]\n]{1,30}[\])])? [*_]*:[*_]*\s(?=(?P<speech>.{0,200}))""",
    re.VERBOSE | re.MULTILINE,
)
_FIRST_PERSON = re.compile(r"\b(?:I(?=['’]| [a-z])|[Mm]y\b)")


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


def speakers(text: str) -> list[Span]:
    """The spans of the names that label the turns of a transcript, which is a text where one says "I"."""
    turns = [turn for turn in _TURN.finditer(text) if _names_a_speaker(turn["label"])]
    if any(_FIRST_PERSON.search(turn["speech"]) for turn in turns):
        return [turn.span("label") for turn in turns]
    return []


def _names_a_speaker(label: str) -> bool:
    keys = label.lower().replace(".", "").split()
    titled = keys[0] in w.TITLES or keys[0] in w.ABBREVIATIONS  # and so found, as it is in any text
    return keys[0] in w.GIVEN_NAMES or not (titled or keys[-1] in w.HEADS or any(map(_is_plain, keys)))


def _is_plain(key: str) -> bool:
    return key in _PLAIN or key.removesuffix("s") in _PLAIN or bool(w.COMMON_ENDING.search(key))
