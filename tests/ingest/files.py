"""The sample files, ways to write others, and what an import left in the database."""

import csv
from datetime import date
from pathlib import Path

import xlsxwriter
from sqlalchemy import select

from models import Base, HomeRow, TrafficRow
from rankdesk.store.catalog.calendars import load_calendars
from rankdesk.store.packed_calendars import unpack_calendar
from strategies.base.arrays import day_number, day_of
from strategies.base.fields import FIELDS
from strategies.index.terms import PRICE_STEPS, unpack_runs

SAMPLES = Path(__file__).with_name("samples")
LONG_ID = "1234567890123456789"


def sample_rows(name):
    with (SAMPLES / name).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def write_rows(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def write_workbook(path, **sheets):
    options = {"strings_to_formulas": False, "default_date_format": "dd/mm/yyyy"}
    with xlsxwriter.Workbook(path, options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def stored_homes(desk):
    with desk.read() as session:
        return {
            row.id: {name: getattr(row, name) for name in (*FIELDS, "attributes")}
            for row in session.scalars(select(HomeRow))
        }


def stored_traffic(desk):
    """Views and revenue by home and day, as "03-14"."""
    with desk.read() as session:
        rows = session.scalars(select(TrafficRow))
        return {(row.home_id, f"{row.day:%m-%d}"): (row.views, row.revenue) for row in rows}


def blocked_nights(desk, home_id):
    """As "03-14", from March to May 2026."""
    start, stop = day_number(date(2026, 3, 1)), day_number(date(2026, 6, 1))
    with desk.read() as session:
        calendar = load_calendars(session, [home_id]).get(home_id)
    if calendar is None:
        return []
    blocked = unpack_calendar(calendar, start, stop)[0]
    return [f"{day_of(start + place):%m-%d}" for place in blocked.nonzero()[0]]


def stored_term(desk, home_id, term="price", first=date(2090, 3, 1), nights=7):
    """A term's value on each of some nights, 0 for none. The first, by default, is a Wednesday."""
    with desk.read() as session:
        runs = getattr(load_calendars(session, [home_id]).get(home_id), term, b"")
    values = unpack_runs(term, runs, day_number(first), day_number(first) + nights)
    return (values / PRICE_STEPS if term == "price" else values).tolist()


def everything(desk):
    """Every row of every table, the history included."""
    with desk.read() as session:
        return {
            name: sorted(map(repr, map(tuple, session.execute(select(table)))))
            for name, table in Base.metadata.tables.items()
        }
