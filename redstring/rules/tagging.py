"""A sentence as the linking rules see it: words with their parts of speech, less what changes no fact."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from . import words as w
from .assertion import DISTANCING, MODALS, NEGATIONS, doubted_predicates
from .cues import any_of
from .spotting import Spot


class Tag(Enum):
    NAME = auto()
    NOUN = auto()  # or adjective
    DETERMINER = auto()
    PRONOUN = auto()
    POSSESSIVE = auto()  # 's
    VERB = auto()
    AUXILIARY = auto()
    PREPOSITION = auto()
    JOINER = auto()  # between clauses that are both asserted: and, but, because
    RELATIVE = auto()
    COMMA = auto()
    DOUBTED = auto()  # stands for a whole span that the sentence does not assert
    CAVEAT = auto()  # may weaken what is said around it, and nothing tells how far
    OTHER = auto()
    END = auto()


class Word(NamedTuple):
    text: str  # in lower case
    tag: Tag
    spot: Spot | None = None


BE = w.words("am is are was were be been being")
_REPORTING = w.words("""according argue argued argues asserted asserts belief believe believed believes
    contend contends dreams fiction goes gossip guess insist insisted insists legend lied opinion reckon
    reckons report reported reports said say says seem seemed seems suggest suggested suggests think thinks
    thought""")
_CONDITIONAL = w.words("assuming either except if lest or provided supposing unless whenever whether will")
# The adverbs that leave a statement as true as it is without them. Any other is a caveat.
_HARMLESS = w.words("""actively actually additionally again ago already also always both briefly certainly
    chiefly clearly closely completely consequently consistently currently deeply definitely directly
    dramatically earlier easily effectively entirely eventually finally first firmly formally frequently
    fully furthermore gradually greatly happily heavily hence here highly however immediately indeed
    independently initially instead jointly just largely lately later mainly markedly meanwhile moreover
    mostly nevertheless nonetheless notably now officially often originally permanently personally potently
    previously primarily promptly publicly quickly quietly rapidly recently regularly repeatedly secretly
    selectively sharply shortly significantly similarly slightly slowly soon specifically steadily still
    strongly subsequently substantially successfully suddenly swiftly then thereafter therefore thus today
    together twice ultimately very warmly widely yesterday""")
_HARMLESS |= w.words("formerly once only partly traditionally")
_TAGS = {
    word: tag
    for tag, group in {
        Tag.OTHER: w.CONJUNCTIONS | w.ADVERBS - w.words("first second third last next long best"),
        Tag.PRONOUN: w.PRONOUNS | {"there"},
        Tag.DETERMINER: w.DETERMINERS,
        Tag.PREPOSITION: w.PREPOSITIONS - {"without", "unlike"},
        Tag.AUXILIARY: w.AUXILIARIES,
        Tag.JOINER: w.words("and & but yet although though because whereas while when"),
        Tag.RELATIVE: w.words("who whom whose which that where"),
        Tag.CAVEAT: NEGATIONS | MODALS | DISTANCING | _REPORTING | _CONDITIONAL | {"?"},
        Tag.POSSESSIVE: ["'s", "'"],
        Tag.COMMA: [","],
    }.items()
    for word in group
} | dict.fromkeys(("without", "unlike", "including"), Tag.OTHER)
_ADVERB = re.compile(r"(?:[^ipbl]|[ai]b|[au]l|[^m]i)ly$")
_ADJECTIVES = w.words("daily early elderly friendly lovely monthly scholarly weekly")
_PAST = re.compile(r"^(?:co-|re-)?[^-]+[^e]ed$|^agreed$")
_WORD = re.compile(r"""'s\b|^'(?= \w)|-?\w+(?:[-'](?!s\b)\w+)*-?|[^\s.!"“”‘'*_#•«»]""")
_DATE = rf"(?:\d[\d,.–-]{{0,20}}(?<=\d)s?|{any_of(w.CALENDAR - {'may', 'am'})}|may(?=[ ]\d))(?![\w%-])"
_TIME = re.compile(
    rf"""\b(?:in|on|since|from|until|to|by|between|around|of|during)\ (?:early\ |late\ )?
    (?:(?:{_DATE}|may\b)(?:,?\ (?:and\ )?(?=\d)|\ ?)){{1,3}}
    | \b(?:last|next|that|this|the\ (?:next|same|following))
    \ (?:day|week|month|year|spring|summer|autumn|winter)\b(?!')""",
    re.VERBOSE,
)
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
# What may stand before a statement and leave it as it is: a bullet, or the authors' own word for it.
_LEAD_IN = re.compile(
    r"(?:[-+–]|\d{1,3}[.)])\s|(?:Here,? w|W)e (?:show|showed|find|found|demonstrated?|observed) that\s"
)
_SYNONYMS = {"as well as": "and", "not only": "", "with no": "without", "’": "'"}


def tag(text: str, span: tuple[int, int], spots: Sequence[Spot]) -> list[Word]:
    """The words of the sentence at `span`. A name is one word, and so is whatever is doubted."""
    start, end = span
    if lead_in := _LEAD_IN.match(text, start, end):
        start = lead_in.end()
    units = [(found.start, found.end, [Word(found.name.lower(), Tag.NAME, found)]) for found in spots]
    for first, last in doubted_predicates(text[start:end]):
        units.append((start + first, start + last, [Word("", Tag.DOUBTED)]))
    for aside in _BRACKETS.finditer(text, start, end):
        dated = re.search(r"\d", aside[0])  # "(born 1941 or 1942)" doubts only itself
        caveats = [word for word in _words(aside[0]) if word.tag is Tag.CAVEAT and not dated]
        units.append((*aside.span(), caveats[:1]))
    words = []
    for first, last, unit in sorted(units, key=lambda unit: (unit[0], -unit[1])):
        if first >= start or (last > start and unit and unit[0].tag is Tag.DOUBTED):
            words += [*_words(text[start:first]), *unit]
            start = last
    words += _words(text[start:end])
    return _with_verbs(words)


def _words(gap: str) -> Iterator[Word]:
    gap = re.sub(r"\s+", " ", gap.lower())
    for phrase, synonym in _SYNONYMS.items():
        gap = gap.replace(phrase, synonym)
    for word in _WORD.findall(_TIME.sub(" ", gap)):
        if word in _HARMLESS:
            continue
        if word in _TAGS:
            yield Word(word, _TAGS[word])
        elif word.endswith("n't") or (_ADVERB.search(word) and word not in _ADJECTIVES):
            yield Word(word, Tag.CAVEAT)
        else:
            yield Word(word, Tag.NOUN if word.strip("-")[:1].isalnum() else Tag.OTHER)


def _with_verbs(words: list[Word]) -> list[Word]:
    """Tell the verbs from the nouns, and mark a "when" that names a condition rather than a time."""
    edge = Word("", Tag.END)
    tagged = [edge]
    for word, after in zip(words, [*words[1:], edge], strict=False):
        if word.tag is Tag.NOUN and _is_verb(tagged[-1], word.text, after):
            word = Word(word.text, Tag.VERB)
        tagged.append(word)
    if any(_is_present(word) for word in tagged):
        return [Word("when", Tag.CAVEAT) if word.text == "when" else word for word in tagged[1:]]
    return tagged[1:]


def is_past(verb: str) -> bool:
    return verb in w.IRREGULAR_VERBS or bool(_PAST.search(verb))


def _is_present(word: Word) -> bool:
    return word.text in ("is", "are") or (word.tag is Tag.VERB and not is_past(word.text))


def _is_verb(before: Word, word: str, after: Word) -> bool:
    if before.tag in (Tag.DETERMINER, Tag.POSSESSIVE) or word[0] == "-":
        return False
    if is_past(word):
        return not (before.tag in (Tag.PREPOSITION, Tag.VERB) and after.tag in (Tag.NOUN, Tag.NAME))
    if word.endswith("ing"):
        return before.text in BE
    if before.tag in (Tag.PREPOSITION, Tag.VERB) or before.text in BE:
        return False
    if not re.search(r"[^su']s$", word):
        follows_subject = before.tag in (Tag.NAME, Tag.PRONOUN, Tag.RELATIVE) or before.text.endswith("s")
        return word in w.VERBS and follows_subject
    if word[:-1] in w.VERBS or before.tag in (Tag.PRONOUN, Tag.RELATIVE):
        return True
    if word[:-1] in w.NOUNS or word[:-1] in w.TITLES:
        return False
    # An unknown word in "-s" is a plural, as in "PTEN mutations in mice", unless an object follows.
    follows_subject = before.tag in (Tag.NAME, Tag.JOINER, Tag.COMMA)
    return after.tag is Tag.DETERMINER or (after.tag is Tag.NAME and follows_subject)
