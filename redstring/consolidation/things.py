"""Rules for all other names: acronyms, word order and short forms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..records import UNTYPED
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
    size = len(short.words)
    opens = _stems(full.words[:size]) == _stems(short.words)
    dropped = set(full.words[size:] if opens else full.words[:-size])
    if dropped <= v.LEGAL_FORMS | {"and"}:
        return True
    if (
        not dropped.isdisjoint(v.QUALIFIERS)
        and size == 1
        and short.words[0] not in v.COMMON_NOUNS
        or short.kind != full.kind
        and UNTYPED not in (short.kind, full.kind)
    ):
        return False
    definite = "the" in evidence.words_before(short.phrases) or short.name.lower().startswith("the ")
    if full.kind == v.PLACE:
        if short.type != full.type:
            return False
        if dropped & {"river", "ocean", "sea", "mountains", "desert", "hotel"}:
            return definite and len(dropped) == 1
        return dropped <= v.DESIGNATORS or dropped in (
            {"city", "of"},
            {"state", "of"},
            {"kingdom", "of"},
            {"republic", "of"},
        )
    if full.kind == v.ORGANIZATION and short.kind == full.kind:
        if opens:
            return dropped <= v.DESIGNATORS | v.COMMON_NOUNS or (size > 1 and len(dropped) == 1)
        return "of" not in dropped and "for" not in dropped
    return dropped <= v.DESIGNATORS and UNTYPED not in (short.kind, full.kind)
