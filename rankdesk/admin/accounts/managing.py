"""Admins' changes to accounts. Each is recorded in the history, with no password or hash in it.

`seen` is the revision that the admin saw. With it, a write is refused if what it touches has changed since.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from models import AccountRow, ChangeRow
from rankdesk.admin.accounts.account import (
    Account,
    account_from_row,
    any_account_exists,
    lock_account_row,
    normalize_login,
)
from rankdesk.admin.accounts.conflicts import (
    AccountPart,
    last_change_to,
    record_changed_parts,
    require_unchanged,
)
from rankdesk.admin.accounts.passwords import hash_new_password
from rankdesk.admin.accounts.sign_ins import end_sign_ins
from rankdesk.admin.accounts.throttle import clear_guesses
from rankdesk.core.actors import SYSTEM, Actor, Right, Role
from rankdesk.core.errors import RankdeskError
from rankdesk.store.desk import Desk, Write
from strategies.base.phrases import join_with_and

MAX_LENGTH = 254
REMOVAL_SUMMARY_PREFIX = "Removed the account "  # the history is the only record of a removed account


def create_account(
    desk: Desk,
    actor: Actor,
    login: str,
    role: Role,
    password: str | None,
    *,
    name: str = "",
    owner_ids: Iterable[str] = (),
    temporary: bool = False,
) -> Account:
    """Create an account. The first one must be an admin.

    With no password, it can only use single sign-on. A `temporary` password must be changed on signing in.
    """
    actor.require(Right.ADMINISTER)
    login = _validate_login(login)
    row = AccountRow(login=login, name=_validate_name(name), role=role)
    row.owner_ids = _validate_owner_ids(role, owner_ids)
    if password is None and "@" not in login:
        raise RankdeskError(f"Single sign-on goes by email address, and {login!r} is not one.")
    row.password_hash = None if password is None else hash_new_password(password, login)
    row.password_is_temporary = temporary and password is not None
    with desk.write(actor, "account", f"Added the account {login}, as {_describe_role(row)}") as write:
        if lock_account_row(write.session, login):
            raise RankdeskError(f"There is already an account {login}.")
        if role is not Role.ADMIN and not any_account_exists(write.session):
            raise RankdeskError("The first account must be an admin, because from then on everyone signs in.")
        record_changed_parts(write, login, AccountPart)
        write.session.add(row)
        clear_guesses(write.session, login)
        write.session.flush()
        return account_from_row(row)


def change_account(
    desk: Desk,
    actor: Actor,
    login: str,
    *,
    name: str | None = None,
    role: Role | None = None,
    owner_ids: Iterable[str] | None = None,
    seen: int | None = None,
) -> None:
    """Change an account's name, role or owner ids. What is not given stays as it is."""
    with _account_write(desk, actor, login, seen) as (write, row):
        old_name, old_role_text = row.name, _describe_role(row)
        role = role or Role(row.role)
        if owner_ids is None:
            owner_ids = row.owner_ids if role is Role.OWNER else ()
        row.role, row.owner_ids = role, _validate_owner_ids(role, owner_ids)
        row.name = old_name if name is None else _validate_name(name)
        changed = {
            AccountPart.ROLE: _describe_role(row) != old_role_text,
            AccountPart.NAME: row.name != old_name,
        }
        record_changed_parts(write, login, [part for part, is_changed in changed.items() if is_changed], seen)
        if changed[AccountPart.ROLE]:
            write.change.summary = f"Changed {row.login} from {old_role_text} to {_describe_role(row)}"
        elif changed[AccountPart.NAME]:
            write.change.summary = f"Changed the name of {row.login}"
        else:
            write.discard()


def set_disabled(desk: Desk, actor: Actor, login: str, disabled: bool, *, seen: int | None = None) -> None:
    """Disable or enable an account. Either ends its sign-ins and unbinds its single sign-on identity."""
    with _account_write(desk, actor, login, seen) as (write, row):
        write.change.summary = f"{'Disabled' if disabled else 'Enabled'} the account {row.login}"
        if row.is_disabled == disabled:
            write.discard()
        else:
            record_changed_parts(write, login, [AccountPart.STATUS], seen)
        row.is_disabled, row.identity = disabled, None
        end_sign_ins(write.session, row)


def reset_password(
    desk: Desk, actor: Actor, login: str, password: str, *, temporary: bool = False, seen: int | None = None
) -> None:
    """Set an account's password, end its sign-ins, and clear the wrong guesses that may be blocking it."""
    actor.require(Right.ADMINISTER)
    password_hash = hash_new_password(password, normalize_login(login))
    with _account_write(desk, actor, login, seen) as (write, row):
        record_changed_parts(write, login, [AccountPart.PASSWORD], seen)
        write.change.summary = f"Reset the password of {row.login}"
        row.password_hash, row.password_is_temporary = password_hash, temporary
        end_sign_ins(write.session, row)
        clear_guesses(write.session, login)


def password_changed_by(desk: Desk, actor: Actor, login: str, seen: int) -> str | None:
    """Return who has replaced an account's password, or removed it, since revision `seen`, if anyone."""
    actor.require(Right.ADMINISTER)
    with desk.read() as session:
        change = last_change_to(session, login, AccountPart.PASSWORD, seen)
        return change.actor if change else None


def remove_account(desk: Desk, actor: Actor, login: str, *, seen: int | None = None) -> None:
    with _account_write(desk, actor, login, seen) as (write, row):
        require_unchanged(write.session, login, [AccountPart.ROLE, AccountPart.STATUS], seen)
        record_changed_parts(write, login, AccountPart)
        write.change.summary = REMOVAL_SUMMARY_PREFIX + row.login
        write.session.delete(row)


def removed_logins(session: Session) -> set[str]:
    """Return the logins of removed accounts, except those that are in use again."""
    removals = (
        select(ChangeRow.summary)
        .filter_by(action="account")
        .where(ChangeRow.summary.startswith(REMOVAL_SUMMARY_PREFIX))
    )
    removed = {summary.removeprefix(REMOVAL_SUMMARY_PREFIX) for summary in session.scalars(removals)}
    return removed.difference(session.scalars(select(AccountRow.login)))


@contextmanager
def _account_write(
    desk: Desk, actor: Actor, login: str, seen: int | None
) -> Iterator[tuple[Write, AccountRow]]:
    """Open a write on one account's locked row. It is refused if it would leave no enabled admin."""
    with desk.write(actor, "account") as write:
        if (row := lock_account_row(write.session, login)) is None:
            require_unchanged(write.session, login, AccountPart, seen)  # to say who removed it
            raise RankdeskError(f"There is no account {login!r}.")
        yield write, row
        write.session.flush()
        if not write.session.scalar(
            select(exists().where(AccountRow.role == Role.ADMIN, ~AccountRow.is_disabled))
        ):
            raise RankdeskError(
                f"{normalize_login(login)} is the last admin. Make someone else an admin first."
            )


def _describe_role(row: AccountRow) -> str:
    role = Role(row.role).label.lower()
    return f"{role} of the homes of {join_with_and(row.owner_ids)}" if row.owner_ids else role


def _validate_login(login: str) -> str:
    login = normalize_login(login)
    if not 0 < len(login) <= MAX_LENGTH or " " in login or not login.isprintable():
        raise RankdeskError(
            f"An email or username has 1 to {MAX_LENGTH} characters and no spaces, unlike {login[:60]!r}."
        )
    if login == normalize_login(SYSTEM.name):
        raise RankdeskError(f"The history shows {SYSTEM.name}'s own changes under that name. Choose another.")
    return login


def _validate_name(name: str) -> str:
    name = " ".join(name.split())
    if len(name) > MAX_LENGTH:
        raise RankdeskError(f"A name has at most {MAX_LENGTH} characters; this one has {len(name):,}.")
    return name


def _validate_owner_ids(role: Role, owner_ids: Iterable[str]) -> list[str]:
    ids = sorted({owner_id.strip() for owner_id in owner_ids} - {""})
    if role is Role.OWNER and not ids:
        raise RankdeskError("An owner's account needs at least one owner id, which says whose homes it sees.")
    if role is not Role.OWNER and ids:
        raise RankdeskError(f"Only an owner's account has owner ids; the role here is {role.label.lower()}.")
    return ids
