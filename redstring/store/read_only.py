"""Keeping a user's query from writing."""

import re
from typing import Any

from ..errors import StoreError


class ReadOnly(StoreError):
    """A write to a store that was opened only to read."""

    def __init__(self, store: str) -> None:
        super().__init__(f"{store} is open only for queries that read: open it without read_only=True")


def run_reading(connection: Any, cypher: str, parameters: dict[str, Any], refusal: StoreError) -> Any:
    """Run Cypher on Ladybug if it only reads, and otherwise raise `refusal`."""
    query = _only_query(connection, cypher)
    if query is None:
        raise refusal
    connection.execute("BEGIN TRANSACTION READ ONLY")
    try:
        return connection.execute(query, parameters)
    except RuntimeError as error:
        if re.search("write .* read-only (transaction|database)", str(error)):
            raise refusal from error
        raise


def _only_query(connection: Any, cypher: str) -> str | None:
    """The text without its last semicolon, if Ladybug's parser takes it for one query, or else None.

    A read-only transaction refuses a query that writes, but not COMMIT, COPY TO, EXPORT or INSTALL.
    """
    cypher = re.sub(r";\s*(//.*\s*)*\Z", "", cypher)
    query = re.sub(r"\A\s*(EXPLAIN(\s+LOGICAL)?|PROFILE)\s", "", cypher, flags=re.IGNORECASE)
    # Only one query fits in these brackets. This is prepared, and never run.
    complaint = _complaint(connection, f"COPY (\n{query}\n) TO 'unused.csv'")
    if not complaint.startswith("Parser exception") and "multiple statements" not in complaint:
        return cypher
    # Two statements are parsed but never prepared, so this tells a mistake from another kind of statement.
    complaint = _complaint(connection, f"RETURN 1; {cypher}")
    if complaint.startswith("Parser exception"):
        raise RuntimeError(complaint.replace("RETURN 1; ", ""))
    return None


def _complaint(connection: Any, cypher: str) -> str:
    import ladybug

    return ladybug.PreparedStatement(connection, cypher).get_error_message()
