"""Sign-ins, which are the console's sessions, and changing one's own password.

Signing in and out does not change the catalog, so it is not in the history.
"""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from models import AccountRow, SignInRow
from rankdesk.admin.accounts import passwords
from rankdesk.admin.accounts.account import Account, account_from_row, lock_account_row
from rankdesk.admin.accounts.conflicts import AccountPart, record_changed_parts
from rankdesk.admin.accounts.throttle import clear_guesses, count_guess
from rankdesk.core.actors import SYSTEM
from rankdesk.core.errors import AccessError, RankdeskError
from rankdesk.store.desk import Desk

WRONG_PASSWORD_MESSAGE = "That email, username or password is not right."
DISABLED_MESSAGE = "This account is disabled. An admin can enable it again."


class Method(StrEnum):
    """How a sign-in was authenticated."""

    PASSWORD = "password"
    SINGLE_SIGN_ON = "single-sign-on"
    TICKET = "ticket"  # gives no access; it can be exchanged once for a single sign-on


@dataclass(frozen=True)
class SignIn:
    """A valid session: whose it is, and how it was authenticated."""

    account: Account
    method: Method

    @property
    def must_choose_password(self) -> bool:
        return self.method is Method.PASSWORD and self.account.password_is_temporary


def sign_in(desk: Desk, login: str, password: str, address: str) -> str:
    """Check a password, and return a session token for the browser. `address` is the client's IP address."""
    verified_hash = _verify_password(desk, login, password, address, WRONG_PASSWORD_MESSAGE)
    current_hash = (
        passwords.hash_password(password) if passwords.needs_rehash(verified_hash) else verified_hash
    )
    with desk.unaudited_transaction() as session:
        row = _recheck_account(session, login, verified_hash)
        row.password_hash = current_hash
        return begin_sign_in(desk, session, row, Method.PASSWORD)


def begin_sign_in(desk: Desk, session: Session, row: AccountRow, method: Method) -> str:
    """Start a session for an account that has just been authenticated, and return its token."""
    token = secrets.token_urlsafe()
    store_token(session, token, row, method, desk.settings.sign_in_length)
    row.signed_in_at = func.now()
    return token


def store_token(session: Session, token: str, row: AccountRow, method: Method, lifetime: timedelta) -> None:
    """Store a token's digest, valid for `lifetime`, and delete the account's expired tokens."""
    session.execute(
        delete(SignInRow).where(SignInRow.account_id == row.id, SignInRow.expires_at <= func.now())
    )
    session.add(
        SignInRow(
            digest=token_digest(token), account_id=row.id, method=method, expires_at=func.now() + lifetime
        )
    )


def find_sign_in(desk: Desk, token: str) -> SignIn | None:
    """Return a token's sign-in, with the account as it is now, or None if the token is not valid."""
    query = (
        select(AccountRow, SignInRow.method)
        .join(SignInRow)
        .where(SignInRow.digest == token_digest(token), SignInRow.expires_at > func.now())
        .where(SignInRow.method != Method.TICKET, ~AccountRow.is_disabled)
    )
    with desk.read() as session:
        found = session.execute(query).first()
        return SignIn(account_from_row(found[0]), Method(found[1])) if found else None


def sign_out(desk: Desk, token: str) -> None:
    with desk.unaudited_transaction() as session:
        session.execute(delete(SignInRow).where(SignInRow.digest == token_digest(token)))


def end_sign_ins(session: Session, row: AccountRow) -> None:
    session.execute(delete(SignInRow).where(SignInRow.account_id == row.id))


def change_password(desk: Desk, token: str, current: str, new: str, address: str) -> str:
    """Change one's own password, end all of the account's sign-ins, and return a new session token."""
    if (signed_in := find_sign_in(desk, token)) is None:
        raise AccessError("Sign in to change your password.")
    login = signed_in.account.login
    verified_hash = _verify_password(desk, login, current, address, "Your present password is not right.")
    if new == current:
        raise RankdeskError("The new password is the same as the present one.")
    new_hash = passwords.hash_new_password(new, login)
    with desk.write(SYSTEM, "account", f"{login} changed their password") as write:
        row = _recheck_account(write.session, login, verified_hash)
        write.change.actor = login
        record_changed_parts(write, login, [AccountPart.PASSWORD])
        row.password_hash, row.password_is_temporary = new_hash, False
        end_sign_ins(write.session, row)
        return begin_sign_in(desk, write.session, row, Method.PASSWORD)


def token_digest(token: str) -> str:
    return hashlib.sha256(token.encode("utf-8", "replace")).hexdigest()


def _verify_password(desk: Desk, login: str, password: str, address: str, refusal: str) -> str:
    """Verify a password under the rate limits, and return the account's hash.

    No database connection is held during the slow hashing.
    """
    count_guess(desk, login, address)
    with desk.unaudited_transaction() as session:
        row = lock_account_row(session, login)
        password_hash = row.password_hash if row else None
    if not passwords.matches(password_hash, password) or password_hash is None:
        raise AccessError(refusal)
    with desk.unaudited_transaction() as session:
        clear_guesses(session, login, address)
    return password_hash


def _recheck_account(session: Session, login: str, verified_hash: str) -> AccountRow:
    """Lock the account's row and check it again.

    An admin may have reset, disabled or removed the account while its password was being verified.
    """
    row = lock_account_row(session, login)
    if row is None or row.password_hash != verified_hash:
        raise AccessError(WRONG_PASSWORD_MESSAGE)
    if row.is_disabled:
        raise AccessError(DISABLED_MESSAGE)
    return row
