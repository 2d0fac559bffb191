"""The records that a graph is made of, and their ids. Offsets count characters of the document's text."""

import hashlib
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from .errors import InputError
from .metadata import plain_metadata

DEFAULT_TENANT = "default"
UNTYPED = "other"  # the type of an entity that fits no type, or that nothing has typed
JUDGED = "the model judged them the same"  # the reason for a judge's merge
BODY = "body"  # the kind of section that is read by default
AUTHOR = "author"  # the holder of a claim that its text asserts
OTHERS = "others"  # that of a view which a text reports without a name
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
    `added` means that it is the user's own, and has no sentence.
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
    added: bool = False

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


Override = tuple[str, ...]  # a keyword of `Overrides`, and then the words of one correction


@dataclass(frozen=True, slots=True)
class TheoryAtom:
    """A quoted span of a document whose `role` is "hypothesis" or "evidence", and the entities in it.

    `holder` is "author", or for a view that the text only reports a name or "others".
    """

    id: str
    document_id: str
    role: str
    text: str
    start: int
    end: int
    strength: float | None = None
    chunk_id: str = ""
    entities: tuple[str, ...] = ()
    holder: str = AUTHOR

    @property
    def is_reported_view(self) -> bool:
        return self.role == "hypothesis" and self.holder != AUTHOR


class CitedFact(NamedTuple):
    """A fact in words, the sentence that states it, and the digest of that sentence's document."""

    fact: str
    sentence: str
    digest: str


class Summary(NamedTuple):
    """What a model wrote of a community. The mark "[1]" in its `text` cites the first of `citations`."""

    text: str
    citations: tuple[CitedFact, ...]
    digests: tuple[str, ...]  # of all the documents that the model was shown something of
    facts: str  # a hash of what it was shown
    writer: str  # a hash of the model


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
    summary: Summary | None = None


@dataclass(frozen=True, slots=True)
class Relation:
    """An edge other than a fact. `ends` are the labels of its two nodes, if not the usual ones for its type.

    MENTIONS keeps the span `[start, end)` and its `page`, and SAME_AS the `reason`. That of COMPARED is
    its verdict: "same", "conflict", "supports" or "none". `judge` is a hash of the model, if one judged.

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
    judge: str = ""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.source, self.type, self.target


@dataclass(frozen=True)
class Theory:
    """What the `phases` that have run added to a graph. Entities are named by their ids within a document.

    `links` are SUPPORTS and ATTACKS within documents, and `compared` has the verdict on each pair of atoms
    that phase 5 compared. `restated` maps a claim to the first statement of it.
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
    compared: Sequence[Relation] = field(default_factory=list)

    @cached_property
    def atom(self) -> dict[str, TheoryAtom]:
        """The atoms by id."""
        return {atom.id: atom for atom in self.atoms}

    @cached_property
    def verdicts(self) -> list[Relation]:
        """Those of `compared` whose atoms are both here, and their authors' own."""
        own = {atom.id for atom in self.atoms if atom.holder == AUTHOR}
        return [verdict for verdict in self.compared if verdict.source in own and verdict.target in own]

    @cached_property
    def arguments(self) -> list[Relation]:
        """`links`, and those between documents. A conflict goes both ways, unless only one is evidence."""
        found = list(self.links)
        for verdict in self.verdicts:
            a = self.atom[verdict.source]
            b = self.atom[verdict.target]
            if verdict.reason == "supports":
                found.append(Relation(a.id, "SUPPORTS", b.id))
            for source, target in ((a, b), (b, a)):
                if verdict.reason == "conflict" and (source.role, target.role) != ("hypothesis", "evidence"):
                    found.append(Relation(source.id, "ATTACKS", target.id))
        return found

    def pairs(self, type: str) -> list[tuple[str, str]]:
        """The distinct links of one type that count, with each restated claim taken as its first statement.

        Each further document that makes a claim supports it once. A reported view bears on nothing.
        """
        head = self.restated.get
        links = [(r.source, r.target) for r in self.arguments if r.type == type]
        pairs = [(head(a, a), head(b, b)) for a, b in links]
        if type == "SUPPORTS":
            echoes = {(self.atom[id].document_id, first): id for id, first in sorted(self.restated.items())}
            for (document, first), id in echoes.items():
                if document != self.atom[first].document_id:
                    pairs.append((id, first))
        reported = {atom.id for atom in self.atoms if atom.is_reported_view}
        return [(a, b) for a, b in dict.fromkeys(pairs) if a != b and a not in reported]

    def finished(self, phase: str) -> dict[str, str]:
        """The documents on which no cap or failure cut a phase short, with the hash of how it ran."""
        stamps = {id: stamp.partition("\n")[0] for id, stamp in self.done.get(phase, {}).items()}
        return {id: stamp.removesuffix("/") for id, stamp in stamps.items() if stamp.endswith("/")}

    def after(self, phase: str, found: Mapping[str, Any]) -> Theory:
        """This with a phase's results, and without what rested on that phase's earlier ones."""
        saved = {name: store for name, store in self.saved.items() if name != phase}
        theory = replace(self, phases=tuple(dict.fromkeys((*self.phases, phase))), saved=saved, **found)
        if theory.inferred != self.inferred:
            theory = replace(theory, communities=[replace(c, stale=True) for c in theory.communities])
        if phase == "arguments" and theory.atom.keys() != self.atom.keys():
            theory = replace(theory, done={**theory.done, "comparisons": {}})
        if phase != "strengths" and (theory.restated, theory.compared) != (self.restated, self.compared):
            theory = replace(theory, atoms=[replace(atom, strength=None) for atom in theory.atoms])
        return theory
