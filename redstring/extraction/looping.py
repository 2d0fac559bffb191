"""Telling, while a reply is being written, that no more good will come of it."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence

from .findings import Listed, Record, Stated
from .passage import Passage
from .tracing import trace

REPEATS = 8  # records in a row that were all given before
RAMBLE = 12  # records in a row that would all be dropped
FACTS_A_PAIR = 3  # in one sentence
TAIL = 1000  # characters
STUCK = 80  # bytes; a tail of useful records compresses to twice this or more
_END_OF_RECORD = re.compile(r'[\n;\]"]')


def is_stuck(text: str) -> bool:
    """Whether a reply ends in a long stretch that closes no record, or is a few characters over and over."""
    tail = text[-TAIL:]
    if len(tail) < TAIL:
        return False
    return not _END_OF_RECORD.search(tail) or len(zlib.compress(tail.encode(errors="replace"))) < STUCK


def is_looping(records: Sequence[Record], passage: Passage) -> bool:
    """Whether the records so far end in a run of repeats, or in a longer run of useless ones."""
    if len(records) > REPEATS and set(records[-REPEATS:]) <= set(records[:-REPEATS]):
        return True
    pairs = Counter(_pair(record) for record in records if isinstance(record, Stated))

    def is_useful(record: Record) -> bool:
        if isinstance(record, Listed):
            return _is_numbered(record, passage) and _might_be_in(record.name, passage)
        if (
            isinstance(record, Stated)
            and _is_numbered(record, passage)
            and pairs[_pair(record)] <= FACTS_A_PAIR
        ):
            return _might_be_in(record.source, passage) and _might_be_in(record.target, passage)
        return False

    return len(records) >= RAMBLE and not any(map(is_useful, records[-RAMBLE:]))


def _pair(fact: Stated) -> tuple[str, str, int | None]:
    return fact.source, fact.target, fact.sentence


def _is_numbered(record: Listed | Stated, passage: Passage) -> bool:
    return record.sentence is None or record.sentence in passage.sentences


def _might_be_in(name: str, passage: Passage) -> bool:
    return name in passage.text or bool(trace(name, passage))
