"""Errors that a person can act on, and the wording of validation failures."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

FieldPath = tuple[int | str, ...]  # where a value is within some input, such as ("homes", 3, "price")

MAX_NAMED_IN_MESSAGE = 5  # the most homes that a message names; the others are only counted
COMMAND_HINT_PATTERN = re.compile(r" \(by command, .*?\)(?=[.,;] |[.,;]?$)", re.MULTILINE)
# Plain wording for pydantic's error types whose own messages are jargon, filled in from the error's context.
RULE_WORDING = {
    "greater_than_equal": "should be at least {ge}",
    "less_than_equal": "should be at most {le}",
    "greater_than": "should be more than {gt}",
    "string_too_short": "cannot be empty",
    "string_too_long": "should have at most {max_length} characters",
    "string_pattern_mismatch": "cannot hold one of its characters",
    "too_short": "should number at least {min_length}",
    "too_long": "should number at most {max_length}",
    "missing": "is missing",
    "date_from_datetime_parsing": "should be a date such as 2026-07-04",
    "date_parsing": "should be a date such as 2026-07-04",
    **dict.fromkeys(("int_parsing", "int_type", "int_from_float"), "should be a whole number"),
    **dict.fromkeys(("float_parsing", "float_type"), "should be a number"),
    **dict.fromkeys(("bool_parsing", "bool_type"), "should be true or false"),
}


class RankdeskError(Exception):
    """The base of all expected errors. Its message names the cause, and every front shows it as it is."""


class ConflictError(RankdeskError):
    """Someone else changed the same thing first; nothing was written."""


class AccessError(RankdeskError):
    """The actor's role does not allow the operation."""


class UnavailableError(RankdeskError):
    """The database or the geocoder cannot be reached. The same operation may work later."""


class BusyError(UnavailableError):
    """A write gave up waiting for another; nothing was written."""

    def __init__(self) -> None:
        super().__init__(
            "Nothing was saved, because a long change such as an import or a restore is under way."
        )


class InvalidError(RankdeskError):
    """Some values failed validation.

    The message names the fields as commands and files do. `page_message` says the same in plain sentences.
    """

    def __init__(self, subject: str, faults: list[tuple[FieldPath, str]]) -> None:
        named = [f"{'.'.join(map(str, path))}: {rule}" if path else rule for path, rule in faults]
        super().__init__(f"{subject} is not valid: {'; '.join(named)}.")
        self.page_message = " ".join(_as_sentence(subject, path, rule) for path, rule in faults)


def _as_sentence(subject: str, path: FieldPath, rule: str) -> str:
    names = [part.replace("_", " ") for part in path if isinstance(part, str)]
    if not rule.startswith(("should ", "is ", "cannot ")):
        return f"{rule[0].upper()}{rule[1:]}."
    return f"The {names[-1]} {rule}." if names else f"{subject} {rule}."


def command_hint(how: str) -> str:
    """Return a clause that tells how to follow a message's advice by command. `for_page` removes it."""
    return f" (by command, {how})"


def for_page(message: str | RankdeskError) -> str:
    """Return a message as the console shows it: without command hints or internal field names."""
    return COMMAND_HINT_PATTERN.sub(
        "", message.page_message if isinstance(message, InvalidError) else str(message)
    )


class FieldError(RankdeskError, ValueError):
    """An error in one value. `field` is its path in the input, such as "homes.3.price"."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@contextmanager
def blame_field(field: str) -> Iterator[None]:
    """Re-raise a plain `RankdeskError` or an `InvalidError` as a `FieldError` on `field`."""
    try:
        yield
    except RankdeskError as error:
        if type(error) not in (RankdeskError, InvalidError):
            raise
        raise FieldError(field, str(error)) from None


def validation_faults(error: ValidationError) -> list[tuple[FieldPath, str]]:
    """Return the path of each value that pydantic refused, with the rule it broke in plain words."""
    faults = []
    for problem in error.errors():
        rule = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
        if plain_rule := RULE_WORDING.get(problem["type"]):
            limits = problem.get("ctx", {}).items()
            rule = plain_rule.format(**{name: str(limit).removesuffix(".0") for name, limit in limits})
        is_scalar = isinstance(problem["input"], str | int | float)
        if problem["type"] != "value_error" and rule.startswith("should") and is_scalar:
            rule += f", not {str(problem['input'])[:60]!r}"
        faults.append((problem["loc"], rule[0].lower() + rule[1:]))
    return faults


@contextmanager
def validating(subject: str) -> Iterator[None]:
    """Turn pydantic's `ValidationError` into an `InvalidError` about `subject`, such as "The search"."""
    try:
        yield
    except ValidationError as error:
        raise InvalidError(subject, validation_faults(error)) from None
