"""Which row of a table names its columns, and which column has the text."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import mode
from typing import Any

from ..errors import InputError

TEXT_NAMES = ("text", "abstract", "abstract note", "ab")  # the last two are Zotero's and Web of Science's
SAMPLE = 100  # how many rows are looked at
SHORTEST_PROSE = 50  # characters
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|。")
_TITLE = re.compile(r"title|^ti$")
# The columns that tell a table of ours: an export, a review sheet, or a graph's table that has sentences.
_OUR_COLUMNS = (
    {"source_name", "predicate", "target_name"},
    {"name", "other_name", "passage"},
    {"text", "other_text", "document"},
    {"level", "members", "stale"},
    {"document", "start", "end"},
    {"kind", "id", "text", "document", "score"},
    {"source", "type", "target", "source_text"},
    {"id", "name", "type", "aliases", "mentions"},
)


def key_of(name: object) -> str:
    """A column's name without its case, or any spaces and byte-order mark around it."""
    return str(name).lower().strip(" \t\r\n\xa0\ufeff")


def is_filled(cell: object) -> bool:
    return bool(str(cell).strip())


def is_prose(cell: object) -> bool:
    """Whether it reads as sentences. Authors, addresses and references are mostly capitals and numbers."""
    if not isinstance(cell, str) or len(cell) < SHORTEST_PROSE or not _SENTENCE_END.search(cell):
        return False
    initials = [word[0] for word in cell[:1000].split()]
    return 2 * sum(letter.isalpha() and not letter.isupper() for letter in initials) > len(initials)


def names_the_text(row: Sequence[Any], text_column: str | None) -> bool:
    names = set(map(key_of, row))
    if text_column:
        return key_of(text_column) in names
    return not names.isdisjoint(TEXT_NAMES) and not any(map(is_prose, row))


def header_index(rows: Sequence[Sequence[Any]], text_column: str | None) -> int | None:
    """Which of some rows that are not blank is the header. Those above it are titles and notes.

    It comes before the first record. It is the first row that names the text column, or else the first that
    reaches as far to the right as most rows do.
    """
    reaches = [max(place for place, cell in enumerate(row) if is_filled(cell)) for row in rows]
    usual = mode(reversed(reaches or [0]))
    ranks = []
    for row, reach in zip(rows, reaches, strict=True):
        is_named = names_the_text(row, text_column) and (reach > 0 or usual == 0)
        if not is_named and reach >= usual and any(map(is_prose, row)):
            break
        ranks.append((is_named, min(reach, usual)))
    return ranks.index(max(ranks)) if ranks else None


def distinct_names(header: Iterable[object]) -> list[str]:
    """A name for each column, also for one that has none or has another's."""
    seen: Counter[str] = Counter()
    names = []
    for number, cell in enumerate(header, 1):
        name = str(cell).strip().removeprefix("\ufeff") or f"column {number}"
        seen[name] += 1
        names.append(f"{name} ({seen[name]})" if seen[name] > 1 else name)
    return names


def refuse_our_own(place: str, names: Iterable[str]) -> None:
    """A table of results that lies among the papers would feed the graph with itself."""
    if any(ours <= set(names) for ours in _OUR_COLUMNS):
        raise InputError(f"{place} holds results of redstring, not texts; to read it, pass it as a DataFrame")


def text_keys(place: str, sample: Sequence[Mapping[str, Any]], text_column: str | None) -> Sequence[str]:
    """The keys under which a record's text is looked for, the likeliest first."""
    names = {key_of(name): name for record in sample for name in record}
    listed = ", ".join(f"{name!r:.40}" for name in list(names.values())[:60])
    if text_column:
        if key_of(text_column) not in names:
            raise InputError(f"{place} has no column {text_column!r}. Its columns are {listed}")
        return [key_of(text_column)]
    found = [key for key in TEXT_NAMES if key in names][:1]
    if found and f"{found[0]} (2)" not in names:
        return TEXT_NAMES
    for key, name in names.items():
        prose = sum(is_prose(record.get(name)) for record in sample)
        if 2 * prose > len(sample) and not _TITLE.search(key):
            found.append(key)
    if len(found) != 1 or found[0] in TEXT_NAMES:
        raise InputError(
            f"{place} has no one column that is plainly the text or abstract: name it with text_column= or "
            f"--text-column. Its columns are {listed}"
        )
    return found
