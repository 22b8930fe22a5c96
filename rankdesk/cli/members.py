"""`rankdesk members`: shows or erases what is known of a signed-in guest."""

from typing import Annotated

import typer

from rankdesk.cli.shared import Format, FormatOption, print_json, print_table, say
from rankdesk.core.actors import local_actor
from rankdesk.store.startup import open_desk
from rankdesk.tracking.members import current_taste, erase_member

commands = typer.Typer(help="See or erase what is known of a signed-in guest.", no_args_is_help=True)

Member = Annotated[str, typer.Argument(metavar="MEMBER", help="The member_id that your website sends.")]


@commands.command()
def show(member: Member, output: FormatOption = Format.table) -> None:
    """List the homes that make a member's taste, keenest first."""
    with open_desk() as desk:
        home_ids, interests = current_taste(desk, member) or ((), ())
        homes = desk.snapshot().catalog.homes
    rows = [
        {"home_id": home_id, "interest": interest, "name": homes["name"][row] if row >= 0 else None}
        for home_id, interest, row in zip(home_ids, interests, homes.rows_of(home_ids), strict=True)
    ]
    if output is Format.json:
        print_json(rows)
    elif rows:
        print_table(["Home", ">Interest", "Name"], (list(row.values()) for row in rows))
    else:
        say(f"No view, favourite or booking of “{member}” counts, so they get the common order.")


@commands.command()
def erase(member: Member) -> None:
    """Delete a member's searches and events for good, bookings included."""
    with open_desk() as desk:
        say(f"Erased {erase_member(desk, local_actor(), member)}.")
