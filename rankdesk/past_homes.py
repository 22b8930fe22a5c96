"""Homes' fields as they were. A trigger keeps what each update replaces, whatever code made it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from psycopg.rows import dict_row
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from models import ChangeRow, HomeChangeRow
from rankdesk.database.bulk import driver
from strategies.fields import FIELDS

# Of two values for one key the last is kept, so each field gets what the first later change replaced.
AS_THEY_WERE = """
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


@dataclass(frozen=True)
class PastHome:
    """`fields` is as `strategies.homes.columns_of` takes it. An area has the name that it has today.

    `is_earliest_known` says that nothing is known of the home that far back, so these are its first values.
    """

    fields: dict[str, Any]
    is_earliest_known: bool


def revision_at(session: Session, moment: datetime) -> int:
    """The last change that began by a moment, or 0."""
    latest = select(ChangeRow.id).where(ChangeRow.at <= moment).order_by(ChangeRow.id.desc()).limit(1)
    return session.scalar(latest) or 0


def homes_as_of(session: Session, home_ids: Collection[str], when: datetime | int) -> dict[str, PastHome]:
    """Homes at a moment, or exactly as a revision of the catalog had them. Unknown ids are left out."""
    revision = revision_at(session, when) if isinstance(when, datetime) else when
    with driver(session).cursor(row_factory=dict_row) as cursor:
        return {
            row["id"]: PastHome(
                {name: row[name] for name in (*FIELDS, "attributes")}
                | {"market": row["market_id"], "area": row["area_name"]},
                row["is_earliest_known"],
            )
            for row in cursor.execute(AS_THEY_WERE, {"ids": list(home_ids), "revision": revision})
        }


def forget_before(session: Session, moment: datetime) -> None:
    """Drop what only an earlier moment would need."""
    session.execute(delete(HomeChangeRow).where(HomeChangeRow.revision <= revision_at(session, moment)))
