"""Failures that a person can act on."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError


class RankdeskError(Exception):
    """Its message names the cause in plain text, and every front shows it as it is."""


class ConflictError(RankdeskError):
    """Someone else changed the same thing first; nothing was written."""


class AccessError(RankdeskError):
    """The actor's role does not allow it."""


class UnavailableError(RankdeskError):
    """The database or the geocoder is away, and the same thing may work later."""


class BusyError(UnavailableError):
    """A write gave up waiting for another; nothing was written."""

    def __init__(self) -> None:
        super().__init__(
            "Nothing was saved, because a long change such as an import or a restore is under way."
        )


class FieldError(RankdeskError, ValueError):
    """One value is at fault. `field` is its place in the input, such as "homes.3.price"."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@contextmanager
def about(field: str) -> Iterator[None]:
    """Lay a plain refusal at the door of one field."""
    try:
        yield
    except RankdeskError as error:
        if type(error) is not RankdeskError:
            raise
        raise FieldError(field, str(error)) from None


def problems(error: ValidationError) -> list[tuple[tuple[int | str, ...], str]]:
    """Each refused value's place, and the rule it broke."""
    found = []
    for problem in error.errors():
        rule = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
        if problem["type"] != "value_error" and isinstance(problem["input"], str | int | float):
            rule += f", not {str(problem['input'])[:60]!r}"
        found.append((problem["loc"], rule[0].lower() + rule[1:]))
    return found


@contextmanager
def validating(subject: str) -> Iterator[None]:
    """Turn pydantic's refusals into one sentence about `subject`, such as "The search"."""
    try:
        yield
    except ValidationError as error:
        causes = [
            f"{'.'.join(map(str, place))}: {rule}" if place else rule for place, rule in problems(error)
        ]
        raise RankdeskError(f"{subject} is not valid: {'; '.join(causes)}.") from None
