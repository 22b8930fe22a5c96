"""Deleting a market permanently, and counting beforehand what is deleted with it."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, delete, exists, func, select, true
from sqlalchemy.orm import Session

from models import (
    CalendarChangeRow,
    CalendarRow,
    EventRow,
    ExperimentRow,
    HomeRow,
    MarketRow,
    PriorityRow,
    QueuedNightsRow,
    SearchRow,
    TrafficRow,
)
from rankdesk.core.actors import Actor
from rankdesk.core.database.locks import Lock, acquire
from rankdesk.core.errors import RankdeskError
from rankdesk.store.desk import WAIT_SECONDS, BulkWrite, Desk, Write
from rankdesk.tracking.events.retention import delete_market_log, delete_marketless_events
from strategies.base.phrases import count_noun, join_with_and

ACTION = "market_deletion"
LOCKS = (Lock.CALENDARS, Lock.HOMES, Lock.PRIORITIES, Lock.HISTORY)


class MarketGoneError(RankdeskError):
    def __init__(self) -> None:
        super().__init__("That market has been deleted already.")


@dataclass(frozen=True)
class Deletion:
    """A market's name, and what is deleted with it, as phrases such as "1,250 homes"."""

    market: str
    contents: list[str]

    def __str__(self) -> str:
        return f"{self.market}, with {join_with_and(self.contents)}"


def preview_deletion(desk: Desk, actor: Actor, market_id: int) -> Deletion:
    """Return what deleting a market would remove. It raises the same refusals as `delete_market`."""
    return desk.preview(actor, ACTION, lambda write: _plan_deletion(write.session, market_id))


def delete_market(desk: Desk, actor: Actor, market_id: int) -> Deletion:
    """Delete a market and all its data. It is named by id, so a new market of the same name is safe."""

    def remove(write: BulkWrite) -> Deletion:
        session = write.session
        # No experiment can be added or started while these rows are locked.
        session.execute(select(MarketRow.id).filter_by(id=market_id).with_for_update())
        session.execute(select(ExperimentRow.id).filter_by(market_id=market_id).with_for_update())
        deletion = _plan_deletion(session, market_id)
        remove_markets(write, [market_id])
        write.change.summary = f"Deleted the market {deletion}"
        write.take_commit_lock()  # until now, bookings for its homes could still be queued
        is_orphan = ~exists().where(HomeRow.id == QueuedNightsRow.home_id)
        session.execute(delete(QueuedNightsRow).where(is_orphan))
        return deletion

    deletion = desk.bulk_write(actor, ACTION, remove, locks=LOCKS)
    with (
        desk.unaudited_transaction() as session
    ):  # logging takes no locks, so more may have been logged meanwhile
        delete_market_log(session, [market_id])
    return deletion


def remove_demo_markets(write: Write, only: MarketRow | None = None) -> list[str]:
    """Remove the demo markets, or `only` one, with all that belongs to them, and return their names."""
    demos = select(MarketRow.id).where(MarketRow.is_demo, MarketRow.id == only.id if only else true())
    return remove_markets(write, write.session.scalars(demos).all())


def remove_markets(write: Write, ids: Collection[int]) -> list[str]:
    """Remove markets with all that belongs to them, and return their names.

    The write must hold `Lock.CALENDARS` and `Lock.HOMES`. Tables that have foreign keys follow by cascade.
    """
    if not ids:
        return []
    session = write.session
    for lock in (Lock.PRIORITIES, Lock.HISTORY):
        acquire(session, lock, WAIT_SECONDS)
    homes = select(HomeRow.id).where(HomeRow.market_id.in_(ids))
    for table in (TrafficRow, QueuedNightsRow, CalendarChangeRow):
        statement = delete(table).where(table.home_id.in_(homes))
        session.execute(statement, execution_options={"synchronize_session": False})
    delete_marketless_events(session, ids)
    delete_market_log(session, ids)
    names = list(session.scalars(delete(MarketRow).where(MarketRow.id.in_(ids)).returning(MarketRow.name)))
    write.change.removes_homes |= bool(names)
    return names


def _plan_deletion(session: Session, market_id: int) -> Deletion:
    """Count what deleting a market would remove. Raise if it is gone or has a running experiment."""
    market = session.get(MarketRow, market_id)
    if market is None:
        raise MarketGoneError
    running = ExperimentRow.started_at.is_not(None), ExperimentRow.stopped_at.is_(None)
    if name := session.scalar(select(ExperimentRow.name).filter_by(market_id=market_id).where(*running)):
        raise RankdeskError(
            f"{market.name} cannot be deleted while the experiment “{name}” is running in it. "
            "Stop that first."
        )
    homes = select(HomeRow.id).filter_by(market_id=market_id)
    conditions: dict[tuple[str, str], ColumnElement[bool]] = {
        ("home", "homes"): HomeRow.market_id == market_id,
        ("calendar", "calendars"): CalendarRow.home_id.in_(homes),
        ("priority", "priorities"): PriorityRow.home_id.in_(homes) & PriorityRow.removed_in.is_(None),
        ("experiment", "experiments"): ExperimentRow.market_id == market_id,
        ("logged search", "logged searches"): SearchRow.market_id == market_id,
        ("event", "events"): EventRow.market_id == market_id,
        ("row of traffic", "rows of traffic"): TrafficRow.home_id.in_(homes),
    }
    counts = {
        nouns: session.scalar(select(func.count()).where(condition))
        for nouns, condition in conditions.items()
    }
    contents = [count_noun(number, *nouns) for nouns, number in counts.items() if number]
    return Deletion(market.name, contents or ["no homes"])
