"""Numbers, dates and lists as they read in a sentence."""

from collections.abc import Sequence
from datetime import date


def count(number: float, noun: str, plural: str | None = None) -> str:
    """Such as "1 night" or "2,852 homes"."""
    return f"{figure(number)} {noun if number == 1 else plural or noun + 's'}"


def figure(number: float) -> str:
    """A number with at most two decimals and no trailing zeros."""
    return f"{number:,.2f}".rstrip("0").rstrip(".")


def long_date(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def listing(items: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else "".join(items)
