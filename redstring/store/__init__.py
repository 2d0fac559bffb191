"""Where graphs are kept: an embedded file, or Neo4j."""

import os
from pathlib import Path

from ..errors import InputError
from .address import neo4j_address
from .base import Embedder, Store
from .library import load_ladybug
from .writer import GraphWriter

__all__ = ["Embedder", "GraphWriter", "Store", "open_store"]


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
    """Open the embedded store at a path, or Neo4j at an address. `create=False` refuses a missing store.

    With `read_only=True` nothing is created or changed, and the database refuses a query that writes.
    Neo4j's `user`, `password` and `database` default to NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE.

    >>> async with open_store("graph.db") as store:
    ...     graph = await store.read_graph()
    >>> store = await open_store("bolt://localhost:7687")  # stays open until `await store.close()`
    """
    if not isinstance(target, str | os.PathLike) or not str(target).strip():
        shown = type(target).__name__ if target else repr(target)  # it may hold a password
        raise InputError(f"a store is a path or a bolt:// address, not {shown}")
    if uri := neo4j_address(os.fspath(target)):
        from .bolt import Neo4jStore

        return Neo4jStore(uri, (user, password), database, create, read_only, batch_size, embedder)
    if user or password or database:
        raise InputError("user, password and database are for Neo4j: give its address, as bolt://host:7687")

    load_ladybug()
    from .embedded import EmbeddedStore

    return EmbeddedStore(Path(target).expanduser().resolve(), create, read_only, batch_size, embedder)
