"""Exporting nightly prices and stay rules as a sheet of rates, which imports again to the same result."""

import csv
from collections.abc import Iterator
from typing import TextIO

import numpy as np
from sqlalchemy import select

from models import HomeRow
from rankdesk.core.actors import Actor, Right
from rankdesk.core.spreadsheets import escape_formula, format_cell_number
from rankdesk.inventory.markets import existing_market
from rankdesk.store.catalog.calendars import load_calendars
from rankdesk.store.desk import Desk
from rankdesk.store.packed_calendars import term_span
from strategies.index.calendar import PackedCalendar
from strategies.index.terms import PRICE_STEPS, TERMS, Term, unpack_runs

HOMES_PER_BATCH = 2_000
COLUMNS = sorted(TERMS, key=lambda term: term != "price")


def export_rates(desk: Desk, actor: Actor, out: TextIO, market: str | None = None) -> None:
    """Write CSV with a row for each night that has a price or a stay rule, of all homes or one market's."""
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        conditions = [HomeRow.market_id == existing_market(session, market).id] if market is not None else []
        home_ids = session.scalars(select(HomeRow.id).where(*conditions).order_by(HomeRow.id)).all()
        out.write("\ufeff")
        writer = csv.writer(out)
        writer.writerow(["id", "date", *COLUMNS])
        for done in range(0, len(home_ids), HOMES_PER_BATCH):
            calendars = load_calendars(session, home_ids[done : done + HOMES_PER_BATCH])
            for home_id in sorted(calendars):
                writer.writerows(_home_rows(home_id, calendars[home_id]))


def _home_rows(home_id: str, calendar: PackedCalendar) -> Iterator[tuple[str, ...]]:
    ends = [night for term in TERMS for night in term_span(calendar, term)] or [0]
    table = np.array([unpack_runs(term, getattr(calendar, term), min(ends), max(ends)) for term in COLUMNS])
    listed = np.flatnonzero(table.any(axis=0))
    columns = [
        [escape_formula(home_id)] * len(listed),
        (listed + min(ends)).astype("M8[D]").astype(str).tolist(),
    ]
    for term, values in zip(COLUMNS, table[:, listed].tolist(), strict=True):
        cells = {value: _format_term(term, value) for value in set(values)}
        columns.append([cells[value] for value in values])
    return zip(*columns, strict=True)


def _format_term(term: Term, value: int) -> str:
    if not value:
        return ""
    if term == "price":
        return format_cell_number(value / PRICE_STEPS)
    return "true" if term in ("closed_to_arrival", "closed_to_departure") else str(value)
