"""The batch-writing contract."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, TypeVar

from more_itertools import batched

from ..errors import InputError
from ..records import Chunk, Community, Entity, Relation, TheoryAtom, Triple
from .rows import chunk_row, entity_row, triple_row
from .schema import EDGES, Pair, Row
from .transaction import Transaction

T = TypeVar("T")


class GraphWriter(ABC):
    """Writes records in batches. Each plural call is one idempotent transaction: all of it is kept, or none.

    The last record with an id wins, and an edge with a missing end is a StoreError.

    >>> await store.persist(store.upsert_entities, entities)
    >>> await store.persist(store.upsert_triples, triples)
    """

    batch_size: int

    @abstractmethod
    async def _transact(self, work: Callable[[Transaction], Awaitable[T]], *, write: bool = True) -> T:
        """Run `work` in one transaction. It may be run again, and may await nothing but the transaction."""

    async def persist(self, upsert: Callable[[Sequence[T]], Awaitable[Any]], records: Iterable[T]) -> None:
        """Cut records into batches of `batch_size` and give each to a plural method."""
        for batch in batched(records, self.batch_size):
            await upsert(batch)

    async def upsert_chunks(self, chunks: Iterable[Chunk]) -> None:
        await self._upsert_nodes("Chunk", map(chunk_row, chunks))

    async def upsert_entities(self, entities: Iterable[Entity]) -> None:
        await self._upsert_nodes("Entity", map(entity_row, entities))

    async def upsert_argument_components(self, atoms: Iterable[TheoryAtom]) -> None:
        rows = ((a.id, a.document_id, a.role, a.text, a.start, a.end, a.strength) for a in atoms)
        await self._upsert_nodes("TheoryAtom", rows)

    async def upsert_communities(self, communities: Iterable[Community]) -> None:
        await self._upsert_nodes(
            "Community", ((c.id, c.tenant, c.level, c.label, c.stale) for c in communities)
        )

    async def upsert_triples(self, triples: Iterable[Triple]) -> None:
        """Write RELATES edges, one for each source, predicate and target."""
        await self._upsert_edges({("RELATES", ("Entity", "Entity")): list(map(triple_row, triples))})

    async def upsert_relations(self, relations: Iterable[Relation]) -> None:
        """Write edges of any other type."""
        groups = defaultdict(list)
        for r in relations:
            extra = {"MENTIONS": (r.start, r.end, r.page), "SAME_AS": (r.reason,)}.get(r.type, ())
            groups[r.type, _ends(r)].append((r.source, r.target, *extra))
        await self._upsert_edges(groups)

    async def upsert_chunk(self, chunk: Chunk) -> None:
        await self.upsert_chunks([chunk])

    async def upsert_entity(self, entity: Entity) -> None:
        await self.upsert_entities([entity])

    async def upsert_triple(self, triple: Triple) -> None:
        await self.upsert_triples([triple])

    async def _upsert_nodes(self, label: str, rows: Iterable[Row]) -> None:
        batch = list(rows)
        await self._transact(lambda tx: tx.put_nodes(label, batch))

    async def _upsert_edges(self, groups: dict[tuple[str, Pair], list[Row]]) -> None:
        async def work(tx: Transaction) -> None:
            for (type, ends), rows in sorted(groups.items()):
                await tx.put_edges(type, ends, rows)

        await self._transact(work)


def _ends(relation: Relation) -> Pair:
    """The labels that a relation joins. They go into Cypher, so only the schema's own are let through."""
    if relation.type == "RELATES" or relation.type not in EDGES:
        types = ", ".join(type for type in EDGES if type != "RELATES")
        raise InputError(f"a relation's type is one of {types}, not {relation.type!r}; a fact is a Triple")
    allowed = EDGES[relation.type].ends
    if relation.ends not in (None, *allowed):
        raise InputError(f"the ends of {relation.type} are one of {allowed}, not {relation.ends!r}")
    return relation.ends or allowed[0]


class Within(GraphWriter):
    """The plural methods as steps of one open transaction."""

    def __init__(self, tx: Transaction) -> None:
        self.tx, self.batch_size = tx, tx.batch_size

    async def _transact(self, work: Callable[[Transaction], Awaitable[T]], *, write: bool = True) -> T:
        return await work(self.tx)
