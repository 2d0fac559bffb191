"""Superscripts and formulas, written on one line."""

import re
from collections.abc import Sequence

from .tidying import RAISED

_AMINO_ACID = re.compile(
    r"\bp?(?:Ala|Arg|Asn|Asp|Cys|Gln|Glu|Gly|His|Ile|Leu|Lys|Met|Phe|Pro|Ser|Thr|Trp|Tyr|Val)$"
)
_MARKS = re.compile(
    r"(?:\d++|[a-z](?![a-z\d])|[*∗†‡§¶#])(?:[,–-]? ?(?:\d++|[a-z](?![a-z\d])|[*∗†‡§¶#]))*+[,)]?"
)
_NOTE_NUMBERS = re.compile(r"[1-9]\d?(?:[,–-] ?\d{1,3})*")
_NUMBER = re.compile(r"(?<![\w.])(?<![^\W\d]-)(?!\d{4})[\d.]*\d$|\dx10$")  # no year, and not in "IL-6"
_NUMBER_OR_SYMBOL = re.compile(rf"{_NUMBER.pattern}|\b[^\W\d]$|[)\]]$")
_SIGNED_NUMBER = re.compile(r"[-−–+]?\d+[-−–+]?")
_UNIT = re.compile(r"(?<![^\W\d])[a-zµα-ωΑ-Ω\u2126]{1,2}$")
_NAMED_POWER = re.compile(r"(?i)\b(?:sin|cos|tan|log|chi|inch|mile|foot|feet|\w*met(?:er|re))s?$")
_ELEMENT = re.compile(r"[A-Z][a-z]?(?![a-z])")
_WORD = re.compile(r"[^\W\d_]{3}$")
_STOP = re.compile(r"[.,;:!?”’\"]$")


def superscript(before: str, raised: str, after: str) -> str:
    """Raised text as it is written between its neighbours. What may be a note's mark never joins a name."""
    if not _MARKS.fullmatch(raised):  # a charge, an allele, "th"
        if _WORD.search(before):
            return _with_caret(raised) if raised[0].isalnum() else raised
        if _SIGNED_NUMBER.fullmatch(raised):
            return raised.translate(RAISED)
        return _with_caret(raised) if before[-1:].isalnum() and re.search(r"\d", raised) else raised
    if raised.isdecimal():
        if _AMINO_ACID.search(before):  # a residue's position
            return raised
        is_isotope = not before[-1:].isalnum() and not _STOP.search(before) and _ELEMENT.match(after)
        if is_isotope or _NUMBER_OR_SYMBOL.search(before) or (len(raised) == 1 and _UNIT.search(before)):
            return raised.translate(RAISED)
        if _NAMED_POWER.search(before) and raised in ("2", "3"):
            return _with_caret(raised)
    elif raised.isalpha() and _NUMBER_OR_SYMBOL.search(before):
        return _with_caret(raised)
    if _NOTE_NUMBERS.fullmatch(raised) and (_WORD.search(before) or _STOP.search(before)):
        return ""
    return f" [{raised}] " if after[:1].isalnum() else f" [{raised}]"


def _with_caret(exponent: str) -> str:
    return f"^{_grouped(exponent)}"


def formula(kind: str, parts: Sequence[str]) -> str:
    """A piece of a formula from its parts. The kinds are the elements of MathML."""
    match kind, parts:
        case "mfrac", [above, below]:
            return f"{_grouped(above)}/{_grouped(below)}"
        case "msup", [base, exponent] if exponent:
            is_number = exponent.lstrip("-−").isdecimal() and _NUMBER.search(base[-20:])
            return base + (exponent.translate(RAISED) if is_number else _with_caret(exponent))
        case "msub" | "munder", [base, index] if index:
            is_in_name = index.isdecimal() and (not base or base[-1].isalpha())  # as in CO2
            return base + index if is_in_name else f"{base}_{_grouped(index)}"
        case "msubsup" | "munderover", [base, index, exponent]:
            return formula("msup", [formula("msub", [base, index]), exponent]) + " "
        case "msqrt", _:
            return f"√{_grouped(''.join(parts))}"
        case "mroot", [base, degree]:
            return f"({base})^(1/{degree})" if degree else formula("msqrt", [base])
        case "mfenced", _:
            return f"({', '.join(parts)})"
        case "mtable", _:
            return "; ".join(parts)
        case "mtr", _:
            return " ".join(parts)
    return "".join(parts)


def _grouped(part: str) -> str:
    part = part.strip()
    return part if len(part) == 1 or part.isalpha() or part.isdecimal() else f"({part})"
