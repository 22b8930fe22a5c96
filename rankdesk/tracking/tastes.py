"""Members' tastes, summed from their events. Searches, previews and training all read them here."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy.orm import Session

from rankdesk.core.database.bulk import driver
from rankdesk.store.desk import Desk
from rankdesk.tracking.attribution import is_cancelled, known_at
from strategies.base.taste import MOST_HOMES, MOST_INTEREST, Taste

# The interest that an event shows, and the days in which that halves.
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
    FROM {{}} AS asked (member, moment, place, latest), LATERAL (
        SELECT array_agg(home_id ORDER BY interest DESC, home_id) AS home_ids,
            array_agg(interest ORDER BY interest DESC, home_id) AS interests
        FROM (
            SELECT home_id, round(least(sum(worth * 0.5::float8 ^ least(
                greatest(date_part('epoch', moment - occurred_at), 0) / 86400 / half_life, 50
            )), {MOST_INTEREST})::numeric, 2)::float8 AS interest
            FROM (VALUES {", ".join(str((name, *rest)) for name, rest in INTERESTS.items())})
                AS kind (type, worth, half_life), LATERAL (
                SELECT home_id, occurred_at FROM events AS event
                WHERE member_id = member AND type = kind.type AND {known_at("event")} < asked.moment
                    AND occurred_at <= latest
                    AND (booking_id IS NULL OR NOT {is_cancelled("event", known_before="asked.moment")})
                ORDER BY occurred_at DESC LIMIT {LATEST_EVENTS}
            ) AS latest
            GROUP BY home_id ORDER BY interest DESC, home_id LIMIT {MOST_HOMES}
        ) AS keenest WHERE interest > 0
    ) AS taste ORDER BY place
"""
# No event that was known at a moment occurred after `latest`. Without that bound, each of a member's searches
# would step over all of their later events. A sender's clock can be ahead.
WITH_BOUNDS = f"""(
    WITH given AS (
        SELECT * FROM unnest(%s::text[], %s::timestamptz[]) WITH ORDINALITY AS given (member, moment, place)
    ), clocks AS MATERIALIZED (
        SELECT member, first_known, ahead FROM (SELECT DISTINCT member FROM given) AS members, LATERAL (
            SELECT min(known_at) AS first_known,
                max(date_part('epoch', occurred_at - known_at)) AS ahead
            FROM (SELECT occurred_at, {known_at()} AS known_at FROM events WHERE member_id = member) AS own
        ) AS clock
    )
    SELECT member, moment, place,
        CASE WHEN moment > first_known THEN moment + make_interval(secs => ahead + 1) END
    FROM given LEFT JOIN clocks USING (member)
)"""
OF_MANY = TASTES.format(WITH_BOUNDS).encode()
# Postgres would plan the other anew for each array's length, which takes longer than running it for one.
OF_ONE = TASTES.format("(VALUES (%s::text, %s::timestamptz, 1, 'infinity'::timestamptz))").encode()


def tastes_at(session: Session, asked: Sequence[tuple[str | None, datetime]]) -> list[Taste | None]:
    """Each member's taste from what was known before that moment. None for no member, or no history."""
    members, moments = [member for member, _ in asked], [moment for _, moment in asked]
    statement = (OF_ONE, asked[0]) if len(asked) == 1 else (OF_MANY, [members, moments])
    found = driver(session).execute(*statement)
    return [Taste(tuple(home_ids), tuple(interests)) if home_ids else None for home_ids, interests in found]


def read_taste(desk: Desk, member_id: str, moment: datetime) -> Taste | None:
    """Read one member's taste as of a moment, in a transaction of its own. `prepare` takes this function."""
    with desk.read() as session:
        return tastes_at(session, [(member_id, moment)])[0]
