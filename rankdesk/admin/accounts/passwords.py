"""Choosing, hashing and checking passwords."""

import secrets
import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from rankdesk.core.errors import RankdeskError

SHORTEST, LONGEST = 12, 256
FEWEST_DIFFERENT = 5
UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"
KEYBOARD_RUNS = ("01234567890123456789", "abcdefghijklmnopqrstuvwxyz", "qwertyuiopasdfghjklzxcvbnm")
FIRST_GUESSES = ("password", "rankdesk")

_hasher = PasswordHasher()  # Argon2id, with the costs that RFC 9106 advises where memory is limited
_turns = threading.Semaphore(2)  # each hash takes 64 MiB, so a flood of sign-ins has to queue


def hash_new(password: str, login: str) -> str:
    """The hash to keep, if the password is good enough."""
    if not SHORTEST <= len(password) <= LONGEST:
        raise RankdeskError(
            f"A password needs {SHORTEST} to {LONGEST} characters; this one has {len(password)}."
        )
    if _is_obvious(password.lower(), login):
        raise RankdeskError("That password is too easy to guess. A few unrelated words make a good one.")
    return hashed(password)


def hashed(password: str) -> str:
    with _turns:
        return _hasher.hash(_encoded(password))


def matches(password_hash: str | None, password: str) -> bool:
    """With no hash it takes as long to say no, so that time does not tell which accounts exist."""
    try:
        against = password_hash or _decoy()
        with _turns:
            return _hasher.verify(against, _encoded(password))
    except (VerificationError, InvalidHashError):
        return False


def is_outdated(password_hash: str) -> bool:
    return _hasher.check_needs_rehash(password_hash)


def temporary_password() -> str:
    """About 79 bits, in a form that can be read out over the phone."""
    return "-".join("".join(secrets.choice(UNMISTAKABLE) for _ in range(4)) for _ in range(4))


def _is_obvious(password: str, login: str) -> bool:
    word = password.strip("0123456789!. ")
    return (
        len(set(password)) < FEWEST_DIFFERENT
        or any(password in run for run in KEYBOARD_RUNS)
        or any(word in (one, one * 2) for one in (*FIRST_GUESSES, login, login.partition("@")[0]))
    )


def _encoded(password: str) -> bytes:
    """The same bytes, however a keyboard composes its accents."""
    return unicodedata.normalize("NFKC", password).encode("utf-8", "surrogatepass")


@cache
def _decoy() -> str:
    return hashed(secrets.token_urlsafe())
