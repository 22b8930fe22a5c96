"""`rankdesk accounts`. Passwords are never arguments, which other users and the shell's history can see."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from rankdesk.cli.progress import stop_spinner
from rankdesk.cli.shared import Format, FormatOption, print_json, print_line, print_table, say
from rankdesk.core.actors import Role, local_actor
from rankdesk.core.errors import RankdeskError
from rankdesk.store.startup import open_desk

commands = typer.Typer(help="Say who may sign in, and in which role.", no_args_is_help=True)

Login = Annotated[str, typer.Argument(metavar="LOGIN", help="An email address or a username.")]
OwnerIds = Annotated[
    list[str] | None,
    typer.Option("--owner-id", help="For an owner: the owner_id of their homes. It can be repeated."),
]
Temporary = Annotated[
    bool, typer.Option("--temporary", help="Print a made-up password, which they change on signing in.")
]


@commands.command()
def create(
    login: Login,
    role: Annotated[Role, typer.Option(help="The first account must be an admin.")],
    name: Annotated[str, typer.Option(help="The person's name.")] = "",
    owner_ids: OwnerIds = None,
    temporary: Temporary = False,
    no_password: Annotated[bool, typer.Option("--no-password", help="For single sign-on only.")] = False,
) -> None:
    """Add an account. The password is asked for, or read from standard input."""
    from rankdesk.admin.accounts.account import has_accounts
    from rankdesk.admin.accounts.managing import create_account

    if no_password and temporary:
        raise RankdeskError("Give --temporary or --no-password, not both.")
    password = None if no_password else _new_password(temporary)
    with open_desk() as desk:
        is_first = not has_accounts(desk)
        account = create_account(
            desk,
            local_actor(),
            login,
            role,
            password,
            name=name,
            owner_ids=owner_ids or (),
            temporary=temporary,
        )
    note = " From now on everyone signs in." if is_first else ""
    say(f"Added {account.login} as {role.label.lower()}.{note}")
    if temporary and password:
        print_line(password)


@commands.command("list")
def list_(output: FormatOption = Format.table) -> None:
    """Show every account."""
    from rankdesk.admin.accounts.account import FIRST_ADMIN_COMMAND, list_accounts

    with open_desk() as desk:
        accounts = list_accounts(desk, local_actor())
    if output is Format.json:
        print_json([asdict(account) for account in accounts])
    elif not accounts:
        say(f"With no accounts, only this machine gets in. Start with: {FIRST_ADMIN_COMMAND}")
    else:
        print_table(
            ["Login", "Name", "Role", "Owner ids", "Status", "Last sign-in"],
            [
                [
                    account.login,
                    account.name,
                    account.role,
                    ", ".join(account.owner_ids),
                    account.status,
                    f"{account.signed_in_at.astimezone():%Y-%m-%d %H:%M %Z}"
                    if account.signed_in_at
                    else "Never",
                ]
                for account in accounts
            ],
        )


@commands.command()
def change(
    login: Login,
    role: Annotated[Role | None, typer.Option()] = None,
    name: Annotated[str | None, typer.Option(help="The person's name.")] = None,
    owner_ids: OwnerIds = None,
) -> None:
    """Change a role, a name or the owner ids. It takes effect at once, also in open tabs."""
    from rankdesk.admin.accounts.managing import change_account

    if role is None and name is None and not owner_ids:
        raise RankdeskError("Say what to change: --role, --name or --owner-id.")
    with open_desk() as desk:
        change_account(desk, local_actor(), login, name=name, role=role, owner_ids=owner_ids or None)
    say(f"Saved {login}.")


@commands.command()
def disable(login: Login) -> None:
    """Sign someone out everywhere, and keep them out."""
    _set_disabled(login, True)


@commands.command()
def enable(login: Login) -> None:
    """Let a disabled account sign in again."""
    _set_disabled(login, False)


@commands.command()
def reset_password(login: Login, temporary: Temporary = False) -> None:
    """Set a password, asked for or read from standard input, and sign the account out everywhere."""
    from rankdesk.admin.accounts import managing

    password = _new_password(temporary)
    with open_desk() as desk:
        managing.reset_password(desk, local_actor(), login, password, temporary=temporary)
    say(f"Reset the password of {login}.")
    if temporary:
        print_line(password)


@commands.command()
def remove(login: Login) -> None:
    """Delete an account. What it changed stays in the history."""
    from rankdesk.admin.accounts.managing import remove_account

    with open_desk() as desk:
        remove_account(desk, local_actor(), login)
    say(f"Removed {login}.")


def _set_disabled(login: str, disabled: bool) -> None:
    from rankdesk.admin.accounts.managing import set_disabled

    with open_desk() as desk:
        set_disabled(desk, local_actor(), login, disabled)
    say(f"{'Disabled' if disabled else 'Enabled'} {login}.")


def _new_password(temporary: bool) -> str:
    """Make up a temporary password, or else prompt for one or read it from standard input."""
    from rankdesk.admin.accounts.passwords import MIN_PASSWORD_LENGTH, temporary_password

    if temporary:
        return temporary_password()
    if sys.stdin.isatty():
        stop_spinner()
        prompt = f"Password ({MIN_PASSWORD_LENGTH} characters or more)"
        return typer.prompt(prompt, hide_input=True, confirmation_prompt="Again", err=True)
    if password := sys.stdin.readline().rstrip("\r\n"):
        return password
    raise RankdeskError("There is no password on standard input. Pipe one in, or use --temporary.")
