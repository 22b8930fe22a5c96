"""Reading homes and calendars a column at a time.

Postgres joins each column's values into one string of bytes, so the driver makes no object for any cell.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Double, Integer, LargeBinary, Text, and_, cast, func, literal, select
from sqlalchemy.orm import Session

from models import AreaRow, CalendarRow, HomeRow
from rankdesk.core.database.bulk import scan_in_chunks
from strategies.base.arrays import EPOCH, Column, Floats, Ints
from strategies.base.fields import FIELDS, FLAGS, object_array
from strategies.index.calendar import NO_CALENDAR, NO_END, CalendarBatch
from strategies.index.columns import PAGE_TYPE_BY_FIELD, AnyColumn, concat_columns, is_all_nan
from strategies.index.packed import END, TAG_SEPARATOR, UNKNOWN_TEXT, PackedColumn
from strategies.index.terms import TERMS, RunBatch

HOME_BLOCKS = 512  # per chunk: few enough that Postgres and Python reuse the same memory for each
CALENDAR_BLOCKS = 1024
NUMBERS = ("market", *FLAGS, *(name for name, field in FIELDS.items() if field.is_numeric))
TAG_LISTS = tuple(name for name, field in FIELDS.items() if field.kind == "tags")


def _aggregate_bytes(value: Any, separator: bytes = b"") -> ColumnElement[Any]:
    return func.string_agg(value, literal(separator, LargeBinary))


def _aggregate_numbers(value: Any, unknown: float = np.nan) -> ColumnElement[Any]:
    return _aggregate_bytes(func.float8send(func.coalesce(cast(value, Double), float(unknown))))


def _aggregate_texts(value: Any) -> ColumnElement[Any]:
    return _aggregate_bytes(func.coalesce(func.textsend(value), literal(UNKNOWN_TEXT, LargeBinary)), END)


def _decode_floats(data: bytes | bytearray) -> Floats:
    return np.frombuffer(data, ">f8").astype(np.float64)


def _decode_ints(data: bytes | bytearray) -> Ints:
    return _decode_floats(data).astype(np.int64)


def _decode_ids(data: bytes) -> Column:
    return np.array(data.split(END), np.bytes_)


def homes_since(session: Session, revision: int) -> dict[str, AnyColumn]:
    """Load the homes written after `revision`, as the columns that `Homes.with_changes` takes."""
    values: dict[str, Any] = {name: getattr(HomeRow, name) for name in FIELDS}
    values |= {name: values[name] - EPOCH for name, field in FIELDS.items() if field.kind == "date"}
    values |= {name: cast(values[name], Integer) for name in FLAGS}
    values |= {name: func.array_to_string(values[name], TAG_SEPARATOR) for name in TAG_LISTS}
    values |= {
        "market": HomeRow.market_id,
        "area": func.coalesce(AreaRow.name, HomeRow.area),
        "attributes": cast(HomeRow.attributes, Text),
    }
    query = (
        select(
            *(
                (_aggregate_numbers if name in NUMBERS else _aggregate_texts)(value)
                for name, value in values.items()
            )
        )
        .outerjoin_from(
            HomeRow, AreaRow, and_(AreaRow.market_id == HomeRow.market_id, AreaRow.code == HomeRow.area)
        )
        .where(HomeRow.revision > revision)
    )
    numbers = {name: bytearray() for name in NUMBERS}  # these grow in place, so the heap stays compact
    parts: defaultdict[str, list[AnyColumn]] = defaultdict(list)
    for row in scan_in_chunks(session, HomeRow.__tablename__, query, HOME_BLOCKS, is_whole=not revision):
        for name, data in zip(values, row, strict=True):
            if name in numbers:
                numbers[name] += data
            else:
                parts[name].append(_text_column(name, data))
    if not parts:
        return {}
    columns = {name: concat_columns(parts.pop(name)) for name in list(parts)}
    return columns | {name: _number_column(name, numbers.pop(name)) for name in NUMBERS}


def _number_column(name: str, data: bytearray) -> Column:
    if name == "market":
        return _decode_ints(data)
    if name in FLAGS:
        return _decode_floats(data) > 0
    column = FIELDS[name].mask_unknown_zeros(_decode_floats(data))
    return np.broadcast_to(np.nan, len(column)) if is_all_nan(column) else column


def _text_column(name: str, data: bytes) -> AnyColumn:
    if name == "attributes":
        return object_array(json.loads(b"[%s]" % data.replace(UNKNOWN_TEXT, b"null").replace(END, b",")))
    return _decode_ids(data) if name == "id" else PackedColumn.of(PAGE_TYPE_BY_FIELD[name].read(data))


def calendars_since(session: Session, revision: int) -> Iterator[CalendarBatch]:
    """Yield the calendars written after `revision`, in batches."""
    row = CalendarRow
    packed = [row.blocked, *(getattr(row, term) for term in TERMS)]
    query = select(
        _aggregate_texts(row.home_id),
        _aggregate_numbers(row.first_night - EPOCH, unknown=NO_CALENDAR),
        _aggregate_numbers(row.last_night - EPOCH, unknown=NO_END),
        *map(_aggregate_bytes, packed),
        *(_aggregate_numbers(func.octet_length(column)) for column in packed),
    ).where(row.revision > revision)
    chunks = scan_in_chunks(session, row.__tablename__, query, CALENDAR_BLOCKS, is_whole=not revision)
    for ids, first, last, *rest in chunks:
        blocked, *terms = zip(rest[: len(packed)], map(_decode_ints, rest[len(packed) :]), strict=True)
        yield CalendarBatch(
            _decode_ids(ids),
            _decode_ints(first),
            _decode_ints(last),
            *blocked,
            {term: RunBatch.from_bytes(term, *runs) for term, runs in zip(TERMS, terms, strict=True)},
        )
