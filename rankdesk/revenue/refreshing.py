"""Scoring a market's homes again, and storing the result."""

import shlex
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from itertools import compress

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from models import MarketRow
from models.revenue import RevenueScoresRow
from rankdesk.actors import SYSTEM
from rankdesk.catalog.loading import market_of
from rankdesk.catalog.scores import FIGURES, pack_scores
from rankdesk.desk import Write, begin_change, take_turn
from rankdesk.revenue.scoring import Totals, first_days, scores_of
from rankdesk.revenue.sources import SOURCES, read_totals, source_of
from rankdesk.settings import Settings
from strategies.markets import Market
from strategies.phrases import count, long_date
from strategies.traffic import DAYS, SCORES, WINDOWS

JOB = ACTION = "rpv"


def refresh(session: Session, settings: Settings, market: Market, as_of: date, now: datetime) -> str:
    """Score a market in the session's transaction, and say how it went.

    Other writers wait from when the source has been read until that transaction ends.
    """
    before = refreshed_at(session, market)
    source, totals = _read(session, settings, market, as_of)
    if before or totals.views.any():
        take_turn(session)
        if refreshed_at(session, market) != before:  # by an import, whose rows may have come too late
            source, totals = _read(session, settings, market, as_of)
        write = begin_change(session, SYSTEM, ACTION, f"Worked out revenue per view in {market.name}")
        _store(write, market, source, totals, as_of, now)
    return _outcome(market, source, totals, as_of)


def refresh_after_import(
    write: Write, settings: Settings, market_ids: Iterable[int], first_day: date, last_day: date
) -> list[str]:
    """Bring markets' scores up to date with traffic for these days, which `write` has stored.

    Gives notes for the import's report, which also say why the traffic changed no score, if so.
    """
    session, now, notes = write.session, datetime.now(UTC), []
    chosen = select(MarketRow).where(MarketRow.id.in_(list(market_ids))).order_by(MarketRow.name)
    for market in map(market_of, session.scalars(chosen).all()):
        today = market.today(now)
        as_of = min(today, last_day + timedelta(1))
        source = source_of(session, settings, market, as_of)
        if first_day >= today:
            notes.append("Revenue per view goes by whole days, so this traffic counts once its day is over.")
        elif source != "traffic":
            notes.append(f"Revenue per view in {market.name} comes from {SOURCES[source]}, not from files.")
        elif last_day < min(first_days(today)):
            notes.append(
                f"This traffic is over {DAYS} days old, so revenue per view stays as it is. To rank by it, "
                f"run: rankdesk jobs run {JOB} --as-of {as_of} --market {shlex.quote(market.name)}"
            )
        else:
            source, totals = _read(session, settings, market, today)
            _store(write, market, source, totals, today, now)
            notes.append(f"Revenue per view in {market.name}: {_outcome(market, source, totals, today)}")
    return list(dict.fromkeys(notes))


def refreshed_at(session: Session, market: Market) -> datetime | None:
    """When the stored scores were worked out, or None where there are none."""
    return session.scalar(select(RevenueScoresRow.refreshed_at).filter_by(market_id=market.id))


def basis(market: Market, source: str, as_of: date) -> str:
    """Such as "imported traffic in the 30 days to 30 September 2025"."""
    origin = f"simulated {SOURCES[source]}" if market.is_demo else SOURCES[source]
    return f"{origin} in the {DAYS} days to {long_date(as_of - timedelta(1))}"


def _read(session: Session, settings: Settings, market: Market, as_of: date) -> tuple[str, Totals]:
    source = source_of(session, settings, market, as_of)
    return source, read_totals(session, settings, source, market, as_of)


def _store(write: Write, market: Market, source: str, totals: Totals, as_of: date, now: datetime) -> None:
    session = write.session
    row = session.get(RevenueScoresRow, market.id)
    if totals.views.any():
        figures = np.empty(len(totals.home_ids), FIGURES)
        figures["views"], figures["revenue"] = totals.views[-1], totals.revenue[-1]
        for name, views, revenue in zip(SCORES, totals.views, totals.revenue, strict=True):
            figures[name] = scores_of(views, revenue)
        kept = np.any([figures["views"] > 0, *(figures[name] != 1 for name in SCORES)], axis=0)
        row = row or RevenueScoresRow(market_id=market.id)
        row.revision, row.source, row.as_of, row.refreshed_at = write.revision, source, as_of, now
        pack_scores(row, list(compress(totals.home_ids, kept)), figures[kept])
        session.add(row)
    elif row:
        session.delete(row)


def _outcome(market: Market, source: str, totals: Totals, as_of: date) -> str:
    seen = (totals.views > 0).sum(axis=1)
    if not seen.any():
        return f"Every home is neutral: there are no views in {basis(market, source, as_of)}."
    outcome = f"Scored {count(seen[-1], 'home')} from {basis(market, source, as_of)}."
    if empty := [days for days, homes in zip(WINDOWS, seen, strict=True) if not homes]:
        span = "day has" if empty[-1] == 1 else f"{empty[-1]} days have"
        outcome += f" The last {span} no views, so scores over that time are neutral."
    return outcome
