"""The batch-writing contract, which our stores follow and a writer of your own can."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from more_itertools import batched

from ..errors import InputError, require_count
from ..graph import Graph
from ..records import Chunk, Community, Document, Entity, Merge, Relation, Theory, TheoryAtom, Triple


class GraphWriter(ABC):
    """Somewhere to write a graph. Subclass it, write the six plural methods, and pass it as `store=`.

    A plural method should be idempotent, and the last record with an id should win. It gets at most
    `batch_size` records at a time, and nodes come before the edges that join them.

    >>> class Collector(rs.GraphWriter):
    ...     records = []
    ...     async def keep(self, records):
    ...         self.records += records
    ...     upsert_chunks = upsert_entities = upsert_triples = upsert_relations = keep
    ...     upsert_argument_components = upsert_communities = keep
    >>> letter = rs.Document("Anna Holt left Porto.")
    >>> graph = await rs.build_graph(letter, model=rs.RuleModel(), store=Collector(), progress=False)
    >>> graph.joined_entities[0] in Collector.records
    True
    """

    batch_size: int = 500

    @abstractmethod
    async def upsert_chunks(self, chunks: Iterable[Chunk]) -> None:
        """Write Chunk nodes.

        Args:
            chunks: Each is known by its id.
        """

    @abstractmethod
    async def upsert_entities(self, entities: Iterable[Entity]) -> None:
        """Write Entity nodes.

        Args:
            entities: Each is known by its id.
        """

    @abstractmethod
    async def upsert_triples(self, triples: Iterable[Triple]) -> None:
        """Write facts, as RELATES edges.

        Args:
            triples: Each is known by its source, predicate and target.
        """

    @abstractmethod
    async def upsert_relations(self, relations: Iterable[Relation]) -> None:
        """Write edges of any other type.

        Args:
            relations: Each is known by its source, type and target, and MENTIONS also by its span.
        """

    @abstractmethod
    async def upsert_argument_components(self, atoms: Iterable[TheoryAtom]) -> None:
        """Write TheoryAtom nodes.

        Args:
            atoms: Each is known by its id.
        """

    @abstractmethod
    async def upsert_communities(self, communities: Iterable[Community]) -> None:
        """Write Community nodes.

        Args:
            communities: Each is known by its id. Its members come later, as relations.
        """

    async def upsert_documents(self, documents: Iterable[Document]) -> None:  # noqa: B027
        """Write Document nodes. Optional: a writer without it gets no edges from documents either.

        Args:
            documents: Each is known by its id. All its other records follow, so delete its old ones here.
        """

    async def upsert_chunk(self, chunk: Chunk) -> None:
        """Write one Chunk node.

        Args:
            chunk: It goes to `upsert_chunks`.
        """
        await self.upsert_chunks([chunk])

    async def upsert_entity(self, entity: Entity) -> None:
        """Write one Entity node.

        Args:
            entity: It goes to `upsert_entities`.
        """
        await self.upsert_entities([entity])

    async def upsert_triple(self, triple: Triple) -> None:
        """Write one fact.

        Args:
            triple: It goes to `upsert_triples`.
        """
        await self.upsert_triples([triple])

    async def persist[T](self, upsert: Callable[[Sequence[T]], Awaitable[Any]], records: Iterable[T]) -> None:
        """Write any number of records, in batches of `batch_size`.

        Args:
            upsert: The plural method that is given each batch.
            records: Records of the kind that it takes.
        """
        require_count("batch_size", self.batch_size)
        for batch in batched(records, self.batch_size):
            await upsert(batch)

    async def write_graph(self, graph: Graph) -> None:
        """Write documents with all their records, then the links between them and their theory.

        Args:
            graph: What a build gave, or a store's `read_graph`.
        """
        parts = {part.document.id: part for part in graph.parts}
        await upsert_parts(self, Graph(list(parts.values())))
        await self.write_links(graph.links)
        await self.write_theory(graph)

    async def write_links(self, links: Iterable[Merge]) -> None:
        """Write a SAME_AS edge for each link.

        Args:
            links: Links between entities that are written already.
        """
        edges = (Relation(link.entity_id, "SAME_AS", link.into, reason=link.reason) for link in links)
        await self.persist(self.upsert_relations, edges)

    async def write_theory(self, graph: Graph) -> None:
        """Write what the theory phases added to a graph.

        Args:
            graph: A graph whose documents are written already.
        """
        await upsert_theory(self, graph, {})


async def upsert_parts(writer: GraphWriter, graph: Graph) -> None:
    """Give a writer the records of whole documents, with one Entity for each of `graph.joined_entities`."""
    _check_whole(graph)
    for part in graph.parts:
        if any(record.document_id != part.document.id for record in [*part.chunks, *part.entities]):  # type: ignore[attr-defined]
            raise InputError(f"the part for {part.document.source!r} has records of another document")
    await writer.persist(writer.upsert_documents, (part.document for part in graph.parts))
    await writer.persist(writer.upsert_chunks, (chunk for part in graph.parts for chunk in part.chunks))
    await writer.persist(writer.upsert_entities, graph.joined_entities)
    has_documents = getattr(writer.upsert_documents, "__func__", None) is not GraphWriter.upsert_documents
    await writer.persist(writer.upsert_relations, _chunk_edges(graph, has_documents))
    await writer.persist(writer.upsert_triples, graph.joined_triples)


def _check_whole(graph: Graph) -> None:
    for part in graph.parts:
        if part.topic:
            raise InputError(
                f"this graph has only what is about {part.topic!r}, and would replace whole documents: "
                "store the whole graph, or export this one"
            )


def _chunk_edges(graph: Graph, has_documents: bool) -> Iterator[Relation]:
    head = graph.heads.get
    for part in graph.parts:
        if has_documents:
            yield from (Relation(chunk.document_id, "CONTAINS", chunk.id) for chunk in part.chunks)
        yield from (Relation(a.id, "NEXT", b.id) for a, b in pairwise(part.chunks))
        spans = ((m.chunk_id, head(m.entity_id, m.entity_id), m.start, m.end) for m in part.mentions)
        for chunk, entity, start, end in dict.fromkeys(spans):
            yield Relation(chunk, "MENTIONS", entity, None, start, end, page=part.document.page_at(start))


async def upsert_theory(writer: GraphWriter, graph: Graph, heads: Mapping[str, str]) -> None:
    """Give a writer the records of each phase that has run. `heads` has the nodes of a joined copy."""
    _check_whole(graph)
    theory = graph.theory
    head = heads.get
    if "relations" in theory.phases:
        facts = (
            replace(t, source=head(t.source, t.source), target=head(t.target, t.target))
            for t in theory.inferred
        )
        await writer.persist(writer.upsert_triples, facts)
    if "descriptions" in theory.phases:
        about = {head(id, id): text for id, text in theory.descriptions.items()}
        entities = graph.joined_entities if heads else Graph(graph.parts).joined_entities
        described = (replace(e, description=about[e.id]) for e in entities if e.id in about)
        await writer.persist(writer.upsert_entities, described)
    if "arguments" in theory.phases:
        await writer.persist(writer.upsert_argument_components, theory.atoms)
        edges = (
            edge for a in theory.atoms for edge in atom_edges(a, graph.part(a.document_id).document, heads)
        )
        await writer.persist(writer.upsert_relations, edges)
        await writer.persist(writer.upsert_relations, theory.links)
    if "comparisons" in theory.phases:
        await writer.persist(writer.upsert_relations, theory.verdicts)
    if "communities" in theory.phases:
        await writer.persist(writer.upsert_communities, theory.communities)
        await writer.persist(writer.upsert_relations, _fusion_edges(theory))


def atom_edges(atom: TheoryAtom, document: Document, heads: Mapping[str, str]) -> Iterator[Relation]:
    """From the chunk that holds an atom, and to the entities that it names."""
    if atom.chunk_id:
        yield Relation(atom.chunk_id, "CONTAINS", atom.id, ("Chunk", "TheoryAtom"))
    page = document.page_at(atom.start)
    ends = ("TheoryAtom", "Entity")
    for id in atom.entities:
        yield Relation(atom.id, "MENTIONS", heads.get(id, id), ends, atom.start, atom.end, page=page)


def _fusion_edges(theory: Theory) -> Iterator[Relation]:
    for id, first in theory.restated.items():
        yield Relation(id, "SAME_AS", first, ("TheoryAtom", "TheoryAtom"), reason="restated")
    for community in theory.communities:
        yield from (Relation(id, "IN_COMMUNITY", community.id) for id in community.members)
        if community.parent:
            yield Relation(community.id, "IN_COMMUNITY", community.parent, ("Community", "Community"))
