"""Loading what changed since a snapshot was taken."""

from collections import defaultdict
from dataclasses import replace
from typing import cast

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from models import AreaRow, ChangeRow, MarketRow, PriorityRow
from rankdesk.core.database.bulk import batches
from rankdesk.core.database.revisions import latest_revision
from rankdesk.store.catalog.calendars import queued_calendars_since
from rankdesk.store.catalog.columns import calendars_since, homes_since
from rankdesk.store.catalog.learned import learned_since
from rankdesk.store.catalog.memory import release_memory
from rankdesk.store.catalog.reposts import repost_groups_since
from rankdesk.store.catalog.scores import with_scores
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.strategy_registry import Library
from strategies.base.geo import Point
from strategies.base.markets import DistanceUnit, Market, Period
from strategies.index.calendar import CalendarBatch
from strategies.index.priorities import Priority
from strategies.index.text import fold

# All that the frequent kinds of change can touch. After any other kind, everything is looked at.
TOUCHES: dict[str, set[str]] = {
    "priority": {"priorities"},
    "home": {"homes"},
    "homes": {"homes"},
    "availability": {"calendars"},
    "repost": {"homes"},
    "strategy": {"settings"},
    "publish": {"settings"},
    "experiment": {"settings"},
    "training": {"settings"},
    "rpv": {"scores"},
    "account": set(),
    "key": set(),
    "member": {"log"},
    "support": set(),
    "forecast": set(),
    "job": set(),
}
EVERYTHING = {"homes", "calendars", "priorities", "settings"}


def catch_up(session: Session, old: Snapshot) -> Snapshot:
    """The present snapshot. The session must see one state of the database throughout."""
    revision = latest_revision(session)
    if revision == old.revision:
        return old
    kinds = session.execute(
        select(ChangeRow.action, ChangeRow.removes_homes).where(ChangeRow.id > old.revision).distinct()
    ).all()
    touched = {part for action, _ in kinds for part in TOUCHES.get(action, EVERYTHING)}
    if not old.revision or revision < old.revision or any(removes for _, removes in kinds):
        old, touched = Snapshot(), EVERYTHING
    if not touched:
        return old.unchanged_at(revision)
    since, library, outlines, markets = old.revision, old.library, old.outlines, None
    renamed_areas = old.renamed_areas
    if "settings" in touched:
        renamed_areas = load_renamed_areas(session)
        library, outlines = Library.load(session), outlines | _outlines(session, since)
        markets = list(load_markets(session).values())
    if moves_memory := bool(touched - {"settings", "log"}):
        release_memory()
    catalog = old.catalog.changed(
        markets=markets,
        homes=homes_since(session, since) if "homes" in touched else None,
        priorities=_priorities(session, since) if "priorities" in touched else None,
    )
    if "homes" in touched and (groups := repost_groups_since(session, since)):
        catalog = catalog.changed(homes=groups)
    if "settings" in touched:
        catalog = replace(catalog, learned=learned_since(session, catalog.learned, since))
    if "calendars" in touched:  # apart, so that the homes as they were read are freed first
        catalog = catalog.changed(calendars=calendars_since(session, since))
        if queued := queued_calendars_since(session, since):
            catalog = catalog.changed(calendars=[CalendarBatch.of(queued)])
    if touched & {"scores", "homes", "settings"}:
        catalog = with_scores(session, catalog, old.catalog.homes)
    if moves_memory:
        release_memory()
    return Snapshot(revision, catalog, library, outlines, renamed_areas)


def load_markets(session: Session) -> dict[int, Market]:
    return {row.id: market_of(row) for row in session.scalars(select(MarketRow))}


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
        page_size=row.page_size,
        former_names=tuple(row.former_names or ()),
        lets_by=cast(Period, row.lets_by),
        needs_calendar=bool(row.needs_calendar),
    )


def _priorities(session: Session, since: int) -> dict[str, list[Priority]]:
    """All present priorities of each home whose priorities changed."""
    row = PriorityRow
    query = select(row.home_id, row.score, row.live_from, row.live_until, row.stay_from, row.stay_until)
    present = query.where(row.removed_in.is_(None)).order_by(row.set_in, row.id)
    by_home: defaultdict[str, list[Priority]] = defaultdict(list)
    if since:
        touched = select(row.home_id).where(or_(row.added_in > since, row.removed_in > since))
        by_home.update((home_id, []) for home_id in session.scalars(touched.distinct()))
        present = present.where(row.home_id.in_(touched))
    for rows in batches(session, present):
        for home_id, *terms in rows:
            by_home[home_id].append(Priority(*terms))
    return by_home


def load_renamed_areas(session: Session) -> dict[int, dict[str, str]]:
    renamed: defaultdict[int, dict[str, str]] = defaultdict(dict)
    areas = select(AreaRow.market_id, AreaRow.name, AreaRow.former_names).where(AreaRow.former_names != [])
    for market_id, name, former_names in session.execute(areas.order_by(AreaRow.revision)):
        renamed[market_id] |= dict.fromkeys(map(fold, former_names), name)
    return dict(renamed)


def _outlines(session: Session, since: int) -> dict[int, tuple[tuple[str, bytes], ...]]:
    touched = select(AreaRow.market_id).where(AreaRow.revision > since)
    outlines: defaultdict[int, list[tuple[str, bytes]]] = defaultdict(list)
    for area in session.scalars(select(AreaRow).where(AreaRow.market_id.in_(touched)).order_by(AreaRow.code)):
        outlines[area.market_id] += [(area.name, area.outline)] if area.outline else []
    return {market_id: tuple(own) for market_id, own in outlines.items()}
