"""Reading homes' past field values. A trigger stores what each update replaces, whatever code made it."""

from bisect import bisect_right
from collections.abc import Collection, Generator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import accumulate
from typing import Any, NamedTuple

from psycopg.rows import dict_row
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from models import ChangeRow, HomeChangeRow, HomeRow
from rankdesk.core.database.bulk import BATCH_ROWS, driver_connection
from strategies.base.fields import FIELDS
from strategies.values import is_date

# `jsonb_object_agg` keeps the last value for a key, so each field gets the value that the first later change
# replaced.
HOMES_AT_REVISION = """
    SELECT past.*, coalesce(areas.name, past.area) AS area_name,
        coalesce(later.since, homes.revision) > %(revision)s AS is_earliest_known
    FROM homes
    CROSS JOIN LATERAL (
        SELECT min(since) AS since,
            jsonb_object_agg(key, value ORDER BY revision DESC) FILTER (WHERE key IS NOT NULL) AS replaced
        FROM home_changes LEFT JOIN jsonb_each(before) ON true
        WHERE home_id = homes.id AND revision > %(revision)s
    ) AS later
    CROSS JOIN jsonb_populate_record(homes, coalesce(later.replaced, '{}')) AS past
    LEFT JOIN areas ON areas.market_id = past.market_id AND areas.code = past.area
    WHERE homes.id = ANY(%(ids)s)
"""
FIRST_REVISIONS = """
    SELECT first, array_agg(id) FROM (
        SELECT id, coalesce((SELECT min(since) FROM home_changes WHERE home_id = id), revision) AS first
        FROM homes WHERE market_id = ANY(%s)
    ) AS stored GROUP BY first
"""
REPLAYED_FIELDS = {*FIELDS, "attributes"} - {"id", "area"}


class ReplacedValues(NamedTuple):
    """The values that one update replaced in a home. `before` is in the form that `columns_of` takes."""

    revision: int
    home_id: str
    before: dict[str, Any]


@dataclass(frozen=True)
class PastHome:
    """A home at a past revision. `fields` is in the form that `columns_of` takes, with today's area name.

    `is_earliest_known` says that the home's history does not go that far back, so these are its first values.
    """

    fields: dict[str, Any]
    is_earliest_known: bool


def revision_at(session: Session, moment: datetime) -> int:
    """Return the revision of the last change that began by `moment`, or 0."""
    latest = select(ChangeRow.id).where(ChangeRow.at <= moment).order_by(ChangeRow.id.desc()).limit(1)
    return session.scalar(latest) or 0


def homes_as_of(session: Session, home_ids: Collection[str], when: datetime | int) -> dict[str, PastHome]:
    """Return homes as they were at a moment, or exactly at a revision. Unknown ids are left out."""
    revision = revision_at(session, when) if isinstance(when, datetime) else when
    with driver_connection(session).cursor(row_factory=dict_row) as cursor:
        return {
            row["id"]: PastHome(
                {name: row[name] for name in (*FIELDS, "attributes")}
                | {"market": row["market_id"], "area": row["area_name"]},
                row["is_earliest_known"],
            )
            for row in cursor.execute(HOMES_AT_REVISION, {"ids": list(home_ids), "revision": revision})
        }


def revisions_at(session: Session, moments: Sequence[datetime]) -> list[int]:
    """Return `revision_at` for each of many moments, with one query."""
    changes = session.execute(select(ChangeRow.id, ChangeRow.at).order_by(ChangeRow.id.desc())).all()
    ids = [0, *(change.id for change in reversed(changes))]
    start_times = list(accumulate((change.at for change in changes), min))[::-1]
    return [ids[bisect_right(start_times, moment)] for moment in moments]


def first_revisions(session: Session, market_ids: Collection[int]) -> list[tuple[int, list[str]]]:
    """Group the ids of these markets' homes by the revision at which their history begins."""
    return driver_connection(session).execute(FIRST_REVISIONS, [list(market_ids)]).fetchall()


def changes_backwards(session: Session, market_ids: Collection[int], last: int) -> Generator[ReplacedValues]:
    """Yield what updates replaced in these markets' homes, from revision `last` back, without areas."""
    row = HomeChangeRow
    query = select(row.revision, row.home_id, row.before).join(HomeRow, HomeRow.id == row.home_id)
    query = query.where(HomeRow.market_id.in_(market_ids), row.revision <= last).order_by(row.revision.desc())
    with session.execute(query.execution_options(yield_per=BATCH_ROWS)) as changes:
        for revision, home_id, before in changes:
            values = {
                name: _from_json(name, value) for name, value in before.items() if name in REPLAYED_FIELDS
            }
            yield ReplacedValues(revision, home_id, values)


def _from_json(name: str, value: Any) -> Any:
    return date.fromisoformat(value) if value and is_date(name) else value


def delete_home_history_before(session: Session, moment: datetime) -> None:
    """Delete the history that only moments before `moment` would need."""
    session.execute(delete(HomeChangeRow).where(HomeChangeRow.revision <= revision_at(session, moment)))
