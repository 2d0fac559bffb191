"""Reading entities and facts that are given as plain lists, with every name spelled out."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..records import UNTYPED
from .findings import Listed, Malformed, Record, Stated, dump


def read_records(result: Mapping[str, Any]) -> Iterator[Record]:
    """The records of `{"entities": [(name, type)], "facts": [(subject, predicate, object, quote)]}`."""
    for key, value in result.items():
        if key in ("entities", "facts") and isinstance(value, list):
            yield from map(_entity if key == "entities" else _fact, value)
        elif value:
            yield Malformed(dump({key: value})[:200], 'not a list of "entities" or of "facts"')


def _entity(record: Any) -> Record:
    match record:
        case [str(name), str() | None as type] if name.strip():
            return Listed(name.strip(), (type or "").strip() or UNTYPED)
        case str(name) if name.strip():
            return Listed(name.strip(), UNTYPED)
    return Malformed(dump(record), "not (name, type)")


def _fact(record: Any) -> Record:
    match record:
        case [str(source), str(predicate), str(target)] | [str(source), str(predicate), str(target), None]:
            return Stated(source.strip(), predicate, target.strip())
        case [str(source), str(predicate), str(target), str(quote)]:
            return Stated(source.strip(), predicate, target.strip(), quote=quote)
    return Malformed(dump(record), "not (subject, predicate, object)")
