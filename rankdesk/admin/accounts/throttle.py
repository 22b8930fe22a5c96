"""Sliding-window limits on password guesses, stored in Postgres to hold across processes and restarts."""

import hashlib
import math
from datetime import timedelta
from ipaddress import IPv6Address, ip_address, ip_network
from typing import cast

from sqlalchemy import and_, delete, func, select
from sqlalchemy.orm import Session

from models import PasswordGuessRow
from rankdesk.admin.accounts.account import normalize_login
from rankdesk.core.errors import RankdeskError
from rankdesk.store.desk import Desk
from strategies.base.phrases import count_noun

WINDOW = timedelta(minutes=15)
# The tightest limit is per login and network together, so that one stranger cannot lock a person out.
MAX_PER_PAIR, MAX_PER_LOGIN, MAX_PER_NETWORK = 5, 25, 50
GUESS_LOCK = int.from_bytes(b"guesses")


class ThrottledError(RankdeskError):
    """Too many wrong passwords were tried. `seconds` is how long to wait."""

    def __init__(self, wait: timedelta) -> None:
        self.seconds = math.ceil(wait.total_seconds())
        minutes = count_noun(math.ceil(self.seconds / 60), "minute")
        super().__init__(f"Too many wrong passwords. Try again in {minutes}.")


def count_guess(desk: Desk, login: str, address: str) -> None:
    """Record a guess, or raise `ThrottledError` if a limit has been reached.

    It counts as wrong before it is checked, so that concurrent guesses cannot slip past a limit.
    """
    guess = PasswordGuessRow(login_digest=_login_digest(login), network=_network(address))
    same_login, same_network = (
        PasswordGuessRow.login_digest == guess.login_digest,
        PasswordGuessRow.network == guess.network,
    )
    limits = [
        (and_(same_login, same_network), MAX_PER_PAIR),
        (same_login, MAX_PER_LOGIN),
        (same_network, MAX_PER_NETWORK),
    ]
    with desk.unaudited_transaction() as session:
        session.execute(select(func.pg_advisory_xact_lock(GUESS_LOCK)))
        session.execute(delete(PasswordGuessRow).where(PasswordGuessRow.at <= func.now() - WINDOW))
        times_left = (
            select(PasswordGuessRow.at + WINDOW - func.now()).order_by(PasswordGuessRow.at.desc()).limit(1)
        )
        waits = [session.scalar(times_left.where(condition).offset(limit - 1)) for condition, limit in limits]
        longest_wait = cast(timedelta, max(wait or timedelta() for wait in waits))
        if longest_wait:
            raise ThrottledError(min(WINDOW, longest_wait))
        session.add(guess)


def clear_guesses(session: Session, login: str, address: str | None = None) -> None:
    """Delete the recorded guesses at a login: those from one address's network, or all."""
    guesses = delete(PasswordGuessRow).where(PasswordGuessRow.login_digest == _login_digest(login))
    session.execute(
        guesses if address is None else guesses.where(PasswordGuessRow.network == _network(address))
    )


def _login_digest(login: str) -> str:
    return hashlib.sha256(normalize_login(login).encode("utf-8", "replace")).hexdigest()


def _network(address: str) -> str:
    """Return the network that an address is limited as. For IPv6 it is the /64, which one subscriber has."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return "unknown"
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return str(parsed)
