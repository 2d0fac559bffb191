"""Telling, while a reply is being written, that no more good will come of it."""

import re

from ..models.base import CallFailed, Reply
from .findings import Listed, Malformed, Record
from .passage import Passage
from .replies import read_reply

REPEATS = 8  # records in a row that were all given before
RAMBLE = 12  # records in a row that would all be dropped
FACTS_A_PAIR = 3  # in one sentence
TAIL = 1000  # characters


def is_looping(text: str, passage: Passage) -> bool:
    """Whether a reply so far is stuck, or ends in a run of repeats or a longer run of useless records."""
    if len(text) >= TAIL and _is_stuck(text[-TAIL:]):
        return True
    try:
        records = read_reply(Reply(text, "cut off"))
    except CallFailed:
        return False
    earlier = records[:-REPEATS]
    if earlier and all(record in earlier for record in records[-REPEATS:]):
        return True
    return len(records) >= RAMBLE and not any(_is_useful(r, records, passage) for r in records[-RAMBLE:])


def _is_stuck(tail: str) -> bool:
    """Whether a long stretch closes no record, or is the same characters over and over."""
    is_periodic = tail[TAIL // 2 :] in tail[:-1]
    return is_periodic or not re.search(r'[\n;\]"]', tail)


def _is_useful(record: Record, records: list[Record], passage: Passage) -> bool:
    if isinstance(record, Malformed) or (record.sentence and record.sentence not in passage.sentences):
        return False
    if isinstance(record, Listed):
        return _is_in(record.name, passage)
    alike = [r for r in records if r[0] == record.source and r[2:] == record[2:]]  # all but the predicate
    return len(alike) <= FACTS_A_PAIR and _is_in(record.source, passage) and _is_in(record.target, passage)


def _is_in(name: str, passage: Passage) -> bool:
    return name in passage.text or bool(passage.trace(name))
