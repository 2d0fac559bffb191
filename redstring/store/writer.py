"""The batch-writing contract, which our stores follow and a writer of your own can."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, TypeVar

from more_itertools import batched

from ..errors import require_count
from ..graph import Graph
from ..records import Chunk, Community, Document, Entity, Merge, Relation, TheoryAtom, Triple
from . import graph_records

T = TypeVar("T")


class GraphWriter(ABC):
    """Somewhere to write a graph. Subclass it, write the six plural methods, and pass it as `store=`.

    A plural method should be idempotent, and the last record with an id should win. It gets at most
    `batch_size` records at a time, and nodes come before the edges that join them.

    >>> await writer.persist(writer.upsert_entities, entities)
    >>> await writer.write_graph(graph)
    """

    batch_size: int = 500

    @abstractmethod
    async def upsert_chunks(self, chunks: Iterable[Chunk]) -> None:
        """Write Chunk nodes."""

    @abstractmethod
    async def upsert_entities(self, entities: Iterable[Entity]) -> None:
        """Write Entity nodes."""

    @abstractmethod
    async def upsert_triples(self, triples: Iterable[Triple]) -> None:
        """Write RELATES edges, one for each source, predicate and target."""

    @abstractmethod
    async def upsert_relations(self, relations: Iterable[Relation]) -> None:
        """Write edges of any other type, one for each source, type and target; for MENTIONS, each span."""

    @abstractmethod
    async def upsert_argument_components(self, atoms: Iterable[TheoryAtom]) -> None:
        """Write TheoryAtom nodes."""

    @abstractmethod
    async def upsert_communities(self, communities: Iterable[Community]) -> None:
        """Write Community nodes."""

    async def upsert_documents(self, documents: Iterable[Document]) -> None:  # noqa: B027
        """Write Document nodes. Optional: a writer without it gets no edges from documents either."""

    async def before_replacing(self, documents: Sequence[Document]) -> None:  # noqa: B027
        """Optional: these documents are about to be written whole, so delete what you hold of them."""

    async def upsert_document(self, document: Document) -> None:
        await self.upsert_documents([document])

    async def upsert_chunk(self, chunk: Chunk) -> None:
        await self.upsert_chunks([chunk])

    async def upsert_entity(self, entity: Entity) -> None:
        await self.upsert_entities([entity])

    async def upsert_triple(self, triple: Triple) -> None:
        await self.upsert_triples([triple])

    async def persist(self, upsert: Callable[[Sequence[T]], Awaitable[Any]], records: Iterable[T]) -> None:
        """Cut records into batches of `batch_size` and give each to a plural method."""
        require_count("batch_size", self.batch_size)
        for batch in batched(records, self.batch_size):
            await upsert(batch)

    async def write_graph(self, graph: Graph) -> None:
        """Write a graph's documents with all their records, then the links between them and their theory."""
        parts = {part.document.id: part for part in graph.parts}
        await upsert_parts(self, Graph(list(parts.values())))
        await self.write_links(graph.links)
        await self.write_theory(graph)

    async def write_links(self, links: Iterable[Merge]) -> None:
        """Write a SAME_AS edge for each link between entities that are written already."""
        await self.persist(self.upsert_relations, graph_records.same_as(links))

    async def write_theory(self, graph: Graph) -> None:
        """Write what the theory phases added to documents that are written already."""
        await upsert_theory(self, graph)


async def upsert_parts(writer: GraphWriter, graph: Graph) -> None:
    """Give a writer the records of whole documents, with one Entity for each of `graph.joined_entities`."""
    documents = [part.document for part in graph.parts]
    if not documents:
        return
    graph_records.check_owners(graph)
    await writer.before_replacing(documents)
    await writer.persist(writer.upsert_documents, documents)
    await writer.persist(writer.upsert_chunks, (chunk for part in graph.parts for chunk in part.chunks))
    await writer.persist(writer.upsert_entities, graph.joined_entities)
    has_documents = getattr(writer.upsert_documents, "__func__", None) is not GraphWriter.upsert_documents
    await writer.persist(writer.upsert_relations, graph_records.of_chunks(graph, has_documents))
    await writer.persist(writer.upsert_triples, graph.joined_triples)


async def upsert_theory(writer: GraphWriter, graph: Graph, *, joined: bool = False) -> None:
    """Give a writer the records of each phase that has run. `joined` is as for a store's `write_graph`."""
    theory = graph.theory
    heads = graph.heads if joined else {}
    if "relations" in theory.phases:
        await writer.persist(writer.upsert_triples, graph_records.inferred(theory, heads))
    if "descriptions" in theory.phases:
        await writer.persist(writer.upsert_entities, graph_records.described(graph, heads))
    if "arguments" in theory.phases:
        await writer.persist(writer.upsert_argument_components, theory.atoms)
        await writer.persist(writer.upsert_relations, graph_records.of_atoms(graph, heads))
    if "communities" in theory.phases:
        await writer.persist(writer.upsert_communities, theory.communities)
        await writer.persist(writer.upsert_relations, graph_records.of_communities(theory))
