"""Reading a reply into records, whichever form it has."""

from collections.abc import Mapping
from typing import Any

from ..models.base import Reply
from . import compact_reply, open_reply
from .findings import Malformed, Record, Stated, dump


def read_reply(reply: Reply) -> list[Record]:
    """A language model's records. They are read in the form that they came in, whichever was asked for."""
    before, opening, _ = reply.answer.partition('"entities"')
    form = compact_reply if opening and "names:" not in before else open_reply
    return form.read_reply(reply)


def read_result(result: Mapping[str, Any]) -> list[Record]:
    """The records of `{"entities": [(name, type)], "facts": [(subject, predicate, object, quote)]}`."""
    records: list[Record] = []
    for key, value in result.items():
        if key in ("entities", "facts") and isinstance(value, list):
            records += map(compact_reply.read_entity if key == "entities" else _fact, value)
        elif value:
            records.append(Malformed(dump({key: value})[:200], 'not a list of "entities" or of "facts"'))
    return records


def _fact(record: Any) -> Record:
    match record:
        case [str(source), str(predicate), str(target)] | [str(source), str(predicate), str(target), None]:
            return Stated(source.strip(), predicate, target.strip())
        case [str(source), str(predicate), str(target), str(quote)]:
            return Stated(source.strip(), predicate, target.strip(), quote=quote)
    return Malformed(dump(record), "not (subject, predicate, object)")
