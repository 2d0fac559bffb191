"""The records that a graph is made of, and their ids. Offsets count characters of the document's text."""

from __future__ import annotations

import hashlib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from .errors import InputError

DEFAULT_TENANT = "default"
UNTYPED = "other"  # the type of an entity that fits no type, or that nothing has typed
RELATED = "related to"  # the predicate of a fact that says only that there is a link


def make_id(*parts: object) -> str:
    """A stable 128-bit id for a sequence of values."""
    joined = "".join(f"{len(text)}:{text}" for text in map(str, parts))
    return hashlib.blake2b(joined.encode(errors="surrogatepass"), digest_size=16).hexdigest()


@lru_cache(maxsize=2**15)
def normalise(name: str) -> str:
    """The form under which two spellings are one name: case, spacing and Unicode form are ignored."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("’", "'").split())


@dataclass(frozen=True)
class Document:
    """A text and where it came from.

    `source` identifies the document within its tenant: your own id, else `path`, else a hash of the text.
    Storing a document replaces the stored one with the same source.

    >>> Document("Ada Lovelace wrote to Charles Babbage.", source="letter-1")
    """

    text: str = field(repr=False)
    source: str = ""
    tenant: str = DEFAULT_TENANT
    path: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise InputError(f"a Document's text must be a str, not {type(self.text).__name__}")
        source = self.path or self.digest if self.source in ("", None) else str(self.source)
        object.__setattr__(self, "source", source)

    @cached_property
    def digest(self) -> str:
        return make_id(self.text)

    @cached_property
    def id(self) -> str:
        return make_id(self.tenant, self.source)

    def entity(self, name: str, type: str) -> Entity:
        """The entity that this name and type stand for in this document."""
        return Entity(make_id(self.tenant, self.source, type, normalise(name)), self.id, name, type)


@dataclass(frozen=True, slots=True)
class Chunk:
    """The slice `[start, end)` of a document that one call reads."""

    id: str
    document_id: str
    index: int
    start: int
    end: int
    text: str = field(repr=False)
    embedding: Sequence[float] | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Entity:
    """A named thing in one document. `aliases` are the other names that were joined to it."""

    id: str
    document_id: str
    name: str
    type: str
    aliases: tuple[str, ...] = ()
    embedding: Sequence[float] | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Mention:
    """A span of the document that names an entity."""

    entity_id: str
    chunk_id: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Triple:
    """A fact between two entity ids, with the sentence `[start, end)` that it was read from."""

    source: str
    predicate: str
    target: str
    chunk_id: str = ""
    start: int = 0
    end: int = 0
    sentence: str = ""

    @property
    def key(self) -> tuple[str, str, str]:
        """Triples with equal keys state the same fact."""
        return self.source, self.predicate, self.target


@dataclass(frozen=True, slots=True)
class Merge:
    """The decision that an entity is the same thing as `into`, the head of its group."""

    entity_id: str
    into: str
    reason: str


@dataclass(frozen=True, slots=True)
class TheoryAtom:
    """A quoted span of a document whose `role` is "hypothesis" or "evidence"."""

    id: str
    document_id: str
    role: str
    text: str
    start: int
    end: int
    strength: float | None = None


@dataclass(frozen=True, slots=True)
class Community:
    """A cluster of a tenant's entities. Its members point to it with IN_COMMUNITY relations."""

    id: str
    level: int
    label: str = ""
    tenant: str = DEFAULT_TENANT


@dataclass(frozen=True, slots=True)
class Relation:
    """An edge other than a fact. `ends` are the labels of its two nodes, if not the usual ones for its type.

    MENTIONS keeps the span `[start, end)`, and SAME_AS the `reason`.

    >>> Relation(atom.id, "MENTIONS", entity.id, ends=("TheoryAtom", "Entity"))
    """

    source: str
    type: str
    target: str
    ends: tuple[str, str] | None = None
    start: int = 0
    end: int = 0
    reason: str = ""
