"""Sending rows to the embedded store."""

from collections.abc import Sequence
from typing import Any

import ladybug
import pyarrow as pa

from .schema import NODES, TYPES, Row
from .transaction import Transaction, assignments

ARROW = {
    "STRING": pa.string(),
    "INT64": pa.int64(),
    "BOOL": pa.bool_(),
    "DOUBLE": pa.float64(),
    "INT64[]": pa.list_(pa.int64()),
    "STRING[]": pa.list_(pa.string()),
    "FLOAT[]": pa.list_(pa.float32()),
}


class EmbeddedTransaction(Transaction):
    def __init__(self, connection: ladybug.Connection, batch_size: int) -> None:
        super().__init__(batch_size)
        self.connection: Any = connection

    async def run(self, cypher: str, **parameters: Any) -> list[Any]:
        return self.connection.execute(cypher, parameters).get_all()

    async def run_batch(self, cypher: str, columns: Sequence[str], batch: Sequence[Row]) -> list[Any]:
        # An Arrow table is typed, and with vectors it is read 15 times as fast as a list parameter.
        arrays = {
            f"row_{name}": pa.array(values, ARROW[TYPES.get(name, "STRING")], from_pandas=False)
            for name, values in zip(columns, zip(*batch, strict=True), strict=True)
        }
        return await self.run("LOAD FROM $batch " + cypher.replace("row.", "row_"), batch=pa.table(arrays))

    async def merge_nodes(self, label: str, rows: Sequence[Row]) -> None:
        # MERGE scans the whole table here, while MATCH and CREATE use the primary key.
        columns = NODES[label].split()
        stored = await self.existing(label, (row[0] for row in rows))
        update = f"MATCH (n:{label} {{id: row.id}}) {assignments(columns[1:])}"
        await self.each(update, columns, (row for row in rows if row[0] in stored))
        await self.create_nodes(label, [row for row in rows if row[0] not in stored])
