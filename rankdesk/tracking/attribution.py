"""Attribution rules for the search log: what a booking is, whose rows count, and which search earned it.

Most functions return a piece of SQL, so that a reader keeps its own query and Postgres plans it whole. The
arguments are SQL too: a table's alias, a column or a placeholder, and never a value from outside. With
SQLAlchemy, wrap a condition in `sql_condition`. `docs/developing/log.md` has an example, and says
which figure uses which rule.
"""

from collections.abc import Collection

from sqlalchemy import Boolean, ColumnElement, literal_column

from models import EventRow, SearchRow
from rankdesk.tracking.impressions import SHOWN_HOMES

SIMULATED = "simulated"  # the `source` of the demo's searches and events
LAST_TOUCH_WINDOW = "interval '7 days'"
EARLY_CANCELLATION = "interval '7 days'"


def sql_condition(condition: str) -> ColumnElement[bool]:
    """Turn one of this module's conditions into a SQLAlchemy expression. It adds no table to the query."""
    return literal_column(f"({condition})", Boolean)


# What a booking is


def is_booking(event: str = "events") -> str:
    """SQL condition: the event is a booking, whether or not it was cancelled later."""
    # Every booking has a booking_id. Saying so lets Postgres use the partial index on it.
    return f"({event}.type = 'booking' AND {event}.booking_id IS NOT NULL)"


def is_net_booking(event: str = "events") -> str:
    """SQL condition: the event is a booking that is not cancelled. Bookings and revenue count these."""
    return f"({is_booking(event)} AND NOT {is_cancelled(event)})"


def is_cancelled(event: str = "events", *, known_before: str | None = None) -> str:
    """SQL condition: the event is a booking with a cancellation, which undoes it all and may arrive first.

    With `known_before`, only a cancellation that was known before that time counts.
    """
    was_known = f" AND {known_at('cancellation')} < {known_before}" if known_before else ""
    return f"EXISTS (SELECT FROM events AS cancellation WHERE {_cancels(event)}{was_known})"


def join_cancellation(event: str = "events") -> str:
    """SQL join that adds the event's cancellation as `cancellation`, all null where it has none.

    Use it instead of `is_cancelled` in a select list over many rows. A booking has at most one cancellation,
    so no row is repeated.
    """
    return f"LEFT JOIN events AS cancellation ON {_cancels(event)}"


def is_cancelled_early(event: str = "events") -> str:
    """SQL condition: the cancellation came within `EARLY_CANCELLATION` of the booking.

    It needs `join_cancellation`, and is null where there is no cancellation.
    """
    return f"cancellation.occurred_at <= {event}.occurred_at + {EARLY_CANCELLATION}"


def is_interaction(event: str = "events") -> str:
    """SQL condition: the event shows interest in a home, as every type does but a cancellation."""
    return f"{event}.type <> 'cancellation'"


def known_at(event: str = "events") -> str:
    """SQL for the time from which ranking could have used the event, for point-in-time figures.

    That is its arrival. An imported or simulated event is stored long afterwards, so it goes by its own time.
    """
    return f"CASE {event}.source WHEN 'sent' THEN {event}.received_at ELSE {event}.occurred_at END"


def _cancels(event: str) -> str:
    return f"cancellation.booking_id = {event}.booking_id AND cancellation.type = 'cancellation'"


# Whose rows count. No visitor is left out as a robot.


def is_real(row: str) -> str:
    """SQL condition: the search or event is from a real guest, not from the demo's simulation."""
    return f"{row}.source <> '{SIMULATED}'"


def is_search(search: str = "searches") -> str:
    """SQL condition: the row of `searches` is a guest's search or rerank, and not a recommendation."""
    return f"{search}.source <> 'recommendation'"


def is_real_query(search: str = "searches") -> str:
    """SQL condition: a real guest's search whose options say what they wanted, which a rerank's do not."""
    return f"{search}.source IN ('search', 'import')"


def is_in_market(market_id: str, event: str = "events") -> str:
    """SQL condition: the event belongs to the market.

    That includes an event that arrived before its home, and so was stored with no market.
    """
    return f"({event}.market_id = {market_id} OR {_came_before_home(market_id, event)})"


def may_be_in_market(market_id: str, event: str = "events") -> str:
    """SQL condition: the event is stored with the market or with none.

    Unlike `is_in_market`, it looks up no home.
    """
    return f"({event}.market_id = {market_id} OR {event}.market_id IS NULL)"


def last_event_at(market_id: str) -> str:
    """SQL for the time of the latest event that `is_in_market`, or null."""
    # Each part reads only the end of the index. One condition for both would read all of the market's events.
    latest = f"(SELECT max(occurred_at) FROM events WHERE market_id = {market_id})"
    later = f"{_came_before_home(market_id, 'events')} AND occurred_at > coalesce({latest}, '-infinity')"
    return f"coalesce((SELECT max(occurred_at) FROM events WHERE {later}), {latest})"


def _came_before_home(market_id: str, event: str) -> str:
    homes_market = f"(SELECT market_id FROM homes WHERE id = {event}.home_id)"
    return f"({event}.market_id IS NULL AND {homes_market} = {market_id})"


# Which search earned an event. Direct attribution needs no function: it is the search that `search_id` names.


def last_touch_credits(market_id: str, search_ids: str) -> str:
    """A subquery of `(search_id, event_id)` that credits each event to at most one search.

    An event goes to the search that it names. One that names none goes to the visitor's last search that
    showed the home, within `LAST_TOUCH_WINDOW`. `search_ids` is a query for the market's searches that are
    wanted. It only saves work: others may appear too, so join the result to them.
    """
    # A visitor's searches are read once, and sorted in among their events by home and time. A look-up for
    # each event would be quadratic for a robot.
    return f"""(
        WITH loose AS (
            SELECT id, visitor_id, home_id, occurred_at FROM events
            WHERE search_id IS NULL AND visitor_id IS NOT NULL AND {is_in_market(market_id)}
        ), timeline AS (
            SELECT visitor_id, home_id, occurred_at AS at, id AS event_id, NULL AS search_id FROM loose
            UNION ALL
            SELECT visitor_id, home_id, searched_at, NULL, id FROM (
                SELECT visitor_id, jsonb_object_agg(home_id, true) AS homes,
                    min(occurred_at) AS first, max(occurred_at) AS last
                FROM loose GROUP BY visitor_id
            ) AS visitor, LATERAL (
                SELECT * FROM (
                    SELECT id, searched_at, unnest(home_ids) AS home_id
                    FROM searches JOIN {SHOWN_HOMES} AS page ON search_id = id
                    WHERE visitor_id = visitor.visitor_id AND {is_search()}
                        AND searched_at BETWEEN first - {LAST_TOUCH_WINDOW} AND last
                ) AS shown WHERE homes ? home_id OFFSET 0
            ) AS wanted
        ), runs AS (
            SELECT *, count(search_id) OVER (
                PARTITION BY visitor_id, home_id ORDER BY at, search_id NULLS LAST
            ) AS run FROM timeline
        )
        SELECT search_id, id AS event_id FROM events WHERE search_id IN ({search_ids})
        UNION ALL
        SELECT latest, event_id FROM (
            SELECT event_id, at, max(search_id) OVER same_run AS latest, min(at) OVER same_run AS searched_at
            FROM runs WHERE run > 0 WINDOW same_run AS (PARTITION BY visitor_id, home_id, run)
        ) AS paired WHERE event_id IS NOT NULL AND searched_at >= at - {LAST_TOUCH_WINDOW}
    )"""


def follows_search(search: SearchRow, shown_home_ids: Collection[str]) -> ColumnElement[bool]:
    """Any-touch attribution: the event names the search, or is the visitor's later one with a home it showed.

    One that names another search is left out. There is no time limit, and an event can follow several
    searches, so this is for showing a guest's story and never for adding up.
    """
    is_named = EventRow.search_id == search.id
    if not search.visitor_id:
        return is_named
    return is_named | (
        (EventRow.visitor_id == search.visitor_id)
        & EventRow.search_id.is_(None)
        & (EventRow.occurred_at >= search.searched_at)
        & EventRow.home_id.in_(shown_home_ids)
    )


def visitor_bookings(is_studied: str, since: str) -> str:
    """A subquery of bookings, cancelled or not, each with the visitor who made it, for comparing visitors.

    The visitor is that of the booking's search, else its own. `is_studied` is a condition on `searches`, and
    the column of that name says whether the booking names such a search. Bookings from the searches of any
    other experiment are left out. `since` is the time of the first studied search. Keep the rows that meet
    `counts_for_visitor`.
    """
    # The day's margin is for a sender whose clock is behind.
    return f"""(
        SELECT event.booking_id, event.home_id, event.revenue, event.occurred_at, event.market_id,
            coalesce(search.visitor_id, event.visitor_id) AS visitor_id, search.is_studied
        FROM events AS event LEFT JOIN LATERAL (
            SELECT visitor_id, experiment, {is_studied} AS is_studied
            FROM searches WHERE id = event.search_id LIMIT 1
        ) AS search ON true
        WHERE {is_booking("event")} AND event.occurred_at >= {since} - interval '1 day'
            AND (search.is_studied OR search.experiment IS NULL)
    )"""


def counts_for_visitor(booking: str, market_id: str, first_search: str, end: str) -> str:
    """SQL condition: the row of `visitor_bookings` counts for its visitor.

    One that names a studied search always does. Any other must be made between the visitor's `first_search`
    and `end`, and not be stored with another market.
    """
    return f"""({booking}.is_studied OR (
        {booking}.occurred_at BETWEEN {first_search} AND {end}
        AND {may_be_in_market(market_id, booking)}
    ))"""
