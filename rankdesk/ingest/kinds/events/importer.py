"""Importing past searches with their clicks and bookings, from one row a home shown."""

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
from rankdesk.core.errors import RankdeskError, by_command
from rankdesk.ingest.concerns import check_currency
from rankdesk.ingest.kinds.events.columns import EVENTS, OF_THE_SEARCH
from rankdesk.ingest.kinds.events.search_fields import check_filters, first_rows, lead_rows, too_long
from rankdesk.ingest.kinds.events.storage import ONE_SEARCH_SECONDS, Impressions
from rankdesk.ingest.known_homes import NO_MARKET, markets_of, refuse_demo
from rankdesk.ingest.options import DEFAULTS, Options
from rankdesk.ingest.parsing.table import Table
from rankdesk.ingest.parsing.timestamps import DAY
from rankdesk.ingest.pipeline import import_table
from rankdesk.ingest.report import NoMarketError, Outcome, Report
from rankdesk.inventory.markets import existing_market, time_zones
from rankdesk.search.searches import LONGEST_STAY
from rankdesk.store.desk import BulkWrite, Desk
from rankdesk.tracking.events.event import CLOCK_SLACK
from strategies.base.arrays import Floats, Ints, Mask, day_of
from strategies.base.phrases import count, listing, long_date
from strategies.index.text import fold

PAIRS = (("lat", "lon"), ("check_in", "check_out"), ("experiment", "arm"))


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

    Times that name no zone are in `time_zone`, or else on their market's clock.
    """
    if time_zone is not None and time_zone not in time_zones():
        raise RankdeskError(f"“{time_zone}” is not a time zone such as UTC or America/Chicago.")
    store = partial(_store, market=market, time_zone=time_zone, kept_days=desk.settings.retention_days)
    return import_table(desk, actor, path, EVENTS, options, store, [Lock.HISTORY])


def _store(
    write: BulkWrite, table: Table, *, market: str | None, time_zone: str | None, kept_days: int
) -> Outcome:
    markets = {row.id: row for row in write.session.scalars(select(MarketRow))}
    if not markets:
        raise RankdeskError("There are no homes yet. Import the homes first, then their events.")
    refuse_demo(list(markets.values()))
    searches = table.texts("search_id").codes
    leads = lead_rows(table)
    _check_searches(table, leads)
    of_home = markets_of(write.session, table)
    of_search = _markets(write.session, table, markets, market, of_home, leads)
    seconds = _seconds(table, markets, of_search[searches], time_zone)
    booked, positions = _booked(table), _positions(table)
    cause = "is given to more than one home in this search, or on rows that differ"
    keys = np.where(
        np.isnan(positions), -1, searches.astype(np.int64) << 21 | np.nan_to_num(positions).astype(int)
    )
    keys[table.bad] = -1
    table.one_row_each(keys, "position", cause, ("id", "clicked", "booked", "revenue"))

    impressions = Impressions(write, table)
    impressions.load(leads, of_search, seconds, positions, booked)
    impressions.refuse_clashes()
    table.settle()
    counts = impressions.store()

    good = table.good
    used = [markets[one] for one in np.unique(of_search[searches[good]]).tolist()]
    for one in used:
        check_currency(table, one, "revenue", of_search[searches] == one.id)
    first, last = (long_date(day_of(edge // DAY)) for edge in (seconds[good].min(), seconds[good].max()))
    table.notes += [
        f"The searches are from {first}{f' to {last}' * (first != last)} (UTC).",
        f"New clicks: {counts['clicks']:,}. New bookings: {counts['bookings']:,}.",
    ]
    _warn(table, good & (of_home == NO_MARKET), good & booked, seconds, kept_days)
    total = counts["added"] + counts["changed"] + counts["unchanged"]
    names = sorted(one.name for one in used)
    return Outcome(
        subject=f"{count(total, 'search', 'searches')} in {listing(names)}", counts=counts, markets=names
    )


def _check_searches(table: Table, leads: dict[str, Ints]) -> None:
    """Refuse each row of a search whose own fields do not go together."""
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
    labels = {column.name: column.label.lower() for column in OF_THE_SEARCH}
    for pair in PAIRS:
        for one, other in (pair, pair[::-1]):
            table.refuse(
                has(one) & ~has(other) & ~table.refused(other), one, f"comes with no {labels[other]}"
            )
    table.refuse(has("move_in") & has("check_in"), "move_in", "comes with a check-in too")
    nights = floats("check_out") - floats("check_in")
    cause = f"is not 1 to {LONGEST_STAY:,} days after check-in"
    table.refuse((nights < 1) | (nights > LONGEST_STAY), "check_out", cause)
    if "place" in leads:
        table.refuse(*too_long(table, "place"))
    check_filters(table, leads)


def _markets(
    session: Session,
    table: Table,
    markets: dict[int, MarketRow],
    named: str | None,
    of_home: Ints,
    leads: dict[str, Ints],
) -> Ints:
    """Each search's market: the one named, the file's, its first stored home's, or the only one."""
    searches = table.texts("search_id").codes
    first = first_rows(table, of_home != NO_MARKET)
    found = np.where(first >= 0, of_home[first], next(iter(markets)) if len(markets) == 1 else NO_MARKET)
    if named is not None:
        market = existing_market(session, named)
        elsewhere = (first >= 0) & (first_rows(table, of_home == market.id) < 0)
        cause = f"is in a search that shows no home of {market.name}, but some of another market"
        table.refuse(elsewhere[searches], "id", cause)
        found[:] = market.id
    if "market" in leads:
        names, ids = table.texts("market"), {fold(row.name): row.id for row in markets.values()}
        said = np.array([ids.get(fold(name), NO_MARKET) for name in names.distinct.to_pylist()])[names.codes]
        if named is None:
            table.refuse((said == NO_MARKET) & ~names.blank, "market", "is not the name of a market")
            found = np.where(leads["market"] >= 0, said[leads["market"]], found)
        else:
            table.refuse((said != NO_MARKET) & (said != market.id), "market", f"is not {market.name}")
    lost = (found[searches] == NO_MARKET) & ~table.bad
    if lost.all():
        raise NoMarketError("searches")
    table.refuse(lost, "id", "is in a search that shows no stored home, so its market is not known")
    return found


def _seconds(table: Table, markets: dict[int, MarketRow], of_row: Ints, time_zone: str | None) -> Floats:
    """Each row's time. Of an hour that the clocks repeat, the first is meant."""
    seconds, zones = table.floats("searched_at").copy(), set()
    local = table.local("searched_at") & ~table.refused("searched_at")
    for market in markets.values():
        if (rows := local & (of_row == market.id)).any():
            zones.add(zone := time_zone or market.time_zone)
            clock = pd.DatetimeIndex((seconds[rows] // 1).astype("datetime64[s]"))
            summer = np.ones(len(clock), bool)
            moments = clock.tz_localize(zone, ambiguous=summer, nonexistent="shift_forward")
            seconds[rows] = (
                moments.tz_convert(None).to_numpy("datetime64[s]").astype(float) + seconds[rows] % 1
            )
    if zones:
        remedy = "" if time_zone else f" If they are in another, name it{by_command('--time-zone')}."
        table.notes.append(f"Times that name no zone are read as {listing(sorted(zones))}.{remedy}")
    table.refuse(seconds > time.time() + CLOCK_SLACK.total_seconds(), "searched_at", "is in the future")
    searches = table.texts("search_id").codes
    times = pd.Series(np.where(table.bad, np.nan, seconds)).groupby(searches)
    apart = (times.transform("max") - times.transform("min")).to_numpy() > ONE_SEARCH_SECONDS
    table.refuse(apart, "search_id", "is on rows more than a day apart, so it is not the id of one search")
    return seconds


def _booked(table: Table) -> Mask:
    """Where no cell says whether a home was booked, revenue does."""
    booked, earned = table.floats("booked"), table.floats("revenue") > 0
    table.refuse(earned & (booked == 0), "revenue", "is revenue on a row that is not booked")
    return (booked == 1) | earned


def _positions(table: Table) -> Floats:
    positions = np.where(table.refused("position"), np.nan, table.floats("position"))
    from_zero, from_either = ((first_rows(table, positions <= top) >= 0).sum() for top in (0, 1))
    if 2 * from_zero > from_either:
        table.notes.append("Positions count from 0 in this file, and are stored counting from 1.")
        return positions + 1
    table.refuse(positions == 0, "position", "is 0, but the other searches count from 1")
    return positions


def _warn(table: Table, strangers: Mask, booked: Mask, seconds: Floats, kept_days: int) -> None:
    searches = table.texts("search_id").codes
    if strangers.any():
        ids = table.texts("id")
        homes = count(len(np.unique(ids.codes[strangers])), "home")
        table.warnings.append(
            f"The file shows {homes} not stored here, such as “{ids[int(strangers.argmax())]}”. "
            "Their rows are kept."
        )
    if lacking := [name for name in ("visitor_id", "clicked", "booked", "revenue") if name not in table]:
        table.warnings.append(f"No column was read as {listing(lacking).replace(' and ', ' or ')}.")
    elif unpriced := int((booked & np.isnan(table.floats("revenue"))).sum()):
        table.warnings.append(f"The revenue of {count(unpriced, 'booking')} is not given.")
    if "member_id" in table:
        old = table.good & ~table.texts("member_id").blank & (seconds < time.time() - kept_days * DAY)
        if old.any():
            some = count(len(np.unique(searches[old])), "search", "searches")
            table.notes.append(
                f"Member ids are kept for {count(kept_days, 'day')}, so tonight they are dropped from {some}."
            )
