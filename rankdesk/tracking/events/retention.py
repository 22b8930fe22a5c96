"""Delete the searches and events that are past their retention period, or whose market is being deleted."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from models import MarketRow, SearchRow
from rankdesk.core.database.bulk import driver_connection
from rankdesk.store.home_history import delete_home_history_before
from rankdesk.tracking.impressions import delete_pages

# A search can be answered from a catalog that is behind, as while Postgres is down.
CATALOG_LAG = timedelta(days=1)
PURGE_LOCK = int.from_bytes(b"purge")

# Rows of no market, or of a deleted one, are purged with whichever market comes first.
IN_PURGED_MARKET = "(market_id = %(market)s OR NOT EXISTS (SELECT FROM markets WHERE markets.id = market_id))"
# Imported history is as old as its first import, or it would be gone before anyone had learned from it.
IS_OLD = "({0}.{1} < %(cutoff)s AND ({0}.source <> 'import' OR {0}.received_at < %(cutoff)s))"
OLD_SEARCHES = f"""
    WITH gone AS (
        DELETE FROM searches WHERE {IS_OLD.format("searches", "searched_at")}
        AND experiment IS NULL AND {IN_PURGED_MARKET} RETURNING id
    ), pages AS ({delete_pages("SELECT id FROM gone")})
    SELECT count(*) FROM gone
"""
# An experiment's results count by visitor, so they also need its visitors' events that name no search.
NEEDED_BY_EXPERIMENT = """(
    EXISTS (SELECT FROM searches WHERE id = {0}.search_id AND experiment IS NOT NULL)
    OR EXISTS (SELECT FROM searches WHERE visitor_id = {0}.visitor_id AND experiment IS NOT NULL)
)"""
OLD_EVENTS = f"""
    DELETE FROM events AS event WHERE {IS_OLD.format("event", "occurred_at")} AND {IN_PURGED_MARKET}
    AND NOT {NEEDED_BY_EXPERIMENT.format("event")} AND NOT EXISTS (
        SELECT FROM events AS other WHERE other.booking_id = event.booking_id
        AND (NOT {IS_OLD.format("other", "occurred_at")} OR {NEEDED_BY_EXPERIMENT.format("other")})
    )
"""
# A row that is kept for an experiment or as a recent import still loses its member id once it is old.
OLD_MEMBERS = [
    f"UPDATE {table} SET member_id = NULL WHERE member_id IS NOT NULL AND {time} < %(cutoff)s AND "
    f"{IN_PURGED_MARKET}"
    for table, time in (("searches", "searched_at"), ("events", "occurred_at"))
]
IN_MARKETS = "market_id = ANY(%(markets)s)"


def purge_log(session: Session, market_id: int, cutoff: datetime) -> tuple[int, int]:
    """Delete a market's searches and events from before `cutoff`, and return the count of each.

    Imported ones go once their first import is before it too. Those that an experiment needs stay. A booking
    and its cancellation go together. The history of homes stays for as long as any search needs it.
    """
    session.execute(select(func.pg_advisory_xact_lock(PURGE_LOCK)))  # markets share some of the rows
    connection, parameters = driver_connection(session), {"market": market_id, "cutoff": cutoff}
    [(searches,)] = connection.execute(OLD_SEARCHES, parameters)
    events = connection.execute(OLD_EVENTS, parameters).rowcount
    for statement in OLD_MEMBERS:
        connection.execute(statement, parameters)
    first = select(func.min(SearchRow.searched_at)).where(SearchRow.market_id == MarketRow.id)
    oldest = session.scalar(select(func.min(first.scalar_subquery())).select_from(MarketRow))
    delete_home_history_before(session, min(cutoff, oldest or cutoff) - CATALOG_LAG)
    return searches, events


def delete_market_log(session: Session, market_ids: Collection[int]) -> None:
    """Delete these markets' searches, with their pages, and their events."""
    for statement in (
        delete_pages(f"SELECT id FROM searches WHERE {IN_MARKETS}"),
        f"DELETE FROM searches WHERE {IN_MARKETS}",
        f"DELETE FROM events WHERE {IN_MARKETS}",
    ):
        driver_connection(session).execute(statement, {"markets": list(market_ids)})


def delete_marketless_events(session: Session, market_ids: Collection[int]) -> None:
    """Delete the events of these markets' homes and searches that arrived before both, and so have no market.

    Call it while those homes and searches are still stored.
    """
    for column, table in (("home_id", "homes"), ("search_id", "searches")):
        ids = f"SELECT id FROM {table} WHERE {IN_MARKETS}"
        statement = f"DELETE FROM events WHERE market_id IS NULL AND {column} IN ({ids})"
        driver_connection(session).execute(statement, {"markets": list(market_ids)})
