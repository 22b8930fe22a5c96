"""Sliding-window limits on password guesses, stored in Postgres to hold across processes and restarts."""

import hashlib
import math
from datetime import timedelta
from ipaddress import IPv6Address, ip_address, ip_network
from typing import cast

from sqlalchemy import and_, delete, func, select
from sqlalchemy.orm import Session

from models import GuessRow
from rankdesk.admin.accounts.account import usual_form
from rankdesk.core.errors import RankdeskError
from rankdesk.store.desk import Desk
from strategies.base.phrases import count

WINDOW = timedelta(minutes=15)
# The tightest limit is per login and network together, so that one stranger cannot lock a person out.
MOST_FOR_PAIR, MOST_FOR_LOGIN, MOST_FOR_NETWORK = 5, 25, 50
GUESS_LOCK = int.from_bytes(b"guesses")


class ThrottledError(RankdeskError):
    """Too many wrong passwords were tried. `seconds` is how long to wait."""

    def __init__(self, wait: timedelta) -> None:
        self.seconds = math.ceil(wait.total_seconds())
        minutes = count(math.ceil(self.seconds / 60), "minute")
        super().__init__(f"Too many wrong passwords. Try again in {minutes}.")


def count_guess(desk: Desk, login: str, address: str) -> None:
    """Record a guess, or raise `ThrottledError` if a limit has been reached.

    It counts as wrong before it is checked, so that concurrent guesses cannot slip past a limit.
    """
    guess = GuessRow(login_digest=_login_digest(login), network=_network(address))
    same_login, same_network = GuessRow.login_digest == guess.login_digest, GuessRow.network == guess.network
    limits = [
        (and_(same_login, same_network), MOST_FOR_PAIR),
        (same_login, MOST_FOR_LOGIN),
        (same_network, MOST_FOR_NETWORK),
    ]
    with desk.unrecorded() as session:
        session.execute(select(func.pg_advisory_xact_lock(GUESS_LOCK)))
        session.execute(delete(GuessRow).where(GuessRow.at <= func.now() - WINDOW))
        times_left = select(GuessRow.at + WINDOW - func.now()).order_by(GuessRow.at.desc()).limit(1)
        waits = [session.scalar(times_left.where(condition).offset(limit - 1)) for condition, limit in limits]
        longest_wait = cast(timedelta, max(wait or timedelta() for wait in waits))
        if longest_wait:
            raise ThrottledError(min(WINDOW, longest_wait))
        session.add(guess)


def forgive(session: Session, login: str, address: str | None = None) -> None:
    """Delete the recorded guesses at a login: those from one address's network, or all."""
    guesses = delete(GuessRow).where(GuessRow.login_digest == _login_digest(login))
    session.execute(guesses if address is None else guesses.where(GuessRow.network == _network(address)))


def _login_digest(login: str) -> str:
    return hashlib.sha256(usual_form(login).encode("utf-8", "replace")).hexdigest()


def _network(address: str) -> str:
    """Return the network that an address is limited as. For IPv6 it is the /64, which one subscriber has."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return "unknown"
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return str(parsed)
