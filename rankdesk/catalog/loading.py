"""Loading what changed since a snapshot was taken."""

from collections import defaultdict
from typing import Any, cast

import numpy as np
from sqlalchemy import ColumnElement, SQLColumnExpression, and_, func, or_, select
from sqlalchemy.orm import Session

from models import AreaRow, CalendarRow, ChangeRow, HomeRow, MarketRow, PriorityRow
from rankdesk.catalog.library import Library
from rankdesk.catalog.snapshot import Snapshot
from rankdesk.database.bulk import batches
from strategies.arrays import Column, day_number
from strategies.calendar import PackedCalendar
from strategies.fields import FIELDS, objects
from strategies.geo import Point
from strategies.homes import column_of
from strategies.markets import DistanceUnit, Market
from strategies.priorities import Priority

TAG_SEPARATOR = "\x1f"
REPEATED_TEXT = ("area", "home_type", "owner_id", "building", "gender")
# All that the frequent kinds of change can touch. After any other kind, everything is looked at.
TOUCHES: dict[str, set[str]] = {
    "priority": {"priorities"},
    "home": {"homes"},
    "homes": {"homes"},
    "availability": {"calendars"},
    "strategy": {"settings"},
    "publish": {"settings"},
    "account": set(),
    "key": set(),
    "support": set(),
}
EVERYTHING = {"homes", "calendars", "priorities", "settings"}


def catch_up(session: Session, old: Snapshot) -> Snapshot:
    """The present snapshot. The session must see one state of the database throughout."""
    revision = session.scalar(select(func.max(ChangeRow.id))) or 0
    if revision == old.revision:
        return old
    kinds = session.execute(
        select(ChangeRow.action, ChangeRow.removes_homes).where(ChangeRow.id > old.revision).distinct()
    ).all()
    touched = {part for action, _ in kinds for part in TOUCHES.get(action, EVERYTHING)}
    if not old.revision or revision < old.revision or any(removes for _, removes in kinds):
        old, touched = Snapshot(), EVERYTHING
    since, library, outlines, markets = old.revision, old.library, old.outlines, None
    if "settings" in touched:
        library, outlines = Library.load(session), outlines | _outlines(session, since)
        markets = [market_of(row) for row in session.scalars(select(MarketRow))]
    catalog = old.catalog.changed(
        markets=markets,
        homes=_homes(session, since) if "homes" in touched else None,
        calendars=calendars_where(session, CalendarRow.revision > since) if "calendars" in touched else None,
        priorities=_priorities(session, since) if "priorities" in touched else None,
    )
    return Snapshot(revision, catalog, library, outlines)


def market_of(row: MarketRow) -> Market:
    return Market(
        id=row.id,
        name=row.name,
        centre=Point(row.latitude, row.longitude),
        time_zone=row.time_zone,
        currency=row.currency,
        distance_unit=cast(DistanceUnit, row.distance_unit),
        is_demo=row.is_demo,
        cluster_radius=row.cluster_radius,
        cluster_last_zoom=row.cluster_last_zoom,
    )


def _homes(session: Session, since: int) -> dict[str, Column]:
    selected: dict[str, SQLColumnExpression[Any]] = {name: getattr(HomeRow, name) for name in FIELDS}
    selected |= {
        "market": HomeRow.market_id,
        "area": func.coalesce(AreaRow.name, HomeRow.area),
        # Splitting one string is several times quicker than the driver's reading of an array.
        "tags": func.array_to_string(HomeRow.tags, TAG_SEPARATOR),
        "attributes": HomeRow.attributes,
    }
    query = (
        select(*selected.values())
        .outerjoin_from(
            HomeRow, AreaRow, and_(AreaRow.market_id == HomeRow.market_id, AreaRow.code == HomeRow.area)
        )
        .where(HomeRow.revision > since)
    )
    shared: dict[Any, Any] = {}  # one copy in memory of each text that homes have in common
    parts: defaultdict[str, list[Column]] = defaultdict(list)
    for rows in batches(session, query):
        for name, values in zip(selected, zip(*rows, strict=True), strict=True):
            if name == "tags":
                split = (text.split(TAG_SEPARATOR) if text else () for text in values)
                column = objects(tuple(map(shared.setdefault, tags, tags)) for tags in split)
            elif name in REPEATED_TEXT:
                column = objects(map(shared.setdefault, values, values))
            else:
                column = column_of(name, values)
            parts[name].append(column)
    return {name: np.concatenate(columns) for name, columns in parts.items()}


def calendars_where(session: Session, condition: ColumnElement[bool]) -> dict[str, PackedCalendar]:
    row = CalendarRow
    query = select(row.home_id, row.first_night, row.last_night, row.blocked, row.minimums)
    return {
        home_id: PackedCalendar(day_number(first), day_number(last) if last else None, blocked, minimums)
        for rows in batches(session, query.where(condition))
        for home_id, first, last, blocked, minimums in rows
    }


def _priorities(session: Session, since: int) -> dict[str, list[Priority]]:
    """All present priorities of each home whose priorities changed."""
    row = PriorityRow
    touched = select(row.home_id).where(or_(row.added_in > since, row.removed_in > since))
    by_home: dict[str, list[Priority]] = {home_id: [] for home_id in session.scalars(touched.distinct())}
    query = select(row.home_id, row.score, row.live_from, row.live_until, row.stay_from, row.stay_until)
    present = query.where(row.home_id.in_(touched), row.removed_in.is_(None)).order_by(row.set_in, row.id)
    for rows in batches(session, present):
        for home_id, *terms in rows:
            by_home[home_id].append(Priority(*terms))
    return by_home


def _outlines(session: Session, since: int) -> dict[int, tuple[tuple[str, bytes], ...]]:
    touched = select(AreaRow.market_id).where(AreaRow.revision > since)
    outlines: defaultdict[int, list[tuple[str, bytes]]] = defaultdict(list)
    for area in session.scalars(select(AreaRow).where(AreaRow.market_id.in_(touched)).order_by(AreaRow.code)):
        outlines[area.market_id] += [(area.name, area.outline)] if area.outline else []
    return {market_id: tuple(own) for market_id, own in outlines.items()}
