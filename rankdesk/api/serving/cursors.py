"""What later pages need to know of the first, sealed so that only this search can use it."""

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

LIFE_HOURS = 24
SEPARATOR = b"\0"  # which JSON never holds

_cipher = lru_cache(maxsize=1)(AESSIV)


class Cursor(NamedTuple):
    """`began` is the search's time as a Unix timestamp, and `revision` that of the catalog that answered.

    It carries the member's `taste`, which their next click would change, and is encrypted for that reason.
    `pinned` has the packed fingerprints of the homes that have been given ranks, in the order of those.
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

    def signed(self, request: PageRequest, secret: bytes) -> str:
        content = orjson.dumps(self[:-1], default=tuple) + SEPARATOR + self.pinned
        sealed = _cipher(secret).encrypt(content, _bound_to(request))
        return urlsafe_b64encode(sealed).decode().rstrip("=")

    @classmethod
    def of(cls, request: PageRequest, secret: bytes) -> Self | None:
        if request.cursor is None:
            return None
        try:
            opened = _cipher(secret).decrypt(urlsafe_b64decode(f"{request.cursor}=="), _bound_to(request))
        except (InvalidTag, ValueError):
            cause = "It was not made for this search. Send it unchanged, with the first page's parameters."
            raise FieldError("cursor", cause) from None
        fields, _, pinned = opened.partition(SEPARATOR)
        cursor = cls(*orjson.loads(fields))._replace(pinned=pinned)
        if time.time() - cursor.began > LIFE_HOURS * 3600:
            raise FieldError("cursor", f"It is over {LIFE_HOURS} hours old. Search again without it.")
        if request.page_size not in (None, cursor.page_size):
            raise FieldError("page_size", f"This cursor's search has pages of {cursor.page_size}.")
        return cursor._replace(taste=Taste._make(map(tuple, cursor.taste))) if cursor.taste else cursor


def _bound_to(request: PageRequest) -> list[bytes]:
    guest = orjson.dumps([request.visitor_id, request.member_id, request.sort])
    return [request.model_dump_json(exclude_defaults=True).encode(), guest]
