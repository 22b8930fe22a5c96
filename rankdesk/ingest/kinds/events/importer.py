"""Importing past searches with their clicks and bookings, from a file of one row per impression."""

import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sqlalchemy import select
from sqlalchemy.orm import Session

from models import MarketRow
from rankdesk.core.actors import Actor
from rankdesk.core.database.locks import Lock
from rankdesk.core.errors import RankdeskError, command_hint
from rankdesk.ingest.concerns import check_currency
from rankdesk.ingest.kinds.events.columns import EVENTS, SEARCH_COLUMNS
from rankdesk.ingest.kinds.events.prices import shown_prices
from rankdesk.ingest.kinds.events.search_fields import check_filters, first_rows, lead_rows, too_long_refusal
from rankdesk.ingest.kinds.events.storage import MAX_SEARCH_SECONDS, StagedImpressions
from rankdesk.ingest.known_homes import NO_MARKET, refuse_demo, row_market_ids
from rankdesk.ingest.options import DEFAULTS, Options
from rankdesk.ingest.parsing.table import Table
from rankdesk.ingest.parsing.timestamps import SECONDS_PER_DAY
from rankdesk.ingest.pipeline import import_table
from rankdesk.ingest.report import NoMarketError, Outcome, Report
from rankdesk.inventory.markets import existing_market, time_zones
from rankdesk.search.searches import MAX_STAY_NIGHTS
from rankdesk.store.desk import BulkWrite, Desk
from rankdesk.tracking.events.event import MAX_CLOCK_SKEW
from strategies.base.arrays import Floats, Ints, Mask, day_of
from strategies.base.phrases import count_noun, join_with_and, long_date
from strategies.base.stays import MAX_FLEX_DAYS
from strategies.index.text import fold

PAIRED_FIELDS = (("lat", "lon"), ("check_in", "check_out"), ("experiment", "arm"))


def import_events(
    desk: Desk,
    actor: Actor,
    path: Path,
    market: str | None = None,
    options: Options = DEFAULTS,
    *,
    time_zone: str | None = None,
) -> Report:
    """Add the searches, positions, clicks and bookings that are not stored yet. Nothing is removed.

    Times that name no zone are in `time_zone`, or else in their market's.
    """
    if time_zone is not None and time_zone not in time_zones():
        raise RankdeskError(f"“{time_zone}” is not a time zone such as UTC or America/Chicago.")
    store = partial(_store, market=market, time_zone=time_zone, retention_days=desk.settings.retention_days)
    return import_table(desk, actor, path, EVENTS, options, store, [Lock.HISTORY])


def _store(
    write: BulkWrite, table: Table, *, market: str | None, time_zone: str | None, retention_days: int
) -> Outcome:
    markets = {row.id: row for row in write.session.scalars(select(MarketRow))}
    if not markets:
        raise RankdeskError("There are no homes yet. Import the homes first, then their events.")
    refuse_demo(list(markets.values()))
    searches = table.texts("search_id").codes
    leads = lead_rows(table)
    _check_searches(table, leads)
    home_markets = row_market_ids(write.session, table)
    search_markets = _search_market_ids(write.session, table, markets, market, home_markets, leads)
    seconds = _utc_seconds(table, markets, search_markets[searches], time_zone)
    booked, positions = _booked(table), _positions(table)
    cause = "is given to more than one home in this search, or on rows that differ"
    keys = np.where(
        np.isnan(positions), -1, searches.astype(np.int64) << 21 | np.nan_to_num(positions).astype(int)
    )
    keys[table.bad] = -1
    table.one_row_each(keys, "position", cause, ("id", "clicked", "booked", "revenue"))
    prices = shown_prices(table, markets, search_markets[searches], booked | (table.floats("clicked") == 1))

    impressions = StagedImpressions(write, table)
    impressions.load(leads, search_markets, seconds, positions, booked, prices)
    impressions.refuse_clashes()
    table.settle()
    counts = impressions.store()

    good = table.good
    used = [markets[market_id] for market_id in np.unique(search_markets[searches[good]]).tolist()]
    for market_row in used:
        check_currency(table, market_row, "revenue", search_markets[searches] == market_row.id)
    first, last = (
        long_date(day_of(bound // SECONDS_PER_DAY)) for bound in (seconds[good].min(), seconds[good].max())
    )
    period = first if first == last else f"{first} to {last}"
    table.notes += [
        f"The searches are from {period} (UTC).",
        f"New clicks: {counts['clicks']:,}. New bookings: {counts['bookings']:,}.",
    ]
    _add_warnings(table, good & (home_markets == NO_MARKET), good & booked, seconds, retention_days)
    total = counts["added"] + counts["changed"] + counts["unchanged"]
    names = sorted(market_row.name for market_row in used)
    return Outcome(
        subject=f"{count_noun(total, 'search', 'searches')} in {join_with_and(names)}",
        counts=counts,
        markets=names,
    )


def _check_searches(table: Table, leads: dict[str, Ints]) -> None:
    """Refuse each row of a search whose search-level fields are inconsistent or invalid."""
    searches = table.texts("search_id").codes

    def has(field: str) -> Mask:
        return leads[field][searches] >= 0 if field in leads else np.zeros(len(table), bool)

    def floats(field: str) -> Floats:
        return (
            np.where(has(field), table.floats(field)[leads[field][searches]], np.nan)
            if field in leads
            else nan
        )

    nan = np.full(len(table), np.nan)
    labels = {column.name: column.label.lower() for column in SEARCH_COLUMNS}
    for pair in PAIRED_FIELDS:
        for present, other in (pair, pair[::-1]):
            table.refuse(
                has(present) & ~has(other) & ~table.refused(other), present, f"comes with no {labels[other]}"
            )
    table.refuse(has("move_in") & has("check_in"), "move_in", "comes with a check-in too")
    nights = floats("check_out") - floats("check_in")
    cause = f"is not 1 to {MAX_STAY_NIGHTS:,} days after check-in"
    table.refuse((nights < 1) | (nights > MAX_STAY_NIGHTS), "check_out", cause)
    if "place" in leads:
        table.refuse(*too_long_refusal(table, "place"))
    check_filters(table, leads)


def _search_market_ids(
    session: Session,
    table: Table,
    markets: dict[int, MarketRow],
    market_name: str | None,
    home_markets: Ints,
    leads: dict[str, Ints],
) -> Ints:
    """Return each search's market id: the one named, the file's, its first stored home's, or the only one."""
    searches = table.texts("search_id").codes
    first = first_rows(table, home_markets != NO_MARKET)
    search_markets = np.where(
        first >= 0, home_markets[first], next(iter(markets)) if len(markets) == 1 else NO_MARKET
    )
    if market_name is not None:
        market = existing_market(session, market_name)
        elsewhere = (first >= 0) & (first_rows(table, home_markets == market.id) < 0)
        cause = f"is in a search that shows no home of {market.name}, but some of another market"
        table.refuse(elsewhere[searches], "id", cause)
        search_markets[:] = market.id
    if "market" in leads:
        names, ids = table.texts("market"), {fold(row.name): row.id for row in markets.values()}
        stated = np.array([ids.get(fold(name), NO_MARKET) for name in names.distinct.to_pylist()])[
            names.codes
        ]
        if market_name is None:
            table.refuse((stated == NO_MARKET) & ~names.blank, "market", "is not the name of a market")
            search_markets = np.where(leads["market"] >= 0, stated[leads["market"]], search_markets)
        else:
            table.refuse((stated != NO_MARKET) & (stated != market.id), "market", f"is not {market.name}")
    has_no_market = (search_markets[searches] == NO_MARKET) & ~table.bad
    if has_no_market.all():
        raise NoMarketError("searches")
    table.refuse(has_no_market, "id", "is in a search that shows no stored home, so its market is not known")
    return search_markets


def _utc_seconds(
    table: Table, markets: dict[int, MarketRow], row_markets: Ints, time_zone: str | None
) -> Floats:
    """Return each row's time in seconds since 1970. An hour that the clocks repeat is read as the first."""
    seconds, zones = table.floats("searched_at").copy(), set()
    is_naive = table.is_naive("searched_at") & ~table.refused("searched_at")
    for market in markets.values():
        if (rows := is_naive & (row_markets == market.id)).any():
            zones.add(zone := time_zone or market.time_zone)
            clock = pd.DatetimeIndex((seconds[rows] // 1).astype("datetime64[s]"))
            is_dst = np.ones(len(clock), bool)
            moments = clock.tz_localize(zone, ambiguous=is_dst, nonexistent="shift_forward")
            seconds[rows] = (
                moments.tz_convert(None).to_numpy("datetime64[s]").astype(float) + seconds[rows] % 1
            )
    if zones:
        remedy = "" if time_zone else f" If they are in another, name it{command_hint('--time-zone')}."
        table.notes.append(f"Times that name no zone are read as {join_with_and(sorted(zones))}.{remedy}")
    table.refuse(seconds > time.time() + MAX_CLOCK_SKEW.total_seconds(), "searched_at", "is in the future")
    searches = table.texts("search_id").codes
    times = pd.Series(np.where(table.bad, np.nan, seconds)).groupby(searches)
    apart = (times.transform("max") - times.transform("min")).to_numpy() > MAX_SEARCH_SECONDS
    table.refuse(apart, "search_id", "is on rows more than a day apart, so it is not the id of one search")
    return seconds


def _booked(table: Table) -> Mask:
    """Return the rows that were booked. Where no cell says so, positive revenue implies a booking."""
    booked, earned = table.floats("booked"), table.floats("revenue") > 0
    table.refuse(earned & (booked == 0), "revenue", "is revenue on a row that is not booked")
    return (booked == 1) | earned


def _positions(table: Table) -> Floats:
    """Return positions counting from 1, shifting them if most searches in the file count from 0."""
    positions = np.where(table.refused("position"), np.nan, table.floats("position"))
    from_zero, from_either = ((first_rows(table, positions <= top) >= 0).sum() for top in (0, 1))
    if 2 * from_zero > from_either:
        table.notes.append("Positions count from 0 in this file, and are stored counting from 1.")
        return positions + 1
    table.refuse(positions == 0, "position", "is 0, but the other searches count from 1")
    return positions


def _add_warnings(
    table: Table, unknown_homes: Mask, booked: Mask, seconds: Floats, retention_days: int
) -> None:
    """Warn of homes that are not stored and of missing or unread columns, and note old member ids."""
    searches = table.texts("search_id").codes
    if unknown_homes.any():
        ids = table.texts("id")
        homes = count_noun(len(np.unique(ids.codes[unknown_homes])), "home")
        table.warnings.append(
            f"The file shows {homes} not stored here, such as “{ids[int(unknown_homes.argmax())]}”. "
            "Their rows are kept."
        )
    if lacking := [name for name in ("visitor_id", "clicked", "booked", "revenue") if name not in table]:
        table.warnings.append(f"No column was read as {join_with_and(lacking).replace(' and ', ' or ')}.")
    elif unpriced := int((booked & np.isnan(table.floats("revenue"))).sum()):
        table.warnings.append(f"The revenue of {count_noun(unpriced, 'booking')} is not given.")
    if "flex_days" in table:
        unread = table.good & np.isnan(table.floats("flex_days")) & ~table.cells("flex_days").blank
        if unread.any():
            affected = count_noun(len(np.unique(searches[unread])), "search", "searches")
            table.warnings.append(
                f"“{table.title('flex_days')}” is not a number from 0 to {MAX_FLEX_DAYS} in {affected}, "
                "whose dates are taken as fixed."
            )
    if "member_id" in table:
        old = (
            table.good
            & ~table.texts("member_id").blank
            & (seconds < time.time() - retention_days * SECONDS_PER_DAY)
        )
        if old.any():
            affected = count_noun(len(np.unique(searches[old])), "search", "searches")
            table.notes.append(
                f"Member ids are kept for {count_noun(retention_days, 'day')}, "
                f"so tonight they are dropped from {affected}."
            )
