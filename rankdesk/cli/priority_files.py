"""`rankdesk import priorities` and `rankdesk export priorities`."""

from pathlib import Path
from typing import Annotated

import typer

from rankdesk.cli.imports import Job
from rankdesk.core.actors import local_actor
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.report import Report
from rankdesk.search.searches import parse_search, prepare
from rankdesk.store.startup import open_desk


def priorities(
    job: Job, reason: Annotated[str, typer.Option(help="For rows that give no reason.")] = ""
) -> Report:
    """Set priorities, from an edited export or any table of ids and priorities."""
    from rankdesk.merchandising.priorities.sheet_import import import_priorities

    return import_priorities(*job, reason=reason)[0]


def workbook(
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
            desk, local_actor(), prepare(desk, parse_search(market=market, as_of=as_of))
        )
    try:
        with file.open("xb") as output:
            output.write(content)
    except OSError as error:
        raise RankdeskError(f"Cannot write {file}: {error.strerror}.") from None
