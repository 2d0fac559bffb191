"""The facts that plain clauses assert between spotted names.

A clause is read from its subject onwards, and reading stops at the first words that no pattern knows. So a
clause under "that", "whether" or "to" is never reached, and a name counts only as a whole subject or object.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from ..text.locating import Span
from . import words as w
from .assertion import QUALIFIERS, doubts
from .spotting import Spot, spots_within
from .words import PAST, any_of

LONGEST_SENTENCE = 1000  # characters; a longer one is no plain statement

_REPORTING = w.words("""according argue argued argues asserted asserts belief believe believed believes
    contend contends dreams fiction goes gossip guess in_name in_theory insist insisted insists joked legend
    lied opinion reckon reckons report reported reports said say says seem seemed seems suggest suggested
    suggests think thinks thought""")
_CONDITIONAL = w.words("assuming either except lest only_when or provided supposing whenever will")
# The adverbs that leave a statement as true as it is without them.
_HARMLESS = w.words("""actively actually additionally again ago already also always both briefly certainly
    chiefly clearly closely completely consequently consistently currently definitely directly earlier
    entirely eventually finally first formally formerly frequently fully furthermore gradually greatly
    heavily however immediately indeed independently initially instead jointly just largely later mainly
    markedly meanwhile moreover mostly nevertheless notably now officially often once originally permanently
    personally previously primarily promptly publicly quickly quietly rapidly recently regularly repeatedly
    secretly selectively sharply significantly similarly slowly soon specifically still strongly subsequently
    successfully suddenly then thereafter therefore thus today together twice ultimately widely yesterday""")
_RELATIVES = w.words("""assistant aunt boy brother child colleague cousin daughter father friend girl husband
    lady man mother nephew niece partner pupil sister son student teacher uncle widow wife woman""")
# Nouns that say what the name after them is: "the chemist Ada Holt". Others may change it: "mutant PTEN".
_SORTS = _RELATIVES.union(w.TITLES, w.NOUNS, w.words("drug enzyme gene kinase protein ship"))

# Patterns for a sentence as it is written.
_CAVEATS = any_of(QUALIFIERS - {"without"} | _REPORTING | _CONDITIONAL)
# These are skipped, unless they have a caveat. "(born 1941 or 1942)" doubts only itself.
_BRACKETS = re.compile(rf"\((?![^()\d]*\b{_CAVEATS}\b[^()\d]*\))[^()]*\)|\[[^\[\]]*\]")
_PART = re.compile(r"(?:(?!, but |, not [A-Z])[^;:]|:.*)+")  # what follows a colon may all be a quotation
_OPENING = re.compile(
    r"""\W*(?:but\ |\d{1,3}[.)]\ )?
    (?: (?:After|Although|Before|Born|Despite|During|Since)\ (?:(?!that|whether)[^,])*,
      | (?:At|In|Near)\ (?:the\ )?(?:[A-Z][\w-]*\ ?)+,
      | (?:Here,?\ w|W)e\ (?:show|showed|find|found|demonstrated?|observed)\ that )?\ *""",
    re.VERBOSE,
)
_CAVEAT = re.compile(
    rf"""\b{_CAVEATS}\b | n['’]t\b
    | \bwhen\ (?![^,]*\b(?:{PAST}|was|were)\b)     # a condition, and not a time
    | ,["”] | ,\ \w+ly\W*$ | ,\ (?:\w+\ ){{1,3}}{PAST}\W*$   # ", the paper wrote"
    | ,\ (?:wrote|writes|added|adds|noted|notes)\ [A-Z]
    """,
    re.VERBOSE,
)
_LAST_CLAUSE = re.compile(r"\b(?:and|but|which|who) (?!.*\b(?:and|but|which|who) )[^,—–]*$")

# Patterns for the words between two names. Those are in lower case, and each has a space after it.
_DATE = rf"(?:\d[\d,.–-]{{0,20}}s?|{any_of(w.CALENDAR - {'am'})})(?![\w%-])"
_IGNORED = re.compile(
    rf"""\b(?:in|on|since|from|until|to|by|between|around|of|during)\s+
    (?:early\ |late\ )?(?:{_DATE}\s*){{1,3}}
    | \b(?:last|next|that|the\ (?:next|same|following))\ (?:day|week|month|year)\b(?!['’])
    | \b{any_of(_HARMLESS)}\b(?!-) | [.!"“”*_]""",
    re.VERBOSE,
)
_WORD = re.compile(r"\w+(?:-\w+)*|\S")
_ARTICLE = "(?:an?|the|his|her|its|their) "
_BE = "(?:am|is|are|was|were|been) "
_VERB = rf"(?:{PAST}|{any_of(w.VERBS)}s?) "
_PREPOSITION = any_of(w.PREPOSITIONS - {"without", "unlike"}) + " "
_NOUNS = rf"(?:(?!{any_of(w.FUNCTION_WORDS)} |{PAST} )[a-z][a-z-]* ){{1,3}}"
_BEFORE_A_NAME = rf"(?:the {any_of(w.SETTLEMENTS)} of |(?:{_ARTICLE})?(?:{any_of(_SORTS)} )*)"
_PREDICATES = [
    re.compile(rf"(?:has |have |had )?{pattern}{_BEFORE_A_NAME}")
    for pattern in (
        rf"((?:{_BE})?{_VERB}(?:up |out )?(?:{_PREPOSITION}){{0,2}})",  # "founded", "was born in"
        rf"({_VERB}{_ARTICLE}{_NOUNS}(?!of |against ){_PREPOSITION})",  # "rented a room from"
        rf"({_VERB}{_NOUNS}(?:in|at) )",  # "taught music at", but not "reduces resistance to"
        rf"({_BE}(?:(?:{_ARTICLE})?{_NOUNS})?{_PREPOSITION})",  # "is the capital of", "is in"
        rf"{_BE}{_ARTICLE}(?:\d+ )?{_NOUNS}({PAST} {_PREPOSITION})",  # "is a film directed by"
    )
]
_SUBJECT_LEAD = re.compile(rf"(?:, )?(?!his |her |its |their ){_BEFORE_A_NAME}")
_LIST_GAP = re.compile(r"(?:, |(?:, )?and )(?:the )?")
_IS_A = re.compile(rf"{_BE}an? (?:\d+ )?")
_SORT = re.compile(rf"(?:{_NOUNS})?{any_of(_SORTS)} (?![a-z-]+ (?:of|for) )")
_STARTS_WITH_VERB = re.compile(rf"{_VERB}|{_BE}|has |have |had ")
_SKIPPED = re.compile(r"^(?:: i |, (?:an?|the|who|which) [^,]*, )")  # a speaker's "I", or a nameless aside
_ASIDE = re.compile(r"^, (?:who |which )?")
_COMMA = re.compile(r"^, ")
_AND = re.compile(r"^(?:, )?and ")
_APPOSITION = re.compile(r", (?:an?|the) ")
_OBJECT_END = re.compile(rf"$|[,:—] |(?:and|but|because|without) |to (?:the |$)|(?!of |to ){_PREPOSITION}")


class Link(NamedTuple):
    """A fact between two spotted names, and where the sentence that states it begins."""

    source: str
    predicate: str
    target: str
    at: int


class _Group(NamedTuple):
    """A name or a list of names, and the words from there to the next name."""

    names: list[Spot]
    is_whole: bool  # one name, or a list that ends in "and"
    after: str


def link(text: str, sentences: Iterable[Span], spots: Sequence[Spot]) -> Iterator[Link]:
    """The facts that these sentences of a text plainly assert, in order."""
    for start, end in sentences:
        if end - start > LONGEST_SENTENCE:
            continue
        # Blanks take the place of brackets, so that the names keep their offsets.
        sentence = _BRACKETS.sub(lambda aside: " " * len(aside[0]), re.sub(r"\s", " ", text[start:end]))
        named = [spot for spot in spots_within(spots, start, end) if sentence[spot.start] != " "]
        for first, last in _statements(sentence):
            names = [spot for spot in named if first <= spot.start and spot.end <= last]
            for source, predicate, target in _facts(_groups(sentence[:last], first, names)):
                subject = sentence[names[0].start : names[0].end]
                if source.name != target.name and not any(subject in doubt for doubt, _ in doubts(sentence)):
                    yield Link(source.name, predicate.strip(), target.name, start)


def _statements(sentence: str) -> Iterator[Span]:
    """The stretches that are each asserted by themselves, from their subject to where a caveat may reach."""
    for part in _PART.finditer(sentence):
        start, end = part.span()
        if opening := _OPENING.match(sentence, start, end):
            start = opening.end()
        if caveat := _CAVEAT.search(sentence, start, end):
            weakened = _LAST_CLAUSE.search(sentence, start, caveat.start())
            end = weakened.start() if weakened else start
        yield start, end


def _plain(gap: str) -> str:
    return "".join(word + " " for word in _WORD.findall(_IGNORED.sub(" ", gap.lower())))


def _groups(sentence: str, start: int, names: Sequence[Spot]) -> list[_Group]:
    """The names of a statement with the words after them, or none unless it opens with a name."""
    if not names or not _SUBJECT_LEAD.fullmatch(_plain(sentence[start : names[0].start])):
        return []
    groups = []
    listed: list[Spot] = []
    is_whole = True
    for name, end in zip(names, [*(name.start for name in names[1:]), None], strict=True):
        after = _plain(sentence[name.end : end])
        listed.append(name)
        if end and _LIST_GAP.fullmatch(after):
            is_whole = "and" in after
        else:
            groups.append(_Group(listed, is_whole, after))
            listed = []
            is_whole = True
    return groups


def _facts(groups: Sequence[_Group]) -> Iterator[tuple[Spot, str, Spot]]:
    """What is said of the first group, as far as it is understood."""
    if not groups:
        return
    subjects, is_whole, said = groups[0]
    is_one_title = len(subjects) > 1 and said.startswith(("is ", "was ", "has "))  # "War and Peace was"
    if is_one_title or not is_whole:
        return
    said = _SKIPPED.sub("", said)
    # After the aside in "Holt, the head of Acme, sued Berg", a comma leads back to the subject.
    lead = _COMMA if _COMMA.match(said) else _AND
    said = _ASIDE.sub("is " if _APPOSITION.match(said) else "", said)
    for at, (names, is_whole, after) in enumerate(groups[1:], 1):
        last = names[-1]
        if _IS_A.fullmatch(said) and last.name.lower() in w.NATIONALITIES and _SORT.match(after):
            yield from product(subjects, ["is"], [last])
            said += after  # "is a Polish chemist from" goes on as "is a chemist from"
            continue
        matches = (pattern.fullmatch(said) for pattern in _PREDICATES)
        predicate = next((match[1] for match in matches if match), "")
        if not predicate:
            return
        if len(names) == 2 and is_whole and _STARTS_WITH_VERB.match(after):  # "... Acme, and Berg joined"
            yield from product(subjects, [predicate], names[:1])
            yield from _facts([_Group([last], True, after), *groups[at + 1 :]])
            return
        is_region = not is_whole and predicate.endswith(" in ") and _is_region(names)
        is_list = is_whole and not after.startswith(", ")
        if not (_OBJECT_END.match(after) and (len(names) == 1 or is_list or is_region)):
            return
        yield from product(subjects, [predicate], names)
        if is_region:
            yield from ((part, "located in", whole) for part, whole in pairwise(names))
        if not lead.match(after):
            return
        said = lead.sub("", after)
        lead = _AND


def _is_region(names: Sequence[Spot]) -> bool:
    """Whether these are as in "Lyon, France"."""
    *parts, whole = (name.name.lower() for name in names)
    return whole in w.COUNTRIES and w.COUNTRIES.isdisjoint(parts)
