"""The plural methods of our own stores: records become rows, and rows go into a transaction."""

import asyncio
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from typing import Any, TypeVar

from more_itertools import batched

from ..errors import InputError, require_count
from ..graph import DocumentGraph, Graph
from ..records import Chunk, Community, Document, Entity, Relation, TheoryAtom, Triple
from .in_flight import write_batches
from .rows import chunk_row, document_rows, entity_row, triple_row
from .schema import EDGES, NODES, OWNED, Pair, Row
from .transaction import Conflict, Transaction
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

    _writers = 1  # how many transactions are worth running at once

    @cached_property
    def _rewriting(self) -> set[str]:
        """The labels whose last batch had a node that was stored already."""
        return set()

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

    def _is_ours(self, method: object) -> bool:
        """Whether this is one of the store's plural methods, and not a user's in its place."""
        return getattr(method, "__self__", None) is self and getattr(method, "__func__", None) in PLURALS

    async def persist(self, upsert: Callable[[Sequence[T]], Awaitable[Any]], records: Iterable[T]) -> None:
        """Cut records into batches of `batch_size`, and give each to a plural method, as a transaction.

        Batches that share no node may be written at once, unless the method is one that you wrote.
        """
        if self._writers == 1 or self._pending() or not self._is_ours(upsert):
            return await super().persist(upsert, records)
        require_count("batch_size", self.batch_size)
        await write_batches(upsert, batched(records, self.batch_size), self._writers)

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
        await self._upsert_edges({("RELATES", ("Entity", "Entity")): list(map(triple_row, triples))})

    async def upsert_relations(self, relations: Iterable[Relation]) -> None:
        edges = defaultdict(list)
        for r in relations:
            row: Row = (r.source, r.target)
            if r.type == "MENTIONS":
                row += (r.start, r.end, r.page)
            elif r.type == "SAME_AS":
                row += (r.reason,)
            edges[_kind(r.type, r.ends)].append(row)
        await self._upsert_edges(edges)

    async def _upsert_nodes(self, label: str, rows: Iterable[Row]) -> None:
        batch = list(rows)
        if pending := self._pending():
            pending.nodes[label] += batch
            return await asyncio.sleep(0)  # a large document must not hold up the event loop
        # Creating is faster than merging, and a batch is usually as new as the one before it.
        if len(batch) > 1 and label not in self._rewriting:
            with suppress(Conflict):
                await self._transact(lambda tx: tx.put_nodes(label, batch, new=True))
                return
        self._rewriting.add(label)
        if await self._transact(lambda tx: tx.put_nodes(label, batch)):
            self._rewriting.discard(label)

    async def _upsert_edges(self, edges: dict[tuple[str, Pair], list[Row]]) -> None:
        joined = self._pending()
        pending = joined or Pending()
        for kind, rows in edges.items():
            pending.edges[kind] += rows
        if joined:
            return await asyncio.sleep(0)
        await self._transact(pending.put)


PLURALS = [method for name, method in vars(DatabaseWriter).items() if name.startswith("upsert_")]


def _with_record(row: Row, document: Document) -> Row:
    """A Document's row, with the columns that its record has taken from the record."""
    values = dict(zip(NODES["Document"].split(), row, strict=True))
    values.update({name: getattr(document, name) for name in FROM_RECORD}, pages=list(document.pages))
    return tuple(values.values())


def _kind(type: str, ends: Pair | None) -> tuple[str, Pair]:
    """A relation's type and labels. They go into Cypher, so only the schema's own are let through."""
    if type == "RELATES" or type not in EDGES:
        types = ", ".join(known for known in EDGES if known != "RELATES")
        raise InputError(f"a relation's type is one of {types}, not {type!r}; a fact is a Triple")
    allowed = EDGES[type].ends
    if ends is not None and ends not in allowed:
        raise InputError(f"the ends of {type} are one of {allowed}, not {ends!r}")
    return type, ends or allowed[0]
