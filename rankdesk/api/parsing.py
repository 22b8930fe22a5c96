"""Parses a large request body without holding the GIL for long."""

from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from rankdesk.api.serving.requests import MAX_RERANKED
from rankdesk.api.wire import Model
from rankdesk.core.errors import FieldError

MAX_FIELDS, MAX_ITEMS = 200, MAX_RERANKED


def parse_large_body(model: type[Model], body: bytes) -> Model:
    """Validate a body, after refusing any list or object that is longer than a request can have.

    Pydantic would make an error of each of their members, in one call that no other thread can interrupt.
    """
    content = None
    with suppress(ValueError):  # invalid JSON, for which the model gives the message
        content = from_json(body)
    _check_lengths(content, ())
    return model.model_validate_json(body)


def _check_lengths(content: Any, path: tuple[str | int, ...]) -> None:
    if isinstance(content, dict):
        members, limit, noun = iter(content.items()), MAX_FIELDS, "fields"
    elif isinstance(content, list):
        members, limit, noun = enumerate(content), MAX_ITEMS, "items"
    else:
        return
    if len(content) > limit:
        raise FieldError(".".join(map(str, path)) or "body", f"has too many {noun}: {len(content):,}")
    for name, member in members:
        if isinstance(member, dict | list):
            _check_lengths(member, (*path, name))
