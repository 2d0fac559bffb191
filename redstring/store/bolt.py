"""The Neo4j store. It may share its database with other data, whatever labels that uses."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import neo4j
from neo4j import exceptions
from neo4j.graph import Node, Path, Relationship

from ..errors import InputError, StoreError
from .base import Embedder, Store, one_line
from .bolt_transaction import OURS, BoltTransaction
from .schema import INDEXED, VERSION, check_version
from .transaction import Conflict, Transaction

T = TypeVar("T")
CONNECT_SECONDS = 5
RETRY_SECONDS = 15  # for deadlocks, and for a server that is restarting
UNIQUE = [*OURS.values(), "Redstring"]


def _plain(value: Any) -> Any:
    if isinstance(value, Node):
        return {"_label": ":".join(sorted(value.labels - set(OURS.values()))), **_plain(dict(value))}
    if isinstance(value, Relationship):
        return {"_label": value.type, **_plain(dict(value))}
    if isinstance(value, Path):
        return {"nodes": _plain(list(value.nodes)), "edges": _plain(list(value.relationships))}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return {key: _plain(item) for key, item in value.items()} if isinstance(value, dict) else value


class Neo4jStore(Store):
    _writers = 3
    _cosine = "2 * vector.similarity.cosine(n.embedding, $vector) - 1"  # Neo4j maps it onto [0, 1]

    def __init__(
        self,
        uri: str,
        login: tuple[str | None, str | None],
        database: str | None,
        create: bool,
        batch_size: int,
        embedder: Embedder | None,
    ) -> None:
        if "@" in uri:
            raise InputError(
                "give Neo4j's login as user= and password=, or NEO4J_USERNAME and NEO4J_PASSWORD"
            )
        super().__init__(uri.partition("?")[0], batch_size, embedder)
        user = login[0] or os.environ.get("NEO4J_USERNAME") or os.environ.get("NEO4J_USER") or "neo4j"
        password = os.environ.get("NEO4J_PASSWORD") if login[1] is None else login[1]
        self._auth = neo4j.basic_auth(user, password) if password else None
        self._uri, self._create = uri, create
        self._database = database or os.environ.get("NEO4J_DATABASE") or None
        self._driver: neo4j.AsyncDriver | None = None
        # In a cluster, these make a read wait for our earlier writes.
        self._bookmarks = neo4j.AsyncGraphDatabase.bookmark_manager()

    async def _open(self) -> None:
        if self._driver:
            return
        try:
            with self._errors():
                self._driver = neo4j.AsyncGraphDatabase.driver(
                    self._uri,
                    auth=self._auth,
                    connection_timeout=CONNECT_SECONDS,
                    max_transaction_retry_time=RETRY_SECONDS,
                    notifications_min_severity="OFF",
                    telemetry_disabled=True,
                )
                await self._prepare()
        except BaseException:
            await self.close()
            raise

    async def _prepare(self) -> None:
        # A plain query is not retried, so a wrong address, login or database fails here at once.
        async with asyncio.timeout(3 * CONNECT_SECONDS):
            _, versions = await self._query("MATCH (s:Redstring {id: 'schema'}) RETURN s.version", {})
        for (version,) in versions:
            check_version(version, self.name)
        if not self._create:
            if not versions:
                raise StoreError(f"there is no redstring graph in {self.name}: build one first")
            return

        async def constrain(tx: Transaction) -> None:
            for label in UNIQUE:
                await tx.run(
                    f"CREATE CONSTRAINT {label}_id IF NOT EXISTS FOR (n:{label}) REQUIRE n.id IS UNIQUE"
                )
            for label, key in INDEXED:
                await tx.run(f"CREATE INDEX {OURS[label]}_{key} IF NOT EXISTS FOR (n:{label}) ON (n.{key})")

        _, names = await self._query("SHOW INDEXES YIELD name WHERE name STARTS WITH 'Redstring'", {})
        if len(names) < len(UNIQUE) + len(INDEXED):
            await self._transact(constrain)
        if versions != [[VERSION]]:  # schema 1 lacks only a property that may be missing
            cypher = "MERGE (s:Redstring {id: 'schema'}) SET s.version = $version"
            await self._transact(lambda tx: tx.run(cypher, version=VERSION))

    async def close(self) -> None:
        driver, self._driver = self._driver, None
        if driver:
            await driver.close()

    def _session(self) -> neo4j.AsyncSession:
        if not self._driver:
            raise StoreError(f"the store {self.name} is not open: use `await open_store(...)`")
        return self._driver.session(database=self._database, bookmark_manager=self._bookmarks, fetch_size=-1)

    async def _transact(self, work: Callable[[Transaction], Awaitable[T]], *, write: bool = True) -> T:
        with self._errors():
            async with self._session() as session:
                execute = session.execute_write if write else session.execute_read
                return await execute(lambda tx: work(BoltTransaction(tx, self.batch_size)))

    async def _query(self, cypher: str, parameters: dict[str, Any]) -> tuple[list[str], list[list[Any]]]:
        with self._errors():
            async with self._session() as session:
                result = await session.run(cypher, parameters)
                return list(result.keys()), _plain(await result.values())

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except exceptions.AuthError as error:
            advice = "check user= and password=, or NEO4J_USERNAME and NEO4J_PASSWORD"
            raise StoreError(f"Neo4j at {self.name} refused the login: {advice}") from error
        except (exceptions.ServiceUnavailable, exceptions.SessionExpired, OSError) as error:
            advice = "check that it is running, and the address, the scheme and any certificate"
            raise StoreError(f"cannot reach Neo4j at {self.name}: {advice}") from error
        except exceptions.Neo4jError as error:
            kind = Conflict if isinstance(error, exceptions.ConstraintError) else StoreError
            raise kind(f"{self.name}: {one_line(error.message)}") from error
        except (exceptions.DriverError, ValueError, TypeError, OverflowError) as error:
            raise StoreError(f"{self.name}: {one_line(error)}") from error
