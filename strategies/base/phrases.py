"""Formatting numbers, dates and lists for use in a sentence."""

from collections.abc import Sequence
from datetime import date


def count_noun(number: float, noun: str, plural: str | None = None) -> str:
    """Format a number with its noun, such as "1 night" or "2,852 homes"."""
    return f"{format_figure(number)} {noun if number == 1 else plural or noun + 's'}"


def format_figure(number: float) -> str:
    """Format a number with at most two decimals and no trailing zeros."""
    return f"{number:,.2f}".rstrip("0").rstrip(".")


def long_date(day: date) -> str:
    """Format a date such as "4 July 2026"."""
    return f"{day.day} {day:%B %Y}"


def join_with_and(items: Sequence[str]) -> str:
    """Join items as "a, b and c"."""
    return " and ".join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else "".join(items)
