"""Import priorities from a spreadsheet: an edited export, or any table of ids and priorities."""

import re
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
from sqlalchemy import or_
from sqlalchemy.orm import Session

from models import PriorityRow
from rankdesk.core.actors import Actor, Right
from rankdesk.core.database.locks import Lock
from rankdesk.core.errors import MAX_NAMED_IN_MESSAGE, RankdeskError
from rankdesk.core.reasons import MAX_REASON_LENGTH, validate_reason
from rankdesk.ingest.kinds.priority_columns import PRIORITIES, day_column
from rankdesk.ingest.known_homes import require_homes
from rankdesk.ingest.options import DEFAULTS, Options
from rankdesk.ingest.parsing.layout import Layout, parses_well
from rankdesk.ingest.parsing.table import Table
from rankdesk.ingest.pipeline import import_table
from rankdesk.ingest.report import MAX_LISTED, Listing, Outcome, Report
from rankdesk.inventory.markets import existing_market
from rankdesk.merchandising.priorities import stored
from rankdesk.merchandising.priorities.edits import (
    Edit,
    describe_conflicts,
    refuse_conflicts,
    why_ended,
    write_priorities,
)
from rankdesk.merchandising.priorities.overrides import Override, overrides_summary
from rankdesk.merchandising.priorities.sheet_export import export_mark
from rankdesk.merchandising.priorities.stored import DATE_FIELDS, slot_of
from rankdesk.merchandising.priorities.text import describe_batch_dates, describe_dates, describe_priority
from rankdesk.merchandising.priorities.timeline import ending_field, today_by_home
from rankdesk.store.desk import BulkWrite, Desk
from strategies.base.phrases import count_noun, join_with_and
from strategies.index.homes import DEFAULT_PRIORITY
from strategies.index.priorities import Priority
from strategies.index.text import tokenize

# Words in a column's header which suggest that it holds a first or last day.
DATE_HEADER_WORDS = {
    "from",
    "start",
    "starts",
    "begins",
    "to",
    "until",
    "till",
    "through",
    "thru",
    "end",
    "ends",
    "expires",
}


class UnreadDatesError(RankdeskError):
    """A column seems to hold priorities' dates, but is mapped to none of the date fields."""

    def __init__(self, title: str) -> None:
        self.headline = f"The dates in “{title}” would be left out."
        super().__init__(
            f"{self.headline} Name their field, as in --column live_until=HEADER; the fields are "
            f"{join_with_and(list(DATE_FIELDS))}. If they are no dates of priorities, give --column "
            "live_until= with no header."
        )


class PrioritiesReport(Report):
    """The report of an import of priorities, with its edits, from which the page shows who would move.

    `edits` is no dataclass field, so that the report's JSON leaves it out.
    """

    def __init__(self, report: Report, edits: list[Edit]) -> None:
        super().__init__(**vars(report))
        self.edits = edits


def import_priorities(
    desk: Desk,
    actor: Actor,
    path: Path,
    market: str | None = None,
    options: Options = DEFAULTS,
    *,
    reason: str = "",
    seen: int | None = None,
    as_of: date | None = None,
) -> PrioritiesReport:
    """Save the file's priorities as one change.

    `reason` goes to rows that have none. Rows of an export that were left as they were change nothing, even
    if the home's priority has changed since. `seen` is the revision of a preview: a later change to a home
    that the file would change stops the import. `as_of` is as for `save_priorities`.
    """
    actor.require(Right.STEER)
    edits: list[Edit] = []

    def store(write: BulkWrite, table: Table) -> Outcome:
        session = write.session
        markets = require_homes(
            session, table, existing_market(session, market) if market is not None else None
        )
        _refuse_unread_dates(table.layout)
        _refuse_bad_rows(table)
        by_row = _edits_by_row(session, table)
        if seen is not None:
            refuse_conflicts(session, {edit.home_id: seen for edit in by_row.values()})
        _refuse_ended(session, table, by_row, as_of)
        notes = describe_conflicts(
            session, {edit.home_id: edit.seen for edit in by_row.values() if edit.seen}
        )
        clashes = [row for row, edit in by_row.items() if edit.seen and edit.home_id in notes]
        table.refuse(
            np.isin(np.arange(len(table)), clashes),
            "id",
            "has changed since the export; export again to edit it",
            detail=lambda row: notes[by_row[row].home_id],
        )
        table.settle()
        good = table.good
        edits[:] = (edit for row, edit in by_row.items() if good[row])
        listed = _changes_listing(session, edits)
        write.change.action = "priority"
        write.change.reason = validate_reason(reason) or f"From {path.name.encode(errors='replace').decode()}"
        saved = write_priorities(write, edits, as_of)
        if not saved.homes:
            write.discard()
        return Outcome(
            subject=f"priorities from {count_noun(len(table), 'row')}",
            counts={"added": 0, "changed": len(edits), "unchanged": int(table.good.sum()) - len(edits)},
            markets=[touched.name for touched in markets],
            notes=[f"New priorities: {describe_batch_dates(edit.priority for edit in edits)}."]
            if edits
            else [],
            listings=[listed, _override_listing(saved.overrides)],
            warnings=[_override_warning(saved.overrides)] if saved.overrides else [],
        )

    report = import_table(desk, actor, path, PRIORITIES, options, store, [Lock.PRIORITIES])
    return PrioritiesReport(report if edits else replace(report, change=None), edits)


def _refuse_unread_dates(layout: Layout) -> None:
    """Refuse a file with an unmapped column of dates, since a week's boost would otherwise never end."""
    if layout.chosen.keys().isdisjoint(DATE_FIELDS):
        for title in layout.unused_titles:
            if DATE_HEADER_WORDS.intersection(tokenize(title)) and parses_well(
                layout, day_column("day", "Day"), layout.titles.index(title)
            ):
                raise UnreadDatesError(title)


def _refuse_bad_rows(table: Table) -> None:
    days = {name: table.floats(name) for name in DATE_FIELDS}
    for first, last in (DATE_FIELDS[:2], DATE_FIELDS[2:]):
        table.refuse(days[last] < days[first], last, "is before the first day")
    dates = np.nan_to_num(np.column_stack(list(days.values())))
    is_blank = np.isnan(table.floats("priority"))
    table.refuse(is_blank & dates.any(axis=1), "priority", "is missing, though the row has dates")
    if "reason" in table:
        reasons = table.texts("reason")
        is_long = np.array([len(text) > MAX_REASON_LENGTH for text in reasons.distinct.to_pylist()])
        table.refuse(is_long[reasons.codes], "reason", f"has more than {MAX_REASON_LENGTH} characters")
    slots = np.unique(np.column_stack([table.texts("id").codes, dates]), axis=0, return_inverse=True)[1]
    table.one_row_each(
        np.where(is_blank, -1, slots), "id", "has two priorities for the same dates", ["priority"]
    )


def _refuse_ended(session: Session, table: Table, by_row: dict[int, Edit], as_of: date | None) -> None:
    dated = {row: edit for row, edit in by_row.items() if edit.priority.is_dated}
    today = today_by_home(session, {edit.home_id for edit in dated.values()}, as_of)
    ended: dict[str, list[int]] = {"live_until": [], "stay_until": []}
    for row, edit in dated.items():
        if why_ended(edit.priority, today[edit.home_id]):
            ended[ending_field(edit.priority)].append(row)
    for name, rows in ended.items():
        if rows:
            cause = "has passed, or is before the priority starts, so no guest would get it"
            table.refuse(np.isin(np.arange(len(table)), rows), name, cause)


def _edits_by_row(session: Session, table: Table) -> dict[int, Edit]:
    """Return an edit for each valid row that changes a priority, keyed by the row's index."""
    rows = {
        row: record
        for row, record in zip(np.flatnonzero(table.good).tolist(), table.records(), strict=True)
        if record["priority"] is not None
    }
    current = stored.current_by_slot(session, {record["id"] for record in rows.values()})
    revisions = {
        mark: _revision_of(session, mark) for mark in {record.get("export_mark") for record in rows.values()}
    }
    exported = {
        revision: _base_priorities_at(session, revision) for revision in revisions.values() if revision
    }
    edits = {}
    for row, record in rows.items():
        home_id, seen = record["id"], revisions[record.get("export_mark")]
        priority = Priority(record["priority"], *map(record.get, DATE_FIELDS))
        old = current.get(slot_of(home_id, priority))
        unchanged = [old.priority.score] if old else [] if priority.is_dated else [DEFAULT_PRIORITY]
        if seen and not priority.is_dated:
            unchanged.append(exported[seen].get(home_id, DEFAULT_PRIORITY))
        if priority.score not in unchanged:
            edits[row] = Edit(home_id, priority, seen, record.get("reason"))
    return edits


def _revision_of(session: Session, mark: str | None) -> int | None:
    """Return the revision in an export mark, or None if the mark is not from this database."""
    found = re.fullmatch(r"v(\d{1,15})-\w+", mark or "")
    return int(found[1]) if found and export_mark(session, int(found[1])) == mark else None


def _base_priorities_at(session: Session, revision: int) -> dict[str, int]:
    """Return the base priorities that were stored at a revision, by home id."""
    at_revision = PriorityRow.added_in <= revision, or_(stored.IS_CURRENT, PriorityRow.removed_in > revision)
    return {
        old.home_id: old.priority.score
        for old in stored.priorities_where(session, *at_revision)
        if not old.priority.is_dated
    }


def _changes_listing(session: Session, edits: list[Edit]) -> Listing:
    current = stored.current_by_slot(session, {edit.home_id for edit in edits[:MAX_LISTED]})
    rows = []
    for edit in edits[:MAX_LISTED]:
        old = current.get(slot_of(edit.home_id, edit.priority))
        before = old.priority.score if old else None if edit.priority.is_dated else DEFAULT_PRIORITY
        rows.append(
            {"Id": edit.home_id, "Before": before, "After": edit.priority.score}
            | {"Dates": describe_dates(edit.priority), "Reason": edit.reason}
        )
    return Listing("Changed priorities", len(edits), rows)


def _override_warning(overrides: list[Override]) -> str:
    ids = list(dict.fromkeys(override.home_id for override in overrides))
    more = [f"{len(ids) - MAX_NAMED_IN_MESSAGE:,} more"] if len(ids) > MAX_NAMED_IN_MESSAGE else []
    return (
        f"{overrides_summary(overrides).removesuffix('.')}: "
        f"{join_with_and(ids[:MAX_NAMED_IN_MESSAGE] + more)}."
    )


def _override_listing(overrides: list[Override]) -> Listing:
    rows = [
        {
            "Id": override.home_id,
            "Staff had set": describe_priority(override.earlier.priority),
            "New": describe_priority(override.new),
        }
        | {"Set by": override.earlier.author, "Their reason": override.earlier.reason}
        for override in overrides[:MAX_LISTED]
    ]
    return Listing("Against earlier decisions", len(overrides), rows)
