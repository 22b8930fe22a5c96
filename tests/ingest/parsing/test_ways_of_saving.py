"""The sample files give the same stored result however they are saved."""

import csv
import gzip
import re
import unicodedata
import zipfile
from datetime import date

import pytest
from sqlalchemy import delete, select

from models import CalendarRow, HomeRow, TrafficRow
from rankdesk.ingest.kinds.calendar.importer import import_calendar
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.ingest.kinds.traffic.importer import import_traffic
from tests.ingest.files import (
    LONG_ID,
    SAMPLES,
    sample_rows,
    stored_homes,
    stored_traffic,
    write_rows,
    write_workbook,
)

DAY, DECIMAL, FLAG = r"\d{4}-\d\d-\d\d", r"-?\d+\.\d+", "true|false"
SWAPPED_MARKS = str.maketrans(".,", ",.")
OTHER_HEADERS = {
    "id": "Listing ID",
    "listing_id": "Property Id",
    "name": "Title",
    "area": "Neighborhood",
    "latitude": "LAT",
    "longitude": "Lng",
    "capacity": "Sleeps",
    "price": "Nightly rate (USD)",
    "tags": "Amenities",
    "check_in": "Arrival",
    "check_out": "Departure date",
    "date": "Night",
}


def cells(rows, pattern, change):
    return [[change(cell) if re.fullmatch(pattern, cell) else cell for cell in row] for row in rows]


def column(rows, name, change):
    changed = [
        [change(cell) if header == name and cell else cell for header, cell in zip(rows[0], row, strict=True)]
        for row in rows[1:]
    ]
    return [rows[0], *changed]


def headers(rows, change):
    return [list(map(change, rows[0])), *rows[1:]]


def as_text(change=lambda rows: rows, **how):
    return lambda path, rows: write_rows(path, change(rows), **how)


def dated(spell):
    return as_text(lambda rows: cells(rows, DAY, lambda cell: spell(date.fromisoformat(cell))))


def flagged(yes, no):
    return as_text(lambda rows: cells(rows, FLAG, {"true": yes, "false": no}.get))


def priced(spell):
    return as_text(lambda rows: column(rows, "price", lambda cell: spell(float(cell))))


def rated(factor):
    return as_text(lambda rows: column(rows, "rating", lambda cell: f"{float(cell) * factor:g}"))


def typed(rows):
    def value(cell):
        if re.fullmatch(rf"{DECIMAL}|0|[1-9]\d{{0,14}}", cell):
            return float(cell)
        if re.fullmatch(DAY, cell):
            return date.fromisoformat(cell)
        return {"true": True, "false": False}.get(cell, cell)

    return [list(map(value, row)) for row in rows]


def as_report(rows):
    gap = [""] * len(rows[0])
    title = [["Export for Blue Ridge Stays", *gap[1:]], ["# Made on 2 May 2026"], []]
    return [*title, *rows[:3], gap, ["# second page"], rows[0], *rows[3:], [], ["Total", *gap[2:], "4200"]]


def one_place_column(rows):
    if "latitude" not in rows[0]:
        return rows
    return [[*row[:3], "lat, lon" if row is rows[0] else ", ".join(row[3:5]), *row[5:]] for row in rows]


def as_gzip(path, rows):
    path.write_bytes(gzip.compress(write_rows(path, rows).read_bytes()))
    return path


def as_zip(path, rows):
    with zipfile.ZipFile(packed := path.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(write_rows(path, rows), path.name)
    return packed


WAYS = {
    "tabs": as_text(delimiter="\t"),
    "bars": as_text(delimiter="|"),
    "all quoted": as_text(quoting=csv.QUOTE_ALL),
    "old Mac line ends": as_text(lineterminator="\r"),
    "byte-order mark": as_text(encoding="utf-8-sig"),
    "Windows text": as_text(encoding="cp1252"),
    "Excel's Unicode text": as_text(encoding="utf-16", delimiter="\t"),
    "separate accents": as_text(lambda rows: cells(rows, ".*", lambda c: unicodedata.normalize("NFD", c))),
    "padded cells": as_text(lambda rows: cells(rows, ".*", " {}\xa0".format)),
    "decimal commas": as_text(
        lambda rows: cells(rows, DECIMAL, lambda cell: cell.translate(SWAPPED_MARKS)), delimiter=";"
    ),
    "gzip": as_gzip,
    "zip": as_zip,
    "workbook": lambda path, rows: write_workbook(path.with_suffix(".xlsx"), Data=typed(rows)),
    "report on a second sheet": lambda path, rows: write_workbook(
        path.with_suffix(".xlsx"), Notes=[["Ask Dana before changing this"]], Data=typed(as_report(rows))
    ),
    "report": as_text(as_report),
    "capital headers": as_text(lambda rows: headers(rows, lambda one: f" {one.upper().replace('_', '  ')} ")),
    "other headers": as_text(lambda rows: headers(rows, lambda one: OTHER_HEADERS.get(one, one))),
    "columns reversed": as_text(lambda rows: [row[::-1] for row in rows]),
    "rows reversed": as_text(lambda rows: [rows[0], *rows[:0:-1]]),
    "a row twice": as_text(lambda rows: [*rows, rows[1]]),
    "one place column": as_text(one_place_column),
    "dollars": priced("${:,.2f}".format),
    "currency code": priced(lambda price: f"{price:,.2f} USD".translate(SWAPPED_MARKS)),
    "spaces in thousands": priced(lambda price: f"{price:,.2f}".replace(",", "\u202f")),
    "ratings out of 10": rated(2),
    "ratings out of 100": rated(20),
    "month first": dated(lambda day: f"{day.month}/{day.day}/{day:%y}"),
    "day first": dated("{:%d.%m.%Y}".format),
    "month names": dated("{:%a, %B %d, %Y}".format),
    "with a time": dated("{:%Y-%m-%dT15:00:00Z}".format),
    "serial days": dated(lambda day: str((day - date(1899, 12, 30)).days)),
    "yes and no": flagged("Yes", "NO"),
    "t and f": flagged("t", "f"),
    "one and zero": flagged("1", "0"),
}


def test_the_sample_homes_are_stored_as_written(stocked):
    homes = stored_homes(stocked)
    assert {name: value for name, value in homes["007"].items() if value is not None} == {
        "id": "007",
        "name": "Café Müller loft",
        "area": "Downtown",
        "latitude": 35.59512,
        "longitude": -82.55148,
        "capacity": 4,
        "bedrooms": 2,
        "price": 189.5,
        "rating": 4.87,
        "reviews": 212,
        "home_type": "Entire home",
        "tags": ["Wifi", "Hot tub"],
        "owner_id": "0042",
        "min_nights": 2,
        "listed_on": date(2021, 3, 14),
        "active": True,
        "revenue": 48210.75,
    }
    assert (homes[LONG_ID]["name"], homes[LONG_ID]["area"]) == ("NA", "28801")
    assert [homes["A-12"][name] for name in ("name", "rating", "active")] == [
        'The "Blue" Door, by the river',
        None,
        False,
    ]
    assert (len(homes), homes["32"]["price"], homes["32"]["bedrooms"]) == (6, None, 0)


def stored_calendars(desk):
    shown = (CalendarRow.first_night, CalendarRow.last_night, CalendarRow.blocked, CalendarRow.min_nights)
    with desk.read() as session:
        return {home: rest for home, *rest in session.execute(select(CalendarRow.home_id, *shown))}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sample", "importer", "table", "stored"),
    [
        ("homes.csv", import_homes, HomeRow, stored_homes),
        ("nights.csv", import_calendar, CalendarRow, stored_calendars),
        ("reservations.csv", import_calendar, CalendarRow, stored_calendars),
        ("traffic.csv", import_traffic, TrafficRow, stored_traffic),
    ],
)
def test_every_way_of_saving_stores_the_same(
    stocked, actor, tmp_path, subtests, sample, importer, table, stored
):
    importer(stocked, actor, SAMPLES / sample, "Asheville")
    expected = stored(stocked)
    assert expected
    for way, save in WAYS.items():
        with subtests.test(way):
            with stocked.engine.begin() as connection:
                connection.execute(delete(table))
            importer(stocked, actor, save(tmp_path / sample, sample_rows(sample)), "Asheville")
            assert stored(stocked) == expected
