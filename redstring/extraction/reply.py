"""The reply format. Entities are numbered so that a fact need not spell its names again:

    {"entities":[[1,"Ada Lovelace","person"],[2,"London","place"]],"facts":[[1,"born in",2]]}

Either end of a fact may also be a name, and one record may go on with more predicates and objects
for its subject: `[1,"born in",2,"died in",2]`.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..models.base import BadReply, CallFailed, Reply
from ..models.questions import object_schema
from ..records import UNTYPED
from ..rules.index import Name

REPEATS, RAMBLE, FACTS_A_PAIR = 8, 12, 3


@dataclass
class Records:
    """A reply's records. A fact's end is a listed entity, or a name with no type."""

    entities: list[Name] = field(default_factory=list)
    facts: list[tuple[Name, str, Name]] = field(default_factory=list)
    dropped: list[tuple[str, str]] = field(default_factory=list)


def dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def reply_schema(types: Sequence[str], tuples: bool) -> dict[str, Any]:
    """The format as a JSON schema. Without `tuples`, which OpenAI's strict mode lacks, it is much looser."""
    number, text = {"type": "integer"}, {"type": "string"}
    either = {"anyOf": [number, text]}
    fields = {"entities": [number, text, {"enum": [*types]}], "facts": [either, text, either]}
    properties = {
        name: {
            "type": "array",
            "items": {"type": "array"} | ({"prefixItems": of} if tuples else {"items": either}),
        }
        for name, of in fields.items()
    }
    return object_schema(properties)


def write_reply(entities: Sequence[Name], facts: Iterable[Sequence[str]]) -> str:
    """The reply that gives these entities, and these `(name, predicate, name)` facts about them."""
    numbers = {name: number for number, (name, _) in enumerate(entities, 1)}
    records: dict[str, list[int | str]] = {}
    for a, predicate, b in facts:
        records.setdefault(a, [numbers.get(a, a)]).extend((predicate, numbers.get(b, b)))
    listed = [[number, *entity] for number, entity in enumerate(entities, 1)]
    return dump({"entities": listed, "facts": [*records.values()]})


def read_reply(reply: Reply) -> Records:
    """The whole records of a reply. A malformed one is dropped, but a reply of nothing else is refused."""
    found = reply.json()
    entities, facts = found.get("entities") or [], found.get("facts") or []
    whole = reply.outcome == "ok"
    if not (isinstance(entities, list) and isinstance(facts, list)) or (whole and "entities" not in found):
        raise BadReply('the reply is not an object with lists of "entities" and "facts"')
    if whole and entities and not any(isinstance(record, list) and len(record) > 1 for record in entities):
        raise BadReply(f"the reply's entities are not [number, name, type] lists: {dump(entities[0])[:60]}")
    records = Records()
    numbered: dict[str, Name | None] = {}
    for position, record in enumerate(entities, 1):
        match record:
            case [int() | str() as number, str(name), str() | None as type] if name.strip():
                entity = (name.strip(), (type or "").strip() or UNTYPED)
            case [str(name), str(type)] if name.strip() and type.strip():
                number, entity = position, (name.strip(), type.strip())
            case _:
                records.dropped.append((dump(record), "no name, or malformed"))
                continue
        records.entities.append(entity)
        # A number that was given to two entities means neither.
        numbered[str(number)] = entity if numbered.get(str(number), entity) == entity else None
    for record in (fact for stated in facts for fact in _single_facts(stated)):
        match record:
            case [a, str(predicate), b] if (source := _end(a, numbered)) and (target := _end(b, numbered)):
                records.facts.append((source, predicate, target))
            case _:
                records.dropped.append((dump(record), "an end is missing, or malformed"))
    return records


def _single_facts(record: Any) -> list[Any]:
    if not isinstance(record, list) or len(record) <= 3:
        return [record]
    return [[record[0], *record[at : at + 2]] for at in range(1, len(record), 2)]


def _end(value: Any, numbered: dict[str, Name | None]) -> Name | None:
    if isinstance(value, int) or str(value) in numbered:
        return numbered.get(str(value))
    return (value.strip(), "") if isinstance(value, str) and value.strip() else None


def is_looping(text: str, is_known: Callable[[str], bool]) -> bool:
    """Whether an unfinished reply ends in a run of repeats, or in a longer run of useless records.

    Those are names that are listed already or not `is_known`, and facts with no end or about a worn-out pair.
    """
    try:
        found = Reply(text, "cut off").json()
        entities = [entity for entity in found["entities"] if isinstance(entity, list) and len(entity) > 1]
        facts = [fact for record in found.get("facts", ()) for fact in _single_facts(record)]
    except (CallFailed, KeyError, TypeError):
        return False
    records = [str(record) for record in facts or [entity[-2:] for entity in entities]][
        :-1
    ]  # one is unfinished
    if len(records) > REPEATS and len(set(records)) == len(set(records[:-REPEATS])):
        return True
    if len(records) < RAMBLE:
        return False
    if not facts:
        names = [str(entity[-2]) for entity in entities[:-1]]
        return not any(map(is_known, set(names[-RAMBLE:]) - set(names[:-RAMBLE])))
    ends = [fact[::2] if isinstance(fact, list) else [] for fact in facts[:-1]]
    numbers = {str(entity[0] if len(entity) > 2 else at) for at, entity in enumerate(entities, 1)}
    stated = Counter(map(str, ends))
    return not any(
        stated[str(pair)] <= FACTS_A_PAIR
        and all(str(end) in numbers or (isinstance(end, str) and is_known(end)) for end in pair)
        for pair in ends[-RAMBLE:]
    )
