"""What a store can do, whichever database is under it."""

from __future__ import annotations

import asyncio
import json
import os
from abc import abstractmethod
from collections.abc import Collection, Generator, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Protocol, Self

from more_itertools import constrained_batches

from ..errors import InputError, StoreError, require_count
from ..graph import DocumentGraph, Graph, table
from ..records import DEFAULT_TENANT, Document, Entity, Merge, Override, make_id
from ..tasks import together
from . import documents, theory
from .database_writer import DatabaseWriter
from .rows import document_rows, from_tables, read_entity, vector
from .transaction import Conflict, Transaction
from .writer import upsert_parts, upsert_theory

if TYPE_CHECKING:
    import pandas as pd

BATCHES_PER_COMMIT = 10  # small documents share a transaction until it holds about this many batches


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

        async def find(tx: Transaction) -> dict[str, list[str]]:
            stored = await documents.superseded(tx, [part.document for part in parts])
            await documents.check_unshared(tx, {id for ids in stored.values() for id in ids})
            return stored

        stored = await self._transact(find, write=False)
        if joined:
            await self._write(Graph(parts, graph.links), stored, joined=True)
            return await self.write_theory(graph)
        size = BATCHES_PER_COMMIT * self.batch_size
        groups = iter(list(constrained_batches(parts, size, get_len=_rows, strict=False)))

        async def writer() -> None:
            for group in groups:
                await self._write(Graph(group), stored)

        await together(writer() for _ in range(self._writers))
        # Only a graph with several documents, or with links, has a say in how documents are linked.
        if graph.links or (len(parts) > 1 and stored):
            await self._write_links(graph)
        await self.write_theory(graph)

    async def write_theory(self, graph: Graph) -> None:
        """Store what the theory phases added to documents that are stored, all at once or not at all."""
        if not graph.theory.phases:
            return
        cypher = "MATCH (d:Document {id: row.id}) WHERE d.joined RETURN d.id"
        ids = [part.document.id for part in graph.parts]
        joined = await self._transact(lambda tx: tx.each_id(cypher, ids), write=False)
        with self._gathering() as pending:
            await upsert_theory(self, graph, joined=bool(joined))
        await self._transact(lambda tx: theory.write(tx, graph, pending))

    async def _write(self, graph: Graph, stored: dict[str, list[str]], *, joined: bool = False) -> None:
        with self._gathering(await asyncio.to_thread(document_rows, graph, joined=joined)) as pending:
            await upsert_parts(self, graph)
        ids = {part.document.id for part in graph.parts}
        old = {old for id in ids for old in stored.get(id, ())}
        try:
            await self._transact(lambda tx: documents.write(tx, pending, old | ids if old else ()))
        except Conflict:  # another writer came first
            await self._transact(lambda tx: documents.write(tx, pending, old | ids))

    async def _write_links(self, graph: Graph) -> None:
        tenants = {e.id: part.document.tenant for part in graph.parts for e in part.entities}
        if strays := [m for m in graph.links if m.entity_id not in tenants and m.into not in tenants]:
            raise InputError(f"the link from {strays[0].entity_id!r} joins no entity of this graph")
        given = await self._gather_links(graph.links)

        async def work(tx: Transaction) -> None:
            for tenant in sorted(set(tenants.values())):
                links = [m for m in given if tenants.get(m.entity_id, tenants.get(m.into)) == tenant]
                await documents.relink(tx, tenant, links, among=tenants)

        await self._transact(work)

    async def replace_links(self, tenant: str, links: Sequence[Merge]) -> None:
        """Make these the tenant's only SAME_AS edges between entities."""
        given = await self._gather_links(links)
        await self._transact(lambda tx: documents.relink(tx, tenant, given, among=None))

    async def _gather_links(self, links: Iterable[Merge]) -> list[Merge]:
        """The links as they come out of `upsert_relations`. What else a subclass adds there is written."""
        with self._gathering() as pending:
            await self.write_links(links)
        rows = pending.edges.pop(("SAME_AS", documents.ENTITIES), [])
        if pending.nodes or pending.edges:
            await self._transact(pending.put)
        return [Merge(*row) for row in rows]

    async def remove_document(self, source: object, *more: object, tenant: str = DEFAULT_TENANT) -> None:
        """Delete documents, named by source or by path, and all that only they supported."""

        async def work(tx: Transaction) -> None:
            ids = set()
            for name in map(str, (source, *more)):
                known = [make_id(tenant, spelling) for spelling in (name, os.path.realpath(name))]
                if not (found := await tx.existing("Document", known)):
                    raise StoreError(f"{self.name} has no document {name!r} for the tenant {tenant!r}")
                ids.add(min(found, key=known.index))
            await documents.check_unshared(tx, ids)
            await documents.clear(tx, ids)
            await documents.mark_stale(tx, [tenant])

        await self._transact(work)

    async def stored_entities(self, tenant: str = DEFAULT_TENANT) -> list[Entity]:
        """The Entity nodes of a tenant's documents, in order of id, without their vectors."""
        cypher = f"{documents.of_tenant('Entity')} RETURN n.id, n.document_id, n.name, n.type, n.aliases"
        return [read_entity(*row) for row in sorted(map(tuple, await self._read(cypher, tenant=tenant)))]

    async def stored_overrides(self, tenant: str = DEFAULT_TENANT) -> list[Override]:
        """The overrides with which a tenant's documents were built, those that keep names apart first."""
        cypher = "MATCH (d:Document {tenant: $tenant}) RETURN DISTINCT d.overrides"
        rows = await self._read(cypher, tenant=tenant)
        return sorted({tuple(override) for (listed,) in rows for override in json.loads(listed)})

    async def read_graph(self, tenant: str = DEFAULT_TENANT) -> Graph:
        """A tenant's documents, in order of source, as the Graph that was written, less its calls."""

        async def work(tx: Transaction) -> Any:
            ids = await tx.run("MATCH (d:Document {tenant: $tenant}) RETURN d.id", tenant=tenant)
            tables = await documents.read(tx, [id for (id,) in ids])
            return tables, await documents.read_links(tx, tenant), await theory.read(tx, tenant, tables)

        tables, links, added = await self._transact(work, write=False)
        return replace(await asyncio.to_thread(from_tables, tables, links), theory=added)

    async def read_parts(self, ids: Collection[str]) -> Sequence[DocumentGraph]:
        """The stored documents with these ids, without their theory."""
        tables = await self._transact(lambda tx: documents.read(tx, ids), write=False)
        return (await asyncio.to_thread(from_tables, tables, ())).parts

    async def unchanged(self, given: Sequence[Document], recipe: str) -> set[str]:
        """The ids of those documents that are stored whole, with the same text and by the same recipe."""
        cypher = "MATCH (d:Document {id: row.id}) WHERE d.complete AND NOT d.joined "
        cypher += "RETURN d.id, d.digest, d.path, d.pages, d.recipe"
        rows = await self._transact(lambda tx: tx.each_id(cypher, [d.id for d in given]), write=False)
        stored = {id: rest for id, *rest in rows}
        return {d.id for d in given if stored.get(d.id) == [d.digest, d.path, [*d.pages], recipe]}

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
                f"{documents.of_tenant(label)} WHERE n.embedding IS NOT NULL "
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
