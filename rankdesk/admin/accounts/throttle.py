"""Limits on guessing passwords, kept in Postgres so that they hold across processes and restarts."""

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
# The tightest limit is on the pair, so that one stranger cannot lock a person out.
MOST_FOR_PAIR, MOST_FOR_LOGIN, MOST_FOR_NETWORK = 5, 25, 50
GUESS_LOCK = int.from_bytes(b"guesses")


class ThrottledError(RankdeskError):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = math.ceil(wait.total_seconds())
        minutes = count(math.ceil(self.seconds / 60), "minute")
        super().__init__(f"Too many wrong passwords. Try again in {minutes}.")


def count_guess(desk: Desk, login: str, address: str) -> None:
    """Count a guess as wrong before it is checked, so that guesses sent together cannot slip past a limit."""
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
        waits = [session.scalar(times_left.where(which).offset(most - 1)) for which, most in limits]
        longest = cast(timedelta, max(wait or timedelta() for wait in waits))
        if longest:
            raise ThrottledError(min(WINDOW, longest))
        session.add(guess)


def forgive(session: Session, login: str, address: str | None = None) -> None:
    """Forget the guesses at a login: those from one address, or all."""
    guesses = delete(GuessRow).where(GuessRow.login_digest == _login_digest(login))
    session.execute(guesses if address is None else guesses.where(GuessRow.network == _network(address)))


def _login_digest(login: str) -> str:
    return hashlib.sha256(usual_form(login).encode("utf-8", "replace")).hexdigest()


def _network(address: str) -> str:
    """One subscriber has a whole /64 of IPv6 addresses to guess from."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return "unknown"
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return str(parsed)
