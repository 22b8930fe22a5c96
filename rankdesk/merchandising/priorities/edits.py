"""Save and end priorities atomically, with optimistic concurrency so that no one's change is overwritten."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from numbers import Real

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from models import ChangeRow, PriorityRow
from rankdesk.core.actors import Actor, Right
from rankdesk.core.database.bulk import is_among
from rankdesk.core.errors import MAX_NAMED_IN_MESSAGE, ConflictError, RankdeskError
from rankdesk.core.reasons import validate_reason
from rankdesk.merchandising.priorities import stored
from rankdesk.merchandising.priorities.overrides import Override, find_overrides
from rankdesk.merchandising.priorities.stored import StoredPriority, slot_of
from rankdesk.merchandising.priorities.text import describe_priority
from rankdesk.merchandising.priorities.timeline import last_day, today_by_home
from rankdesk.search.searches import FIRST_DAY, LAST_DAY
from rankdesk.store.desk import BulkWrite, Desk
from strategies.base.phrases import count_noun, long_date
from strategies.index.homes import DEFAULT_PRIORITY
from strategies.index.priorities import Priority


@dataclass(frozen=True)
class Edit:
    """A new priority for a home. It replaces the one with the same dates, if there is one.

    `seen` is the revision that the editor was looking at: a later change to the home's priorities stops the
    save. `reason`, if given, is used instead of the batch's reason.
    """

    home_id: str
    priority: Priority
    seen: int | None = None
    reason: str | None = None


class PriorityConflictError(ConflictError):
    """The priorities of `home_ids` have changed since the revision that the editor saw."""

    def __init__(self, message: str, home_ids: list[str]) -> None:
        super().__init__(message)
        self.home_ids = home_ids


class EndedError(RankdeskError):
    """A new priority's dates have passed, so no guest would ever get it."""

    def __init__(self, edit: Edit, cause: str) -> None:
        super().__init__(cause)
        self.edit = edit


@dataclass(frozen=True)
class Saved:
    """The result of a save: its change's id, how many homes it changed, and the decisions it overrides.

    `change` is None if nothing had to change, and in a preview.
    """

    change: int | None
    homes: int
    overrides: list[Override] = field(default_factory=list)


def save_priorities(
    desk: Desk, actor: Actor, edits: Sequence[Edit], reason: str, *, as_of: date | None = None
) -> Saved:
    """Save edits as one change.

    A priority whose dates have passed is refused. If `as_of` is earlier than today, that day is used instead.
    """

    def save(write: BulkWrite) -> Saved:
        saved = write_priorities(write, edits, as_of)
        if not saved.homes:
            write.discard()
        return saved

    return desk.bulk_write(actor, "priority", save, reason)


def write_priorities(write: BulkWrite, edits: Sequence[Edit], as_of: date | None = None) -> Saved:
    """Save edits inside an open write, whose reason goes to those that have none of their own.

    Edits that the same editor has already saved are no conflict, so a save that is sent twice is one save.
    """
    for edit in edits:
        check_priority(edit.priority)
    by_slot = {slot_of(edit.home_id, edit.priority): edit for edit in edits}
    if duplicates := [
        edit for edit in edits if by_slot[slot_of(edit.home_id, edit.priority)].priority != edit.priority
    ]:
        raise RankdeskError(f"Home {duplicates[0].home_id} is given two priorities for the same dates.")
    home_ids = {edit.home_id for edit in edits}
    today = today_by_home(write.session, home_ids, as_of)
    if unknown := home_ids - today.keys():
        raise RankdeskError(f"There is no home with the id “{min(unknown)}”.")

    current = stored.current_by_slot(write.session, home_ids)
    last_dated = {existing.home_id: existing for existing in current.values() if existing.priority.is_dated}

    def changes_nothing(edit: Edit, old: StoredPriority | None) -> bool:
        if not edit.priority.is_dated:
            return edit.priority.score == (old.priority.score if old else DEFAULT_PRIORITY)
        if old is None or old.priority != edit.priority:
            return False
        # The dated priority set last wins, so setting an earlier one again is a change.
        return old is last_dated[edit.home_id] or bool(why_ended(old.priority, today[edit.home_id]))

    changed = {slot: edit for slot, edit in by_slot.items() if not changes_nothing(edit, current.get(slot))}
    seen = {edit.home_id: edit.seen for edit in edits if edit.seen is not None}
    if not changed:
        refuse_conflicts(write.session, seen, except_by=write.change.actor)
        return Saved(None, 0)
    for edit in changed.values():
        if cause := why_ended(edit.priority, today[edit.home_id]):
            raise EndedError(edit, cause)
    refuse_conflicts(write.session, seen)
    reasons = [_required_reason(edit.reason or write.change.reason) for edit in changed.values()]
    homes = {edit.home_id for edit in changed.values()}
    overrides = find_overrides(_pairs(changed.values()), current.values(), today)
    if write.is_preview:
        return Saved(None, len(homes), overrides)
    write.expect_rows(len(changed))
    stored.remove(write, [current[slot] for slot in changed if slot in current])
    revision = write.revision
    stored.add(
        write,
        (
            (edit.home_id, edit.priority, reason, revision)
            for edit, reason in zip(changed.values(), reasons, strict=True)
        ),
    )
    priorities = {edit.priority for edit in changed.values()}
    subject = f"home {min(homes)}" if len(homes) == 1 else count_noun(len(homes), "home")
    write.change.summary = f"Set the priority of {subject}" + (
        f" to {describe_priority(priorities.pop())}" if len(priorities) == 1 else ""
    )
    return Saved(revision, len(homes), overrides)


def overrides_of(
    desk: Desk, actor: Actor, edits: Sequence[Edit], as_of: date | None = None
) -> list[Override]:
    """Return the earlier decisions of staff that these unsaved edits would work against."""
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        current = stored.current_by_slot(session, {edit.home_id for edit in edits}).values()
        today = today_by_home(session, {existing.home_id for existing in current}, as_of)
    return find_overrides(_pairs(edits), current, today)


def _pairs(edits: Iterable[Edit]) -> list[tuple[str, Priority]]:
    return [(edit.home_id, edit.priority) for edit in edits]


def end_priorities(desk: Desk, actor: Actor, priorities: Sequence[StoredPriority], reason: str) -> Saved:
    """Remove priorities now, all or none. One that was replaced or ended since it was read is a conflict.

    If the actor has ended them all already, the call changes nothing and is no conflict.
    """
    homes = {priority.home_id for priority in priorities}
    if not homes:
        return Saved(None, 0)
    subject = (
        f"the priority {describe_priority(priorities[0].priority)} of home {min(homes)}"
        if len(priorities) == 1
        else f"{len(priorities):,} priorities of {count_noun(len(homes), 'home')}"
    )

    def end(write: BulkWrite) -> Saved:
        current = stored.current_by_slot(write.session, homes)
        if not any(priority.slot in current for priority in priorities):
            seen = {priority.home_id: priority.set_in for priority in priorities}
            refuse_conflicts(write.session, seen, except_by=actor.name)
            write.discard()
            return Saved(None, len(homes))
        current_ids = {existing.id for existing in current.values()}
        if gone := [priority for priority in priorities if priority.id not in current_ids]:
            refuse_conflicts(write.session, {priority.home_id: priority.set_in for priority in gone})
            raise ConflictError(f"Home {gone[0].home_id} no longer has that priority. Nothing was saved.")
        write.expect_rows(len(priorities))
        stored.remove(write, priorities)
        write.change.summary = f"Ended {subject}"
        return Saved(write.revision, len(homes))

    return desk.bulk_write(actor, "priority", end, _required_reason(reason))


def check_priority(priority: Priority) -> None:
    if cause := why_invalid(priority):
        raise RankdeskError(cause)


def why_invalid(priority: Priority) -> str | None:
    """Return why a priority's score or dates are invalid, or None if they are valid."""
    score = priority.score
    if not (isinstance(score, Real) and score in range(101)):
        return f"A priority is a whole number from 0 to 100, not {score}."
    spans = {
        "priority": (priority.live_from, priority.live_until),
        "stay": (priority.stay_from, priority.stay_until),
    }
    for name, (first, last) in spans.items():
        if first and last and last < first:
            return f"The {name}'s last day, {long_date(last)}, is before its first, {long_date(first)}."
        if any(day and not FIRST_DAY <= day <= LAST_DAY for day in (first, last)):
            return f"The {name}'s days must be in the years {FIRST_DAY.year} to {LAST_DAY.year}."
    return None


def why_ended(priority: Priority, today: date) -> str | None:
    """Return why a priority would never apply from `today` on, or None if it still can."""
    end = last_day(priority)
    if end is None or end >= max(today, priority.live_from or today):
        return None
    what = "Its last day" if end == priority.live_until else "The last night of its stays"
    when = "has passed" if end < today else "is before it starts"
    return f"No guest would get this priority. {what}, {long_date(end)}, {when}."


def _required_reason(reason: str | None) -> str:
    if not (reason := validate_reason(reason)):
        raise RankdeskError("Give a reason, so that others can tell why the priority changed.")
    return reason


def describe_conflicts(
    session: Session, seen: Mapping[str, int], except_by: str | None = None
) -> dict[str, str]:
    """Describe who did what to each home whose priorities changed after its revision in `seen`.

    Both mappings are keyed by home id. A home whose latest change is by the actor `except_by` is left out.
    """
    if not seen:
        return {}
    row = PriorityRow
    last_change = func.max(func.greatest(row.added_in, row.removed_in))
    touched = select(row.home_id, last_change).where(is_among(row.home_id, seen)).group_by(row.home_id)
    later = {
        home: change for home, change in session.execute(touched.order_by(row.home_id)) if change > seen[home]
    }
    changes = {change_id: session.get_one(ChangeRow, change_id) for change_id in set(later.values())}
    added = {
        priority.home_id: priority
        for change_id in changes
        for priority in stored.priorities_where(
            session, row.added_in == change_id, is_among(row.home_id, later)
        )
        if later[priority.home_id] == change_id
    }
    notes = {}
    for home_id, change_id in later.items():
        if changes[change_id].actor == except_by:
            continue
        new = added.get(home_id)
        action = (
            f"set home {home_id} to {describe_priority(new.priority)}" if new else f"changed home {home_id}"
        )
        reason = new.reason if new else changes[change_id].reason
        notes[home_id] = f"{changes[change_id].actor} {action}" + (f" (“{reason}”)" if reason else "")
    return notes


def refuse_conflicts(session: Session, seen: Mapping[str, int], except_by: str | None = None) -> None:
    """Raise PriorityConflictError if `describe_conflicts` finds any."""
    if notes := describe_conflicts(session, seen, except_by):
        named = list(notes.values())[:MAX_NAMED_IN_MESSAGE]
        more = (
            f"; and {count_noun(len(notes) - len(named), 'more home')} changed"
            if len(notes) > len(named)
            else ""
        )
        raise PriorityConflictError(
            f"Nothing was saved. Since you looked, {'; '.join(named)}{more}.", list(notes)
        )
