"""Rules for all other names: acronyms, word order and short forms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..records import UNTYPED
from ..text.words import FUNCTION_WORDS
from . import vocabulary as v
from .evidence import Evidence
from .forms import Form
from .names import MAX_WORDS, Words, acronym, singular
from .proposal import Blocks, Proposal

_SMALL = {"of", "the", "and", "for", "in", "on", "at", "de", "s"}


def propose_things(forms: Sequence[Form], evidence: Evidence, trusted: bool) -> Iterator[Proposal]:
    """For each name, the longer names that it may stand for, the surest rule first."""
    forms = [form for form in forms if len(form.words) <= MAX_WORDS]
    things = sorted((form for form in forms if form.kind != v.PERSON), key=lambda form: -len(form.words))

    def alike(form: Form, others: list[Form]) -> list[Form]:
        others = [other for other in others if other is not form]
        return [o for o in others if o.kind == form.kind] or [
            o for o in others if not trusted or UNTYPED in (form.kind, o.kind)
        ]

    reworded = Blocks(things, lambda form: [_wording(form)])
    for form in things:
        if others := [o for o in alike(form, reworded.find(_wording(form))) if o.words > form.words]:
            yield Proposal(form, others[:1], "the same name in other words")

    contracted = Blocks(forms, lambda form: _contractions(form.words))
    for form in forms:
        letters = acronym(form.name)
        capitals = letters or (form.words[1:] and any(map(acronym, form.name.split())))
        if capitals and (others := alike(form, contracted.find((letters,) if letters else form.words))):
            yield Proposal(form, others, "acronym")

    ends = Blocks(things, lambda form: _ends(form.words))
    for form in things:
        if others := alike(form, ends.find(_stems(form.words))):
            sure = [other for other in others if _is_short_for(form, other, evidence)]
            yield Proposal(form, sure or others, "short form", unsure=not sure)


def _stems(words: Words) -> Words:
    return tuple(map(singular, words))


def _wording(form: Form) -> Words:
    """Equal for "Congress of Vienna" and "Vienna Congress"."""
    words = tuple(v.SYNONYMS.get(" ".join(form.words), " ".join(form.words)).split())
    # The University of Miami and Miami University are two.
    if words[1:2] == ("of",) and words[0] in v.COMMON_NOUNS - {"university", "college"}:
        words = (*words[2:], words[0])
    words = tuple(word for word in words if word not in ("of", "the", "and", "s")) or words
    return _stems(words) if words[1:] or form.kind != v.PLACE and form.kind != UNTYPED else words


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


def _is_short_for(short: Form, full: Form, evidence: Evidence) -> bool:
    """Whether a name that opens or closes a longer one is that name with only its description left out."""
    size, kind = len(short.words), full.kind
    opens = _stems(full.words[:size]) == _stems(short.words)
    rest = full.words[size:] if opens else full.words[:-size]
    dropped = set(rest)
    if dropped <= v.LEGAL_FORMS | {"and"} or (size > 1 and rest in (("on", "the"), ("on",), ("a",))):
        return True
    if (
        short.kind != kind
        or kind == UNTYPED
        or f"{short.name}-" in full.name
        or f"-{short.name}" in full.name
    ):
        return False
    if kind == v.PLACE:
        definite = "the" in evidence.words_before(short.phrases) or short.name.lower().startswith("the ")
        # "the Mississippi" is the river, and "Mississippi" is not.
        if dropped & {"river", "ocean", "sea", "mountains", "desert", "hotel"}:
            return definite and len(dropped) == 1
        styled = rest[1:] == ("of",) and rest[0] in ("city", "state", "kingdom", "republic")
        return short.type == full.type and (dropped <= v.DESIGNATORS or styled)
    if not dropped.isdisjoint(v.QUALIFIERS) and short.words[0] not in v.COMMON_NOUNS:
        return False
    if kind == v.ORGANIZATION:
        if opens and "in" in evidence.words_before(short.phrases):
            return False  # "in Oxford" is the town, whatever type it was given
        return (
            dropped <= v.COMMON_NOUNS or (size > 1 and len(rest) == 1)
            if opens
            else dropped.isdisjoint(_SMALL)
        )
    # "Space Shuttle Columbia", in a text that speaks of shuttles and not of columbias.
    common = evidence.common_words
    described = not opens and rest[-1] not in FUNCTION_WORDS and singular(rest[-1]) in common
    proper = not short.name.islower() and (kind != "concept" or not common.issuperset(_stems(short.words)))
    return proper and (dropped <= v.DESIGNATORS or described)
