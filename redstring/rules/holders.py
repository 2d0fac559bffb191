"""Whose view an English sentence gives: its author's, or one that the author reports.

A claim that is wrongly taken from its author drops out of the comparisons, so in doubt it stays theirs.
"""

import re

from ..records import AUTHOR, OTHERS
from .cues import cue
from .words import UPPER, any_of

_OPINION = """believe|argue|claim|maintain|insist|think|thought|hold|held|suppose|assume|contend|assert|say
    |said|speculate|hypothesi[sz]e|propose"""
_FINDING = "conclude|find|found|report|observe|state|remark|wr[io]te"
_SIGN = "shown?|suggest|indicate|demonstrate|confirm|reveal|impl[iy]"  # a table or a test may do these too
_FRAME = re.compile(
    rf"""(?P<who>.{{1,120}}?)\ (?:(?:ha[sd]|have|also|long|once|often|\w+ly)\ )*
        (?:(?P<opinion>{_OPINION})|{_FINDING}|(?P<sign>{_SIGN}))(?:e?[sd])?,?\ that\ """,
    re.VERBOSE,
)
_OWN_TURN = re.compile(r"(?:[;,]|\bbut|\byet) (?=(?:we|I|our) )")
_ACCORDING = re.compile(r"\b[Aa]ccording to (?!the )(?P<who>[^,]{1,80})")
_FIRST_PERSON = cue("I, me, my, we, us, our, (this|present) (study|trial|paper|work)")
_SOMEONE = cue(r"""(previous|earlier|prior|other|several|some|many) (\w+ )?(stud\w+|trials?|reports?|work)$,
    (others|some|many|he|she|they|authors|critics|proponents|people|researchers|\w+(ists|ians|men))$""")
_THING = cue("it, this, these, which, results?, data, findings?, analys[ei]s, stud(y|ies), table")
_HEARSAY = cue(r"""it (is|was|has( \w+)? been) (\w+ )?(believed|thought|claimed|said|assumed|argued) that,
    it has( \w+)? been (\w+ly )?(suggested|proposed|reported|hypothesi[sz]ed) that,
    (is|are|was|were|been) (\w+ )?(believed|thought|claimed|said|reported) to,
    (common\w*|traditional|prevailing|popular|conventional|received) (\w+ )?(view|belief|wisdom|opinion)""")
_OPENERS = any_of(["However", "But", "Yet", "Although", "Though", "While", "Thus", "The", "As", "And", "In"])
_WORD = rf"(?!{_OPENERS}\b){UPPER}(?:\.|[a-z][\w'’-]*\.?)"
_NAME = re.compile(
    rf"""(?P<name>{_WORD}(?:\ (?:and\ |&\ |de\ |van\ |von\ )?{_WORD})*(?:\ et\ al\.?|\ and\ colleagues)?)
        (?P<cited>\ ?[(\[][\d, ]+\w?[)\]])?(?:,[^,]+,)?$""",
    re.VERBOSE,
)


def split_frame(line: str) -> tuple[re.Match[str] | None, str]:
    """A sentence's opening such as "Holt believes that", and the statement that follows it.

    In "Holt believes that it does, but we found that it does not" the last word is the author's.
    """
    for start in reversed([0, *(turn.end() for turn in _OWN_TURN.finditer(line))]):
        if frame := _FRAME.match(line, start):
            return frame, line[frame.end() :]
    return None, line


def holder_of(text: str) -> str:
    """The author, or for a view that is only reported its holder's name, or "others" if it gives none."""
    line = " ".join(text.split())
    frame, _ = split_frame(line)
    source = frame or _ACCORDING.search(line)
    who = source["who"] if source else ""
    if _FIRST_PERSON.search(who or line):
        return AUTHOR
    opening = re.split("[,;:]", line.removeprefix("However,"))[0]
    are_people = frame and frame["opinion"] and who.endswith(("ers", "ors"))
    if are_people or _SOMEONE.search(who) or _HEARSAY.search(opening):
        return OTHERS
    name = _NAME.search(who)
    if not name or _THING.search(name["name"]):
        return AUTHOR
    if name["cited"] or " " in name["name"] or name.start():
        return name["name"]
    # A lone word may owe its capital to its place: "Regression showed that".
    return AUTHOR if frame and frame["sign"] else name["name"]


def is_mere_opinion(text: str) -> bool:
    """Whether a view is reported as what someone believes, and not as what they found."""
    frame, _ = split_frame(" ".join(text.split()))
    return holder_of(text) != AUTHOR and (not frame or bool(frame["opinion"]))
