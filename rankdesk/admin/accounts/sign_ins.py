"""Signing in and out. None of it is a change to the catalog, so none of it is in the history."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from models import AccountRow, SignInRow
from rankdesk.admin.accounts import passwords
from rankdesk.admin.accounts.account import Account, account_of, row_named
from rankdesk.admin.accounts.conflicts import Part, touch
from rankdesk.admin.accounts.throttle import count_guess, forgive
from rankdesk.core.actors import SYSTEM
from rankdesk.core.errors import AccessError, RankdeskError
from rankdesk.store.desk import Desk

WRONG = "That email, username or password is not right."
DISABLED = "This account is disabled. An admin can enable it again."


class Method(StrEnum):
    PASSWORD = "password"
    SINGLE_SIGN_ON = "single-sign-on"
    TICKET = "ticket"  # opens nothing; it can be exchanged once for a single sign-on


@dataclass(frozen=True)
class SignIn:
    account: Account
    method: Method

    @property
    def must_choose_password(self) -> bool:
        return self.method is Method.PASSWORD and self.account.password_is_temporary


def sign_in(desk: Desk, login: str, password: str, address: str) -> str:
    """A token for the browser to keep. `address` is where the attempt came from."""
    checked = _checked_hash(desk, login, password, address, WRONG)
    renewed = passwords.hashed(password) if passwords.is_outdated(checked) else checked
    with desk.unrecorded() as session:
        row = _still_usable(session, login, checked)
        row.password_hash = renewed
        return begin_sign_in(desk, session, row, Method.PASSWORD)


def begin_sign_in(desk: Desk, session: Session, row: AccountRow, method: Method) -> str:
    """For someone who has just proved who they are."""
    token = secrets.token_urlsafe()
    keep_token(session, token, row, method, desk.settings.sign_in_length)
    row.signed_in_at = func.now()
    return token


def keep_token(session: Session, token: str, row: AccountRow, method: Method, length: timedelta) -> None:
    session.execute(
        delete(SignInRow).where(SignInRow.account_id == row.id, SignInRow.expires_at <= func.now())
    )
    session.add(
        SignInRow(digest=digest_of(token), account_id=row.id, method=method, expires_at=func.now() + length)
    )


def sign_in_of(desk: Desk, token: str) -> SignIn | None:
    """The sign-in that a token stands for, with the account as it is at this moment."""
    query = (
        select(AccountRow, SignInRow.method)
        .join(SignInRow)
        .where(SignInRow.digest == digest_of(token), SignInRow.expires_at > func.now())
        .where(SignInRow.method != Method.TICKET, ~AccountRow.is_disabled)
    )
    with desk.read() as session:
        found = session.execute(query).first()
        return SignIn(account_of(found[0]), Method(found[1])) if found else None


def sign_out(desk: Desk, token: str) -> None:
    with desk.unrecorded() as session:
        session.execute(delete(SignInRow).where(SignInRow.digest == digest_of(token)))


def end_sign_ins(session: Session, row: AccountRow) -> None:
    session.execute(delete(SignInRow).where(SignInRow.account_id == row.id))


def change_password(desk: Desk, token: str, present: str, new: str, address: str) -> str:
    """Change one's own password. Every sign-in of the account ends; the token given back is a new one."""
    if (signed_in := sign_in_of(desk, token)) is None:
        raise AccessError("Sign in to change your password.")
    login = signed_in.account.login
    checked = _checked_hash(desk, login, present, address, "Your present password is not right.")
    if new == present:
        raise RankdeskError("The new password is the same as the present one.")
    new_hash = passwords.hash_new(new, login)
    with desk.write(SYSTEM, "account", f"{login} changed their password") as write:
        row = _still_usable(write.session, login, checked)
        write.change.actor = login
        touch(write, login, [Part.PASSWORD])
        row.password_hash, row.password_is_temporary = new_hash, False
        end_sign_ins(write.session, row)
        return begin_sign_in(desk, write.session, row, Method.PASSWORD)


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode("utf-8", "replace")).hexdigest()


def _checked_hash(desk: Desk, login: str, password: str, address: str, refusal: str) -> str:
    """The account's hash, if the password fits it. No connection is held while that is worked out."""
    count_guess(desk, login, address)
    with desk.unrecorded() as session:
        row = row_named(session, login)
        password_hash = row.password_hash if row else None
    if not passwords.matches(password_hash, password) or password_hash is None:
        raise AccessError(refusal)
    with desk.unrecorded() as session:
        forgive(session, login, address)
    return password_hash


def _still_usable(session: Session, login: str, checked_hash: str) -> AccountRow:
    """An admin may have reset or removed the account while its password was being checked."""
    row = row_named(session, login)
    if row is None or row.password_hash != checked_hash:
        raise AccessError(WRONG)
    if row.is_disabled:
        raise AccessError(DISABLED)
    return row
