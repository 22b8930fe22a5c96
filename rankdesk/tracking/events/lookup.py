"""Finding logged searches by the id of a search, a visitor, a member or a home, or by the time."""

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

LISTED = 200
# Homes have no index in the log, which would cost an entry for each home of each search.
MOST_LOOKED_THROUGH = 100_000


@dataclass(frozen=True)
class Found:
    """The latest first. `did` has the types of each search's events.

    Where a home was found, `positions` has its position in each search, and `did` only its own events.
    `looked_back_to` is where looking for a home stopped, short of the oldest search. `stray_events` counts
    the events that name the text as their search or visitor, when no logged search does.
    """

    searches: list[SearchRow]
    did: dict[str, list[str]] = field(default_factory=dict)
    positions: dict[str, int] = field(default_factory=dict)
    looked_back_to: datetime | None = None
    stray_events: int = 0


def find_searches(
    desk: Desk, actor: Actor, text: str = "", market_id: int | None = None, until: datetime | None = None
) -> Found:
    """Those before `until` that have `text` as their id, their visitor or member, or a home they showed.

    A search's id is found whatever the market and time. Unless a market is given, a home is looked for in
    its own.
    """
    actor.require(Right.SEE_INSIDE)
    text = without_invisible(text.replace("\0", ""))
    within = [SearchRow.searched_at < until] if until else []
    with desk.read() as session:
        if not text:
            rows = _rows(session, _latest(market_id, within, LISTED))
            return Found(rows, _did(session, rows))
        in_market = [SearchRow.market_id == market_id] if market_id else []
        is_theirs = (SearchRow.visitor_id == text) | (SearchRow.member_id == text)
        of_visitor = select(SearchRow).where(is_theirs, *within, *in_market)
        named = _rows(session, select(SearchRow).filter_by(id=text))
        rows = _rows(session, of_visitor.order_by(SearchRow.searched_at.desc()).limit(LISTED))
        home_market = session.scalar(select(HomeRow.market_id).filter_by(id=text))
        positions: dict[str, int] = {}
        edge = None
        # Small whole numbers can be ids of several kinds at once.
        if home_market or not (named or rows):
            showing, positions, edge = _showing(session, text, market_id or home_market, within)
            rows = sorted({*rows, *showing}, key=lambda row: row.searched_at, reverse=True)[:LISTED]
        if not (rows := list(dict.fromkeys([*named, *rows]))):
            strays = select(func.count()).where((EventRow.search_id == text) | (EventRow.visitor_id == text))
            return Found([], looked_back_to=edge, stray_events=session.scalar(strays) or 0)
        return Found(rows, _did(session, rows, text if positions else None), positions, edge)


def _rows(session: Session, query: Select[SearchRow]) -> list[SearchRow]:
    return list(session.scalars(query))


def _latest(market_id: int | None, within: Sequence[ColumnElement[bool]], most: int) -> Select[SearchRow]:
    """A market at a time, which is how the index has them."""
    own = select(SearchRow).where(SearchRow.market_id == (market_id or MarketRow.id), *within)
    own = own.order_by(SearchRow.searched_at.desc()).limit(most)
    if market_id:
        return own
    each = aliased(SearchRow, own.correlate(MarketRow).lateral())
    return (
        select(each).select_from(MarketRow).join(each, true()).order_by(each.searched_at.desc()).limit(most)
    )


def _showing(
    session: Session, home_id: str, market_id: int | None, within: Sequence[ColumnElement[bool]]
) -> tuple[list[SearchRow], dict[str, int], datetime | None]:
    latest = aliased(SearchRow, _latest(market_id, within, MOST_LOOKED_THROUGH).subquery())
    shown = best_position(latest.id, home_id)
    query = select(latest, shown.c.position).join(shown, shown.c.position.is_not(None))
    found = session.execute(query.order_by(latest.searched_at.desc()).limit(LISTED)).all()
    edge = None
    if len(found) < LISTED:
        looked, first = session.execute(select(func.count(), func.min(latest.searched_at))).one()
        edge = first if looked == MOST_LOOKED_THROUGH else None
    return [row for row, _ in found], {row.id: position for row, position in found}, edge


def _did(session: Session, rows: list[SearchRow], home_id: str | None = None) -> dict[str, list[str]]:
    query = select(EventRow.search_id, EventRow.type, sql_condition(is_cancelled())).where(
        EventRow.search_id.in_([row.id for row in rows]), sql_condition(is_interaction())
    )
    if home_id:
        query = query.where(EventRow.home_id == home_id)
    did: defaultdict[str, list[str]] = defaultdict(list)
    for search_id, kind, cancelled in session.execute(query):
        did[search_id or ""] += [kind, "cancellation"] if cancelled else [kind]
    return dict(did)
