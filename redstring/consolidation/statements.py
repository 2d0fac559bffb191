"""What the text says outright: that two names are one ("known as", brackets), or are two ("and")."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from ..records import UNTYPED
from . import vocabulary as v
from .evidence import Evidence
from .forms import Form
from .names import Words, abbreviates, acronym, is_latin
from .proposal import Proposal

_LOOK_BACK = 160
_QUOTE = re.compile(r"""["“”‘*_]|(?<!\w)['’]|['’](?!\w)|\bthe\s""", re.I)
_CUE = re.compile(
    r"""\b(?: (?:known|referred\ to|abbreviated|styled|styli[sz]ed|spel(?:led|t)|written|romani[sz]ed)
                (?:\ \w+ly|\ in\ \w+)?\ (?:as|by\ [\w ]{0,16}name(?:\ of)?)
      | (?:also|often|sometimes|\w+ly|now|then|later)\ (?:called|named|spel(?:led|t)|written)
      | nicknamed | renamed(?:\ to|\ as)? | abbreviated(?:\ to)? | shortened\ to | dubbed | alias
      | a\.?k\.?a\.? | n[ée]e | born | formerly | literally | lit\. | (?<=\()now
      | changed\ (?:its|his|her)\ name\ to
      | (?:pseudonym|(?:pen|stage|real|birth|full)\ (?:sur)?name)(?:\ was|\ is|\ of(?:\ \w+){0,2})?
    )[ ,:]+(?:simply\ |just\ |pope\ |sir\ |king\ |queen\ )?$""",
    re.X | re.I,
)
_FILLER = re.compile(
    r"[ ,.;(—–]*(?:(?:also|better|best|more|most|often|sometimes|now|then|later|otherwise|or|and|who|which"
    r"|is|was|are|were|a|has|been|\w+ly) )*"
)
_TOPIC = re.compile(rf"(?:^|[.,] )(?:it|he|she) {_FILLER.pattern}$", re.I)
_OR = re.compile(r",? \(?or (?:simply |just )?")
_GLOSS = re.compile(r"(?:.*; ?)?(?P<label>or |also |(?:[A-Z]\w+ ?){1,2}: ?)? ?")
_PEER = re.compile(
    r"(?:the )?(?:[\w-]+ )?(?:Duke|Duchess|Earl|Count|Countess|Baron|Viscount|Marquess|Marquis) "
)
_TWO = re.compile(
    r",? (?:and|met|married)(?: (?:his|her) \w+,?)? |['’]s (?:son|daughter|father|mother),? "
    r"|, (?:son|daughter|father|mother) of "
)


def _plain(text: str) -> str:
    """Without quotation marks, "the", closed brackets and line breaks."""
    return re.sub(r"\s+", " ", re.sub(r"\([^()]*\)", "", _QUOTE.sub("", text)))


def _by_phrase(forms: Sequence[Form]) -> dict[Words, list[Form]]:
    found = defaultdict(list)
    for form in forms:
        for words in form.phrases:
            found[words].append(form)
    return found


def stated_apart(forms: Sequence[Form], evidence: Evidence) -> list[tuple[Form, Form]]:
    """The pairs that the text sets side by side as two: "Meg and Margaret"."""
    named = _by_phrase(forms)
    apart: dict[tuple[Form, Form], None] = {}
    for (_, end, first), (start, _, second) in pairwise(evidence.uses):
        # In "he met Anna Holt, and Holt said", a new clause takes up the same name.
        again = second in [first, *((word,) for word in first), ("".join(word[:1] for word in first),)]
        if start - end < 30 and not again and _TWO.fullmatch(_plain(evidence.text[end:start])):
            apart.update({(a, b): None for a, b in product(named[first], named[second]) if a is not b})
    return list(apart)


def propose_stated(forms: Sequence[Form], evidence: Evidence) -> list[Proposal]:
    """The aliases that the text states. One that it states for two names is left to choose between them."""
    owners: dict[tuple[Form, str], dict[Form, None]] = defaultdict(dict)
    for alias, owner, reason in _statements(_by_phrase(forms), evidence):
        if alias is not owner:
            alias, owner = (owner, alias) if acronym(owner.name) else (alias, owner)
            owners[alias, reason][owner] = None
    return [Proposal(alias, list(found), why, stated=True) for (alias, why), found in owners.items()]


def _statements(named: dict[Words, list[Form]], evidence: Evidence) -> Iterator[tuple[Form, Form, str]]:
    text, uses = evidence.text, evidence.uses
    outer = -1  # the last use that is not in brackets
    listing = False  # whether that use was itself given as an alias
    for place, (start, end, words) in enumerate(uses):
        after = _QUOTE.sub("", text[end : end + 12])
        owner = outer if outer >= 0 and start - uses[outer][1] <= _LOOK_BACK else None
        raw = text[uses[owner][1] if owner is not None else max(0, start - _LOOK_BACK) : start]
        between = _plain(raw)
        lead, bracket, inside = between.partition("(")
        if not bracket:
            outer = place
        was_listing, listing = listing, False
        if after[:2] in ("'s", "’s"):
            continue
        beside = owner is not None and bracket and lead in ("", " ", ". ")
        if cue := _CUE.search(between[-60:]):
            before = between[: -len(cue[0])]
            if _TOPIC.search(before):
                owner = 0  # "It is also known as": the name that the document opens with
            elif not (
                _FILLER.fullmatch(before) or (beside and _FILLER.fullmatch(re.split("[;,]", before)[-1]))
            ):
                continue
        elif owner is None:
            continue
        defining = _OR.fullmatch(between) and (
            was_listing or (owner == 0 and re.match(r",? (?:\(|is |was )", after))
        )
        for a, b in product(named[uses[owner][2]] if owner is not None else (), named[words]):
            alike = a.kind == b.kind or UNTYPED in (a.kind, b.kind)
            styled = (
                a.kind == b.kind == v.PERSON
                and between == ", "
                and _PEER.match(b.name)
                and not _PEER.match(a.name)
            )
            if alike and (cue or defining or styled or re.fullmatch(', the ["“]', raw)):
                listing = not bracket
                yield b, a, "the text gives it as another name"
            elif beside and _glosses(b, a, inside, after):
                yield b, a, "the text gives it in brackets"


def _glosses(inner: Form, outer: Form, before: str, after: str) -> bool:
    """Whether a name in brackets is the name before them again, unlike "Lyon (France)"."""
    alike = inner.kind == outer.kind or inner.kind == UNTYPED
    if alike and is_latin(inner.name) != is_latin(outer.name):
        return True
    if not (item := _GLOSS.fullmatch(before)) or not re.match(r"\.? ?[);,]", after):
        return False
    if abbreviates(acronym(inner.name), outer.words) or abbreviates(acronym(outer.name), inner.words):
        return (inner.kind == v.PERSON) == (outer.kind == v.PERSON)
    translated = inner.kind in ("work", "concept", "thing") and not (
        inner.name.islower() or outer.name.islower()
    )
    return bool(alike and item["label"]) or (inner.kind == outer.kind and translated)
