"""The Neo4j store. It may share its database with other data, whatever labels that uses."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import neo4j
from neo4j import exceptions
from neo4j.graph import Node, Path, Relationship

from ..errors import InputError, StoreError
from ..overrides import NO_OVERRIDES
from ..records import DEFAULT_TENANT, Override
from ..tasks import reveal_tasks
from .migration import earlier_overrides, upgrade
from .read_only import ReadOnly
from .schema import VERSION, check_version
from .store import Store, Work, one_line
from .transaction import Conflict, Transaction

CONNECT_SECONDS = 5
RETRY_SECONDS = 15  # for deadlocks, and for a server that is restarting
INDEX_SECONDS = 3600
IDLE_SECONDS = 1  # a connection that was idle for longer is checked before it is used
NOT_ALLOWED = ("Security.Forbidden", "ReadOnly", "NotALeader")  # in the codes of errors
# The properties that are indexed under each of our labels, besides the unique id.
INDEXED = {
    "RedstringDocument": ["digest", "path", "unlinked"],
    "RedstringChunk": ["document_id"],
    "RedstringEntity": ["document_id"],
    "RedstringTheoryAtom": ["document_id"],
    "RedstringCommunity": ["tenant"],
    "RedstringNameKey": ["unlinked"],
    "RedstringOverrides": [],
    "Redstring": [],
}


def _plain(value: Any) -> Any:
    if isinstance(value, Node):
        labels = value.labels - set(INDEXED) or value.labels
        return {"_label": ":".join(sorted(labels)), **_plain(dict(value))}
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
    _driver: neo4j.AsyncDriver | None = None
    _outdated = False

    def __init__(
        self, uri: str, user: str | None, password: str | None, database: str | None, *options: Any
    ) -> None:
        super().__init__(uri.partition("?")[0], *options)
        user = user or os.getenv("NEO4J_USERNAME") or os.getenv("NEO4J_USER") or "neo4j"
        if password is None:
            password = os.getenv("NEO4J_PASSWORD")
        self._auth = neo4j.basic_auth(user, password) if password else None
        self._uri = uri
        self._database = database or os.getenv("NEO4J_DATABASE") or None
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
                    liveness_check_timeout=IDLE_SECONDS,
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
            versions = await self._run("MATCH (s:Redstring {id: 'schema'}) RETURN s.version")
        for (version,) in versions:
            check_version(version, self.name)
        if not versions and not self._create:
            raise StoreError(f"there is no redstring graph in {self.name}: build one first")
        self._outdated = versions != [[VERSION]]
        if self._create:
            try:
                await self._migrate()
            except exceptions.Neo4jError as error:
                # One who may not write can still read an old store, whose missing properties are null.
                if not versions or not any(word in str(error.code) for word in NOT_ALLOWED):
                    raise

    async def _run(self, cypher: str) -> list[Any]:
        async with self._session() as session:
            return await (await session.run(cypher)).values()

    async def _migrate(self) -> None:
        indexes = {}
        for label, keys in INDEXED.items():
            unique = f"{label}_id"
            indexes[unique] = f"CONSTRAINT {unique} IF NOT EXISTS FOR (n:{label}) REQUIRE n.id IS UNIQUE"
            for key in keys:
                indexes[f"{label}_{key}"] = f"INDEX {label}_{key} IF NOT EXISTS FOR (n:{label}) ON (n.{key})"
        present = await self._run("SHOW INDEXES YIELD name")
        missing = [name for name in indexes if [name] not in present]

        async def add_indexes(tx: Transaction) -> None:
            for name in missing:
                await tx.run(f"CREATE {indexes[name]}")

        if missing:
            await self._execute(add_indexes, write=True)
            for name, state in await self._run("SHOW INDEXES YIELD name, state"):
                if name in indexes and state != "ONLINE":  # our queries name them
                    await self._run(f"CALL db.awaitIndex('{name}', {INDEX_SECONDS})")
        if self._outdated:
            await self._execute(upgrade, write=True)
            self._outdated = False

    async def stored_overrides(self, tenant: str = DEFAULT_TENANT) -> list[Override]:
        """An older store is brought up to date only when it is written to, and must list them before that."""
        if not self._outdated:
            return await super().stored_overrides(tenant)
        return (await self._transact(earlier_overrides, write=False)).get(tenant, NO_OVERRIDES).listed

    async def close(self) -> None:
        driver = self._driver
        self._driver = None
        if driver:
            await driver.close()

    def _session(self) -> neo4j.AsyncSession:
        if not self._driver:
            raise StoreError(f"the store {self.name} is not open: use `await open_store(...)`")
        return self._driver.session(
            database=self._database,
            bookmark_manager=self._bookmarks,
            fetch_size=-1,
            default_access_mode=neo4j.READ_ACCESS if self._read_only else neo4j.WRITE_ACCESS,
        )

    async def _transact[T](self, work: Work[T], *, write: bool = True) -> T:
        if write and self._read_only:
            raise ReadOnly(self.name)
        with self._errors():
            if write and self._outdated:
                await self._migrate()
            return await self._execute(work, write)

    async def _execute[T](self, work: Work[T], write: bool) -> T:
        async with self._session() as session:
            execute = session.execute_write if write else session.execute_read
            return await execute(lambda tx: work(Transaction(tx, self.batch_size)))

    async def _query(self, cypher: str, parameters: dict[str, Any]) -> tuple[list[str], list[list[Any]]]:
        with self._errors():
            # The user's query may write, so it is sent only once, and this finds a closed connection for it.
            # The driver then drops all its idle connections to that server.
            with suppress(exceptions.ServiceUnavailable, exceptions.SessionExpired):
                await self._run("RETURN 1")
            async with self._session() as session:
                result = await session.run(cypher, parameters)
                return list(result.keys()), _plain(await result.values())

    @contextmanager
    def _errors(self) -> Iterator[None]:
        reveal_tasks()
        try:
            yield
        except InputError:  # a ValueError of ours, and not the driver's
            raise
        except exceptions.AuthError as error:
            advice = "check user= and password=, or NEO4J_USERNAME and NEO4J_PASSWORD"
            raise StoreError(f"Neo4j at {self.name} refused the login: {advice}") from error
        except (exceptions.ServiceUnavailable, exceptions.SessionExpired, OSError) as error:
            advice = "check that it is running, and the address, the scheme and any certificate"
            raise StoreError(f"cannot reach Neo4j at {self.name}: {advice}") from error
        except exceptions.Neo4jError as error:
            if self._read_only and str(error.code).endswith("AccessMode"):
                raise ReadOnly(self.name) from error
            kind = Conflict if isinstance(error, exceptions.ConstraintError) else StoreError
            raise kind(f"{self.name}: {one_line(error.message)}") from error
        except (exceptions.DriverError, ValueError, TypeError, OverflowError) as error:
            raise StoreError(f"{self.name}: {one_line(error)}") from error
