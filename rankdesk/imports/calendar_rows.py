"""Reading a calendar's rows as runs of nights, whichever shape and system the file is of."""

import re
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from sqlalchemy.orm import Session

from models import MarketRow
from rankdesk.calendars import LATEST_NIGHT
from rankdesk.errors import RankdeskError
from rankdesk.imports.calendar_columns import CALENDAR, CANCELLED, FREE
from rankdesk.imports.columns import Texts
from rankdesk.imports.headers import usual_places
from rankdesk.imports.known_homes import refuse_demo, require_homes
from rankdesk.imports.table import Table
from strategies.arrays import Floats, Ints, day_number
from strategies.phrases import listing

JUST_A_NOTE = re.compile("note|reason|comment|guest|name|source|channel", re.IGNORECASE)


class Status(IntEnum):
    """What a row says of its nights."""

    HELD = 0
    FREE = 1
    CANCELLED = 2  # it held them once
    UNCONFIRMED = 3  # an inquiry, or a request that was declined or expired: it may never have held them


@dataclass(frozen=True, eq=False)
class Spans:
    """A calendar's good rows as runs of nights from `start` up to `stop`, in order of home.

    `home` indexes `home_ids`. `keys` has each reservation's own id, or None, if the file gives any. `doubted`
    are the homes with a skipped row, and `has_strays` says that some skipped row could be of any home.
    """

    markets: list[MarketRow]
    home_ids: list[str]
    home: Ints
    start: Ints
    stop: Ints
    status: NDArray[np.int8]
    minimum: Ints | None
    keys: list[str | None] | None
    is_nightly: bool
    doubted: set[str]
    has_strays: bool

    @property
    def lists_free_nights(self) -> bool:
        return self.is_nightly and bool((self.status == Status.FREE).any())


def read_spans(session: Session, table: Table, market: MarketRow | None, home: str | None = None) -> Spans:
    """Find each row's home, check the rows, and give the good ones. `home` is for a file about one home."""
    markets = require_homes(session, table, market)
    refuse_demo(markets)
    is_nightly = "check_in" not in table
    ids: Texts = table.texts("id")
    homes = ids.codes
    start = table.floats("date" if is_nightly else "check_in")
    # A row that says nothing else is a night that is taken.
    free = (table.floats("available") == 1) | (table.floats("blocked") == 0)
    cancelled = np.zeros(len(table), bool)
    if "status" in table:
        free |= table.texts("status").matches(FREE)
        cancelled |= table.texts("status").matches(CANCELLED)
    cancelled |= (table.floats("cancelled") == 1) | np.isfinite(table.floats("cancelled_on"))
    _refuse_doubtful(table, is_nightly=is_nightly)
    if is_nightly:
        stop = start + 1
        nights = np.where(
            np.isnan(start) | cancelled,
            -1,
            homes.astype(np.int64) << 20 | np.nan_to_num(start).astype(np.int64),
        )
        cause = "is listed more than once for this home, on rows that differ"
        table.one_row_each(nights, "date", cause, ("available", "blocked", "status", "min_nights"))
        if "status" in table:
            table.refuse(table.texts("status").blank, "status", "is missing")
    else:
        stop = _check_out(table, start)
    table.settle()

    rows = np.flatnonzero(table.good)
    rows = rows[np.argsort(homes[rows], kind="stable")]
    minimum = (
        np.nan_to_num(table.floats("min_nights")[rows]).astype(np.int64) if "min_nights" in table else None
    )
    status = np.full(len(table), Status.HELD, np.int8)
    status[free], status[cancelled] = Status.FREE, Status.CANCELLED
    home_ids = ids.distinct.to_pylist()
    return Spans(
        markets,
        home_ids,
        homes[rows],
        start[rows].astype(np.int64),
        stop[rows].astype(np.int64),
        status[rows],
        minimum,
        None,
        is_nightly,
        {home_ids[code] for code in np.unique(homes[table.bad]).tolist()},
        bool((table.misshapen | ids.blank).any()),
    )


def _refuse_doubtful(table: Table, *, is_nightly: bool) -> None:
    """Rows that do not say otherwise block their nights, which would be wrong for a sheet of rates."""
    layout = table.layout
    if {"available", "blocked", "status"} & {*table.fields, *layout.chosen}:
        return
    doubts = [layout.titles[place] for place in usual_places(layout.header, CALENDAR).get("min_nights", [])]
    if is_nightly:
        doubts += [title for title in layout.unused if not JUST_A_NOTE.search(title)]
    if doubts:
        raise RankdeskError(
            "No column says whether a night is free, and a file with "
            f"{listing([f'“{title}”' for title in doubts[:8]])} may list free nights. Name the column with "
            "--column available=HEADER or --column blocked=HEADER. If all its nights are blocked, give "
            "--column available= with no header."
        )


def _check_out(table: Table, check_in: Floats) -> Floats:
    field = next(name for name in ("check_out", "last_night", "nights") if name in table)
    given = table.floats(field)
    stop = {"check_out": given, "last_night": given + 1, "nights": check_in + given}[field]
    table.refuse(stop <= check_in, field, "leaves the stay without a night")
    table.refuse(stop > day_number(LATEST_NIGHT) + 1, field, f"ends after {LATEST_NIGHT.year}")
    return stop
