"""What the wording of an English sentence says about its part in an argument."""

import re
from collections.abc import Iterator

from ..text.locating import Span
from ..text.sentences import sentence_spans
from .cues import cue
from .holders import is_mere_opinion
from .propositions import ANY, MORE, Proposition, proposition
from .words import NEGATIONS, PAST, any_of

REASONS = 3  # so many sentences after a claim are taken as its reasons
SHORT = 150  # characters; a longer sentence is seldom a plain statement


_ASSERTING = cue(r"""conclud\w+, believ\w+, argu(e[sd]?|ing), propos(e[sd]?|ing), suggest\w*, impl(y|ies),
    speculat\w+, hypothesi[sz]\w+, (h[eo]lds?|maintain(s|ed)?|claim(s|ed)?|insist\w*) that,
    (thinks?|thought|infer\w*) that""")
_CLAIM = cue(r"""in conclusion, (hypothesis|theory|view) (is |was )?that, should, ought, must,
    (I|we) (think|suspect|infer|recommend),
    (results|findings|data|study|trial|facts|evidence) (\w+ )?(indicat|support|confirm|demonstrat|show)\w*""")
_HEDGE = cue(r"""may, might, can, could, probabl[ey], perhaps, likely, seems?, appears?, therefore, thus,
    hence, consequently, effective, safe, superior, beneficial, feasible, promising, useful, recommended,
    warranted, caus\w+, explains?, depends?""")
_STATISTIC = cue(r"p\s?[<=>≤≥]\s?[\d.]+, CI, confidence interval, (hazard|odds|risk) ratio, vs, versus")
_FINDING = cue(r"""significant(ly)?, than, similar, differ(ence|ences|ed)?, compared (with|to), respectively,
    (increas|decreas|reduc|improv|declin|doubl|tripl|halv|recover|occurr|observ|reveal|experienc|achiev)ed,
    found, showed, shown, fell, rose, fallen, risen, higher, lower, fewer, greater, associated with,
    for instance, for example, because""")
_QUANTITY = re.compile(r"\d\s?%|\d\.\d|\bper ?cent\b")
_METHOD = cue(r"""(was|were) (\w+ly )?(randomi[sz]ed|assigned|allocated|enrolled|recruited|included|treated),
    (was|were) (\w+ly )?(assessed|evaluated|analy[sz]ed|measured|performed|conducted|compared|used|recorded),
    aim(s|ed)?, objectives?, purpose, end ?points?, outcome measures?, (primary|secondary) outcomes?, whether,
    ^to \w+, (we|study|trial) (compared|evaluated|assessed|investigated|conducted|examined|report)""")
_CONTRAST = cue(r"^(but|however|yet|nevertheless|on the other hand|on the contrary|although|though)")
_NEGATION = cue(rf"{any_of(NEGATIONS)}, \w+n['’]t, without, fail\w*, unlikely")
_DISOWNING = cue(r"wrong\w*, false\w*, mistak\w+, few, once")
_OPENING = re.compile(
    rf"((thus|hence|therefore|so|overall|in conclusion),? )?"
    rf"((?P<who>[\w.'’ -]{{1,40}}?) {_ASSERTING.pattern}( that)? )?"
)
_PRONOUN = cue("he, she, it, they, this, these, those, such, his, her, its, their")
_PASSIVE = re.compile(r"^(.+?) (?:is|are|was|were|(?:has|have|had) been)( not)? (\w+ed) by (.+)")
_FILLER = cue("a, an, the, is, are, was, were, has, have, had, do, does, did, that, indeed")
_TENSE = re.compile(r"(?<=[a-z]{3})(?:e?d|e?s|e)\b")  # a stemmer would also join "harmful" and "harm"
_PAST = cue(f"{PAST}, was, were, had, did")
_DEFINITION = re.compile(r"(?: \([^)]*\))?(?:,| is| was| are| were) (?:an?|the|one) ")


def sentence_roles(text: str) -> Iterator[tuple[Span, str]]:
    """The sentences that read as a hypothesis or as evidence, by their wording and their place."""
    after_findings = False
    reasons_left = 0
    spans = sentence_spans(text)
    for start, end in spans:
        following = text[end : end + 4]
        ends_paragraph = "\n\n" in following or not following.strip()
        line = " ".join(text[start:end].split())
        role = _role(line, after_findings, reasons_left > 0, ends_paragraph)
        is_plain = len(line) <= SHORT and not _METHOD.search(line) and proposition(line)
        if (is_plain or len(spans) == 1) and not (
            _PAST.search(line) or _STATISTIC.search(line) or "?" in line
        ):
            role = "hypothesis"
        elif is_plain:
            role = role or "evidence"
        if role:
            yield (start, end), role
        after_findings = role == "evidence" or (after_findings and not ends_paragraph)
        reasons_left = REASONS if role == "hypothesis" else reasons_left - 1
        if ends_paragraph:
            reasons_left = 0


def _role(line: str, after_findings: bool, after_claim: bool, ends_paragraph: bool) -> str | None:
    is_heading = len(line) < 80 and (line.isupper() or line[-1].isalnum())
    if is_heading or len(line) < 15 or line.endswith("?"):
        return None
    statistic = _STATISTIC.search(line)
    finding = _FINDING.search(line)
    counted = _QUANTITY.search(line)
    if not statistic and (_ASSERTING.search(line) or _CLAIM.search(line)):
        return "hypothesis"
    if _METHOD.search(line) and not (after_findings and (statistic or finding)):
        return None
    if statistic or (counted and (finding or after_findings)):
        return "evidence"
    if after_findings and (_HEDGE.search(line) or (ends_paragraph and not after_claim)):
        return "hypothesis"  # findings lead up to a conclusion
    return "evidence" if finding or after_claim else None


def is_negated(text: str) -> bool:
    return len(_NEGATION.findall(text)) % 2 == 1


def is_objection(text: str) -> bool:
    """Whether a statement opens by setting itself against an earlier one."""
    return bool(_CONTRAST.match(text))


def is_definition(text: str, position: int) -> bool:
    """Whether the words after a name say what it is: "Anna Holt, a chemist"."""
    return bool(_DEFINITION.match(text, position))


def stance(statement: str, claim: str) -> str | None:
    """Only a plain contradiction "attacks" a claim. A mere "However" neither does that nor "supports" it."""
    if _contradicts(statement, claim):
        return "attacks"
    return None if is_objection(statement) or is_mere_opinion(claim) else "supports"


def position(text: str, role: str) -> Proposition | None:
    """What a sentence plainly says. A hypothesis in any other words says only that those hold, or do not."""
    if (found := proposition(text)) or role != "hypothesis":
        return found
    words = claim_key(text).split()
    topic = tuple(word for word in words if word not in ("not", "never"))
    if len(topic) < 2 or len(words) - len(topic) > 1 or words[0] != topic[0]:
        return None
    return Proposition(topic, "", MORE if len(topic) == len(words) else ANY - MORE, frozenset())


def _contradicts(one: str, other: str) -> bool:
    """Whether their propositions do, or one has the other's claim word for word but for a "not"."""
    first = proposition(one)
    second = first and proposition(other)
    if first and second and first.contradicts(second):
        return True
    if is_negated(one) == is_negated(other):
        return False
    claim, denial = map(claim_key, sorted([one, other], key=is_negated))
    words = claim.split()
    denied = ([*words[:at], word, *words[at:]] for at in range(1, len(words)) for word in ("not", "never"))
    return any(f" {' '.join(form)} " in f" {denial} " for form in denied)


def claim_key(text: str) -> str:
    """The same for two wordings of one claim. Negations, numbers and word order all stay in it.

    A claim that opens with a pronoun means nothing alone, and its key is empty.
    """
    line = " ".join(text.lower().split()).rstrip(".!")
    opening = _OPENING.match(line)
    assert opening  # all its parts are optional
    who = opening["who"] or ""
    if not _NEGATION.search(who) and not _DISOWNING.search(who):
        line = line[opening.end() :]
    if _PRONOUN.match(line):
        return ""
    line = re.sub(r"n['’]t\b", " not", re.sub(r"\bcan['’]t\b|\bcannot\b", "can not", line))
    line = _TENSE.sub("", _FILLER.sub("", _PASSIVE.sub(r"\4\2 \3 \1", line)))
    return " ".join(re.findall(r"\w+(?:\.\d+)?|[-−<>=≠≤≥+%]", line))
