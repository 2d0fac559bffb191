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

_CLITIC = r"(?i:s|d|m|t|ll|re|ve)\b"
_TOKEN = re.compile(
    rf"""https?://\S+ | Ph\.D\.? | [A-Z]{{1,3}}\$ | (?:[^\W\d_]\.){{2,}}+
    | (?i:{"|".join(sorted(w.ABBREVIATIONS | w.NAME_SUFFIXES))})\.
    | [^\W\d_]\.(?=\s+\w) | ['’]{_CLITIC}
    | {LETTER}++ (?: (?:[-&] | (?<=\d)[.,/:](?=\d) | \.(?=com\b|org\b) | ['’](?!{_CLITIC})) {LETTER}++ )*+
      (?:\+\+ | (?<=\b[A-Z])\#)?
    | \S""",
    re.VERBOSE,
)
# "non-" and "-born" are no part of a name.
_AFFIXED = re.compile(
    r"(?:(?!al-|el-)[a-z]{2,9}-|Mid-)?(.+?)(?:-(?:[a-z]{1,9}(?:ed|ing)|born|like|style|era|class))?"
)
_COMMON_ENDING = re.compile(r"(?:[a-z]{3}(?:ly|ing|ed|[st]ion|[ae]nt|ness|ity|ship|ous|ful|ical|ive|ble)s?)$")
_QUOTED = re.compile(r"""(?<!\w)["“″«_*]([^\W_][^"“”″«»_*\n]{1,80}?)[,.]?["”″»_*](?!\w)""")
_SMALL = w.ARTICLES | w.PREPOSITIONS | w.PARTICLES | {"and", "or", "'s", "'"}
_HEADS = {word: type for type, heads in w.TYPE_HEADS.items() for word in heads}
_NOUNS = {word: type for type, nouns in w.TYPE_NOUNS.items() for word in nouns}
_NEVER_ALONE = w.FUNCTION_WORDS.union(w.TITLES, w.OFFICES, w.DIVISIONS, w.NAME_SUFFIXES, w.GENERIC, _HEADS)
_NEVER_ALONE |= w.LETTERS_AFTER_NAMES
_POSTS = w.TITLES | w.OFFICES | {"bachelor", "of"}
_GIVEN_MONTHS = w.words("april may june august")
_FORMS_OF_ADDRESS = w.words("mr mrs miss ms dr")
_OWNERS = w.words("st people women children")
_NUMBERED = re.compile(r"\d+(?:st|nd|rd|th) (?:organization|place|event)|\d{4}(?:-\d+)? event")
_UNIT = re.compile(r"[kmMGT]?(?:W|Wh|Hz|B|V|Pa|eV|J)|[A-Z]{2}")
_MAX_WORDS = 12
_CONTEXT = 140  # characters after a name that are read for its type

_PERSONAL = re.compile(r"(?:[^\W\d_][^\sA-Z\d]+ |[A-Z]\. ?){1,4}[^\W\d_][^\s\d]*[^\sA-Z\d]")
_IS_A = re.compile(r"(?: \([^()]{0,60}\))?(?:, an?|(?: is| was) (?:an?|the)|, the(?= \w+ of)) ([\w -]+)")
_HUMAN = re.compile(
    r""",?\ (?:who|said|says|asked|replied|cried|wrote|married|died|told|thought|was\ born|h\w\wself)\b
    | \ \((?:born|[^()]{0,20}\d{4}\ ?[–-]\ ?\w+\ )
    | ['’]s\ (?:father|mother|wife|husband|son|daughter|death)\b""",
    re.VERBOSE,
)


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


_Tokens = list[_Token]
_END = _Token(0, 0, ".", ".", False, False)


def spot(text: str, terms: Iterable[str] = ()) -> list[Spot]:
    """Every likely name in a whole document, in order and without overlaps.

    `terms` are always spotted, in any case, unless they are part of a longer name. So are the lower-case
    phrases that the document keeps returning to. All spots of one name have the same type.

    >>> [found.name for found in spot("In May, Ada Lovelace's notes reached the Bank of England.")]
    ['Ada Lovelace', 'Bank of England']
    """
    recurring = recurring_terms(text)
    given = find_terms(text, [terms] if isinstance(terms, str) else terms)
    spans = sorted([*given, *_Reader(text).names()], key=lambda span: span[0] - span[1])
    taken = bytearray(len(text))
    spots = []
    for start, end in [*spans, *find_terms(text, recurring)]:
        if not any(taken[start:end]):
            taken[start:end] = b"\1" * (end - start)
            spots.append(Spot(start, end, " ".join(text[start:end].split()), UNTYPED))
    types = _guess_types(text, spots) | dict.fromkeys(map(normalise, recurring), "concept")
    return sorted(found._replace(type=types.get(normalise(found.name), UNTYPED)) for found in spots)


class _Reader:
    """Reads capitalised names, with the whole document as evidence for the doubtful ones."""

    def __init__(self, text: str) -> None:
        self.text = text
        sentences = [list(_tokens(text, *span)) for span in sentence_spans(text)]
        body = [tokens for tokens in sentences if not _is_heading(text, tokens)]
        self.headings = [tokens for tokens in sentences if _is_heading(text, tokens)]
        # How words, and pairs of them, are spelled where a capital means something.
        self.inside = Counter(t.text for tokens in body for t in tokens if not t.opens)
        self.inside.update(
            _spelling(pair) for tokens in body for pair in pairwise(tokens) if pair[1].capital > pair[0].opens
        )
        self.body = [(tokens, list(self._runs(tokens))) for tokens in body]
        # How often each run is seen, and each two runs with the small words between them.
        self.seen: Counter[str] = Counter()
        for tokens, runs in self.body:
            bridged = [slice(a.start, b.stop) for a, b in pairwise(runs) if b.start - a.stop <= 2]
            self.seen.update(_spelling(tokens[run]) for run in runs + bridged)

    def names(self) -> Iterator[tuple[int, int]]:
        """The spans of the names. They may overlap."""
        known = set()
        for tokens, runs in self.body:
            yield from _titles(self.text, tokens)
            for name in self._names(tokens, runs):
                known.add(_spelling(name).lower())
                yield name[0].start, name[-1].end
        for tokens in self.headings:  # where capitals say nothing
            for name in self._names(tokens, list(self._runs(tokens))):
                if _spelling(name).lower() in known:
                    yield name[0].start, name[-1].end

    def _names(self, tokens: _Tokens, runs: list[slice]) -> Iterator[_Tokens]:
        joined = runs[:1]
        for left, right in pairwise(runs):
            close = right.start - left.stop <= 2 and right.stop - joined[-1].start <= _MAX_WORDS
            if close and (
                _read_as_one(tokens, joined[-1], right) or self._recur_together(tokens, left, right)
            ):
                right = slice(joined.pop().start, right.stop)
            joined.append(right)
        for run in joined:
            name = tokens[run]
            if name[0].key == "the" and len(name) > 2:
                name = name[1:]
            elif run.start and _NUMBERED.fullmatch(f"{tokens[run.start - 1].key} {_HEADS.get(name[-1].key)}"):
                name = [tokens[run.start - 1], *name]
            yield from filter(self._is_name, _without_titles(name))

    def _runs(self, tokens: _Tokens) -> Iterator[slice]:
        """The unbroken stretches of capitalised words."""
        stop = 0
        for start, token in enumerate(tokens):
            if start >= stop and token.capital and not self._is_common(tokens, start):
                stop = start + 1
                while stop - start < _MAX_WORDS and _continues(tokens, stop):
                    stop += 1
                yield slice(start, stop)

    def _is_common(self, tokens: _Tokens, i: int) -> bool:
        """Whether a capitalised word is an ordinary one, and so cannot begin a name."""
        token, following = tokens[i], [*tokens[i + 1 : i + 4], _END, _END]
        after = following[0]
        continued = after.capital and _continues(tokens, i + 1)
        if token.text == "I" or after.key == "'t" or token.key in ("cf", "e.g", "i.e", "viz"):
            return True
        if token.key in w.CALENDAR or (token.key in w.SHORT_MONTHS and after.text == "."):
            return not (continued and token.key in _GIVEN_MONTHS and not token.opens)
        if i and tokens[i - 1].text[-1].isdigit() and _UNIT.fullmatch(token.text):
            return True
        if not token.opens:
            return token.key in w.FUNCTION_WORDS and not continued and not token.text.isupper()
        if continued and (self.inside[_spelling([token, after])] or token.text[-1] == "."):
            return token.key == "the"
        if token.key in w.FUNCTION_WORDS or _NOUNS.get(token.key) == "person":
            return token.text != "US" and token.key not in w.HONORIFICS
        lower = self.inside[token.text.lower()] + (token.key in w.OPENERS)
        if self.inside[token.text] > lower or token.key in w.TITLES or not token.text[1:].islower():
            return False
        if continued:
            inflected = token.key in w.IRREGULAR_VERBS or re.search(r"\w{5}(?:ly|ed|ing)$", token.key)
            return bool(inflected or (lower and after.key not in _HEADS and token.key != "new"))
        if after.key == "of" and token.key in _HEADS:
            return not any(t.capital for t in following)
        ordinary = lower or token.key in w.IRREGULAR_VERBS or _COMMON_ENDING.search(token.text)
        return bool(ordinary) or not (token.key in w.COUNTRIES or _reads_as_subject(token, *following[:2]))

    def _recur_together(self, tokens: _Tokens, left: slice, right: slice) -> bool:
        """Whether two runs are seen together so often, and apart so seldom, that they must be one name."""
        link = " ".join(token.key for token in tokens[left.stop : right.start])
        both = slice(left.start, right.stop)
        together, first, second = (self.seen[_spelling(tokens[run])] for run in (both, left, right))
        if link in ("'s", ":") and 2 <= together == (first if link == "'s" else second):
            return True
        share = 4 if link == "and the" else 2
        return link in ("of", "of the", "and the", "'s") and together >= max(3, second / share)

    def _is_name(self, name: _Tokens) -> bool:
        first = name[0]
        division = first.key in w.DIVISIONS or first.key[:-1] in w.DIVISIONS
        if division and re.fullmatch(r"[\d.]+|[IVXL]+\.?|[A-Z]", name[-1].text):
            return False
        if all(len(t.key) < 2 or t.key in _POSTS or t.key.isdigit() for t in name):
            return False
        if first.text in ("US", "WHO"):
            return True
        if all(t.text.isupper() and (self.inside[t.key] or t.key in w.FUNCTION_WORDS) for t in name):
            return False  # in capitals for stress
        lower, upper = self.inside[first.text.lower()], self.inside[first.text]
        common = first.key in _NEVER_ALONE or (first.text.istitle() and lower > 3 * (upper - 1) and lower > 0)
        return len(name) > 1 or not (common or re.fullmatch(r"[IVX]+", first.text))


def _tokens(text: str, start: int, end: int) -> Iterator[_Token]:
    opens, previous = True, ""
    for match in _TOKEN.finditer(text, start, end):
        word, first = match[0], match.start()
        if "-" in word and not word.islower() and (core := _AFFIXED.fullmatch(word)):
            word, first = core[1], first + core.start(1)
        capital = word[0].isupper() or (word[0].islower() and not word.islower() and "/" not in word)
        capital = capital and word[-1] != "$"
        key = word.lower().replace("’", "'").rstrip(".") or word
        if key.rpartition("-")[2] in w.JOB_TITLES:  # "Vice-President"
            key = key.rpartition("-")[2]
        yield _Token(first, first + len(word), word, key, capital, opens)
        if word[0].isalpha() or (word[0].isdigit() and first > start):
            opens = False
        elif word in ":|" or (
            word in "“‘\"'" and previous in ",:—-" and text[first + 1 : first + 2].isalpha()
        ):
            opens = True
        previous = word


def _spelling(tokens: Iterable[_Token]) -> str:
    return " ".join(token.text for token in tokens)


def _is_heading(text: str, tokens: _Tokens) -> bool:
    start, end = tokens[0].start, tokens[-1].end
    if tokens[0].text in "#=" or (len(tokens) > 2 and text[start:end].isupper()):
        return True
    own_line = text[start - 1 : start] in "\n" and re.match(r" *\r?\n\s*\S", text[end : end + 20])
    titled = all(t.capital or t.key in _SMALL or t.key.isdigit() or t.key in ".,:" for t in tokens)
    return bool(own_line) and titled and len(tokens) <= _MAX_WORDS


def _continues(tokens: _Tokens, i: int) -> bool:
    """Whether a token carries on the name that the one before it is part of."""
    previous, token, after, *_ = [*tokens[i - 1 : i + 2], _END, _END]
    if previous.text.isdigit():
        return False
    if previous.key in ("route", "highway", "interstate") and token.text[0].isdigit():
        return True
    if token.text.isdigit():  # "Apollo 11", but not "in Paris 11 years later"
        counted = after.text.islower() and after.key not in w.FUNCTION_WORDS and not after.key.endswith("ed")
        counted = (
            (counted and after.key not in w.IRREGULAR_VERBS) or after.key in w.CALENDAR or after.key in "%–"
        )
        return not counted and (len(token.text) <= 3 or _HEADS.get(previous.key) == "event")
    if token.text == "I":
        return previous.key == "war" or after.key in (".", ",", "'s", "of", "and", "in")
    if token.key in w.CALENDAR:
        return token.capital and token.key in _GIVEN_MONTHS and not after.text[0].isdigit()
    fresh = token.key in ("the", "he", "she", "it") or token.key in _FORMS_OF_ADDRESS
    return token.capital and not fresh and token.key not in w.LETTERS_AFTER_NAMES


def _read_as_one(tokens: _Tokens, left: slice, right: slice) -> bool:
    """Whether the small words between two stretches of capitalised ones are those inside a name."""
    so_far, rest = [t.key for t in tokens[left]], [t.key for t in tokens[right]]
    link = " ".join(t.key for t in tokens[left.stop : right.start])
    before, after = (tokens[i].key if 0 <= i < len(tokens) else "" for i in (left.start - 1, right.stop))
    last, head, next_head = so_far[-1], _HEADS.get(so_far[-1]), _HEADS.get(rest[-1])
    if link in ("'s", "'"):  # "St. Mary's Church"
        return bool(len(rest) == 1 and next_head) or so_far[0] in _OWNERS or last in w.HONORIFICS
    if link == ",":
        return rest[0] in w.NAME_SUFFIXES - {"co", "esq"} and len(rest) == 1
    if link in ('"', "“", "”"):  # Thomas "Fats" Waller
        closed = after in ('"', "”") and any(t.capital for t in tokens[right.stop + 1 : right.stop + 2])
        return closed or (len(so_far) > 2 and so_far[-2] in ('"', "“"))
    if link and w.PARTICLES.issuperset(link.split()):
        return True
    if last in w.JOB_TITLES or last in w.OFFICES - {"state"} or rest[0] in w.TITLES:
        return False
    # "The Grapes of Wrath", "Rage Against the Machine", "the film Escape from New York"
    titled = (so_far[0] in w.ARTICLES or _NOUNS.get(before) == "work") and len(so_far) <= 2 and not head
    dated = re.fullmatch(r"\(\d{4}\)", "".join(t.text for t in tokens[right.stop : right.stop + 3]))
    titled = titled or last in w.FUNCTION_WORDS - {"i", "us"} or bool(dated)
    # The kind of body whose field is being spelled out: "Ministry of Trade ...".
    body = _HEADS.get(next((a for a, b in pairwise(so_far) if b in ("of", "for", "on")), ""))
    if link in ("of", "of the"):
        if titled or len(so_far) == 1 or last in w.POLITIES or (body and "of" not in so_far):
            return True
        complete = head == "place" or (len(so_far) > 2 and next_head)
        return not complete and bool(head or so_far[0] in w.GENERIC or _COMMON_ENDING.search(last))
    if link in ("for", "for the", "on"):
        takes_field = head in ("organization", "work", "event") or last in ("center", "centre")
        return titled or (takes_field and last[-1] != "s" and next_head != head)
    if link == "and" and not head:
        if body:
            return body != "place" and not next_head and len(rest) < 3 and "and" not in so_far
        return before == "the" and next_head == "organization" and len(so_far) < 3 and 1 < len(rest) < 4
    if link == "the":
        return titled or rest[0] in w.EPITHETS
    return (link == "upon" and len(so_far) == 1) or (
        titled and link in ("from", "of a", "and the", "at the", "from the", "in the", "on the", "to the")
    )


def _reads_as_subject(token: _Token, after: _Token, second: _Token) -> bool:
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


def _titles(text: str, tokens: _Tokens) -> Iterator[tuple[int, int]]:
    """Titles in quotation marks or italics, or said to be such: "Gone with the Wind is a novel"."""
    lead = list(takewhile(lambda t: t.capital or t.key in _SMALL or t.key == ":", tokens[:_MAX_WORDS]))
    after = text[lead[-1].end : lead[-1].end + _CONTEXT] if len(lead) > 2 and lead[-1].capital else ""
    if after[:1] == " " and _described_as(after) == "work" and all(t.key != "by" for t in lead):
        yield lead[lead[0].key == "the"].start, lead[-1].end
    for match in _QUOTED.finditer(text, tokens[0].start, tokens[-1].end):
        first, *rest = match[1].split()
        introduced = re.search(r"[a-z] $", text[max(0, match.start() - 2) : match.start()])
        described = _described_as(text[match.end() : match.end() + _CONTEXT])
        spoken = not (introduced or described) and (
            match.start() == tokens[0].start or re.search("[,!?]", match[1])
        )
        cased = [word.lstrip("(")[:1].isupper() for word in (first, *rest)]
        titled = rest and cased[0] and cased[-1] and all(word in _SMALL for word in rest if word.islower())
        if titled and not (spoken or match[1].isupper() or first.rstrip(".").lower() in w.TITLES):
            yield match.start(1), match.start(1) + len(match[1].rstrip())


def _without_titles(name: _Tokens) -> list[_Tokens]:
    """Split "French President Charles de Gaulle" into the names on either side of the title."""
    keys = [token.key for token in name]
    before = list(takewhile(lambda key: key not in w.TITLES, keys))
    titles = list(takewhile(w.TITLES.__contains__, keys[len(before) :]))
    rest = keys[len(before) + len(titles) :]
    if not titles or _SMALL.intersection(before) or (keys[-1] in w.TITLES_AS_SURNAMES and not rest):
        return [name]
    if rest and rest[-1] in w.JOB_TITLES - w.TITLES_AS_SURNAMES:  # "Chief Operating Officer"
        titles, rest = rest, []
    if _HEADS.keys() & rest[titles[-1] in _FORMS_OF_ADDRESS :]:  # "Prince Edward Island"
        return [name]
    honorific = titles[-1] in w.HONORIFICS
    employer = [name[: len(before)]] if before and before[-1] not in w.OFFICES else []
    if not rest or rest[0] in _SMALL or rest[0] in {",", *w.NAME_SUFFIXES}:  # "Stephen King", "Duke of York"
        return [name] if honorific and titles[-1] not in ("professor", "doctor") else employer
    # A surname alone does not tell Mr. from Mrs. Holt, nor "John Holt" him from Mrs. John Holt.
    keep = honorific and (len(rest) == 1 or titles[-1] in ("mrs", "madame", "mme"))
    return [*employer, name[-len(rest) - keep :]]


def _guess_types(text: str, spots: list[Spot]) -> dict[str, str]:
    """A type for each normalised name that has cues, by a vote over all its spots."""
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for start, end, name, _ in spots:
        before = ["", "", *text[max(0, start - 30) : start].lower().split()]
        ballot = votes[normalise(name)]
        for type, weight in _cues(name, before, text[end : end + _CONTEXT]):
            ballot[type] += weight
    own = {name: ballot.copy() for name, ballot in votes.items()}
    shaped = {normalise(found.name) for found in spots if _PERSONAL.fullmatch(found.name)}
    # A short form takes after its full names, and they after it if it is used like a person's.
    for name, ballot in own.items():
        parts = name.split()
        if len(parts) < 2 or _SMALL.intersection(parts[1:]) - w.PARTICLES:
            continue
        personal = name in shaped and _may_be_person(ballot)
        leading = parts[0] if personal else " ".join(parts[:-1]) if len(parts) > 2 else ""
        for short in (parts[-1], leading):
            if short in votes and short not in w.COUNTRIES and short not in w.NATIONALITIES:
                if personal and _may_be_person(own[short]):
                    votes[name]["person"] += 1
                    votes[short]["person"] += 1
                votes[short].update(+ballot if " " in short else (+ballot).keys())
    return {name: (+ballot).most_common(1)[0][0] for name, ballot in votes.items() if +ballot}


def _may_be_person(ballot: Counter[str]) -> bool:
    return ballot["person"] >= ballot.total() / 2 >= 0


def _cues(name: str, before: list[str], after: str) -> Iterator[tuple[str, int]]:
    """The types that one spot suggests, each with a weight."""
    keys = [word.rstrip(".") for word in name.lower().split()]
    head = next((key for key, link in pairwise(keys) if link in ("of", "for", "on")), keys[-1])
    if " ".join(keys) in w.COUNTRIES:
        yield "place", 20
    elif keys[-1] in w.NATIONALITIES:
        yield UNTYPED, 20
    elif keys[0] in w.HONORIFICS and (len(keys) == 2 or head not in _HEADS):
        yield "person", 20
    elif len(keys) > 1 and head in _HEADS:
        yield _HEADS[head], 5
    elif len(keys) > 2 and keys[0] in ("a", "an") and name[1] != ".":
        yield "work", 3
    elif len(keys) > 1 and (keys[0] in w.PLACE_PREFIXES or head in w.COUNTRIES):
        yield "place", 3
    elif _PERSONAL.fullmatch(name) and (
        re.search(r"\b[A-Z]\. ", name) or {"van", "von", "bin", "ibn"} & set(keys)
    ):
        yield "person", 2
    word, possessive = before[-1].rstrip("."), after[:2] in ("'s", "’s")
    if (
        word in w.TITLES
        or before[-1] in ("said", "asked", "replied", "cried", "married")
        or _HUMAN.match(after)
    ):
        yield "person", 3
    elif before[-1] in _NOUNS and not possessive:
        yield _NOUNS[before[-1]], 3
    elif word == "of" and _NOUNS.get(before[-2]) == "place":
        yield "place", 3
    elif word in ("in", "near") and not possessive and not re.search(r"[ie]an$", name):
        yield "place", 1
    elif word in ('"', "“", "_", "*") and after.lstrip(",.")[:1] in '"”_*' and before[-2].isalpha():
        yield "work", 2
    elif word == "the" and not re.match(r" [a-z]+", after):
        yield "person", -1
    elif not before[-1].isalpha() and re.match(r" [^A-Z]*\b(?:[Hh]e|[Ss]he|[Hh]is|[Hh]er)\b", after):
        yield "person", 1
    if type := _described_as(after):
        yield type, 4


def _described_as(after: str) -> str | None:
    """The type that the words after a name give it: " is a small town", ", a chemist"."""
    described = match[1].split() if (match := _IS_A.match(after)) else []
    nouns = takewhile(lambda word: word not in w.PREPOSITIONS | w.CONJUNCTIONS, described)
    return next((_NOUNS[noun] for noun in reversed(list(nouns)) if noun in _NOUNS), None)
