"""The result of a build: records as extracted, and DataFrames of the joined view."""

from __future__ import annotations

import json
import os
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import export
from .calls import Call
from .errors import check_failures
from .records import (
    RELATED,
    Change,
    Chunk,
    Document,
    Entity,
    Mention,
    Merge,
    Override,
    Section,
    Theory,
    Triple,
)

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

CITED = "source predicate target source_name target_name sentence document start end"


def table(rows: Iterable[Sequence[Any]], columns: str) -> pd.DataFrame:
    """A DataFrame that has its space-separated columns even when it has no rows."""
    import pandas as pd

    return pd.DataFrame(list(rows), columns=columns.split())


def join_entities(entities: Sequence[Entity], heads: Mapping[str, str]) -> list[Entity]:
    """One entity for each group, with its members' names as aliases. `heads` maps member to head."""
    names: dict[str, set[str]] = defaultdict(set)
    for entity in entities:
        if entity.id in heads:
            names[heads[entity.id]].update((entity.name, *entity.aliases))
    return [
        replace(e, aliases=tuple(sorted({*e.aliases, *names[e.id]} - {e.name}))) if e.id in names else e
        for e in entities
        if e.id not in heads
    ]


def between_heads(triples: Iterable[Triple], heads: Mapping[str, str]) -> Iterator[Triple]:
    """Each statement with its ends moved to the heads of their groups, less those that then have one end."""
    for t in triples:
        if t.source in heads or t.target in heads:
            t = replace(t, source=heads.get(t.source, t.source), target=heads.get(t.target, t.target))
        if t.source != t.target:
            yield t


def join_triples(triples: Iterable[Triple], heads: Mapping[str, str]) -> list[Triple]:
    """The facts between heads, each with its first sure statement, less needless vague ones."""
    joined: dict[tuple[str, str, str], Triple] = {}
    for t in between_heads(triples, heads):
        first = joined.setdefault(t.key, t)
        if (first.guessed, first.added) > (t.guessed, t.added):
            joined[t.key] = t
    vague = {id for a, predicate, b in joined if predicate == RELATED for id in (a, b)}
    worded = {frozenset((a, b)) for a, predicate, b in joined if a in vague and predicate != RELATED}
    return [
        t for t in joined.values() if t.predicate != RELATED or frozenset((t.source, t.target)) not in worded
    ]


@dataclass(frozen=True)
class DocumentGraph:
    """What was extracted from one document, and which of its entities are one.

    `model` names what read it, and `embedder` what made its vectors, if it has any.
    `failed` maps the index of each chunk that has no whole result to the reason.
    `triples` has a record for each sentence that states a fact.
    Chunks are in order of index, entities of id, mentions of span and triples of span and key.
    """

    document: Document
    chunks: Sequence[Chunk] = ()
    entities: Sequence[Entity] = ()
    mentions: Sequence[Mention] = ()
    triples: Sequence[Triple] = ()
    merges: Sequence[Merge] = ()
    model: str = ""
    failed: Mapping[int, str] = field(default_factory=dict)
    embedder: str = ""
    recipe: str = ""  # the model and settings that made it, as JSON of their hashes
    provenance: str = field(default="", repr=False, compare=False)  # the same by name, for people to read
    overrides: tuple[Override, ...] = ()  # the user's corrections that bear on it
    withheld: str = field(default="", repr=False)  # what those replaced, as JSON
    topic: str = ""  # if `Graph.about` cut it down

    @cached_property
    def heads(self) -> dict[str, str]:
        return {merge.entity_id: merge.into for merge in self.merges}

    @cached_property
    def joined_entities(self) -> list[Entity]:
        return join_entities(self.entities, self.heads)

    @cached_property
    def joined_triples(self) -> list[Triple]:
        return join_triples(self.triples, self.heads)

    @property
    def text_read(self) -> str:
        """The document's text, with all that is in no chunk blanked out."""
        return self.document.only((chunk.start, chunk.end) for chunk in self.chunks)

    @cached_property
    def left_out(self) -> list[Section]:
        """The sections that no chunk reaches."""
        sections = []
        for section in self.document.sections:
            index = bisect_right(self.chunks, section.start, key=lambda chunk: chunk.end)
            if index == len(self.chunks) or self.chunks[index].start >= section.end:
                sections.append(section)
        return sections

    def steps(self, theory: Theory) -> Iterator[tuple[str, str]]:
        """Each step that it went through, with JSON that says how. Stores before schema 3 say little."""
        yield "extraction", self.provenance or json.dumps({"model": self.model})
        if self.recipe.startswith("{"):
            recipe = json.loads(self.recipe)
            joining = {name: recipe.get(name) for name in ("consolidate", "judge")}
            yield "consolidation", json.dumps({"settings": joining})
        if self.overrides:
            yield "overrides", json.dumps({"settings": {"overrides": self.overrides}})
        for phase, stamps in theory.done.items():
            if self.document.id in stamps:
                yield phase, stamps[self.document.id].partition("\n")[2] or "{}"
        if self.topic:
            yield "about", json.dumps({"settings": {"topic": self.topic}})

    def chunk_at(self, offset: int) -> str:
        """The id of the first chunk that reaches past a character, or "" if none does."""
        index = bisect_right(self.chunks, offset, key=lambda chunk: chunk.end)
        return self.chunks[index].id if index < len(self.chunks) else ""

    def named_in(self, start: int, end: int) -> tuple[str, ...]:
        """The ids of the joined entities that a span mentions."""
        first = bisect_left(self.mentions, start, key=lambda mention: mention.start)
        last = bisect_left(self.mentions, end, key=lambda mention: mention.start)
        named = (m.entity_id for m in self.mentions[first:last] if m.end <= end)
        return tuple(sorted({self.heads.get(id, id) for id in named}))


def in_order(part: DocumentGraph) -> DocumentGraph:
    """With its records in the order that a `DocumentGraph` promises."""
    return replace(
        part,
        chunks=sorted(part.chunks, key=attrgetter("index")),
        entities=sorted(part.entities, key=attrgetter("id")),
        mentions=sorted(part.mentions, key=attrgetter("start", "end", "entity_id", "chunk_id")),
        triples=sorted(part.triples, key=attrgetter("start", "end", "key", "chunk_id")),
    )


@dataclass(frozen=True, repr=False)
class Graph:
    """A knowledge graph. Its DataFrames show one entity for each group of names; `extracted` is before that.

    >>> graph = await rs.build_graph(rs.sample.document(), model=rs.RuleModel())
    >>> facts = graph.triples[["source_name", "predicate", "target_name", "sentence"]]
    """

    parts: Sequence[DocumentGraph] = ()
    links: Sequence[Merge] = ()  # between the heads of different documents
    call_log: Sequence[Call] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)  # as the build used them, with its model
    theory: Theory = field(default_factory=Theory)
    skipped: Sequence[str] = ()  # why each unreadable file or record among the sources was left out
    changes: Sequence[Change] = ()  # what the build did to documents that were stored

    @cached_property
    def heads(self) -> dict[str, str]:
        """For each extracted entity that was joined to another, the id of the joined entity."""
        across = {link.entity_id: link.into for link in self.links}
        return {id: across.get(head, head) for p in self.parts for id, head in p.heads.items()} | across

    @cached_property
    def joined_entities(self) -> list[Entity]:
        return join_entities(list(self._by_id.values()), self.heads)

    @cached_property
    def joined_triples(self) -> list[Triple]:
        stated = (t for part in self.parts for t in part.triples)
        return join_triples((*stated, *self.theory.inferred), self.heads)

    def part(self, document_id: str) -> DocumentGraph:
        return self._parts[document_id]

    @cached_property
    def _parts(self) -> dict[str, DocumentGraph]:
        return {part.document.id: part for part in self.parts}

    @cached_property
    def _by_id(self) -> dict[str, Entity]:
        return {entity.id: entity for part in self.parts for entity in part.entities}

    @property
    def extracted(self) -> Graph:
        """The same graph before consolidation."""
        return replace(
            self, parts=[replace(part, merges=()) for part in self.parts], links=(), theory=Theory()
        )

    @cached_property
    def entities(self) -> pd.DataFrame:
        """A row an entity, the most mentioned first."""
        counts = Counter(self.mentions["entity_id"])
        ranked = sorted(self.joined_entities, key=lambda e: (-counts[e.id], e.name, e.id))
        about = {self.heads.get(id, id): text for id, text in sorted(self.theory.descriptions.items())}
        rows = ((e.id, e.name, e.type, list(e.aliases), counts[e.id], about.get(e.id, "")) for e in ranked)
        return table(rows, "id name type aliases mentions description")

    @cached_property
    def _statements(self) -> list[tuple[Triple, Document]]:
        """Each sentence that states one of the joined facts, once. A guess counts only if it is alone."""
        facts = {t.key: t for t in self.joined_triples}
        found: dict[tuple[Any, ...], tuple[Triple, Document]] = {}
        for part in self.parts:
            for t in between_heads(part.triples, self.heads):
                if t.key in facts and t.guessed == facts[t.key].guessed and not t.added:
                    found.setdefault((t.key, part.document.id, t.start), (t, part.document))
        return list(found.values())

    def _cited(self, triple: Triple, document: Document | None) -> tuple[Any, ...]:
        """The values of `CITED`."""
        names = self._by_id[triple.source].name, self._by_id[triple.target].name
        return *triple.key, *names, triple.sentence, document and document.source, triple.start, triple.end

    @cached_property
    def triples(self) -> pd.DataFrame:
        """A row a fact, with entity ids as `source` and `target`, and the first sentence that states it.

        `sources` is how many documents state it. `added` is true of a fact that only the user states.
        """
        documents = {chunk.id: part.document for part in self.parts for chunk in part.chunks}
        sources = Counter(key for key, _ in {(t.key, document.id) for t, document in self._statements})
        rows = []
        for t in self.joined_triples:
            passages = [documents[t.chunk_id].text[start:end] for start, end in t.passages]
            cited = self._cited(t, documents.get(t.chunk_id))
            rows.append((*cited, bool(passages), passages, t.guessed, sources[t.key], t.added))
        return self._placed(table(rows, f"{CITED} inferred passages guessed sources added"))

    @cached_property
    def evidence(self) -> pd.DataFrame:
        """A row for each place where a fact is stated, with its `document` and `sentence`.

        `guessed` is true where no sentence plainly states the fact, and this one is only the likeliest.
        """
        rows = ((*self._cited(t, document), t.guessed) for t, document in self._statements)
        return self._placed(table(rows, f"{CITED} guessed"))

    @cached_property
    def atoms(self) -> pd.DataFrame:
        """A row for each hypothesis or piece of evidence. `claim` is the id of its first statement.

        `holder` is "author", or for a view that the text only reports a name or "others".
        """
        supporters = Counter(target for _, target in self.theory.pairs("SUPPORTS"))
        attackers = Counter(target for _, target in self.theory.pairs("ATTACKS"))
        rows = []
        for atom in self.theory.atoms:
            place = self.part(atom.document_id).document.source, atom.start, atom.end
            names = sorted({self._by_id[self.heads.get(id, id)].name for id in atom.entities})
            claim = self.theory.restated.get(atom.id, atom.id)
            standing = supporters[claim], attackers[claim], atom.strength
            rows.append((atom.id, atom.role, atom.text, atom.holder, *place, names, claim, *standing))
        columns = "id role text holder document start end entities claim supporters attackers strength"
        return self._placed(table(rows, columns).astype({"strength": float}))

    @cached_property
    def argument_links(self) -> pd.DataFrame:
        """A row for each atom that SUPPORTS or ATTACKS another, of its own document or of another."""
        rows = []
        for link in self.theory.arguments:
            ends = self.theory.atom[link.source], self.theory.atom[link.target]
            documents = (self.part(atom.document_id).document.source for atom in ends)
            rows.append((*link.key, *(atom.text for atom in ends), *documents))
        return table(rows, "source type target source_text target_text source_document target_document")

    @cached_property
    def atom_mentions(self) -> pd.DataFrame:
        """A row for each entity that an atom names, with the ids of both."""
        rows = ((atom.id, self.heads.get(id, id)) for atom in self.theory.atoms for id in atom.entities)
        return table(dict.fromkeys(rows), "atom entity")

    @cached_property
    def communities(self) -> pd.DataFrame:
        """A row a community. Level 0 is the coarsest, and `members` are entity ids.

        In a language model's `summary`, "[1]" cites the first of `citations`.
        """
        sources = {part.document.digest: part.document.source for part in self.parts}
        rows = []
        for c in self.theory.communities:
            text, cited, *_ = c.summary or ("", ())
            citations = [
                {"fact": f.fact, "sentence": f.sentence, "document": sources.get(f.digest)} for f in cited
            ]
            rows.append(
                (c.id, c.level, c.label, len(c.members), [*c.members], c.parent, c.stale, text, citations)
            )
        return table(rows, "id level label size members parent stale summary citations")

    @cached_property
    def mentions(self) -> pd.DataFrame:
        """A row for each span that names an entity."""
        rows: dict[tuple[str, int, int, str], Sequence[Any]] = {}
        for part in self.parts:
            document = part.document
            index = {chunk.id: chunk.index for chunk in part.chunks}
            for m in part.mentions:
                id = self.heads.get(m.entity_id, m.entity_id)
                text = document.text[m.start : m.end]
                row = (id, self._by_id[id].name, text, document.source, index[m.chunk_id], m.start, m.end)
                rows.setdefault((document.id, m.start, m.end, id), row)
        by_place = (rows[key] for key in sorted(rows))
        return self._placed(table(by_place, "entity_id name text document chunk start end"))

    def _placed(self, spans: pd.DataFrame) -> pd.DataFrame:
        """With the `page` on which each span starts, which only a PDF has, and its `section`."""
        documents = {part.document.source: part.document for part in self.parts}
        pages = []
        sections = []
        for source, start in zip(spans["document"].tolist(), spans["start"].tolist(), strict=True):
            document = documents.get(source)
            pages.append(document.page_at(start) if document else None)
            sections.append(document.section_at(start) if document else "")
        return spans.assign(page=pages, section=sections).astype({"page": "Int64", "section": str})

    @cached_property
    def merges(self) -> pd.DataFrame:
        """A row for each name that consolidation joined to another, with the reason."""
        merges = [*(merge for part in self.parts for merge in part.merges), *self.links]
        ends = ((self._by_id[m.entity_id], self._by_id[m.into], m.reason) for m in merges)
        rows = sorted((a.name, a.type, b.name, b.type, reason, a.id, b.id) for a, b, reason in ends)
        return table(rows, "name type into_name into_type reason entity_id into")

    @cached_property
    def chunks(self) -> pd.DataFrame:
        """A row a chunk. `error` says why it failed, and is empty if it did not."""
        rows = (
            (c.id, part.document.source, c.index, c.start, c.end, c.text, part.failed.get(c.index, ""))
            for part in self.parts
            for c in part.chunks
        )
        return table(rows, "id document chunk start end text error")

    @cached_property
    def documents(self) -> pd.DataFrame:
        """A row a document: its `source`, and a column for each name in the documents' metadata."""
        import pandas as pd

        metadata = pd.DataFrame([part.document.metadata for part in self.parts], dtype=object)
        documents = metadata.rename(columns={"source": "source (metadata)"}).convert_dtypes()
        documents.insert(0, "source", [part.document.source for part in self.parts])
        return documents

    @cached_property
    def provenance(self) -> pd.DataFrame:
        """A row for each `step` that made the graph, with its `model`, `version`, `settings` and `documents`.

        A step has several rows if its documents were made in several ways.
        """
        steps: dict[tuple[str, str], list[str]] = defaultdict(list)
        for part in self.parts:
            for step, made in part.steps(self.theory):
                steps[step, made].append(part.document.source)
        rows = []
        for (step, made), sources in steps.items():
            how = json.loads(made)
            rows.append((step, how.get("model"), how.get("version"), how.get("settings", {}), sources))
        return table(rows, "step model version settings documents")

    @cached_property
    def sections(self) -> pd.DataFrame:
        """A row for each section of each document. `read` is false for those that the build left out."""
        rows = []
        for part in self.parts:
            left_out = set(part.left_out)
            for s in part.document.sections:
                rows.append(
                    (part.document.source, s.title, s.level, s.kind, s.start, s.end, s not in left_out)
                )
        return table(rows, "document title level kind start end read")

    @cached_property
    def calls(self) -> pd.DataFrame:
        """A row for each attempt to call a model: see `Call` for the columns."""
        columns = [column.name for column in fields(Call)]
        return table(([getattr(call, name) for name in columns] for call in self.call_log), " ".join(columns))

    def about(self, topic: str, *, embedder: Any = None) -> Graph:
        """A smaller graph: the entities, facts and claims on a subject. It cannot be written to a store.

        Args:
            topic: A word or a few. A name, an alias or a sentence must have them all, in any form or order.
                If the graph has vectors, entities that are near in meaning count too.
            embedder: The `EmbeddingModel` that made those vectors, unless it was the default one.
                Without it, the vector of the entity that the topic names stands for the topic.

        >>> text = rs.Document("Ada Lovelace was born in London. Anna Holt left Porto.")
        >>> graph = await rs.build_graph(text, model=rs.RuleModel(), progress=False)
        >>> sorted(graph.about("lovelace").entities["name"])
        ['Ada Lovelace', 'London']
        """
        from .answers.topics import about  # which stands on this module

        return about(self, topic, embedder)

    def to_networkx(self) -> nx.MultiDiGraph:
        """A node for each entity id, and an edge for each fact."""
        return export.to_networkx(self.entities, self.triples)

    def export(self, path: str | os.PathLike[str]) -> Path:
        """Write the graph to a file. If that fails, an older file of that name is kept.

        Args:
            path: Its suffix chooses the format: .json, .graphml, .gexf, .ttl for RDF, or .csv for the facts.
        """
        names = ["entities", "triples", "evidence", "documents", "provenance"]
        if self.theory.phases:
            names += ["atoms", "argument_links", "atom_mentions", "communities"]
        return export.export({name: getattr(self, name) for name in names}, path)

    @property
    def failures(self) -> str:
        """Which chunks failed and why, in one line; empty if none did."""
        chunks: dict[tuple[str, str], list[int]] = defaultdict(list)
        for part in self.parts:
            for index, reason in sorted(part.failed.items()):
                chunks[part.document.source, reason].append(index)
        if not chunks:
            return ""
        said = [
            f"chunk {_first_few(indexes, 8, ', ')} of {source}: {reason}"
            for (source, reason), indexes in chunks.items()
        ]
        failed = sum(map(len, chunks.values()))
        total = sum(len(part.chunks) for part in self.parts)
        return f"{failed} of {total} chunks failed. {_first_few(said, 3, '; ')}"

    def checked(self, allow_partial: bool) -> Graph:
        """This graph, unless a chunk failed: that is a `BuildError`, or a warning with `allow_partial`."""
        check_failures(self.failures, allow_partial, self)
        return self

    @property
    def read_by(self) -> str:
        return " and ".join(sorted({part.model for part in self.parts})) or "nothing"

    @property
    def summary(self) -> str:
        """The graph's counts, in one line."""
        theory = self.theory
        found = {"inferred facts": theory.inferred, "atoms": theory.atoms, "communities": theory.communities}
        line = f"{len(self.joined_entities)} entities and {len(self.joined_triples)} facts"
        if more := [f"{len(records)} {what}" for what, records in found.items() if records]:
            line += f" ({', '.join(more)})"
        if self.parts and self.parts[0].topic:
            line += f" about {self.parts[0].topic!r}"
        line += f" from {sum(len(part.chunks) for part in self.parts)} chunks"
        if failed := sum(len(part.failed) for part in self.parts):
            line += f" ({failed} failed)"
        line += f", read by {self.read_by}"
        if self.skipped:
            line += f"; {len(self.skipped)} unreadable and skipped"
        return line

    def __repr__(self) -> str:
        return f"<Graph: {self.summary}>"


def _first_few(items: Sequence[object], most: int, separator: str) -> str:
    shown = [*items[:most], "..."] if len(items) > most else items
    return separator.join(map(str, shown))
