"""The steps that every import shares: read the file, store it in one transaction, and record the change."""

import hashlib
from collections.abc import Callable, Collection
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from models import MappingRow
from rankdesk.core.actors import Actor
from rankdesk.core.database.locks import Lock
from rankdesk.core.database.revisions import latest_revision
from rankdesk.ingest.concerns import UnconfirmedError, stop_unless_confirmed
from rankdesk.ingest.options import Options
from rankdesk.ingest.parsing.bad_rows import unused_bad_rows_path, write_bad_rows
from rankdesk.ingest.parsing.columns import Format
from rankdesk.ingest.parsing.layout import Layout, MissingColumnsError, find_layout
from rankdesk.ingest.parsing.mappings import Mapping
from rankdesk.ingest.parsing.reader import LayoutCheck, read_table
from rankdesk.ingest.parsing.table import Table
from rankdesk.ingest.report import Outcome, Report
from rankdesk.ingest.wrong_kind import wrong_kind_concern
from rankdesk.inventory.calendars import replay_changes
from rankdesk.store.desk import BulkWrite, Desk

ACTION = "import"
WAIT_SECONDS = 1800  # for another import of the same subject, or a restore
RECORDED_FIELDS = (
    "kind",
    "file",
    "rows",
    "markets",
    "counts",
    "changed_fields",
    "skipped",
    "notes",
    "warnings",
    "concerns",
)


def inspect_layout(desk: Desk, path: Path, table_format: Format, options: Options) -> Layout:
    """Return how a file's columns would be mapped, judging by its first rows."""
    with desk.read() as session:
        mappings = _load_mappings(session, table_format.name)
    return find_layout(path, table_format, options, mappings)


def import_table(
    desk: Desk,
    actor: Actor,
    path: Path,
    table_format: Format,
    options: Options,
    store: Callable[[BulkWrite, Table], Outcome],
    locks: Collection[Lock],
    check: LayoutCheck = lambda layout: None,
) -> Report:
    """Read a file and pass its table to `store`, whose writes are committed all together or not at all.

    `locks` name what `store` writes to. `check` can refuse the file by its headers, before its rows are read.
    """
    actor.require_write(ACTION)
    with desk.read() as session:
        mappings, first_revision = _load_mappings(session, table_format.name), latest_revision(session)
    kind_concerns: list[str] = []

    def check_kind(layout: Layout) -> None:
        kind_concerns.extend(filter(None, [wrong_kind_concern(layout)]))
        if kind_concerns and not options.confirm(
            kind_concerns
        ):  # a preview too, whose figures would mean nothing
            raise UnconfirmedError(path.name, kind_concerns)
        check(layout)

    try:
        unchecked = read_table(path, table_format, options, mappings, check_kind)
    except MissingColumnsError as error:
        raise MissingColumnsError(error.layout, wrong_kind_concern(error.layout)) from None
    bad_rows_file = cache(lambda: options.bad_rows or unused_bad_rows_path(path))

    def work(write: BulkWrite) -> Report:
        table = unchecked.copy()
        table.concerns += kind_concerns
        layout, outcome = table.layout, store(write, table)
        table.settle()
        stop_unless_confirmed(table)
        outcome.notes += table.notes
        outcome.warnings += table.warnings
        header = f", with the header in row {layout.header_row}" if layout.source.is_table else ""
        report = Report(
            **vars(outcome),
            kind=table_format.name,
            file=path.name,
            dry_run=options.dry_run,
            rows=len(table),
            read_as=layout.source.description + header,
            columns=table.readings(),
            unused_columns=layout.unused_titles,
            concerns=table.concerns,
            skipped=int(table.bad.sum()),
            problems=table.problems(),
        )
        if report.skipped and (options.bad_rows or not options.dry_run):
            write_bad_rows(table, bad_rows_file())
            report.bad_rows_file = str(bad_rows_file())
        if Lock.CALENDARS in locks and not write.is_preview:
            replay_changes(write, first_revision)
        conclude(write, report)
        if options.has_choices_to_remember and not options.dry_run:
            _save_mapping(write, table_format.name, layout.mapping)
        return report

    return run_import(desk, actor, options, locks, work)


def run_import(
    desk: Desk, actor: Actor, options: Options, locks: Collection[Lock], work: Callable[[BulkWrite], Report]
) -> Report:
    """Run an import's work as a bulk write or, in a dry run, as a preview. `work` calls `conclude` last."""
    if options.dry_run:
        report = desk.preview(actor, ACTION, work)
    else:
        on_wait = partial(options.progress, "Waiting for another change to finish", 0)
        report = desk.bulk_write(actor, ACTION, work, locks=locks, wait_seconds=WAIT_SECONDS, on_wait=on_wait)
    options.progress("Done", 1)
    return report


def conclude(write: BulkWrite, report: Report) -> None:
    """Record the import for the history, unless it is a dry run. Every other writer waits from here on."""
    if report.dry_run:
        return
    # A name that is not valid text, which a file system allows, cannot be stored.
    report.file = report.file.encode("utf-8", "replace").decode()
    write.change.summary = report.summary
    everything = asdict(report)
    recorded = {name: everything[name] for name in RECORDED_FIELDS}
    recorded["columns"] = {reading.field: reading.header for reading in report.columns}
    write.change.details = write.details | recorded
    write.take_commit_lock()
    report.change = write.revision


def _load_mappings(session: Session, kind: str) -> list[Mapping]:
    """Return the column mappings saved for a kind of import, latest first."""
    rows = select(MappingRow.choices).filter_by(kind=kind).order_by(MappingRow.change_id.desc())
    return [Mapping(**choices) for choices in session.scalars(rows)]


def _save_mapping(write: BulkWrite, kind: str, mapping: Mapping) -> None:
    layout = hashlib.sha256("\n".join(sorted(mapping.headers)).encode()).hexdigest()
    write.session.merge(
        MappingRow(kind=kind, layout=layout, choices=asdict(mapping), change_id=write.revision)
    )
