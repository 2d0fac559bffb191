"""What a sentence does not assert: the scope of its denials, doubts, conditions and questions."""

import re
from collections.abc import Iterator
from functools import lru_cache

from . import words as w
from .wordings import wording
from .words import NEGATIONS, any_of

HEDGES = w.words("""allegedly apparently arguably conceivably hypothetically maybe ostensibly perhaps
    plausibly possibly potentially presumably probably purportedly putatively reportedly reputedly seemingly
    supposedly""")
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
QUALIFIERS = HEDGES | NEGATIONS | MODALS | DISTANCING
QUALIFIERS |= w.words(
    "almost if lack lacked lacks nearly non potential unable unless unrelated whether without"
)
# Before "to", these leave the deed undone or in doubt.
_UNDONE = w.words("""aim aimed aims alleged appear appeared appears attempt attempted attempts believed claim
    claimed claims declined expected fail failed failing fails failure hope hoped hopes hoping intend intended
    intends likely plan planned planning plans pretended promised purported refuse refused refuses refusing
    reputed rumored rumoured seem seemed seems supposed thought threatened tried tries try trying unable
    unlikely want wanted wants wished wishes""")
# Denied, these take what follows with them: "no proof that". Others leave it standing: "did not know that".
_GROUNDS = w.words("""believe believed case certain clear confirm confirmed demonstrate demonstrated
    established evidence follow indicate indication mean proof prove proved proven proves record said say
    show shown shows sign suggest suggests sure think true truth""")
# A sentence with none of these words doubts nothing. Most have none, which spares them the patterns below.
_CUES = (
    QUALIFIERS | _UNDONE | w.words("assuming insufficient lie little provided providing supposing t wrong")
)
_OTHER_CUES = ("?", "Had", "Were", "or so", "long as", "n case", "n condition", "s though")

_NOT = rf"(?:{any_of(NEGATIONS)}|\w+n['’]t)"
_VERB = rf"(?:{w.PAST}|{any_of(w.AUXILIARIES)})\b"
_CONTRAST = "(?:but|yet|although|though|whereas)"

# What only looks like a doubt.
_SURE = re.compile(
    rf"""\b(?:{_NOT}|little|without|beyond)\ (?:be\ |any\ |a\ )?(?:doubt\w*|den(?:y|ied|ying)\ that)\b
    | \bnot\ (?:only|just|merely|until|least)\b | \bno\ (?:less|fewer|more|sooner)\b | \bwith\ no\b
    | \b(?:none|nothing|no\ one|no)\ (?:but|other)\b | \bif\ (?:any|not|anything)\b(?=[,.)]) | \bno\.\ ?\d
    | \b(?:as\ \w+\ as|if|where)\ possible\b | \b(?:not|no|never)- | \b(?:in|on|since|from|until)\ may\b""",
    re.VERBOSE | re.IGNORECASE,
)
_RETRACTED = re.compile(
    r"""\b(?:this|that|which)\ (?:\w+\ )?(?:is|was|proved|has)
        \ (?: false | untrue | wrong | unproven | disputed | doubtful
        | (?:not|never)\ (?:been\ )?(?:true|prove[dn]|confirmed)
        | (?:only\ |just\ )?a\ (?:lie|myth|rumou?r) )\W*$
    | \b(?:den(?:y|ies|ied)|dispute[sd]|(?:nobody|no\ one)\ believe[sd])\ (?:it|this)\W*$
    | \bor\ so\ (?:\w+\ ){1,2}(?:says?|said|claims?|claimed|goes)\W*$""",
    re.VERBOSE | re.IGNORECASE,
)
# An aside stands or falls by itself, and no cue reaches over a break.
_ASIDE = re.compile(rf"\((?!{any_of(HEDGES)}\))[^()]*\)|,\s+(?:who|whom|whose|which)\b[^,;()]*,?")
_BREAK = re.compile(
    rf"""; | ,\ (?={_CONTRAST}\b)
    | (^\W*(?:although|though|because|while|whereas|after|despite|since|when)\b[^,]*,)""",
    re.VERBOSE | re.IGNORECASE,
)

_QUESTION = re.compile(r"""^.*\?(?=[\s!?)*_]*$)|["“][^"“”]*\?(?=["”])""")
_CONDITION = re.compile(
    rf"""\b(?:if|unless|(?:provided|providing)\ that|on\ condition\ that)\b
    | \b(?:in\ case(?!\ of)|(?:as|so)\ long\ as)\b
    | ^\W*(?:suppose|supposing|assume|assuming|imagine|(?-i:Had|Should|Were))\b
    | (?:^|[,(—–])\W{{0,5}}{any_of(HEDGES)}\s*(?:[,.)]|$)""",
    re.VERBOSE | re.IGNORECASE,
)
# A cue that a clause follows, with that clause.
_EMBEDDING = re.compile(
    rf"""\b(?: whether | (?:as|even|ask\w*|wonder\w*|know|see|sure|unclear|determine)\ if | as\ though
        | {any_of(DISTANCING)}\ (?:\w+\ )?that
        | (?:{_NOT}|little|insufficient)\ (?:\w+\ ){{0,4}}{any_of(_GROUNDS)}\ (?:\w+\ )?that )\b
    .*?(?=,\ and\ (?!that|whether)|$)""",
    re.VERBOSE | re.IGNORECASE,
)
# A cue on a verb, with the rest of its clause.
_NEW_CLAUSE = rf"""\b(?:{_CONTRAST}|because|while|when|after|until|since|who|which|where)\b | [:—] | $
    | \band\ (?:he|she|it|they|we|I|is|was|has|had|did|does)\b | ,\ and\b"""
_HEDGE = re.compile(
    rf"""\b(?: (?i:{any_of(HEDGES)}|falsely|wrongly) | may | (?<!the\ )(?<!his\ )might
        | (?:would|could|should)(?:\ have|['’]ve) | (?:almost|nearly)(?=\ {w.PAST}\b) )\b
    .*?(?={_NEW_CLAUSE})""",
    re.VERBOSE,
)
_DENIAL = re.compile(
    rf"""\b(?: {_NOT} | No(?=\ [a-z]) | Neither | Nobody | None | Never
        | {any_of(_UNDONE)}\ to | den(?:y|ies|ied|ying)(?=\ \w+ing\b) )\b
    .*?(?= {_NEW_CLAUSE} | \bthat\b | \band\ (?:then\ |later\ |(?:[A-Z]\w*\ ){{1,3}})?{_VERB}
        | ,(?!(?:\ \w+,?){{0,6}}\ n?or\b) )""",
    re.VERBOSE,
)
# What comes before a clause's subject, and what shows that more than a subject stands before a cue.
_BEFORE_SUBJECT = re.compile(rf"^.*(?:[,:—]|\b(?:and|that|because|while|when|{_CONTRAST})\b)", re.IGNORECASE)
_ASSERTING = re.compile(rf"\b(?:who|which|says|{w.PAST}|(?:is|was|has) (?:an?|the))\b")
_SAID = "(?:said|reported|considered|suggested)"
_REPORTED = re.compile(rf"\b(?:(?:is|are|was|were) {_SAID} to|{_SAID} to (?:be|have))\b")
# In "those who did not respond received a drug", the second verb is the main clause's.
_IN_A_RELATIVE_CLAUSE = re.compile(r"\b(?:who|that|which) (?:\w+ )?$")
_BEFORE_NEXT_VERB = re.compile(rf"\S+ (?:(?:have|be|been) )*+\w+ .*?\b(?={_VERB})|.*")


def is_doubted(source: str, predicate: str, target: str, sentence: str) -> bool:
    """Whether a fact is given plainly, though the sentence has it only where it denies, doubts or asks.

    >>> is_doubted("Holt", "sold", "Acme", "Holt may have sold Acme.")
    True
    """
    verb = wording(predicate).stems
    if verb.isdisjoint(wording(sentence).stems):
        return False
    for doubt, rest in doubts(sentence):
        inside = wording(doubt).stems
        has_it_all = all(wording(part).stems & inside for part in (source, predicate, target))
        if has_it_all and wording(rest).stems.isdisjoint(verb | wording(target).stems):
            return not _is_qualified(predicate)
    return False


def _is_qualified(predicate: str) -> bool:
    """Whether a predicate carries its own denial or hedge."""
    spaced = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", predicate)
    said = _SURE.sub("", spaced.lower())
    return bool(QUALIFIERS & wording(said).words or _DENIAL.search(said) or _REPORTED.search(said))


@lru_cache(maxsize=64)  # a sentence has several facts
def doubts(sentence: str) -> list[tuple[str, str]]:
    """Each stretch that a sentence clearly does not assert, with the rest. An implied doubt is missed."""
    if _CUES.isdisjoint(wording(sentence).words) and not any(cue in sentence for cue in _OTHER_CUES):
        return []
    if _RETRACTED.search(sentence):
        return [(sentence, "")]
    text = _SURE.sub("_", sentence)
    parts = list(filter(None, [*_BREAK.split(_ASIDE.sub("", text)), *_ASIDE.findall(text)]))
    return [(doubt, "; ".join(parts).replace(doubt, " ", 1)) for part in parts for doubt in _scopes(part)]


def _scopes(part: str) -> Iterator[str]:
    yield from _QUESTION.findall(part)
    yield from _EMBEDDING.findall(part)
    if _CONDITION.search(_EMBEDDING.sub("", part)):
        yield part
    for cue in [*_HEDGE.finditer(part), *_DENIAL.finditer(part)]:
        before = part[: cue.start()]
        subject = _BEFORE_SUBJECT.sub("", before)
        doubt = _BEFORE_NEXT_VERB.findall(cue[0])[0] if _IN_A_RELATIVE_CLAUSE.search(before) else cue[0]
        on_a_noun = re.match(r"(?:no|none|nothing|nobody)\b", doubt)
        yield doubt if on_a_noun or _ASSERTING.search(subject) else subject + doubt
