"""The audit log: list who changed what, when and why, and undo a change."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, CompoundSelect, SQLColumnExpression, exists, func, or_, select, union

from models import ChangeRow, HomeChangeRow, MarketRow, PriorityRow
from rankdesk.core.actors import RIGHT_BY_ACTION, Actor, Right
from rankdesk.core.database.bulk import is_among
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.concerns import undoes_import
from rankdesk.ingest.undo import LOCKS, undo_import, undo_period
from rankdesk.inventory.homes import validate_details, write_details
from rankdesk.inventory.markets import write_settings
from rankdesk.merchandising.priorities.undo import PriorityStep, steps_of, undo_priorities
from rankdesk.store.desk import BulkWrite, Desk, Write
from strategies.base.phrases import count_noun
from strategies.index.text import KEYBOARD_MARKS, tokenize, without_invisible

FIELD_EDIT_ACTIONS = ("home", "market")  # actions that record each field's value before and after
UNDOABLE_ACTIONS = ("priority", *FIELD_EDIT_ACTIONS)
# Actions whose summary lists the homes' ids, when there are few.
ACTIONS_NAMING_HOMES = ("home", "homes", "availability", "repost")
RPV_ACTION = "rpv"  # refreshes of revenue per view, which are listed with the jobs instead
# An import of priorities is recorded as a change to priorities.
IS_FROM_FILE = ChangeRow.action.in_(("import", "priority")) & ChangeRow.details["file"].is_not(None)


@dataclass(frozen=True)
class Change:
    """One entry of the audit log. Its `id` is the revision that the change created."""

    id: int
    at: datetime
    actor: str
    action: str
    summary: str
    reason: str | None
    details: dict[str, Any]

    @property
    def can_be_undone(self) -> bool:
        return self.action in UNDOABLE_ACTIONS or bool(self.details.get("can_be_undone"))


def list_changes(
    desk: Desk, actor: Actor, *, text: str = "", actions: Collection[str] = (), limit: int = 200
) -> list[Change]:
    """List changes, the latest first.

    `text` is a home's id or name, or part of a change's summary, author or reason, or of a priority's reason.
    """
    actor.require(Right.SEE_INSIDE)
    query = select(ChangeRow).where(ChangeRow.action != RPV_ACTION).order_by(ChangeRow.id.desc()).limit(limit)
    if not actor.may(Right.ADMINISTER):
        query = query.where(
            ChangeRow.action.in_(
                name for name, right in RIGHT_BY_ACTION.items() if right is not Right.ADMINISTER
            )
        )
    if actions:
        is_wanted: ColumnElement[bool] = ChangeRow.action.in_(actions)
        query = query.where(is_wanted | IS_FROM_FILE if "import" in actions else is_wanted)
    if text := without_invisible(text):
        query = query.where(or_(_contains_text(text), _touches_homes([text, *_homes_named(desk, text)])))
    with desk.read() as session:
        return [_change_from_row(row) for row in session.scalars(query)]


def _contains_text(text: str) -> ColumnElement[bool]:
    """Build the SQL condition that a change, or the reason of a priority that it set, contains `text`.

    Case is ignored, and typographic quotes and dashes match their keyboard forms.
    """
    typed = text.translate(KEYBOARD_MARKS)
    marks = {chr(code): mark for code, mark in KEYBOARD_MARKS.items() if mark in typed}

    def contains(column: SQLColumnExpression[Any]) -> ColumnElement[bool]:
        normalized = func.translate(column, "".join(marks), "".join(marks.values())) if marks else column
        return normalized.icontains(typed, autoescape=True)

    by_priority = ChangeRow.id.in_(select(PriorityRow.added_in).where(contains(PriorityRow.reason)))
    return or_(
        contains(ChangeRow.summary), contains(ChangeRow.reason), contains(ChangeRow.actor), by_priority
    )


def _homes_named(desk: Desk, text: str) -> list[str]:
    """Return the ids of the homes whose name matches every word of `text` as a word prefix.

    So "Ana" does not find "Savannah".
    """
    if not (tokens := tokenize(text)):
        return []
    homes = desk.snapshot().catalog.homes
    names = homes.derived(
        "words of names", ["name"], lambda: [f" {' '.join(tokenize(name or ''))}" for name in homes["name"]]
    )
    rows: Sequence[int] = range(len(names))
    for prefix in (f" {word}" for word in tokens):
        rows = [row for row in rows if prefix in names[row]]
    return [homes["id"][row] for row in rows]


def _touches_homes(home_ids: list[str]) -> ColumnElement[bool]:
    """Build the SQL condition that a change concerns one of these homes.

    It does if it set or ended the home's priority, changed its details, or has its id in the summary.
    """
    columns = (PriorityRow.added_in, PriorityRow.removed_in)
    revisions: CompoundSelect[Any] = union(
        *(select(column).where(is_among(PriorityRow.home_id, home_ids)) for column in columns),
        select(HomeChangeRow.revision).where(is_among(HomeChangeRow.home_id, home_ids)),
    )
    listed = func.translate(func.substring(ChangeRow.summary, " homes? (.*)"), ",:", "")
    word = func.unnest(func.string_to_array(listed, " ")).column_valued()
    is_named = exists(select(word).where(is_among(word, home_ids)))
    return or_(ChangeRow.id.in_(revisions), ChangeRow.action.in_(ACTIONS_NAMING_HOMES) & is_named)


def recent_imports(desk: Desk, actor: Actor, limit: int = 10) -> list[Change]:
    """List the imports of files, the latest first."""
    actor.require(Right.SEE_INSIDE)
    query = select(ChangeRow).where(IS_FROM_FILE).order_by(ChangeRow.id.desc()).limit(limit)
    with desk.read() as session:
        return [_change_from_row(row) for row in session.scalars(query)]


def priority_steps(desk: Desk, actor: Actor, change_id: int) -> list[PriorityStep]:
    """List each priority that a change set or ended, with its value before, after and now."""
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        return steps_of(session, change_id)


def undone_by(desk: Desk, actor: Actor, change_id: int) -> Change | None:
    """Return the latest change that undid this one, or None.

    For an import, a partial undo counts. For an edit of a home or market, the undo counts only while it has
    not been undone itself.
    """
    actor.require(Right.SEE_INSIDE)
    undoes_edit = ChangeRow.action.in_(FIELD_EDIT_ACTIONS) & ChangeRow.summary.regexp_match(
        f"^{_undo_summary_prefix(change_id)}( |$)"
    )
    query = select(ChangeRow).where(
        ChangeRow.id > change_id, undoes_import(ChangeRow, change_id) | undoes_edit
    )
    with desk.read() as session:
        row = session.scalar(query.order_by(ChangeRow.id.desc()).limit(1))
        undoing = _change_from_row(row) if row else None
    return (
        None
        if undoing and undoing.action in FIELD_EDIT_ACTIONS and undone_by(desk, actor, undoing.id)
        else undoing
    )


def undo(desk: Desk, actor: Actor, change_id: int, home_ids: Collection[str] | None = None) -> str:
    """Undo a change by recording a new one, and return a sentence saying what was done.

    Later changes are never lost. `home_ids` limits the undo of a change to priorities to those homes.
    """
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        row = session.get(ChangeRow, change_id)
        if row is None:
            raise RankdeskError(f"There is no change {change_id}.")
        change = _change_from_row(row)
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
                f"An import can be undone for {count_noun(period.days, 'day')}, and this one is older."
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
    undone, skipped = undo_priorities(write, change.id, home_ids)
    outcome = f" for {count_noun(undone, 'priority', 'priorities')}"
    outcome += f"; {skipped:,} changed since and stayed" if skipped else ""
    return _record_undo(write, change, outcome)


def _undo_import(write: BulkWrite, *, change: Change) -> str:
    return _record_undo(write, change, f": {undo_import(write, change.id, change.details)}")


def _record_undo(write: Write, change: Change, outcome: str) -> str:
    write.change.summary, write.change.reason = _undo_summary_prefix(change.id) + outcome, change.summary
    return f"{write.change.summary}."


def _undo_summary_prefix(change_id: int) -> str:
    return f"Undid change {change_id}"


def _undo_fields(write: Write, change: Change) -> None:
    """Restore the old values of an edit to a home or a market's settings."""
    before, after = ({name: pair[side] for name, pair in change.details["fields"].items()} for side in (0, 1))
    if change.action == "home":
        changed = write_details(write, change.details["home"], before, validate_details(after))
    elif market := write.session.get(MarketRow, change.details["market"]):
        changed = write_settings(write, market, before, after)
    else:
        raise RankdeskError("That market has been removed.")
    if not changed:
        raise RankdeskError("There is nothing to undo: it is undone already.")


def _change_from_row(row: ChangeRow) -> Change:
    return Change(row.id, row.at, row.actor, row.action, row.summary, row.reason, row.details or {})
