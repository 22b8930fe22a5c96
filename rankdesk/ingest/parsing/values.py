"""Parsing a file's columns of text into typed values, by each column's kind.

Evidence is pooled across columns: one unambiguous date or number can decide the format of all of them.
"""

import json
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from rankdesk.ingest.options import Options
from rankdesk.ingest.parsing import (
    coordinates,
    currencies,
    dates,
    discounts,
    numbers,
    statuses,
    texts,
    timestamps,
)
from rankdesk.ingest.parsing.columns import Column, InvalidCells, ParsedColumn, Texts

NUMERIC_KINDS = ("number", "whole", "money", "rating", "discount", "latitude", "longitude", "attribute")
COMPASS = {"latitude": "NS", "longitude": "EW"}
# The columns that rounded ids are recovered from.
LISTING_LINK = Column(
    "listing_url", "Listing URL", "text", ("url", "urls", "link", "listing link", "property url")
)
# In a file of homes, `url` has those headers. A link that is found only by its cells may be a private one, so
# it is not stored.
ID_LINK = Column("id_link", "Other link that holds the id", "text", unless=("url",))
OWNER_LINK = Column("owner_url", "Owner URL", "text", ("host url", "host link", "host profile url"))
LINKS_BY_ID_FIELD = {"id": (LISTING_LINK.name, "url", ID_LINK.name), "owner_id": (OWNER_LINK.name,)}


def parse_columns(
    columns: Mapping[str, Column], cells: Mapping[str, Texts], headers: Mapping[str, str], options: Options
) -> dict[str, ParsedColumn]:
    """Return each field's parsed values. A `point` column comes back as `latitude` and `longitude`."""
    columns, cells = dict(columns), dict(cells)
    for name in [name for name, column in columns.items() if column.kind == "point"]:
        del columns[name]
        cells["latitude"], cells["longitude"] = coordinates.split_pair(cells[name], headers[name])
        columns["latitude"] = Column("latitude", "Latitude", "latitude", lowest=-180, highest=180)
        columns["longitude"] = Column("longitude", "Longitude", "longitude", lowest=-180, highest=180)
    number_scans, date_scans, timestamp_scans = {}, {}, {}
    for name, column in columns.items():
        if column.kind in COMPASS:
            cells[name] = coordinates.to_decimal_degrees(cells[name], COMPASS[column.kind])
        if column.kind in NUMERIC_KINDS:
            number_scans[name] = numbers.scan_numbers(cells[name], column)
        elif column.kind == "moment" or (column.keeps_instants and timestamps.has_time_zones(cells[name])):
            timestamp_scans[name] = timestamps.scan_timestamps(cells[name])
            date_scans[name] = timestamp_scans[name].days
        elif column.kind == "date":
            date_scans[name] = dates.scan_dates(cells[name], column.words)
    marks = numbers.proven_marks_in(scan for name, scan in number_scans.items() if not scan.unreadable.all())
    orders = dates.proven_orders_in(date_scans.values())

    def parse_column(name: str, column: Column) -> ParsedColumn:
        column_cells = cells[name]
        if name in number_scans:
            parsed = numbers.resolve_numbers(number_scans[name], column, marks, options)
        match column.kind:
            case "id":
                links = (cells[link] for link in LINKS_BY_ID_FIELD.get(name, ()) if link in cells)
                return texts.read_id(column_cells, next(links, None))
            case "link":
                return texts.read_link(column_cells)
            case "code":
                return texts.read_code(column_cells)
            case "text":
                return texts.read_text(column_cells)
            case "tags":
                return ParsedColumn(column_cells, "lists of tags")
            case "flag":
                return texts.read_flag(column_cells, column)
            case "choice":
                return texts.read_choice(column_cells, column)
            case "status":
                return statuses.read_status(column_cells, column.words)
            case "date" if name in timestamp_scans:
                return timestamps.resolve_zoned_dates(timestamp_scans[name], column, orders, options)
            case "date":
                return dates.resolve_dates(date_scans[name], column, orders, options)
            case "moment":
                return timestamps.resolve_timestamps(timestamp_scans[name], column, orders, options)
            case "rating":
                return numbers.rescale_ratings(parsed, column_cells, headers[name], options)
            case "discount":
                return discounts.read_discounts(parsed, column_cells, column)
            case "attribute":
                return _parse_attribute(parsed, column_cells)
            case "money":
                currencies.resolve_currencies(
                    parsed, headers[name], cells.get("currency"), cells.get("market")
                )
                return numbers.check_range(parsed, column)
            case _:
                return numbers.check_range(parsed, column)

    parsed_columns = {name: parse_column(name, column) for name, column in columns.items()}
    for name, parsed in parsed_columns.items():
        if columns[name].filled:
            parsed.invalid_cells.append(InvalidCells(is_unknown(parsed.values), "is missing"))
    return parsed_columns


def is_unknown(values: np.ndarray | Texts) -> np.ndarray:
    return values.blank if isinstance(values, Texts) else np.isnan(values)


def _parse_attribute(as_numbers: ParsedColumn, cells: Texts) -> ParsedColumn:
    """Encode each cell as JSON: numbers if the whole column is numeric with no code like 007, else text."""
    values = as_numbers.values
    assert isinstance(values, np.ndarray)
    is_text = any(invalid.rows.any() and not invalid.option for invalid in as_numbers.invalid_cells)
    if (signs := as_numbers.currencies) is not None:
        is_text |= currencies.are_mixed(signs)
    if (
        is_text
        or np.isnan(values).all()
        or cells.matches(r"0\d+|\d{16,}|.*\d[eE]\d+").any()
        or np.isinf(values).any()
    ):
        as_text = texts.read_text(cells).values
        assert isinstance(as_text, Texts)
        encoded = [text and json.dumps(text) for text in as_text.distinct.to_pylist()]
        return ParsedColumn(as_text.with_distinct(pa.array(encoded, pa.large_string())), "text")
    distinct, codes = np.unique(values, return_inverse=True)
    encoded = ["" if number != number else repr(number).removesuffix(".0") for number in distinct.tolist()]
    as_numbers.values = Texts(pa.array(encoded, pa.large_string()), codes)
    if as_numbers.currencies is not None:
        as_numbers.description += (
            f" in {currencies.currency_of(as_numbers.currencies, np.arange(len(values)))}"
        )
    return as_numbers
