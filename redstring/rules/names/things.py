"""The short forms of other names: acronyms, another order of words, and words left out."""

from ...records import UNTYPED
from ..words import NATIONALITIES
from . import vocabulary as v
from .parts import ParsedName
from .spelling import singular
from .uses import Uses


def initials(name: ParsedName) -> set[str]:
    """The acronyms that a name may have, with and without words such as "of"."""
    if name.kind == v.PERSON or len(name.words) == 1:
        return set()
    return {"".join(word[0] for word in name.words if word not in skipped) for skipped in (v.LINKS, ())}


def left_out(short: ParsedName, full: ParsedName) -> list[str]:
    """The words of `full` that `short` lacks."""
    kept = set(map(singular, short.words))
    return [word for word in full.words if singular(word) not in kept]


def shortens(short: ParsedName, full: ParsedName, uses: Uses) -> bool:
    """Whether the longer name only spells out the short one, or adds what sort of thing it is."""
    is_explained = short.letters and len(short.spelling) > len(short.text)  # defined, or known like "US"
    if v.PERSON in (short.kind, full.kind) or is_explained:
        return False
    rest = set(left_out(short, full))
    same_kind = short.kind == full.kind != UNTYPED
    if short.letters in initials(full):  # two letters fit too many names
        is_telling = len(short.letters) > 2 or (same_kind and short.kind == v.PLACE)
        return is_telling and uses.takes_up(short, full)
    if rest and rest <= v.LEGAL_FORMS:
        return True
    if short.letters or short.text.islower() or v.COMMON.issuperset(map(singular, short.words)):
        return False
    # "Battle of Halden" is "Halden Battle", but the University of Miami is not Miami University.
    if rest and rest <= v.LINKS:
        return v.SCHOOLS.isdisjoint(full.words)

    before = uses.words_before(short)
    has_article = short.text.startswith("the ") or before.count("the") * 2 > len(before)
    if rest and rest <= v.FEATURES:  # "the Ohio" is the river, and "Ohio" is not
        return has_article
    if rest and rest <= v.DESIGNATORS:  # "in Porto" is the town, whatever type it was given
        return same_kind and "in" not in before
    size = len(short.words)
    if full.words[:size] == short.words and size > 1:  # "the Holt Institute" of Art; "New York" City
        return rest == {"city"} or (has_article and short.words[-1] in v.COMMON and "of" in rest)
    # "The Otters" are those of New York.
    is_team = (has_article and short.text.endswith("s")) or (same_kind and short.kind == v.ORGANIZATION)
    closes = full.words[-size:] == short.words and short.words[-1] not in v.COMMON
    is_plain = rest.isdisjoint(v.LINKS) and rest.isdisjoint(NATIONALITIES) and full.kind != v.PLACE
    return is_team and closes and is_plain and uses.takes_up(short, full)
