"""What an extractor says of a passage, and what is left of that once it is tied to the text."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

from ..records import Entity, Mention, Triple


class Listed(NamedTuple):
    """A name and its type, and the number of the sentence that it was listed under, if any."""

    name: str
    type: str
    sentence: int | None = None


class Stated(NamedTuple):
    """A fact between two names, with its sentence's number or a quotation if the extractor gave one.

    An end's type is empty unless the extractor pointed to one listed entity.
    """

    source: str
    predicate: str
    target: str
    sentence: int | None = None
    quote: str = ""
    source_type: str = ""
    target_type: str = ""


class Malformed(NamedTuple):
    """A part of a reply that is no usable name or fact."""

    text: str
    why: str


Record = Listed | Stated | Malformed


@dataclass
class Findings:
    """What was found in one chunk. `error` says why that is not all of it."""

    entities: list[Entity] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    triples: list[Triple] = field(default_factory=list)
    error: str = ""

    def add(self, other: Findings) -> None:
        self.entities += other.entities
        self.mentions += other.mentions
        self.triples += other.triples

    @property
    def size(self) -> tuple[int, int]:
        """How many distinct entities and facts there are."""
        return len({entity.id for entity in self.entities}), len({triple.key for triple in self.triples})


def refused(record: Record, why: str) -> Malformed:
    """A name or a fact as it is listed among the dropped."""
    return Malformed(dump(record[:2] if isinstance(record, Listed) else record[:3]), why)


def dump(value: object) -> str:
    """JSON without spaces or escapes, which is the fewest tokens."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
