"""Whose view an English sentence gives: its author's, or one that the author reports."""

import re

from ..records import AUTHOR, OTHERS
from .cues import cue
from .words import UPPER, any_of

_OPINION = r"""believ\w+|argu(?:e[sd]?|ing)|claim(?:s|ed)?|maintain(?:s|ed)?|insist\w*|thinks?
    |thought|h[eo]lds?|suppos\w+|assum\w+|contend\w*|assert\w*|says?|said|speculat\w+
    |hypothesi[sz]\w+|propos(?:e[sd]?|ing)"""
# Only people do the first of these. A table or a test may do the second.
_CONCLUSION = r"conclud\w+|finds?|found|report(?:s|ed)?|observe[sd]?|infer\w*|state[sd]?|remark\w*|wr[io]te"
_SIGN = r"show\w*|suggest\w*|indicat\w+|demonstrat\w+|confirm\w*|reveal\w*|impl(?:y|ie[sd])"
_FRAME = re.compile(
    rf"""(?P<who>.{{1,120}}?)\ (?:(?:ha[sd]|have|is|was|been|also|long|once|often|\w+ly)\ )*
        (?:(?P<opinion>{_OPINION})|{_CONCLUSION}|(?P<sign>{_SIGN})),?\ that\ """,
    re.VERBOSE,
)
_TURN = re.compile(r"; |,? (?:but|yet|whereas) |, (?=(?:we|I|our) )")
_ACCORDING = re.compile(r"\b[Aa]ccording to (?P<who>[^,]{1,80})")
_FIRST_PERSON = cue("I, we, our, my, (this|present) (study|trial|paper|work)")
_SOMEONE = cue(r"""previous(ly)?, earlier, prior, others?, several, some, many, he, she, they, his, her, their,
    authors?, critics, proponents, people, \w{3,}(ers|ists|ians)""")
_THING = cue(
    "it, this, these, which, results?, data, findings?, analys[ei]s, stud(y|ies), trials?, table, figure"
)
_HEARSAY = cue(r"""it (is|was|has( \w+)? been) (\w+ )?(believed|thought|claimed|said|assumed|argued|held),
    it has( \w+)? been (\w+ly )?(suggested|proposed|reported|hypothesi[sz]ed),
    (is|are|was|were|been) (\w+ )?(believed|thought|claimed|said|reported|supposed) to,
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
    for start in reversed([0, *(turn.end() for turn in _TURN.finditer(line))]):
        if frame := _FRAME.match(line, start):
            return frame, line[frame.end() :]
    return None, line


def holder_of(text: str) -> str:
    """ "author", or for a view that is only reported its holder's name, or "others" if it gives none."""
    line = " ".join(text.split())
    frame, _ = split_frame(line)
    source = frame or _ACCORDING.search(line)
    who = source["who"] if source else ""
    if _FIRST_PERSON.search(who):
        return AUTHOR
    name = _NAME.search(who)
    if name and not _THING.search(name["name"]) and not _SOMEONE.search(name["name"]):
        is_plainly_a_name = name["cited"] or " " in name["name"] or name.start()
        if is_plainly_a_name or not (frame and frame["sign"]):
            return name["name"]
    is_opinion = frame and frame["opinion"] and not _THING.search(who)
    return OTHERS if is_opinion or _SOMEONE.search(who) or _HEARSAY.search(line) else AUTHOR


def is_mere_opinion(text: str) -> bool:
    """Whether a view is reported as what someone believes, and not as what they found."""
    frame, _ = split_frame(" ".join(text.split()))
    return holder_of(text) != AUTHOR and not (frame and not frame["opinion"])
