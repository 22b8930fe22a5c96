"""`rankdesk health`: what is wrong with each market's data."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated

import typer

from rankdesk.cli.shared import Format, FormatOption, print_json, print_line, print_table, say
from rankdesk.core.actors import local_actor
from rankdesk.inventory.health import Health, check_health
from rankdesk.store.startup import open_desk


def health(
    market: Annotated[str | None, typer.Option(help="Only this market.")] = None,
    output: FormatOption = Format.table,
) -> None:
    """Check for missing values, far-off coordinates, wild prices and calendars that have run out."""
    with open_desk() as desk:
        snapshot = desk.snapshot()
    markets = snapshot.markets if market is None else [snapshot.market(market)]
    results = [
        check_health(snapshot, local_actor(), checked_market, datetime.now(UTC)) for checked_market in markets
    ]
    if not results:
        say("There are no markets yet. Import homes to make one.")
    if output == Format.json:
        print_json({"markets": [{"summary": result.summary, **asdict(result)} for result in results]})
        return
    for number, result in enumerate(results):
        print_line(f"\n{result.summary}" if number else result.summary)
        _print_findings(result)


def _print_findings(result: Health) -> None:
    rows = [
        (
            finding.level.capitalize(),
            finding.title,
            f"{finding.homes:,}",
            ", ".join(
                f"{example.home_id} ({example.detail})" if example.detail else example.home_id
                for example in finding.examples[:3]
            ),
        )
        for finding in result.findings
        if finding.homes
    ]
    if rows:
        print_table(("Level", "Check", ">Homes", "Examples"), rows)
