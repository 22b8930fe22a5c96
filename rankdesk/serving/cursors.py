"""What later pages need to know of the first, signed so that only this search can use it."""

import hashlib
import time
from typing import NamedTuple, Self

import orjson
from itsdangerous import BadData, Signer, base64_decode, base64_encode

from rankdesk.errors import FieldError
from rankdesk.serving.requests import PageRequest

LIFE_HOURS = 24


class Cursor(NamedTuple):
    """`began` is the search's time as a Unix timestamp, and `revision` that of the catalog that answered."""

    search_id: str
    version_id: int
    began: float
    revision: int
    page: int
    page_size: int
    arm_id: int | None = None

    def signed(self, request: PageRequest, secret: bytes) -> str:
        return _signer(request, secret).sign(base64_encode(orjson.dumps(tuple(self)))).decode()

    @classmethod
    def of(cls, request: PageRequest, secret: bytes) -> Self | None:
        if request.cursor is None:
            return None
        try:
            cursor = cls(*orjson.loads(base64_decode(_signer(request, secret).unsign(request.cursor))))
        except BadData:
            cause = "It was not made for this search. Send it unchanged, with the first page's parameters."
            raise FieldError("cursor", cause) from None
        if time.time() - cursor.began > LIFE_HOURS * 3600:
            raise FieldError("cursor", f"It is over {LIFE_HOURS} hours old. Search again without it.")
        if request.page_size not in (None, cursor.page_size):
            raise FieldError("page_size", f"This cursor's search has pages of {cursor.page_size}.")
        return cursor


def _signer(request: PageRequest, secret: bytes) -> Signer:
    search = request.model_dump_json(exclude_defaults=True).encode()
    salt = search + orjson.dumps([request.visitor_id, request.sort])
    return Signer(secret, salt, key_derivation="hmac", digest_method=hashlib.sha256)
