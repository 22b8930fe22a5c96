"""Pagination cursors: what later pages need from the first, encrypted so that only its search can use it."""

import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from functools import lru_cache
from typing import NamedTuple, Self

import orjson
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from rankdesk.api.serving.requests import PageRequest
from rankdesk.core.errors import FieldError
from strategies.base.taste import Taste

LIFETIME_HOURS = 24
SEPARATOR = b"\0"  # which JSON never holds

_cipher = lru_cache(maxsize=1)(AESSIV)


class Cursor(NamedTuple):
    """The state that a search carries from page to page.

    `began` is the search's time as a Unix timestamp, and `revision` that of the catalog that answered. It
    carries the member's `taste`, which their next click would change, and is encrypted for that reason.
    `pinned` has the packed fingerprints of the homes that have been given ranks, in order of rank.
    """

    search_id: str
    version_id: int
    began: float
    revision: int
    page: int
    page_size: int
    arm_id: int | None = None
    taste: Taste | None = None
    pinned: bytes = b""

    def encrypt(self, request: PageRequest, secret: bytes) -> str:
        """Encrypt the cursor with AES-SIV as URL-safe text, valid only with this request's search."""
        plaintext = orjson.dumps(self[:-1], default=tuple) + SEPARATOR + self.pinned
        ciphertext = _cipher(secret).encrypt(plaintext, _associated_data(request))
        return urlsafe_b64encode(ciphertext).decode().rstrip("=")

    @classmethod
    def decrypt(cls, request: PageRequest, secret: bytes) -> Self | None:
        """Decrypt a request's cursor, if it has one. It refuses one that is altered, foreign or expired."""
        if request.cursor is None:
            return None
        try:
            plaintext = _cipher(secret).decrypt(
                urlsafe_b64decode(f"{request.cursor}=="), _associated_data(request)
            )
        except (InvalidTag, ValueError):
            cause = "It was not made for this search. Send it unchanged, with the first page's parameters."
            raise FieldError("cursor", cause) from None
        fields, _, pinned = plaintext.partition(SEPARATOR)
        cursor = cls(*orjson.loads(fields))._replace(pinned=pinned)
        if time.time() - cursor.began > LIFETIME_HOURS * 3600:
            raise FieldError("cursor", f"It is over {LIFETIME_HOURS} hours old. Search again without it.")
        if request.page_size not in (None, cursor.page_size):
            raise FieldError("page_size", f"This cursor's search has pages of {cursor.page_size}.")
        return cursor._replace(taste=Taste._make(map(tuple, cursor.taste))) if cursor.taste else cursor


def _associated_data(request: PageRequest) -> list[bytes]:
    """Return the data that binds a cursor to one search and one guest."""
    guest = orjson.dumps([request.visitor_id, request.member_id, request.sort])
    return [request.model_dump_json(exclude_defaults=True).encode(), guest]
