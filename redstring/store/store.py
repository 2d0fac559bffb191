"""What a store can do, whichever database is under it.

A document's way in: `write_documents` gives its records to the plural methods, which turn them into rows,
and `Transaction.write`, in transaction.py, sends those to the database in UNWIND statements.
"""

from __future__ import annotations

import asyncio
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Collection, Generator, Iterable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

from more_itertools import batched, constrained_batches, map_reduce

from ..errors import InputError, StoreError, log, require_count
from ..graph import DocumentGraph, Graph, table
from ..overrides import NO_OVERRIDES, Overrides, as_overrides, described, meaning
from ..records import (
    DEFAULT_TENANT,
    Chunk,
    Community,
    Document,
    Entity,
    Merge,
    Override,
    Relation,
    TheoryAtom,
    Triple,
)
from ..tasks import together
from . import corrections, counts, links as linking, removal, snapshot, theory, versions
from .in_flight import write_batches
from .rows import document_rows, own_columns, row_of, vector
from .schema import DOCUMENT, LINK, Row, Rows
from .transaction import Conflict, Transaction
from .versions import Dropped
from .writer import GraphWriter, upsert_parts, upsert_theory

if TYPE_CHECKING:
    import pandas as pd

type Work[T] = Callable[[Transaction], Awaitable[T]]
BATCHES_PER_COMMIT = 10  # small documents share a transaction until it holds about this many batches
# While a store gathers rows for one transaction, the plural calls of that task add theirs here.
_gathering: ContextVar[dict[Store, Rows]] = ContextVar("redstring_gathering")


class Stored(NamedTuple):
    """What is known of a stored document without reading it. `read_documents` gives the rest."""

    part: DocumentGraph  # its source, path, pages, model, recipe, embedder and overrides; no text or records
    digest: str
    moved: bool  # its file is gone, so writing the new document removes it
    joined: bool  # it is part of a joined copy
    lacks: list[str]  # what has been deleted from it
    has_vectors: bool  # for all its chunks and entities


class Embedder(Protocol):
    """What `search` needs of an embedding model."""

    @property
    def name(self) -> str: ...

    async def aget_text_embedding(self, text: str) -> Sequence[float]: ...


class Store(GraphWriter):
    """A graph database that holds documents. Get one from `open_store`.

    Each plural call is one idempotent transaction: all of it is kept, or none.
    The last record with an id wins, and an edge with a missing end is a StoreError.
    """

    _writers = 1  # how many transactions are worth running at once
    _cosine: str  # Cypher for the cosine of `n.embedding` and `$vector`, which has {size} numbers
    _is_adding = True  # whether the last batch of nodes had only new ones

    def __init__(
        self, name: str, create: bool, read_only: bool, batch_size: int, embedder: Embedder | None
    ) -> None:
        require_count("batch_size", batch_size)
        self.name = name
        self.batch_size = batch_size
        self.embedder = embedder
        self._create = create and not read_only
        self._read_only = read_only

    # What each database gives

    @abstractmethod
    async def _open(self) -> None:
        """Connect, unless connected already."""

    @abstractmethod
    async def close(self) -> None:
        """Let go of the database. Closing twice is harmless."""

    @abstractmethod
    async def _transact[T](self, work: Work[T], *, write: bool = True) -> T:
        """Run `work` in one transaction. It may be run again, and may await nothing but the transaction."""

    @abstractmethod
    async def _query(self, cypher: str, parameters: dict[str, Any]) -> tuple[list[str], list[list[Any]]]:
        """The columns and rows of a user's query, as plain values."""

    async def _erase(self, work: Work[None]) -> None:
        """Run `work`, and purge what it deleted from the store's files, where that can be done."""
        await self._transact(work)

    async def _checkpoint(self, *, rationed: bool) -> None:
        """Make the store's file fit to be copied. That is rationed for writes that come by the thousand."""

    async def __aenter__(self) -> Self:
        await self._open()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    def __repr__(self) -> str:
        return f"<Store: {self.name}>"

    # Writing documents

    async def write_documents(self, parts: Sequence[DocumentGraph]) -> Dropped:
        """Store documents in place of their stored versions, each all at once or not at all.

        Theory that still holds is kept. Gives, by a document's id, the kinds of result that it lost.

        Args:
            parts: Some of a graph's `parts`. `link_documents` links them afterwards.
        """
        origins = await self._origins(parts)
        size = BATCHES_PER_COMMIT * self.batch_size
        groups = iter(list(constrained_batches(parts, size, get_len=_rough_rows, strict=False)))
        dropped: Dropped = {}

        async def writer() -> None:
            for group in groups:
                dropped.update(await self._write_group(Graph(group), origins))

        # Documents that move take their links along, which needs the other ends to stay where they are.
        moves = any(origin.moved for origin in origins.values())
        await together(writer() for _ in range(1 if moves else self._writers))
        await self._checkpoint(rationed=True)
        return dropped

    async def _origins(self, parts: Sequence[DocumentGraph]) -> dict[str, versions.Origin]:
        async def work(tx: Transaction) -> dict[str, versions.Origin]:
            origins = await versions.find_origins(tx, [part.document for part in parts])
            await versions.check_unshared(tx, [origin.row for origin in origins.values()])
            return origins

        return await self._transact(work, write=False)

    async def _write_group(
        self, graph: Graph, origins: dict[str, versions.Origin], joined: bool = False
    ) -> Dropped:
        """One transaction."""
        rows = await asyncio.to_thread(Rows, document_rows(graph, joined))
        # This only turns the records into rows, by way of the plural methods. `tx.write` below writes them.
        await self._collect_rows(upsert_parts(self, graph), rows)
        counts.note_counts(rows)

        async def add(tx: Transaction) -> None:
            await tx.write(rows, new=True)
            await linking.mark_stale(tx, {part.document.tenant for part in graph.parts})

        if origins.keys().isdisjoint(rows[DOCUMENT]):
            with suppress(Conflict):  # another writer came first
                await self._transact(add)
                return {}
        return await self._transact(lambda tx: versions.write(tx, graph.parts, rows, origins))

    async def _collect_rows(self, calls: Awaitable[None], rows: Rows) -> Rows:
        """Add to `rows` all that these calls give to the plural methods.

        That is done before the transaction starts, so that a subclass's methods may await anything.
        """
        pending = {self: rows}
        token = _gathering.set(pending)
        try:
            await calls
        finally:
            pending.clear()  # a task that was started meanwhile now writes for itself
            _gathering.reset(token)
        return rows

    async def _upsert(self, records: Iterable[Any], *, are_nodes: bool = True) -> None:
        """What each plural method does."""
        if pending := _gathering.get({}).get(self):
            pending.add(map(row_of, records))
            return await asyncio.sleep(0)  # a large document must not hold up the event loop
        batch = list(map(row_of, records))
        rows = Rows(batch)
        # Creating is faster than merging, and a batch is usually as new as the one before it.
        if are_nodes and self._is_adding and len(batch) > 1:
            with suppress(Conflict):
                await self._transact(lambda tx: tx.write(rows, new=True))
                return
        were_new = await self._transact(lambda tx: tx.write(rows))
        if are_nodes:
            self._is_adding = were_new

    async def upsert_chunks(self, chunks: Iterable[Chunk]) -> None:
        await self._upsert(chunks)

    async def upsert_entities(self, entities: Iterable[Entity]) -> None:
        await self._upsert(entities)

    async def upsert_argument_components(self, atoms: Iterable[TheoryAtom]) -> None:
        await self._upsert(atoms)

    async def upsert_communities(self, communities: Iterable[Community]) -> None:
        await self._upsert(communities)

    async def upsert_triples(self, triples: Iterable[Triple]) -> None:
        await self._upsert(triples, are_nodes=False)

    async def upsert_relations(self, relations: Iterable[Relation]) -> None:
        await self._upsert(relations, are_nodes=False)

    async def upsert_documents(self, documents: Iterable[Document]) -> None:
        """Write Document nodes, without chunks or facts.

        Args:
            documents: One that is stored with the same text keeps all that its build recorded.
                Another text for a built document is refused, since its records point into the stored one.
        """
        given = {document.id: document for document in documents}
        pending = _gathering.get({}).get(self)
        if pending and given.keys() <= pending[DOCUMENT].keys():
            return pending.add(pending[DOCUMENT][id]._replace(**own_columns(given[id])) for id in given)

        async def work(tx: Transaction) -> None:
            rows = Rows(document_rows(Graph(list(map(DocumentGraph, given.values())))))
            await tx.lock(DOCUMENT, given)
            for row in await tx.read(DOCUMENT, "id", given):
                if row.digest == given[row.id].digest:
                    rows.add([row._replace(**own_columns(given[row.id]))])
                elif row.counts:
                    raise StoreError(f"{row.source!r} was built from another text: use write_document")
            await tx.write(rows)

        await self._transact(work)

    async def persist[T](self, upsert: Callable[[Sequence[T]], Awaitable[Any]], records: Iterable[T]) -> None:
        """Write any number of records, in batches of `batch_size`. Each batch is a transaction.

        Args:
            upsert: A plural method. Unless you wrote it, batches that share no node may be written at once.
            records: Records of the kind that it takes.
        """
        if self._writers == 1 or self in _gathering.get({}) or not _is_ours(upsert):
            return await super().persist(upsert, records)
        require_count("batch_size", self.batch_size)
        await write_batches(upsert, batched(records, self.batch_size), self._writers)

    async def write_document(self, part: DocumentGraph) -> None:
        """Store a document in place of its stored version, all at once or not at all.

        Args:
            part: One of a graph's `parts`.
        """
        await self.write_graph(Graph([part]))

    async def write_graph(self, graph: Graph, *, joined: bool = False) -> None:
        """Store each document as `write_document` does, then the links between them and their theory.

        Args:
            graph: What a build gave, or another store's `read_graph`.
            joined: Make entities that are linked across documents one node. Such a copy is written,
                replaced and removed as a whole.
        """
        parts = list({part.document.id: part for part in graph.parts}.values())
        if joined:
            await self._write_group(Graph(parts, graph.links), await self._origins(parts), joined=True)
            await self._checkpoint(rationed=True)
        else:
            # Only a graph with several documents, or with links, has a say in how documents are linked.
            has_say = graph.links or (len(parts) > 1 and await self._origins(parts))
            await self.write_documents(parts)
            if has_say:
                entities = {entity.id for part in parts for entity in part.entities}
                await self._replace_links({part.document.tenant for part in parts}, graph.links, entities)
        await self.write_theory(graph)
        for tenant, own in map_reduce(parts, lambda part: part.document.tenant).items():
            theirs = NO_OVERRIDES.added(override for part in own for override in part.overrides)
            if (await corrections.add(self, tenant, theirs)).listed and not joined:
                await self._settle(tenant)

    async def write_theory(self, graph: Graph) -> None:
        """Store what the theory phases added to a graph, all at once or not at all.

        Args:
            graph: A graph whose documents are stored. Only the phases in `graph.theory.phases` are written.
        """
        if not graph.theory.phases:
            return
        ids = [part.document.id for part in graph.parts]
        stored = await self._transact(lambda tx: tx.read(DOCUMENT, "id", ids, light=True), write=False)
        heads = graph.heads if any(row.joined for row in stored) else {}
        rows = await self._collect_rows(upsert_theory(self, graph, heads), Rows())
        if not await self._transact(lambda tx: theory.write(tx, graph, rows)):
            log.warning("These communities were not stored: the store's own are of all its documents")
        await self._checkpoint(rationed=False)

    async def remove_document(self, source: object, *more: object, tenant: str = DEFAULT_TENANT) -> None:
        """Delete documents, and all that only they supported.

        Args:
            source: A document's source, or a path, which names every document of that file.
            *more: Further ones. Removing them in one call is much faster than one by one.
            tenant: The tenant that has them.
        """
        ids = await self._transact(lambda tx: removal.find(tx, tenant, map(str, (source, *more)), self.name))
        await corrections.forget(self, tenant, ids)
        await self._erase(lambda tx: removal.remove(tx, tenant, ids))
        await self._settle(tenant)

    # Correcting

    async def correct(self, overrides: Overrides, *, tenant: str = DEFAULT_TENANT) -> None:
        """Store corrections, and make them in every stored document. No file or model is needed.

        Args:
            overrides: They are added to the stored ones, in place of any that they contradict.
            tenant: The tenant that has the documents.

        >>> async with rs.open_store("graph.db") as store:
        ...     await rs.build_graph(rs.Document("Anna Holt left Porto."), model=rs.RuleModel(), store=store)
        ...     await store.correct(rs.Overrides(rename={"Porto": "Oporto"}))
        ...     await store.withdraw(await store.stored_overrides())
        """
        if not isinstance(overrides, Overrides):
            raise InputError(f"correct takes Overrides, not {overrides!r:.60}")
        await self._transact(lambda tx: corrections.check_correctable(tx, tenant, self.name), write=False)
        await corrections.add(self, tenant, overrides)
        await self._settle(tenant, overrides)

    async def withdraw(
        self, overrides: Overrides | Iterable[Override], *, tenant: str = DEFAULT_TENANT
    ) -> None:
        """Take back stored corrections. What they had replaced comes back.

        Args:
            overrides: `Overrides`, or some of what `stored_overrides` gives. Each must be stored.
            tenant: The tenant that has the documents.
        """
        listed = (overrides if isinstance(overrides, Overrides) else as_overrides(overrides)).listed
        unwanted = {meaning(override): override for override in listed}
        if missing := unwanted.keys() - set(map(meaning, await self.stored_overrides(tenant))):
            raise InputError(f"{self.name} has no override {described(unwanted[min(missing)])}")

        def without(stored: list[Override]) -> Overrides:
            return NO_OVERRIDES.added(o for o in stored if meaning(o) not in unwanted)

        await self._transact(lambda tx: corrections.check_correctable(tx, tenant, self.name), write=False)
        await self._transact(lambda tx: corrections.change(tx, tenant, without))
        await self._settle(tenant)

    async def _settle(self, tenant: str, given: Overrides = NO_OVERRIDES) -> None:
        if await corrections.settle(self, tenant, given) is not None:
            await self.link_documents(tenant, NO_OVERRIDES, ())

    # Linking

    async def link_documents(self, tenant: str, overrides: Overrides, ids: Collection[str]) -> set[str]:
        """Link what was written since a tenant was last linked. Gives the documents that had lost links.

        Args:
            tenant: Tenants are never linked to each other.
            overrides: For this linking, they are added to those that the store keeps.
            ids: A build's documents. If some were not written, links are counted to see that none is lost.
        """
        written, mended = await self._transact(lambda tx: linking.link(tx, tenant, overrides, ids))
        # Linking reads and writes in one transaction, so a user's own method gets the links afterwards.
        if not _is_ours(self.upsert_relations):
            await self.write_links(Merge(*row) for row in written)
        await self._checkpoint(rationed=False)
        return mended

    async def replace_links(self, tenant: str, links: Sequence[Merge]) -> None:
        """Put links of your own in place of all a tenant's SAME_AS edges between entities.

        Args:
            tenant: The tenant that has the entities.
            links: A `Merge` from each entity to the head of its group.
        """
        await self._replace_links([tenant], links, None)

    async def _replace_links(
        self, tenants: Collection[str], links: Sequence[Merge], among: set[str] | None
    ) -> None:
        """Replace the links among these entity ids, or all that the tenants have."""
        for link in links:
            if among is not None and among.isdisjoint((link.entity_id, link.into)):
                raise InputError(f"the link from {link.entity_id!r} joins no entity of this graph")
        rows = await self._collect_rows(self.write_links(links), Rows())

        async def work(tx: Transaction) -> None:
            await linking.lock_links(tx)
            await tx.write(Rows(row for row in rows if row.table is not LINK))  # what a subclass has added
            old = await tx.read(LINK, "document_id", await linking.documents_of(tx, *tenants))
            others = [row for row in old if among is not None and not among.issuperset(row[:2])]
            new = linking.to_heads([*others, *rows.of(LINK)])
            await linking.replace_links(tx, tenants, old, new.values())

        await self._transact(work)
        await self._checkpoint(rationed=True)

    # Reading

    async def stored_versions(self, documents: Sequence[Document]) -> dict[str, Stored]:
        """For each document, by id, the stored one that it would take its results from, if there is one.

        This only counts in the database, so it is cheap.

        Args:
            documents: Each is matched by its source, and a file also by its text.
        """

        async def work(tx: Transaction) -> dict[str, Stored]:
            origins = await versions.find_origins(tx, documents)
            rows = {row.id: row for row, _ in origins.values()}
            lacks = await counts.damage(tx, rows.values())
            unembedded = await counts.count(tx, "no vector", [id for id in rows if rows[id].embedder])
            found = {}
            for id, (row, moved) in origins.items():
                has_vectors = bool(row.embedder) and not unembedded[row.id]
                found[id] = Stored(
                    snapshot.bare_part(row), row.digest, moved, row.joined, lacks[row.id], has_vectors
                )
            return found

        return await self._transact(work, write=False)

    async def stored_files(self, tenant: str, files: Collection[str]) -> list[Row]:
        """The Document rows, without their texts, of what was read from some files.

        Args:
            tenant: The tenant that has the documents.
            files: Their absolute paths.
        """
        return await self._transact(lambda tx: removal.of_files(tx, tenant, files), write=False)

    async def stored_links(self, parts: Sequence[DocumentGraph]) -> list[Merge]:
        """The `links` that `read_documents` would give, without reading the documents again.

        Args:
            parts: Documents as they are stored.
        """
        if len(parts) < 2:
            return []
        ids = [part.document.id for part in parts]
        rows = await self._transact(lambda tx: tx.read(LINK, "document_id", ids), write=False)
        return linking.links_among(parts, rows)

    async def stored_entities(self, tenant: str = DEFAULT_TENANT) -> list[Entity]:
        """The Entity nodes as records, in order of id, without their vectors.

        Args:
            tenant: The tenant whose documents have them.
        """

        async def work(tx: Transaction) -> list[Entity]:
            return await linking.read_entities(tx, "document_id", await linking.documents_of(tx, tenant))

        return sorted(await self._transact(work, write=False), key=lambda entity: entity.id)

    async def stored_overrides(self, tenant: str = DEFAULT_TENANT) -> list[Override]:
        """The corrections that hold, each as its kind and its words, such as `("drop", "ISBN")`.

        Args:
            tenant: The tenant that has the documents.
        """
        return await self._transact(lambda tx: linking.stored_overrides(tx, tenant), write=False)

    async def read_graph(self, tenant: str = DEFAULT_TENANT) -> Graph:
        """The Graph that was written, less its calls, with its documents in order of source.

        Args:
            tenant: The tenant that has the documents.
        """
        ids = await self._transact(lambda tx: linking.documents_of(tx, tenant), write=False)
        graph, lacks = await self._read(ids)
        if damaged := [part.document for part in graph.parts if lacks[part.document.id]]:
            log.warning(
                f"{len(damaged)} stored document(s) are damaged: {damaged[0].source} lacks "
                f"some of its {', '.join(lacks[damaged[0].id])}. Build them again to mend them"
            )
        return graph

    async def read_documents(self, ids: Collection[str]) -> Graph:
        """As `read_graph`, for some documents. Their communities have only their own entities.

        Args:
            ids: The documents' ids. Those that are not stored are left out.
        """
        graph, _ = await self._read(ids)
        communities = [community for community in graph.theory.communities if community.members]
        return replace(graph, theory=replace(graph.theory, communities=communities))

    async def _read(self, ids: Collection[str]) -> tuple[Graph, dict[str, list[str]]]:
        async def work(tx: Transaction) -> tuple[Rows, dict[str, list[str]]]:
            rows = await snapshot.read(tx, await tx.ids("Document", "id", ids))
            return rows, await counts.damage(tx, rows[DOCUMENT].values())

        rows, lacks = await self._transact(work, write=False)
        return await asyncio.to_thread(snapshot.as_graph, rows, lacks, self.name), lacks

    async def query(self, cypher: str, /, **parameters: Any) -> pd.DataFrame:
        """Run Cypher. A node or an edge comes back as a dict of its properties and its `_label`.

        Args:
            cypher: The query. It may write, unless the store was opened with `read_only=True`.
            **parameters: A value for each `$name` in it.

        >>> async with rs.open_store("graph.db") as store:
        ...     people = await store.query("MATCH (e:Entity {type: $type}) RETURN e.name", type="person")
        """
        import pandas as pd

        if not isinstance(cypher, str) or not cypher.strip():
            raise InputError(f"the query must be Cypher text, not {cypher!r}")
        columns, rows = await self._query(cypher, parameters)
        return pd.DataFrame(rows, columns=columns)

    async def search(
        self, text: str, embedder: Embedder | None = None, limit: int = 10, *, tenant: str = DEFAULT_TENANT
    ) -> pd.DataFrame:
        """The chunks and entities nearest in meaning to a text, best first. `score` is the cosine.

        Args:
            text: What to look for.
            embedder: The one that made the stored vectors. It defaults to the store's `embedder`.
            limit: The most rows to give.
            tenant: The tenant whose documents are searched.
        """
        require_count("limit", limit)
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"search needs some text to look for, not {text!r}")

        async def run(cypher: str, **parameters: Any) -> list[Any]:
            cypher = f"MATCH (d:Document {{tenant: $tenant}}) {cypher}"
            return await self._transact(lambda tx: tx.run(cypher, tenant=tenant, **parameters), write=False)

        names = sorted(name for (name,) in await run("WHERE d.embedder <> '' RETURN DISTINCT d.embedder"))
        listed = " and ".join(map(repr, names))
        embedder = embedder or self.embedder
        if not names:
            raise StoreError(f"{self.name} has no vectors for the tenant {tenant!r}: build with an embedder")
        if embedder is None:
            raise InputError(f"search needs the embedder that made the stored vectors, {listed}")
        if names != [embedder.name]:
            raise StoreError(
                f"the stored vectors are from {listed}, not only from {embedder.name!r}: "
                "search with the embedder that made them, or build again with this one"
            )
        wanted = vector(await embedder.aget_text_embedding(text)) or []
        found: list[Any] = []
        for label, shown in (("Chunk", "text"), ("Entity", "name")):
            cypher = (
                f"MATCH (n:{label} {{document_id: d.id}}) WHERE n.embedding IS NOT NULL "
                f"WITH d, n, {self._cosine.format(size=len(wanted))} AS score WHERE score >= -2 "  # not NaN
                f"RETURN n.id AS id, n.{shown}, d.source, score ORDER BY score DESC, id LIMIT {int(limit)}"
            )
            found += [(label.lower(), *row) for row in await run(cypher, vector=wanted)]
        return table(sorted(found, key=lambda row: -row[-1])[:limit], "kind id text document score")


def _is_ours(method: object) -> bool:
    """Whether this is one of Store's own methods, and not a user's in its place."""
    return hasattr(method, "__func__") and method.__func__ in vars(Store).values()


def _rough_rows(part: DocumentGraph) -> int:
    return 1 + 3 * len(part.chunks) + len(part.entities) + len(part.mentions) + len(part.triples)


def one_line(error: object) -> str:
    """A database's message without the lines that repeat the query."""
    return str(error).strip().split("\n")[0][:400]
