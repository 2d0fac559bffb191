"""Bringing a store up to date: first to the shape in schema.py, then through the steps in upgrades.py.

Each change of shape only adds, and is skipped if it was made before. Each step is one transaction, with its
change of version. So a migration that is killed at any point goes on at the next opening.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from . import upgrades
from .schema import EDGES, NODES, TYPES, VERSION
from .transaction import Transaction


async def advance(tx: Transaction) -> int:
    """Bring the data one version on, and give the version that it then has. A new store needs no steps."""
    # The SET is a lock, so two processes do not take the same step.
    cypher = "MERGE (s:Redstring {id: 'schema'}) SET s.version = coalesce(s.version, $new) RETURN s.version"
    ((version,),) = await tx.run(cypher, new=VERSION)
    if version < VERSION:
        version += 1
        if step := upgrades.STEPS.get(version):
            await step(tx)
        await tx.run("MATCH (s:Redstring {id: 'schema'}) SET s.version = $version", version=version)
    return version


def add_tables(connection: Any) -> None:
    """Give the embedded store the tables, columns and ends of edges that it lacks."""
    for statement in list(_missing(connection)):
        connection.execute(statement)


def _missing(connection: Any) -> Iterator[str]:
    tables = {name for (name,) in connection.execute("CALL show_tables() RETURN name").get_all()}

    def columns(table: str, names: Sequence[str]) -> Iterator[str]:
        present = connection.execute(f"CALL table_info('{table}') RETURN name").get_all()
        for column in _typed([name for name in names if [name] not in present]):
            yield f"ALTER TABLE `{table}` ADD {column}"

    for label, names in NODES.items():
        if label in tables:
            yield from columns(label, names.split())
        else:
            yield f"CREATE NODE TABLE `{label}`({', '.join(_typed(names.split()))}, PRIMARY KEY(id))"
    for type, edge in EDGES.items():
        ends = [f"FROM `{a}` TO `{b}`" for a, b in edge.ends]
        if type in tables:
            yield from columns(type, edge.key + edge.rest)
            yield from (f"ALTER TABLE `{type}` ADD IF NOT EXISTS {pair}" for pair in ends)
        else:
            yield f"CREATE REL TABLE `{type}`({', '.join(ends + _typed(edge.key + edge.rest))})"


def _typed(names: Sequence[str]) -> list[str]:
    return [f"`{name}` {TYPES.get(name, 'STRING')}" for name in names]
