"""The records that a graph is made of, and their ids. Offsets count characters of the document's text."""

import hashlib
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from .errors import InputError
from .metadata import plain_metadata

DEFAULT_TENANT = "default"
UNTYPED = "other"  # the type of an entity that fits no type, or that nothing has typed
JUDGED = "the model judged them the same"  # the reason for a judge's merge
BODY = "body"  # the kind of section that is read by default
RELATED = "related to"  # the predicate of a fact that says only that there is a link


def make_id(*parts: object) -> str:
    """A stable 128-bit id for a sequence of values."""
    joined = "".join(f"{len(text)}:{text}" for text in map(str, parts))
    return hashlib.blake2b(joined.encode(errors="surrogatepass"), digest_size=16).hexdigest()


@lru_cache(maxsize=2**15)
def normalise(name: str) -> str:
    """The form under which two spellings are one name: case, spacing and Unicode form are ignored."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("’", "'").split())


@dataclass(frozen=True, slots=True)
class Section:
    """The span `[start, end)` of a document from one heading to the next, of whatever level.

    Args:
        title: The heading, or "" for text that has none.
        start: Where it begins, with its heading.
        end: Where the next section begins.
        level: 1 for a main heading, 2 for one under that, and so on.
        kind: "body", or one that a build leaves out by default: "references", "licence" or "furniture".

    >>> rs.Document("Methods: we counted nets.", sections=(rs.Section("Methods", 0, 25),)).section_at(10)
    'Methods'
    """

    title: str
    start: int
    end: int
    level: int = 1
    kind: str = BODY


@dataclass(frozen=True)
class Document:
    """A text and where it came from.

    Args:
        text: The whole text.
        source: What identifies it within its tenant. By default `path`, or else a hash of the text.
            Storing a document replaces the stored one with the same source.
        tenant: A name that keeps a set of documents apart from others in a store.
        path: The file that it was read from.
        pages: The offset at which each page of a PDF begins.
        row_id: Its id in a DataFrame. That is unique only within the frame, so a row replaces nothing.
        sections: Its sections, in order. If none are given, they are found from the headings in the text.
        metadata: What else is known of it, such as a record's author and year. It is kept as JSON values.
        furniture: What its reader took out of the text, such as "running heads".

    >>> rs.Document("Ada Lovelace wrote to Charles Babbage.", source="letter-1")
    Document(source='letter-1', ...)
    """

    text: str = field(repr=False)
    source: str = ""
    tenant: str = DEFAULT_TENANT
    path: str = ""
    pages: tuple[int, ...] = field(default=(), repr=False)
    row_id: str = field(default="", repr=False, compare=False)
    sections: tuple[Section, ...] = field(default=(), repr=False)
    metadata: Mapping[str, Any] = field(default_factory=dict, repr=False, hash=False)
    furniture: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise InputError(f"a Document's text must be a str, not {type(self.text).__name__}")
        source = (self.path or self.digest) if self.source in ("", None) else str(self.source)
        object.__setattr__(self, "source", source)
        object.__setattr__(self, "metadata", plain_metadata(self.metadata))

    @cached_property
    def digest(self) -> str:
        return make_id(self.text)

    @cached_property
    def id(self) -> str:
        return make_id(self.tenant, self.source)

    def known_by_text(self) -> Document:
        """This row under a source that no row with another text has."""
        return replace(self, source=f"{self.row_id}#{self.digest[:12]}")

    def page_at(self, offset: int) -> int | None:
        """The page, counting from 1, that a character is on."""
        return bisect_right(self.pages, offset) if self.pages else None

    def section_at(self, offset: int) -> str:
        """The heading that a character is under, or "" if there is none."""
        index = bisect_right(self.sections, offset, key=lambda section: section.start) - 1
        return self.sections[index].title if index >= 0 and offset < self.sections[index].end else ""

    def only(self, spans: Iterable[tuple[int, int]]) -> str:
        """The text with line ends in place of all that is outside these spans, which begin in order."""
        pieces = []
        done = 0
        for start, end in [*spans, (len(self.text), len(self.text))]:
            gap = self.text[done:start]
            pieces.append("\n" * len(gap) if gap.strip() else gap)
            pieces.append(self.text[max(start, done) : end])
            done = max(done, end)
        return "".join(pieces)

    def entity(self, name: str, type: str) -> Entity:
        """The entity that this name and type stand for in this document."""
        return Entity(make_id(self.tenant, self.source, type, normalise(name)), self.id, name, type)


@dataclass(frozen=True, slots=True)
class Change:
    """What a build did to a document that was stored, and why.

    `kind` is "replaced", "removed", "moved", "mended", "updated" or "kept".
    """

    document: str
    kind: str
    reason: str

    def __str__(self) -> str:
        return f"{self.kind} {self.document}: {self.reason}"


def summarise(changes: Sequence[Change], named: int = 5, most_lines: int = 12) -> str:
    """A line for each kind of change and its reason, which names the first few documents."""
    groups: dict[tuple[str, str], list[str]] = {}
    for change in changes:
        groups.setdefault((change.kind, change.reason), []).append(change.document)
    lines = []
    for (kind, reason), sources in list(groups.items())[:most_lines]:
        listed = ", ".join(sources[:named])
        if len(sources) > named:
            listed += f" and {len(sources) - named} more"
        lines.append(f"{kind.capitalize()} {listed}: {reason}.")
    if len(groups) > most_lines:
        lines.append(f"`changes` lists all {len(changes)} changes.")
    return "\n".join(lines)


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
    description: str = ""


@dataclass(frozen=True, slots=True)
class Mention:
    """A span of the document that names an entity."""

    entity_id: str
    chunk_id: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Triple:
    """A fact between two entity ids, with the sentence `[start, end)` that it was read from.

    A fact that was inferred from several `passages` has their spans, and the first as its sentence.
    `guessed` means that no sentence plainly states it, and this is only the likeliest.
    """

    source: str
    predicate: str
    target: str
    chunk_id: str = ""
    start: int = 0
    end: int = 0
    sentence: str = ""
    passages: tuple[tuple[int, int], ...] = ()
    guessed: bool = False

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


Override = tuple[str, str, str]  # "same" or "different", and two names


@dataclass(frozen=True, slots=True)
class TheoryAtom:
    """A quoted span of a document whose `role` is "hypothesis" or "evidence", and the entities in it."""

    id: str
    document_id: str
    role: str
    text: str
    start: int
    end: int
    strength: float | None = None
    chunk_id: str = ""
    entities: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Community:
    """A cluster of a tenant's entities. It is `stale` once the stored documents have changed."""

    id: str
    level: int
    label: str = ""
    tenant: str = DEFAULT_TENANT
    members: tuple[str, ...] = ()
    parent: str = ""
    stale: bool = False


@dataclass(frozen=True, slots=True)
class Relation:
    """An edge other than a fact. `ends` are the labels of its two nodes, if not the usual ones for its type.

    MENTIONS keeps the span `[start, end)` and its `page`, and SAME_AS the `reason`.

    >>> Relation(atom.id, "MENTIONS", entity.id, ends=("TheoryAtom", "Entity"))
    """

    source: str
    type: str
    target: str
    ends: tuple[str, str] | None = None
    start: int = 0
    end: int = 0
    reason: str = ""
    page: int | None = None

    @property
    def key(self) -> tuple[str, str, str]:
        return self.source, self.type, self.target


@dataclass(frozen=True)
class Theory:
    """What the `phases` that have run added to a graph. Entities are named by their ids within a document.

    `links` are SUPPORTS and ATTACKS between atoms. `restated` maps a claim to the first statement of it.
    `done` has the ids of the documents that each phase ran on, each with a stamp that tells how it ran:
    a hash, and on a second line JSON for people to read.
    `saved` names the store that holds a phase's results already.
    """

    phases: tuple[str, ...] = ()
    inferred: Sequence[Triple] = field(default_factory=list)
    descriptions: Mapping[str, str] = field(default_factory=dict)
    atoms: Sequence[TheoryAtom] = field(default_factory=list)
    links: Sequence[Relation] = field(default_factory=list)
    restated: Mapping[str, str] = field(default_factory=dict)
    communities: Sequence[Community] = field(default_factory=list)
    converged: bool = True
    done: Mapping[str, Mapping[str, str]] = field(default_factory=dict, compare=False)
    saved: Mapping[str, str] = field(default_factory=dict, compare=False)

    def pairs(self, type: str) -> list[tuple[str, str]]:
        """The distinct links of one type, with each restated claim taken as its first statement."""
        head = self.restated.get
        pairs = ((head(r.source, r.source), head(r.target, r.target)) for r in self.links if r.type == type)
        return [(a, b) for a, b in dict.fromkeys(pairs) if a != b]

    def after(self, phase: str, found: Mapping[str, Any]) -> Theory:
        """This with a phase's results, and without what rested on that phase's earlier ones."""
        saved = {name: store for name, store in self.saved.items() if name != phase}
        theory = replace(self, phases=tuple(dict.fromkeys((*self.phases, phase))), saved=saved, **found)
        if theory.inferred != self.inferred:
            theory = replace(theory, communities=[replace(c, stale=True) for c in theory.communities])
        if phase != "strengths" and theory.restated != self.restated:
            theory = replace(theory, atoms=[replace(atom, strength=None) for atom in theory.atoms])
        return theory
