"""The plural methods of our own stores: records become rows, and rows go into a transaction."""

import asyncio
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from ..errors import InputError
from ..graph import DocumentGraph, Graph
from ..records import Chunk, Community, Document, Entity, Relation, TheoryAtom, Triple
from .rows import chunk_row, document_rows, entity_row, triple_row
from .schema import EDGES, NODES, OWNED, Pair, Row
from .transaction import Transaction
from .writer import GraphWriter

T = TypeVar("T")
FROM_RECORD = ("id", "tenant", "source", "path", "digest", "pages", "text")  # a Document's own columns
OF_DOCUMENTS = ("CONTAINS", "NEXT", "MENTIONS", "RELATES")  # the edges that go when a document is replaced


class Pending:
    """The rows of one transaction. They are gathered before it starts, so that it can be tried again."""

    def __init__(self, built: Iterable[Row] = ()) -> None:
        self.nodes: dict[str, list[Row]] = defaultdict(list)
        self.edges: dict[tuple[str, Pair], list[Row]] = defaultdict(list)
        self.built = {row[0]: row for row in built}  # Document rows, which say how each was built
        self.closed = False

    async def put(self, tx: Transaction) -> None:
        """Upsert every row."""
        for label, rows in self.nodes.items():
            await tx.put_nodes(label, rows)
        for (type, ends), rows in sorted(self.edges.items()):
            await tx.put_edges(type, ends, rows)

    async def put_contents(self, tx: Transaction, ids: Collection[str], *, new: bool) -> None:
        """Write all but the Document nodes. These documents have no edges now, and if `new`, no nodes."""
        own = set(ids)
        for label, rows in self.nodes.items():
            if label in OWNED:
                own.update(row[0] for row in rows if row[1] in ids)
            if label != "Document":
                await tx.put_nodes(label, rows, new=new and all(row[0] in own for row in rows))
        for (type, ends), rows in sorted(self.edges.items()):
            cleared = type in OF_DOCUMENTS and ends == EDGES[type].ends[0]
            await tx.put_edges(type, ends, rows, new=cleared and all(row[0] in own for row in rows))


_joined: ContextVar[tuple[GraphWriter, Pending] | None] = ContextVar("redstring_transaction", default=None)


class DatabaseWriter(GraphWriter):
    """Each plural call is one idempotent transaction: all of it is kept, or none.

    The last record with an id wins, and an edge with a missing end is a StoreError.
    """

    @abstractmethod
    async def _transact(self, work: Callable[[Transaction], Awaitable[T]], *, write: bool = True) -> T:
        """Run `work` in one transaction. It may be run again, and may await nothing but the transaction."""

    @contextmanager
    def _gathering(self, built: Iterable[Row] = ()) -> Iterator[Pending]:
        """Within this, the task's plural calls join one transaction, which the caller then runs."""
        pending = Pending(built)
        token = _joined.set((self, pending))
        try:
            yield pending
        finally:
            pending.closed = True
            _joined.reset(token)

    def _pending(self) -> Pending | None:
        """The transaction that this task's calls join, if there is one."""
        writer, pending = _joined.get() or (None, None)
        return pending if writer is self and pending and not pending.closed else None

    async def upsert_documents(self, documents: Iterable[Document]) -> None:
        """Write Document nodes. One that is stored with the same text keeps all that its build recorded."""
        given = list(documents)
        pending = self._pending()
        if pending and all(document.id in pending.built for document in given):
            pending.nodes["Document"] += (_with_record(pending.built[d.id], d) for d in given)
            return
        columns = NODES["Document"].split()
        blank = document_rows(Graph([DocumentGraph(document) for document in given]))

        async def work(tx: Transaction) -> None:
            cypher = "MATCH (d:Document {id: row.id}) SET d.complete = d.complete RETURN "  # a lock
            cypher += ", ".join(f"d.{name}" for name in columns)
            found = await tx.each_id(cypher, sorted({document.id for document in given}))
            stored = {(row[0], row[columns.index("digest")]): row for row in found}
            rows = (stored.get((d.id, d.digest), row) for d, row in zip(given, blank, strict=True))
            await tx.put_nodes("Document", map(_with_record, rows, given))

        await self._transact(work)

    async def upsert_chunks(self, chunks: Iterable[Chunk]) -> None:
        await self._upsert_nodes("Chunk", map(chunk_row, chunks))

    async def upsert_entities(self, entities: Iterable[Entity]) -> None:
        await self._upsert_nodes("Entity", map(entity_row, entities))

    async def upsert_argument_components(self, atoms: Iterable[TheoryAtom]) -> None:
        rows = ((a.id, a.document_id, a.role, a.text, a.start, a.end, a.strength) for a in atoms)
        await self._upsert_nodes("TheoryAtom", rows)

    async def upsert_communities(self, communities: Iterable[Community]) -> None:
        rows = ((c.id, c.tenant, c.level, c.label, c.stale) for c in communities)
        await self._upsert_nodes("Community", rows)

    async def upsert_triples(self, triples: Iterable[Triple]) -> None:
        call = Pending()
        call.edges["RELATES", ("Entity", "Entity")] += map(triple_row, triples)
        await self._upsert(call)

    async def upsert_relations(self, relations: Iterable[Relation]) -> None:
        call = Pending()
        for r in relations:
            extra = {"MENTIONS": (r.start, r.end, r.page), "SAME_AS": (r.reason,)}.get(r.type, ())
            call.edges[r.type, _ends(r)].append((r.source, r.target, *extra))
        await self._upsert(call)

    async def _upsert_nodes(self, label: str, rows: Iterable[Row]) -> None:
        call = Pending()
        call.nodes[label] += rows
        await self._upsert(call)

    async def _upsert(self, call: Pending) -> None:
        pending = self._pending()
        if pending is None:
            return await self._transact(call.put)
        for label, rows in call.nodes.items():
            pending.nodes[label] += rows
        for kind, rows in call.edges.items():
            pending.edges[kind] += rows
        await asyncio.sleep(0)  # a large document must not hold up the event loop


def _with_record(row: Row, document: Document) -> Row:
    """A Document's row, with the columns that its record has taken from the record."""
    values = dict(zip(NODES["Document"].split(), row, strict=True))
    values.update({name: getattr(document, name) for name in FROM_RECORD}, pages=list(document.pages))
    return tuple(values.values())


def _ends(relation: Relation) -> Pair:
    """The labels that a relation joins. They go into Cypher, so only the schema's own are let through."""
    if relation.type == "RELATES" or relation.type not in EDGES:
        types = ", ".join(type for type in EDGES if type != "RELATES")
        raise InputError(f"a relation's type is one of {types}, not {relation.type!r}; a fact is a Triple")
    allowed = EDGES[relation.type].ends
    if relation.ends not in (None, *allowed):
        raise InputError(f"the ends of {relation.type} are one of {allowed}, not {relation.ends!r}")
    return relation.ends or allowed[0]
