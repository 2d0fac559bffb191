"""The short forms of other names: acronyms, another order of words, and words left out."""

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


def shortening(short: ParsedName, full: ParsedName, uses: Uses) -> str:
    """Why `short` is a short form of `full`, or "". To be a part of the longer name is not enough."""
    if v.PERSON in (short.kind, full.kind) or short.is_explained or not short.may_be(full):
        return ""
    if short.letters in initials(full):  # two letters fit too many names
        is_telling = len(short.letters) > 2 or short.kind == full.kind == v.PLACE
        return "initials" if is_telling and uses.takes_up(short, full) else ""
    rest = set(left_out(short, full))
    if not rest or left_out(full, short):
        return ""
    if rest <= v.LEGAL_FORMS:
        return "legal form left out"
    if short.letters or short.text.islower():
        return ""
    # "Battle of Halden" is "Halden Battle", but the University of Miami is not Miami University.
    if rest <= {"of", "the"}:
        return "another order of words" if v.SCHOOLS.isdisjoint(full.words) else ""
    size = len(short.words)
    opens = full.words[:size] == short.words
    if rest == {"city"} and opens and size > 1:
        return "kind of thing left out"
    if rest <= v.DESIGNATORS:  # "in Porto" is the town, and a firm that is named first may be the parent
        is_same = short.kind == full.kind and "in" not in uses.words_before(short)
        return "kind of thing left out" if is_same and uses.follows(short, full) else ""
    if not uses.has_article(short) or f" of {short.phrase}" in full.text:
        return ""
    if rest <= v.FEATURES:  # "the Ohio" is the river, and "Ohio" is not
        return "kind of thing left out"
    # After the Holt Institute of Art, "the Holt Institute" and "the Institute" refer back to it.
    is_head = size == 1 and full.words[-1] == short.words[0] and rest.isdisjoint(v.LINKS)
    # A proper noun has its own article: "the Netherlands" is not the Spanish Netherlands.
    is_noun = short.words[0] in v.COMMON or short.text.endswith("s") or short.kind == v.ORGANIZATION
    is_stem = opens and full.words[size] in v.LINKS and short.words[-1] in v.COMMON
    if (
        ((is_head and is_noun) or is_stem)
        and v.PLACE not in (short.kind, full.kind)
        and uses.takes_up(short, full)
    ):
        return 'taken up with "the"'
    return ""
