"""Turning a table's columns into what Postgres's COPY takes, with no Python for each row."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from rankdesk.imports.columns import Texts
from strategies.arrays import Ints

SQL_TYPES = {"whole": "integer", "date": "date", "flag": "boolean"} | dict.fromkeys(
    ("number", "money", "latitude", "longitude"), "float8"
)
ARROW_TYPES = {"float8": pa.float64(), "integer": pa.int32(), "date": pa.date32(), "boolean": pa.bool_()}


def cells_of(values: Any, sql_type: str, rows: Ints) -> pa.Array:
    """Some rows of a column, with null for unknown."""
    if isinstance(values, Texts):
        return values.take(rows)
    array = pa.array(values[rows], mask=np.isnan(values[rows]))
    return (array.cast(pa.int32()) if sql_type == "date" else array).cast(
        ARROW_TYPES.get(sql_type, array.type)
    )


def as_csv(arrays: Sequence[Any]) -> bytes:
    out = io.BytesIO()
    block = pa.table(list(arrays), names=list(map(str, range(len(arrays)))))
    pyarrow.csv.write_csv(block, out, pyarrow.csv.WriteOptions(include_header=False))
    return out.getvalue()
