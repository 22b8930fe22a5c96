"""Loading what changed since a snapshot was taken."""

from collections import defaultdict
from dataclasses import replace
from typing import cast

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from models import AreaRow, ChangeRow, MarketRow, PriorityRow
from rankdesk.core.database.bulk import fetch_in_batches
from rankdesk.core.database.revisions import latest_revision
from rankdesk.store.catalog.calendars import queued_calendars_since
from rankdesk.store.catalog.columns import calendars_since, homes_since
from rankdesk.store.catalog.learned import learned_since
from rankdesk.store.catalog.memory import release_memory
from rankdesk.store.catalog.reposts import repost_groups_since
from rankdesk.store.catalog.scores import with_rpv_scores
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from strategies.base.geo import Point
from strategies.base.markets import DistanceUnit, Market, Period
from strategies.index.calendar import CalendarBatch
from strategies.index.priorities import Priority
from strategies.index.text import fold

# The parts of a snapshot that each frequent action can affect. Any other action reloads `ALL_PARTS`.
PARTS_BY_ACTION: dict[str, set[str]] = {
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
ALL_PARTS = {"homes", "calendars", "priorities", "settings"}


def catch_up(session: Session, old: Snapshot) -> Snapshot:
    """Return the current snapshot, built from `old` and the rows that changed after it.

    Everything is reloaded after homes were deleted or the revision went back. The session must see one state
    of the database throughout.
    """
    revision = latest_revision(session)
    if revision == old.revision:
        return old
    actions = session.execute(
        select(ChangeRow.action, ChangeRow.removes_homes).where(ChangeRow.id > old.revision).distinct()
    ).all()
    touched = {part for action, _ in actions for part in PARTS_BY_ACTION.get(action, ALL_PARTS)}
    if not old.revision or revision < old.revision or any(removes for _, removes in actions):
        old, touched = Snapshot(), ALL_PARTS
    if not touched:
        return old.unchanged_at(revision)
    since, registry, outlines, markets = old.revision, old.registry, old.outlines, None
    renamed_areas = old.renamed_areas
    if "settings" in touched:
        renamed_areas = load_renamed_areas(session)
        registry, outlines = StrategyRegistry.load(session), outlines | _outlines_since(session, since)
        markets = list(load_markets(session).values())
    if replaces_columns := bool(touched - {"settings", "log"}):
        release_memory()
    catalog = old.catalog.with_changes(
        markets=markets,
        homes=homes_since(session, since) if "homes" in touched else None,
        priorities=_priorities_since(session, since) if "priorities" in touched else None,
    )
    if "homes" in touched and (groups := repost_groups_since(session, since)):
        catalog = catalog.with_changes(homes=groups)
    if "settings" in touched:
        catalog = replace(catalog, learned=learned_since(session, catalog.learned, since))
    if "calendars" in touched:  # a separate step, so that the homes' raw columns are freed first
        catalog = catalog.with_changes(calendars=calendars_since(session, since))
        if queued := queued_calendars_since(session, since):
            catalog = catalog.with_changes(calendars=[CalendarBatch.of(queued)])
    if touched & {"scores", "homes", "settings"}:
        catalog = with_rpv_scores(session, catalog, old.catalog.homes)
    if replaces_columns:
        release_memory()
    return Snapshot(revision, catalog, registry, outlines, renamed_areas)


def load_markets(session: Session) -> dict[int, Market]:
    return {row.id: market_from_row(row) for row in session.scalars(select(MarketRow))}


def market_from_row(row: MarketRow) -> Market:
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
        service_fee=row.service_fee or 0.0,
    )


def _priorities_since(session: Session, since: int) -> dict[str, list[Priority]]:
    """Load all current priorities of each home whose priorities changed after revision `since`."""
    row = PriorityRow
    query = select(row.home_id, row.score, row.live_from, row.live_until, row.stay_from, row.stay_until)
    current = query.where(row.removed_in.is_(None)).order_by(row.set_in, row.id)
    by_home: defaultdict[str, list[Priority]] = defaultdict(list)
    if since:
        touched = select(row.home_id).where(or_(row.added_in > since, row.removed_in > since))
        by_home.update((home_id, []) for home_id in session.scalars(touched.distinct()))
        current = current.where(row.home_id.in_(touched))
    for rows in fetch_in_batches(session, current):
        for home_id, *terms in rows:
            by_home[home_id].append(Priority(*terms))
    return by_home


def load_renamed_areas(session: Session) -> dict[int, dict[str, str]]:
    """Map each market's former area names, folded, to the current ones."""
    renamed: defaultdict[int, dict[str, str]] = defaultdict(dict)
    areas = select(AreaRow.market_id, AreaRow.name, AreaRow.former_names).where(AreaRow.former_names != [])
    for market_id, name, former_names in session.execute(areas.order_by(AreaRow.revision)):
        renamed[market_id] |= dict.fromkeys(map(fold, former_names), name)
    return dict(renamed)


def _outlines_since(session: Session, since: int) -> dict[int, tuple[tuple[str, bytes], ...]]:
    """Load all area outlines of each market in which an area changed after revision `since`."""
    touched = select(AreaRow.market_id).where(AreaRow.revision > since)
    outlines: defaultdict[int, list[tuple[str, bytes]]] = defaultdict(list)
    for area in session.scalars(select(AreaRow).where(AreaRow.market_id.in_(touched)).order_by(AreaRow.code)):
        outlines[area.market_id] += [(area.name, area.outline)] if area.outline else []
    return {market_id: tuple(market_outlines) for market_id, market_outlines in outlines.items()}
