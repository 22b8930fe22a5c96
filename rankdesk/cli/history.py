"""`rankdesk history` and `rankdesk undo`: list the audit log's changes, and revert one."""

from typing import Annotated

import typer

from rankdesk.cli.shared import Format, FormatOption, print_json, print_table, say
from rankdesk.core.actors import local_actor
from rankdesk.store.startup import open_desk


def history(
    find: Annotated[str, typer.Argument(help="A home's name or id, a person, or words of a reason.")] = "",
    limit: Annotated[int, typer.Option(min=1, max=10**9, metavar="N", help="The latest this many.")] = 50,
    output: FormatOption = Format.table,
) -> None:
    """Show who changed what, when and why."""
    from rankdesk.merchandising.history import list_changes

    with open_desk() as desk:
        entries = list_changes(desk, local_actor(), text=find, limit=limit)
    if output is Format.json:
        print_json([vars(change) | {"at": change.at.isoformat()} for change in entries])
    else:
        rows = (
            [
                change.id,
                f"{change.at.astimezone():%Y-%m-%d %H:%M}",
                change.actor,
                change.summary,
                change.reason,
            ]
            for change in entries
        )
        print_table([">Change", "When", "Who", "What", "Why"], rows)


def undo(
    change: Annotated[int, typer.Argument(min=1, max=2**63 - 1, help="Its number in the history.")],
    home: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only this home's priorities. Repeat for more.")
    ] = None,
) -> None:
    """Undo an import of homes or calendars, or a change to priorities, a home or a market.

    Later changes stay.
    """
    from rankdesk.merchandising.history import undo

    with open_desk() as desk:
        say(undo(desk, local_actor(), change, home or None))
