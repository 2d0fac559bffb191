"""What a text says outright: that two names are one ("known as"), or that they are two ("and")."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from ..words import NATIONALITIES
from .parts import ParsedName, Proposal
from .spelling import long_form
from .uses import Uses
from .vocabulary import TITLED

MAX_GAP = 160  # characters between two names that one statement is about

_ASIDES = re.compile(r"""\([^()]*\)|["“”‘*_]|(?<!\w)['’]|['’](?!\w)|\bthe\s""", re.I)
_ALIAS = re.compile(
    r"""(?: \ \((?:[^()]*[;,])? | \ (?:is|was)\ [^.]*\.\ (?:it|he|she) )?  # an open bracket, or a sentence
    [ ,;—–]* (?:(?:also|better|best|more|most|often|sometimes|now|then|later|otherwise|or|and|who|which
                   |is|was|are|were|has|been|\w+ly)\ )*
    (?: (?:known|referred\ to|abbreviated|styled|styli[sz]ed|spel(?:led|t)|written|romani[sz]ed)
          (?:\ \w+ly|\ in\ \w+)?\ (?:as|by\ [\w ]{0,16}name(?:\ of)?)
      | (?:also|often|sometimes|\w+ly|now|then|later)\ (?:called|named|spel(?:led|t)|written)
      | nicknamed | renamed(?:\ to|\ as)? | abbreviated(?:\ to)? | shortened\ to | dubbed | alias
      | a\.?k\.?a\.? | n[ée]e | born | formerly | literally | lit\. | (?<=\()or
      | changed\ (?:its|his|her)\ name\ to | pseudonym | (?:pen|stage|real|birth|full)\ name(?:\ was|\ is)?
    ) [ ,:]+ (?:simply\ |just\ |pope\ |sir\ |king\ |queen\ )?""",
    re.X | re.I,
)
_BRACKETS = re.compile(rf" \((?:[^()]*; )?(?:(?P<language>latin|{'|'.join(NATIONALITIES)}): |\w+: )?", re.I)
_TITLES = re.compile(r"[A-Z]\D*[a-z] \([A-Z]\D* \D*[a-z]\)")  # Nigorie (Troubled Waters)
_TWO = re.compile(
    r""",?\ (?:and|met|married|(?:his|her)\ (?:son|daughter|father|mother),?)\ |\ and\ (?:his|her)\ \w+,?[ ]
    | ['’]s\ (?:son|daughter|father|mother),?[ ] | ,\ (?:son|daughter|father|mother)\ of[ ]""",
    re.X | re.I,
)


def statements(names: Sequence[ParsedName], uses: Uses) -> tuple[list[Proposal], set[tuple[int, int]]]:
    """The aliases that a text states, and the pairs that it sets side by side as two."""
    text = uses.text
    owners: dict[int, dict[int, str]] = defaultdict(dict)
    apart = set()
    owner = 0  # the last name that is not in brackets
    owner_end = -MAX_GAP
    for start, index in uses.in_order.items():
        end = start + len(names[index].phrase)
        gap = ""
        if start - owner_end < MAX_GAP and not text.startswith(("'s", "’s"), end):
            gap = re.sub(r"\s+", " ", _ASIDES.sub("", text[owner_end:start]))
            if _is_alias(names[owner], names[index], gap):
                owners[index][owner] = "the text gives it as another name"
            # In "we rang Anna Holt, and Holt agreed", a new clause takes up the same name.
            elif _TWO.fullmatch(gap) and names[index].spelling not in names[owner].words:
                apart.add((owner, index))
        if "(" not in gap and not gap.endswith(
            " of "
        ):  # what follows "the Bank of Halden" is not said of Halden
            owner = index
            owner_end = end
    aliases = [Proposal(alias, likely) for alias, likely in owners.items()]
    return aliases, apart


def _is_alias(first: ParsedName, second: ParsedName, gap: str) -> bool:
    if not first.may_be(second):
        return False
    if _ALIAS.fullmatch(gap):
        return True
    # Brackets alone say little, as in "Lyon (France)", unless they hold a translation or a long form.
    if not (brackets := _BRACKETS.fullmatch(gap)):
        return False
    is_title = first.kind == second.kind in TITLED and _TITLES.fullmatch(f"{first.text} ({second.text})")
    is_translated = brackets["language"] or is_title or first.is_foreign != second.is_foreign
    is_spelled_out = long_form(first.letters, second.text) == second.text
    return bool(is_translated) or is_spelled_out or _abbreviates(second, first)


def _abbreviates(short: ParsedName, full: ParsedName) -> bool:
    """Whether an acronym is made of a name's capitals, in any order: "Social Democratic Party (PSD)"."""
    capitals = Counter(letter.lower() for letter in full.text if letter.isupper())
    shared = (Counter(short.letters) & capitals).total()
    return not full.letters and shared >= max(3, len(short.letters) - 1, capitals.total() - 2)
