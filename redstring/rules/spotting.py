"""Finding likely names without a model."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from ..records import UNTYPED, normalise
from ..text.locating import Locator
from ..text.sentences import sentence_spans
from . import words as w
from .name_bounds import (
    COMMON_ENDING,
    GIVEN_MONTHS,
    Gap,
    continues,
    find_subject,
    find_titles,
    without_titles,
)
from .name_types import guess_types
from .plurals import other_numbers
from .rosters import listed_lines, speakers
from .terms import recurring_terms
from .tokens import END, MAX_WORDS, Token, Tokens, is_heading, spelling, tokenise

_NEVER_ALONE = w.FUNCTION_WORDS.union(w.TITLES, w.OFFICES, w.DIVISIONS, w.NAME_SUFFIXES, w.GENERIC, w.HEADS)
_NEVER_ALONE = (_NEVER_ALONE | w.LETTERS_AFTER_NAMES) - {"congress", "senate"}
_NEVER_ALONE |= w.words("hers mine myself ours ourselves theirs yours yourself yourselves")
_POSTS = (
    w.TITLES
    | w.OFFICES
    | w.TYPE_NOUNS["person"]
    | {"bachelor", "of", "and", "administration", "law", "war", "works"}
)
_NUMBERED = re.compile(r"\d+(?:st|nd|rd|th) (?:organization|place|event)|\d{4}(?:-\d+)? event")
_TWO_OBJECTS = w.words("gave gives showed shows telling tells told")
_UNIT = re.compile(r"[kmMGT]?(?:W|Wh|Hz|B|V|Pa|eV|J)|[A-Z]{2}")


class Spot(NamedTuple):
    """A likely name at `text[start:end]`, and a guess at its type."""

    start: int
    end: int
    name: str
    type: str


def spot(text: str, terms: Iterable[str] = ()) -> list[Spot]:
    """Every likely name in a whole document, in order and without overlaps.

    `terms` are always spotted, in any case and either number, unless they are part of a longer name. So are
    the lower-case phrases that the document keeps returning to. All spots of one name have the same type.

    >>> [found.name for found in spot("In May, Ada Lovelace's notes reached the Bank of England.")]
    ['Ada Lovelace', 'Bank of England']
    """
    recurring, locator = recurring_terms(text), Locator(text)
    terms = [terms] if isinstance(terms, str) else list(terms)
    given = locator.find_all([*terms, *(form for term in terms for form in other_numbers(term))])
    speaking = speakers(text)
    spans = sorted([*given, *_Reader(text, locator).names()], key=lambda span: span[0] - span[1])
    taken = bytearray(len(text))
    spots = []
    for start, end in [*speaking, *spans, *locator.find_all(recurring)]:
        if not any(taken[start:end]):
            taken[start:end] = b"\1" * (end - start)
            spots.append(Spot(start, end, " ".join(text[start:end].split()), UNTYPED))
    types = guess_types(text, spots) | dict.fromkeys(map(normalise, recurring), "concept")
    types |= {normalise(text[start:end]): "person" for start, end in speaking}
    return sorted(found._replace(type=types.get(normalise(found.name), UNTYPED)) for found in spots)


class _Reader:
    """Reads capitalised names, with the whole document as evidence for the doubtful ones."""

    def __init__(self, text: str, locator: Locator) -> None:
        self.text, self.locator = text, locator
        sentences = [list(tokenise(text, *span)) for span in sentence_spans(text)]
        listed = set(listed_lines(sentences, {token.text for tokens in sentences for token in tokens}))
        body = []
        self.headings = []
        for i, tokens in enumerate(sentences):
            if i in listed:  # where even the first capital marks a name
                body.append([token._replace(opens=False) for token in tokens])
            elif is_heading(text, tokens):
                self.headings.append(tokens)
            else:
                body.append(tokens)
        # How words, and pairs of them, are spelled where a capital means something.
        self.inside = Counter(t.text for tokens in body for t in tokens if not t.opens)
        self.inside.update(
            spelling(pair) for tokens in body for pair in pairwise(tokens) if pair[1].capital > pair[0].opens
        )
        self.body = [(tokens, list(self._runs(tokens))) for tokens in body]
        # How often each run is seen, and each two runs with the small words between them.
        self.seen: Counter[str] = Counter()
        for tokens, runs in self.body:
            bridged = [slice(a.start, b.stop) for a, b in pairwise(runs) if b.start - a.stop <= 2]
            self.seen.update(spelling(tokens[run]) for run in runs + bridged)

    def names(self) -> Iterator[tuple[int, int]]:
        """The spans of the names. They may overlap."""
        yield from self._titles()
        known = set()
        for tokens, runs in self.body:
            for name in self._names(tokens, runs):
                known.add(spelling(name).lower())
                yield name[0].start, name[-1].end
        for tokens in self.headings:  # where capitals say nothing
            for name in self._names(tokens, list(self._runs(tokens))):
                if spelling(name).lower() in known:
                    yield name[0].start, name[-1].end

    def _titles(self) -> Iterator[tuple[int, int]]:
        """Every use of a name that the text marks out once, by defining or quoting it."""
        spans = [span for tokens, _ in self.body for span in find_titles(self.text, tokens)]
        spans += [span for tokens, _ in self.body[:1] for span in find_subject(self.text, tokens)]
        yield from spans
        titles = {self.text[start:end] for start, end in spans}
        yield from (span for span in self.locator.find_all(titles) if self.text[slice(*span)] in titles)

    def _names(self, tokens: Tokens, runs: list[slice]) -> Iterator[Tokens]:
        joined = runs[:1]
        for left, right in pairwise(runs):
            close = right.start - left.stop <= 2 and right.stop - joined[-1].start <= MAX_WORDS
            if close and (
                Gap(tokens, joined[-1], right).is_inside_a_name() or self._recur_together(tokens, left, right)
            ):
                right = slice(joined.pop().start, right.stop)
            joined.append(right)
        for run in joined:
            name = tokens[run]
            before = tokens[run.start - 1].key if run.start else ""
            dated = name[-1].key == "awards" or name[0].key == "century"
            kind = "event" if dated else w.HEADS.get(name[-1].key)
            if name[0].key == "the" and len(name) > 2:
                name = name[1:]
            elif _NUMBERED.fullmatch(f"{before} {kind}"):
                name = [tokens[run.start - 1], *name]
            elif before in ("of", "the") and self._is_stray(name):
                continue  # "Director of Research"
            elif before in _TWO_OBJECTS and self._is_two_names(name):
                yield name[:1]  # "told Anna Holt had left"
                name = name[1:]
            yield from filter(self._is_name, without_titles(name))

    def _is_stray(self, name: Tokens) -> bool:
        return len(name) == 1 and name[0].key in w.ORDINARY and self.seen[name[0].text] < 2

    def _is_two_names(self, name: Tokens) -> bool:
        return len(name) == 2 and self.seen[spelling(name)] == 1 < min(self.seen[t.text] for t in name)

    def _runs(self, tokens: Tokens) -> Iterator[slice]:
        """The unbroken stretches of capitalised words."""
        stop = 0
        for start, token in enumerate(tokens):
            if start >= stop and token.capital and not self._is_common(tokens, start):
                stop = start + 1
                while stop - start < MAX_WORDS and continues(tokens, stop):
                    stop += 1
                yield slice(start, stop)

    def _is_common(self, tokens: Tokens, i: int) -> bool:
        """Whether a capitalised word is an ordinary one, and so cannot begin a name."""
        token, following = tokens[i], [*tokens[i + 1 : i + 4], END, END]
        after = following[0]
        continued = after.capital and continues(tokens, i + 1)
        if token.text == "I" or after.key == "'t" or token.key in ("cf", "e.g", "i.e", "viz"):
            return True
        if token.key in w.CALENDAR or (token.key in w.SHORT_MONTHS and after.text == "."):
            named = token.key in GIVEN_MONTHS or after.key in w.HEADS or after.key in ("night", "morning")
            return not (continued and named and not token.opens)  # "April Holt", "October Revolution"
        if i and tokens[i - 1].text[-1].isdigit() and _UNIT.fullmatch(token.text):
            return True
        if not token.opens:
            leads = continued or (token.key in w.ADVERBS and after.key in w.PREPOSITIONS)  # "Back to Earth"
            return token.key in w.FUNCTION_WORDS and not (leads or token.text.isupper())
        if continued and (self.inside[spelling([token, after])] or token.text[-1] == "."):
            return token.key == "the"
        if token.key in w.FUNCTION_WORDS or w.NOUNS.get(token.key) == "person":
            return token.text != "US" and token.key not in w.HONORIFICS
        lower = self.inside[token.text.lower()] + (token.key in w.ORDINARY)
        if self.inside[token.text] > lower or token.key in w.TITLES or not token.text[1:].islower():
            return False
        if continued or after.key in ("dynasty", "railway"):
            inflected = token.key in w.IRREGULAR_VERBS or re.search(r"\w{5}(?:ly|ed|ing)$", token.key)
            return bool(inflected or (lower and after.key not in w.HEADS and token.key != "new"))
        if after.key == "of" and token.key in w.HEADS:
            return not any(t.capital for t in following)
        ordinary = lower or token.key in w.IRREGULAR_VERBS or COMMON_ENDING.search(token.text)
        return bool(ordinary) or not (token.key in w.COUNTRIES or _reads_as_subject(token, *following[:2]))

    def _recur_together(self, tokens: Tokens, left: slice, right: slice) -> bool:
        """Whether two runs are seen together so often, and apart so seldom, that they must be one name."""
        link = " ".join(token.key for token in tokens[left.stop : right.start])
        both = slice(left.start, right.stop)
        together, first, second = (self.seen[spelling(tokens[run])] for run in (both, left, right))
        if link in ("'s", ":") and 2 <= together == (first if link == "'s" else second):
            return True
        share = 4 if link == "and the" else 2
        return link in ("of", "of the", "and the", "'s") and together >= max(3, second / share)

    def _is_name(self, name: Tokens) -> bool:
        first = name[0]
        division = first.key in w.DIVISIONS or first.key[:-1] in w.DIVISIONS
        if division and re.fullmatch(r"[\d.]+|[IVXL]+\.?|[A-Z]", name[-1].text):
            return False
        if all(len(t.key) < 2 or t.key in _POSTS or t.key.isdigit() for t in name):
            return False
        if name[-1].key in w.PERIODS and len(name) < 3:
            return False
        if first.text in ("US", "WHO"):
            return True
        if all(t.text.isupper() and (self.inside[t.key] or t.key in w.FUNCTION_WORDS) for t in name):
            return False  # in capitals for stress
        lower, upper = self.inside[first.text.lower()], self.inside[first.text]
        common = first.key in _NEVER_ALONE or (first.text.istitle() and lower > 3 * (upper - 1) and lower > 0)
        return len(name) > 1 or not (common or re.fullmatch(r"[IVX]+", first.text))


def _reads_as_subject(token: Token, after: Token, second: Token) -> bool:
    """Whether what follows an unknown first word is what follows a name: a verb, "'s", or another name."""
    if (
        not token.text.isascii()
        or after.key in ("'s", "(", "[")
        or (after.key in w.PARTICLES and second.capital)
    ):
        return True
    if after.key.isdigit():
        return len(after.key) < 4
    if after.key in ("and", ","):
        return (second.capital and second.text != "I") or second.key in ("who", "a", "an")
    verb = second.key if after.key in w.ADVERBS or after.key.endswith("ly") else after.key
    if verb in w.AUXILIARIES:
        return verb not in ("are", "were", "have", "do") and (verb[-1] == "s" or token.key[-1] != "s")
    if re.search(r"(?:[^aeiousy]|[^aeiou]ie)s$", token.key):  # a plural: "Critics noted"
        return False
    return verb in w.IRREGULAR_VERBS or (verb not in w.FUNCTION_WORDS and verb.endswith(("ed", "s")))
