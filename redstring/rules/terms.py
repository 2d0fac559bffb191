"""Terms that capitals do not mark: the phrases that a document keeps returning to."""

import re
from collections import Counter

from .words import FUNCTION_WORDS, IRREGULAR_VERBS, OPENERS, TYPE_HEADS, words

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*|\S")
_LEARNED = re.compile(r"..(?:al|ic|ive|ary|ar|ous|ian|ion|ity|ism|ment|[ae]nce|ure|sis|ogy|um|ics)s?$")
_VAGUE = words("""able above actual additional analogous common considerable curious distinct enormous equal
    exact following general given good great high important individual innumerable large little mere necessary
    new numerous obvious occasional ordinary original own particular perfect possible present previous
    principal real remarkable same short simple single slight small special strong successive true usual
    whole""")
_NOT_IN_TERMS = FUNCTION_WORDS | IRREGULAR_VERBS | OPENERS | _VAGUE
_EMPTY_NOUNS = words("""amount case cases degree example extent fact facts instance kind kinds man manner men
    number part parts people period person place reason result results sense thing things time times view way
    woman women year years""")
MIN_USES = 5


def recurring_terms(text: str) -> list[str]:
    """The learned phrases, such as "natural selection", that `text` uses again and again in lower case."""
    tokens = [".", *_WORD.findall(text), ".", ".", "."]
    counts = Counter(tokens)
    content = {w for w in counts if len(w) > 2 and w.islower() and w not in _NOT_IN_TERMS and w[-2:] != "ly"}
    uses: Counter[tuple[str, ...]] = Counter()
    whole: Counter[tuple[str, ...]] = Counter()  # uses that no further noun follows
    for i, word in enumerate(tokens):
        if word in content:
            end = i + 2 + (tokens[i + 1] in ("of", "for"))
            for stop in (end, end + 1):
                if tokens[stop - 1] not in content:
                    break
                uses[phrase := tuple(tokens[i:stop])] += 1
                whole[phrase] += tokens[stop] not in content and tokens[i - 1] not in content

    def is_term(phrase: tuple[str, ...], n: int) -> bool:
        first, last = phrase[0], phrase[-1]
        if n < MIN_USES + len(text) // 150_000 or whole[phrase] < n / 3 or {first, last} & _EMPTY_NOUNS:
            return False
        if last.endswith(("ed", "ble", "ous", "ful")) or (
            first[-1] == "s" and first[-2] not in "sui" and len(phrase) == 2
        ):
            return False
        bound = n / min(counts[first], counts[last])  # how much of the rarer word's use is this phrase
        if phrase[1] in ("of", "for"):
            return len(phrase) == 3 and (
                first in TYPE_HEADS["concept"] or (bound >= 0.3 and n >= 2 * MIN_USES)
            )
        learned = any(_LEARNED.search(word) for word in phrase) or len(first + last) >= 13
        return bound >= (0.15 if learned else 0.6)

    return [" ".join(phrase) for phrase, n in uses.items() if is_term(phrase, n)]
