"""Who changed what, when and why; and undoing a change."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

from sqlalchemy import or_, select, union

from models import ChangeRow, MarketRow, PriorityRow
from rankdesk.actors import WRITES, Actor, Right
from rankdesk.desk import BulkWrite, Desk, Write
from rankdesk.errors import RankdeskError
from rankdesk.homes import checked_details, write_details
from rankdesk.imports.concerns import undoes
from rankdesk.imports.undo import LOCKS, undo_import, undo_period
from rankdesk.markets import write_settings
from rankdesk.priorities.undo import Step, steps_of, undo_priorities
from strategies.phrases import count

UNDOABLE = ("priority", "home", "market")
NIGHTLY = "rpv"  # revenue per view, whose runs are listed with the jobs


@dataclass(frozen=True)
class Change:
    id: int
    at: datetime
    actor: str
    action: str
    summary: str
    reason: str | None
    details: dict[str, Any]

    @property
    def can_be_undone(self) -> bool:
        return self.action in UNDOABLE or bool(self.details.get("can_be_undone"))


def changes(
    desk: Desk, actor: Actor, *, text: str = "", actions: Collection[str] = (), limit: int = 200
) -> list[Change]:
    """The latest first. `text` finds a home by its id, or words in the summary, the reason or the author."""
    actor.require(Right.SEE_INSIDE)
    query = select(ChangeRow).where(ChangeRow.action != NIGHTLY).order_by(ChangeRow.id.desc()).limit(limit)
    if not actor.may(Right.ADMINISTER):
        query = query.where(
            ChangeRow.action.in_(name for name, right in WRITES.items() if right is not Right.ADMINISTER)
        )
    if actions:
        query = query.where(ChangeRow.action.in_(actions))
    if text := text.strip():
        columns = (PriorityRow.added_in, PriorityRow.removed_in)
        of_home = union(*(select(column).where(PriorityRow.home_id == text) for column in columns))
        texts = (ChangeRow.summary, ChangeRow.reason, ChangeRow.actor)
        query = query.where(
            or_(ChangeRow.id.in_(of_home), *(one.icontains(text, autoescape=True) for one in texts))
        )
    with desk.read() as session:
        return [_change(row) for row in session.scalars(query)]


def recent_imports(desk: Desk, actor: Actor, limit: int = 10) -> list[Change]:
    """The latest first. An import of priorities is recorded as a change to priorities."""
    actor.require(Right.SEE_INSIDE)
    from_files = ChangeRow.action.in_(("import", "priority")), ChangeRow.details["file"].is_not(None)
    query = select(ChangeRow).where(*from_files).order_by(ChangeRow.id.desc()).limit(limit)
    with desk.read() as session:
        return [_change(row) for row in session.scalars(query)]


def priority_steps(desk: Desk, actor: Actor, change_id: int) -> list[Step]:
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        return steps_of(session, change_id)


def undone_by(desk: Desk, actor: Actor, change_id: int) -> Change | None:
    """The latest change that undid an import, wholly or in part."""
    actor.require(Right.SEE_INSIDE)
    query = select(ChangeRow).where(undoes(ChangeRow, change_id)).order_by(ChangeRow.id.desc()).limit(1)
    with desk.read() as session:
        row = session.scalar(query)
        return _change(row) if row else None


def undo(desk: Desk, actor: Actor, change_id: int, home_ids: Collection[str] | None = None) -> str:
    """Take a change back, as a change of its own, and say what was done. Later changes are never lost."""
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        row = session.get(ChangeRow, change_id)
        if row is None:
            raise RankdeskError(f"There is no change {change_id}.")
        change = _change(row)
    if not change.can_be_undone and change.details.get("kind") in ("homes", "calendar"):
        raise RankdeskError(
            "That import was made by an earlier release, which did not keep what it replaced."
        )
    if not change.can_be_undone:
        raise RankdeskError(
            "Only changes to priorities, a home or a market's settings, and imports of homes or calendars, "
            f"can be undone; this is: {change.summary}."
        )
    if change.action == "import":
        if home_ids:
            raise RankdeskError("An import is undone as a whole, not for some of its homes.")
        if change.at < datetime.now(UTC) - (period := undo_period(desk.settings)):
            raise RankdeskError(
                f"An import can be undone for {count(period.days, 'day')}, and this one is older."
            )
        return desk.bulk_write(actor, change.action, partial(_undo_import, change=change), locks=LOCKS)
    if change.action == "priority":
        return desk.bulk_write(
            actor, change.action, partial(_undo_priorities, change=change, home_ids=home_ids)
        )
    with desk.write(actor, change.action) as write:
        _undo_fields(write, change)
        return _record_undo(
            write, change, f" to home {change.details['home']}" if change.action == "home" else ""
        )


def _undo_priorities(write: BulkWrite, *, change: Change, home_ids: Collection[str] | None) -> str:
    undone, left = undo_priorities(write, change.id, home_ids)
    outcome = f" for {count(undone, 'priority', 'priorities')}"
    outcome += f"; {left:,} changed since and stayed" if left else ""
    return _record_undo(write, change, outcome)


def _undo_import(write: BulkWrite, *, change: Change) -> str:
    return _record_undo(write, change, f": {undo_import(write, change.id, change.details)}")


def _record_undo(write: Write, change: Change, outcome: str) -> str:
    write.change.summary, write.change.reason = f"Undid change {change.id}{outcome}", change.summary
    return f"{write.change.summary}."


def _undo_fields(write: Write, change: Change) -> None:
    before, after = ({name: pair[side] for name, pair in change.details["fields"].items()} for side in (0, 1))
    if change.action == "home":
        changed = write_details(write, change.details["home"], before, checked_details(after))
    elif market := write.session.get(MarketRow, change.details["market"]):
        changed = write_settings(write, market, before, after)
    else:
        raise RankdeskError("That market has been removed.")
    if not changed:
        raise RankdeskError("There is nothing to undo: it is undone already.")


def _change(row: ChangeRow) -> Change:
    return Change(row.id, row.at, row.actor, row.action, row.summary, row.reason, row.details or {})
