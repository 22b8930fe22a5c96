"""What every import does around its importer: read, one transaction, skipped rows, and the record."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from rankdesk.actors import Actor
from rankdesk.desk import Desk, Write, begin_change
from rankdesk.imports.bad_rows import free_name, write_bad_rows
from rankdesk.imports.columns import Format
from rankdesk.imports.layout import Layout, find_layout
from rankdesk.imports.mappings import Mapping, load_mappings, remember
from rankdesk.imports.options import Options
from rankdesk.imports.reader import Check, read_table
from rankdesk.imports.report import Outcome, Report
from rankdesk.imports.table import Table

ACTION = "import"
RECORDED = ("kind", "file", "rows", "markets", "counts", "changed_fields", "skipped", "notes", "warnings")


def inspect(desk: Desk, path: Path, form: Format, options: Options) -> Layout:
    """How a file's columns would be mapped, from its first rows."""
    return find_layout(path, form, options, _mappings(desk, form))


def _mappings(desk: Desk, form: Format) -> list[Mapping]:
    with desk.read() as session:
        return load_mappings(session, form.name)


def import_table(
    desk: Desk,
    actor: Actor,
    path: Path,
    form: Format,
    options: Options,
    store: Callable[[Write, Table], Outcome],
    check: Check = lambda layout: None,
    *,
    preview_writes: bool = True,
) -> Report:
    """Read a file and hand its table to `store`, whose writes are kept all together or not at all.

    `store` may write in a dry run too; nothing of it is kept. Without `preview_writes`, it must not, and a
    dry run holds up no writer.
    """
    actor.require_write(ACTION)
    table = read_table(path, form, options, _mappings(desk, form), check)
    layout = table.layout
    in_turn = preview_writes or not options.dry_run
    with desk.write(actor, ACTION) if in_turn else _out_of_turn(desk, actor) as write:
        outcome = store(write, table)
        table.settle()
        outcome.notes += table.notes
        outcome.warnings += table.warnings
        report = Report(
            **vars(outcome),
            kind=form.name,
            file=path.name,
            dry_run=options.dry_run,
            rows=len(table),
            read_as=f"{layout.source.description}, with the header in row {layout.header_row}",
            columns=table.readings(),
            unused_columns=layout.unused,
            skipped=int(table.bad.sum()),
            problems=table.problems(),
        )
        if report.skipped and (options.bad_rows or not options.dry_run):
            target = options.bad_rows or free_name(path)
            write_bad_rows(table, target)
            report.bad_rows_file = str(target)
        if (options.columns or options.keep is not None) and not options.dry_run:
            remember(write, form.name, layout.mapping)
        conclude(write, report)
    options.progress("Done", 1)
    return report


@contextmanager
def _out_of_turn(desk: Desk, actor: Actor) -> Iterator[Write]:
    with desk.read() as session:
        yield begin_change(session, actor, ACTION, "")


def conclude(write: Write, report: Report) -> None:
    """Record the import for the history or, in a dry run, discard it."""
    if report.dry_run:
        write.discard()
        return
    # A name that is not valid text, which a file system allows, cannot be stored.
    report.file = report.file.encode("utf-8", "replace").decode()
    report.change = write.revision
    write.change.summary = report.summary
    everything = asdict(report)
    write.change.details = {name: everything[name] for name in RECORDED} | {
        "columns": {reading.field: reading.header for reading in report.columns}
    }
