"""The one schema of both stores, as tables of rows."""

from collections import defaultdict, namedtuple
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any

from ..errors import StoreError

VERSION = 3
Row = Any  # a named tuple that `Table.row` made; `row.table` is that table


class Table:
    """The nodes with one label, or the edges of one type between two labels, their `ends`.

    A row has the `key` properties, which tell it from the others, and then the `rest`. An edge's row
    begins with the ids of its `source` and `target`, which are part of its key. A node or an edge that
    lacks a `needed` property is a user's own, or no longer whole.
    """

    def __init__(self, name: str, key: str = "", rest: str = "", ends: str = "", needed: str = "") -> None:
        self.name = name
        self.key = key.split()
        self.rest = rest.split()
        self.ends = tuple(ends.split())
        self.needed = needed.split()
        self.key_columns = ["source", "target", *self.key] if ends else self.key
        self.columns = self.key_columns + self.rest
        self.key_of = itemgetter(*range(len(self.key_columns)))
        self.row: Any = namedtuple(name, self.columns)  # type: ignore[misc]
        self.row.table = self  # type: ignore[attr-defined]


DOCUMENT = Table(
    "Document",
    "id",
    "tenant source path digest pages model embedder recipe complete failed joined overrides "
    "counts phases unlinked corrected withheld aside sections metadata provenance extracted text",
)
CHUNK = Table(
    "Chunk",
    "id",
    "document_id position start_char end_char text embedding",
    needed="position start_char end_char text",
)
ENTITY = Table(
    "Entity", "id", "document_id name type aliases description embedding", needed="name type aliases"
)
ATOM = Table(
    "TheoryAtom",
    "id",
    "document_id role text start_char end_char strength holder",
    needed="role text start_char end_char",
)
COMMUNITY = Table("Community", "id", "tenant level label stale summary basis")
NAME_KEY = Table("NameKey", "id", "tenant unlinked entities alike")
OVERRIDES = Table("Overrides", "id", "tenant listed linking")
MARKER = Table("Redstring", "id", "version")  # one node, which says that this is a store

CONTAINS = Table("CONTAINS", ends="Document Chunk")
NEXT = Table("NEXT", ends="Chunk Chunk")
MENTIONS = Table("MENTIONS", "start_char end_char", "page", "Chunk Entity", needed="start_char end_char")
RELATES = Table(
    "RELATES",
    "predicate",
    "chunk_id start_char end_char sentence guessed inferred passages added",
    ends="Entity Entity",
    needed="predicate chunk_id start_char end_char sentence",
)
LINK = Table("SAME_AS", rest="reason", ends="Entity Entity")
CONTAINS_ATOM = Table("CONTAINS", ends="Chunk TheoryAtom")
ATOM_MENTIONS = Table("MENTIONS", "start_char end_char", "page", "TheoryAtom Entity", needed="start_char")
SUPPORTS = Table("SUPPORTS", ends="TheoryAtom TheoryAtom")
ATTACKS = Table("ATTACKS", ends="TheoryAtom TheoryAtom")
RESTATES = Table("SAME_AS", rest="reason", ends="TheoryAtom TheoryAtom")
COMPARED = Table("COMPARED", rest="verdict judge", ends="TheoryAtom TheoryAtom", needed="verdict")
MEMBER = Table("IN_COMMUNITY", ends="Entity Community")
PARENT = Table("IN_COMMUNITY", ends="Community Community")

EXTRACTED = (CHUNK, ENTITY, CONTAINS, NEXT, MENTIONS, RELATES)  # what a document is written with
ARGUMENTS = (ATOM, CONTAINS_ATOM, ATOM_MENTIONS, SUPPORTS, ATTACKS)  # what phase 4 adds to it
LEDGERS = (NAME_KEY, OVERRIDES, MARKER)
# In the order of writing. Of two tables with one name, the usual one comes first.
TABLES = (DOCUMENT, *EXTRACTED, *ARGUMENTS, COMMUNITY, *LEDGERS, LINK, RESTATES, COMPARED, MEMBER, PARENT)

# Every other property is a STRING.
TYPES = {
    **dict.fromkeys(("position", "start_char", "end_char", "level", "page", "version"), "INT64"),
    **dict.fromkeys(("complete", "joined", "stale", "inferred", "guessed", "added"), "BOOL"),
    "strength": "DOUBLE",
    "pages": "INT64[]",
    "aliases": "STRING[]",
    "entities": "STRING[]",
    "embedding": "FLOAT[]",
}


class Rows:
    """Rows of any tables. `rows[table]` has that table's by their keys, and the last with a key wins."""

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self._tables: dict[Table, dict[Any, Row]] = defaultdict(dict)
        self.add(rows)

    def add(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self._tables[row.table][row.table.key_of(row)] = row

    def __getitem__(self, table: Table) -> dict[Any, Row]:
        return self._tables[table]

    def __iter__(self) -> Iterator[Row]:
        return self.of(*TABLES)

    def of(self, *tables: Table) -> Iterator[Row]:
        for table in tables:
            yield from self[table].values()

    def like(self, row: Row) -> Row:
        """The row with the same table and key, or None."""
        return self[row.table].get(row.table.key_of(row))

    def node_ids(self) -> set[str]:
        return {id for table in TABLES if not table.ends for id in self[table]}

    def by_document(self) -> dict[str, list[Row]]:
        """The rows that each document owns. An edge belongs where its source does."""
        owner = {row.id: row.document_id for row in self.of(CHUNK, ENTITY, ATOM)}
        found = defaultdict(list)
        for row in self:
            found[owner.get(row[0], row[0])].append(row)
        return found


def check_version(version: int, store: str) -> None:
    if version > VERSION:
        raise StoreError(
            f"{store} has schema version {version}, and we read {VERSION}: upgrade redstring-lab"
        )
