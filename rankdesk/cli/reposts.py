"""`rankdesk reposts`: listing homes that are posted more than once, and overruling a match."""

from dataclasses import asdict
from typing import Annotated

import typer

from rankdesk.cli.shared import Format, FormatOption, print_json, print_line, print_table, say
from rankdesk.core.actors import local_actor
from rankdesk.store.startup import open_desk

commands = typer.Typer(help="List homes that are posted more than once, and overrule.", no_args_is_help=True)

Home = Annotated[str, typer.Argument(metavar="HOME", help="The home's id.")]


@commands.command("list")
def list_(
    market: Annotated[str, typer.Option(help="The market.")], output: FormatOption = Format.table
) -> None:
    """Show the matches, which copy stays and why, and those that staff have overruled."""
    from rankdesk.inventory.reposts.matches import reposts_in

    with open_desk() as desk:
        reposts = reposts_in(desk, local_actor(), desk.snapshot().market(market))
    say(f"{reposts.summary}.")
    if output is Format.json:
        matches = [
            {"stays": match.homes[0].id, "why": match.why_first_stays, **asdict(match)}
            for match in reposts.matches
        ]
        print_json(asdict(reposts) | {"matches": matches})
        return
    if reposts.matches:
        rows = (
            [
                match.homes[0].id,
                ", ".join(home.id for home in match.homes[1:]),
                match.why_first_stays,
                match.homes[0].address,
            ]
            for match in reposts.matches
        )
        print_table(["Stays", "Copies", "Because", "Address"], rows)
    if reposts.overruled:
        print_line("\nOverruled:")
        rulings = (
            [
                ruling.home_id,
                ", ".join(ruling.other_ids),
                ruling.actor,
                f"{ruling.at.astimezone():%Y-%m-%d}",
                ruling.reason,
            ]
            for ruling in reposts.overruled
        )
        print_table(["Home", "Is no copy of", "Who", "When", "Why"], rulings)


@commands.command()
def overrule(
    home: Home, reason: Annotated[str, typer.Option(help="Why. It is kept with your name.")]
) -> None:
    """Rule that a home is no copy of those it was matched with."""
    from rankdesk.inventory.reposts import matches

    with open_desk() as desk:
        say(matches.overrule(desk, local_actor(), home, reason))


@commands.command()
def take_back(home: Home, reason: Annotated[str, typer.Option(help="Why, for the history.")] = "") -> None:
    """Take an overruling back, so that the home can be matched again."""
    from rankdesk.inventory.reposts import matches

    with open_desk() as desk:
        say(matches.withdraw_ruling(desk, local_actor(), home, reason))
