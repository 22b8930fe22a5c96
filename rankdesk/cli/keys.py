"""`rankdesk keys`: creates, lists and revokes API keys."""

from dataclasses import asdict
from typing import Annotated

import typer

from rankdesk.admin.keys import WEBSITE_SCOPES, Scope, create_key, list_keys, revoke_key
from rankdesk.cli.shared import Format, FormatOption, print_json, print_line, print_table, say
from rankdesk.core.actors import local_actor
from rankdesk.store.startup import open_desk
from strategies.base.phrases import join_with_and

commands = typer.Typer(help="Let websites and other programs use the API.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="Who uses it, such as website.")]


@commands.command()
def create(
    name: Name,
    scopes: Annotated[
        list[Scope] | None,
        typer.Option("--scope", help="What it may do. Repeat for more. Unless given, search and events."),
    ] = None,
) -> None:
    """Make a key, and print it alone. It cannot be shown again."""
    with open_desk() as desk:
        token = create_key(desk, local_actor(), name, scopes or WEBSITE_SCOPES)
    say(f"This key is for {join_with_and(scopes or WEBSITE_SCOPES)}. Keep it now: it cannot be shown again.")
    print_line(token)


@commands.command("list")
def list_(output: FormatOption = Format.table) -> None:
    """Show every key, by its name and its first characters."""
    with open_desk() as desk:
        keys = list_keys(desk, local_actor())
    if output is Format.json:
        print_json([asdict(key) for key in keys])
    elif not keys:
        say("There are no keys. Make one with: rankdesk keys create NAME")
    else:
        rows = (
            [key.name, f"{key.hint}…", ", ".join(key.scopes), key.created_by]
            + [f"{at.astimezone():%Y-%m-%d %H:%M}" if at else "" for at in (key.created_at, key.revoked_at)]
            for key in keys
        )
        print_table(["Name", "Key", "Scopes", "Made by", "Made", "Revoked"], rows)


@commands.command()
def revoke(name: Name) -> None:
    """Stop a key for good, in every running server."""
    with open_desk() as desk:
        say(revoke_key(desk, local_actor(), name))
