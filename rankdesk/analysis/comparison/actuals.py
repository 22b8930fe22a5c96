"""A market's actual bookings over time, and the days on which its live strategy changed."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import text

from rankdesk.analysis.comparison.comparing import Comparison
from rankdesk.analysis.rank_reports.marks import strategy_changes
from rankdesk.core.actors import Actor, Right
from rankdesk.store.desk import Desk
from rankdesk.tracking.attribution import is_booking, is_in_market, is_real, join_cancellation, last_event_at

MAX_DAYS, MAX_DAILY_PERIODS = 364, 70

BOOKINGS_BY_DAY = f"""
    SELECT day, count(*) FILTER (WHERE NOT is_cancelled) AS bookings,
        coalesce(sum(revenue) FILTER (WHERE NOT is_cancelled), 0) AS revenue,
        count(*) FILTER (WHERE is_cancelled) AS cancelled,
        count(*) FILTER (WHERE NOT is_cancelled AND NOT is_real) AS simulated
    FROM (
        SELECT timezone(:zone, events.occurred_at)::date AS day, events.revenue,
            {is_real("events")} AS is_real, cancellation.id IS NOT NULL AS is_cancelled
        FROM events {join_cancellation()}
        WHERE {is_in_market(":market")} AND {is_booking()} AND events.occurred_at >= :since
    ) AS bookings GROUP BY day
"""


@dataclass(frozen=True)
class Period:
    """The bookings of one day or week. `days` is below 7 in a first or last week that is covered in part."""

    first_day: date
    days: int
    bookings: int
    revenue: float


@dataclass(frozen=True)
class StrategyChange:
    """A change of the live strategy, with the labels of the new version and of the one it replaced."""

    day: date
    strategy: str
    replaced: str


@dataclass(frozen=True)
class Actuals:
    """Bookings by the market's local day of booking, without those cancelled since.

    `cancelled` counts the bookings left out, and `simulated` those included that the demo made up.
    """

    last_day: date
    period_days: int
    periods: tuple[Period, ...]
    publishes: tuple[StrategyChange, ...]
    cancelled: int
    simulated: int


def actuals_of(desk: Desk, actor: Actor, comparison: Comparison) -> Actuals | None:
    """Return the bookings from the first to the last event, at most 52 weeks, or None if there are none.

    It stops at the last event, because the days after it may be unreported rather than empty.
    """
    actor.require(Right.SEE_INSIDE)
    market = comparison.market
    with desk.read() as session:
        latest = session.scalar(text(f"SELECT {last_event_at(':market')}"), {"market": market.id})
        if latest is None:
            return None
        last = market.today(latest)
        since = datetime.combine(last - timedelta(MAX_DAYS - 1), time(), ZoneInfo(market.time_zone))
        parameters = {"market": market.id, "zone": market.time_zone, "since": since}
        days = session.execute(text(BOOKINGS_BY_DAY), parameters).all()
    if not days:
        return None
    first = min(row.day for row in days)
    step = 1 if (last - first).days < MAX_DAILY_PERIODS else 7
    periods = []
    for offset in range(-(first.weekday() % step), (last - first).days + 1, step):
        start, stop = first + timedelta(max(offset, 0)), min(first + timedelta(offset + step - 1), last)
        in_period = [row for row in days if start <= row.day <= stop]
        bookings, revenue = sum(row.bookings for row in in_period), sum(row.revenue for row in in_period)
        periods.append(Period(start, (stop - start).days + 1, bookings, float(revenue)))
    changes = strategy_changes(comparison.snapshot.registry, market.id, datetime.now(UTC))
    publishes = (
        StrategyChange(market.today(moment), live.label, before.label) for moment, before, live in changes
    )
    return Actuals(
        last,
        step,
        tuple(periods),
        tuple(change for change in publishes if first <= change.day <= last),
        sum(row.cancelled for row in days),
        sum(row.simulated for row in days),
    )
