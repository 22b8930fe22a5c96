"""`rankdesk import`: a command for each kind of file, all with the same options and the same report."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from rankdesk.cli.progress import progress_bar
from rankdesk.cli.shared import Format, FormatOption, print_json, print_line, print_table, say
from rankdesk.core.actors import Actor, local_actor
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.options import DateOrder, DecimalMark, Options, RatingScale
from rankdesk.ingest.report import Report, describe
from rankdesk.store.desk import Desk
from rankdesk.store.startup import open_desk

commands = typer.Typer(help="Import a file. All of it is stored, or none.", no_args_is_help=True)

LISTED = 10


class Job(NamedTuple):
    """The first arguments of every importer."""

    desk: Desk
    actor: Actor
    path: Path
    market: str | None
    options: Options


def _run(
    importer: Callable[[Job], Report],
    file: Annotated[
        Path, typer.Argument(help="The file, which may be packed with gzip or zip.", readable=False)
    ],
    market: Annotated[str | None, typer.Option(help="The market that the file is about.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would happen; store nothing.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Go ahead with an import that stopped to ask.")] = False,
    skip_bad_rows: Annotated[
        bool, typer.Option("--skip-bad-rows", help="Take the good rows, and write the others to a file.")
    ] = False,
    bad_rows: Annotated[
        Path | None, typer.Option(help="Where to write skipped rows. [default: NAME-bad-rows.csv here]")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD=HEADER", help="Read a field from this column, or none with FIELD=. Remembered."
        ),
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    encoding: Annotated[
        str | None,
        typer.Option(help="A text file's encoding, such as cp1250, where it is in doubt. Remembered."),
    ] = None,
    date_order: Annotated[DateOrder | None, typer.Option(help="How to read 01/02/2026.")] = None,
    decimal: Annotated[DecimalMark | None, typer.Option(help="The mark that starts decimals.")] = None,
    output: FormatOption = Format.table,
) -> None:
    with open_desk() as desk, progress_bar() as progress:
        options = Options(
            dry_run=dry_run,
            skip_bad_rows=skip_bad_rows,
            bad_rows=bad_rows,
            columns=dict(map(_mapped, column or [])),
            sheet=sheet,
            encoding=encoding,
            date_order=date_order,
            decimal=decimal,
            confirm=lambda concerns: yes,
            progress=progress,
        )
        report = importer(Job(desk, local_actor(), file, market, options))
    if output == Format.json:
        print_json({"summary": report.summary, **report.counts, **asdict(report)})
    else:
        _print_report(report)
    _say_messages(report)


def import_command(function: Callable[..., Report]) -> Callable[..., Report]:
    """Make a command of a function that takes a `Job` and options of its own. It gains the common options."""
    _, *own = inspect.signature(function).parameters.values()
    _, *common = inspect.signature(_run).parameters.values()

    def command(**given: Any) -> None:
        extras = {parameter.name: given.pop(parameter.name) for parameter in own}
        _run(lambda job: function(job, **extras), **given)

    parameters = [*common[:2], *own, *common[2:]]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    commands.command(function.__name__, help=function.__doc__)(command)
    return function


@import_command
def homes(
    job: Job,
    deactivate_missing: Annotated[
        bool,
        typer.Option("--deactivate-missing", help="The file is whole: deactivate the homes that it lacks."),
    ] = False,
    keep_missing: Annotated[
        bool, typer.Option("--keep-missing", help="Keep the homes that a whole export lacks.")
    ] = False,
    reactivate: Annotated[
        bool, typer.Option("--reactivate", help="Make every inactive home that the file lists active.")
    ] = False,
    move: Annotated[
        bool, typer.Option("--move", help="Move homes that are stored in another market.")
    ] = False,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="HEADER", help="Keep a further column as an attribute. Remembered."),
    ] = None,
    rating_scale: Annotated[RatingScale | None, typer.Option(help="What ratings are out of.")] = None,
) -> Report:
    """Add homes and update them by id, from CSV, TSV, Excel or GeoJSON points."""
    from rankdesk.ingest.kinds.homes.importer import import_homes

    options = replace(
        job.options, keep=tuple(filter(None, keep)) if keep else None, rating_scale=rating_scale
    )
    return import_homes(
        *job._replace(options=options),
        deactivate_missing=deactivate_missing,
        keep_missing=keep_missing,
        reactivate=reactivate,
        move=move,
    )


@import_command
def calendar(
    job: Job,
    first_night: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], help="The list is complete for its homes from this night."),
    ] = None,
    last_night: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], help="The list is complete for its homes to this night."),
    ] = None,
    whole_market: Annotated[
        bool,
        typer.Option("--whole-market", help="The market's homes that are not listed have no reservations."),
    ] = False,
    home: Annotated[
        str | None,
        typer.Option(metavar="ID", help="The one home that the file is about, as an .ics file is."),
    ] = None,
    status: Annotated[
        list[str] | None,
        typer.Option(
            metavar="STATUS=MEANING",
            help="What a status means: booked, free, cancelled or inquiry. Remembered.",
        ),
    ] = None,
) -> Report:
    """Set homes' nights from a nightly calendar, a list of reservations or an .ics file."""
    from rankdesk.ingest.kinds.calendar.importer import import_calendar

    first, last = (moment.date() if moment else None for moment in (first_night, last_night))
    job = job._replace(options=replace(job.options, statuses=dict(map(_explained, status or []))))
    return import_calendar(*job, first_night=first, last_night=last, whole_market=whole_market, home=home)


@import_command
def areas(job: Job) -> Report:
    """Add or replace the outlines of a market's areas, from GeoJSON."""
    from rankdesk.ingest.kinds.areas import import_areas

    return import_areas(*job)


@import_command
def events(
    job: Job,
    time_zone: Annotated[
        str | None, typer.Option(help="Of times that name none, such as UTC. The market's unless given.")
    ] = None,
) -> Report:
    """Add past searches with their clicks and bookings, from one row a home shown."""
    from rankdesk.ingest.kinds.events.importer import import_events

    return import_events(*job, time_zone=time_zone)


@import_command
def traffic(
    job: Job,
    add_up: Annotated[
        bool, typer.Option("--add-up", help="Add up all rows of one home and day, even equal ones.")
    ] = False,
) -> Report:
    """Add or replace homes' views and revenue by day, from a table or a Google Analytics export."""
    from rankdesk.ingest.kinds.traffic.importer import import_traffic

    return import_traffic(*job, add_up=add_up)


def _mapped(text: str) -> tuple[str, str]:
    field, equals, header = text.partition("=")
    if not equals:
        raise RankdeskError(f"--column takes FIELD=HEADER, such as id=osm_id, not “{text}”.")
    return field.strip(), header.strip()


def _explained(text: str) -> tuple[str, str]:
    status, equals, meaning = text.rpartition("=")
    if not equals:
        raise RankdeskError(f"--status takes STATUS=MEANING, such as Held=booked, not “{text}”.")
    return status.strip(), meaning.strip()


def _print_report(report: Report) -> None:
    print_line(f"{report.summary}.")
    if not report.dry_run:
        if unused := report.unused_columns:
            more = f" and {len(unused) - LISTED} more" * (len(unused) > LISTED)
            say(f"Columns not read: {', '.join(unused[:LISTED])}{more}.")
        return
    print_line(f"\nRead as {report.read_as}.")
    if report.columns:
        print_table(
            ("Field", "Column", "Read as", ">Filled", ">Changed", "Example"),
            (
                (
                    one.field,
                    one.header,
                    one.how,
                    f"{one.filled:,}",
                    report.changed_fields.get(one.field),
                    one.read_as,
                )
                for one in report.columns
            ),
        )
    if report.unused_columns:
        print_line(f"Not read: {', '.join(report.unused_columns)}.")
    for listing in report.listings:
        if rows := listing.rows[:LISTED]:
            print_line(
                f"\n{listing.title}: {listing.total:,}" + f", the first {LISTED}" * (listing.total > LISTED)
            )
            print_table(list(rows[0]), (list(row.values()) for row in rows))


def _say_messages(report: Report) -> None:
    for message in [*report.notes, *(f"Warning: {warning}" for warning in report.warnings)]:
        say(message)
    if kept := report.counts.get("missing", 0) - report.counts.get("deactivated", 0):
        say(f"Stored homes that the file lacks: {kept:,}. --deactivate-missing takes them out of search.")
    if inactive := report.counts.get("inactive"):
        say(f"Listed homes that stay inactive: {inactive:,}. --reactivate puts them back in search.")
    for concern in report.concerns:
        say(f"{'It would stop to ask' if report.dry_run else 'Confirmed'}: {concern}")
    if report.skipped:
        where = f", written to {report.bad_rows_file}" if report.bad_rows_file else ""
        say(
            "\n  ".join(
                [f"Skipped {report.skipped:,} of {report.rows:,}{where}:", *describe(report.problems)]
            )
        )
