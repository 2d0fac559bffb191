"""Where a name ends: the small words and numbers that it takes in, and the titles that it leaves out."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from . import words as w
from .name_types import CONTEXT, described_as
from .tokens import END, MAX_WORDS, Tokens

COMMON_ENDING = re.compile(r"(?:[a-z]{3}(?:ly|ing|ed|[st]ion|[ae]nt|ness|ity|ship|ous|ful|ical|ive|ble)s?)$")
_QUOTED = re.compile(r"""(?<!\w)["“″«_*]([^\W_][^"“”″«»_*\n]{1,80}?)[,.:]?["”″»_*](?!\w)""")
GIVEN_MONTHS = w.words("april may june august")
_FORMS_OF_ADDRESS = w.words("mr mrs miss ms dr")
_LOOSE = w.words("at in over to with")  # more often after a title than in it
_IN_TITLES = _LOOSE | w.words("""a and_the at_the for for_a for_the from from_the in_a in_the into_the of of_a
    of_the on on_a on_the the to_a to_the with_the""")
_FIELD = re.compile(r"(?:[^aeiou]s|ies|[rgmth]y|ure|ce|ion|ment|ing|ism|al)$")
_DEFINED = re.compile(r" (?:\([^()]{0,200}\) )?(?:is|was) (?:an?|the) ")
_PLAIN = w.OFFICES | w.ORDINARY
_AFTER_COMMAS = [[suffix] for suffix in w.NAME_SUFFIXES - {"co", "esq"}]
_RULERS = w.words("king queen emperor empress")
_OWNERS = w.words("boys children girls men people students women workers")


def continues(tokens: Tokens, i: int) -> bool:
    """Whether a token carries on the name that the one before it is part of."""
    previous, token, after, *_ = [*tokens[i - 1 : i + 2], END, END]
    if previous.text.isdigit():
        return False
    if previous.key in ("route", "highway", "interstate") and token.text[0].isdigit():
        return True
    if token.text.isdigit():  # "Apollo 11", but not "in Paris 11 years later"
        counted = after.text.islower() and after.key not in w.FUNCTION_WORDS and not after.key.endswith("ed")
        counted = (counted and after.key not in w.IRREGULAR_VERBS) or after.key in w.CALENDAR
        dated = w.HEADS.get(previous.key) == "event" or previous.key == "act"
        return not (counted or after.key in "%–") and (len(token.text) <= 3 or dated)
    if token.text == "I":
        return previous.key == "war" or after.key in (".", ",", "'s", "of", "and", "in")
    if token.key in w.CALENDAR:
        return token.capital and token.key in GIVEN_MONTHS and not after.text[0].isdigit()
    if token.key == "dynasty" or ("railway", "station") in pairwise(t.key for t in (previous, token, after)):
        return True
    separate = after.key == "-language" or (token.key in w.GIVEN_NAMES and after.capital)
    if separate and previous.key in w.NATIONALITIES:
        return False  # "the Norwegian Anna Holt"
    fresh = token.key in ("the", "he", "she", "it") or token.key in _FORMS_OF_ADDRESS
    return token.capital and not fresh and token.key not in w.LETTERS_AFTER_NAMES


class Gap:
    """The small words, or `link`, between two stretches of capitalised ones."""

    def __init__(self, tokens: Tokens, left: slice, right: slice) -> None:
        self.left, self.right = [t.key for t in tokens[left]], [t.key for t in tokens[right]]
        self.link = " ".join(t.key for t in tokens[left.stop : right.start])
        self.tight = tokens[left.stop - 1].end + 1 == tokens[right.start].start
        self.opens = tokens[left.start].opens
        earlier = [t.key for t in tokens[max(0, left.start - 2) : left.start]]
        self.before = earlier[-1] if earlier else ""
        self.announced = any(w.NOUNS.get(key) == "work" for key in earlier[-1 - (self.before == ",") :])
        self.after = [*tokens[right.stop : right.stop + 3], END, END]
        self.last = self.left[-1]
        self.head, self.next_head = w.HEADS.get(self.last), w.HEADS.get(self.right[-1])
        # The kind of body whose field is being spelled out: "Ministry of Trade ...".
        self.body = w.HEADS.get(next((a for a, b in pairwise(self.left) if b in ("of", "for", "on")), ""))

    def is_inside_a_name(self) -> bool:
        if self.link in ("'s", "'", ",", ":", ": the", "–", '"', "“", "”"):
            return self._mark_joins()
        if " ".join([*self.left, self.link, *self.right]) in w.COUNTRIES or self.link == "v":
            return True
        if self.link and w.PARTICLES.issuperset(self.link.split()):
            return True
        if self.last in w.JOB_TITLES or self.right[0] in w.TITLES:
            return False
        if self.link == "and":
            return self._and_joins()
        if self.last in w.OFFICES - {"state"} and ("of" in self.left or self.last == "head"):
            return False
        return (self.link in _IN_TITLES and self._is_title()) or self._preposition_joins()

    def _mark_joins(self) -> bool:
        left, right, after = self.left, self.right, self.after
        if self.link in ("'s", "'"):  # "St. Mary's Church"
            owner = left[0] == "st" or self.last in _OWNERS or self.last in w.HONORIFICS
            return owner or bool(len(right) == 1 and self.next_head)
        if self.link == ",":  # "Ministry of Food, Farms and Fisheries"
            listed = left[0] in ("ministry", "department") and self.body and "and" not in left
            return bool(listed and after[0].key == "and" and len(right) == 1) or right in _AFTER_COMMAS
        if self.link[0] == ":":  # a subtitle, but not "(Old Norse: ..." nor "in New Zealand: Otago"
            labels = self.opens or self.before in "(;[" or " ".join(left) in w.COUNTRIES
            return (len(left) > 1 or self.announced) and not (labels or self.head or self.last in w.NATIONS)
        if self.link == "–":  # "Polish–Soviet War"
            paired = len(left) == 1 < len(right) and bool(self.next_head)
            return self.tight and (paired or left[0] == "university")
        closed = after[0].key in ('"', "”") and after[1].capital  # Thomas "Fats" Waller
        return closed or (len(left) > 2 and left[-2] in ('"', "“"))

    def _and_joins(self) -> bool:
        if self.head or self.last in w.NATIONS or self.right[0] == "the" or w.TITLES.intersection(self.right):
            return False
        if self.body:
            field = any(word in _PLAIN or _FIELD.search(word) for word in (self.last, self.right[-1]))
            open_ended = self.body != "place" and {"and", "university"}.isdisjoint(self.left)
            return field and open_ended and not self.next_head and len(self.right) < 3
        if {self.last, self.right[0]} <= _PLAIN:  # "Science and Technology"
            return True
        firm = self.right[-1] in ("company", "railway", "railroad")
        body = self.before == "the" and self.next_head == "organization" and len(self.right) < 4
        return len(self.left) < 3 and len(self.right) > 1 and (firm or body)

    def _is_title(self) -> bool:
        """As in "The Grapes of Wrath", "Rage Against the Machine", "the film Escape from New York"."""
        ordinary = len(self.left) == 1 and self.last in w.ORDINARY and not self.opens and len(self.right) < 3
        if ordinary or self.last in w.FUNCTION_WORDS - {"i", "us"}:
            return True
        if self.link in _LOOSE:
            return False
        dated = re.fullmatch(r"\(\d{4}\)", "".join(t.text for t in self.after[:3]))
        marked = self.left[0] in w.ARTICLES | {"to"} or self.announced
        return bool(dated) or (marked and len(self.left) <= 2 and not self.head)

    def _preposition_joins(self) -> bool:
        left, last, head = self.left, self.last, self.head
        if self.link in ("of", "of the"):
            if len(left) == 1 or last in w.POLITIES or (self.body and "of" not in left):
                return True
            if re.fullmatch("[ivx]+", last) and left[0] in w.GIVEN_NAMES:  # "Henry IV of France"
                return True
            complete = head == "place" or (len(left) > 2 and self.next_head)
            return not complete and bool(head or left[0] in w.GENERIC or COMMON_ENDING.search(last))
        if self.link in ("for", "for the", "on"):
            takes_field = head in ("organization", "work", "event") or last in ("center", "centre")
            return takes_field and last[-1] != "s" and last != "parliament" and self.next_head != head
        if self.link == "the":  # "Peter the Great"
            return self.right[0] in w.EPITHETS or (len(left) == len(self.right) == 1 and last in w.MALE_NAMES)
        return (self.link == "upon" and len(left) == 1) or (self.link, last) == ("in", "prize")


def find_subject(text: str, tokens: Tokens) -> Iterator[tuple[int, int]]:
    """What an opening sentence defines, whatever its capitals: "Quercus robur is a tree"."""
    lead = list(takewhile(lambda t: t.key not in ("is", "was", "(", "["), tokens[: MAX_WORDS + 1]))
    name = lead[1:] if lead[2:] and lead[0].key == "the" else lead
    if not name or not _DEFINED.match(text, name[-1].end) or name[0].key in w.FUNCTION_WORDS | w.ORDINARY:
        return
    plain = [t.key for t in name if not (t.capital or t.key in w.SMALL - {"or", "by"} or t.key in ":–/!")]
    if len(plain) < 5 and all(key.isalnum() and key not in w.FUNCTION_WORDS for key in plain):
        proper = name[0].capital or (name[0].key.isdigit() and any(t.capital for t in name))
        if proper and all(t.key not in w.TITLES for t in name):
            yield name[0].start, name[-1].end


def find_titles(text: str, tokens: Tokens) -> Iterator[tuple[int, int]]:
    """Titles in quotation marks or italics, or said to be such: "Gone with the Wind is a novel"."""
    lead = list(takewhile(lambda t: t.capital or t.key in w.SMALL or t.key == ":", tokens[:MAX_WORDS]))
    after = text[lead[-1].end : lead[-1].end + CONTEXT] if len(lead) > 2 and lead[-1].capital else ""
    if after[:1] == " " and described_as(after) == "work" and all(t.key != "by" for t in lead):
        yield lead[lead[0].key == "the"].start, lead[-1].end
    for match in _QUOTED.finditer(text, tokens[0].start, tokens[-1].end):
        first, *rest = match[1].split()
        introduced = re.search(r"[a-z] $", text[max(0, match.start() - 2) : match.start()])
        described = described_as(text[match.end() : match.end() + CONTEXT])
        spoken = not (introduced or described) and (
            match.start() == tokens[0].start or re.search("[,!?]", match[1])
        )
        cased = [word.lstrip("(")[:1].isupper() for word in (first, *rest)]
        lower = {word for word in rest if word.islower()}
        foreign = len(rest) < 5 and lower.isdisjoint(w.FUNCTION_WORDS) and introduced
        titled = rest and cased[0] and cased[-1] and (lower <= w.SMALL or foreign)
        if titled and not (spoken or match[1].isupper() or first.rstrip(".").lower() in w.TITLES):
            yield match.start(1), match.start(1) + len(match[1].rstrip())


def without_titles(name: Tokens) -> list[Tokens]:
    """Split "French President Charles de Gaulle" into the names on either side of the title."""
    keys = [token.key for token in name]
    before = list(takewhile(lambda key: key not in w.TITLES, keys))
    titles = list(takewhile(w.TITLES.__contains__, keys[len(before) :]))
    rest = keys[len(before) + len(titles) :]
    if not titles or w.SMALL.intersection(before) or (keys[-1] in w.TITLES_AS_SURNAMES and not rest):
        return [name]
    if rest and rest[-1] in w.JOB_TITLES - w.TITLES_AS_SURNAMES:  # "Chief Operating Officer"
        titles, rest = rest, []
    ranked = titles[-1] in w.JOB_TITLES and len(rest) == 2 and rest[0] in w.GIVEN_NAMES  # "Mayor Anna Hill"
    if not ranked and w.HEADS.keys() & rest[titles[-1] in _FORMS_OF_ADDRESS :]:  # "Prince Edward Island"
        return [name]
    honorific = titles[-1] in w.HONORIFICS
    # Nobody is employed by the "High" of "High Sheriff".
    plain = len(before) == 1 and (before[0] in w.ORDINARY or COMMON_ENDING.search(before[0]))
    employer = [name[: len(before)]] if before and before[-1] not in w.OFFICES and not plain else []
    if (
        titles[-1] in _RULERS
        and rest[:1] == ["of"]
        and " ".join(rest[1:]).removeprefix("the ") in w.COUNTRIES
    ):
        return [name[1 - len(rest) :]]
    if not rest or rest[0] in w.SMALL or rest[0] in {",", *w.NAME_SUFFIXES}:  # "Stephen King", "Duke of York"
        return [name] if honorific and titles[-1] not in ("professor", "doctor") else employer
    # A surname alone does not tell Mr. from Mrs. Holt, nor "John Holt" him from Mrs. John Holt.
    keep = honorific and (len(rest) == 1 or titles[-1] in ("mrs", "madame", "mme"))
    return [*employer, name[-len(rest) - keep :]]
