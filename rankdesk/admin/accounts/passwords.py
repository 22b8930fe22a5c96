"""Choosing, hashing and checking passwords."""

import secrets
import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from rankdesk.core.errors import RankdeskError

MIN_PASSWORD_LENGTH, MAX_PASSWORD_LENGTH = 12, 256
MIN_DISTINCT_CHARACTERS = 5
UNAMBIGUOUS_CHARACTERS = "abcdefghjkmnpqrstuvwxyz23456789"
KEYBOARD_RUNS = ("01234567890123456789", "abcdefghijklmnopqrstuvwxyz", "qwertyuiopasdfghjklzxcvbnm")
OBVIOUS_WORDS = ("password", "rankdesk")

_hasher = PasswordHasher()  # Argon2id, with the costs that RFC 9106 advises where memory is limited
_hash_slots = threading.Semaphore(2)  # each hash takes 64 MiB, so a flood of sign-ins has to queue


def hash_new_password(password: str, login: str) -> str:
    """Check that a new password is strong enough, and return its hash."""
    if not MIN_PASSWORD_LENGTH <= len(password) <= MAX_PASSWORD_LENGTH:
        raise RankdeskError(
            f"A password needs {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH} characters; this one has "
            f"{len(password)}."
        )
    if _is_obvious(password.lower(), login):
        raise RankdeskError("That password is too easy to guess. A few unrelated words make a good one.")
    return hash_password(password)


def hash_password(password: str) -> str:
    with _hash_slots:
        return _hasher.hash(_encode(password))


def matches(password_hash: str | None, password: str) -> bool:
    """Check a password against a hash.

    With no hash, a decoy is checked instead, so that timing does not reveal which accounts exist.
    """
    try:
        hash_to_check = password_hash or _decoy_hash()
        with _hash_slots:
            return _hasher.verify(hash_to_check, _encode(password))
    except (VerificationError, InvalidHashError):
        return False


def needs_rehash(password_hash: str) -> bool:
    """Check whether a hash was made with other Argon2 parameters than the current ones."""
    return _hasher.check_needs_rehash(password_hash)


def temporary_password() -> str:
    """Generate a password of about 79 bits, in a form that can be read out over the phone."""
    return "-".join("".join(secrets.choice(UNAMBIGUOUS_CHARACTERS) for _ in range(4)) for _ in range(4))


def _is_obvious(password: str, login: str) -> bool:
    word = password.strip("0123456789!. ")
    return (
        len(set(password)) < MIN_DISTINCT_CHARACTERS
        or any(password in run for run in KEYBOARD_RUNS)
        or any(word in (guess, guess * 2) for guess in (*OBVIOUS_WORDS, login, login.partition("@")[0]))
    )


def _encode(password: str) -> bytes:
    """Encode a password in NFKC, so that the bytes do not depend on how a keyboard composes accents."""
    return unicodedata.normalize("NFKC", password).encode("utf-8", "surrogatepass")


@cache
def _decoy_hash() -> str:
    return hash_password(secrets.token_urlsafe())
