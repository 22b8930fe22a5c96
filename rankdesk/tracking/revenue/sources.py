"""Choose the source of a market's views and revenue, and total them from traffic, events or ClickHouse."""

from datetime import date, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, Double, Select, cast, exists, func, select, text, union_all
from sqlalchemy.orm import Session

from models import EventRow, HomeRow, TrafficRow
from rankdesk.core.settings import Settings
from rankdesk.tracking.attribution import is_net_booking, is_real, may_be_in_market, sql_condition
from rankdesk.tracking.revenue.clickhouse import clickhouse_rows
from rankdesk.tracking.revenue.scoring import Totals, window_starts
from strategies.base.markets import Market

SOURCES = {"events": "guests' clicks and bookings", "traffic": "imported traffic", "clickhouse": "ClickHouse"}


def source_of(session: Session, settings: Settings, market: Market, as_of: date) -> str:
    """Return a market's source, a key of `SOURCES`. A demo market always uses its events.

    Unless a source is set, it is ClickHouse if that has a URL, else traffic if any was imported for these
    days, else events.
    """
    if market.is_demo:
        return "events"  # no other source knows its homes
    if settings.rpv_source != "auto":
        return settings.rpv_source
    if settings.clickhouse_url:
        return "clickhouse"
    return (
        "traffic" if session.scalar(select(exists().where(*_traffic_conditions(market, as_of)))) else "events"
    )


def read_totals(session: Session, settings: Settings, source: str, market: Market, as_of: date) -> Totals:
    home_ids = list(session.scalars(home_ids_of(market).order_by(HomeRow.id)))
    if source == "clickhouse":
        return Totals.from_rows(home_ids, clickhouse_rows(settings, as_of))
    session.execute(text("SET LOCAL work_mem = '64MB'"))  # or the sums spill to disk
    query = _traffic_query(market, as_of) if source == "traffic" else _events_query(market, as_of)
    return Totals.from_rows(home_ids, session.execute(query))


def home_ids_of(market: Market) -> Select[str]:
    return select(HomeRow.id).filter_by(market_id=market.id)


def _traffic_conditions(market: Market, as_of: date) -> list[ColumnElement[bool]]:
    row = TrafficRow
    return [row.day >= min(window_starts(as_of)), row.day < as_of, row.home_id.in_(home_ids_of(market))]


def _traffic_query(market: Market, as_of: date) -> Select[*tuple[Any, ...]]:
    row = TrafficRow
    sums = (
        func.coalesce(func.sum(value).filter(row.day >= first), 0)
        for value in (cast(row.views, Double), row.revenue)
        for first in window_starts(as_of)
    )
    return select(row.home_id, *sums).where(*_traffic_conditions(market, as_of)).group_by(row.home_id)


def _events_query(market: Market, as_of: date) -> Select[*tuple[Any, ...]]:
    """Build the query for each home's clicks and net revenue in each window.

    A booking counts on the day it was made.
    """
    event, zone = EventRow, ZoneInfo(market.time_zone)
    *starts, end = (datetime.combine(day, time(), zone) for day in (*window_starts(as_of), as_of))
    in_period = select(event.home_id, event.type, event.occurred_at, event.revenue).where(
        text(may_be_in_market(":market")).bindparams(market=market.id),  # `Totals` drops other homes
        event.occurred_at >= min(starts),
        event.occurred_at < end,
    )
    if not market.is_demo:
        in_period = in_period.where(sql_condition(is_real("events")))
    clicks = in_period.where(event.type == "click")
    bookings = in_period.where(sql_condition(is_net_booking()))
    both = union_all(clicks, bookings).subquery().c
    views = (func.count().filter(both.occurred_at >= start, both.type == "click") for start in starts)
    revenue = (func.coalesce(func.sum(both.revenue).filter(both.occurred_at >= start), 0) for start in starts)
    return select(both.home_id, *views, *revenue).group_by(both.home_id)
