"""A user's own function as the extractor."""

from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from functools import partial
from typing import Any

from ..calls import Call
from ..errors import ModelError
from ..models.base import Reply, Request, Server, Session
from ..models.functions import call, check_function, describe_function
from .compact_reply import read_entity
from .extractor import Extractor, Run
from .findings import Findings, Malformed, Record, Stated, dump
from .grounding import ground
from .passage import Passage

SHAPE = '{"entities": [(name, type), ...], "facts": [(subject, predicate, object), ...]}'


class FunctionModel(Extractor):
    """Any extractor as a model: spaCy, GLiNER, or your own prompt and parser.

    It gets the schedules, limiter, retries, grounding, sweeps and stores that an `Endpoint` gets.

    Args:
        extract: `extract(text, carryover)`, plain or async. `text` is a chunk, and `carryover` a list of
            the `(name, type)` pairs that earlier chunks found. It returns a dict of `"entities"`, as
            `(name, type)`, and `"facts"`, as `(subject, predicate, object)`. A fact's fourth item may quote
            its evidence. A plain function is called from several threads at once.
        name: What graphs and studies call the model. Results are cached only if it is given,
            under this name and the function's code, so an edited function is asked afresh.

    >>> def extract(text, carryover):
    ...     return {"entities": [(word, "other") for word in text.split() if word.istitle()], "facts": []}
    >>> rs.FunctionModel(extract, name="capitals")
    FunctionModel(name='capitals')
    """

    def __init__(self, extract: Callable[[str, list[tuple[str, str]]], Any], name: str | None = None) -> None:
        self.function = extract
        self.name = name
        check_function(extract, name, "(text, carryover)")

    def describe(self) -> Server:
        return describe_function(self.function, self.name, "function")

    async def extract(self, passage: Passage, run: Run) -> AsyncIterator[Findings]:
        def read(reply: Reply, about: Call) -> Findings:
            findings, about.dropped = ground(_records(reply.json()), passage, run.settings)
            return findings

        # The request is what the cache knows a result by.
        request = Request(dump(passage.carryover), passage.text, None, 0, repeat=run.settings.repeat)
        session = Session(run.server, partial(self._result, passage))
        yield await run.caller.ask(session, request, passage.call("extract"), read)

    async def _result(self, passage: Passage, request: Request) -> Reply:
        result = await call(self.function, passage.text, list(passage.carryover))
        if not isinstance(result, Mapping) or not result.keys() & {"entities", "facts"}:
            raise ModelError(f"the model's function must return {SHAPE}, not {result!r:.60}")
        return Reply(dump(_plain(result)).encode(errors="replace").decode())

    def __repr__(self) -> str:
        return f"FunctionModel(name={self.name!r})"


def _plain(value: Any, depth: int = 3) -> Any:
    """A result as JSON can hold it. A library's object for a name, such as spaCy's span, becomes text."""
    if value is None or isinstance(value, str | int | float):
        return value
    if depth and isinstance(value, Mapping):
        return {str(key): _plain(item, depth - 1) for key, item in value.items()}
    if depth and isinstance(value, Iterable):
        return [_plain(item, depth - 1) for item in value]
    return str(value)


def _records(result: Mapping[str, Any]) -> list[Record]:
    """The records of `{"entities": [(name, type)], "facts": [(subject, predicate, object, quote)]}`."""
    records: list[Record] = []
    for key, value in result.items():
        if key in ("entities", "facts") and isinstance(value, list):
            records += map(read_entity if key == "entities" else _fact, value)
        elif value:
            records.append(Malformed(dump({key: value})[:200], 'not a list of "entities" or of "facts"'))
    return records


def _fact(record: Any) -> Record:
    match record:
        case [str(source), str(predicate), str(target)]:
            return Stated(source.strip(), predicate, target.strip())
        case [str(source), str(predicate), str(target), str() | None as quote]:
            return Stated(source.strip(), predicate, target.strip(), quote=quote or "")
    return Malformed(dump(record), "not (subject, predicate, object)")
