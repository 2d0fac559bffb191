"""What the text says outright: that two names are one ("known as", brackets), or are two ("and")."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..records import UNTYPED
from . import vocabulary as v
from .evidence import Evidence
from .forms import Form
from .names import Words, abbreviates, acronym
from .proposal import Proposal

_QUOTE = r"""["“”'‘’*_]*"""
_CUE = r"""(?:(?:known|referred\ to|abbreviated|styled|stylized|spel(?:led|t)|written|romanized|translated)
      (?:\ \w+ly|\ in\ \w+)?\ (?:as|by\ (?:his|her|the|its)\ [\w ]{0,12}name(?:\ of)?)
    | (?:also|often|sometimes|\w+ly|now|then|later)\ (?:called|named|spel(?:led|t)|written)
    | nicknamed|renamed(?:\ to|\ as)?|abbreviated(?:\ to)?|shortened\ to|dubbed|alias|a\.?k\.?a\.?|n[ée]e|formerly
    | (?:pen|stage|real|birth|full)\ name(?:\ was|\ is|\ of)?|pseudonym|changed\ (?:its|his|her)\ name\ to)"""
_FILLER = r"(?:also|better|best|more|most|often|sometimes|now|then|later|otherwise|or|and|who|which|is|was|are|were|\w+ly)"
_OPENING = rf"{_QUOTE}\.?(?:\ ?\([^()]*\)|\ ?\([^()]*[;,])?[\s,(—–]*"
_ALIAS = re.compile(
    rf"{_OPENING}(?:{_FILLER}\ )*(?:{_CUE}|born)[\s,:]+(?:simply\ |just\ )?{_QUOTE}(?:the\ )?{_QUOTE}",
    re.X | re.I,
)
_ANOTHER = re.compile(rf"{_QUOTE},?(?: or| and)(?: simply| just)? {_QUOTE}(?:the )?{_QUOTE}", re.I)
_BRACKET = re.compile(
    rf"{_QUOTE}\.? ?\((?P<label>or |also |lit\w*\.? |(?:[A-Z]\w+ ?){{1,2}}: ?)?{_QUOTE}(?:the )?{_QUOTE}"
)
_CLOSED = re.compile(rf"\.?{_QUOTE} ?[);,]")
_TWO = re.compile(
    r",? (?:and|met|married)(?: the| (?:his|her) \w+,?)? |['’]s (?:son|daughter|father|mother),? |, (?:the )?(?:son|daughter|father|mother) of "
)


def read_statements(
    forms: Sequence[Form], evidence: Evidence
) -> tuple[list[Proposal], list[tuple[Form, Form]]]:
    """The aliases that the text states, and the pairs that it sets side by side as two."""
    by_phrase: dict[Words, list[Form]] = defaultdict(list)
    for form in forms:
        for words in form.phrases:
            by_phrase[words].append(form)
    aliases: dict[tuple[Form, str], dict[Form, None]] = defaultdict(dict)
    apart, listing = {}, False
    for first, between, second, after in evidence.neighbours():
        between = re.sub(r"\s+", " ", between)
        listing = bool(
            _ALIAS.fullmatch(between) or (listing and _ANOTHER.fullmatch(between) and (" or " in between))
        )
        for a in by_phrase[first]:
            for b in by_phrase[second]:
                if a is b or first == second:
                    continue
                if (
                    listing
                    and (a.kind == b.kind or UNTYPED in (a.kind, b.kind))
                    and after[:2] not in ("'s", "’s")
                ):
                    aliases[b, "the text gives it as another name"][a] = None
                elif (bracket := _BRACKET.fullmatch(between)) and _CLOSED.match(after):
                    if _glosses(b, a, bool(bracket["label"])):
                        short, full = (a, b) if acronym(a.name) else (b, a)
                        aliases[short, "the text gives it in brackets"][full] = None
                elif _TWO.fullmatch(between) and (
                    a.words[1:] or a.kind != v.PERSON or not set(a.words) <= set(b.words)
                ):
                    apart[a, b] = None
    proposals = [
        Proposal(form, list(others), reason, stated=True) for (form, reason), others in aliases.items()
    ]
    return proposals, list(apart)


def _glosses(inner: Form, outer: Form, labelled: bool) -> bool:
    """Whether a name in brackets is the name before it again, unlike "Lyon (France)"."""
    if abbreviates(acronym(inner.name), outer.words) or abbreviates(acronym(outer.name), inner.words):
        return (inner.kind == v.PERSON) == (outer.kind == v.PERSON)
    if inner.kind != outer.kind:
        return False
    translated = inner.kind in ("work", "concept", "thing") and not (
        inner.name.islower() or outer.name.islower()
    )
    return labelled or translated or _is_latin(inner.name) != _is_latin(outer.name)


def _is_latin(name: str) -> bool:
    return bool(re.search("[A-Za-z]", name))
