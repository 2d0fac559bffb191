"""Names that layout marks rather than grammar: those in a list, and the speakers of a transcript."""

import re
from collections.abc import Container, Iterator
from itertools import groupby, takewhile

from . import words as w
from .name_bounds import COMMON_ENDING
from .tokens import Token, Tokens

# What headings and labels are made of, besides ordinary words.
_LABELS = w.words("""abstract aim answer appendix attendee audience author background caller chapter contents
    customer example experiment finding future guest host index interviewee interviewer method moderator
    narrator objective overview participant patient preface purpose question reference remark result setup
    source subject summary title topic update user warning""")
_PLAIN = _LABELS.union(w.ORDINARY, w.FUNCTION_WORDS, w.OFFICES, w.JOB_TITLES, w.DIVISIONS, w.CALENDAR)
_MARKS = w.words("- * + • – ( ) .")
_MAX_WORDS = 6
_TURN = re.compile(
    r"""(?:^[ \t>*_-]*(?:[\[(]?\d[\d:.]*[\])]?[ ][*_]*)? | (?<=[.!?][ ]))
    (?P<label>(?:[^\W\d_a-z][\w'’-]*+\.?[ ](?:[a-z]{2,3}[ ])?){0,3}[^\W\d_a-z][\w'’-]++)
    (?:[ ][\[(][^()\[\]\n]{1,30}[\])])? [*_]*:[*_]*\s(?=(?P<speech>.{0,200}))""",
    re.VERBOSE | re.MULTILINE,
)
_FIRST_PERSON = re.compile(r"\b(?:I(?=['’]| [a-z])|[Mm]y\b)")


def listed_lines(sentences: list[Tokens], in_lower_case: Container[str]) -> Iterator[int]:
    """The positions of the sentences that are items in a list of full names.

    One such line would be a heading. Several in a row are a list, and it is one of names, rather than a table
    of contents, if most are not made of ordinary words.
    """
    items = [_item(tokens) for tokens in sentences]
    for titled, group in groupby(range(len(items)), key=lambda i: bool(items[i])):
        run = list(group)
        names = {i for i in run if titled and _looks_like_a_name(items[i], in_lower_case)}
        marked = {i for i in run if titled and items[i][0] != sentences[i][0]}
        if len(names) <= len(run) / 2 or (len(run) < 3 and len(marked) < 2):
            continue
        # The line before or after a list may be a heading, such as "Steering Committee" over five people.
        bodies = [i for i in run if items[i][-1].key in w.HEADS]
        if bodies == run[:1] or sentences[run[0]][-1].text == ":":
            names.discard(run[0])
        yield from sorted(marked or names.union(run[1:-1]))


def _item(tokens: Tokens) -> Tokens:
    """The words of a line that begins with a few capitalised ones and says no more, without its number."""
    marks = list(takewhile(lambda token: token.key in _MARKS or token.key.isdigit(), tokens))
    words = list(takewhile(lambda token: token.capital or token.key in w.SMALL, tokens[len(marks) :]))
    rest = tokens[len(marks) + len(words) :]
    ends = not rest or rest[0].text in ",(–—-" or (len(rest) == 1 and rest[0].text in ".;")
    if not (2 <= len(words) <= _MAX_WORDS and ends and words[0].capital and words[-1].capital):
        return []
    return words if marks or not any(token.text.islower() for token in rest) else []


def _looks_like_a_name(words: Tokens, in_lower_case: Container[str]) -> bool:
    def is_ordinary(token: Token) -> bool:
        return token.capital and len(token.key) > 1 and (_is_plain(token.text) or token.key in in_lower_case)

    if words[0].key in w.GIVEN_NAMES or words[0].key in w.HONORIFICS:
        return True
    return not any(is_ordinary(token) for token in words if token.key not in w.HEADS)


def _is_plain(word: str) -> bool:
    key = word.lower()
    return key in _PLAIN or key.removesuffix("s") in _PLAIN or bool(COMMON_ENDING.search(key.title()))


def speakers(text: str) -> list[tuple[int, int]]:
    """The spans of the names that label the turns of a transcript, which is a text where one says "I"."""
    turns = [turn for turn in _TURN.finditer(text) if _names_a_speaker(turn["label"].split())]
    if not any(_FIRST_PERSON.search(turn["speech"]) for turn in turns):
        return []
    return [turn.span("label") for turn in turns]


def _names_a_speaker(label: list[str]) -> bool:
    if label[0].lower() in w.GIVEN_NAMES:
        return True
    keys = [word.lower().rstrip(".") for word in label]
    titled = keys[0] in w.TITLES or keys[0] in w.ABBREVIATIONS  # and so found, as it is in any text
    return not (titled or keys[-1] in w.HEADS or any(map(_is_plain, label)))
