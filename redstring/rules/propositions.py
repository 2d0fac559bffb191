"""What a plain English sentence says of two things: that one beats the other, or raises or lowers it."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from ..text.locating import words_of
from .assertion import QUALIFIERS
from .cues import cue
from .holders import split_frame
from .inflection import stem
from .words import AUXILIARIES, PAST, PREPOSITIONS, VERBS, any_of, words

MORE = frozenset([1])
EQUAL = frozenset([0])
LESS = frozenset([-1])
ANY = MORE | EQUAL | LESS


def _scales(**ends: tuple[str, str]) -> dict[str, tuple[str, frozenset[int]]]:
    """Each word's scale and which way it points, from each scale's words for more and for less."""
    found: dict[str, tuple[str, frozenset[int]]] = {}
    for scale, (more, less) in ends.items():
        found |= {stem(word): (scale, MORE) for word in more.split()}
        found |= {stem(word): (scale, LESS) for word in less.split()}
    return found


_DEGREES = _scales(
    amount=("more greater higher larger bigger", "less fewer lower smaller"),
    merit=("better superior", "worse poorer inferior"),
    speed=("faster quicker", "slower"),
    length=("longer", "shorter"),
    strength=("stronger", "weaker"),
) | {stem("equally"): ("amount", EQUAL)}
_EFFECTS = _scales(
    amount=("increase raise elevate boost enhance", "reduce lower decrease diminish lessen"),
    merit=("improve help benefit", "worsen impair harm"),
    cause=("cause induce", "prevent"),
    activity=("activate stimulate promote", "inhibit suppress block"),
    speed=("accelerate hasten", "slow delay"),
    length=("prolong extend lengthen", "shorten"),
)
_MERIT = frozenset(map(stem, words("effective efficacy efficacious perform work")))
_EMPTY = AUXILIARIES | words("the of s")

_LINKED = r" (?:is|are|was|were)( not)? (?:associated with|linked to)(?: an?)?"
_UNTRUE = re.compile(r"^it is (?:not true|not the case|false) that ", re.IGNORECASE)
# Many forms are put into the words of two, "is more … than" and "reduces". The order matters.
_REWORDINGS = [
    (r"^(?:\w+:|(?:thus|hence|therefore|so|overall|in conclusion|however|but|yet),?) ", ""),
    (r" ?\([^()]*\)| by [\d.]+ ?%|[.!]$", ""),
    (r"\b(?:can['’]t|cannot|fail(?:s|ed)? to)\b|n['’]t\b", " not"),
    (r"\b(?:significantly|substantially|markedly|greatly|strongly|clearly|also|much|far)\b", ""),
    (r"\bin (?:this|our|the present) \w+,?", ""),
    (r"^ +| +(?= )", ""),
    (r"^(.+?) (?:is|are|was|were|(?:has|have|had) been)( not)? (\w+ed|beaten) by (.+)", r"\4\2 \3 \1"),
    (r"\bnon-?inferior\b", "not inferior"),
    (r"\b(?:outperform\w*|beat(?:s|en)?|surpass\w*|outd(?:o|oes|id))\b", "is better than"),
    (r"\bexceed(?:s|ed)?\b", "is greater than"),
    (rf"{_LINKED} (?:lower|less|fewer|reduced|decreased)\b(?!.* than )", r"\1 reduces"),
    (rf"{_LINKED} (?:higher|more|greater|increased)\b(?!.* than )", r"\1 increases"),
    (r"\b(superior|inferior) to\b", r"\1 than"),
    (r"\bat least as (\w+) as\b", r"not less \1 than"),
    (r"\bnot as (\w+) as\b", r"less \1 than"),
    (r"\bas (?!well)(\w+) as\b", r"equally \1 than"),
    (r"\b(?:has|have|had) no (?:significant )?effect on\b", "not affect"),
    (r"^(.+?) (?:is|are|was|were)( not)? (\w+er) (?:with|on) (.+) than (?:with|on)", r"\4\2 has \3 \1 than"),
]
_AUXILIARY = any_of(AUXILIARIES | {"not", "never"})
_KNOWN_VERB = rf"(?:{PAST}|{any_of(VERBS)})"
# The auxiliary, if there is one. "Beta blockers reduce" has a plural before its verb.
_VERB = rf"(?:{_AUXILIARY}|(?!.*\ {_AUXILIARY}\ .*than\ )(?:{_KNOWN_VERB}|\w{{3,}}s(?!\ {_KNOWN_VERB}\ )))"
_COMPARISON = re.compile(
    rf"""(?P<subject>(?:\S+\ ){{1,12}}?) (?P<verb>{_VERB}\ (?:\S+\ ){{0,6}}?)
        (?P<degree>more|less|worse|equally|superior|inferior|\w+er)
        \ (?P<measure>(?:(?!more\b|less\b|better\b)\S+\ ){{0,6}}?)than\ (?P<other>.+)""",
    re.VERBOSE,
)
_DENIAL = cue("not, never, no")
_BEFORE_VERB = re.compile(rf"(?: (?:{any_of(words('do does did has have had not never'))}))*$")
_CLAUSE_END = re.compile(r"; |,? (?:but|while|whereas|although) |, and ")
_CIRCUMSTANCE = re.compile(rf",|(?:^| )(?:{any_of(PREPOSITIONS - {'of'})}|when|compared) ")
_OF_ITS_TEXT = cue("""he, she, it, they, this, these, those, such, his, her, its, their, our, we, both,
    groups?, arms?, (proposed|new|present) \\w+, (more|further) (research|stud\\w+|work|trials)""")
_UNNAMED = words("treatment therapy intervention drug method model approach system combination patients")


class Proposition(NamedTuple):
    """`outcomes` are those that a sentence leaves open: "does not raise" leaves equal and less."""

    topic: tuple[Any, ...]  # what it speaks of
    scale: str  # "" stands for any
    outcomes: frozenset[int]
    circumstances: frozenset[str]  # as in "in children"

    def contradicts(self, other: Proposition) -> bool:
        """So "A does not beat B" contradicts "A beats B", but not "B beats A"."""
        same_scale = self.scale == other.scale or not self.scale or not other.scale
        same_case = self.circumstances <= other.circumstances or other.circumstances <= self.circumstances
        return self.topic == other.topic and same_scale and same_case and not self.outcomes & other.outcomes


def stands_alone(text: str) -> bool:
    """Whether a claim means the same outside its text, as "It works" and "The treatment was safe" do not."""
    _, statement = split_frame(" ".join(text.split()))
    statement = re.sub(r"^(?:In [^,]{1,60}|\w+)[,:] ", "", statement)
    statement = _UNTRUE.sub("", statement)
    opening = [word for word in statement.lower().split() if word not in ("the", "a", "an")][:3]
    is_unnamed = len(opening) > 1 and opening[0] in _UNNAMED and re.fullmatch(_VERB, opening[1])
    is_lettered = re.match(r"(?:[Tt]he )?\w+ [A-Z\d]\b", statement)  # "Drug A"
    return not _OF_ITS_TEXT.search(" ".join(opening)) and not (is_unnamed and not is_lettered)


@lru_cache(maxsize=1024)  # a claim is put to several atoms
def proposition(text: str) -> Proposition | None:
    """The comparison or effect that a sentence's first clause asserts, if it plainly asserts one."""
    frame, line = split_frame(" ".join(text.split()))
    line = _CLAUSE_END.split(line.lower())[0]
    if text.endswith("?") or (frame and QUALIFIERS.intersection(words_of(frame["who"].lower()))):
        return None
    for pattern, wording in _REWORDINGS:
        line = re.sub(pattern, wording, line).strip()
    line, is_untrue = _UNTRUE.subn("", line)
    comparison = _COMPARISON.fullmatch(line)
    found = _comparison(comparison) if comparison else _effect(line.split())
    return found._replace(outcomes=ANY - found.outcomes) if found and is_untrue else found


def _comparison(said: re.Match[str]) -> Proposition | None:
    degree = stem(said["degree"])
    scale, outcomes = _DEGREES.get(degree, (degree, MORE))
    verb, denials = _DENIAL.subn("", said["verb"])
    measure, *cases = _CIRCUMSTANCE.split(f"{verb} {said['measure']}".strip(), 1)
    if _MERIT.issuperset(_stems(measure)) and (scale == "merit" or _stems(measure)):
        scale = "merit"
        measure = ""
    if denials:
        outcomes = ANY - outcomes
    found = _between(said["subject"], said["other"], scale, outcomes, " ".join(cases))
    if not found or QUALIFIERS.intersection(verb.split()):
        return None
    if found.topic[0] > found.topic[1]:
        found = found._replace(topic=found.topic[::-1], outcomes=frozenset(-n for n in outcomes))
    return found._replace(topic=(*found.topic, frozenset(_stems(measure))))


def _effect(tokens: list[str]) -> Proposition | None:
    for at, word in enumerate(tokens[:14]):
        scale, outcomes = _EFFECTS.get(stem(word), ("", MORE | LESS))
        is_verb = not word.endswith(("ing", "ion", "ment", "or", "ive", "ity", "ful"))
        if at and is_verb and tokens[at - 1] not in ("the", "of", "to") and (scale or stem(word) == "affect"):
            before = " ".join(tokens[:at])
            subject = _BEFORE_VERB.sub("", before)
            if _DENIAL.search(before, len(subject)):
                outcomes = ANY - outcomes
            return _between(subject, " ".join(tokens[at + 1 :]), scale, outcomes)
    return None


def _between(
    subject: str, other: str, scale: str, outcomes: frozenset[int], case: str = ""
) -> Proposition | None:
    """Parts each of two phrases into the thing that it names and its circumstances."""
    opening, _, subject = subject.strip().rpartition(", ")
    first, *first_case = _CIRCUMSTANCE.split(subject, 1)
    second, *second_case = _CIRCUMSTANCE.split(other, 1)
    topic = _stems(first), _stems(second)
    is_plain = (QUALIFIERS | AUXILIARIES).isdisjoint(words_of(f"{opening} {subject} {second}"))
    if not is_plain or not all(topic) or topic[0] == topic[1]:
        return None
    circumstances = frozenset(_stems(" ".join([opening, case, *first_case, *second_case])))
    return Proposition(topic, scale, outcomes, circumstances - PREPOSITIONS)


def _stems(phrase: str) -> tuple[str, ...]:
    """An "a" is an article where it opens a phrase, and else a name: "vitamin A"."""
    return tuple(stem(word) for word in words_of(re.sub(r"^an? (?=\w)", "", phrase)) if word not in _EMPTY)
