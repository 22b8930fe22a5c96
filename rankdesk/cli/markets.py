"""`rankdesk market`: lists markets, changes their settings and deletes them."""

from typing import Annotated, Any

import typer

from rankdesk.cli.shared import Format, FormatOption, print_json, print_table, say
from rankdesk.core.actors import local_actor
from rankdesk.core.errors import RankdeskError
from rankdesk.store.startup import open_desk

commands = typer.Typer(help="List markets, change their settings and delete them.", no_args_is_help=True)


@commands.command("list")
def list_markets(output: FormatOption = Format.table) -> None:
    """List the markets with their settings."""
    from rankdesk.inventory.markets import market_settings_of

    with open_desk() as desk:
        snapshot = desk.snapshot()
    homes = snapshot.catalog.homes
    markets = [
        market_settings_of(market)
        | {"homes": len(homes.rows_in_market(market.id)), "is_demo": market.is_demo}
        for market in snapshot.markets
    ]
    if output is Format.json:
        print_json(markets)
    else:
        shown = ("name", "homes", "time_zone", "currency", "distance_unit", "lets_by")
        print_table(
            ["Market", ">Homes", "Time zone", "Currency", "Unit", "Lets by the", ">Service fee"],
            ([*(row[name] for name in shown), _service_fee(row)] for row in markets),
        )


def _service_fee(settings: dict[str, Any]) -> str:
    return f"{settings['service_fee']:g}%" if settings["lets_by"] == "night" else ""


@commands.command("set")
def set_settings(
    market: Annotated[str, typer.Argument(help="The market.")],
    settings: Annotated[
        list[str], typer.Argument(metavar="SETTING=VALUE...", help="As `list --format json` names them.")
    ],
) -> None:
    """Change a market's settings, such as currency=EUR or service_fee=12."""
    from rankdesk.inventory.markets import edit_market

    if malformed := [pair for pair in settings if "=" not in pair]:
        raise RankdeskError(f"Write each setting as SETTING=VALUE, not “{malformed[0]}”.")
    with open_desk() as desk:
        changed = edit_market(desk, local_actor(), market, dict(pair.split("=", 1) for pair in settings))
    say(f"Changed {', '.join(changed)}." if changed else "Nothing was different.")


@commands.command("delete")
def delete(
    market: Annotated[str, typer.Argument(help="The market.")],
    yes: Annotated[bool, typer.Option("--yes", help="Go ahead. Without it, only say what would go.")] = False,
) -> None:
    """Delete a market for good, with its homes, calendars, priorities and search log."""
    from rankdesk.ingest.market_deletion import delete_market, preview_deletion
    from rankdesk.inventory.markets import existing_market
    from strategies.index.text import fold

    with open_desk() as desk:
        with desk.read() as session:
            stored = existing_market(session, market)
            if fold(stored.name) != fold(market):
                raise RankdeskError(f"Nothing was deleted. “{market}” is now called “{stored.name}”.")
            market_id = stored.id
        if not yes:
            raise RankdeskError(
                f"Nothing was deleted. This would delete {preview_deletion(desk, local_actor(), market_id)}, "
                "and cannot be undone. Add --yes to go ahead."
            )
        say(f"Deleted {delete_market(desk, local_actor(), market_id)}.")
