"""Parsing a file's columns of text into typed values, by each column's kind.

Evidence is pooled across columns: one unambiguous date or number can decide the format of all of them.
"""

import json
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from rankdesk.ingest.options import Options
from rankdesk.ingest.parsing import coordinates, currencies, dates, numbers, statuses, texts, timestamps
from rankdesk.ingest.parsing.columns import Column, Objection, Parsed, Texts

NUMERIC = ("number", "whole", "money", "rating", "latitude", "longitude", "attribute")
COMPASS = {"latitude": "NS", "longitude": "EW"}
# The columns that rounded ids are recovered from.
LINK = Column("listing_url", "Listing URL", "text", ("url", "urls", "link", "listing link", "property url"))
OWNER_LINK = Column("owner_url", "Owner URL", "text", ("host url", "host link", "host profile url"))
LINKS = {"id": LINK.name, "owner_id": OWNER_LINK.name}


def parse(
    columns: Mapping[str, Column], cells: Mapping[str, Texts], headers: Mapping[str, str], options: Options
) -> dict[str, Parsed]:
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
            cells[name] = coordinates.as_decimals(cells[name], COMPASS[column.kind])
        if column.kind in NUMERIC:
            number_scans[name] = numbers.survey(cells[name], column)
        elif column.kind == "moment" or (column.zoned and timestamps.name_zones(cells[name])):
            timestamp_scans[name] = timestamps.survey(cells[name])
            date_scans[name] = timestamp_scans[name].days
        elif column.kind == "date":
            date_scans[name] = dates.survey(cells[name], column.words)
    marks = numbers.marks_in(scan for name, scan in number_scans.items() if not scan.unreadable.all())
    orders = dates.orders_in(date_scans.values())

    def parse_column(name: str, column: Column) -> Parsed:
        column_cells = cells[name]
        if name in number_scans:
            parsed = numbers.settle(number_scans[name], column, marks, options)
        match column.kind:
            case "id":
                return texts.read_id(column_cells, cells.get(LINKS.get(name, "")))
            case "code":
                return texts.read_code(column_cells)
            case "text":
                return texts.read_text(column_cells)
            case "tags":
                return Parsed(column_cells, "lists of tags")
            case "flag":
                return texts.read_flag(column_cells, column)
            case "choice":
                return texts.read_choice(column_cells, column)
            case "status":
                return statuses.read_status(column_cells, column.words)
            case "date" if name in timestamp_scans:
                return timestamps.settle_days(timestamp_scans[name], column, orders, options)
            case "date":
                return dates.settle(date_scans[name], column, orders, options)
            case "moment":
                return timestamps.settle(timestamp_scans[name], column, orders, options)
            case "rating":
                return numbers.out_of_five(parsed, column_cells, headers[name], options)
            case "attribute":
                return _parse_attribute(parsed, column_cells)
            case "money":
                currencies.settle(parsed, headers[name], cells.get("currency"), cells.get("market"))
                return numbers.check_range(parsed, column)
            case _:
                return numbers.check_range(parsed, column)

    parsed_columns = {name: parse_column(name, column) for name, column in columns.items()}
    for name, parsed in parsed_columns.items():
        if columns[name].filled:
            parsed.objections.append(Objection(unknown(parsed.values), "is missing"))
    return parsed_columns


def unknown(values: np.ndarray | Texts) -> np.ndarray:
    return values.blank if isinstance(values, Texts) else np.isnan(values)


def _parse_attribute(as_numbers: Parsed, cells: Texts) -> Parsed:
    """Encode each cell as JSON: numbers if the whole column is numeric with no code like 007, else text."""
    values = as_numbers.values
    assert isinstance(values, np.ndarray)
    is_text = any(invalid.rows.any() and not invalid.option for invalid in as_numbers.objections)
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
        return Parsed(as_text.renamed(pa.array(encoded, pa.large_string())), "text")
    distinct, codes = np.unique(values, return_inverse=True)
    encoded = ["" if number != number else repr(number).removesuffix(".0") for number in distinct.tolist()]
    as_numbers.values = Texts(pa.array(encoded, pa.large_string()), codes)
    if as_numbers.currencies is not None:
        as_numbers.how += f" in {currencies.currency_of(as_numbers.currencies, np.arange(len(values)))}"
    return as_numbers
