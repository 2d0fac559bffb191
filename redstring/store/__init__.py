"""Where graphs are kept: an embedded file, or Neo4j."""

import os
from pathlib import Path

from ..errors import InputError
from .address import neo4j_address
from .library import load_ladybug
from .store import Embedder, Store, Stored
from .writer import GraphWriter

__all__ = ["Embedder", "GraphWriter", "Store", "Stored", "open_store"]


def open_store(
    target: str | os.PathLike[str] = "graph.db",
    *,
    user: str | None = None,
    password: str | None = None,
    database: str | None = None,
    batch_size: int = 500,
    create: bool = True,
    read_only: bool = False,
    embedder: Embedder | None = None,
) -> Store:
    """Open the embedded store at a path, or Neo4j at an address.

    Use it with `async with`, or `await` it to keep it open until `await store.close()`.

    Args:
        target: A file, or an address such as "bolt://localhost:7687".
        user: Neo4j's user. It defaults to NEO4J_USERNAME, and then to "neo4j".
        password: Neo4j's password. It defaults to NEO4J_PASSWORD.
        database: Neo4j's database. It defaults to NEO4J_DATABASE, and then to the server's own default.
        batch_size: How many rows are written in one statement.
        create: Whether to make a store where there is none. If False, that is an error.
        read_only: Create and change nothing. The database then refuses a query that writes.
        embedder: The embedding model that `search` and builds use.

    >>> async with rs.open_store("graph.db") as store:
    ...     letter = rs.Document("Anna Holt left Porto.")
    ...     graph = await rs.build_graph(letter, model=rs.RuleModel(), store=store, progress=False)
    ...     stored = await store.read_graph()
    >>> sorted(stored.entities["name"])
    ['Anna Holt', 'Porto']
    """
    if not isinstance(target, str | os.PathLike) or not str(target).strip():
        shown = type(target).__name__ if target else repr(target)  # it may hold a password
        raise InputError(f"a store is a path or a bolt:// address, not {shown}")
    if uri := neo4j_address(os.fspath(target)):
        from .bolt import Neo4jStore

        return Neo4jStore(uri, user, password, database, create, read_only, batch_size, embedder)
    if user or password or database:
        raise InputError("user, password and database are for Neo4j: give its address, as bolt://host:7687")

    load_ladybug()
    from .embedded import EmbeddedStore

    return EmbeddedStore(str(Path(target).expanduser().resolve()), create, read_only, batch_size, embedder)
