"""Recompute and store a market's scores of revenue per view, for the nightly job or after an import."""

import shlex
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from itertools import compress
from math import inf

import numpy as np
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from models import MarketRow
from models.revenue import RevenueScoresRow
from rankdesk.core.actors import SYSTEM
from rankdesk.core.database.locks import acquire_commit_lock
from rankdesk.core.errors import command_hint
from rankdesk.core.settings import Settings
from rankdesk.store.catalog.loading import market_from_row
from rankdesk.store.catalog.scores import FIGURES, pack_scores
from rankdesk.store.desk import BULK_IDLE_SECONDS, Write, begin_change
from rankdesk.tracking.revenue.scoring import Totals, has_revenue, rpv_scores, window_starts
from rankdesk.tracking.revenue.sources import SOURCES, read_totals, source_of
from strategies.base.markets import Market
from strategies.base.phrases import count_noun, long_date
from strategies.index.traffic import LONGEST_WINDOW_DAYS, RPV_COLUMNS, RPV_WINDOWS

JOB = ACTION = "rpv"
MAX_ATTEMPTS = 3


def refresh(session: Session, settings: Settings, market: Market, as_of: date, now: datetime) -> str:
    """Score a market in the session's transaction, and return a sentence on the outcome.

    It ends by taking the commit lock to store the scores, so commit straight afterwards.
    """
    for _ in range(MAX_ATTEMPTS):
        before = refreshed_at(session, market)
        source, totals = _read_source(session, settings, market, as_of)
        row = _scores_row(market, source, totals, as_of, now)
        outcome = _describe_outcome(market, source, totals, as_of)
        if not (before or row) or _store_if_current(session, market, row, before):
            return outcome
    return "Kept the scores that imports of traffic worked out meanwhile."


def refresh_after_import(
    write: Write, settings: Settings, market_ids: Iterable[int], first_day: date, last_day: date
) -> list[str]:
    """Bring markets' scores up to date with traffic for these days, which `write` has stored.

    Return notes for the import's report, which also say why the traffic changed no score, if so.
    """
    session, now, notes = write.session, datetime.now(UTC), []
    chosen = select(MarketRow).where(MarketRow.id.in_(list(market_ids))).order_by(MarketRow.name)
    for market in map(market_from_row, session.scalars(chosen).all()):
        today = market.today(now)
        as_of = min(today, last_day + timedelta(1))
        source = source_of(session, settings, market, as_of)
        if first_day >= today:
            notes.append("Revenue per view goes by whole days, so this traffic counts once its day is over.")
        elif source != "traffic":
            notes.append(f"Revenue per view in {market.name} comes from {SOURCES[source]}, not from files.")
        elif last_day < min(window_starts(today)):
            how = command_hint(f"rankdesk jobs run {JOB} --as-of {as_of} --market {shlex.quote(market.name)}")
            notes.append(
                f"This traffic is over {LONGEST_WINDOW_DAYS} days old, so revenue per view stays as it is. "
                f"To rank by it, an admin can run the job as of {as_of}{how}."
            )
        else:
            source, totals = _read_source(session, settings, market, today)
            session.execute(select(func.pg_advisory_xact_lock(_lock_key(market))))
            _store(write, market, _scores_row(market, source, totals, today, now))
            notes.append(
                f"Revenue per view in {market.name}: {_describe_outcome(market, source, totals, today)}"
            )
    return list(dict.fromkeys(notes))


def refreshed_at(session: Session, market: Market) -> datetime | None:
    """Return when a market's stored scores were computed, or None if it has none."""
    return session.scalar(select(RevenueScoresRow.refreshed_at).filter_by(market_id=market.id))


def describe_basis(market: Market, source: str, as_of: date) -> str:
    """Describe the data behind scores, such as "imported traffic in the 30 days to 30 September 2025"."""
    origin = f"simulated {SOURCES[source]}" if market.is_demo else SOURCES[source]
    return f"{origin} in the {LONGEST_WINDOW_DAYS} days to {long_date(as_of - timedelta(1))}"


def _lock_key(market: Market) -> int:
    """Return the key of the advisory lock that is held while a market's scores are stored."""
    return int.from_bytes(b"rpv") << 32 | market.id


def _read_source(session: Session, settings: Settings, market: Market, as_of: date) -> tuple[str, Totals]:
    source = source_of(session, settings, market, as_of)
    return source, read_totals(session, settings, source, market, as_of)


def _scores_row(
    market: Market, source: str, totals: Totals, as_of: date, now: datetime
) -> RevenueScoresRow | None:
    """Build the row to store, without its revision. Return None if the market has no views."""
    if not totals.views.any():
        return None
    figures = np.empty(len(totals.home_ids), FIGURES)
    figures["views"], figures["revenue"] = totals.views[-1], totals.revenue[-1]
    for name, views, revenue in zip(RPV_COLUMNS, totals.views, totals.revenue, strict=True):
        figures[name] = rpv_scores(views, revenue)
    is_stored = np.any([figures["views"] > 0, *(figures[name] != 1 for name in RPV_COLUMNS)], axis=0)
    row = RevenueScoresRow(market_id=market.id, source=source, as_of=as_of, refreshed_at=now)
    pack_scores(row, list(compress(totals.home_ids, is_stored)), figures[is_stored])
    return row


def _store_if_current(
    session: Session, market: Market, row: RevenueScoresRow | None, before: datetime | None
) -> bool:
    """Store scores unless an import has stored others since `before`, or is doing so. Return whether it did.

    If not, it releases the commit lock, and returns once that import has ended.
    """
    with session.begin_nested() as attempt:
        acquire_commit_lock(session, inf, BULK_IDLE_SECONDS)
        is_free = session.scalar(select(func.pg_try_advisory_xact_lock(_lock_key(market))))
        if is_free and refreshed_at(session, market) == before:
            write = begin_change(session, SYSTEM, ACTION, f"Worked out revenue per view in {market.name}")
            _store(write, market, row)
            return True
        attempt.rollback()
    with session.begin_nested() as wait:
        session.execute(select(func.pg_advisory_xact_lock(_lock_key(market))))
        wait.rollback()
    return False


def _store(write: Write, market: Market, row: RevenueScoresRow | None) -> None:
    write.session.execute(delete(RevenueScoresRow).filter_by(market_id=market.id))
    if row:
        row.revision = write.revision
        write.session.add(row)


def _describe_outcome(market: Market, source: str, totals: Totals, as_of: date) -> str:
    seen = (totals.views > 0).sum(axis=1)
    if not seen.any():
        return f"Every home is neutral: there are no views in {describe_basis(market, source, as_of)}."
    outcome = f"Scored {count_noun(seen[-1], 'home')} from {describe_basis(market, source, as_of)}."
    windows = zip(RPV_WINDOWS, totals.views, totals.revenue, strict=True)
    if neutral := [(days, views) for days, views, revenue in windows if not has_revenue(views, revenue)]:
        days, views = neutral[-1]
        span = "day has" if days == 1 else f"{days} days have"
        lacking = "revenue from viewed homes" if views.any() else "views"
        outcome += f" The last {span} no {lacking}, so scores over that time are neutral."
    return outcome
