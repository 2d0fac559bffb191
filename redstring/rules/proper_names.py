"""Names that capitals mark. The whole document is the evidence for a capital that may mean nothing."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress, groupby
from typing import NamedTuple

from ..text.locating import LETTERS, UNSPACED, Span
from . import words as w
from .rosters import naming_lines
from .words import PAST, UPPER, any_of

MAX_WORDS = 12  # in a name

_CAPITALISED = re.compile(
    rf"""(?<![^\W_{UNSPACED}])(?<!\w['’/.])(?<!\d-)(?!(?<=\d\ )[kMGT]?(?:W|Wh|Hz|B|V)\b)
    (?=(?:[ae]l-|[a-z]{{0,3}}){UPPER})
    (?: (?:{UPPER}\.){{2,}} | {UPPER}\.(?=\s+\w) | Ph\.D\.?
      | (?i:{any_of(w.ABBREVIATIONS | w.NAME_SUFFIXES)})\.
      | (?:[ae]l-)?{LETTERS}
        (?: (?: & | ['’](?!(?i:s|d|m|ll|re|ve)\b)
              | -(?![a-z]{{6}}|[a-z]+(?:ed|ing)\b|born|like|style|era|class|only|area) ) {LETTERS} )*+
        (?:\+\+|(?<=\b[A-Z])\#)? (?!\$) )""",
    re.VERBOSE,
)
_INSIDE = re.compile(r"(?<=[\w,;]\s)\w+")  # a word that opens no sentence, so that its case tells something
_OPENS = re.compile(r"""(?:[:|]\W*|[,—]\s*["“‘'])$""")
_TITLE_CASE = re.compile(rf"#.*|[\W\d]*+(?:(?:{UPPER}\S*+|\d++|{any_of(w.SMALL)})(?:\s+|$))++(?<![.!?\"”])")
_QUOTED_TITLE = re.compile(
    rf"""(?<=[a-z]\ ["“_*])(?!{any_of(w.TITLES)}\b)
    {UPPER}[\w'’-]*+(?:,?\ (?:{UPPER}[\w'’-]*+|{any_of(w.SMALL)}\b))++(?=[,.]?["”_*](?!\w))""",
    re.VERBOSE,
)
# What follows a name at the start of a sentence, and not a plural such as "Critics".
_AFTER_A_NAME = re.compile(
    rf"""['’]s\b | \ [(\[] | \ \d{{1,3}}\b | (?:,|\ and)\ (?:(?!I\b){UPPER}|who\b|an?\b|the\ \w+\ of)
    | \ {any_of(w.PARTICLES)}\ {UPPER} | \s+(?:is|was|has)\b
    | (?<![^aeiousy]s)(?<![^aeiou]ies)\s+(?:{any_of(w.ADVERBS)}\ |\w+ly\ )?
      (?:{PAST}|had|did|will|would|could|may|might|(?!{any_of(w.FUNCTION_WORDS)}\b)[a-z]+s)\b""",
    re.VERBOSE,
)
# "Apollo 11", but not "in Paris 11 years later"
_NUMBER_AFTER = re.compile(
    rf"(?: \d{{1,3}}\b(?![,.:–-]\d|%| (?i:{any_of(w.CALENDAR)})\b"
    rf"| (?!(?:{any_of(w.FUNCTION_WORDS)}|{PAST})\b)[a-z]))"
    r"|(?<=War) I\b| dynasty\b"
)
_NUMBER_BEFORE = re.compile(r"\b(?:\d+(?:st|nd|rd|th)|(?P<year>\d{4})) $")
_NUMERAL = re.compile(r"[ivx]+|.")

_STARTS_AFRESH = w.words("the he she it mr mrs miss ms dr") | w.LETTERS_AFTER_NAMES
_NEVER_WITHIN = ("I", "NEVER", "NOT")
_GIVEN_MONTHS = w.words("april may june august")
_OWNERS = w.PERSON_TITLES | w.TYPE_NOUNS["person"] | w.words("boys children girls men people women workers")
_IN_TITLES = w.ARTICLES | w.PREPOSITIONS
_FIELDS = w.OFFICES | w.ORDINARY
_POSTS = w.TITLES | w.OFFICES | w.TYPE_NOUNS["person"] | w.DIVISIONS | w.PERIODS | w.FUNCTION_WORDS
_NEVER_ALONE = w.GENERIC.union(w.NAME_SUFFIXES, w.LETTERS_AFTER_NAMES, w.HEADS, w.CALENDAR, w.SHORT_MONTHS)
_NEVER_ALONE |= w.words("hers mine myself ours ourselves theirs yours yourself yourselves")
_NEVER_ALONE -= {"congress", "senate"}
_SURNAMES = w.HONORIFICS.union(w.TITLES_AS_SURNAMES, w.HEADS)


class _Word(NamedTuple):
    """A capitalised word. Its `key` is as the word lists spell it."""

    start: int
    end: int
    text: str
    key: str


def proper_names(text: str, sentences: Sequence[Span]) -> Iterator[Span]:
    """The spans of a document's capitalised names. They may overlap."""
    inside: Counter[str] = Counter()
    for start, end in sentences:
        if not _TITLE_CASE.fullmatch(text, start, end):
            inside.update(_INSIDE.findall(text, start, end))
    reader = _Reader(text, inside)
    for titled, group in groupby(sentences, lambda span: bool(_TITLE_CASE.fullmatch(text, *span))):
        spans = list(group)
        if titled:
            spans = list(compress(spans, naming_lines([text[start:end] for start, end in spans], inside)))
        for start, end in spans:
            yield from reader.names(start, end, titled)


class _Reader:
    """Reads one sentence after another. `inside` counts the words that do not open a sentence."""

    def __init__(self, text: str, inside: Counter[str]) -> None:
        self.text = text
        self.inside = inside

    def names(self, start: int, end: int, titled: bool) -> Iterator[Span]:
        yield from (title.span() for title in _QUOTED_TITLE.finditer(self.text, start, end))
        for run in self._runs(start, end, titled):
            for name in _without_titles(run):
                if self._is_name(name):
                    yield self._with_numbers(name)

    def _runs(self, start: int, end: int, titled: bool) -> Iterator[list[_Word]]:
        """The capitalised words that belong together."""
        run: list[_Word] = []
        for match in _CAPITALISED.finditer(self.text, start, end):
            word = _Word(*match.span(), match[0], match[0].lower().rstrip(".").removeprefix("vice-"))
            if run and self._continues(run, word):
                run.append(word)
                continue
            yield run
            before = self.text[max(start, word.start - 12) : word.start]
            opens = not titled and (not re.search(r"[^\W\d_]", before) or _OPENS.search(before))
            is_common = word.text in ("I", "The", "THE") or (opens and self._is_common_opener(word))
            run = [] if is_common else [word]
        yield run

    def _is_common_opener(self, word: _Word) -> bool:
        """Whether a word owes its capital only to opening a sentence."""
        if word.key in w.FUNCTION_WORDS or w.NOUNS.get(word.key) == "person":
            return word.text not in ("US", "A.", "I.") and word.key not in w.HONORIFICS
        in_lower_case = self.inside[word.key] + (word.key in w.ORDINARY)
        if self.inside[word.text] > in_lower_case or word.key in w.TITLES or not word.text[1:].islower():
            return False
        if word.key in w.IRREGULAR_VERBS or re.search(r"\w{5}(?:ly|ed|ing)$|['’]t$", word.key):
            return True
        if following := _CAPITALISED.match(self.text, word.end + 1):
            opens_a_place = word.key == "new" or word.key in w.PLACE_PREFIXES
            return bool(in_lower_case) and not (opens_a_place or following[0].lower() in w.HEADS)
        if in_lower_case or w.COMMON_ENDING.search(word.key):
            return not (word.key in w.HEADS and self.text.startswith(" of ", word.end))
        may_be_common = word.key.isascii() and word.key not in w.NATIONS
        return may_be_common and not _AFTER_A_NAME.match(self.text, word.end)

    def _continues(self, run: list[_Word], word: _Word) -> bool:
        """Whether a word, and the small words before it, carry on a name."""
        last = run[-1].key
        if word.start - run[-1].end > 12 or len(run) == MAX_WORDS or word.text in _NEVER_WITHIN:
            return False
        gap = " ".join(self.text[run[-1].end : word.start].replace("’", "'").split())
        if last in w.CALENDAR or word.key in w.CALENDAR:  # "October Revolution", "Theresa May"
            return not gap and (word.key in w.HEADS or not _GIVEN_MONTHS.isdisjoint((last, word.key)))
        if not gap:
            is_described = last in w.NATIONALITIES and word.key in w.GIVEN_NAMES  # "the Norwegian Anna Holt"
            return not is_described and word.key not in _STARTS_AFRESH
        if w.PARTICLES.issuperset(gap.split()) or gap == "v." or f"{last} {gap} {word.key}" in w.COUNTRIES:
            return True
        if last in w.JOB_TITLES or last == "professor" or word.key in w.TITLES:
            return False
        if last in w.FUNCTION_WORDS or (run[0].key == "a" and len(run) == 2):
            return _IN_TITLES.issuperset(gap.split()) and last != "us"  # "A Cry in the Dark"
        head = w.HEADS.get(last)
        match gap:
            case "of" | "of the":
                takes_of = head not in (None, "place") or last in w.POLITIES or _NUMERAL.fullmatch(last)
                is_generic = run[0].key in w.GENERIC or w.COMMON_ENDING.search(last)
                return bool(len(run) == 1 or takes_of or is_generic)
            case "for" | "for the" | "on":
                return head in ("organization", "work", "event") and not last.endswith("s")
            case "and":
                return last in _FIELDS and word.key in _FIELDS
            case "'s" | "'":
                return run[0].key in _OWNERS or last in _OWNERS or word.key in w.HEADS
            case ",":
                return word.key in ("jr", "sr", "inc", "ltd")
        return False

    def _is_name(self, name: list[_Word]) -> bool:
        if all(word.key in _POSTS or _NUMERAL.fullmatch(word.key) for word in name):
            return [word.text for word in name] in (["US"], ["WHO"])
        if all(word.text.isupper() and self.inside[word.key] for word in name):
            return False  # in capitals for stress
        if len(name) > 1:
            return name[-1].key not in w.PERIODS
        (word,) = name
        mostly_lower = word.text.istitle() and self.inside[word.key] > 3 * max(0, self.inside[word.text] - 1)
        return not (word.key in _NEVER_ALONE or mostly_lower)

    def _with_numbers(self, name: list[_Word]) -> Span:
        """A name's span, with a number that belongs to it: "Apollo 11", "1936 Olympics", "3rd Battalion"."""
        start = name[0].start
        head = w.HEADS.get(name[-1].key)
        before = head and _NUMBER_BEFORE.search(self.text, max(0, start - 8), start)
        if before and (head == "event" or not before["year"]):
            start = before.start()
        after = _NUMBER_AFTER.match(self.text, name[-1].end)
        return start, after.end() if after else name[-1].end


def _without_titles(run: list[_Word]) -> list[list[_Word]]:
    """Split "French President Charles de Gaulle" into the names on either side of the title."""
    titles = [at for at, word in enumerate(run) if word.key in w.TITLES]
    if not titles or run[0].key in w.GIVEN_NAMES or run[-1].key in _SURNAMES:
        return [run]  # "Stephen King", "Prince Edward Island"
    title, *rest = run[titles[-1] :]
    # A surname alone does not tell Mr. from Mrs. Holt, nor "John Holt" him from Mrs. John Holt.
    if title.key in w.HONORIFICS and (len(rest) == 1 or title.key in ("mrs", "madame", "mme")):
        rest.insert(0, title)
    return [run[: titles[0]], rest]
