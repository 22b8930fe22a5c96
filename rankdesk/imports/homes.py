"""Importing homes: new ids are added, stored ones updated, and priorities never touched."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy import select

from models import HomeRow, MarketRow
from rankdesk.actors import Actor
from rankdesk.catalog.loading import market_of
from rankdesk.database.locks import Lock
from rankdesk.desk import BulkWrite, Desk
from rankdesk.errors import RankdeskError
from rankdesk.imports.available_from import has_rents, store_availability
from rankdesk.imports.home_columns import HOMES
from rankdesk.imports.home_storage import Incoming
from rankdesk.imports.known_homes import NO_MARKET, market_names, markets_of
from rankdesk.imports.layout import LackingColumnsError, Layout
from rankdesk.imports.numbers import same_currency
from rankdesk.imports.options import DEFAULTS, Options
from rankdesk.imports.placement import check_against_market, check_coordinates
from rankdesk.imports.report import LISTED, Listing, NoMarketError, Outcome, Report
from rankdesk.imports.running import import_table
from rankdesk.imports.table import Table
from rankdesk.markets import new_market, remove_demo_markets
from rankdesk.reposts.storing import follow_homes
from strategies.arrays import Floats, Ints, Mask, day_number
from strategies.geo import median_point
from strategies.phrases import count, listing
from strategies.text import fold

MOST_MARKETS = 1_000


def import_homes(
    desk: Desk,
    actor: Actor,
    path: Path,
    market: str | None = None,
    options: Options = DEFAULTS,
    *,
    deactivate_missing: bool = False,
    move: bool = False,
) -> Report:
    """Import into `market`, which is made if need be, or into the markets that the file's rows name.

    `deactivate_missing` deactivates those markets' homes that the file does not list. `move` lets a home
    that is stored in another market change markets.
    """

    def check(layout: Layout) -> None:
        if market is None and "market" not in layout.places:
            raise NoMarketError("homes")

    store = partial(_store, market=market, deactivate_missing=deactivate_missing, move=move)
    return import_table(desk, actor, path, HOMES, options, store, [Lock.CALENDARS, Lock.HOMES], check)


@dataclass(eq=False)
class _Target:
    """A market that some rows go into. `stored` is None while it is not known whether to make one."""

    name: str
    rows: Mask
    stored: MarketRow | None


def _store(
    write: BulkWrite, table: Table, *, market: str | None, deactivate_missing: bool, move: bool
) -> Outcome:
    session, dry_run = write.session, table.options.dry_run
    # The demos count as gone, so that a real home may have a demo home's id, and a real market a demo's name.
    demos = session.scalars(select(MarketRow).filter_by(is_demo=True).order_by(MarketRow.id)).all()
    notes = [f"Real homes replace the demo market {demo.name}." for demo in demos]
    stored_in = markets_of(session, table)
    stored_in[np.isin(stored_in, [demo.id for demo in demos])] = NO_MARKET
    is_new = stored_in == NO_MARKET
    targets = _targets(write, table, market)
    _check(table, targets, is_new)
    if not move:
        names = market_names(session)
        belongs = np.any(
            [one.rows & (stored_in == one.stored.id) for one in targets if one.stored] or [is_new], 0
        )
        cause = "belongs to another market"
        table.refuse(~is_new & ~belongs, "id", cause, "move", lambda row: names[stored_in[row]])
    table.settle()
    if deactivate_missing and table.refused("id")[is_new].any():
        raise RankdeskError(
            "Some rows have no usable id, so there is no telling which homes the file no longer lists. "
            "Correct those rows, or import without deactivating."
        )

    good = table.good
    targets = [one for one in targets if (one.rows & good).any()]
    earliest = _earliest_listing(write, table, targets, is_new)
    markets = np.zeros(len(table), np.int64)
    for one in targets:
        if one.stored is None:
            own = one.rows & good
            one.stored = _new_market(write, table, one.name, own, stored_in)
            notes.append(
                f"{one.stored.name} is a new market, with the time zone {one.stored.time_zone} and prices in "
                f"{one.stored.currency} a {one.stored.lets_by}."
            )
        markets[one.rows] = one.stored.id
        check_currency(table, one.stored, "price")

    incoming = Incoming(write, table, markets, is_new, earliest)
    incoming.load()
    difference = incoming.compare()
    added, total = np.flatnonzero(good & is_new), int(good.sum())
    write.expect(len(table))
    if not dry_run:
        remove_demo_markets(write)
        session.add_all(one.stored for one in targets)
        session.flush()
    skipped_ids = table.texts("id").take(np.flatnonzero(table.bad & ~is_new)).to_pylist()
    market_ids = np.unique(markets[good]).tolist()
    missing = incoming.missing(market_ids, skipped_ids, deactivate=deactivate_missing and not dry_run)
    if "active" not in table and (inactive := incoming.inactive()):
        notes.append(f"Still inactive, as the file has no “active” column: {count(inactive, 'listed home')}.")
    if not dry_run:
        incoming.store(changed=bool(difference.changed))
        follow_homes(write)
    for one in targets:
        assert one.stored is not None
        store_availability(write, table, one.stored, one.rows & good)

    market_list = [one.stored.name for one in targets if one.stored]
    into = listing(market_list) if len(market_list) <= 3 else count(len(market_list), "market")
    shown = [name for name in ("id", "name", "area") if name in table]
    examples = [{name.capitalize(): table.value(name, row) for name in shown} for row in added[:LISTED]]
    return Outcome(
        subject=f"{count(total, 'home')} into {into}",
        counts={
            "added": len(added),
            "changed": difference.changed,
            "unchanged": total - len(added) - difference.changed,
            "missing": missing.total,
            "deactivated": missing.total if deactivate_missing else 0,
        },
        markets=market_list,
        changed_fields=difference.by_field,
        listings=[Listing("Added", len(added), examples), difference.listing, missing],
        notes=notes,
    )


def _targets(write: BulkWrite, table: Table, market: str | None) -> list[_Target]:
    named = table.texts("market") if "market" in table else None
    spellings: dict[str, list[int]] = {}
    names = named.distinct.to_pylist() if named else []
    for code, name in enumerate(names):
        if name:
            spellings.setdefault(fold(name), []).append(code)
    real = write.session.scalars(select(MarketRow).filter_by(is_demo=False))
    stored = {fold(row.name): row for row in real}
    if market is not None:
        if len(spellings) > 1:
            table.warnings.append(
                f"The file names {len(spellings):,} markets, but all its homes go into {market}."
            )
        return [_Target(market, np.ones(len(table), bool), stored.get(fold(market)))]
    assert named is not None
    if len(spellings) > MOST_MARKETS:
        raise RankdeskError(f"The file names more than {MOST_MARKETS:,} markets. Name one with --market.")
    table.refuse(named.blank, "market", "is missing")
    return [
        _Target(names[codes[0]], np.isin(named.codes, codes), stored.get(key))
        for key, codes in spellings.items()
    ]


def _check(table: Table, targets: list[_Target], is_new: Mask) -> None:
    if "latitude" in table and "longitude" in table:
        check_coordinates(table)
        for one in targets:
            centre = market_of(one.stored).centre if one.stored else None
            check_against_market(table, one.rows, one.name, centre)
    elif is_new.all() or "latitude" in table or "longitude" in table:
        raise LackingColumnsError(table.layout)
    else:
        table.refuse(is_new, "id", "is a new home, and the file has no coordinates for it")
    table.one_row_each(table.texts("id").codes, "id", "is on several rows that differ")


def _new_market(write: BulkWrite, table: Table, name: str, rows: Mask, stored_in: Ints) -> MarketRow:
    if "latitude" in table:
        centre = median_point(table.floats("latitude")[rows], table.floats("longitude")[rows])
    else:  # stored homes that move
        centre = market_of(write.session.get_one(MarketRow, int(stored_in[rows][0]))).centre
    return new_market(write.session, name, centre, lets_by="month" if has_rents(table) else "night")


def _earliest_listing(write: BulkWrite, table: Table, targets: list[_Target], is_new: Mask) -> Floats | None:
    """The earlier of each home's first review and, if it is new to a stocked market, today.

    A market's first import says nothing about when its homes were listed. None if the file says it itself.
    """
    if "listed_on" in table:
        return None
    earliest = table.floats("first_review").copy()
    for one in targets:
        if one.stored and write.session.scalar(
            select(HomeRow.id).filter_by(market_id=one.stored.id).limit(1)
        ):
            today = day_number(market_of(one.stored).today(datetime.now(UTC)))
            np.fmin(earliest, today, out=earliest, where=one.rows & is_new)
    return earliest


def check_currency(table: Table, market: MarketRow, field: str) -> None:
    sign = table.currency(field)
    # Inside Airbnb writes $ for every currency, and letters such as kr stand for several.
    if (
        sign
        and sign != "$"
        and not (sign.isalpha() and len(sign) < 3)
        and not same_currency(sign, market.currency)
    ):
        table.warnings.append(
            f"The amounts are marked {sign}, but the currency of {market.name} is {market.currency}. They "
            "are not converted; change the market's currency if it is wrong."
        )
