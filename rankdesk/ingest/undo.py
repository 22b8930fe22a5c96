"""Undoing an import of homes or calendars. Whatever has been changed again since stays as it is."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from sqlalchemy import column, delete, exists, false, func, select, table, update
from sqlalchemy.orm import Session

from models import (
    Base,
    CalendarChangeRow,
    ChangeRow,
    HomeChangeRow,
    HomeRow,
    ListedHomesRow,
    MarketRow,
    QueuedNightsRow,
    RankSlotRow,
)
from rankdesk.core.database.bulk import driver_connection
from rankdesk.core.database.locks import Lock
from rankdesk.core.errors import ConflictError
from rankdesk.core.settings import Settings
from rankdesk.ingest.concerns import is_four_fifths
from rankdesk.ingest.kinds.calendar.storage import calendar_coverage, undo_calendars
from rankdesk.ingest.market_deletion import remove_markets
from rankdesk.inventory.reposts.storage import rematch_changed_homes
from rankdesk.store.desk import BulkWrite
from strategies.base.phrases import count_noun, join_with_and

UNDO_DAYS = 30
# Every subject's lock, so that nothing comes to refer to a home while it is being removed.
LOCKS = (Lock.CALENDARS, Lock.HOMES, Lock.PRIORITIES, Lock.HISTORY)
UNDO_TABLES = (CalendarChangeRow, ListedHomesRow)

COLUMNS = ", ".join(field.name for field in HomeRow.__table__.columns if field.name not in ("id", "revision"))
# Builds `patches`, the old values to restore for each home, and `relisted`, the homes that later files list.
# A field is restored (`stands`) if no later file gave it, and if no later change replaced it or the first
# that did has been undone. `is_delisted` and `active` are restored together or not at all, and a home cannot
# go back to a market that is gone.
BUILD_PATCHES = """
    CREATE TEMPORARY TABLE relisted ON COMMIT DROP AS
    SELECT id COLLATE "C" AS id, array_agg(revision) AS revisions FROM (
        SELECT unnest(home_ids) AS id, revision FROM listed_homes WHERE revision > {revision}
    ) AS later GROUP BY 1;
    ANALYZE relisted;
    CREATE TEMPORARY TABLE patches ON COMMIT DROP AS
    WITH fields AS (
        SELECT own.home_id, key, value, key IN ('active', 'is_delisted') AS is_paired,
            value IS NOT DISTINCT FROM present AS is_back,
            imported IS NOT DISTINCT FROM present
                AND (revisions IS NULL OR NOT EXISTS (
                    SELECT FROM listed_homes AS file
                    WHERE file.revision = ANY(revisions) AND key = ANY(file.fields)
                ))
                AND (key <> 'market_id' OR value IN (SELECT to_jsonb(id) FROM markets)) AS stands
        FROM home_changes AS own JOIN homes ON homes.id = own.home_id CROSS JOIN jsonb_each(own.before)
        LEFT JOIN relisted ON relisted.id = own.home_id
        LEFT JOIN LATERAL (
            SELECT later.before -> key AS imported, to_jsonb(homes) -> key AS present
            FROM home_changes AS later
            WHERE homes.revision > own.revision AND later.home_id = own.home_id
                AND later.revision > own.revision AND later.before ? key
            ORDER BY later.revision LIMIT 1
        ) AS since ON true
        WHERE own.revision = {revision}
    ), judged AS (
        SELECT *, stands AND (NOT is_paired OR bool_and(stands OR NOT is_paired) OVER (PARTITION BY home_id))
            AS is_restored
        FROM fields
    )
    SELECT home_id AS id, jsonb_object_agg(key, value) FILTER (WHERE is_restored) AS patch,
        bool_or(NOT is_restored AND NOT is_back) AS is_overwritten
    FROM judged GROUP BY 1
"""
APPLY_PATCHES = f"""
    UPDATE homes SET revision = %s, ({COLUMNS}) = (SELECT {COLUMNS} FROM jsonb_populate_record(homes, patch))
    FROM patches WHERE patches.id = homes.id AND patch IS NOT NULL
"""


def undo_period(settings: Settings) -> timedelta:
    """Return how long an import can be undone: no longer than homes' earlier values are retained."""
    return timedelta(min(UNDO_DAYS, settings.retention_days))


def undo_import(write: BulkWrite, revision: int, details: Mapping[str, Any]) -> str:
    """Undo the import of a revision, and return a summary such as "2 homes put back"."""
    write.expect_rows(sum(details["counts"].get(name, 0) for name in ("added", "changed", "deactivated")))
    has_undo_records = any(
        write.session.scalar(select(exists().where(row.revision == revision))) for row in UNDO_TABLES
    )
    calendars, calendars_left = undo_calendars(write, revision)
    restored, homes_left = _restore_fields(write, revision)
    removed, deactivated, relisted = _withdraw_new_homes(write, revision)
    rematch_changed_homes(write)
    is_empty = ~exists().where(HomeRow.market_id == MarketRow.id)
    emptied = select(MarketRow.id).where(MarketRow.id.in_(details.get("new_markets", [])), is_empty)
    markets = remove_markets(write, write.session.scalars(emptied).all())
    for market_id in details.get("required_calendars", []):
        active, nightly, _ = calendar_coverage(write.session, market_id, false())
        if not is_four_fifths(nightly, active):
            required = update(MarketRow).filter_by(id=market_id, needs_calendar=True)
            write.session.execute(required.values(needs_calendar=None))
    done = {
        f"{count_noun(restored, 'home')} put back": restored,
        f"{count_noun(removed, 'new home')} removed": removed,
        f"{count_noun(deactivated, 'new home')} deactivated, as in use since": deactivated,
        f"{count_noun(calendars, 'calendar')} put back": calendars,
        f"the market {join_with_and(markets)} removed": len(markets),
    }
    left = max(homes_left + relisted, calendars_left)
    if not any(done.values()) and (left or not has_undo_records):
        cause = (
            f"{count_noun(left, 'home')} had a later change; undo that first"
            if left
            else "it is undone already"
        )
        raise ConflictError(f"There is nothing to undo: {cause}.")
    write.change.details = {"undoes": revision, "is_partial": bool(left)}
    write.session.execute(delete(ListedHomesRow).filter_by(revision=revision))
    write.take_commit_lock()
    is_gone = ~exists().where(HomeRow.id == QueuedNightsRow.home_id)
    if removed and write.session.scalar(
        select(exists().where(QueuedNightsRow.revision > write.base_revision, is_gone))
    ):
        write.start_over()  # a home was booked while it was being removed
    outcome = ", ".join(what for what, number in done.items() if number) or "it had changed nothing"
    return f"{outcome}; later changes to {count_noun(left, 'home')} stayed" if left else outcome


def delete_undo_records(session: Session, revision: int) -> None:
    """Delete the records that are needed to undo the imports up to a revision."""
    for row in UNDO_TABLES:
        session.connection().execute(delete(row).where(row.revision <= revision))


def _restore_fields(write: BulkWrite, revision: int) -> tuple[int, int]:
    """Restore homes' old values. Return how many homes got some back, and how many had a later change."""
    connection = driver_connection(write.session)
    connection.execute(BUILD_PATCHES.format(revision=revision).encode(), prepare=False)
    connection.execute("ANALYZE patches")
    restored = connection.execute(APPLY_PATCHES.encode(), [write.revision], prepare=False).rowcount
    [(left,)] = connection.execute("SELECT count(*) FROM patches WHERE is_overwritten", prepare=False)
    return restored, left


def _withdraw_new_homes(write: BulkWrite, revision: int) -> tuple[int, int, int]:
    """Take back the homes that an import added. Return how many were removed, deactivated and left.

    A home that a later file lists is left. One in use is only deactivated: a person or the API has changed
    it, or anything but a rank refers to it.
    """
    derived = (RankSlotRow.__table__, CalendarChangeRow.__table__, HomeChangeRow.__table__)
    tables = [
        candidate
        for candidate in Base.metadata.sorted_tables
        if "home_id" in candidate.columns and candidate not in derived
    ]
    edits = select(HomeChangeRow.home_id).join(ChangeRow, ChangeRow.id == HomeChangeRow.revision)
    uses = [
        edits.where(
            ChangeRow.action.not_in(["import", "areas"]), HomeChangeRow.home_id == HomeRow.id
        ).exists(),
        *(exists().where(candidate.c.home_id == HomeRow.id) for candidate in tables),
    ]
    is_relisted = exists().where(table("relisted", column("id")).c.id == HomeRow.id)
    connection, is_added = write.session.connection(), HomeRow.added_in == revision
    removed = connection.execute(
        delete(HomeRow).where(is_added, ~is_relisted, *(~use for use in uses))
    ).rowcount
    write.change.removes_homes |= bool(removed)
    delisting = update(HomeRow).values(active=False, is_delisted=True, revision=write.revision)
    deactivated = connection.execute(delisting.where(is_added, ~is_relisted, HomeRow.active)).rowcount
    return removed, deactivated, connection.scalar(select(func.count()).where(is_added, is_relisted)) or 0
