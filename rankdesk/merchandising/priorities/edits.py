"""Saving and ending priorities, all or nothing, without overwriting what someone else just did."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from numbers import Real

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from models import ChangeRow, PriorityRow
from rankdesk.core.actors import Actor, Right
from rankdesk.core.database.bulk import is_among
from rankdesk.core.errors import NAMED_IN_MESSAGES, ConflictError, RankdeskError
from rankdesk.core.reasons import checked_reason
from rankdesk.merchandising.priorities import stored
from rankdesk.merchandising.priorities.overrides import Override, find_overrides
from rankdesk.merchandising.priorities.stored import StoredPriority, slot_of
from rankdesk.merchandising.priorities.text import describe
from rankdesk.merchandising.priorities.timeline import last_day, today_by_home
from rankdesk.search.searches import FIRST_DAY, LAST_DAY
from rankdesk.store.desk import BulkWrite, Desk
from strategies.base.phrases import count, long_date
from strategies.index.homes import DEFAULT_PRIORITY
from strategies.index.priorities import Priority


@dataclass(frozen=True)
class Edit:
    """A new priority for a home. It replaces the one with the same dates, if there is one.

    `seen` is the revision that the editor was looking at: a later change to the home's priorities stops
    the save. `reason` stands in for the reason of the batch.
    """

    home_id: str
    priority: Priority
    seen: int | None = None
    reason: str | None = None


class PriorityConflictError(ConflictError):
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
    """`change` is None if every priority was as asked already."""

    change: int | None
    homes: int
    overrides: list[Override] = field(default_factory=list)


def save_priorities(
    desk: Desk, actor: Actor, edits: Sequence[Edit], reason: str, *, as_of: date | None = None
) -> Saved:
    """Save edits as one change. A priority that has ended is refused, unless it had not on `as_of`."""

    def save(write: BulkWrite) -> Saved:
        saved = write_priorities(write, edits, as_of)
        if not saved.homes:
            write.discard()
        return saved

    return desk.bulk_write(actor, "priority", save, reason)


def write_priorities(write: BulkWrite, edits: Sequence[Edit], as_of: date | None = None) -> Saved:
    """Save edits in a change, whose reason goes to those that have none of their own.

    Edits that their editor has saved already are no conflict, so a save that is sent twice is one save.
    """
    for edit in edits:
        check_priority(edit.priority)
    by_slot = {slot_of(edit.home_id, edit.priority): edit for edit in edits}
    if twice := [
        edit for edit in edits if by_slot[slot_of(edit.home_id, edit.priority)].priority != edit.priority
    ]:
        raise RankdeskError(f"Home {twice[0].home_id} is given two priorities for the same dates.")
    home_ids = {edit.home_id for edit in edits}
    today = today_by_home(write.session, home_ids, as_of)
    if unknown := home_ids - today.keys():
        raise RankdeskError(f"There is no home with the id “{min(unknown)}”.")

    present = stored.present_by_slot(write.session, home_ids)
    last_dated = {one.home_id: one for one in present.values() if one.priority.is_dated}

    def changes_nothing(edit: Edit, old: StoredPriority | None) -> bool:
        if not edit.priority.is_dated:
            return edit.priority.score == (old.priority.score if old else DEFAULT_PRIORITY)
        if old is None or old.priority != edit.priority:
            return False
        # Setting a dated one again puts it ahead of any that were set since.
        return old is last_dated[edit.home_id] or bool(why_ended(old.priority, today[edit.home_id]))

    changed = {slot: edit for slot, edit in by_slot.items() if not changes_nothing(edit, present.get(slot))}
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
    overrides = find_overrides(_pairs(changed.values()), present.values(), today)
    if write.is_preview:
        return Saved(None, len(homes), overrides)
    write.expect(len(changed))
    stored.remove(write, [present[slot] for slot in changed if slot in present])
    revision = write.revision
    stored.add(
        write,
        (
            (edit.home_id, edit.priority, why, revision)
            for edit, why in zip(changed.values(), reasons, strict=True)
        ),
    )
    priorities = {edit.priority for edit in changed.values()}
    whose = f"home {min(homes)}" if len(homes) == 1 else count(len(homes), "home")
    write.change.summary = f"Set the priority of {whose}" + (
        f" to {describe(priorities.pop())}" if len(priorities) == 1 else ""
    )
    return Saved(revision, len(homes), overrides)


def overrides_of(
    desk: Desk, actor: Actor, edits: Sequence[Edit], as_of: date | None = None
) -> list[Override]:
    """The decisions of staff that unsaved edits would work against."""
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        present = stored.present_by_slot(session, {edit.home_id for edit in edits}).values()
        today = today_by_home(session, {one.home_id for one in present}, as_of)
    return find_overrides(_pairs(edits), present, today)


def _pairs(edits: Iterable[Edit]) -> list[tuple[str, Priority]]:
    return [(edit.home_id, edit.priority) for edit in edits]


def end_priorities(desk: Desk, actor: Actor, priorities: Sequence[StoredPriority], reason: str) -> Saved:
    """Remove priorities now. Any that has been replaced or ended since it was read stops all of it.

    If the actor has ended them all already, it changes nothing and is no conflict.
    """
    homes = {one.home_id for one in priorities}
    if not homes:
        return Saved(None, 0)
    what = (
        f"the priority {describe(priorities[0].priority)} of home {min(homes)}"
        if len(priorities) == 1
        else f"{len(priorities):,} priorities of {count(len(homes), 'home')}"
    )

    def end(write: BulkWrite) -> Saved:
        present = stored.present_by_slot(write.session, homes)
        if not any(one.slot in present for one in priorities):
            seen = {one.home_id: one.set_in for one in priorities}
            refuse_conflicts(write.session, seen, except_by=actor.name)
            write.discard()
            return Saved(None, len(homes))
        present_ids = {one.id for one in present.values()}
        if gone := [one for one in priorities if one.id not in present_ids]:
            refuse_conflicts(write.session, {one.home_id: one.set_in for one in gone})
            raise ConflictError(f"Home {gone[0].home_id} no longer has that priority. Nothing was saved.")
        write.expect(len(priorities))
        stored.remove(write, priorities)
        write.change.summary = f"Ended {what}"
        return Saved(write.revision, len(homes))

    return desk.bulk_write(actor, "priority", end, _required_reason(reason))


def check_priority(priority: Priority) -> None:
    if cause := why_invalid(priority):
        raise RankdeskError(cause)


def why_invalid(priority: Priority) -> str | None:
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
    """The refusal of a priority that would never apply from `today` on."""
    end = last_day(priority)
    if end is None or end >= max(today, priority.live_from or today):
        return None
    what = "Its last day" if end == priority.live_until else "The last night of its stays"
    when = "has passed" if end < today else "is before it starts"
    return f"No guest would get this priority. {what}, {long_date(end)}, {when}."


def _required_reason(reason: str | None) -> str:
    if not (reason := checked_reason(reason)):
        raise RankdeskError("Give a reason, so that others can tell why the priority changed.")
    return reason


def conflicts(session: Session, seen: Mapping[str, int], except_by: str | None = None) -> dict[str, str]:
    """Who did what to each home whose priorities have changed since the revision that was seen."""
    if not seen:
        return {}
    row = PriorityRow
    last = func.max(func.greatest(row.added_in, row.removed_in))
    touched = select(row.home_id, last).where(is_among(row.home_id, seen)).group_by(row.home_id)
    later = {
        home: change for home, change in session.execute(touched.order_by(row.home_id)) if change > seen[home]
    }
    changes = {number: session.get_one(ChangeRow, number) for number in set(later.values())}
    added = {
        one.home_id: one
        for number in changes
        for one in stored.priorities_where(session, row.added_in == number, is_among(row.home_id, later))
        if later[one.home_id] == number
    }
    notes = {}
    for home_id, number in later.items():
        if changes[number].actor == except_by:
            continue
        new = added.get(home_id)
        did = f"set home {home_id} to {describe(new.priority)}" if new else f"changed home {home_id}"
        why = new.reason if new else changes[number].reason
        notes[home_id] = f"{changes[number].actor} {did}" + (f" (“{why}”)" if why else "")
    return notes


def refuse_conflicts(session: Session, seen: Mapping[str, int], except_by: str | None = None) -> None:
    if notes := conflicts(session, seen, except_by):
        named = list(notes.values())[:NAMED_IN_MESSAGES]
        more = f"; and {count(len(notes) - len(named), 'more home')} changed" * (len(notes) > len(named))
        raise PriorityConflictError(
            f"Nothing was saved. Since you looked, {'; '.join(named)}{more}.", list(notes)
        )
