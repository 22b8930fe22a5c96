"""Sample the searches that real guests have made lately, for a market's query set."""

import math
from dataclasses import replace
from datetime import datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import distinct_on

from models import ChangeRow, SearchRow
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.desk import Desk
from rankdesk.tracking.attribution import is_real_query, sql_condition
from rankdesk.tracking.events.logged import logged_search
from strategies.base.markets import Market
from strategies.search import Search

SAMPLE_DAYS = 28
MAX_LEAD_TIME = timedelta(730)  # a later check-in is a typing error or a crawler
LOG_REWRITING_ACTIONS = ("import", "restore", "member")  # the actions that can change earlier days of the log


def sample_searches(
    desk: Desk, snapshot: Snapshot, market: Market, now: datetime, count: int
) -> list[Search]:
    """Sample up to `count` searches from the whole days before today, and move them to `now`.

    The sample is the same all day. Each visitor gives at most one search, so that a crawler cannot dominate
    it. A stay that is still ahead keeps its dates. One that has begun moves by whole weeks, which keeps its
    weekdays and about how far ahead it was.
    """
    midnight = datetime.combine(market.today(now), time(), ZoneInfo(market.time_zone))
    with desk.read() as session:
        last_rewrite = session.scalar(
            select(func.max(ChangeRow.id)).where(ChangeRow.action.in_(LOG_REWRITING_ACTIONS))
        )
    rows = _sampled_rows(desk, market.id, midnight, count, last_rewrite)
    return [_moved_to(logged_search(row, snapshot, desk.settings)[1], now) for row in rows]


@lru_cache(maxsize=64)
def _sampled_rows(
    desk: Desk, market_id: int, until: datetime, count: int, last_rewrite: int | None
) -> list[SearchRow]:
    """Pick one search for each of `count` visitors, by hash.

    The result is cached, since earlier days rarely change. `last_rewrite` is only there to invalidate the
    cache.
    """
    row = SearchRow
    visitor = func.hashtextextended(func.coalesce(row.visitor_id, row.id), 0)
    arrivals = (row.options[name].as_string() for name in ("check_in", "move_in"))
    chosen = (
        select(row.id)
        .where(
            row.market_id == market_id,
            row.searched_at >= until - timedelta(SAMPLE_DAYS),
            row.searched_at < until,
        )
        .where(sql_condition(is_real_query()), row.latitude.is_not(None))
        .where(func.coalesce(*arrivals, "") < f"{until + MAX_LEAD_TIME:%Y-%m-%d}")
        .ext(distinct_on(visitor))
        .order_by(visitor, func.hashtextextended(row.id, 1))
        .limit(count)
    )
    with desk.read() as session:
        return list(session.scalars(select(row).where(row.id.in_(chosen)).order_by(row.id)))


def _moved_to(search: Search, now: datetime) -> Search:
    if not (stay := search.stay) or stay.check_in >= search.market.today(now):
        return replace(search, now=now)
    behind = search.market.today(now) - min(search.today, stay.check_in)
    shift = timedelta(weeks=math.ceil(behind.days / 7))
    moved = replace(stay, check_in=stay.check_in + shift, check_out=stay.check_out + shift)
    return replace(search, now=now, stay=moved)
