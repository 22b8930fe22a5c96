"""The marks on a home's chart of rank over time: changes of strategy and, for staff, of priority."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session, aliased

from models import ChangeRow, PriorityRow
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.merchandising.priorities.stored import DATE_FIELDS
from rankdesk.merchandising.priorities.text import describe_priority
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from rankdesk.store.catalog.versions import Version
from strategies.index.priorities import Priority


@dataclass(frozen=True, order=True)
class Mark:
    """One change, on the market's local day on which it took effect."""

    day: date
    kind: Literal["Strategy", "Priority"]
    text: str


def live_at(registry: StrategyRegistry, market_id: int, moment: datetime) -> Version:
    """Return the version that was live at a moment, even if it has been rolled back since."""
    publications = tuple(
        replace(publication, withdrawal=None)
        if publication.withdrawal
        and publication.withdrawal.at > moment
        and publication.live_from <= publication.withdrawal.at
        else publication
        for publication in registry.publications
    )
    return replace(registry, publications=publications).live(
        market_id, max(moment, publications[0].live_from)
    )


def marks_for(session: Session, subject: Subject, taken: Mapping[date, datetime]) -> list[Mark]:
    """Return the marks from the first snapshot until today. `taken` has when each day's was taken."""
    marks = [
        *_strategy_marks(subject),
        *(_priority_marks(session, subject, taken) if subject.is_staff_view else ()),
    ]
    first = min(taken, default=subject.today)
    marks = [mark for mark in marks if first <= mark.day <= subject.today]
    # To an owner, several changes of strategy on one day read alike.
    return sorted(marks if subject.is_staff_view else set(marks), key=lambda mark: mark.day)


def strategy_changes(
    registry: StrategyRegistry, market_id: int, now: datetime
) -> Iterator[tuple[datetime, Version, Version]]:
    """Yield each moment at which a publish or rollback changed the live version, with the old and the new."""
    relevant = [
        publication for publication in registry.publications if publication.market_id in (None, market_id)
    ]
    moments = {publication.live_from for publication in relevant} | {
        publication.withdrawal.at for publication in relevant if publication.withdrawal
    }
    before = None
    for moment in sorted(at for at in moments if at <= now):
        live = live_at(registry, market_id, moment)
        if before and live.id != before.id:
            yield moment, before, live
        before = live


def _strategy_marks(subject: Subject) -> Iterator[Mark]:
    market = subject.market
    for moment, before, live in strategy_changes(subject.snapshot.registry, market.id, subject.now):
        text = f"{live.label} went live in place of {before.label}"
        yield Mark(
            market.today(moment),
            "Strategy",
            text if subject.is_staff_view else "How homes are ranked changed",
        )


def _priority_marks(session: Session, subject: Subject, taken: Mapping[date, datetime]) -> Iterator[Mark]:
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
        description = describe_priority(Priority(row.score, *(getattr(row, name) for name in DATE_FIELDS)))
        began = today(added_at)
        if row.live_from:
            # A backdated priority shows from its first day only in snapshots that were worked out afterwards.
            shows_from = [day for day, at in taken.items() if row.live_from <= day < began and at > added_at]
            began = row.live_from if shows_from else max(began, row.live_from)
        ran_out = row.live_until + timedelta(1) if row.live_until else date.max
        ended = min(ran_out, today(removed_at) if removed_at else date.max)
        if ended < began:
            continue
        yield Mark(began, "Priority", f"Priority {description} (“{row.reason}”)")
        if ended == ran_out or row.removed_in not in additions:
            yield Mark(ended, "Priority", f"Priority {row.score} ended")
