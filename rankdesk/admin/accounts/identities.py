"""Letting in the people that an identity provider vouches for, if they have an account."""

import secrets
import time
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from sqlalchemy import delete, func

from models import AccountRow, SignInRow
from rankdesk.admin.accounts.account import row_named
from rankdesk.admin.accounts.sign_ins import DISABLED, Method, begin_sign_in, digest_of, keep_token
from rankdesk.core.errors import AccessError
from rankdesk.store.desk import Desk

TIME_TO_FINISH = timedelta(minutes=10)
TICKET_LENGTH = timedelta(minutes=1)
UNFINISHED = "Single sign-on was cancelled or took too long. Try again."
# Microsoft Entra sends no `email_verified`; its optional `xms_edov` says that the email's domain is proven.
PROOFS = ("email_verified", "xms_edov")
UNREACHABLE = "Your identity provider cannot be reached. Try again later, or sign in with a password."
UNACCEPTED = (
    "Your identity provider's answer could not be checked. If this happens again, tell an admin: "
    "the server's log has the cause."
)
USERINFO_FAILED, EXCHANGE_FAILED = "rankdesk_userinfo_failed", "rankdesk_exchange_failed"  # claims of our own
USED_CLAIMS = ("iss", "sub", "iat", "email", *PROOFS, USERINFO_FAILED)


def is_complete(claims: Mapping[str, Any]) -> bool:
    """Check whether an ID token's claims give an address and say if it is verified."""
    return bool(claims.get("email")) and any(claims.get(proof) is not None for proof in PROOFS)


def with_userinfo(claims: Mapping[str, Any], userinfo: Mapping[str, Any]) -> dict[str, Any]:
    """Take the address and its proof together from a UserInfo answer, which must be about the same person."""
    email = userinfo.get("email")
    if not claims.get("sub") or userinfo.get("sub") != claims["sub"]:
        raise ValueError("its answer is about another subject than the ID token")
    if not isinstance(email, str) or str(claims.get("email") or email).lower() != email.lower():
        return dict(claims)
    return {**claims, "email": email} | {proof: userinfo.get(proof) for proof in PROOFS}


def ticket_for(desk: Desk, claims: Mapping[str, Any], browser_key: str) -> str:
    """A ticket for the person in an ID token's checked claims, good only together with `browser_key`."""
    if claims.get(EXCHANGE_FAILED):
        raise AccessError(UNACCEPTED)
    issued = claims.get("iat")
    if not isinstance(issued, int | float) or time.time() - issued > TIME_TO_FINISH.total_seconds():
        raise AccessError(UNFINISHED)
    if claims.get(USERINFO_FAILED):
        raise AccessError("Your identity provider did not confirm your email address. Try again.")
    email = claims.get("email")
    if not isinstance(email, str) or "@" not in email or not email.isprintable() or not claims.get("sub"):
        raise AccessError("Your identity provider did not give an email address for you.")
    if not any(str(claims.get(proof)).lower() in ("true", "1") for proof in PROOFS):
        raise AccessError(f"Your identity provider has not verified that {email} is yours.")
    identity, ticket = f"{claims.get('iss')} {claims['sub']}", secrets.token_urlsafe()
    with desk.unrecorded() as session:
        row = row_named(session, email)
        if row is None or row.login.isascii() != email.isascii():  # the Kelvin sign's lower case is "k"
            raise AccessError(f"There is no account for {email}. Ask an admin to add one.")
        if row.is_disabled:
            raise AccessError(DISABLED)
        if row.identity not in (None, identity):
            raise AccessError(
                f"The account {email} belongs to another identity at your provider. "
                "An admin can release it by disabling and enabling it."
            )
        row.identity = identity
        keep_token(session, f"{browser_key} {ticket}", row, Method.TICKET, TICKET_LENGTH)
    return ticket


def exchange_ticket(desk: Desk, ticket: str, browser_key: str) -> str:
    """A sign-in's token, once."""
    taken = (
        delete(SignInRow)
        .where(SignInRow.digest == digest_of(f"{browser_key} {ticket}"), SignInRow.method == Method.TICKET)
        .where(SignInRow.expires_at > func.now())
        .returning(SignInRow.account_id)
    )
    with desk.unrecorded() as session:
        if (account_id := session.scalar(taken)) is None:
            raise AccessError(UNFINISHED)
        return begin_sign_in(desk, session, session.get_one(AccountRow, account_id), Method.SINGLE_SIGN_ON)
