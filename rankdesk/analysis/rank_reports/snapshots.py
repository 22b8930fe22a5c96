"""Daily snapshots of where every home ranks.

A market's day is one row of 16 bytes a home, each home always at the same slot. So a day is written in one
statement, and a home's history is a slice of each row.
"""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from models import RankSlotRow, RankSnapshotRow
from rankdesk.analysis.rank_reports.figures import FIGURES_DTYPE, RankStats, pack_rank_stats, ranks_over
from rankdesk.analysis.rank_reports.marks import live_at
from rankdesk.core.database.bulk import copy_rows, fetch_in_batches
from rankdesk.search.searches import moment_on
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.desk import Desk
from rankdesk.tracking.query_sets import query_set_of
from strategies.base.arrays import Ints
from strategies.base.markets import Market

RETENTION_DAYS = 400
SNAPSHOT_LOCK = int.from_bytes(b"snap")  # an advisory lock for each market, so that no slot is given twice
ABSENT = b"\xff" * FIGURES_DTYPE.itemsize  # the slot of a home that has left the market


@dataclass(frozen=True)
class DailyRanks:
    """One home's rank statistics on one day.

    One that `is_simulated` was computed on another day, from the homes as they were then.
    """

    day: date
    figures: RankStats
    taken_at: datetime
    is_simulated: bool = False


def take_snapshot(
    desk: Desk, session: Session, snapshot: Snapshot, market: Market, day: date, now: datetime
) -> int | None:
    """Store a day's ranks, and return the number of homes.

    Another day than today is worked out from today's homes, and never replaces a snapshot that was taken
    on its own day: it then returns None.
    """
    session.execute(select(func.pg_advisory_xact_lock(SNAPSHOT_LOCK, market.id)))
    stored = session.scalar(select(RankSnapshotRow.taken_at).filter_by(market_id=market.id, day=day))
    if stored and market.today(stored) == day != market.today(now):
        return None
    catalog, moment = snapshot.catalog, moment_on(day, market, now)
    rows = catalog.homes.rows_in_market(market.id)
    query_set = query_set_of(desk, snapshot, market, moment)
    strategy = live_at(snapshot.registry, market.id, moment).strategy
    figures = pack_rank_stats(ranks_over(catalog, strategy, query_set.searches, rows), market.page_size)
    slots = _slots(session, market, catalog.homes["id"][rows].tolist())
    packed = np.frombuffer(bytearray(ABSENT * int(slots.max(initial=-1) + 1)), FIGURES_DTYPE)
    packed[slots] = figures
    session.execute(delete(RankSnapshotRow).filter_by(market_id=market.id, day=day))
    session.add(
        RankSnapshotRow(
            market_id=market.id, day=day, taken_at=now, searches=len(query_set), figures=packed.tobytes()
        )
    )
    session.flush()
    return len(rows)


def drop_old_snapshots(session: Session, market: Market, now: datetime) -> None:
    old = RankSnapshotRow.taken_at < now - timedelta(RETENTION_DAYS)
    session.execute(delete(RankSnapshotRow).filter_by(market_id=market.id).where(old))


def daily_ranks_of(session: Session, market: Market, home_id: str, until: date) -> list[DailyRanks]:
    """Return a home's snapshots by day, leaving out days with none and days when the home was not there."""
    row, size = RankSnapshotRow, FIGURES_DTYPE.itemsize
    query = (
        select(
            row.day, row.taken_at, row.searches, func.substr(row.figures, RankSlotRow.slot * size + 1, size)
        )
        .join(RankSlotRow, RankSlotRow.market_id == row.market_id)
        .where(row.market_id == market.id, RankSlotRow.home_id == home_id, row.day <= until)
        .order_by(row.day)
    )
    return [
        DailyRanks(
            day,
            RankStats.from_packed(np.frombuffer(packed, FIGURES_DTYPE)[0], searches),
            taken_at,
            market.today(taken_at) != day,
        )
        for day, taken_at, searches, packed in session.execute(query)
        if packed and packed != ABSENT
    ]


def _slots(session: Session, market: Market, home_ids: list[str]) -> Ints:
    """Return each home's slot. A new home gets one that no stored snapshot has used."""
    query = select(RankSlotRow.home_id, RankSlotRow.slot).filter_by(market_id=market.id)
    slots = {home_id: slot for rows in fetch_in_batches(session, query) for home_id, slot in rows}
    longest = select(func.max(func.length(RankSnapshotRow.figures))).where(
        RankSnapshotRow.market_id == market.id
    )
    unused = max(
        max(slots.values(), default=-1) + 1, (session.scalar(longest) or 0) // FIGURES_DTYPE.itemsize
    )
    new = {
        home_id: slot
        for slot, home_id in enumerate((new_id for new_id in home_ids if new_id not in slots), unused)
    }
    columns = ("market_id", "home_id", "slot")
    copy_rows(session, RankSlotRow.__tablename__, columns, ((market.id, *pair) for pair in new.items()))
    slots |= new
    return np.array([slots[home_id] for home_id in home_ids], np.int64)
