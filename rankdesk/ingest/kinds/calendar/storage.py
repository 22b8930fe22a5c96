"""Storing imported calendars together with what they replace, and undoing such an import."""

from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.orm import Session

from models import CalendarChangeRow, CalendarRow, HomeRow, MarketRow
from rankdesk.core.database.bulk import copy_rows, fetch_in_batches, is_among
from rankdesk.ingest.concerns import is_over_a_fifth
from rankdesk.ingest.kinds.calendar.undo_records import encode_difference, revert
from rankdesk.ingest.report import MAX_LISTED
from rankdesk.inventory.calendars import availability_before, store_availability
from rankdesk.inventory.reservations import Availability, without_nights
from rankdesk.store.catalog.calendars import load_calendars
from rankdesk.store.catalog.loading import market_from_row
from rankdesk.store.desk import BulkWrite
from rankdesk.store.packed_calendars import (
    EMPTY_CALENDAR,
    LATEST_NIGHT,
    blocked_night_set,
    count_differing_nights,
    night_set,
    nights_of,
)
from strategies.base.arrays import day_number
from strategies.base.phrases import join_with_and
from strategies.index.terms import Term

HOMES_PER_BATCH = 5_000
MAX_FREED_UNCONFIRMED = 100  # future nights that an import can always free without a concern
TERM_NAMES: dict[Term, str] = {
    "price": "nightly prices",
    "min_nights": "minimum stays",
    "max_nights": "maximum stays",
    "closed_to_arrival": "arrival days",
    "closed_to_departure": "departure days",
}


class CalendarWriter:
    """A writer that replaces homes' availability in batches and counts the changes. A preview only counts.

    It counts changes to `terms`. Examples show blocked and freed nights if the file `lists_nights`.
    """

    def __init__(
        self,
        write: BulkWrite,
        markets: Sequence[MarketRow],
        terms: Collection[Term] = (),
        *,
        lists_nights: bool = True,
    ) -> None:
        self._write, self._markets, self._lists_nights = write, markets, lists_nights
        self.changed_terms: dict[Term, int] = {term: 0 for term in TERM_NAMES if term in terms}
        today = min(market_from_row(market).today(datetime.now(UTC)) for market in markets)
        self._future = night_set(day_number(today), day_number(LATEST_NIGHT) + 1)
        self._future_blocked = self._future_freed = 0
        self.counts = dict.fromkeys(("added", "changed", "unchanged", "nights_blocked", "nights_freed"), 0)
        self.examples: list[dict[str, object]] = []

    def replace(
        self,
        home_ids: Sequence[str],
        merge_home: Callable[[str, Availability], Availability],
        report_progress: Callable[[float], None] = lambda share: None,
    ) -> None:
        """Replace each home's availability with what `merge_home` makes of its id and stored availability.

        Reservations give up any night that this frees.
        """
        home_batches = [
            home_ids[done : done + HOMES_PER_BATCH] for done in range(0, len(home_ids), HOMES_PER_BATCH)
        ]
        # One worker thread owns the session, so that Postgres reads and writes while a batch is merged.
        with ThreadPoolExecutor(1) as database:
            loads = (database.submit(availability_before, self._write, batch) for batch in home_batches)
            loading, storing = next(loads, None), None
            for done in range(len(home_batches)):
                report_progress(done / len(home_batches))
                assert loading
                before, loading = loading.result(), next(loads, None)
                after = {
                    home: self._count_change(home, old, merge_home(home, old)) for home, old in before.items()
                }
                if storing:
                    storing.result()
                storing = database.submit(self._store, before, after)
            if storing:
                storing.result()

    def _store(self, before: Mapping[str, Availability], after: Mapping[str, Availability]) -> None:
        if not (write := self._write).is_preview:
            store_availability(write, before, after)
            revision, columns = write.revision, ("revision", "home_id", "difference")
            rows = (
                (revision, home_id, encode_difference(before[home_id], availability))
                for home_id, availability in after.items()
            )
            copy_rows(write.session, CalendarChangeRow.__tablename__, columns, rows)

    def _count_change(self, home_id: str, old: Availability, new: Availability) -> Availability:
        """Count one home's change. Return its new availability, with freed nights cut from reservations."""
        if new.calendar == old.calendar:
            self.counts["unchanged"] += 1
            return new
        before, after = blocked_night_set(old.calendar), blocked_night_set(new.calendar)
        blocked, freed = after & ~before, before & ~after
        if freed and new.calendar and new.calendar.last_night is not None:
            # Nights before a bounded calendar's first are not on sale, so they do not count as freed.
            freed &= night_set(new.calendar.first_night, day_number(LATEST_NIGHT) + 1)
        is_first = not old.calendar or (nights_of(new.calendar) and not nights_of(old.calendar))
        self.counts["added" if is_first else "changed"] += 1
        sides = old.calendar or EMPTY_CALENDAR, new.calendar or EMPTY_CALENDAR
        for term in self.changed_terms:
            self.changed_terms[term] += getattr(sides[0], term) != getattr(sides[1], term)
        self.counts["nights_blocked"] += blocked.bit_count()
        self._future_blocked += (blocked & self._future).bit_count()
        if freed:
            self.counts["nights_freed"] += freed.bit_count()
            self._future_freed += (freed & self._future).bit_count()
        if len(self.examples) < MAX_LISTED:
            figures = {"Nights newly blocked": blocked.bit_count(), "Nights freed": freed.bit_count()}
            terms = {
                f"{TERM_NAMES[term].capitalize()} changed": count_differing_nights(term, *sides)
                for term in self.changed_terms
            }
            self.examples.append({"Id": home_id, **(figures if self._lists_nights else {}), **terms})
        return Availability(new.calendar, without_nights(new.reservations, freed)) if freed else new

    def concerns(self) -> list[str]:
        """Return a concern if the import frees over a fifth of the markets' blocked future nights."""
        if (freed := self._future_freed) <= MAX_FREED_UNCONFIRMED:
            return []
        session = self._write.session
        homes = select(HomeRow.id).where(HomeRow.market_id.in_([market.id for market in self._markets]))
        calendars = load_calendars(session, session.scalars(homes), self._write.base_revision).values()
        total = sum((blocked_night_set(calendar) & self._future).bit_count() for calendar in calendars)
        if not self._write.is_preview:  # they are stored already
            total += freed - self._future_blocked
        if not is_over_a_fifth(freed, total):
            return []
        where = join_with_and([market.name for market in self._markets])
        return [f"It would free {freed:,} of the {total:,} blocked future nights in {where}."]


def calendar_coverage(
    session: Session, market_id: int, is_listed: ColumnElement[bool]
) -> tuple[int, int, int]:
    """Count a market's active homes, those with a nightly calendar, and those with none at all.

    The homes that are `is_listed` count as having a nightly one.
    """
    is_nightly, has_none = CalendarRow.last_night.is_not(None), CalendarRow.first_night.is_(None)
    figures = (
        func.count(),
        func.count().filter(is_nightly | is_listed),
        func.count().filter(has_none, ~is_listed),
    )
    query = select(*figures).outerjoin_from(HomeRow, CalendarRow)
    active, nightly, lacking = session.execute(
        query.where(HomeRow.market_id == market_id, HomeRow.active)
    ).one()
    return active, nightly, lacking


def undo_calendars(write: BulkWrite, revision: int) -> tuple[int, int]:
    """Restore the availability that an import replaced. Return how many homes were undone and left.

    A home that a later import gave nights for is left as it is. Later bookings through the API stay.
    """
    row, session = CalendarChangeRow, write.session
    later = select(row.home_id).where(row.revision > revision)
    query = select(row.home_id, row.difference).join(HomeRow, HomeRow.id == row.home_id)
    query = query.where(row.revision == revision, row.difference.is_not(None))
    differences = {
        home_id: difference for rows in fetch_in_batches(session, query) for home_id, difference in rows
    }
    left = differences.keys() & set(session.scalars(later))
    home_ids = sorted(differences.keys() - left)
    for done in range(0, len(home_ids), HOMES_PER_BATCH):
        present = availability_before(write, home_ids[done : done + HOMES_PER_BATCH])
        undone = {home: revert(now, differences[home]) for home, now in present.items()}
        store_availability(write, present, undone)
    session.connection().execute(delete(row).where(row.revision == revision, ~is_among(row.home_id, left)))
    return len(home_ids), len(left)
