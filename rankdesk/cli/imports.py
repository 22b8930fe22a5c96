"""`rankdesk import`: a subcommand for each registered kind of import, and the printing of its report."""

from dataclasses import asdict
from datetime import date, datetime
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from rankdesk.cli.progress import progress_bar
from rankdesk.cli.shared import Format, FormatOption, print_json, print_line, print_table, say
from rankdesk.core.actors import local_actor
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.options import DateOrder, DecimalMark, Options, RatingScale
from rankdesk.ingest.registry import IMPORT_KINDS, Argument, ImportKind
from rankdesk.ingest.report import Report, describe_problems
from rankdesk.store.startup import open_desk

commands = typer.Typer(help="Import a file. All of it is stored, or none.", no_args_is_help=True)

MAX_LISTED = 10  # the most columns, or rows of a listing, that a report prints
# Help lists these first. Any other kind follows them, in the registry's order.
FIRST_IN_HELP = ("homes", "calendar", "areas", "events", "traffic")
# The options of `_run` that a kind has only if its `extra_options` name them.
EXTRA_OPTIONS = ("keep", "rating_scale", "statuses")


def _run(
    kind: ImportKind,
    file: Annotated[
        Path, typer.Argument(help="The file, which may be packed with gzip or zip.", readable=False)
    ],
    market: Annotated[str | None, typer.Option(help="The market that the file is about.")] = None,
    *,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="HEADER", help="Keep a further column as an attribute. Remembered."),
    ] = None,
    rating_scale: Annotated[RatingScale | None, typer.Option(help="What ratings are out of.")] = None,
    statuses: Annotated[
        list[str] | None,
        typer.Option(
            "--status",
            metavar="STATUS=MEANING",
            help="What a status means: booked, free, cancelled or inquiry. Remembered.",
        ),
    ] = None,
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
    **arguments: Any,
) -> None:
    """Import a file and print the report. `arguments` are the kind's own, and None where not given."""
    given = {
        name: value.date() if isinstance(value, datetime) else value
        for name, value in arguments.items()
        if value is not None
    }
    with open_desk() as desk, progress_bar() as progress:
        options = Options(
            dry_run=dry_run,
            skip_bad_rows=skip_bad_rows,
            bad_rows=bad_rows,
            columns=dict(map(_parse_column, column or [])),
            statuses=dict(map(_parse_status, statuses or [])),
            keep=tuple(filter(None, keep)) if keep else None,
            rating_scale=rating_scale,
            sheet=sheet,
            encoding=encoding,
            date_order=date_order,
            decimal=decimal,
            confirm=lambda concerns: yes,
            progress=progress,
        )
        report = kind.run(desk, local_actor(), file, market, options, **given)
    if output == Format.json:
        print_json({"summary": report.summary, **report.counts, **asdict(report)})
    else:
        _print_report(report)
    _say_messages(report)


def _add_command(kind: ImportKind) -> None:
    """Add a kind's subcommand. Typer reads the options from a signature: `_run`'s, with the kind's own."""

    def command(**given: Any) -> None:
        _run(kind, **given)

    _, file, market, *options, _ = signature(_run).parameters.values()
    left_out = set(EXTRA_OPTIONS).difference(kind.extra_options)
    shared = [option for option in options if option.name not in left_out]
    parameters = [file, market, *map(_as_option, kind.arguments), *shared]
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    commands.command(kind.name, help=kind.command_help)(command)


def _as_option(argument: Argument) -> Parameter:
    """Return the parameter from which Typer makes an option of an importer's argument."""
    flag = f"--{argument.name.replace('_', '-')}"
    option = typer.Option(flag, help=argument.help, metavar=argument.metavar, formats=["%Y-%m-%d"])
    value_type = {bool: bool, str: str | None, date: datetime | None}[argument.value_type]
    default = False if value_type is bool else None
    return Parameter(
        argument.name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[value_type, option]
    )


def _parse_column(text: str) -> tuple[str, str]:
    field, equals, header = text.partition("=")
    if not equals:
        raise RankdeskError(f"--column takes FIELD=HEADER, such as id=osm_id, not “{text}”.")
    return field.strip(), header.strip()


def _parse_status(text: str) -> tuple[str, str]:
    status, equals, meaning = text.rpartition("=")
    if not equals:
        raise RankdeskError(f"--status takes STATUS=MEANING, such as Held=booked, not “{text}”.")
    return status.strip(), meaning.strip()


def _print_report(report: Report) -> None:
    print_line(f"{report.summary}.")
    if not report.dry_run:
        if unused := report.unused_columns:
            more = f" and {len(unused) - MAX_LISTED} more" if len(unused) > MAX_LISTED else ""
            say(f"Columns not read: {', '.join(unused[:MAX_LISTED])}{more}.")
        return
    print_line(f"\nRead as {report.read_as}.")
    if report.columns:
        print_table(
            ("Field", "Column", "Read as", ">Filled", ">Changed", "Example"),
            (
                (
                    reading.field,
                    reading.header,
                    reading.how,
                    f"{reading.filled:,}",
                    report.changed_fields.get(reading.field),
                    reading.read_as,
                )
                for reading in report.columns
            ),
        )
    if report.unused_columns:
        print_line(f"Not read: {', '.join(report.unused_columns)}.")
    for listing in report.listings:
        if rows := listing.rows[:MAX_LISTED]:
            shown = f", the first {MAX_LISTED}" if listing.total > MAX_LISTED else ""
            print_line(f"\n{listing.title}: {listing.total:,}{shown}")
            print_table(list(rows[0]), (list(row.values()) for row in rows))


def _say_messages(report: Report) -> None:
    """Print a report's notes, warnings, concerns and skipped rows on standard error."""
    for message in [*report.notes, *(f"Warning: {warning}" for warning in report.warnings)]:
        say(message)
    if active := report.counts.get("missing", 0) - report.counts.get("deactivated", 0):
        say(f"Stored homes that the file lacks: {active:,}. --deactivate-missing takes them out of search.")
    if inactive := report.counts.get("inactive"):
        say(f"Listed homes that stay inactive: {inactive:,}. --reactivate puts them back in search.")
    for concern in report.concerns:
        say(f"{'It would stop to ask' if report.dry_run else 'Confirmed'}: {concern}")
    if report.skipped:
        where = f", written to {report.bad_rows_file}" if report.bad_rows_file else ""
        say(
            "\n  ".join(
                [
                    f"Skipped {report.skipped:,} of {report.rows:,}{where}:",
                    *describe_problems(report.problems),
                ]
            )
        )


for _name in dict.fromkeys([*FIRST_IN_HELP, *IMPORT_KINDS]):
    _add_command(IMPORT_KINDS[_name])
