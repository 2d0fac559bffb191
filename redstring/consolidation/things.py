"""Rules for all other names: acronyms, word order and short forms."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from ..records import UNTYPED
from ..rules.words import CALENDAR, COUNTRIES, FUNCTION_WORDS, NATIONALITIES
from . import vocabulary as v
from .evidence import Evidence
from .forms import Form
from .names import MAX_WORDS, Words, acronym, singular, usual_name
from .proposal import Blocks, Proposal

_SMALL = {"of", "the", "and", "for", "in", "on", "at", "de", "s"}
_OWN = v.LEGAL_FORMS | {"university"}  # "Yale" is the university before it is the law school
_STYLES = {(word, "of") for word in ("city", "state", "kingdom", "republic")}


def propose_things(forms: Sequence[Form], evidence: Evidence, trusted: bool) -> Iterator[Proposal]:
    """For each name, the longer names that it may stand for, the surest rule first."""
    forms = [form for form in forms if len(form.words) <= MAX_WORDS]
    things = sorted((form for form in forms if form.kind != v.PERSON), key=lambda form: -len(form.words))

    def alike(form: Form, others: list[Form]) -> list[Form]:
        others = [other for other in others if other is not form]
        return [o for o in others if o.kind == form.kind] or [
            o for o in others if not trusted or UNTYPED in (form.kind, o.kind)
        ]

    # Beside "South America", "America" is no country.
    continent = any(form.words == ("south", "america") for form in things)
    worded = [form for form in things if not (continent and form.words == ("america",))]
    reworded = Blocks(worded, lambda form: [_wording(form)])
    for form in worded:
        if others := [o for o in alike(form, reworded.find(_wording(form))) if o.words > form.words]:
            yield Proposal(form, others[:1], "the same name in other words")

    listed = {key for form in forms for key in (form.words, _stems(form.words), (acronym(form.name),))}
    contracted = Blocks(forms, lambda form: _contractions(form.words), listed)
    for form in forms:
        letters = acronym(form.name)
        if (letters or any(map(acronym, form.name.split()))) and letters not in CALENDAR:
            others = alike(form, contracted.find((letters,), form.words))
            # Two letters fit too much, unless the longer name has a type.
            sure = [o for o in others if len(letters) != 2 or o.kind != UNTYPED]
            yield Proposal(form, sure or others, "acronym", unsure=not sure)

    ends = Blocks(things, lambda form: _ends(form.words), listed)
    for form in things:
        others = [o for o in alike(form, ends.find(_stems(form.words))) if _may_be_short_for(form, o)]
        sure = [other for other in others if _is_short_for(form, other, evidence)]
        if sure or (others and not evidence.common_words.issuperset(_stems(form.words))):
            own = [other for other in sure if _OWN.issuperset(_left_out(form, other)[1])]
            yield Proposal(form, sure or others, "short form", own, unsure=not sure)


def _stems(words: Words) -> Words:
    return tuple(map(singular, words))


def _wording(form: Form) -> Words:
    """Equal for "Congress of Vienna" and "Vienna Congress"."""
    words = usual_name(form.words)
    # The University of Miami and Miami University are two.
    if words[1:2] == ("of",) and words[0] in v.COMMON_NOUNS - {"university", "college"}:
        words = (*words[2:], words[0])
    words = tuple(word for word in words if word not in ("of", "the", "and", "s")) or words
    return _stems(words) if words[1:] and form.kind != v.PLACE else words


def _contractions(words: Words) -> Iterator[Words]:
    """The name with all its words, or a run at either end, cut to initials: "US Army"."""
    runs = {(0, end) for end in range(2, len(words) + 1)} | {
        (start, len(words)) for start in range(len(words) - 1)
    }
    for start, end in runs:
        for skipped in (_SMALL, _SMALL - {"of"}, ()):
            letters = "".join(word[0] for word in words[start:end] if word not in skipped)
            yield (*words[:start], letters, *words[end:])


def _ends(words: Words) -> Iterator[Words]:
    stems = _stems(words)
    for cut in range(1, len(stems)):
        yield from (stems[:cut], stems[cut:])


def _left_out(short: Form, full: Form) -> tuple[bool, Words]:
    """Whether `short` opens `full` rather than closes it, and the rest of `full`."""
    size = len(short.words)
    opens = _stems(full.words[:size]) == _stems(short.words)
    return opens, full.words[size:] if opens else full.words[:-size]


def _may_be_short_for(short: Form, full: Form) -> bool:
    """False where the longer name is plainly of another thing: "New York", "Bank of England", "Apollo 11"."""
    opens, rest = _left_out(short, full)
    if (
        " ".join(_stems(short.words)) in NATIONALITIES
        or f"{short.name}-" in full.name
        or f"-{short.name}" in full.name
    ):
        return False
    if opens:
        return (
            not any(word.isdigit() or len(word) == 1 for word in rest[:1]) and short.words[-1] not in _SMALL
        )
    if _is_plural(short.words[-1]) and rest[-1] not in v.QUALIFIERS | _SMALL:
        return True
    qualified = not v.QUALIFIERS.isdisjoint(rest) and (
        full.kind == v.PLACE or short.words[0] not in v.COMMON_NOUNS
    )
    return not qualified and (rest[-1] != "of" or rest in _STYLES)


def _is_plural(word: str) -> bool:
    """Whether a word is the plural of a name, rather than of "island" or "game"."""
    return singular(word) != word and v.COMMON_NOUNS.isdisjoint((word, singular(word)))


def _is_team(short: Form, full: Form, rest: Words, before: Counter[str]) -> bool:
    """Whether a plural is the name without its town: "the Otters" for the "Tarn Valley Otters"."""
    plural = short.words[-1] == full.words[-1] and _is_plural(short.words[-1])
    return plural and "the" in before and short.name.istitle() and (NATIONALITIES | _SMALL).isdisjoint(rest)


def _is_short_for(short: Form, full: Form, evidence: Evidence) -> bool:
    """Whether the longer name only adds what sort of thing it is."""
    opens, rest = _left_out(short, full)
    dropped, before, several = set(rest), evidence.words_before(short.phrases), len(short.words) > 1
    if dropped <= v.LEGAL_FORMS | {"and"} or (several and dropped <= {"on", "the", "a"}):
        return True
    if not opens and (dropped <= v.SHIP_PREFIXES or _is_team(short, full, rest, before)):
        return True
    if short.kind not in (full.kind, UNTYPED) or full.kind == UNTYPED:
        return False
    if full.kind == v.PLACE:
        if " ".join(short.words) in COUNTRIES or len(rest) > 1:
            return rest in _STYLES
        if rest[0] in v.FEATURES:  # "the Mississippi" is the river, and "Mississippi" is not
            plural = short.words[-1] not in full.words  # "the Falklands"
            return plural or "the" in before or short.name.lower().startswith("the ")
        # "Windsor" is short for the castle only if it is typed as a building too.
        built = short.type == full.type and short.type.lower() in v.BUILDINGS and rest[0] in v.DESIGNATORS
        return built or rest[0] in ("mount", "island") or (several and rest[0] == "city")
    if full.kind == v.ORGANIZATION and opens:  # but "in Oxford" is the town, whatever type it was given
        firm = rest[-1] in v.LEGAL_FORMS - {"company", "corporation"}
        headed = rest[0] in ("of", "for") and short.words[-1] in v.COMMON_NOUNS  # "Holt Institute of Art"
        field = several and (len(rest) == 1 or headed)
        return "in" not in before and (firm or field or dropped <= v.COMMON_NOUNS)
    if full.kind == v.ORGANIZATION:
        return short.kind == full.kind and dropped.isdisjoint(_SMALL)
    # "Space Shuttle Columbia", in a text that speaks of shuttles.
    common = evidence.common_words
    described = not opens and rest[-1] not in FUNCTION_WORDS and singular(rest[-1]) in common
    proper = not short.name.islower() and (
        full.kind != "concept" or not common.issuperset(_stems(short.words))
    )
    return proper and (dropped <= v.DESIGNATORS or described)
