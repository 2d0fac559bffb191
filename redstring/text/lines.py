"""Which line ends are meant, and which only wrap a paragraph.

A stored document is known by the digest of its tidied text, which rests on these rules. So the word lists
are part of the stored format, and are kept apart from those in `rules/`, which may change.
"""
# ruff: noqa: SIM905

import re
from collections.abc import Iterator
from itertools import pairwise

ABBREVIATIONS = frozenset(
    """approx ca capt cf col dr e.g ft gen gov hon i.e lt messrs mlle mme mr mrs ms mt prof rep rev sen
    sgt st viz vs""".split()
)
# Words after which a sentence goes on.
LEADING_WORDS = frozenset(
    """a aboard about above across after again against ago all almost along alongside already also
    although altogether always am amid among amongst an and another any anyone anything anyway are
    around as at away back be because been before behind being below beneath beside besides best better
    between beyond billion both but by can cannot could despite did do does down during each earlier
    eight either eleven else elsewhere even ever every everybody everyone everything far few fifty first
    five for forty four from further furthermore had has have having he hence her here herself him
    himself his how however hundred i if in indeed inside instead into is it its itself just last later
    least less lest like likewise long many may maybe me meanwhile might million more moreover most much
    must my near neither never nevertheless next nine no nobody none nonetheless nor not nothing now of
    off often on once one only onto or other others otherwise our out outside over overall per perhaps
    quite rather second seven several shall she should since six so some somebody somehow someone
    something sometimes somewhat soon still such ten than that the thee their them themselves then there
    thereafter therefore these they third thirty this those thou though thousand three through
    throughout thus thy till to today together tomorrow tonight too toward towards twelve twenty twice
    two under unless unlike until up upon us very via was we well were what whatever when whenever where
    whereas wherever whether which while whilst who whoever whom whose why will with within without
    worse would ye yesterday yet you your""".split()
)
_NAME_PARTICLES = frozenset(
    """& af al am au auf aux av ben bin bint da dal dalla das de degli dei del della delle dem den der
    des di do dos du ein eine einen el en et für ibn im la las le los na nach nad op sobre sur ter und
    van vom von y zu zum zur""".split()
)
_LINE_MARK = re.compile(r"\s*(?:#{1,6} |[-*•] |\(?\d{1,3}[.)] |[=|])")
_SPEAKER = re.compile(r"(?:\[[\d:]+\] )?[*_]*(?:[A-Z][\w.'’-]* ){0,3}[A-Z][\w'’-]*[*_]*:[*_]* [A-Z]")


def line_breaks(text: str) -> Iterator[int]:
    """The ends of the lines that were not merely wrapped."""
    end = 0
    for line, following in pairwise(text.splitlines(keepends=True)):
        end += len(line)
        if _is_meant(line.strip(), following.strip()):
            yield end


def _is_meant(line: str, following: str) -> bool:
    if not following or _LINE_MARK.match(following) or line.startswith(("#", "=", "|")):
        return True
    if not line:
        return False
    if _SPEAKER.match(line) and _SPEAKER.match(following):
        return True
    if (line.endswith(":") or _is_name(line)) and _is_name(following):
        return True
    last = line.rsplit(None, 1)[-1]
    unfinished = last[-1] == "," or last in LEADING_WORDS or last.rstrip(".").lower() in ABBREVIATIONS
    reach = len(line) + len(following.split(None, 1)[0]) // 2  # a long word leaves a short line
    is_full = max(30, 0.6 * len(following)) <= reach and len(line) <= 130
    return not (following[0].islower() or unfinished or is_full)


def _is_name(line: str) -> bool:
    """Whether a line, after any bullet or number, is a few capitalised words and no more."""
    mark = _LINE_MARK.match(line)
    words = line[mark.end() if mark else 0 :].split(None, 6)
    capitalised = all(word[0].isupper() or word in _NAME_PARTICLES for word in words)
    return 2 <= len(words) <= 6 and capitalised and line[-1].islower()
