"""Single sign-on: signing in people whom an OpenID Connect provider vouches for, if they have an account."""

import secrets
import time
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from sqlalchemy import delete, func

from models import AccountRow, SignInRow
from rankdesk.admin.accounts.account import lock_account_row
from rankdesk.admin.accounts.sign_ins import (
    DISABLED_MESSAGE,
    Method,
    begin_sign_in,
    store_token,
    token_digest,
)
from rankdesk.core.errors import AccessError
from rankdesk.store.desk import Desk

SIGN_ON_TIMEOUT = timedelta(minutes=10)
TICKET_LIFETIME = timedelta(minutes=1)
UNFINISHED_MESSAGE = "Single sign-on was cancelled or took too long. Try again."
# Microsoft Entra sends no `email_verified`; its optional `xms_edov` says that the email's domain is proven.
EMAIL_VERIFIED_CLAIMS = ("email_verified", "xms_edov")
UNREACHABLE_MESSAGE = "Your identity provider cannot be reached. Try again later, or sign in with a password."
UNACCEPTED_MESSAGE = (
    "Your identity provider's answer could not be checked. If this happens again, tell an admin: "
    "the server's log has the cause."
)
USERINFO_FAILED, EXCHANGE_FAILED = "rankdesk_userinfo_failed", "rankdesk_exchange_failed"  # claims of our own
USED_CLAIMS = ("iss", "sub", "iat", "email", *EMAIL_VERIFIED_CLAIMS, USERINFO_FAILED)


def has_email_claims(claims: Mapping[str, Any]) -> bool:
    """Check whether an ID token's claims give an address and say if it is verified."""
    return bool(claims.get("email")) and any(claims.get(claim) is not None for claim in EMAIL_VERIFIED_CLAIMS)


def with_userinfo(claims: Mapping[str, Any], userinfo: Mapping[str, Any]) -> dict[str, Any]:
    """Return the claims with the email address and its verification taken together from a UserInfo answer.

    The claims are unchanged if the answer has no address, or a different one. An answer about another subject
    raises `ValueError`.
    """
    email = userinfo.get("email")
    if not claims.get("sub") or userinfo.get("sub") != claims["sub"]:
        raise ValueError("its answer is about another subject than the ID token")
    if not isinstance(email, str) or str(claims.get("email") or email).lower() != email.lower():
        return dict(claims)
    return {**claims, "email": email} | {claim: userinfo.get(claim) for claim in EMAIL_VERIFIED_CLAIMS}


def issue_ticket(desk: Desk, claims: Mapping[str, Any], browser_key: str) -> str:
    """Issue a one-time ticket for the person in an ID token's validated claims.

    The ticket is valid only together with `browser_key`. The account is bound to the first identity that
    signs in to it.
    """
    if claims.get(EXCHANGE_FAILED):
        raise AccessError(UNACCEPTED_MESSAGE)
    issued_at = claims.get("iat")
    if not isinstance(issued_at, int | float) or time.time() - issued_at > SIGN_ON_TIMEOUT.total_seconds():
        raise AccessError(UNFINISHED_MESSAGE)
    if claims.get(USERINFO_FAILED):
        raise AccessError("Your identity provider did not confirm your email address. Try again.")
    email = claims.get("email")
    if not isinstance(email, str) or "@" not in email or not email.isprintable() or not claims.get("sub"):
        raise AccessError("Your identity provider did not give an email address for you.")
    if not any(str(claims.get(claim)).lower() in ("true", "1") for claim in EMAIL_VERIFIED_CLAIMS):
        raise AccessError(f"Your identity provider has not verified that {email} is yours.")
    identity, ticket = f"{claims.get('iss')} {claims['sub']}", secrets.token_urlsafe()
    with desk.unaudited_transaction() as session:
        row = lock_account_row(session, email)
        if row is None or row.login.isascii() != email.isascii():  # the Kelvin sign's lower case is "k"
            raise AccessError(f"There is no account for {email}. Ask an admin to add one.")
        if row.is_disabled:
            raise AccessError(DISABLED_MESSAGE)
        if row.identity not in (None, identity):
            raise AccessError(
                f"The account {email} belongs to another identity at your provider. "
                "An admin can release it by disabling and enabling it."
            )
        row.identity = identity
        store_token(session, f"{browser_key} {ticket}", row, Method.TICKET, TICKET_LIFETIME)
    return ticket


def exchange_ticket(desk: Desk, ticket: str, browser_key: str) -> str:
    """Use up a ticket, and return the token of a new sign-in."""
    consume_ticket = (
        delete(SignInRow)
        .where(SignInRow.digest == token_digest(f"{browser_key} {ticket}"), SignInRow.method == Method.TICKET)
        .where(SignInRow.expires_at > func.now())
        .returning(SignInRow.account_id)
    )
    with desk.unaudited_transaction() as session:
        if (account_id := session.scalar(consume_ticket)) is None:
            raise AccessError(UNFINISHED_MESSAGE)
        return begin_sign_in(desk, session, session.get_one(AccountRow, account_id), Method.SINGLE_SIGN_ON)
