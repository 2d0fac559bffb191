"""Where graphs are kept: an embedded file, or Neo4j."""

import os
import re
from pathlib import Path

from ..errors import InputError
from .base import Embedder, Store
from .writer import GraphWriter

__all__ = ["Embedder", "GraphWriter", "Store", "open_store"]

SCHEMES = ("bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc")


def open_store(
    target: str | os.PathLike[str] = "graph.db",
    *,
    user: str | None = None,
    password: str | None = None,
    database: str | None = None,
    batch_size: int = 500,
    create: bool = True,
    embedder: Embedder | None = None,
) -> Store:
    """Open the embedded store at a path, or Neo4j at an address. `create=False` refuses a missing store.

    Neo4j's `user`, `password` and `database` default to NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE.

    >>> async with open_store("graph.db") as store:
    ...     graph = await store.read_graph()
    >>> store = await open_store("bolt://localhost:7687")  # stays open until `await store.close()`
    """
    if not isinstance(target, str | os.PathLike) or not str(target).strip():
        raise InputError(f"a store is a path or a bolt:// address, not {target!r}")
    # A Path has only one slash after the scheme.
    scheme, is_address, rest = os.fspath(target).partition(":/")
    if is_address and scheme.lower() in SCHEMES:
        from .bolt import Neo4jStore

        uri = f"{scheme.lower()}://{rest.strip('/')}"
        return Neo4jStore(uri, (user, password), database, create, batch_size, embedder)
    if is_address and len(scheme) > 1 and scheme.replace("+", "").isalnum():
        raise InputError(f"a store's address starts with bolt://, neo4j:// or neo4j+s://, not {scheme}://")
    if re.fullmatch(r"[\w.-]+:\d+", scheme):
        raise InputError(f"{scheme} looks like an address with no scheme: write bolt://{scheme}")
    if user or password or database:
        raise InputError("user, password and database are for Neo4j: give its address, as bolt://host:7687")

    from .embedded import EmbeddedStore

    return EmbeddedStore(Path(target).expanduser().resolve(), create, batch_size, embedder)
