"""What a sentence does not assert: the scope of its denials, doubts, conditions and questions."""

import re
from collections.abc import Iterator

from . import words as w
from .cues import any_of

Span = tuple[int, int]

HEDGES = w.words("""allegedly apparently arguably conceivably hypothetically maybe ostensibly perhaps
    plausibly possibly potentially presumably probably purportedly putatively reportedly reputedly seemingly
    supposedly""")
NEGATIONS = w.words("cannot hardly neither never no nobody none nor not nothing scarcely")
MODALS = w.words("can could may might must ought shall should would")
# Words that hold a statement at arm's length, whatever their part of speech.
DISTANCING = w.words("""allegation allegations allege alleged alleges alleging assume assumed assumes
    assumption claim claimed claiming claims conjecture conjectured denial denied denies deny denying
    disproved disproves dispute disputed disputes doubt doubted doubtful doubts false falsely fear feared
    fears hoax hope hoped hopes hypothesis hypothesise hypothesised hypothesize hypothesized imagine imagined
    imagines impossible improbable incorrect incorrectly likely misconception mistakenly myth possibility
    possible pretend pretended pretends probable purported putative refuted refutes reputed rumor rumored
    rumors rumour rumoured rumours speculate speculated speculates speculation suppose supposed supposes
    suspect suspected suspects suspicion uncertain unclear unconfirmed unlikely unproven untrue wish wished
    wishes wrongly""")
# Before "to", these leave the deed undone or in doubt.
_UNDONE = w.ATTEMPTS | w.words("""aim aimed aims alleged appear attempt believed claim claimed claims
    declined expected fail failing failure hope hoped hopes hoping intend intended intends likely plan
    planning pretended promised purported refuse refusing reputed rumored rumoured seem supposed thought
    threatened try unable unlikely want wished wishes""")
_UNDONE -= {"began", "decided", "decides"}
# Denied, these take what follows with them: "no proof that". Others leave it standing: "did not know that".
_GROUNDS = w.words("""believe believed case certain clear confirm confirmed demonstrate demonstrated
    established evidence follow indicate indication mean proof prove proved proven proves record said say
    show shown shows sign suggest suggests sure think true truth""")

_NOT = rf"(?:{any_of(NEGATIONS)}|\w+n['’]t)"
_PAST = rf"(?:[a-z]{{2,}}ed|{any_of(w.IRREGULAR_VERBS)})"
_VERB = rf"(?:{_PAST}|{any_of(w.AUXILIARIES)})\b"
_SAID = "(?:said|reported|considered|suggested)"
_CONTRAST = "(?:but|yet|although|though|whereas)"
_FALSE = r"""(?: false | untrue | wrong | unproven | disputed | doubtful
    | (?:not|never)\ (?:been\ )?(?:true|prove[dn]|confirmed) | (?:only\ |just\ )?a\ (?:lie|myth|rumou?r) )"""

_ASIDE = re.compile(r"\([^()]*\)|,\s+(?:who|whom|whose|which)\b[^,;()]*,?")
_BREAK = re.compile(rf";|,\s+(?={_CONTRAST}\b)")
_FRONTED = re.compile(r"\W*(?:although|though|because|while|whereas|after|despite|since|when)\b[^,]*,", re.I)
_SURE = re.compile(
    rf"""\b(?:{_NOT}|little|without|beyond)\ (?:be\ |any\ |a\ )?(?:doubt\w*|den(?:y|ied|ying)\ that)\b
    | \bnot\ (?:only|just|merely|until|least)\b | \bno\ (?:less|fewer|more|sooner)\b | \bwith\ no\b
    | \b(?:none|nothing|no\ one|no)\ (?:but|other)\b | \bif\ (?:any|not|anything)\b(?=[,.)]) | \bno\.\ ?\d
    | \b(?:as\ \w+\ as|if|where)\ possible\b | \b(?:not|no|never)-""",
    re.X | re.I,
)
_RETRACTED = re.compile(
    rf"""\b(?:this|that|which)\ (?:\w+\ )?(?:is|was|proved|has)\ {_FALSE}\W*$
    | \bor\ so\ (?:\w+\ ){{1,2}}(?:says?|said|claims?|claimed|goes)\W*$""",
    re.X | re.I,
)
_QUESTION = re.compile(r"""^.*\?(?=[\s!?)*_]*$)|["“][^"“”]*\?(?=["”])""")
_CONDITION = re.compile(
    rf"""\b(?:if|unless|(?:provided|providing)\ that|on\ condition\ that)\b
    | \b(?:in\ case(?!\ of)|(?:as|so)\ long\ as)\b
    | ^\W*(?:suppose|supposing|assume|assuming|imagine|(?-i:Had|Should|Were))\b
    | (?:^|[,(—–])\W*{any_of(HEDGES)}\s*(?:[,.)]|$)""",
    re.X | re.I,
)
_EMBEDDING = re.compile(
    rf"""\b(?: whether | (?:as|even|ask\w*|wonder\w*|know|see|sure|unclear|determine)\ if | as\ though
    | {any_of(DISTANCING)}\ (?:\w+\ )?that
    | (?:{_NOT}|little|insufficient)\ (?:\w+\ ){{0,4}}{any_of(_GROUNDS)}\ (?:\w+\ )?that )\b""",
    re.X | re.I,
)
_HEDGE = re.compile(
    rf"""\b(?: (?i:{any_of(HEDGES)}|falsely|wrongly) | may | (?<!the\ )(?<!his\ )might
    | (?:would|could|should)(?:\ have|['’]ve) | (?:almost|nearly)(?=\ {_PAST}\b) )\b""",
    re.X,
)
_DENIAL = re.compile(
    rf"""\b(?: {_NOT} | No(?=\ [a-z]) | Neither | Nobody | None | Never
    | {any_of(_UNDONE)}\ to | den(?:y|ies|ied|ying)(?=\ \w+ing\b) )\b""",
    re.X,
)
# Where the reach of each kind of cue ends.
_EMBEDDING_END = re.compile(r",\s+and\s+(?!that|whether)|$")
_NEW_CLAUSE = rf"""\b(?:{_CONTRAST}|because|while|when|after|until|since|who|which|where)\b | [:—] | $
    | \band\s+(?:he|she|it|they|we|I|is|was|has|had|did|does)\b | ,\s+and\b"""
_HEDGE_END = re.compile(_NEW_CLAUSE, re.X)
_DENIAL_END = re.compile(
    rf"""{_NEW_CLAUSE} | \bthat\b | \band\s+(?:then\s+|later\s+|(?:[A-Z]\w*\s+){{1,3}})?{_VERB}
    | ,(?!(?:\s+\w+,?){{0,6}}\s+n?or\b)""",
    re.X,
)
_SUBJECT_START = re.compile(rf".*(?:[,:—]|\b(?:and|that|because|while|when|{_CONTRAST})\b)", re.I)
_NO_SUBJECT = re.compile(rf"\b(?:who|which|says|{_PAST}|(?:is|was|has) (?:an?|the))\b")
_QUALIFIERS = HEDGES | NEGATIONS | MODALS | DISTANCING
_QUALIFIERS |= w.words("""almost if lack lacked lacks nearly non potential unable unless unrelated whether
    without""")


def doubted(sentence: str) -> list[Span]:
    """The spans of a sentence that it clearly does not assert, in order and without overlaps.

    A span holds the whole of a simple clause. Where the subject stands apart, or also has a verb that is
    asserted, the span holds the predicate alone. A doubt that is only implied is missed.

    >>> doubted("Holt joined Acme, but she may have sold it.")
    [(22, 43)]
    """
    return _spans(sentence, with_subjects=True)


def doubted_predicates(sentence: str) -> list[Span]:
    """As `doubted`, but without the subject of a verb that is denied or hedged."""
    return _spans(sentence, with_subjects=False)


def is_qualified(predicate: str) -> bool:
    """Whether a predicate carries its own denial or hedge.

    >>> [is_qualified(p) for p in ("did not found", "may cause", "denied founding", "founded")]
    [True, True, True, False]
    """
    spaced = re.sub(r"_|(?<=[a-z])(?=[A-Z])|\s+", " ", predicate)
    spaced = re.sub(r"\b(?:in|on|since|from|until) may\b", "", spaced.lower())
    said = " ".join(re.findall(r"[\w'’]+", _SURE.sub("", spaced)))
    reported = re.search(rf"\b(?:is|are|was|were) {_SAID} to\b|\b{_SAID} to (?:be|have)\b", said)
    return bool(reported or _DENIAL.search(said) or _QUALIFIERS.intersection(said.split()))


def _spans(sentence: str, with_subjects: bool) -> list[Span]:
    if _RETRACTED.search(sentence):
        return [(0, len(sentence))]
    text = _blanked(_SURE, re.sub(r"\s", " ", sentence))
    marked = bytearray(len(text))
    # An aside stands or falls by itself, so it is read apart from the sentence around it.
    asides = [aside.span() for aside in _ASIDE.finditer(text) if aside[0].strip("()") not in HEDGES]
    host = text
    for start, end in asides:
        host = host[:start] + " " * (end - start) + host[end:]
    for start, end in _parts(host):
        _mark(marked, start, host[start:end], with_subjects)
    for start, end in asides:
        marked[start:end] = bytes(end - start)
        _mark(marked, start, text[start:end].rstrip(",)"), with_subjects)
    spans = []
    for run in re.finditer(b"\1+", marked):
        if trimmed := re.compile(r"\w(?:.*[^\s,])?", re.S).search(sentence, *run.span()):
            spans.append(trimmed.span())
    return spans


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: "_" * len(match[0]), text)


def _parts(text: str) -> Iterator[Span]:
    """The stretches that no cue reaches out of."""
    start = 0
    for end in [*(mark.start() for mark in _BREAK.finditer(text)), len(text)]:
        if fronted := _FRONTED.match(text, start, end):
            yield fronted.span()
            start = fronted.end()
        yield start, end
        start = end + 1


def _mark(marked: bytearray, offset: int, part: str, with_subjects: bool) -> None:
    for start, end in _scopes(part, with_subjects):
        marked[offset + start : offset + end] = b"\1" * (end - start)


def _scopes(part: str, with_subjects: bool) -> Iterator[Span]:
    for question in _QUESTION.finditer(part) if "?" in part else ():
        yield question.span()
    if _CONDITION.search(_blanked(_EMBEDDING, part)):
        yield 0, len(part)
    for cue in _EMBEDDING.finditer(part):
        yield cue.start(), _reach(_EMBEDDING_END, part, cue)
    for cues, ending in ((_HEDGE, _HEDGE_END), (_DENIAL, _DENIAL_END)):
        for cue in cues.finditer(part):
            on_a_verb = cue[0] not in ("no", "none", "nothing", "nobody")
            start = _subject_start(part, cue.start()) if with_subjects and on_a_verb else cue.start()
            yield start, _reach(ending, part, cue)


def _reach(ending: re.Pattern[str], part: str, cue: re.Match[str]) -> int:
    found = ending.search(part, cue.end())
    end = found.start() if found else len(part)
    if re.search(r"\b(?:who|that|which) (?:\w+ )?$", part[max(0, cue.start() - 20) : cue.start()]):
        # In "those who did not respond received a drug", the next verb is the main clause's.
        main_verb = re.compile(rf" (?:(?:have|be|been) )*+\w+ .*?\b(?={_VERB})").match(part, cue.end(), end)
        return main_verb.end() if main_verb else end
    return end


def _subject_start(part: str, cue: int) -> int:
    """Where the subject before a cue begins, or the cue itself if something is asserted on the way."""
    boundary = _SUBJECT_START.match(part, 0, cue)
    start = boundary.end() if boundary else 0
    return cue if _NO_SUBJECT.search(part, start, cue) else start
