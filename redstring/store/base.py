"""What a store can do, whichever database is under it."""

from __future__ import annotations

import asyncio
import os
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

from more_itertools import constrained_batches

from ..errors import InputError, StoreError, log, require_count
from ..graph import DocumentGraph, Graph, table
from ..overrides import Overrides
from ..records import DEFAULT_TENANT, Document, Entity, Merge, Override, make_id
from ..tasks import together
from . import documents, linking, removal, snapshot, theory, versions
from .database_writer import DatabaseWriter
from .documents import Origin
from .rows import document_rows, vector
from .transaction import Conflict, Transaction
from .versions import Dropped
from .writer import upsert_parts, upsert_theory

if TYPE_CHECKING:
    import pandas as pd

BATCHES_PER_COMMIT = 10  # small documents share a transaction until it holds about this many batches
Written = Callable[[Sequence[DocumentGraph], Dropped], None]


class Stored(NamedTuple):
    """A stored document. It has `moved` if its file is gone, and `lacks` what has been deleted from it."""

    part: DocumentGraph
    moved: bool
    joined: bool
    lacks: list[str]


class Embedder(Protocol):
    """What `search` needs of an embedding model."""

    @property
    def name(self) -> str: ...

    async def aget_text_embedding(self, text: str) -> Sequence[float]: ...


class Store(DatabaseWriter):
    """A graph database that holds documents. Get one from `open_store`."""

    _writers = 1  # how many transactions are worth running at once
    _cosine: str  # Cypher for the cosine of `n.embedding` and `$vector`, which has {size} numbers

    def __init__(self, name: str, batch_size: int, embedder: Embedder | None) -> None:
        require_count("batch_size", batch_size)
        self.name, self.batch_size, self.embedder = name, batch_size, embedder

    @abstractmethod
    async def _open(self) -> None:
        """Connect, unless connected already."""

    @abstractmethod
    async def _query(self, cypher: str, parameters: dict[str, Any]) -> tuple[list[str], list[list[Any]]]:
        """The columns and rows of a user's query, as plain values."""

    @abstractmethod
    async def close(self) -> None:
        """Let go of the database. Closing twice is harmless."""

    async def __aenter__(self) -> Self:
        await self._open()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    def __repr__(self) -> str:
        return f"<Store: {self.name}>"

    async def write_document(self, part: DocumentGraph) -> None:
        """Store a document in place of its stored version, all at once or not at all."""
        await self.write_graph(Graph([part]))

    async def write_graph(self, graph: Graph, *, joined: bool = False) -> None:
        """Store each document as `write_document` does, then the links between them and their theory.

        With `joined`, entities that are linked across documents become one node. Such a copy is written,
        replaced and removed as a whole.
        """
        parts = list({part.document.id: part for part in graph.parts}.values())
        origins = await self._origins(parts)
        if joined:
            await self._write(Graph(parts, graph.links), origins, joined=True)
            return await self.write_theory(graph)
        await self._write_groups(parts, origins, lambda parts, dropped: None)
        # Only a graph with several documents, or with links, has a say in how documents are linked.
        if graph.links or (len(parts) > 1 and origins):
            await self._write_links(graph)
        await self.write_theory(graph)

    async def write_parts(self, parts: Sequence[DocumentGraph], written: Written) -> None:
        """Store documents and leave their links. After each transaction, `written` is told what it did."""
        await self._write_groups(parts, await self._origins(parts), written)

    async def write_theory(self, graph: Graph) -> None:
        """Store what the theory phases added to documents that are stored, all at once or not at all."""
        if not graph.theory.phases:
            return
        cypher = "MATCH (d:Document {id: row.id}) WHERE d.joined RETURN d.id"
        ids = [part.document.id for part in graph.parts]
        joined = await self._transact(lambda tx: tx.each_id(cypher, ids), write=False)
        with self._gathering() as pending:
            await upsert_theory(self, graph, joined=bool(joined))
        if not await self._transact(lambda tx: theory.write(tx, graph, pending)):
            log.warning("These communities were not stored: the store's own are of all its documents")

    async def _origins(self, parts: Sequence[DocumentGraph]) -> dict[str, Origin]:
        async def find(tx: Transaction) -> dict[str, Origin]:
            found = await documents.origins(tx, [part.document for part in parts])
            await documents.check_unshared(tx, found)
            return found

        return await self._transact(find, write=False)

    async def _write_groups(
        self, parts: Sequence[DocumentGraph], origins: Mapping[str, Origin], written: Written
    ) -> None:
        size = BATCHES_PER_COMMIT * self.batch_size
        groups = iter(list(constrained_batches(parts, size, get_len=_rows, strict=False)))

        async def writer() -> None:
            for group in groups:
                written(group, await self._write(Graph(group), origins))

        # Documents that move take their links along, which needs the other ends to stay where they are.
        moves = any(origin.moved for origin in origins.values())
        await together(writer() for _ in range(1 if moves else self._writers))

    async def _write(self, graph: Graph, origins: Mapping[str, Origin], *, joined: bool = False) -> Dropped:
        with self._gathering(await asyncio.to_thread(document_rows, graph, joined=joined)) as pending:
            await upsert_parts(self, graph)
        documents.note_contents(pending)
        if not any(part.document.id in origins for part in graph.parts):
            with suppress(Conflict):  # another writer came first
                await self._transact(lambda tx: documents.add(tx, pending))
                return {}
        return await self._transact(lambda tx: versions.write(tx, graph, pending, origins))

    async def _write_links(self, graph: Graph) -> None:
        tenants = {e.id: part.document.tenant for part in graph.parts for e in part.entities}
        if strays := [m for m in graph.links if m.entity_id not in tenants and m.into not in tenants]:
            raise InputError(f"the link from {strays[0].entity_id!r} joins no entity of this graph")
        given = await self._gather_links(graph.links)

        async def work(tx: Transaction) -> None:
            for tenant in sorted(set(tenants.values())):
                links = [m for m in given if tenants.get(m.entity_id, tenants.get(m.into)) == tenant]
                await linking.relink(tx, tenant, links, among=tenants)

        await self._transact(work)

    async def replace_links(self, tenant: str, links: Sequence[Merge]) -> None:
        """Make these the tenant's only SAME_AS edges between entities."""
        given = await self._gather_links(links)
        await self._transact(lambda tx: linking.relink(tx, tenant, given, among=None))

    async def _gather_links(self, links: Iterable[Merge]) -> list[Merge]:
        """The links as they come out of `upsert_relations`. What else a subclass adds there is written."""
        with self._gathering() as pending:
            await self.write_links(links)
        rows = pending.edges.pop(("SAME_AS", linking.ENTITIES), [])
        if pending.nodes or pending.edges:
            await self._transact(pending.put)
        return [Merge(*row) for row in rows]

    async def link_documents(
        self, tenant: str, overrides: Overrides, ids: Collection[str]
    ) -> tuple[list[Merge], set[str]]:
        """Link these documents and any that have changed. Gives their links, and those that had lost some."""
        links, mended = await self._transact(lambda tx: linking.link(tx, tenant, overrides, ids))
        # Linking reads and writes in one transaction, so a user's own method gets the links afterwards.
        if not self._is_ours(self.upsert_relations):
            await self.write_links(links)
        return links, mended

    async def remove_document(self, source: object, *more: object, tenant: str = DEFAULT_TENANT) -> None:
        """Delete documents and all that only they supported. A path names every document of that file."""

        async def work(tx: Transaction) -> None:
            spellings = {name: (name, os.path.realpath(name)) for name in map(str, (source, *more))}
            known = {spelling: make_id(tenant, spelling) for both in spellings.values() for spelling in both}
            stored = await tx.existing("Document", known.values())
            by_file = defaultdict(list)
            for id, _, path, _ in await documents.of_files(tx, tenant, known):
                by_file[path].append(id)
            ids = set()
            for name, both in spellings.items():
                found = [known[spelling] for spelling in both if known[spelling] in stored][:1]
                found = found or [id for spelling in both for id in by_file[spelling]]
                if not found:
                    raise StoreError(f"{self.name} has no document {name!r} for the tenant {tenant!r}")
                ids.update(found)
            await removal.remove(tx, tenant, ids)

        await self._transact(work)
        await self._forget_deleted()

    async def _forget_deleted(self) -> None:
        """Purge what was deleted from the store's files, where that can be done."""

    async def stored_entities(self, tenant: str = DEFAULT_TENANT) -> list[Entity]:
        """The Entity nodes of a tenant's documents, in order of id, without their vectors."""
        found = await self._transact(lambda tx: linking.all_entities(tx, tenant), write=False)
        return sorted(found, key=lambda entity: entity.id)

    async def stored_overrides(self, tenant: str = DEFAULT_TENANT) -> list[Override]:
        """The overrides with which a tenant's documents were built, those that keep names apart first."""
        return await self._transact(lambda tx: linking.stored_overrides(tx, tenant), write=False)

    async def stored_digests(self, ids: Collection[str]) -> dict[str, str]:
        """The digest of each document with one of these ids."""
        return await self._transact(lambda tx: documents.digests(tx, ids), write=False)

    async def stored_files(self, tenant: str, files: Collection[str]) -> list[list[str]]:
        """The id, source, path and digest of each document that was read from one of these files."""
        return await self._transact(lambda tx: documents.of_files(tx, tenant, files), write=False)

    async def stored_versions(self, given: Sequence[Document]) -> dict[str, Stored]:
        """For each of these documents, by id, the stored one that it would take its results from."""

        async def work(tx: Transaction) -> tuple[dict[str, Origin], snapshot.Snapshot]:
            origins = await documents.origins(tx, given)
            return origins, await snapshot.read(tx, {origin.id for origin in origins.values()})

        origins, found = await self._transact(work, write=False)
        graph = await asyncio.to_thread(snapshot.as_graph, found)
        lacking = snapshot.damage(found, graph)
        joined = found.column("joined")
        return {
            id: Stored(graph.part(origin.id), origin.moved, joined[origin.id], lacking.get(origin.id, []))
            for id, origin in origins.items()
            if origin.id in joined
        }

    async def read_graph(self, tenant: str = DEFAULT_TENANT) -> Graph:
        """A tenant's documents, in order of source, as the Graph that was written, less its calls."""

        async def work(tx: Transaction) -> snapshot.Snapshot:
            ids = await tx.run("MATCH (d:Document {tenant: $tenant}) RETURN d.id", tenant=tenant)
            return await snapshot.read_with_links(tx, [id for (id,) in ids])

        found = await self._transact(work, write=False)
        graph = await asyncio.to_thread(snapshot.as_graph, found, self.name, whole_tenant=True)
        if lacking := snapshot.damage(found, graph):
            first = min(lacking)
            log.warning(
                f"{len(lacking)} stored document(s) are damaged: {graph.part(first).document.source} lacks "
                f"some of its {', '.join(lacking[first])}. Build them again to mend them"
            )
        return graph

    async def read_documents(self, ids: Collection[str]) -> Graph:
        """As `read_graph`, for some documents. Their communities have only their own entities."""
        found = await self._transact(lambda tx: snapshot.read_with_links(tx, ids), write=False)
        return await asyncio.to_thread(snapshot.as_graph, found, self.name)

    async def query(self, cypher: str, /, **parameters: Any) -> pd.DataFrame:
        """Run Cypher. A node or an edge comes back as a dict of its properties and its `_label`.

        >>> await store.query("MATCH (e:Entity {type: $type}) RETURN e.name AS name", type="person")
        """
        import pandas as pd

        if not isinstance(cypher, str) or not cypher.strip():
            raise InputError(f"the query must be Cypher text, not {cypher!r}")
        columns, rows = await self._query(cypher, parameters)
        return pd.DataFrame(rows, columns=columns)

    async def search(
        self, text: str, embedder: Embedder | None = None, limit: int = 10, *, tenant: str = DEFAULT_TENANT
    ) -> pd.DataFrame:
        """The chunks and entities nearest in meaning to a text, best first. `score` is the cosine."""
        require_count("limit", limit)
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"search needs some text to look for, not {text!r}")
        cypher = "MATCH (d:Document {tenant: $tenant}) WHERE d.embedder <> '' RETURN DISTINCT d.embedder"
        names = sorted(name for (name,) in await self._read(cypher, tenant=tenant))
        if not names:
            raise StoreError(f"{self.name} has no vectors for the tenant {tenant!r}: build with an embedder")
        if (embedder := embedder or self.embedder) is None:
            raise InputError(f"search needs the embedder that made the stored vectors, {_listed(names)}")
        if names != [embedder.name]:
            raise StoreError(
                f"the stored vectors are from {_listed(names)}, not only from {embedder.name!r}: "
                "search with the embedder that made them, or build again with this one"
            )
        wanted = vector(await embedder.aget_text_embedding(text)) or []
        found: list[Any] = []
        for label, shown in (("Chunk", "text"), ("Entity", "name")):
            cypher = (
                f"{linking.of_tenant(label)} WHERE n.embedding IS NOT NULL "
                f"WITH d, n, {self._cosine.format(size=len(wanted))} AS score WHERE score >= -2 "  # not NaN
                f"RETURN n.id AS id, n.{shown}, d.source, score ORDER BY score DESC, id LIMIT {int(limit)}"
            )
            found += [(label.lower(), *row) for row in await self._read(cypher, tenant=tenant, vector=wanted)]
        return table(sorted(found, key=lambda row: -row[-1])[:limit], "kind id text document score")

    async def _read(self, cypher: str, **parameters: Any) -> list[Any]:
        return await self._transact(lambda tx: tx.run(cypher, **parameters), write=False)


def _rows(part: DocumentGraph) -> int:
    return 1 + 3 * len(part.chunks) + len(part.entities) + len(part.mentions) + len(part.triples)


def _listed(names: Iterable[str]) -> str:
    return " and ".join(map(repr, names))


def one_line(error: object) -> str:
    """A database's message without the lines that repeat the query."""
    return str(error).strip().split("\n")[0][:400]
