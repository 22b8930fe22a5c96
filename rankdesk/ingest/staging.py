"""Bulk-loading a table's columns into Postgres with COPY, with no Python work for each row."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
import psycopg
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from psycopg.copy import QueuedLibpqWriter

from rankdesk.ingest.parsing.columns import Texts
from strategies.base.arrays import Ints
from strategies.index.packed import TAG_SEPARATOR

ROWS_PER_WRITE = 10_000
SQL_TYPES = {"whole": "integer", "date": "date", "flag": "boolean", "tags": "text[]"} | dict.fromkeys(
    ("number", "money", "latitude", "longitude"), "float8"
)
ARROW_TYPES = {"float8": pa.float64(), "integer": pa.int32(), "date": pa.date32(), "boolean": pa.bool_()}


def copy_column(values: Any, sql_type: str, rows: Ints) -> pa.Array:
    """Return some rows of a column as an Arrow array that COPY reads as `sql_type`, with null for unknown."""
    if sql_type == "text[]":
        texts = values.take(rows).cast(pa.string())
        for old, new in (("\\", "\\\\"), ('"', '\\"'), (TAG_SEPARATOR, '","')):
            texts = pc.replace_substring(texts, old, new)
        return pc.binary_join_element_wise('{"', texts, '"}', "")
    if isinstance(values, Texts):
        return values.take(rows)
    array = pa.array(values[rows], mask=np.isnan(values[rows]))
    return (array.cast(pa.int32()) if sql_type == "date" else array).cast(
        ARROW_TYPES.get(sql_type, array.type)
    )


def copy_blocks(
    connection: psycopg.Connection[Any],
    target: str,
    rows: Ints,
    build_block: Callable[[Ints], pa.Table],
    report_progress: Callable[[float], None] = lambda _: None,
) -> None:
    """COPY rows into the table `target`, a block at a time. `report_progress` gets the share done.

    `build_block` turns row indexes into an Arrow table with the target's column names. Postgres loads one
    block while the next is being encoded.
    """
    if not rows.size:
        return
    statement = f"COPY {target} ({', '.join(build_block(rows[:1]).column_names)}) FROM STDIN (FORMAT csv)"
    with (
        connection.cursor() as cursor,
        cursor.copy(statement.encode(), writer=QueuedLibpqWriter(cursor)) as copy,
    ):
        for start in range(0, len(rows), ROWS_PER_WRITE):
            report_progress(start / len(rows))
            copy.write(_as_csv(build_block(rows[start : start + ROWS_PER_WRITE])))


def _as_csv(block: pa.Table) -> bytes:
    out = io.BytesIO()
    pyarrow.csv.write_csv(block, out, pyarrow.csv.WriteOptions(include_header=False))
    return out.getvalue()
