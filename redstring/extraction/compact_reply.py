"""The compact reply: JSON with numbered entities, so that a fact need not spell its names again.

    {"entities":[[1,"Ada Lovelace","person"],[2,"London","place"]],"facts":[[4,1,"born in",2,"died in",2]]}

A fact opens with its sentence's number and its subject, and goes on with one or more predicates and objects.
Either end may also be a name.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from more_itertools import chunked

from ..models.base import BadReply, Reply
from ..models.questions import object_schema
from ..records import UNTYPED
from ..settings import Settings
from .findings import Listed, Malformed, Record, Stated, dump

FORMAT = """\
Reply with JSON on one line. Give each name once, as [its number, name, type]. \
Give the facts that a sentence states about one subject together, as \
[sentence's number, subject's number, predicate, object's number, next predicate, next object, ...]."""


def schema(*keys: str) -> dict[str, Any]:
    """An object with a list of records under each key. A record is a list of numbers and strings."""
    record = {"type": "array", "items": {"anyOf": [{"type": "integer"}, {"type": "string"}]}}
    return object_schema(dict.fromkeys(keys, {"type": "array", "items": record}))  # noqa: RUF024


SCHEMA = schema("entities", "facts")


def write_reply(names: Iterable[Listed], facts: Iterable[Stated], sentences: Iterable[int] = ()) -> str:
    """The reply that gives these records."""
    types = {name: type for name, type, _ in names}
    numbers = {name: number for number, name in enumerate(types, 1)}
    said: dict[tuple[int, str], list[int | str]] = defaultdict(list)
    for fact in facts:
        said[fact.sentence or 1, fact.source] += [fact.predicate, numbers.get(fact.target, fact.target)]
    entities = [[numbers[name], name, type] for name, type in types.items()]
    stated = [[sentence, numbers.get(source, source), *rest] for (sentence, source), rest in said.items()]
    return dump({"entities": entities, "facts": stated})


def read_reply(reply: Reply) -> list[Record]:
    """The whole records of a reply, in order. A reply in no such form is refused."""
    found = reply.json()
    entities = found.pop("entities", [] if reply.outcome != "ok" else None)
    facts = found.pop("facts", None) or []
    if not (isinstance(entities, list) and isinstance(facts, list)):
        raise BadReply('the reply is not an object with lists of "entities" and "facts"')
    if reply.outcome == "ok" and entities and not any(isinstance(e, list) and len(e) > 1 for e in entities):
        raise BadReply(f"the reply's entities are not [number, name, type] lists: {dump(entities[0])[:60]}")
    records: list[Record] = []
    numbered: dict[str, Listed | None] = {}
    for position, record in enumerate(entities, 1):
        number = str(position)
        match record:
            case [int() | str() as given, name, type]:
                number = str(given)
                record = [name, type]
        entity = read_entity(record)
        records.append(entity)
        if isinstance(entity, Listed):
            # A number that was given to two entities means neither.
            numbered[number] = entity if numbered.get(number, entity) == entity else None
    for record in facts:
        records += _facts(record, numbered)
    for key, value in found.items():
        if isinstance(value, list):
            records += [Malformed(dump(record), f'under "{key}", and not "facts"') for record in value]
    return records


def read_entity(record: Any) -> Record:
    """An entity that is given as `[name, type]`, or as its name alone."""
    match record:
        case [str(name), str() | None as type] if name.strip():
            return Listed(name.strip(), (type or "").strip() or UNTYPED)
        case str(name) if name.strip():
            return Listed(name.strip(), UNTYPED)
    return Malformed(dump(record), "no name, or malformed")


def _facts(record: Any, numbered: dict[str, Listed | None]) -> Iterator[Record]:
    sentence: int | None = None
    match record:
        case [int(sentence), subject, str(), _, *_]:
            rest = record[2:]
        case [subject, str(), _, *_]:
            rest = record[1:]
        case _:
            yield Malformed(dump(record), "not [sentence, subject, predicate, object]")
            return
    source = _end(subject, numbered)
    for pair in chunked(rest, 2):
        match pair:
            case [str(predicate), end] if source and (target := _end(end, numbered)):
                yield Stated(source.name, predicate, target.name, sentence, "", source.type, target.type)
            case _:
                yield Malformed(dump([subject, *pair]), "an end is missing, or malformed")


def _end(value: Any, numbered: dict[str, Listed | None]) -> Listed | None:
    if isinstance(value, int) or str(value) in numbered:
        return numbered.get(str(value))
    return Listed(value.strip(), "") if isinstance(value, str) and value.strip() else None


def grammar(sentences: object, settings: Settings) -> str:
    """A GBNF grammar for the form. Its rule names have no underscores, which llama.cpp would refuse."""

    def one_of(values: Iterable[str]) -> str:
        return " | ".join(dump(dump(value)) for value in values)

    rules = [
        r'root ::= "{\"entities\":[" (entity ("," entity)*)? "],\"facts\":[" (fact ("," fact)*)? "]}"',
        f'entity ::= "[" number "," text "," ({one_of(settings.types)}) "]"',
        f'fact ::= "[" number "," end ("," ({one_of(settings.relations) or "text"}) "," end)+ "]"',
        "end ::= number | text",
        "number ::= [1-9] [0-9]? [0-9]?",
        r'text ::= "\"" ([^"\\\x00-\x1f] | "\\" ["\\]){1,100} "\""',
    ]
    return "\n".join(rules)
