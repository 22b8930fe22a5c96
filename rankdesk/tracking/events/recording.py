"""Store the events that a website or a booking system sends, counting a repeated one once."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic_core import to_json

from rankdesk.core.actors import Actor
from rankdesk.core.database.bulk import driver_connection
from rankdesk.core.errors import ConflictError
from rankdesk.store.desk import Desk
from rankdesk.tracking.events.erasures import drop_erased
from rankdesk.tracking.events.event import Event

SENT = """
    SELECT event_id, type, home_id, search_id, visitor_id, member_id, occurred_at, revenue,
        coalesce(booking_id, CASE type WHEN 'booking' THEN event_id END) AS booking_id
    FROM json_to_recordset(%(events)s::json) AS sent (event_id text, type text, home_id text, search_id text,
        visitor_id text, member_id text, occurred_at timestamptz, revenue float8, booking_id text)
"""
# In order of id, so that two batches that share events wait for each other and do not deadlock.
STORE = f"""
    INSERT INTO events (id, type, home_id, search_id, visitor_id, occurred_at, revenue, booking_id,
        member_id, market_id, source, sent_by)
    SELECT event_id, type, home_id, search_id, visitor_id, coalesce(occurred_at, now()), revenue, booking_id,
        coalesce(member_id, (SELECT member_id FROM searches WHERE id = sent.search_id)),
        coalesce(
            (SELECT market_id FROM homes WHERE id = sent.home_id),
            (SELECT market_id FROM searches WHERE id = sent.search_id)
        ),
        'sent', %(sender)s
    FROM ({SENT}) AS sent ORDER BY event_id
    ON CONFLICT DO NOTHING RETURNING id
"""
FIRST_CONFLICT = f"""
    SELECT CASE stored.id WHEN sent.event_id THEN 'event_id' ELSE 'booking_id' END,
        CASE stored.id WHEN sent.event_id THEN sent.event_id ELSE sent.booking_id END
    FROM ({SENT}) AS sent JOIN events AS stored
        ON stored.id = sent.event_id OR (stored.booking_id = sent.booking_id AND stored.type = sent.type)
    WHERE (stored.type, stored.home_id, stored.revenue, stored.booking_id)
            IS DISTINCT FROM (sent.type, sent.home_id, sent.revenue, sent.booking_id)
        OR (stored.id = sent.event_id AND (
            stored.search_id <> sent.search_id OR stored.visitor_id <> sent.visitor_id
            OR stored.member_id <> sent.member_id
        ))
    LIMIT 1
"""


@dataclass(frozen=True)
class Receipt:
    """How many events were new, and how many had been stored before or are part of what was erased."""

    recorded: int
    repeated: int


def record_events(desk: Desk, actor: Actor, events: Sequence[Event]) -> Receipt:
    """Commit all of the events or none, under the actor's name. It waits for no writer of the catalog.

    An id that already belongs to a different event raises `ConflictError`: taken for a repeat, it would be
    lost.
    """
    actor.require_write("events")
    parameters = {"events": to_json(list(events)).decode(), "sender": actor.name}
    with desk.unaudited_transaction() as session:
        connection = driver_connection(session)
        new = [event_id for (event_id,) in connection.execute(STORE, parameters)]
        if len(new) < len(events) and (clash := connection.execute(FIRST_CONFLICT, parameters).fetchone()):
            raise ConflictError(
                f"No event was stored, because the {clash[0]} “{clash[1]}” already stands for another."
            )
        erased = drop_erased(session, events="id = ANY(%(ids)s)", parameters={"ids": new})
    recorded = len(set(new).difference(erased.event_ids))
    return Receipt(recorded, len(events) - recorded)
