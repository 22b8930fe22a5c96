"""Turning a file's columns of text into values. Columns help each other: one date can settle all."""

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
    """Each field's values. A `point` column comes back as `latitude` and `longitude`."""
    columns, cells = dict(columns), dict(cells)
    for name in [name for name, column in columns.items() if column.kind == "point"]:
        del columns[name]
        cells["latitude"], cells["longitude"] = coordinates.split_pair(cells[name], headers[name])
        columns["latitude"] = Column("latitude", "Latitude", "latitude", lowest=-180, highest=180)
        columns["longitude"] = Column("longitude", "Longitude", "longitude", lowest=-180, highest=180)
    counted, dated, timed = {}, {}, {}
    for name, column in columns.items():
        if column.kind in COMPASS:
            cells[name] = coordinates.as_decimals(cells[name], COMPASS[column.kind])
        if column.kind in NUMERIC:
            counted[name] = numbers.survey(cells[name], column)
        elif column.kind == "moment" or (column.zoned and timestamps.name_zones(cells[name])):
            timed[name] = timestamps.survey(cells[name])
            dated[name] = timed[name].days
        elif column.kind == "date":
            dated[name] = dates.survey(cells[name], column.words)
    marks = numbers.marks_in(found for name, found in counted.items() if not found.unreadable.all())
    orders = dates.orders_in(dated.values())

    def read(name: str, column: Column) -> Parsed:
        own = cells[name]
        if name in counted:
            parsed = numbers.settle(counted[name], column, marks, options)
        match column.kind:
            case "id":
                return texts.read_id(own, cells.get(LINKS.get(name, "")))
            case "code":
                return texts.read_code(own)
            case "text":
                return texts.read_text(own)
            case "tags":
                return Parsed(own, "lists of tags")
            case "flag":
                return texts.read_flag(own, column)
            case "choice":
                return texts.read_choice(own, column)
            case "status":
                return statuses.read_status(own, column.words)
            case "date" if name in timed:
                return timestamps.settle_days(timed[name], column, orders, options)
            case "date":
                return dates.settle(dated[name], column, orders, options)
            case "moment":
                return timestamps.settle(timed[name], column, orders, options)
            case "rating":
                return numbers.out_of_five(parsed, own, headers[name], options)
            case "attribute":
                return _attribute(parsed, own)
            case "money":
                currencies.settle(parsed, headers[name], cells.get("currency"), cells.get("market"))
                return numbers.check_range(parsed, column)
            case _:
                return numbers.check_range(parsed, column)

    found = {name: read(name, column) for name, column in columns.items()}
    for name, parsed in found.items():
        if columns[name].filled:
            parsed.objections.append(Objection(unknown(parsed.values), "is missing"))
    return found


def unknown(values: np.ndarray | Texts) -> np.ndarray:
    return values.blank if isinstance(values, Texts) else np.isnan(values)


def _attribute(as_numbers: Parsed, cells: Texts) -> Parsed:
    """Each cell as JSON: numbers if the whole column is, and none is a code like 007; else text."""
    values = as_numbers.values
    assert isinstance(values, np.ndarray)
    is_text = any(one.rows.any() and not one.option for one in as_numbers.objections)
    if (signs := as_numbers.currencies) is not None:
        is_text |= currencies.are_mixed(signs)
    if (
        is_text
        or np.isnan(values).all()
        or cells.matches(r"0\d+|\d{16,}|.*\d[eE]\d+").any()
        or np.isinf(values).any()
    ):
        own = texts.read_text(cells).values
        assert isinstance(own, Texts)
        spelled = [text and json.dumps(text) for text in own.distinct.to_pylist()]
        return Parsed(own.renamed(pa.array(spelled, pa.large_string())), "text")
    distinct, codes = np.unique(values, return_inverse=True)
    spelled = ["" if number != number else repr(number).removesuffix(".0") for number in distinct.tolist()]
    as_numbers.values = Texts(pa.array(spelled, pa.large_string()), codes)
    if as_numbers.currencies is not None:
        as_numbers.how += f" in {currencies.currency_of(as_numbers.currencies, np.arange(len(values)))}"
    return as_numbers
