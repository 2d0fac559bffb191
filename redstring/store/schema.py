"""The one schema of both stores. A row is a tuple of values in the order given here."""

from typing import Any, NamedTuple

from ..errors import StoreError

VERSION = 2
Row = tuple[Any, ...]
Pair = tuple[str, str]

NODES = {
    "Document": "id tenant source path digest pages model embedder recipe complete "
    "failed joined overrides counts phases unlinked extracted text",
    "Chunk": "id document_id position start_char end_char text embedding",
    "Entity": "id document_id name type aliases description embedding",
    "TheoryAtom": "id document_id role text start_char end_char strength",
    "Community": "id tenant level label stale",
    "NameKey": "id tenant unlinked entities alike",
    "Redstring": "id version",
}
OWNED = ("Chunk", "Entity", "TheoryAtom")  # the nodes that belong to one document
INDEXED = [
    *(("Document", key) for key in ("digest", "path", "unlinked")),
    ("Community", "tenant"),
    ("NameKey", "unlinked"),
    *((label, "document_id") for label in OWNED),
]

# Every other property is a STRING.
TYPES = {
    **dict.fromkeys(("position", "start_char", "end_char", "level", "page", "version"), "INT64"),
    **dict.fromkeys(("complete", "joined", "stale", "inferred", "guessed"), "BOOL"),
    "strength": "DOUBLE",
    "pages": "INT64[]",
    "aliases": "STRING[]",
    "entities": "STRING[]",
    "embedding": "FLOAT[]",
}


class Edge(NamedTuple):
    """An edge type. Its row is source, target, `key` (which tells parallel edges apart), then `rest`."""

    ends: list[Pair]  # the usual pair comes first
    key: tuple[str, ...] = ()
    rest: tuple[str, ...] = ()


SPAN = ("start_char", "end_char")
EDGES = {
    "CONTAINS": Edge([("Document", "Chunk"), ("Chunk", "TheoryAtom")]),
    "NEXT": Edge([("Chunk", "Chunk")]),
    "MENTIONS": Edge([("Chunk", "Entity"), ("TheoryAtom", "Entity")], SPAN, ("page",)),
    "RELATES": Edge(
        [("Entity", "Entity")],
        ("predicate",),
        ("chunk_id", *SPAN, "sentence", "guessed", "inferred", "passages"),
    ),
    "SAME_AS": Edge([("Entity", "Entity"), ("TheoryAtom", "TheoryAtom")], (), ("reason",)),
    "SUPPORTS": Edge([("TheoryAtom", "TheoryAtom")]),
    "ATTACKS": Edge([("TheoryAtom", "TheoryAtom")]),
    "IN_COMMUNITY": Edge([("Entity", "Community"), ("Community", "Community")]),
}


def check_version(version: int, store: str) -> None:
    if version > VERSION:
        raise StoreError(
            f"{store} has schema version {version}, and we read {VERSION}: upgrade redstring-lab"
        )
