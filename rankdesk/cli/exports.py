"""`rankdesk export`: writes out homes, rates and priorities."""

import io
import os
import stat
import sys
from pathlib import Path
from typing import Annotated

import typer

from rankdesk.cli.progress import stop_spinner
from rankdesk.core.actors import local_actor
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.exports import export_homes, homes_workbook
from rankdesk.ingest.rate_export import export_rates
from rankdesk.search.searches import parse_search, prepare_query
from rankdesk.store.startup import open_desk

commands = typer.Typer(help="Write stored data out.", no_args_is_help=True)


@commands.command()
def homes(
    market: Annotated[str | None, typer.Option(help="Only this market's homes.")] = None,
    xlsx: Annotated[
        bool, typer.Option("--xlsx", help="A workbook, in which Excel keeps long ids whole.")
    ] = False,
) -> None:
    """Every home, active or not, as CSV on standard output. The file imports again as it is."""
    if xlsx and sys.stdout.isatty():
        raise RankdeskError("Send the workbook to a file: rankdesk export homes --xlsx > homes.xlsx")
    if not xlsx:
        _prepare_stdout_for_csv()
    with open_desk() as desk:
        if xlsx:
            sys.stdout.buffer.write(homes_workbook(desk, local_actor(), market))
        else:
            export_homes(desk, local_actor(), sys.stdout, market)


@commands.command()
def rates(market: Annotated[str | None, typer.Option(help="Only this market's homes.")] = None) -> None:
    """Nightly prices and stay rules, as CSV on standard output. The file imports again as a calendar."""
    _prepare_stdout_for_csv()
    with open_desk() as desk:
        export_rates(desk, local_actor(), sys.stdout, market)


def _prepare_stdout_for_csv() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # whatever the locale and the platform
    if not stat.S_ISREG(os.fstat(1).st_mode):  # a pipe may end on the terminal too
        stop_spinner()


@commands.command()
def priorities(
    file: Annotated[Path, typer.Argument(help="The new workbook, ending in .xlsx.")],
    market: Annotated[str, typer.Option(help="The market.")],
    as_of: Annotated[str | None, typer.Option(help="Ranks and occupancy as of this day, YYYY-MM-DD.")] = None,
) -> None:
    """An Excel workbook of a market's priorities, to edit and import again."""
    from rankdesk.merchandising.priorities.sheet_export import export_priorities

    if file.suffix.lower() != ".xlsx":
        raise RankdeskError("Name a file that ends in .xlsx: Excel damages long ids in any other kind.")
    with open_desk() as desk:
        content = export_priorities(
            desk, local_actor(), prepare_query(desk, parse_search(market=market, as_of=as_of))
        )
    try:
        with file.open("xb") as output:
            output.write(content)
    except OSError as error:
        raise RankdeskError(f"Cannot write {file}: {error.strerror}.") from None
