"""Compute members' tastes: their interest in each home, summed from their events with exponential decay.

Searches, previews and training all read them here, each as of a point in time.
"""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy.orm import Session

from rankdesk.core.database.bulk import driver_connection
from rankdesk.store.desk import Desk
from rankdesk.tracking.attribution import is_cancelled, known_at
from strategies.base.taste import MAX_INTEREST, MAX_TASTE_HOMES, Taste

# For each type of event: the interest that it shows, and the half-life of that in days.
INTERESTS = {
    "click": (1, 30),
    "long_view": (2, 30),
    "owner_contact": (4, 60),
    "visit_request": (4, 60),
    "favorite": (5, 180),
    "booking": (8, 365),
}
LATEST_EVENTS = 300  # of each type, so that a day of browsing does not push out last year's booking

TASTES = f"""
    SELECT home_ids, interests
    FROM {{}} AS request (member, moment, ordinal, latest), LATERAL (
        SELECT array_agg(home_id ORDER BY interest DESC, home_id) AS home_ids,
            array_agg(interest ORDER BY interest DESC, home_id) AS interests
        FROM (
            SELECT home_id, round(least(sum(worth * 0.5::float8 ^ least(
                greatest(date_part('epoch', moment - occurred_at), 0) / 86400 / half_life, 50
            )), {MAX_INTEREST})::numeric, 2)::float8 AS interest
            FROM (VALUES {", ".join(str((name, *rest)) for name, rest in INTERESTS.items())})
                AS kind (type, worth, half_life), LATERAL (
                SELECT home_id, occurred_at FROM events AS event
                WHERE member_id = member AND type = kind.type AND {known_at("event")} < request.moment
                    AND occurred_at <= latest
                    AND (booking_id IS NULL OR NOT {is_cancelled("event", known_before="request.moment")})
                ORDER BY occurred_at DESC LIMIT {LATEST_EVENTS}
            ) AS latest
            GROUP BY home_id ORDER BY interest DESC, home_id LIMIT {MAX_TASTE_HOMES}
        ) AS top_homes WHERE interest > 0
    ) AS taste ORDER BY ordinal
"""
# No event that was known at a moment occurred after `latest`. Without that bound, each of a member's searches
# would step over all of their later events. A sender's clock can be ahead.
WITH_BOUNDS = f"""(
    WITH given AS (
        SELECT * FROM unnest(%s::text[], %s::timestamptz[]) WITH ORDINALITY AS given (member, moment, ordinal)
    ), clocks AS MATERIALIZED (
        SELECT member, first_known, ahead FROM (SELECT DISTINCT member FROM given) AS members, LATERAL (
            SELECT min(known_at) AS first_known,
                max(date_part('epoch', occurred_at - known_at)) AS ahead
            FROM (SELECT occurred_at, {known_at()} AS known_at FROM events WHERE member_id = member) AS own
        ) AS clock
    )
    SELECT member, moment, ordinal,
        CASE WHEN moment > first_known THEN moment + make_interval(secs => ahead + 1) END
    FROM given LEFT JOIN clocks USING (member)
)"""
MANY_TASTES_QUERY = TASTES.format(WITH_BOUNDS).encode()
# Postgres plans the array form anew for each length, which takes longer than running it for one member.
ONE_TASTE_QUERY = TASTES.format("(VALUES (%s::text, %s::timestamptz, 1, 'infinity'::timestamptz))").encode()


def tastes_at(session: Session, requests: Sequence[tuple[str | None, datetime]]) -> list[Taste | None]:
    """Return a taste for each (member id, time), from the events that were known before that time.

    It is None where the id is None or the member has no history.
    """
    members, moments = [member for member, _ in requests], [moment for _, moment in requests]
    statement = (
        (ONE_TASTE_QUERY, requests[0]) if len(requests) == 1 else (MANY_TASTES_QUERY, [members, moments])
    )
    rows = driver_connection(session).execute(*statement)
    return [Taste(tuple(home_ids), tuple(interests)) if home_ids else None for home_ids, interests in rows]


def read_taste(desk: Desk, member_id: str, moment: datetime) -> Taste | None:
    """Read one member's taste as of a moment, in a transaction of its own. `prepare_query` takes it."""
    with desk.read() as session:
        return tastes_at(session, [(member_id, moment)])[0]
