"""The changes that a home's rank over time is marked with: of strategy, and for staff of priority."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session, aliased

from models import ChangeRow, PriorityRow
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.merchandising.priorities.stored import DATES
from rankdesk.merchandising.priorities.text import describe
from rankdesk.store.catalog.strategy_registry import Library
from rankdesk.store.catalog.versions import Version
from strategies.index.priorities import Priority


@dataclass(frozen=True, order=True)
class Mark:
    day: date
    kind: Literal["Strategy", "Priority"]
    text: str


def live_at(library: Library, market_id: int, moment: datetime) -> Version:
    """What guests got at a moment, even if it has been rolled back since."""
    then = tuple(
        replace(one, withdrawal=None)
        if one.withdrawal and one.withdrawal.at > moment and one.live_from <= one.withdrawal.at
        else one
        for one in library.publications
    )
    return replace(library, publications=then).live(market_id, max(moment, then[0].live_from))


def marks_for(session: Session, subject: Subject, taken: Mapping[date, datetime]) -> list[Mark]:
    """The marks from the first of some snapshots, given as when each day's was taken, until today."""
    marks = [*_strategies(subject), *(_priorities(session, subject, taken) if subject.inside else ())]
    first = min(taken, default=subject.today)
    marks = [mark for mark in marks if first <= mark.day <= subject.today]
    # To an owner, several changes of strategy on one day read alike.
    return sorted(marks if subject.inside else set(marks), key=lambda mark: mark.day)


def strategy_changes(
    library: Library, market_id: int, now: datetime
) -> Iterator[tuple[datetime, Version, Version]]:
    """Each moment at which a publish or rollback changed what guests get, and from what to what."""
    relevant = [one for one in library.publications if one.market_id in (None, market_id)]
    moments = {one.live_from for one in relevant} | {one.withdrawal.at for one in relevant if one.withdrawal}
    before = None
    for moment in sorted(one for one in moments if one <= now):
        live = live_at(library, market_id, moment)
        if before and live.id != before.id:
            yield moment, before, live
        before = live


def _strategies(subject: Subject) -> Iterator[Mark]:
    market = subject.market
    for moment, before, live in strategy_changes(subject.snapshot.library, market.id, subject.now):
        named = f"{live.label} went live in place of {before.label}"
        yield Mark(
            market.today(moment), "Strategy", named if subject.inside else "How homes are ranked changed"
        )


def _priorities(session: Session, subject: Subject, taken: Mapping[date, datetime]) -> Iterator[Mark]:
    added, removed = aliased(ChangeRow), aliased(ChangeRow)
    query = (
        select(PriorityRow, added.at, removed.at)
        .join(added, added.id == PriorityRow.added_in)
        .outerjoin(removed, removed.id == PriorityRow.removed_in)
        .where(PriorityRow.home_id == subject.id)
        .order_by(PriorityRow.id)
    )
    rows = session.execute(query).all()
    additions = {row.added_in for row, _, _ in rows}
    today = subject.market.today
    for row, added_at, removed_at in rows:
        words = describe(Priority(row.score, *(getattr(row, name) for name in DATES)))
        began = today(added_at)
        if row.live_from:
            # A backdated priority shows from its first day only in snapshots that were worked out afterwards.
            shows_from = [day for day, at in taken.items() if row.live_from <= day < began and at > added_at]
            began = row.live_from if shows_from else max(began, row.live_from)
        ran_out = row.live_until + timedelta(1) if row.live_until else date.max
        ended = min(ran_out, today(removed_at) if removed_at else date.max)
        if ended < began:
            continue
        yield Mark(began, "Priority", f"Priority {words} (“{row.reason}”)")
        if ended == ran_out or row.removed_in not in additions:
            yield Mark(ended, "Priority", f"Priority {row.score} ended")
