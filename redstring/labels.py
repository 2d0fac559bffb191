"""Labelled documents, and reading them from a file. See docs/measures.md for the format."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import InputError
from .records import Document, make_id
from .text.tables import json_lines
from .text.tidying import tidy


@dataclass(frozen=True)
class GoldEntity:
    """A real entity, with every name that the document has for it."""

    id: str
    type: str
    names: tuple[str, ...]


@dataclass(frozen=True)
class Gold:
    """A document and its labels, from `read_gold`. `relations` are `(source id, type, target id)`."""

    document: Document
    entities: tuple[GoldEntity, ...]
    relations: tuple[tuple[str, str, str], ...] = ()

    @classmethod
    def from_dict(cls, labels: Mapping[str, Any]) -> Gold:
        """Read one record of a label file.

        Args:
            labels: A dict with `id`, `text`, `entities` and perhaps `relations`.
        """
        document = Document(_field(labels, "text", str), _id(labels, "id"))
        entities: dict[str, GoldEntity] = {}
        for record in _field(labels, "entities", list):
            id = _id(record, "id")
            names = _field(record, "names", list)
            if not names or not all(isinstance(name, str) and name.strip() for name in names):
                raise InputError(f'"names" of entity {id!r} must list one or more names, not {names!r:.40}')
            if id in entities:
                raise InputError(f"two entities have the id {id!r}")
            entities[id] = GoldEntity(id, _field(record, "type", str, "other"), tuple(names))
        relations = []
        for record in _field(labels, "relations", list, []):
            source = _id(record, "source")
            target = _id(record, "target")
            for id in (source, target):
                if id not in entities:
                    raise InputError(f"a relation points to {id!r}, which is no entity's id")
            relations.append((source, _field(record, "type", str, ""), target))
        return cls(document, tuple(entities.values()), tuple(relations))

    @property
    def id(self) -> str:
        return self.document.source

    @property
    def text(self) -> str:
        return self.document.text

    @property
    def digests(self) -> tuple[str, str]:
        """The hash of its text as it is, and as it would be read from a file."""
        return self.document.digest, make_id(tidy(self.text))


def _field(record: Any, key: str, kind: Any, default: Any = None) -> Any:
    if not isinstance(record, Mapping):
        raise InputError(f"{record!r:.40} must be a JSON object")
    value = default if record.get(key) is None else record[key]
    if value is None:
        raise InputError(f'{record!r:.40} has no "{key}"')
    if not isinstance(value, kind):
        raise InputError(f'"{key}" must be {"a list" if kind is list else "text"}, not {value!r:.40}')
    return value


def _id(record: Any, key: str) -> str:
    return str(_field(record, key, str | int))


def read_gold(path: str | os.PathLike[str]) -> list[Gold]:
    """The labelled documents of a file, each with its `document`, `entities` and `relations`.

    Args:
        path: A JSON Lines file, with a document and its labels on each line.

    >>> import json, pathlib
    >>> _ = pathlib.Path("labels.jsonl").write_text(json.dumps(rs.sample.key()))
    >>> len(rs.read_gold("labels.jsonl"))
    1
    """
    golds: dict[str, Gold] = {}
    try:
        for number, record in json_lines(Path(path).expanduser()):
            try:
                if isinstance(record, InputError):
                    raise record
                gold = Gold.from_dict(record)
                if gold.id in golds:
                    raise InputError(f"an earlier document has the id {gold.id!r}")
                golds[gold.id] = gold
            except InputError as error:
                raise InputError(f"{path}, line {number}: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if not golds:
        raise InputError(f"{path} has no labelled documents")
    return list(golds.values())
