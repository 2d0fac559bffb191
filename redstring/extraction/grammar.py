"""GBNF grammars that hold a server to the reply format. Rule names have no underscores: llama.cpp's limit."""

from collections.abc import Iterable, Sequence

from .reply import dump

Choice = Sequence[str | int]  # the values that one field of a record may take

_TEXT = r'text ::= "\"" ([^"\\\x00-\x1f] | "\\" ["\\]){1,100} "\""'
PHRASE = '[a-z]{1,16} (" " [a-z]{1,16}){0,3}'
_PHRASE = rf'phrase ::= "\"" {PHRASE} "\""'


def _one_of(values: Iterable[str | int]) -> str:
    return "(" + " | ".join(dump(dump(value)) for value in values) + ")"


def _record(*fields: str) -> str:
    return '"[" ' + ' "," '.join(fields) + ' "]"'


def _root(entities: str, facts: str) -> str:
    opening, middle = dump('{"entities":['), dump('],"facts":[')
    return f'root ::= {opening} {entities} {middle} {facts} "]}}"'


def open_grammar(types: Sequence[str], relations: Sequence[str]) -> str:
    """Any names, with these types, and any predicates unless there is a vocabulary."""
    rules = [
        _root('(entity ("," entity)*)?', '(fact ("," fact)*)?'),
        f"entity ::= {_record('number', 'text', _one_of(types))}",
        f'fact ::= "[" end ("," {_one_of(relations) if relations else "text"} "," end)+ "]"',
        "end ::= number | text",
        "number ::= [1-9] [0-9]? [0-9]?",
        _TEXT,
    ]
    return "\n".join(rules)


def guided_grammar(
    entities: Sequence[Sequence[Choice]],
    facts: Sequence[Sequence[Choice]],
    free_names: Sequence[str],
    relations: Sequence[str],
) -> str:
    """These records, in order; then, if there are `free_names`, up to as many facts of the model's own."""
    listed, stated = (' "," '.join(_record(*map(_one_of, r)) for r in rows) for rows in (entities, facts))
    if len(free_names) < 2:
        return _root(listed, stated)
    more = f'("," fact){{0,{min(len(free_names), 50)}}}'
    rules = [
        _root(listed, f"{stated} {more}" if stated else f"(fact {more})?"),
        f"fact ::= {_record('name', _one_of(relations) if relations else 'phrase', 'name')}",
        f"name ::= {_one_of(free_names)}",
        _PHRASE,
    ]
    return "\n".join(rules)
