"""What the wording of an English sentence says about its part in an argument."""

import re
from functools import lru_cache

from snowballstemmer import stemmer

from ..rules.words import FUNCTION_WORDS, words

HYPOTHESIS, EVIDENCE, NEITHER = "hypothesis", "evidence", "none"
REASONS = 3  # so many sentences after a claim may be its reasons


def _either(alternatives: str) -> str:
    """Patterns with spaces between them and underscores for spaces within them, as one."""
    return re.sub(r"\s+\|?", "|", alternatives).replace("_", " ")


def _cue(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{_either(alternatives)})(?!\w)", re.IGNORECASE)


_ASSERTING = r"""conclud\w+ believ\w+ argu(?:e[sd]?|ing) propos(?:e[sd]?|ing) suggest\w* impl(?:y|ies)
    speculat\w+ hypothesi[sz]\w+
    (?:h[eo]lds?|maintain(?:s|ed)?|claim(?:s|ed)?|insist\w*|thinks?|thought|infer\w*)_that"""
_CLAIM = _cue(rf"""{_ASSERTING} in_conclusion (?:hypothesis|theory|view)_(?:is_|was_)?that should ought must
    (?:I|we)_(?:think|suspect|infer|am_convinced|cannot_doubt|can_hardly_doubt|look_at|recommend)
    (?:results|findings|data|study|trial|facts|evidence)_(?:\w+_)?(?:indicat|support|confirm|demonstrat
    |show|prove)\w*""")
_HEDGE = _cue(r"""may might can could probabl[ey] perhaps likely seems? appears? therefore thus hence
    consequently effective safe superior beneficial feasible promising useful recommended warranted
    caus\w+ explains? depends?""")
_STATISTIC = _cue(
    r"p\s?(?:[<=>≤≥]\s?[\d.]+|less) CI confidence_interval (?:hazard|odds|risk)_ratio vs versus"
)
_FINDING = _cue(r"""significant(?:ly)? than similar differ(?:ence|ences|ed)? compared_(?:with|to) respectively
    (?:increas|decreas|reduc|improv|declin|doubl|tripl|halv|recover|occurr|observ|reveal|experienc|achiev)ed
    found showed shown fell rose fallen risen higher lower fewer greater more_frequent associated_with
    tolerated for_instance for_example because pointed_out""")
_QUANTITY = re.compile(r"\d\s?%|\d\.\d|\bper ?cent\b")
_METHOD = _cue(r"""(?:was|were|been)_(?:\w+ly_|then_|also_)?(?:randomi[sz]ed|assigned|allocated|enrolled
    |recruited|included|assessed|evaluated|analy[sz]ed|measured|performed|conducted|collected|compared|used
    |defined|determined|calculated|administered|treated|given|followed|examined|recorded|studied|designed
    |obtained|eligible|completed|tested)
    aim(?:s|ed)? objectives? purpose end_?points? outcome_measures? (?:primary|secondary)_outcomes? whether
    ^to_\w+ (?:we|study|trial)_(?:\w+ly_)?(?:compared|evaluated|assessed|investigated|conducted|examined
    |report|present)""")
_CONTRAST = _cue(r"""^(?:but|however|yet|nevertheless|on_the_other_hand|on_the_contrary|although|though
    |of_course|granted|admittedly) contradict\w* refut\w+ rule[sd]_out den(?:y|ies|ied) object(?:ed|ion)
    inconsistent_with""")
_NEGATION = _cue(r"not no never none neither nor cannot without \w+n['’]t fail\w* hardly scarcely unlikely")
_DISOWNING = re.compile(rf"{_NEGATION.pattern}|nobody|wrong|false|mistak|few\b|once\b", re.IGNORECASE)
_FRAME = re.compile(
    rf"^(?:(?:thus|hence|therefore|so|overall|in conclusion),? )?(?:(?P<who>[\w.'’ -]{{1,40}}?) "
    rf"(?:{_either(_ASSERTING)})(?: that)? )?",
    re.IGNORECASE,
)
_PASSIVE = re.compile(r"(.+?) (?:is|are|was|were|(?:has|have|had) been)( not)? (\w+ed) by (.+)")
_EMPTY = words("a an the is are was were has have had do does did that indeed")
_POINTING = _cue("^(?:he|she|it|they|this|these|those|such|his|her|its|their)")
_stem = lru_cache(maxsize=2**16)(lambda word: stemmer("english").stemWord(word))


def stems(text: str) -> list[str]:
    return [_stem(word) for word in re.findall(r"[^\W\d_]{2,}", text.lower()) if word not in FUNCTION_WORDS]


def possible_roles(sentences: list[str], ends_paragraph: list[bool]) -> list[tuple[str, ...]]:
    """For each sentence, the roles that its wording and place leave open, the likeliest first."""
    roles: list[tuple[str, ...]] = []
    findings, since_claim = False, REASONS
    for sentence, last in zip(sentences, ends_paragraph, strict=True):
        roles.append(_roles(" ".join(sentence.split()), findings, since_claim < REASONS, last))
        findings = roles[-1][0] == EVIDENCE or (findings and not last)
        since_claim = REASONS if last else 0 if roles[-1] == (HYPOTHESIS,) else since_claim + 1
    return roles


def _roles(line: str, after_findings: bool, after_claim: bool, last: bool) -> tuple[str, ...]:
    statistic, finding, counted = _STATISTIC.search(line), _FINDING.search(line), _QUANTITY.search(line)
    heading = len(line) < 80 and (line.isupper() or line[-1].isalnum())
    if heading or len(line) < 15 or line.endswith("?"):
        return (NEITHER,)
    if _CLAIM.search(line) and not statistic:
        return (HYPOTHESIS,)
    if _METHOD.search(line) and not (after_findings and (statistic or finding)):
        return (NEITHER,)
    if statistic or (finding and counted):
        return (EVIDENCE,)
    if _HEDGE.search(line) and not counted and (after_findings or not after_claim):
        return (HYPOTHESIS,) if after_findings else (NEITHER, HYPOTHESIS)
    if after_findings and last and not counted and not after_claim:  # findings lead up to a conclusion
        return (HYPOTHESIS, EVIDENCE) if finding else (HYPOTHESIS, EVIDENCE, NEITHER)
    if finding and after_findings:
        return (EVIDENCE,)
    if finding or after_claim or (after_findings and counted):
        return EVIDENCE, NEITHER
    return (NEITHER, EVIDENCE) if after_findings else (NEITHER,)


def is_negated(text: str) -> bool:
    return len(_NEGATION.findall(text)) % 2 == 1


def opposes(source: str, target: str) -> bool:
    """Whether a statement reads as an objection to one on the same subject."""
    return bool(_CONTRAST.search(source)) and not _CONTRAST.search(target)


def claim_key(text: str) -> tuple[str, ...] | None:
    """The same for two wordings of one claim. Negations, numbers and word order all stay in it.

    A claim that opens with a pronoun means nothing alone, and has no key.
    """
    line = " ".join(text.split()).rstrip(".!")
    frame = _FRAME.match(line)
    if frame and not _DISOWNING.search(frame["who"] or ""):
        line = line[frame.end() :]
    if _POINTING.search(line):
        return None
    line = re.sub(r"n['’]t\b", " not", re.sub(r"\bcan['’]t\b|\bcannot\b", "can not", line.lower()))
    line = _PASSIVE.sub(r"\4\2 \3 \1", line)
    # Only tense is taken off: a stemmer would also join words such as "harmful" and "harm".
    kept = (word for word in re.findall(r"\w+(?:\.\d+)?|[-−<>=≠≤≥+%]", line) if word not in _EMPTY)
    return tuple(re.sub(r"(?<=[a-z]{3})(?:e?d|e?s|e)$", "", word) for word in kept) or None
