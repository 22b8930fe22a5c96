"""The types and checks that the API's batch updates share."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints
from sqlalchemy import select

from models import HomeRow
from rankdesk.core.database.bulk import is_among
from rankdesk.core.errors import MAX_NAMED_IN_MESSAGE, FieldError
from rankdesk.core.reasons import MAX_REASON_LENGTH
from rankdesk.store.desk import Write
from strategies.base.phrases import count_noun, join_with_and

Reason = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=MAX_REASON_LENGTH, pattern=r"^[^\x00]*$"
    ),
]


class StrictModel(BaseModel):
    """The base of a batch's models, which coerce no types: `true` is no price, and `"no"` is not false."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, strict=True)


@dataclass(frozen=True)
class Updated:
    """Counts of homes. `change` is the batch's number in the history, or None if it changed nothing."""

    change: int | None
    added: int
    changed: int
    unchanged: int


def require_homes(write: Write, batch: str, home_ids: Sequence[str]) -> None:
    """Raise `FieldError` for the first id that is not a stored home's. `batch` is the list's JSON key."""
    known = set(write.session.scalars(select(HomeRow.id).where(is_among(HomeRow.id, home_ids))))
    for index, home_id in enumerate(home_ids):
        if home_id not in known:
            raise FieldError(f"{batch}.{index}.home_id", f"There is no home with the id “{home_id}”.")


def describe_homes(home_ids: Collection[str]) -> str:
    """Describe homes for a summary: a few by id, so that the history can find them, and more by count."""
    if len(home_ids) > MAX_NAMED_IN_MESSAGE:
        return count_noun(len(home_ids), "home")
    return f"{'homes' if len(home_ids) > 1 else 'home'} {join_with_and(sorted(home_ids))}"
