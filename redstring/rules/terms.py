"""Terms that capitals do not mark: the phrases that a document keeps returning to."""

import re
from collections import Counter
from functools import cache
from itertools import groupby

from .words import FUNCTION_WORDS, IRREGULAR_VERBS, OPENERS, words

MIN_USES = 4
CHARACTERS_A_USE = 200_000  # a longer text must use a term more often
MIN_SHARE = 0.1  # of the uses of its rarer word

_TOKEN = re.compile(r"[\w-]+|\S")
_LEARNED = re.compile(r"\w\w(?:al|ic|ive|ary|ar|ous|ian|ion|ity|ism|ment|[ae]nce|ure|sis|ogy|um|ics)s?\b")
_NOT_NOUNS = ("ed", "ble", "ous", "ful")  # endings
_VAGUE = words("""able actual additional amount analogous case cases common considerable curious degree
    distinct enormous equal exact example extent fact facts following general given great high important
    individual innumerable instance kind kinds large little man manner men mere necessary new number numerous
    obvious occasional ordinary original own part particular parts perfect period person place possible
    present previous principal real reason remarkable result results same sense short simple single slight
    special strong successive thing things times true usual view way whole woman women year years""")
_NOT_IN_TERMS = FUNCTION_WORDS | IRREGULAR_VERBS | OPENERS | _VAGUE


def recurring_terms(text: str) -> list[str]:
    """The learned phrases, such as "natural selection", that a text uses again and again in lower case."""

    @cache
    def is_content(word: str) -> bool:
        return len(word) > 2 and word.islower() and word not in _NOT_IN_TERMS and not word.endswith("ly")

    singles: Counter[str] = Counter()
    pairs: Counter[str] = Counter()  # those that stand by themselves
    for content, tokens in groupby(map(re.Match.group, _TOKEN.finditer(text)), is_content):
        if content:
            phrase = list(tokens)
            singles.update(phrase)
            if len(phrase) == 2:
                pairs[" ".join(phrase)] += 1
    enough = MIN_USES + len(text) // CHARACTERS_A_USE
    terms = []
    for term, uses in pairs.items():
        if uses >= enough and _LEARNED.search(term) and not term.endswith(_NOT_NOUNS):
            rarer = min(singles[word] for word in term.split())
            if uses >= MIN_SHARE * rarer:
                terms.append(term)
    return terms
