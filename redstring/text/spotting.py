"""Finding likely names without a model."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from ..records import UNTYPED, normalise
from . import words as w
from .sentences import sentence_spans
from .terms import LETTER, find_terms, recurring_terms

Span = tuple[int, int]

_TOKEN = re.compile(
    rf"""https?://\S+ | (?:[^\W\d_]\.){{2,}}+ | (?i:{"|".join(sorted(w.ABBREVIATIONS | w.NAME_SUFFIXES))})\.
    | [^\W\d_]\.(?=\s+(?!(?:The|He|She|It|In|This|They|We|But)\s)\w)
    | {LETTER}++(?:(?:[-&]|(?<=\d)[.,/:](?=\d)|\.(?=com\b|org\b)|['’](?!(?i:s|d|m|t|ll|re|ve)\b)){LETTER}++)*+
      (?:\+\+|(?<=\b[A-Z])\#)?
    | ['’](?i:s|d|m|t|ll|re|ve)\b | \S""",
    re.VERBOSE,
)
_PREFIX = re.compile(r"(?:(?!al-|el-)[a-z]{2,9}-)?")  # "non-" in "non-Euclidean"
_SUFFIX = re.compile(r"-(?:[a-z]{2,20}ed|born|led|like|style|era|speaking|language|winning|built|made|born)$")
_COMMON_ENDING = re.compile(
    r"(?:[a-z]{3}(?:ly|ing|ed|tion|sion|ment|ness|ity|ship|ous|ful|ical|ive|able)s?|-[a-z]+)$"
)
_QUOTED = re.compile(r"""(?<!\w)["“″«_*]([^\W_][^"“”″«»_*\n]{1,80}?)[,.]?["”″»_*](?!\w)""")
_SMALL = w.ARTICLES | w.PREPOSITIONS | w.PARTICLES | {"and", "or", "'s", "’s"}
_HEAD_TYPES = {word: type for type, heads in w.TYPE_HEADS.items() for word in heads}
_NOUN_TYPES = {word: type for type, nouns in w.TYPE_NOUNS.items() for word in nouns}
_NEVER_ALONE = w.FUNCTION_WORDS | w.CALENDAR | w.TITLES | w.DIVISIONS | w.ABBREVIATIONS | w.NAME_SUFFIXES
_OPENERS = w.FUNCTION_WORDS | w.OPENERS
_MAX_WORDS = 12


class Spot(NamedTuple):
    """A likely name at `text[start:end]`, and a guess at its type."""

    start: int
    end: int
    name: str
    type: str


class _Token(NamedTuple):
    start: int
    end: int
    text: str
    key: str  # as the word lists spell it
    capital: bool
    opens: bool  # stands where any word would have a capital


def spot(text: str, terms: Iterable[str] = ()) -> list[Spot]:
    """Every likely name in a whole document, in order and without overlaps.

    `terms` are always spotted, in any case, unless they are part of a longer name. So are the lower-case
    phrases that the document keeps returning to. All spots of one name have the same type.

    >>> [found.name for found in spot("In May, Ada Lovelace's notes reached the Bank of England.")]
    ['Ada Lovelace', 'Bank of England']
    """
    recurring = recurring_terms(text)
    given = list(find_terms(text, [terms] if isinstance(terms, str) else terms))
    names = _Reader(text).names()
    taken = bytearray(len(text))
    spans = []
    for start, end in [*_widened(given, names), *names, *find_terms(text, recurring)]:
        if not any(taken[start:end]):
            taken[start:end] = b"\1" * (end - start)
            spans.append((start, end))
    spots = [Spot(start, end, " ".join(text[start:end].split()), UNTYPED) for start, end in sorted(spans)]
    types = _guess_types(text, spots) | dict.fromkeys(map(normalise, recurring), "concept")
    return [found._replace(type=types.get(normalise(found.name), UNTYPED)) for found in spots]


class _Reader:
    """Reads capitalised names, with the whole document as evidence for the doubtful ones."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.body: list[list[_Token]] = []
        self.headings: list[Span] = []
        for start, end in sentence_spans(text):
            tokens = list(_tokens(text, start, end))
            if _is_heading(text, tokens):
                self.headings.append((start, end))
            else:
                self.body.append(tokens)
        self.inside = Counter(t.text for tokens in self.body for t in tokens if not t.opens)
        self.pairs = Counter(
            (a.text, b.text) for tokens in self.body for a, b in pairwise(tokens) if b.capital and not a.opens
        )

    def names(self) -> list[Span]:
        sentences = [(tokens, list(self._runs(tokens))) for tokens in self.body]
        self.runs = Counter(_spelling(tokens, *run) for tokens, runs in sentences for run in runs)
        self.bridges = Counter(
            _spelling(tokens, a[0], b[1])
            for tokens, runs in sentences
            for a, b in pairwise(runs)
            if b[0] - a[1] <= 2
        )
        spans = []
        for tokens, runs in sentences:
            spans += self._quoted(tokens)
            for first, last in self._joined(tokens, runs):
                for part in _without_titles(tokens[first:last]):
                    if self._is_name(part):
                        spans.append((part[0].start, part[-1].end))
        # A heading's capitals say nothing, so only names known from the body count there.
        known = {
            name.casefold()
            for start, end in spans
            if self.inside[(name := self.text[start:end]).lower()] == 0
        }
        headings = list(_tokens_only(self.text, self.headings))
        return spans + list(find_terms("".join(headings), known))

    def _runs(self, tokens: list[_Token]) -> Iterator[Span]:
        """Unbroken stretches of capitalised words, as ranges of tokens."""
        i = 0
        while i < len(tokens):
            first = i
            i += 1
            if not tokens[first].capital or self._is_common(tokens, first):
                continue
            while i < len(tokens) and i - first < _MAX_WORDS and _continues(tokens, i):
                i += 1
            yield first, i

    def _is_common(self, tokens: list[_Token], i: int) -> bool:
        """Whether a capitalised word is an ordinary one, and so cannot begin a name."""
        token = tokens[i]
        after = tokens[i + 1] if i + 1 < len(tokens) else None
        continued = after is not None and after.capital and _continues(tokens, i + 1)
        if token.text == "I" or (after and after.key in ("'t", "’t")):
            return True
        if token.key in w.CALENDAR:
            return not (continued and token.key in ("april", "may", "june", "august"))
        if not token.opens:
            return token.key in w.FUNCTION_WORDS and not continued and not token.text.isupper()
        if after and continued and (self.pairs[token.text, after.text] or token.text[-1] == "."):
            return token.key == "the"
        if token.key in _OPENERS:
            return not (token.text.isupper() and self.inside[token.text] and len(token.text) > 1)
        lower, upper = self.inside[token.text.lower()], self.inside[token.text]
        if upper > lower or token.key in w.TITLES or not token.text[1:].islower():
            return False
        ordinary = token.key in w.IRREGULAR_VERBS or bool(_COMMON_ENDING.search(token.text))
        if after and continued:
            return (ordinary and token.key.endswith(("ly", "ing", "ed")) and len(token.key) > 6) or (
                lower > 0 and after.key not in _HEAD_TYPES and token.key != "new"
            )
        if after and after.key == "of" and token.key in _HEAD_TYPES:
            return not any(t.capital for t in tokens[i + 2 : i + 4])
        return lower > 0 or ordinary or not _reads_as_subject(token, tokens[i + 1 : i + 4])

    def _joined(self, tokens: list[_Token], runs: list[Span]) -> Iterator[Span]:
        """The runs, with those joined that the small words between them make into one name."""
        if not runs:
            return
        first, last = runs[0]
        for left, right in pairwise(runs):
            if not (right[1] - first <= _MAX_WORDS and self._belong_together(tokens, first, left, right)):
                yield first, last
                first = right[0]
            last = right[1]
        yield first, last

    def _belong_together(self, tokens: list[_Token], first: int, left: Span, right: Span) -> bool:
        between = [t.key.replace("’", "'") for t in tokens[left[1] : right[0]]]
        if not 0 < len(between) <= 2 or not _SMALL.issuperset(between):
            return False
        if w.PARTICLES.issuperset(between):
            return True
        link = " ".join(between)
        end, rest = tokens[left[1] - 1].key, [t.key for t in tokens[right[0] : right[1]]]
        if end in w.JOB_TITLES or rest[0] in w.TITLES:
            return False
        head, next_head = _HEAD_TYPES.get(end), _HEAD_TYPES.get(rest[-1])
        single = left[1] - first == 1
        # A pair that recurs, and whose second half is hardly seen without the first, is one name.
        together = self.bridges[_spelling(tokens, left[0], right[1])]
        fixed = together >= 3 and together >= 0.6 * self.runs[_spelling(tokens, *right)]
        if link in ("of", "of the"):
            return (
                fixed
                or single
                or (
                    head is not None
                    and (head != "place" or left[1] - first <= 2 and not next_head)
                    and not (next_head and link == "of the" and left[1] - first > 2)
                )
            )
        if link in ("for", "for the", "on"):
            return (
                head in ("organization", "work", "event")
                and end[-1] != "s"
                and not (next_head and next_head == head)
            )
        if link == "'s":
            return (
                fixed
                or (len(rest) == 1 and next_head is not None)
                or tokens[first].key in ("st", "people", "women", "children")
                or end in w.HONORIFICS
            )
        if link == "and":
            inner = [t.key for t in tokens[first : left[0]]]
            if inner and inner[-1] in ("of", "for", "on") and not head and not next_head:
                return (
                    _HEAD_TYPES.get(inner[-2]) in ("organization", "work")
                    and self.runs[_spelling(tokens, *right)] == together
                )
            return (
                next_head == "organization"
                and not head
                and 1 < len(rest) < 4
                and first > 0
                and tokens[first - 1].key == "the"
                and self.runs[_spelling(tokens, *left)] == together
            )
        if link == "the":
            return len(rest) == 1 and rest[0] in (
                "great",
                "elder",
                "younger",
                "conqueror",
                "terrible",
                "bold",
                "baptist",
            )
        return link in ("and the", "upon") and (fixed or link == "upon" and single)

    def _quoted(self, tokens: list[_Token]) -> Iterator[Span]:
        """Titles in quotation marks or italics: "Gone with the Wind"."""
        for match in _QUOTED.finditer(self.text, tokens[0].start, tokens[-1].end):
            parts = match[1].split()
            titled = all(not part[0].islower() or part in _SMALL for part in parts) and parts[-1][0].isupper()
            spoken = (
                re.search(r"[,!?]", match[1])
                or match.start() == tokens[0].start
                or parts[0].rstrip(".").lower() in w.TITLES
            )
            if len(parts) > 1 and titled and not spoken and parts[-1] != "I":
                yield match.start(1), match.start(1) + len(match[1].rstrip())

    def _is_name(self, tokens: list[_Token]) -> bool:
        token = tokens[0]
        if (
            token.key in w.DIVISIONS
            and len(tokens) == 2
            and re.fullmatch(r"[\d.]+|[IVXL]+\.?|[A-Z]", tokens[1].text)
        ):
            return False
        if all(
            len(t.key) < 2 or t.key in w.JOB_TITLES or t.key in w.CALENDAR or t.key.isdigit() for t in tokens
        ):
            return False
        if len(tokens) > 1:
            return True
        lower = self.inside[token.text.lower()]
        if token.text.isupper():  # an acronym, unless it is a numeral or a word in capitals for stress
            return not (
                re.fullmatch(r"[IVX]+", token.text)
                or (lower and len(token.text) > 2)
                or (token.key in _NEVER_ALONE and token.key not in ("us", "who"))
            )
        return (
            token.key not in _NEVER_ALONE
            and token.key not in _HEAD_TYPES
            and lower <= 3 * self.inside[token.text]
        )


def _tokens_only(text: str, spans: list[Span]) -> Iterator[str]:
    end = 0
    for start, stop in spans:
        yield " " * (start - end - 1) + "\0" * (start > end) + text[start:stop]
        end = stop


def _widened(terms: list[Span], names: list[Span]) -> Iterator[Span]:
    """The spans of the terms that do not lie inside a longer name."""
    reach = {i: (start, end) for start, end in names for i in range(start, end)} if terms else {}
    for start, end in terms:
        name = reach.get(start, (start, end))
        if name == (start, end) or name[1] < end:
            yield start, end


def _tokens(text: str, start: int, end: int) -> Iterator[_Token]:
    opens, previous = True, ""
    for match in _TOKEN.finditer(text, start, end):
        word, (first, last) = match[0], match.span()
        if "-" in word and not word.islower():
            first += prefix.end() if (prefix := _PREFIX.match(word)) else 0
            last -= len(suffix[0]) if (suffix := _SUFFIX.search(word)) else 0
            word = text[first:last] or word
        capital = word[0].isupper() or (not word.islower() and word[0].islower() and "/" not in word)
        yield _Token(first, last, word, word.lower().rstrip(".") or word, capital, opens)
        if word[0].isalpha() or (word[0].isdigit() and first > start):
            opens = False
        elif word in ":“‘\"'|" and (word in ":|" or (previous in ",:—-" and text[last : last + 1].isalpha())):
            opens = True
        previous = word


def _spelling(tokens: list[_Token], first: int, last: int) -> str:
    return " ".join(token.text for token in tokens[first:last])


def _is_heading(text: str, tokens: list[_Token]) -> bool:
    start, end = tokens[0].start, tokens[-1].end
    letters = [t for t in tokens if t.text[0].isalpha()]
    if tokens[0].text in "#=" or (len(letters) > 1 and text[start:end].isupper()):
        return True
    own_line = (
        text[start - 1 : start] in ("", "\n")
        and text[end : end + 3].lstrip(" \r")[:1] == "\n"
        and end + 3 < len(text)
    )
    return (
        own_line
        and tokens[0].text[0].isalnum()
        and tokens[-1].text not in '"”’!?'
        and len(letters) <= _MAX_WORDS
        and all(t.capital or t.key in _SMALL for t in letters)
    )


def _continues(tokens: list[_Token], i: int) -> bool:
    """Whether a token carries on the name that the one before it is part of."""
    previous, token = tokens[i - 1], tokens[i]
    after = tokens[i + 1] if i + 1 < len(tokens) else token
    if previous.text.isdigit():
        return False
    if token.text.isdigit():  # "Apollo 11", but not "in Paris 11 years later"
        counts = (
            after.key in w.CALENDAR
            or after.key in "%–-"
            or (after.text.islower() and after.key[-1] == "s" and after.key not in w.FUNCTION_WORDS)
            or after.key in ("km", "m", "percent", "million")
        )
        return len(token.text) <= 3 and not counts and previous.key not in w.CALENDAR
    if token.text == "I":
        return (
            after is token
            or not after.text.islower()
            and after.text[0] not in "'’"
            or previous.key == "war"
            or after.key in ("of", "and", "in")
        )
    if token.key in w.CALENDAR:
        return (
            token.capital
            and not after.text[0].isdigit()
            and token.key in ("may", "march", "june", "august", "april")
        )
    return (
        token.capital
        and (token.key not in ("the", "he", "she", "it"))
        and not (token.key in ("mr", "mrs", "miss", "dr") and previous.key not in w.TITLES)
    )


def _reads_as_subject(token: _Token, following: list[_Token]) -> bool:
    """Whether what follows an unknown first word is what follows a name: a verb, "'s", or another name."""
    if not token.text.isascii() or not following:
        return not token.text.isascii()
    keys = [t.key for t in following] + ["", ""]
    if keys[0] in ("'s", "’s", "(") or keys[0] in w.PARTICLES:
        return True
    if keys[0] in ("and", ","):
        return (len(following) > 1 and following[1].capital and following[1].text != "I") or keys[1] in (
            "who",
            "a",
            "an",
        )
    verb = keys[1] if keys[0] in w.ADVERBS or keys[0].endswith("ly") else keys[0]
    if verb in ("is", "was", "has", "does"):
        return True
    if re.search(r"[^aeiousy]s$|[^aeiou]ies$|[^l]es$", token.key) and token.key not in (
        "james",
        "charles",
        "jones",
        "holmes",
    ):
        return False
    return (
        verb in w.IRREGULAR_VERBS
        or verb in w.AUXILIARIES - {"are", "were", "have"}
        or (verb not in w.FUNCTION_WORDS and verb.endswith(("ed", "s")))
    )


def _without_titles(tokens: list[_Token]) -> Iterator[list[_Token]]:
    """Split "French President Charles de Gaulle" into the names on either side of the title."""
    keys = [t.key for t in tokens]
    titles = [i for i, key in enumerate(keys) if key in w.TITLES]
    first = titles[0] if titles else 0
    last = first
    while last < len(keys) and keys[last] in w.TITLES:
        last += 1
    rest = keys[last:]
    if (
        not titles
        or any(
            key in _HEAD_TYPES
            for key in rest[1:] + rest[:1] * (keys[last - 1] not in ("mr", "mrs", "miss", "ms", "dr"))
        )
        or _SMALL.intersection(keys[:first])
    ):
        yield tokens
    elif not rest or rest[0] in _SMALL:
        if (
            keys[last - 1] in w.HONORIFICS or keys[last - 1] == "general" and first
        ):  # "Stephen King", "Duke of York"
            yield tokens
        elif first:
            yield tokens[:first]
    elif first and keys[first] in w.HONORIFICS and rest[0] in w.NAME_SUFFIXES:
        yield tokens
    else:
        if first and keys[first - 1] not in w.OFFICES:
            yield tokens[:first]
        keep = keys[last - 1] in w.HONORIFICS and (
            len(rest) == 1 or keys[last - 1] in ("mrs", "madame", "mme")
        )
        yield tokens[last - keep :]


def _guess_types(text: str, spots: list[Spot]) -> dict[str, str]:
    """A type for each normalised name that has cues, by a vote over all its spots."""
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for found in spots:
        before = re.findall(
            r"\w+|[^\w\s.]|\.", text[max(0, found.start - 30) : found.start].lower().replace("dr.", "dr")
        )
        for type, weight in _cues(found.name, ["", "", *before], text[found.end : found.end + 70]):
            votes[normalise(found.name)][type] += weight
    # A person's short forms and full name share their cues.
    full = {name: name.split() for name in {normalise(s.name) for s in spots if _PERSONAL.fullmatch(s.name)}}
    alone = {normalise(s.name) for s in spots}
    for name, parts in sorted(full.items()):
        if parts[-1] in alone and votes[name]["person"] >= votes[name].total() / 2:
            votes[name]["person"] += 1
    best = {name: cues.most_common(1)[0][0] for name, cues in votes.items() if cues}
    for name, parts in sorted(full.items()):
        if best.get(name) == "person":
            for part in (parts[0], parts[-1]):
                if best.get(part) is None or votes[part][best[part]] < 3:
                    best[part] = "person"
    return best


_PERSONAL = re.compile(r"(?:[^\W\d_][^\sA-Z\d]+ |[A-Z]\. ?){1,4}[^\W\d_][^\s\d]*[^\sA-Z\d]")
_IS_A = re.compile(r"(?: \([^()]{0,45}\))?(?:,| is| was) (?:an?|the) ((?:[\w-]+ ?){1,5})")
_HUMAN = re.compile(
    r",? (?:who|whose|said|says|asked|replied|cried|wrote|writes|married|died|told|thought|argued|was born|and (?:his|her)|himself|herself)\b| \((?:born|[^()]{0,20}\d{4} ?[–-])|['’]s (?:father|mother|wife|husband|son|daughter|death)\b"
)


def _cues(name: str, before: list[str], after: str) -> Iterator[tuple[str, float]]:
    keys = name.lower().replace(".", "").split() or [""]
    head = next((key for key, link in pairwise(keys) if link in ("of", "for", "on")), keys[-1])
    if keys[0] in w.HONORIFICS and (len(keys) == 2 or head not in _HEAD_TYPES):
        yield "person", 9
    elif len(keys) > 1 and (type := _HEAD_TYPES.get(head)):
        yield type, 5
    elif keys[0] in ("lake", "mount", "mt", "cape", "fort", "port", "san", "north", "south", "east", "west"):
        yield "place", 3
    elif re.search(r"\b[A-Z]\. [A-Z][a-z]", name) and not re.match(r"\w\.\w\.", name):
        yield "person", 3
    if (
        before[-1] in w.TITLES
        or before[-1] in ("said", "asked", "replied", "cried", "married")
        or _HUMAN.match(after)
    ):
        yield "person", 3
    if type := _NOUN_TYPES.get(before[-2] if before[-1] in ("of", ",") else before[-1]):
        if before[-1] != "of" or type == "place":
            yield type, 3
    if described := _IS_A.match(after):
        for noun in takewhile(lambda word: word not in w.PREPOSITIONS, described[1].split()):
            if noun in _NOUN_TYPES:
                yield _NOUN_TYPES[noun], 4
    if before[-1] in ("in", "near") and not re.match(r"['’]s| [a-z]{4,}(?<!ed)s\b", after):
        yield "place", 1
    if (
        before[-1] in ('"', "“", "_", "*")
        and after.lstrip(",.")[:1] in ('"', "”", "_", "*")
        and before[-2].isalpha()
    ):
        yield "work", 2
