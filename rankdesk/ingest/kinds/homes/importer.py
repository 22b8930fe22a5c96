"""Importing homes: new ids are added, stored ones updated, and priorities never touched."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from models import HomeRow, MarketRow
from rankdesk.core.actors import Actor
from rankdesk.core.database.locks import Lock
from rankdesk.core.errors import RankdeskError, command_hint
from rankdesk.ingest.concerns import stop_unless_confirmed
from rankdesk.ingest.kinds.homes.available_from import has_monthly_prices
from rankdesk.ingest.kinds.homes.columns import HOMES
from rankdesk.ingest.kinds.homes.concerns import (
    check_currencies,
    check_export_age,
    check_location,
    check_losses,
    export_day,
)
from rankdesk.ingest.kinds.homes.coordinate_checks import check_against_market, check_coordinates
from rankdesk.ingest.kinds.homes.delisting import Delisting
from rankdesk.ingest.kinds.homes.room_calendars import store_available_from
from rankdesk.ingest.kinds.homes.storage import StagedHomes
from rankdesk.ingest.kinds.homes.term_checks import warn_of_terms
from rankdesk.ingest.known_homes import NO_MARKET, market_names, row_market_ids
from rankdesk.ingest.market_deletion import remove_demo_markets
from rankdesk.ingest.options import DEFAULTS, Options
from rankdesk.ingest.parsing.layout import Layout, MissingColumnsError
from rankdesk.ingest.parsing.table import Table
from rankdesk.ingest.pipeline import import_table
from rankdesk.ingest.report import MAX_LISTED, Listing, NoMarketError, Outcome, Report
from rankdesk.inventory.markets import new_market
from rankdesk.store.catalog.loading import market_from_row
from rankdesk.store.desk import BulkWrite, Desk
from rankdesk.store.market_names import MarketNames
from strategies.base.arrays import Floats, Ints, Mask, day_number
from strategies.base.geo import median_point
from strategies.base.phrases import count_noun, join_with_and
from strategies.index.text import fold

MAX_MARKETS = 1_000


def import_homes(
    desk: Desk,
    actor: Actor,
    path: Path,
    market: str | None = None,
    options: Options = DEFAULTS,
    *,
    deactivate_missing: bool = False,
    keep_missing: bool = False,
    reactivate: bool = False,
    move: bool = False,
) -> Report:
    """Import into `market`, which is made if need be, or into the markets that the file's rows name.

    A whole file deactivates the homes that it lacks, unless `keep_missing`, and brings back those that such
    a file deactivated. `deactivate_missing` declares it whole. `reactivate` brings back every home that it
    lists, and `move` lets a home that is stored in another market change markets.
    """
    if deactivate_missing and keep_missing:
        raise RankdeskError("Give --deactivate-missing or --keep-missing, not both.")

    def check(layout: Layout) -> None:
        if market is None and "market" not in layout.column_indexes:
            raise NoMarketError("homes")

    choices = _Choices(market, deactivate_missing, keep_missing, reactivate, move)
    locks = [Lock.CALENDARS, Lock.HOMES]
    return import_table(desk, actor, path, HOMES, options, partial(_store, choices=choices), locks, check)


@dataclass(frozen=True)
class _Choices:
    """The user's arguments to `import_homes`. `is_whole` is its `deactivate_missing`."""

    market: str | None
    is_whole: bool
    keep_missing: bool
    reactivate: bool
    move: bool


@dataclass(eq=False)
class _Target:
    """A market that some rows go into. `stored` is None for one that does not exist yet."""

    name: str
    rows: Mask
    stored: MarketRow | None


@dataclass(eq=False)
class _Placement:
    """The markets that a file's good rows go into, as a mask for each market and an id for each row.

    `earliest` is a day by which each home was listed, for a file that has no listing dates.
    """

    rows_by_market: dict[MarketRow, Mask]
    market_ids: Ints
    new_markets: list[MarketRow]
    earliest: Floats | None


def _store(write: BulkWrite, table: Table, *, choices: _Choices) -> Outcome:
    session = write.session
    # The demos count as gone, so that a real home may have a demo home's id, and a real market a demo's name.
    demos = session.scalars(select(MarketRow).filter_by(is_demo=True).order_by(MarketRow.id)).all()
    notes = [f"Real homes replace the demo market {demo.name}." for demo in demos]
    stored_in = row_market_ids(session, table)
    stored_in[np.isin(stored_in, [demo.id for demo in demos])] = NO_MARKET
    is_new = stored_in == NO_MARKET
    targets = _follow_renames(session, _target_markets(write, table, choices.market), stored_in)
    _check_rows(table, targets, is_new)
    if not choices.move:
        _refuse_moves(session, table, targets, stored_in)
    table.settle()
    placement = _assign_markets(write, table, targets, stored_in)
    notes += [
        f"{market.name} is a new market, with the time zone {market.time_zone} and prices in "
        f"{market.currency} a {market.lets_by}."
        for market in placement.new_markets
    ]

    staged = StagedHomes(write, table, placement.market_ids, is_new, placement.earliest)
    staged.load()
    warn_of_terms(table, staged)
    market_counts, has_unidentified_rows = (
        staged.count_homes([market.id for market in placement.rows_by_market]),
        bool(table.refused("id")[is_new].any()),
    )
    delisting = Delisting(
        table,
        market_counts,
        is_declared=choices.is_whole,
        keep_missing=choices.keep_missing,
        has_unidentified_rows=has_unidentified_rows,
    )
    staged.reactivate_listed(delisting.whole_markets, everyone=choices.reactivate)
    difference = staged.compare()
    for market in placement.rows_by_market:
        losses = Counter(difference.losses.get(market.id)) + Counter(
            active=delisting.delisted.get(market.id, 0)
        )
        check_losses(table, market, market_counts[market.id].active, losses)
    stop_unless_confirmed(table)
    has_inactive = choices.move or any(homes.listed_inactive for homes in market_counts.values())
    inactive = staged.count_inactive() if has_inactive else 0
    missing = staged.list_missing(list(delisting.missing)) if delisting.missing else []

    write.expect_rows(len(table))
    write.details |= {"can_be_undone": True, "new_markets": [market.id for market in placement.new_markets]}
    if not write.is_preview:
        remove_demo_markets(write)
        session.add_all(placement.new_markets)
        session.flush()
        if delisting.delisted:
            staged.delist_missing(list(delisting.delisted))
        staged.store(changed=bool(difference.changed))
    for market, market_rows in placement.rows_by_market.items():
        store_available_from(write, table, market, market_rows)

    added, total = np.flatnonzero(table.good & is_new), int(table.good.sum())
    names = [market.name for market in placement.rows_by_market]
    into = join_with_and(names) if len(names) <= 3 else count_noun(len(names), "market")
    shown = [name for name in ("id", "name", "area") if name in table]
    examples = [{name.capitalize(): table.value(name, row) for name in shown} for row in added[:MAX_LISTED]]
    unlisted = Listing("No longer listed", sum(delisting.missing.values()), missing)
    return Outcome(
        subject=f"{count_noun(total, 'home')} into {into}",
        counts={
            "added": len(added),
            "changed": difference.changed,
            "unchanged": total - len(added) - difference.changed,
            "missing": unlisted.total,
            "deactivated": sum(delisting.delisted.values()),
            "reactivated": difference.reactivated,
            "inactive": inactive,
        },
        markets=names,
        changed_fields=difference.by_field,
        listings=[Listing("Added", len(added), examples), difference.listing, unlisted],
        notes=notes,
    )


def _assign_markets(write: BulkWrite, table: Table, targets: list[_Target], stored_in: Ints) -> _Placement:
    """Assign each good row its market, and add a concern if the file does not suit that market."""
    earliest = None if "listed_on" in table else table.floats("first_review").copy()
    placement, good = _Placement({}, np.zeros(len(table), np.int64), [], earliest), table.good
    for target in targets:
        if not (market_rows := target.rows & good).any():
            continue
        if (market := target.stored) is None:
            placement.new_markets.append(
                market := _new_market(write, table, target.name, market_rows, stored_in)
            )
        placement.rows_by_market[market], placement.market_ids[market_rows] = market_rows, market.id
        check_currencies(table, market, market_rows, is_new=target.stored is None)
        if exported_on := export_day(table, market_rows):
            check_export_age(
                write,
                table,
                market,
                exported_on,
                overwrites=bool((stored_in[market_rows] != NO_MARKET).any()),
            )
        # A market's first import says nothing about where its homes are, or when they were listed.
        if write.session.scalar(select(HomeRow.id).filter_by(market_id=market.id).limit(1)):
            check_location(write.session, table, market, market_rows)
            if earliest is not None:
                seen_on = exported_on or market_from_row(market).today(datetime.now(UTC))
                np.fmin(
                    earliest, day_number(seen_on), out=earliest, where=market_rows & (stored_in == NO_MARKET)
                )
    return placement


def _refuse_moves(session: Session, table: Table, targets: list[_Target], stored_in: Ints) -> None:
    names, stays = market_names(session), stored_in == NO_MARKET
    for target in targets:
        if target.stored:
            stays |= target.rows & (stored_in == target.stored.id)
    table.refuse(~stays, "id", "belongs to another market", "move", lambda row: names[stored_in[row]])


def _target_markets(write: BulkWrite, table: Table, market: str | None) -> list[_Target]:
    """Group the rows by market: all into `market` if given, or else by the file's market column."""
    market_column = table.texts("market") if "market" in table else None
    codes_by_name: dict[str, list[int]] = {}
    names = market_column.distinct.to_pylist() if market_column else []
    for code, name in enumerate(names):
        if name:
            codes_by_name.setdefault(fold(name), []).append(code)
    real = write.session.scalars(select(MarketRow).filter_by(is_demo=False))
    stored = {fold(row.name): row for row in real}
    if market is not None:
        if len(codes_by_name) > 1:
            table.warnings.append(
                f"The file names {len(codes_by_name):,} markets, but all its homes go into {market}."
            )
        return [_Target(market, np.ones(len(table), bool), stored.get(fold(market)))]
    assert market_column is not None
    if len(codes_by_name) > MAX_MARKETS:
        raise RankdeskError(
            f"The file names more than {MAX_MARKETS:,} markets. Name one{command_hint('--market')}."
        )
    table.refuse(market_column.blank, "market", "is missing")
    return [
        _Target(names[codes[0]], np.isin(market_column.codes, codes), stored.get(key))
        for key, codes in codes_by_name.items()
    ]


def _follow_renames(session: Session, targets: list[_Target], stored_in: Ints) -> list[_Target]:
    """Send rows that give a market's former name to that market, if it holds any of their homes.

    Otherwise the name is free for a new market.
    """
    followed: dict[str, _Target] = {}
    for target in targets:
        if target.stored is None:
            holders = select(MarketRow).where(MarketRow.id.in_(np.unique(stored_in[target.rows]).tolist()))
            if market := MarketNames(session.scalars(holders)).find(target.name):
                target.name, target.stored = market.name, market
        first = followed.setdefault(fold(target.name), target)
        first.rows = first.rows | target.rows
    return list(followed.values())


def _check_rows(table: Table, targets: list[_Target], is_new: Mask) -> None:
    """Refuse the rows with bad coordinates, and those that share an id but differ."""
    if "latitude" in table and "longitude" in table:
        check_coordinates(table)
        for target in targets:
            centre = market_from_row(target.stored).centre if target.stored else None
            check_against_market(table, target.rows, target.name, centre)
    elif is_new.all() or "latitude" in table or "longitude" in table:
        raise MissingColumnsError(table.layout)
    else:
        table.refuse(is_new, "id", "is a new home, and the file has no coordinates for it")
    table.one_row_each(table.texts("id").codes, "id", "is on several rows that differ")


def _new_market(write: BulkWrite, table: Table, name: str, rows: Mask, stored_in: Ints) -> MarketRow:
    if "latitude" in table:
        centre = median_point(table.floats("latitude")[rows], table.floats("longitude")[rows])
    else:  # stored homes that move
        centre = market_from_row(write.session.get_one(MarketRow, int(stored_in[rows][0]))).centre
    return new_market(write.session, name, centre, lets_by="month" if has_monthly_prices(table) else "night")
