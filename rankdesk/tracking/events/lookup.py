"""Find logged searches by the id of a search, a visitor, a member or a home, or by their time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import ColumnElement, Select, func, select, true
from sqlalchemy.orm import Session, aliased

from models import EventRow, HomeRow, MarketRow, SearchRow
from rankdesk.core.actors import Actor, Right
from rankdesk.store.desk import Desk
from rankdesk.tracking.attribution import is_cancelled, is_interaction, sql_condition
from rankdesk.tracking.impressions import best_position
from strategies.index.text import without_invisible

MAX_LISTED = 200
# The latest searches scanned for a home. An index would cost an entry for each home of each search.
MAX_SCANNED = 100_000


@dataclass(frozen=True)
class FoundSearches:
    """The searches that a look-up found, the latest first.

    `event_types` has the types of each search's events. Where a home was found, `positions` has its position
    in each search, and `event_types` only that home's events. `looked_back_to` is where the scan for a home
    stopped, if short of the oldest search. `stray_events` counts the events that name the text as their
    search or visitor, when no logged search does.
    """

    searches: list[SearchRow]
    event_types: dict[str, list[str]] = field(default_factory=dict)
    positions: dict[str, int] = field(default_factory=dict)
    looked_back_to: datetime | None = None
    stray_events: int = 0


def find_searches(
    desk: Desk, actor: Actor, text: str = "", market_id: int | None = None, until: datetime | None = None
) -> FoundSearches:
    """Find the searches before `until` that have `text` as their id, visitor or member, or showed that home.

    With no text, list the latest. A search's id is found whatever the market and time. Unless a market is
    given, a home is looked for in its own.
    """
    actor.require(Right.SEE_INSIDE)
    text = without_invisible(text.replace("\0", ""))
    within = [SearchRow.searched_at < until] if until else []
    with desk.read() as session:
        if not text:
            rows = _rows(session, _latest_query(market_id, within, MAX_LISTED))
            return FoundSearches(rows, _event_types(session, rows))
        in_market = [SearchRow.market_id == market_id] if market_id else []
        is_of_guest = (SearchRow.visitor_id == text) | (SearchRow.member_id == text)
        of_visitor = select(SearchRow).where(is_of_guest, *within, *in_market)
        named = _rows(session, select(SearchRow).filter_by(id=text))
        rows = _rows(session, of_visitor.order_by(SearchRow.searched_at.desc()).limit(MAX_LISTED))
        home_market = session.scalar(select(HomeRow.market_id).filter_by(id=text))
        positions: dict[str, int] = {}
        looked_back_to = None
        # Small whole numbers can be ids of several kinds at once.
        if home_market or not (named or rows):
            showing, positions, looked_back_to = _searches_showing(
                session, text, market_id or home_market, within
            )
            rows = sorted({*rows, *showing}, key=lambda row: row.searched_at, reverse=True)[:MAX_LISTED]
        if not (rows := list(dict.fromkeys([*named, *rows]))):
            strays = select(func.count()).where((EventRow.search_id == text) | (EventRow.visitor_id == text))
            return FoundSearches([], looked_back_to=looked_back_to, stray_events=session.scalar(strays) or 0)
        return FoundSearches(
            rows, _event_types(session, rows, text if positions else None), positions, looked_back_to
        )


def _rows(session: Session, query: Select[SearchRow]) -> list[SearchRow]:
    return list(session.scalars(query))


def _latest_query(
    market_id: int | None, within: Sequence[ColumnElement[bool]], limit: int
) -> Select[SearchRow]:
    """Build the query for the latest searches. It reads one market at a time, to use the index."""
    in_market = select(SearchRow).where(SearchRow.market_id == (market_id or MarketRow.id), *within)
    in_market = in_market.order_by(SearchRow.searched_at.desc()).limit(limit)
    if market_id:
        return in_market
    per_market = aliased(SearchRow, in_market.correlate(MarketRow).lateral())
    return (
        select(per_market)
        .select_from(MarketRow)
        .join(per_market, true())
        .order_by(per_market.searched_at.desc())
        .limit(limit)
    )


def _searches_showing(
    session: Session, home_id: str, market_id: int | None, within: Sequence[ColumnElement[bool]]
) -> tuple[list[SearchRow], dict[str, int], datetime | None]:
    """Return the latest searches that showed a home, its position in each, and where the scan stopped."""
    latest = aliased(SearchRow, _latest_query(market_id, within, MAX_SCANNED).subquery())
    shown = best_position(latest.id, home_id)
    query = select(latest, shown.c.position).join(shown, shown.c.position.is_not(None))
    found = session.execute(query.order_by(latest.searched_at.desc()).limit(MAX_LISTED)).all()
    looked_back_to = None
    if len(found) < MAX_LISTED:
        scanned, first = session.execute(select(func.count(), func.min(latest.searched_at))).one()
        looked_back_to = first if scanned == MAX_SCANNED else None
    return [row for row, _ in found], {row.id: position for row, position in found}, looked_back_to


def _event_types(session: Session, rows: list[SearchRow], home_id: str | None = None) -> dict[str, list[str]]:
    query = select(EventRow.search_id, EventRow.type, sql_condition(is_cancelled())).where(
        EventRow.search_id.in_([row.id for row in rows]), sql_condition(is_interaction())
    )
    if home_id:
        query = query.where(EventRow.home_id == home_id)
    types: defaultdict[str, list[str]] = defaultdict(list)
    for search_id, kind, cancelled in session.execute(query):
        types[search_id or ""] += [kind, "cancellation"] if cancelled else [kind]
    return dict(types)
