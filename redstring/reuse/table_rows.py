"""Rows of DataFrames and the records of files, whose sources say less than a file's path does."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ..records import Change, Document
from ..store import Store
from ..text.tables import has_no_id


async def with_free_sources(
    documents: Sequence[Document], store: Store, changes: list[Change]
) -> Sequence[Document]:
    """The documents, with each row of a DataFrame under a source that no other stored text has."""
    possible = [known for row in documents if row.row_id for known in _possible_sources(row)]
    if not possible:
        return documents
    digests = {id: stored.digest for id, stored in (await store.stored_versions(possible)).items()}
    named = {}
    for given in documents:
        document = _free_source(given, digests) if given.row_id else given
        named[document.id] = document
        if document.id != given.id and document.id not in digests:
            reason = "a row with another text has this id, and is stored beside it under a longer one"
            changes.append(Change(given.source, "kept", reason))
    return list(named.values())


def _possible_sources(row: Document) -> tuple[Document, Document]:
    return row.known_by_text(), replace(row, source=row.row_id)


def _free_source(row: Document, digests: Mapping[str, str]) -> Document:
    """The row under the source that it is stored with, or else one that is not taken."""
    for known in _possible_sources(row):
        if digests.get(known.id) == row.digest:
            return known
    return row.known_by_text() if row.id in digests else row


async def remove_lost_lines(
    store: Store, tenant: str, files: Mapping[str, bool], found: Collection[str]
) -> list[Change]:
    """Remove the records without ids that their files no longer have, and report those that stay.

    Such a record is known only by its text, so an edited line is one that has gone and one that is new.
    `files` says of each file whether all of it was read, and `found` has the ids of its records.
    """
    changes = []
    gone = []
    for row in sorted(await store.stored_files(tenant, files)):
        source = row.source
        if row.id in found or not source.startswith(f"{row.path}#"):
            continue
        if files[row.path] and has_no_id(source, row.path, row.digest):
            gone.append(source)
            changes.append(Change(source, "removed", "its record was edited or deleted"))
        else:
            reason = "it was not found in its file, and stays until remove_document removes it"
            changes.append(Change(source, "kept", reason))
    if gone:
        await store.remove_document(*gone, tenant=tenant)
    return changes
